package admission

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-gateway/usher/deploy/examples"
	"github.com/usher-gateway/usher/test/harness"
)

func (s suite) everyFault(t *testing.T) {
	team := s.Team(t, "games")
	platform, selector := s.platform(t, team)
	team.Validator(t, "agones", `{check: agones, timeout: 20s, match: {rules: `+gameServerRules+`}}`)
	platform.Validator(t, "images", `
		check: images
		params: {allowedRegistries: [registry.example.com]}
		timeout: 20s
		match: {rules: `+gameServerRules+`, `+selector+`}`)
	arena, _ := examples.DemoObjects.ReadFile("demo/objects/arena.yaml")
	lobby, _ := examples.DemoObjects.ReadFile("demo/objects/lobby.yaml")
	s.WaitDenied(t, string(arena), "games/agones", "games-platform/images")

	result := s.KubectlYAML(t, string(arena), "apply")
	result.Fails(t, `The GameServer "arena" is invalid`)
	var got []string
	for _, cause := range regexp.MustCompile(`(?m)^\* (\S+): .+ \[(\S+)\]$`).FindAllStringSubmatch(result.Stderr, -1) {
		if strings.HasPrefix(cause[1], "spec") {
			got = append(got, cause[1]+" "+cause[2])
		}
	}
	slices.Sort(got)
	want := []string{
		"spec.container games/agones",
		"spec.ports[0].hostPort games/agones",
		"spec.ports[1].containerPort games/agones",
		"spec.template.spec.containers[1].image games-platform/images",
	}
	if !slices.Equal(got, want) {
		t.Errorf("want the causes %q in:\n%s", want, result)
	}
	if result := s.KubectlYAML(t, string(lobby), "apply"); result.Code != 0 || result.Stderr != "" {
		t.Errorf("want a good GameServer to pass with no warning:\n%s", result)
	}
}

func (s suite) everyVerb(t *testing.T) {
	team := s.Team(t, "verbs")
	platform, selector := s.platform(t, team)
	s.Apply(t, harness.ConfigMap(team.Namespace, "old"))
	plugin := harness.NewPlugin(t)
	var reasons []string
	for name, owner := range map[string]*harness.Team{"size": team, "colour": team, "shape": platform} {
		plugin.On(name, harness.Deny("data."+name, "has the wrong "+name))
		owner.Validator(t, name, `
			backend: `+plugin.Backend()+`
			check: `+name+`
			timeout: 20s
			match: {rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: ["*"]}], `+selector+`}`)
		reasons = append(reasons, "data."+name, "has the wrong "+name, owner.Name+"/"+name)
	}
	s.WaitDenied(t, harness.ConfigMap(team.Namespace, "new"), reasons...)

	s.Kubectl(t, "create", "configmap", "new", "-n", team.Namespace).Fails(t, reasons...)
	s.KubectlYAML(t, harness.ConfigMap(team.Namespace, "new"), "apply").Fails(t, reasons...)
	s.KubectlYAML(t, harness.ConfigMap(team.Namespace, "old"), "apply").Fails(t, reasons...)
	s.Kubectl(t, "patch", "configmap", "old", "-n", team.Namespace, "-p", `{"data":{"a":"b"}}`).Fails(t, reasons...)
	s.Kubectl(t, "delete", "configmap", "old", "-n", team.Namespace).Fails(t, reasons...)
}

