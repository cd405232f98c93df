package plan

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/structout/structout/internal/gotype/jsonmethod"
	"github.com/structout/structout/internal/gotype/rule"
	"github.com/structout/structout/internal/text/jsontree"
)

// This file gives a schema to a type that reads its own JSON and has no schema method.

// describeUnmarshaler sets the alias of n to the node of what its method reads, if that can be told.
func (c *compiler) describeUnmarshaler(n *Node, t tags) error {
	switch {
	case n.Kind != JSON:
		return nil
	case n.Type.Kind() == reflect.Struct:
		return c.describeStruct(n, t)
	case !c.mayInfer(n, t):
		return nil
	case jsonmethod.HasUnmarshalJSON(n.Type) && !holdsStructs(n.Type):
		// Such a method mostly exists to take several forms, and no field can go missing.
		return nil
	}
	c.describeByWire(n)
	return nil
}

// describeByWire gives n the schema of a type with no methods that is written as n is, if there is one.
func (c *compiler) describeByWire(n *Node) {
	if wire := jsonmethod.Wire(n.Type); wire != nil {
		n.Inferred = c.attempt(n.Type, func() (*Node, error) { return c.node(wire, tags{}) }, &n.alias)
	}
}

// holdsStructs reports whether t is a slice or a map of structs, or of pointers to them.
func holdsStructs(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Map) && indirect(t.Elem()).Kind() == reflect.Struct
}

// mayInfer reports whether nothing else says what the JSON of n is.
func (c *compiler) mayInfer(n *Node, t tags) bool {
	labels, _ := c.enumOf(n.Type) // useEnum reports the error
	typeHasForm := n.IsTextual() || c.knownType(n.Type) != nil || labels != nil
	return !c.Container && !typeHasForm && !t.declaresForm()
}

// declaresForm reports whether a jsonschema tag says what type or format the JSON has.
func (t tags) declaresForm() bool {
	return slices.ContainsFunc(t.schema, func(k keyword) bool { return k.rank() == 0 || k.name == "format" || k.name == "pattern" })
}

// describeStruct gives n the schema of the fields that its method reads. If any field has a
// jsonschema tag, the user is taken to mean that all fields describe the JSON.
func (c *compiler) describeStruct(n *Node, t tags) error {
	isDescribed := slices.ContainsFunc(reflect.VisibleFields(n.Type), func(f reflect.StructField) bool {
		return f.Tag.Get("jsonschema")+f.Tag.Get("jsonschema_description") != ""
	})
	l, err := layoutOf(n.Type)
	isFirstUse := err == nil && c.objects[n.Type] == nil
	if isFirstUse && !isDescribed && !c.Container && c.knownType(n.Type) == nil {
		n.unproven = c.unprovenFields(n.Type, l.members, nil) // it serves if n gets no alias
	}
	if !isDescribed && !c.mayInfer(n, t) {
		return nil
	}
	var shape *jsonmethod.Shape
	if isFirstUse {
		shape = jsonmethod.Probe(n.Type, c.probeFields(l.members))
	}
	if shape == nil && !isDescribed && c.objects[n.Type] == nil {
		c.describeByWire(n)
		return nil
	}
	build := func() (_ *Node, err error) {
		alias := &Node{Kind: Struct, Type: n.Type, Limits: Limits{MaxLen: math.MaxInt}}
		alias.Object, err = c.objectOf(n.Type, &methodShape{shape, isDescribed})
		c.all = append(c.all, placedNode{alias, c.place})
		return alias, err
	}
	if !isDescribed {
		n.Inferred = c.attempt(n.Type, build, &n.alias)
		return nil
	}
	alias, err := build()
	n.alias = alias
	return err
}

// methodShape is what the method of a struct was found to read.
type methodShape struct {
	*jsonmethod.Shape // nil if nothing was found
	isDescribed       bool
}

// checkReceiver refuses a struct whose method could only fill a copy of it.
func checkReceiver(t reflect.Type) error {
	if t.Kind() != reflect.Struct || !t.Implements(jsonUnmarshaler) || jsonmethod.HasUnmarshalJSONFrom(t) {
		return nil
	}
	if l, _ := layoutOf(t); len(l.members) == 0 {
		return nil
	}
	return fmt.Errorf("the UnmarshalJSON of %s has a value receiver, so every field would stay zero: give it a pointer receiver", t)
}

