package decode

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/structout/structout/internal/gotype/known"
	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/gotype/rule"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/internal/text/stringified"
)

// pendingRule is a value whose rules wait for the rest of its struct.
type pendingRule struct {
	node  *plan.Node
	value reflect.Value
	field int
	input string
	// loc is the path of the value. It is nil for the field's own value, whose path is
	// built only for an issue, from the index and the key that its frame had.
	loc   []any
	index int
	key   string
}

// postpone queues the rules of v that read other fields, until the nearest struct closes.
func (d *decoder) postpone(n *plan.Node, v reflect.Value, start int) {
	if !n.NeedsParent {
		return
	}
	for depth := d.depth - 1; depth >= 0; depth-- {
		f := d.frames[depth]
		if !f.isObject || f.fields == nil {
			continue
		}
		p := pendingRule{node: n, value: v, field: f.field, input: d.text[start:d.pos], index: f.index, key: f.key}
		if depth < d.depth-1 || d.stream.active {
			// A copy, since the memory of a map's entry is used again.
			p.value, p.loc = reflect.ValueOf(v.Interface()), d.loc()
		} else if v.Kind() == reflect.Interface {
			p.value = v.Elem()
		}
		d.pending = append(d.pending, p)
		return
	}
}

// fieldState says how a reply gave a field, for rules such as required_with.
type fieldState uint8

const (
	undecided fieldState = iota // no rule has asked yet
	absent                      // missing or null
	blank                       // an empty string
	zero                        // false or 0 in a field that cannot be absent, which has no other way to say "none"
	given                       // any other value, and false or 0 where the field could have been left out
	wrong                       // it has an issue
)

// siblings is a whole struct, for the rules that read several of its fields.
type siblings struct {
	value  reflect.Value
	frame  *frame
	states []fieldState // read them with stateAt
	// wire returns what the field at a path was converted from; it is nil if no rule needs that.
	wire func(path string) reflect.Value
}

// checkSiblings runs the rules that waited for the struct v, and those such as
// required_if on the fields that were not given.
func (d *decoder) checkSiblings(f *frame, v reflect.Value) {
	if d.stream.active && d.stream.speculated {
		d.pending = d.pending[:f.pendingBase]
		return
	}
	s := d.siblingsOf(f, v)
	for i := f.pendingBase; i < len(d.pending); i++ {
		p := &d.pending[i]
		rules := p.node.Rules
		if !f.has(p.field) { // the value is a default, which the reply has left out
			rules = slices.DeleteFunc(slices.Clone(rules), func(r *rule.Rule) bool { return r.Excludes })
		}
		if r := d.firstBroken(rules, p.value, p.field, &s); r != nil {
			if f.index, f.key = p.index, p.key; p.loc == nil {
				p.loc = d.loc()
			}
			d.addAbsolute(report.Issue{Problem: r.Problem, Loc: p.loc, Input: p.input})
			d.assignIssues(f, p.field)
		}
	}
	d.pending = d.pending[:f.pendingBase]
	for i := range f.fields {
		if field := &f.fields[i]; field.Presence != nil && s.stateAt(i) < zero {
			if r := d.firstBroken(field.Presence, reflect.Zero(field.Node.Type), i, &s); r != nil {
				f.index = i
				d.fail(r.Problem, f.start)
				d.assignIssues(f, i)
			}
		}
	}
}

// siblingsOf returns the struct v, which has just closed. The result is valid until the next call.
func (d *decoder) siblingsOf(f *frame, v reflect.Value) siblings {
	d.states = append(d.states[:0], make([]fieldState, len(f.fields))...)
	s := siblings{value: v, frame: f, states: d.states}
	if f.object.ReadsWire {
		s.wire = d.wireLookup(f)
	}
	for _, span := range d.spans[f.spanBase:] {
		if span.order < len(f.fields) {
			s.states[span.order] = wrong
		}
	}
	return s
}

// stateAt returns the state of the field at that index.
func (s *siblings) stateAt(i int) fieldState {
	if s.states[i] == undecided {
		s.states[i] = s.findState(i)
	}
	return s.states[i]
}

// findState works out the state of a field that has no issue.
func (s *siblings) findState(i int) fieldState {
	field := &s.frame.fields[i]
	if !s.frame.has(i) && field.Default == "" {
		return absent
	}
	value, err := s.value.FieldByIndexErr(field.Index)
	n, nullable := field.Node, field.Node.Nullable
	if err == nil && n.Kind == plan.Converted {
		switch {
		case n.Known:
			n, nullable, value = n.Elem, false, known.Plain(value)
		case n.Numbered == nil && s.wire != nil:
			n, nullable, value = n.Elem, n.ConvertsNull, s.wire(field.GoName)
		}
	}
	switch {
	case err != nil || !value.IsValid() || (nullable && value.IsZero()):
		return absent
	case n.Kind == plan.String && value.IsZero():
		return blank
	case (field.Required || field.Default != "") && !field.Node.Nullable && rule.IsZero(value):
		return zero
	}
	return given
}

// indexOf returns the index of the field with that Go name, or -1.
func (s *siblings) indexOf(goName string) int {
	for i := range s.frame.fields {
		if s.frame.fields[i].GoName == goName {
			return i
		}
	}
	return -1
}

