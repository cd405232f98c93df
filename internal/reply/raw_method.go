package reply

import (
	"cmp"
	"encoding/json"
	"reflect"
	"sync"

	"github.com/structout/structout/internal/gotype/jsontag"
	"github.com/structout/structout/internal/jsonschema/rawschema"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
)

// methodTarget tells a raw schema how an UnmarshalJSON method is likely to store
// a value: by encoding/json, into the type's own fields or a struct like them.
type methodTarget struct {
	typ reflect.Type // nil if nothing is known of it
}

// methodTargetOf returns the target for a value of type t, or nil if t stores every value
// exactly.
func methodTargetOf(t reflect.Type) rawschema.Target {
	// Bounded, since a pointer type can point to itself.
	for range 8 {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
	}
	if t.Kind() == reflect.Interface || t == reflect.TypeFor[json.RawMessage]() {
		return nil
	}
	return methodTarget{t}
}

func (t methodTarget) kind() reflect.Kind {
	if t.typ == nil {
		return reflect.Invalid
	}
	return t.typ.Kind()
}

func (t methodTarget) Scalar(v *jsontree.Value) *jsontree.Value {
	if t.kind() == reflect.Float32 || t.kind() == reflect.Float64 {
		return rounded(v, t.typ.Bits())
	}
	return v
}

func (t methodTarget) Item() rawschema.Target {
	if t.kind() == reflect.Slice || t.kind() == reflect.Array {
		return methodTargetOf(t.typ.Elem())
	}
	return methodTarget{}
}

func (t methodTarget) Member(key string, _ int) rawschema.Slot {
	switch t.kind() {
	case reflect.Map:
		if zero := reflect.Zero(t.typ.Key()); zero.CanInt() || zero.CanUint() {
			key = integerKey(key)
		}
		return rawschema.Slot{Kind: rawschema.MethodEntry, Name: key, Target: methodTargetOf(t.typ.Elem())}
	case reflect.Struct:
		slots := methodSlots(t.typ)
		if slot, ok := slots.exact[key]; ok {
			return slot
		}
		if slot, ok := slots.folded[coerce.UnmarshalFold(key)]; ok {
			return slot
		}
	}
	return rawschema.Slot{Kind: rawschema.MethodField, Guessed: true, Target: methodTarget{}}
}

// fieldSlots holds the exported fields of a struct by their keys.
type fieldSlots struct{ exact, folded map[string]rawschema.Slot }

var slotsByType sync.Map // reflect.Type to fieldSlots

// methodSlots returns the fields of the struct t as encoding/json would fill them. It
// caches the result.
func methodSlots(t reflect.Type) fieldSlots {
	if known, ok := slotsByType.Load(t); ok {
		return known.(fieldSlots)
	}
	slots := fieldSlots{map[string]rawschema.Slot{}, map[string]rawschema.Slot{}}
	for _, f := range reflect.VisibleFields(t) {
		tag := jsontag.Of(f.Tag).Name()
		if !f.IsExported() || jsontag.Of(f.Tag).Ignored() || (f.Anonymous && tag == "") {
			continue
		}
		slot := rawschema.Slot{Kind: rawschema.MethodField, Name: cmp.Or(tag, f.Name), Guessed: tag == "", Target: methodTargetOf(f.Type)}
		slots.exact[slot.Name] = slot
		if folded := coerce.UnmarshalFold(slot.Name); slots.folded[folded].Kind == 0 {
			slots.folded[folded] = slot
		}
	}
	slotsByType.Store(t, slots)
	return slots
}
