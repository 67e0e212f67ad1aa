package main

func gatewayBoard() board {
	each := func(metric string) string { return metric + "{" + inCluster + "}" }
	// Every Go program has the process metrics. This keeps the gateway's, whatever its job is called.
	ofGateway := func(expr string) query {
		return promQL("{{instance}}", expr+" and on (cluster, job, instance) "+each("usher_build_info"))
	}
	return board{
		uid: "usher-gateway", title: "Gateway internals", description: "The replicas themselves: cost, limits, freshness and certificates.",
		rows: []row{
			section("Now", line(
				caption("Leader", "The replica that writes status, certificates and webhook entries.", "instance", each("usher_leader")+" == 1"),
				caption("Versions", "More than one during a rollout.", "version", "max by (version) ("+each("usher_build_info")+")"),
				figure("Registrations", number, "Validators and Mutators, accepted or not.", neutral(), "sum(max by (cluster, tenant, accepted) ("+each("usher_registrations")+"))"),
				figure("Exemptions", number, "Exemptions that apply now.", neutral(), "sum(max by (cluster) ("+each("usher_exemptions_active")+"))"),
			)),
			section("Serving",
				line(
					graph("Reviews, by replica", perSecond, "The API server holds its connections, so replicas are seldom even.", promQL("{{instance}}", rate("usher_reviews_total", inCluster, "instance"))),
					graph("Overhead", seconds, "Time of a review that was not spent waiting for backends. Each dot opens a trace.", latency("usher_review_overhead_seconds", inCluster)...),
					graph("Refused at the edge", perSecond, "Requests that never became reviews.", promQL("{{reason}}", rate("usher_requests_rejected_total", inCluster, "reason"))),
				),
				line(
					graph("Bytes in flight", share, "Share of --max-inflight-bytes in use.", promQL("{{instance}}", each("usher_inflight_bytes")+" / "+each("usher_inflight_limit_bytes"))),
					graph("Fullest bulkheads", share, "Share of its calls in flight that each tenant uses, on its busiest replica.",
						promQL("{{tenant}}", "topk(10, max by (tenant) ("+each("usher_bulkhead_calls")+" / "+each("usher_bulkhead_calls_limit")+"))")),
					graph("Open breakers", number, "Replicas that have stopped calling each backend.", promQL("{{tenant}} {{backend}}", "sum by (tenant, backend) ("+each("usher_breaker_open")+") > 0")),
				),
			),
			section("State", line(
				graph("Snapshot age", seconds, "Time since each replica last knew its configuration to be current. It grows while the API server is out of reach.", promQL("{{instance}}", each("usher_snapshot_age_seconds"))),
				graph("Certificate life left", seconds, "Each line jumps up when its certificate is renewed.",
					promQL("{{certificate}}", "min by (certificate) ("+each("usher_certificate_expiry_timestamp_seconds")+") - time()")),
				graph("Dropped telemetry", perSecond, "What a slow or failing sink lost. Admission is not affected.", promQL("{{signal}}", rate("usher_telemetry_dropped_total", inCluster, "signal"))),
			)),
			section("Process", line(
				graph("CPU", number, "Cores in use.", ofGateway("rate("+each("process_cpu_seconds_total")+"[$__rate_interval])")),
				graph("Memory", size, "Resident memory.", ofGateway(each("process_resident_memory_bytes"))),
				graph("Goroutines", number, "Follows the connections and the calls in flight. Steady growth is a leak.", ofGateway(each("go_goroutines"))),
			)),
		},
	}
}
