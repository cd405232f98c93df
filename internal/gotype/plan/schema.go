package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/invopop/jsonschema"

	"github.com/structout/structout/internal/dialect"
	"github.com/structout/structout/internal/text/decimal"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/quoting"
)

// Schema returns the JSON Schema of n, which is the root or one of its variants.
// The root is written in place; a type that is used twice goes under $defs.
func (p *Plan) Schema(n *Node) (_ *jsontree.Value, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in a schema method: %v", cause)
		}
	}()
	w := p.writer(n)
	return document(w.withDefinitions(w.schema(n)))
}

func document(s *jsonschema.Schema) (*jsontree.Value, error) {
	data, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	return jsontree.ParseDocument(data)
}

// A schemaWriter writes one schema document.
type schemaWriter struct {
	plan *Plan
	root *Node                // nil once it has been written
	bare *Node                // is written without its groups and its JSONSchemaExtend
	uses map[reflect.Type]int // how often each struct, named list and named map is used

	names   map[reflect.Type]string
	defs    jsonschema.Definitions
	adopted []adoptedDefinitions
	// nullables holds each choice of a schema and null that has been written.
	nullables      []*jsonschema.Schema
	withoutKeyword map[*jsonschema.Schema][]RuleWithoutKeyword // nil unless they are wanted
}

func (p *Plan) writer(n *Node) *schemaWriter {
	w := &schemaWriter{plan: p, root: n.Target().asDeclared(), uses: map[reflect.Type]int{}, names: map[reflect.Type]string{}, defs: jsonschema.Definitions{}}
	w.count(n)
	return w
}

func (w *schemaWriter) withDefinitions(s *jsonschema.Schema) *jsonschema.Schema {
	if len(w.defs) > 0 {
		s.Definitions = w.defs
	}
	return s
}

// count finds the types that need a definition.
func (w *schemaWriter) count(n *Node) {
	if n == nil || n.own != nil {
		return
	}
	n = n.asDeclared()
	if n.alias != nil {
		w.count(n.alias)
		return
	}
	if n.Kind == Struct || n.shared {
		w.uses[n.Type]++
		if w.uses[n.Type] > 1 {
			return
		}
	}
	w.count(n.Elem)
	if n.Object != nil {
		for _, field := range n.Object.Fields {
			w.count(field.Node)
		}
		if rest := n.Object.Rest; rest != nil {
			w.count(rest.Node.Target().Elem)
		}
	}
	if n.Choice != nil {
		for _, variant := range n.Choice.Variants {
			w.count(variant)
		}
	}
}

func (w *schemaWriter) schema(n *Node) *jsonschema.Schema {
	return w.schemaOrNull(n, n.asDeclared().Nullable)
}

func (w *schemaWriter) schemaOrNull(n *Node, nullable bool) *jsonschema.Schema {
	target := n.Target().asDeclared()
	s := w.body(target)
	if target.labels != nil {
		s.Description = target.labels.describe(target, s.Description)
	}
	overlay(s, &target.notes)
	switch takesAll := target.own == nil && target.alias == nil && target.Enum == nil && target.Takes()|jsontree.Null == jsontree.AnyKind; {
	case takesAll && !nullable && target.Kind != JSON:
		s.Not = &jsonschema.Schema{Type: "null"}
	case takesAll && s.Extras == nil:
		s.Extras = map[string]any{} // so that it is written {}, as more servers take it, and not true
	case nullable && !takesAll:
		inner := s
		s = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{inner, {Type: "null"}}, Title: inner.Title, Description: inner.Description}
		inner.Title, inner.Description = "", ""
		w.nullables = append(w.nullables, s)
		if moved := w.withoutKeyword[inner]; moved != nil {
			w.withoutKeyword[s], w.withoutKeyword[inner] = moved, nil
		}
	}
	w.noteRulesWithoutKeyword(s, target)
	return s
}

// body returns the schema of n without its notes and its null. The caller may change it.
func (w *schemaWriter) body(n *Node) *jsonschema.Schema {
	isRoot := n == w.root
	w.root = nil
	switch {
	case n.alias != nil:
		s := w.schema(n.alias)
		if !n.ReadsAnything() && s.Ref == "" {
			overlay(s, n.limitKeywords())
			w.addInnerRules(s, n)
		}
		return s
	case n.own != nil:
		return w.own(n, isRoot)
	case isRoot || w.uses[n.Type] < 2 || (n.Kind != Struct && !n.shared):
		return w.inline(n)
	}
	name, ok := w.names[n.Type]
	if !ok {
		name = w.reserve(definitionName(n.Type))
		w.names[n.Type] = name
		w.defs[name] = w.inline(n)
	}
	return &jsonschema.Schema{Ref: defsPrefix + name}
}

