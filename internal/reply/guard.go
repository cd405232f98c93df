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
	members := syntax.Tree(object).Members
	listed := func(m syntax.Member) bool { return g.lists(m.Key) }
	wrapper := slices.IndexFunc(members, func(m syntax.Member) bool { return slices.ContainsFunc(m.Value.Members, listed) })
	if wrapper < 0 || slices.ContainsFunc(members, listed) {
		return nil
	}
	return &report.Issue{Problem: extraKey, Loc: []any{members[wrapper].Key}, Input: members[wrapper].Value.Raw}
}

// firstKey returns the first key of a valid object, or of the start of one.
func firstKey(object string) string {
	_, rest, _ := strings.Cut(object, `"`)
	end, _ := syntax.StringEnd(rest, 0)
	return syntax.Unescape(rest[:end])
}

// lists reports whether key, in some case, is a property of the schema.
func (g *guard) lists(key string) bool { return g.folded[strings.ToLower(key)] }

// unrelated reports whether a broken object starts with a key that is not ours,
// as a code sample beside the answer does.
func (g *guard) unrelated(start string) bool {
	return len(g.properties) > 0 && !g.lists(firstKey(start))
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
