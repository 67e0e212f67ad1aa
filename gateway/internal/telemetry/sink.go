package telemetry

import (
	"bytes"
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// sinkPause separates two writes. The first line after a quiet spell goes out at once,
// and under load one system call carries many lines.
const sinkPause = 10 * time.Millisecond

// sink passes whole lines to a writer that may be slow, blocked or broken, without ever
// waiting for it. It holds at most limit bytes, besides the batch being written.
type sink struct {
	out     io.Writer
	limit   int
	dropped atomic.Uint64 // lines

	mu     sync.Mutex
	queued []byte
	closed bool

	wake chan struct{}
	done chan struct{}
}

func newSink(out io.Writer, limit int) *sink {
	s := &sink{out: out, limit: limit, wake: make(chan struct{}, 1), done: make(chan struct{})}
	go s.run()
	return s
}

// Write queues one line, which ends in a newline, or drops it whole. It never fails.
func (s *sink) Write(line []byte) (int, error) {
	s.mu.Lock()
	first := len(s.queued) == 0
	fits := !s.closed && len(s.queued)+len(line) <= s.limit
	if fits {
		s.queued = append(s.queued, line...)
	}
	s.mu.Unlock()
	if !fits {
		s.dropped.Add(1)
	} else if first {
		s.signal()
	}
	return len(line), nil
}

func (s *sink) signal() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *sink) run() {
	defer close(s.done)
	var batch []byte
	var torn bool // a failed write, on a full disk say, stopped inside a line
	for range s.wake {
		s.mu.Lock()
		batch, s.queued = s.queued, batch[:0]
		closed := s.closed
		s.mu.Unlock()

		if len(batch) > 0 {
			if torn {
				_, err := s.out.Write([]byte{'\n'})
				torn = err != nil
			}
			written := 0
			if !torn {
				written, _ = s.out.Write(batch) // What is unwritten is counted; there is nowhere to report why.
				torn = written > 0 && batch[written-1] != '\n'
			}
			s.dropped.Add(uint64(bytes.Count(batch[written:], []byte{'\n'}))) //nolint:gosec // A count is never negative.
		}
		if closed {
			return
		}
		if cap(batch) > s.limit/4 && len(batch) < s.limit/64 {
			batch = nil // A stall is over: give back what it took.
		}
		time.Sleep(sinkPause)
	}
}

// close writes what is queued, for as long as ctx lasts.
func (s *sink) close(ctx context.Context) error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.signal()
	select {
	case <-s.done:
		return nil
	case <-ctx.Done():
	}
	// Another sink may have used up the time. A healthy one needs only a moment more.
	select {
	case <-s.done:
		return nil
	case <-time.After(10 * sinkPause):
		return ctx.Err()
	}
}
