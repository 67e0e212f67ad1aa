.DEFAULT_GOAL := help
SHELL := bash
.SHELLFLAGS := -euo pipefail -c

# $(call tool,NAME) is the path of a pinned program, installed on first use.
tool = "$$(scripts/tool $(1))"

# TESTFLAGS adds to `go test`, as in: make test PACKAGES=./test/e2e/demo TESTFLAGS='-run Tour -v'
PACKAGES ?= ./...
TESTFLAGS ?=
LDFLAGS ?= -s -w

# The files in make/ add their own targets to these lists.
TEST_DEPS :=
GENERATORS := generate-proto generate-api generate-resource-docs
LINTERS := lint-go lint-vet lint-proto lint-shell
include $(wildcard make/*.mk)

.PHONY: help build test demo generate lint clean $(GENERATORS) $(LINTERS)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-22s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/usher and bin/usher-plugins
	go build -ldflags='$(LDFLAGS)' -o bin/ ./gateway/cmd/usher ./plugins/cmd/usher-plugins

demo: build ## Take a tour of Usher on a local API server
	bin/usher demo --tour

# -count=1: Go's test cache cannot see the binaries that end-to-end tests build.
test: $(TEST_DEPS) ## Run every test, with the race detector and real API servers
	go test -race -count=1 -vet=off -ldflags='-s -w' -timeout=20m $(TESTFLAGS) $(PACKAGES)

generate: $(GENERATORS) ## Rebuild every generated file

lint: $(LINTERS) ## Run every linter

clean: ## Remove the binaries and the fetched programs
	rm -rf bin dist .cache

generate-proto:
	PATH="$$(dirname $(call tool,protoc-gen-go)):$$(dirname $(call tool,protoc-gen-go-grpc)):$$PATH" $(call tool,buf) generate

generate-api:
	$(call tool,controller-gen) object crd paths=./gateway/api/... output:crd:dir=deploy/crds

generate-resource-docs: generate-api
	go run ./scripts/resourcedocs docs/resources.md

lint-go:
	$(call tool,golangci-lint) run

lint-vet:
	go vet ./...

lint-proto:
	$(call tool,buf) lint

lint-shell:
	git grep -lE '^#!.*(ba)?sh$$' -- ':!*.md' ':!*.go' | xargs $(call tool,shellcheck)
