package main

import "github.com/grafana/grafana-foundation-sdk/go/dashboard"

const validatorUID = "usher-validator"

func validatorBoard() board {
	const one = inTenant + `, validator="$validator"`
	const results = "usher_validator_results_total"
	shareOf := func(result string) string {
		return "(" + rate(results, one+`, result="`+result+`"`, "") + " or vector(0)) / " + rate(results, one, "")
	}
	return board{
		uid: validatorUID, title: "Validator", description: "One Validator or Mutator: what it answers, how fast, and why it fails.",
		variables: []*dashboard.QueryVariableBuilder{tenantVariable(), variable("validator", "Validator", results+"{"+inTenant+"}")},
		rows: []row{
			section("Now", line(
				contact(),
				figure("Results", perSecond, "Reviews that reach this validator. At zero, `usher explain` says why it does not fire.", neutral(), rate(results, one, "")),
				figure("Denied", share, "Share of its results that are denials, in any mode.", neutral(), shareOf("deny")),
				figure("Errors", share, "Share of its results that are errors.", redFrom(failingShare), shareOf("error")),
			)),
			section("Answers", line(
				graph("Results", perSecond, "What it answered, in any mode.", promQL("{{result}}", rate(results, one, "result"))),
				graph("Would-be denials", perSecond, "Denials that did not block, by the mode in effect. Look here before enforcing.",
					promQL("{{mode}}", rate("usher_validator_would_deny_total", one, "mode"))),
				graph("Relaxed", perSecond, "Reviews in which an Exemption or a BreakGlass relaxed it.",
					promQL("exemption", rate(results, one+`, result="exempt"`, "")), promQL("break-glass", rate("usher_validator_break_glass_total", one, ""))),
			)),
			section("Latency and errors",
				line(
					graph("Latency", seconds, "Time of the call that carried it, which validators of one backend share. Each dot opens a trace.", latency("usher_validator_duration_seconds", one)...),
					graph("Mean latency, by replica", seconds, "One slow line points at a node or the network, not at the plugin.",
						promQL("{{instance}}", rate("usher_validator_duration_seconds_sum", one, "instance")+" / "+rate("usher_validator_duration_seconds_count", one, "instance"))),
				),
				line(
					graph("Errors, by kind", perSecond, "Why it gave no verdict. The decision log has each message.", promQL("{{kind}}", happening("usher_validator_errors_total", one, "kind"))),
					graph("What errors did", perSecond, "Requests that its failure policy refused or let through.",
						promQL("refused", rate("usher_validator_failed_closed_total", one, "")), promQL("let through", rate("usher_validator_failed_open_total", one, ""))),
				),
			),
		},
	}
}
