package status

import (
	"cmp"
	"fmt"
	"math/bits"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

const (
	windowCalls = 10
	minCalls    = 3

	// A replica that sees failures says so again after refreshAfter, and the
	// others leave its word alone for claimLasts. So replicas that disagree do
	// not fight, and a replica that is gone does not have the last word.
	refreshAfter = 15 * time.Second
	claimLasts   = 30 * time.Second

	reasonHealthy = "CallsSucceed"
)

// window is one replica's memory of a validator's last calls.
type window struct {
	failures uint16 // a bit a call, the newest lowest
	calls    int
	// failure is the latest, and failedAt its time.
	failure  verdict.Failure
	failedAt time.Time
}

func (w *window) add(failure *verdict.Failure, now time.Time) {
	w.failures = w.failures << 1 & (1<<windowCalls - 1)
	w.calls = min(w.calls+1, windowCalls)
	if failure != nil {
		w.failures |= 1
		w.failure, w.failedAt = *failure, now
	}
}

func (w *window) failed() int { return bits.OnesCount16(w.failures) }

// Between failing and healthy lies a band in which the condition stays as it is.
func (w *window) failing(now time.Time) bool {
	return w.calls >= minCalls && 2*w.failed() > w.calls && now.Sub(w.failedAt) < refreshAfter
}

func (w *window) healthy() bool { return w.calls >= minCalls && 4*w.failed() <= w.calls }

var claimPattern = regexp.MustCompile(`^\d+ of the last \d+ calls failed on replica (\S+) as of (\S+);`)

// claim reads who recorded a Degraded condition, and when.
func claim(message string) (replica string, at time.Time) {
	if m := claimPattern.FindStringSubmatch(message); m != nil {
		at, _ = time.Parse(time.RFC3339, m[2]) // The zero time is a claim long over.
		return m[1], at
	}
	return "", time.Time{}
}

// reasonOf spells a kind, such as plugin_error, as reasons are: PluginError.
func reasonOf(kind verdict.Kind) string {
	var reason strings.Builder
	for word := range strings.FieldsFuncSeq(string(kind), func(r rune) bool { return r == '_' }) {
		reason.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return cmp.Or(reason.String(), "Failing")
}

func notDegraded() metav1.Condition {
	return condition(v1alpha1.ConditionDegraded, false, reasonHealthy, "no replica has seen most of its recent calls fail")
}

// degrade returns what Degraded should be, given what this replica has seen.
// With no calls it stays as it is: silence is not recovery.
func degrade(current metav1.Condition, w *window, replica string, now time.Time) metav1.Condition {
	if current.Status == metav1.ConditionTrue {
		owner, at := claim(current.Message)
		switch age := now.Sub(at); {
		case owner != replica && age < claimLasts:
			return current
		case w.healthy():
			return notDegraded()
		case age < refreshAfter:
			return current
		}
	}
	if !w.failing(now) {
		return current
	}
	return condition(v1alpha1.ConditionDegraded, true, reasonOf(w.failure.Kind), fmt.Sprintf("%d of the last %d calls failed on replica %s as of %s; the latest: %s",
		w.failed(), w.calls, replica, now.UTC().Format(time.RFC3339), w.failure.Message))
}
