package extract

import (
	"fmt"
	"slices"

	"github.com/structout/structout/extract/internal/layout"
	"github.com/structout/structout/internal/text/quoting"
)

// This file judges where the quotes of an item stand. A heading or a footnote may be quoted
// from anywhere. The text of another item is in doubt: it may be a slip, or a cell that applies
// to the rows below it. So the model is asked, and the same item again is taken as meant,
// unless it quotes the whole of the other row.

// focusOn returns the focus for the quotes of e. earlier is the entry that it answers for, or nil.
func (p *placer) focusOn(e, earlier *entry) quoting.Focus {
	isRepeated := earlier != nil && earlier.quotesOtherItem && earlier.json == e.json
	check := func(start, end int) error {
		first, last := p.doc.LineAt(start), p.doc.LineAt(end-1)
		if isOwnLine := first <= e.line && e.line <= last; isOwnLine || p.quotedHeadings[first] {
			return nil
		}
		if !p.isOfOtherItem(first, e) {
			p.quotedHeadings[first] = first < e.line
			return nil
		}
		e.quotesOtherItem = true
		line, own := &p.doc.Lines[first], &p.doc.Lines[e.line]
		isWholeRow := p.startsItem(first) && !line.Words.Adds(layout.WordsOf(p.doc.Text[start:end]))
		isCarriedCell := first < e.line && line.FillsCellLeftEmptyBy(own)
		if !isWholeRow && (isRepeated || isCarriedCell) {
			return nil
		}
		return fmt.Errorf("the quote is from line %d, which belongs to another item; copy from the item at line %d", line.Label, own.Label)
	}
	return quoting.Focus{Start: p.doc.Lines[e.line].Offset, End: p.doc.Lines[e.end].End(), Check: check}
}

// startsItem reports whether this reply or an earlier one has an item at line i.
func (p *placer) startsItem(i int) bool { return p.starts[i] || p.hasItems(i) }

// isOfOtherItem reports whether line i starts another item than e, or is a later line of one.
func (p *placer) isOfOtherItem(i int, e *entry) bool {
	// No reply may have dealt with the lines below yet.
	mayStartItem := func(n int) bool {
		isNew := n > e.line && p.lines[n].passes == 0 && !p.req.shown[n] && !p.doc.Lines[n].Blank
		return p.startsItem(n) || (isNew && p.numberRate(n) >= usually)
	}
	if mayStartItem(i) {
		return true
	}
	start := i
	for start >= 0 && i-start <= maxItemLines && !mayStartItem(start) {
		start--
	}
	if start < 0 || i-start > maxItemLines || start == e.line || p.isHeading(i) {
		return false
	}
	// A line below the start of another item may be a heading too. It is not if e has such a line itself.
	return slices.ContainsFunc(p.doc.Lines[e.line+1:e.end+1], func(own layout.Line) bool { return own.HasLabelOf(&p.doc.Lines[i]) })
}
