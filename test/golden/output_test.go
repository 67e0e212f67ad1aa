package golden

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

// The fields of a status that are pinned. A field that is added to the API
// stays out of the golden files until it is listed here.
var (
	statusFields  = []string{"observedGeneration", "tenant", "validators", "warnings", "rollout", "conditions", "acceptedSpec"}
	rolloutFields = []string{"revision", "step", "percent", "stepStartedAt", "halted", "haltedGeneration", "message"}
)

var (
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)
	// certificates is PEM in base64, which starts with "-----BEGIN".
	certificates = regexp.MustCompile(`LS0tLS1CRUdJTi[A-Za-z0-9+/=]+`)
)

// document is one object of an output, as YAML.
type document string

func admissionObjects(name string, kinds ...string) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, kind := range kinds {
		objects = append(objects, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": map[string]any{"name": name},
		}})
	}
	return objects
}

func webhookConfigurations() []*unstructured.Unstructured {
	return admissionObjects("usher", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration")
}

func labelGuard() []*unstructured.Unstructured {
	return admissionObjects("usher-label-guard", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")
}

// written reads the parts of the gateway's work that a case shows. It fails
// while a status is behind its spec, whether or not statuses are shown.
func (c *cluster) written(ctx context.Context, show []string) ([]document, error) {
	statuses, err := c.statuses(ctx)
	if err != nil {
		return nil, err
	}
	var all []document
	for _, part := range show {
		documents := statuses
		switch part {
		case "statuses":
		case "entries":
			documents, err = c.whole(ctx, webhookConfigurations())
		case "guard":
			documents, err = c.whole(ctx, labelGuard())
		default:
			err = fmt.Errorf("cannot show %q: choose from entries, guard and statuses", part)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, documents...)
	}
	return all, nil
}

// whole returns objects without the parts that the API server fills in.
func (c *cluster) whole(ctx context.Context, objects []*unstructured.Unstructured) ([]document, error) {
	var documents []document
	for _, object := range objects {
		name := nameOf(object)
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(object), object); client.IgnoreNotFound(err) != nil {
			return nil, err
		} else if err != nil {
			documents = append(documents, document("# There is no "+name+".\n"))
			continue
		}
		owners := object.GetOwnerReferences()
		for i := range owners {
			owners[i].UID = "UID"
		}
		object.SetOwnerReferences(owners)
		fields := pick(object.Object, "kind", "webhooks", "spec")
		fields["metadata"] = pick(object.Object["metadata"], "name", "labels", "annotations", "ownerReferences", "finalizers")
		d, err := c.document(fields)
		if err != nil {
			return nil, err
		}
		documents = append(documents, d)
	}
	return documents, nil
}

func (c *cluster) statuses(ctx context.Context) ([]document, error) {
	var documents []document
	for _, object := range c.applied {
		if object.GroupVersionKind().Group != v1alpha1.Group {
			continue
		}
		object = object.DeepCopy()
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return nil, err
		}
		status := pick(object.Object["status"], statusFields...)
		if status["observedGeneration"] != object.GetGeneration() {
			return nil, fmt.Errorf("%s is at generation %d, and its status is %v", nameOf(object), object.GetGeneration(), status)
		}
		if rollout, ok := status["rollout"]; ok {
			status["rollout"] = pick(rollout, rolloutFields...)
		}
		if reflect.DeepEqual(status["acceptedSpec"], object.Object["spec"]) {
			status["acceptedSpec"] = "SAME_AS_SPEC"
		}
		d, err := c.document(map[string]any{
			"kind": object.GetKind(), "metadata": pick(object.Object["metadata"], "name", "namespace"), "status": status,
		})
		if err != nil {
			return nil, err
		}
		documents = append(documents, d)
	}
	return documents, nil
}

// document replaces what differs from run to run. A time that the input gave
// stays, so the output shows whether the gateway kept it.
func (c *cluster) document(fields map[string]any) (document, error) {
	data, err := json.Marshal(fields)
	if err != nil {
		return "", err
	}
	text := strings.NewReplacer(c.Balancer.Address, "GATEWAY_ADDRESS", c.pluginAddress, "PLUGIN_ADDRESS").Replace(string(data))
	text = certificates.ReplaceAllString(text, "CA_BUNDLE")
	text = timestamp.ReplaceAllStringFunc(text, func(stamp string) string {
		if at, err := time.Parse(time.RFC3339, stamp); err == nil && !at.Before(c.began) && time.Until(at) < time.Minute {
			return "NOW"
		}
		return stamp
	})
	text, err = readableYAML(strings.ReplaceAll(text, `"lastTransitionTime":"NOW",`, ""))
	return document(text), err
}

// pick returns the named fields of a JSON object.
func pick(object any, names ...string) map[string]any {
	all, _ := object.(map[string]any)
	picked := map[string]any{}
	for _, name := range names {
		if value, ok := all[name]; ok {
			picked[name] = value
		}
	}
	return picked
}

// changes returns the documents that are new or different.
func changes(before, after []document) string {
	var changed []string
	for _, d := range after {
		if !slices.Contains(before, d) {
			changed = append(changed, string(d))
		}
	}
	if len(changed) == 0 {
		return "# Nothing changes.\n"
	}
	return strings.Join(changed, "---\n")
}
