package plan

import (
	"math"
	"reflect"

	"github.com/invopop/jsonschema"
)

// Most structs with UnmarshalJSON leave their fields to encoding/json. This file finds
// those whose JSON the decoder can check by the fields alone, with no tree and no schema.

// hasPlainFields reports whether the schema of n, a type with a method, says no more than its
// alias does, and the alias reads the fields just as encoding/json does.
func (c *compiler) hasPlainFields(n *Node) bool {
	if n.Kind != JSON || !n.Inferred || n.alias.Type != n.Type || n.declared != nil || c.hasCallersValidator {
		return false
	}
	notes := n.notes
	notes.Title, notes.Description = "", ""
	_, extends := method[schemaExtender](n.Type)
	hasLimits := n.MinLen > 0 || n.MaxLen < math.MaxInt || n.Enum != nil
	return !extends && !hasLimits && reflect.DeepEqual(notes, jsonschema.Schema{}) && isPlain(n.alias, map[*Object]bool{})
}

// isPlain reports whether n is made of scalars, pointers, slices and structs, has no checks
// beyond its limits, and so runs no code of the user's. seen holds the structs met so far.
func isPlain(n *Node, seen map[*Object]bool) bool {
	if n.Checked || n.Quoted || n.alias != nil || n.declared != nil {
		return false
	}
	switch n.Kind {
	case String, Int, Float, Bool:
		return true
	case Pointer:
		return isPlain(n.Elem, seen)
	case Slice:
		return n.Elem.Kind != Pointer && isPlain(n.Elem, seen) // validator has its own view of a nil item
	case Struct:
		return isPlainObject(n.Object, n.Type, seen)
	}
	return false
}

// isPlainObject reports whether o has a plain member for each exported field of t, and nothing else.
func isPlainObject(o *Object, t reflect.Type, seen map[*Object]bool) bool {
	if seen[o] {
		return true
	}
	seen[o] = true
	exported := 0
	for field := range t.Fields() {
		if field.IsExported() || field.Anonymous {
			exported++
		}
	}
	if len(o.Fields) != exported || o.Conditional || o.Rest != nil || o.unproven != nil {
		return false
	}
	for _, f := range o.Fields {
		if len(f.Index) != 1 || f.Reshaped || f.Default != "" || !isPlain(f.Node, seen) {
			return false
		}
	}
	return true
}
