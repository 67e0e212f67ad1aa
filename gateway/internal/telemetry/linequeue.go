package telemetry

import (
	"bytes"
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/wake"
)

// writePause separates two writes. The first line after a quiet spell goes out at once,
// and under load one system call carries many lines.
const writePause = 10 * time.Millisecond

// lineQueue passes whole lines to a writer that may be slow, blocked or broken, without ever
// waiting for it. It holds at most limit bytes, besides the batch being written.
type lineQueue struct {
	out     io.Writer
	limit   int
	dropped atomic.Uint64 // lines

	mu     sync.Mutex
	queued []byte
	closed bool

	work wake.Signal
	done chan struct{}
}

func newLineQueue(out io.Writer, limit int) *lineQueue {
	q := &lineQueue{out: out, limit: limit, work: wake.New(), done: make(chan struct{})}
	go q.run()
	return q
}

// Write queues one line, which ends in a newline, or drops it whole. It never fails.
func (q *lineQueue) Write(line []byte) (int, error) {
	q.mu.Lock()
	first := len(q.queued) == 0
	fits := !q.closed && len(q.queued)+len(line) <= q.limit
	if fits {
		q.queued = append(q.queued, line...)
	}
	q.mu.Unlock()
	if !fits {
		q.dropped.Add(1)
	} else if first {
		q.work.Raise()
	}
	return len(line), nil
}

func (q *lineQueue) run() {
	defer close(q.done)
	var batch []byte
	var torn bool // a failed write, on a full disk say, stopped inside a line
	for range q.work {
		q.mu.Lock()
		batch, q.queued = q.queued, batch[:0]
		closed := q.closed
		q.mu.Unlock()

		if len(batch) > 0 {
			if torn {
				_, err := q.out.Write([]byte{'\n'})
				torn = err != nil
			}
			written := 0
			if !torn {
				written, _ = q.out.Write(batch) // What is unwritten is counted; there is nowhere to report why.
				torn = written > 0 && batch[written-1] != '\n'
			}
			q.dropped.Add(uint64(bytes.Count(batch[written:], []byte{'\n'}))) //nolint:gosec // A count is never negative.
		}
		if closed {
			return
		}
		if cap(batch) > q.limit/4 && len(batch) < q.limit/64 {
			batch = nil // The writer has caught up, so free the memory that the backlog took.
		}
		time.Sleep(writePause)
	}
}

// close writes what is queued, for as long as ctx lasts.
func (q *lineQueue) close(ctx context.Context) error {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.work.Raise()
	select {
	case <-q.done:
		return nil
	case <-ctx.Done():
	}
	// Another queue may have used up the time. A healthy one needs only a moment more.
	select {
	case <-q.done:
		return nil
	case <-time.After(10 * writePause):
		return ctx.Err()
	}
}
