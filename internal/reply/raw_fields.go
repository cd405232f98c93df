package reply

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/structout/structout/internal/gotype/jsonmethod"
	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/jsonschema/rawschema"
	"github.com/structout/structout/internal/jsonschema/schemadoc"
	"github.com/structout/structout/internal/text/jsontree"
)

// FitContainer prepares container, which must not be shared, to store the values of raw.
//
// It returns an error if a struct in container has a field that no property fills, beside
// a required property that fills no field. Either alone may be meant, but the two together
// are one name in two spellings, and the field would stay zero. It also sees to it that no
// null is stored as a zero that is an answer: see raw_null.go.
func FitContainer(raw *rawschema.Schema, container *plan.Plan) error {
	root := container.Root
	if root.Kind == plan.Any || root.Kind == plan.Raw || root.Type == mapOfAny {
		return nil
	}
	c := fieldChecker{
		index: schemadoc.NewIndex(raw.Document()), seen: map[fieldCheck]bool{},
		refusesNull: map[*plan.Node]bool{}, needsNull: map[*plan.Node]bool{},
	}
	if raw.Kinds()&jsontree.Null != 0 && c.losesNull(root, raw.Document()) {
		return fmt.Errorf("the schema allows null, which would become a zero %s: bind it to *%[1]s", root.Type)
	}
	if err := c.check(root, raw.Document()); err != nil {
		return err
	}
	c.applyNullRefusals()
	return nil
}

// A fieldChecker walks a Go container and a raw schema side by side, for [FitContainer].
type fieldChecker struct {
	index *schemadoc.Index
	seen  map[fieldCheck]bool
	// The nodes that must refuse null in some place, and those that must take it in some place.
	refusesNull, needsNull map[*plan.Node]bool
}

// fieldCheck is a node, and the numbers of the schemas for it.
type fieldCheck struct {
	node    *plan.Node
	schemas string
}

// check checks n, and all below it, against the schemas that apply to it.
func (c *fieldChecker) check(n *plan.Node, schemas ...*jsontree.Value) error {
	n = n.Target()
	applied := c.index.InPlace(schemas...)
	numbers := make([]int, len(applied))
	for i, schema := range applied {
		numbers[i] = c.index.Number(schema)
	}
	slices.Sort(numbers)
	key := fieldCheck{n, fmt.Sprint(numbers)}
	if c.seen[key] {
		return nil
	}
	c.seen[key] = true

	var below, named []*jsontree.Value // named has the schemas for particular keys of a map
	switch {
	case n.Kind == plan.Struct || (n.Kind == plan.JSON && n.Type.Kind() == reflect.Struct):
		return c.checkStruct(n, applied)
	case n.Kind == plan.Map:
		for _, schema := range applied {
			below = append(below, schema.Get("additionalProperties"))
			for _, m := range slices.Concat(schema.Get("properties").AsObject(), schema.Get("patternProperties").AsObject()) {
				named = append(named, m.Value)
			}
		}
	case n.Kind == plan.Slice || n.Kind == plan.Array:
		for _, schema := range applied {
			prefix, rest := schemadoc.ItemSchemas(schema)
			below = append(append(below, prefix...), rest)
		}
	default:
		return nil
	}
	if c.losesNull(n.Elem, below...) || (named != nil && c.losesNull(n.Elem, named...)) {
		return fmt.Errorf("the schema allows null in a %s, where it would become zero: use *%s for its elements", n.Type, n.Elem.Type)
	}
	return c.check(n.Elem, below...)
}

// hasDefault reports whether one of schemas has a default other than null.
func (c *fieldChecker) hasDefault(schemas []*jsontree.Value) bool {
	return slices.ContainsFunc(c.index.InPlace(schemas...), func(schema *jsontree.Value) bool { return schema.Get("default").Is(^jsontree.Null) })
}

func (c *fieldChecker) checkStruct(n *plan.Node, applied []*jsontree.Value) error {
	target := targetOf(n)
	filled := map[string][]*jsontree.Value{} // the schemas of each field that has a property
	required := map[string]bool{}
	var unstored []string
	takesOthers := false
	for _, schema := range applied {
		for _, m := range schema.Get("properties").AsObject() {
			name := target.Member(m.Key, 0).Name
			filled[name] = append(filled[name], m.Value)
		}
		for _, key := range schema.Get("required").AsArray() {
			name := target.Member(key.Text, 0).Name
			filled[name] = append(filled[name], nil)
			required[name] = true
			if name == "" {
				unstored = append(unstored, key.Text)
			}
		}
		takesOthers = takesOthers || schema.Get("patternProperties") != nil || len(schema.Get("additionalProperties").AsObject()) > 0
	}
	var names []string
	if n.Kind == plan.JSON {
		names = slices.Sorted(maps.Keys(methodSlots(n.Type).exact))
		unstored = slices.DeleteFunc(unstored, func(key string) bool { return !jsonmethod.IgnoresKey(n.Type, key) })
	} else {
		takesOthers = takesOthers || n.Object.Rest != nil
		for _, field := range n.Object.Fields {
			names = append(names, field.Name)
			// Where an absent key leaves the field zero, or the tag has omitempty, zero means none already.
			schemas := filled[field.Name]
			alwaysFilled := required[field.Name] || c.hasDefault(schemas) || (field.Default != "" && schemas != nil)
			if field.Omittable || !alwaysFilled {
				c.needsNull[field.Node] = c.needsNull[field.Node] || slices.ContainsFunc(c.index.InPlace(schemas...), namesNull)
			} else if c.losesNull(field.Node, schemas...) {
				return fmt.Errorf("the schema allows null for the field %s of %s, where it would become zero: "+
					"make the field a *%s, or add omitempty to its json tag if zero means none", field.GoName, n.Type, field.Node.Type)
			}
			if err := c.check(field.Node, schemas...); err != nil {
				return err
			}
		}
	}
	unfilled := slices.IndexFunc(names, func(name string) bool { return filled[name] == nil })
	if len(unstored) == 0 || unfilled < 0 || takesOthers {
		return nil
	}
	return fmt.Errorf("%s has no field for the required property %q, and no property fills its field %q: "+
		"give that field the property's name in its json tag, or tag it `json:\"-\"`", n.Type, unstored[0], names[unfilled])
}
