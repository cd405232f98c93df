package rawschema

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/structout/structout/internal/jsonschema/pattern"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// A Target describes how a Go type stores a value. A nil Target stores it exactly.
type Target interface {
	// Scalar returns what is stored for v, which is v itself if that is exact.
	Scalar(v *jsontree.Value) *jsontree.Value
	// Item returns the target for the items of an array.
	Item() Target
	// Member says where the member with that key goes. position is its index in its object,
	// which is only a hint.
	Member(key string, position int) Slot
}

// Slot is where a member is stored. The zero Slot is for one that is not.
type Slot struct {
	Kind SlotKind
	// Name is the key as it is stored, or empty if that is not known.
	Name string
	// Guessed says that Name is the Go name of a field with no json tag, so the schema
	// may spell it in another case.
	Guessed bool
	Target  Target
}

// SlotKind says which keys a slot takes.
type SlotKind uint8

// The kinds of slot.
const (
	Entry       SlotKind = iota + 1 // of a map
	MethodEntry                     // the same behind UnmarshalJSON, where the last of two keys wins
	Field                           // of a struct, which takes a key in any spelling
	MethodField                     // the same behind UnmarshalJSON, where the last spelling wins
)

// ForTarget prepares v, which has passed [Schema.Check], to be stored. The Value of the
// result lacks the members that would fill a field in place of its property, and has
// the default of each absent property that a field stands for.
// Where the target would store a key or a scalar as another one, the value is
// validated again as it will be stored, and the result has those issues.
func (s *Schema) ForTarget(v *jsontree.Value, target Target, mode report.Mode, patterns *pattern.Budget) (Result, error) {
	c := s.checker(v, mode, 0)
	c.forbidExtra, c.patterns, c.firstPass = false, *patterns, true
	root := []*node{s.root}
	given, stored := c.store(root, v, target)
	if stored != v {
		c.firstPass = false
		c.explain(root, stored)
	}
	return c.result(given, -1, patterns)
}

// store returns what to give the target for v, and v as it will be stored.
func (c *checker) store(nodes []*node, v *jsontree.Value, target Target) (given, stored *jsontree.Value) {
	switch {
	case target == nil || c.err != nil:
		return v, v
	case v.Kind&containers == 0:
		stored = target.Scalar(v)
		// Where the schema wants a string, the type's conversion is what the caller asked for.
		if stored.Kind != v.Kind && slices.ContainsFunc(nodes, func(n *node) bool { return n.possibleKinds&stored.Kind == 0 }) {
			return v, v
		}
		return v, stored
	case v.Kind == jsontree.Object:
		return c.storeObject(nodes, v, target)
	case len(v.Items) > 0:
		return c.storeArray(nodes, v, target.Item())
	}
	return v, v
}

// isStoredExactly reports whether it is plain, whatever the schemas say, that target stores v as it is.
func isStoredExactly(v *jsontree.Value, target Target) bool {
	return target == nil || (v.Kind&containers == 0 && target.Scalar(v) == v)
}

// appliedTo returns the schemas with rules that apply to the container v, if nodes do.
func (c *checker) appliedTo(nodes []*node, v *jsontree.Value) []*node {
	for len(nodes) == 1 && nodes[0].aliasOf != nil {
		nodes = nodes[0].all
	}
	if len(nodes) == 1 && !nodes[0].inPlace {
		return nodes
	}
	return c.resolveAll(nodes, v).applied
}

// storeArray is store for an array, whose items go to target.
func (c *checker) storeArray(nodes []*node, v *jsontree.Value, target Target) (given, stored *jsontree.Value) {
	given, stored = v, v
	if target == nil {
		return given, stored
	}
	schemas := c.childSchemas(c.appliedTo(nodes, v), v)
	for i, item := range v.Items {
		if isStoredExactly(item, target) {
			continue
		}
		givenItem, storedItem := c.store(schemas.at(i), item, target)
		if givenItem != item {
			given = c.copyOnWrite(given, v)
			given.Items[i] = givenItem
		}
		if storedItem != item {
			stored = c.copyOnWrite(stored, v)
			stored.Items[i] = storedItem
		}
	}
	return given, stored
}

