// Package jsonmethod finds and calls the method by which a type reads its own
// JSON, and works out what that method reads by calling it with samples.
//
// Start reading at [Call], and then at [Wire] for a type that is no object and [Probe]
// for one that is. [Unproven] covers the fields that no sample could show, picked.go
// those that a method takes out of a map, and hidden.go those that have no key.
package jsonmethod

import (
	"encoding/json"
	"errors"
	"reflect"
	"sync"

	"github.com/structout/structout/internal/text/jsontree"
)

var unmarshalerType = reflect.TypeFor[json.Unmarshaler]()

// Has reports whether encoding/json reads a t by a JSON method of its own.
func Has(t reflect.Type) bool { return HasUnmarshalJSON(t) || HasUnmarshalJSONFrom(t) }

// HasUnmarshalJSON reports whether t or a pointer to it is a [json.Unmarshaler].
func HasUnmarshalJSON(t reflect.Type) bool { return reflect.PointerTo(t).Implements(unmarshalerType) }

// HasUnmarshalJSONFrom reports whether t or a pointer to it has the method that
// encoding/json calls from Go 1.27 on. It goes by names, since Go 1.26 lacks the interface.
func HasUnmarshalJSONFrom(t reflect.Type) bool {
	if known, ok := hasFrom.Load(t); ok {
		return known.(bool)
	}
	m, has := reflect.PointerTo(t).MethodByName("UnmarshalJSONFrom")
	takesDecoder := has && m.Type.NumIn() == 2 && isDecoder(m.Type.In(1))
	has = takesDecoder && m.Type.NumOut() == 1 && m.Type.Out(0) == reflect.TypeFor[error]()
	hasFrom.Store(t, has)
	return has
}

var hasFrom sync.Map // reflect.Type to bool

func isDecoder(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Elem().PkgPath() == "encoding/json/jsontext" && t.Elem().Name() == "Decoder"
}

// Call reads data into v, which is addressable, by the method that encoding/json would call.
func Call(v reflect.Value, data []byte) error {
	if HasUnmarshalJSONFrom(v.Type()) {
		return json.Unmarshal(data, v.Addr().Interface())
	}
	return v.Addr().Interface().(json.Unmarshaler).UnmarshalJSON(data)
}

// An outcome is what became of one call of a method.
type outcome struct {
	value reflect.Value
	err   error
}

var errPanicked = errors.New("the method panicked")

// try reads text into a new t. A panic is an error, since a sample may be no real value.
func try(t reflect.Type, text string) (o outcome) {
	o.value = reflect.New(t).Elem()
	defer func() {
		if recover() != nil {
			o.err = errPanicked
		}
	}()
	if Has(t) {
		o.err = Call(o.value, []byte(text))
	} else {
		o.err = json.Unmarshal([]byte(text), o.value.Addr().Interface())
	}
	return o
}

// message returns the text of the error, or "".
func (o outcome) message() string {
	if o.err == nil {
		return ""
	}
	return o.err.Error()
}

// wanted returns the Go type that encoding/json could not fill, or nil if the
// outcome is no such error.
func (o outcome) wanted() reflect.Type {
	if e, ok := errors.AsType[*json.UnmarshalTypeError](o.err); ok {
		return e.Type
	}
	return nil
}

// Wire returns a type with no methods that is written as t is, or nil if calls of
// t's method do not show one. For a struct that can only be an array, which encoding/json
// would pad with zeros or cut short.
func Wire(t reflect.Type) reflect.Type {
	switch t.Kind() {
	case reflect.Slice, reflect.Map:
		return plainContainer(t)
	case reflect.Struct:
		if wire := try(t, "{}").wanted(); wire != nil && wire.Kind() == reflect.Array && !Has(wire) {
			return wire
		}
		return nil
	}
	wire := scalarWire(t)
	if wire != nil && readsQuotedDifferently(sampleJSON(wire), func(text string) outcome { return try(t, text) }) {
		return nil
	}
	return wire
}

// readsQuotedDifferently reports whether read gives another value for text, a number or a
// boolean, when it is in a string, as with cents and dollars. Coercing such a string would
// change its meaning.
func readsQuotedDifferently(text string, read func(text string) outcome) bool {
	if jsontree.KindOf(text[0])&(jsontree.Number|jsontree.Bool) == 0 {
		return false
	}
	bare, quoted := read(text), read(jsontree.Quote(text))
	return bare.err == nil && quoted.err == nil && !quoted.value.IsZero() && !equal(bare.value, quoted.value)
}

// scalarWire returns the type that the method of t names in an error, or else that of
// t's kind, if the method stores something for it.
func scalarWire(t reflect.Type) reflect.Type {
	for _, text := range kindSamples {
		if wire := try(t, text).wanted(); wire != nil && !Has(wire) && try(t, sampleJSON(wire)).wanted() == nil {
			return wire
		}
	}
	wire := builtin(t)
	if wire == nil {
		return nil
	}
	if got := try(t, sampleJSON(wire)); got.err != nil || got.value.IsZero() {
		return nil
	}
	if isNumber(wire) && try(t, "1.5").err == nil {
		return reflect.TypeFor[float64]()
	}
	return wire
}

// plainContainer returns the unnamed type of the slice or map t, if t's method
// stores a sample of that as encoding/json does. An error would not tell, since a
// method that takes one item or a list names the item.
func plainContainer(t reflect.Type) reflect.Type {
	plain := reflect.SliceOf(t.Elem())
	if t.Kind() == reflect.Map {
		plain = reflect.MapOf(t.Key(), t.Elem())
	}
	text := sampleJSON(plain)
	got, want := try(t, text), try(plain, text)
	if got.err != nil || want.err != nil || want.value.Len() == 0 || !equal(got.value.Convert(plain), want.value) {
		return nil
	}
	return plain
}

// builtin returns the widest predeclared type of t's kind, or nil if t is no scalar.
func builtin(t reflect.Type) reflect.Type {
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		return reflect.TypeFor[int64]()
	case zero.CanUint():
		return reflect.TypeFor[uint64]()
	case zero.CanFloat():
		return reflect.TypeFor[float64]()
	case t.Kind() == reflect.String:
		return stringType
	case t.Kind() == reflect.Bool:
		return reflect.TypeFor[bool]()
	}
	return nil
}

func isNumber(t reflect.Type) bool {
	zero := reflect.Zero(t)
	return zero.CanInt() || zero.CanUint() || zero.CanFloat()
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
