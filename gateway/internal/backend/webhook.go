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

	"github.com/usher-gateway/usher/gateway/internal/acceptance"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// webhookTransport is the transport to an existing AdmissionReview webhook.
type webhookTransport struct {
	dialConfig
	http      *http.Transport
	endpoints atomic.Pointer[[]*endpoint]
	next      atomic.Uint64
}

type endpoint struct {
	address string
	// down is set by a failed connection, and cleared by a probe.
	down atomic.Bool
}

// connectError marks a request of which no byte was sent.
type connectError struct{ error }

func newWebhookTransport(d dialConfig, addresses []string) *webhookTransport {
	h := &webhookTransport{dialConfig: d}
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

func (h *webhookTransport) connect(ctx context.Context, address string) (net.Conn, error) {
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

func (h *webhookTransport) setEndpoints(addresses []string) {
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

// pick returns the next endpoint in round-robin order, other than except. It
// returns one that is down only if all are, and nil if there is none.
func (h *webhookTransport) pick(except *endpoint) *endpoint {
	endpoints := *h.endpoints.Load()
	var fallback *endpoint
	for i := range endpoints {
		if e := endpoints[h.next.Add(1)%uint64(len(endpoints))]; e != except && !e.down.Load() {
			return e
		}
		// Concurrent picks can make the round robin above miss an endpoint.
		if e := endpoints[i]; e != except && (fallback == nil || !e.down.Load()) {
			fallback = e
		}
	}
	return fallback
}

func (h *webhookTransport) validate(ctx context.Context, r *review.Review, batch []*policy.Validator) ([]verdict.Result, *callFailure) {
	results := make([]verdict.Result, len(batch))
	for i, v := range batch {
		var f *callFailure
		if results[i], f = h.call(ctx, r, v, false); f != nil {
			return nil, f
		}
	}
	return results, nil
}

func (h *webhookTransport) mutate(ctx context.Context, r *review.Review, v *policy.Validator) (verdict.Result, *callFailure) {
	return h.call(ctx, r, v, true)
}

func (h *webhookTransport) call(ctx context.Context, r *review.Review, v *policy.Validator, mutating bool) (verdict.Result, *callFailure) {
	body, err := admissionRequest(r)
	if err != nil {
		return verdict.Result{}, newCallFailure(abandoned, verdict.PluginError, "the review cannot be encoded")
	}
	first := h.pick(nil)
	if first == nil {
		return verdict.Result{}, unreachedFailure(errNoEndpoints)
	}
	reply, f := h.post(ctx, first, v, body)
	if f != nil && f.progress == unreached {
		if second := h.pick(first); second != nil {
			reply, f = h.post(ctx, second, v, body)
		}
	}
	if f != nil {
		return verdict.Result{}, f
	}
	return admissionResult(reply, r.UID, mutating), nil
}

func (h *webhookTransport) post(ctx context.Context, e *endpoint, v *policy.Validator, body []byte) ([]byte, *callFailure) {
	response, err := h.http.RoundTrip(h.request(ctx, e, v, body))
	if err != nil {
		if ctx.Err() == nil && errors.As(err, &connectError{}) {
			e.down.Store(true)
			return nil, unreachedFailure(err)
		}
		return nil, droppedFailure(ctx, err, v)
	}
	defer response.Body.Close() //nolint:errcheck // Only read from.

	switch code := response.StatusCode; {
	case code >= 300 && code < 400:
		return nil, newCallFailure(answered, verdict.BadReply, "the webhook answered with a redirect (HTTP %d), which is never followed", code)
	case code == http.StatusBadGateway, code == http.StatusServiceUnavailable, code == http.StatusGatewayTimeout:
		return nil, newCallFailure(inconclusive, verdict.Unavailable, "the webhook answered HTTP %d %s", code, http.StatusText(code))
	case code < 200 || code >= 300:
		return nil, newCallFailure(answered, verdict.PluginError, "the webhook answered HTTP %d %s", code, http.StatusText(code))
	}
	reply, err := io.ReadAll(io.LimitReader(response.Body, int64(replyLimit(body))+1))
	if err != nil {
		return nil, droppedFailure(ctx, err, v)
	}
	return reply, checkReplySize(reply, body)
}

func (h *webhookTransport) request(ctx context.Context, e *endpoint, v *policy.Validator, body []byte) *http.Request {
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

func droppedFailure(ctx context.Context, err error, v *policy.Validator) *callFailure {
	if ctx.Err() != nil {
		return contextFailure(ctx, v)
	}
	return newCallFailure(inconclusive, verdict.Unavailable, "the backend dropped the call: %s", shortCause(err))
}

// probe makes a TLS handshake with every endpoint. It sends no review, since any
// made-up review could make some webhook log an error or crash.
func (h *webhookTransport) probe(ctx context.Context) error {
	endpoints := *h.endpoints.Load()
	return anyAnswers(len(endpoints), func(i int) error {
		conn, err := h.connect(ctx, endpoints[i].address)
		if err == nil {
			if h.tls == nil {
				err = h.probePlaintext(ctx, conn)
			}
			_ = conn.Close()
		}
		endpoints[i].down.Store(err != nil)
		return err
	})
}

// probePlaintext stands in for the handshake, since the kernel accepts
// connections for a frozen process too. It sends OPTIONS *, which asks for no
// resource, and takes any reaction as a sign of life.
func (h *webhookTransport) probePlaintext(ctx context.Context, conn net.Conn) error {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	request := http.Request{Method: http.MethodOptions, URL: &url.URL{Opaque: "*"}, Host: h.authority, Header: http.Header{"User-Agent": {"usher"}}, Close: true}
	if request.Write(conn) == nil {
		// Closing with a reply unread would make the server log a reset.
		_, _ = conn.Read(make([]byte, 4<<10))
	}
	return ctx.Err()
}

func (*webhookTransport) watch(context.Context, func()) {}

func (*webhookTransport) describe(context.Context, *policy.Validator) ([]*pluginv1.CheckInfo, error) {
	return nil, nil
}

func (*webhookTransport) checkParams(context.Context, *policy.Validator) (acceptance.Answer, error) {
	return acceptance.Answer{Result: acceptance.ParamsGood}, nil
}

func (h *webhookTransport) close() { h.http.CloseIdleConnections() }
