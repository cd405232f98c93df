package rawschema

import (
	"math"
	"slices"

	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// repairer is the part of a checker that repairs. It never changes a value: it
// copies the way down to each repair, and listRepairs later compares the two.
type repairer struct {
	repaired      map[nodeValue]*jsontree.Value
	repairedItems map[*jsontree.Value]repairedItem
	repairing     []*node // the schemas being applied to the current value, which may loop
	unstringified map[*jsontree.Value]*unstringified
	// ambiguities holds the repaired values that had a second reading.
	ambiguities map[*jsontree.Value]report.Problem
	// repeats holds the members that were dropped as a second spelling of a
	// property, and whether each agreed with the first.
	repeats   map[jsontree.Member]bool
	siblings  []*node // all the schemas that the current value has from its parent
	spellings map[*node]coerce.Names
}

// repair returns v with every repair that nodes call for. v is depth levels below the root.
// The result may still not fit, and then shows the errors that no repair can mend.
func (c *checker) repair(nodes []*node, v *jsontree.Value, depth int) *jsontree.Value {
	outer, siblings := c.repairing, c.siblings
	c.repairing, c.siblings = c.repairing[len(outer):], nodes
	for _, n := range nodes {
		v = c.repairInPlace(n, v, depth)
	}
	c.repairing, c.siblings = outer, siblings
	return v
}

// needsNoRepair reports whether v fits n and has no key that may be misspelt.
func (c *checker) needsNoRepair(v *jsontree.Value, n *node) bool {
	if c.mode == report.ModeRepair {
		return c.fitsWithKnownKeys(v, n) || c.err != nil
	}
	return c.fits(n, v) || c.err != nil
}

// repairInPlace is repair for one of the schemas of the current value.
func (c *checker) repairInPlace(n *node, v *jsontree.Value, depth int) *jsontree.Value {
	if c.needsNoRepair(v, n) {
		return v
	}
	if v.Kind&containers == 0 {
		if inner := c.unstringify(n, v, depth); inner != nil {
			return c.repairInPlace(n, inner, depth)
		}
		return c.repairScalar(n, v)
	}
	if n.possibleKinds&v.Kind == 0 {
		return v
	}
	if slices.Contains(c.repairing, n) {
		c.spend(loopCost)
		return v
	}
	if known, ok := c.repaired[nodeValue{n, v}]; ok {
		return known
	}
	start := c.steps
	c.repairing = append(c.repairing, n)
	repaired := c.repairContainer(n.conjuncts(nil), v, depth)
	c.repairing = c.repairing[:len(c.repairing)-1]
	if c.worthCaching(start) {
		if c.repaired == nil {
			c.repaired = map[nodeValue]*jsontree.Value{}
		}
		c.repaired[nodeValue{n, v}] = repaired
	}
	return repaired
}

// repairContainer repairs the keys of v, then its children, and then v by its unions and
// conditions.
func (c *checker) repairContainer(applied []*node, v *jsontree.Value, depth int) *jsontree.Value {
	if v.Kind == jsontree.Object && c.mode == report.ModeRepair {
		// A null under the exact spelling makes way for a value under another.
		v = c.dropAbsent(applied, v)
		if respelt := c.repairKeys(applied, v); respelt != v {
			v = c.dropAbsent(applied, respelt)
		}
	}
	// What unevaluatedItems or unevaluatedProperties covers is known only once the branches are repaired.
	hasUnevaluated := slices.ContainsFunc(applied, func(n *node) bool { return n.unevaluated(v) != nil })
	v = c.repairChildren(childSchemas{checker: c, applied: applied, value: v}, depth)
	for _, n := range applied {
		v = c.repairUnion(applied, n.oneOf, c.repairUnion(applied, n.anyOf, v, depth), depth)
		for _, m := range c.conditionals(nil, n, v) {
			v = c.repairInPlace(m, v, depth)
		}
	}
	if hasUnevaluated {
		v = c.repairChildren(c.childSchemas(applied, v), depth)
	}
	return v
}

// repairChildren returns the value of schemas with each child repaired. It copies only if one
// changes.
func (c *checker) repairChildren(schemas childSchemas, depth int) *jsontree.Value {
	v, out := schemas.value, schemas.value
	for i := range len(v.Items) + len(v.Members) {
		c.steps++
		repaired := c.repairChild(schemas.at(i), v, i, depth+1)
		if repaired == child(v, i) {
			continue
		}
		out = c.copyOnWrite(out, v)
		if v.Kind == jsontree.Array {
			out.Items[i] = repaired
		} else {
			out.Members[i].Value = repaired
		}
	}
	return out
}

// repairChild repairs child i of v. The equal short items of a long list are
// one value (see [jsontree.SharedTree]), and get one repaired copy.
func (c *checker) repairChild(nodes []*node, v *jsontree.Value, i, depth int) *jsontree.Value {
	const longList, maxKept = 256, 1 << 16
	item := child(v, i)
	if len(v.Items) < longList || len(nodes) == 0 || len(item.Raw) > jsontree.MaxSharedBytes {
		return c.repair(nodes, item, depth)
	}
	if known, ok := c.repairedItems[item]; ok && slices.Equal(known.nodes, nodes) {
		return known.value
	}
	repaired := c.repair(nodes, item, depth)
	if repaired != item {
		if c.repairedItems == nil || len(c.repairedItems) == maxKept {
			c.repairedItems = map[*jsontree.Value]repairedItem{}
		}
		c.repairedItems[item] = repairedItem{slices.Clone(nodes), repaired}
	}
	return repaired
}

// A repairedItem is the cached repair of a list's item for nodes.
type repairedItem struct {
	nodes []*node
	value *jsontree.Value
}

// copyOnWrite returns a value that may be changed: a copy of original if current is still
// that, and else current.
func (c *checker) copyOnWrite(current, original *jsontree.Value) *jsontree.Value {
	if current != original {
		return current
	}
	c.spend(copyCost)
	copied := original.ShallowCopy()
	if ambiguity, ok := c.ambiguities[original]; ok {
		c.ambiguities[copied] = ambiguity
	}
	return copied
}

// markAmbiguous returns a copy of first that is marked as having a second reading.
func (c *checker) markAmbiguous(first, second *jsontree.Value) *jsontree.Value {
	if c.ambiguities == nil {
		c.ambiguities = map[*jsontree.Value]report.Problem{}
	}
	marked := first.ShallowCopy()
	c.ambiguities[marked] = report.AmbiguousReading(difference(first, second))
	return marked
}

// repairUnion returns v as repaired for the branch that it then fits, or else
// for the closest one. applied are the other schemas of v.
func (c *checker) repairUnion(applied, branches []*node, v *jsontree.Value, depth int) *jsontree.Value {
	if slices.ContainsFunc(branches, func(branch *node) bool { return c.needsNoRepair(v, branch) }) {
		return v
	}
	if meant := c.intendedBranch(applied, branches, v); meant != nil {
		return c.repairInPlace(meant, v, depth)
	}
	// A value that fits as it is changes only for the sake of its keys.
	fitsSome := slices.ContainsFunc(branches, func(branch *node) bool { return c.fits(branch, v) })
	takesKind := func(branch *node) bool { return branch.possibleKinds&v.Kind != 0 }
	// A tag only chooses between branches, so the one object of an optional model is always repaired.
	first := slices.IndexFunc(branches, takesKind)
	hasChoice := slices.ContainsFunc(branches[first+1:], takesKind)
	var repairs []nodeValue
	closest, best := v, worstScore
	for _, branch := range branches {
		if !takesKind(branch) || (hasChoice && c.hasConflictingTag(branch, v)) {
			continue
		}
		repaired, fitted := c.repairInPlace(branch, v, depth), fitsSome && c.fits(branch, v)
		switch {
		case c.fits(branch, repaired):
			if !fitsSome || fitted || hasNewKey(v, repaired) {
				repairs = append(repairs, nodeValue{branch, repaired})
			}
		case !fitsSome || fitted:
			if score := c.score(branch, repaired); score > best {
				closest, best = repaired, score
			}
		}
	}
	if repairs == nil {
		return closest
	}
	return c.bestRepair(repairs, v)
}

// bestRepair chooses among the repairs of v for several branches, as a union of Go types does.
// It prefers the one that ignores the fewest keys, and then v unchanged. A tie is marked as
// ambiguous.
func (c *checker) bestRepair(repairs []nodeValue, v *jsontree.Value) *jsontree.Value {
	if !slices.ContainsFunc(repairs, func(r nodeValue) bool { return !sameRepair(r.value, repairs[0].value) }) {
		return repairs[0].value
	}
	var best, rival *jsontree.Value
	lowest := math.MaxInt
	for _, r := range repairs {
		cost := 0
		if c.mode == report.ModeRepair {
			cost = 2 * c.countUnknown([]*node{r.node}, r.value)
		}
		if r.value != v {
			cost++
		}
		if cost < lowest {
			best, rival, lowest = r.value, nil, cost
		} else if cost == lowest && rival == nil && !sameRepair(best, r.value) {
			rival = r.value
		}
	}
	if rival != nil {
		return c.markAmbiguous(best, rival)
	}
	return best
}

// hasConflictingTag reports whether v has a tag whose value branch refuses, even after repair.
func (c *checker) hasConflictingTag(branch *node, v *jsontree.Value) bool {
	for _, tag := range tagsOf(branch) {
		found := v.Get(tag.name)
		if found != nil && !mayMeanAbsent(found) && !c.fits(tag.node, found) && !c.fits(tag.node, c.repairScalar(tag.node, found)) {
			return true
		}
	}
	return false
}

// sameRepair compares two repairs of one value, which share all that neither changed.
func sameRepair(a, b *jsontree.Value) bool {
	if a == b {
		return true
	}
	sameMember := func(x, y jsontree.Member) bool { return x.Key == y.Key && sameRepair(x.Value, y.Value) }
	return a.Kind == b.Kind && a.Text == b.Text &&
		slices.EqualFunc(a.Items, b.Items, sameRepair) && slices.EqualFunc(a.Members, b.Members, sameMember)
}

// difference returns, as JSON, a small part in which two repairs of one value differ.
func difference(a, b *jsontree.Value) (first, second string) {
	if a.Kind == b.Kind && len(a.Members) == len(b.Members) {
		for i := range len(a.Items) + len(a.Members) {
			if a.Kind == jsontree.Object && a.Members[i].Key != b.Members[i].Key {
				break
			}
			if x, y := child(a, i), child(b, i); !sameRepair(x, y) {
				return difference(x, y)
			}
		}
	}
	return shallowJSON(a), shallowJSON(b)
}

// shallowJSON returns v as JSON, with its children emptied.
func shallowJSON(v *jsontree.Value) string {
	out := v.ShallowCopy()
	for i, item := range out.Items {
		out.Items[i] = &jsontree.Value{Kind: item.Kind, Text: item.Text}
	}
	for i, m := range out.Members {
		out.Members[i].Value = &jsontree.Value{Kind: m.Value.Kind, Text: m.Value.Text}
	}
	return out.JSON()
}
