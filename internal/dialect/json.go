package dialect

import (
	"math"
	"slices"
	"strconv"

	"github.com/structout/structout/internal/decimal"
	"github.com/structout/structout/internal/syntax"
)

func str(s string) *syntax.Value { return &syntax.Value{Kind: syntax.String, Text: s} }

func integer(n int) *syntax.Value {
	return &syntax.Value{Kind: syntax.Number, Text: strconv.Itoa(n)}
}

func boolean(b bool) *syntax.Value {
	return &syntax.Value{Kind: syntax.Bool, Text: strconv.FormatBool(b)}
}

func array(items ...*syntax.Value) *syntax.Value {
	return &syntax.Value{Kind: syntax.Array, Items: items}
}

func object(members ...syntax.Member) *syntax.Value {
	return &syntax.Value{Kind: syntax.Object, Members: members}
}

func member(key string, value *syntax.Value) syntax.Member {
	return syntax.Member{Key: key, Value: value}
}

func typed(name string) *syntax.Value { return object(member("type", str(name))) }

// record returns the schema of an object with exactly these properties.
func record(properties ...syntax.Member) *syntax.Value {
	required := array()
	for _, p := range properties {
		required.Items = append(required.Items, str(p.Key))
	}
	return object(
		member("type", str("object")),
		member("properties", object(properties...)),
		member("required", required),
		member("additionalProperties", boolean(false)),
	)
}

func insert(v *syntax.Value, at int, key string, value *syntax.Value) {
	v.Members = slices.Insert(v.Members, at, member(key, value))
}

// The readers below take nil, and values of any kind.

func is(v *syntax.Value, kind syntax.Kind) bool { return v != nil && v.Kind&kind != 0 }
func isTrue(v *syntax.Value) bool               { return is(v, syntax.Bool) && v.Text == "true" }
func isFalse(v *syntax.Value) bool              { return is(v, syntax.Bool) && v.Text == "false" }

func textOf(v *syntax.Value) string {
	if !is(v, syntax.String) {
		return ""
	}
	return v.Text
}

func itemsOf(v *syntax.Value) []*syntax.Value {
	if v == nil {
		return nil
	}
	return v.Items
}

func membersOf(v *syntax.Value) []syntax.Member {
	if v == nil {
		return nil
	}
	return v.Members
}

// countOf reads a length such as 3 or 3.0. One beyond reason saturates.
func countOf(v *syntax.Value) int {
	if !is(v, syntax.Number) {
		return 0
	}
	if n, ok := decimal.Parse(v.Text).Magnitude(); ok && n < math.MaxInt32 {
		return int(n)
	}
	return math.MaxInt32
}

// set is a set of strings.
type set map[string]bool

// claim adds name to s, numbered if it is taken, and returns what it added.
func (s set) claim(name string) string {
	unique := name
	// Counting from the size finds a free name at once, however many are alike.
	for n := max(len(s), 2); s[unique]; n++ {
		unique = name + "_" + strconv.Itoa(n)
	}
	s[unique] = true
	return unique
}
