package rawschema

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/structout/structout/internal/jsonschema/schemadoc"
	"github.com/structout/structout/internal/text/decimal"
	"github.com/structout/structout/internal/text/jsontree"
)

// builder copies a compiled schema into nodes.
type builder struct {
	*compilation
	nodes   map[scopedSchema]*node
	order   []*node
	scopes  map[string]*scope
	anchors map[string]scope // by the location of a resource
	err     error
}

// A scopedSchema is a schema in one dynamic scope. Each gets a node of its own, since
// $dynamicRef may mean something else in each scope.
type scopedSchema struct {
	schema *jsonschema.Schema
	scope  *scope
}

// build makes a node for the compiled root and for every schema that it reaches.
func build(c *compilation) (*builder, error) {
	b := &builder{compilation: c, nodes: map[scopedSchema]*node{}, scopes: map[string]*scope{}, anchors: map[string]scope{}}
	b.node(c.root, &scope{})
	narrowed := map[*node]bool{}
	for _, n := range b.order {
		narrowKinds(n, narrowed)
		n.aliasOf = aliasTarget(n)
	}
	for _, n := range b.order {
		for _, f := range n.fields {
			if f.node != nil && f.node.possibleKinds&containers == 0 && allowedLiterals(f.node) != nil {
				n.tags = append(n.tags, f)
			}
		}
	}
	return b, b.err
}

// node returns the node for s when it is reached from the scope outer, or nil if s is nil.
func (b *builder) node(s *jsonschema.Schema, outer *scope) *node {
	if s == nil {
		return nil
	}
	source := b.sources.at(s.Location)
	in := b.enter(outer, source.resource)
	if n, ok := b.nodes[scopedSchema{s, in}]; ok {
		return n
	}
	n := newNode(kindsOf(s))
	b.nodes[scopedSchema{s, in}], b.order = n, append(b.order, n)
	n.source, n.compiled, n.title, n.defName = source.value, s, stringAt(source.value, "title"), defName(s.Location)
	n.nullable = n.source.Get("nullable").IsTrue()
	n.literals, n.format = literalsOf(s, n.source), s.Format

	var sub nodeFunc = func(s *jsonschema.Schema) *node { return b.node(s, in) }
	n.refs = sub.each(b.targets(s, in))
	n.all = n.refs
	// Before 2019-09, keywords beside a $ref mean nothing.
	if s.Ref == nil || s.DraftVersion >= 2019 {
		n.setApplicators(s, sub)
		n.setScalar(s)
		n.setArray(s, sub)
		n.setObject(s, sub)
	}
	n.inPlace = n.appliesInPlace()
	return n
}

// A nodeFunc returns the node for a subschema, in the scope of its parent.
type nodeFunc func(*jsonschema.Schema) *node

func (sub nodeFunc) each(schemas []*jsonschema.Schema) (nodes []*node) {
	for _, s := range schemas {
		nodes = append(nodes, sub(s))
	}
	return nodes
}

// orBool converts a keyword that is compiled to nil, a bool or a schema.
func (sub nodeFunc) orBool(keyword any) *node {
	switch keyword := keyword.(type) {
	case *jsonschema.Schema:
		return sub(keyword)
	case bool:
		if keyword {
			return newNode(anything)
		}
		return newNode(0)
	}
	return nil
}

func (n *node) setApplicators(s *jsonschema.Schema, sub nodeFunc) {
	n.all = slices.Concat(n.refs, sub.each(s.AllOf))
	n.anyOf, n.oneOf, n.not = sub.each(s.AnyOf), sub.each(s.OneOf), sub(s.Not)
	n.when, n.then, n.orElse = sub(s.If), sub(s.Then), sub(s.Else)
	for _, key := range keysInOrder(s.Dependencies, n.source.Get("dependencies")) {
		required, _ := s.Dependencies[key].([]string)
		n.dependents = append(n.dependents, dependent{key, required, sub.orBool(s.Dependencies[key])})
	}
	for _, key := range keysInOrder(s.DependentRequired, n.source.Get("dependentRequired")) {
		n.dependents = append(n.dependents, dependent{key: key, required: s.DependentRequired[key]})
	}
	for _, key := range keysInOrder(s.DependentSchemas, n.source.Get("dependentSchemas")) {
		n.dependents = append(n.dependents, dependent{key: key, node: sub(s.DependentSchemas[key])})
	}
}

