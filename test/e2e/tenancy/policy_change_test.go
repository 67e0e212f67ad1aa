package tenancy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/usher-gateway/usher/test/harness"
)

func testModes(t *testing.T, env *harness.Env) {
	plugin := harness.NewPlugin(t)
	// The audited call ends only after the answer has arrived.
	answered, finished := make(chan struct{}), make(chan error, 1)
	plugin.On("late", func(ctx context.Context, call harness.Call) harness.Reply {
		if call.Review.GetName() == "awaited" {
			select {
			case <-answered:
			case <-ctx.Done():
			}
			finished <- ctx.Err()
		}
		return harness.Deny("data", "audited")(ctx, call)
	})
	team := env.Team(t, "modes")
	match := harness.Match("configmaps", "CREATE")
	team.Validator(t, "audit", plugin.Spec("late", match, "mode: Audit", "failurePolicy: Fail"))
	team.Validator(t, "warn", plugin.Spec("deny", match, "mode: Warn", "failurePolicy: Fail"))
	team.Validator(t, "broken", plugin.Spec("error", match, "mode: Warn", "failurePolicy: Fail"))
	env.WaitAllowed(t, harness.ConfigMap(team.Namespace, "settings"), "would be denied (mode Warn)", "[modes/warn]", "not checked (mode Warn)", "[modes/broken]")

	answer := env.Try(t, harness.ConfigMap(team.Namespace, "awaited"))
	close(answered)
	if answer.Err != nil || strings.Contains(answer.String(), "modes/audit") {
		t.Errorf("answer = %s", answer)
	}
	select {
	case err := <-finished:
		if err != nil {
			t.Errorf("the audited call ended before the answer: %v", err)
		}
	case <-time.After(harness.Patience):
		t.Error("the audited call was never made")
	}
}

func testExemptions(t *testing.T, env *harness.Env) {
	plugin := harness.NewPlugin(t)
	team := env.Team(t, "exempt")
	team.Validator(t, "no", plugin.Spec("deny", harness.Match("configmaps", "CREATE")))
	exemption := func(name, match string, expiry time.Time) string {
		return team.Manifest("Exemption", name, fmt.Sprintf(`{validators: ["no"], match: %s, reason: moving house, expiresAt: %q}`, match, expiry.UTC().Format(time.RFC3339)))
	}
	later := time.Now().Add(time.Hour)
	team.KubectlYAML(t, team.Manifest("Exemption", "vague", `{validators: ["no"], match: {names: [a]}}`), "apply").Fails(t, "spec.reason", "spec.expiresAt")
	team.ApplyReady(t, exemption("by-name", `{namespaces: [exempt], names: ["legacy-*"]}`, later))
	team.ApplyReady(t, exemption("by-label", `{objectSelector: {matchLabels: {legacy: "true"}}}`, later))
	team.ApplyReady(t, exemption("by-user", `{users: [robot]}`, later))
	harness.Contains(t, team.Kubectl(t, "-n", team.PolicyNamespace, "get", "exemptions").OK(t), "by-name", "moving house", later.UTC().Format(time.RFC3339))

	legacy := harness.ConfigMap(team.Namespace, "legacy-billing")
	env.WaitDenied(t, harness.ConfigMap(team.Namespace, "modern"), "[exempt/no]")
	env.Try(t, legacy).Allowed(t)
	env.Try(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: modern, namespace: exempt, labels: {legacy: "true"}}}`).Allowed(t)
	env.As(t, "robot", "system:masters").Try(t, harness.ConfigMap(team.Namespace, "modern")).Allowed(t)
	harness.Eventually(t, func() error {
		log, err := os.ReadFile(env.Cluster.AuditLog)
		return errors.Join(err, harness.Lacks(string(log), `/exempted":"exempt/no (by-name: moving house)"`))
	})

	expiry := time.Now().Add(3 * time.Second).Truncate(time.Second)
	team.Apply(t, exemption("by-name", `{names: ["legacy-*"]}`, expiry))
	harness.Eventually(t, func() error {
		sent := time.Now()
		if env.Try(t, legacy).Err == nil {
			return fmt.Errorf("still exempt %s after the expiry", sent.Sub(expiry))
		}
		return nil
	})
	if time.Now().Before(expiry) {
		t.Error("the exemption ended early")
	}
	team.WaitCondition(t, "Exemption", team.PolicyNamespace, "by-name", "Ready=False")
}

