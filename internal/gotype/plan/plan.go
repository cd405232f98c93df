// Package plan compiles a Go type and its tags, once, into the nodes from which
// both its schema and its decoding follow.
//
// Start reading at [Node] and [Compile]. schema_tag.go and validate_tag.go turn tags
// into a node's [Limits] and [Checks], and schema.go writes the schema of a node.
// Where a type's methods change that schema, overrides.go changes the node to match.
// unmarshaler.go describes the types that read their own JSON.
package plan

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/structout/structout/internal/gotype/jsonmethod"
	"github.com/structout/structout/internal/gotype/known"
	"github.com/structout/structout/internal/gotype/rule"
	"github.com/structout/structout/internal/jsonschema/rawschema"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
)

// Kind says how a value is read.
type Kind uint8

// The kinds of node.
const (
	String Kind = iota
	Int
	Float
	Bool
	Struct
	Slice
	Array
	Map
	Pointer
	Any
	Union
	Number // json.Number
	BigInt
	Decimal // what a decimal type is read from: a number, or a string that holds one
	Time
	Date
	Duration
	Bytes
	URL
	Raw       // json.RawMessage
	Text      // has UnmarshalText
	JSON      // has UnmarshalJSON or UnmarshalJSONFrom
	Converted // is read as Elem, and made from that
)

// A Node is one use of a Go type, such as a field or the items of a list, with the
// rules that its tags give it there.
type Node struct {
	Kind     Kind
	Nullable bool
	// Quoted says that a number or a boolean is written inside a string.
	Quoted bool
	// Checked says that there is more to do than to read the value: see Checks.
	Checked bool
	Limits
	Checks

	Type reflect.Type
	// Elem is what a pointer, a list or a map holds; Key is a map's key.
	Elem, Key *Node
	// Empty is a slice of Type that is empty but not nil.
	Empty  reflect.Value
	Object *Object
	Choice *Choice
	// BareItem is the kinds of JSON that a slice reads as its only item.
	BareItem jsontree.Kind
	Conversion

	// alias describes the JSON of the type, if that differs from its Go form. It
	// is from JSONSchemaAlias or JSONSchemaProperty, or inferred from UnmarshalJSON.
	alias *Node
	// text describes the string that a known type's own method reads.
	text *known.Text
	schemaInfo
}

// schemaInfo is the part of a node that only compiling and writing its schema
// need. The decoder never reads it.
type schemaInfo struct {
	// notes holds the keywords from tags that Limits does not hold.
	notes jsonschema.Schema
	// own is the schema from the type's JSONSchema method, or from a type tag.
	own *jsonschema.Schema
	// labels lists the values of an enum type.
	labels *enumeration
	// shared marks the one node of a named list or map that has no tags.
	shared bool
	// notNull says that null is ruled out where the node is used, whatever its type allows.
	notNull bool
	// described names the rules that only the description states.
	described []string
	// declared is the node as its type and tags made it, if a schema method has changed it since.
	declared *Node
}

// asDeclared returns n as its type and tags made it, before any schema method changed it.
func (n *Node) asDeclared() *Node { return cmp.Or(n.declared, n) }

// ReadsAnything reports whether Go sets no limit on the JSON of n.
func (n *Node) ReadsAnything() bool { return n.Kind == Any || n.Kind == Raw || n.Kind == JSON }

// Alias returns the node that describes the JSON of a type with UnmarshalJSON, or nil.
func (n *Node) Alias() *Node { return n.alias }

