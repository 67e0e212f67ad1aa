package cluster

import (
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

func objects[T any](store toolscache.Indexer) []*T {
	stored := typed[Stored[T]](store.List())
	all := make([]*T, len(stored))
	for i, s := range stored {
		all[i] = s.Object
	}
	return all
}

func (s *Source) compile() *View {
	var candidates, awaited []*policy.Validator
	served := s.served.catalogue()
	config := policy.Config{
		Settings:     s.settings,
		Now:          time.Now(),
		Tenants:      objects[v1alpha1.Tenant](s.stores.tenants),
		Validators:   objects[v1alpha1.Validator](s.stores.validators),
		Mutators:     objects[v1alpha1.Mutator](s.stores.mutators),
		Exemptions:   objects[v1alpha1.Exemption](s.stores.exemptions),
		BreakGlasses: objects[v1alpha1.BreakGlass](s.stores.breakGlasses),
		Served:       served.versions,
		Convertible:  served.convertible(),
		Params: func(v *policy.Validator) policy.ParamCheck {
			candidates = append(candidates, v)
			return s.paramCheck(v)
		},
	}
	carryAccepted(&config, s.View())
	view := newView(config, s.compiler.Compile(config))

	for _, v := range candidates {
		if r := view.Objects[KeyOf(v.Phase, v.Namespace, v.Name)].Registration; r.OnTrial || r.Reason == v1alpha1.ReasonPending || r.Reason == v1alpha1.ReasonInvalidParams {
			awaited = append(awaited, v)
		}
	}
	all := slices.Concat(candidates, view.Snapshot.Validators())
	s.services = append(Services(all), s.opts.Pool.StockServices()...)
	s.feedEndpoints(s.services)
	s.questions.keep(awaited, all)
	view.Took = time.Since(config.Now)
	return view
}

// carryAccepted fills in the accepted specs that status does not hold yet. A
// spec is in force before it is recorded, and a broken edit in between, or while
// there is no leader, must not make it vanish.
func carryAccepted(config *policy.Config, previous *View) {
	if previous == nil {
		return
	}
	unrecorded := func(kind Kind, m *metav1.ObjectMeta, observed int64) *v1alpha1.MutatorSpec {
		if observed == m.Generation {
			return nil
		}
		c := previous.Objects[Key{kind, m.Namespace, m.Name}]
		if c.UID != m.UID || c.Generation <= observed || (c.Generation == m.Generation && c.Registration.Confirmed()) {
			return nil
		}
		return c.Registration.Accept
	}
	for i, v := range config.Validators {
		if spec := unrecorded(Validator, &v.ObjectMeta, v.Status.ObservedGeneration); spec != nil {
			config.Validators[i] = new(*v)
			config.Validators[i].Status.AcceptedSpec = &spec.ValidatorSpec
		}
	}
	for i, m := range config.Mutators {
		if spec := unrecorded(Mutator, &m.ObjectMeta, m.Status.ObservedGeneration); spec != nil {
			config.Mutators[i] = new(*m)
			config.Mutators[i].Status.AcceptedSpec = spec
		}
	}
}

// paramCheck lets what status records stand while the plugin is silent.
// Otherwise a restart during its outage would put a known typo in force, or
// take back an edit that is on trial.
func (s *Source) paramCheck(v *policy.Validator) policy.ParamCheck {
	answer := s.questions.answer(v)
	if !answer.Certain {
		if r, ok := s.Registered(KeyOf(v.Phase, v.Namespace, v.Name)); ok {
			if check, recorded := r.paramCheck(); recorded {
				return check
			}
		}
	}
	return answer.ParamCheck
}

// onStored compiles again for the changes that routing can see, and no others.
func onStored[T any](s *Source, kind Kind) toolscache.ResourceEventHandler {
	return onChange(func(before, after *Stored[T]) {
		if before == nil || after == nil || VersionOf(&before.ObjectMeta) != VersionOf(&after.ObjectMeta) {
			s.dirty.Raise()
			return
		}
		key := Key{kind, after.Namespace, after.Name}
		if old, ok := registered(before.Object); ok {
			if now, _ := registered(after.Object); s.reroutes(key, old, now) {
				s.dirty.Raise()
			}
		}
		// It breaks the tie between Tenants that were created in one second.
		if kind == Tenant && unconflicted(before.Object) != unconflicted(after.Object) {
			s.dirty.Raise()
		}
		s.opts.StatusChanged(key)
	})
}

func unconflicted(object any) bool {
	t, ok := object.(*v1alpha1.Tenant)
	return ok && meta.IsStatusConditionFalse(t.Status.Conditions, v1alpha1.ConditionConflicted)
}

func (s *Source) reroutes(key Key, before, after Registered) bool {
	refused := func(r Registered) bool {
		check, _ := r.paramCheck()
		return check.State == policy.ParamsBad
	}
	if refused(before) != refused(after) || !reflect.DeepEqual(before.Status.Rollout, after.Status.Rollout) {
		return true
	}
	if view := s.View(); view != nil && after.Current {
		if c := view.Objects[key]; c.Version == VersionOf(after.Meta) && c.Registration.Confirmed() {
			return false // The leader has recorded what this replica already does.
		}
	}
	return before.Status.ObservedGeneration != after.Status.ObservedGeneration ||
		before.AcceptedOrder != after.AcceptedOrder || !reflect.DeepEqual(before.Accepted, after.Accepted)
}
