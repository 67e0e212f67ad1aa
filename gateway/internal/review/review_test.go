package review_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"
	admissionv1 "k8s.io/api/admission/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/usher-gateway/usher/gateway/internal/review"
)

const valid = `{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{"uid":"u","kind":{"version":"v1","kind":"Pod"},` +
	`"resource":{"version":"v1","resource":"pods"},"namespace":"shop","operation":"CREATE","userInfo":{"username":"dev"},` +
	`"object":{"metadata":{"generateName":"web-"},"spec":{"token":"hunter2"}},"oldObject":null}}`

func TestDecodeNamesTheFault(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(valid, from, to, 1) }
	for body, want := range map[string]string{
		"":                                  "not an AdmissionReview in JSON",
		"[]":                                "not an AdmissionReview in JSON",
		"null":                              "send an AdmissionReview of admission.k8s.io/v1",
		valid + "x":                         "not an AdmissionReview in JSON",
		edit("k8s.io/v1", "k8s.io/v1beta1"): `apiVersion "admission.k8s.io/v1beta1"`,
		edit(`"request"`, `"Request"`):      "it has no request",
		edit(`"uid":"u"`, `"uid":""`):       "request.uid",
		edit(`"pods"`, `""`):                "request.resource",
		edit("CREATE", "PATCH"):             "request.operation",
		edit(`"object"`, `"other"`):         "a CREATE needs request.object",
		edit(`"oldObject":null`, `"oldObject":7`):     "request.oldObject is not a JSON object",
		edit(`"hunter2"`, strings.Repeat("[", 20000)): "exceeded max depth",
	} {
		if _, err := review.Decode([]byte(body)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Decode(%.80q) = %v, want %q", body, err, want)
		}
	}
}

// This is why Decode does not return the fast decoder's error.
func TestAnErrorDoesNotQuoteTheKeysOfAnObject(t *testing.T) {
	body := []byte(strings.Replace(valid, `"token":"hunter2"`, `"hunter2":tru`, 1))
	if err := jsonv2.Unmarshal(body, &admissionv1.AdmissionReview{}); err == nil || !strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the fast decoder gave %v, so Decode may not need a second one", err)
	}
	if _, err := review.Decode(body); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("Decode gave %v", err)
	}
}

func TestDecodeKeepsNothingOfItsInput(t *testing.T) {
	body := []byte(valid)
	r, err := review.Decode(body)
	if err != nil {
		t.Fatal(err)
	}
	clear(body)
	if r.DisplayName() != "web-" || r.OldObject.Raw != nil || !r.Namespaced() {
		t.Errorf("review = %+v", r)
	}
}

func TestDecodeReadsEveryFieldAsKubernetesDoes(t *testing.T) {
	body := []byte(strings.Replace(valid, `"userInfo":{`, `"requestKind":{"group":"g","version":"v2","kind":"K"},"requestResource":{"resource":"r"},
		"subResource":"s","requestSubResource":"s","name":"\u003cn\u00e9","Name":"other","dryRun":true,"options":{"kind":"CreateOptions"},"future":[1],
		"userInfo":{"uid":"1","groups":["a","b"],"extra":{"k":["v"]},`, 1))
	var want admissionv1.AdmissionReview
	if err := kjson.Unmarshal(body, &want); err != nil {
		t.Fatal(err)
	}
	if got, err := review.Decode(body); err != nil || !reflect.DeepEqual(got.AdmissionRequest, *want.Request) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want.Request)
	}
}

// This is why Decode can read the objects apart from the envelope.
func TestAnObjectMayNestAsDeeplyAsTheAPIServerPermits(t *testing.T) {
	for levels, ok := range map[int]bool{10_000: true, 10_001: false} {
		nested := strings.Repeat("[", levels-2) + strings.Repeat("]", levels-2)
		body := []byte(strings.Replace(valid, `"hunter2"`, nested, 1))
		if jsonv2.Unmarshal(body, &admissionv1.AdmissionReview{}) == nil || kjson.Unmarshal(body, &admissionv1.AdmissionReview{}) == nil {
			t.Errorf("%d levels: a library reads the whole body, so Decode may not need to read it in parts", levels)
		}
		r, err := review.Decode(body)
		if (err == nil) != ok || ok && (r.DisplayName() != "web-" || r.Namespace != "shop" || r.OldObject.Raw != nil) {
			t.Errorf("%d levels: %v", levels, err)
		}
	}
}

