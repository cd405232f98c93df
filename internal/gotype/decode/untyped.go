package decode

import (
	"reflect"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/jsontree"
)

// untyped reads into an empty interface. Numbers become json.Number, which is exact.
func (d *decoder) untyped(n *plan.Node, v reflect.Value) bool {
	if growing := plan.Untyped(jsontree.KindOf(d.text[d.pos])); d.stream.active && growing != nil {
		return d.boxed(growing, v)
	}
	if !d.valueComplete() {
		return false
	}
	start := d.pos
	value, ok := d.anyValue()
	switch {
	case !ok:
		d.pos = start
	case value != nil:
		v.Set(reflect.ValueOf(value))
	case !n.Nullable:
		d.fail(notNull, start)
	}
	return ok
}

// anyValue returns the value at the position as encoding/json decodes it with UseNumber.
func (d *decoder) anyValue() (value any, ok bool) {
	switch d.peek() {
	case '{':
		return d.anyObject()
	case '[':
		return d.anyArray()
	case '"':
		return d.wholeString()
	}
	start := d.pos
	if d.pos = jsontree.ScalarEnd(d.text, start); d.pos == start {
		return nil, false
	}
	return jsontree.DecodeWord(d.text[start:d.pos]), true
}

func (d *decoder) anyObject() (value any, ok bool) {
	f, _ := d.enter(true)
	if f == nil {
		return nil, false
	}
	members := map[string]any{}
	next := d.next(f, '}')
	for ; next == child; next = d.next(f, '}') {
		key, ok := d.key()
		if ok {
			members[key], ok = d.anyValue()
		}
		if f.count++; !ok || len(members) < f.count { // the key is repeated
			return nil, false
		}
	}
	d.depth--
	return members, next == closed
}

func (d *decoder) anyArray() (value any, ok bool) {
	f, _ := d.enter(false)
	if f == nil {
		return nil, false
	}
	items := []any{}
	next := d.next(f, ']')
	for ; next == child; next = d.next(f, ']') {
		item, ok := d.anyValue()
		if !ok {
			return nil, false
		}
		if f.count == 0 {
			items = make([]any, 0, 4)
		}
		items = append(items, item)
		f.count++
	}
	d.depth--
	return items, next == closed
}
