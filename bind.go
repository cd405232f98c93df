package structout

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/jsonschema/pattern"
	"github.com/structout/structout/internal/jsonschema/rawschema"
	"github.com/structout/structout/internal/reply"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/schema"
)

// contract is what a binding holds: a schema and the way to read replies to it, with
// no type parameter.
type contract = reply.Contract

// A Binding pairs a schema with the reader for replies to it. Make one with
// [Bind] or [BindSchema]. It is immutable, and safe to share between goroutines.
type Binding[T any] struct {
	contract *contract
}

var errUnbound = errors.New("structout: the Binding is empty: make it with Bind or BindSchema")

// Bind returns the binding whose schema and checks come from T and its tags.
// A bad tag or an unsupported type is an error that names the field.
//
// Each type is compiled once and kept for the life of the program, unless the
// options include [WithRule], [WithValidator], [ReadAs] or [Enum].
//
// # Presence and null
//
// A field is required unless its json tag has omitempty or omitzero, it has a default,
// or it is in a oneof_required or anyof_required group. Only a pointer, an interface
// or a nullable type takes null; for another optional field, null reads as absent. The
// root is never null. An absent field is not checked, nor is an absent embedded
// pointer. A default must pass its field's rules.
//
// validate:"required" means present, not null, and not an empty string. It accepts
// false, 0, [] and the nil UUID. validate:"omitempty" does not make a key optional: it
// lets an explicit zero skip the rules after it, except for required_if and its like.
//
// # Types
//
//   - A string's length counts code points. Integers, json.Number and big.Int are
//     exact, to 4,300 digits. A float refuses NaN, infinity and overflow. The json
//     option "string" puts a number or a bool in a string.
//   - An array takes exactly its length. A []byte is standard base64. A map's keys are
//     strings, integers or types with UnmarshalText.
//   - An any or a json.RawMessage takes anything, and is never coerced. Numbers in an
//     any are json.Number.
//   - A time.Time needs a time zone. A Unix time from 10^9 up is coerced, unless it
//     reads as a date such as 20240115103000. With jsonschema:"format=date" it is
//     YYYY-MM-DD, read as midnight UTC.
//   - A time.Duration is written as 1h30m. PT1H30M is coerced, and a bare number is
//     refused.
//   - A url.URL needs a scheme and has no white space. netip.Addr, netip.Prefix,
//     netip.AddrPort and net.IP refuse "", unless the tag has validate:"omitempty".
//   - A struct's fields and embedding follow encoding/json. On Go 1.27 that includes
//     the option "embed", which on a map or a jsontext.Value takes the keys that have
//     no field.
//
// Channels, functions, complex numbers and interfaces with no [OneOf] are refused. So
// is what encoding/json would drop in silence: two embedded fields of one name, a
// tagged field that is unexported, an embedded pointer to an unexported struct, and
// fields beside an embedded type whose UnmarshalJSON would take over the struct.
//
// # Other libraries' types
//
// These are recognised without being imported. For any other, see [ReadAs].
//
//   - shopspring's decimal.Decimal is asked for as a string, because a provider may
//     round a number. A bare number is read too, even under [Strict], but "1,119.90"
//     and "€5" are not. Its bounds are only described to the model, unless
//     jsonschema:"type=number" asks for a number.
//   - The uuid.UUID of google or gofrs, and civil.Date, civil.Time and civil.DateTime,
//     are strings.
//   - sql.NullString and its like, sql.Null, NullDecimal, NullUUID, sqlc's Null types,
//     and guregu's null and zero are their value or null. The object that
//     encoding/json writes for a sql.NullString is read too.
//   - pgx's pgtype Text, Bool, integers, floats, Numeric, UUID, Date, Timestamp,
//     Timestamptz, Time and Interval are their value or null. A Numeric is a decimal
//     and an Interval is a duration. Time and Interval keep microseconds, and dates
//     also take "infinity".
//   - A protobuf enum is the name of its value, and a declared number is read too.
//     validate:"gt=0" leaves out the zero value.
//
// A struct that embeds one of these and has no other field is read as that type,
// unless it has an unmarshal or schema method of its own. An UnmarshalJSON around a
// nullable type is given null too.
//
// # Enums
//
// A string or integer type E is an enum if it has a method Values() []E that returns
// values for the zero E; see also [Enum]. A method Description() string describes each
// value. A method Valid() bool or IsValid() bool is enforced, but the model sees no
// list.
//
// An integer is written as its number, with its String as the description, unless it
// has an unmarshal method that reads its name. oneof narrows an enum for one field,
// and validate:"omitempty" allows its zero value.
//
// # The validate tag
//
// Its rules are those of go-playground/validator. A rule becomes a keyword of the
// schema where there is one, and otherwise a sentence in the description. Structs in
// slices and maps are checked without dive. Use dive, keys and endkeys to put rules on
// items and keys. Null skips a pointer's rules unless it is required. An integer
// parameter is read as in Go, so max=0x10 is 16.
//
// Values and parameters are compared by what they mean. Numbers of any two types
// compare exactly, and so do times, dates, and strings that have datetime= or a date
// format, which also take a bound such as gte=2020-01-01. A nullable type compares as
// its value, and a struct by its Compare or Cmp method. Strings that have numeric or
// number are ordered as numbers, and other strings by length. A pair with no order is
// refused. A parameter may name an enum's value.
//
// A rule across fields is skipped while the other field is wrong, absent or null. To
// required_with and required_without, false and 0 count as given only in a field that
// could have been left out.
//
// Rules that read the file system, such as file and dir, are refused, since a reply
// could use them to learn which paths exist. So are rules on an any, structonly and
// nostructlevel.
//
// # The jsonschema tag
//
// The tag may start with a description, which may have commas. After that come the
// keywords of invopop/jsonschema, all of which are enforced:
//
//   - for any field: description, title, default, example, enum, const, required,
//     nullable, readOnly, writeOnly, deprecated, type, oneof_type, anyof_type,
//     oneof_required and anyof_required
//   - for numbers: minimum, maximum, exclusiveMinimum, exclusiveMaximum and multipleOf
//   - for strings: minLength, maxLength, pattern and format
//   - for slices: minItems, maxItems and uniqueItems; other rules apply to the items
//   - for maps: minProperties and maxProperties
//
// A comma ends a keyword, and an unknown keyword is an error. So list values as
// enum=a,enum=b, write a comma in a value as \\, and put long text in a
// jsonschema_description tag. A jsonschema_extras tag adds any other keyword.
// oneof_ref and anyof_ref are refused; use [OneOf].
//
// gin's binding tag is read for a field with no validate tag; see [WithTagName]. The
// enum, description, required and nullable tags of go-openai and fantasy are read
// unless the jsonschema tag has those keywords. A tag whose name is nearly one of
// these, such as json_schema, is an error.
//
// # Methods
//
// The methods Validate() error, ValidateContext, UnmarshalText, UnmarshalJSON and Go
// 1.27's UnmarshalJSONFrom run at any depth. An error from one is a "value_error" at
// that place, and errors.Is finds it; see [Binding.ParseContext] for those that end a
// run. If Validate returns validator's errors, they are put in JSON names and
// sentences.
//
// Bind calls a struct's UnmarshalJSON or UnmarshalJSONFrom with samples to learn what
// it reads, so keep side effects out of it. It must have a pointer receiver. A reply
// is checked against the resulting schema, and then given to the method.
//
//   - A field that the method leaves to encoding/json keeps its rules. One that it
//     fills when the key is absent is optional.
//   - A field that it reads as another type, such as a date from a string, is shown as
//     that type, and the field's rules check what is stored.
//   - Other keys that it reads are in the schema too. If it may read keys that no
//     sample shows, any key is allowed.
//   - If no sample shows how a field is read, its key is missing when the reply lacks
//     it, the field is zero, and the method reads that key. A struct that the method
//     decodes into an interface, or a pointer with no key, needs its required keys too.
//   - If it reads an array such as [2]float64, the reply needs that many items.
//   - If it picks keys out of a map, a field that stays zero is missing unless some
//     member of the reply states that zero. Tag a field that may stay unset omitempty.
//   - A second form that it takes, such as "$3" for a number, is accepted if it gives
//     a value other than zero.
//   - If no sample shows what it reads, the schema allows anything, or a string if the
//     type has UnmarshalText too. Rules and enums then check what is stored.
//   - A jsonschema tag on any field says that the fields and their tags describe the
//     JSON, unless the method cannot read a field that way.
//   - Types such as time.Duration and sql.NullString reach the method in the form that
//     it reads.
//
// # Schema methods
//
// JSONSchema, JSONSchemaAlias, JSONSchemaProperty, JSONSchemaExtend and
// GetFieldDocString work as in invopop/jsonschema, and GetTypeDocString() string gives
// a type's description. A reply that obeys the schema that is shown is accepted,
// unless a rule that no schema can state refuses it.
//
//   - A rule that a method adds is checked after repairs. A property that it adds with
//     no field is checked and not stored.
//   - If JSONSchemaExtend removes or widens a tag's rule, the rule is lifted. If
//     JSONSchema or an alias leaves one out, it still holds.
//   - If a method leaves out a property, the field is never filled. That is an error
//     if JSONSchema or an alias leaves out one that a tag requires, or comes from an
//     embedded struct and leaves out a required one.
//   - A method may allow null, a number or a bool in a string, or one item for a
//     slice. Any other kind of JSON than the type holds needs an UnmarshalJSON.
//   - A method's $defs are renamed where their names are taken.
func Bind[T any](opts ...BindOption) (*Binding[T], error) {
	c, err := bindType(reflect.TypeFor[T](), opts)
	if err != nil {
		return nil, err
	}
	return &Binding[T]{c}, nil
}

