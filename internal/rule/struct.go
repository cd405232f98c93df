package rule

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-playground/validator/v10"

	"github.com/structout/structout/internal/report"
)

// Struct checks the validate tags inside a struct that reads its own JSON. Where
// each field stood in that JSON is not known, so the problems name the fields.
type Struct struct {
	engine   *Engine
	validate *validator.Validate
}

// CompileStruct returns the check for t, or nil if none of its fields has a tag.
func (e *Engine) CompileStruct(t reflect.Type) (*Struct, error) {
	tagged := false
	for _, field := range reflect.VisibleFields(t) {
		tagged = tagged || field.Tag.Get("validate") != ""
	}
	if !tagged {
		return nil, nil
	}
	s := &Struct{e, validator.New()}
	s.validate.RegisterTagNameFunc(func(field reflect.StructField) string {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		return name
	})
	for _, c := range e.custom {
		_ = s.validate.RegisterValidation(c.Tag, c.Func) // NewEngine has tried it
	}
	for _, name := range fileRules {
		_ = s.validate.RegisterValidation(name, func(validator.FieldLevel) bool { panic(usable(name, t)) })
	}
	_, err := s.Check(reflect.New(t).Elem())
	return s, err
}

// Check returns what is wrong with v. An error is a fault of a tag.
func (s *Struct) Check(v reflect.Value) (problems []report.Problem, err error) {
	defer recoverInto(&err)
	failures, _ := errors.AsType[validator.ValidationErrors](s.validate.Struct(v.Addr().Interface()))
	for _, f := range failures {
		if f.Tag() == "required" && f.Kind() >= reflect.Bool && f.Kind() <= reflect.Float64 {
			continue // false and 0 are answers
		}
		tag := f.Tag()
		if f.Param() != "" && !strings.Contains(tag, "|") {
			tag += "=" + strings.NewReplacer(",", "0x2C", "|", "0x7C").Replace(f.Param())
		}
		msg := should + "satisfy the rule '" + tag + "'"
		if r, err := s.engine.Compile(tag, f.Type(), func(goName string) (string, error) { return goName, nil }); err == nil {
			msg = r.Problem.Msg
		}
		_, path, _ := strings.Cut(f.Namespace(), ".")
		problems = append(problems, report.Problem{Type: "value_error", Msg: fmt.Sprintf("Value error, %s: %s", report.Shorten(path, 100), msg)})
	}
	return problems, nil
}
