// Package telemetry tests traces, metrics and the decision log, and the dashboards
// and rules that read them.
package telemetry

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/internal/localcluster"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
	"github.com/usher-gateway/usher/test/harness"
)

func TestSignals(t *testing.T) {
	t.Parallel()
	collector := harness.NewCollector(t)
	env := harness.Start(t, harness.Options{
		Cluster:     localcluster.Options{TracingEndpoint: collector.Address, AuditLog: true},
		GatewayArgs: []string{"--log-level", "debug"},
		Env:         append(collector.Env(), "OTEL_METRIC_EXPORT_INTERVAL=500"),
	})
	gateway := env.Gateways[0]
	team := env.Team(t, "games", func(spec *v1alpha1.TenantSpec) { spec.Allow.Secrets = true })
	const pods = `rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]`
	team.Mutator(t, "defaults", `{check: defaults, params: {labels: {team: games}}, timeout: 20s, match: {`+pods+`}}`)
	team.Validator(t, "unselected", `{check: images, params: {requireDigest: true}, match: {objectSelector: {matchLabels: {tier: gold}}, `+pods+`}}`)
	team.Validator(t, "images", `{check: images, params: {allowedRegistries: [registry.example.com]}, timeout: 20s, match: {`+pods+`}}`)

	t.Run("a denial's id finds its log line and one trace through all three processes", func(t *testing.T) {
		answer := env.WaitDenied(t, harness.Pod(team.Namespace, "arena", "redis:7"), "games/images")
		id := regexp.MustCompile(`\b[0-9a-f]{32}\b`).FindString(answer.String())
		if id == "" {
			t.Fatalf("the denial shows no id: %s", answer)
		}
		harness.Eventually(t, func() error {
			for _, d := range gateway.Decisions(t) {
				if d["id"] == id && d["traceId"] == id && d["decision"] == "denied" && d["name"] == "arena" && d["owner"] == "games" {
					return nil
				}
			}
			return fmt.Errorf("no denial has the id %s:\n%s", id, gateway.Output(t))
		})

		var chain []harness.Span
		harness.Eventually(t, func() (err error) {
			chain, err = ancestry(collector.Traces()[id], "usher.plugin.v1.PluginService/Validate")
			return err
		})
		var services []string
		for _, span := range chain {
			services = append(services, span.Service)
			if span.Service != "apiserver" && span.GetStatus().GetCode() == tracev1.Status_STATUS_CODE_ERROR {
				t.Errorf("a denial made %s an error", span.GetName())
			}
		}
		if want := []string{"usher-plugins", "usher", "apiserver"}; !slices.Equal(slices.Compact(services), want) {
			t.Fatalf("from the plugin's span up to the root the services are %v, want %v", services, want)
		}
		call, review := chain[1], chain[2]
		got := []string{call.GetName(), call.Attribute("usher.tenant"), call.Attribute("usher.validator"), call.Attribute("usher.outcome"), review.GetName(), review.Attribute("usher.decision")}
		if want := []string{"usher.call", "games", "images", "deny", "usher.review", "denied"}; !slices.Equal(got, want) || call.Attribute("usher.reason") == "" {
			t.Errorf("got %v with the reason %q, want %v and a reason", got, call.Attribute("usher.reason"), want)
		}
	})

	t.Run("metrics leave over OTLP with exemplars that name received traces", func(t *testing.T) {
		env.WaitAllowed(t, harness.Pod(team.Namespace, "lobby", "registry.example.com/lobby:1"))
		harness.Eventually(t, func() error {
			traces := collector.Traces()
			for _, metric := range collector.Metrics() {
				for _, point := range metric.GetHistogram().GetDataPoints() {
					for _, exemplar := range point.GetExemplars() {
						if metric.GetName() == "usher.validator.duration" && traces[fmt.Sprintf("%x", exemplar.GetTraceId())] != nil {
							return nil
						}
					}
				}
			}
			return errors.New("usher.validator.duration has no such exemplar")
		})
	})

	t.Run("no request creates an API object", func(t *testing.T) {
		// Status and Events follow changes of state, and these requests change none.
		creates := func() (n int) {
			log, err := os.ReadFile(env.Cluster.AuditLog)
			if err != nil {
				t.Fatal(err)
			}
			for line := range bytes.Lines(log) {
				if bytes.Contains(line, []byte(`"username":"system:serviceaccount:usher-system:usher"`)) && bytes.Contains(line, []byte(`"code":201`)) {
					n++
				}
			}
			return n
		}
		before := creates()
		const requests = 50
		for i := range requests {
			env.WaitDenied(t, harness.Pod(team.Namespace, fmt.Sprint("arena-", i), "redis:7"))
		}
		// An Event for each of the three registrations may still have been on its way.
		if made := creates() - before; before == 0 || made > 3 {
			t.Errorf("the gateway created %d objects to start, and %d during %d requests", before, made, requests)
		}
	})

	t.Run("a Secret's data is in no signal, even when plugins quote it", func(t *testing.T) {
		const data = "correct-horse-battery"
		encoded := base64.StdEncoding.EncodeToString([]byte(data))
		quote := data + " " + encoded
		plugin := harness.NewPlugin(t)
		plugin.On("deny", func(context.Context, harness.Call) harness.Reply {
			return harness.Reply{Result: &pluginv1.Result{
				Verdict: pluginv1.Verdict_VERDICT_DENY, Warnings: []string{quote},
				Violations: []*pluginv1.Violation{{Rule: quote, Field: quote, Message: quote, Fix: quote}},
			}}
		})
		plugin.On("error", harness.Error(quote))
		plugin.On("crash", harness.Crash(quote))
		plugin.On("patch", harness.Patch(fmt.Sprintf(`[{"op": "remove", "path": "/data/%s"}]`, data)))
		const secrets = `rules: [{apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE]}]`
		spec := func(check, rest string) string {
			return fmt.Sprintf("{backend: %s, check: %s, match: {%s}, %s}", plugin.Backend(), check, secrets, rest)
		}
		team.ApplyReady(t, strings.Join([]string{
			team.Manifest("Validator", "deny", spec("deny", "timeout: 20s")),
			team.Manifest("Validator", "error", spec("error", "timeout: 20s")),
			team.Manifest("Validator", "crash", spec("crash", "timeout: 19s")),
			team.Manifest("Mutator", "patch", spec("patch", "timeout: 20s")),
			team.Manifest("Validator", "condition", `{check: naming, params: {maxLength: 63}, match: {`+secrets+`, conditions: [{name: c, expression: "object.data[object.data.password] == ''"}]}}`),
			team.Manifest("Validator", "stock", `{check: cel, params: {validations: [{expression: "object.data[object.data.password] == ''"}]}, timeout: 20s, match: {`+secrets+`}}`),
		}, "\n---\n"))

		// With kubectl, for the copy in its last-applied annotation.
		secret := fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: games}, stringData: {password: %s}}", data)
		env.WaitDenied(t, secret, "games/deny", "games/error", "games/crash", "games/patch", "games/condition", "games/stock")
		result := env.KubectlYAML(t, secret, "apply")
		result.Fails(t, "games/deny")
		id := regexp.MustCompile(`\b[0-9a-f]{32}\b`).FindString(result.String())
		harness.Eventually(t, func() error {
			for _, name := range []string{"usher.review", "usher.plugin.v1.PluginService/Validate"} {
				if !slices.ContainsFunc(collector.Traces()[id], func(s harness.Span) bool { return s.GetName() == name }) {
					return fmt.Errorf("trace %q has no span %s", id, name)
				}
			}
			return harness.Lacks(gateway.Output(t), id, `"redacted":true`)
		})

		var spans strings.Builder
		for _, span := range collector.Spans() {
			// The API server's spans hold the answer that it gave the Secret's own author.
			if span.Service != "apiserver" {
				spans.WriteString(span.String() + "\n")
			}
		}
		for signal, text := range map[string]string{
			"the decision log": gateway.Output(t), "the gateway's log": gateway.Log(t), "the plugin's log": env.Stock.Log(t) + env.Stock.Output(t),
			"/metrics": string(gateway.Metrics(t)), "OTLP metrics": fmt.Sprint(collector.Metrics()), "spans": spans.String(),
			"status and Events": env.Kubectl(t, "get", "validators,mutators,events", "-A", "-o", "json").OK(t),
		} {
			for line := range strings.Lines(text) {
				if strings.Contains(line, data) || strings.Contains(line, encoded) {
					t.Errorf("the Secret is in %s: %.2000s", signal, line)
				}
			}
		}
	})

	t.Run("the manual lists every span, event and attribute", func(t *testing.T) {
		section := harness.Page(t, "docs/observability.md#Traces")
		var listed []string
		for _, firstCell := range regexp.MustCompile(`(?m)^\|[^|]+`).FindAllString(section, -1) {
			for _, name := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(firstCell, -1) {
				listed = append(listed, name[1])
			}
		}
		slices.Sort(listed)
		env.WaitAllowed(t, harness.Pod(team.Namespace, "lobby", "registry.example.com/lobby:1"))
		env.WaitDenied(t, harness.Pod(team.Namespace, "arena", "redis:7"))
		harness.Eventually(t, func() error {
			if sent := spanWords(collector.Spans()); !slices.Equal(sent, slices.Compact(listed)) {
				return fmt.Errorf("the spans have\n%v\nand the manual\n%v", sent, listed)
			}
			return nil
		})
	})

	t.Run("a deleted validator's series go away", func(t *testing.T) {
		harness.Contains(t, string(gateway.Metrics(t)), `validator="images"`)
		env.Kubectl(t, "delete", "validator", "images", "-n", team.PolicyNamespace).OK(t)
		harness.Eventually(t, func() error {
			if strings.Contains(string(gateway.Metrics(t)), `validator="images"`) {
				return errors.New("games/images still has series")
			}
			return nil
		})
	})

	t.Run("blocked sinks drop and count while admission goes on", func(t *testing.T) { testBlockedSinks(t, env, team) })
}

