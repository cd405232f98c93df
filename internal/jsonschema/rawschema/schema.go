// Package rawschema checks values against a JSON Schema of any draft from 4 to
// 2020-12, repairs what has one reading, and reports the rest in pydantic's words.
//
// santhosh-tekuri/jsonschema compiles the schema: it knows the drafts, checks
// the metaschema, resolves references and supplies the formats. Its validator
// takes exponential time on recursive unions, so the compiled graph is copied
// into nodes and evaluated here, in up to four passes over a value:
//
//   - fits gives JSON Schema's verdict, and is all that a clean value costs;
//   - repair makes a repaired copy of a value that does not fit, or has a misspelt key;
//   - explain lists what is still wrong;
//   - listIgnored lists the members that no schema mentions.
//
// Start at [Schema.Check]. The passes are in validate.go, repair.go, explain.go and
// ignored.go. Throughout, "applied" is the list of schemas that apply to one value.
package rawschema

import (
	"github.com/structout/structout/internal/jsonschema/pattern"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// Options adjusts [Compile].
type Options struct {
	// Documents are what a $ref may refer to outside the schema, by URL.
	Documents map[string]*jsontree.Value
	// ForbidExtra forbids unknown keys in objects whose schemas list properties
	// and say nothing of other keys.
	ForbidExtra bool
	// RefuseMistakes refuses a valid schema that does not say what its author
	// meant, because JSON Schema ignores the keys that it does not know.
	RefuseMistakes bool
}

// Schema is a compiled schema. It is immutable and safe for concurrent use.
type Schema struct {
	root               *node
	title, description string
	document           *jsontree.Value
	variants           []*Schema
	forbidExtra        bool
	// namesDraft marks a schema with a $schema, which OpenAPI 3.0 never has. In
	// strict mode it gets that draft's verdict, which ignores nullable.
	namesDraft bool
}

// Title returns the schema's title, else the name in its wrapper, else "".
func (s *Schema) Title() string { return s.title }

// Description returns the schema's description, else its wrapper's.
func (s *Schema) Description() string { return s.description }

// Document returns the schema to show to a model: as it was given, but
// unwrapped, tidied if it was invalid without that, and self-contained. Callers
// must not change it.
func (s *Schema) Document() *jsontree.Value { return s.document }

// Kinds returns a set that holds the kind of every value that fits.
func (s *Schema) Kinds() jsontree.Kind { return s.root.possibleKinds & jsontree.AnyKind }

// Variants returns a schema for each branch of a top-level oneOf, or nil if
// the branches make no sense as separate tools. A value fits a variant whether
// or not it fits another.
func (s *Schema) Variants() []*Schema { return s.variants }

// Result is the outcome of a check.
type Result struct {
	report.Report
	// Value is the value that was checked if nothing was repaired, else a repaired
	// copy. The Raw of a copy is still the text that the model wrote.
	Value *jsontree.Value
	// Variant is the index in Variants of the one that Value fits, or -1.
	Variant int
}

// Check checks v, which has no repeated key and which it leaves unchanged. An
// error means that a limit was reached: the time for patterns, the work for a
// schema that loops, or maxDepth for JSON inside a string.
func (s *Schema) Check(v *jsontree.Value, mode report.Mode, maxDepth int, patterns *pattern.Budget) (Result, error) {
	c := s.checker(v, mode, maxDepth)
	c.patterns, c.firstPass = *patterns, true
	if c.forbidExtra || !c.fitsWithKnownKeys(v, s.root) {
		root := []*node{s.root}
		c.firstPass = false
		v = c.check(root, v)
		c.listIgnored(root, v)
		c.restoreKeySpellings(v, c.Issues, c.Ignored)
	}
	variant := -1
	for i := 0; i < len(s.variants) && variant < 0 && c.Count() == 0; i++ {
		if c.fits(s.root.oneOf[i], v) {
			variant = i
		}
	}
	return c.result(v, variant, patterns)
}
