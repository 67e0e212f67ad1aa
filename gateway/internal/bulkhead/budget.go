package bulkhead

import (
	"context"
	"math"
)

// Budget bounds the bytes of all the requests in flight on a replica.
type Budget struct{ bulkhead *bulkhead }

// NewBudget returns a Budget of maxBytes, shared fairly among owners.
func NewBudget(maxBytes int64) *Budget {
	return &Budget{newBulkhead(limits{load: load{calls: math.MaxInt32, bytes: maxBytes}, shared: true})}
}

// Acquire takes room for a request, or refuses at once: a request that waited
// would hold the very memory that is short. Call release once.
func (b *Budget) Acquire(owner string, bytes int64) (release func(), ok bool) {
	return b.bulkhead.acquire(context.Background(), owner, bytes, 0)
}

// Usage is what the Budget holds. It has no bound on calls.
func (b *Budget) Usage() Usage {
	u := b.bulkhead.usage()
	u.MaxCalls = 0
	return u
}
