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
//
// # What is refused
//
// [Repair] lists what is repaired. If the text is not one JSON value, the error has
// the type "json_invalid", and its message gives the line, the column and an excerpt.
// It wraps [ErrNoJSON], [ErrTruncated], [ErrAmbiguous] or [ErrLimit] where one
// applies. A piece of a broken or cut-off value is never taken for the answer. These
// are refused too:
//
//   - Syntax with no one repair: a bare word, stray quotes, NaN, 1,234, invalid UTF-8,
//     half a surrogate pair, or a surplus bracket with members after it.
//   - An ellipsis or a comment in place of items or members, such as "48 more" or
//     "other fields unchanged".
//   - A call to another tool, written as text. It is never run, and the error has the
//     type "tool_call_as_text".
//   - A copy of the schema ("schema_echo"), or the answer inside a copy of its schema,
//     whose "title" would pass for a field.
//   - A value that the reply only shows: in a quotation, as an example of what the
//     model would say, in a tag such as <search>, as a member of YAML, or amid prose
//     with placeholders such as "<city_name>".
//   - A value that another in the reply contradicts, even if that one is broken or
//     does not fit. A later value that changes only what was wrong in an earlier one
//     is accepted. Reasoning, templates and unrelated JSON contradict nothing.
//   - An object that fits only because its keys are ignored, such as {"filters":
//     {"query": "oak"}} or {"error": "…"} where every field is optional.
//   - A value that is in doubt, which a run would ask about; see [Generate]. Where
//     the only sign is weak, the value is accepted, as when an unknown key merely has a
//     value that would fit an absent field.
//
// Valid JSON that fits is otherwise returned as it is, unless it needs the repair
// "unwrapped", "tool_call", "key_case" or "backslash".
//
// # Coercion
//
// The grammars are pydantic's: " +1_000.0" is an integer, ".5" is a number, and "yes",
// "off", 1 and 0 are booleans. 3.0 and 1e3 are integers. Nothing passes through a
// float on its way to an integer.
//
// These are errors: hex, fractions and digits outside ASCII; NaN and infinity;
// "25.000" for an integer, since the point may group thousands; a number or a bool for
// a string; a bool for a number; "null" for null; and one item for a list.
//
// # Cost
//
// Time and memory are linear in the reply. A recursive type costs its depth times more
// if it has an UnmarshalJSON method, or if a schema method adds a rule that holds a
// $ref or repairs a value at each level.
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
//
// The same errors end a run when they come from a Validate or Unmarshal method. The
// failures that are recognised are those of a connection, a lookup, an HTTP or gRPC
// request, a model's provider, an operation on a file, database/sql, and the drivers
// for PostgreSQL, MySQL, SQLite, SQL Server, MongoDB and Redis. So is a text that
// tells of a failed connection or has a SQLSTATE, unless it is in quotes. An address
// that does not parse, fs.ErrNotExist alone, sql.ErrNoRows and redis.Nil go to the
// model.
//
// # When ValidateContext runs
//
//   - It runs even if other parts of the answer are wrong. It skips a value that is
//     absent, null or has an error inside, and the items past a list's maximum.
//   - It never runs on a variant that a union rejects, on a stream's partial values,
//     or on a reply that [StopEarly] cut.
//   - Tags and Validate must pass both before and after it writes. So a rule that
//     needs what was written belongs in the parent's ValidateContext.
//   - The methods of embedded structs all run, unless the outer struct has its own.
//   - Inside a type with UnmarshalJSON, those of exported fields run, but not those
//     behind an interface. The same holds for a type that [ReadAs] makes, unless the
//     type that it is read as has such methods, which then run instead.
//
// A type that has the method anywhere is decoded twice. Other types pay nothing.
func (b *Binding[T]) ParseContext(ctx context.Context, text string) (T, error) {
	if !b.untyped().isBound() || b.contract.HasContextMethods() {
		p, err := b.untyped().inspect(ctx, text)
		return typed[T](p.value), err
	}
	// Only the value is wanted, so nothing else is made of the outcome.
	value := new(T)
	var o reply.Outcome
	b.contract.ReadValue(text, reflect.ValueOf(value).Elem(), &o)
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

// Repair is one change that was made to a reply to read it. A repair is made only
// where the reply has one reading. It invents no value and loses none.
//
// # Kinds that find the value
//
//   - "bom", "fence", "prose": the value is taken out of the text around it. A scalar
//     must stand alone: in its fence, on its line, or before an end token. A {}, a [1]
//     or a template in the middle of a sentence is not taken.
//   - "think": reasoning is skipped, even if only its closing tag marks it. The tags
//     are think, thinking, thought, thoughts, reasoning and scratchpad, with any
//     prefix, and the special tokens of open models.
//   - "candidates": of several values, the one that fits is taken, unless another
//     contradicts it. Equal ones count once.
//   - "empty_object": a {} just before the real object is dropped.
//   - "missing_brackets": objects with only commas or white space between them are
//     read as the list that is wanted.
//   - "tool_call": a call to the output that was written as text is read as its
//     arguments. A type that has the fields of a call is left alone.
//   - "unwrapped": the answer is taken out of a list of one, or from under one key
//     that only names it, such as the output's name, "result" or "data". A list's key
//     may also use the words of the output's name, of its items' type or of their
//     first field. A copy of the schema beside a whole answer is dropped, unless a key
//     is both a field and a keyword.
//   - "empty_arguments": empty tool arguments are {}, unless the turn was cut off. So
//     is null, for a tool that is not the output.
//
// # Kinds that mend syntax
//
//   - "comment": a //, /* */ or # comment is dropped, unless it stands for items that
//     were left out.
//   - "trailing_comma", "surplus_bracket": it is dropped, if no more members follow.
//   - "single_quote", "curly_quote", "escaped_quote", "unquoted_key": 'a', “a”, \' and
//     {a: 1} are read as JSON. A straight quote that closes a German quotation stays
//     in its string.
//   - "python_literal": True, False and None are read as JSON.
//   - "raw_newline": a line break or a tab in a string is kept.
//   - "missing_comma": a comma is supplied before a key on a new line. A bare key gets
//     one only after a bare key, and an item of a list never does.
//   - "odd_space", "full_width": between tokens, Unicode spaces and zero-width
//     characters are white space, and ， and ： are a comma and a colon.
//   - "doubled_brace": an object in {{ and }} is read as one object.
//   - "backslash": the backslashes of a string stand for themselves, because it has an
//     invalid escape (\d), a TeX command (\frac), a word boundary (\bcat) or a Windows
//     path (C:\temp). This applies to valid JSON too. \", \\, \u00e9, line breaks and
//     indentation stay escapes. A string with two readings is refused or asked about,
//     and another language's escape (\xe9) is refused.
//
// # Kinds that change a value
//
//   - "stringified": JSON in a string is decoded, where an object or an array is
//     wanted.
//   - "coerce": a quoted number or boolean is converted exactly, where no string is
//     wanted.
//   - "key_case", "enum_case": a name in another case or style is matched, if only one
//     name matches and the right spelling is absent. Only a separator between words
//     may differ, so C++ is not C, and 1-5 is not 15.
//   - "null_as_absent", "empty_as_absent": null or "" is dropped from an optional
//     field that does not take it.
//   - "duplicate_key": a key that is repeated with an equal value counts once. This
//     applies under [NoRepair] and [Strict] too.
type Repair struct {
	_ struct{}

	// Kind names the change, as listed above.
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
	inDoubt    bool                // the arguments of a tool fit, but the model must be asked about them
	mayConfirm bool                // they would be accepted if sent again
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
