package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/bulkhead"
	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/policy/policytest"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

const pods = policytest.Pods

// checks is a backend whose behaviour each validator picks by its check's name.
type checks struct {
	mu      sync.Mutex
	batches []string
}

func (c *checks) Validate(ctx context.Context, r *review.Review, batch []*policy.Validator) ([]verdict.Result, error) {
	var names []string
	var results []verdict.Result
	for _, v := range batch {
		result, err := c.Mutate(ctx, r, v)
		if err != nil {
			return nil, err
		}
		names, results = append(names, v.Name), append(results, result)
	}
	slices.Sort(names)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.batches = append(c.batches, strings.Join(names, "+"))
	return results, nil
}

func (*checks) Mutate(ctx context.Context, r *review.Review, v *policy.Validator) (verdict.Result, error) {
	result := verdict.Result{Verdict: verdict.Pass}
	switch v.Check {
	case "hang":
		<-ctx.Done()
		return result, ctx.Err()
	case "panic":
		panic("hunter2")
	case "no-labels":
		for key := range r.Meta().Labels {
			result.Verdict, result.Violations = verdict.Deny, append(result.Violations, verdict.Violation{Field: key, Message: "is a label"})
		}
	case "sign":
		result.Patch = fmt.Appendf(nil, `[{"op":"add","path":"/signed/-","value":%q}]`, v.ID)
	case "label":
		result.Patch = []byte(`[{"op":"add","path":"/metadata/labels","value":{"new":"1"}}]`)
	case "rename":
		result.Patch = []byte(`[{"op":"add","path":"/metadata/name","value":"other"}]`)
	}
	return result, nil
}

func twoTenants(t testing.TB) *policytest.Builder {
	b := policytest.New(t)
	b.Tenant("platform", "scope: {cluster: true}, allow: {failClosed: true, mutation: true}")
	b.Tenant("a", "allow: {failClosed: true, mutation: true}, limits: {concurrency: 2}")
	return b
}

func run(ctx context.Context, b *policytest.Builder, phase policy.Phase, q policytest.Request) *decision.Report {
	q.Tenant = "a"
	return engine.New(engine.Options{Caller: &checks{}, Now: policytest.Now}).Review(ctx, b.Compile(), phase, q.Review())
}

func wantText(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func TestValidatorsThatAreAlikeTravelTogether(t *testing.T) {
	b := twoTenants(t)
	const service, webhook = "backend: {service: {name: s, port: 1}}, ", "backend: {service: {name: s, port: 1}, protocol: AdmissionReview}, "
	for i, spec := range []string{"", service, "timeout: 2s, ", "", "mode: Warn, ", "failurePolicy: Fail, ", service, webhook, webhook} {
		b.Validator(fmt.Sprint("a/v", i), spec+pods)
	}
	b.Validator("platform/p", pods)
	caller := &checks{}
	report := engine.New(engine.Options{Caller: caller}).Review(t.Context(), b.Compile(), policy.Validating, policytest.Request{Tenant: "a"}.Review())
	slices.Sort(caller.batches)
	if want := []string{"p", "v0+v3", "v1+v6", "v2", "v4", "v5", "v7", "v8"}; !slices.Equal(caller.batches, want) || len(report.Outcomes) != 10 {
		t.Errorf("batches = %v, want %v", caller.batches, want)
	}
}

func TestEachTimeoutIsItsOwnAndFitsTheCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := twoTenants(t)
		b.Validator("a/short", "check: hang, timeout: 100ms, "+pods)
		b.Validator("a/long", "check: hang, timeout: 3s, failurePolicy: Fail, "+pods)
		b.Validator("platform/broken", "check: panic, "+pods)
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		report := run(ctx, b, policy.Validating, policytest.Request{})
		warnings := strings.Join(report.Decision.Warnings, "\n")
		wantText(t, report.Decision.Message, "timed out after 2s [a/long]")
		wantText(t, warnings, "timed out after 100ms [a/short]", "[platform/broken]")
		if report.Decision.Code != 503 || report.Duration != 2*time.Second || report.Overhead != 0 || strings.Contains(warnings, "hunter2") {
			t.Errorf("report = %+v", report)
		}
	})
}

