package rawschema

import (
	"math"
	"slices"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/structout/structout/internal/jsonschema/pattern"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/decimal"
	"github.com/structout/structout/internal/text/jsontree"
)

const (
	// fraction is an extra kind. [jsontree.Number] without it allows only integers.
	fraction   = jsontree.Object << 1
	anything   = jsontree.AnyKind | fraction
	containers = jsontree.Array | jsontree.Object
)

// node is a subschema, in one form for all drafts.
type node struct {
	source   *jsontree.Value    // nil in a metaschema
	compiled *jsonschema.Schema // shared by the nodes of one schema in several scopes
	title    string
	defName  string // its key in $defs

	ownKinds      jsontree.Kind // what its own type allows; none for the schema false
	possibleKinds jsontree.Kind // what may fit, all keywords considered
	nullable      bool
	literals      *literals

	// Subschemas for the same value.
	refs               []*node
	all                []*node // refs, then allOf
	anyOf, oneOf       []*node
	not                *node
	when, then, orElse *node
	dependents         []dependent
	inPlace            bool // it has any of these
	// aliasOf is the schema that this one refers to, if it does nothing else. That is no alias itself.
	aliasOf *node

	bounds     []bound
	multipleOf *decimal.Number

	length  span
	pattern *pattern.Pattern
	format  *jsonschema.Format

	itemCount        span
	prefix           []*node
	items            *node // for those after prefix
	unique           bool
	contains         *node
	containsCount    span
	containsEvaluate bool // the items that match contains count as evaluated
	unevaluatedItems *node

	memberCount        span
	fields             []field // properties in the schema's order, then other required keys
	fieldIndex         map[string]int
	required           int // how many of fields are required
	listsProperties    bool
	patterned          []patterned
	additional         *node
	propertyNames      *node
	unevaluatedMembers *node
	tags               []field // fields that take only listed values

	// Few replies need these, so they are built on first use.
	spellings      func() coerce.Names      // of fields
	unmarshalNames func() map[string]string // fields by [coerce.UnmarshalFold]
	defaults       func() []fieldDefault    // of fields
	dependentKeys  func() *node             // has the keys of dependents as its fields
}

// A field is a key that an object's schema lists under properties or required.
type field struct {
	name     string
	node     *node // nil if the name is only required
	required bool
}

// A patterned is one entry of patternProperties.
type patterned struct {
	pattern *pattern.Pattern
	node    *node
}

// dependent is what an object must also have, or fit, if it has key.
type dependent struct {
	key      string
	required []string
	node     *node
}

// A bound is a minimum or a maximum of a number.
type bound struct {
	limit     decimal.Number
	side      int // 1 for a maximum, -1 for a minimum
	exclusive bool
}

func (b bound) holds(n decimal.Number) bool {
	order := n.Compare(b.limit)
	return order == -b.side || (order == 0 && !b.exclusive)
}

// span is the range of a count.
type span struct{ min, max int }

var anyCount = span{0, math.MaxInt}

func (s span) holds(count int) bool { return s.min <= count && count <= s.max }

func newNode(kinds jsontree.Kind) *node {
	n := &node{ownKinds: kinds, possibleKinds: kinds, length: anyCount, itemCount: anyCount, memberCount: anyCount}
	n.spellings, n.dependentKeys = sync.OnceValue(n.fieldNames), sync.OnceValue(n.dependentFields)
	n.unmarshalNames, n.defaults = sync.OnceValue(n.foldedFields), sync.OnceValue(n.fieldDefaults)
	return n
}

func (n *node) foldedFields() map[string]string {
	names := map[string]string{}
	for _, f := range slices.Backward(n.fields) {
		names[coerce.UnmarshalFold(f.name)] = f.name
	}
	return names
}

func (n *node) fieldNames() (names coerce.Names) {
	for _, f := range n.fields {
		names.Add(f.name)
	}
	return names
}

func (n *node) dependentFields() *node {
	keys := newNode(anything)
	keys.fieldIndex = map[string]int{}
	for _, d := range n.dependents {
		for _, key := range append([]string{d.key}, d.required...) {
			keys.fieldIndex[key] = len(keys.fields)
			keys.fields = append(keys.fields, field{name: key, required: true})
		}
	}
	return keys
}

// hasRules reports whether n can make a value fail. It is false for nil, true and {}.
func (n *node) hasRules() bool {
	if n == nil {
		return false
	}
	limitsKind := n.possibleKinds != anything || n.literals != nil || n.inPlace
	limitsNumber := n.bounds != nil || n.multipleOf != nil
	limitsString := n.length != anyCount || n.pattern != nil || n.format != nil
	limitsScalar := limitsNumber || limitsString
	return limitsKind || limitsScalar || n.hasArrayRules() || n.hasObjectRules()
}

// onlyRefers reports whether n has one $ref, or an allOf of one schema, and no other rule.
func (n *node) onlyRefers() bool {
	if len(n.all) != 1 || n.nullable {
		return false
	}
	rest := *n
	rest.all, rest.possibleKinds = nil, n.ownKinds
	rest.inPlace = rest.appliesInPlace()
	return !rest.hasRules()
}

