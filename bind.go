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
