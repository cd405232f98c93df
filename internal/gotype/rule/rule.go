// Package rule runs the parts of a validate tag that a plan does not compile:
// formats, rules across fields, and rules that the user registered. It turns
// go-playground/validator's panics into errors, and its results into sentences.
//
// Start reading at [Engine.Compile], which makes a [Rule] of one part of a tag, and
// [Rule.Passes], which runs it. compare.go replaces the comparisons that validator
// gets wrong, and sentence.go and phrases.go word the problems. accepts.go and
// shortcut.go spare validator for the common values. [Struct] checks the tags inside a
// type that reads its own JSON.
package rule

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-playground/validator/v10"

	"github.com/structout/structout/internal/gotype/known"
	"github.com/structout/structout/internal/text/report"
)

// Rule is one comma-separated part of a validate tag.
type Rule struct {
	// Problem is what the model is told of a value that breaks the rule.
	Problem report.Problem
	// Keywords say the rule in JSON Schema; they are zero if it cannot be said.
	Keywords Keywords
	// Siblings holds the Go names of the fields that the rule reads.
	Siblings []string
	// NeedsParent says that the rule can run only once its struct is whole.
	NeedsParent bool
	// Compares says that the rule compares the value with that of a sibling.
	Compares bool
	// Presence says that the rule is about whether the field must be given.
	Presence bool
	// SkipZero says that the rule came after omitempty.
	SkipZero bool
	// BehindPointer says that a pointer or an interface leads to the value, which makes
	// even its zero a value that was given.
	BehindPointer bool
	// Excludes says that the rule is about whether the field must be left out.
	Excludes bool

	tag string
	// alternatives are the a and b of a|b. One of them must pass.
	alternatives []alternative
	// plain says that the rule is about what the value means: see [known.Plain].
	plain bool
	// accepts recognises the common valid strings without validator.
	accepts func(string) bool
	// shortcut spares validator for a rule across fields.
	shortcut *shortcut
	// operands are the fields that Siblings names.
	operands   []Field
	valueTests []valueTest
}

// An alternative is one side of a rule a|b, or a whole rule that has no bar. It is run
// by test if that is set, and else by validate.
type alternative struct {
	tag      string
	validate *validator.Validate
	test     func(v reflect.Value, parent any) bool
	// byValue says that the rule is the caller's, and expects its parent as a struct and not a pointer.
	byValue bool
	// isURL says that a string must also pass [MayBeURL].
	isURL bool
}

// Field is a value that a rule reads.
type Field struct {
	// Name is the field's name in JSON.
	Name string
	Type reflect.Type
	// Layout is that of time.Parse, if the tags say that a string is a date.
	Layout string
	// Numeric says that the tags limit a string to a number.
	Numeric bool
	// Converted says that the struct's field has another type, which is made from a value of Type.
	Converted bool
}

// FieldLookup finds a field that a tag calls by its Go name.
type FieldLookup func(goName string) (Field, error)

// Compile returns the rule that tag, which has no comma, states for the values of f.
// names is called for each other field that the rule reads. An error says how to correct the tag.
func (e *Engine) Compile(tag string, f Field, names FieldLookup) (*Rule, error) {
	r := &Rule{tag: tag, plain: e.readsPlain(tag, f.Type)}
	if r.plain {
		f.Type = known.PlainType(f.Type)
	}
	var sentences []string
	for text := range strings.SplitSeq(tag, "|") {
		sentence, err := e.addAlternative(r, text, f, names)
		if err != nil {
			return nil, err
		}
		sentences = append(sentences, sentence)
	}
	r.Problem = report.Problem{Type: "value_error", Msg: joinSentences(sentences)}
	if name, param := Split(tag); len(sentences) == 1 && !e.IsCustom(name) {
		r.specialise(name, param, f.Type)
		r.shortcut = e.shortcutFor(r, name, param, f)
		if message := e.custom[name]; message.Message != "" {
			r.Problem.Msg, r.Keywords = customSentence(message, param), Keywords{}
		}
	}
	if e.caller.v != nil { // it may have replaced the rule
		r.accepts, r.shortcut = nil, nil
	}
	if e.caller.replaces(f.Type) { // validator sees another value
		r.accepts = nil
	}
	return r, nil
}

// readsPlain reports whether tag is about what a t means, and not about t itself.
func (e *Engine) readsPlain(tag string, t reflect.Type) bool {
	if known.PlainType(t) == t || e.HasCustom(tag) {
		return false
	}
	name, param := Split(tag)
	_, compares := comparisons[name]
	_, err := strconv.Atoi(param)
	countsBytes := compares && err == nil && (t.Kind() == reflect.Array || t.Kind() == reflect.Slice)
	return !countsBytes && !isPresence(name) && !excludes(name)
}

// excludes reports whether the rule of that name says when a field must be left out.
func excludes(name string) bool { return strings.HasPrefix(name, "excluded_") || name == "isdefault" }

