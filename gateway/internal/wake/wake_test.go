package wake

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestWorkBacksOffUntilItSucceedsAndThenWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		s, began := New(), time.Now()
		time.AfterFunc(time.Minute, s.Raise)
		var seconds []int
		s.Work(ctx, time.Second, 3*time.Second, func() error {
			if seconds = append(seconds, int(time.Since(began).Seconds())); len(seconds) == 4 || len(seconds) == 6 {
				return nil
			}
			return errors.New("not yet")
		})
		if want := []int{0, 1, 3, 6, 60, 61}; !slices.Equal(seconds, want) {
			t.Errorf("it worked at %v, want %v", seconds, want)
		}
	})
}