func TestAuditRunsAfterTheAnswerAndWithinItsBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := twoTenants(t)
		b.Validator("a/audit", "check: hang, mode: Audit, failurePolicy: Fail, "+pods)
		kinds := make(chan verdict.Kind, 3)
		e := engine.New(engine.Options{Caller: &checks{}, Limiter: bulkhead.NewTenants(), Observer: engine.ObserverFunc(func(_ context.Context, r *decision.Record) {
			kinds <- r.Outcomes[0].Error.Kind
		})})
		for range 3 {
			ctx, cancel := context.WithCancel(t.Context())
			report := e.Review(ctx, b.Compile(), policy.Validating, policytest.Request{Tenant: "a"}.Review())
			if cancel(); !report.Decision.Allowed || report.Duration != 0 || len(report.Decision.Warnings) > 0 {
				t.Errorf("report = %+v", report)
			}
		}
		e.Close()
		if got := []verdict.Kind{<-kinds, <-kinds, <-kinds}; !slices.Equal(got, []verdict.Kind{verdict.Overloaded, verdict.Timeout, verdict.Timeout}) {
			t.Errorf("observed %v; the tenant has room for two", got)
		}
	})
}

func TestAnUpdateMayKeepOldViolationsButAddNone(t *testing.T) {
	const one, two = `{"metadata":{"labels":{"old":""}}}`, `{"metadata":{"labels":{"old":"","new":""}}}`
	b := twoTenants(t)
	b.Validator("a/v", "check: no-labels, existingViolations: Allow, "+pods)
	if d := run(t.Context(), b, policy.Validating, policytest.Request{Operation: "UPDATE", Old: one, Object: one}).Decision; !d.Allowed || d.AuditAnnotations["excused"] != "a/v (1)" {
		t.Errorf("keeping one: %+v", d)
	}
	if d := run(t.Context(), b, policy.Validating, policytest.Request{Operation: "UPDATE", Old: one, Object: two}).Decision; len(d.Causes) != 1 || d.Causes[0].Field != "new" {
		t.Errorf("adding one: %+v", d)
	}
	if d := run(t.Context(), b, policy.Validating, policytest.Request{Object: one}).Decision; d.Allowed {
		t.Errorf("creating one: %+v", d)
	}
}

func TestEnforcingValidatorsAreMatchedFirstButExplainedInOrder(t *testing.T) {
	b := twoTenants(t)
	unmet := "match: {conditions: [{name: c, expression: 'false'}], rules: [" + policytest.PodRule + "]}"
	b.Validator("a/audits", "mode: Audit, "+unmet)
	b.Validator("a/enforces", unmet)
	b.Mutator("a/other-phase", unmet)
	names := func(skips []policy.Skip) (all string) {
		for _, skip := range skips {
			all += skip.Validator.Name + " "
		}
		return all
	}
	matched := run(t.Context(), b, policy.Validating, policytest.Request{}).Skips
	explained := engine.New(engine.Options{}).Explain(t.Context(), b.Compile(), policy.Validating, policytest.Request{Tenant: "a"}.Review(), policytest.Now()).Skips
	if names(matched) != "enforces audits " || names(explained) != "audits enforces " {
		t.Errorf("matched %q, explained %q", names(matched), names(explained))
	}
}

const signable = `{"metadata":{"name":"web"},"signed":[]}`

