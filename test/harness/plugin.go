package harness

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// Plugin is a gRPC plugin inside the test, on the bare contract, that records
// its calls. It starts with the checks pass, deny, error, crash, empty and
// hang, each the Behavior of that name; any other check passes until On says
// otherwise. It serves neither Describe nor CheckParams.
type Plugin struct {
	pluginv1.UnimplementedPluginServiceServer

	// Address is where it listens.
	Address string

	tlsDir string
	server *grpc.Server

	mu        sync.Mutex
	behaviors map[string]Behavior
	calls     []Call
	rpcs      int
}

// Call is one call that a Plugin received.
type Call struct {
	*pluginv1.Call
	// Review is what it was asked about.
	Review *pluginv1.Review
	// Metadata is the RPC's.
	Metadata metadata.MD
	// RPC counts the plugin's RPCs from 1, so the calls of a batch share it.
	RPC int
}

// NewPlugin starts a Plugin without TLS.
func NewPlugin(t testing.TB) *Plugin {
	t.Helper()
	return startPlugin(t, "")
}

// TLSPlugin starts a Plugin with mutual TLS, from a registration namespace's Secret.
func (e *Env) TLSPlugin(t testing.TB, namespace string) *Plugin {
	t.Helper()
	return startPlugin(t, e.PluginTLSDir(t, namespace))
}

func startPlugin(t testing.TB, tlsDir string) *Plugin {
	t.Helper()
	p := &Plugin{Address: FreeAddress(t), tlsDir: tlsDir, behaviors: map[string]Behavior{
		"deny": Deny("metadata.name", "scripted denial"), "error": Error("scripted error"),
		"crash": Crash("scripted crash"), "empty": Empty(), "hang": Hang(),
	}}
	p.Start(t)
	t.Cleanup(p.Stop)
	return p
}

// Start listens again after Stop, at the same address.
func (p *Plugin) Start(t testing.TB) {
	t.Helper()
	transport := insecure.NewCredentials()
	if p.tlsDir != "" {
		transport = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: p.loadTLS})
	}
	listener, err := net.Listen("tcp", p.Address)
	Must(t, err)
	server := grpc.NewServer(grpc.Creds(transport), grpc.MaxRecvMsgSize(pluginv1.MaxMessageBytes),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pluginv1.MinPingInterval, PermitWithoutStream: true}))
	pluginv1.RegisterPluginServiceServer(server, p)
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	p.server = server
	go func() { _ = server.Serve(listener) }()
}

// Stop closes the port and its connections, so that calls are refused.
func (p *Plugin) Stop() { p.server.Stop() }

// Drain is Stop once the calls in flight have been answered.
func (p *Plugin) Drain() { p.server.GracefulStop() }

func (p *Plugin) loadTLS(*tls.ClientHelloInfo) (*tls.Config, error) {
	dir, err := filepath.EvalSymlinks(filepath.Join(p.tlsDir, "..data"))
	if err != nil {
		return nil, err
	}
	pair, err := tls.LoadX509KeyPair(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"))
	if err != nil {
		return nil, err
	}
	ca, err := os.ReadFile(filepath.Join(dir, "ca.crt"))
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	return &tls.Config{
		MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair},
		ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: roots,
		VerifyConnection: func(state tls.ConnectionState) error {
			return state.PeerCertificates[0].VerifyHostname(pluginv1.GatewayIdentity)
		},
	}, nil
}

// Backend returns a one-line `backend` that points at the plugin.
func (p *Plugin) Backend() string {
	mode := "Plaintext"
	if p.tlsDir != "" {
		mode = "Mutual"
	}
	return fmt.Sprintf("{address: %q, tls: {mode: %s}}", p.Address, mode)
}

// Spec returns the spec of a Validator or Mutator that calls one of the plugin's
// checks, with time to spare. Each of more is another line of it.
func (p *Plugin) Spec(check, match string, more ...string) string {
	return strings.Join(append([]string{"backend: " + p.Backend(), "check: " + check, "timeout: 20s", "match: " + match}, more...), "\n")
}

// On sets how a check answers from now on.
func (p *Plugin) On(check string, b Behavior) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.behaviors[check] = b
}

// Calls returns the calls so far, oldest first.
func (p *Plugin) Calls() []Call {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}

// CallsFor returns the calls so far about the object of one name.
func (p *Plugin) CallsFor(name string) []Call {
	return slices.DeleteFunc(p.Calls(), func(c Call) bool { return c.Review.GetName() != name })
}

// Forget drops the recorded calls, which a long run must do now and then.
func (p *Plugin) Forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls = nil
}

// Validate serves the contract.
func (p *Plugin) Validate(ctx context.Context, r *pluginv1.ValidateRequest) (*pluginv1.ValidateResponse, error) {
	response := &pluginv1.ValidateResponse{}
	for _, reply := range p.answer(ctx, r.GetReview(), r.GetCalls()...) {
		if reply.Err != nil {
			return nil, reply.Err
		}
		if reply.Result != nil {
			response.Results = append(response.Results, reply.Result)
		}
	}
	return response, nil
}

// Mutate serves the contract.
func (p *Plugin) Mutate(ctx context.Context, r *pluginv1.MutateRequest) (*pluginv1.MutateResponse, error) {
	reply := p.answer(ctx, r.GetReview(), r.GetCall())[0]
	return &pluginv1.MutateResponse{Result: reply.Result, Patch: []byte(reply.Patch)}, reply.Err
}

func (p *Plugin) answer(ctx context.Context, review *pluginv1.Review, calls ...*pluginv1.Call) []Reply {
	md, _ := metadata.FromIncomingContext(ctx)
	replies := make([]Reply, len(calls))
	var running sync.WaitGroup

	p.mu.Lock()
	p.rpcs++
	for i, c := range calls {
		call := Call{Call: c, Review: review, Metadata: md, RPC: p.rpcs}
		p.calls = append(p.calls, call)
		behavior, ok := p.behaviors[c.GetCheck()]
		if !ok {
			behavior = Pass()
		}
		running.Go(func() {
			if replies[i] = behavior(ctx, call); replies[i].Result != nil {
				replies[i].Result = proto.CloneOf(replies[i].Result)
				replies[i].Result.CallId = c.GetId()
			}
		})
	}
	p.mu.Unlock()

	running.Wait()
	return replies
}
