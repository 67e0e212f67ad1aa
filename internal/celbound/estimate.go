package celbound

import (
	"math"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// An estimate is the most work that a call can do on its operands. A method's
// receiver is the first. They may have any type, even one that the call refuses.
type estimate func(m *meter, operands []ref.Val) int64

// estimateOf returns nil for a function whose time does not depend on its
// operands. One that it does not know is taken to copy them whole.
func estimateOf(function string) estimate {
	switch function {
	case operators.LogicalNot, operators.Negate, operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo,
		"type", "dyn", "optional.of", "optional.ofNonZeroValue", "hasValue", "value", "or", "orValue", "first", "last":
		return nil
	case operators.Equals, operators.NotEquals, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals,
		"startsWith", "endsWith":
		return compare
	case "size", "contains":
		return readText
	case operators.Add, "cel.@mapInsert", "slice", "reverse", "optional.unwrap", "unwrapOpt":
		return copyOutermost
	case operators.In:
		return func(m *meter, v []ref.Val) int64 { return search(m, v[1], v[0]) }
	case "indexOf", "lastIndexOf", "includes":
		return index
	case "sets.contains", "sets.equivalent", "sets.intersects":
		return func(m *meter, v []ref.Val) int64 { return pairs(m, v[0], v[1]) }
	case "distinct", "sort", "@sortByAssociatedKeys":
		return func(m *meter, v []ref.Val) int64 { return pairs(m, v[len(v)-1], v[len(v)-1]) }
	case "lists.range":
		return func(_ *meter, v []ref.Val) int64 { n, _ := v[0].(types.Int); return max(int64(n), 0) }
	case "replace":
		return replace
	case "split":
		return func(m *meter, v []ref.Val) int64 {
			return readText(m, v) + int64(strings.Count(text(v[0]), text(v[1])))
		}
	case "join":
		return func(m *meter, v []ref.Val) int64 {
			return copyWhole(m, v) + times(length(v[0]), bytesOf(v[len(v)-1])/bytesWritten)
		}
	case "format":
		return format
	case "quantity", "isQuantity":
		return quantity
	}
	if takesPattern(function) {
		return func(m *meter, v []ref.Val) int64 {
			// Some classes take milliseconds to parse, so the length counts steeply.
			n := bytesOf(v[1])
			m.charge(n + n*n/16)
			p := parsePattern(text(v[1]), function)
			m.charge(p.size)
			return p.work(m, text(v[0]))
		}
	}
	return copyWhole
}

// times multiplies, and stops at more than any evaluation may do.
func times(a, b int64) int64 {
	if a != 0 && b > math.MaxInt32/a {
		return math.MaxInt32
	}
	return a * b
}

func readText(_ *meter, operands []ref.Val) (work int64) {
	for _, v := range operands {
		work += bytesOf(v) / bytesRead
	}
	return work
}

func copyWhole(m *meter, operands []ref.Val) (work int64) {
	for _, v := range operands {
		work += m.weigh(v, bytesWritten, m.left()-work)
	}
	return work
}

func copyOutermost(_ *meter, operands []ref.Val) (work int64) {
	for _, v := range operands {
		switch v.(type) {
		case traits.MutableLister, traits.MutableMapper: // A macro's result, which grows in place.
		default:
			work += length(v) + bytesOf(v)/bytesWritten
		}
	}
	return work
}

// compare walks both operands in step, so it ends with the smaller.
func compare(m *meter, operands []ref.Val) int64 {
	a, b := operands[0], operands[1]
	if length(a) != length(b) {
		return 0
	}
	return m.lesser(func(most int64) int64 { return m.weigh(a, bytesRead, most) }, func(most int64) int64 { return m.weigh(b, bytesRead, most) })
}

// search compares a value with each item of a list, or looks it up in a map.
func search(m *meter, in, value ref.Val) int64 {
	if _, ok := in.(traits.Lister); !ok {
		return bytesOf(value) / bytesRead
	}
	return m.lesser(
		func(most int64) int64 { return times(length(in), m.weigh(value, bytesRead, most)) },
		func(most int64) int64 { return m.weigh(in, bytesRead, most) })
}

// pairs compares each item of one list with each of another.
func pairs(m *meter, a, b ref.Val) int64 {
	return m.lesser(
		func(most int64) int64 { return times(length(a)+1, m.weigh(b, bytesRead, most)) },
		func(most int64) int64 { return times(length(b)+1, m.weigh(a, bytesRead, most)) }) + length(a) + length(b)
}

func index(m *meter, operands []ref.Val) int64 {
	// Kubernetes visits the whole target afterwards, to work out its own cost.
	work := copyWhole(m, operands[:1]) + search(m, operands[0], operands[1])
	if needle := text(operands[1]); needle != "" {
		// A string is searched by trying each place in turn.
		work += int64(strings.Count(text(operands[0]), needle[:1])) * int64(len(needle)) / bytesRead
	}
	return work
}

func replace(_ *meter, operands []ref.Val) int64 {
	places := int64(strings.Count(text(operands[0]), text(operands[1])))
	if limit, ok := operands[len(operands)-1].(types.Int); ok && limit >= 0 {
		places = min(places, int64(limit))
	}
	return (bytesOf(operands[0]) + places*(1+bytesOf(operands[2]))) / bytesWritten
}

// format counts the digits that a clause such as %.9f asks for.
func format(m *meter, operands []ref.Val) int64 {
	work := copyWhole(m, operands)
	_, clauses, _ := strings.Cut(text(operands[0]), "%.")
	for clause := range strings.SplitSeq(clauses, "%.") {
		work += leadingNumber(clause)
	}
	return work
}

// quantity counts the number's digits when written out, since 1e999999999 is
// short, and every sum or comparison with it writes it out.
func quantity(_ *meter, operands []ref.Val) int64 {
	whole := text(operands[0])
	suffix := strings.TrimLeft(whole, "+-.0123456789")
	digits := int64(len(whole)-len(suffix)) + leadingNumber(strings.TrimLeft(suffix, "eE+-"))
	return times(digits, digits)/16 + int64(len(whole))/bytesRead
}

func leadingNumber(s string) (n int64) {
	for i := 0; i < len(s) && '0' <= s[i] && s[i] <= '9'; i++ {
		n = times(n, 10) + int64(s[i]-'0')
	}
	return n
}
