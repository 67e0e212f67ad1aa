package policy_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/acceptance"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/policy/policytest"
	"github.com/usher-gateway/usher/gateway/internal/rules"
)

const pods = policytest.Pods

func isFor(resource string) func(rules.Rule) bool {
	return func(r rules.Rule) bool { return r.Names(rules.Key{Resource: resource}) }
}

var rule = policytest.Rule

// answer gives each spec that the gateway has no objection to its backend's answer.
func answer(b *policytest.Builder, of func(*policy.Validator) acceptance.Answer) {
	b.Answers = map[policy.Question]acceptance.Answer{}
	for _, r := range b.Compile().Registrations {
		if r.Candidate != nil {
			b.Answers[r.Candidate.Question()] = of(r.Candidate)
		}
	}
}

func podsWith(match string) string {
	return "match: {rules: [" + policytest.PodRule + "], " + match + "}"
}

func registration(t *testing.T, s *policy.Snapshot, name string) *policy.Compiled {
	t.Helper()
	i := slices.IndexFunc(s.Registrations, func(r *policy.Compiled) bool { return r.Name == name })
	if i < 0 {
		t.Fatalf("no registration named %s", name)
	}
	return s.Registrations[i]
}

func wantStatus(t *testing.T, r *policy.Compiled, reason, message string, inForce bool) {
	t.Helper()
	if r.Reason != reason || r.Accepted() != (reason == "Accepted") || !strings.Contains(r.Message, message) || (r.InForce != nil) != inForce {
		t.Errorf("%s: reason %s, message %q, in force %t; want %s, %q, %t", r.Name, r.Reason, r.Message, r.InForce != nil, reason, message, inForce)
	}
}

func accept(v *acceptance.Registration) *acceptance.Registration {
	v.Status.AcceptedSpec = v.Spec.DeepCopy()
	return v
}

func TestASpecIsRefusedWithItsFieldOrGrant(t *testing.T) {
	for _, test := range []struct{ tenant, spec, reason, message string }{
		{"", podsWith(`conditions: [{name: c, expression: "object."}]`), "Invalid", "spec.match.conditions[0].expression: compilation failed"},
		{"", podsWith(`conditions: [{name: c, expression: "'text'"}]`), "Invalid", "must evaluate to bool"},
		{"", podsWith(`conditions: [{name: c, expression: "authorizer.group('').resource('pods').check('get').allowed()"}]`), "Invalid", "authorizer"},
		{"", podsWith(`fields: [{path: "metadata.labels.example.com/a", when: Present}]`), "Invalid", "spec.match.fields[0].path"},
		{"", podsWith(`objectSelector: {matchExpressions: [{key: a, operator: In}]}`), "Invalid", "spec.match.objectSelector"},
		{"", rule("", "v1", "Pods", "CREATE"), "Invalid", "spec.match.rules[0].resources[0]"},
		{"", rule("a..b", "v1", "pods", "CREATE"), "Invalid", "spec.match.rules[0].apiGroups[0]"},
		{"", rule("", "v1", "pods", "PATCH"), "Invalid", "spec.match.rules[0].operations[0]"},
		{"", strings.Replace(rule("", "v1", "configmaps", "CREATE"), "match: {", "match: {workloads: true, ", 1), "Invalid", "spec.match.workloads"},
		{"", "backend: {address: 'host:70000'}, " + pods, "Invalid", "spec.backend.address"},
		{"", "backend: {service: {name: s, port: 1}, tls: {mode: Server, caBundle: nonsense}}, " + pods, "Invalid", "spec.backend.tls.caBundle"},
		{"", "params: {a: " + strings.Repeat("x", policy.MaxParamsBytes) + "}, " + pods, "Invalid", "spec.params"},
		{"", "rollout: {steps: [{percent: 50}, {percent: 10}]}, " + pods, "Invalid", "spec.rollout.steps[1].percent"},
		{"", "failurePolicy: Fail, " + pods, "NotGranted", "allow.failClosed"},
		{"", rule("*", "v1", `"secrets/*"`, "CREATE"), "NotGranted", "allow.secrets"},
		{"allow: {resources: [roles]}", rule("", "v1", "resourcequotas", "CREATE"), "NotGranted", "resourcequotas needs an entry in allow.resources"},
		{"allow: {resources: [networkpolicies.networking.k8s.io]}", rule("networking.k8s.io", "v1", "networkpolicies", "CREATE"), "Accepted", ""},
		{"", "backend: {service: {name: s, port: 1}, tls: {mode: Plaintext}}, " + pods, "NotGranted", "allow.plaintext"},
		{"allow: {addresses: ['checks.example.com:*']}", "backend: {address: 'checks.example.com.evil.io:1'}, " + pods, "NotGranted", "allow.addresses"},
		{"allow: {addresses: ['checks.example.com:443']}", "backend: {address: 'checks.example.com:22'}, " + pods, "NotGranted", "allow.addresses"},
		{"allow: {addresses: ['checks.example.com:*']}", "backend: {address: 'Checks.example.com:1'}, " + pods, "Accepted", ""},
		{"", strings.Replace(pods, "operations:", "scope: Cluster, operations:", 1), "NotGranted", "scope.cluster"},
		{"", "timeout: 4s, " + pods, "LimitExceeded", "limits.timeout"},
		{"limits: {timeout: 100ms}", pods, "Accepted", ""},
		{"limits: {validators: 0}", pods, "LimitExceeded", "limits.validators"},
		{"limits: {rules: 0}", pods, "LimitExceeded", "limits.rules"},
		{"limits: {rules: 1}", rule("", "v1", "a, b, c, d, e, f, g, h, i, j, k", "CREATE"), "LimitExceeded", "would name 11 resources"},
		{"registrationNamespaces: [elsewhere]", pods, "NoTenant", "spec.registrationNamespaces"},
	} {
		b := policytest.New(t)
		b.Tenant("a", test.tenant)
		b.Validator("a/v", test.spec)
		wantStatus(t, registration(t, b.Compile(), "v"), test.reason, test.message, test.reason == "Accepted")
	}
}

