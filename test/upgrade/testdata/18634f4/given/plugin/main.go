// Command plugin is written on the release's SDK, and with its test uses all
// that the SDK exports. Never adapt it to a later SDK.
package main

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/usher-gateway/usher/plugins/sdk"
)

type params struct {
	Max int `json:"max" jsonschema:"The most keys that a ConfigMap may have."`
}

var _ sdk.Compiler = (*params)(nil)

func (p *params) Compile() error {
	if p.Max < 0 {
		return sdk.BadParam("max", "%d is negative", p.Max)
	}
	return nil
}

func keys(_ context.Context, r sdk.Request[corev1.ConfigMap], p params) (sdk.Result, error) {
	if r.IsUpdate() {
		old, err := r.OldObject()
		if err != nil || maps.Equal(old.Data, r.Object.Data) {
			return sdk.NotApplicable(), err
		}
	}
	var faults sdk.Violations
	for i, key := range slices.Sorted(maps.Keys(r.Object.Data)) {
		if i >= p.Max {
			faults.Add("too-many", "data["+key+"]", "is one key too many", "remove it")
		}
	}
	return faults.Result().WithWarning("%s/%s counted for %s", r.Tenant, r.Validator, r.Review.GetNamespace()).WithAuditAnnotation("counted", "yes"), nil
}

func stamp(_ context.Context, r sdk.Request[corev1.ConfigMap], _ sdk.NoParams) (sdk.Result, error) {
	if r.Object.Labels["stamped"] != "" {
		return sdk.Pass(), nil
	}
	return sdk.Pass().Set("metadata.labels[stamped]", "yes").Remove("data.draft").
		Append("metadata.finalizers", "example.com/last").Insert("metadata.finalizers", 0, "example.com/first"), nil
}

// errs fails for an object that is named fail.
func errs(_ context.Context, r sdk.Request[sdk.Undecoded], _ sdk.NoParams) (sdk.Result, error) {
	if r.Review.GetName() == "fail" {
		return sdk.Result{}, errors.New("it was asked to fail")
	}
	return sdk.Pass(), nil
}

func protected(_ context.Context, r sdk.Request[sdk.Undecoded], _ sdk.NoParams) (sdk.Result, error) {
	read := sdk.As[corev1.Pod, sdk.Undecoded]
	if r.Object == nil {
		read = sdk.OldAs[corev1.Pod, sdk.Undecoded]
	}
	pod, err := read(r)
	if err != nil || pod.Labels["protected"] == "" {
		return sdk.Pass(), err
	}
	return sdk.Deny("metadata.labels[protected]", "%s is protected", pod.Name).WithFix("remove the %s", "label").Incomplete(), nil
}

func checks() []sdk.Definition {
	pods := []sdk.Option{sdk.ForKinds(schema.GroupVersionKind{Kind: "Pod"}), sdk.OnDelete(), sdk.ReadsContainers()}
	return []sdk.Definition{
		sdk.Check("keys", keys, sdk.Description("Limits a ConfigMap's keys."), sdk.Inline()),
		sdk.Mutation("stamp", stamp),
		sdk.Check("errs", errs),
		sdk.Check("protected", protected, pods...),
	}
}

func main() { sdk.Main(checks()...) }
