LINTERS += lint-typescript

TYPESCRIPT_EXAMPLE := plugins/examples/typescript

$(TYPESCRIPT_EXAMPLE)/node_modules/.package-lock.json: $(TYPESCRIPT_EXAMPLE)/package-lock.json
	cd $(TYPESCRIPT_EXAMPLE) && npm ci --prefer-offline

lint-typescript: $(TYPESCRIPT_EXAMPLE)/node_modules/.package-lock.json ## Lint and type-check the TypeScript plugin
	cd $(TYPESCRIPT_EXAMPLE) && npm run --silent generate && npm run --silent lint
