package backend

import (
	"crypto/tls"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

func TestACommandIsToldHowToReachABackend(t *testing.T) {
	service, _ := checksService(v1alpha1.ProtocolGRPC)
	mutual := policy.Backend{Namespace: "policy", Address: "127.0.0.1:1", TLS: v1alpha1.TLSMutual}
	pool := newPool(t, Options{Offline: true, NoCluster: true})
	wantFailure(t, ask(pool, validator("a", "pass", service), podReview("x"), patience), verdict.Unavailable,
		"the Service policy/checks, which is out of reach outside the cluster: run it here and pass --backend checks=HOST:PORT")
	wantFailure(t, ask(pool, validator("a", "pass", mutual), podReview("x"), patience), verdict.Unavailable,
		"needs mutual TLS: pass --plugin-tls-dir, or run it with --plaintext and pass --backend pass=HOST:PORT")

	standIn := Override{Address: startPlugin(t).address}
	pool = newPool(t, Options{Offline: true, NoCluster: true, Overrides: map[policy.Backend]Override{service: standIn, mutual: standIn}})
	wantPass(t, pool, validator("a", "pass", service))
	wantPass(t, pool, validator("a", "pass", mutual))
}

func TestAForwardedBackendIsVerifiedAsItsServiceAndAStandInAsTheUserSays(t *testing.T) {
	ca := newAuthority()
	serveAs := func(name string) string {
		return startPlugin(t, grpc.Creds(credentials.NewServerTLSFromCert(new(ca.issue(name))))).address
	}
	b, _ := checksService(v1alpha1.ProtocolGRPC)
	b.TLS, b.CABundle = v1alpha1.TLSServer, ca.pem()
	v := validator("a", "pass", b)
	poolWith := func(o Override) *Pool {
		return newPool(t, Options{NoCluster: true, Overrides: map[policy.Backend]Override{b: o}})
	}
	laptop := serveAs("laptop")
	wantPass(t, poolWith(Override{Address: serveAs("checks.policy.svc"), Forwarded: true}), v)
	wantFailure(t, ask(poolWith(Override{Address: laptop, Forwarded: true}), v, podReview("x"), patience), verdict.Unavailable, "its certificate is wrong")
	wantPass(t, poolWith(Override{Address: laptop, TLS: &tls.Config{ServerName: "laptop", RootCAs: ca.pool()}}), v)
}

func TestAStandInHasNoBreaker(t *testing.T) {
	b := plaintext("plugin:9000")
	pool := newPool(t, Options{Dial: new(redirectingDialer).dial, Overrides: map[policy.Backend]Override{b: {Address: "127.0.0.1:1"}}})
	for range 2 * breakerThreshold {
		wantFailure(t, ask(pool, validator("a", "pass", b), podReview("x"), patience), verdict.Unavailable, "connection refused")
	}
}

func TestStockChecksInProcessAreAvailableAndHaveBreakers(t *testing.T) {
	pool, v := newPool(t, Options{StockInProcess: &testPlugin{}}), validator("a", "pass", policy.Backend{Stock: true})
	pool.Sync([]*policy.Validator{v})
	waitFor(t, pool, v, ReasonAnswering)
	wantPass(t, pool, v)
	if got := pool.Breakers(); len(got) != 1 || got[0] != (BreakerState{Tenant: "a", Backend: "stock", Up: true}) {
		t.Errorf("got %+v", got)
	}
}

func TestOfflineReviewsAreDryRunsExceptForStockChecks(t *testing.T) {
	r := podReview("x")
	r.DryRun = new(false)
	plugin, stock := validator("a", "pass", plaintext("plugin:9000")), validator("a", "pass", policy.Backend{Stock: true})
	offline, gateway := &Options{Offline: true}, &Options{}
	if !*offline.reviewFor(r, plugin).DryRun || *offline.reviewFor(r, stock).DryRun || *gateway.reviewFor(r, plugin).DryRun || *r.DryRun {
		t.Error("only the copy for a plugin, offline, may be a dry run")
	}
}
