package upgrade

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// keepsLines fails unless every line that the release gave is among these.
func (r *release) keepsLines(t *testing.T, name string, lines []string) {
	t.Helper()
	if len(lines) == 0 {
		t.Fatalf("found nothing for %s", name)
	}
	if r.capturing {
		write(t, r.captured(name), strings.Join(slices.Compact(slices.Sorted(slices.Values(lines))), "\n")+"\n")
		return
	}
	for line := range strings.Lines(read(t, r.captured(name))) {
		if line = strings.TrimSuffix(line, "\n"); !slices.Contains(lines, line) {
			t.Errorf("%s: gone or changed: %s", name, line)
		}
	}
}

// keepsValue fails unless the value contains the one that the release gave. Of
// the fields named in vary, only the type counts.
func (r *release) keepsValue(t *testing.T, name string, value any, vary ...string) {
	t.Helper()
	got := mask(plain(t, value), vary)
	if r.capturing {
		text, err := yaml.Marshal(got)
		must(t, err)
		write(t, r.captured(name), string(text))
		return
	}
	var want any
	readYAML(t, r.captured(name), &want)
	for _, loss := range losses("", want, got) {
		t.Errorf("%s: %s", name, loss)
	}
}

// plain returns a value as encoding/json decodes it into an any.
func plain(t *testing.T, value any) (decoded any) {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	must(t, json.Unmarshal(text, &decoded))
	return decoded
}

// mask replaces the named fields, at any depth, with the names of their types.
func mask(value any, fields []string) any {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			if slices.Contains(fields, key) {
				value[key] = fmt.Sprintf("any %T", field)
			} else {
				mask(field, fields)
			}
		}
	case []any:
		for _, item := range value {
			mask(item, fields)
		}
	}
	return value
}

// losses lists what want has and got lacks. An object may gain fields, and a
// list may gain items as long as the old ones keep their order.
func losses(path string, want, got any) (found []string) {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			for _, key := range slices.Sorted(maps.Keys(want)) {
				found = append(found, losses(path+"."+key, want[key], got[key])...)
			}
			return found
		}
	case []any:
		if got, ok := got.([]any); ok {
			return listLosses(path, want, got)
		}
	default:
		if want == got {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s was %v, and is %v", path, want, got)}
}

// listLosses describes a lost item by how the most similar one differs.
func listLosses(path string, want, got []any) (found []string) {
	// These lists follow the second in which each validator was created, which a restore changes.
	anyOrder := slices.ContainsFunc([]string{".skips", ".outcomes", ".gaps"}, func(name string) bool { return strings.HasSuffix(path, name) })
	for i, item := range want {
		path := fmt.Sprintf("%s[%d]", path, i)
		nearest := []string{fmt.Sprintf("%s was %v, and is gone", path, item)}
		for j, candidate := range got {
			if lost := losses(path, item, candidate); j == 0 || len(lost) < len(nearest) {
				nearest = lost
			}
			if len(nearest) > 0 {
				continue
			}
			if anyOrder {
				got = slices.Concat(got[:j], got[j+1:])
			} else {
				got = got[j+1:]
			}
			break
		}
		found = append(found, nearest...)
	}
	return found
}

func TestLossesPermitAdditionsOnly(t *testing.T) {
	const release = `{a: 1, list: [{id: p, ok: true}, {id: q}]}`
	for current, want := range map[string]string{
		release: "",
		`{a: 1, b: 2, list: [{id: o}, {id: p, ok: true, more: 1}, {id: q}]}`: "",
		`{a: "1", list: [{id: p, ok: true}, {id: q}]}`:                       ".a was 1, and is 1",
		`{a: 1, list: [{id: p}, {id: q}]}`:                                   ".list[0].ok was true, and is <nil>",
		`{a: 1, list: [{id: q}, {id: p, ok: true}]}`:                         ".list[1] was map[id:q], and is gone",
		`{a: 1}`: ".list was [map[id:p ok:true] map[id:q]], and is <nil>",
	} {
		var before, after any
		must(t, yaml.Unmarshal([]byte(release), &before))
		must(t, yaml.Unmarshal([]byte(current), &after))
		if got := strings.Join(losses("", before, after), "; "); got != want {
			t.Errorf("%s: got %q, want %q", current, got, want)
		}
	}
	if got := losses(".skips", []any{"a", "b", "b"}, []any{"b", "a"}); len(got) != 1 {
		t.Errorf("in any order, only the second b is lost, but got %q", got)
	}
}
