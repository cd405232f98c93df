package schema

import (
	"fmt"
	"strings"
)

// Dialect is the part of JSON Schema that a provider enforces. Dialects can be
// compared with ==. The zero Dialect is all of JSON Schema.
type Dialect struct {
	name string
}

// The dialects of the hosted providers.
var (
	// OpenAI is strict mode, on Chat Completions and on Responses.
	OpenAI = Dialect{"openai"}
	// Anthropic is native output and strict tools on the Messages API.
	Anthropic = Dialect{"anthropic"}
	// Gemini is responseJsonSchema and parametersJsonSchema.
	Gemini = Dialect{"gemini"}
	// Basic is [OpenAI] without bounds, item counts, patterns, formats or
	// references, for fine-tuned models and for hosts that refuse those.
	Basic = Dialect{"basic"}
)

// String returns "openai", "anthropic", "gemini", "basic", or "" for the zero Dialect.
func (d Dialect) String() string { return d.name }

// Equal reports whether d == other. It lets go-cmp compare profiles.
func (d Dialect) Equal(other Dialect) bool { return d == other }

// MarshalText returns the dialect's name.
func (d Dialect) MarshalText() ([]byte, error) { return []byte(d.name), nil }

// UnmarshalText sets d to the dialect of that name, in any case.
func (d *Dialect) UnmarshalText(name []byte) error {
	for _, known := range []Dialect{{}, OpenAI, Anthropic, Gemini, Basic} {
		if strings.EqualFold(known.name, string(name)) {
			*d = known
			return nil
		}
	}
	return fmt.Errorf("unknown dialect %q: use openai, anthropic or gemini, or basic for a narrower openai", name)
}

// Loss is a rule that a dialect cannot state. The model reads it in a
// description and replies are still checked against it, but the provider does
// not enforce it.
type Loss struct {
	_ struct{}

	// Path is the JSON Pointer of the subschema, in the original schema.
	Path string
	// Keyword is the rule's keyword, such as "minLength".
	//
	// Some keywords report other losses. "optional" is a raw schema's property that is
	// both optional and nullable, where the dialect can say only one. "anyOf", "oneOf"
	// or "type" may be branches that would be written alike but read differently, and
	// so are written as JSON in a string. "required" is a property that closes a cycle
	// on Gemini and has no empty value.
	Keyword string
	// Detail says what became of the rule.
	Detail string
}

// String returns the loss on one line.
func (l Loss) String() string { return "#" + l.Path + ": " + l.Keyword + ": " + l.Detail }
