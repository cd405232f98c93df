package structout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/structout/structout/internal/gotype/decode"
	"github.com/structout/structout/internal/gotype/fatal"
	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/reply"
	"github.com/structout/structout/internal/reply/correction"
	"github.com/structout/structout/internal/run/callback"
	"github.com/structout/structout/internal/text/prose"
	"github.com/structout/structout/internal/text/quoting"
	"github.com/structout/structout/internal/text/report"
)

// Parse is shorthand for [Bind] followed by [Binding.Parse].
func Parse[T any](reply string, opts ...BindOption) (T, error) {
	c, err := bindType(reflect.TypeFor[T](), opts)
	if err != nil {
		var zero T
		return zero, err
	}
	return (&Binding[T]{c}).Parse(reply)
}

// Parse finds the JSON in a model's reply, repairs it where only one repair is
// possible, and returns the checked value. If the reply does not fit, it returns the
// zero T and a [*ValidationError] that lists everything that is wrong. Any other
// error is a bug in the program, such as a panic in a Validate method.
// ValidateContext methods get an empty context; see [Binding.ParseContext].
//
// Strings in the value may share memory with reply, unless reply is long and the
// value is only a small part of it.
func (b *Binding[T]) Parse(reply string) (T, error) {
	return b.ParseContext(context.Background(), reply)
}

// ParseContext is like [Binding.Parse], and passes ctx to the method
//
//	ValidateContext(context.Context) error
//
// which T, or a type at any depth in it, may have. The method runs once for each
// value of the chosen answer that is otherwise valid, innermost first, and what it
// writes is kept. Its error joins the others in the [*ValidationError]; each error
// of an [errors.Join] is listed, and a [*ModelRetry] can name a place in the value.
//
// Some errors are not the model's to fix, and are instead returned to the caller,
// which ends a run. They are a panic, any error once ctx is done, and an error that
// wraps one of these:
//
//   - a context's error
//   - a failure of the network, a file or a database
//   - an error whose method Fatal() bool returns true
//
// An error whose Fatal method returns false goes to the model, with the failure
// that it wraps.
func (b *Binding[T]) ParseContext(ctx context.Context, text string) (T, error) {
	if !b.untyped().isBound() || b.contract.HasContextMethods() {
		p, err := b.untyped().inspect(ctx, text)
		return typed[T](p.value), err
	}
	// Only the value is wanted, so nothing else is made of the outcome.
	value := new(T)
	var o reply.Outcome
	b.contract.Read(text, reflect.ValueOf(value).Elem(), &o)
	if !o.Fits() {
		return *new(T), b.untyped().failure(text, &o)
	}
	return *value, nil
}

// Inspect is like [Binding.Parse], but also lists each repair and coercion that it
// made. The list is empty for a reply that needed none.
func (b *Binding[T]) Inspect(reply string) (T, []Repair, error) {
	p, err := b.untyped().inspect(context.Background(), reply)
	return typed[T](p.value), p.repairs, err
}

// Repair is one change that was made to a reply to read it.
type Repair struct {
	_ struct{}

	// Kind names the change. Of the text: "bom", "fence", "prose", "think",
	// "candidates", "surplus_bracket", "trailing_comma", "comment", "single_quote",
	// "curly_quote", "escaped_quote", "unquoted_key", "python_literal",
	// "raw_newline", "backslash", "missing_comma", "missing_brackets", "odd_space",
	// "full_width", "doubled_brace", "empty_object" or "empty_arguments". Of a value:
	// "coerce", "stringified", "tool_call", "unwrapped", "key_case", "enum_case",
	// "null_as_absent", "empty_as_absent" or "duplicate_key".
	Kind string `json:"kind"`
	// Loc is the place of a change to a value, as in [ErrorDetail].
	Loc []any `json:"loc,omitempty"`
	// Line and Column, both from 1, are the place of a change to the text.
	Line   int `json:"line,omitempty"`
	Column int `json:"column,omitempty"`
}

