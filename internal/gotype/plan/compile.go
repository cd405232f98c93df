package plan

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"net/url"
	"reflect"
	"time"

	"github.com/structout/structout/internal/gotype/jsonmethod"
	"github.com/structout/structout/internal/gotype/known"
	"github.com/structout/structout/internal/gotype/rule"
	"github.com/structout/structout/internal/text/jsontree"
)

// Options are the choices that shape a plan.
type Options struct {
	// Unions lists the variants of each interface type. An entry for any holds
	// for the root alone.
	Unions map[reflect.Type][]reflect.Type
	Rules  rule.Options
	// Readings and Enums are from the options ReadAs and Enum.
	Readings    map[reflect.Type]known.Reading
	Enums       map[reflect.Type]Enum
	ForbidExtra bool
	// Container says that a raw schema has checked the value already. A field
	// may then be absent or null, unless its validate tag says required.
	Container bool
}

// Plan is a compiled type. It is immutable.
type Plan struct {
	Root        *Node
	ForbidExtra bool
	Container   bool
	// Objects holds every struct that the type reaches.
	Objects []*Object
	// NeedsContext says that some node has ValidatesContext.
	NeedsContext bool
	// Engine has compiled the rules.
	Engine *rule.Engine
}

// A compiler holds the state of one call of [Compile].
type compiler struct {
	*Plan
	unions   map[reflect.Type][]reflect.Type
	engine   *rule.Engine
	readings map[reflect.Type]known.Reading
	given    map[reflect.Type]Enum         // from the option Enum
	enums    map[reflect.Type]*enumeration // nil for a type that is no enum
	objects  map[reflect.Type]*Object
	choices  map[reflect.Type]*Choice
	// named holds the nodes of named lists and maps, which can contain themselves.
	named map[reflect.Type]*Node
	// all holds every node, with the field where it is first used.
	all []placedNode
	// overridden holds the nodes that applyOverrides has seen.
	overridden map[*Node]bool
	place      string // the field being compiled, such as Order.Total, for errors
	depth      int

	hasCallersValidator bool
}

// placedNode is a node and the name of its field, for errors.
type placedNode struct {
	*Node
	place string
}

// Compile returns the plan for t, or an error that names the field at fault.
func Compile(t reflect.Type, opts Options) (_ *Plan, err error) {
	c := compiler{
		Plan:       &Plan{ForbidExtra: opts.ForbidExtra, Container: opts.Container},
		unions:     opts.Unions,
		readings:   opts.Readings,
		given:      opts.Enums,
		enums:      map[reflect.Type]*enumeration{},
		objects:    map[reflect.Type]*Object{},
		choices:    map[reflect.Type]*Choice{},
		named:      map[reflect.Type]*Node{},
		overridden: map[*Node]bool{},
		place:      t.String(),

		hasCallersValidator: opts.Rules.Validator != nil,
	}
	defer func() {
		if p := recover(); p != nil { // from a schema method of the user's
			err = fmt.Errorf("%s: panic: %v", c.place, p)
		}
	}()
	if c.engine, err = rule.NewEngine(opts.Rules); err != nil {
		return nil, err
	}
	c.Engine = c.engine
	if c.Root, err = c.root(t); err == nil {
		err = c.finish()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.place, err)
	}
	return c.Plan, nil
}

var anyType = reflect.TypeFor[any]()

func (c *compiler) root(t reflect.Type) (*Node, error) {
	if c.unions[anyType] != nil && t != anyType {
		return nil, errors.New("OneOf[any] is for a binding of type any: name the field's interface type instead")
	}
	if t == anyType && c.unions[t] != nil {
		choice, err := c.choice(t)
		return &Node{Kind: Union, Type: t, Choice: choice}, err
	}
	// The root may not be null merely because its type is a pointer or a union.
	return c.node(t, tags{notNull: !c.Container && t != anyType && t != rawType})
}

// finish does what needs every node, since types can refer to each other.
func (c *compiler) finish() error {
	for t := range c.unions {
		if c.choices[t] == nil {
			return fmt.Errorf("OneOf[%s] is unused, since no value in it has that type: remove it or correct the type argument", t)
		}
	}
	for t := range c.given {
		if c.enums[t] == nil {
			return fmt.Errorf("option Enum[%s] is unused, since no value in it has that type: remove it or correct the type argument", t)
		}
	}
	for _, n := range c.all {
		c.place = n.place
		if n.Kind != JSON {
			continue
		}
		if err := n.findKnown(n.alias, map[*Node]bool{}); err != nil {
			return err
		}
	}
	for _, n := range c.all {
		c.place = n.place
		if err := c.applyOverrides(n.Node); err != nil {
			return err
		}
	}
	for _, n := range c.all {
		n.PlainFields = c.hasPlainFields(n.Node)
	}
	for _, choice := range c.choices {
		choice.findTag()
	}
	return nil
}

