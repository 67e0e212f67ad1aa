package harness

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// Patience is how long a condition may take. It is generous, for loaded machines.
const Patience = time.Minute

// Eventually calls check until it returns nil, and fails the test with its last
// error after Patience.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 10 * time.Millisecond; ; pause = min(pause*3/2, 200*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still, after %s: %v", Patience, err)
		}
		time.Sleep(pause)
	}
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Contains fails the test, which goes on, unless text holds every wanted part.
func Contains(t testing.TB, text string, want ...string) {
	t.Helper()
	if err := Lacks(text, want...); err != nil {
		t.Error(err)
	}
}

// Lacks is Contains for use in Eventually: it returns an error that names the
// wanted parts that text does not hold.
func Lacks(text string, want ...string) error {
	var missing []string
	for _, part := range want {
		if !strings.Contains(text, part) {
			missing = append(missing, part)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("want %q in:\n%.4000s", missing, text)
	}
	return nil
}
