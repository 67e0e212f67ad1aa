package backend

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/propagation"

	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// webhook is the transport to an existing AdmissionReview webhook.
type webhook struct {
	wire
	http      *http.Transport
	endpoints atomic.Pointer[[]*endpoint]
	turn      atomic.Uint64
}

type endpoint struct {
	address string
	// down is set by a failed connection, and cleared by a probe.
	down atomic.Bool
}

// connectError marks a request of which no byte was sent.
type connectError struct{ error }

func newWebhook(w wire, addresses []string) *webhook {
	h := &webhook{wire: w}
	connect := func(ctx context.Context, _, address string) (net.Conn, error) { return h.connect(ctx, address) }
	// A bare Transport follows no redirect and uses no proxy.
	h.http = &http.Transport{
		DialContext:            connect,
		DialTLSContext:         connect,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: pingInterval, PingTimeout: pingTimeout},
		DisableCompression:     true,
		MaxIdleConnsPerHost:    64,
		IdleConnTimeout:        55 * time.Second, // Before the 60 s at which many servers and proxies hang up.
		MaxResponseHeaderBytes: maxReplyHeaderBytes,
	}
	h.endpoints.Store(&[]*endpoint{})
	h.setEndpoints(addresses)
	return h
}

func (h *webhook) connect(ctx context.Context, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := h.dial(ctx, address)
	if err != nil {
		return nil, connectError{err}
	}
	if h.tls == nil {
		return conn, nil
	}
	config, err := h.tls()
	if err == nil {
		config.NextProtos = []string{"h2", "http/1.1"}
		secure := tls.Client(conn, config)
		if err = secure.HandshakeContext(ctx); err == nil {
			return secure, nil
		}
	}
	_ = conn.Close()
	return nil, connectError{err}
}

func (h *webhook) setEndpoints(addresses []string) {
	old := *h.endpoints.Load()
	endpoints := make([]*endpoint, len(addresses))
	for i, address := range addresses {
		if j := slices.IndexFunc(old, func(e *endpoint) bool { return e.address == address }); j >= 0 {
			endpoints[i] = old[j]
		} else {
			endpoints[i] = &endpoint{address: address}
		}
	}
	h.endpoints.Store(&endpoints)
}

// pick takes the endpoints in turn, and one that is down only for want of any
// other. It returns nil if there is none but the excepted one.
func (h *webhook) pick(except *endpoint) *endpoint {
	endpoints := *h.endpoints.Load()
	var fallback *endpoint
	for i := range endpoints {
		if e := endpoints[h.turn.Add(1)%uint64(len(endpoints))]; e != except && !e.down.Load() {
			return e
		}
		// Concurrent picks can make the turns above miss an endpoint.
		if e := endpoints[i]; e != except && (fallback == nil || !e.down.Load()) {
			fallback = e
		}
	}
	return fallback
}

func (h *webhook) validate(ctx context.Context, r *review.Review, batch []*policy.Validator) ([]verdict.Result, *fault) {
	results := make([]verdict.Result, len(batch))
	for i, v := range batch {
		var f *fault
		if results[i], f = h.call(ctx, r, v, false); f != nil {
			return nil, f
		}
	}
	return results, nil
}

func (h *webhook) mutate(ctx context.Context, r *review.Review, v *policy.Validator) (verdict.Result, *fault) {
	return h.call(ctx, r, v, true)
}

func (h *webhook) call(ctx context.Context, r *review.Review, v *policy.Validator, mutating bool) (verdict.Result, *fault) {
	body, err := admissionRequest(r)
	if err != nil {
		return verdict.Result{}, newFault(nothing, verdict.PluginError, "the review cannot be encoded")
	}
	first := h.pick(nil)
	if first == nil {
		return verdict.Result{}, unreachedFault(errNoEndpoints)
	}
	reply, f := h.post(ctx, first, v, body)
	if f != nil && f.evidence == unreached {
		if second := h.pick(first); second != nil {
			reply, f = h.post(ctx, second, v, body)
		}
	}
	if f != nil {
		return verdict.Result{}, f
	}
	return admissionResult(reply, r.UID, mutating), nil
}

