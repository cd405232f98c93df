package rawschema

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/structout/structout/internal/syntax"
)

// The keywords that hold subschemas: one or a list of them, and a map of them.
var (
	schemaKeywords = []string{
		"allOf", "anyOf", "oneOf", "not", "if", "then", "else",
		"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains",
		"additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema",
	}
	mapKeywords = []string{"properties", "patternProperties", "dependencies", "dependentSchemas", "$defs", "definitions"}
)

// subschemas calls visit with each object directly under the schema v that is
// a schema too, and with the fragment that leads from v to it.
func subschemas(v *syntax.Value, visit func(fragment string, sub *syntax.Value)) {
	for _, m := range v.Members {
		holdsSchemas := slices.Contains(schemaKeywords, m.Key)
		switch {
		case holdsSchemas && m.Value.Kind == syntax.Object:
			visit("/"+m.Key, m.Value)
		case holdsSchemas || slices.Contains(mapKeywords, m.Key):
			children(m.Value, func(token string, sub *syntax.Value) {
				if sub.Kind == syntax.Object {
					visit("/"+m.Key+"/"+token, sub)
				}
			})
		}
	}
}

// walk calls visit with the schema v, which is at location, and then with each
// one below it.
func walk(location string, v *syntax.Value, visit func(location string, schema *syntax.Value)) {
	visit(location, v)
	subschemas(v, func(fragment string, sub *syntax.Value) { walk(location+fragment, sub, visit) })
}

// children calls visit with each item or member of v, and its step in a fragment.
func children(v *syntax.Value, visit func(token string, child *syntax.Value)) {
	for i, item := range v.Items {
		visit(strconv.Itoa(i), item)
	}
	for _, m := range v.Members {
		visit(escapeToken(m.Key), m.Value)
	}
}

func escapeToken(key string) string { return url.PathEscape(syntax.EscapeStep(key)) }

func unescapeToken(token string) string { return syntax.UnescapeStep(unescapePath(token)) }

func unescapePath(path string) string {
	if plain, err := url.PathUnescape(path); err == nil {
		return plain
	}
	return path
}

// sources finds the JSON that a compiled schema came from, which has the order
// of its properties and the text of its numbers. Keys are locations: URL#pointer.
type sources map[string]*source

type source struct {
	value    *syntax.Value
	resource string // the location of the nearest schema with an $id, or of the document
	opened   bool   // its children are in the map
}

func (s sources) add(url string, doc *syntax.Value) {
	s[url+"#"] = &source{value: doc, resource: url + "#"}
}

func (s sources) at(location string) *source {
	if found, ok := s[location]; ok {
		return found
	}
	document, pointer, _ := strings.Cut(location, "#")
	if cut := strings.LastIndexByte(pointer, '/'); cut >= 0 {
		s.open(document + "#" + pointer[:cut])
	}
	if s[location] == nil {
		s[location] = &source{resource: document + "#"}
	}
	return s[location]
}

func (s sources) open(location string) {
	parent := s.at(location)
	if parent.opened || parent.value == nil {
		return
	}
	parent.opened = true
	children(parent.value, func(token string, v *syntax.Value) {
		child := &source{value: v, resource: parent.resource}
		if id := text(v, "$id"); id != "" && id[0] != '#' {
			child.resource = location + "/" + token
		}
		s[location+"/"+token] = child
	})
}

// text returns the string that the object v has under key, or "".
func text(v *syntax.Value, key string) string { return v.Get(key).AsString() }
