package wire

import (
	"math"
	"sync"

	"github.com/structout/structout/internal/text/report"
)

// A pathNode is a value of the plain JSON, with the steps that lead to it in the reply.
// The nodes form a tree, which the undoer builds when errors have to be located.
type pathNode struct {
	steps    []any  // from its parent
	keyName  string // the member with its key, if it came as a pair
	children map[any]*pathNode
	// The last look-up. Many errors may lie under one long key, which is
	// slow to hash but quick to compare with itself.
	lastStep  any
	lastChild *pathNode
	// A long list mostly has few errors, so an item's children are made when one is
	// wanted. Until then, these are the item and its layout.
	deferred string
	layout   *Layout
}

// addChildren undoes written only to make the nodes below p. With defersItems, it stops at
// the items of the outermost lists.
func (p *pathNode) addChildren(written string, l *Layout, defersItems bool) {
	u := newUndoer(l, Settings{Repair: true, MaxDepth: math.MaxInt16}, nil)
	u.path, u.defersItems = p, defersItems
	u.Advance(written)
}

// deferItem takes an item of a list whose nodes are to be made later.
func (u *undoer) deferItem(item string) {
	u.path.deferred, u.path.layout = item, u.layout
	u.write("null")
}

// add makes a child at the key or index plain, which the reply has at the steps written.
func (p *pathNode) add(plain any, written ...any) *pathNode {
	child := &pathNode{steps: written}
	p.alias(plain, child)
	return child
}

// alias makes child the one at the key or index plain. It replaces another child only if
// the reply spelled it exactly so.
func (p *pathNode) alias(plain any, child *pathNode) {
	if p.children == nil {
		p.children = map[any]*pathNode{}
	}
	if p.children[plain] == nil || (child != nil && child.steps[0] == plain) {
		p.children[plain] = child
	}
}

// child returns the child at a key or an index of the plain JSON, or nil.
func (p *pathNode) child(step any) *pathNode {
	if item := p.deferred; item != "" {
		p.deferred = ""
		p.addChildren(item, p.layout, false)
	}
	if p.lastStep != step {
		p.lastChild = p.children[step]
	}
	p.lastStep = step
	return p.lastChild
}

// locator returns a function that maps a place in the plain JSON for written,
// which is at that place of a reply, to the place in the reply.
func locator(written string, l *Layout, at []any) func(loc []any) []any {
	root := &pathNode{steps: at}
	if l == nil {
		return root.find
	}
	build := sync.OnceFunc(func() { root.addChildren(written, l, true) })
	return func(loc []any) []any {
		build()
		return root.find(loc)
	}
}

// find maps loc, a place in the plain JSON below p, to the place in the reply.
func (p *pathNode) find(loc []any) []any {
	written := append(make([]any, 0, 2*len(loc)+1), p.steps...)
	for i, step := range loc {
		child := p.child(step)
		if child == nil {
			// A missing key, the name of a union's branch, or a value left as it was.
			written = append(written, step)
			continue
		}
		written, p = append(written, child.steps...), child
		if p.keyName != "" && i == len(loc)-2 && loc[i+1] == report.KeyLoc && p.children[report.KeyLoc] == nil {
			written[len(written)-1] = p.keyName
			break
		}
	}
	return written
}
