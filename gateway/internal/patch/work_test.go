package patch

import (
	"strings"
	"testing"
)

func TestAPatchThatCostsTooMuchIsRefused(t *testing.T) {
	add := func(path, value string) string { return `{"op":"add","path":"` + path + `","value":` + value + `}` }
	times := func(n int, operation string) string { return strings.Repeat(operation+",", n-1) + operation }
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	for name, c := range map[string]struct {
		size             int
		operations, want string
	}{
		"a deep path":            {1, add(strings.Repeat("/a", 65), "1"), "65 levels"},
		"a deep value":           {1, add("/a", nested(64)), "65 levels"},
		"moves that sink":        {1, times(70, `{"op":"move","from":"/a","path":"/b/a"}`), "72 levels"},
		"deep in a large object": {2 << 20, add("/a", nested(40)), "41 levels"},
		"many on a large object": {1 << 20, times(600, add("/a", "1")), "600 operations"},
		"copies past the size":   {1 << 20, times(4, `{"op":"copy","from":"/data","path":"/a"}`), "copy"},
		"at the depth limit":     {1, add("/a", nested(63)), ""},
		"many on a usual object": {100 << 10, times(MaxOperations, add("/a", "1")), ""},
	} {
		_, _, err := Apply([]byte(`{"data":"`+strings.Repeat("x", c.size)+`"}`), []byte("["+c.operations+"]"))
		if (err == nil) != (c.want == "") || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
