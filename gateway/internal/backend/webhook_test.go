package backend

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

func reply(fields string) string {
	return `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":"uid-1",` + fields + `}}`
}

func startWebhook(t testing.TB, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func webhookValidator(server *httptest.Server, path string) *policy.Validator {
	b := plaintext(server.Listener.Addr().String())
	b.Protocol, b.Path = v1alpha1.ProtocolAdmissionReview, path
	return validator("a", "", b)
}

// podWebhook is written as kubebuilder scaffolds one.
type podWebhook struct {
	admission.Validator[*corev1.Pod]
}

func (podWebhook) ValidateCreate(_ context.Context, pod *corev1.Pod) (admission.Warnings, error) {
	switch pod.Name {
	case "invalid":
		return admission.Warnings{"old style"}, apierrors.NewInvalid(schema.GroupKind{Kind: "Pod"}, pod.Name, field.ErrorList{
			field.Required(field.NewPath("spec", "hostname"), "name a host"),
			field.Forbidden(field.NewPath("spec", "containers").Index(0), "not that one"),
		})
	case "forbidden":
		return nil, io.ErrUnexpectedEOF
	default:
		return admission.Warnings{"old style"}, nil
	}
}

func (podWebhook) Default(_ context.Context, pod *corev1.Pod) error {
	pod.Spec.Hostname = "set"
	return nil
}

func TestAControllerRuntimeWebhookKeepsItsAnswer(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/validate", admission.WithValidator[*corev1.Pod](scheme.Scheme, podWebhook{}))
	mux.Handle("/mutate", admission.WithDefaulter[*corev1.Pod](scheme.Scheme, podWebhook{}))
	server, pool := startWebhook(t, mux), newPool(t, Options{})

	for name, want := range map[string]verdict.Result{
		"good":      {Verdict: verdict.Pass, Warnings: []string{"old style"}},
		"forbidden": {Verdict: verdict.Deny, Code: 403, Violations: []verdict.Violation{{Message: "unexpected EOF"}}},
		"invalid": {Verdict: verdict.Deny, Code: 422, Warnings: []string{"old style"}, Violations: []verdict.Violation{
			{Rule: "FieldValueRequired", Field: "spec.hostname", Message: "Required value: name a host"},
			{Rule: "FieldValueForbidden", Field: "spec.containers[0]", Message: "Forbidden: not that one"},
		}},
	} {
		if diff := cmp.Diff(want, ask(pool, webhookValidator(server, "/validate"), podReview(name), patience)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	mutated := must(pool.Mutate(t.Context(), podReview("good"), webhookValidator(server, "/mutate")))
	if !strings.Contains(string(mutated.Patch), `{"op":"add","path":"/spec/hostname","value":"set"}`) {
		t.Errorf("patch: %s, failure: %v", mutated.Patch, mutated.Failure)
	}
	wantFailure(t, ask(pool, webhookValidator(server, "/mutate"), podReview("good"), patience), verdict.BadReply, "register it as a Mutator")
	wantFailure(t, ask(pool, webhookValidator(server, "/typo"), podReview("good"), patience), verdict.PluginError, "HTTP 404")
}

func TestAWebhookIsCalledAsTheAPIServerWould(t *testing.T) {
	var seen atomic.Pointer[http.Request]
	server := startWebhook(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen.Store(r)
		_, _ = io.WriteString(w, reply(`"auditAnnotations":{"a":"b"},"status":{"code":400,"message":"see the wiki","details":{"causes":[{"field":"spec","message":"no"}]}}`))
	}))
	ctx, cancel := context.WithTimeout(tracedContext(t), 20*time.Second)
	defer cancel()
	got := must(newPool(t, Options{}).Validate(ctx, podReview("x"), []*policy.Validator{webhookValidator(server, "/a%2Fb")}))
	want := verdict.Result{
		Verdict: verdict.Deny, Code: 400, AuditAnnotations: map[string]string{"a": "b"},
		Violations: []verdict.Violation{{Message: "see the wiki"}, {Field: "spec", Message: "no"}},
	}
	if diff := cmp.Diff(want, got[0]); diff != "" {
		t.Error(diff)
	}
	if r := seen.Load(); !strings.HasPrefix(r.RequestURI, "/a%2Fb?timeout=") || r.Header.Get("Traceparent") != traceparent {
		t.Errorf("request: %s %v", r.RequestURI, r.Header)
	}
}

func TestAWebhookMayEchoAHugeRequest(t *testing.T) {
	server := startWebhook(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := strings.TrimSuffix(strings.TrimSpace(string(must(io.ReadAll(r.Body)))), "}")
		_, _ = io.WriteString(w, request+`,"response":{"uid":"uid-1"}}`)
	}))
	padded := podReview(strings.Repeat(",", MaxReplyBytes/2))
	if result := ask(newPool(t, Options{}), webhookValidator(server, ""), padded, patience); result.Verdict != verdict.Deny {
		t.Errorf("got %v, %v", result.Verdict, result.Failure)
	}
}

func TestAWebhooksBadReplyIsAnError(t *testing.T) {
	allowed := reply(`"allowed":true`)
	for _, c := range []struct{ body, want string }{
		{"redirect", "redirect (HTTP 307)"},
		{"", "not an AdmissionReview"},
		{"<html>hunter2</html>", "not an AdmissionReview"},
		{strings.Repeat("[", 100_000), "not an AdmissionReview"},
		{"{}", "no response"},
		{strings.Replace(allowed, "uid-1", "uid-2", 1), "uid"},
		{strings.Replace(allowed, "/v1", "/v1beta1", 1), "needs apiVersion"},
		{allowed + strings.Repeat(" ", 2*MaxReplyBytes), "above 4 MiB"},
		{reply(`"warnings":[""` + strings.Repeat(`,""`, 5*MaxReplyItems) + `]`), "items"},
	} {
		t.Run(c.want, func(t *testing.T) {
			server := startWebhook(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.URL.Path == "/elsewhere":
					t.Error("the redirect was followed")
				case c.body == "redirect":
					http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
				default:
					_, _ = io.WriteString(w, c.body)
				}
			}))
			result := ask(newPool(t, Options{}), webhookValidator(server, ""), podReview("x"), patience)
			if wantFailure(t, result, verdict.BadReply, c.want); strings.Contains(result.Failure.Message, "hunter2") {
				t.Error("the failure quotes the reply")
			}
		})
	}
	wantFailure(t, admissionResult([]byte(reply(`"allowed":true,"patch":"W10="`)), "uid-1", true), verdict.BadReply, "patchType")
	if got := admissionResult([]byte(reply(`"Allowed":true`)), "uid-1", false); got.Verdict != verdict.Deny {
		t.Errorf("the API server ignores a miscased field, and this gave %v", got.Verdict)
	}
}