// String returns the kind and the place, as in "coerce at items.2.quantity".
func (r Repair) String() string {
	if r.Line > 0 {
		return fmt.Sprintf("%s at line %d column %d", r.Kind, r.Line, r.Column)
	}
	return r.Kind + " at " + cmp.Or(report.FormatLoc(r.Loc), "the root")
}

// parsed holds everything that is known of one reply. It is filled in even if there
// is an error.
type parsed struct {
	value      any    // nil unless the reply fits
	name       string // the variant
	repairs    []Repair
	ignored    []string            // the paths of the keys that the schema does not name
	applied    *correction.Applied // set if the reply held corrections
	other      any                 // the value, if the reply picked a non-answer
	mayConfirm bool                // the value is in doubt, and would be accepted if sent again
	written    string              // the corrections, if the reply held any; source is then the corrected value
	source     source
}

// A source is the reply that a value was read from.
type source struct {
	contract *contract
	text     string
	outcome  reply.Outcome
}

// text returns what the model wrote.
func (p *parsed) text() string { return cmp.Or(p.written, p.source.text) }

// inspect reads a reply outside a conversation, and so refuses a value that is in doubt.
func (b *binding) inspect(ctx context.Context, text string) (parsed, error) {
	if !b.isBound() {
		return parsed{}, errUnbound
	}
	p := parsed{source: source{contract: b.contract, text: text}}
	value := b.newValue()
	b.contract.Read(text, value, &p.source.outcome)
	err := p.validateContext(ctx, p.complete(value))
	return p, err
}

// readAllowingDoubts reads a reply within a conversation, where the caller can ask the
// model about doubts. It does not call ValidateContext methods; see
// [parsed.validateContext].
func (b *binding) readAllowingDoubts(text string) (parsed, error) {
	p := parsed{source: source{contract: b.contract, text: text}}
	value := b.newValue()
	b.contract.ReadAllowingDoubts(text, value, &p.source.outcome)
	err := p.complete(value)
	return p, err
}

// newValue returns a zero value of the bound type, which can be set.
func (b *binding) newValue() reflect.Value { return reflect.New(b.contract.Type).Elem() }

// zero returns the zero value of the bound type.
func (b *binding) zero() any { return b.newValue().Interface() }

// complete fills in p from its source, which was read into value. It returns an error
// if the source does not fit.
func (p *parsed) complete(value reflect.Value) error {
	b, o := &binding{p.source.contract}, &p.source.outcome
	p.name, p.repairs = b.variantName(o), repairsIn(p.source.text, o)
	for _, member := range o.Ignored {
		p.ignored = append(p.ignored, report.FormatLoc(member.Loc))
	}
	if !o.Fits() {
		return b.failure(p.source.text, o)
	}
	p.value = value.Interface()
	if o.Other.IsValid() {
		p.other = o.Other.Interface()
	}
	return nil
}

// readArgs is readAllowingDoubts for the arguments of a tool call. It reads empty
// arguments as {}, since some servers send that for a call with none.
func (b *binding) readArgs(args string) (parsed, error) {
	if strings.TrimSpace(args) != "" || b.contract.Mode != report.ModeRepair {
		return b.readAllowingDoubts(args)
	}
	p, err := b.readAllowingDoubts("{}")
	o := &p.source.outcome
	o.Edits = append(o.Edits, prose.Edit{Kind: "empty_arguments"})
	p.repairs = repairsIn("{}", o)
	return p, err
}

// readToolArgs is readArgs for an ordinary tool, where null also means no arguments.
// An output must not use it, because it would turn "no value" into an empty value.
func (b *binding) readToolArgs(args string) (parsed, error) {
	p, err := b.readArgs(args)
	if err != nil && strings.TrimSpace(args) == "null" && b.contract.Mode == report.ModeRepair {
		return b.readArgs("")
	}
	return p, err
}

// variantName returns the name of the variant that o picked, or else that of b.
func (b *binding) variantName(o *reply.Outcome) string {
	if o.Pick != nil {
		return o.Pick.Name
	}
	return b.contract.Name
}

