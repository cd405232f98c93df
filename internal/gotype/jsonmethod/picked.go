package jsonmethod

import (
	"reflect"
	"slices"
	"strings"

	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
)

// A method that picks its keys out of a map may fill a field from a key of any name, and
// no call shows which. So the burden of proof is turned around: a required field that such
// a method leaves zero is missing, unless the reply is shown to state that zero.

// maxVariedMembers bounds the members of an object that are varied, since each costs several calls.
const maxVariedMembers = 100

// unstated returns those of the zero fields that no member of the object accounts for.
func (r *acceptedReply) unstated(zeros []Field) []Field {
	members := r.varyMembers()
	if slices.ContainsFunc(members, func(m variedMember) bool { return r.choosesVariant(m, members) }) {
		return nil // the fields of the other variants are rightly zero
	}
	var unstated []Field
	for _, f := range zeros {
		isStated := slices.ContainsFunc(members, func(m variedMember) bool { return slices.ContainsFunc(m.sameKind, f.isFilled) })
		if isStated || r.isFilledOtherwise(f) {
			continue
		}
		if i := slices.IndexFunc(members, func(m variedMember) bool { return r.mayState(m, f) }); i >= 0 {
			members = slices.Delete(members, i, i+1) // it accounts for one field only
		} else {
			unstated = append(unstated, f)
		}
	}
	return unstated
}

// picksKeys reports whether the method looks its keys up, and does not only decode into a struct.
func (r *acceptedReply) picksKeys() bool {
	t := r.value.Type()
	decoded := try(t, "true").wanted()
	if decoded != nil && decoded.Kind() == reflect.Map {
		return true
	}
	// A struct skips an unknown member, while a map[string]any has no room for this number.
	// A method that keeps the unknown members needs its map for that.
	if ordinary := r.with(controlKey, "7"); ordinary.err == nil && r.with(controlKey, "1e999").err != nil {
		return !r.changesZeros(ordinary)
	}
	if decoded != nil {
		return false
	}
	// The method hides the errors of encoding/json, or does without it.
	if r.value.IsZero() && len(r.object.Members) > 0 {
		return true // whatever it looks for, it may have found none of it
	}
	// A struct takes keys in any case.
	upper := r.object.ShallowCopy()
	for i, m := range upper.Members {
		upper.Members[i].Key = strings.ToUpper(m.Key)
	}
	got := try(t, upper.JSON())
	return got.err != nil || r.changesZeros(got)
}

// changesZeros reports whether o differs from the accepted value in which fields are zero.
// Whole values are not compared, since a method may store the time or a new id.
func (r *acceptedReply) changesZeros(o outcome) bool {
	for i := range r.value.NumField() {
		if r.value.Field(i).IsZero() != o.value.Field(i).IsZero() {
			return true
		}
	}
	return false
}

// A variedMember is a member of the object, with the outcomes of other values in its place.
type variedMember struct {
	jsontree.Member
	sameKind []outcome // for other values of its own kind
}

// otherValues has values of each kind that are not zero, and are far enough apart to cross a threshold.
var otherValues = map[jsontree.Kind][]string{
	jsontree.Bool:   {"true", "false"},
	jsontree.Number: {"7", "-7", "1000000000"},
	jsontree.String: {unparsable, `"7"`, `"true"`},
	jsontree.Array:  {"[7]", `["7"]`, "[{}]"},
	jsontree.Object: {`{"7":7}`, `{"7":"7"}`},
}

// varyMembers varies the members of the object. Those that look like a zero come first.
func (r *acceptedReply) varyMembers() []variedMember {
	var zeros, others []variedMember
	for _, m := range r.object.Members {
		if withoutZeros(m.Value).Equal(m.Value) {
			others = append(others, variedMember{Member: m})
		} else {
			zeros = append(zeros, variedMember{Member: m})
		}
	}
	members := append(zeros, others...)
	members = members[:min(len(members), maxVariedMembers)]
	for i := range members {
		m := &members[i]
		for _, value := range otherValues[m.Value.Kind] {
			m.sameKind = append(m.sameKind, r.with(m.Key, value))
		}
		if m.Value.Is(jsontree.Array | jsontree.Object) {
			m.sameKind = append(m.sameKind, r.with(m.Key, withoutZeros(m.Value).JSON()))
		}
	}
	return members
}