// BindSchema returns the binding for a JSON Schema of any draft from 4 to 2020-12.
// The schema validates a reply, and T only stores it. T may be any, a map,
// json.RawMessage or a struct. Numbers in an any are json.Number.
//
// It returns an error if doc is not a schema, or if a misspelt keyword would make it
// lose a rule; see [AllowUnknownKeywords].
//
// Compiling takes time quadratic in the number of subschemas, which is seconds for
// tens of thousands, so keep the binding.
//
// # Validation
//
// The draft is that of $schema, or else 2020-12. Formats are asserted in every draft,
// but an unknown format, contentEncoding and contentMediaType are ignored. Numbers are
// exact at any size, and multipleOf has no tolerance. 3.0 is an integer, except in
// draft 4 under [Strict]. OpenAPI's "nullable": true allows null, except under Strict
// in a schema that has a $schema.
//
// [ForbidExtra] applies to each object whose schemas list properties and have no
// additionalProperties or unevaluatedProperties. Keys from allOf, $ref and the branch
// that fits are known.
//
// A key in another spelling is matched to its property as for a Go type, unless
// patternProperties matches it, or additionalProperties has a rule and the property is
// not required. The exact spelling wins. Two other spellings with different values
// wrap [ErrAmbiguous].
//
// Patterns are ECMA-262 and match code points. Loose spellings such as \_ are taken,
// and so are (?i), \A, \z, \Z, \pL and POSIX classes. \p{…} takes a category, a script
// or a binary property. A pattern runs in linear time, unless it has a lookaround, a
// backreference or something else that RE2 lacks. It then backtracks, and a reply that
// takes too many steps is refused with [ErrLimit]. So is one that takes too much work
// because references loop in very many ways.
//
// Errors that pydantic does not have are of the types "union_type", "union_ambiguous",
// "not", "too_few_matches", "too_many_matches", "unique_items", "forbidden" (the
// schema false) and "recursion_loop".
//
// # Storing the value
//
// A map holds the reply as it is, with its unknown keys and no defaults. For a struct:
//
//   - A field gets its property's default if the key is absent and the default fits.
//     The struct's own validate tags, defaults and Validate method apply after the
//     schema.
//   - Null is stored where the zero value means none: in a pointer, a slice, a map, a
//     string, a time, a UUID, or a type such as sql.NullInt64. The zero of a number, a
//     bool, an array, a struct or a constant is an answer, as is "" in an enum that lists
//     it. For those it is an error if the property names null and is required or has a
//     default. Make the field a pointer, or add omitempty if zero means none. If the
//     property has no type, a reply with null there is refused. The same holds for T
//     itself, and for the elements of a slice or a map. An UnmarshalJSON method is given
//     null.
//   - It may leave out a property, or have a field of its own. But a required property
//     with no field, beside a field with no property, is an error: name the field in
//     its json tag, or tag it json:"-".
//
// Storing can change a value, as when a float rounds a number, "01" becomes the
// integer key 1, or "AGE" fills the field for "age". The value is then validated again
// as it will be stored. An UnmarshalJSON method is assumed to match keys as
// encoding/json does, and what else it does to a value is not validated.
//
// # Unions
//
// A oneOf at the root gives one tool for each branch, named by the branch's title or
// its key in $defs. The tool that the model calls picks the branch. There is only one
// tool if a branch is null, a const or an enum, or only adds a rule.
//
// In native output the oneOf stays one schema, and a reply must fit exactly one
// branch. If a branch takes every value meant for another, the reply names its branch:
// {"kind": "Cat", "data": {…}}.
//
// When a value fits no branch of an anyOf or a oneOf, its errors are those of the
// branch of its JSON type, then of the one that a const or enum property picks, and
// then of the closest. Branches that fit after different repairs are chosen between as
// for [OneOf].
//
// # Schemas with mistakes
//
// A valid schema is never changed. An invalid one is corrected where its meaning is
// clear, and [Binding.Schema] shows the result. These are corrected:
//
//   - a misspelt $schema, and a keyword in the form of another draft, draft 3 included
//   - type names such as "OBJECT", "dict", "list", "str", "int" and "float"
//   - a keyword that is null, examples that are not a list, repeats in enum or
//     required, and a repeated $id, all of which are dropped
//   - a $ref that is not escaped, or that has "definitions" for "$defs" or "#/" for
//     "#"
//
// These would accept every reply or lose a rule, and are errors unless
// [AllowUnknownKeywords] or [Strict] is given:
//
//   - unknown keys and no rule, as in {"name": "string"}
//   - only definitions, or a whole OpenAPI document; add a $ref to the schema that is
//     meant
//   - fields beside "type": "object", with no "properties"
//   - a key that is nearly a keyword, such as "min_length"; correct it, or start it
//     with "x-"
//
// # Wrappers
//
// doc may be a whole tool definition or response format. If it states no rule of its
// own and has a schema under "parameters", "input_schema", "json_schema", "schema" or
// the like, that schema is used. The wrapper's name and description serve where the
// schema has none. A wrapper with no schema, or with a list of tools, is an error. A
// document with no name is not a wrapper if it has a $schema, an $id or definitions.
func BindSchema[T any](doc []byte, opts ...BindOption) (*Binding[T], error) {
	c, err := bindSchema(reflect.TypeFor[T](), doc, opts)
	if err != nil {
		return nil, bindError(err)
	}
	return &Binding[T]{c}, nil
}

