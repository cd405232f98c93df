package reply

import (
	"reflect"

	"github.com/structout/structout/internal/gotype/decode"
	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/jsonschema/pattern"
	"github.com/structout/structout/internal/jsonschema/rawschema"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// This file makes a rawSchema a validator.

func (s rawSchema) validate(c *Contract, json string, v reflect.Value, patterns pattern.Budget) (Verdict, pattern.Budget) {
	parser := jsontree.NewParser()
	return s.validateTree(c, parsedTree{parser.SharedTree(json), parser}, v, patterns)
}

// A parsedTree is a tree, and the parser that owns its memory.
type parsedTree struct {
	root   *jsontree.Value
	parser *jsontree.Parser
}

// validateTree is validate for JSON that has been parsed. It takes over the tree.
func (s rawSchema) validateTree(c *Contract, tree parsedTree, v reflect.Value, patterns pattern.Budget) (Verdict, pattern.Budget) {
	result, err := s.schema.Check(tree.root, c.Mode, c.MaxDepth, &patterns)
	if err != nil {
		return Verdict{Err: &decode.LimitError{Reason: err.Error()}}, patterns
	}
	verdict := Verdict{Report: result.Report}
	if result.Variant >= 0 && result.Variant < len(c.Variants) {
		verdict.Pick = c.Variants[result.Variant]
	}
	if verdict.Count() > 0 {
		return verdict, patterns
	}
	json := tree.root.Raw
	if result.Value != tree.root {
		json = ""
	}
	stored := s.store(c.Settings, result.Value, json, v, &patterns)
	verdict.Issues, verdict.Omitted, verdict.Err = stored.Issues, stored.Omitted, stored.Err
	if verdict.Empty() { // a report may refer to the tree
		tree.parser.Release()
	}
	return verdict, patterns
}

var mapOfAny = reflect.TypeFor[map[string]any]()

// store puts a value that the schema has passed into v, unless v would then hold
// something that the schema refuses. json is the value's text, or empty if it was repaired.
func (s rawSchema) store(settings Settings, value *jsontree.Value, json string, v reflect.Value, patterns *pattern.Budget) Verdict {
	node := s.container.node
	if node.Kind == plan.Any || (node.Type == mapOfAny && value.Kind == jsontree.Object) {
		if plain := value.Any(); plain != nil {
			v.Set(reflect.ValueOf(plain))
		}
		return Verdict{}
	}
	if node.Kind == plan.Raw && !node.Checked && json != "" {
		v.SetBytes([]byte(json))
		return Verdict{}
	}
	result, err := s.schema.ForTarget(value, targetOf(node), settings.Mode, patterns)
	if err != nil {
		return Verdict{Err: &decode.LimitError{Reason: err.Error()}}
	}
	if result.Count() > 0 {
		return Verdict{Report: result.Report}
	}
	if json == "" || result.Value != value {
		json = result.Value.JSON()
	}
	// The mode is lax because the schema's integers include 3.0.
	return s.container.decodeClean(s.container.decodeOptions(settings, report.ModeLax), nil, json, v, patterns)
}

func (s rawSchema) decoderInput(settings Settings, json string) decoderInput {
	input := decoderInput{json: json, mode: report.ModeLax, respelled: true}
	var patterns pattern.Budget
	tree := jsontree.Tree(json)
	checked, err := s.schema.Check(tree, settings.Mode, settings.MaxDepth, &patterns)
	if err != nil {
		return input
	}
	value := checked.Value
	stored, err := s.schema.ForTarget(value, targetOf(s.container.node), settings.Mode, &patterns)
	if err == nil && stored.Count() == 0 {
		value = stored.Value
	}
	if value != tree {
		input.json = value.JSON()
	}
	return input
}

func (s rawSchema) stream(settings Settings, v reflect.Value) (*decode.Stream, func(string) []report.Issue) {
	opts := s.container.decodeOptions(settings, min(settings.Mode, report.ModeLax))
	checker := &prefixChecker{schema: s.schema, mode: settings.Mode}
	return decode.NewStream(opts, s.container.node, v), checker.issues
}

// A prefixChecker asks a raw schema about the start of one value, as that grows.
type prefixChecker struct {
	schema  *rawschema.Schema
	mode    report.Mode
	checked int // the length of the last prefix that was checked
}

// issues returns what is wrong with prefix, whatever follows it. A check costs the whole
// prefix, so a long one is checked only each time it has grown by an eighth.
func (p *prefixChecker) issues(prefix string) []report.Issue {
	const maxShort = 1024
	if grown := len(prefix) - p.checked; grown == 0 || (p.checked > maxShort && grown < p.checked/8) {
		return nil
	}
	p.checked = len(prefix)
	scanner := jsontree.EndScanner{}
	if scanner.Advance(prefix) {
		return nil // the value is whole, so to stop early would save nothing
	}
	closed, levels := jsontree.ClosePrefix(prefix)
	tree := jsontree.Tree(closed)
	open := []any{} // the path of the innermost open container
	for v := tree; levels > 1; levels-- {
		if last := len(v.Members) - 1; last >= 0 {
			open, v = append(open, v.Members[last].Key), v.Members[last].Value
		} else {
			open, v = append(open, len(v.Items)-1), v.Items[len(v.Items)-1]
		}
	}
	return p.schema.PrefixIssues(tree, open, p.mode)
}
