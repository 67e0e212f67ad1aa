package backend

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

func TestTransportFailuresOpenOneTenantsBreakerAndItClosesByItself(t *testing.T) {
	var dialer redirectingDialer
	var changes atomic.Int64
	pool := newPool(t, Options{Stock: "stock:9000", StockPlaintext: true, Dial: dialer.dial, Changed: func() { changes.Add(1) }})
	busy, idle := validator("busy", "pass", policy.Backend{Stock: true}), validator("idle", "pass", policy.Backend{Stock: true})
	pool.Sync([]*policy.Validator{busy, idle})
	for range breakerThreshold {
		wantFailure(t, ask(pool, busy, podReview("x"), patience), verdict.Unavailable, "cannot reach the backend: connection refused")
	}
	wantFailure(t, ask(pool, busy, podReview("x"), patience), verdict.BreakerOpen, "connection refused")
	if a := pool.Availability(busy); a.State != Unavailable || a.Reason != ReasonBreakerOpen || !strings.Contains(a.Message, "connection refused") {
		t.Errorf("availability: %+v", a)
	}
	waitFor(t, pool, idle, ReasonUnreachable)
	want := []BreakerState{{Tenant: "busy", Backend: "stock", Open: true, Opened: 1}, {Tenant: "idle", Backend: "stock"}}
	if got := pool.Breakers(); !slices.Equal(got, want) {
		t.Errorf("breakers: %+v", got)
	}

	before := changes.Load()
	dialer.to.Store(startPlugin(t).address)
	waitFor(t, pool, busy, ReasonAnswering)
	wantPass(t, pool, busy)
	eventually(t, "a notification", func() bool { return changes.Load() > before })
}

func TestWhatOneObjectCausesNeverOpensABreaker(t *testing.T) {
	plugin, pool := startPlugin(t), newPool(t, Options{})
	b := plaintext(plugin.address)
	webhook := plaintext(startWebhook(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })).Listener.Addr().String())
	webhook.Protocol = v1alpha1.ProtocolAdmissionReview
	wantPass(t, pool, validator("a", "pass", b))

	for _, c := range []struct {
		v       *policy.Validator
		timeout time.Duration
		kind    verdict.Kind
		text    string
	}{
		{validator("a", "error", b), patience, verdict.PluginError, "cannot read it"},
		{validator("a", "internal", b), patience, verdict.PluginError, "out of luck (gRPC Internal)"},
		{validator("a", "unavailable", b), patience, verdict.Unavailable, "database is away"},
		{validator("a", "late", b), patience, verdict.Timeout, "timed out"},
		{validator("a", "late call", b), patience, verdict.Timeout, "timed out after 1s"},
		{validator("a", "empty", b), patience, verdict.BadReply, "no result"},
		{validator("a", "huge", b), patience, verdict.BadReply, "above 4 MiB"},
		{validator("a", "many", b), patience, verdict.BadReply, "more than 65536 items"},
		{validator("a", "hang", b), 5 * time.Millisecond, verdict.Timeout, "timed out"},
		{validator("a", "panics", webhook), patience, verdict.Unavailable, "dropped the call"},
	} {
		t.Run(c.v.Check, func(t *testing.T) {
			for range breakerThreshold + 2 {
				wantFailure(t, ask(pool, c.v, podReview("x"), c.timeout), c.kind, c.text)
			}
		})
	}
	for range 2 * breakerThreshold {
		if result := ask(pool, validator("a", "deny", b), podReview("x"), patience); result.Verdict != verdict.Deny {
			t.Fatalf("a denial became %v", result.Failure)
		}
	}
}

func TestTimeoutsOpenABreakerWhenTheProbeFailsTooAndLeakNothing(t *testing.T) {
	before := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, before) })
	plugin, pool := startPlugin(t), newPool(t, Options{})
	pool.timing.probeTimeout = 300 * time.Millisecond
	v := validator("a", "pass", plaintext(plugin.address))
	pool.Sync([]*policy.Validator{v})
	waitFor(t, pool, v, ReasonAnswering)
	healthy := goleak.IgnoreCurrent()

	plugin.frozen.Store(true)
	var calls sync.WaitGroup
	for range 200 {
		calls.Go(func() { ask(pool, v, podReview("x"), 20*time.Millisecond) })
	}
	calls.Wait()
	waitFor(t, pool, v, ReasonBreakerOpen)
	wantFailure(t, ask(pool, v, podReview("x"), patience), verdict.BreakerOpen, "no answer")

	plugin.frozen.Store(false)
	waitFor(t, pool, v, ReasonAnswering)
	wantPass(t, pool, v)
	eventually(t, "the end of every hung call", func() bool { return goleak.Find(healthy) == nil })
}

func TestAFrozenPlaintextWebhookOpensItsBreaker(t *testing.T) {
	var paths sync.Map
	// Until it starts, only the kernel accepts connections, as for a frozen process.
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		paths.Store(r.Method+" "+r.RequestURI, true)
		_, _ = w.Write([]byte(reply(`"allowed":true`)))
	}))
	server.Config.DisableGeneralOptionsHandler = true
	t.Cleanup(server.Close)
	pool, v := newPool(t, Options{}), webhookValidator(server, "/validate")
	pool.timing.probeTimeout = 300 * time.Millisecond
	pool.Sync([]*policy.Validator{v})
	for range breakerThreshold {
		wantFailure(t, ask(pool, v, podReview("x"), 20*time.Millisecond), verdict.Timeout, "timed out")
	}
	waitFor(t, pool, v, ReasonBreakerOpen)
	wantFailure(t, ask(pool, v, podReview("x"), patience), verdict.BreakerOpen, "no answer")

	server.Start()
	waitFor(t, pool, v, ReasonAnswering)
	wantPass(t, pool, v)
	if _, asked := paths.Load("OPTIONS *"); !asked {
		t.Error("the probe did not send OPTIONS *")
	}
}

func TestAPluginThatIsNotServingIsUnavailableButStillCalled(t *testing.T) {
	plugin, pool := startPlugin(t), newPool(t, Options{})
	plugin.health.Shutdown()
	v := validator("a", "pass", plaintext(plugin.address))
	pool.Sync([]*policy.Validator{v})
	if a := waitFor(t, pool, v, ReasonUnreachable); !strings.Contains(a.Message, "not serving") {
		t.Error(a.Message)
	}
	wantPass(t, pool, v)
}

func TestAProbeThatTimesOutAlwaysReadsTheSame(t *testing.T) {
	for _, text := range []string{"context deadline exceeded", "stream terminated by RST_STREAM with error code: CANCEL"} {
		if got := shortCause(status.Error(codes.DeadlineExceeded, text)); got != "no answer" {
			t.Errorf("%q became %q", text, got)
		}
	}
}
