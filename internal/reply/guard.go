package reply

import (
	"slices"
	"strings"

	"github.com/structout/structout/internal/report"
	"github.com/structout/structout/internal/syntax"
)

// guard refuses two replies that a schema with no required key would let pass
// as an empty answer: a copy of the schema, and the answer under an extra key.
type guard struct {
	schema     *syntax.Value
	properties map[string]*syntax.Value
	// usualStart is how a reply begins that can be neither, or empty.
	usualStart string
	// open says that the schema gives a meaning to keys it does not list.
	open bool
}

func newGuard(schema *syntax.Value) guard {
	g := guard{schema: schema, properties: map[string]*syntax.Value{}}
	if listed := schema.Get("properties"); listed != nil && len(listed.Members) > 0 {
		for _, m := range listed.Members {
			g.properties[m.Key] = m.Value
		}
		if first := listed.Members[0].Key; schema.Get(first) == nil {
			g.usualStart = syntax.Quote(first)
		}
	}
	g.open = slices.ContainsFunc(schema.Members, func(m syntax.Member) bool {
		return strings.HasSuffix(m.Key, "Properties") || strings.HasSuffix(m.Key, "Of") || m.Key == "$ref"
	})
	return g
}

var (
	schemaEcho = report.Problem{Type: "schema_echo", Msg: "Input is the JSON Schema itself; give a value that fits the schema"}
	extraKey   = report.Problem{Type: report.ExtraForbidden.Type, Msg: "Extra inputs are not permitted; give the answer itself, not under this key"}
)

// refuse returns the issue with a clean object, or nil. One that does not fit
// anyway keeps its own issues, unless it is the schema.
func (g *guard) refuse(object string, fits bool) *report.Issue {
	first := syntax.SkipSpace(object, 1)
	if g.usualStart != "" && strings.HasPrefix(object[first:], g.usualStart) || object[first] == '}' {
		return nil
	}
	keyEnd, _ := syntax.StringEnd(object, first+1)
	key := syntax.Unescape(object[first+1 : keyEnd])
	if (key == "$schema" || g.schema.Get(key) != nil) && g.mayBeSchema(object) && g.isSchema(syntax.Tree(object)) {
		return &report.Issue{Problem: schemaEcho, Input: object}
	}
	value := syntax.SkipSpace(object, syntax.SkipSpace(object, keyEnd+1)+1)
	if !fits || g.open || len(g.properties) == 0 || object[value] != '{' || g.lists(key) {
		return nil
	}
	tree := syntax.Tree(object)
	inner := tree.Members[0].Value
	if len(tree.Members) == 1 && slices.ContainsFunc(inner.Members, func(m syntax.Member) bool { return g.properties[m.Key] != nil }) {
		return &report.Issue{Problem: extraKey, Loc: []any{key}, Input: inner.Raw}
	}
	return nil
}

func (g *guard) lists(key string) bool {
	for name := range g.properties {
		if strings.EqualFold(name, key) {
			return true
		}
	}
	required := g.schema.Get("required")
	return required != nil && slices.ContainsFunc(required.Items, func(v *syntax.Value) bool { return v.Text == key })
}

// mayBeSchema spares most replies the cost of a tree.
func (g *guard) mayBeSchema(object string) bool {
	return len(g.properties) == 0 || strings.Contains(object, `properties"`)
}

// isSchema allows for the annotations that a model drops or rewords as it copies.
func (g *guard) isSchema(v *syntax.Value) bool {
	if len(g.properties) == 0 {
		rules := withoutNotes(g.schema)
		return len(rules.Members) > 1 && withoutNotes(v).Equal(rules)
	}
	copied := v.Get("properties")
	if copied == nil || len(copied.Members) != len(g.properties) {
		return false
	}
	return !slices.ContainsFunc(copied.Members, func(m syntax.Member) bool {
		original := g.properties[m.Key]
		if original == nil || m.Value.Kind != original.Kind {
			return true
		}
		want, got := original.Get("type"), m.Value.Get("type")
		return want != nil && (got == nil || !want.Equal(got))
	})
}

func withoutNotes(v *syntax.Value) *syntax.Value {
	bare := *v
	bare.Members = slices.DeleteFunc(slices.Clone(v.Members), func(m syntax.Member) bool {
		return m.Key == "$schema" || m.Key == "title" || m.Key == "description"
	})
	return &bare
}
