package reply

import (
	"reflect"
	"slices"

	"github.com/structout/structout/internal/gotype/decode"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/prose"
	"github.com/structout/structout/internal/text/report"
)

// HasContextMethods reports whether a value may have ValidateContext methods.
func (c *Contract) HasContextMethods() bool { return c.container.plan.NeedsContext }

// NeedsContext reports whether [Contract.ValidateContext] has anything to do for o.
func (c *Contract) NeedsContext(o *Outcome) bool {
	if !c.HasContextMethods() || o.Fault != nil || o.Err != nil {
		return false
	}
	hasAnswer := o.plain != "" && !o.Other.IsValid() && !slices.ContainsFunc(o.Issues, report.Issue.IsAmbiguous)
	return hasAnswer && o.Omitted == 0
}

// ValidateContext reads the answer that Read chose once more, into v, and has call
// run its ValidateContext methods. It adds what they find to o.
func (c *Contract) ValidateContext(o *Outcome, v reflect.Value, call decode.ContextCaller) {
	answer, locate := c.answerOf(&o.Verdict)
	input := answer.validator.decoderInput(answer.Settings, o.plainJSON())
	calls := &decode.ContextCalls{Call: call}
	if !o.fits() {
		invalid := newIssueTree(o.Issues, input.respelled)
		calls.Invalid = func(loc []any) bool { return invalid.find(locate(loc)) >= 0 }
	}
	container := answer.container
	opts := container.decodeOptions(answer.Settings, input.mode)
	opts.NullIsAbsent = o.nullIsAbsent
	into := reflect.New(container.node.Type).Elem()
	again := decode.ValueInContext(opts, calls, container.node, into, input.json)
	v.Set(into)
	again.Relocate(locate)
	switch {
	case again.Err != nil:
		o.Err = again.Err
	case !o.fits():
		o.Issues, o.Omitted = mergeIssues(o.Issues, again.Issues, input.respelled), again.Omitted
	case again.End == 0:
		o.Err = &decode.LimitError{Reason: prose.TooDeep(c.MaxDepth)}
	default:
		o.Issues, o.Omitted = again.Issues, again.Omitted
		// A method may have refused "" for an optional field.
		isDropped := func(r report.Repair) bool { return r.Kind == report.EmptyAsAbsent }
		if dropped := filter(again.Repairs, isDropped); len(dropped) > len(filter(o.Repairs, isDropped)) {
			o.Repairs = append(slices.DeleteFunc(o.Repairs, isDropped), dropped...)
		}
	}
}

func filter[E any](list []E, keep func(E) bool) []E {
	return slices.DeleteFunc(slices.Clone(list), func(e E) bool { return !keep(e) })
}

// Finder returns a function that takes a path in the value of o, and returns the place and
// the JSON that the model wrote for it.
func (c *Contract) Finder(o *Outcome) func(path string) (loc []any, input string) {
	_, locate := c.answerOf(&o.Verdict)
	paths := &report.Paths{JSON: o.plainJSON()}
	return func(path string) ([]any, string) {
		loc, input := paths.Find(path)
		return locate(loc), input
	}
}

// answerOf returns the contract that validated the plain JSON of v, and a
// function that turns a place in that JSON into one in what the model wrote.
func (c *Contract) answerOf(v *Verdict) (answer *Contract, locate func(loc []any) []any) {
	unwrapped := v.unwrapped
	if unwrapped == nil {
		return c, func(loc []any) []any { return loc }
	}
	if unwrapped.Choice >= 0 {
		c = c.choice(unwrapped.Choice)
	}
	return c, unwrapped.Locator()
}

// mergeIssues adds the issues from ValidateContext methods in second to first, in the
// order of the fields. The first reading has issues that the second lacks: those
// of earlier steps, and those of a container in which a method then failed.
func mergeIssues(first, second []report.Issue, foldKeys bool) []report.Issue {
	known, failed := newIssueTree(first, foldKeys), newIssueTree(filter(second, decode.FromContext), foldKeys)
	// The issues that both readings have show where the new ones belong.
	position := map[int]int{}
	for i, issue := range slices.Backward(first) {
		position[known.find(issue.Loc)] = i
	}
	shared := map[int]bool{}
	for _, issue := range second {
		if !decode.FromContext(issue) {
			shared[known.find(issue.Loc)] = true
		}
	}
	var merged []report.Issue
	next, seen, added := 0, -1, 0
	for _, issue := range second {
		if !decode.FromContext(issue) {
			if i, ok := position[known.find(issue.Loc)]; ok {
				seen = max(seen, i)
			}
			continue
		}
		for ; next < len(first); next++ {
			loc := first[next].Loc
			holder := failed.find(loc)
			// An issue of a container comes after those of the methods inside it.
			holdsLaterFailure := holder >= 0 && failed.last[holder] >= added
			if next > seen && (shared[known.find(loc)] || holdsLaterFailure) {
				break
			}
			merged = append(merged, first[next])
		}
		merged = append(merged, issue)
		added++
	}
	return append(merged, first[next:]...)
}

// An issueTree has a numbered node for the place of each of some issues, and for each
// container around such a place. The root is node 0.
type issueTree struct {
	children map[treeEdge]int
	last     []int // for each node, the index of the last issue at it or below it
	foldKeys bool  // keys match in any spelling
}

// A treeEdge leads from a node to its child at a key or an index.
type treeEdge struct {
	parent int
	step   any
}

func newIssueTree(issues []report.Issue, foldKeys bool) *issueTree {
	t := &issueTree{children: map[treeEdge]int{}, last: []int{len(issues) - 1}, foldKeys: foldKeys}
	for i, issue := range issues {
		node := 0
		for _, step := range issue.Loc {
			edge := t.edge(node, step)
			if node = t.children[edge]; node == 0 {
				node, t.last = len(t.last), append(t.last, i)
				t.children[edge] = node
			}
			t.last[node] = i
		}
	}
	return t
}

func (t *issueTree) edge(parent int, step any) treeEdge {
	if key, ok := step.(string); ok && t.foldKeys {
		step = coerce.Fold(key)
	}
	return treeEdge{parent, step}
}

// find returns the node for loc, or -1 if no issue is at loc or below it.
func (t *issueTree) find(loc []any) int {
	node := 0
	for _, step := range loc {
		if node = t.children[t.edge(node, step)]; node == 0 {
			return -1
		}
	}
	return node
}
