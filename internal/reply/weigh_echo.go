package reply

import (
	"slices"
	"strings"
	"sync"

	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/jsonschema/schemadoc"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

var schemaEcho = report.Problem{Type: "schema_echo", Msg: "Input is the JSON Schema itself; give a value that fits the schema"}

// A shownSchema is a schema as a model is shown it.
type shownSchema struct {
	doc      *jsontree.Value
	original *jsontree.Value // doc before it was adapted to a dialect
	json     func() string   // doc as compact JSON
	// usualStart is the quoted key that most answers start with, or "" if a schema could too.
	usualStart string
}

func newShownSchema(doc, original *jsontree.Value) shownSchema {
	return shownSchema{doc: doc, original: original, json: sync.OnceValue(doc.JSON), usualStart: usualStart(doc)}
}

// An echoChecker recognizes an echo: a reply that repeats the schema in place of a value.
type echoChecker struct {
	*shownSchema
	form *wire.Form
}

func (c *Contract) echoChecker() echoChecker { return echoChecker{&c.shown, &c.form} }

// check returns the issue with a reply that is a copy of the schema, as it was
// written or once unwrapped. A schema with no required key would pass it as an
// empty answer.
func (c echoChecker) check(written, inner string) *report.Issue {
	for _, json := range [...]string{written, inner} {
		if c.mayBeEcho(json) && c.isEcho(json) {
			return &report.Issue{Problem: schemaEcho, Input: json}
		}
		if len(inner) == len(written) {
			break
		}
	}
	return nil
}

// usualStart returns how a reply begins that cannot be a schema, or "".
func usualStart(schema *jsontree.Value) string {
	if listed := schema.Get("properties").AsObject(); len(listed) > 0 && !isKeyword(listed[0].Key) {
		return jsontree.Quote(listed[0].Key)
	}
	return ""
}

func isKeyword(key string) bool {
	return strings.HasPrefix(key, "$") || schemadoc.Constrains(key) || slices.Contains(schemadoc.Annotations, key) || key == "definitions"
}

// mayBeEcho is a quick test. If it is false, json is no echo.
func (c echoChecker) mayBeEcho(json string) bool {
	if !c.form.Repair || !strings.HasPrefix(json, "{") {
		return false
	}
	if c.usualStart != "" && strings.HasPrefix(json[jsontree.SkipSpace(json, 1):], c.usualStart) {
		return false
	}
	if len(json) > c.maxEchoSize() {
		return false
	}
	// An answer may well start with "title" or "type", but seldom has these too.
	hasDollarKey := strings.IndexByte(json, '$') >= 0 && strings.Contains(json, `"$`)
	if !c.form.Outline().Open && !hasDollarKey && !strings.Contains(json, `properties"`) {
		return false
	}
	first := jsontree.FirstKey(json)
	return isKeyword(first) || c.original.Get(first) != nil
}

// isEcho reports whether the object json is a copy of the schema, or is plainly some
// schema.
func (c echoChecker) isEcho(json string) bool {
	outline := c.form.Outline()
	v := jsontree.Tree(json)
	if !outline.Open && v.Get("$schema") != nil && v.Get("type") != nil &&
		!slices.ContainsFunc(v.Members, func(m jsontree.Member) bool { return outline.Has(m.Key) }) {
		return true // some schema, if not ours
	}
	return copies(v, c.doc) || slices.ContainsFunc(outline.Schemas(), func(schema *jsontree.Value) bool { return copies(v, schema) })
}

// copies reports whether v is a copy of schema, allowing for the annotations that a model
// drops or rewords.
func copies(v, schema *jsontree.Value) bool {
	properties := schema.Get("properties")
	if len(properties.AsObject()) == 0 {
		rules := withoutNotes(schema)
		// {"type": "object"} is as likely to be an answer.
		hasApplicator := slices.ContainsFunc(rules.Members, func(m jsontree.Member) bool { return schemadoc.Subject(m.Key) == 0 && schemadoc.Constrains(m.Key) })
		return (len(rules.Members) > 1 || hasApplicator) && withoutNotes(v).Equal(rules)
	}
	copied := v.Get("properties").AsObject()
	if len(copied) != len(properties.Members) {
		return false
	}
	originals := make(map[string]*jsontree.Value, len(copied))
	for _, m := range properties.Members {
		originals[m.Key] = m.Value
	}
	return !slices.ContainsFunc(copied, func(m jsontree.Member) bool {
		original := originals[m.Key]
		if original == nil || m.Value.Kind != original.Kind {
			return true
		}
		if want, got := original.Get("type"), m.Value.Get("type"); want != nil {
			return got == nil || !want.Equal(got)
		}
		return !slices.EqualFunc(withoutNotes(original).Members, withoutNotes(m.Value).Members, func(a, b jsontree.Member) bool { return a.Key == b.Key })
	})
}

func withoutNotes(v *jsontree.Value) *jsontree.Value {
	bare := v.ShallowCopy()
	for _, note := range []string{"$schema", "title", "description"} {
		bare.Delete(note)
	}
	return bare
}

// answerBesideSchema returns the answer that an object gives beside a copy of the schema, or "".
// If one of its keys is both a field and a keyword, there is no telling whose it is.
func (c echoChecker) answerBesideSchema(json string) string {
	if !c.form.Repair || c.form.ForbidExtra {
		return ""
	}
	if json[0] != '{' || !strings.Contains(json, `properties"`) || c.form.Outline().Open {
		return ""
	}
	copied, hasField := jsontree.NewObject(), false
	var members []string
	for key, value := range jsontree.Members(json) {
		switch {
		case !isKeyword(key):
			members = append(members, jsontree.Quote(key)+":"+value)
			hasField = hasField || c.form.HasOwnOrItemProperty(key) || c.form.AddsKey(key)
		case c.form.HasOwnOrItemProperty(key), len(value) > c.maxEchoSize():
			return ""
		case key == "properties":
			copied.Set(key, jsontree.Tree(value))
		case key == "default" || key == "const" || key == "enum" || key == "examples":
			if original := c.doc.Get(key); original == nil || !jsontree.Equal(original.JSON(), value) {
				return "" // it may be another answer
			}
		}
	}
	if !hasField {
		return ""
	}
	isExactCopy := func(schema *jsontree.Value) bool { return copies(copied, schema) && !addsKeywords(copied, schema) }
	if !isExactCopy(c.doc) && !slices.ContainsFunc(c.form.Outline().Schemas(), isExactCopy) {
		return ""
	}
	return "{" + strings.Join(members, ",") + "}"
}

// addsKeywords reports whether a property of v, a copy of schema, has more in it than
// the original, as {"type": "string", "value": "oak"} has.
func addsKeywords(v, schema *jsontree.Value) bool {
	return slices.ContainsFunc(v.Get("properties").AsObject(), func(property jsontree.Member) bool {
		original := schema.Get("properties").Get(property.Key)
		return slices.ContainsFunc(withoutNotes(property.Value).Members, func(m jsontree.Member) bool { return original.Get(m.Key) == nil })
	})
}

// maxEchoSize returns the size of the largest reply that may be a copy of the schema,
// indented and reworded.
func (c echoChecker) maxEchoSize() int {
	const indented, reworded = 16, 4 << 10
	return indented*len(c.json()) + reworded
}
