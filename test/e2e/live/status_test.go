package live

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/usher-gateway/usher/test/harness"
)

type statusFigures struct {
	Calls, Denials, Errors int
	PerSecond, P99Seconds  float64
}

// latestFigures returns the figures in the last line of `usher status --watch -o json`.
func latestFigures(t *testing.T, watch *harness.Process) (map[string]statusFigures, error) {
	t.Helper()
	lines := strings.Split(watch.Output(t), "\n")
	if len(lines) < 2 {
		return nil, errors.New("nothing is printed yet")
	}
	report := decodeJSON[struct {
		Watch      struct{ Replicas []string }
		Validators []struct {
			Tenant, Name string
			Figures      statusFigures
		}
	}](t, lines[len(lines)-2])
	if len(report.Watch.Replicas) != 2 {
		return nil, fmt.Errorf("it reaches only %v", report.Watch.Replicas)
	}
	figures := map[string]statusFigures{}
	for _, v := range report.Validators {
		figures[v.Tenant+"/"+v.Name] = v.Figures
	}
	return figures, nil
}

func testStatus(t *testing.T, env *suite) {
	team, other, plugin := env.team(t, "watched"), env.team(t, "neighbour"), harness.NewPlugin(t)
	onCreate := harness.Match("configmaps", "CREATE")
	team.Validator(t, "picky", plugin.Spec("deny", onCreate, "mode: Warn"))
	team.Validator(t, "broken", plugin.Spec("error", onCreate))
	other.Validator(t, "private", plugin.Spec("pass", onCreate))
	team.Apply(t, team.Manifest("Validator", "greedy", plugin.Spec("pass", harness.Match("secrets"))))
	team.WaitCondition(t, "Validator", team.PolicyNamespace, "greedy", "Accepted=False")

	own := strings.Join(strings.Fields(team.Usher(t, "status", "-n", team.PolicyNamespace).OK(t)), " ")
	harness.Contains(t, own, "watched/picky Validator Warn Ignore yes", "watched/greedy Validator Enforce Ignore no NotGranted:", "allow.secrets")
	holdsNone(t, own, "neighbour", "TENANT")
	harness.Contains(t, env.Usher(t, "status").OK(t), "TENANT", "watched/greedy", "neighbour/private", "platform/baseline")
	team.Usher(t, "status", "-n", other.PolicyNamespace).Fails(t, "you may not read Validators in namespace neighbour-policy")

	watch := []string{"status", "--watch", "--interval", "500ms", "-o", "json"}
	ours, everyone := startUsher(t, team.User, append(watch, "-n", team.PolicyNamespace)...), startUsher(t, env.User, watch...)
	for _, p := range []*harness.Process{ours, everyone} {
		harness.Eventually(t, func() error {
			_, err := latestFigures(t, p)
			return err
		})
	}
	const requests = 6
	for range requests {
		team.Try(t, harness.ConfigMap("watched", "a"))
		other.Try(t, harness.ConfigMap("neighbour", "a"))
	}
	harness.Eventually(t, func() error {
		figures, err := latestFigures(t, ours)
		// The platform's validator also ran for the other team, which must not show.
		if picky := figures["watched/picky"]; picky.Denials != requests || picky.PerSecond <= 0 || picky.P99Seconds <= 0 ||
			figures["watched/broken"].Errors != requests || figures["platform/baseline"].Calls != requests {
			return errors.Join(err, fmt.Errorf("the team sees %+v", figures))
		}
		if ids := slices.Sorted(maps.Keys(figures)); len(ids) != 4 {
			t.Errorf("the team sees the validators %v", ids)
		}
		return nil
	})
	harness.Eventually(t, func() error {
		figures, err := latestFigures(t, everyone)
		if figures["neighbour/private"].Calls != requests || figures["platform/baseline"].Calls < 2*requests {
			return errors.Join(err, fmt.Errorf("the platform team sees %+v", figures))
		}
		return nil
	})
	ours.Terminate(t)
}