// Name returns the name given by [WithName]. Without one, it returns the name of the
// type or the title of the schema, and failing that "structured_output".
func (b *Binding[T]) Name() string {
	if !b.untyped().isBound() {
		return reply.DefaultName
	}
	return b.contract.Name
}

// Schema returns the JSON Schema to show the model, with a struct's fields in
// the order of their declaration.
func (b *Binding[T]) Schema() *schema.Document {
	doc := new(schema.Document)
	if b.untyped().isBound() {
		_ = doc.UnmarshalJSON([]byte(b.contract.SchemaJSON())) // it fails only for invalid JSON
	}
	return doc
}

// For returns a binding whose schema is in the dialect d, which is the subset of
// JSON Schema that a provider accepts. It reads replies to that schema into the same
// T, and still enforces every rule. [Binding.Losses] lists the rules that the
// provider will not enforce. For returns an error if the dialect cannot express the
// schema at all.
//
// Package [schema] describes each dialect.
func (b *Binding[T]) For(d schema.Dialect) (*Binding[T], error) {
	adapted, err := b.untyped().adapted(d)
	return (*Binding[T])(adapted), err
}

// Losses lists the rules that [Binding.For] had to leave out of the schema.
func (b *Binding[T]) Losses() []schema.Loss {
	if !b.untyped().isBound() {
		return nil
	}
	return slices.Clone(b.contract.Losses)
}

