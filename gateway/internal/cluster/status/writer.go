// Package status writes the status of Usher's resources, and Events when it
// changes. The leader writes all of it. Any replica may record Degraded or a
// halt, since the leader may see no traffic. Every write names the resource
// version that it was worked out from, so replicas cannot overwrite each other.
//
// It may import cluster, entries, engine, backend and the pure packages.
package status

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/cluster"
	"github.com/usher-gateway/usher/gateway/internal/cluster/entries"
	"github.com/usher-gateway/usher/gateway/internal/cluster/wake"
)

const (
	// settle is how long the API servers and the other replicas get to catch
	// up before status says that a change is in force.
	settle = 250 * time.Millisecond

	workers       = 4
	writeTimeout  = 15 * time.Second
	lookAgain     = 2 * time.Second
	tallyInterval = 250 * time.Millisecond
	minPause      = 10 * time.Millisecond
)

// Options configure a Writer. All are required.
type Options struct {
	Client      *cluster.Client
	Source      *cluster.Source
	Pool        *backend.Pool
	Replica     string
	TenantLabel string
	Logger      *slog.Logger
}

// Writer keeps status true.
type Writer struct {
	Options
	tally    *Tally
	queue    *queue
	work     wake.Signal
	complain rate.Sometimes

	mu        sync.Mutex
	leading   bool
	written   *entries.Written
	writtenAt time.Time
	// attempted holds the resource versions that a write has just been based
	// on. Until the watch brings the result, another could only conflict.
	attempted map[cluster.Key]string
}

// A change is a status to write, and the Events that follow it.
type change struct {
	object *metav1.ObjectMeta
	status any
	events []Event
}

// NewWriter returns a Writer that records what tally counts.
func NewWriter(tally *Tally, opts Options) *Writer {
	return &Writer{
		Options: opts, tally: tally, queue: newQueue(), work: wake.New(),
		complain: rate.Sometimes{Interval: 10 * time.Second}, attempted: map[cluster.Key]string{},
	}
}

// Wake says that the facts behind any status may have changed.
func (w *Writer) Wake() { w.work.Raise() }

// Recheck says that one object's status may be wrong.
func (w *Writer) Recheck(key cluster.Key) {
	tenant := key.Name
	if key.Kind != cluster.Tenant {
		tenant = ""
		if snapshot := w.Source.Snapshot(); snapshot != nil {
			if t := snapshot.Registrar(key.Namespace); t != nil {
				tenant = t.Name
			}
		}
	}
	w.queue.add(key, tenant)
}

// Written gives the leader the View that status is to describe. Status follows
// the entries, never the compile, so that Ready means that a request is checked.
func (w *Writer) Written(written entries.Written) {
	at := time.Now()
	time.AfterFunc(settle+3*written.View.Took, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if at.After(w.writtenAt) {
			w.written, w.writtenAt = &written, at
			w.Wake()
		}
	})
}

// current is nil on a replica that does not lead.
func (w *Writer) current() *entries.Written {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.leading {
		return nil
	}
	return w.written
}

func (w *Writer) setLeading(leading bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.leading = leading; !leading {
		// Nothing from this term may show up in the next.
		w.written, w.writtenAt = nil, time.Now().Add(settle)
	}
}

// Lead compares every status with what it should be, at each change until ctx ends.
func (w *Writer) Lead(ctx context.Context) {
	w.setLeading(true)
	defer w.setLeading(false)
	var (
		due      time.Time
		previous *cluster.View
		edited   = map[cluster.Key]bool{}
	)
	for w.work.Wait(ctx, due) {
		written, began := w.current(), time.Now()
		if written == nil {
			continue
		}
		noteEdits(edited, previous, written.View)
		previous, due = written.View, w.pass(written, edited, began)
		wake.Pause(ctx, max(minPause, 2*time.Since(began)))
	}
}

// noteEdits keeps the objects that were edited during this term and whose
// status has not been queued since, which may take several Views.
func noteEdits(edited map[cluster.Key]bool, previous, view *cluster.View) {
	if previous == nil || previous == view {
		return
	}
	maps.DeleteFunc(edited, func(key cluster.Key, _ bool) bool { return view.Objects[key].UID == "" })
	for key, compiled := range view.Objects {
		if previous.Objects[key].Version != compiled.Version {
			edited[key] = true
		}
	}
}

func (w *Writer) pass(written *entries.Written, edited map[cluster.Key]bool, now time.Time) (due time.Time) {
	for key := range written.View.Objects {
		c, next := w.evaluate(key, written, now)
		if due = wake.Earliest(due, next); c == nil {
			continue
		}
		if w.Recheck(key); edited[key] {
			w.queue.promote(key)
			delete(edited, key)
		}
	}
	return due
}

func (w *Writer) evaluate(key cluster.Key, written *entries.Written, now time.Time) (*change, time.Time) {
	switch {
	case key.Kind == cluster.Validator || key.Kind == cluster.Mutator:
		return w.registration(key, written, now)
	case written == nil:
		return nil, time.Time{}
	case key.Kind == cluster.Tenant:
		return w.tenant(key, written, now), time.Time{}
	case key.Kind == cluster.Exemption:
		return w.exemption(key, written.View, now), time.Time{}
	default:
		return w.breakGlass(key, written, now), time.Time{}
	}
}

// Run does the writing, on every replica, until ctx ends.
func (w *Writer) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for range workers {
		running.Go(func() {
			for key, ok := w.queue.take(ctx); ok; key, ok = w.queue.take(ctx) {
				w.write(ctx, key)
				w.queue.done(key)
			}
		})
	}
	for wake.Pause(ctx, tallyInterval) {
		for _, key := range w.tally.changed() {
			w.Recheck(key)
		}
	}
}

func (w *Writer) write(ctx context.Context, key cluster.Key) {
	c, _ := w.evaluate(key, w.current(), time.Now())
	if c == nil || !w.attempt(key, c.object.ResourceVersion) {
		return
	}
	writeCtx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := w.Client.WriteStatus(writeCtx, key, c.object.ResourceVersion, c.status)
	if err != nil {
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && ctx.Err() == nil {
			w.complain.Do(func() {
				w.Logger.Error("could not write a status; trying again", "kind", key.Kind, "namespace", key.Namespace, "name", key.Name, "error", err)
			})
			wake.Pause(ctx, 10*minPause)
		}
		return
	}
	for _, event := range c.events {
		w.Logger.Debug("status changed", "kind", key.Kind, "namespace", key.Namespace, "name", key.Name, "reason", event.Reason)
		// A namespace that is being deleted takes no Events, and needs none.
		if err := event.Record(writeCtx, w.Client, key.Kind, c.object, w.Replica); err != nil && ctx.Err() == nil && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			w.complain.Do(func() { w.Logger.Warn("could not record an Event", "reason", event.Reason, "error", err) })
		}
	}
}

// attempt says whether to write, and arranges another look in case it fails.
func (w *Writer) attempt(key cluster.Key, resourceVersion string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.attempted[key] == resourceVersion {
		return false
	}
	w.attempted[key] = resourceVersion
	time.AfterFunc(lookAgain, func() {
		w.mu.Lock()
		if w.attempted[key] == resourceVersion {
			delete(w.attempted, key)
		}
		w.mu.Unlock()
		w.Recheck(key)
	})
	return true
}
