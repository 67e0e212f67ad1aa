package entries_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/namespace"
	apirules "k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/cel/environment"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"pgregory.net/rapid"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/acceptance"
	"github.com/usher-gateway/usher/gateway/internal/entries"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/policy/policytest"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/rules"
)

// TestMain seeds the property tests. -rapid.seed and -rapid.checks still override.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "60")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// servedResource is one resource of the model cluster.
type servedResource struct {
	group, name string
	subs        []string
	versions    []string
	cluster     bool
}

var (
	served = []servedResource{
		{"", "pods", []string{"", "", "status", "eviction", "exec"}, []string{"v1"}, false},
		{"", "configmaps", []string{""}, []string{"v1"}, false},
		{"", "secrets", []string{""}, []string{"v1"}, false},
		{"", "events", []string{""}, []string{"v1"}, false},
		{"", "namespaces", []string{"", "status"}, []string{"v1"}, true},
		{"", "nodes", []string{"", "status"}, []string{"v1"}, true},
		{"apps", "deployments", []string{"", "scale", "status"}, []string{"v1"}, false},
		{"example.com", "widgets", []string{"", "status"}, []string{"v1", "v2"}, false},
		{"example.com", "pods", []string{""}, []string{"v1", "v2"}, true},
		{"coordination.k8s.io", "leases", []string{""}, []string{"v1"}, false},
		{"rbac.authorization.k8s.io", "roles", []string{""}, []string{"v1"}, false},
		{"rbac.authorization.k8s.io", "clusterroles", []string{""}, []string{"v1"}, true},
		{"apiextensions.k8s.io", "customresourcedefinitions", []string{""}, []string{"v1"}, true},
		{"usher.dev", "validators", []string{""}, []string{"v1"}, false},
	}
	// namespaceTenants gives each namespace's tenant label.
	namespaceTenants = map[string]string{"a1": "a", "a2": "a", "b1": "b", "c1": "c", "x1": "x", "plain": "", "kube-system": "a", "usher-system": "", "cni": "b"}
	namespaceNames   = []string{"a1", "a1", "a2", "b1", "b1", "c1", "x1", "plain", "kube-system", "usher-system", "cni"}
)

// discovered is what discovery says of the model cluster.
func discovered() rules.Served {
	all := rules.Served{}
	for _, resource := range served {
		for _, version := range resource.versions {
			all.Add(schema.GroupVersion{Group: resource.group, Version: version}, resource.name)
		}
	}
	return all
}

var collectors = []string{
	"system:serviceaccount:kube-system:namespace-controller", "system:serviceaccount:kube-system:generic-garbage-collector",
	"system:serviceaccount:kube-system:pod-garbage-collector", "system:kube-controller-manager",
}

func drawRule(t *rapid.T) v1alpha1.Rule {
	resource := rapid.SampledFrom(served).Draw(t, "resource")
	orAny := func(label string, values ...string) string {
		return rapid.SampledFrom(slices.Concat(values, values, []string{"*"})).Draw(t, label)
	}
	name := orAny("name", resource.name)
	if sub := orAny("sub", resource.subs...); sub != "" {
		name += "/" + sub
	}
	return v1alpha1.Rule{
		APIGroups:   []string{orAny("group", resource.group)},
		APIVersions: []string{orAny("version", resource.versions...)},
		Resources:   append(rapid.SliceOfN(rapid.SampledFrom([]string{"pods", "configmaps", "widgets"}), 0, 1).Draw(t, "more"), name),
		Operations:  rapid.SliceOfN(rapid.SampledFrom([]registrationv1.OperationType{"*", "CREATE", "UPDATE", "DELETE", "CONNECT"}), 1, 2).Draw(t, "operations"),
		Scope:       rapid.SampledFrom([]registrationv1.ScopeType{"", "", "*", "Namespaced", "Cluster"}).Draw(t, "scope"),
	}
}

