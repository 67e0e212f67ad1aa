package patch

import (
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/usher-gateway/usher/internal/jsondepth"
)

// Applying cannot be interrupted. The library keeps a copy of all that lies
// below each level it opens, and one operation may pass over the whole object.
const (
	maxDepth  = 64
	maxMemory = 64 << 20  // levels × bytes
	maxWork   = 512 << 20 // operations × bytes
)

// affordable refuses operations that could take too much time or memory. size
// is that of the object and the patch together.
func affordable(operations jsonpatch.Patch, size int) error {
	var deepest, sunk, copied int
	for _, operation := range operations {
		// What is missing counts as empty, and is refused when it is applied.
		path, _ := operation.Path()
		from, _ := operation.From()
		to, source := strings.Count(path, "/"), strings.Count(from, "/")
		deepest = max(deepest, to, source)
		if value := operation["value"]; value != nil {
			deepest = max(deepest, to+jsondepth.Of(*value))
		}
		kind := operation.Kind()
		if kind == "move" || kind == "copy" {
			sunk += max(0, to-source)
		}
		if kind == "copy" {
			copied = min(MaxBytes, 2*copied+size)
		}
	}
	depth, size := deepest+sunk, size+copied
	switch {
	case depth > maxDepth:
		return fmt.Errorf("it reaches %d levels deep, above the limit of %d", depth, maxDepth)
	case depth > maxMemory/size:
		return fmt.Errorf("it reaches %d levels deep, above the limit of %d for %d bytes of object and patch", depth, maxMemory/size, size)
	case len(operations) > maxWork/size:
		return fmt.Errorf("it has %d operations, above the limit of %d for %d bytes of object and patch", len(operations), maxWork/size, size)
	}
	return nil
}
