package patch_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	serverpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/usher-gateway/usher/gateway/internal/patch"
)

const object = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web"},"spec":{"big":9007199254740993,"unknown":{"a":null},"list":[1,2,3]}}`

func TestUnknownFieldsAndLargeIntegersSurvive(t *testing.T) {
	patched, paths, err := patch.Apply([]byte(object), []byte(`[{"op":"add","path":"/spec/more","value":9007199254740995}]`))
	if want := strings.Replace(object, "3]}", `3],"more":9007199254740995}`, 1); err != nil || string(patched) != want || !slices.Equal(paths, []string{"/spec/more"}) {
		t.Fatalf("Apply = %s, %v, %v", patched, paths, err)
	}
	if diff, err := patch.Diff([]byte(object), patched); err != nil || string(diff) != `[{"value":9007199254740995,"op":"add","path":"/spec/more"}]` {
		t.Errorf("Diff = %s, %v", diff, err)
	}
}

func TestAPatchThatChangesNothingHasNoPaths(t *testing.T) {
	for _, text := range []string{"", " ", "[]", "null", `[{"op":"replace","path":"/kind","value":"Pod"}]`} {
		if patched, paths, err := patch.Apply([]byte(object), []byte(text)); err != nil || len(paths) != 0 || string(patched) != object {
			t.Errorf("Apply(%q) = %s, %v, %v", text, patched, paths, err)
		}
	}
}

func TestABadPatchIsAnError(t *testing.T) {
	doubling := `{"op":"copy","from":"/spec","path":"/spec/list/-"}`
	for text, want := range map[string]string{
		`{"spec":{}}`: "not a JSON Patch",
		`[{"op":"remove","path":"/spec/nothing"}]`:                 "does not apply",
		`[{"op":"replace","path":"/kind","value":"Secret"}]`:       "changes kind",
		`[{"op":"replace","path":"/apiVersion","value":"v2"}]`:     "changes apiVersion",
		`[{"op":"remove","path":"/metadata"}]`:                     "changes metadata.name",
		`[{"op":"add","path":"/metadata/namespace","value":"b"}]`:  "changes metadata.namespace",
		`[{"op":"add","path":"/metadata/labels","value":{"a":1}}]`: "breaks the object's metadata",
		`[{"op":"replace","path":"","value":[]}]`:                  "something that is not one",
		"[" + strings.Repeat(doubling+",", 40) + doubling + "]":    "does not apply",
		"[" + strings.Repeat(doubling+",", 1000) + doubling + "]":  "above the limit of 1000",
	} {
		if _, _, err := patch.Apply([]byte(object), []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Apply(%.60s) = %v, want %q", text, err, want)
		}
	}
}

// FuzzApply checks that the API server's own library, given our one patch,
// arrives at the object that the chain made.
func FuzzApply(f *testing.F) {
	f.Add(`[{"op":"add","path":"/spec/list/0","value":{"a/b~":[]}},{"op":"move","from":"/spec/unknown","path":"/x"}]`)
	f.Add(`[{"op":"remove","path":"/spec/list/-1"},{"op":"remove","path":"/spec/list/0"},{"op":"add","path":"/spec/big","value":null}]`)
	f.Add(`[{"op":"add","path":"/spec/unknown/a/b","value":1},{"op":"test","path":"/spec/unknown/a"}]`)
	f.Fuzz(func(t *testing.T, text string) {
		patched, paths, err := patch.Apply([]byte(object), []byte(text))
		if err != nil || len(paths) == 0 {
			return
		}
		diff, err := patch.Diff([]byte(object), patched)
		if err != nil || !json.Valid(patched) {
			t.Fatalf("patched = %s, diff: %v", patched, err)
		}
		operations, err := serverpatch.DecodePatch(diff)
		if err != nil {
			t.Fatal(err)
		}
		theirs, err := operations.Apply([]byte(object))
		if err != nil {
			t.Fatalf("the API server cannot apply %s: %v", diff, err)
		}
		if left, err := patch.Diff(theirs, patched); err != nil || left != nil {
			t.Errorf("the API server makes %s, and the chain %s", theirs, patched)
		}
	})
}
