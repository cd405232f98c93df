package reply

import (
	"reflect"
	"slices"

	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/gotype/decode"
	"github.com/structout/structout/internal/jsonschema/pattern"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/prose"
	"github.com/structout/structout/internal/text/report"
)

// A validator checks plain JSON by a contract's original schema, and stores it in a Go
// value. A [goType] does both in one pass of the decoder. A [rawSchema] checks and
// repairs a tree, and then hands it to the decoder.
type validator interface {
	// validate checks clean JSON for the contract c, and stores it in v, which must be
	// zero. It returns what is left of the budget, which it takes by value so that the
	// caller's can stay on the stack.
	validate(c *Contract, json string, v reflect.Value, patterns pattern.Budget) (Verdict, pattern.Budget)
	// decoderInput returns what validate hands to the decoder for json, even if parts of
	// it do not fit.
	decoderInput(settings Settings, json string) decoderInput
	// stream returns a decoder that fills v as plain JSON arrives, and a function that
	// returns the issues in the JSON so far which no later text can put right.
	stream(settings Settings, v reflect.Value) (*decode.Stream, func(prefix string) []report.Issue)
}

// A decoderInput is JSON, and the mode in which the decoder is to read it.
type decoderInput struct {
	json string
	mode report.Mode
	// respelled says that its keys may be spelled otherwise than in the reply.
	respelled bool
}

// validate checks plain JSON by the validator of answer, which is r's contract or one of its choices.
func (r *reader) validate(answer *Contract, json string, v reflect.Value) (verdict Verdict) {
	if raw, isRaw := answer.validator.(rawSchema); isRaw && r.scanned.root != nil && r.scanned.root.Raw == json {
		verdict, r.patterns = raw.validateTree(answer, r.scanned, v, r.patterns)
		r.scanned = parsedTree{}
		return verdict
	}
	verdict, r.patterns = answer.validator.validate(answer, json, v, r.patterns)
	return verdict
}

// scan is [jsontree.Skip] for the value at that offset of text. If a raw schema is likely to
// validate the value as it stands, scan builds its tree in the same pass.
func (r *reader) scan(text string, start int) (tree parsedTree, end int, clean bool) {
	if !r.IsRaw() || r.form.Wrapped || r.form.Enveloped || r.form.Layout != nil || fastPathOff.Load() {
		end, clean = jsontree.Skip(text, start, r.MaxDepth)
		return tree, end, clean
	}
	parser := jsontree.NewParser()
	root := parser.CleanTree(text, start, r.MaxDepth)
	if root == nil {
		parser.Release()
		return tree, 0, false
	}
	return parsedTree{root, parser}, start + len(root.Raw), true
}

// validateChoice validates JSON as the choice that the reply named. A variant is stored
// in v, and a non-answer in the verdict's Other.
func (r *reader) validateChoice(choice *Contract, json string, v reflect.Value) Verdict {
	var other reflect.Value
	if slices.Contains(r.nonAnswers, choice) {
		other = reflect.New(choice.Type).Elem()
		v = other
	}
	v.SetZero()
	verdict := r.validate(choice, json, v)
	verdict.Pick, verdict.Other = choice, other
	return verdict
}

// containerErrors are the types of error for a value that should be a list or an object.
var containerErrors = []string{
	report.ListType(report.ModeRepair).Type, report.TupleType(report.ModeRepair).Type,
	report.DictType(report.ModeRepair).Type, report.UntitledModelType.Type,
}

// explain adds to the verdict on plain JSON what validation cannot see: that an item
// is a call written as text, or why the JSON in a string could not be read.
func explain(form *wire.Form, plain string, v *Verdict) {
	if !form.Repair {
		return
	}
	for i := range v.Issues {
		issue := &v.Issues[i]
		if !slices.Contains(containerErrors, issue.Type) {
			continue
		}
		content, _ := jsontree.Unquote(issue.Input)
		if fault := prose.EmbeddedFault(content, form.MaxDepth); fault != "" {
			issue.Msg += "; this is a string, and the JSON in it is broken: " + fault
		}
	}
	if v.fits() && len(v.Ignored) > 0 {
		if issue := form.CallAmongItems(plain); issue != nil {
			v.Issues = append(v.Issues, *issue)
		}
	}
}
