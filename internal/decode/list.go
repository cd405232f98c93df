package decode

import (
	"reflect"

	"github.com/structout/structout/internal/plan"
	"github.com/structout/structout/internal/report"
)

// list reads a slice or an array.
func (d *decoder) list(n *plan.Node, v reflect.Value) bool {
	if d.text[d.pos] != '[' {
		if n.Kind == plan.Array {
			return d.notContainer(n, v, '[', report.TupleType(d.Mode))
		}
		return d.notContainer(n, v, '[', report.ListType(d.Mode))
	}
	f, resumed := d.enter(false)
	switch {
	case f == nil:
		return false
	case n.Kind == plan.Array:
	case d.partial && !resumed:
		v.Set(n.Empty)
	case resumed && d.shared:
		v.Set(reflect.AppendSlice(n.Empty, v))
	}
	for {
		if !f.inChild {
			switch d.next(f, ']') {
			case stuck:
				return false
			case closed:
				d.closeList(f, n, v)
				return true
			}
			if d.partial && !d.showable(n.Elem) {
				return false
			}
			d.addItem(f, n, v)
		}
		if f.index < v.Len() {
			if !d.value(n.Elem, v.Index(f.index)) {
				return false
			}
		} else if _, ok := d.skip(); !ok {
			return false
		}
		f.inChild = false
	}
}

func (d *decoder) addItem(f *frame, n *plan.Node, v reflect.Value) {
	f.index, f.inChild, f.pos = f.count, true, d.pos
	f.count++
	if n.Kind == plan.Array {
		return
	}
	if f.count > n.MaxLen {
		if !d.partial {
			return // the rest is only counted
		}
		d.tooLongAlready(f, n)
	}
	if f.index == v.Cap() {
		v.Grow(max(f.index, 4))
	}
	v.SetLen(f.count)
}

// tooLongAlready lets a stream report a list before it ends.
func (d *decoder) tooLongAlready(f *frame, n *plan.Node) {
	if d.issues == 0 {
		d.depth--
		d.add(report.Issue{Problem: report.TooLong("List", n.MaxLen, f.count), Input: d.text[f.start:d.pos-1] + "]"})
		d.depth++
	}
}

func (d *decoder) closeList(f *frame, n *plan.Node, v reflect.Value) {
	name, most := "List", n.MaxLen
	if n.Kind == plan.Array {
		name, most = "Tuple", v.Len()
		for f.index = f.count; f.index < most; f.index++ {
			d.fail(report.Missing, f.start)
		}
	} else if f.count == 0 {
		v.Set(n.Empty)
	}
	d.depth--
	switch {
	case f.count > most:
		d.forget(f.mark)
		d.fail(report.TooLong(name, most, f.count), f.start)
	case f.count < n.MinLen && d.issues == f.mark && (f.count > 0 || !n.ZeroOK):
		d.fail(report.TooShort(name, n.MinLen, f.count), f.start)
	}
}