func (n *node) setScalar(s *jsonschema.Schema) {
	// The upper bounds come first, as in pydantic. In draft 4 an exclusive bound
	// has its number under the inclusive keyword.
	n.addBound(s.Maximum, 1, false, "maximum")
	n.addBound(s.ExclusiveMaximum, 1, true, "exclusiveMaximum", "maximum")
	n.addBound(s.Minimum, -1, false, "minimum")
	n.addBound(s.ExclusiveMinimum, -1, true, "exclusiveMinimum", "minimum")
	if s.MultipleOf != nil {
		n.multipleOf = new(n.number(s.MultipleOf, "multipleOf"))
	}
	n.length = n.span(s.MinLength, s.MaxLength, "Length")
	if s.Pattern != nil {
		n.pattern = s.Pattern.(regexpAdapter).Pattern
	}
}

func (n *node) setArray(s *jsonschema.Schema, sub nodeFunc) {
	n.itemCount, n.unique = n.span(s.MinItems, s.MaxItems, "Items"), s.UniqueItems
	n.prefix, n.items = sub.each(s.PrefixItems), sub(s.Items2020)
	switch items := s.Items.(type) {
	case *jsonschema.Schema:
		n.items = sub(items)
	case []*jsonschema.Schema:
		n.prefix, n.items = sub.each(items), sub.orBool(s.AdditionalItems)
	}
	n.contains, n.containsEvaluate = sub(s.Contains), s.Contains != nil && s.DraftVersion >= 2020
	n.containsCount = n.span(s.MinContains, s.MaxContains, "Contains")
	if s.MinContains == nil {
		n.containsCount.min = 1
	}
	n.unevaluatedItems = sub(s.UnevaluatedItems)
}

func (n *node) setObject(s *jsonschema.Schema, sub nodeFunc) {
	n.memberCount = n.span(s.MinProperties, s.MaxProperties, "Properties")
	n.fieldIndex, n.listsProperties = make(map[string]int, len(s.Properties)), len(s.Properties) > 0
	for _, name := range slices.Concat(keysInOrder(s.Properties, n.source.Get("properties")), s.Required) {
		if _, ok := n.fieldIndex[name]; !ok {
			n.fieldIndex[name] = len(n.fields)
			n.fields = append(n.fields, field{name: name, node: sub(s.Properties[name])})
		}
	}
	for _, name := range s.Required {
		if f := &n.fields[n.fieldIndex[name]]; !f.required {
			f.required = true
			n.required++
		}
	}
	byText := func(a, b jsonschema.Regexp) int { return cmp.Compare(a.String(), b.String()) }
	for _, re := range slices.SortedFunc(maps.Keys(s.PatternProperties), byText) {
		n.patterned = append(n.patterned, patterned{re.(regexpAdapter).Pattern, sub(s.PatternProperties[re])})
	}
	n.additional, n.propertyNames = sub.orBool(s.AdditionalProperties), sub(s.PropertyNames)
	n.unevaluatedMembers = sub(s.UnevaluatedProperties)
}

// addBound adds a minimum or a maximum, if there is one. Its exact value is under the first of
// keywords that holds a number.
func (n *node) addBound(compiled *big.Rat, side int, exclusive bool, keywords ...string) {
	if compiled != nil {
		n.bounds = append(n.bounds, bound{n.number(compiled, keywords...), side, exclusive})
	}
}

// number reads a limit from the source, since the compiler may have been given a placeholder.
func (n *node) number(compiled *big.Rat, keywords ...string) decimal.Number {
	for _, keyword := range keywords {
		if v := n.source.Get(keyword); v.Is(jsontree.Number) {
			return decimal.Parse(v.Text)
		}
	}
	digits, _ := compiled.FloatPrec()
	return decimal.Parse(compiled.FloatString(digits))
}

