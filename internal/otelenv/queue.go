package otelenv

import (
	"context"
	"strconv"
	"sync/atomic"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// spanQueue is the SDK's batch processor with its losses counted. The SDK drops on a full
// queue without saying how many, so this admits no more spans than that queue can hold.
type spanQueue struct {
	sdktrace.SpanProcessor
	capacity int64
	pending  atomic.Int64
	dropped  atomic.Uint64
}

func newSpanQueue(exporter sdktrace.SpanExporter, onError func(error)) *spanQueue {
	capacity, err := strconv.Atoi(env("OTEL_BSP_MAX_QUEUE_SIZE"))
	if err != nil || capacity <= 0 {
		capacity = sdktrace.DefaultMaxQueueSize
	}
	q := &spanQueue{capacity: int64(capacity)}
	q.SpanProcessor = sdktrace.NewBatchSpanProcessor(countingExporter{exporter, q, onError}, sdktrace.WithMaxQueueSize(capacity))
	return q
}

func (q *spanQueue) OnEnd(span sdktrace.ReadOnlySpan) {
	if !span.SpanContext().IsSampled() {
		return
	}
	if q.pending.Add(1) > q.capacity {
		q.pending.Add(-1)
		q.dropped.Add(1)
		return
	}
	q.SpanProcessor.OnEnd(span)
}

type countingExporter struct {
	sdktrace.SpanExporter
	queue   *spanQueue
	onError func(error)
}

func (e countingExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	err := e.SpanExporter.ExportSpans(ctx, spans)
	e.queue.pending.Add(-int64(len(spans)))
	if err == nil {
		return nil
	}
	e.queue.dropped.Add(uint64(len(spans)))
	if e.onError == nil {
		return err
	}
	e.onError(err)
	return nil
}