func (c *compiler) probeFields(members []member) []jsonmethod.Field {
	fields := make([]jsonmethod.Field, len(members))
	for i, m := range members {
		fields[i] = jsonmethod.Field{Name: m.name, Index: m.Index, Type: m.Type, Tagged: m.tagged, Quoted: m.quoted, Example: c.example(m)}
		tags, _ := c.readTags(m) // an error is reported when the field itself is compiled
		mayBeAbsent := m.optional || tags.take("default") != nil || tags.take("oneof_required") != nil || tags.take("anyof_required") != nil
		fields[i].Required = tags.required() || !mayBeAbsent
		kind, _ := c.kindOf(m.Type)
		k := c.knownType(m.Type)
		fields[i].Nullable = kind == JSON || tags.take("nullable") != nil || (k != nil && k.Nullable)
	}
	return fields
}

// example returns the JSON of one of the values that m is limited to, or "".
func (c *compiler) example(m member) string {
	t := indirect(m.Type)
	if kind, _ := c.kindOf(t); kind != String && kind != Int {
		return ""
	}
	tags, _ := c.readTags(m) // an error is reported when the field itself is compiled
	words := tags.take("enum")
	for _, part := range tags.validate {
		if name, param := rule.Split(part); name == "oneof" || name == "eq" {
			words = append(words, rule.Words(param)...)
		}
	}
	for _, label := range declaredValues(t) {
		if t.Kind() == reflect.String {
			words = append(words, label.Value.String())
		} else if number, ok := plainJSON(label.Value); ok {
			words = append(words, number)
		}
	}
	// A zero would not show whether the method stores it.
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" || word == "0" })
	switch {
	case len(words) == 0:
		return ""
	case t.Kind() == reflect.String:
		return jsontree.Quote(words[0])
	}
	return words[0]
}

// methodField compiles the member m of the struct t in the form that t's method
// reads. ok is false for a field that the method does not read.
func (c *compiler) methodField(t reflect.Type, o *Object, m member, form jsonmethod.Form, isDescribed bool) (f Field, ok bool, err error) {
	fieldTags, err := c.readTags(m)
	if err != nil {
		return f, false, err
	}
	switch {
	case isDescribed && (!form.Incompatible || fieldTags.declaresForm()):
		f, err = c.field(t, o, m, fieldTags)
		f.Standard = form.Reading == jsonmethod.Standard
		return f, true, err
	case form.Reading == jsonmethod.Unread:
		return f, false, nil
	}
	m.optional = m.optional || (form.Optional && !isDescribed)
	compile := func(m member, fieldTags tags) bool {
		return c.attempt(t, func() (*Node, error) {
			f, err = c.field(t, o, m, fieldTags)
			return f.Node, err
		}, &f.Node)
	}
	isUnion := form.Reading == jsonmethod.Unknown && c.holdsUnion(m.Type)
	if (form.Reading == jsonmethod.Standard || form.Reading == jsonmethod.Text || isUnion) && compile(m, fieldTags) {
		f.Standard, f.Lenient = form.Reading == jsonmethod.Standard, form.Lenient
		return f, true, nil
	}
	// What is left of the field's rules is checked on the value that the method stores.
	if form.Reading != jsonmethod.Other || !compile(c.asWire(m, fieldTags, form)) {
		m, fieldTags = c.asWire(m, fieldTags, jsonmethod.Form{Wire: anyType})
		f, err = c.field(t, o, m, fieldTags)
	}
	f.Standard, f.Reshaped = true, true
	return f, true, err
}

// addOtherKeys gives o a member for each key that the method of t reads into no field of that name.
func (c *compiler) addOtherKeys(t reflect.Type, o *Object, keys []jsonmethod.Key) error {
	for _, key := range keys {
		m := member{name: key.Name, optional: key.Optional, owner: t}
		m.Type = key.Type
		var f Field
		isTyped := c.attempt(t, func() (_ *Node, err error) {
			f, err = c.field(t, o, m, tags{quoted: key.Quoted})
			return f.Node, err
		}, &f.Node)
		if !isTyped {
			var err error
			m.Type = anyType
			if f, err = c.field(t, o, m, tags{}); err != nil {
				return err
			}
		}
		f.Standard, f.Reshaped = true, true
		o.add(f)
	}
	return nil
}

