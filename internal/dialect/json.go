package dialect

import (
	"math"
	"slices"
	"strconv"

	"github.com/structout/structout/internal/decimal"
	"github.com/structout/structout/internal/syntax"
)

func integer(n int) *syntax.Value {
	return &syntax.Value{Kind: syntax.Number, Text: strconv.Itoa(n)}
}

func boolean(b bool) *syntax.Value {
	return &syntax.Value{Kind: syntax.Bool, Text: strconv.FormatBool(b)}
}

func member(key string, value *syntax.Value) syntax.Member {
	return syntax.Member{Key: key, Value: value}
}

func typed(name string) *syntax.Value {
	return syntax.NewObject(member("type", syntax.NewString(name)))
}

// record returns the schema of an object with exactly these properties.
func record(properties ...syntax.Member) *syntax.Value {
	required := syntax.NewArray()
	for _, p := range properties {
		required.Items = append(required.Items, syntax.NewString(p.Key))
	}
	return syntax.NewObject(
		member("type", syntax.NewString("object")),
		member("properties", syntax.NewObject(properties...)),
		member("required", required),
		member("additionalProperties", boolean(false)),
	)
}

func insert(v *syntax.Value, at int, key string, value *syntax.Value) {
	v.Members = slices.Insert(v.Members, at, member(key, value))
}

// countOf reads a length such as 3 or 3.0. One beyond reason saturates.
func countOf(v *syntax.Value) int {
	if !v.Is(syntax.Number) {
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