// node compiles one use of t, with the tags that apply there.
func (c *compiler) node(t reflect.Type, tags tags) (*Node, error) {
	if n := c.named[t]; n != nil && tags.empty() {
		return n, nil
	}
	const maxDepth = 1000 // only a pointer to itself or an ever-growing alias gets this deep
	c.depth++
	if c.depth > maxDepth {
		return nil, fmt.Errorf("%s has no end: it refers to itself with no struct, list or map between", t)
	}
	defer func() { c.depth-- }()
	if n, err := c.converted(t, tags); n != nil || err != nil {
		return n, err
	}
	kind, err := c.kindAt(t, tags.isKey)
	if err != nil {
		return nil, err
	}
	n := &Node{Kind: kind, Type: t, Limits: Limits{MaxLen: math.MaxInt}}
	holdsNull := kind == Pointer || kind == Any || kind == Union || kind == Raw
	n.Nullable = c.Container || holdsNull
	if isCollection := kind == Slice || kind == Array || kind == Map; isCollection && t.Name() != "" && tags.empty() {
		c.named[t], n.shared = n, true
	}
	if kind == Pointer {
		err = c.pointer(n, tags)
	} else {
		err = c.value(n, tags)
	}
	c.all = append(c.all, placedNode{n, c.place})
	return n, err
}

func (c *compiler) pointer(n *Node, tags tags) (err error) {
	n.Nullable = !tags.required() && (c.Container || !tags.notNull)
	tags.notNull, tags.behindPointer, tags.unconverted = true, true, false
	n.Elem, err = c.node(n.Type.Elem(), tags)
	return err
}

// value compiles anything but a pointer.
func (c *compiler) value(n *Node, tags tags) error {
	if n.Kind == Int {
		n.setIntRange()
	}
	if err := c.useMethods(n, tags); err != nil {
		return err
	}
	c.useKnownText(n)
	var keys, items = tags.child(), tags.child()
	if err := c.applySchemaTag(n, tags, &items); err != nil {
		return err
	}
	if err := c.applyValidateTag(n, tags, &keys, &items); err != nil {
		return err
	}
	if err := c.useEnum(n, tags); err != nil {
		return err
	}
	if n.text != nil && !n.ZeroOK {
		n.MinLen = 1 // some read "" as their zero value
	}
	n.addNotes(tags.outer)
	if n.Kind == Struct {
		var err error
		if n.StructLevel, err = c.engine.CompileStructLevel(n.Type); err != nil {
			return err
		}
	}
	n.notNull = tags.required() || (!c.Container && tags.notNull)
	n.Nullable = n.Nullable && !n.notNull
	if err := n.finalize(); err != nil {
		return err
	}
	return c.children(n, keys, items)
}

// children compiles the fields, variants, keys or items of n.
func (c *compiler) children(n *Node, keys, items tags) (err error) {
	switch n.Kind {
	case Struct:
		n.Object, err = c.objectOf(n.Type, nil)
	case Union:
		n.Choice, err = c.choice(n.Type)
	case Map:
		if n.Key, err = c.key(n.Type.Key(), keys); err == nil {
			n.Elem, err = c.node(n.Type.Elem(), items)
		}
	case Slice:
		n.Empty = reflect.MakeSlice(n.Type, 0, 0)
		fallthrough
	case Array:
		n.Elem, err = c.node(n.Type.Elem(), items)
	}
	return err
}

// key compiles t as the key of a map, which JSON writes as a string.
func (c *compiler) key(t reflect.Type, tags tags) (*Node, error) {
	wire := c.wireType(t)
	if known.Of(wire) != nil && known.Of(wire).Nullable && !reflect.PointerTo(wire).Implements(textUnmarshaler) {
		wire = t // it would be read by UnmarshalJSON
	}
	kind, _ := c.kindAt(wire, true)
	if reflect.PointerTo(t).Implements(textUnmarshaler) && (kind == Bool || kind == Float) {
		wire, kind, tags.unconverted = t, Text, true
	}
	if textual := reflect.PointerTo(wire).Implements(textUnmarshaler); !textual && wire.Kind() != reflect.String && kind != Int && kind != Duration {
		return nil, fmt.Errorf("a map key of type %s cannot be a JSON key: use a string, an integer or a type with UnmarshalText", t)
	}
	tags.quoted, tags.notNull, tags.isKey = kind == Int || kind == Number, true, true
	n, err := c.node(t, tags)
	if err == nil && kind == JSON && n.IsTextual() {
		n.Kind = Text // as encoding/json reads keys
	}
	return n, err
}

