package statuswriter

import (
	"fmt"
	"testing"

	"github.com/usher-gateway/usher/gateway/internal/kube"
)

func key(parts ...any) kube.Key { return kube.Key{Name: fmt.Sprint(parts...)} }

// waits returns how many other keys are written before want. between runs before each.
func waits(t *testing.T, q *queue, want kube.Key, between func(i int)) int {
	t.Helper()
	for i := range 10000 {
		between(i)
		got, ok := q.pop()
		if q.done(got); !ok {
			break
		}
		if got == want {
			return i
		}
	}
	t.Fatalf("%v was never written", want)
	return 0
}

func TestFreshEditPassesTheBacklog(t *testing.T) {
	q := newQueue()
	for i := range 5000 {
		q.add(key(i), fmt.Sprint(i%500))
	}
	q.add(key("new"), "250")
	q.promote(key("new"))
	// Each write comes back as a change to check, and those must not bury it.
	if n := waits(t, q, key("new"), func(i int) { q.add(key("echo", i), "1") }); n > 1 {
		t.Errorf("a new key waited for %d", n)
	}
	q.promote(key(2500))
	if n := waits(t, q, key(2500), func(int) {}); n > 1 {
		t.Errorf("an edited key waited for %d", n)
	}
}

func TestOneTenantsChurnStarvesNobody(t *testing.T) {
	q := newQueue()
	for i := range 1000 {
		q.add(key(i), "noisy")
	}
	q.add(key("quiet"), "quiet")
	if n := waits(t, q, key("quiet"), func(i int) {
		q.add(key("more", i), "noisy")
		q.promote(key("more", i))
	}); n > 3 {
		t.Errorf("the quiet tenant waited for %d", n)
	}
}

func TestKeyHasOneWriterAndIsNotLost(t *testing.T) {
	q := newQueue()
	q.add(key("a"), "t")
	q.add(key("a"), "t")
	q.pop()
	q.add(key("a"), "t")
	if got, ok := q.pop(); ok {
		t.Fatalf("%v went to a second writer", got)
	}
	q.done(key("a"))
	if got, _ := q.pop(); got != key("a") {
		t.Fatal("a change during the write was lost")
	}
	if q.done(key("a")); len(q.items)+len(q.tenants)+len(q.writing)+q.rotation.Len()+q.byUrgency.Len() != 0 {
		t.Error("the empty queue holds something")
	}
}
