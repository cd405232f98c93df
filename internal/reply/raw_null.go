package reply

import (
	"reflect"
	"slices"

	"github.com/structout/structout/internal/gotype/known"
	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/jsonschema/schemadoc"
	"github.com/structout/structout/internal/text/jsontree"
)

// The decoder stores a raw schema's null as the zero value. That is wrong where zero is an
// answer, as 0, false and the point (0, 0) are. If the schema names null there, the type
// cannot hold the schema's values, which is an error when they are bound. If it only fails
// to rule null out, as {} does, the decoder refuses null like any other kind that the type
// cannot hold.

// losesNull reports whether one of schemas names null as a value, and n would store it as
// a zero that is an answer. If they say nothing of kinds, it notes that n must refuse null.
func (c *fieldChecker) losesNull(n *plan.Node, schemas ...*jsontree.Value) bool {
	applied := c.index.InPlace(schemas...)
	// An enum that lists "" beside null gives each a meaning of its own.
	emptyIsAnswer := n.Kind == plan.String && slices.ContainsFunc(applied, listsEmptyString)
	if !n.Nullable || (zeroMeansNone(n) && !emptyIsAnswer) {
		return false
	}
	if !slices.ContainsFunc(applied, limitsKinds) {
		c.refusesNull[n] = true
	}
	return slices.ContainsFunc(applied, namesNull)
}

// applyNullRefusals makes the decoder refuse null where losesNull has noted that it must.
// The fields of a struct that is used in several places keep a null that one of them needs.
func (c *fieldChecker) applyNullRefusals() {
	for n := range c.refusesNull {
		if c.needsNull[n] {
			continue
		}
		for n.Nullable = false; n.Kind == plan.Converted; n.Nullable = false {
			n = n.Elem
		}
	}
}

// zeroMeansNone reports whether n handles null itself, or has a zero value that Go programs
// take for no value: nil, "", the zero time, the nil UUID or an invalid date or address.
func zeroMeansNone(n *plan.Node) bool {
	if n.Kind == plan.JSON || n.ConvertsNull || n.Numbered != nil {
		return true
	}
	switch n.Type.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map, reflect.String:
		return true
	case reflect.Array:
		return n.Kind == plan.Text
	case reflect.Struct:
		kind := n.Target().Kind
		return kind == plan.Time || kind == plan.Date || kind == plan.URL || hasInvalidZero(n.Type)
	}
	return false
}

// hasInvalidZero reports whether t is or wraps a known type whose zero value is marked as
// not valid, as those of sql.NullInt64 and netip.Addr are.
func hasInvalidZero(t reflect.Type) bool {
	k := known.Of(t)
	if k == nil {
		inner := known.Embedded(t)
		return inner != nil && inner.Kind() == reflect.Struct && hasInvalidZero(inner)
	}
	zero, hasMethod := reflect.Zero(t).Interface().(interface{ IsValid() bool })
	return k.Nullable || (hasMethod && !zero.IsValid())
}

// namesNull reports whether schema allows null in so many words.
func namesNull(schema *jsontree.Value) bool {
	if schema.Get("nullable").IsTrue() {
		return true
	}
	if name := schema.Get("type"); name != nil {
		kinds, _ := schemadoc.TypeKinds(name)
		return kinds&jsontree.Null != 0
	}
	return slices.ContainsFunc(listedValues(schema), func(v *jsontree.Value) bool { return v.Is(jsontree.Null) })
}

func listsEmptyString(schema *jsontree.Value) bool {
	return slices.ContainsFunc(listedValues(schema), func(v *jsontree.Value) bool { return v.Is(jsontree.String) && v.Text == "" })
}

func limitsKinds(schema *jsontree.Value) bool {
	return schema.Get("type") != nil || listedValues(schema) != nil
}

// listedValues returns the const or the enum of schema.
func listedValues(schema *jsontree.Value) []*jsontree.Value {
	if only := schema.Get("const"); only != nil {
		return []*jsontree.Value{only}
	}
	return schema.Get("enum").AsArray()
}
