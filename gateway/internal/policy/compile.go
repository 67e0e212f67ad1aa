package policy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

// Config is all that a Snapshot is made from. Compile changes none of it, and
// the Snapshot points into it.
type Config struct {
	Settings     Settings
	Tenants      []*v1alpha1.Tenant
	Validators   []*v1alpha1.Validator
	Mutators     []*v1alpha1.Mutator
	Exemptions   []*v1alpha1.Exemption
	BreakGlasses []*v1alpha1.BreakGlass
	Now          time.Time

	// Params says what is known of a validator's check and parameters, without
	// waiting. It is asked about each spec that is otherwise acceptable. Nil
	// means that all are good.
	Params func(*Validator) ParamCheck
	// Served returns the versions in which the API server serves a resource, or
	// none if it is not known. It may be nil, and is called by Entries too.
	Served func(group, resource string) []string
	// Convertible lists the resources that are served in several versions, sorted.
	Convertible []schema.GroupResource
}

// ParamState is what a backend said of some parameters.
type ParamState uint8

// The states.
const (
	ParamsGood ParamState = iota
	ParamsPending
	ParamsBad
	// ParamsUnchecked means that the backend could not be asked. The spec goes
	// into force, since an edit may be what mends the backend.
	ParamsUnchecked
)

// ParamCheck is what is known of a validator's check and parameters.
type ParamCheck struct {
	State ParamState
	// Message names the faults, with ParamsBad.
	Message string
}

// Compiler makes Snapshots. Keep it between compiles: it remembers the specs
// that it has seen. It is not safe for concurrent use.
type Compiler struct {
	conditions conditionCompiler
	// Each compile moves what it uses from stale to fresh, so what was deleted
	// is forgotten.
	fresh, stale map[specKey]*compiledSpec
}

// specKey identifies a spec: the current one by its generation, and the
// accepted one by its digest.
type specKey struct {
	uid        types.UID
	generation int64
	digest     string
}

// NewCompiler returns a Compiler that has seen nothing.
func NewCompiler() *Compiler { return &Compiler{} }

// Compile never fails: what is wrong with an object is in its own Registration
// and touches no other.
func (c *Compiler) Compile(config Config) *Snapshot {
	c.stale, c.fresh = c.fresh, make(map[specKey]*compiledSpec, len(c.fresh))
	defer func() { c.stale = nil }()

	config.Settings.TenantLabel = cmp.Or(config.Settings.TenantLabel, v1alpha1.DefaultTenantLabel)
	s := &Snapshot{
		Settings:   config.Settings,
		now:        config.Now,
		discovery:  discovery{config.Served, config.Convertible},
		protected:  config.Settings.ProtectedNamespaces(),
		byID:       make(map[string]*Validator, len(config.Validators)+len(config.Mutators)),
		byName:     make(map[string]*Tenant, len(config.Tenants)),
		owners:     make(map[string]*Tenant, len(config.Tenants)),
		registrars: make(map[string]*Tenant, len(config.Tenants)),
	}
	s.addTenants(config.Tenants)

	byTenant := make(map[*Tenant][]*source, len(s.Tenants))
	for _, src := range sources(&config) {
		s.Registrations = append(s.Registrations, src.Registration)
		if src.Tenant = s.registrars[src.Namespace]; src.Tenant == nil {
			src.Reason = v1alpha1.ReasonNoTenant
			src.Message = fmt.Sprintf("no Tenant has %q in spec.registrationNamespaces; ask the platform team to add it, or move this to a namespace that is listed", src.Namespace)
			continue
		}
		byTenant[src.Tenant] = append(byTenant[src.Tenant], src)
	}
	for _, t := range s.Tenants {
		c.admit(t, byTenant[t], config.Params)
		indexes := &t.indexes
		if t.Cluster {
			indexes = &s.clusterWide
		}
		for _, v := range t.Validators {
			s.inForce, s.byID[v.ID] = append(s.inForce, v), v
			indexes[v.Phase].add(v)
		}
	}
	s.addExemptions(config.Exemptions)
	s.addBreakGlasses(config.BreakGlasses)
	return s
}

// source is a Validator or a Mutator on its way into a Snapshot.
type source struct {
	*Registration
	meta           *metav1.ObjectMeta
	spec, accepted *v1alpha1.MutatorSpec
	rollout        *v1alpha1.RolloutStatus
	// whole is the accepted spec, if nothing had to be cut from it. Most specs
	// are unchanged, and need not be built a second time.
	whole *Validator
}

// sources returns both kinds in one shape, oldest first.
func sources(config *Config) []*source {
	all := make([]*source, 0, len(config.Validators)+len(config.Mutators))
	add := func(phase Phase, meta *metav1.ObjectMeta, spec, accepted *v1alpha1.MutatorSpec, rollout *v1alpha1.RolloutStatus) {
		registration := &Registration{Phase: phase, Namespace: meta.Namespace, Name: meta.Name, Generation: meta.Generation, Accept: accepted}
		all = append(all, &source{Registration: registration, meta: meta, spec: spec, accepted: accepted, rollout: rollout})
	}
	for _, v := range config.Validators {
		var accepted *v1alpha1.MutatorSpec
		spec := &v1alpha1.MutatorSpec{ValidatorSpec: v.Spec}
		if v.Status.AcceptedSpec == &v.Spec {
			accepted = spec
		} else if v.Status.AcceptedSpec != nil {
			accepted = &v1alpha1.MutatorSpec{ValidatorSpec: *v.Status.AcceptedSpec}
		}
		add(Validating, &v.ObjectMeta, spec, accepted, v.Status.Rollout)
	}
	for _, m := range config.Mutators {
		add(Mutating, &m.ObjectMeta, &m.Spec, m.Status.AcceptedSpec, m.Status.Rollout)
	}
	slices.SortFunc(all, func(a, b *source) int {
		if order := a.meta.CreationTimestamp.Compare(b.meta.CreationTimestamp.Time); order != 0 {
			return order
		}
		// Creation times are whole seconds. Within one, the accepted came first.
		return cmp.Or(trueFirst(a.accepted != nil, b.accepted != nil),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Phase, b.Phase))
	})
	return all
}

// compiled returns the tenant-independent form of one of src's two specs.
func (c *Compiler) compiled(src *source, spec *v1alpha1.MutatorSpec) *compiledSpec {
	if src.meta.UID == "" {
		return c.compileSpec(src.Namespace, spec)
	}
	key := specKey{uid: src.meta.UID, generation: src.Generation}
	if spec != src.spec {
		key = specKey{uid: src.meta.UID, digest: digestOf(spec)}
	}
	compiled := cmp.Or(c.fresh[key], c.stale[key])
	if compiled == nil {
		compiled = c.compileSpec(src.Namespace, spec)
	}
	c.fresh[key] = compiled
	return compiled
}