// A binding is a [Binding] without its type parameter. The code behind the public API
// works on this one, and holds values as any, so that it is compiled once and not again
// for each of a program's types.
type binding struct {
	contract *contract
}

// untyped returns b, which may be nil, without its type parameter.
func (b *Binding[T]) untyped() *binding { return (*binding)(b) }

// typed returns the T in value, or the zero T if value is nil.
func typed[T any](value any) T {
	t, _ := value.(T)
	return t
}

// adapted is [Binding.For].
func (b *binding) adapted(d schema.Dialect) (*binding, error) {
	switch {
	case !b.isBound():
		return nil, errUnbound
	case d == (schema.Dialect{}):
		return &binding{b.contract.Plain()}, nil
	}
	return b.forRequest(d)
}

func (b *binding) isBound() bool { return b != nil && b.contract != nil }

func (b *binding) description() string { return b.contract.Description }

// inDialect reports whether the schema is in a provider's dialect.
func (b *binding) inDialect() bool { return b.contract.Dialect != schema.Dialect{} }

// forRequest returns the binding in the form that a request carries: with an object
// at the root, and in the dialect d. If d is zero, b's own dialect is used.
func (b *binding) forRequest(d schema.Dialect) (*binding, error) {
	if d == (schema.Dialect{}) {
		d = b.contract.Dialect
	}
	wired, err := b.contract.Wire(d)
	if err != nil {
		return nil, fmt.Errorf("structout: %s: %w", b.contract.Name, err)
	}
	return &binding{wired}, nil
}

