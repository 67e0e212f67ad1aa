// Package admission tests the gateway's main job: which plugins a request
// reaches, and what its sender is told, also while the gateway is away.
package admission

import (
	"testing"

	"github.com/usher-gateway/usher/deploy/examples"
	"github.com/usher-gateway/usher/test/harness"
)

// suite is the gateway's main job. Its cases share one cluster, each with
// tenants of its own.
type suite struct {
	*harness.Env
	collector *harness.Collector
}

func TestAdmission(t *testing.T) {
	t.Parallel()
	collector := harness.NewCollector(t)
	s := suite{harness.Start(t, harness.Options{
		Env:         collector.Env(),
		GatewayArgs: []string{"--exempt-namespaces", "cni", "--lease-duration", "4s"},
	}), collector}
	s.Apply(t, examples.GameServerCRD)

	t.Run("serving", func(t *testing.T) {
		for name, run := range map[string]func(*testing.T){
			"one error lists every fault of a GameServer":       s.everyFault,
			"every reason shows for every verb":                 s.everyVerb,
			"the answer does not depend on who replies first":   s.order,
			"a field filter fires on spec and not on labels":    s.changedSpec,
			"plugins are called in parallel":                    s.parallelCalls,
			"each failure has its declared effect":              s.failureMatrix,
			"a tenant sees only its own namespaces":             s.ownNamespaces,
			"requests may lack an object or a name":             s.noObjectNoName,
			"a scale request carries a Scale":                   s.scale,
			"the largest objects pass through":                  s.largeObjects,
			"one trace holds the gateway and the plugin":        s.oneTrace,
			"the edge refuses what is not a review":             s.badRequests,
			"the schema refuses a malformed Validator":          s.badSchema,
			"status names the field that the schema cannot see": s.badSpec,
			"the GameServer example runs as its README says":    s.example,
			"the edge refuses oversized headers":                s.largeHeaders,
			"usher works as a kubectl plugin":                   s.kubectlPlugin,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				run(t)
			})
		}
	})
	// These take the gateway away, so they run last and in order.
	t.Run("outage", s.outage)
}

// platform makes a cluster-wide tenant, and returns with it the part of a match
// that keeps its validators to one team, away from the other cases.
func (s suite) platform(t *testing.T, team *harness.Team) (platform *harness.Team, selector string) {
	t.Helper()
	return s.Team(t, team.Name+"-platform", harness.ClusterWide), "namespaceSelector: {matchLabels: {usher.dev/tenant: " + team.Name + "}}"
}

const gameServerRules = `[{apiGroups: [agones.dev], apiVersions: [v1], resources: [gameservers], operations: [CREATE, UPDATE]}]`