func TestABrokenEditKeepsTheAcceptedSpec(t *testing.T) {
	for reason, edit := range map[string]func(*v1alpha1.ValidatorSpec){
		"Invalid": func(s *v1alpha1.ValidatorSpec) {
			s.Match.Conditions = []v1alpha1.MatchCondition{{Name: "c", Expression: "("}}
		},
		"NotGranted":    func(s *v1alpha1.ValidatorSpec) { s.Match.Rules[0].Resources = []string{"secrets"} },
		"LimitExceeded": func(s *v1alpha1.ValidatorSpec) { s.Match.Rules = append(s.Match.Rules, s.Match.Rules...) },
		"InvalidParams": func(s *v1alpha1.ValidatorSpec) { s.Params = &runtime.RawExtension{Raw: []byte(`{"typo":1}`)} },
		"Pending":       func(s *v1alpha1.ValidatorSpec) { s.Check = "slow" },
	} {
		b := policytest.New(t)
		b.Tenant("a", "allow: {failClosed: true}, limits: {rules: 2}")
		v := accept(b.Validator("a/edited", "failurePolicy: Fail, "+pods))
		accept(b.Validator("a/newer", pods))
		edit(&v.Spec.ValidatorSpec)
		answer(b, func(v *policy.Validator) acceptance.Answer {
			if len(v.Params) > 0 {
				return acceptance.Answer{Result: acceptance.ParamsBad, Message: "params.typo: unknown"}
			}
			return acceptance.Answer{Result: acceptance.Waiting}
		})
		s := b.Compile()
		r := registration(t, s, "edited")
		wantStatus(t, r, reason, "stays in force", true)
		if r.InForce.FailurePolicy != "Fail" || !slices.ContainsFunc(r.InForce.Rules(), isFor("pods")) || r.AcceptedSpec.Check != "check" || r.AcceptedSpec.Params != nil {
			t.Errorf("%s: in force is %+v", reason, r.InForce)
		}
		wantStatus(t, registration(t, s, "newer"), "Accepted", "", true)
	}
}

