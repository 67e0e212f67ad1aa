package session

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationac "k8s.io/client-go/applyconfigurations/coordination/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/internal/kube"
	"github.com/usher-gateway/usher/gateway/internal/uninstall"
	"github.com/usher-gateway/usher/gateway/internal/wake"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

const (
	// ReplicaLabel marks the Leases by which replicas announce themselves.
	ReplicaLabel = "usher.dev/replica"

	announceEvery = 10 * time.Second
	// announcedFor is how long a replica that was killed stays on the list.
	announcedFor = 30 * time.Second
	sweepEvery   = 5 * time.Minute
)

// replicaList knows the live replicas, each from a Lease that it renews. A proxy or
// balancer picks any of them, so a command needs the list to tell when it has reached them all.
type replicaList struct {
	Options
	client *kube.Client

	names atomic.Pointer[[]string]
	// wanted says that a connection has sent names since they were last polled.
	wanted atomic.Bool
}

// announce keeps this replica's Lease fresh until ctx ends, and then removes it.
func (r *replicaList) announce(ctx context.Context) {
	// A replica's name need not be a valid object name.
	name := "usher-replica-" + tunnelv1.SecretHash(r.Replica)[:12]
	uninstalling := uninstall.NewSignal(r.client.CoreV1(), r.Namespace)
	var swept time.Time
	for failing := false; ctx.Err() == nil; {
		err := r.renew(ctx, name, uninstalling)
		if err != nil && !failing && ctx.Err() == nil {
			r.Logger.Warn("cannot announce this replica, so usher dev, explain and status --watch may miss it", "error", err)
		}
		wait := announceEvery
		if failing = err != nil; failing {
			wait = time.Second
		} else if time.Since(swept) > sweepEvery {
			r.sweep(ctx)
			swept = time.Now()
		}
		wake.Pause(ctx, wait)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	// Another replica sweeps it up if this fails.
	_ = r.client.Objects.Delete(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: name}})
}

func (r *replicaList) renew(ctx context.Context, name string, uninstalling *uninstall.Signal) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	if raised, err := uninstalling.Raised(ctx); raised || err != nil {
		return err
	}
	owners, err := uninstall.Owners(ctx, r.client.RbacV1())
	if err != nil {
		return err
	}
	lease := coordinationac.Lease(name, r.Namespace).
		WithLabels(map[string]string{ReplicaLabel: "true"}).
		WithSpec(coordinationac.LeaseSpec().
			WithHolderIdentity(r.Replica).
			WithLeaseDurationSeconds(int32(announcedFor / time.Second)).
			WithRenewTime(metav1.NowMicro()))
	for _, o := range owners {
		lease.WithOwnerReferences(metav1ac.OwnerReference().WithAPIVersion(o.APIVersion).WithKind(o.Kind).WithName(o.Name).WithUID(o.UID))
	}
	return r.client.Objects.Apply(ctx, lease, client.FieldOwner("usher"), client.ForceOwnership)
}

func (r *replicaList) list(ctx context.Context) (live []string, stale []*coordinationv1.Lease, err error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	var leases coordinationv1.LeaseList
	if err := r.client.Objects.List(ctx, &leases, client.InNamespace(r.Namespace), client.HasLabels{ReplicaLabel}); err != nil {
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
func (r *replicaList) sweep(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	_, stale, _ := r.list(ctx)
	for _, lease := range stale {
		_ = r.client.Objects.Delete(ctx, lease, client.Preconditions{ResourceVersion: &lease.ResourceVersion})
	}
}

// poll keeps the list current until ctx ends. It asks nothing while no command is connected.
func (r *replicaList) poll(ctx context.Context) {
	for wake.Pause(ctx, tunnelv1.Heartbeat) {
		if r.wanted.Swap(false) {
			r.refresh(ctx)
		}
	}
}

// refresh keeps the old list if it cannot get a new one.
func (r *replicaList) refresh(ctx context.Context) {
	if live, _, err := r.list(ctx); err == nil {
		r.names.Store(&live)
	}
}

// frame returns the heartbeat: the replicas as last listed, and always this one.
func (r *replicaList) frame() *tunnelv1.GatewayFrame {
	r.wanted.Store(true)
	names := append([]string{r.Replica}, ptr.Deref(r.names.Load(), nil)...)
	slices.Sort(names)
	roster := &tunnelv1.Roster{Replica: r.Replica, Replicas: slices.Compact(names)}
	return &tunnelv1.GatewayFrame{Kind: &tunnelv1.GatewayFrame_Roster{Roster: roster}}
}
