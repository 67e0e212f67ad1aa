package demo

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/usher-gateway/usher/plugins/sdk"
)

func pluginCommand() *cobra.Command {
	plugin := sdk.Command{Checks: []sdk.Definition{
		sdk.Check("ports", ports, sdk.Description("Limits the ports of a GameServer."),
			sdk.ForKinds(schema.GroupVersionKind{Group: "agones.dev", Kind: "GameServer"})),
		sdk.Check("flaky", flaky, sdk.Description("Is slow and fails, on purpose.")),
	}}
	cmd := &cobra.Command{
		Use:     "plugin",
		Short:   "Serve the demo's own checks, one of which misbehaves",
		Example: "  usher demo plugin --listen 127.0.0.1:9002 --plaintext",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return plugin.Run(cmd.Context()) },
	}
	plugin.AddFlags(cmd.Flags())
	cmd.Flags().StringVar(&plugin.Name, "name", "demo-plugin", "the service's name in traces")
	return cmd
}

type gameServer struct {
	Spec struct {
		Ports []struct{} `json:"ports"`
	} `json:"spec"`
}

type portsParams struct {
	MaxPorts int `json:"maxPorts" jsonschema:"The most ports that a GameServer may have."`
}

func ports(_ context.Context, r sdk.Request[gameServer], p portsParams) (sdk.Result, error) {
	if n := len(r.Object.Spec.Ports); n > p.MaxPorts {
		return sdk.Deny("spec.ports", "%d ports are above the limit of %d", n, p.MaxPorts), nil
	}
	return sdk.Pass(), nil
}

type flakyParams struct {
	MinDelayMillis uint32 `json:"minDelayMillis,omitempty" jsonschema:"How long every call takes at least."`
	JitterMillis   uint32 `json:"jitterMillis,omitempty" jsonschema:"How much longer a call may take."`
	ErrorPercent   uint32 `json:"errorPercent,omitempty" jsonschema:"The share of calls that fail."`
}

//nolint:gosec // Its randomness guards nothing.
func flaky(ctx context.Context, _ sdk.Request[sdk.Undecoded], p flakyParams) (sdk.Result, error) {
	delay := int64(p.MinDelayMillis) + rand.Int64N(int64(p.JitterMillis)+1)
	select {
	case <-time.After(time.Duration(delay) * time.Millisecond):
	case <-ctx.Done():
		return sdk.Result{}, ctx.Err()
	}
	if rand.Uint32N(100) < p.ErrorPercent {
		return sdk.Result{}, errors.New("the risk database did not answer")
	}
	return sdk.Pass(), nil
}
