package jsonmethod

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/structout/structout/internal/text/jsontree"
)

// Reflection cannot see into a method, so this file asks it. A value of the wrong
// kind makes encoding/json name the Go type that the method decodes a key into,
// before any check of the method's own. A sample of the right kind shows what the
// method then stores.

// Field is a member of a struct, as encoding/json would see it without the method.
type Field struct {
	Name   string
	Index  []int
	Type   reflect.Type
	Tagged bool // its name is from a json tag
	Quoted bool // it has the json option "string"
	// Example is JSON that the field's rules allow, or empty.
	Example string
	// Required says that a plain struct would need its key, and Nullable that its type can stand for null.
	Required, Nullable bool
}

// in returns the field in the addressable struct v, in a form that can be compared even if it is unexported.
func (f Field) in(v reflect.Value) reflect.Value {
	field, err := v.FieldByIndexErr(f.Index)
	switch {
	case err != nil:
		return reflect.Zero(f.Type)
	case !field.CanInterface() && field.CanAddr():
		return reflect.NewAt(f.Type, field.Addr().UnsafePointer()).Elem()
	}
	return field
}

// ownJSON returns a value as encoding/json reads the field's type.
func (f Field) ownJSON() string {
	own := cmp.Or(f.Example, sampleJSON(f.Type))
	if f.Quoted && own[0] != '"' {
		return jsontree.Quote(own)
	}
	return own
}

// Reading says how a method reads the key of a field.
type Reading uint8

// The readings.
const (
	// Unread is a key that makes no difference.
	Unread Reading = iota
	// Standard is read as encoding/json reads the field's type.
	Standard
	// Text is a duration or a URL that is read from its usual string.
	Text
	// Other is read as another type, and the method makes the field from that.
	Other
	// Unknown is read, or may be, in a form that no call has shown.
	Unknown
)

// Form is what a method reads for one field.
type Form struct {
	Reading Reading
	// Wire is the type for the reading Other. Layout is that of time.Parse, if the
	// method parses the string as a time.
	Wire   reflect.Type
	Layout string
	// Incompatible says that the method refuses the field's usual form outright.
	Incompatible bool
	// Lenient says that the method looks at the kind of the value itself, and may take
	// other forms too. What it makes nothing of leaves the field zero.
	Lenient bool
	// Optional says that the method gives the field a value when its key is absent,
	// or that it may not read the key at all.
	Optional bool
}

// Shape is what the method of a struct reads.
type Shape struct {
	// Forms has one entry for each field.
	Forms []Form
	// Others are the keys that it is known to read beside those.
	Others []Key
	// Open says that it reads yet more keys, or may.
	Open bool
}

// Probe returns the shape of the JSON that the method of the struct t reads. It
// returns nil unless that is an object of which some key is known.
func Probe(t reflect.Type, fields []Field) *Shape {
	p := &prober{typ: t, base: map[string]string{}, decoded: decodedKeys(t)}
	if p.call(nil).wanted() != nil {
		return nil
	}
	probes := make([]fieldProbe, len(fields))
	for i, field := range fields {
		probes[i] = fieldProbe{Field: field, prober: p}
		probes[i].findWire()
	}
	// A method stops at its first error, so one sample may have to wait for another.
	for found := true; found; {
		found = false
		for i := range probes {
			found = probes[i].findSample() || found
		}
	}
	p.settleBase()

	shape, isEvident := &Shape{Open: p.keepsOthers || (mayHoldVariant(t) && !p.refusesOthers)}, false
	for i := range probes {
		form := probes[i].form()
		shape.Forms = append(shape.Forms, form)
		switch form.Reading {
		case Standard, Text:
			isEvident = true
		case Other: // an untagged field may wrap a struct that has a key of its name
			isEvident = isEvident || fields[i].Tagged || form.Layout != ""
		case Unread: // its value may come from keys of other names
			shape.Open = shape.Open || !p.refusesOthers
		case Unknown:
			shape.Open = shape.Open || (form.Optional && !p.refusesOthers)
		}
	}
	if shape.Others = p.otherKeys(probes, shape.Forms); !isEvident && shape.Others == nil {
		return nil
	}
	// With no field to go by, there is no telling whether those keys are all.
	shape.Open = shape.Open || (!isEvident && !p.refusesOthers)
	return shape
}