// variants returns a binding for each variant of a union at the root, in b's dialect
// if that can express it. If the root is not a union, it returns only b.
func (b *binding) variants() []*binding {
	if b.contract.Variants == nil {
		return []*binding{b}
	}
	bindings := make([]*binding, len(b.contract.Variants))
	for i, variant := range b.contract.Variants {
		bindings[i] = &binding{variant}
		if adapted, err := bindings[i].adapted(b.contract.Dialect); err == nil {
			bindings[i] = adapted
		}
	}
	return bindings
}

// withAlternatives returns a binding that, in the form from forRequest, also accepts
// a reply that fits one of others.
func (b *binding) withAlternatives(others ...*contract) *binding {
	if len(others) == 0 {
		return b
	}
	return &binding{b.contract.Or(others...)}
}

// compiled caches the contracts of Go types. The key is the reflect.Type if there
// are no options, and otherwise a typeKey.
var compiled sync.Map

// typeKey holds a type and the options that change how it is compiled.
type typeKey struct {
	t        reflect.Type
	settings reply.Settings
	unions   string
	tagName  string
}

// bindType is Bind without the type parameter.
func bindType(t reflect.Type, opts []BindOption) (*contract, error) {
	if len(opts) == 0 {
		if c, ok := compiled.Load(t); ok {
			return c.(*contract), nil
		}
	}
	config, err := newBindConfig(opts)
	if err != nil {
		return nil, fmt.Errorf("structout: %w", err)
	}
	c, err := config.compile(t)
	if err != nil {
		return nil, bindError(err)
	}
	if len(opts) == 0 {
		compiled.Store(t, c)
	}
	return config.named(c), nil
}

