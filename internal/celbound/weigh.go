package celbound

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// How many bytes make a unit of work.
const (
	bytesRead    = 256
	bytesWritten = 16
)

// levelsPerCopy makes deep values heavier, since flatten and format copy what
// they have so far at each level.
const levelsPerCopy = 32

// weigh returns the work of visiting all of a value, or some number above most.
// It takes no longer than that itself, however often the value repeats a part.
func (m *meter) weigh(v ref.Val, bytesPerUnit, most int64) int64 {
	s := scale{meter: m, bytesPerUnit: bytesPerUnit, most: most}
	s.add(v, 0)
	return s.work
}

type scale struct {
	meter                    *meter
	bytesPerUnit, most, work int64
}

func (s *scale) add(v ref.Val, level int64) {
	s.work += (1 + bytesOf(v)/s.bytesPerUnit) * (1 + level/levelsPerCopy)
	switch v := v.(type) {
	case *types.Optional:
		if v.HasValue() {
			s.add(v.GetValue(), level+1)
		}
	case traits.Lister:
		s.meter.charge(0)
		for i, n := int64(0), length(v); i < n && s.work <= s.most; i++ {
			s.add(v.Get(types.Int(i)), level+1)
		}
	case traits.Mapper:
		s.meter.charge(0)
		if s.work+length(v) > s.most {
			s.work += length(v) // An iterator would first copy every key.
			return
		}
		for keys := v.Iterator(); s.work <= s.most && keys.HasNext() == types.True; {
			key := keys.Next()
			s.work += bytesOf(key) / s.bytesPerUnit
			s.add(v.Get(key), level+1)
		}
	}
}

// lesser returns one of two valid bounds on the same work. It tries both under a
// growing cap and takes the first that fits, so a huge operand is never walked whole.
func (m *meter) lesser(a, b func(most int64) int64) int64 {
	for most := int64(256); ; most *= 128 {
		most = min(most, m.left())
		work := a(most)
		if work > most {
			work = b(most)
		}
		if work <= most || most == m.left() {
			return work
		}
	}
}

// length is the number of items in a list or map, and 0 for any other value.
func length(v ref.Val) int64 {
	var n types.Int
	switch v := v.(type) {
	case traits.Lister:
		n, _ = v.Size().(types.Int)
	case traits.Mapper:
		n, _ = v.Size().(types.Int)
	}
	return int64(n)
}

func bytesOf(v ref.Val) int64 {
	if b, ok := v.(types.Bytes); ok {
		return int64(len(b))
	}
	return int64(len(text(v)))
}

func text(v ref.Val) string {
	s, _ := v.(types.String)
	return string(s)
}