func TestHeadReadsWhatComesBeforeTheObject(t *testing.T) {
	cut, _, _ := strings.Cut(valid, "hunter2")
	r := review.Head([]byte(cut))
	if r.UID != "u" || r.Namespace != "shop" || r.Operation != "CREATE" || r.Resource.Resource != "pods" || r.UserInfo.Username != "dev" || r.Object.Raw != nil {
		t.Errorf("head = %+v", r)
	}
}

func TestANamespaceIsSelectedAsTheAPIServerSelectsIt(t *testing.T) {
	for sub, want := range map[string]string{"": "new", "status": "old"} {
		r, err := review.Decode([]byte(`{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{"uid":"u","operation":"UPDATE",
			"resource":{"version":"v1","resource":"namespaces"},"subResource":"` + sub + `",
			"object":{"metadata":{"name":"n","labels":{"a":"new"}}},"oldObject":{"metadata":{"name":"n","labels":{"a":"old"}}}}}`))
		if err != nil || r.NamespaceLabels["a"] != want || r.Namespace != "n" || r.Namespaced() {
			t.Errorf("subresource %q: %+v, %v", sub, r, err)
		}
	}
}

func value(t *testing.T, text string) any {
	t.Helper()
	var v any
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestPaths(t *testing.T) {
	before := value(t, `{"labels":{"a.b/c":"1"},"list":[{"image":"a"},{"image":"b","port":1}],"none":null}`)
	after := value(t, `{"labels":{"a.b/c":"2"},"list":[{"image":"a"},{"image":"b"},{"name":"c"}]}`)
	for text, want := range map[string][2]bool{
		"labels['a.b/c']": {true, true}, `.labels["a.b/c"]`: {true, true}, "labels[*]": {true, true},
		"list[*].image": {true, false}, "list[*].port": {false, true}, "list[*].name": {true, true},
		"list[0]": {true, false}, "list[9]": {false, false}, "list.image": {false, false}, "none": {false, false},
	} {
		path, err := review.ParsePath(text)
		if got := [2]bool{path.Present(after), path.Changed(after, before)}; err != nil || got != want {
			t.Errorf("%s: present and changed = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", ".", "a..b", "a.", "a[", "a[-1]", "a[x]", "a['b]", "a[0]b", "a.*", "{.spec}", "labels.a.b/c"} {
		if _, err := review.ParsePath(text); err == nil {
			t.Errorf("ParsePath(%q) gave no error", text)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(valid))
	f.Add([]byte(strings.Replace(valid, "CREATE", "DELETE", 1)))
	f.Add([]byte(`{"request":{"uid":`))
	f.Fuzz(func(t *testing.T, body []byte) {
		review.Head(body)
		r, err := review.Decode(body)
		if err != nil {
			return
		}
		if r.OnlyRemovesFinalizers() && r.Operation != "UPDATE" || r.UID == "" || r.Operation == "CREATE" && !json.Valid(r.Object.Raw) {
			t.Errorf("accepted %+v named %q", r, r.DisplayName())
		}
	})
}

func FuzzPath(f *testing.F) {
	f.Add("spec.containers[*].image", `{"spec":{"containers":[{"image":"a"}]}}`)
	f.Add("a['b'][0][*]", `{"a":{"b":[[1]]}}`)
	f.Fuzz(func(t *testing.T, text, document string) {
		var object any
		path, err := review.ParsePath(text)
		if err != nil || json.Unmarshal([]byte(document), &object) != nil {
			return
		}
		if path.Changed(object, object) || path.Changed(nil, object) != path.Present(object) {
			t.Errorf("%q disagrees with itself on %s", text, document)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	for name, repeat := range map[string]int{"4KB": 150, "100KB": 3750, "1MB": 37500} {
		body := []byte(strings.Replace(valid, `"hunter2"`, "["+strings.Repeat(`{"name":"KEY","value":"v"},`, repeat)+"1]", 1))
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				if _, err := review.Decode(body); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
