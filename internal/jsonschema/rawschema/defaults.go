package rawschema

import (
	"slices"

	"github.com/structout/structout/internal/text/jsontree"
)

// A map shows that a key was absent. A struct cannot, and its zero would pass for an
// answer, so its fields get the schema's defaults.

// fieldDefault is a property that has a default other than null.
type fieldDefault struct {
	field
	value *jsontree.Value
}

// fieldDefaults returns the properties of n that have a default other than null.
func (n *node) fieldDefaults() (defaults []fieldDefault) {
	for _, f := range n.fields {
		if f.node == nil {
			continue
		}
		// A property's own default comes before that of a schema that it refers to.
		for _, schema := range slices.Backward(f.node.conjuncts(nil)) {
			if value := schema.source.Get("default"); value != nil {
				if value.Kind != jsontree.Null {
					defaults = append(defaults, fieldDefault{f, value})
				}
				break
			}
		}
	}
	return defaults
}

// withDefaults returns given, which is the object v or a copy of it, with the
// defaults of the fields of target that it does not fill. It leaves out a default
// that its own schema refuses.
func (c *checker) withDefaults(applied []*node, given, v *jsontree.Value, target Target) *jsontree.Value {
	var filled map[string]bool // by the names of the fields
	for _, n := range slices.Backward(applied) {
		for _, d := range n.defaults() {
			slot := target.Member(d.name, 0)
			isField := (slot.Kind == Field || slot.Kind == MethodField) && slot.Name != ""
			if !isField || (slot.Name != d.name && namedBy(applied, slot.Name, 0)) {
				continue
			}
			if filled == nil {
				filled = map[string]bool{}
				for i, m := range given.Members {
					filled[target.Member(m.Key, i).Name] = true
				}
			}
			// A recursive schema's default would hold itself without end.
			if filled[slot.Name] || slices.Contains(c.defaulting, d.node) || !c.fitsProperty(applied, d) {
				continue
			}
			c.defaulting = append(c.defaulting, d.node)
			value, _ := c.store([]*node{d.node}, d.value, slot.Target)
			c.defaulting = c.defaulting[:len(c.defaulting)-1]
			given, filled[slot.Name] = c.copyOnWrite(given, v), true
			given.Members = append(given.Members, jsontree.Member{Key: d.name, Value: value})
		}
	}
	return given
}

// fitsProperty reports whether a default fits each schema of its property.
func (c *checker) fitsProperty(applied []*node, d fieldDefault) bool {
	return !slices.ContainsFunc(applied, func(n *node) bool {
		schema := n.field(d.name, 0).node
		return schema != nil && !c.fits(schema, d.value)
	})
}