var (
	textUnmarshaler = reflect.TypeFor[encoding.TextUnmarshaler]()
	jsonUnmarshaler = reflect.TypeFor[json.Unmarshaler]()
	rawType         = reflect.TypeFor[json.RawMessage]()

	// knownTypes are read by rules of our own, whatever methods they have.
	knownTypes = map[reflect.Type]Kind{
		reflect.TypeFor[time.Time]():     Time,
		reflect.TypeFor[time.Duration](): Duration,
		reflect.TypeFor[json.Number]():   Number,
		reflect.TypeFor[big.Int]():       BigInt,
		reflect.TypeFor[url.URL]():       URL,
		reflect.TypeFor[known.Decimal](): Decimal,
		rawType:                          Raw,
	}

	plainKinds = map[reflect.Kind]Kind{
		reflect.String: String, reflect.Bool: Bool, reflect.Float32: Float, reflect.Float64: Float,
		reflect.Int: Int, reflect.Int8: Int, reflect.Int16: Int, reflect.Int32: Int, reflect.Int64: Int,
		reflect.Uint: Int, reflect.Uint8: Int, reflect.Uint16: Int, reflect.Uint32: Int, reflect.Uint64: Int,
		reflect.Struct: Struct, reflect.Slice: Slice, reflect.Array: Array, reflect.Map: Map, reflect.Pointer: Pointer,
	}
)

func (c *compiler) kindOf(t reflect.Type) (Kind, error) { return c.kindAt(t, false) }

// kindAt returns the kind of t as a value or as a map's key, for which
// encoding/json does not call UnmarshalJSONFrom.
func (c *compiler) kindAt(t reflect.Type, isKey bool) (Kind, error) {
	if kind, ok := knownTypes[t]; ok {
		return kind, nil
	}
	kind, plain := plainKinds[t.Kind()]
	switch pointer := reflect.PointerTo(t); {
	case !isKey && jsonmethod.HasUnmarshalJSONFrom(t):
		return JSON, checkEmbeddedUnmarshal(t, unmarshalJSONFrom)
	case pointer.Implements(jsonUnmarshaler):
		return JSON, cmp.Or(checkEmbeddedUnmarshal(t, unmarshalJSON), checkReceiver(t))
	case pointer.Implements(textUnmarshaler):
		return Text, checkEmbeddedUnmarshal(t, unmarshalText)
	case kind == Slice && t.Elem().Kind() == reflect.Uint8 && reflect.PointerTo(t.Elem()).NumMethod() == 0:
		return Bytes, nil
	case plain:
		return kind, nil
	case t.Kind() != reflect.Interface:
		return 0, fmt.Errorf("JSON cannot hold a %s: use another type, or tag the field `json:\"-\"`", t)
	case t != anyType && c.unions[t] != nil:
		return Union, nil
	case t.NumMethod() == 0:
		return Any, nil
	}
	return 0, fmt.Errorf("%s is an interface: list its variants with OneOf[%[1]s](…), or tag the field `json:\"-\"`", t)
}

// Untyped returns the node that a growing value of that kind has inside an any,
// or nil for a kind that arrives whole.
func Untyped(kind jsontree.Kind) *Node { return untyped[kind] }

var untyped = func() (nodes [jsontree.Object + 1]*Node) {
	for kind, t := range map[jsontree.Kind]reflect.Type{
		jsontree.String: reflect.TypeFor[string](),
		jsontree.Array:  reflect.TypeFor[[]any](),
		jsontree.Object: reflect.TypeFor[map[string]any](),
	} {
		nodes[kind] = &Node{Kind: plainKinds[t.Kind()], Type: t, Limits: Limits{MaxLen: math.MaxInt}}
	}
	value := &Node{Kind: Any, Type: anyType, Nullable: true}
	nodes[jsontree.Array].Elem, nodes[jsontree.Array].Empty = value, reflect.ValueOf([]any{})
	nodes[jsontree.Object].Key, nodes[jsontree.Object].Elem = nodes[jsontree.String], value
	return nodes
}()