// Checks are the rules of a node that are not compiled into its Limits.
type Checks struct {
	// ExtraRules is a schema of the rules that schema methods and tags add to those of
	// the plan. For the kinds Any, Raw and JSON, it is the whole schema.
	ExtraRules *rawschema.Schema
	// ExtraRulesRepair says that ExtraRules may make a repair that the decoder would not.
	ExtraRulesRepair bool
	// ShowsKnown says that the alias of a type with UnmarshalJSON has a known type in it.
	ShowsKnown bool
	// Inferred says that the alias comes from calls of the method, and not from the
	// user. The method may read other kinds of JSON too.
	Inferred bool
	// PlainFields says that JSON which the alias reads strictly, with nothing to report,
	// passes ExtraRules and can go to the method as it stands.
	PlainFields bool
	unproven    *jsonmethod.Unproven
	// Rules are the parts of the validate tag that Limits cannot hold.
	Rules []*rule.Rule
	// NeedsParent says that one of Rules has to wait for its struct.
	NeedsParent bool
	// Fields checks the tags inside a type that has its own unmarshaler.
	Fields *rule.Struct
	// StructLevel runs the struct-level checks of the caller's validator.
	StructLevel *rule.StructLevel
	// Unique says that no two items of a list may be equal.
	Unique bool
	// Validates says that the type has a method Validate() error.
	Validates bool
	// ValidatorIndex is the index of the embedded field that the method comes from, or nil.
	ValidatorIndex []int
	// ValidatesContext says that there are ValidateContext methods to call here.
	ValidatesContext bool
}

// Object is what all nodes of one struct type share.
type Object struct {
	// Label is what errors call the struct.
	Label  string
	Fields []Field
	// Embedded holds the index of each embedded pointer, outermost first.
	Embedded [][]int
	// Conditional says that some field has a rule such as required_if.
	Conditional bool
	// ReadsWire says that a rule reads a sibling that is converted from another type.
	ReadsWire bool
	// Rest is the field with the json option "embed" that takes the unknown members, or nil.
	// Its node is a map or a json.RawMessage, behind a pointer or not.
	Rest *Field

	byName map[string]int
	names  coerce.Names
	groups jsonschema.Schema // the oneOf and anyOf from the tags oneof_required and anyof_required
	// What a schema method allows beside the fields: these keys, or any.
	unstored []string
	open     bool
	hidden   []string // the fields that it leaves out
	// readsOthers says that the type's UnmarshalJSON may read keys beside the fields.
	readsOthers bool
	unproven    *jsonmethod.Unproven
}

func (o *Object) add(field Field) {
	o.byName[field.Name] = len(o.Fields)
	o.Fields = append(o.Fields, field)
	o.Conditional = o.Conditional || field.Presence != nil
	o.names.Add(field.Name)
}

// Hides reports whether key would, to encoding/json, fill a field that a schema method leaves out.
func (o *Object) Hides(key string) bool {
	return o.Lookup(key) < 0 && slices.ContainsFunc(o.hidden, func(name string) bool { return strings.EqualFold(name, key) })
}

// Lists reports whether a schema method adds the property key, which has no field.
func (o *Object) HasUnstoredProperty(key string) bool { return slices.Contains(o.unstored, key) }

// IsOpen reports whether a schema method has its own rule for unknown keys.
func (o *Object) IsOpen() bool { return o.open }

// Field is one member of an Object.
type Field struct {
	// Token is the quoted name and its colon, as compact JSON has them.
	Token string
	// Prefix is Token in a form that is quicker to compare, if it is short.
	Prefix jsontree.Prefix
	Node   *Node
	// Index is the path for reflect.Value.FieldByIndex.
	Index    []int
	Name     string
	GoName   string
	Required bool
	// Omittable says that the tags let the key be absent, and give it no default.
	Omittable bool
	// Default is the JSON that is read when the key is absent, or empty.
	Default string
	// Presence holds the rules, such as required_if, that run when the field is not given.
	Presence []*rule.Rule
	// Grouped marks a field of oneof_required or anyof_required, for which null is absent.
	Grouped bool
	// Standard says that the struct's UnmarshalJSON leaves the member to encoding/json,
	// which reads it as Node's type.
	Standard bool
	// Reshaped says that the struct's UnmarshalJSON reads the member as Node's type,
	// and stores it as another, or in no field of its own.
	Reshaped bool
	// Lenient says that the method may take other forms of the field than its schema shows.
	Lenient bool

	// Rules is the text of the rules that are enforced, if it differs from the field's
	// tag, as with a validator's aliases. Otherwise it is nil.
	Rules *string

	tagRequired bool // a tag says required
}