var notInRef = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^A-Za-z0-9_]`) })

func definitionName(t reflect.Type) string {
	return cmp.Or(notInRef().ReplaceAllString(TypeName(t), "_"), "Object")
}

// reserve returns a name like base that no other definition has.
func (w *schemaWriter) reserve(base string) string {
	for name, i := base, 2; ; name, i = base+"_"+strconv.Itoa(i), i+1 {
		if _, taken := w.defs[name]; !taken {
			w.defs[name] = nil
			return name
		}
	}
}

// DurationPattern is the syntax of time.ParseDuration, in its usual spelling.
const DurationPattern = `^-?(([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+|0)$`

var leafSchemas = map[Kind]jsonschema.Schema{
	String: {Type: "string"}, Text: {Type: "string"}, Bool: {Type: "boolean"},
	Int: {Type: "integer"}, BigInt: {Type: "integer"}, Float: {Type: "number"}, Number: {Type: "number"}, Decimal: {Type: "number"},
	Time: {Type: "string", Format: "date-time"}, Date: {Type: "string", Format: "date"},
	Duration: {Type: "string", Pattern: DurationPattern, Description: "A duration such as 90s or 1h30m."},
	Bytes:    {Type: "string", ContentEncoding: "base64"}, URL: {Type: "string", Format: "uri"},
	Slice: {Type: "array"}, Array: {Type: "array"}, Map: {Type: "object"}, Struct: {Type: "object"},
}

// inline returns the schema that follows from the Go type of n and its limits, never as a $ref.
func (w *schemaWriter) inline(n *Node) *jsonschema.Schema {
	s, earlier := new(leafSchemas[n.Kind]), len(w.nullables)
	switch n.Kind {
	case Struct:
		w.properties(s, n.Object)
		if n != w.bare {
			s.OneOf, s.AnyOf = cloneAll(n.Object.groups.OneOf), cloneAll(n.Object.groups.AnyOf)
		}
	case Array:
		s.MinItems, s.MaxItems = new(uint64(n.Type.Len())), new(uint64(n.Type.Len()))
		fallthrough
	case Slice:
		s.Items = w.schema(n.Elem)
	case Map:
		s.AdditionalProperties, s.PropertyNames = w.schema(n.Elem), w.keys(n)
	case Union:
		for _, variant := range n.Choice.Variants {
			branch := w.schema(variant)
			if branch.Title == "" && branch.Ref == "" {
				branch.Title = TypeName(variant.Type)
			}
			s.OneOf = append(s.OneOf, branch)
		}
	case JSON:
		if n.IsTextual() || (n.labels != nil && n.labels.areStrings()) {
			s.Type = "string"
		}
	}
	n.describeText(s)
	if n.Kind == Text && quoting.IsQuote(n.Type) {
		// A schema method on the type would count as a change by the user, and outdate recordings and journals.
		s.Description = quoting.Description
	}
	overlay(s, n.limitKeywords())
	if n.Quoted {
		s = quoted(n, s)
	}
	overlay(s, &jsonschema.Schema{Description: typeDoc(n.Type)})
	if m, ok := method[schemaExtender](n.Type); ok && n != w.bare {
		s = w.extend(m, s, n.Type, w.nullables[earlier:])
	}
	return s
}

func (w *schemaWriter) properties(s *jsonschema.Schema, o *Object) {
	s.Properties = jsonschema.NewProperties()
	for _, field := range o.Fields {
		property := w.schemaOrNull(field.Node, field.Node.asDeclared().Nullable && !field.Grouped)
		if field.Default != "" {
			property.Default = json.RawMessage(field.Default)
		}
		s.Properties.Set(field.Name, property)
		if field.Required {
			s.Required = append(s.Required, field.Name)
		}
	}
	switch {
	case o.Rest != nil && o.Rest.Node.Target().Kind == Map:
		s.AdditionalProperties = w.schema(o.Rest.Node.Target().Elem)
		if keys := w.keys(o.Rest.Node.Target()); keys != nil && len(o.Fields) > 0 {
			names := &jsonschema.Schema{}
			for _, field := range o.Fields {
				names.Enum = append(names.Enum, field.Name)
			}
			s.PropertyNames = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{names, keys}}
		} else {
			s.PropertyNames = keys
		}
	case o.Rest != nil || o.readsOthers:
		s.AdditionalProperties = &jsonschema.Schema{Extras: map[string]any{}} // written {}
	case w.plan.ForbidExtra:
		s.AdditionalProperties = new(*jsonschema.FalseSchema)
	}
}

// keys returns the schema of the keys of the map n, or nil if any string will do.
func (w *schemaWriter) keys(n *Node) *jsonschema.Schema {
	if keys := w.schema(n.Key); !reflect.DeepEqual(keys, &jsonschema.Schema{Type: "string"}) {
		return keys
	}
	return nil
}

// quoted restates the schema of a number or a boolean for one in a string.
func quoted(n *Node, bare *jsonschema.Schema) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "string", Enum: bare.Enum, Const: bare.Const}
	text := &jsonschema.Schema{MinLength: bare.MinLength, MaxLength: bare.MaxLength}
	for _, p := range n.Patterns {
		overlay(text, &jsonschema.Schema{Pattern: p.String()})
	}
	defer overlay(s, text)
	switch {
	case n.Enum != nil:
		return s
	case n.Kind == Bool:
		s.Enum = []any{"true", "false"}
	case n.Unsigned:
		s.Pattern = "^(0|[1-9][0-9]*)$"
	case bare.Type == "integer":
		s.Pattern = "^-?(0|[1-9][0-9]*)$"
	default:
		s.Pattern = `^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`
	}
	bare.Type, bare.MinLength, bare.MaxLength = "", nil, nil
	if !reflect.DeepEqual(bare, &jsonschema.Schema{}) {
		limits, _ := json.Marshal(bare) // it holds only checked numbers
		s.Description = dialect.DescribeQuotedNumber(string(limits))
	}
	return s
}

// limitKeywords states the node's limits.
func (n *Node) limitKeywords() *jsonschema.Schema {
	s := &jsonschema.Schema{UniqueItems: n.Unique}
	if n.notes.Extras["enum"] == nil { // a tag's list takes the place of the type's
		for _, value := range n.EnumJSON() {
			s.Enum = append(s.Enum, json.RawMessage(value))
		}
	}
	if len(s.Enum) == 1 {
		s.Const, s.Enum = s.Enum[0], nil
	}
	n.Min.write(&s.Minimum, &s.ExclusiveMinimum)
	n.Max.write(&s.Maximum, &s.ExclusiveMaximum)
	var lower, upper *uint64
	// Beside an enum, a minimum length says nothing unless it rules out a value.
	if n.MinLen > 0 && n.text == nil && (n.Enum == nil || slices.ContainsFunc(n.Enum, func(v string) bool { return len([]rune(v)) < n.MinLen })) {
		lower = new(uint64(n.MinLen))
	}
	if n.MaxLen < math.MaxInt {
		upper = new(uint64(n.MaxLen))
	}
	switch n.Kind {
	case Slice:
		s.MinItems, s.MaxItems = lower, upper
	case Map:
		s.MinProperties, s.MaxProperties = lower, upper
	default:
		s.MinLength, s.MaxLength = lower, upper
	}
	for _, step := range n.MultipleOf {
		overlay(s, &jsonschema.Schema{MultipleOf: json.Number(step.String())})
	}
	for _, p := range n.Patterns {
		if !n.Quoted { // quoted states them for the string
			overlay(s, &jsonschema.Schema{Pattern: p.String()})
		}
	}
	for _, format := range n.Formats {
		overlay(s, &jsonschema.Schema{Format: format.Name})
	}
	return s
}

func (b *Bound) write(inclusive, exclusive *json.Number) {
	switch {
	case b == nil || b.implied:
	case b.Exclusive:
		*exclusive = json.Number(b.Value.String())
	default:
		*inclusive = json.Number(b.Value.String())
	}
}

// overlay copies the keywords of top onto s. Where both have a rule that cannot
// be merged, the one from top goes under allOf.
func overlay(s, top *jsonschema.Schema) {
	add := *top
	if add.Description != "" && s.Description != "" {
		add.Description = addSentence(add.Description, s.Description)
	}
	if s.Enum != nil && add.Const != nil {
		add.Enum, add.Const = []any{add.Const}, nil
	}
	add.Extras = maps.Clone(add.Extras)
	source, target := reflect.ValueOf(add), reflect.ValueOf(s).Elem()
	for i := range source.NumField() {
		value, old := source.Field(i), target.Field(i)
		if value.IsZero() || !old.CanSet() {
			continue
		}
		field := source.Type().Field(i)
		switch {
		case field.Name == "AllOf":
			s.AllOf = slices.Concat(s.AllOf, add.AllOf)
		case !old.IsZero() && slices.Contains([]string{"Pattern", "Format", "MultipleOf"}, field.Name) && !old.Equal(value):
			both := &jsonschema.Schema{}
			reflect.ValueOf(both).Elem().FieldByIndex(field.Index).Set(value)
			s.AllOf = append(slices.Clip(s.AllOf), both)
		case old.IsZero() || !isTighter(field.Name, old, value):
			old.Set(value)
		}
	}
}

// isTighter reports whether a is a narrower bound than b, if keyword is a bound.
func isTighter(keyword string, a, b reflect.Value) bool {
	lower := strings.Contains(keyword, "Min")
	if !lower && !strings.Contains(keyword, "Max") {
		return false
	}
	number := func(v reflect.Value) decimal.Number {
		x, _ := parseNumber(fmt.Sprint(reflect.Indirect(v)))
		return x
	}
	return (number(a).Compare(number(b)) > 0) == lower
}
