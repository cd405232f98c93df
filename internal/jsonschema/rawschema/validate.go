package rawschema

import (
	"errors"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/structout/structout/internal/jsonschema/pattern"
	"github.com/structout/structout/internal/text/decimal"
	"github.com/structout/structout/internal/text/jsontree"
)

// A verdict is a cached result of fits.
type verdict struct {
	fits bool
	// looped marks a verdict that met a loop of references, and so holds only
	// where no other schema is being applied to the value.
	looped bool
	keys   keyUse
}

// fits reports whether v is valid against n, with no repair. It also updates c.keys.
func (c *checker) fits(n *node, v *jsontree.Value) bool {
	c.steps++
	if n.aliasOf != nil {
		n = n.aliasOf
	}
	switch {
	case c.takesAsNull(n, v):
		return true
	case n.possibleKinds&n.ownKinds&v.Kind == 0 || c.err != nil:
		return false
	case !n.inPlace && v.Kind&containers == 0:
		return c.fitsOwn(n, v)
	}
	return c.fitsCached(n, v)
}

// fitsCached is fits where subschemas apply, to v or to its children. It guards against loops
// of references, and against doing much work twice.
func (c *checker) fitsCached(n *node, v *jsontree.Value) bool {
	again, nested := isActive(c.active, n, v)
	if again {
		c.loops++
		c.spend(loopCost)
		return false
	}
	if c.verdicts != nil {
		if known, ok := c.verdicts[nodeValue{n, v}]; ok && (!known.looped || !nested) {
			c.keys.add(known.keys, nested)
			return known.fits
		}
	}
	start, loops, outer := c.steps, c.loops, c.keys
	c.keys = keyUse{}
	result := verdict{fits: c.fitsOwn(n, v)}
	if result.fits && (n.inPlace || n.unevaluatedItems != nil || n.unevaluatedMembers != nil) {
		c.active = append(c.active, nodeValue{n, v})
		result.fits = c.fitsInPlace(n, v) && c.fitsUnevaluated(n, v)
		c.active = c.active[:len(c.active)-1]
	}
	if result.fits {
		result.keys = c.keys
		outer.add(c.keys, nested)
	}
	c.keys = outer
	result.looped = c.loops != loops
	if !nested {
		c.loops = loops
	}
	if (!result.looped || !nested) && c.worthCaching(start) {
		if c.verdicts == nil {
			c.verdicts = map[nodeValue]verdict{}
		}
		c.verdicts[nodeValue{n, v}] = result
	}
	return result.fits
}

// takesAsNull reports whether v is a null that n allows by OpenAPI's nullable.
func (c *checker) takesAsNull(n *node, v *jsontree.Value) bool {
	return n.nullable && v.Kind == jsontree.Null && !c.exactDraft
}

func (c *checker) fitsAll(nodes []*node, v *jsontree.Value) bool {
	for _, n := range nodes {
		if !c.fits(n, v) {
			return false
		}
	}
	return true
}

// fitsOwn checks the keywords of n that apply no subschema to v itself.
func (c *checker) fitsOwn(n *node, v *jsontree.Value) bool {
	c.steps += len(v.Text) / 64
	if n.literals != nil && !n.literals.has(v) {
		return false
	}
	switch v.Kind {
	case jsontree.Number:
		return (n.ownKinds&fraction != 0 || c.isInteger(n, v)) && fitsNumber(n, v)
	case jsontree.String:
		return fitsLength(n.length, v.Text) && (n.pattern == nil || c.matches(n.pattern, v.Text)) && c.fitsFormat(n, v.Text)
	case jsontree.Array:
		return c.fitsArray(n, v)
	case jsontree.Object:
		return c.fitsObject(n, v)
	}
	return true
}

// isInteger reports whether the number v is an integer for n. Draft 4 goes by
// the spelling, so that 1.0 is none.
func (c *checker) isInteger(n *node, v *jsontree.Value) bool {
	if decimal.IsPlainInteger(v.Text) {
		return true
	}
	bySpelling := c.exactDraft && n.compiled != nil && n.compiled.DraftVersion == 4
	return !bySpelling && decimal.Parse(v.Text).IsInteger()
}

func fitsNumber(n *node, v *jsontree.Value) bool {
	if n.bounds == nil && n.multipleOf == nil {
		return true
	}
	number := decimal.Parse(v.Text)
	for _, b := range n.bounds {
		if !b.holds(number) {
			return false
		}
	}
	return n.multipleOf == nil || number.MultipleOf(*n.multipleOf)
}

func fitsLength(length span, s string) bool {
	// Most strings fit by their length in bytes, with no need to count characters.
	fitsByBytes := len(s) <= length.max && len(s)/utf8.UTFMax >= length.min
	return fitsByBytes || length.holds(utf8.RuneCountInString(s))
}

var errRegexFormat = errors.New("checking the format regex reached the limit on the time for patterns")

func (c *checker) fitsFormat(n *node, s string) bool {
	if n.format == nil {
		return true
	}
	c.steps += len(s) / 8
	if n.format.Name != "regex" {
		return n.format.Validate(s) == nil
	}
	// Compiling a pattern can cost a thousand times its length.
	start := time.Now()
	err := n.format.Validate(s)
	if limit, ok := errors.AsType[*pattern.LimitError](err); ok {
		c.err = limit
	} else if !c.patterns.Charge(start, s) {
		c.err = errRegexFormat
	}
	return err == nil
}

