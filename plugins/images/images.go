// Package images restricts where container images come from and how they are
// pinned. It imports the SDK, distribution/reference and a JSON decoder.
package images

import (
	"context"
	"fmt"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/usher-gateway/usher/plugins/internal/fieldpath"
	"github.com/usher-gateway/usher/plugins/internal/object"
	"github.com/usher-gateway/usher/plugins/sdk"
)

// Check returns the images check.
func Check() sdk.Definition {
	return sdk.Check("images", newChecker().check,
		sdk.Description("Restricts the registries, tags and digests of images."), sdk.ReadsContainers(), sdk.Inline())
}

// podSpec is the little of a pod that names images.
type podSpec struct {
	InitContainers      []container `json:"initContainers"`
	Containers          []container `json:"containers"`
	EphemeralContainers []container `json:"ephemeralContainers"`
	Volumes             []struct {
		Image *struct {
			Reference string `json:"reference"`
		} `json:"image"`
	} `json:"volumes"`
}

type container struct {
	Image string `json:"image"`
}

type pod struct {
	Spec podSpec `json:"spec"`
}

// UnmarshalJSON passes over the Pod once, and like the SDK's decoder is case-sensitive.
func (p *pod) UnmarshalJSON(data []byte) error {
	type plain pod
	return jsonv2.Unmarshal(data, (*plain)(p), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func (c checker) check(_ context.Context, r sdk.Request[sdk.Undecoded], p params) (sdk.Result, error) {
	// Pods are most of the traffic, and a typed decode skips all else in them.
	if object.IsPod(r.Review) && len(p.PodSpecPaths)+len(p.ImagePaths) == 0 {
		pod, err := sdk.As[pod](r)
		if err != nil {
			return sdk.Result{}, err
		}
		return c.judgePod(nil, &p, "spec", &pod.Spec).Result(), nil
	}
	// A path could lead into a Secret's data, and messages quote what it finds.
	if object.IsSecret(r.Review) || object.IsStandIn(r.Review) {
		return sdk.NotApplicable(), nil
	}
	root, err := sdk.As[map[string]any](r)
	if err != nil {
		return sdk.Result{}, err
	}
	pods, err := object.Pods(r.Review.GetKind(), *root, p.rules.podSpecPaths)
	if err != nil {
		return sdk.Result{}, err
	}
	var found sdk.Violations
	for _, pod := range pods {
		spec, err := object.Convert[podSpec](pod.Spec, pod.Field)
		if err != nil {
			return sdk.Result{}, err
		}
		found = c.judgePod(found, &p, pod.Field, spec)
	}
	applies := len(pods) > 0
	for _, path := range p.rules.imagePaths {
		matches, err := path.Find(*root)
		if err != nil {
			return sdk.Result{}, object.Unreadable(r.Review.GetKind(), err)
		}
		for _, m := range matches {
			text, ok := m.Value.(string)
			if !ok {
				return sdk.Result{}, object.Unreadable(r.Review.GetKind(), fmt.Errorf("%s is not a string", m.Field))
			}
			found, applies = c.judge(found, &p, text, func() string { return m.Field }), true
		}
	}
	if !applies {
		return sdk.NotApplicable(), nil
	}
	return found.Result(), nil
}

func (c checker) judgePod(found sdk.Violations, p *params, field string, spec *podSpec) sdk.Violations {
	for _, list := range [...]struct {
		name       string
		containers []container
	}{{".initContainers", spec.InitContainers}, {".containers", spec.Containers}, {".ephemeralContainers", spec.EphemeralContainers}} {
		for i, each := range list.containers {
			found = c.judge(found, p, each.Image, func() string { return fieldpath.Index(field+list.name, i) + ".image" })
		}
	}
	for i, v := range spec.Volumes {
		if v.Image != nil {
			found = c.judge(found, p, v.Image.Reference, func() string { return fieldpath.Index(field+".volumes", i) + ".image.reference" })
		}
	}
	return found
}

// judge takes the field as a function, so that a good image builds no string.
func (c checker) judge(found sdk.Violations, p *params, text string, field func() string) sdk.Violations {
	i := c.parse(text)
	if i == nil {
		found.Add("reference", field(), object.Quote(text)+" is not a valid image reference", "write it like registry.example.com/team/app:1.2.3")
		return found
	}
	if anyMatches(p.rules.exempt, i) {
		return found
	}
	if len(p.rules.allowed) > 0 && !anyMatches(p.rules.allowed, i) {
		found.Add("registry", field(), i.name+p.rules.notAllowed, p.rules.useAllowed)
	}
	if tag := i.pulledTag(); slices.Contains(p.ForbiddenTags, tag) {
		message := i.name + " has the forbidden tag " + tag
		if i.tag == "" {
			message = i.name + " has no tag, which means the forbidden tag latest"
		}
		found.Add("tag", field(), message, "use a fixed version or a digest")
	}
	if p.RequireDigest && i.digest == "" {
		found.Add("digest", field(), i.name+" is not pinned by digest", "add @sha256:<digest> to the image")
	}
	return found
}
