package reliability

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/usher-gateway/usher/test/harness"
)

// existingWebhook knows nothing of Usher.
type existingWebhook struct {
	admission.Validator[*corev1.ConfigMap]
}

func (existingWebhook) Default(_ context.Context, c *corev1.ConfigMap) error {
	c.Data = map[string]string{"owner": "legacy"}
	return nil
}

func (existingWebhook) ValidateCreate(_ context.Context, c *corev1.ConfigMap) (admission.Warnings, error) {
	switch c.Name {
	case "invalid":
		return nil, apierrors.NewInvalid(schema.GroupKind{Kind: "ConfigMap"}, c.Name, field.ErrorList{
			field.Required(field.NewPath("data", "size"), "give a size"), field.Required(field.NewPath("data", "zone"), "give a zone"),
		})
	case "malformed":
		return nil, apierrors.NewBadRequest("makes no sense")
	default:
		return admission.Warnings{"the owner is " + c.Data["owner"]}, nil
	}
}

func testExistingWebhook(t *testing.T, env *harness.Env) {
	mux := http.NewServeMux()
	mux.Handle("/validate", admission.WithValidator[*corev1.ConfigMap](scheme.Scheme, existingWebhook{}))
	mux.Handle("/mutate", admission.WithDefaulter[*corev1.ConfigMap](scheme.Scheme, existingWebhook{}))
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	spec := func(path string) string {
		return fmt.Sprintf(`
			backend: {address: %q, protocol: AdmissionReview, path: %s, tls: {mode: Server, caBundle: %q}}
			failurePolicy: Fail
			timeout: 20s
			match: %s`, server.Listener.Addr(), path,
			pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), harness.Match("configmaps", "CREATE"))
	}
	team := env.Team(t, "legacy")
	team.Mutator(t, "owner", spec("/mutate"))
	team.Validator(t, "checks", spec("/validate"))

	answer := env.WaitAllowed(t, harness.ConfigMap(team.Namespace, "good"), "the owner is legacy [legacy/checks]")
	harness.Contains(t, fmt.Sprint(answer.Object.Object["data"]), "owner:legacy")
	env.WaitDenied(t, harness.ConfigMap(team.Namespace, "malformed"), "400", "makes no sense [legacy/checks]")
	env.KubectlYAML(t, harness.ConfigMap(team.Namespace, "invalid"), "create").Fails(t,
		"* data.size: Required value: give a size [legacy/checks]", "* data.zone: Required value: give a zone [legacy/checks]")

	server.Close()
	env.WaitDenied(t, harness.ConfigMap(team.Namespace, "good"), "503", "connection refused", "[legacy/owner]")
}
