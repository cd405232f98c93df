package jsonmethod

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/structout/structout/internal/text/jsontree"
)

// A method that refuses every sample shows nothing of what it reads until it is given
// a real reply. This file then finds the required keys that the reply has left out.

// Unproven holds the fields of a struct for which no sample showed how its method reads them.
type Unproven struct {
	Fields []Field
	// Hidden are the fields with no key that may hold a part of the answer.
	Hidden []Field
	// Below has the fields of each plain struct that those fields can hold.
	Below map[reflect.Type][]Field
}

// An Omission is a required member that an object lacks, or has as null.
type Omission struct {
	Loc    []any
	Object *jsontree.Value
	// KeyUnknown says that the method reads the field from a key that no call has shown,
	// or from none. Loc then ends with the field's own name.
	KeyUnknown bool
}

// Omissions returns the required members that object lacks, and that left a part of v
// zero. v is what its method has made of object.
func (u *Unproven) Omissions(v reflect.Value, object *jsontree.Value) (found []Omission) {
	reply := acceptedReply{value: v, object: object}
	var unexplained []Field
	for _, f := range u.Fields {
		stored := f.in(v)
		if key := reply.omittedKey(f); key != "" {
			found = append(found, Omission{Loc: []any{key}, Object: object})
		} else if given, loc := f.plainSource(stored, object); given != nil {
			found = u.appendBelow(found, concrete(stored), given, loc)
		} else if f.isOmitted(stored, nil) {
			unexplained = append(unexplained, f)
		}
	}
	return u.appendHidden(append(found, reply.explain(unexplained)...), &reply)
}

// plainSource returns the part of object that encoding/json has made stored from, and
// its place. It returns nil if there is none.
func (f Field) plainSource(stored reflect.Value, object *jsontree.Value) (given *jsontree.Value, loc []any) {
	if given := member(object, f.Name); holdsPlain(stored, given) {
		return given, []any{f.Name}
	}
	if stored.IsZero() {
		return nil, nil
	}
	if mayWrap := !f.Tagged || f.Type.Kind() == reflect.Interface; mayWrap && holdsPlain(stored, object) {
		return object, nil
	}
	for _, m := range object.Members {
		if holdsPlain(stored, m.Value) {
			return m.Value, []any{m.Key}
		}
	}
	return nil, nil
}

// holdsPlain reports whether given is an object or a list, and stored is what encoding/json makes of it.
func holdsPlain(stored reflect.Value, given *jsontree.Value) bool {
	stored = concrete(stored)
	if isScalar := builtin(stored.Type()) != nil; isScalar || !given.Is(jsontree.Object|jsontree.Array) {
		return false
	}
	plain := try(stored.Type(), given.JSON())
	return plain.err == nil && equal(plain.value, stored)
}

// concrete returns the value in v if that is an interface with one, and else v.
func concrete(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Interface && !v.IsNil() {
		return v.Elem()
	}
	return v
}

// fieldsOf returns the fields of the plain struct t. Below lacks one that a method has put in an interface.
func (u *Unproven) fieldsOf(t reflect.Type) []Field {
	fields, ok := u.Below[t]
	if !ok {
		for _, key := range keysOf(t) {
			fields = append(fields, key.field())
		}
	}
	return fields
}

// appendBelow appends the omissions in v, which is what encoding/json makes of given.
func (u *Unproven) appendBelow(found []Omission, v reflect.Value, given *jsontree.Value, loc []any) []Omission {
	if v = reflect.Indirect(v); !v.IsValid() || !given.Is(jsontree.Object|jsontree.Array) || Has(v.Type()) {
		return found
	}
	switch t := v.Type(); {
	case t.Kind() == reflect.Struct:
		for _, f := range u.fieldsOf(t) {
			stored, child, loc := f.in(v), member(given, f.Name), append(slices.Clip(loc), f.Name)
			if f.isOmitted(stored, child) {
				found = append(found, Omission{Loc: loc, Object: given})
			}
			found = u.appendBelow(found, stored, child, loc)
		}
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		for i := range min(v.Len(), len(given.Items)) {
			found = u.appendBelow(found, v.Index(i), given.Items[i], append(slices.Clip(loc), i))
		}
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		for _, m := range given.Members {
			found = u.appendBelow(found, v.MapIndex(reflect.ValueOf(m.Key).Convert(t.Key())), m.Value, append(slices.Clip(loc), m.Key))
		}
	}
	return found
}

// isOmitted reports whether stored is a zero that given, which may be nil, does not state.
func (f Field) isOmitted(stored reflect.Value, given *jsontree.Value) bool {
	kind := f.Type.Kind()
	if !f.Required || !stored.IsZero() || kind == reflect.Pointer || kind == reflect.Interface {
		return false
	}
	holdsNull := kind == reflect.Slice || kind == reflect.Map || f.Nullable
	return given == nil || (given.Kind == jsontree.Null && !holdsNull)
}

