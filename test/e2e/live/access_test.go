package live

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
	"github.com/usher-gateway/usher/test/harness"
)

// openSession writes a Session as any client could, and waits for the gateway's answer.
func openSession(t *testing.T, user *harness.User, namespace, secret string, spec v1alpha1.SessionSpec) (*v1alpha1.Session, *metav1.Condition) {
	t.Helper()
	spec.SecretHash = tunnelv1.SecretHash(secret)
	s := &v1alpha1.Session{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "test-"}, Spec: spec}
	harness.Eventually(t, func() error { return user.Client.Create(t.Context(), s) })
	harness.Eventually(t, func() error {
		if err := user.Client.Get(t.Context(), client.ObjectKeyFromObject(s), s); err != nil || len(s.Status.Conditions) > 0 {
			return err
		}
		return errors.New("the Session has no answer")
	})
	return s, meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionAccepted)
}

// presentSecret returns the status with which a replica answers a secret.
func presentSecret(t *testing.T, env *suite, s *v1alpha1.Session, secret string) (int, *websocket.Conn) {
	t.Helper()
	dialer := websocket.Dialer{TLSClientConfig: env.EdgeTLS(t)}
	conn, resp, err := dialer.DialContext(t.Context(), "wss://"+env.Gateways[0].Address+tunnelv1.Path,
		http.Header{tunnelv1.SessionHeader: {s.Namespace + "/" + s.Name}, tunnelv1.SecretHeader: {secret}})
	if err != nil && !errors.Is(err, websocket.ErrBadHandshake) {
		t.Fatal(err)
	}
	_ = resp.Body.Close()
	if conn != nil {
		t.Cleanup(func() { _ = conn.Close() })
	}
	return resp.StatusCode, conn
}

func testTunnelRefusals(t *testing.T, env *suite) {
	team, ungranted, plugin := env.team(t, "gated"), env.Team(t, "ungranted"), harness.NewPlugin(t)
	spec := plugin.Spec("pass", harness.Match("configmaps", "CREATE"))
	team.Validator(t, "check", spec)
	ungranted.Validator(t, "check", spec)
	dev := func(user *harness.User, namespace string) harness.Result {
		return user.Usher(t, "dev", "check", "-n", namespace, "--to", plugin.Address)
	}
	dev(ungranted.User, ungranted.PolicyNamespace).Fails(t, "ask the platform team for allow.tunnel")
	dev(ungranted.User, team.PolicyNamespace).Fails(t, "you may not read Validators in namespace gated-policy")

	// A viewer can write a Session, so going around the command must not help.
	env.bind(t, "onlooker", team.PolicyNamespace, "ClusterRole", "usher-tenant-viewer")
	viewer := env.As(t, "onlooker")
	s, answer := openSession(t, viewer, team.PolicyNamespace, "mine", v1alpha1.SessionSpec{
		Purpose: v1alpha1.PurposeTunnel, Seconds: 300, Tunnel: &v1alpha1.TunnelTarget{Kind: "Validator", Name: "check", Enforce: true},
	})
	if code, _ := presentSecret(t, env, s, "mine"); answer.Status != metav1.ConditionFalse || code != http.StatusUnauthorized {
		t.Errorf("a viewer's tunnel got %v and status %d", answer, code)
	}
	s.Status.Conditions[0].Status = metav1.ConditionTrue
	if err := team.Client.Status().Update(t.Context(), s, client.DryRunAll); !apierrors.IsForbidden(err) {
		t.Errorf("an editor could accept a Session: %v", err)
	}
	dev(viewer, team.PolicyNamespace).Fails(t, "a tunnel needs the right to edit its Validator")
}

