package statuswriter

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/kube"
	"github.com/usher-gateway/usher/gateway/internal/wake"
)

// queue orders status writes. It alternates between two picks: the key that was
// promoted last, so that a fresh edit does not wait for a backlog, and the oldest
// key of the next tenant, so that one tenant's stream of edits starves nobody.
// A key has one writer at a time.
type queue struct {
	ready wake.Signal

	mu         sync.Mutex
	items      map[kube.Key]*item
	byUrgency  list.List // of *item, the most urgent last
	rotation   list.List // of *tenantQueue
	tenants    map[string]*tenantQueue
	tookUrgent bool
	writing    map[kube.Key]*string // the tenant, if added again meanwhile
}

// tenantQueue holds the items of one tenant, oldest first.
type tenantQueue struct {
	tenant     string
	items      list.List
	inRotation *list.Element
}

type item struct {
	key                 kube.Key
	owner               *tenantQueue
	inUrgency, inTenant *list.Element
}

func newQueue() *queue {
	return &queue{ready: wake.New(), items: map[kube.Key]*item{}, tenants: map[string]*tenantQueue{}, writing: map[kube.Key]*string{}}
}

func (q *queue) add(key kube.Key, tenant string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if _, busy := q.writing[key]; busy {
		q.writing[key] = &tenant
		return
	}
	if q.items[key] != nil {
		return
	}
	l := q.tenants[tenant]
	if l == nil {
		l = &tenantQueue{tenant: tenant}
		l.inRotation, q.tenants[tenant] = q.rotation.PushBack(l), l
	}
	it := &item{key: key, owner: l}
	it.inUrgency, it.inTenant, q.items[key] = q.byUrgency.PushFront(it), l.items.PushBack(it), it
	q.ready.Raise()
}

// promote makes a key the most urgent, if it is waiting.
func (q *queue) promote(key kube.Key) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if it := q.items[key]; it != nil {
		q.byUrgency.MoveToBack(it.inUrgency)
	}
}

// take waits for a key, which the caller must pass to done.
func (q *queue) take(ctx context.Context) (kube.Key, bool) {
	for ctx.Err() == nil {
		if key, ok := q.pop(); ok {
			return key, true
		}
		q.ready.Wait(ctx, time.Time{})
	}
	return kube.Key{}, false
}

func (q *queue) pop() (kube.Key, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.items) == 0 {
		return kube.Key{}, false
	}
	element := q.byUrgency.Back()
	if q.tookUrgent = !q.tookUrgent; !q.tookUrgent {
		l, _ := q.rotation.Front().Value.(*tenantQueue)
		q.rotation.MoveToBack(l.inRotation)
		element = l.items.Front()
	}
	it, _ := element.Value.(*item)
	q.byUrgency.Remove(it.inUrgency)
	if it.owner.items.Remove(it.inTenant); it.owner.items.Len() == 0 {
		q.rotation.Remove(it.owner.inRotation)
		delete(q.tenants, it.owner.tenant)
	}
	delete(q.items, it.key)
	q.writing[it.key] = nil
	if len(q.items) > 0 {
		q.ready.Raise()
	}
	return it.key, true
}

func (q *queue) done(key kube.Key) {
	q.mu.Lock()
	again := q.writing[key]
	delete(q.writing, key)
	q.mu.Unlock()
	if again != nil {
		q.add(key, *again)
	}
}
