package server

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestPartsStartWhenReadyAndOutliveTheLastReview(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		events := make(chan string, 10)
		job := func(name string, drain time.Duration) func(context.Context) error {
			return func(ctx context.Context) error {
				events <- name + " starts"
				<-ctx.Done()
				time.Sleep(drain)
				events <- name + " stops"
				return nil
			}
		}
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		loaded, never := make(chan struct{}), make(chan struct{})
		time.AfterFunc(time.Second, func() { close(loaded) })

		err := runParts(ctx,
			part{start: job("watch", 0), needs: after(loaded)},
			part{start: job("edge", time.Second), stopsFirst: true},
			part{start: job("unready", 0), needs: after(loaded, never), stopsFirst: true})
		close(events)
		var got []string
		for event := range events {
			got = append(got, event)
		}
		if want := []string{"edge starts", "watch starts", "edge stops", "watch stops"}; err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	})
}

func TestAPartThatFailsStopsTheOthers(t *testing.T) {
	failure := errors.New("no rights")
	wait := func(ctx context.Context) error { <-ctx.Done(); return nil }
	err := runParts(t.Context(), part{start: wait}, part{start: wait, stopsFirst: true}, part{start: func(context.Context) error { return failure }})
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}