// holdsUnion reports whether t is an interface with variants, or a list or a map of them.
func (c *compiler) holdsUnion(t reflect.Type) bool {
	if kind := t.Kind(); kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map {
		t = t.Elem()
	}
	return t != anyType && c.unions[t] != nil
}

// asWire returns m as a member of the type form.Wire, with the tags that still apply.
func (c *compiler) asWire(m member, declared tags, form jsonmethod.Form) (member, tags) {
	var t tags
	if declared.required() {
		t.validate = []string{"required"}
	}
	for _, k := range declared.schema {
		if k.name == "description" || k.name == "title" || k.name == "required" {
			t.schema = append(t.schema, k)
		}
	}
	switch form.Layout {
	case "":
	case time.DateOnly:
		t.schema = append(t.schema, keyword{name: "format", value: "date"})
	case time.RFC3339, time.RFC3339Nano:
		t.schema = append(t.schema, keyword{name: "format", value: "date-time"})
	default:
		t.validate = append(t.validate, rule.Join("datetime", form.Layout))
	}
	k := c.knownType(m.Type)
	isNullable := m.Type.Kind() == reflect.Pointer || (k != nil && k.Nullable)
	if m.Type = form.Wire; isNullable && form.Wire != anyType {
		m.Type = reflect.PointerTo(form.Wire)
	}
	return m, t
}

// attempt stores in result the node that compile returns, and reports whether it did.
// If the node cannot describe what the method of owner reads, the compiler forgets it.
// That is no error, since the method reads the JSON all the same.
func (c *compiler) attempt(owner reflect.Type, compile func() (*Node, error), result **Node) bool {
	before, objects := *c, c.Objects
	before.objects, before.choices, before.named = maps.Clone(c.objects), maps.Clone(c.choices), maps.Clone(c.named)
	n, err := compile()
	if err == nil {
		err = (&Node{Type: owner}).findKnown(n, map[*Node]bool{})
	}
	if err != nil {
		*c = before
		c.Objects = objects
		return false
	}
	*result = n
	return true
}

// Unproven returns the fields of n that its schema cannot require, since no sample
// showed how its method reads them. It returns nil if there are none.
func (n *Node) Unproven() *jsonmethod.Unproven {
	if n.alias != nil && n.alias.Object != nil {
		return n.alias.Object.unproven
	}
	return n.unproven
}

// unprovenFields returns the fields of the struct t whose form shape, which may be nil, does not give.
func (c *compiler) unprovenFields(t reflect.Type, members []member, shape *jsonmethod.Shape) *jsonmethod.Unproven {
	u := &jsonmethod.Unproven{Below: map[reflect.Type][]jsonmethod.Field{}}
	for i, field := range c.probeFields(members) {
		isProven := shape != nil && shape.Forms[i].Reading != jsonmethod.Unknown && shape.Forms[i].Reading != jsonmethod.Unread
		if !isProven {
			u.Fields = append(u.Fields, field)
			c.addPlainStructs(u.Below, field.Type)
		}
	}
	for _, field := range jsonmethod.HiddenFields(t) {
		if len(members) == 0 || mayBeVariant(field.Type) {
			u.Hidden = append(u.Hidden, field)
			c.addPlainStructs(u.Below, field.Type)
		}
	}
	if u.Fields == nil && u.Hidden == nil {
		return nil
	}
	return u
}

// mayBeVariant reports whether t is an interface, or a pointer to a plain struct that has keys.
func mayBeVariant(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct && !jsonmethod.Has(t.Elem()) {
		l, _ := layoutOf(t.Elem()) // the fields before a faulty one are still listed
		return len(l.members) > 0
	}
	return t.Kind() == reflect.Interface
}

// addPlainStructs adds to fields each struct with no unmarshal method that t is or holds.
func (c *compiler) addPlainStructs(fields map[reflect.Type][]jsonmethod.Field, t reflect.Type) {
	if _, seen := fields[t]; seen || c.knownType(t) != nil {
		return
	}
	fields[t] = nil
	switch kind, _ := c.kindOf(t); kind {
	case Pointer, Slice, Array, Map:
		c.addPlainStructs(fields, t.Elem())
	case Struct:
		l, _ := layoutOf(t) // the fields before a faulty one are still listed
		fields[t] = c.probeFields(l.members)
		for _, m := range l.members {
			c.addPlainStructs(fields, m.Type)
		}
	}
}
