package rule

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-playground/validator/v10"

	"github.com/structout/structout/internal/gotype/jsontag"
	"github.com/structout/structout/internal/gotype/known"
	"github.com/structout/structout/internal/text/report"
)

// Struct checks the validate tags inside a type that reads its own JSON. Where
// each field stood in that JSON is not known, so the problems name the fields.
type Struct struct {
	engine   *Engine
	validate *validator.Validate
	rules    sync.Map // ruleKey to *Rule
}

// CompileStruct returns the check for t, or nil if no field within it has a tag.
func (e *Engine) CompileStruct(t reflect.Type) (*Struct, error) {
	found := typeChecks{seen: map[reflect.Type]bool{}}
	e.collectChecks(t, &found)
	if found.tags == nil && !found.structLevel {
		return nil, nil
	}
	s := &Struct{engine: e, validate: validator.New()}
	s.validate.SetTagName(e.TagName)
	s.validate.RegisterTagNameFunc(jsonName)
	for owner, rules := range found.tags {
		s.validate.RegisterStructValidationMapRules(rules, reflect.New(owner).Elem().Interface())
	}
	for _, name := range found.names {
		if e.custom[name].Func != nil {
			_ = s.validate.RegisterValidation(name, e.custom[name].Func) // NewEngine has tried it
		} else if (found.mayMisread || e.caller.v != nil) && e.forwards(name) {
			_ = s.validate.RegisterValidation(name, s.forward) // the name is not empty
		}
	}
	for _, name := range fileRules {
		_ = s.validate.RegisterValidation(name, func(validator.FieldLevel) bool { panic(checkUsable(name, t, false)) })
	}
	_, err := s.Check(reflect.New(t).Elem(), nil)
	return s, err
}

func jsonName(field reflect.StructField) string {
	return jsontag.Of(field.Tag).Name()
}

// typeChecks is what a type and the types in it have to check.
type typeChecks struct {
	seen        map[reflect.Type]bool
	tags        map[reflect.Type]map[string]string // by struct and Go name
	names       []string                           // of the rules in tags
	structLevel bool
	// mayMisread says that validator alone might misread a rule.
	mayMisread bool
}

// collectChecks adds to c the tags and the struct-level checks of t and of the types in it.
func (e *Engine) collectChecks(t reflect.Type, c *typeChecks) {
	if c.seen[t] {
		return
	}
	c.seen[t] = true
	c.mayMisread = c.mayMisread || (known.PlainType(t) != t && t.Kind() != reflect.Pointer)
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		e.collectChecks(t.Elem(), c)
	case reflect.Struct:
		c.structLevel = c.structLevel || e.caller.checksStruct(t)
		for field := range t.Fields() {
			if field.IsExported() || field.Anonymous {
				c.addTag(t, field.Name, e.Tag(t, field))
				e.collectChecks(field.Type, c)
			}
		}
	}
}

func (c *typeChecks) addTag(owner reflect.Type, goName string, parts []string) {
	if parts == nil {
		return
	}
	if c.tags == nil {
		c.tags = map[reflect.Type]map[string]string{}
	}
	if c.tags[owner] == nil {
		c.tags[owner] = map[string]string{}
	}
	c.tags[owner][goName] = strings.Join(parts, ",")
	for _, part := range parts {
		for _, name := range NamesIn(part) {
			_, acrossFields := fieldOperator(name)
			c.names, c.mayMisread = append(c.names, name), c.mayMisread || acrossFields || name == "datetime"
		}
	}
}

// forwards reports whether validator hands the rule of that name to [Struct.forward].
// Those are all the rules that are about a value, and not about its presence.
func (e *Engine) forwards(name string) bool {
	return name != "required" && !isPresence(name) && !excludes(name) && callerValidator{e.validatorFor(name)}.entry("validations", name).IsValid()
}

type ruleKey struct {
	owner, t   reflect.Type
	field, tag string
}

// forward runs a rule as the plan would for a plain struct.
func (s *Struct) forward(f validator.FieldLevel) bool {
	parent := reflect.New(reflect.Indirect(f.Parent()).Type()).Elem()
	parent.Set(reflect.Indirect(f.Parent()))
	r, err := s.rule(ruleKey{parent.Type(), f.Field().Type(), f.StructFieldName(), Join(f.GetTag(), f.Param())})
	ok := false
	if err == nil {
		ok, err = r.Passes(f.Field(), r.Parent(parent, nil))
	}
	if err != nil {
		panic(err) // Check recovers it
	}
	return ok
}

// rule compiles the rule for key, and caches it.
func (s *Struct) rule(key ruleKey) (*Rule, error) {
	key.field, _, _ = strings.Cut(key.field, "[")
	if r, ok := s.rules.Load(key); ok {
		return r.(*Rule), nil
	}
	names := func(path string) (Field, error) {
		found := Field{Type: key.owner}
		for name := range strings.SplitSeq(path, ".") {
			owner := known.PlainType(found.Type)
			if owner.Kind() != reflect.Struct {
				return found, fmt.Errorf("%s has no field %q", owner, name)
			}
			field, ok := owner.FieldByName(name)
			if !ok {
				return found, fmt.Errorf("%s has no field %q", owner, name)
			}
			found = Field{Name: cmp.Or(jsonName(field), name), Type: field.Type, Layout: Layout(s.engine.Tag(owner, field)), Numeric: IsNumeric(s.engine.Tag(owner, field))}
		}
		return found, nil
	}
	self, _ := names(key.field) // only for what its tags say
	r, err := s.engine.Compile(key.tag, Field{Type: key.t, Layout: self.Layout, Numeric: self.Numeric}, names)
	if err == nil {
		s.rules.Store(key, r)
	}
	return r, err
}

