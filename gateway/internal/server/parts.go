package server

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A part is one long-running job of a replica. All have the same life cycle.
type part struct {
	// start blocks until its context ends, or its job is done. An error stops the replica.
	start func(context.Context) error
	// needs holds the part back until each of these is closed.
	needs []<-chan struct{}
	// stopsFirst ends the part as soon as the replica is told to stop. The others
	// run until those have returned, so the last review still has all that it needs.
	stopsFirst bool
}

func after(needs ...<-chan struct{}) []<-chan struct{} { return needs }

// runParts runs the parts until ctx ends or one fails, and returns once all have.
func runParts(ctx context.Context, parts ...part) error {
	group, alive := errgroup.WithContext(context.WithoutCancel(ctx))
	alive, end := context.WithCancel(alive)
	defer end()
	serving, stop := context.WithCancel(alive)
	defer stop()
	defer context.AfterFunc(ctx, stop)()

	var first sync.WaitGroup
	for _, p := range parts {
		ctx, done := alive, func() {}
		if p.stopsFirst {
			first.Add(1)
			ctx, done = serving, first.Done
		}
		group.Go(func() error {
			defer done()
			for _, ready := range p.needs {
				select {
				case <-ready:
				case <-ctx.Done():
					return nil
				}
			}
			return p.start(ctx)
		})
	}
	<-serving.Done()
	first.Wait()
	end()
	return group.Wait()
}