func TestAnEditThatItsPluginCannotCheckIsInForceButReplacesNothing(t *testing.T) {
	b := policytest.New(t)
	b.Tenant("a", "")
	accept(b.Validator("a/edited", pods)).Spec.Check = "other"
	accept(b.Validator("a/same", pods)).Spec.Mode = v1alpha1.ModeWarn
	b.Validator("a/new", pods)
	for state, want := range map[acceptance.Result][2]string{
		acceptance.NoReply: {"other", "check"}, acceptance.ParamsBad: {"check", "check"}, acceptance.ParamsGood: {"other", "other"},
	} {
		answer(b, func(*policy.Validator) acceptance.Answer { return acceptance.Answer{Result: state} })
		s := b.Compile()
		if r := registration(t, s, "edited"); [2]string{r.InForce.Check, r.AcceptedSpec.Check} != want || (r.State == acceptance.OnTrial) != (state == acceptance.NoReply) {
			t.Errorf("state %d: %s is in force and %s is recorded, want %s", state, r.InForce.Check, r.AcceptedSpec.Check, want)
		}
		// These have nothing to go back to, or no new parameters.
		if same, fresh := registration(t, s, "same"), registration(t, s, "new"); state == acceptance.NoReply && (same.AcceptedSpec.Mode != v1alpha1.ModeWarn || fresh.AcceptedSpec == nil) {
			t.Errorf("recorded are %+v and %+v", same.AcceptedSpec, fresh.AcceptedSpec)
		}
	}
}

func TestWhatATenantTakesAwayEndsAtOnce(t *testing.T) {
	b := policytest.New(t)
	tenant := b.Tenant("a", "limits: {timeout: 2s}")
	accept(b.Validator("a/closed", "failurePolicy: Fail, "+pods))
	accept(b.Validator("a/secrets", rule("", "v1", "secrets, pods", "CREATE")))
	accept(b.Validator("a/address", "backend: {address: 'host:1'}, "+pods))
	slow := accept(b.Validator("a/slow", "timeout: 3s, "+pods))
	m := b.Mutator("a/mutator", pods)
	m.Status.AcceptedSpec = m.Spec.DeepCopy()

	s := b.Compile()
	wantStatus(t, registration(t, s, "closed"), "NotGranted", "now fails open", true)
	wantStatus(t, registration(t, s, "secrets"), "NotGranted", "allow.secrets", true)
	wantStatus(t, registration(t, s, "address"), "NotGranted", "allow.addresses", false)
	wantStatus(t, registration(t, s, "mutator"), "NotGranted", "allow.mutation", false)
	wantStatus(t, registration(t, s, "slow"), "Accepted", "", true)
	if got := s.Validator("a/closed").FailurePolicy; got != "Ignore" {
		t.Errorf("failure policy = %s", got)
	}
	if v := s.Validator("a/secrets"); slices.ContainsFunc(v.Rules(), isFor("secrets")) || !slices.ContainsFunc(v.Rules(), isFor("pods")) {
		t.Errorf("rules = %v, want only pods", v.Rules())
	}
	if r := registration(t, s, "slow"); r.InForce.Timeout != 2*time.Second || len(r.Warnings) != 1 {
		t.Errorf("timeout = %s, warnings = %v; want it clamped and said", r.InForce.Timeout, r.Warnings)
	}

	slow.Spec.Timeout = &metav1.Duration{Duration: 4 * time.Second}
	wantStatus(t, registration(t, b.Compile(), "slow"), "LimitExceeded", "spec.timeout", true)

	tenant.Spec.Limits.Validators = new(int32(1))
	if got := b.Compile().Validators(); len(got) != 1 || got[0].Name != "closed" {
		t.Errorf("under a limit of one, %d are in force; want only the oldest", len(got))
	}
	b.Tenants = nil
	if got := b.Compile().Validators(); len(got) != 0 {
		t.Errorf("with no Tenant, %d are in force", len(got))
	}
}