func drawPolicy(t *rapid.T, b *policytest.Builder) {
	b.Settings.ExemptNamespaces = []string{"cni"}
	grants := func() string {
		return fmt.Sprintf("allow: {failClosed: true, secrets: %t, resources: [roles, clusterroles]}", rapid.Bool().Draw(t, "secrets"))
	}
	b.Tenant("platform", "scope: {cluster: true}, "+grants())
	b.Tenant("a", grants())
	b.Tenant("b", "scope: {labelValues: [b, a, c]}, "+grants())
	for i := range rapid.IntRange(1, 8).Draw(t, "validators") {
		v := b.Validator(fmt.Sprintf("%s/v%d", rapid.SampledFrom([]string{"platform", "a", "b"}).Draw(t, "tenant"), i), "")
		v.Spec.Match.Rules = rapid.SliceOfN(rapid.Custom(drawRule), 1, 3).Draw(t, "rules")
		v.Spec.Mode = rapid.SampledFrom([]v1alpha1.Mode{"Enforce", "Enforce", "Enforce", "Warn", "Audit"}).Draw(t, "mode")
		v.Spec.FailurePolicy = rapid.SampledFrom([]v1alpha1.FailurePolicy{"Fail", "Ignore"}).Draw(t, "failurePolicy")
	}
	if target := rapid.SampledFrom([]string{"", "", "", "", "all: true", "tenant: a", "validator: platform/v0", "namespace: a1"}).Draw(t, "glass"); target != "" {
		b.BreakGlass(target)
	}
}

// request is one write to the model cluster.
type request struct {
	servedResource
	policytest.Request
	version, sub string
}

func drawRequest(t *rapid.T) request {
	q := request{servedResource: rapid.SampledFrom(served).Draw(t, "resource")}
	q.version, q.sub = rapid.SampledFrom(q.versions).Draw(t, "version"), rapid.SampledFrom(q.subs).Draw(t, "sub")
	q.Operation = rapid.SampledFrom([]admissionv1.Operation{"CREATE", "UPDATE", "DELETE", "CONNECT"}).Draw(t, "operation")
	q.Namespace = rapid.SampledFrom(namespaceNames).Draw(t, "namespace")
	q.Tenant = namespaceTenants[q.Namespace]
	q.Name = rapid.SampledFrom([]string{"web", "web", "usher-gateway", "tenants.usher.dev", "usher-plugin-tls"}).Draw(t, "name")
	q.User = rapid.SampledFrom(append([]string{"dev", "dev", "dev", "dev", "dev", "node", "node", "gateway"}, collectors...)).Draw(t, "user")
	if rapid.Bool().Draw(t, "dying") {
		q.Old = `{"metadata":{"deletionTimestamp":"2030-01-01T00:00:00Z"}}`
	}
	if q.User == "node" {
		q.Groups = []string{"system:nodes"}
	}
	if q.is("namespaces") {
		q.Name = q.Namespace
	} else if q.cluster {
		q.Namespace, q.Tenant = "-", ""
	}
	return q
}

func (q request) is(names ...string) bool {
	return slices.Contains(names, q.name) && (q.name != "pods" || q.group == "")
}

func (q request) review(version string) *review.Review {
	q.Resource = strings.Join([]string{q.group, version, q.name, q.sub}, "/")
	return q.Review()
}

func (q request) attributes(version string) admission.Attributes {
	r := q.review(version)
	var object *corev1.Namespace
	if q.is("namespaces") {
		object = modelNamespace(q.Namespace)
	}
	return admission.NewAttributesRecord(object, nil, schema.GroupVersionKind(r.Kind), r.Namespace, r.Name, schema.GroupVersionResource(r.Resource),
		q.sub, admission.Operation(q.Operation), nil, false, &user.DefaultInfo{Name: q.User, Groups: q.Groups})
}