func (s suite) order(t *testing.T) {
	team := s.Team(t, "order")
	var late atomic.Value
	late.Store("")
	for _, name := range []string{"a", "b", "c"} {
		plugin := harness.NewPlugin(t)
		plugin.On("deny", func(ctx context.Context, call harness.Call) harness.Reply {
			time.Sleep(time.Duration(strings.Index(late.Load().(string), name)) * 100 * time.Millisecond)
			reply := harness.Deny("data.same", "refused by "+name)(ctx, call)
			reply.Result.Warnings = []string{"a warning from " + name}
			return reply
		})
		team.Validator(t, name, `{backend: `+plugin.Backend()+`, check: deny, timeout: 20s, match: `+harness.Match("configmaps")+`}`)
	}
	object := harness.ConfigMap(team.Namespace, "x")
	s.WaitDenied(t, object, "refused by a", "refused by b", "refused by c", "a warning from c")

	// Each review has an id of its own, which a denial shows.
	id := regexp.MustCompile(`[0-9a-f-]{8,}`)
	var first string
	for _, order := range []string{"abc", "cba", "bca"} {
		late.Store(order)
		answer := s.Try(t, object)
		got := id.ReplaceAllString(fmt.Sprint(answer, answer.Status.Details), "ID")
		if first = cmp.Or(first, got); got != first {
			t.Errorf("replies in the order %s give\n%s\nbut abc gives\n%s", order, got, first)
		}
	}
}

func (s suite) changedSpec(t *testing.T) {
	team := s.Team(t, "frozen")
	gameServer := func(container string) string {
		return `{apiVersion: agones.dev/v1, kind: GameServer, metadata: {name: arena, namespace: frozen}, spec: {container: ` + container + `}}`
	}
	s.KubectlYAML(t, gameServer("first"), "apply").OK(t)
	plugin := s.TLSPlugin(t, team.PolicyNamespace)
	team.Validator(t, "spec", `
		backend: `+plugin.Backend()+`
		check: deny
		timeout: 20s
		match:
		  rules: [{apiGroups: [agones.dev], apiVersions: [v1], resources: [gameservers], operations: [UPDATE]}]
		  fields: [{path: spec, when: Changed}]`)
	harness.Eventually(t, func() error {
		return harness.Lacks(s.KubectlYAML(t, gameServer("second"), "apply", "--dry-run=server").Stderr, "scripted denial")
	})

	plugin.Forget()
	s.Kubectl(t, "label", "gameserver", "arena", "-n", team.Namespace, "map=desert").OK(t)
	if calls := plugin.Calls(); len(calls) > 0 {
		t.Errorf("a change of labels called the plugin: %v", calls)
	}

	get := []string{"get", "gameserver", "arena", "-n", team.Namespace, "-o", "yaml"}
	before := s.Kubectl(t, get...).OK(t)
	s.KubectlYAML(t, gameServer("second"), "apply", "--force").Fails(t, "Forbidden", "scripted denial", "frozen/spec")
	if after := s.Kubectl(t, get...).OK(t); after != before {
		t.Errorf("a denied `apply --force` changed\n%s\ninto\n%s", before, after)
	}
}

func (s suite) parallelCalls(t *testing.T) {
	const plugins = 5
	team := s.Team(t, "parallel")
	var arrived atomic.Int32
	all := make(chan struct{})
	var want []string
	for i := range plugins {
		name := fmt.Sprint("waiter-", i)
		plugin := s.TLSPlugin(t, team.PolicyNamespace)
		plugin.On("wait", func(ctx context.Context, call harness.Call) harness.Reply {
			if call.Review.GetName() == "together" {
				if arrived.Add(1) == plugins {
					close(all)
				}
				select {
				case <-all:
				case <-ctx.Done():
					return harness.Reply{Err: ctx.Err()}
				}
			}
			return harness.Pass(name+" answered")(ctx, call)
		})
		team.Validator(t, name, `{backend: `+plugin.Backend()+`, check: wait, timeout: 20s, failurePolicy: Fail, match: `+harness.Match("configmaps")+`}`)
		want = append(want, name+" answered")
	}
	s.WaitAllowed(t, harness.ConfigMap(team.Namespace, "alone"), want...)
	harness.Contains(t, s.Try(t, harness.ConfigMap(team.Namespace, "together")).String(), append(want, "allowed")...)
}

