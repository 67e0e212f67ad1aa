package status

import (
	"container/list"
	"context"
	"sync"

	"github.com/usher-gateway/usher/gateway/internal/cluster"
	"github.com/usher-gateway/usher/gateway/internal/cluster/wake"
)

// queue orders status writes. It takes in turn the last key promoted, so that a
// fresh edit does not wait for a backlog, and the next tenant's oldest, so that
// one tenant's stream of edits starves nobody. A key has one writer at a time.
type queue struct {
	ready wake.Signal

	mu         sync.Mutex
	items      map[cluster.Key]*item
	byUrgency  list.List // of *item, the most urgent last
	turns      list.List // of *lane
	lanes      map[string]*lane
	urgentTurn bool
	writing    map[cluster.Key]*string // the tenant, if added again meanwhile
}

type lane struct {
	tenant string
	items  list.List
	turn   *list.Element
}

type item struct {
	key               cluster.Key
	lane              *lane
	inUrgency, inLane *list.Element
}

func newQueue() *queue {
	return &queue{ready: wake.New(), items: map[cluster.Key]*item{}, lanes: map[string]*lane{}, writing: map[cluster.Key]*string{}}
}

func (q *queue) add(key cluster.Key, tenant string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if _, busy := q.writing[key]; busy {
		q.writing[key] = &tenant
		return
	}
	if q.items[key] != nil {
		return
	}
	l := q.lanes[tenant]
	if l == nil {
		l = &lane{tenant: tenant}
		l.turn, q.lanes[tenant] = q.turns.PushBack(l), l
	}
	it := &item{key: key, lane: l}
	it.inUrgency, it.inLane, q.items[key] = q.byUrgency.PushFront(it), l.items.PushBack(it), it
	q.ready.Raise()
}

// promote makes a key the most urgent, if it is waiting.
func (q *queue) promote(key cluster.Key) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if it := q.items[key]; it != nil {
		q.byUrgency.MoveToBack(it.inUrgency)
	}
}

// take waits for a key, which the caller must pass to done.
func (q *queue) take(ctx context.Context) (cluster.Key, bool) {
	for ctx.Err() == nil {
		if key, ok := q.pop(); ok {
			return key, true
		}
		select {
		case <-q.ready:
		case <-ctx.Done():
		}
	}
	return cluster.Key{}, false
}

func (q *queue) pop() (cluster.Key, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.items) == 0 {
		return cluster.Key{}, false
	}
	element := q.byUrgency.Back()
	if q.urgentTurn = !q.urgentTurn; !q.urgentTurn {
		l, _ := q.turns.Front().Value.(*lane)
		q.turns.MoveToBack(l.turn)
		element = l.items.Front()
	}
	it, _ := element.Value.(*item)
	q.byUrgency.Remove(it.inUrgency)
	if it.lane.items.Remove(it.inLane); it.lane.items.Len() == 0 {
		q.turns.Remove(it.lane.turn)
		delete(q.lanes, it.lane.tenant)
	}
	delete(q.items, it.key)
	q.writing[it.key] = nil
	if len(q.items) > 0 {
		q.ready.Raise()
	}
	return it.key, true
}

func (q *queue) done(key cluster.Key) {
	q.mu.Lock()
	again := q.writing[key]
	delete(q.writing, key)
	q.mu.Unlock()
	if again != nil {
		q.add(key, *again)
	}
}
