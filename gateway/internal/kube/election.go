package kube

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// LeaseName is the Lease, in the gateway's namespace, that the leader holds.
	LeaseName = "usher"
	// MinLeaseDuration is the shortest that a Lease can express.
	MinLeaseDuration = time.Second

	releaseTimeout = 2 * time.Second
)

// Election picks the replica that writes.
type Election struct {
	Client    *Client
	Namespace string
	Replica   string
	Duration  time.Duration
	Logger    *slog.Logger
	// Lead does the writing, until its context ends.
	Lead func(context.Context)
}

// Start calls Lead whenever this replica holds the Lease, and ends its context
// when the Lease is lost. It then stands again: a replica that cannot reach the
// API server must go on serving. When ctx ends it waits for Lead, and only then
// gives the Lease up, so that two replicas never write at once.
func (e Election) Start(ctx context.Context) error {
	lock := &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: e.Namespace, Name: LeaseName},
		Client:     e.Client.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: e.Replica},
	}
	var term sync.Mutex
	for ctx.Err() == nil {
		elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
			Lock:          lock,
			LeaseDuration: e.Duration,
			RenewDeadline: e.Duration * 2 / 3,
			RetryPeriod:   e.Duration * 2 / 15,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(ctx context.Context) {
					term.Lock()
					defer term.Unlock()
					if ctx.Err() == nil {
						e.Logger.Info("started leading")
						e.Lead(ctx)
						e.Logger.Info("stopped leading")
					}
				},
				OnStoppedLeading: func() {},
			},
		})
		if err != nil {
			return fmt.Errorf("--lease-duration %s: %w", e.Duration, err)
		}
		elector.Run(ctx)
	}
	term.Lock()
	defer term.Unlock()
	if err := e.release(context.WithoutCancel(ctx)); err != nil {
		e.Logger.Warn("could not give up the Lease; another replica takes over when it expires", "error", err)
	}
	return nil
}

func (e Election) release(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	leases := e.Client.CoordinationV1().Leases(e.Namespace)
	for {
		lease, err := leases.Get(ctx, LeaseName, metav1.GetOptions{})
		if err != nil || lease.Spec.HolderIdentity == nil || *lease.Spec.HolderIdentity != e.Replica {
			return client.IgnoreNotFound(err)
		}
		lease.Spec.HolderIdentity = new("")
		// A renewal that was cancelled may still land first.
		if _, err = leases.Update(ctx, lease, metav1.UpdateOptions{}); !apierrors.IsConflict(err) {
			return err
		}
	}
}