// IgnoresKey reports whether the method of the struct t evidently makes nothing of key.
func IgnoresKey(t reflect.Type, key string) bool {
	p := &prober{typ: t}
	empty := p.call(nil)
	return empty.err == nil && !slices.ContainsFunc(kindSamples, func(value string) bool {
		got := p.call(map[string]string{key: value})
		return got.err != nil || !equal(got.value, empty.value)
	})
}

// controlKey is the name of no field. What it causes is no sign that a key is read.
const controlKey = "structout_probe"

// A prober calls the method of one struct type with sample objects.
type prober struct {
	typ     reflect.Type
	decoded []Key
	// base is the JSON of each member of an object that the method accepts, if one
	// was found, and baseline is the outcome of that object.
	base     map[string]string
	baseline outcome
	// isStable says that the same JSON gives the same value, with no clock or new id in it.
	isStable bool
	// What the method does with an unknown key.
	keepsOthers, refusesOthers bool
}

func (p *prober) call(members map[string]string) outcome {
	parts := make([]string, 0, len(members))
	for _, key := range slices.Sorted(maps.Keys(members)) {
		parts = append(parts, jsontree.Quote(key)+":"+members[key])
	}
	return try(p.typ, "{"+strings.Join(parts, ",")+"}")
}

// with calls the method with the base, in which key has that value or, for "", is absent.
func (p *prober) with(key, value string) outcome {
	members := maps.Clone(p.base)
	members[key] = value
	if value == "" {
		delete(members, key)
	}
	return p.call(members)
}

// settleBase chooses the object that later calls vary, and finds how the method treats unknown keys.
func (p *prober) settleBase() {
	p.baseline = p.call(p.base)
	if empty := p.call(nil); p.baseline.err != nil && empty.err == nil {
		p.base, p.baseline = map[string]string{}, empty
	}
	p.isStable = p.baseline.err == nil && equal(p.baseline.value, p.call(p.base).value)
	for _, value := range kindSamples {
		control := p.with(controlKey, value)
		p.keepsOthers = p.keepsOthers || (p.isStable && control.err == nil && !equal(p.baseline.value, control.value))
		p.refusesOthers = p.refusesOthers || strings.Contains(control.message(), strconv.Quote(controlKey))
	}
}

func equal(a, b reflect.Value) bool { return reflect.DeepEqual(a.Interface(), b.Interface()) }

// A sample is a value for a field's key, and the form that it stands for.
type sample struct {
	json string
	form Form
}

// A fieldProbe finds how the method reads one field.
type fieldProbe struct {
	Field
	*prober
	// sameType says that the method decodes the key into the field's own type.
	// Otherwise wire is the type that it decodes into, if an error has named one.
	sameType bool
	wire     reflect.Type
	own      string  // a value as encoding/json reads the field's type
	taken    *sample // the first that the method did not refuse
}

// stored returns the field in the value of o.
func (f *fieldProbe) stored(o outcome) reflect.Value { return f.in(o.value) }

// withoutMethod returns what encoding/json makes of value for this field in a plain struct.
func (f *fieldProbe) withoutMethod(value string) outcome {
	field := reflect.StructField{Name: "F", Type: f.Type}
	if f.Quoted {
		field.Tag = `json:",string"`
	}
	o := try(reflect.StructOf([]reflect.StructField{field}), `{"F":`+value+"}")
	o.value = o.value.Field(0)
	return o
}

// findWire compares the method's errors for kindSamples with those of a plain struct.
func (f *fieldProbe) findWire() {
	f.own = f.ownJSON()
	agrees, refused := true, false
	for _, value := range kindSamples {
		got := f.call(map[string]string{f.Name: value})
		control := f.call(map[string]string{controlKey: value})
		if control.wanted() != nil { // it decodes into a map, whatever the keys
			f.wire = nil
			return
		}
		f.wire = cmp.Or(f.wire, got.wanted())
		if want := f.withoutMethod(value); want.err == nil {
			agrees = agrees && got.wanted() == nil
		} else {
			agrees, refused = agrees && got.message() != control.message() && sameError(got, want), true
		}
	}
	f.sameType = (agrees && refused) || (f.wire == nil && f.refusesAsPlain())
}

