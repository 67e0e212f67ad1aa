package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/cluster/wake"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

func decoded[T any](t *testing.T, text string) *T {
	t.Helper()
	object := new(T)
	if err := json.Unmarshal([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestUnreadablePartsAreLeftOutAndTheRestKept(t *testing.T) {
	items := decoded[storedList[v1alpha1.Validator]](t, `{"items": [
		{"metadata": {"name": "spec"}, "spec": {"check": "new", "timeout": "soon"}, "status": {"acceptedSpec": {"check": "old"}}},
		{"metadata": {"name": "status"}, "spec": {"check": "new"}, "status": {"rollout": {"stepStartedAt": "then"}}},
		{"metadata": {"name": "good", "managedFields": [{}], "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}"}},
		 "spec": {"check": "new"}, "status": {"acceptedSpec": {"check": "new"}}}]}`).Items
	if v := items[0]; v.Unreadable == nil || v.Name != "spec" || v.Object.Spec.Check != "" || v.Object.Status.AcceptedSpec.Check != "old" {
		t.Errorf("with a bad spec: %+v", v.Object)
	}
	if v := items[1]; v.Object.Spec.Check != "new" || v.Object.Status.Rollout != nil {
		t.Errorf("with a bad status: %+v", v.Object)
	}
	if v := items[2]; v.Unreadable != nil || v.ManagedFields != nil || v.Object.Annotations != nil || v.Object.Status.AcceptedSpec != &v.Object.Spec {
		t.Errorf("a good one keeps more than it needs: %+v", v.Object)
	}
	tenant := decoded[Stored[v1alpha1.Tenant]](t, `{"metadata": {"name": "t"}, "spec": {"registrationNamespaces": ["ns"], "limits": {"bytes": "lots"}}}`)
	if tenant.Unreadable == nil || len(tenant.Object.Spec.RegistrationNamespaces) != 1 {
		t.Errorf("a Tenant with a bad limit: %+v", tenant.Object)
	}
}

func TestOnlyChangesThatRoutingSeesCompileAgain(t *testing.T) {
	object := func(meta, status string) *Stored[v1alpha1.Validator] {
		return decoded[Stored[v1alpha1.Validator]](t, `{"metadata": {"namespace": "ns", "name": "v", "uid": "u", "generation": 1`+meta+`}, "spec": {"check": "c"}, "status": {`+status+`}}`)
	}
	for name, c := range map[string]struct {
		after          *Stored[v1alpha1.Validator]
		accepted, want bool
	}{
		"a label":                        {object(`, "labels": {"a": "b"}`, ""), true, false},
		"a condition":                    {object("", `"conditions": [{"type": "Degraded", "status": "True"}]`), true, false},
		"acceptance, as here":            {object("", `"acceptedSpec": {"check": "c"}`), true, false},
		"acceptance, ahead of this one":  {object("", `"acceptedSpec": {"check": "c"}`), false, true},
		"another accepted spec":          {object("", `"acceptedSpec": {"check": "old"}`), true, true},
		"a refusal that the leader got":  {object("", `"conditions": [{"type": "Accepted", "reason": "InvalidParams", "observedGeneration": 1}]`), true, true},
		"a step":                         {object("", `"rollout": {"step": 1}`), true, true},
		"the spec":                       {object(`, "generation": 2`, ""), true, true},
		"another object of the one name": {object(`, "uid": "other"`, ""), true, true},
	} {
		s := &Source{dirty: wake.New(), opts: Options{StatusChanged: func(Key) {}}}
		s.view.Store(&View{Objects: map[Key]Compiled{{Validator, "ns", "v"}: {Version: Version{"u", 1}, Registration: &policy.Registration{Accepted: c.accepted}}}})
		onStored[v1alpha1.Validator](s, Validator).OnUpdate(object("", ""), c.after)
		if got := len(s.dirty) > 0; got != c.want {
			t.Errorf("%s: compiles again: %v", name, got)
		}
	}
}

func TestBrokenEditKeepsASpecThatStatusHasNotRecordedYet(t *testing.T) {
	const match = `"match": {"rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}]}`
	var view *View
	for i, c := range []struct{ meta, spec, status, want string }{
		{`"uid": "u", "generation": 1`, `"check": "first", ` + match, "", "first"},
		{`"uid": "u", "generation": 2`, `"check": "broken"`, "", "first"},
		{`"uid": "u", "generation": 2`, `"check": "broken"`, "", "first"},
		{`"uid": "u", "generation": 2`, `"check": "broken"`, `"observedGeneration": 2, "acceptedSpec": {"check": "the leader's", ` + match + `}`, "the leader's"},
		{`"uid": "another", "generation": 1`, `"check": "broken"`, "", ""},
	} {
		stored := decoded[v1alpha1.Validator](t, `{"metadata": {"namespace": "ns", "name": "v", `+c.meta+`}, "spec": {`+c.spec+`}, "status": {`+c.status+`}}`)
		config := policy.Config{
			Tenants:    []*v1alpha1.Tenant{decoded[v1alpha1.Tenant](t, `{"metadata": {"name": "t"}, "spec": {"registrationNamespaces": ["ns"]}}`)},
			Validators: []*v1alpha1.Validator{stored},
		}
		carryAccepted(&config, view)
		view = newView(config, policy.NewCompiler().Compile(config))
		if got := cmp.Or(view.Snapshot.Validator("t/v"), &policy.Validator{}).Check; got != c.want {
			t.Errorf("after change %d, %q is in force, want %q", i, got, c.want)
		}
		if c.status == "" && stored.Status.AcceptedSpec != nil {
			t.Error("the cached object was changed")
		}
	}
}

func TestReadyAddressesUseTheTargetPortAndNoNames(t *testing.T) {
	const ports = `"ports": [{"name": "metrics", "port": 80, "protocol": "TCP"}, {"name": "grpc", "port": 9000, "protocol": "TCP"}]`
	all := *decoded[[]*discoveryv1.EndpointSlice](t, `[
		{"addressType": "IPv4", "ports": [{"name": "metrics", "port": 8080}, {"name": "grpc", "port": 19000}], "endpoints": [
			{"addresses": ["192.0.2.2"], "conditions": {"ready": true}}, {"addresses": ["192.0.2.1"]}, {"addresses": ["192.0.2.3"], "conditions": {"ready": false}}]},
		{"addressType": "IPv4", "ports": [{"name": "grpc", "port": 19000}], "endpoints": [{"addresses": ["192.0.2.1"]}]},
		{"addressType": "IPv6", "ports": [{"name": "grpc", "port": 19000}], "endpoints": [{"addresses": ["2001:db8::1"]}]},
		{"addressType": "FQDN", "ports": [{"name": "grpc", "port": 8443}], "endpoints": [{"addresses": ["localhost"]}]}]`)
	for _, c := range []struct {
		spec   string
		slices []*discoveryv1.EndpointSlice
		want   []string
	}{
		{ports, all, []string{"192.0.2.1:19000", "192.0.2.2:19000"}},
		{ports + `, "ipFamilies": ["IPv6", "IPv4"]`, all, []string{"[2001:db8::1]:19000"}},
		{ports, all[3:], nil},
		{ports + `, "type": "ExternalName"`, all, nil},
		{`"ports": [{"name": "grpc", "port": 9000, "protocol": "UDP"}]`, all, nil},
	} {
		if got := readyAddresses(decoded[corev1.Service](t, `{"spec": {`+c.spec+`}}`), backend.Service{Port: 9000}, c.slices); !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", c.spec, got, c.want)
		}
	}
}

// scripted answers CheckParams for the tenant "hung" never, and for others with the current reply.
type scripted struct {
	reply atomic.Pointer[policy.ParamCheck]
	asked atomic.Int32
}

func (s *scripted) CheckParams(ctx context.Context, v *policy.Validator) (policy.ParamCheck, error) {
	if v.Tenant.Name == "hung" {
		<-ctx.Done()
		return policy.ParamCheck{}, ctx.Err()
	}
	s.asked.Add(1)
	if reply := s.reply.Load(); reply != nil {
		return *reply, nil
	}
	return policy.ParamCheck{}, errors.New("unreachable")
}

func (*scripted) Describe(context.Context, *policy.Validator) ([]*pluginv1.CheckInfo, error) {
	return nil, backend.ErrUnimplemented
}

func newQuestions(plugin asker) *questions {
	return &questions{asker: plugin, changed: func(bool) {}, work: wake.New(), gates: map[gateKey]*gate{}}
}

// slow takes its time over each answer, and counts the calls in flight.
type slow struct {
	scripted
	takes          time.Duration
	mu             sync.Mutex
	inflight, most int
}

func (s *slow) CheckParams(ctx context.Context, _ *policy.Validator) (policy.ParamCheck, error) {
	count := func(n int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.inflight += n
		s.most = max(s.most, s.inflight)
	}
	count(1)
	defer count(-1)
	wake.Pause(ctx, s.takes)
	return policy.ParamCheck{}, ctx.Err()
}

func TestSharedBackendIsNeitherFloodedNorWaitedForOnceATenant(t *testing.T) {
	var all []*policy.Validator
	for i := range 5000 {
		all = append(all, &policy.Validator{Tenant: &policy.Tenant{Name: strconv.Itoa(i / 10)}, Backend: policy.Backend{Stock: true}, ParamsDigest: strconv.Itoa(i)})
	}
	for takes, answers := range map[time.Duration]bool{time.Second: true, time.Hour: false} {
		synctest.Test(t, func(t *testing.T) {
			plugin, began := &slow{takes: takes}, time.Now()
			q := newQuestions(plugin)
			q.keep(all, nil)
			var asking sync.WaitGroup
			q.round(t.Context(), &asking)
			asking.Wait()
			if plugin.most > gateSlots*askConcurrency || len(q.gates) > 0 || (!answers && time.Since(began) > 2*askTimeout) {
				t.Errorf("at %s an answer: %d calls at once, %s in all, %d gates left", takes, plugin.most, time.Since(began), len(q.gates))
			}
			if slices.ContainsFunc(all, func(v *policy.Validator) bool { return q.answer(v).Certain != answers }) {
				t.Errorf("at %s an answer: not every answer has Certain %v", takes, answers)
			}
		})
	}
}

func TestQuestionsAreRepeatedUntilThePluginSaysYes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plugin := &scripted{}
		q := newQuestions(plugin)
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		running.Go(func() { q.run(ctx) })

		of := func(tenant string) *policy.Validator { return &policy.Validator{Tenant: &policy.Tenant{Name: tenant}} }
		expect := func(after time.Duration, tenant string, state policy.ParamState, certain bool) {
			t.Helper()
			time.Sleep(after)
			synctest.Wait()
			if got := q.answer(of(tenant)); got.State != state || got.Certain != certain {
				t.Fatalf("%s has the answer %+v", tenant, got)
			}
		}
		q.keep([]*policy.Validator{of("hung"), of("team")}, []*policy.Validator{of("accepted")})
		expect(minPause, "team", policy.ParamsUnchecked, false)
		expect(0, "hung", policy.ParamsPending, false)
		expect(askTimeout, "hung", policy.ParamsUnchecked, false)

		plugin.reply.Store(&policy.ParamCheck{State: policy.ParamsBad})
		expect(lastRetry, "team", policy.ParamsBad, true)
		plugin.reply.Store(nil)
		expect(lastRetry, "team", policy.ParamsBad, true)
		plugin.reply.Store(&policy.ParamCheck{State: policy.ParamsGood})
		expect(lastRetry, "team", policy.ParamsGood, true)

		asked := plugin.asked.Load()
		expect(time.Hour, "accepted", policy.ParamsPending, false)
		q.lead(true)
		expect(time.Hour, "accepted", policy.ParamsGood, true)
		if more := plugin.asked.Load() - asked; more != 1 {
			t.Errorf("after the yes there were %d more questions, want only the leader's one", more)
		}
	})
}
