package plan

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/structout/structout/internal/rule"
)

// tags is what a field's tags still have to say at one level of its type.
type tags struct {
	validate []string
	schema   []keyword
	extras   []keyword
	alias    reflect.Type
	quoted   bool
	notNull  bool
	// pointed says that a pointer leads here, so omitempty has no say over zero.
	pointed bool

	names    rule.Names
	presence *[]*rule.Rule
}

// keyword is one part of a jsonschema tag.
type keyword struct {
	name, value string
	bare        bool // it has no =
}

func readTags(m member) (tags, error) {
	t := tags{
		schema: splitKeywords(m.Tag.Get("jsonschema")),
		extras: splitKeywords(m.Tag.Get("jsonschema_extras")),
		quoted: m.quoted,
	}
	for i := 1; i < len(t.schema) && m.optional; i++ {
		if t.schema[i].name == "required" && t.schema[i-1].name == "description" {
			return t, errors.New(`"required" after a description may be part of it: put it first, or write the comma as \\,`)
		}
	}
	if text := m.Tag.Get("jsonschema_description"); text != "" {
		t.schema = slices.Insert(t.schema, 0, keyword{name: "description", value: text})
	}
	if tag := m.Tag.Get("validate"); tag != "" && tag != "-" {
		t.validate = strings.Split(tag, ",")
	}
	return t, nil
}

// splitKeywords splits at each comma that no backslash precedes, as invopop does.
func splitKeywords(tag string) (keywords []keyword) {
	const comma = "\x00"
	for part := range strings.SplitSeq(strings.ReplaceAll(tag, `\,`, comma), ",") {
		if name, value, ok := strings.Cut(strings.ReplaceAll(part, comma, ","), "="); part != "" {
			keywords = append(keywords, keyword{name, value, !ok})
		}
	}
	return keywords
}

// take removes the keywords of that name from the jsonschema tag, and returns their values.
func (t *tags) take(name string) (values []string) {
	t.schema = slices.DeleteFunc(slices.Clone(t.schema), func(k keyword) bool {
		if k.name == name {
			values = append(values, k.value)
		}
		return k.name == name
	})
	return values
}

// required reports whether the validate tag says required at this level.
func (t tags) required() bool {
	end := slices.IndexFunc(t.validate, func(part string) bool {
		return part == "required" || part == "dive" || strings.HasPrefix(part, "omit")
	})
	return end >= 0 && t.validate[end] == "required"
}

func (t tags) empty() bool {
	return len(t.validate)+len(t.schema)+len(t.extras) == 0 && t.alias == nil && !t.quoted
}

// child returns the empty tags for the keys or the items at this level.
func (t tags) child() tags { return tags{names: t.names} }
