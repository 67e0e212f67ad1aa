package publish

import (
	"slices"
	"testing"
)

func TestASubscriberFindsTheNewValue(t *testing.T) {
	v := NewValue[int]()
	var seen []int
	v.Subscribe(func() { seen = append(seen, *v.Load()) })
	select {
	case <-v.Ready():
		t.Fatal("it is ready with no value")
	default:
	}
	v.Publish(new(1))
	v.Publish(new(2))
	if <-v.Ready(); !slices.Equal(seen, []int{1, 2}) {
		t.Errorf("saw %v", seen)
	}
}
