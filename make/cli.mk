GENERATORS += generate-cli

.PHONY: bench-audit

generate-cli:
	go run -ldflags='-s -w' ./gateway/internal/cli/reference

bench-audit: ## Measure usher audit at 5,000 and 50,000 objects
	go test -vet=off -ldflags='-s -w' -run='^$$' -bench='^BenchmarkAudit$$' -benchtime=1x -timeout=20m ./test/e2e/offline