// refusesAsPlain reports whether the method has one error of its own for exactly the
// values that encoding/json refuses for the field's type, as when it hides that package's errors.
func (f *fieldProbe) refusesAsPlain() bool {
	refusal, others := "", []string{f.call(nil).message()}
	for _, value := range append(slices.Clip(kindSamples), f.own) {
		message := f.call(map[string]string{f.Name: value}).message()
		others = append(others, f.call(map[string]string{controlKey: value}).message())
		switch {
		case f.withoutMethod(value).err == nil:
			others = append(others, message)
		case message == "" || value == f.own || (refusal != "" && message != refusal):
			return false
		default:
			refusal = message
		}
	}
	return refusal != "" && !slices.Contains(others, refusal)
}

// sameError reports whether got is the error want, which the method may have wrapped or quoted.
func sameError(got, want outcome) bool {
	switch {
	case want.wanted() == nil:
		return strings.Contains(got.message(), want.message())
	case got.wanted() == nil:
		return strings.HasSuffix(got.message(), " of type "+want.wanted().String())
	}
	return got.wanted() == want.wanted()
}

// samples lists the values that the method may take, the likeliest first.
func (f *fieldProbe) samples(ofUnparsable outcome) (samples []sample) {
	if text := textSamples[indirect(f.Type)]; text != "" {
		samples = append(samples, sample{text, Form{Reading: Text}})
	}
	if f.own != "null" && f.withoutMethod(f.own).err == nil {
		samples = append(samples, sample{f.own, Form{Reading: Standard}})
	}
	var layouts []string
	if e, ok := errors.AsType[*time.ParseError](ofUnparsable.err); ok && jsontree.Quote(e.Value) == unparsable {
		layouts = append(layouts, e.Layout)
	}
	if indirect(f.Type) == timeType {
		layouts = append(layouts, time.DateOnly, time.DateTime)
	}
	for _, layout := range layouts {
		samples = append(samples, sample{jsontree.Quote(sampleTime.Format(layout)), Form{Reading: Other, Wire: stringType, Layout: layout}})
	}
	for _, wire := range []reflect.Type{f.wire, stringType} {
		if wire != nil {
			samples = append(samples, sample{sampleJSON(wire), Form{Reading: Other, Wire: wire}})
		}
	}
	return samples
}

// findSample adds a value for the field to the base, and reports whether it did.
func (f *fieldProbe) findSample() bool {
	if f.taken != nil {
		return false
	}
	if f.sameType {
		f.taken = &sample{f.own, Form{Reading: Standard}}
		if f.withoutMethod(f.own).err == nil {
			f.base[f.Name] = f.own
		}
		return true
	}
	ofUnparsable := f.with(f.Name, unparsable)
	for _, s := range f.samples(ofUnparsable) {
		if f.takes(s.json, ofUnparsable) {
			f.taken, f.base[f.Name] = &s, s.json
			return true
		}
	}
	return false
}

// takes reports whether the method gets further with value than with an unparsable string.
func (f *fieldProbe) takes(value string, ofUnparsable outcome) bool {
	got := f.with(f.Name, value)
	if got.err == nil {
		return !f.stored(got).IsZero() && (ofUnparsable.err != nil || !equal(f.stored(got), f.stored(ofUnparsable)))
	}
	blamesValue := got.wanted() != nil || strings.Contains(got.message(), strings.Trim(value, `"`))
	return !blamesValue && got.message() != ofUnparsable.message()
}

