package podsecurity

import (
	"cmp"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/usher-gateway/usher/plugins/internal/fieldpath"
	"github.com/usher-gateway/usher/plugins/internal/param"
	"github.com/usher-gateway/usher/plugins/sdk"
)

type params struct {
	Level        string   `json:"level" jsonschema:"privileged, baseline or restricted."`
	Version      string   `json:"version,omitempty" jsonschema:"The standard's version, such as v1.33, or latest (the default)."`
	PodSpecPaths []string `json:"podSpecPaths,omitempty" jsonschema:"More paths of pod specs, such as spec.workers[*].template.spec."`

	controls     []control
	podSpecPaths []fieldpath.Path
}

// control is one rule of the standard, in the chosen version.
type control struct {
	id    string
	check policy.CheckPodFn
}

// Compile implements sdk.Compiler.
func (p *params) Compile() error {
	level, badLevel := api.ParseLevel(p.Level)
	if badLevel != nil {
		badLevel = sdk.BadParam("level", "must be privileged, baseline or restricted, not %q", p.Level)
	}
	version, badVersion := api.ParseVersion(cmp.Or(p.Version, "latest"))
	if badVersion != nil {
		badVersion = sdk.BadParam("version", "must be latest or like v1.33, not %q", p.Version)
	}
	var err error
	p.podSpecPaths, err = param.Each("podSpecPaths", p.PodSpecPaths, fieldpath.Parse)
	if err = errors.Join(badLevel, badVersion, err); err != nil {
		return err
	}
	p.controls, err = controlsOf(api.LevelVersion{Level: level, Version: version})
	return err
}

// controlsOf learns which rules the library runs at a level and version by
// watching it judge an empty pod, since its results do not name their rule.
func controlsOf(standard api.LevelVersion) ([]control, error) {
	var controls []control
	checks := policy.DefaultChecks()
	for _, c := range checks {
		for i, v := range c.Versions {
			c.Versions[i].CheckPod = func(*metav1.ObjectMeta, *corev1.PodSpec) policy.CheckResult {
				controls = append(controls, control{string(c.ID), v.CheckPod})
				return policy.CheckResult{Allowed: true}
			}
		}
	}
	evaluator, err := policy.NewEvaluator(checks, nil)
	if err != nil {
		return nil, err
	}
	evaluator.EvaluatePod(standard, &metav1.ObjectMeta{}, &corev1.PodSpec{})
	return controls, nil
}
