package decode

import (
	"reflect"
	"strings"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/internal/text/stringified"
)

// value reads the next value into v.
func (d *decoder) value(n *plan.Node, v reflect.Value) bool {
	switch c := d.peek(); {
	case c == 0:
		return false
	case c == 'n' && n.Nullable && !readsOwnNull(n):
		return d.literal("null")
	case n.Checked:
		return d.checked(n, v)
	case n.Kind == plan.String: // the commonest kind is spared a call
		return d.string(n, v)
	}
	return d.byKind(n, v)
}

// readsOwnNull reports whether null is handed to n's type, and does not just leave it zero.
func readsOwnNull(n *plan.Node) bool {
	return n.Kind == plan.Raw || n.Kind == plan.JSON || n.ConvertsNull
}

// byKind reads the next value into v, without the checks of n.
func (d *decoder) byKind(n *plan.Node, v reflect.Value) bool {
	switch n.Kind {
	case plan.String:
		return d.string(n, v)
	case plan.Int:
		return d.integer(n, v)
	case plan.Float:
		return d.float(n, v)
	case plan.Bool:
		return d.boolean(n, v)
	case plan.Struct:
		return d.object(n, v)
	case plan.Slice, plan.Array:
		return d.list(n, v)
	case plan.Map:
		return d.dictionary(n, v)
	case plan.Pointer:
		return d.pointer(n, v)
	case plan.Any:
		return d.untyped(n, v)
	case plan.Union:
		return d.union(n, v)
	case plan.Converted:
		return d.converted(n, v)
	}
	return d.whole(n, v)
}

// literal steps over word, if the text has it at the position.
func (d *decoder) literal(word string) bool {
	ok := strings.HasPrefix(d.text[d.pos:], word)
	if ok {
		d.pos += len(word)
	}
	return ok
}

func (d *decoder) pointer(n *plan.Node, v reflect.Value) bool {
	if !d.canShow(n.Elem) {
		return false
	}
	if v.IsNil() && n.Elem.Kind == plan.Struct && !d.chargeMemory(n.Elem.Type.Size()) {
		return false
	}
	d.unshare(v)
	return d.value(n.Elem, v.Elem())
}

// boxed reads a value of n's type into the interface v.
func (d *decoder) boxed(n *plan.Node, v reflect.Value) bool {
	box := reflect.New(n.Type).Elem()
	if !v.IsNil() {
		box.Set(v.Elem())
	}
	ok := d.value(n, box)
	v.Set(box)
	return ok
}

var notNull = report.Problem{Type: report.Missing.Type, Msg: "Input should not be None"}

// notContainer reads a value that should have started with opener and does not. With
// repair, a string that holds such a container is read as it; anything else is the problem p.
func (d *decoder) notContainer(n *plan.Node, v reflect.Value, opener byte, p report.Problem) bool {
	if d.Mode != report.ModeRepair || d.text[d.pos] != '"' {
		return d.mismatch(p)
	}
	start := d.pos
	json, ok := d.skip()
	if !ok {
		return false
	}
	inner, ok := stringified.ReadQuoted(json, jsontree.KindOf(opener), d.MaxDepth-d.depth)
	if !ok {
		return d.fail(p, start)
	}
	d.repair(report.Stringified)
	d.adopt(inner.Repeats)
	return d.withInput(inner.JSON, func() bool { return d.byKind(n, v) })
}

// adopt adds the issues and repairs of r, whose paths are relative to the value being read.
func (d *decoder) adopt(r report.Report) {
	for _, issue := range r.Issues {
		d.add(issue)
	}
	for range r.Omitted {
		d.report.Omitted++
		d.issues++
	}
	for _, repair := range r.Repairs {
		d.repair(repair.Kind, repair.Loc...)
	}
}

// reuse returns the value in slot, which it first replaces unless it is of type t.
// The caller leaves that value zero when it is done.
func reuse(slot *reflect.Value, t reflect.Type) reflect.Value {
	if !slot.IsValid() || slot.Type() != t {
		*slot = reflect.New(t).Elem()
	}
	return *slot
}
