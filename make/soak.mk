SOAK_REVIEWS ?= 1000000
SOAK_ROUNDS ?= 4
SOAK_SEED ?= 1

.PHONY: soak
soak: ## Check a million reviews against a model while things break (SOAK_REVIEWS, SOAK_ROUNDS, SOAK_SEED)
	go test ./test/soak -count=1 -vet=off -ldflags='-s -w' -timeout=0 -v -run '^TestSoak$$' \
		-args -reviews=$(SOAK_REVIEWS) -rounds=$(SOAK_ROUNDS) -seed=$(SOAK_SEED)