func (h *webhook) post(ctx context.Context, e *endpoint, v *policy.Validator, body []byte) ([]byte, *fault) {
	response, err := h.http.RoundTrip(h.request(ctx, e, v, body))
	if err != nil {
		if ctx.Err() == nil && errors.As(err, &connectError{}) {
			e.down.Store(true)
			return nil, unreachedFault(err)
		}
		return nil, droppedFault(ctx, err, v)
	}
	defer response.Body.Close() //nolint:errcheck // Only read from.

	switch code := response.StatusCode; {
	case code >= 300 && code < 400:
		return nil, newFault(answered, verdict.BadReply, "the webhook answered with a redirect (HTTP %d), which is never followed", code)
	case code == http.StatusBadGateway, code == http.StatusServiceUnavailable, code == http.StatusGatewayTimeout:
		return nil, newFault(suspect, verdict.Unavailable, "the webhook answered HTTP %d %s", code, http.StatusText(code))
	case code < 200 || code >= 300:
		return nil, newFault(answered, verdict.PluginError, "the webhook answered HTTP %d %s", code, http.StatusText(code))
	}
	reply, err := io.ReadAll(io.LimitReader(response.Body, int64(replyLimit(body))+1))
	if err != nil {
		return nil, droppedFault(ctx, err, v)
	}
	return reply, oversized(reply, body)
}

func (h *webhook) request(ctx context.Context, e *endpoint, v *policy.Validator, body []byte) *http.Request {
	target := &url.URL{Scheme: "https", Host: e.address, Path: cmp.Or(v.Backend.Path, "/")}
	if h.tls == nil {
		target.Scheme = "http"
	}
	if path, err := url.PathUnescape(target.Path); err == nil {
		target.Path, target.RawPath = path, target.Path
	}
	if deadline, ok := ctx.Deadline(); ok {
		// In whole seconds, rounded up, as the API server sends it.
		target.RawQuery = "timeout=" + max(time.Second, (time.Until(deadline)+time.Second-1).Truncate(time.Second)).String()
	}
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}, "User-Agent": {"usher"}}
	h.propagator.Inject(ctx, propagation.HeaderCarrier(header))
	getBody := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request := http.Request{
		Method: http.MethodPost, URL: target, Host: h.authority, Header: header,
		Body: io.NopCloser(bytes.NewReader(body)), GetBody: getBody, ContentLength: int64(len(body)),
	}
	return request.WithContext(ctx)
}

func droppedFault(ctx context.Context, err error, v *policy.Validator) *fault {
	if ctx.Err() != nil {
		return contextFault(ctx, v)
	}
	return newFault(suspect, verdict.Unavailable, "the backend dropped the call: %s", cause(err))
}

// probe shakes hands with every endpoint. It sends no review, since there is
// none that every webhook is sure to take calmly.
func (h *webhook) probe(ctx context.Context) error {
	endpoints := *h.endpoints.Load()
	return anyAnswers(len(endpoints), func(i int) error {
		conn, err := h.connect(ctx, endpoints[i].address)
		if err == nil {
			if h.tls == nil {
				err = h.knock(ctx, conn)
			}
			_ = conn.Close()
		}
		endpoints[i].down.Store(err != nil)
		return err
	})
}

// knock stands in for the handshake, since the kernel accepts connections for a
// frozen process too. OPTIONS * asks for no resource, and any reaction will do.
func (h *webhook) knock(ctx context.Context, conn net.Conn) error {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	request := http.Request{Method: http.MethodOptions, URL: &url.URL{Opaque: "*"}, Host: h.authority, Header: http.Header{"User-Agent": {"usher"}}, Close: true}
	if request.Write(conn) == nil {
		// A whole short reply, so that the server does not log a reset.
		_, _ = conn.Read(make([]byte, 4<<10))
	}
	return ctx.Err()
}

func (*webhook) watch(context.Context, func()) {}

func (*webhook) describe(context.Context, *policy.Validator) ([]*pluginv1.CheckInfo, error) {
	return nil, nil
}

func (*webhook) checkParams(context.Context, *policy.Validator) (policy.ParamCheck, error) {
	return policy.ParamCheck{State: policy.ParamsGood}, nil
}

func (h *webhook) close() { h.http.CloseIdleConnections() }