// Check returns what is wrong with v. An error is a fault of a tag. If absent is
// not nil, it says which fields were left out, by their paths of Go names.
func (s *Struct) Check(v reflect.Value, absent func(path []string) bool) (problems []report.Problem, err error) {
	defer recoverInto(&err)
	const maxProblems = 20
	s.walk(v, true, absent, map[visit]bool{}, func(p report.Problem) {
		if len(problems) < maxProblems && !slices.Contains(problems, p) {
			problems = append(problems, p)
		}
	})
	return problems, nil
}

type visit struct {
	address uintptr
	typ     reflect.Type
}

// walk checks each struct in v, including those in lists and maps, which validator skips
// without dive. root is false for a struct's field, whose tags validator reaches by itself.
func (s *Struct) walk(v reflect.Value, root bool, absent func([]string) bool, seen map[visit]bool, found func(report.Problem)) {
	if v.Kind() == reflect.Pointer { // the user's function may have built a cycle
		if seen[visit{v.Pointer(), v.Type()}] {
			return
		}
		seen[visit{v.Pointer(), v.Type()}] = true
	}
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Slice, reflect.Array, reflect.Map:
		for key, item := range v.Seq2() {
			s.walk(item, true, below(absent, key), seen, found)
		}
	case reflect.Struct:
		if root {
			s.checkFields(v, absent, found)
		}
		for _, f := range s.engine.checkStruct(v) {
			found(f.AtWhole())
		}
		for i := range v.NumField() {
			value := v.Field(i)
			if isScalar := value.Kind() <= reflect.Complex128 || value.Kind() == reflect.String; isScalar {
				continue
			}
			if field := v.Type().Field(i); field.IsExported() && !jsontag.Of(field.Tag).Ignored() {
				if s.lacksRequired(v.Type(), field, value) {
					found(Failure{[]any{cmp.Or(jsonName(field), field.Name)}, report.Missing}.AtWhole())
				}
				s.walk(value, false, below(absent, field.Name), seen, found)
			}
		}
	}
}

// lacksRequired reports whether a required field of a known type is null or was
// never set. To validator, any struct is given.
func (s *Struct) lacksRequired(owner reflect.Type, field reflect.StructField, v reflect.Value) bool {
	k := known.Of(field.Type)
	if k == nil || v.Kind() != reflect.Struct {
		return false
	}
	tag := s.engine.Tag(owner, field)
	if len(tag) == 0 || tag[0] != "required" {
		return false
	}
	return !known.Plain(v).IsValid() || (k.Wire == decimalType && v.IsZero())
}

// below returns absent for the paths that start at step.
func below(absent func([]string) bool, step any) func([]string) bool {
	if absent == nil {
		return nil
	}
	return func(path []string) bool { return absent(append([]string{fmt.Sprint(step)}, path...)) }
}

// checkFields has validator check the struct v, and calls found with each problem.
func (s *Struct) checkFields(v reflect.Value, absent func([]string) bool, found func(report.Problem)) {
	failures, _ := errors.AsType[validator.ValidationErrors](s.validate.Struct(v.Interface()))
	for _, f := range failures {
		if f.Tag() == "required" && f.Kind() >= reflect.Bool && f.Kind() <= reflect.Float64 {
			continue // false and 0 are answers
		}
		// The root's name may have dots, in the arguments of a generic type.
		goPath := strings.TrimPrefix(f.StructNamespace(), v.Type().Name())
		steps := strings.FieldsFunc(goPath, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
		value := reflect.ValueOf(f.Value())
		isZero := !value.IsValid() || value.IsZero()
		if isZero && absent != nil && !isPresence(f.Tag()) && absent(steps) {
			continue
		}
		tag := Join(f.Tag(), f.Param())
		msg := should + "satisfy the rule '" + tag + "'"
		if r, err := s.rule(ruleKey{ownerAt(v.Type(), steps), f.Type(), f.StructField(), tag}); err == nil {
			msg = r.Problem.Msg
		}
		_, path, _ := strings.Cut(f.Namespace(), ".")
		found(report.Problem{Type: "value_error", Msg: fmt.Sprintf("Value error, %s: %s", report.Shorten(path, 100), msg)})
	}
}

// ownerAt returns the struct that has the last field on a path of Go names and keys from t.
func ownerAt(t reflect.Type, steps []string) reflect.Type {
	owner := t
	for _, step := range steps {
		switch t = known.PlainType(t); t.Kind() {
		case reflect.Struct:
			if field, ok := t.FieldByName(step); ok {
				owner, t = t, field.Type
			}
		case reflect.Slice, reflect.Array, reflect.Map:
			t = t.Elem()
		}
	}
	return owner
}
