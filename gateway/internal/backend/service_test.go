package backend_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/usher-gateway/usher/gateway/internal/server"
	"github.com/usher-gateway/usher/test/harness"
)

// podNetwork leads the addresses of an EndpointSlice, which cannot be loopback,
// to plugins that are. It dials nothing else.
type podNetwork struct{ pods sync.Map }

func podIP(n int) string { return fmt.Sprintf("192.0.2.%d", n) }

func (n *podNetwork) dial(ctx context.Context, address string) (net.Conn, error) {
	plugin, ok := n.pods.Load(address)
	if !ok {
		return nil, errors.New("no route to host")
	}
	return (&net.Dialer{}).DialContext(ctx, "tcp", plugin.(*harness.Plugin).Address)
}

// startReplica runs the gateway in this process, which is the only way to give
// it a dialer.
func startReplica(t *testing.T, env *harness.Env, name string, network *podNetwork) {
	o := server.DefaultOptions()
	o.Kube, o.Replica, o.Dial = env.AsServiceAccount(t, harness.Namespace, "usher").Config, name, network.dial
	o.Listen, o.OpsListen, o.ExternalURL = harness.FreeAddress(t), harness.FreeAddress(t), "https://"+env.Balancer.Address
	o.Stdout, o.Stderr, o.ShutdownDelay = io.Discard, t.Output(), 0
	var running sync.WaitGroup
	running.Go(func() {
		if err := server.Run(t.Context(), o); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(running.Wait)
	t.Cleanup(env.Balancer.Add(o.Listen, "http://"+o.OpsListen+"/readyz"))
}

func TestAServiceScalesAndRollsWithNoFailedRequest(t *testing.T) {
	ctrllog.SetLogger(logr.Discard())
	env, network := harness.StartCluster(t, harness.Options{}), &podNetwork{}
	startReplica(t, env, "usher-0", network)
	startReplica(t, env, "usher-1", network)
	team := env.Team(t, "games")

	pods := map[int]*harness.Plugin{}
	for n := 1; n <= 6; n++ {
		pods[n] = env.TLSPlugin(t, team.PolicyNamespace)
		network.pods.Store(podIP(n)+":9443", pods[n])
	}
	setReady := func(ready ...int) {
		// The last pod is always listed, and never ready.
		endpoints := []string{fmt.Sprintf("{addresses: [%s], conditions: {ready: false}}", podIP(6))}
		for _, n := range ready {
			endpoints = append(endpoints, fmt.Sprintf("{addresses: [%s]}", podIP(n)))
		}
		env.Apply(t, `
			apiVersion: discovery.k8s.io/v1
			kind: EndpointSlice
			metadata: {name: checks-1, namespace: games-policy, labels: {kubernetes.io/service-name: checks}}
			addressType: IPv4
			ports: [{name: grpc, port: 9443}]
			endpoints: [`+strings.Join(endpoints, ", ")+`]`)
	}
	env.Apply(t, `{apiVersion: v1, kind: Service, metadata: {name: checks, namespace: games-policy}, spec: {ports: [{name: grpc, port: 9000, targetPort: 9443}]}}`)
	setReady(1)
	team.Validator(t, "no", `
		backend: {service: {name: checks, port: 9000}}
		check: deny
		failurePolicy: Fail
		timeout: 20s
		match: `+harness.Match("configmaps", "CREATE"))
	yaml := harness.ConfigMap(team.Namespace, "settings")
	env.WaitDenied(t, yaml, "422", "[games/no]")

	var load sync.WaitGroup
	var stop atomic.Bool
	stopLoad := func() { stop.Store(true); load.Wait() }
	defer stopLoad()
	object := harness.Object(t, yaml)
	for range 2 {
		load.Go(func() {
			for !stop.Load() {
				answer := harness.Ask(func(ctx context.Context) error { return env.Client.Create(ctx, object.DeepCopy(), client.DryRunAll) })
				if answer.Status.Code != 422 {
					t.Errorf("got %s", answer)
					return
				}
			}
		})
	}
	waitForCalls := func(called ...int) {
		for _, n := range called {
			from := len(pods[n].Calls())
			harness.Eventually(t, func() error {
				if len(pods[n].Calls()) < from+5 && !t.Failed() {
					return fmt.Errorf("pod %d gets no calls", n)
				}
				return nil
			})
		}
	}

	setReady(1, 2, 3)
	waitForCalls(1, 2, 3)

	// A pod may stop before its slice says so, or after.
	pods[1].Drain()
	setReady(2, 3, 4)
	waitForCalls(4)
	setReady(4, 5)
	pods[2].Drain()
	pods[3].Drain()
	waitForCalls(4, 5)
	stopLoad()

	if n := len(pods[6].Calls()); n > 0 {
		t.Errorf("the pod that is not ready got %d calls", n)
	}
	setReady()
	env.WaitDenied(t, yaml, "503", "its Service has no ready endpoints", "[games/no]")
	env.WaitCondition(t, "Validator", team.PolicyNamespace, "no", "Available=False")
}