func testRenewal(t *testing.T, env *suite) {
	team := env.team(t, "renewed")
	deployed, laptop := rivalPlugins(t)
	team.Validator(t, "who", deployed.Spec("who", harness.Match("configmaps", "CREATE")))
	object := harness.ConfigMap("renewed", "a")
	dev := startDev(t, team, "who", laptop.Address, "--enforce", "--session-lifetime", "8s")
	sessions := func() []v1alpha1.Session {
		var list v1alpha1.SessionList
		if err := env.Client.List(t.Context(), &list, client.InNamespace(team.PolicyNamespace)); err != nil {
			t.Fatal(err)
		}
		return list.Items
	}
	first := sessions()[0].Name
	harness.Eventually(t, func() error {
		if slices.ContainsFunc(sessions(), func(s v1alpha1.Session) bool { return s.Name == first }) {
			return errors.New("the first Session has not expired")
		}
		return nil
	})
	team.WaitDenied(t, object, "says the laptop")

	env.Delete(t, "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: usher-tenant-editor, namespace: renewed-policy}}")
	waitForExit(t, dev, 2, "renewed-policy")
	team.WaitDenied(t, object, "says the cluster")
}

func testSecretRefusals(t *testing.T, env *suite) {
	team := env.team(t, "keys")
	s, _ := openSession(t, team.User, team.PolicyNamespace, "right", v1alpha1.SessionSpec{Purpose: v1alpha1.PurposeWatch, Seconds: 300})
	harness.Eventually(t, func() error {
		if code, conn := presentSecret(t, env, s, "right"); conn == nil {
			return fmt.Errorf("the right secret got status %d", code)
		}
		return nil
	})
	for _, wrong := range []string{"", "wrong", s.Spec.SecretHash} {
		if code, _ := presentSecret(t, env, s, wrong); code != http.StatusUnauthorized {
			t.Errorf("the secret %q got status %d", wrong, code)
		}
	}

	// The role that opens the service proxy does not let a user post a review.
	resp, err := team.HTTPClient(t).Post(env.Cluster.URL+"/api/v1/namespaces/usher-system/services/https:usher:443/proxy/validate", "application/json", strings.NewReader("{}"))
	if err != nil || resp.Body.Close() != nil || resp.StatusCode != http.StatusForbidden {
		t.Errorf("a POST through the service proxy got %v, %v", resp, err)
	}

	// A server with another certificate is told nothing.
	var asked atomic.Bool
	impostor := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Store(true) }))
	impostor.Config.ErrorLog = log.New(io.Discard, "", 0)
	impostor.StartTLS()
	t.Cleanup(impostor.Close)
	team.Usher(t, "status", "-n", team.PolicyNamespace, "--watch", "--gateway-url", impostor.URL).Fails(t, "is not this cluster's gateway")
	if asked.Load() {
		t.Error("the command sent its secret to a server that it could not verify")
	}

	// A loaded machine may need several tries to connect within a short Session's life.
	var conn *websocket.Conn
	harness.Eventually(t, func() error {
		s = &v1alpha1.Session{ObjectMeta: metav1.ObjectMeta{Namespace: team.PolicyNamespace, GenerateName: "short-"}, Spec: s.Spec}
		s.Spec.Seconds = 3
		err := team.Client.Create(t.Context(), s)
		for err == nil && conn == nil {
			if _, conn = presentSecret(t, env, s, "right"); conn == nil && time.Now().After(s.ExpiresAt()) {
				err = errors.New("the Session expired unused")
			}
		}
		return err
	})
	// At its expiry the connection is closed, although its holder keeps talking.
	for conn.WriteMessage(websocket.BinaryMessage, nil) == nil {
		if _, _, err := conn.ReadMessage(); err != nil {
			break
		}
		if time.Since(s.ExpiresAt()) > harness.Patience {
			t.Fatal("the connection outlived its Session")
		}
	}
	if code, _ := presentSecret(t, env, s, "right"); code != http.StatusUnauthorized {
		t.Errorf("an expired secret got status %d", code)
	}
	harness.Eventually(t, func() error {
		if err := env.Client.Get(t.Context(), client.ObjectKeyFromObject(s), s); !apierrors.IsNotFound(err) {
			return fmt.Errorf("the expired Session is still there (%w)", err)
		}
		return nil
	})
}
