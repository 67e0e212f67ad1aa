package sidecar

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/usher-gateway/usher/plugins/internal/fieldpath"
	"github.com/usher-gateway/usher/plugins/internal/param"
	"github.com/usher-gateway/usher/plugins/sdk"
)

type params struct {
	Containers     []corev1.Container `json:"containers,omitempty" jsonschema:"Containers to add after the pod's own."`
	InitContainers []corev1.Container `json:"initContainers,omitempty" jsonschema:"Init containers to add before the pod's own. One with restartPolicy Always is a native sidecar."`
	Volumes        []corev1.Volume    `json:"volumes,omitempty" jsonschema:"Volumes to add."`
	PodSpecPaths   []string           `json:"podSpecPaths,omitempty" jsonschema:"More paths of pod specs, such as spec.workers[*].template.spec."`

	podSpecPaths []fieldpath.Path
}

// Compile implements sdk.Compiler.
func (p *params) Compile() (err error) {
	p.podSpecPaths, err = param.Each("podSpecPaths", p.PodSpecPaths, fieldpath.Parse)
	containers, volumes := map[string]bool{}, map[string]bool{}
	errs := []error{err, checkContainers("containers", p.Containers, containers), checkContainers("initContainers", p.InitContainers, containers)}
	for i, v := range p.Volumes {
		errs = append(errs, checkName(fieldpath.Index("volumes", i), v.Name, volumes))
	}
	if len(containers)+len(volumes) == 0 {
		errs = append(errs, sdk.BadParam("", "nothing to inject: give containers, initContainers or volumes"))
	}
	return errors.Join(errs...)
}

func checkContainers(field string, containers []corev1.Container, taken map[string]bool) error {
	var errs []error
	for i, c := range containers {
		errs = append(errs, checkName(fieldpath.Index(field, i), c.Name, taken))
		if c.Image == "" {
			errs = append(errs, sdk.BadParam(fieldpath.Index(field, i)+".image", "is required"))
		}
	}
	return errors.Join(errs...)
}

func checkName(field, name string, taken map[string]bool) error {
	repeated := taken[name]
	taken[name] = true
	switch {
	case name == "":
		return sdk.BadParam(field+".name", "is required")
	case repeated:
		return sdk.BadParam(field+".name", "%q is used twice", name)
	case len(validation.IsDNS1123Label(name)) > 0:
		return sdk.BadParam(field+".name", "%q is not a valid name: use at most 63 lower-case letters, digits and inner hyphens", name)
	}
	return nil
}