func (s suite) failureMatrix(t *testing.T) {
	team := s.Team(t, "matrix")
	causes := map[string]string{
		"hang": "timed out", "refused": "the backend", "error": "scripted error", "crash": "scripted crash", "empty": "no result",
	}
	object := func(name string) string {
		return `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: matrix, name: x, labels: {case: ` + name + `}}}`
	}
	plugins := map[string]*harness.Plugin{}
	var manifests []string
	for fault := range causes {
		for _, policy := range []string{"Fail", "Ignore"} {
			name := fault + "-" + strings.ToLower(policy)
			plugins[name] = harness.NewPlugin(t)
			manifests = append(manifests, team.Manifest("Validator", name, `
				backend: `+plugins[name].Backend()+`
				check: `+fault+`
				failurePolicy: `+policy+`
				timeout: `+map[bool]string{true: "300ms", false: "20s"}[fault == "hang"]+`
				match:
				  rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
				  objectSelector: {matchLabels: {case: `+name+`}}`))
		}
	}
	team.ApplyReady(t, strings.Join(manifests, "\n---\n"))
	s.WaitDenied(t, object("error-fail"))

	for name, plugin := range plugins {
		t.Run(name, func(t *testing.T) {
			fault, policy, _ := strings.Cut(name, "-")
			if fault == "refused" {
				plugin.Stop()
			}
			start := time.Now()
			answer := s.Try(t, object(name))
			// Far above a hang's timeout, and below the others' and the API server's.
			if took := time.Since(start); took > 9*time.Second {
				t.Errorf("the answer took %s", took)
			}
			want := map[string]string{"fail": "503: ", "ignore": "allowed\nWarning: "}[policy]
			harness.Contains(t, answer.String(), want, "matrix/"+name, causes[fault])
		})
	}
}

func (s suite) ownNamespaces(t *testing.T) {
	team, neighbour := s.Team(t, "own"), s.Team(t, "neighbour")
	plugin, other := harness.NewPlugin(t), harness.NewPlugin(t)
	spec := func(p *harness.Plugin, check string) string {
		return `{backend: ` + p.Backend() + `, check: ` + check + `, timeout: 20s, match: ` + harness.Match("configmaps") + `}`
	}
	other.On("greet", harness.Pass("the neighbour was asked"))
	team.Validator(t, "rule", spec(plugin, "deny"))
	neighbour.Validator(t, "rule", spec(other, "greet"))
	s.WaitDenied(t, harness.ConfigMap(team.Namespace, "ours"), "own/rule")
	s.WaitAllowed(t, harness.ConfigMap(neighbour.Namespace, "theirs"), "the neighbour was asked")
	if len(plugin.CallsFor("theirs"))+len(other.CallsFor("ours")) > 0 {
		t.Error("a plugin saw another tenant's object")
	}

	// An edit and a removal take effect in the same process.
	team.Validator(t, "rule", spec(plugin, "error"))
	s.WaitAllowed(t, harness.ConfigMap(team.Namespace, "ours"), "scripted error")
	team.Delete(t, team.Manifest("Validator", "rule", "{}"))
	harness.Eventually(t, func() error {
		if answer := s.Try(t, harness.ConfigMap(team.Namespace, "ours")); answer.String() != "allowed" {
			return fmt.Errorf("the deleted validator still runs: %s", answer)
		}
		return nil
	})
}

func (s suite) oneTrace(t *testing.T) {
	team := s.Team(t, "traced")
	team.Validator(t, "owner", `{check: labels, params: {required: [{key: owner}]}, timeout: 20s, match: `+harness.Match("configmaps")+`}`)
	s.WaitDenied(t, harness.ConfigMap(team.Namespace, "x"), "traced/owner")

	harness.Eventually(t, func() error {
		for _, spans := range s.collector.Traces() {
			if !strings.Contains(fmt.Sprint(spans), `"traced"`) {
				continue
			}
			byID := map[string]harness.Span{}
			for _, span := range spans {
				byID[string(span.GetSpanId())] = span
			}
			for _, span := range spans {
				call := byID[string(span.GetParentSpanId())]
				review := byID[string(call.GetParentSpanId())]
				if span.Service == "usher-plugins" && call.Service == "usher" && review.Service == "usher" {
					return nil
				}
			}
		}
		return fmt.Errorf("none of %d spans is the plugin's, below the gateway's call, below its review", len(s.collector.Spans()))
	})
}