// member returns the value that encoding/json would store for name, or nil.
func member(object *jsontree.Value, name string) *jsontree.Value {
	for _, m := range slices.Backward(object.Members) {
		if strings.EqualFold(m.Key, name) {
			return m.Value
		}
	}
	return nil
}

// An acceptedReply is an object, and the struct that a method has made of it. It finds
// out where a zero comes from by calling the method with variations of the object.
type acceptedReply struct {
	value  reflect.Value
	object *jsontree.Value
	base   map[string]string // the JSON of each member of object; nil until the first call
}

// with calls the method with the object, in which key has that value or, for "", is absent.
func (r *acceptedReply) with(key, value string) outcome {
	return r.withAll(map[string]string{key: value})
}

// withAll is like with, for several keys at once.
func (r *acceptedReply) withAll(changes map[string]string) outcome {
	if r.base == nil {
		r.base = map[string]string{}
		for _, m := range r.object.Members {
			r.base[m.Key] = m.Value.JSON()
		}
	}
	members := maps.Clone(r.base)
	maps.Copy(members, changes)
	maps.DeleteFunc(members, func(_, value string) bool { return value == "" })
	return (&prober{typ: r.value.Type()}).call(members)
}

// omittedKey returns the spelling of the name of f that the method reads, if the field is
// zero because the object lacks that key. Otherwise it returns "".
func (r *acceptedReply) omittedKey(f Field) string {
	stored := f.in(r.value)
	if !f.isOmitted(stored, nil) {
		return ""
	}
	for _, key := range spellings(f) {
		if given := member(r.object, key); f.isOmitted(stored, given) && r.readsKey(key, f) {
			return key
		}
	}
	return ""
}

// explain returns the omissions behind the zero fields that are read from no key of their own name.
func (r *acceptedReply) explain(zeros []Field) (found []Omission) {
	if len(zeros) == 0 {
		return nil
	}
	picksKeys, lacking := r.picksKeys(), r.lackingKeys()
	if !picksKeys && !slices.ContainsFunc(zeros, func(f Field) bool { return r.indexOfSource(lacking, f) >= 0 }) {
		return nil
	}
	for _, f := range r.unstated(zeros) {
		if i := r.indexOfSource(lacking, f); i >= 0 {
			found = append(found, Omission{Loc: []any{lacking[i].Name}, Object: r.object})
			lacking = slices.Delete(lacking, i, i+1)
		} else if picksKeys {
			found = append(found, Omission{Loc: []any{f.Name}, Object: r.object, KeyUnknown: true})
		}
	}
	return found
}

// lackingKeys returns the keys that the method decodes, and that the object lacks or has as null.
func (r *acceptedReply) lackingKeys() []Key {
	return slices.DeleteFunc(decodedKeys(r.value.Type()), func(key Key) bool {
		given := member(r.object, key.Name)
		return given != nil && given.Kind != jsontree.Null
	})
}

// indexOfSource returns the index of the key that the method would fill f from, or -1.
// An optional key counts only if the field has a tag, which then says that it is required.
func (r *acceptedReply) indexOfSource(lacking []Key, f Field) int {
	return slices.IndexFunc(lacking, func(key Key) bool {
		if key.Optional && !f.Tagged {
			return false
		}
		got := r.with(key.Name, key.field().ownJSON())
		// No sample hits on the word that stands for a constant, such as "paid" for true.
		mayBeWord := f.isEnum() && !key.Optional && key.Type.Kind() == reflect.String && got.err == nil && equal(got.value, r.value)
		return f.isFilled(got) || mayBeWord
	})
}

// spellings returns the name of f and, if that is a Go name, its usual forms as a key.
func spellings(f Field) []string {
	if f.Tagged {
		return []string{f.Name}
	}
	var snake []rune
	previous := ' '
	for _, r := range f.Name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			snake = append(snake, '_')
		}
		snake, previous = append(snake, unicode.ToLower(r)), r
	}
	first, size := utf8.DecodeRuneInString(f.Name)
	return slices.Compact([]string{f.Name, string(snake), string(unicode.ToLower(first)) + f.Name[size:]})
}

// readsKey reports whether the method looks at key for the field f, as it does not at an unknown key.
func (r *acceptedReply) readsKey(key string, f Field) bool {
	return slices.ContainsFunc(append([]string{f.ownJSON()}, kindSamples...), func(value string) bool {
		got := r.with(key, value)
		if got.err != nil {
			return r.with(controlKey, value).err == nil
		}
		return f.isFilled(got) && !f.isFilled(r.with(controlKey, value))
	})
}

// isFilled reports whether the method has accepted its input, and given the field a value other than zero.
func (f Field) isFilled(o outcome) bool { return o.err == nil && !f.in(o.value).IsZero() }
