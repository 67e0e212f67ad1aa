package live

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

// maxLocalCalls bounds the calls that wait on a plugin that sits in a debugger.
const maxLocalCalls = 64

// localFlags say where the plugin on this machine listens.
type localFlags struct {
	to, protocol, caFile string
	insecure             bool

	// check fills these in.
	target backend.Override
	speaks v1alpha1.Protocol
	path   string
}

func (f *localFlags) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.to, "to", "", "HOST:PORT of the plugin, or the http(s) URL of an AdmissionReview webhook")
	cmd.Flags().StringVar(&f.protocol, "protocol", "", "GRPC or AdmissionReview (default: AdmissionReview for a URL, else the Validator's)")
	cmd.Flags().StringVar(&f.caFile, "to-ca-file", "", "use TLS, and trust the PEM certificates in this file")
	cmd.Flags().BoolVar(&f.insecure, "to-insecure-skip-tls-verify", false, "use TLS, and accept any certificate from --to")
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("protocol", cobra.FixedCompletions([]string{"GRPC", "AdmissionReview"}, cobra.ShellCompDirectiveNoFileComp))
}

func (f *localFlags) check() error {
	for _, known := range []v1alpha1.Protocol{v1alpha1.ProtocolGRPC, v1alpha1.ProtocolAdmissionReview} {
		if strings.EqualFold(f.protocol, string(known)) {
			f.speaks = known
		}
	}
	if f.protocol != "" && f.speaks == "" {
		return fmt.Errorf("--protocol is %q: use GRPC or AdmissionReview", f.protocol)
	}
	bad := fmt.Errorf("--to is %q: give HOST:PORT, such as localhost:9000, or a webhook's http(s) URL with a port", f.to)
	address, secure := f.to, f.insecure || f.caFile != ""
	if strings.Contains(f.to, "://") {
		u, err := url.Parse(f.to)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" {
			return bad
		}
		if u.Scheme == "http" && secure {
			return errors.New("--to is an http URL, but a TLS flag is set: use https")
		}
		address, f.path, secure = u.Host, u.EscapedPath(), u.Scheme == "https"
		if f.speaks == "" {
			f.speaks = v1alpha1.ProtocolAdmissionReview
		}
	}
	host, port, err := net.SplitHostPort(address)
	if n, perr := strconv.ParseUint(port, 10, 16); err != nil || perr != nil || n == 0 {
		return bad
	}
	if host == "" {
		host = "localhost"
	}
	f.target.Address = net.JoinHostPort(host, port)
	if !secure {
		return nil
	}
	f.target.TLS = &tls.Config{MinVersion: tls.VersionTLS12, ServerName: host, InsecureSkipVerify: f.insecure} //nolint:gosec // The user asked, for their own machine.
	if f.caFile != "" {
		pem, err := os.ReadFile(f.caFile)
		if err != nil {
			return fmt.Errorf("--to-ca-file: %w", err)
		}
		if f.target.TLS.RootCAs = x509.NewCertPool(); !f.target.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("--to-ca-file: %s holds no PEM certificate", f.caFile)
		}
	}
	return nil
}

// local answers a tunnel's calls from the plugin on this machine.
type local struct {
	client  *backend.Pool
	phase   policy.Phase
	backend policy.Backend
	log     *callLog
	slots   chan struct{}
	calls   sync.WaitGroup
}

func (f *localFlags) open(target registration, log *callLog) (*local, error) {
	l := &local{phase: policy.Validating, log: log, slots: make(chan struct{}, maxLocalCalls)}
	if target.kind == "Mutator" {
		l.phase = policy.Mutating
	}
	if deployed := target.spec.Backend; deployed != nil {
		if f.speaks == "" {
			f.speaks = deployed.Protocol
		}
		if f.path == "" {
			f.path = deployed.Path
		}
	}
	l.backend = policy.Backend{Address: f.target.Address, Protocol: f.speaks, Path: f.path}
	l.client = backend.NewPool(backend.Options{Overrides: map[policy.Backend]backend.Override{l.backend: f.target}})
	return l, nil
}

func (l *local) close() {
	l.calls.Wait()
	l.client.Close()
}

func (l *local) receiver(ctx context.Context) func(*replica, *tunnelv1.GatewayFrame) {
	return func(from *replica, frame *tunnelv1.GatewayFrame) {
		if withheld := frame.GetWithheld(); withheld != nil {
			l.log.withheld(withheld)
		}
		call := frame.GetCall()
		if call == nil {
			return
		}
		r := backend.ReviewFromProto(call.GetReview())
		select {
		case l.slots <- struct{}{}:
			l.calls.Go(func() {
				defer func() { <-l.slots }()
				start := time.Now()
				l.finish(from, call, r, l.ask(ctx, call, r), time.Since(start))
			})
		default:
			l.finish(from, call, r, verdict.Failed(verdict.Overloaded, "%d calls are already waiting for the plugin", maxLocalCalls), 0)
		}
	}
}

func (l *local) ask(ctx context.Context, call *tunnelv1.Call, r *review.Review) (result verdict.Result) {
	batch := backend.ValidatorsFromProto([]*pluginv1.Call{call.GetCall()})
	v := batch[0]
	v.Phase, v.Backend, v.Timeout = l.phase, l.backend, time.Duration(call.GetTimeoutMicros())*time.Microsecond
	ctx, cancel := context.WithTimeout(ctx, v.Timeout)
	defer cancel()
	var err error
	if l.phase == policy.Mutating {
		result, err = l.client.Mutate(ctx, r, v)
	} else {
		var results []verdict.Result
		if results, err = l.client.Validate(ctx, r, batch); err == nil {
			result = results[0]
		}
	}
	if err != nil {
		failure := backend.FailureOf(ctx, err, v)
		return verdict.Failed(failure.Kind, "%s", failure.Message)
	}
	return result
}

func (l *local) finish(from *replica, call *tunnelv1.Call, r *review.Review, result verdict.Result, took time.Duration) {
	if call.GetId() != 0 {
		reply := &tunnelv1.Reply{Id: call.GetId(), Response: backend.MutateResponse(call.GetCall(), result), Code: result.Code}
		frame := &tunnelv1.CommandFrame{Kind: &tunnelv1.CommandFrame_Reply{Reply: reply}}
		if err := from.link.Send(frame); err != nil {
			result = verdict.Failed(verdict.Unavailable, "the verdict could not be sent: %v", err)
		}
	}
	l.log.call(call, r, result, took)
}
