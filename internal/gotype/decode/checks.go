package decode

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime/debug"

	"github.com/structout/structout/internal/gotype/fatal"
	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/gotype/rule"
	"github.com/structout/structout/internal/text/report"
)

// checked reads a value and, if nothing in it is wrong, runs its node's checks.
func (d *decoder) checked(n *plan.Node, v reflect.Value) (ok bool) {
	start, mark := d.pos, d.issues
	switch {
	case d.stream.active:
		return d.streamChecked(n, v)
	case n.PlainFields && d.stream.speculative == 0:
		var isAsChecked bool
		if isAsChecked, ok = d.withPlainFields(n, v); isAsChecked {
			return d.runRules(n, v, start)
		}
	case n.ExtraRules != nil:
		ok = d.withExtraRules(n, v)
	default:
		ok = d.byKind(n, v)
	}
	if !ok || d.issues > mark || d.stream.speculative > 0 {
		return ok
	}
	return d.runChecks(n, v, start)
}

// runChecks checks v, which has been read from start to the position.
func (d *decoder) runChecks(n *plan.Node, v reflect.Value, start int) bool {
	if n.Unique && rule.HasRepeats(v) {
		return d.fail(report.UniqueItems, start)
	}
	if n.Fields != nil && (!n.ConvertsNull || d.text[start:d.pos] != "null") {
		var problems []report.Problem
		problems, d.err = n.Fields.Check(v, absentIn(n, d.text[start:d.pos]))
		for _, p := range problems {
			d.fail(p, start)
		}
		if problems != nil || d.err != nil {
			return d.err == nil
		}
	}
	return d.runRules(n, v, start)
}

// runRules runs the rules and the methods of n itself, and no check of what is inside v.
func (d *decoder) runRules(n *plan.Node, v reflect.Value, start int) bool {
	for _, r := range n.Rules {
		if r.NeedsParent {
			continue
		}
		if passes := d.passes(r, v, nil); !passes {
			return d.err == nil && d.fail(r.Problem, start)
		}
	}
	if n.StructLevel != nil && !d.checkStructLevel(n, v, d.text[start:d.pos]) {
		return d.err == nil
	}
	if n.Validates && !d.validate(n, v, d.text[start:d.pos]) {
		return d.err == nil
	}
	if n.ValidatesContext && d.context.enabled() && !d.validateContext(n, v, start) {
		return d.err == nil
	}
	d.postpone(n, v, start)
	return true
}

// validate calls the Validate method of v, and reports whether it succeeded.
func (d *decoder) validate(n *plan.Node, v reflect.Value, input string, loc ...any) bool {
	if n.ValidatorIndex != nil {
		embedded, err := v.FieldByIndexErr(n.ValidatorIndex)
		mayBeNil := embedded.Kind() == reflect.Pointer || embedded.Kind() == reflect.Interface
		if err != nil || (mayBeNil && embedded.IsNil()) {
			return true // what is absent is not checked
		}
	}
	return d.userMethod(n, input, v.Addr().Interface().(plan.Validator).Validate, loc...)
}

// passes reports whether v passes r. A fault of the rule itself ends the reading.
func (d *decoder) passes(r *rule.Rule, v reflect.Value, parent any) bool {
	passes, err := r.Passes(v, parent)
	if err != nil && d.err == nil {
		d.err = err
	}
	return passes
}

// userMethod calls a method of n's type, and reports whether it succeeded. Its
// error is an issue for the model; its panic or a fatal error is for the caller.
func (d *decoder) userMethod(n *plan.Node, input string, method func() error, loc ...any) (ok bool) {
	defer func() {
		if p := recover(); p != nil {
			d.err = fmt.Errorf("a method of %s panicked: %v\n%s", n.Type, p, debug.Stack())
		}
	}()
	err := method()
	switch {
	case err == nil:
	case fatal.Is(err):
		d.err = &fatal.MethodError{Method: "a method", Receiver: n.Type, Err: err}
	default:
		d.add(report.Issue{Problem: report.ValueError(d.Plan.Engine.Reword(err, n.Type)), Loc: loc, Input: input, Cause: err})
	}
	return err == nil
}

// checkStructLevel runs the caller's struct-level checks, and reports whether they passed.
func (d *decoder) checkStructLevel(n *plan.Node, v reflect.Value, json string) bool {
	failures, err := n.StructLevel.Check(v)
	if err != nil {
		d.err = fmt.Errorf("a struct-level check of %s panicked: %w", n.Type, err)
	}
	paths := report.Paths{JSON: json}
	for _, f := range failures {
		d.add(d.structLevelIssue(n.Object, f, &paths))
	}
	return err == nil && failures == nil
}

func (d *decoder) structLevelIssue(o *plan.Object, f rule.Failure, paths *report.Paths) report.Issue {
	if f.Loc == nil || o.Lookup(fmt.Sprint(f.Loc[0])) < 0 {
		return report.Issue{Problem: f.AtWhole(), Input: paths.JSON}
	}
	if len(f.Loc) == 1 {
		json := d.memberJSON(o, paths.JSON, o.Lookup(fmt.Sprint(f.Loc[0])))
		return report.Issue{Problem: f.Problem, Loc: f.Loc, Input: cmp.Or(json, paths.JSON)}
	}
	loc, input := paths.Find(report.FormatLoc(f.Loc))
	return report.Issue{Problem: f.Problem, Loc: loc, Input: input}
}
