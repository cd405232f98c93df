package decode

import (
	"math/bits"
	"reflect"
	"strings"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/report"
)

// structFrame is the part of a frame that only a struct uses.
type structFrame struct {
	object   *plan.Object
	field    int      // the field being read, or -1 for an unknown member
	seen     []uint64 // a bit for each field
	found    int      // how many bits are set
	assigned int      // how many issues have been assigned to a member
	// required has a bit for each required field of counted. countMissing caches it.
	required []uint64
	counted  *plan.Object
	// Where the struct's parts of the decoder's stacks begin.
	spanBase, unknownBase, pendingBase int
}

func (f *frame) has(field int) bool { return f.seen[field>>6]&(1<<(field&63)) != 0 }

func (f *frame) add(field int) {
	f.seen[field>>6] |= 1 << (field & 63)
	f.found++
}

// object reads a JSON object into the struct v, or resumes reading it.
func (d *decoder) object(n *plan.Node, v reflect.Value) bool {
	o := n.Object
	if d.text[d.pos] != '{' {
		return d.notContainer(n, v, '{', report.ModelType(d.Mode, o.Label))
	}
	f, resumed := d.enter(true)
	if f == nil {
		return false
	}
	if !resumed {
		d.openStruct(f, o)
	} else if d.stream.shared {
		for _, index := range o.Embedded {
			if embedded, err := v.FieldByIndexErr(index); err == nil && !embedded.IsNil() {
				d.unshare(embedded)
			}
		}
	}
	for {
		if !f.inChild && !d.stream.active {
			d.quickMembers(f, v)
		}
		if !f.inChild {
			switch d.next(f, '}') {
			case stuck:
				return false
			case closed:
				return d.closeStruct(f, o, v)
			}
			if !d.member(f, o, v) {
				return false
			}
		}
		if !d.memberValue(f, v) {
			return false
		}
		f.inChild = false
	}
}

func (d *decoder) openStruct(f *frame, o *plan.Object) {
	f.object = o
	f.fields, f.field, f.found, f.assigned = o.Fields, -1, 0, d.issues
	f.spanBase, f.unknownBase, f.pendingBase = len(d.spans), len(d.unknown), len(d.pending)
	f.seen = append(f.seen[:0], 0)
	for range len(o.Fields) >> 6 {
		f.seen = append(f.seen, 0)
	}
}

// member reads a key and finds its field. Models mostly keep to the order of the
// schema, so the next field is tried before the key is scanned, and then the unknown key
// that the last such object had here.
func (d *decoder) member(f *frame, o *plan.Object, v reflect.Value) bool {
	i := f.field + 1
	if i >= len(o.Fields) || !strings.HasPrefix(d.text[d.pos:], o.Fields[i].Token) {
		if s := d.spellings.guess(f, d.depth, d.text[d.pos:]); s != nil && !d.stream.active {
			d.pos += len(s.token)
			f.index, f.key, f.field, f.inChild, f.pos = -1, s.key, -1, true, d.pos
			f.count++
			return true
		}
		i = fieldAt(o.Fields, len(o.Fields), d.text[d.pos:])
	}
	if i >= 0 {
		d.pos += len(o.Fields[i].Token)
		f.index = i
	} else {
		key, ok := d.key()
		if !ok {
			return false
		}
		i = o.Lookup(key)
		f.index, f.key = i, key
		if i < 0 && d.stream.active && d.foldsKeys() {
			// A stream shows the value now, though the right spelling may yet come.
			if i = o.LookupFold(key); i >= 0 && f.has(i) {
				i = -1
			}
		}
	}
	switch {
	case i < 0:
	case !f.has(i):
		f.add(i)
	case d.stream.active:
		fieldOf(v, &o.Fields[i]).SetZero()
		f.index, f.key = -1, o.Fields[i].Name // it may be the first value in another spelling
	default:
		return false
	}
	f.field, f.inChild, f.pos = i, true, d.pos
	f.count++
	return true
}

// memberValue reads the value of the member whose key was read last.
func (d *decoder) memberValue(f *frame, v reflect.Value) (ok bool) {
	if f.field < 0 {
		return d.skipUnknown(f)
	}
	field := &f.fields[f.field]
	switch {
	case !field.Required && d.peek() == 'n' && d.takesNullAsAbsent(field):
		if !d.NullIsAbsent {
			d.repair(report.NullAsAbsent)
		}
		d.makeAbsent(f, field)
		return d.literal("null")
	case d.mayDropEmpty(field) && strings.HasPrefix(d.text[d.pos:], `""`):
		return d.emptyString(f, field, v)
	case f.index < 0 && d.stream.active:
		ok = d.speculate(func() bool { return d.value(field.Node, fieldOf(v, field)) })
	case len(field.Index) == 1: // as fieldOf, without the call
		ok = d.value(field.Node, v.Field(field.Index[0]))
	default:
		ok = d.value(field.Node, fieldOf(v, field))
	}
	if d.issues > f.assigned {
		d.assignIssues(f, f.field)
	}
	return ok
}

// makeAbsent takes back the field being read. Its key becomes an unknown member
// with no value, so that a repeat of it is still noticed.
func (d *decoder) makeAbsent(f *frame, field *plan.Field) {
	f.seen[f.field>>6] &^= 1 << (f.field & 63)
	f.found--
	d.unknown = append(d.unknown, unknownMember{key: field.Name})
}

// emptyString reads "" into an optional field, or as absent if the field does not take it.
func (d *decoder) emptyString(f *frame, field *plan.Field, v reflect.Value) bool {
	mark := d.issues
	ok := d.value(field.Node, fieldOf(v, field))
	if ok && d.issues > mark {
		d.truncateIssues(mark)
		fieldOf(v, field).SetZero()
		d.makeAbsent(f, field)
		d.repair(report.EmptyAsAbsent)
	}
	return ok
}

// fieldOf returns the field of v, making any embedded struct on the way.
func fieldOf(v reflect.Value, field *plan.Field) reflect.Value {
	v = v.Field(field.Index[0])
	for _, i := range field.Index[1:] {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() {
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return v
}

// closeStruct finishes a struct after its closing brace. It deals with unknown keys
// and missing fields, runs the rules across fields, and sorts the issues.
func (d *decoder) closeStruct(f *frame, o *plan.Object, v reflect.Value) bool {
	if len(d.unknown) > f.unknownBase && !d.resolveUnknown(f, o, v) {
		return false
	}
	switch {
	case f.found == len(o.Fields):
	case d.report.Omitted > 0 && d.stream.speculative == 0 && !o.Conditional:
		d.countMissing(f, o)
	default:
		d.fillAbsent(f, v)
	}
	if len(d.pending) > f.pendingBase || o.Conditional {
		d.checkSiblings(f, v)
	}
	if len(d.spans) > f.spanBase {
		d.sortIssues(f)
	}
	d.unions.found = f.found
	d.depth--
	return d.err == nil
}

// countMissing counts the missing fields without making issues of them. It replaces
// fillAbsent once a reply has more issues than are kept.
func (d *decoder) countMissing(f *frame, o *plan.Object) {
	if f.counted != o {
		f.counted, f.required = o, append(f.required[:0], make([]uint64, len(f.seen))...)
		for i := range o.Fields {
			if o.Fields[i].Required {
				f.required[i>>6] |= 1 << (i & 63)
			}
		}
	}
	for i, required := range f.required {
		missing := bits.OnesCount64(required &^ f.seen[i])
		d.report.Omitted += missing
		d.issues += missing
	}
}
