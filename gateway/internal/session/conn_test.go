package session_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/session"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

var (
	watching   = v1alpha1.SessionSpec{Purpose: v1alpha1.PurposeWatch}
	explaining = v1alpha1.SessionSpec{Purpose: v1alpha1.PurposeExplain}
)

func ask(t *testing.T, link *session.Link, namespace string) *tunnelv1.Explanation {
	t.Helper()
	question := &tunnelv1.Question{Operation: "CREATE", Namespace: namespace, Resource: &pluginv1.GroupVersionResource{Version: "v1", Resource: "configmaps"}}
	if err := link.Send(&tunnelv1.CommandFrame{Kind: &tunnelv1.CommandFrame_Question{Question: question}}); err != nil {
		t.Fatal(err)
	}
	return next(link, (*tunnelv1.GatewayFrame).GetExplanation)
}

func TestAQuestionGetsOnlyWhatItsNamespaceMaySee(t *testing.T) {
	everything := []string{"games/a", "games/b", "platform/a", "platform/b", "shop/a", "shop/b"}
	for _, c := range []struct {
		session, asked string
		want           []string
	}{
		{"games-policy", "games", everything[:4]},
		{"games-policy", "shop", everything[:2]},
		{"games-policy", "", everything[:2]},
		{"games", "games", everything[:4]},
		{"games", "shop", nil},
		{"platform-policy", "shop", everything},
		{"usher-system", "shop", everything},
	} {
		answer := ask(t, newFixture(t).connect(t, c.session, "s", explaining), c.asked)
		var got []string
		for _, row := range answer.GetRules()[1].GetRows() {
			got = append(got, row.GetValidator())
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("from %s about %q:\n%s", c.session, c.asked, diff)
		}
		if c.session == "games-policy" && c.asked == "games" && strings.Contains(answer.String(), "shop") {
			t.Errorf("the platform's selector gave another team away: %v", answer)
		}
	}
}

func TestASessionNeedsTheRightNamespaceForItsPurpose(t *testing.T) {
	f := newFixture(t)
	for i, c := range []struct {
		namespace string
		spec      v1alpha1.SessionSpec
	}{
		{"games", watching},
		{"games", tunnelTo("a", false)},
		{"usher-system", tunnelTo("a", false)},
		{"games-policy", tunnelTo("missing", false)},
		{"nobody", explaining},
		{"games-policy", v1alpha1.SessionSpec{Purpose: "Unknown"}},
	} {
		if _, code := f.dial(t, f.accept(t, c.namespace, fmt.Sprint(i), c.spec)); code != http.StatusForbidden {
			t.Errorf("%s in %s got status %d", c.spec.Purpose, c.namespace, code)
		}
	}
}

func TestOneTenantCannotUseUpTheConnections(t *testing.T) {
	f := newFixture(t)
	for i := range session.MaxConns {
		f.connect(t, "games-policy", fmt.Sprint(i), watching)
	}
	if _, code := f.dial(t, f.accept(t, "games-policy", "more", watching)); code != http.StatusTooManyRequests {
		t.Errorf("one too many got status %d", code)
	}
	f.connect(t, "games-policy", "tunnel", tunnelTo("a", false))
	f.connect(t, "shop-policy", "other", watching)
}

func TestAnOversizedFrameEndsTheConnection(t *testing.T) {
	f := newFixture(t)
	link := f.connect(t, "games-policy", "s", explaining)
	question := &tunnelv1.Question{Name: strings.Repeat("x", session.DefaultMaxFrameBytes)}
	// The gateway may hang up in the middle of it.
	_ = link.Send(&tunnelv1.CommandFrame{Kind: &tunnelv1.CommandFrame_Question{Question: question}})
	if answer := next(link, (*tunnelv1.GatewayFrame).GetExplanation); answer != nil {
		t.Errorf("it was answered: %v", answer)
	}
	eventually(t, "the gateway forgot it", func() bool { return len(f.Conns(v1alpha1.PurposeExplain)) == 0 })
}

func TestARenewalCannotWidenASession(t *testing.T) {
	f := newFixture(t)
	link := f.connect(t, "games-policy", "first", tunnelTo("a", false))
	f.accept(t, "games-policy", "enforcing", tunnelTo("a", true))
	f.accept(t, "games-policy", "elsewhere", tunnelTo("b", false))
	f.accept(t, "games-policy", "second", tunnelTo("a", false))
	conn := f.Conns(v1alpha1.PurposeTunnel)[0]
	for _, renewal := range []*tunnelv1.Renewal{{Session: "enforcing", Secret: "enforcing"}, {Session: "elsewhere", Secret: "elsewhere"}, {Session: "second", Secret: "wrong"}} {
		if conn.Renew(renewal); conn.Session().Name != "first" {
			t.Errorf("%v was taken", renewal)
		}
	}
	if err := link.Send(&tunnelv1.CommandFrame{Kind: &tunnelv1.CommandFrame_Renewal{Renewal: &tunnelv1.Renewal{Session: "second", Secret: "second"}}}); err != nil {
		t.Fatal(err)
	}
	eventually(t, "a like Session was taken", func() bool { return conn.Session().Name == "second" })
}

func TestTheNewerTunnelWinsInEitherOrder(t *testing.T) {
	for _, order := range [][]int{{0, 1}, {1, 0}} {
		f := newFixture(t)
		sessions := []*v1alpha1.Session{f.accept(t, "games-policy", "older", tunnelTo("a", true)), f.accept(t, "games-policy", "newer", tunnelTo("a", true))}
		links := make([]*session.Link, 2)
		for _, i := range order {
			links[i], _ = f.dial(t, sessions[i])
		}
		if end := next(links[0], (*tunnelv1.GatewayFrame).GetEnd); !strings.Contains(end.GetMessage(), "taken this tunnel over") {
			t.Errorf("order %v: the older was told %v", order, end)
		}
		holders := slices.DeleteFunc(f.Conns(v1alpha1.PurposeTunnel), func(c *session.Conn) bool { return !c.Active() })
		if len(holders) != 1 || holders[0].Session() != sessions[1] {
			t.Errorf("order %v: the newer does not hold the tunnel alone", order)
		}
	}
}

func TestDeletingASessionEndsItsConnection(t *testing.T) {
	f := newFixture(t)
	s := f.accept(t, "games-policy", "s", watching)
	link, _ := f.dial(t, s)
	if err := f.Store().Delete(s); err != nil {
		t.Fatal(err)
	}
	if end := next(link, (*tunnelv1.GatewayFrame).GetEnd); !strings.Contains(end.GetMessage(), "was deleted") {
		t.Errorf("it was told %v", end)
	}
}