// storeObject is store for an object.
func (c *checker) storeObject(nodes []*node, v *jsontree.Value, target Target) (given, stored *jsontree.Value) {
	given, stored = v, v
	applied := c.appliedTo(nodes, v)
	keys := storedKeys{checker: c, applied: applied, object: v}
	schemas := c.childSchemas(applied, v)
	for i, m := range v.Members {
		slot := target.Member(m.Key, i)
		name, keep := keys.of(i, slot)
		if !keep {
			given = c.copyOnWrite(given, v)
			given.Members[i].Value = nil
			continue
		}
		if name != m.Key {
			stored = c.copyOnWrite(stored, v)
			stored.Members[i].Key = name
		}
		if isStoredExactly(m.Value, slot.Target) {
			continue
		}
		schemas.value = stored // so that a member has the schemas of its stored name
		givenValue, storedValue := c.store(schemas.at(i), m.Value, slot.Target)
		if givenValue != m.Value {
			given = c.copyOnWrite(given, v)
			given.Members[i].Value = givenValue
		}
		if storedValue != m.Value {
			stored = c.copyOnWrite(stored, v)
			stored.Members[i].Value = storedValue
		}
	}
	if given != v {
		given.Members = slices.DeleteFunc(given.Members, func(m jsontree.Member) bool { return m.Value == nil })
	}
	return c.withDefaults(applied, given, v, target), stored
}

// storedKeys finds the names under which the members of one object are stored.
type storedKeys struct {
	*checker
	applied []*node
	object  *jsontree.Value
	// These are made for the first member that changes its name.
	position func(string) int
	taken    map[string]bool
}

// of returns the name under which member i is stored, and whether the target may have it.
func (k *storedKeys) of(i int, slot Slot) (name string, keep bool) {
	key := k.object.Members[i].Key
	switch slot.Kind {
	case 0:
		return key, true
	case Entry, MethodEntry:
		name = slot.Name
	default:
		if name, keep = k.ofField(key, i, slot); !keep {
			return key, false
		}
	}
	if name == key {
		return key, true
	}
	if k.position == nil {
		k.position, k.taken = positions(k.object), map[string]bool{}
	}
	if k.position(name) < 0 && !k.taken[name] {
		k.taken[name] = true
		return name, true
	}
	// The exact spelling wins. The decoder itself refuses two keys for one entry
	// of a map, and two other spellings of a field that disagree.
	return key, slot.Kind == Entry || (slot.Kind == Field && k.position(name) < 0)
}

// ofField returns the name by which the schemas know the field that takes key.
func (k *storedKeys) ofField(key string, position int, slot Slot) (name string, keep bool) {
	if namedBy(k.applied, key, position) {
		// If the field's own name is a property too, this key is another property.
		return key, slot.Name == "" || slot.Name == key || !namedBy(k.applied, slot.Name, position)
	}
	if property := spelling(k.applied, key, position); property != key {
		return property, slot.Kind == MethodField // Check did not take it as that property
	}
	tests := conditions(k.applied)
	if namedBy(tests, key, position) {
		return key, true
	}
	if tested := spelling(tests, key, position); tested != key {
		return tested, true
	}
	if !slot.Guessed {
		return slot.Name, true
	}
	if k.knowsKey(k.applied, key, position) {
		return key, true
	}
	for _, guess := range [...]string{cmp.Or(slot.Name, key), lowerFirst(cmp.Or(slot.Name, key)), strings.ToLower(key)} {
		if k.knowsKey(k.applied, guess, position) {
			return guess, true
		}
	}
	return key, true
}

func lowerFirst(name string) string {
	_, size := utf8.DecodeRuneInString(name)
	return strings.ToLower(name[:size]) + name[size:]
}

// namedBy reports whether one of schemas has key as a property, or requires it.
func namedBy(schemas []*node, key string, position int) bool {
	return slices.ContainsFunc(schemas, func(n *node) bool { return n.field(key, position) != field{} })
}
