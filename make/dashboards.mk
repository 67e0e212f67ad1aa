GENERATORS += generate-dashboards

.PHONY: generate-dashboards
generate-dashboards: ## Write the Grafana dashboards and the Prometheus rules
	go run -ldflags='-s -w' ./dashboards/generate dashboards