// ancestry returns the span of that name and its ancestors, once all up to the root have arrived.
func ancestry(trace []harness.Span, name string) (chain []harness.Span, err error) {
	i := slices.IndexFunc(trace, func(s harness.Span) bool { return s.GetName() == name })
	for i >= 0 {
		chain = append(chain, trace[i])
		parent := trace[i].GetParentSpanId()
		if len(parent) == 0 {
			return chain, nil
		}
		i = slices.IndexFunc(trace, func(s harness.Span) bool { return bytes.Equal(s.GetSpanId(), parent) })
	}
	return nil, fmt.Errorf("of %d spans, %d lead from %s, and none to a root", len(trace), len(chain), name)
}

// spanWords returns the names of Usher's spans, of their events and of the attributes of both.
func spanWords(spans []harness.Span) []string {
	words := map[string]bool{}
	for _, span := range spans {
		if span.Service == "apiserver" {
			continue
		}
		words[span.GetName()] = true
		attributes := slices.Clone(span.GetAttributes())
		for _, event := range span.GetEvents() {
			words[event.GetName()] = true
			attributes = append(attributes, event.GetAttributes()...)
		}
		for _, attribute := range attributes {
			words[attribute.GetKey()] = true
		}
	}
	return slices.Sorted(maps.Keys(words))
}
