// Package cache is a map of bounded size for things that are costly to parse.
// It imports only the standard library.
package cache

import "sync"

// Cache holds values up to a total weight. It evicts at random, so that a read
// needs no exclusive lock and a working set a little too large still hits.
type Cache[V any] struct {
	mu      sync.RWMutex
	entries map[string]entry[V]
	weight  int
	limit   int
}

type entry[V any] struct {
	value  V
	weight int
}

// New returns a cache whose entries weigh at most limit in all.
func New[V any](limit int) *Cache[V] {
	return &Cache[V]{entries: map[string]entry[V]{}, limit: limit}
}

// Get returns the value of key, if the cache still has it.
func (c *Cache[V]) Get(key string) (V, bool) {
	c.mu.RLock()
	e, ok := c.entries[key]
	c.mu.RUnlock()
	return e.value, ok
}

// Put stores a value, unless it alone is above the limit.
func (c *Cache[V]) Put(key string, value V, weight int) {
	if weight > c.limit {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.weight += weight - c.entries[key].weight
	delete(c.entries, key)
	for victim, e := range c.entries {
		if c.weight <= c.limit {
			break
		}
		c.weight -= e.weight
		delete(c.entries, victim)
	}
	c.entries[key] = entry[V]{value, weight}
}
