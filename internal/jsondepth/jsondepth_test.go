package jsondepth

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestDepthIsMeasuredAndCutOutsideStringsOnly(t *testing.T) {
	for _, c := range []struct {
		in, cut string
		depth   int
	}{
		{`"[[["`, `"[[["`, 0},
		{`{"a\"[":"\\","b":[1,{"c":"]"}]} [[[2]],3]`, `{"a\"[":"\\","b":[]} [[],3]`, 3},
	} {
		cut, err := io.ReadAll(Cut(iotest.OneByteReader(strings.NewReader(c.in)), 2))
		if depth := Of([]byte(c.in)); err != nil || string(cut) != c.cut || depth != c.depth {
			t.Errorf("%s has depth %d, and is cut to %s: %v", c.in, depth, cut, err)
		}
	}
}
