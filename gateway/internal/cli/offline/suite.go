package offline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/usher-gateway/usher/gateway/internal/manifest"
)

const suiteAPIVersion = "cli.usher.dev/v1alpha1"

// suite declares what a policy should make of some objects. Its paths are
// relative to its own file.
type suite struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Policy []string    `json:"policy"`
	Cases  []suiteCase `json:"cases"`
}

type suiteCase struct {
	circumstances `json:",inline"`

	Name      string         `json:"name"`
	File      string         `json:"file"`
	Object    map[string]any `json:"object"`
	OldFile   string         `json:"oldFile"`
	OldObject map[string]any `json:"oldObject"`
	At        metav1.Time    `json:"at"`
	Expect    expectation    `json:"expect"`
}

// expectation holds for each object of a case. A nil list is not compared.
type expectation struct {
	Result   result   `json:"result"`
	DeniedBy []string `json:"deniedBy"`
	WarnedBy []string `json:"warnedBy"`
	// Messages are texts that violations or warnings must hold.
	Messages []string `json:"messages"`
	// Object holds fields that the object must have after mutation.
	Object map[string]any `json:"object"`
}

// isSuite takes in a slip in the apiVersion, so that it is refused and not passed over.
func isSuite(d *manifest.Document) bool {
	group := d.Object.GroupVersionKind().Group
	return group == "cli.usher.dev" || d.Object.GetKind() == "Suite" && strings.Contains(group, "usher")
}

func (o *testOptions) runSuites(ctx context.Context, report *testReport, paths []string, stdin io.Reader) error {
	docs, err := manifest.Read(paths, stdin)
	shared, sharedErr := manifest.Read(o.paths, stdin)
	if docs = slices.DeleteFunc(docs, func(d *manifest.Document) bool { return !isSuite(d) }); len(docs) == 0 && err == nil {
		err = fmt.Errorf("found no Suite of apiVersion %s in %s", suiteAPIVersion, strings.Join(paths, ", "))
	}
	if sharedErr != nil {
		return errors.Join(err, sharedErr)
	}
	errs := []error{err}
	for _, d := range docs {
		errs = append(errs, o.runSuite(ctx, report, d, shared))
	}
	return cmp.Or(errors.Join(errs...), o.backends.CheckAllUsed())
}

func (o *testOptions) runSuite(ctx context.Context, report *testReport, d *manifest.Document, shared []*manifest.Document) error {
	if d.Object.GetAPIVersion() != suiteAPIVersion || d.Object.GetKind() != "Suite" {
		return d.Errorf("a suite has apiVersion: %s and kind: Suite", suiteAPIVersion)
	}
	var declared suite
	if err := d.Decode(&declared); err != nil {
		return err
	}
	if len(declared.Cases) == 0 {
		return d.Errorf("%s has no cases", d.Title())
	}
	docs, err := readBeside(d, "policy", declared.Policy...)
	if err != nil {
		return err
	}
	s, err := o.simulate(ctx, slices.Concat(shared, docs))
	if _, placed := errors.AsType[*manifest.Error](err); err != nil && !placed {
		return d.At("policy").Errorf("%s: %v", d.Title(), err)
	} else if err != nil {
		return err
	}
	defer s.Close()
	report.warn(s.warnings...)

	var errs []error
	for i, c := range declared.Cases {
		path := fmt.Sprintf("cases[%d]", i)
		objects, old, err := c.read(d, path)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		s.at = cmp.Or(c.At.Time, o.at)
		results, err := report.check(ctx, s, c.over(o.circumstances), objects, old)
		errs = append(errs, err)
		for _, r := range results {
			r.Case = &caseResult{
				Position: d.At(path), Suite: cmp.Or(declared.Name, d.File), Name: cmp.Or(c.Name, c.File, r.title()),
				Mismatches: c.Expect.compare(r),
			}
		}
		report.Objects = append(report.Objects, results...)
	}
	return errors.Join(errs...)
}

// readBeside reads paths relative to a suite's file.
func readBeside(d *manifest.Document, field string, paths ...string) ([]*manifest.Document, error) {
	var resolved []string
	for _, path := range paths {
		if path = filepath.FromSlash(path); !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(d.File), path)
		}
		if _, err := manifest.Files(path, ".yaml", ".yml", ".json"); err != nil {
			return nil, d.At(field).Errorf("%s: %v", d.Title(), err)
		}
		resolved = append(resolved, path)
	}
	return manifest.Read(resolved, nil)
}

