// Package policy compiles Usher's resources into an immutable Snapshot, matches
// reviews against it, and derives the webhook entries from it. It is pure: no
// network, clock or Kubernetes client.
package policy

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

// Phase is one of the API server's two rounds of admission.
type Phase uint8

// The phases.
const (
	Validating Phase = iota
	Mutating
)

// String is the phase as logs, metrics and spans spell it.
func (p Phase) String() string {
	if p == Mutating {
		return "mutate"
	}
	return "validate"
}

// Kind is the resource that registers for the phase.
func (p Phase) Kind() string {
	if p == Mutating {
		return "Mutator"
	}
	return "Validator"
}

// Path is the route that the phase's entries with this failure policy call.
// It tells the gateway what to answer when it cannot run the validators at all.
func (p Phase) Path(failurePolicy v1alpha1.FailurePolicy) string {
	if failurePolicy == v1alpha1.FailurePolicyIgnore {
		return "/" + p.String() + "/fail-open"
	}
	return "/" + p.String()
}

// SettingsAnnotation holds the Settings, as JSON, on both webhook
// configurations, so that commands compile what the gateway compiles.
const SettingsAnnotation = "usher.dev/settings"

// Settings are the gateway's flags that decide what matches.
type Settings struct {
	// Namespace is the gateway's own.
	Namespace string `json:"namespace"`
	// TenantLabel is v1alpha1.DefaultTenantLabel when empty.
	TenantLabel      string   `json:"tenantLabel"`
	ExemptNamespaces []string `json:"exemptNamespaces,omitempty"`
	// GatewayUser is the name under which the gateway writes.
	GatewayUser string `json:"gatewayUser,omitempty"`
}

// ProtectedNamespaces are those that never depend on the gateway, sorted.
func (s Settings) ProtectedNamespaces() []string {
	all := append([]string{metav1.NamespaceSystem, s.Namespace}, s.ExemptNamespaces...)
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(name string) bool { return name == "" })
}

// Snapshot is all policy at one moment. Nothing in it changes after Compile.
type Snapshot struct {
	Settings Settings
	// Tenants are sorted by name.
	Tenants []*Tenant
	// Registrations hold every Validator and Mutator, in force or not.
	Registrations []*Registration
	// Exemptions and BreakGlasses hold those that have expired too.
	Exemptions   []*Exemption
	BreakGlasses []*BreakGlass
	// NextChange is when the next of those expires, or zero. Matching sees an
	// expiry at once, but statuses and entries need a new Compile.
	NextChange time.Time

	now        time.Time
	discovery  discovery
	protected  []string
	inForce    []*Validator
	byID       map[string]*Validator
	byName     map[string]*Tenant
	owners     map[string]*Tenant
	registrars map[string]*Tenant
	// clusterWide indexes the validators of all cluster-wide tenants together.
	clusterWide [2]index
}

// Validators returns the validators and mutators in force.
func (s *Snapshot) Validators() []*Validator { return s.inForce }

// Validator returns the validator or mutator in force as tenant/name, or nil.
func (s *Snapshot) Validator(id string) *Validator { return s.byID[id] }

// Tenant returns the tenant of that name, or nil.
func (s *Snapshot) Tenant(name string) *Tenant { return s.byName[name] }

// Owner returns the team whose scope holds a namespace with these labels, or nil.
func (s *Snapshot) Owner(namespaceLabels map[string]string) *Tenant {
	return s.owners[namespaceLabels[s.Settings.TenantLabel]]
}

// Registrar returns the tenant that registers in a namespace, or nil.
func (s *Snapshot) Registrar(namespace string) *Tenant { return s.registrars[namespace] }

// Protects says whether a namespace is outside admission altogether.
func (s *Snapshot) Protects(namespace string) bool {
	_, found := slices.BinarySearch(s.protected, namespace)
	return found
}

// Registration is what became of one Validator or Mutator.
type Registration struct {
	Phase           Phase
	Namespace, Name string
	Generation      int64
	// Tenant is nil when no tenant registers in the namespace.
	Tenant *Tenant

	// Accepted, Reason and Message are the Accepted condition of the current spec.
	Accepted        bool
	Reason, Message string
	// Warnings are traps that compiling can see.
	Warnings []string

	// InForce is the current spec, or else the last accepted one, or nil.
	InForce *Validator
	// Accept is what status.acceptedSpec must hold. A Validator's has no order.
	Accept *v1alpha1.MutatorSpec
	// OnTrial says that an edit is in force whose parameters its backend has yet
	// to see. Accept is still the spec before it, which returns if they are bad.
	OnTrial bool
}

// Confirmed says that the current spec is accepted, and is what Accept holds.
func (r *Registration) Confirmed() bool { return r.Accepted && !r.OnTrial }

// ID is tenant/name, or namespace/name while there is no tenant.
func (r *Registration) ID() string {
	if r.Tenant == nil {
		return r.Namespace + "/" + r.Name
	}
	return r.Tenant.Name + "/" + r.Name
}

// Validator is a validator or a mutator in force.
type Validator struct {
	Phase           Phase
	Tenant          *Tenant
	Name, Namespace string
	// ID is tenant/name.
	ID string

	Backend Backend
	Check   string
	// Params is a JSON object, or empty.
	Params       []byte
	ParamsDigest string

	// Mode, FailurePolicy and Timeout are within what the Tenant permits now. A
	// Step has the first two as they apply to one review.
	Mode          v1alpha1.Mode
	FailurePolicy v1alpha1.FailurePolicy
	Timeout       time.Duration
	Order         int32
	// Percent is the share of namespaces in which mode Enforce enforces.
	Percent int32

	// Spec is the spec that this was compiled from.
	Spec *v1alpha1.MutatorSpec

	match      match
	exemptions []*Exemption
}

// Backend says where a validator's calls go. It is comparable.
type Backend struct {
	// Stock means the stock plugin server; only Protocol is then set.
	Stock bool
	// Namespace is the validator's. It holds the Service, and in mode Mutual the
	// backend must show this namespace's certificate.
	Namespace string
	// Either Service and Port are set, or Address.
	Service string
	Port    int32
	Address string

	Protocol v1alpha1.Protocol
	// Path is set for protocol AdmissionReview.
	Path string
	TLS  v1alpha1.TLSMode
	// CABundle is PEM, or empty for the system's roots.
	CABundle string
}