func (c *checker) fitsArray(n *node, v *jsontree.Value) bool {
	if !n.itemCount.holds(len(v.Items)) {
		return false
	}
	for i, item := range v.Items {
		schema := n.item(i)
		if schema == nil {
			break
		}
		if !c.fits(schema, item) {
			return false
		}
	}
	return (n.contains == nil || n.containsCount.holds(c.countContained(n, v))) && (!n.unique || c.allDiffer(v.Items))
}

func (c *checker) countContained(n *node, v *jsontree.Value) (count int) {
	for _, item := range v.Items {
		if c.fits(n.contains, item) {
			count++
		}
	}
	return count
}

func (c *checker) fitsObject(n *node, v *jsontree.Value) bool {
	if !n.memberCount.holds(len(v.Members)) || len(v.Members) < n.required {
		return false
	}
	for _, d := range n.dependents {
		c.steps += len(v.Members)
		if d.required != nil && v.Get(d.key) != nil && slices.ContainsFunc(d.required, func(key string) bool { return v.Get(key) == nil }) {
			return false
		}
	}
	if n.fields == nil && n.patterned == nil && n.additional == nil && n.propertyNames == nil {
		return true
	}
	// Scalars go first, so that a tag rules out a branch before any descent.
	required, nested := 0, false
	c.keys.known, c.keys.hasProperties = allKnown, n.listsProperties
	for i, m := range v.Members {
		c.steps++
		f := n.field(m.Key, i)
		if f.required {
			required++
		}
		switch {
		case m.Value.Kind&containers != 0:
			nested = true
		case f.node != nil && n.patterned == nil && n.propertyNames == nil: // as fitsMember, without the call
			if !c.fits(f.node, m.Value) {
				return false
			}
		case !c.fitsMember(n, f, m, i):
			return false
		}
	}
	if required < n.required {
		return false
	}
	for i := 0; nested && i < len(v.Members); i++ {
		if m := v.Members[i]; m.Value.Kind&containers != 0 && !c.fitsMember(n, n.field(m.Key, i), m, i) {
			return false
		}
	}
	return true
}

// fitsMember checks the key and the value of m, which is the field f or none, and notes in
// c.keys if the key is unknown.
func (c *checker) fitsMember(n *node, f field, m jsontree.Member, position int) bool {
	if n.propertyNames != nil && !c.fits(n.propertyNames, jsontree.NewString(m.Key)) {
		return false
	}
	if f.node != nil && n.patterned == nil {
		return c.fits(f.node, m.Value)
	}
	var buf [4]*node
	nodes := c.memberNodes(buf[:0], n, f, m.Key)
	unnamed := !f.required && (len(nodes) == 0 || nodes[0] == n.additional)
	if unnamed && !n.constrainsOtherKeys() {
		c.keys.known &^= 1 << min(position, 63)
	}
	return c.fitsAll(nodes, m.Value)
}

// memberNodes appends the schemas that n has for the member with that key,
// which is the field f or none.
func (c *checker) memberNodes(list []*node, n *node, f field, key string) []*node {
	before := len(list)
	if f.node != nil {
		list = append(list, f.node)
	}
	for _, p := range n.patterned {
		if c.matches(p.pattern, key) {
			list = append(list, p.node)
		}
	}
	if len(list) == before && n.additional != nil {
		list = append(list, n.additional)
	}
	return list
}

// fitsInPlace checks the keywords of n that apply a subschema to v itself, such as allOf and
// if.
func (c *checker) fitsInPlace(n *node, v *jsontree.Value) bool {
	switch {
	case !c.fitsAll(n.all, v),
		n.anyOf != nil && !slices.ContainsFunc(n.anyOf, func(branch *node) bool { return c.fits(branch, v) }),
		n.oneOf != nil && !c.fitsOne(n.oneOf, v),
		n.not != nil && c.fits(n.not, v):
		return false
	}
	var buf [4]*node
	return c.fitsAll(c.conditionals(buf[:0], n, v), v)
}

// fitsOne reports whether v fits exactly one of branches.
func (c *checker) fitsOne(branches []*node, v *jsontree.Value) bool {
	count := 0
	for _, branch := range branches {
		if !c.fits(branch, v) {
			continue
		}
		// Honouring nullable must not refuse a null that another branch takes too.
		if v.Kind == jsontree.Null && slices.ContainsFunc(branch.conjuncts(nil), func(m *node) bool { return c.takesAsNull(m, v) }) {
			return true
		}
		count++
		if count > 1 && v.Kind != jsontree.Null {
			break
		}
	}
	return count == 1
}

// conditionals appends to list the schemas that apply to v because of its content: the then or
// else of n, and the dependent schemas of its keys.
func (c *checker) conditionals(list []*node, n *node, v *jsontree.Value) []*node {
	if n.then != nil || n.orElse != nil {
		outcome := n.orElse
		if c.fits(n.when, v) {
			outcome = n.then
		}
		if outcome != nil {
			list = append(list, outcome)
		}
	}
	for _, d := range n.dependents {
		if d.node != nil && v.Get(d.key) != nil {
			list = append(list, d.node)
		}
	}
	return list
}
