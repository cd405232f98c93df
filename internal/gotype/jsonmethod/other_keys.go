package jsonmethod

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/structout/structout/internal/gotype/jsontag"
)

// This file finds what a method reads beside the keys of its struct's fields.

// Key is a member that a method reads, and that no field is named for.
type Key struct {
	Name   string
	Type   reflect.Type
	Quoted bool
	// Optional is false only if a part of the value comes from no field's key but from this.
	Optional bool

	index []int // of its field in the struct that is decoded
}

// decodedKeys returns the members of the struct that the method of t first decodes
// into, if its error for a value that is no object names one.
func decodedKeys(t reflect.Type) []Key {
	decoded := try(t, "true").wanted()
	if decoded == nil || decoded.Kind() != reflect.Struct {
		return nil
	}
	return keysOf(decoded)
}

// keysOf returns the members that encoding/json reads into the struct decoded.
func keysOf(decoded reflect.Type) (keys []Key) {
	var named [][]int // the embedded structs that have a key of their own
	for _, f := range reflect.VisibleFields(decoded) {
		tag := jsontag.Of(f.Tag)
		name := tag.Name()
		if slices.ContainsFunc(named, func(index []int) bool { return len(f.Index) > len(index) && slices.Equal(f.Index[:len(index)], index) }) {
			continue
		}
		if f.Anonymous && name != "" {
			named = append(named, f.Index)
		}
		isFlattened := (f.Anonymous && name == "") || tag.Has("embed")
		name = cmp.Or(name, f.Name)
		if !f.IsExported() || tag.Ignored() || isFlattened || hasKey(keys, name) {
			continue
		}
		keys = append(keys, Key{
			Name: name, Type: f.Type, Quoted: tag.Has("string"), index: f.Index,
			Optional: f.Type.Kind() == reflect.Pointer || tag.Has("omitempty") || tag.Has("omitzero"),
		})
	}
	return keys
}

// field returns the key as a field of the struct that is decoded.
func (k Key) field() Field {
	return Field{Name: k.Name, Index: k.index, Type: k.Type, Quoted: k.Quoted, Required: !k.Optional, Nullable: Has(k.Type)}
}

func hasKey(keys []Key, name string) bool {
	return slices.ContainsFunc(keys, func(k Key) bool { return strings.EqualFold(k.Name, name) })
}

// otherKeys returns the decoded keys that are no field's. forms are those of fields.
func (p *prober) otherKeys(fields []fieldProbe, forms []Form) (keys []Key) {
	for _, key := range p.decoded {
		if slices.ContainsFunc(fields, func(f fieldProbe) bool { return strings.EqualFold(f.Name, key.Name) }) {
			continue
		}
		got := p.with(key.Name, sampleJSON(key.Type))
		isNeeded := p.isStable && got.err == nil && !equal(got.value, p.baseline.value)
		for i := range fields {
			// A key that changes a field which has its own is another name for it, or modifies it.
			if forms[i].Reading != Unread && !equal(fields[i].stored(got), fields[i].stored(p.baseline)) {
				isNeeded = false
			}
		}
		key.Optional = key.Optional || !isNeeded
		keys = append(keys, key)
	}
	return keys
}

// mayHoldVariant reports whether the struct t has a field with no key that its method
// could fill from the whole object, depending on a key such as "type".
func mayHoldVariant(t reflect.Type) bool {
	return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool {
		kind := f.Type.Kind()
		return hasNoKey(f) && (kind == reflect.Interface || kind == reflect.Map || kind == reflect.Pointer)
	})
}
