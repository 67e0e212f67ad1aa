package control

import (
	"context"
	"log/slog"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/kube"
	"github.com/usher-gateway/usher/gateway/internal/publish"
	"github.com/usher-gateway/usher/gateway/internal/rules"
	"github.com/usher-gateway/usher/gateway/internal/wake"
)

const (
	discoveryInterval = time.Minute
	// discoveryWhileMissing is shorter, since a CRD often follows its Validator.
	discoveryWhileMissing = 5 * time.Second
	// discoveryPause keeps a tenant that names ever new resources from setting the pace.
	discoveryPause = 250 * time.Millisecond
)

// Catalogue is what the API server was last found to serve. It is immutable.
type Catalogue struct {
	Served rules.Served
	// sought holds the sorted results of Served.Missing that were known before this
	// Catalogue was fetched. The fetch confirms those that it has too.
	sought []string
}

// Confirms says that these results of Served.Missing have been checked afresh.
// If not, a newer Catalogue is on its way.
func (c *Catalogue) Confirms(missing []string) bool {
	return !slices.ContainsFunc(missing, func(fault string) bool {
		_, found := slices.BinarySearch(c.sought, fault)
		return !found
	})
}

// Discovery keeps the Catalogue. It polls, because watching every CRD would cost
// more memory than all else that the gateway holds, and the leader asks at once when
// a validator names a resource that it does not know.
type Discovery struct {
	Catalogue *publish.Value[Catalogue]

	client       *kube.Client
	state        *publish.Value[State]
	stateChanged wake.Signal
	leading      atomic.Bool
	log          *slog.Logger
}

// NewDiscovery returns a Discovery that has no Catalogue until it is started.
func NewDiscovery(client *kube.Client, state *publish.Value[State], log *slog.Logger) *Discovery {
	d := &Discovery{Catalogue: publish.NewValue[Catalogue](), client: client, state: state, stateChanged: wake.New(), log: log}
	state.Subscribe(d.stateChanged.Raise)
	return d
}

// Lead has the Discovery look for missing resources, until ctx ends. Only the
// leader reports them.
func (d *Discovery) Lead(ctx context.Context) error {
	d.leading.Store(true)
	defer d.leading.Store(false)
	d.stateChanged.Raise()
	<-ctx.Done()
	return nil
}

// Start asks the API server until ctx ends.
func (d *Discovery) Start(ctx context.Context) error {
	for current, due := new(Catalogue), time.Now(); ctx.Err() == nil; {
		missing := d.missing(current.Served)
		if time.Now().Before(due) && current.Confirms(missing) {
			d.stateChanged.Wait(ctx, due)
			continue
		}
		served, err := d.client.Served(ctx, current.Served)
		if err != nil {
			d.log.Debug("could not list the served resources", "error", err)
		}
		if current = (&Catalogue{served, missing}); !reflect.DeepEqual(current, d.Catalogue.Load()) {
			d.Catalogue.Publish(current)
		}
		if due = time.Now().Add(discoveryInterval); err != nil || len(missing) > 0 {
			due = time.Now().Add(discoveryWhileMissing)
		}
		wake.Pause(ctx, discoveryPause)
	}
	return nil
}

func (d *Discovery) missing(served rules.Served) (faults []string) {
	if state := d.state.Load(); state != nil && d.leading.Load() {
		for _, v := range state.Snapshot.Validators() {
			faults = append(faults, served.Missing(v.Spec.Match.Rules)...)
		}
	}
	slices.Sort(faults)
	return slices.Compact(faults)
}