// withoutZeros returns a copy of v in which each 0, false, "" and [] has another value of its kind.
func withoutZeros(v *jsontree.Value) *jsontree.Value {
	isZeroNumber := v.Kind == jsontree.Number && strings.Trim(v.Text, "-0.") == ""
	isEmpty := v.Is(jsontree.String|jsontree.Array) && v.Text == "" && len(v.Items) == 0
	if isZeroNumber || isEmpty || v.IsFalse() {
		return jsontree.Tree(otherValues[v.Kind][0])
	}
	c := v.ShallowCopy()
	for i, item := range c.Items {
		c.Items[i] = withoutZeros(item)
	}
	for i, m := range c.Members {
		c.Members[i].Value = withoutZeros(m.Value)
	}
	return c
}

// choosesVariant reports whether the string m decides if the method reads another of the members.
// A method that refuses another word there may merely check it, so then its key must say so too.
func (r *acceptedReply) choosesVariant(m variedMember, members []variedMember) bool {
	if m.Value.Kind != jsontree.String {
		return false
	}
	got, key := m.sameKind[0], coerce.Fold(m.Key)
	if got.err != nil && !strings.HasSuffix(key, "type") && !strings.HasSuffix(key, "kind") {
		return false
	}
	if got.err == nil && !r.changesZeros(got) {
		return false
	}
	return slices.ContainsFunc(members, func(other variedMember) bool {
		if other.Key == m.Key || len(other.sameKind) == 0 || other.sameKind[0].err != nil {
			return false
		}
		both := r.withAll(map[string]string{m.Key: unparsable, other.Key: otherValues[other.Value.Kind][0]})
		isReadNow := !equal(other.sameKind[0].value, r.value)
		return isReadNow && equal(both.value, got.value)
	})
}

// isFilledOtherwise reports whether f is for what the object is not: for its unknown
// members, or for another kind of JSON.
func (r *acceptedReply) isFilledOtherwise(f Field) bool {
	return slices.ContainsFunc(append([]string{f.ownJSON()}, kindSamples...), func(value string) bool {
		isOtherKind := value[0] != '{' && f.isFilled(try(r.value.Type(), value))
		return isOtherKind || f.isFilled(r.with(controlKey, value))
	})
}

// mayState reports whether m fills no other field, and may state the zero of f in a way that no
// variation has hit on, as "low" does for the first constant of an enum.
func (r *acceptedReply) mayState(m variedMember, f Field) bool {
	kind := f.Type.Kind()
	isFilledBy := func(value string) bool { return f.isFilled(r.with(m.Key, value)) }
	if m.Value.Kind == jsontree.Null {
		return !f.isOmitted(f.in(r.value), m.Value) && (isFilledBy(f.ownJSON()) || slices.ContainsFunc(kindSamples, isFilledBy))
	}
	if without := r.with(m.Key, ""); (without.err == nil && r.changesZeros(without)) || r.storesText(m.Value.AsString()) {
		return false
	}
	if slices.ContainsFunc(kindSamples, isFilledBy) {
		return false // the method wants another kind of value, and has dropped this one
	}
	isChecked := slices.ContainsFunc(m.sameKind, func(o outcome) bool { return o.err != nil })
	switch m.Value.Kind {
	case jsontree.String:
		return f.isEnum() || coerce.SameName(m.Key, f.Name) || (m.Value.Text == "" && isChecked)
	case jsontree.Array, jsontree.Object:
		return (kind == reflect.Slice || kind == reflect.Map) && len(m.Value.Items)+len(m.Value.Members) == 0
	}
	return false
}

// storesText reports whether text is not empty, and some field holds it as it is.
func (r *acceptedReply) storesText(text string) bool {
	for _, field := range r.value.Fields() {
		if text != "" && field.Kind() == reflect.String && field.String() == text {
			return true
		}
	}
	return false
}

// isEnum reports whether the field is a bool or a named number, which JSON may give as a word.
func (f Field) isEnum() bool {
	return f.Type.Kind() == reflect.Bool || (isNumber(f.Type) && f.Type.PkgPath() != "")
}
