GENERATORS += generate-deploy
LINTERS += lint-chart lint-workflows lint-release

IMAGE ?= ghcr.io/usher-gateway/usher:dev

.PHONY: image
image: ## Build the container image, named by IMAGE
	docker build --file deploy/Dockerfile --tag $(IMAGE) .

generate-deploy: generate-api generate-dashboards
	HELM=$(call tool,helm) deploy/generate.sh

lint-chart:
	$(call tool,helm) lint --strict --quiet deploy/chart

lint-workflows:
	$(call tool,actionlint) -shellcheck $(call tool,shellcheck)

# GoReleaser reads the repository's name from a remote, which a copy may lack.
lint-release:
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && goreleaser=$(call tool,goreleaser) && cd "$$scratch" && \
	git init --quiet && git remote add origin https://github.com/usher-gateway/usher && \
	"$$goreleaser" check "$(CURDIR)/.goreleaser.yaml"
