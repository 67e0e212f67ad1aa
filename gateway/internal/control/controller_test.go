package control

import (
	"encoding/json"
	"testing"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/acceptance"
	"github.com/usher-gateway/usher/gateway/internal/kube"
	"github.com/usher-gateway/usher/gateway/internal/policy/policytest"
)

func TestOnlyChangesThatCanAlterTheSnapshotCompileAgain(t *testing.T) {
	const match = `"match": {"rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}]}`
	const recorded = `"acceptedSpec": {"check": "c", ` + match + `}`
	object := func(meta, status string) *acceptance.Registration {
		var v v1alpha1.Validator
		text := `{"metadata": {"namespace": "a-policy", "name": "v", "uid": "u", "generation": 1` + meta + `}, "spec": {"check": "c", ` + match + `}, "status": {` + status + `}}`
		if err := json.Unmarshal([]byte(text), &v); err != nil {
			t.Fatal(err)
		}
		return acceptance.OfValidator(&v)
	}
	for name, c := range map[string]struct {
		after          *acceptance.Registration
		accepted, want bool
	}{
		"a label":                        {object(`, "labels": {"a": "b"}`, ""), true, false},
		"a condition":                    {object("", `"conditions": [{"type": "Degraded", "status": "True"}]`), true, false},
		"acceptance, as here":            {object("", recorded), true, false},
		"acceptance, ahead of this one":  {object("", recorded), false, true},
		"another accepted spec":          {object("", `"acceptedSpec": {"check": "old"}`), true, true},
		"a refusal that the leader got":  {object("", recorded+`, "observedGeneration": 1, "paramsAnswer": {"result": "Refused"}`), true, true},
		"a step":                         {object("", `"rollout": {"step": 1}`), true, true},
		"the spec":                       {object(`, "generation": 2`, ""), true, true},
		"another object of the one name": {object(`, "uid": "other"`, ""), true, true},
	} {
		b, before := policytest.New(t), object("", "")
		b.Tenant("a", "")
		b.Registrations, b.AwaitAnswers = append(b.Registrations, before), !c.accepted
		if got := needsCompile(kube.Change{Before: before, After: c.after}, b.Compile()); got != c.want {
			t.Errorf("%s: compiles again: %v", name, got)
		}
	}
}

func TestACatalogueConfirmsOnlyWhatWasSoughtBeforeItWasRead(t *testing.T) {
	c := &Catalogue{sought: []string{"a", "b"}}
	if !c.Confirms(nil) || !c.Confirms([]string{"b"}) || c.Confirms([]string{"b", "c"}) {
		t.Errorf("%v confirms the wrong things", c.sought)
	}
}
