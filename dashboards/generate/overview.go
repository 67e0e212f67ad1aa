package main

import "fmt"

const (
	inCluster = `cluster=~"$cluster"`
	// entries selects Usher's webhook entries in the API server's metrics.
	entries = `name=~".+[.]usher[.]dev"`
)

func overview() board {
	const usherEntries = inCluster + ", " + entries
	return board{
		uid: "usher-overview", title: "Overview and SLO",
		description: "Whether admission is healthy, and whose validator is at fault when it is not.",
		rows: []row{
			section("Now",
				line(
					figure("Replicas", number, "Gateway replicas that are scraped and have loaded every registration.", redBelow(1),
						`sum(usher_snapshot_loaded{`+inCluster+`}) or vector(0)`),
					figure("Reviews", perSecond, "Reviews answered, by all replicas.", neutral(), rate("usher_reviews_total", inCluster, "")),
					figure("p99", seconds, "Time to decide a review, with every tenant's validators.", neutral(), quantile(.99, "usher_review_duration_seconds", inCluster, "")),
					figure("Let through by a failure", perSecond, "Reviews allowed although an enforcing validator, or the gateway, failed.", redFrom(1e-6),
						rate("usher_reviews_failed_open_total", inCluster, "")),
					figure("Open breakers", number, "Backends that at least one replica has stopped calling.", redFrom(1),
						`sum(max by (cluster, tenant, backend) (usher_breaker_open{`+inCluster+`}))`),
					figure("Break-glass", number, "BreakGlasses that apply now.", redFrom(1), `sum(max by (cluster) (usher_break_glass_active{`+inCluster+`}))`),
				),
				line(slowest(inCluster), failing(inCluster)),
			),
			section("Reviews", line(
				graph("Decisions", perSecond, "A denial is a policy at work. A failed review was refused because a fail-closed validator, or the gateway, could not decide.",
					promQL("{{decision}}", rate("usher_reviews_total", inCluster, "decision"))),
				graph("Review latency", seconds, "Time to decide a review. Each dot opens a trace.", latency("usher_review_duration_seconds", inCluster)...),
				graph("Failures, by whose they are", perSecond, "Only gateway and platform, a cluster-wide tenant's validator, count against the objective.",
					promQL("refused: {{cause}}", happening("usher_reviews_failed_closed_total", inCluster, "cause")),
					promQL("let through: {{cause}}", happening("usher_reviews_failed_open_total", inCluster, "cause"))),
			)),
			section("Objectives", append(availability().tiles(), speed().tiles()...), line(availability().burn(), speed().burn())),
			section("As the API server sees it, also while the gateway is down", line(
				graph("Calls", perSecond, "Calls to Usher's webhook entries, by the status of the answer.",
					promQL("{{code}}", rate("apiserver_admission_webhook_request_total", usherEntries, "code"))),
				graph("Call latency", seconds, "The whole call, with the network and TLS.",
					promQL("p99 {{type}}", quantile(.99, "apiserver_admission_webhook_admission_duration_seconds", usherEntries, "type"))),
				graph("Calls that got no answer", perSecond, "The entry's failure policy decided these. No metric of the gateway's can show them.",
					promQL("refused", rate("apiserver_admission_webhook_rejection_count", usherEntries+`, error_type="calling_webhook_error"`, "")),
					promQL("let through", rate("apiserver_admission_webhook_fail_open_count", usherEntries, ""))),
			)),
		},
	}
}

// topWithContact keeps the ten largest series and adds their tenant's contact.
func topWithContact(expr string) string {
	return fmt.Sprintf(`topk(10, %s) * on (tenant) group_left (contact) topk by (tenant) (1, max by (tenant, contact) (usher_tenant_info{%s}))`, expr, inCluster)
}

func slowest(selector string) panel {
	return ranking("Who is slowing requests", "waiting per second", seconds,
		"Seconds that requests spend waiting for each validator, per second: its latency times its traffic. Audit mode adds none.",
		topWithContact(happening("usher_validator_wait_seconds_total", selector, "tenant, validator")))
}

func failing(selector string) panel {
	return ranking("Who is failing, and why", "errors", perSecond, "Validators that could not give a verdict, with the kind of error.",
		topWithContact(happening("usher_validator_errors_total", selector, "tenant, validator, kind")))
}
