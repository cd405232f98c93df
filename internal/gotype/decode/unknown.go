package decode

import (
	"reflect"
	"slices"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// This file reads the members of a struct whose keys are no field's exact name.

// A Screen tells which ignored members need not be listed, for a reading of which only
// the value is wanted.
type Screen interface {
	// Harmless reports whether a member can raise no doubt, provided that its object gives
	// some field a value, and lacks none of the fields in resembled.
	Harmless(key, json string, atRoot bool) (resembled []string, harmless bool)
}

// unknownMember is a member that filled no field.
type unknownMember struct {
	key, json string // json is empty for a field that was read as absent
	start     int    // the offset of json
	field     int    // the field that key is another spelling of, or -1
	repairs   int    // how many repairs were reported before it
}

// skipUnknown keeps a member for the end of its object, where it is known whether
// the right spelling of its key has come too.
func (d *decoder) skipUnknown(f *frame) bool {
	m := unknownMember{key: f.key, field: -1, repairs: len(d.report.Repairs)}
	if d.foldsKeys() && !d.stream.active {
		if d.spellings == nil {
			d.spellings = new(spellingCache)
		}
		m.field = d.spellings.lookUp(f, d.depth)
	}
	mayBeRead := m.field >= 0 || (f.object.Rest != nil && !d.stream.active)
	if mayBeRead && jsontree.IsOpeningBracket(d.peek()) {
		d.willReread()
	}
	var ok bool
	if m.json, ok = d.skip(); ok {
		m.start = d.pos - len(m.json)
		d.unknown = append(report.GrowIfFull(d.unknown), m)
	}
	return ok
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
	if !d.stream.active {
		d.listIgnored(f, v, ignored, d.text[f.start:end])
	}
	d.unknown, d.pos = d.unknown[:f.unknownBase], end
	return true
}

// listIgnored adds to the report the ignored members of the struct v, which was read from object.
func (d *decoder) listIgnored(f *frame, v reflect.Value, ignored []unknownMember, object string) {
	var presence func(key string) report.Presence
	hasPresence := false
	for i := range ignored {
		m := &ignored[i]
		if d.Screen != nil && d.isHarmless(f, v, m) {
			continue
		}
		if !hasPresence {
			presence, hasPresence = fieldPresence(f, v), true
		}
		f.key = m.key
		d.report.Ignore(report.Ignored{Key: m.key, Input: m.json, Object: object, Field: presence}, d.depth, func() []any { return d.loc() })
	}
}

// isHarmless reports whether the Screen lets an ignored member of the struct v go unlisted.
func (d *decoder) isHarmless(f *frame, v reflect.Value, m *unknownMember) bool {
	resembled, harmless := d.Screen.Harmless(m.key, m.json, d.depth == 1)
	if !harmless {
		return false
	}
	for _, name := range resembled {
		for _, spelling := range f.object.Spellings(name) {
			if !isGiven(f, v, f.object.Lookup(spelling)) {
				return false
			}
		}
	}
	for i := range f.fields {
		if isGiven(f, v, i) && !mayBeBlank(&f.fields[i], v) {
			return true
		}
	}
	return false
}

// isGiven reports whether the object has given the field at index i of the struct v a value other than null.
func isGiven(f *frame, v reflect.Value, i int) bool {
	if !f.has(i) {
		return false
	}
	value, err := v.FieldByIndexErr(f.fields[i].Index)
	return err == nil && (!f.fields[i].Node.Nullable || !value.IsZero())
}

// mayBeBlank reports whether a field that was given in the struct v may have been read from "" or null.
func mayBeBlank(field *plan.Field, v reflect.Value) bool {
	n, value := field.Node, v.FieldByIndex(field.Index)
	if n.Kind == plan.Pointer && !n.Checked && !value.IsNil() {
		n, value = n.Elem, value.Elem()
	}
	switch n.Kind {
	case plan.String:
		return n.Checked || value.Len() == 0
	case plan.Int, plan.Float, plan.Bool, plan.Struct, plan.Map, plan.Time, plan.Date:
		return n.Checked
	case plan.Slice:
		return n.Checked || n.BareItem != 0
	}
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
	if len(unknown) == 1 && unknown[0].json != "" {
		return false
	}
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
func fieldPresence(f *frame, v reflect.Value) func(key string) report.Presence {
	o, given := f.object, make([]bool, len(f.fields))
	for i := range given {
		given[i] = isGiven(f, v, i)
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