// appliesInPlace computes n.inPlace.
func (n *node) appliesInPlace() bool {
	return len(n.all)+len(n.alternatives()) > 0 || n.not != nil || n.when != nil
}

func (n *node) hasArrayRules() bool {
	hasItemSchemas := n.prefix != nil || n.items != nil || n.contains != nil || n.unevaluatedItems != nil
	return hasItemSchemas || n.itemCount != anyCount || n.unique
}

func (n *node) hasObjectRules() bool {
	hasMemberSchemas := n.fields != nil || n.patterned != nil || n.additional != nil || n.unevaluatedMembers != nil
	return hasMemberSchemas || n.memberCount != anyCount || n.propertyNames != nil || n.dependents != nil
}

// constrainsOtherKeys reports whether n has a rule for the members that it does not name.
func (n *node) constrainsOtherKeys() bool {
	return n.additional.hasRules() || n.unevaluatedMembers.hasRules()
}

// isFalse reports whether n is the schema false. n may be nil.
func (n *node) isFalse() bool { return n != nil && n.ownKinds == 0 }

// item returns the schema that items or prefixItems has for index i, or nil.
func (n *node) item(i int) *node {
	if i < len(n.prefix) {
		return n.prefix[i]
	}
	return n.items
}

// field returns the field named key, or the zero field. Models mostly keep the
// schema's order, so the key's position is tried first.
func (n *node) field(key string, position int) field {
	if position < len(n.fields) && n.fields[position].name == key {
		return n.fields[position]
	}
	if i, ok := n.fieldIndex[key]; ok {
		return n.fields[i]
	}
	return field{}
}

// conjuncts appends to list the schemas that must all hold if n does: those that it joins by
// $ref and allOf, and then n. It skips those that list already has.
func (n *node) conjuncts(list []*node) []*node {
	if slices.Contains(list, n) {
		return list
	}
	// n holds its place while its bases are added, in case they lead back to it.
	at := len(list)
	list = append(list, n)
	for _, base := range n.all {
		list = base.conjuncts(list)
	}
	return append(slices.Delete(list, at, at+1), n)
}

// alternatives returns the subschemas for the same value that apply only sometimes.
func (n *node) alternatives() []*node {
	list := slices.Concat(n.anyOf, n.oneOf, []*node{n.then, n.orElse})
	for _, d := range n.dependents {
		list = append(list, d.node)
	}
	return slices.DeleteFunc(list, func(m *node) bool { return m == nil })
}

// mayApply returns schemas and every subschema that may apply to the same value, each once. It
// overwrites the slice that it is given.
func mayApply(schemas []*node) []*node {
	schemas = slices.DeleteFunc(schemas, func(n *node) bool { return n == nil })
	if len(schemas) == 0 || (len(schemas) == 1 && !schemas[0].inPlace) {
		return schemas
	}
	var all []*node
	seen := map[*node]bool{}
	for i := 0; i < len(schemas); i++ {
		if n := schemas[i]; !seen[n] {
			seen[n], all = true, append(all, n)
			schemas = append(append(schemas, n.all...), n.alternatives()...)
		}
	}
	return all
}

// name returns what n is called: its title, else that of what it refers to,
// else its key in $defs, else "".
func (n *node) name() string {
	const maxHops = 16 // references may loop
	defName := ""
	for range maxHops {
		if n.title != "" {
			return n.title
		}
		if defName == "" {
			defName = n.defName
		}
		if len(n.refs) == 0 && len(n.all) != 1 {
			break
		}
		n = n.all[0]
	}
	return defName
}

// literals are the values of an enum or a const.
type literals struct {
	values  []*jsontree.Value
	json    []string
	kinds   jsontree.Kind
	strings map[string]bool
	numbers map[decimal.Number]bool
	others  []*jsontree.Value
}

func newLiterals(values []*jsontree.Value) *literals {
	l := &literals{values: values, strings: map[string]bool{}, numbers: map[decimal.Number]bool{}}
	for _, v := range values {
		l.json = append(l.json, v.JSON())
		l.kinds |= v.Kind
		switch v.Kind {
		case jsontree.String:
			l.strings[v.Text] = true
		case jsontree.Number:
			l.numbers[decimal.Parse(v.Text)] = true
			l.kinds |= fraction
		default:
			l.others = append(l.others, v)
		}
	}
	return l
}

func (l *literals) has(v *jsontree.Value) bool {
	const few = 8 // are quicker to compare than to hash
	switch v.Kind {
	case jsontree.String:
		if len(l.values) <= few {
			return slices.ContainsFunc(l.values, func(listed *jsontree.Value) bool { return listed.Text == v.Text && listed.Kind == v.Kind })
		}
		return l.strings[v.Text]
	case jsontree.Number:
		return l.numbers[decimal.Parse(v.Text)]
	}
	return slices.ContainsFunc(l.others, v.Equal)
}
