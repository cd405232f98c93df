package decode

import (
	"math/bits"
	"reflect"
	"slices"
	"strings"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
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

// unknownMember is a member that filled no field.
type unknownMember struct {
	key, json string // json is empty for a field that was read as absent
	start     int    // the offset of json
	field     int    // the field that key is another spelling of, or -1
	repairs   int    // how many repairs were reported before it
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
		if !f.inChild {
			if !d.stream.active {
				d.quickMembers(f, v)
			}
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
// schema, so the next field is tried before the key is scanned.
func (d *decoder) member(f *frame, o *plan.Object, v reflect.Value) bool {
	i := f.field + 1
	if i >= len(o.Fields) || !strings.HasPrefix(d.text[d.pos:], o.Fields[i].Token) {
		i = fieldAt(o.Fields, d.text[d.pos:])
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

// skipUnknown keeps a member for the end of its object, where it is known whether
// the right spelling of its key has come too.
func (d *decoder) skipUnknown(f *frame) bool {
	m := unknownMember{key: f.key, field: -1, repairs: len(d.report.Repairs)}
	if d.foldsKeys() && !d.stream.active {
		m.field = f.object.LookupFold(f.key)
	}
	if m.field >= 0 || (f.object.Rest != nil && !d.stream.active) {
		d.willReread()
	}
	var ok bool
	if m.json, ok = d.skip(); ok {
		m.start = d.pos - len(m.json)
		d.unknown = append(report.GrowIfFull(d.unknown), m)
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

// resolveUnknown gives each key in another spelling to its field, if the right
// spelling never came, and ignores or forbids the other unknown members.
func (d *decoder) resolveUnknown(f *frame, o *plan.Object, v reflect.Value) bool {
	unknown, end := d.unknown[f.unknownBase:], d.pos
	if !d.stream.active && repeatsKey(f, o, unknown) {
		return false
	}
	var claims coerce.Claims[int, string] // by the index of a field, the JSON that filled it
	ignored := unknown[:0]
	var late []lateRepairs
	for _, m := range unknown {
		f.index, f.key = -1, m.key
		repairs := len(d.report.Repairs)
		var role coerce.Role
		var first string
		if m.field >= 0 && m.json != "" {
			role, first = claims.Judge(m.field, f.has(m.field))
		}
		switch {
		case m.json == "":
		case role == coerce.Repeats && !jsontree.Equal(first, m.json):
			d.add(report.KeyConflict(m.json))
			d.assignIssues(f, m.field)
		case role == coerce.Repeats:
			d.repair(report.DuplicateKey)
		case m.field >= 0 && m.json == "null" && d.forbidsMisspelledNull(o, &o.Fields[m.field]):
			// It would fill no field, so nothing shows that it was meant as one.
			d.add(report.Issue{Problem: report.ExtraForbidden, Input: m.json})
			d.assignIssues(f, len(o.Fields))
		case role == coerce.Fills:
			claims.Fill(m.field, m.json)
			f.field, d.pos = m.field, m.start
			f.add(m.field)
			if !d.Plan.Container {
				d.repair(report.KeyCase)
			}
			if !d.memberValue(f, v) {
				return false
			}
			if !f.has(m.field) && len(d.report.Repairs) == repairs+2 { // it counts as absent, and that is the one repair
				d.report.Repairs = slices.Delete(d.report.Repairs, repairs, repairs+1)
			}
		case o.HasUnstoredProperty(m.key):
		case o.Rest != nil:
			if !d.restMember(f, o.Rest, v, m) {
				return false
			}
		case d.stream.active && d.foldsKeys() && o.LookupFold(m.key) >= 0: // it may repeat that field's value
		case d.Plan.ForbidExtra && !o.IsOpen():
			d.add(report.Issue{Problem: report.ExtraForbidden, Input: m.json})
			d.assignIssues(f, len(o.Fields))
		default:
			ignored = append(ignored, m)
		}
		if len(d.report.Repairs) > repairs {
			late = append(late, lateRepairs{m.repairs, repairs, len(d.report.Repairs)})
		}
	}
	d.sortRepairs(late)
	d.unions.ignored += len(ignored)
	if len(ignored) > 0 && !d.stream.active {
		presence := fieldPresence(f, o, v)
		for _, m := range ignored {
			f.key = m.key
			d.report.Ignore(report.Ignored{Key: m.key, Input: m.json, Object: d.text[f.start:end], Field: presence}, d.depth, func() []any { return d.loc() })
		}
	}
	d.unknown, d.pos = d.unknown[:f.unknownBase], end
	return true
}

// forbidsMisspelledNull reports whether a null under another spelling of the field's
// name is an extra key.
func (d *decoder) forbidsMisspelledNull(o *plan.Object, field *plan.Field) bool {
	forbidsExtra := d.Plan.ForbidExtra && !o.IsOpen()
	return forbidsExtra && !d.Plan.Container && d.takesNullAsAbsent(field)
}

// repeatsKey reports whether one of the unknown members has the key of another member.
func repeatsKey(f *frame, o *plan.Object, unknown []unknownMember) bool {
	keys := make([]string, 0, 8)
	for _, s := range unknown {
		if s.json == "" && f.has(o.Lookup(s.key)) {
			return true
		}
		keys = append(keys, s.key)
	}
	return jsontree.HasRepeats(keys)
}

// fieldPresence returns the Field function of a [report.Ignored] in the struct v.
func fieldPresence(f *frame, o *plan.Object, v reflect.Value) func(key string) report.Presence {
	given := make([]bool, len(o.Fields))
	for i := range o.Fields {
		if f.has(i) {
			value, err := v.FieldByIndexErr(o.Fields[i].Index)
			given[i] = err == nil && (!o.Fields[i].Node.Nullable || !value.IsZero())
		}
	}
	if !slices.Contains(given, false) {
		return nil
	}
	return func(key string) report.Presence {
		presence := report.NoField
		for _, name := range o.Spellings(key) {
			if presence != report.Absent && given[o.Lookup(name)] {
				presence = report.Given
			} else {
				presence = report.Absent
			}
		}
		return presence
	}
}