// addAlternative adds one alternative to r, and returns its sentence.
func (e *Engine) addAlternative(r *Rule, tag string, f Field, names FieldLookup) (sentence string, err error) {
	name, param := Split(tag)
	a := alternative{tag: tag, validate: e.validatorFor(name)}
	// omitempty makes validator parse the tag without running it.
	if _, err := a.run("", nil, "omitempty,"+tag); err != nil || tag == "" {
		return "", fmt.Errorf("unknown rule %q: check its spelling, leave no space after a comma, or register it with WithRule", r.tag)
	}
	defer func() { r.alternatives = append(r.alternatives, a) }()
	if e.IsCustom(name) {
		r.NeedsParent, a.byValue = true, a.validate == e.caller.v
		return e.customSentence(name, param), nil
	}
	a.isURL = strings.HasPrefix(keywordsOf[name].Format, "uri")
	replaced := e.caller.replaces(f.Type)
	if err := checkUsable(name, f.Type, replaced); err != nil {
		return "", err
	}
	r.Excludes = r.Excludes || excludes(name)
	if sentence, err = r.describe(name, param, e.caller.asSeen(f), names); err != nil {
		return "", err
	}
	if conditions[conditionOf(name)].value {
		if a.tag, err = e.conditionTag(r, name, param); err != nil {
			return "", fmt.Errorf("%w: correct the parameter", err)
		}
		return sentence, nil
	}
	if operator, ok := fieldOperator(name); ok {
		compare, err := e.orderOf(operator, f, r.operands[len(r.operands)-1])
		if compare != nil {
			a.test = fieldTest(operator, param, compare)
		}
		return sentence, err
	}
	test, err := paramTest(name, param, f)
	if test != nil {
		a.test = func(v reflect.Value, _ any) bool { return test(v) }
		return sentence, nil
	}
	if err == nil && len(r.Siblings) == 0 {
		err = a.dryRun(f.Type)
	}
	if err != nil {
		return "", fmt.Errorf("rule %q does not work on %s (%w): correct its parameter, remove it, or read the type as another with ReadAs", tag, f.Type, err)
	}
	return sentence, nil
}

// fieldOperator returns gt for gtfield or gtcsfield, and so on.
func fieldOperator(name string) (operator string, ok bool) {
	operator = strings.TrimSuffix(strings.TrimSuffix(name, "csfield"), "field")
	_, ok = comparisons[operator]
	return operator, ok && operator != name
}

// fieldTest returns the test of a rule such as gtfield, which compares a value with the field at path.
func fieldTest(operator, path string, compare order) func(reflect.Value, any) bool {
	return func(v reflect.Value, parent any) bool {
		v, other := known.Plain(v), known.Plain(FieldAt(reflect.ValueOf(parent), path))
		isBlank := other.Kind() == reflect.String && other.Len() == 0
		if !v.IsValid() || !other.IsValid() || isBlank {
			return true // there is nothing to compare with
		}
		sign, ok := compare(v, other)
		return ok && satisfies(operator, sign)
	}
}

// Method returns a rule that calls valid, and has the problem p if that returns false.
func Method(name string, p report.Problem, valid func(reflect.Value) bool) *Rule {
	test := func(v reflect.Value, _ any) bool { return valid(v) }
	return &Rule{Problem: p, tag: name, alternatives: []alternative{{test: test}}}
}

// fileRules look up the reply's text in the file system.
var fileRules = []string{"file", "filepath", "dir", "dirpath", "image", "mimetype", "uds_exists"}

// checkUsable returns an error if the rule of that name must not be used on a t.
// replaced says that the caller's validator shows the rule another value in its place.
func checkUsable(name string, t reflect.Type, replaced bool) error {
	switch {
	case slices.Contains(fileRules, name):
		return fmt.Errorf("rule %q would let a reply probe the file system: remove it, and check the path after parsing", name)
	case t.Kind() == reflect.Interface && !isPresence(name) && !strings.HasPrefix(name, "excluded_"):
		return fmt.Errorf("rule %q cannot apply to every value of %s: give the field a concrete type", name, t)
	case keywordsOf[name] != Keywords{} && t.Kind() != reflect.String && !replaced && !takesNonString(name, t):
		return fmt.Errorf("rule %q is for strings, not %s: remove it, or read the type as a string with ReadAs", name, t)
	}
	return nil
}

func takesNonString(name string, t reflect.Type) bool {
	isStringer := t.Implements(reflect.TypeFor[fmt.Stringer]())
	return name == "numeric" || name == "number" || (strings.HasPrefix(name, "uuid") && isStringer)
}

// isPresence reports whether the rule of that name says when a field must be given.
func isPresence(name string) bool {
	return strings.HasPrefix(name, "required_") || name == "skip_unless"
}

// dryRun provokes the panics that depend only on the rule and the type.
func (a alternative) dryRun(t reflect.Type) error {
	sample := reflect.New(t).Elem()
	if t.Kind() == reflect.Slice {
		sample = reflect.MakeSlice(t, 1, 1)
	}
	_, err := a.run(sample.Interface(), nil, a.tag)
	return err
}