func modelNamespace(name string) *corev1.Namespace {
	labels := map[string]string{corev1.LabelMetadataName: name}
	if tenant := namespaceTenants[name]; tenant != "" {
		labels[v1alpha1.DefaultTenantLabel] = tenant
	}
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
}

// inScope is the tenancy model: tenant a is older, so b keeps only b and c.
func (q request) inScope(tenant string) bool {
	return tenant == "platform" || !q.cluster && map[string]string{"a": "a", "b": "b", "c": "b"}[q.Tenant] == tenant
}

// wants restates the documented rules, with the API server's matcher and none
// of the package's own code.
func (q request) wants(v *acceptance.Registration) bool {
	tenant := strings.TrimSuffix(v.Namespace, "-policy")
	switch {
	case !q.inScope(tenant),
		slices.Contains([]string{"kube-system", "usher-system", "cni"}, q.Namespace),
		q.is("events", "nodes", "leases", "validators"),
		q.is("clusterroles") && q.Name == "usher-gateway",
		q.is("customresourcedefinitions") && q.Name == "tenants.usher.dev",
		q.is("secrets") && q.Name == "usher-plugin-tls" && q.User == "gateway",
		tenant != "platform" && (q.User == "node" || slices.Contains(collectors, q.User) && q.Operation == "DELETE"),
		tenant != "platform" && slices.Contains(collectors, q.User) && q.Operation == "UPDATE" && q.Old != "",
		tenant != "platform" && q.is("pods") && (q.sub == "status" || q.sub == "eviction"):
		return false
	}
	return slices.ContainsFunc(v.Spec.Match.Rules, func(rule v1alpha1.Rule) bool {
		resources := slices.DeleteFunc(slices.Clone(rule.Resources), func(name string) bool {
			return strings.HasPrefix(name, "*") && q.is("secrets", "roles", "clusterroles")
		})
		theirs := registrationv1.RuleWithOperations{Operations: rule.Operations, Rule: registrationv1.Rule{APIGroups: rule.APIGroups, APIVersions: []string{"*"}, Resources: resources}}
		if rule.Scope != "" {
			theirs.Scope = &rule.Scope
		}
		return (&apirules.Matcher{Rule: theirs, Attr: q.attributes(q.version)}).Matches()
	})
}

// apiServer picks entries with the API server's own matchers.
type apiServer struct {
	namespaces namespace.Matcher
	compiler   plugincel.ConditionCompiler
	hooks      []webhook.WebhookAccessor
}

func newAPIServer(t *testing.T) *apiServer {
	indexer := cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
	for name := range namespaceTenants {
		if err := indexer.Add(modelNamespace(name)); err != nil {
			t.Fatal(err)
		}
	}
	return &apiServer{
		namespaces: namespace.Matcher{NamespaceLister: corelisters.NewNamespaceLister(indexer)},
		compiler:   plugincel.NewConditionCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())),
	}
}

func (s *apiServer) configure(written []entries.Entry) {
	s.hooks = nil
	for _, e := range written {
		// Fail makes a condition's error visible, whatever the entry's own policy.
		s.hooks = append(s.hooks, webhook.NewValidatingWebhookAccessor(string(e.FailurePolicy), "usher", &registrationv1.ValidatingWebhook{
			Name: e.Name, Rules: e.Rules, NamespaceSelector: e.NamespaceSelector, MatchConditions: e.MatchConditions, FailurePolicy: new(registrationv1.Fail),
		}))
	}
}