func (c *suiteCase) read(d *manifest.Document, path string) (objects, old []*manifest.Document, err error) {
	refuse := func(field, cause string) error {
		return d.At(path+"."+field).Errorf("%s: %s: %s", d.Title(), path, cause)
	}
	switch c.Operation = strings.ToUpper(c.Operation); {
	case (c.File == "") == (c.Object == nil):
		return nil, nil, refuse("file", "set exactly one of file and object")
	case c.OldFile != "" && c.OldObject != nil:
		return nil, nil, refuse("oldFile", "set only one of oldFile and oldObject")
	case c.Expect.Result != allowed && c.Expect.Result != denied:
		return nil, nil, refuse("expect.result", "expect.result must be allowed or denied")
	case !slices.Contains([]string{"", "CREATE", "UPDATE", "DELETE"}, c.Operation):
		return nil, nil, refuse("operation", "operation must be CREATE, UPDATE or DELETE")
	}
	either := func(fileField, file, objectField string, object map[string]any) (docs []*manifest.Document, err error) {
		switch {
		case file != "":
			docs, err = readBeside(d, path+"."+fileField, file)
		case object != nil:
			docs, err = d.Embedded(path+"."+objectField, object)
		default:
			return nil, nil
		}
		if err == nil && !slices.ContainsFunc(docs, func(d *manifest.Document) bool { return !isSuite(d) }) {
			err = refuse(fileField, "it holds no object")
		}
		return docs, err
	}
	objects, err = either("file", c.File, "object", c.Object)
	old, oldErr := either("oldFile", c.OldFile, "oldObject", c.OldObject)
	return objects, old, errors.Join(err, oldErr)
}

// over fills in from the flags what a case leaves out.
func (c circumstances) over(flags circumstances) circumstances {
	c.Operation, c.Subresource = cmp.Or(c.Operation, flags.Operation), cmp.Or(c.Subresource, flags.Subresource)
	c.Namespace, c.User = cmp.Or(c.Namespace, flags.Namespace), cmp.Or(c.User, flags.User)
	if c.Groups == nil {
		c.Groups = flags.Groups
	}
	labels := map[string]string{}
	maps.Copy(labels, flags.NamespaceLabels)
	maps.Copy(labels, c.NamespaceLabels)
	c.NamespaceLabels = labels
	return c
}

// compare returns each way in which r is not as expected.
func (e *expectation) compare(r *objectResult) (mismatches []string) {
	add := func(format string, args ...any) { mismatches = append(mismatches, fmt.Sprintf(format, args...)) }
	if r.Result != e.Result {
		add("expected %s, but it is %s", e.Result, r.Result)
	}
	var deniedBy, warnedBy, texts []string
	for _, v := range r.Validators {
		if v.Blocks {
			deniedBy = append(deniedBy, v.Name)
		} else if v.Result == validatorDenied {
			warnedBy = append(warnedBy, v.Name)
		}
		texts = append(texts, v.Warnings...)
		for _, violation := range v.Violations {
			texts = append(texts, violation.String())
		}
	}
	if e.DeniedBy != nil && !sameValidators(e.DeniedBy, deniedBy) {
		add("expected deniedBy %v, but it is %v", e.DeniedBy, deniedBy)
	}
	if e.WarnedBy != nil && !sameValidators(e.WarnedBy, warnedBy) {
		add("expected warnedBy %v, but it is %v", e.WarnedBy, warnedBy)
	}
	for _, want := range e.Messages {
		if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, want) }) {
			add("expected a message that holds %q", want)
		}
	}
	if e.Object != nil {
		var got any
		_ = utiljson.Unmarshal(r.final, &got) // A delete leaves no object, which then lacks every field.
		for _, miss := range missingFields("object", e.Object, got) {
			add("%s", miss)
		}
	}
	return mismatches
}

// sameValidators lets a suite leave the tenant out of a name.
func sameValidators(want, got []string) bool {
	is := func(name, id string) bool { return id == name || strings.HasSuffix(id, "/"+name) }
	return !slices.ContainsFunc(want, func(name string) bool {
		return !slices.ContainsFunc(got, func(id string) bool { return is(name, id) })
	}) && !slices.ContainsFunc(got, func(id string) bool {
		return !slices.ContainsFunc(want, func(name string) bool { return is(name, id) })
	})
}

// missingFields compares mappings by the wanted keys, and lists item by item.
func missingFields(path string, want, got any) (misses []string) {
	switch want := want.(type) {
	case map[string]any:
		got, _ := got.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(want)) {
			misses = append(misses, missingFields(path+"."+key, want[key], got[key])...)
		}
		return misses
	case []any:
		got, _ := got.([]any)
		if len(got) != len(want) {
			return []string{fmt.Sprintf("expected %s in %s, but it has %d", count(len(want), "item"), path, len(got))}
		}
		for i := range want {
			misses = append(misses, missingFields(fmt.Sprintf("%s[%d]", path, i), want[i], got[i])...)
		}
		return misses
	}
	if reflect.DeepEqual(want, got) {
		return nil
	}
	wanted, _ := json.Marshal(want) // Both came from JSON.
	found, _ := json.Marshal(got)
	return []string{fmt.Sprintf("expected %s to be %s, but it is %s", path, wanted, found)}
}
