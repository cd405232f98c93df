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
	folded     map[string]bool
	// usualStart is how a reply begins that can be neither, or empty.
	usualStart string
	// takesEmpty says that an object of unknown keys would pass as {}.
	takesEmpty bool
}

func newGuard(schema *syntax.Value) guard {
	g := guard{schema: schema, properties: map[string]*syntax.Value{}, folded: map[string]bool{}}
	if listed := schema.Get("properties"); listed != nil && len(listed.Members) > 0 {
		for _, m := range listed.Members {
			g.properties[m.Key], g.folded[strings.ToLower(m.Key)] = m.Value, true
		}
		if first := listed.Members[0].Key; schema.Get(first) == nil {
			g.usualStart = syntax.Quote(first)
		}
	}
	g.takesEmpty = len(g.properties) > 0 && !slices.ContainsFunc(schema.Members, func(m syntax.Member) bool {
		return m.Key == "required" && len(m.Value.Items) > 0 ||
			strings.HasSuffix(m.Key, "Properties") || strings.HasSuffix(m.Key, "Of") || m.Key == "$ref"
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
	key := firstKey(object)
	if (key == "$schema" || g.schema.Get(key) != nil) && g.mayBeSchema(object) && g.isSchema(syntax.Tree(object)) {
		return &report.Issue{Problem: schemaEcho, Input: object}
	}
	if !fits || !g.takesEmpty || g.lists(key) {
		return nil
	}
	tree := syntax.Tree(object)
	if slices.ContainsFunc(tree.Members, g.listed) {
		return nil
	}
	if tree.Get("$schema") != nil && tree.Get("type") != nil {
		return &report.Issue{Problem: schemaEcho, Input: object}
	}
	for _, m := range tree.Members {
		const depth = 8
		inString, ok := syntax.Embedded(m.Value.Text, depth)
		if g.holdsAnswer(m.Value) || ok && g.holdsAnswer(syntax.Tree(inString)) {
			return &report.Issue{Problem: extraKey, Loc: []any{m.Key}, Input: m.Value.Raw}
		}
	}
	return nil
}

// holdsAnswer reports whether v has one of our keys, at any depth.
func (g *guard) holdsAnswer(v *syntax.Value) bool {
	return slices.ContainsFunc(v.Items, g.holdsAnswer) || slices.ContainsFunc(v.Members, func(m syntax.Member) bool {
		return g.listed(m) || g.holdsAnswer(m.Value)
	})
}

func (g *guard) listed(m syntax.Member) bool { return g.lists(m.Key) }

// firstKey returns the first key of a valid object.
func firstKey(object string) string {
	_, rest, _ := strings.Cut(object, `"`)
	end, _ := syntax.StringEnd(rest, 0)
	return syntax.Unescape(rest[:end])
}

// lists reports whether key, in some case, is a property of the schema.
func (g *guard) lists(key string) bool { return g.folded[strings.ToLower(key)] }

// unrelated reports whether the start of a broken object has none of our keys, as
// a code sample beside the answer has not.
func (g *guard) unrelated(start string) bool {
	closed, _ := syntax.Close(start)
	return len(g.properties) > 0 && !g.holdsAnswer(syntax.Tree(closed))
}

// mayBeSchema spares most replies the cost of a tree.
func (g *guard) mayBeSchema(object string) bool {
	return len(g.properties) == 0 || strings.Contains(object, `properties"`)
}

// isSchema allows for the annotations that a model drops or rewords as it copies.
func (g *guard) isSchema(v *syntax.Value) bool {
	if len(g.properties) == 0 {
		rules := withoutNotes(g.schema)
		// {"type": "object"} is as likely to be an answer.
		return (len(rules.Members) > 1 || rules.Get("oneOf") != nil || rules.Get("anyOf") != nil) && withoutNotes(v).Equal(rules)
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
