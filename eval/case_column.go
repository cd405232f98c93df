package eval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/structout/structout/internal/jsonschema/schemadoc"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
)

const noCell = -1

// A column is a part of a case in a CSV file: one cell of each row, or an object or
// a list that is made of other columns.
type column struct {
	key      string
	cell     int // its index in a row, or noCell
	children []*column
	byKey    map[string]*column

	// What the schema says of the value:
	kinds     jsontree.Kind // 0 if it does not say
	isInteger bool
	required  bool
}

// add puts a cell at a path below c.
func (c *column) add(path []string, cell int) error {
	const maxSteps = 200
	if len(path) > maxSteps {
		return fmt.Errorf("has more than %d steps", maxSteps)
	}
	for _, key := range path {
		if c.cell != noCell {
			break
		}
		if c.byKey == nil {
			c.byKey = map[string]*column{}
		}
		if c.byKey[key] == nil {
			c.byKey[key] = &column{key: key, cell: noCell}
			c.children = append(c.children, c.byKey[key])
		}
		c = c.byKey[key]
	}
	if c.cell != noCell || c.children != nil {
		return errors.New("holds what an earlier column holds: keep one")
	}
	c.cell = cell
	return nil
}

func (c *column) setKinds(kinds jsontree.Kind) {
	c.kinds = kinds
	for _, child := range c.children {
		child.setKinds(kinds)
	}
}

// setSchemas notes what schemas say of c and of the columns below it.
func (c *column) setSchemas(index *schemadoc.Index, schemas []*jsontree.Value) {
	schemas = index.InPlace(schemas...)
	c.kinds = 0
	for _, s := range schemas {
		if names := s.Get("type"); names != nil {
			kinds, isInteger := schemadoc.TypeKinds(names)
			c.kinds, c.isInteger = c.kinds|kinds, c.isInteger || isInteger
		}
		if s.Get("nullable").IsTrue() && c.kinds != 0 {
			c.kinds |= jsontree.Null
		}
		for _, allowed := range slices.Concat(s.Get("enum").AsArray(), []*jsontree.Value{s.Get("const")}) {
			if allowed != nil {
				c.kinds |= allowed.Kind
			}
		}
	}
	isList, isUnion := c.isList(), isUnion(schemas)
	if isList {
		slices.SortFunc(c.children, func(a, b *column) int { return cmp.Compare(a.position(), b.position()) })
	}
	for _, child := range c.children {
		var below []*jsontree.Value
		for _, s := range schemas {
			below = append(below, child.schemaIn(s, isList))
			// A branch of a union may require a key that the wanted variant does not have.
			child.required = child.required || (!isUnion && requires(s, child.key))
		}
		child.setSchemas(index, below)
	}
}

// isUnion reports whether more than one of schemas lists properties.
func isUnion(schemas []*jsontree.Value) bool {
	hasProperties := func(s *jsontree.Value) bool { return s.Get("properties") != nil }
	return slices.ContainsFunc(schemas[slices.IndexFunc(schemas, hasProperties)+1:], hasProperties)
}

func requires(schema *jsontree.Value, key string) bool {
	return slices.ContainsFunc(schema.Get("required").AsArray(), func(name *jsontree.Value) bool { return coerce.SameName(name.Text, key) })
}

// schemaIn returns the schema that parent has for c, or nil.
func (c *column) schemaIn(parent *jsontree.Value, isItem bool) *jsontree.Value {
	if isItem {
		prefix, rest := schemadoc.ItemSchemas(parent)
		if c.position() < len(prefix) {
			return prefix[c.position()]
		}
		return rest
	}
	properties := parent.Get("properties")
	if exact := properties.Get(c.key); exact != nil {
		return exact
	}
	for _, m := range properties.AsObject() {
		if coerce.SameName(m.Key, c.key) {
			return m.Value
		}
	}
	return parent.Get("additionalProperties")
}

// position returns the index that c's key spells, or a negative number.
func (c *column) position() int {
	if n, err := strconv.Atoi(c.key); err == nil {
		return n
	}
	return -1
}

func (c *column) isList() bool {
	return c.kinds&jsontree.Array != 0 && !slices.ContainsFunc(c.children, func(child *column) bool { return child.position() < 0 })
}

// read returns c's value in a row, or nil if all of its cells are empty.
func (c *column) read(t *csvTable, row []string) (*jsontree.Value, error) {
	if c.cell != noCell {
		v, err := c.readCell(row[c.cell], t.delimiter)
		if err != nil {
			return nil, fmt.Errorf("column %.80q: %w", t.header[c.cell], err)
		}
		return v, nil
	}
	object, list := jsontree.NewObject(), jsontree.NewArray()
	isList := c.isList()
	for i, child := range c.children {
		v, err := child.read(t, row)
		switch {
		case err != nil:
			return nil, err
		case v != nil && len(list.Items) < i && isList:
			return nil, fmt.Errorf("item %s of %.80q follows an empty one: close the gap, or write null in it", child.key, c.key)
		case v != nil:
			list.Items = append(list.Items, v)
		default:
			v = child.empty()
		}
		if v != nil {
			object.Members = append(object.Members, jsontree.Member{Key: child.key, Value: v})
		}
	}
	switch {
	case len(list.Items) == 0:
		return nil, nil
	case isList:
		return list, nil
	}
	return object, nil
}

// empty returns what an empty cell stands for, or nil if the field is left out.
func (c *column) empty() *jsontree.Value {
	switch {
	case !c.required:
		return nil
	case c.kinds&jsontree.Null != 0:
		return jsontree.Tree("null")
	case c.kinds&jsontree.String != 0:
		return jsontree.NewString("")
	case c.kinds&jsontree.Array != 0:
		return jsontree.NewArray()
	}
	return nil
}

// readCell returns a cell as a kind of value that c takes, or else as a string,
// which the check of the case will name. It returns nil for an empty cell.
func (c *column) readCell(cell string, delimiter rune) (*jsontree.Value, error) {
	bare := strings.TrimSpace(cell)
	if bare == "" {
		return nil, nil
	}
	if c.kinds&jsontree.Number != 0 {
		// Spreadsheets write semicolons where a comma is the decimal mark.
		if mayBeGrouped().MatchString(bare) && (c.isInteger || delimiter == ';' || strings.Contains(bare, ",")) {
			return nil, errTwoReadings(bare)
		}
		if c.kinds&jsontree.String == 0 {
			bare = plainNumber(bare)
		}
	}
	if lower := strings.ToLower(bare); c.kinds&jsontree.Bool != 0 && (lower == "true" || lower == "false") {
		bare = lower
	}
	if v := jsonIn(bare); v.Is(cmp.Or(c.kinds, jsontree.AnyKind) &^ jsontree.String) {
		return v, nil
	}
	return jsontree.NewString(cell), nil
}
