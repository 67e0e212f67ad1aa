package entries_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/usher-gateway/usher/gateway/internal/entries"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/policy/policytest"
)

var rule = policytest.Rule

func widgetRequest(tenant, version string) request {
	return request{
		servedResource: servedResource{group: "example.com", name: "widgets", versions: []string{"v1", "v2"}},
		Request:        policytest.Request{Namespace: tenant + "1", Tenant: tenant, Operation: "CREATE"},
		version:        version,
	}
}

func TestATeamCannotDefeatThePlatformsConversion(t *testing.T) {
	for name, teamRule := range map[string]string{
		"by pinning another version": rule("example.com", "v1", "widgets", "CREATE"),
		"with a wildcard":            "failurePolicy: Fail, " + rule("*", "*", `"*/*"`, `"*"`),
	} {
		t.Run(name, func(t *testing.T) {
			b := policytest.New(t)
			b.Tenant("platform", "scope: {cluster: true}")
			b.Tenant("a", "allow: {failClosed: true}")
			b.Validator("platform/widgets", rule("example.com", "v2", "widgets", "CREATE"))
			b.Validator("a/widgets", teamRule)
			server := newAPIServer(t)
			server.configure(entries.For(b.Compile(), discovered(), policy.Validating))
			if calls := server.calls(t, widgetRequest("a", "v1")); len(calls) != 1 || calls[0][1] != "v2" {
				t.Errorf("calls = %v, want one in v2", calls)
			}
		})
	}
}

func withWidgets(t *testing.T) *policytest.Builder {
	b := policytest.New(t)
	b.Tenant("a", "")
	return b
}

func TestConversionsSurviveOtherTenantsWildcards(t *testing.T) {
	wide := withWidgets(t)
	wide.Tenant("platform", "scope: {cluster: true}")
	wide.Validator("platform/all", rule("example.com", "v2", `"*"`, "CREATE"))
	wide.Validator("a/all", rule("example.com", "*", `"*"`, "CREATE"))

	merged := withWidgets(t)
	merged.Validator("a/widgets", rule("example.com", "v2", "widgets", "CREATE"))
	for i := range 20 {
		merged.Tenant(fmt.Sprint("t", i), "")
		merged.Validator(fmt.Sprintf("t%d/v", i), rule("example.com", "*", fmt.Sprint("widgets, r", i), "CREATE"))
	}

	for name, b := range map[string]*policytest.Builder{"the platform's own wildcard": wide, "merged groups": merged} {
		server := newAPIServer(t)
		server.configure(entries.For(b.Compile(), discovered(), policy.Validating))
		if calls := server.calls(t, widgetRequest("a", "v1")); len(calls) != 1 || calls[0][1] != "v2" {
			t.Errorf("%s: calls = %v, want one in v2", name, calls)
		}
	}
}

func TestASmallRuleSetCannotGrowPastWhatCELParses(t *testing.T) {
	b := policytest.New(t)
	b.Tenant("a", "")
	var resources, subresources []string
	for i := range 64 {
		resources, subresources = append(resources, fmt.Sprint("r", i)), append(subresources, fmt.Sprintf(`"*/s%d"`, i))
	}
	b.Validator("a/named", rule("widgets.example.com", "v1", strings.Join(resources, ","), "CREATE"))
	b.Validator("a/wild", rule("widgets.example.com", "v1", strings.Join(subresources, ","), "CREATE"))
	b.Validator("a/other", rule("widgets.example.com", "v2", "z", "CREATE"))
	if data, _ := json.Marshal(entries.For(b.Compile(), discovered(), policy.Validating)); len(data) > 50_000 {
		t.Errorf("the entries take %d bytes", len(data))
	}
}

func TestAVersionThatIsNotServedHidesNothingFromOthers(t *testing.T) {
	for _, pins := range [][2]string{{"v9", "v1"}, {"*", "v9"}} {
		b := policytest.New(t)
		b.Tenant("platform", "scope: {cluster: true}")
		b.Tenant("a", "")
		b.Validator("platform/widgets", rule("example.com", pins[0], "widgets", "CREATE"))
		b.Validator("a/widgets", rule("example.com", pins[1], "widgets", "CREATE"))
		server := newAPIServer(t)
		server.configure(entries.For(b.Compile(), discovered(), policy.Validating))
		if calls := server.calls(t, widgetRequest("a", "v1")); len(calls) != 1 || calls[0][1] != "v1" {
			t.Errorf("pins %v: calls = %v, want one in v1", pins, calls)
		}
	}
}

