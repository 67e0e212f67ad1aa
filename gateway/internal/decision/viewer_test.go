package decision

import "testing"

func TestWhoSeesWhat(t *testing.T) {
	platform := []string{"platform"}
	team := Viewer{Tenant: "games", Platform: platform}
	member := Viewer{Tenant: "games", Namespace: "arena", Platform: platform}
	for _, c := range []struct {
		name                     string
		viewer                   Viewer
		tenant, owner, namespace string
		request, outcome, spec   bool
	}{
		{"the platform, anywhere", Viewer{All: true}, "shop", "shop", "till", true, true, true},
		{"a team, its own validator", team, "games", "games", "arena", true, true, true},
		{"a team, its own validator out of scope", team, "games", "shop", "till", false, true, true},
		{"a team, the platform's in scope", team, "platform", "games", "lobby", true, true, false},
		{"a team, the platform's out of scope", team, "platform", "shop", "till", false, false, false},
		{"a team, the platform's on a cluster-scoped object", team, "platform", "", "", false, false, false},
		{"a team, another team's", team, "shop", "games", "arena", true, false, false},
		{"one namespace's user, there", member, "platform", "games", "arena", true, true, false},
		{"one namespace's user, in another of the team", member, "games", "games", "lobby", false, false, true},
		{"nobody", Viewer{}, "games", "", "", false, false, false},
	} {
		got := [3]bool{c.viewer.SeesRequest(c.owner, c.namespace), c.viewer.SeesOutcome(c.tenant, c.owner, c.namespace), c.viewer.SeesSpec(c.tenant)}
		if want := [3]bool{c.request, c.outcome, c.spec}; got != want {
			t.Errorf("%s: sees request, outcome and spec: %v, want %v", c.name, got, want)
		}
	}
}
