package decode

import (
	"encoding/json"
	"fmt"
	"reflect"
	"runtime/debug"
	"strings"

	"github.com/structout/structout/internal/plan"
	"github.com/structout/structout/internal/report"
	"github.com/structout/structout/internal/rule"
	"github.com/structout/structout/internal/syntax"
)

// checked reads a value and, if nothing in it is wrong, runs its node's checks.
func (d *decoder) checked(n *plan.Node, v reflect.Value) bool {
	start, mark := d.pos, d.issues
	if d.partial {
		mark = 0 // the value may have begun in an earlier call
	}
	if !d.stated(n, v) {
		return false
	}
	if d.issues > mark || d.mute > 0 {
		return true
	}
	if n.Unique && hasRepeats(v) {
		return d.fail(report.UniqueItems, start)
	}
	if n.Fields != nil {
		var problems []report.Problem
		problems, d.err = n.Fields.Check(v)
		for _, p := range problems {
			d.fail(p, start)
		}
		if problems != nil || d.err != nil {
			return d.err == nil
		}
	}
	for _, r := range n.Rules {
		if r.NeedsParent {
			continue
		}
		if holds := d.holds(r, v, nil); !holds {
			return d.err == nil && d.fail(r.Problem, start)
		}
	}
	if n.Validates && !d.userMethod(n, start, v.Addr().Interface().(plan.Validator).Validate) {
		return d.err == nil
	}
	d.postpone(n, v, start)
	return true
}

// stated applies the schema that a type states for itself, then reads the value.
func (d *decoder) stated(n *plan.Node, v reflect.Value) bool {
	if n.Stated == nil || d.partial {
		return d.byKind(n, v)
	}
	start := d.pos
	json, ok := d.skip()
	if !ok {
		return false
	}
	tree := syntax.Tree(json)
	result, err := n.Stated.Check(tree, d.Mode, d.MaxDepth-d.depth)
	if err != nil {
		d.err = &LimitError{err.Error()}
		return false
	}
	switch d.adopt(result.Report); {
	case result.Count() > 0:
		return true
	case result.Value != tree:
		return d.elsewhere(result.Value.JSON(), func() bool { return d.byKind(n, v) })
	}
	d.pos = start
	return d.byKind(n, v)
}

func (d *decoder) holds(r *rule.Rule, v reflect.Value, parent any) bool {
	holds, err := r.Holds(v, parent)
	if err != nil && d.err == nil {
		d.err = err
	}
	return holds
}

// userMethod calls a method of n's type, and reports whether it succeeded. Its
// error is an issue for the model; its panic is an error for the caller.
func (d *decoder) userMethod(n *plan.Node, start int, method func() error) (ok bool) {
	defer func() {
		if p := recover(); p != nil {
			d.err = fmt.Errorf("a method of %s panicked: %v\n%s", n.Type, p, debug.Stack())
		}
	}()
	err := method()
	if err != nil {
		const mostBytes = 1000 // the error may quote the input
		problem := report.Problem{Type: "value_error", Msg: "Value error, " + report.Shorten(err.Error(), mostBytes)}
		d.add(report.Issue{Problem: problem, Input: d.text[start:d.pos], Cause: err})
	}
	return err == nil
}

func hasRepeats(list reflect.Value) bool {
	keys := make([]string, list.Len())
	for i := range keys {
		if item := list.Index(i); item.Kind() == reflect.String {
			keys[i] = item.String()
		} else if data, err := json.Marshal(item.Addr().Interface()); err == nil {
			keys[i] = syntax.Tree(string(data)).Canonical()
		} else {
			keys[i] = fmt.Sprintf("%#v", item)
		}
	}
	return syntax.HasRepeats(keys)
}

// pendingRule is a value whose rules wait for the rest of its struct.
type pendingRule struct {
	node  *plan.Node
	value reflect.Value
	field int
	issue report.Issue
}

func (d *decoder) postpone(n *plan.Node, v reflect.Value, start int) {
	if !n.NeedsParent || d.inDefault {
		return
	}
	for depth := d.depth - 1; depth >= 0; depth-- {
		if f := d.frames[depth]; f.isObject && f.fields != nil {
			issue := report.Issue{Loc: d.loc(), Input: d.text[start:d.pos]}
			// A copy, since the memory of a map's entry is used again.
			d.pending = append(d.pending, pendingRule{n, reflect.ValueOf(v.Interface()), f.field, issue})
			return
		}
	}
}

// runPending runs the rules that waited for the struct v.
func (d *decoder) runPending(f *frame, v reflect.Value) {
	failed := d.failedFields(f)
	for _, p := range d.pending[f.pendingBase:] {
		for _, r := range p.node.Rules {
			if r.NeedsParent && d.breaks(r, p.value, v, &f.fields[p.field], failed) {
				p.issue.Problem = r.Problem
				d.addPlaced(p.issue)
				d.claim(f, p.field)
				break
			}
		}
	}
	d.pending = d.pending[:f.pendingBase]
}

// failedFields returns the Go names of the fields of f that have an issue.
func (d *decoder) failedFields(f *frame) (failed map[string]bool) {
	for _, s := range d.spans[f.spanBase:] {
		if s.order < len(f.fields) {
			if failed == nil {
				failed = map[string]bool{}
			}
			failed[f.fields[s.order].GoName] = true
		}
	}
	return failed
}

// breaks reports whether value breaks a rule that reads other fields of object.
// A field that is wrong or nil gives nothing to compare with.
func (d *decoder) breaks(r *rule.Rule, value, object reflect.Value, field *plan.Field, failed map[string]bool) bool {
	parent := parentOf(object, field, r.Siblings)
	for _, path := range r.Siblings {
		name, _, _ := strings.Cut(path, ".")
		other := siblingOf(parent, name)
		if failed[name] || r.Compares && (!other.IsValid() || other.Kind() == reflect.Pointer && other.IsNil()) {
			return false
		}
	}
	return !d.holds(r, value, parent.Addr().Interface()) && d.err == nil
}

// parentOf returns the embedded struct that declares field, if that has the
// siblings too, and else object.
func parentOf(object reflect.Value, field *plan.Field, siblings []string) reflect.Value {
	declarer, err := object.FieldByIndexErr(field.Index[:len(field.Index)-1])
	if declarer = reflect.Indirect(declarer); err != nil || !declarer.IsValid() || !declarer.CanInterface() {
		return object
	}
	for _, path := range siblings {
		if name, _, _ := strings.Cut(path, "."); !siblingOf(declarer, name).IsValid() {
			return object
		}
	}
	return declarer
}

// siblingOf is FieldByName, without its panic at a nil embedded pointer.
func siblingOf(parent reflect.Value, name string) (v reflect.Value) {
	if field, ok := parent.Type().FieldByName(name); ok {
		v, _ = parent.FieldByIndexErr(field.Index)
	}
	return v
}