func testExistingViolations(t *testing.T, env *harness.Env) {
	team := env.Team(t, "legacy")
	env.Apply(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: old, namespace: legacy, labels: {bad-one: x}, finalizers: [example.com/a, example.com/b]}}`)
	spec := "check: labels\nparams: {forbidden: [bad-*]}\ntimeout: 10s\nmatch: " + harness.Match("configmaps", "CREATE", "UPDATE")
	patch := func(body string) harness.Result {
		return env.Kubectl(t, "-n", team.Namespace, "patch", "configmap", "old", "--type=merge", "-p", body)
	}

	team.Validator(t, "labels", spec+"\nexistingViolations: Allow")
	env.WaitDenied(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: new, namespace: legacy, labels: {bad-one: x}}}`, "[legacy/labels]")
	kept := patch(`{"data":{"a":"1"}}`)
	kept.OK(t)
	harness.Contains(t, kept.Stderr, "keeps 1 violation")
	added := patch(`{"metadata":{"labels":{"bad-two":"x"}}}`)
	if added.Fails(t, "bad-two"); strings.Contains(added.Stderr, "bad-one") {
		t.Errorf("the old violation is listed too: %s", added.Stderr)
	}

	team.Validator(t, "labels", spec)
	patch(`{"metadata":{"finalizers":["example.com/b"]}}`).Fails(t, "bad-one")
	env.Kubectl(t, "-n", team.Namespace, "delete", "configmap", "old", "--wait=false").OK(t)
	patch(`{"metadata":{"finalizers":["example.com/b"]},"data":{"a":"2"}}`).Fails(t, "bad-one")
	patch(`{"metadata":{"finalizers":["example.com/b"]}}`).OK(t)
	patch(`{"metadata":{"finalizers":null}}`).OK(t)
	env.Kubectl(t, "-n", team.Namespace, "get", "configmap", "old").Fails(t, "not found")
}

func testEphemeralContainers(t *testing.T, env *harness.Env) {
	team := env.Team(t, "debug")
	env.Apply(t, harness.Pod(team.Namespace, "web", "registry.example.com/web:1"))
	spec := func(workloads bool) string {
		return fmt.Sprintf(`
			check: images
			params: {allowedRegistries: [registry.example.com]}
			timeout: 10s
			match: {workloads: %t, rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}`, workloads)
	}
	warnings := func() string {
		return team.Kubectl(t, "-n", team.PolicyNamespace, "get", "validator", "images", "-o", "jsonpath={.status.warnings}").OK(t)
	}
	team.Validator(t, "images", spec(false))
	harness.Eventually(t, func() error { return harness.Lacks(warnings(), "pods/ephemeralcontainers") })

	team.Validator(t, "images", spec(true))
	if got := warnings(); got != "" {
		t.Errorf("with workloads the warnings are %s", got)
	}
	env.Kubectl(t, "-n", team.Namespace, "debug", "web", "--profile=general", "--image=busybox:1").Fails(t, "spec.ephemeralContainers[0].image", "[debug/images]")
	env.Kubectl(t, "-n", team.Namespace, "debug", "web", "--profile=general", "--image=registry.example.com/tools:1").OK(t)
	env.Kubectl(t, "-n", team.Namespace, "create", "deployment", "web", "--image=nginx:1").Fails(t, "spec.template.spec.containers[0].image")
}