// span reads a pair such as minItems and maxItems, which the compiler lets overflow.
func (n *node) span(minimum, maximum *int, suffix string) span {
	count := func(compiled *int, keyword string, absent int) int {
		if compiled == nil {
			return absent
		}
		size, ok := n.number(big.NewRat(int64(*compiled), 1), keyword).Magnitude()
		if !ok || size > math.MaxInt {
			return math.MaxInt
		}
		return int(size)
	}
	return span{count(minimum, "min"+suffix, 0), count(maximum, "max"+suffix, math.MaxInt)}
}

// kindsOf returns the kinds that the type keyword of s allows.
func kindsOf(s *jsonschema.Schema) (kinds jsontree.Kind) {
	switch {
	case s.Bool != nil && !*s.Bool:
		return 0
	case s.Types == nil:
		return anything
	}
	for _, name := range s.Types.ToStrings() {
		kinds |= schemadoc.TypeKind(name)
		if name == "number" {
			kinds |= fraction
		}
	}
	return kinds
}

// literalsOf returns the values that the enum and the const of s both allow, or nil if it has
// neither.
func literalsOf(s *jsonschema.Schema, source *jsontree.Value) *literals {
	read := func(keyword string, compiled any) *jsontree.Value {
		if source != nil {
			return source.Get(keyword)
		}
		data, _ := json.Marshal(compiled) // it was read from JSON
		return jsontree.Tree(string(data))
	}
	var l *literals
	if s.Enum != nil {
		l = newLiterals(read("enum", s.Enum.Values).Items)
	}
	if s.Const == nil {
		return l
	}
	if only := read("const", *s.Const); l == nil || l.has(only) {
		return newLiterals([]*jsontree.Value{only})
	}
	return newLiterals(nil)
}

// keysInOrder returns the keys of compiled as source orders them.
func keysInOrder[V any](compiled map[string]V, source *jsontree.Value) (keys []string) {
	if source == nil {
		return slices.Sorted(maps.Keys(compiled))
	}
	for _, m := range source.Members {
		if _, ok := compiled[m.Key]; ok {
			keys = append(keys, m.Key)
		}
	}
	return keys
}

// defName returns the key of the schema at location if that is a definition, else "".
func defName(location string) string {
	cut := strings.LastIndexByte(location, '/')
	for _, holder := range []string{"/$defs", "/definitions", "/components/schemas"} {
		if cut >= 0 && strings.HasSuffix(location[:cut], holder) {
			return schemadoc.UnescapeToken(location[cut+1:])
		}
	}
	return ""
}

// narrowKinds computes n.possibleKinds from the type, the literals and the subschemas of n.
// Where references loop it assumes any kind, so the result is never too small.
func narrowKinds(n *node, narrowed map[*node]bool) jsontree.Kind {
	if n == nil {
		return anything
	}
	if narrowed[n] {
		return n.possibleKinds
	}
	narrowed[n], n.possibleKinds = true, anything
	takes := n.ownKinds
	if n.literals != nil {
		takes &= n.literals.kinds
	}
	for _, base := range n.all {
		takes &= narrowKinds(base, narrowed)
	}
	for _, branches := range [][]*node{n.anyOf, n.oneOf, {n.then, n.orElse}} {
		var some jsontree.Kind
		for _, branch := range branches {
			some |= narrowKinds(branch, narrowed)
		}
		if branches != nil {
			takes &= some
		}
	}
	n.possibleKinds = takes
	if n.nullable {
		n.possibleKinds |= jsontree.Null
	}
	return n.possibleKinds
}

// aliasTarget computes n.aliasOf.
func aliasTarget(n *node) *node {
	const maxHops = 16 // references may loop
	if !n.onlyRefers() {
		return nil
	}
	for range maxHops {
		if n = n.all[0]; !n.onlyRefers() {
			return n
		}
	}
	return nil
}

// allowedLiterals returns the values that an enum or a const limits n to, or nil.
func allowedLiterals(n *node) *literals {
	if len(n.all) == 0 {
		return n.literals
	}
	for _, m := range slices.Backward(n.conjuncts(nil)) {
		if m.literals != nil {
			return m.literals
		}
	}
	return nil
}