func TestMutatorsRunInOrderAndThePlatformLast(t *testing.T) {
	b := twoTenants(t)
	b.Mutator("platform/p", "check: sign, order: -100, "+pods)
	b.Mutator("a/z", "check: sign, order: -1, "+pods)
	b.Mutator("a/b", "check: sign, "+pods)
	b.Mutator("a/a", "check: sign, "+pods)
	b.Mutator("a/warn", "check: sign, mode: Warn, "+pods)
	b.Mutator("a/rename", "check: rename, "+pods)
	b.Mutator("a/label", "check: label, order: 1, "+pods)
	selected := "check: sign, match: {objectSelector: {matchLabels: {new: '1'}}, rules: [" + policytest.PodRule + "]}"
	b.Mutator("a/before", selected)
	b.Mutator("a/after", "order: 2, "+selected)
	report := run(t.Context(), b, policy.Mutating, policytest.Request{Object: signable})
	wantText(t, string(report.Object), `"name":"web"`, `"signed":["a/z","a/a","a/b","a/after","platform/p"]`)
	wantText(t, string(report.Decision.Patch), `"/metadata/labels"`, `"platform/p"`)
	wantText(t, strings.Join(report.Decision.Warnings, "\n"), "would be changed (mode Warn): /signed/- [a/warn]", "changes metadata.name, which a mutator must leave alone [a/rename]")
}

func TestThePlatformsMutatorsKeepTheirTime(t *testing.T) {
	for allowed, want := range map[time.Duration]time.Duration{time.Minute: 3 * time.Second, 2500 * time.Millisecond: 1500 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			b := twoTenants(t)
			b.Mutator("platform/p", "check: sign, failurePolicy: Fail, "+pods)
			for i := range 5 {
				b.Mutator(fmt.Sprint("a/m", i), "check: hang, timeout: 2s, "+pods)
			}
			ctx, cancel := context.WithTimeout(t.Context(), allowed)
			defer cancel()
			report := run(ctx, b, policy.Mutating, policytest.Request{Object: signable})
			if wantText(t, string(report.Decision.Patch), "platform/p"); report.Duration != want || len(report.Decision.Warnings) != 5 {
				t.Errorf("the chain took %s, want %s; warnings: %q", report.Duration, want, report.Decision.Warnings)
			}
		})
	}
}

func TestBreakGlassLeavesMutatorsPatchingButNotBlocking(t *testing.T) {
	b := twoTenants(t)
	b.Mutator("a/good", "check: sign, failurePolicy: Fail, "+pods)
	b.Mutator("a/bad", "check: rename, failurePolicy: Fail, "+pods)
	if d := run(t.Context(), b, policy.Mutating, policytest.Request{Object: signable}).Decision; d.Code != 503 || d.Patch != nil {
		t.Errorf("before: %+v", d)
	}
	b.BreakGlass("tenant: a")
	if d := run(t.Context(), b, policy.Mutating, policytest.Request{Object: signable}).Decision; !d.Allowed || !strings.Contains(string(d.Patch), "a/good") {
		t.Errorf("after: %+v", d)
	}
}

// passes answers at once, so that a benchmark shows the engine alone.
type passes struct{ engine.Caller }

func (passes) Validate(_ context.Context, _ *review.Review, batch []*policy.Validator) ([]verdict.Result, error) {
	return slices.Repeat([]verdict.Result{{Verdict: verdict.Pass}}, len(batch)), nil
}

func BenchmarkDispatch(b *testing.B) {
	for _, backends := range []int{1, 10} {
		b.Run(fmt.Sprint(backends, "-backends"), func(b *testing.B) {
			builder := twoTenants(b)
			for i := range 10 {
				builder.Validator(fmt.Sprint("a/v", i), fmt.Sprintf("backend: {service: {name: s%d, port: 1}}, %s", i%backends, pods))
			}
			e, snapshot, r := engine.New(engine.Options{Caller: passes{}}), builder.Compile(), policytest.Request{Tenant: "a"}.Review()
			b.ReportAllocs()
			for b.Loop() {
				if report := e.Review(b.Context(), snapshot, policy.Validating, r); len(report.Outcomes) != 10 {
					b.Fatal(report)
				}
			}
		})
	}
}