// calls returns each entry that is called, as its failure policy and the
// version that it gets.
func (s *apiServer) calls(t rapid.TB, q request) (calls [][2]string) {
	for _, hook := range s.hooks {
		attributes := q.attributes(q.version)
		selected, err := s.namespaces.MatchNamespaceSelector(hook, attributes)
		if err != nil {
			t.Fatal(err)
		}
		// The requested version is tried first, and then its equivalents.
		versions := append([]string{q.version}, q.versions...)
		i := slices.IndexFunc(versions, func(version string) bool {
			return slices.ContainsFunc(hook.GetRules(), func(rule registrationv1.RuleWithOperations) bool {
				return (&apirules.Matcher{Rule: rule, Attr: q.attributes(version)}).Matches()
			})
		})
		if !selected || i < 0 {
			continue
		}
		versioned := &admission.VersionedAttributes{Attributes: attributes}
		if old, _ := q.review(q.version).OldValue(); old != nil {
			versioned.VersionedOldObject = admission.NewLazyObject(&unstructured.Unstructured{Object: old})
		}
		result := hook.GetCompiledMatcher(s.compiler).Match(context.Background(), versioned, nil, nil)
		if result.Error != nil {
			t.Fatalf("entry %s: %v", hook.GetName(), result.Error)
		}
		if result.Matches {
			calls = append(calls, [2]string{hook.GetUID(), versions[i]})
		}
	}
	return calls
}

func TestEveryWantedRequestMatchesOneEntryAndStaysInItsTenant(t *testing.T) {
	server := newAPIServer(t)
	seen := map[string]int{}
	rapid.Check(t, func(rt *rapid.T) {
		b := policytest.New(t)
		drawPolicy(rt, b)
		snapshot := b.Compile()
		written := entries.For(snapshot, discovered(), policy.Validating)
		server.configure(written)
		for _, q := range rapid.SliceOfN(rapid.Custom(drawRequest), 100, 100).Draw(rt, "requests") {
			var wanted []string
			want, readable := "Ignore", false
			for _, v := range b.Registrations {
				id := strings.TrimSuffix(v.Namespace, "-policy") + "/" + v.Name
				if snapshot.Validator(id) == nil || !q.wants(v) {
					continue
				}
				wanted = append(wanted, id)
				if v.Spec.Mode == "Enforce" && v.Spec.FailurePolicy == "Fail" && !relaxedIn(b, id, q.Namespace) {
					want = "Fail"
				}
			}
			var planned []string
			for _, version := range q.versions {
				planned = nil
				for _, step := range snapshot.Matcher(policy.Validating, q.review(version), b.Now).Explain(t.Context(), nil).Steps {
					planned, readable = append(planned, step.Validator.ID), readable || step.Failure == nil
					if !q.inScope(step.Validator.Tenant.Name) {
						rt.Fatalf("%s is planned outside its scope for %+v", step.Validator.ID, q)
					}
				}
			}
			slices.Sort(wanted)
			if slices.Sort(planned); !slices.Equal(planned, wanted) {
				rt.Fatalf("%+v: planned %v, want %v", q, planned, wanted)
			}
			switch calls := server.calls(rt, q); {
			case len(wanted) == 0:
				// A break-glass namespace gets every team's rules, failing open.
				if want = "none"; len(calls) > 0 && !relaxedIn(b, "", q.Namespace) {
					rt.Fatalf("%+v: nobody wants it, and it makes the calls %v\n%+v", q, calls, written)
				}
			case len(calls) == 0 && !readable:
				want = "pinned to a version that is not served"
			case len(calls) != 1 || calls[0][0] != want:
				rt.Fatalf("%+v: wanted by %v, makes the calls %v, want one %s\n%+v", q, wanted, calls, want, written)
			}
			seen[want]++
		}
	})
	for _, kind := range []string{"Fail", "Ignore", "none"} {
		if !t.Failed() && seen[kind] < 100 {
			t.Errorf("only %d requests were of the kind %s, so the test shows little: %v", seen[kind], kind, seen)
		}
	}
}

func relaxedIn(b *policytest.Builder, id, namespace string) bool {
	return slices.ContainsFunc(b.BreakGlasses, func(g *v1alpha1.BreakGlass) bool {
		target := g.Spec.Target
		return target.Namespace == namespace || id != "" && (target.All || target.Validator == id || strings.HasPrefix(id, target.Tenant+"/"))
	})
}
