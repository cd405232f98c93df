package sample

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/structout/structout/internal/syntax"
)

// Keywords of our own, for the forms that a dialect gives a value.
const (
	textKeyword  = "x-json-in-string" // holds the schema of the JSON
	pairsKeyword = "x-pairs"
)

const (
	numeral    = `(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)`
	quotedKey  = `"(?:\\.|[^"\\])*"`
	quotedKeys = `(` + quotedKey + `(?:(?: and |; )` + quotedKey + `)*)`
)

// A sentence is how package dialect words a rule, with the schema that says the same.
type sentence struct {
	words  *regexp.Regexp
	schema func(found []string) *syntax.Value
}

var sentences = []sentence{
	says(`At least `+numeral, `{"minimum":$1}`), says(`At most `+numeral, `{"maximum":$1}`),
	says(`Greater than `+numeral, `{"exclusiveMinimum":$1}`), says(`Less than `+numeral, `{"exclusiveMaximum":$1}`),
	says(`A multiple of ((?:[1-9]|0\.\d*[1-9])[\d.eE+-]*?)`, `{"multipleOf":$1}`),
	says(`At least (\d+) characters?`, `{"minLength":$1}`), says(`At most (\d+) characters?`, `{"maxLength":$1}`),
	says(`At least (\d+) items?`, `{"minItems":$1}`), says(`At most (\d+) items?`, `{"maxItems":$1}`),
	// A map may be a list of pairs.
	says(`At least (\d+) keys?`, `{"minProperties":$1,"minItems":$1}`), says(`At most (\d+) keys?`, `{"maxProperties":$1,"maxItems":$1}`),
	says(`Format: ([\w-]+)`, `{"format":"$1"}`), says(`Encoded in (base64)`, `{"contentEncoding":"$1"}`),
	says(`No item may appear twice`, `{"uniqueItems":true}`),
	says(`Allowed: (\[.*?\])`, `{"enum":$1}`),
	says(`A map, as a list of pairs with no key twice`, `{"`+pairsKeyword+`":true}`),
	saysOfScalars(`The items match these schemas, in order: (\[.*?\])`, `{"prefixItems":$1}`),
	saysOfScalars(`Each key matches the schema (\{.*?\})`, `{"propertyNames":$1}`),
	saysOfScalars(`Keys that match these regular expressions take these schemas: (\{.*?\})`, `{"patternProperties":$1}`),
	saysOfScalars(`Must not match the schema (\{.*?\})`, `{"not":$1}`),
	saysOfScalars(`At least (\d+) items? must match the schema (\{.*?\})`, `{"minContains":$1,"contains":$2}`),
	saysOfScalars(`Must match at least one of these schemas: (\[.*?\])`, `{"anyOf":$1}`),
	saysOfScalars(`Must match exactly one of these schemas: (\[.*?\])`, `{"oneOf":$1}`),
	{whole(`Must match the regular expression /(.*?)/`), func(found []string) *syntax.Value { return object("pattern", str(found[1])) }},
	{whole(`Give (at least|exactly) one of: ` + quotedKeys), func(found []string) *syntax.Value {
		groups := array()
		for keys := range strings.SplitSeq(found[2], "; ") {
			groups.Items = append(groups.Items, given(keys))
		}
		return object(map[string]string{"at least": "anyOf", "exactly": "oneOf"}[found[1]], groups)
	}},
	{whole(`If (` + quotedKey + `) is given, give ` + quotedKeys + ` too`), func(found []string) *syntax.Value {
		schema := object("if", given(found[1]))
		schema.Set("then", given(found[2]))
		return schema
	}},
}

// textSentences say that a string holds JSON.
var textSentences = []sentence{
	says(`Any JSON value, written in a string, such as .*?\}"`, `{"not":{"type":"null"}}`),
	says(`A JSON object, written in a string`, `{"type":"object"}`),
	says(`JSON, written in a string, that matches this schema: (\{.*?\})`, `$1`),
	says(`The number must fit (\{.*?\})`, `{"type":"integer","allOf":[$1]}`),
}

func whole(words string) *regexp.Regexp { return regexp.MustCompile(words + `\.(?: |$)`) }

func says(words, template string) sentence {
	re := whole(words)
	return sentence{re, func(found []string) *syntax.Value {
		text := re.ReplaceAllString(found[0], template)
		if !json.Valid([]byte(text)) {
			return nil
		}
		return syntax.Tree(text)
	}}
}

// saysOfScalars passes over a schema that speaks of members or refers to others.
// It is quoted in its plain form, which a value in the dialect need not have.
func saysOfScalars(words, template string) sentence {
	s := says(words, template)
	return sentence{s.words, func(found []string) *syntax.Value {
		if slices.ContainsFunc([]string{`"$ref"`, `"required"`, `roperties"`}, func(word string) bool { return strings.Contains(found[0], word) }) {
			return nil
		}
		return s.schema(found)
	}}
}

// given returns the schema for an object that has the keys. In a dialect, a
// key that is null is not given.
func given(keys string) *syntax.Value {
	properties, required := &syntax.Value{Kind: syntax.Object}, array()
	for _, quoted := range regexp.MustCompile(quotedKey).FindAllString(keys, -1) {
		if json.Valid([]byte(quoted)) {
			key := syntax.Tree(quoted)
			properties.Set(key.Text, object("not", object("type", str("null"))))
			required.Items = append(required.Items, key)
		}
	}
	schema := object("properties", properties)
	schema.Set("required", required)
	return schema
}

// restore adds to each schema in a dialect the rules that its description states.
func restore(schema *syntax.Value) {
	r := rules{schema}
	children := r.all("items", "additionalProperties")
	for _, holder := range r.all("properties", "$defs", "anyOf", "prefixItems") {
		children = append(children, holder.Items...)
		for _, m := range holder.Members {
			children = append(children, m.Value)
		}
	}
	for _, child := range children {
		restore(child)
	}
	stated := read(descriptionOf(schema), sentences)
	if inner := read(descriptionOf(schema), textSentences); inner != nil {
		stated = []*syntax.Value{object(textKeyword, object("allOf", array(append(inner, stated...)...)))}
	}
	for _, m := range members(schema.Get("properties")) {
		if strings.HasSuffix(descriptionOf(m.Value), "Required.") {
			stated = append(stated, object("required", array(str(m.Key))))
		}
	}
	if stated != nil {
		schema.Set("allOf", array(slices.Concat(items(schema.Get("allOf")), stated)...))
	}
}

func descriptionOf(schema *syntax.Value) string {
	if description := schema.Get("description"); description != nil {
		return description.Text
	}
	return ""
}

func read(description string, known []sentence) []*syntax.Value {
	var schemas []*syntax.Value
	for _, s := range known {
		for _, found := range s.words.FindAllStringSubmatch(description, -1) {
			if schema := s.schema(found); schema != nil {
				schemas = append(schemas, schema)
			}
		}
	}
	return schemas
}