// form returns the verdict on the field, once the base is settled.
func (f *fieldProbe) form() Form {
	var form Form
	var got outcome
	if f.taken != nil {
		form, got = f.taken.form, f.with(f.Name, f.taken.json)
	}
	isStored := f.taken != nil && got.err == nil
	roundTrips := isStored && form.Reading == Standard && equal(f.stored(got), f.withoutMethod(f.own).value)
	switch {
	case roundTrips && !f.sameType && f.readsQuotedDifferently():
		return Form{Reading: Unknown, Optional: f.hasDefault(got, true)}
	case roundTrips || form.Reading == Text || form.Layout != "":
	case f.sameType && isStored && f.changesNumbers():
		// The method changes the number, as to another unit, so the field's bounds are not the JSON's.
		form = Form{Reading: Other, Wire: builtin(indirect(f.Type))}
	case f.sameType:
	case f.wire != nil && f.with(f.Name, sampleJSON(f.wire)).wanted() == nil:
		form = Form{Reading: Other, Wire: f.wire}
	case hasKey(f.decoded, f.Name) || f.makesDifference():
		form = Form{Reading: Unknown}
	case f.Tagged && !f.refusesOthers && (f.baseline.err != nil || f.Type.Kind() == reflect.Interface):
		// Another key may decide whether this one is read.
		return Form{Reading: Unknown, Optional: true}
	default:
		return Form{Reading: Unread}
	}
	if form.Reading == Other {
		usual := cmp.Or(textSamples[indirect(f.Type)], f.own)
		form.Incompatible = form.Layout != "" || f.with(f.Name, usual).wanted() != nil
	}
	if isStored {
		form.Optional = f.hasDefault(got, roundTrips || form.Reading == Text)
	} else if f.sameType { // a default that is set before decoding outlasts a refusal
		form.Optional = !f.stored(f.with(f.Name, "")).IsZero()
	}
	form.Lenient = roundTrips && !f.sameType && !form.Optional
	return form
}

// readsQuotedDifferently reports whether the method makes something else of the field's value in a string.
func (f *fieldProbe) readsQuotedDifferently() bool {
	absent := f.stored(f.with(f.Name, ""))
	return readsQuotedDifferently(f.own, func(text string) outcome {
		o := f.with(f.Name, text)
		if o.value = f.stored(o); equal(o.value, absent) {
			o.value = reflect.Zero(f.Type) // it has made nothing of text
		}
		return o
	})
}

// changesNumbers reports whether the field is a plain number that the method never stores as it is given.
func (f *fieldProbe) changesNumbers() bool {
	t := indirect(f.Type)
	return isNumber(t) && !f.Quoted && textSamples[t] == "" && !f.keepsSomeNumber()
}

// keepsSomeNumber reports whether the method stores some number as it is given, and so
// only clamps or rounds the others.
func (f *fieldProbe) keepsSomeNumber() bool {
	return slices.ContainsFunc([]string{"1", "100", "10000"}, func(number string) bool {
		got, want := f.with(f.Name, number), f.withoutMethod(number)
		return got.err == nil && want.err == nil && equal(f.stored(got), want.value)
	})
}

// makesDifference reports whether the field's key has an effect that an unknown key has not.
func (f *fieldProbe) makesDifference() bool {
	absent := f.with(f.Name, "")
	return slices.ContainsFunc(append(slices.Clip(kindSamples), f.own), func(value string) bool {
		members := maps.Clone(f.base)
		delete(members, f.Name)
		members[controlKey] = value
		got, control := f.with(f.Name, value), f.call(members)
		if got.message() != strings.ReplaceAll(control.message(), controlKey, f.Name) {
			return true
		}
		return got.err == nil && f.isStable && !f.keepsOthers && !equal(got.value, absent.value)
	})
}

// hasDefault reports whether the method fills the field when its key is absent. What
// it only computes from a zero, as 1970 from a Unix time, is no default.
func (f *fieldProbe) hasDefault(given outcome, storesAsGiven bool) bool {
	absent := f.with(f.Name, "")
	if absent.err != nil || f.stored(absent).IsZero() {
		return false
	}
	for i := range absent.value.NumField() {
		if absent.value.Field(i).IsZero() && !given.value.Field(i).IsZero() {
			return false // the zero has only moved, as when the ends of a range are put in order
		}
	}
	if storesAsGiven || equal(f.stored(absent), f.stored(given)) {
		return true
	}
	zero := map[jsontree.Kind]string{jsontree.String: `""`, jsontree.Number: "0", jsontree.Bool: "false", jsontree.Array: "[]"}[jsontree.KindOf(f.taken.json[0])]
	ofZero := f.with(f.Name, zero)
	return ofZero.err == nil && !equal(f.stored(absent), f.stored(ofZero))
}