// compile returns the contract for t under these options, from the cache if it can.
func (c *bindConfig) compile(t reflect.Type) (*contract, error) {
	if c.documents != nil {
		return nil, errors.New("WithDocument is for BindSchema")
	}
	if c.schemaLimits != rawschema.DefaultLimits {
		return nil, errors.New("MaxSchemaBytes, MaxSchemaDepth and MaxPatternBytes are for BindSchema")
	}
	// The limits of a reply matter only when reading, and may differ at each call.
	settings := c.Settings
	settings.MaxBytes, settings.MaxDepth = defaultMaxBytes, defaultMaxDepth
	key := typeKey{t, settings, c.unionsKey(), c.rules.TagName}
	// Functions cannot be compared, and labels may differ at each call.
	cacheable := c.rules.Custom == nil && c.rules.Validator == nil && c.readings == nil && c.enums == nil
	if known, ok := compiled.Load(key); ok && cacheable {
		return known.(*contract).With(c.Settings), nil
	}
	p, err := plan.Compile(t, c.planOptions(false))
	if err != nil {
		return nil, err
	}
	made, err := reply.ForType(p, settings)
	if err != nil {
		return nil, err
	}
	if cacheable {
		compiled.Store(key, made)
	}
	return made.With(c.Settings), nil
}

// unionsKey returns the unions as a string for a typeKey. It uses the addresses of
// their types, since names are not unique.
func (c *bindConfig) unionsKey() string {
	if c.unions == nil {
		return ""
	}
	var entries []string
	for union, variants := range c.unions {
		entry := fmt.Sprintf("%p", union)
		for _, variant := range variants {
			entry += fmt.Sprintf(",%p", variant)
		}
		entries = append(entries, entry)
	}
	slices.Sort(entries)
	return fmt.Sprint(entries)
}

// bindSchema is BindSchema without the type parameter.
func bindSchema(t reflect.Type, doc []byte, opts []BindOption) (*contract, error) {
	config, err := newBindConfig(opts)
	if err != nil {
		return nil, err
	}
	raw, err := config.compileSchema(doc)
	if err != nil {
		return nil, err
	}
	container, err := plan.Compile(t, config.planOptions(true))
	if err != nil {
		return nil, err
	}
	kinds := raw.Kinds() &^ jsontree.Null
	if kinds != 0 && container.Root.Takes()&kinds == 0 {
		return nil, fmt.Errorf("%s cannot hold any value of this schema: bind it to any, or to a type of the same shape", t)
	}
	if err := reply.FitContainer(raw, container); err != nil {
		return nil, err
	}
	return config.named(reply.ForSchema(raw, container, config.Settings)), nil
}

// compileSchema compiles doc with the documents that it may refer to.
func (c *bindConfig) compileSchema(doc []byte) (*rawschema.Schema, error) {
	meter := rawschema.Meter{Limits: c.schemaLimits}
	parsed, err := meter.Parse(doc)
	if isOverLimit(err) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("the schema is %w", err)
	}
	documents := map[string]*jsontree.Value{}
	for _, url := range slices.Sorted(maps.Keys(c.documents)) {
		if documents[url], err = meter.Parse(c.documents[url]); err != nil {
			return nil, fmt.Errorf("document %s: %w", url, err)
		}
	}
	return c.schemaLimits.Compile(parsed, rawschema.Options{
		Documents: documents, ForbidExtra: c.ForbidExtra,
		RefuseMistakes: !c.allowUnknownKeywords && c.Mode != report.ModeStrict,
	})
}

// planOptions returns the options for a type, which may be the container of a raw schema.
func (c *bindConfig) planOptions(container bool) plan.Options {
	return plan.Options{
		Unions: c.unions, Rules: c.rules, Readings: c.readings, Enums: c.enums,
		ForbidExtra: c.ForbidExtra && !container, Container: container,
	}
}

// named returns base with the name and the description from the options, if they set
// any.
func (c *bindConfig) named(base *contract) *contract {
	if c.name == "" && c.description == "" {
		return base
	}
	return base.Named(c.name, c.description)
}

// bindError returns err as Bind and BindSchema report it.
func bindError(err error) error {
	if isOverLimit(err) {
		return fmt.Errorf("%w: %w", ErrLimit, err)
	}
	return fmt.Errorf("structout: %w", err)
}

func isOverLimit(err error) bool {
	return errors.As(err, new(*rawschema.LimitError)) || errors.As(err, new(*pattern.LimitError))
}
