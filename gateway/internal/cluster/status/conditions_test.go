package status

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/cluster/entries"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

func healthy(generation int64) facts {
	return facts{
		registration: &policy.Registration{Generation: generation, Accepted: true, InForce: &policy.Validator{Spec: &v1alpha1.MutatorSpec{}}},
		availability: backend.Availability{State: backend.Available, Reason: backend.ReasonAnswering},
	}
}

func TestSameFactsGiveTheSameStatus(t *testing.T) {
	first, _ := registrationStatus(&v1alpha1.RegistrationStatus{}, healthy(1), noon())
	second, _ := registrationStatus(&first, healthy(1), noon().Add(time.Hour))
	if !same(first, second) || len(registrationEvents(&first, &second, healthy(1).registration)) > 0 {
		t.Errorf("%+v became %+v", first, second)
	}
}

func TestRefusedEntriesUnprogramOnlyWhatTheyDoNotRoute(t *testing.T) {
	ready, _ := registrationStatus(&v1alpha1.RegistrationStatus{}, healthy(1), noon())
	for name, c := range map[string]struct {
		generation int64
		absent     bool
		want       string
	}{
		"already routed":     {1, false, "Ready"},
		"edited":             {2, false, reasonRefused},
		"the whole has gone": {1, true, reasonRefused},
	} {
		f := healthy(c.generation)
		f.refusal = entries.Refusal{Err: errors.New("a neighbour's rule"), Absent: c.absent}
		next, _ := registrationStatus(&ready, f, noon())
		if got := find(next.Conditions, v1alpha1.ConditionReady); got.Reason != c.want || strings.Contains(got.Message, "neighbour") {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestStatusFitsItsSchemaWhateverPluginsSay(t *testing.T) {
	f, noise := healthy(1), strings.Repeat("\x1b[2J\xff\n", 10000)
	f.registration.Accepted, f.registration.Reason, f.registration.Message = false, v1alpha1.ReasonInvalidParams, noise
	f.warnings = slices.Repeat([]string{noise}, 40)
	next, _ := registrationStatus(&v1alpha1.RegistrationStatus{}, f, noon())
	if len(next.Warnings) != maxWarnings || next.Warnings[maxWarnings-1] != "and 25 more" || len([]rune(next.Warnings[0])) > 1024 {
		t.Errorf("there are %d warnings, the first of %d bytes", len(next.Warnings), len(next.Warnings[0]))
	}
	if message := find(next.Conditions, v1alpha1.ConditionReady).Message; len(message) > 32768 || strings.ContainsAny(message, "\x1b\n") {
		t.Errorf("Ready says %.40q, %d bytes in all", message, len(message))
	}
}

func rule(groups, versions, resources string, operations ...admissionv1.OperationType) v1alpha1.Rule {
	return v1alpha1.Rule{APIGroups: strings.Split(groups, ","), APIVersions: strings.Split(versions, ","), Resources: strings.Split(resources, ","), Operations: operations}
}

func TestEphemeralContainersTrap(t *testing.T) {
	for _, c := range []struct {
		rule v1alpha1.Rule
		want bool
	}{
		{rule("", "v1", "pods", "CREATE", "UPDATE"), true},
		{rule("*", "*", "*", "*"), true},
		{rule("", "v1", "pods,pods/ephemeralcontainers", "CREATE"), true},
		{rule("", "v1", "pods,pods/ephemeralcontainers", "CREATE", "UPDATE"), false},
		{rule("", "v1", "pods/*", "*"), false},
		{rule("", "v1", "pods", "DELETE"), false},
		{rule("apps", "v1", "*", "*"), false},
	} {
		if got := missesEphemeralContainers(&v1alpha1.Match{Rules: []v1alpha1.Rule{c.rule}}); got != c.want {
			t.Errorf("%v: %v", c.rule, got)
		}
	}
}

func TestUnservedResourceSaysWhichPartIsWrong(t *testing.T) {
	served := func(group, resource string) ([]string, bool) {
		if (group == "apps" || group == "*") && slices.Contains([]string{"deployments", "deployments/scale", "*"}, resource) {
			return []string{"v1"}, true
		}
		return nil, true
	}
	for _, c := range [][4]string{
		{",apps", "v1", "deployments", ""},
		{"*", "*", "deployments/*", ""},
		{"apps", "v1", "*/scale", ""},
		{"", "v1", "deployments", "check apiGroups"},
		{"apps", "v1beta1", "deployments", "check apiVersions"},
		{"apps", "v1", "deployment", "plural"},
		{"apps", "v1", "deployments/scales", "plural"},
		{"aps", "v1", "*", "plural"},
	} {
		got := unservedResource(rule(c[0], c[1], c[2]), c[2], served)
		if !strings.Contains(got, c[3]) || (c[3] == "") != (got == "") {
			t.Errorf("%q: %q", c, got)
		}
	}
}