// RequiresField reports whether a rule such as required_with requires its field, when
// given says which siblings the reply has. It decides that without validator, to which
// a given 0 or false is absent. known is false for any other rule.
func (r *Rule) RequiresField(given func(sibling string) bool) (demands, known bool) {
	kind, ok := strings.CutPrefix(r.tag, "required_with")
	if !ok || !r.Presence || strings.Contains(kind, ".") {
		return false, false
	}
	kind, _, _ = strings.Cut(kind, "=")
	met := 0
	for _, sibling := range r.Siblings {
		if given(sibling) != strings.HasPrefix(kind, "out") {
			met++
		}
	}
	return met == len(r.Siblings) || (met > 0 && !strings.HasSuffix(kind, "_all")), true
}

// Parent returns the parent for [Rule.Passes]. That is the struct whole, or a stand-in
// with plain values if validator could not read a sibling there. It is nil if there is
// nothing to compare with. wire returns the value that a converted sibling was made from.
func (r *Rule) Parent(whole reflect.Value, wire func(path string) reflect.Value) any {
	needsPlain := slices.ContainsFunc(r.alternatives, func(a alternative) bool { return a.test == nil })
	needsStandIn := func(f Field) bool { return f.Converted || (needsPlain && isKnown(f.Type)) }
	if r.valueTests == nil && !slices.ContainsFunc(r.operands, needsStandIn) {
		return whole.Addr().Interface()
	}
	values := map[string]reflect.Value{}
	name, _, _ := strings.Cut(r.tag, "=")
	asksIfGiven := len(r.alternatives) == 1 && strings.HasPrefix(conditionOf(name), "with")
	for i, path := range r.Siblings {
		v := FieldAt(whole, path)
		if r.operands[i].Converted {
			v = wire(path)
		}
		if asksIfGiven {
			v = reflect.ValueOf(isGiven(v))
		}
		v = known.Plain(v)
		for _, test := range r.valueTests {
			if test.path == path {
				values[test.name] = reflect.ValueOf(v.IsValid() && test.matches(v))
			}
		}
		if !v.IsValid() {
			if r.Compares {
				return nil
			}
			v = reflect.Zero(reflect.TypeFor[*string]())
		}
		values[path] = v
	}
	return standIn(values).Interface()
}

// Passes reports whether v passes. parent is from [Rule.Parent], if the rule needs
// it. An error is a fault of the rule, not of the reply.
func (r *Rule) Passes(v reflect.Value, parent any) (bool, error) {
	if r.accepts != nil && !r.plain && v.Kind() == reflect.String && r.accepts(v.String()) {
		return true, nil
	}
	if r.Excludes && r.isNullOrZeroDecimal(v) {
		return true, nil // validator would take such a null or zero for a value
	}
	if r.Presence { // to validator, even the zero of a struct is given
		v = reflect.Zero(reflect.TypeFor[*string]())
	}
	if r.BehindPointer && r.Excludes {
		pointer := reflect.New(v.Type())
		pointer.Elem().Set(v)
		v = pointer
	}
	if (r.SkipZero && IsZero(v)) || (r.Compares && parent == nil) {
		return true, nil
	}
	if r.plain {
		v = known.Plain(v)
	}
	if !v.IsValid() || (r.plain && r.accepts != nil && r.accepts(v.String())) {
		return true, nil
	}
	for _, a := range r.alternatives {
		switch ok, err := a.passes(v, parent); {
		case err != nil:
			return false, fmt.Errorf("rule %q on %s: %w", r.tag, v.Type(), err)
		case ok && (!a.isURL || v.Kind() != reflect.String || MayBeURL(v.String())):
			return true, nil
		}
	}
	return false, nil
}

// isNullOrZeroDecimal reports whether v is null, or an exact number whose zero stands for absent.
func (r *Rule) isNullOrZeroDecimal(v reflect.Value) bool {
	if !known.Plain(v).IsValid() {
		return true
	}
	return !r.BehindPointer && known.PlainType(v.Type()) == decimalType && !isGiven(v)
}

func (a alternative) passes(v reflect.Value, parent any) (ok bool, err error) {
	defer recoverInto(&err)
	if a.test != nil {
		return a.test(v, parent), nil
	}
	if a.byValue && parent != nil {
		parent = reflect.Indirect(reflect.ValueOf(parent)).Interface()
	}
	return a.run(v.Interface(), parent, a.tag)
}

// run has validator check value against tag. A panic of validator's becomes the error.
func (a alternative) run(value, parent any, tag string) (ok bool, err error) {
	defer recoverInto(&err)
	if reflect.Indirect(reflect.ValueOf(value)).Kind() == reflect.Struct {
		// Validator runs no rule on a struct that it is handed directly. The plan checks its fields.
		value, tag = []any{value}, "dive,"+tag+",nostructlevel"
	}
	return a.validate.VarWithValue(value, parent, tag) == nil, nil
}

// recoverInto, when deferred, turns a panic into *err.
func recoverInto(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("%v", p)
	}
}
