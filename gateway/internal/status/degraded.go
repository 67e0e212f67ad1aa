package status

import (
	"cmp"
	"fmt"
	"math/bits"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

const (
	maxRecentCalls = 10
	minCalls       = 3

	// A replica that sees failures reports them again after refreshAfter. The
	// others leave a report alone for reportLasts, so that replicas that disagree
	// do not fight, and a replica that is gone does not have the last word.
	refreshAfter = 15 * time.Second
	reportLasts  = 30 * time.Second

	reasonHealthy = "CallsSucceed"
)

// recentCalls is one replica's memory of a validator's last calls.
type recentCalls struct {
	failures uint16 // a bit a call, the newest lowest
	calls    int
	// failure is the latest, and failedAt its time.
	failure  verdict.Failure
	failedAt time.Time
}

func (c *recentCalls) add(failure *verdict.Failure, now time.Time) {
	c.failures = c.failures << 1 & (1<<maxRecentCalls - 1)
	c.calls = min(c.calls+1, maxRecentCalls)
	if failure != nil {
		c.failures |= 1
		c.failure, c.failedAt = *failure, now
	}
}

func (c *recentCalls) failed() int { return bits.OnesCount16(c.failures) }

// failing says that more than half of the calls failed, and lately.
func (c *recentCalls) failing(now time.Time) bool {
	return c.calls >= minCalls && 2*c.failed() > c.calls && now.Sub(c.failedAt) < refreshAfter
}

// healthy says that at most a quarter failed. Between the two, Degraded stays as it is.
func (c *recentCalls) healthy() bool { return c.calls >= minCalls && 4*c.failed() <= c.calls }

func notDegraded() metav1.Condition {
	return condition(v1alpha1.ConditionDegraded, false, reasonHealthy, "no replica has seen most of its recent calls fail")
}

// degrade sets or clears Degraded, by what this replica has seen. With no calls
// it stays as it is: silence is not recovery.
func degrade(status *v1alpha1.RegistrationStatus, c *recentCalls, replica string, now time.Time) {
	if meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionDegraded) {
		report := cmp.Or(status.DegradedBy, &v1alpha1.DegradedBy{})
		switch age := now.Sub(report.Time.Time); {
		case report.Replica != replica && age < reportLasts:
			return
		case c.healthy():
			status.Conditions, status.DegradedBy = set(status.Conditions, status.ObservedGeneration, now, notDegraded()), nil
			return
		case age < refreshAfter:
			return
		}
	}
	if c.failing(now) {
		at := now.UTC().Truncate(time.Second)
		message := fmt.Sprintf("%d of the last %d calls failed on replica %s as of %s; the latest: %s", c.failed(), c.calls, replica, at.Format(time.RFC3339), c.failure.Message)
		status.Conditions = set(status.Conditions, status.ObservedGeneration, now, condition(v1alpha1.ConditionDegraded, true, cmp.Or(c.failure.Kind.Reason(), "Failing"), message))
		status.DegradedBy = &v1alpha1.DegradedBy{Replica: replica, Time: metav1.NewTime(at)}
	}
}