// failure returns the error for an outcome that does not fit.
func (b *binding) failure(text string, o *reply.Outcome) error {
	text = text[:min(len(text), b.contract.MaxBytes)]
	if limit, ok := errors.AsType[*decode.LimitError](o.Err); ok {
		return textError(b.contract.Name, text, limit.Reason, ErrLimit)
	}
	switch {
	case o.Err != nil:
		return fmt.Errorf("structout: %s: %w", b.contract.Name, o.Err)
	case o.Fault != nil:
		return textError(b.contract.Name, text, o.Fault.Describe(text), sentinels[o.Fault.Fault])
	}
	return valueError(b.variantName(o), len(text), &o.Report)
}

// sentinels has the public error for each reason why a text is not one JSON value.
var sentinels = map[prose.Fault]error{
	prose.Missing: ErrNoJSON, prose.Truncated: ErrTruncated, prose.Ambiguous: ErrAmbiguous, prose.OverLimit: ErrLimit,
}

// repairsIn returns the repairs of o, with the offsets of those to the text turned
// into lines and columns.
func repairsIn(text string, o *reply.Outcome) (repairs []Repair) {
	line, column, counted := 1, 1, 0
	for _, edit := range o.Edits {
		between := text[counted:edit.Offset]
		if newline := strings.LastIndexByte(between, '\n'); newline >= 0 {
			line, column, between = line+strings.Count(between, "\n"), 1, between[newline+1:]
		}
		column, counted = column+utf8.RuneCountInString(between), edit.Offset
		repairs = append(repairs, Repair{Kind: edit.Kind, Line: line, Column: column})
	}
	for _, repair := range o.Repairs {
		repairs = append(repairs, Repair{Kind: repair.Kind, Loc: repair.Loc})
	}
	return repairs
}

// validateContext runs the ValidateContext methods of a reading, updates p, and
// returns the reading's final error. err is its error so far. This is a separate
// step because some readings are made only to be compared, and must have no side
// effects.
func (p *parsed) validateContext(ctx context.Context, err error) error {
	c, o := p.source.contract, &p.source.outcome
	if c == nil || !c.NeedsContext(o) {
		return err
	}
	b := &binding{c}
	value := b.newValue()
	c.ValidateContext(o, value, func(v plan.ContextValidator, json string, field *quoting.Field) ([]report.Issue, error) {
		return callValidateContext(quoting.WithField(ctx, field), v, json)
	})
	p.repairs = repairsIn(p.source.text, o)
	if !o.Fits() {
		p.value = nil
		return b.failure(p.source.text, o)
	}
	p.value = value.Interface()
	return nil
}

// callValidateContext calls the method of one value, whose JSON is given. It returns
// what the method found as issues for the model, or an error that must end the run.
func callValidateContext(ctx context.Context, v plan.ContextValidator, json string) ([]report.Issue, error) {
	err := ctx.Err()
	if err == nil {
		err = callback.Do(func() error { return v.ValidateContext(ctx) })
	}
	if err == nil {
		return nil, nil
	}
	if done := ctx.Err(); done != nil && !errors.Is(err, done) {
		err = fmt.Errorf("%w: %w", done, err)
	}
	_, panicked := errors.AsType[*callback.PanicError](err)
	if panicked || fatal.Is(err) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return nil, &fatal.MethodError{Method: "ValidateContext", Receiver: reflect.TypeOf(v).Elem(), Err: err}
	}
	var issues []report.Issue
	paths := report.Paths{JSON: json}
	for _, part := range splitJoined(err) {
		if retries := placedRetries(part); retries != nil {
			issues = append(issues, retryIssues(retries, paths.Find)...)
		} else {
			issues = append(issues, report.Issue{Problem: report.ValueError(part.Error()), Input: json, Cause: part})
		}
	}
	return issues, nil
}

var joinedType = reflect.TypeOf(errors.Join(errors.ErrUnsupported))

// splitJoined undoes errors.Join. It leaves alone other errors that wrap several,
// since those have a text of their own.
func splitJoined(err error) (parts []error) {
	if reflect.TypeOf(err) != joinedType {
		return []error{err}
	}
	for _, inner := range err.(interface{ Unwrap() []error }).Unwrap() { //nolint:errorlint // its type is known
		parts = append(parts, splitJoined(inner)...)
	}
	return parts
}
