// Package importer converts other tools' admission policy into Usher's resources:
// webhook configurations become Validators and Mutators, with a Tenant that grants
// what they need. It names all that it cannot carry over.
//
// It is pure: no files, network or clock. It may import the pure packages.
package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

// Options say how to convert.
type Options struct {
	// Namespace is for the validators that have no Service to go beside.
	Namespace string
	Mode      v1alpha1.Mode
	// Tenant names the Result's Tenant. It defaults to "imported".
	Tenant string
	// Settings are those of the gateway that will run the result.
	Settings policy.Settings
	// SchemaFaults says why an API server would refuse an object, or returns "".
	SchemaFaults func(runtime.Object) string
}

// Result is what became of all the input.
type Result struct {
	Conversions []*Conversion
	// Tenant is cluster-wide, and grants what the Conversions need and nothing else.
	Tenant *v1alpha1.Tenant
}

// Conversion is what became of one webhook.
type Conversion struct {
	Webhook Webhook
	// Refusal says why there is no equivalent. The other fields then mean nothing.
	Refusal string
	// Object is a Validator or a Mutator.
	Object runtime.Object
	// Notes say how it differs from the webhook.
	Notes []string

	// meta and spec point into the Object.
	meta *metav1.ObjectMeta
	spec *v1alpha1.ValidatorSpec
}

// Convert makes a Validator or Mutator of each webhook, in the order in which an
// API server runs them. It refuses any that a cluster or a gateway would refuse.
func Convert(webhooks []Webhook, o Options) Result {
	webhooks = slices.SortedStableFunc(slices.Values(webhooks), func(a, b Webhook) int { return cmp.Compare(a.Configuration.Name, b.Configuration.Name) })
	var converted []*Conversion
	taken := map[string]bool{}
	for i, w := range webhooks {
		c := convertWebhook(w, o.Namespace, o.Mode, int32(min(i+1, 1000))*10) //nolint:gosec // It is at most 10,000.
		if c.Refusal == "" {
			c.chooseName(taken)
			c.Refusal = o.SchemaFaults(c.Object)
		}
		converted = append(converted, c)
	}
	config := policy.Config{Settings: o.Settings, Tenants: []*v1alpha1.Tenant{neededTenant(o.Tenant, converted)}}
	for _, c := range converted {
		if c.Refusal == "" {
			c.compile(config)
		}
	}
	// Compiling may have refused more, and those need no grant.
	return Result{Conversions: converted, Tenant: neededTenant(o.Tenant, converted)}
}

// compile adds the warnings and the refusal that the gateway itself would give.
func (c *Conversion) compile(config policy.Config) {
	config.Add(c.Object)
	compiled := policy.NewCompiler().Compile(config).Registrations[0]
	if c.Notes = append(c.Notes, compiled.Warnings...); !compiled.Accepted() {
		c.Refusal = compiled.Message
	}
}

// chooseName picks the webhook's own name where it can. A tenant's names are unique
// across both kinds and all of its namespaces.
func (c *Conversion) chooseName(taken map[string]bool) {
	const longest = 63
	for n := 1; c.meta.Name == "" || taken[c.meta.Name]; n++ {
		var suffix string
		if n > 1 {
			suffix = "-" + strconv.Itoa(n)
		}
		name := cmp.Or(c.Webhook.Name, "webhook")
		c.meta.Name = strings.TrimRight(name[:min(len(name), longest-len(suffix))], "-.") + suffix
	}
	taken[c.meta.Name] = true
	if c.meta.Name != c.Webhook.Name {
		c.note("it is named %s, since a name must be unique and at most %d characters", c.meta.Name, longest)
	}
}

func (c *Conversion) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

func typeOf(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind}
}
