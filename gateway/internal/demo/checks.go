package demo

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/usher-gateway/usher/gateway/internal/wake"
	"github.com/usher-gateway/usher/plugins/sdk"
)

// Checks returns the checks of the demo's two teams.
func Checks() []sdk.Definition {
	return []sdk.Definition{
		sdk.Check("ports", ports, sdk.Description("Limits the ports of a GameServer."),
			sdk.ForKinds(schema.GroupVersionKind{Group: "agones.dev", Kind: "GameServer"})),
		sdk.Check("flaky", flaky, sdk.Description("Is slow and fails, on purpose.")),
	}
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
	if !wake.Pause(ctx, time.Duration(delay)*time.Millisecond) {
		return sdk.Result{}, ctx.Err()
	}
	if rand.Uint32N(100) < p.ErrorPercent {
		return sdk.Result{}, errors.New("the risk database did not answer")
	}
	return sdk.Pass(), nil
}