// Lookup returns the index of the field of that name, or -1.
func (o *Object) Lookup(name string) int {
	if i, ok := o.byName[name]; ok {
		return i
	}
	return -1
}

// LookupFold returns the index of the one field that key is a spelling of, or -1.
func (o *Object) LookupFold(key string) int {
	if name, ok := o.names.Match(key); ok {
		return o.byName[name]
	}
	return -1
}

// Spellings returns the name of every field that key may be a spelling of.
func (o *Object) Spellings(key string) []string { return o.names.Candidates(key) }

// Choice is what all nodes of one union share.
type Choice struct {
	Variants []*Node
	// Tag is the key whose value tells the struct variants apart, or empty.
	Tag string

	byTag map[string]int
}

// Target returns the node that n is read as, through any pointers and conversions.
func (n *Node) Target() *Node {
	for n.Kind == Pointer || n.Kind == Converted {
		n = n.Elem
	}
	return n
}

// Takes returns the kinds of JSON value that n's schema allows.
func (n *Node) Takes() jsontree.Kind {
	if n.ExtraRules != nil && n.ReadsAnything() {
		return n.ExtraRules.Kinds()
	}
	if n.Nullable {
		return n.goKinds() | jsontree.Null
	}
	return n.goKinds()
}

// goKinds returns the kinds of JSON value, other than null, that n reads.
func (n *Node) goKinds() jsontree.Kind {
	kinds := jsontree.String
	switch {
	case n.Kind == Decimal:
		kinds |= jsontree.Number
	case n.Quoted:
	case n.Kind == Int || n.Kind == Float || n.Kind == Number || n.Kind == BigInt:
		kinds = jsontree.Number
	case n.Kind == Bool:
		kinds = jsontree.Bool
	case n.Kind == Struct || n.Kind == Map:
		kinds = jsontree.Object
	case n.Kind == Slice || n.Kind == Array:
		kinds = jsontree.Array | n.BareItem
	case n.Kind == Converted && n.AsStruct != nil && n.AsStruct.Nullable: // for a raw schema
		kinds = n.Elem.Takes()&^jsontree.Null | jsontree.Object
	case n.Kind == Converted && n.Numbered != nil && n.Elem.Nullable:
		kinds |= jsontree.Number
	case n.Kind == Pointer || n.Kind == Converted:
		kinds = n.Elem.Takes() &^ jsontree.Null
	case n.Kind == Any || n.Kind == Raw || (n.Kind == JSON && !n.IsTextual()):
		kinds = jsontree.AnyKind &^ jsontree.Null
	case n.Kind == Union:
		kinds = 0
		for _, variant := range n.Choice.Variants {
			kinds |= variant.Takes()
		}
	}
	return kinds
}

// IsTextual reports whether n's type has UnmarshalText, which suggests that its
// UnmarshalJSON takes a string too.
func (n *Node) IsTextual() bool {
	return n.text != nil || reflect.PointerTo(n.Type).Implements(textUnmarshaler)
}

// MaySeeNull reports whether n holds a type whose own code is given the nulls of a
// reply, and so may tell a null field from an absent one.
func (n *Node) MaySeeNull() bool {
	seen := map[*Node]bool{}
	var visit func(*Node) bool
	visit = func(n *Node) bool {
		if n == nil || seen[n] {
			return false
		}
		seen[n] = true
		switch {
		case n.Kind == JSON || n.ConvertsNull:
			return true
		case n.Object != nil:
			return slices.ContainsFunc(n.Object.Fields, func(f Field) bool { return visit(f.Node) })
		case n.Choice != nil:
			return slices.ContainsFunc(n.Choice.Variants, visit)
		}
		return visit(n.Elem)
	}
	return visit(n)
}
