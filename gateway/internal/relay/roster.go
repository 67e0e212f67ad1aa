package relay

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationac "k8s.io/client-go/applyconfigurations/coordination/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/internal/uninstall"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

const (
	// ReplicaLabel marks the Leases by which replicas announce themselves.
	ReplicaLabel = "usher.dev/replica"

	announceEvery = 10 * time.Second
	// announcedFor is how long a replica that was killed stays on the roster.
	announcedFor = 30 * time.Second
	sweepEvery   = 5 * time.Minute
)

// roster knows which replicas there are. A proxy or balancer picks any of them,
// so a command needs the list to tell when it has reached them all.
type roster struct {
	client client.Client
	// core reads the signs of an uninstall.
	core      kubernetes.Interface
	uninstall *uninstall.Signal
	namespace string
	replica   string
	logger    *slog.Logger

	mu       sync.Mutex
	names    []string
	listedAt time.Time
	listing  bool
}

// announce keeps this replica's Lease fresh until ctx ends, and then removes it.
func (r *roster) announce(ctx context.Context) {
	// A replica's name need not be a valid object name.
	name := "usher-replica-" + tunnelv1.SecretHash(r.replica)[:12]
	var swept time.Time
	for failing := false; ctx.Err() == nil; {
		err := r.renew(ctx, name)
		if err != nil && !failing && ctx.Err() == nil {
			r.logger.Warn("cannot announce this replica, so usher dev, explain and status --watch may miss it", "error", err)
		}
		wait := announceEvery
		if failing = err != nil; failing {
			wait = time.Second
		} else if time.Since(swept) > sweepEvery {
			r.sweep(ctx)
			swept = time.Now()
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	// Another replica sweeps it up if this fails.
	_ = r.client.Delete(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: name}})
}

func (r *roster) renew(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	if raised, err := r.uninstall.Raised(ctx); raised || err != nil {
		return err
	}
	owners, err := uninstall.Owners(ctx, r.core.RbacV1())
	if err != nil {
		return err
	}
	lease := coordinationac.Lease(name, r.namespace).
		WithLabels(map[string]string{ReplicaLabel: "true"}).
		WithSpec(coordinationac.LeaseSpec().
			WithHolderIdentity(r.replica).
			WithLeaseDurationSeconds(int32(announcedFor / time.Second)).
			WithRenewTime(metav1.NowMicro()))
	for _, o := range owners {
		lease.WithOwnerReferences(metav1ac.OwnerReference().WithAPIVersion(o.APIVersion).WithKind(o.Kind).WithName(o.Name).WithUID(o.UID))
	}
	return r.client.Apply(ctx, lease, client.FieldOwner("usher"), client.ForceOwnership)
}

func (r *roster) list(ctx context.Context) (live []string, stale []*coordinationv1.Lease, err error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	var leases coordinationv1.LeaseList
	if err := r.client.List(ctx, &leases, client.InNamespace(r.namespace), client.HasLabels{ReplicaLabel}); err != nil {
		return nil, nil, err
	}
	for i := range leases.Items {
		lease := &leases.Items[i]
		if spec := lease.Spec; spec.HolderIdentity != nil && spec.RenewTime != nil && time.Since(spec.RenewTime.Time) < announcedFor {
			live = append(live, *spec.HolderIdentity)
		} else {
			stale = append(stale, lease)
		}
	}
	return live, stale, nil
}

// sweep deletes the Leases of replicas that were killed. What it misses, the
// next sweep finds.
func (r *roster) sweep(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	_, stale, _ := r.list(ctx)
	for _, lease := range stale {
		_ = r.client.Delete(ctx, lease, client.Preconditions{ResourceVersion: &lease.ResourceVersion})
	}
}

// refresh lists the replicas, unless another connection has just done so.
func (r *roster) refresh(ctx context.Context, maxAge time.Duration) {
	r.mu.Lock()
	if maxAge > 0 && (r.listing || time.Since(r.listedAt) < maxAge) {
		r.mu.Unlock()
		return
	}
	r.listing = true
	r.mu.Unlock()

	live, _, err := r.list(ctx)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.listing = false
	if err == nil {
		r.names, r.listedAt = live, time.Now()
	}
}

// frame holds the replicas as last listed, and always this one.
func (r *roster) frame() *tunnelv1.GatewayFrame {
	r.mu.Lock()
	names := append(slices.Clone(r.names), r.replica)
	r.mu.Unlock()
	slices.Sort(names)
	return &tunnelv1.GatewayFrame{Kind: &tunnelv1.GatewayFrame_Roster{
		Roster: &tunnelv1.Roster{Replica: r.replica, Replicas: slices.Compact(names)},
	}}
}