// of returns the state of the field that a path of Go names starts with.
func (s *siblings) of(path string) fieldState {
	name, _, _ := strings.Cut(path, ".")
	if i := s.indexOf(name); i >= 0 {
		return s.stateAt(i)
	}
	return given
}

// firstBroken returns the first of the rules across fields that value breaks. A
// field that is wrong or absent gives nothing to compare with.
func (d *decoder) firstBroken(rules []*rule.Rule, value reflect.Value, field int, s *siblings) *rule.Rule {
	for _, r := range rules {
		if !r.NeedsParent || slices.ContainsFunc(r.Siblings, func(path string) bool {
			state := s.of(path)
			return state == wrong || (r.Compares && state == absent)
		}) {
			continue
		}
		broken, known := r.RequiresField(func(path string) bool { return s.of(path) == given })
		if !known {
			passes, err := s.passes(r, value, &s.frame.fields[field])
			d.err = cmp.Or(d.err, err)
			broken = !passes && d.err == nil
		}
		if broken {
			return r
		}
	}
	return nil
}

// passes reports whether value, which is field or a part of it, passes r. The rule's
// shortcut serves where the struct itself declares both field and the siblings.
func (s *siblings) passes(r *rule.Rule, value reflect.Value, field *plan.Field) (bool, error) {
	if r.HasShortcut() && len(field.Index) == 1 {
		values := make([]reflect.Value, 0, rule.MaxShortcutSiblings)
		for _, path := range r.Siblings {
			if i := s.indexOf(path); i >= 0 && len(s.frame.fields[i].Index) == 1 {
				values = append(values, s.value.Field(s.frame.fields[i].Index[0]))
			}
		}
		if len(values) == len(r.Siblings) {
			return r.PassesBeside(value, values, s.value)
		}
	}
	return r.Passes(value, r.Parent(s.parent(field, r.Siblings), s.wire))
}

// parent returns the embedded struct that declares field, if that has the
// fields at paths too, and else the whole struct.
func (s *siblings) parent(field *plan.Field, paths []string) reflect.Value {
	declarer, err := s.value.FieldByIndexErr(field.Index[:len(field.Index)-1])
	if declarer = reflect.Indirect(declarer); err != nil || !declarer.IsValid() || !declarer.CanInterface() {
		return s.value
	}
	for _, path := range paths {
		name, _, _ := strings.Cut(path, ".")
		if _, ok := declarer.Type().FieldByName(name); !ok {
			return s.value
		}
	}
	return declarer
}

// wireLookup returns [decoder.wireAt] as a function of the path, for the struct that has
// just closed. Each item of a list may ask for the same sibling, so it caches the answers.
func (d *decoder) wireLookup(f *frame) func(path string) reflect.Value {
	o, json, read := f.object, d.text[f.start:d.pos], map[string]reflect.Value{}
	return func(path string) reflect.Value {
		if _, ok := read[path]; !ok {
			read[path] = d.wireAt(o, json, path)
		}
		return read[path]
	}
}

// wireAt reads again, from the JSON of a struct, the value that the field at a path
// of Go names was converted from. It returns no value if there is none that fits.
func (d *decoder) wireAt(o *plan.Object, json, path string) (none reflect.Value) {
	var n *plan.Node
	for name := range strings.SplitSeq(path, ".") {
		if o == nil {
			return none
		}
		i := slices.IndexFunc(o.Fields, func(f plan.Field) bool { return f.GoName == name })
		if i < 0 {
			continue // an embedded struct
		}
		if json = d.memberJSON(o, json, i); json == "" {
			return none
		}
		n = o.Fields[i].Node
		o = n.Target().Object
	}
	if n == nil || json == "null" {
		return none
	}
	for ; n.Kind == plan.Converted || (n.Kind == plan.Pointer && n.Target() != n.Elem); n = n.Elem {
		json, _ = usualForm(n, json)
	}
	wire := reflect.New(n.Type).Elem()
	if result := Value(d.Options, &d.patterns, n, wire, json, 0); result.End == 0 || result.Count() > 0 {
		return none
	}
	return wire
}

// memberJSON returns the JSON that fills a field of o, which is its default if the object lacks it.
func (d *decoder) memberJSON(o *plan.Object, object string, field int) string {
	if s, ok := content(object); ok {
		inner, _ := stringified.Read(s, stringified.AnyKind, d.MaxDepth)
		object = inner.JSON
	}
	if _, clean := jsontree.Skip(object, 0, d.MaxDepth); !clean && object != "" {
		object = new(report.Report).MergeKeys(object)
	}
	f, found, hasExact := &o.Fields[field], "", false
	var claims coerce.Claims[int, string]
	for key, json := range jsontree.Members(object) {
		if key == f.Name {
			found, hasExact = json, true
		} else if d.foldsKeys() && o.Lookup(key) < 0 && o.LookupFold(key) == field {
			if role, _ := claims.Judge(field, hasExact); role == coerce.Fills {
				claims.Fill(field, json)
				found = json
			}
		}
	}
	isAbsentNull := found == "null" && !f.Node.Nullable
	isAbsentEmpty := found == `""` && d.rewriter().readsAsAbsent(f, jsontree.Tree(found))
	if found == "" || isAbsentNull || isAbsentEmpty {
		return f.Default
	}
	return found
}