func TestEntriesGrowWithRuleSetsAndNotWithTenants(t *testing.T) {
	for name, test := range map[string]struct {
		spec func(i int) string
		want int
	}{
		"equal rules share an entry":     {func(int) string { return policytest.Pods }, 1},
		"many fail-open sets are merged": {func(i int) string { return rule("example.com", "v1", fmt.Sprint("r", i), "CREATE") }, 1},
		"fail-closed sets are never merged": {func(i int) string {
			return "failurePolicy: Fail, " + rule("example.com", "v1", fmt.Sprint("r", i%20), "CREATE")
		}, 20},
	} {
		t.Run(name, func(t *testing.T) {
			b := policytest.New(t)
			for i := range 200 {
				b.Tenant(fmt.Sprint("t", i), "allow: {failClosed: true}")
				b.Validator(fmt.Sprintf("t%d/v", i), test.spec(i))
			}
			written := entries.For(b.Compile(), discovered(), policy.Validating)
			if len(written) != test.want {
				t.Errorf("%d entries, want %d", len(written), test.want)
			}
			slices.Reverse(b.Tenants)
			slices.Reverse(b.Registrations)
			if !reflect.DeepEqual(written, entries.For(b.Compile(), discovered(), policy.Validating)) {
				t.Error("the entries depend on the order of the input")
			}
		})
	}
}

func TestHugeRuleSetsWidenOnlyTheirOwnTenantsEntries(t *testing.T) {
	b := policytest.New(t)
	b.Tenant("a", "allow: {failClosed: true}")
	b.Validator("a/small", "failurePolicy: Fail, "+policytest.Pods)
	for i := range 40 {
		tenant := fmt.Sprint("greedy", i)
		b.Tenant(tenant, "allow: {failClosed: true}")
		v := b.Validator(tenant+"/huge", "failurePolicy: Fail, "+policytest.Pods)
		for j := range 900 {
			v.Spec.Match.Rules[0].Resources = append(v.Spec.Match.Rules[0].Resources, fmt.Sprintf("%s-%d-%s", tenant, j, strings.Repeat("x", 40)))
		}
	}
	written := entries.For(b.Compile(), discovered(), policy.Validating)
	if data, _ := json.Marshal(written); len(data) > 1<<20 {
		t.Fatalf("the entries take %d bytes", len(data))
	}
	server := newAPIServer(t)
	server.configure(written)
	if calls := server.calls(t, widgetRequest("a", "v1")); len(calls) != 0 {
		t.Errorf("the modest tenant's widgets make the calls %v, want none", calls)
	}
}

func TestEntryTimeoutsHoldTheirValidators(t *testing.T) {
	b := policytest.New(t)
	b.Tenant("platform", "scope: {cluster: true}, allow: {mutation: true}")
	b.Tenant("a", "allow: {mutation: true}")
	b.Validator("platform/v", "timeout: 500ms, "+policytest.Pods)
	b.Validator("a/v", "timeout: 2500ms, "+policytest.Pods)
	b.Mutator("platform/m", "timeout: 2s, "+policytest.Pods)
	b.Mutator("a/m1", "timeout: 2s, "+policytest.Pods)
	b.Mutator("a/m2", "timeout: 2s, "+policytest.Pods)
	// The team's group comes first. Its chain is cut to limits.timeout.
	for phase, want := range map[policy.Phase][]int32{policy.Validating: {5, 3}, policy.Mutating: {7, 4}} {
		var got []int32
		for _, e := range entries.For(b.Compile(), discovered(), phase) {
			if got = append(got, e.TimeoutSeconds); len(e.MatchConditions) > 0 {
				t.Errorf("entry %s has conditions, though its rules are exact: %v", e.Name, e.MatchConditions)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: timeouts %v, want %v", phase, got, want)
		}
	}
}
