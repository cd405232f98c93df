package rawschema

import (
	"errors"
	"slices"
	"sync"

	"github.com/structout/structout/internal/jsonschema/pattern"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// checker holds the state of one check.
type checker struct {
	// defaulting holds the properties whose defaults are being stored.
	defaulting []*node
	// writtenKeys has the reply's spelling of each key that a repair has changed.
	writtenKeys map[repairedKey]string

	report.Report
	mode        report.Mode
	maxDepth    int
	forbidExtra bool
	firstPass   bool  // nothing has called for a repair or an explanation yet
	exactDraft  bool  // the verdict is that of the draft which the schema names
	err         error // a limit was reached; every pass then returns at once

	// steps counts the work done, which decides what is cached in the three maps. See worthCaching.
	steps    int
	verdicts map[nodeValue]verdict
	unknown  map[*jsontree.Value][]unknownCount
	hashes   map[*jsontree.Value]uint64

	keys keyUse // what fits has found in the current value

	active []nodeValue // the schemas being applied, for finding loops
	loops  int         // how often one was found for the current value
	budget int         // what is left for work that may not be linear; see spend

	patterns pattern.Budget

	repairer
	path         []step
	messageBytes int
}

// A nodeValue is a schema applied to a value. It is the key of the checker's caches.
type nodeValue struct {
	node  *node
	value *jsontree.Value
}

// step is a key, or an index if that is not negative.
type step struct {
	key   string
	index int
}

func keyStep(key string) step { return step{key, -1} }

// stepTo returns the step to child i of v.
func stepTo(v *jsontree.Value, i int) step {
	if v.Kind == jsontree.Object {
		return keyStep(v.Members[i].Key)
	}
	return step{index: i}
}

// checker returns a checker for v, with a work budget that grows with the size of v.
func (s *Schema) checker(v *jsontree.Value, mode report.Mode, maxDepth int) *checker {
	c := checkers.Get().(*checker)
	c.mode, c.maxDepth, c.forbidExtra = mode, maxDepth, s.forbidExtra
	c.exactDraft = mode == report.ModeStrict && s.namesDraft
	c.budget = 500_000 + 128*len(v.Raw)
	return c
}

var checkers = sync.Pool{New: func() any { return new(checker) }}

// result ends the use of c, and returns what it found. It hands back what is left of the budget
// for patterns, of which c has a copy so that the caller's can stay on its stack.
func (c *checker) result(v *jsontree.Value, variant int, patterns *pattern.Budget) (Result, error) {
	result, err := Result{c.Report, v, variant}, c.err
	*patterns = c.patterns
	if c.Empty() { // a report may refer to its checker
		*c = checker{active: c.active[:0]}
		checkers.Put(c)
	}
	if err != nil {
		return Result{Variant: -1}, err
	}
	return result, nil
}

// check reports on the value at c.path, which must fit all of nodes, and
// returns it with its repairs.
func (c *checker) check(nodes []*node, v *jsontree.Value) *jsontree.Value {
	if c.mode != report.ModeStrict {
		original := v
		v = c.repair(nodes, v, len(c.path))
		c.listRepairs(original, v)
	}
	c.explain(nodes, v)
	return v
}

// needsNothing reports whether there is nothing to report in v.
func (c *checker) needsNothing(v *jsontree.Value, nodes ...*node) bool {
	if c.forbidExtra && v.Kind&containers != 0 && len(nodes) > 0 {
		return c.err != nil // unknown keys are no part of the verdict
	}
	return c.fitsAll(nodes, v) || c.err != nil
}

// worthCaching reports whether the work done since c.steps was start is enough to cache its
// result. If so, that work counts as one step from then on. Only cheap work is ever repeated,
// so time is linear even where the branches of a recursive union visit the same values, and
// the caches stay far smaller than the reply.
func (c *checker) worthCaching(start int) bool {
	cheap := 128
	if !c.firstPass && (len(c.active) > 0 || c.repairing != nil) {
		cheap = 12 // here values are likely to be met again
	}
	if c.steps-start <= cheap {
		return false
	}
	c.steps = start + 1
	return true
}

var errWork = errors.New("checking the value reached the work limit: the schema's references loop, or its parts call for opposite repairs")

// The costs of meeting a loop of references, and of copying a value to repair it.
const loopCost, copyCost = 1, 8

// spend charges the budget for work that caching does not save, and ends the check with an
// error once it is used up. Validating against a schema with no loop of references costs
// nothing.
func (c *checker) spend(cost int) {
	if c.budget -= cost; c.budget < 0 {
		c.err = errWork
	}
}

// isActive reports whether n is already being applied to v, which is a loop, and whether any
// schema is.
func isActive(stack []nodeValue, n *node, v *jsontree.Value) (again, nested bool) {
	for i := len(stack) - 1; i >= 0 && stack[i].value == v && !again; i-- {
		again, nested = stack[i].node.compiled == n.compiled, true
	}
	return again, nested
}

// matches reports whether s matches p. If that reaches a limit, it sets c.err.
func (c *checker) matches(p *pattern.Pattern, s string) bool {
	c.steps += len(s) / 8
	if c.err != nil {
		return false
	}
	var ok bool
	ok, c.err = c.patterns.Match(p, s)
	return ok
}

func (c *checker) enter(s step) { c.path = append(c.path, s) }
func (c *checker) leave()       { c.path = c.path[:len(c.path)-1] }

// loc returns the location of the current value, followed by more.
func (c *checker) loc(more ...any) []any {
	loc := make([]any, len(c.path), len(c.path)+len(more))
	for i, s := range c.path {
		loc[i] = s.key
		if s.index >= 0 {
			loc[i] = s.index
		}
	}
	return slices.Clip(append(loc, more...))
}

// isReportFull reports whether further issues are counted but not kept.
func (c *checker) isReportFull() bool {
	const maxMessageBytes = 32 << 20
	return c.Omitted > 0 || !report.CanAppend(len(c.Issues), len(c.path)) || c.messageBytes > maxMessageBytes
}

// add reports a problem with v, at c.path and then the steps in below.
func (c *checker) add(p report.Problem, v *jsontree.Value, below ...any) {
	c.addCaused(p, nil, v, below...)
}

// addCaused is add for an issue that wraps the error cause.
func (c *checker) addCaused(p report.Problem, cause error, v *jsontree.Value, below ...any) {
	if c.isReportFull() {
		c.Omitted++
		return
	}
	c.messageBytes += len(p.Msg)
	c.Issues = append(report.GrowIfFull(c.Issues), report.Issue{Problem: p, Loc: c.loc(below...), Input: sourceText(v), Cause: cause})
}

// sourceText returns the JSON that the model wrote for v.
func sourceText(v *jsontree.Value) string {
	if v.Raw != "" {
		return v.Raw
	}
	return v.JSON()
}