func TestTheOlderKeepsAContestedName(t *testing.T) {
	b := policytest.New(t)
	older := b.Tenant("z", "scope: {labelValues: [shared]}, registrationNamespaces: [z-policy, a-policy], allow: {mutation: true}")
	newer := b.Tenant("a", "scope: {labelValues: [shared, own]}")
	b.Validator("z/same", pods)
	b.Mutator("a/same", pods)
	check := func() {
		t.Helper()
		s := b.Compile()
		a := s.Tenant("a")
		if s.Tenant("z").Conflict != "" || !slices.Equal(a.LabelValues, []string{"own"}) || len(a.RegistrationNamespaces) != 0 ||
			!strings.Contains(a.Conflict, `label value "shared" belongs to the older Tenant "z"`) {
			t.Errorf("the newer tenant is %+v", a)
		}
		wantStatus(t, s.Registrations[0], "Accepted", "", true)
		wantStatus(t, s.Registrations[1], "NameConflict", `z/same is taken by the older Validator in namespace "z-policy"`, false)
	}
	check()
	newer.CreationTimestamp = older.CreationTimestamp
	older.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionConflicted, Status: metav1.ConditionFalse}}
	check()
}

func TestACompilerSeesEachNewGeneration(t *testing.T) {
	b := policytest.New(t)
	b.Tenant("a", "")
	v := b.Validator("a/v", pods)
	v.UID = "uid"
	compiler := policy.NewCompiler()
	before := compiler.Compile(b.Config)
	edited := &acceptance.Registration{Kind: v.Kind, ObjectMeta: v.ObjectMeta, Spec: *v.Spec.DeepCopy()}
	edited.Generation, edited.Spec.Match.Rules[0].Resources, b.Registrations[0] = 2, []string{"configmaps"}, edited
	after := compiler.Compile(b.Config)
	if !slices.ContainsFunc(before.Validator("a/v").Rules(), isFor("pods")) || slices.ContainsFunc(after.Validator("a/v").Rules(), isFor("pods")) {
		t.Errorf("rules before = %v, after = %v", before.Validator("a/v").Rules(), after.Validator("a/v").Rules())
	}
}

func TestRulesThatCanNeverFireAreNamed(t *testing.T) {
	b := policytest.New(t)
	b.Tenant("a", "")
	b.Validator("a/v", rule("", "v1", "events, pods/eviction, namespaces, pods", "CREATE"))
	if got := registration(t, b.Compile(), "v").Warnings; len(got) != 3 {
		t.Errorf("warnings = %q, want one each for events, evictions and namespaces", got)
	}
}

func TestABrokenEditKeepsASpecThatStatusHasNotRecordedYet(t *testing.T) {
	b := policytest.New(t)
	b.Tenant("a", "")
	leaders := b.Validator("a/v", "check: leaders, "+pods).Spec
	for i, c := range []struct {
		uid        types.UID
		generation int64
		spec       string
		recorded   *v1alpha1.MutatorSpec
		want       string
	}{
		{"u", 1, "check: first, " + pods, nil, "first"},
		{"u", 2, "check: broken", nil, "first"},
		{"u", 2, "check: broken", nil, "first"},
		{"u", 2, "check: broken", &leaders, "leaders"},
		{"another", 1, "check: broken", nil, ""},
	} {
		b.Registrations = nil
		stored := b.Validator("a/v", c.spec)
		if stored.UID, stored.Generation = c.uid, c.generation; c.recorded != nil {
			stored.Status.ObservedGeneration, stored.Status.AcceptedSpec = c.generation, c.recorded
		}
		b.Previous = b.Compile()
		if got := cmp.Or(b.Previous.Validator("a/v"), &policy.Validator{}).Check; got != c.want {
			t.Errorf("after change %d, %q is in force, want %q", i, got, c.want)
		}
		if stored.Status.AcceptedSpec != c.recorded {
			t.Error("the stored object was changed")
		}
	}
}
