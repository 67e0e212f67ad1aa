package policy

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

const everywhere = 100

// RolloutRevision identifies a rollout's steps. A status with another revision
// belongs to an earlier rollout.
func RolloutRevision(rollout *v1alpha1.Rollout) string {
	if rollout == nil {
		return ""
	}
	return digestOf(rollout.Steps)[:16]
}

// RolloutPercent is the share of namespaces that enforce. Status gives only the
// step; the percentage always comes from the spec.
func RolloutPercent(rollout *v1alpha1.Rollout, status *v1alpha1.RolloutStatus) int32 {
	if rollout == nil {
		return everywhere
	}
	step := 0
	if status != nil && status.Revision == RolloutRevision(rollout) {
		step = max(0, int(status.Step))
	}
	if step >= len(rollout.Steps) {
		return everywhere
	}
	return rollout.Steps[step].Percent
}

func checkRollout(f *faults, rollout *v1alpha1.Rollout) {
	if rollout == nil {
		return
	}
	for i := 1; i < len(rollout.Steps); i++ {
		if before, step := rollout.Steps[i-1], rollout.Steps[i]; step.Percent < before.Percent {
			f.add(fmt.Sprintf("spec.rollout.steps[%d].percent", i), "%d is below the %d of the step before; a rollout only grows", step.Percent, before.Percent)
		}
	}
}

// EnforcesIn says whether the rollout has reached a namespace, or with "" the
// cluster-scoped objects. A namespace's place in the queue depends on nothing
// but the two names, so every replica agrees and a larger share holds a smaller one.
func (v *Validator) EnforcesIn(namespace string) bool {
	if v.Percent >= everywhere || namespace == "" {
		return v.Percent >= everywhere
	}
	sum := sha256.Sum256([]byte(v.ID + "/" + namespace))
	return int64(binary.BigEndian.Uint32(sum[:])%everywhere) < int64(v.Percent)
}
