package main

import (
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"os"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"go.opentelemetry.io/otel/trace/noop"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/usher-gateway/usher/plugins/sdk"
	"github.com/usher-gateway/usher/plugins/sdk/sdktest"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// The test binary is also the plugin, which saves linking a second one.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_PLUGIN") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCasesInFiles(t *testing.T) {
	sdktest.Run(t, checks()[0], "keys.yaml")
	cases, err := sdktest.Load("keys.yaml")
	must(t, err)
	if len(cases) != 3 || cases[2].Want.Error != "negative" {
		t.Errorf("loaded %+v", cases)
	}
}

func TestCasesInCode(t *testing.T) {
	stamp := sdktest.Case{
		Name: "stamp", Params: json.RawMessage(`{}`), DryRun: true,
		Object: json.RawMessage(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{},"data":{"draft":"x"}}`),
		Want: sdktest.Want{Verdict: "Pass", Object: json.RawMessage(
			`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"labels":{"stamped":"yes"},"finalizers":["example.com/first","example.com/last"]},"data":{}}`)},
	}
	must(t, stamp.Verify(t.Context(), checks()[1]))

	protected := sdktest.Case{
		Operation: "DELETE", SubResource: "", NamespaceLabels: map[string]string{"a": "b"}, NamespaceAnnotations: map[string]string{"c": "d"},
		OldObject: json.RawMessage(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"db","labels":{"protected":"yes"}}}`),
		Want: sdktest.Want{Verdict: "Deny", Warnings: nil, Violations: []sdk.Violation{
			{Rule: "protected", Field: "metadata.labels[protected]", Message: "db is protected", Fix: "remove the label"},
		}},
	}
	protected.User.Username, protected.User.Groups = "alice", []string{"games"}
	must(t, protected.Verify(t.Context(), checks()[3]))
}

func TestServe(t *testing.T) {
	listen := func() net.Listener {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		return listener
	}
	var service *sdk.Service = sdk.NewService(checks()...)
	service.Logger = slog.Default()
	listener, done := listen(), make(chan error)
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		done <- sdk.Serve(ctx, listener, service, sdk.ServeOptions{
			TLSDir: "", Plaintext: true, HealthListener: listen(), ShutdownDelay: time.Millisecond,
			TracerProvider: noop.NewTracerProvider(), Logger: slog.Default(),
		})
	}()
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	must(t, err)
	client := pluginv1.NewPluginServiceClient(conn)

	described, err := client.Describe(ctx, &pluginv1.DescribeRequest{})
	must(t, err)
	if len(described.GetChecks()) != len(checks()) {
		t.Errorf("described %v", described)
	}
	review, err := (&sdktest.Case{Object: json.RawMessage(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{}}`)}).Review()
	must(t, err)
	validated, err := client.Validate(ctx, &pluginv1.ValidateRequest{Review: review, Calls: []*pluginv1.Call{{Check: "errs"}}})
	must(t, err)
	if validated.GetResults()[0].GetVerdict() != pluginv1.Verdict_VERDICT_PASS {
		t.Errorf("validated %v", validated)
	}
	mutation := checks()[1]
	mutated, err := service.Mutate(ctx, &pluginv1.MutateRequest{Review: review, Call: &pluginv1.Call{Check: mutation.Name()}})
	must(t, err)
	if !mutation.Mutating() || len(mutated.GetPatch()) == 0 {
		t.Errorf("mutated %v", mutated)
	}
	must(t, conn.Close())
	stop()
	must(t, <-done)
}

func TestCommand(t *testing.T) {
	command := sdk.Command{Name: "plugin", Checks: checks()}
	flags := pflag.NewFlagSet(command.Name, pflag.ContinueOnError)
	command.AddFlags(flags)
	must(t, flags.Parse([]string{"--listen=127.0.0.1:0", "--health-listen=127.0.0.1:0", "--plaintext", "--shutdown-delay=0s"}))
	ctx, stop := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer stop()
	must(t, command.Run(ctx))
}
