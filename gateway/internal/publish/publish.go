// Package publish carries news from one part of a replica to the next, so that
// a part knows what it reads and never who reads it. It imports only the
// standard library.
//
// Subscribe while the parts are being made, before any is started. A subscriber
// runs on the publisher's goroutine and must not block: most raise a wake.Signal.
package publish

import (
	"sync"
	"sync/atomic"
)

// Changes says that something has changed. Its zero value is ready.
type Changes struct{ subscribers []func() }

// Subscribe has changed called after each change.
func (c *Changes) Subscribe(changed func()) { c.subscribers = append(c.subscribers, changed) }

// Notify tells the subscribers of a change.
func (c *Changes) Notify() {
	for _, changed := range c.subscribers {
		changed()
	}
}

// Feed hands each event to its subscribers. Its zero value is ready.
type Feed[T any] struct{ subscribers []func(T) }

// Subscribe has receive called with each event.
func (f *Feed[T]) Subscribe(receive func(T)) { f.subscribers = append(f.subscribers, receive) }

// Publish hands an event to the subscribers.
func (f *Feed[T]) Publish(event T) {
	for _, receive := range f.subscribers {
		receive(event)
	}
}

// Value holds the latest of a series of immutable values.
type Value[T any] struct {
	Changes
	latest atomic.Pointer[T]
	first  sync.Once
	ready  chan struct{}
}

// NewValue returns a Value that holds nil.
func NewValue[T any]() *Value[T] { return &Value[T]{ready: make(chan struct{})} }

// Load returns the latest value, or nil before the first. It never blocks.
func (v *Value[T]) Load() *T { return v.latest.Load() }

// Ready is closed once a value has been published.
func (v *Value[T]) Ready() <-chan struct{} { return v.ready }

// Publish replaces the value, and then tells the subscribers.
func (v *Value[T]) Publish(value *T) {
	v.latest.Store(value)
	v.first.Do(func() { close(v.ready) })
	v.Notify()
}
