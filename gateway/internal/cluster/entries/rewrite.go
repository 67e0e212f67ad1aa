package entries

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/cluster"
	"github.com/usher-gateway/usher/gateway/internal/cluster/wake"
)

const rewriteAttempts = 20

// Rewrite brings both webhook configurations in line with the cluster's
// present configuration, with no gateway running. It keeps their endpoint, and
// creates neither: one that does not exist blocks nothing.
func Rewrite(ctx context.Context, client *cluster.Client) error {
	for attempt := 1; ; attempt++ {
		err := rewrite(ctx, client)
		if !raced(err) || attempt == rewriteAttempts || !wake.Pause(ctx, 50*time.Millisecond) {
			return err
		}
	}
}

func rewrite(ctx context.Context, client *cluster.Client) error {
	// Read before loading, so that anything newer than the load is a conflict.
	var current []*configuration
	for _, phase := range phases() {
		c, err := read(ctx, client, phase)
		if err != nil {
			return fmt.Errorf("reading the %s: %w", kindOf(phase), err)
		}
		current = append(current, c)
	}
	loaded, err := client.Load(ctx)
	if err != nil {
		return err
	}
	existing := slices.Concat(current[0].webhooks, current[1].webhooks)
	for i, phase := range phases() {
		c := current[i]
		if c.ResourceVersion == "" {
			continue
		}
		p := plan{settings: loaded.Config.Settings, breakGlasses: cluster.Active(loaded.Config.BreakGlasses, loaded.Config.Now).Names()}
		if len(existing) > 0 {
			p.entries, p.endpoint = loaded.Snapshot.Entries(phase), endpointOf(existing[0].ClientConfig)
		}
		changed, err := p.apply(c)
		if err == nil && changed {
			err = write(ctx, client, phase, c)
		}
		if err != nil {
			return fmt.Errorf("writing the %s: %w", kindOf(phase), err)
		}
	}
	return nil
}
