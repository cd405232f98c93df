package decode

import (
	"reflect"
	"slices"
	"strings"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// list reads a slice or an array.
func (d *decoder) list(n *plan.Node, v reflect.Value) bool {
	if d.text[d.pos] != '[' {
		if n.BareItem&jsontree.KindOf(d.text[d.pos]) != 0 {
			return d.bareItem(n, v)
		}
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
	case d.stream.active && !resumed:
		v.Set(n.Empty)
	case resumed && d.stream.shared:
		v.Set(reflect.AppendSlice(n.Empty, v))
	}
	for {
		if !f.inChild {
			if f.count > 0 && n.Kind == plan.Slice && isQuick(n.Elem) && !d.stream.active {
				d.quickItems(f, n, v)
			}
			switch d.next(f, ']') {
			case stuck:
				return false
			case closed:
				d.closeList(f, n, v)
				return true
			}
			if d.stream.active && !d.canShow(n.Elem) {
				return false
			}
			if !d.addItem(f, n, v) {
				return false
			}
		}
		if !d.item(f, n, v) {
			return false
		}
		f.inChild = false
	}
}

// bareItem reads a value as the only item of a slice, where its schema allows that.
func (d *decoder) bareItem(n *plan.Node, v reflect.Value) bool {
	if !d.canShow(n.Elem) {
		return false
	}
	list := reflect.MakeSlice(n.Type, 1, 1)
	reflect.Copy(list, v) // what a stream has read so far
	v.Set(list)
	return d.value(n.Elem, list.Index(0))
}

// item reads the item that addItem has begun. An item beyond the limit is skipped.
func (d *decoder) item(f *frame, n *plan.Node, v reflect.Value) bool {
	if f.index < v.Len() {
		return d.value(n.Elem, v.Index(f.index))
	}
	if n.Kind == plan.Array || f.count > n.MaxLen {
		_, ok := d.skip()
		return ok
	}
	// The list has failed, so its items are only checked, all in one place.
	last, stored := v.Index(v.Len()-1), d.stored
	last.SetZero()
	ok := d.value(n.Elem, last)
	d.stored = stored
	return ok
}

// addItem begins the next item, and grows the slice for it unless the list has failed already.
func (d *decoder) addItem(f *frame, n *plan.Node, v reflect.Value) bool {
	f.index, f.inChild, f.pos = f.count, true, d.pos
	f.count++
	switch {
	case n.Kind == plan.Array:
		return true
	case !d.stream.active && (f.count > n.MaxLen || d.issues > f.mark):
		return true
	case f.count > n.MaxLen:
		d.tooLongAlready(f, n)
	}
	if f.index == v.Cap() {
		more := max(f.index, 4, d.itemsAhead(f, n))
		if !d.chargeMemory(uintptr(more) / 2 * n.Elem.Type.Size()) { // about half of it will be used
			return false
		}
		v.Grow(more)
	}
	v.SetLen(f.count)
	return true
}

// itemsAhead estimates how many items are left in the list f, so that its slice need not
// grow many times. It returns 0 if it cannot tell.
func (d *decoder) itemsAhead(f *frame, n *plan.Node) int {
	const window, minSample, maxGrowth, maxBytes = 1 << 10, 8, 16, 256 << 10
	switch isOutermost := d.depth == 1 || (d.depth == 2 && d.frames[0].isObject && d.frames[0].fields != nil); {
	case d.stream.active:
	case isOutermost && f.index >= minSample:
		// Such a list mostly runs to the end of the text, with items like those so far.
		items := (len(d.text) - d.pos) / ((d.pos - f.start) / f.index)
		return min(items+items/8, maxGrowth*f.index, maxBytes/max(int(n.Elem.Type.Size()), 1))
	case n.Elem.Kind == plan.Int || n.Elem.Kind == plan.Float:
		numbers, _, _ := strings.Cut(d.text[d.pos:min(d.pos+window, len(d.text))], "]")
		return strings.Count(numbers, ",") + 1
	}
	return 0
}

// tooLongAlready reports, in a stream, a list that is too long before it has ended.
func (d *decoder) tooLongAlready(f *frame, n *plan.Node) {
	if d.issues == 0 {
		d.depth--
		d.add(report.Issue{Problem: report.TooLong("List", n.MaxLen, f.count), Input: d.text[f.start:d.pos-1] + "]"})
		d.depth++
	}
}

// closeList checks the length of a list after its closing bracket. As in pydantic, a
// list that is too long hides the issues of its items; those from ValidateContext stay.
func (d *decoder) closeList(f *frame, n *plan.Node, v reflect.Value) {
	name, maxItems := "List", n.MaxLen
	if n.Kind == plan.Array {
		name, maxItems = "Tuple", v.Len()
		for f.index = f.count; f.index < maxItems; f.index++ {
			d.fail(report.Missing, f.start)
		}
	} else if f.count == 0 {
		v.Set(n.Empty)
	}
	d.depth--
	switch {
	case f.count > maxItems:
		items := slices.Clone(d.report.Issues[min(f.mark, len(d.report.Issues)):])
		d.truncateIssues(f.mark)
		for _, issue := range items {
			if FromContext(issue) {
				d.addAbsolute(issue)
			}
		}
		d.fail(report.TooLong(name, maxItems, f.count), f.start)
	case f.count < n.MinLen && d.issues == f.mark && (f.count > 0 || !n.ZeroOK):
		d.fail(report.TooShort(name, n.MinLen, f.count), f.start)
	}
}
