package extract

import (
	"errors"
	"slices"

	"github.com/structout/structout/extract/internal/layout"
)

// This file learns from the replies which lines are headings. The layout picks the
// context of a piece by how lines look, and so can miss a heading that looks like a row.
// But a line with no item whose words turn up in the items below it is a heading, however
// it looks. It is shown with every later request for the lines under it, and an item that
// was read without it, and lacks its words, is read again.

// maxHeadingRereads bounds the times that a line is read again for its headings.
const maxHeadingRereads = 8

var errNoHeading = errors.New("the item here could not be read together with its heading")

// A heading is a line from which items take the value of one of their fields.
type heading struct {
	line int
	// firstItem is the line of the first item under it.
	firstItem int
	// field is as that item has it. Of its fieldWords, words are those that the line has.
	field             field
	fieldWords, words layout.Words
}

// A headingTrail is what is known of the headings at some place in the document.
type headingTrail struct {
	// inEffect is shared between lines, and never changed in place.
	inEffect []heading
	// last is the nearest accepted item above, or nil, and lastLacked says that it lacked a heading.
	last       *entry
	lastLacked bool
}

// reviewHeadings gives each open line its headings, and has the items read again that lack one.
func (r *reading) reviewHeadings() {
	trail := r.settledTrail
	r.reviewed = r.planned
	for i := r.settled; i < r.planned; i++ {
		s := &r.lines[i]
		if r.follow(&trail, i) {
			r.rereadWithHeading(i)
		}
		s.headings = trail.inEffect
	}
}

// rereadWithHeading throws away the items of line i, which is a gap unless they come again.
func (r *reading) rereadWithHeading(i int) {
	s := &r.lines[i]
	s.doubt, s.otherwise = errNoHeading, i
	// An item may be misnumbered, so a line next to it that has its words is read again too.
	for _, n := range [...]int{r.doc.Next(i, 1), r.doc.Next(i, -1)} {
		isOpen := n >= r.settled && n < r.planned && r.hasNoItem(n)
		if isOpen && hasMostOf(s.words(), r.wordsOf(n)) {
			r.lines[n].unread, r.lines[n].gives, s.otherwise = true, nil, n
		}
	}
	r.lackedHeading++
	r.change(i, func() { s.entries = nil })
	r.reread(i)
	if s.err == nil && s.rereads > maxHeadingRereads {
		s.err = errNoHeading
	}
}

// follow moves the trail on to line i, and reports whether the items there lack a heading.
func (r *reading) follow(trail *headingTrail, i int) (lacks bool) {
	entries := r.lines[i].entries
	n := slices.IndexFunc(entries, func(e *entry) bool { return e.rejection == nil })
	if n < 0 {
		for _, h := range r.lines[i].gives {
			trail.add(h)
		}
		return false
	}
	e := entries[n]
	r.lines[i].gives = nil
	for _, h := range r.newHeadings(e, trail.last) {
		r.lines[h.line].gives = append(r.lines[h.line].gives, h)
		trail.add(h)
	}
	for _, h := range trail.inEffect {
		if own := e.field(h.field.name); own.json == h.field.json || !h.words.Adds(own.words()) {
			continue
		}
		// If the item above had the words from the same reply, the model meant to change them.
		wasUsed := trail.last != nil && trail.last.line > h.line
		isMeant := r.wasShown(e, h.line) || (wasUsed && e.request == trail.last.request && !trail.lastLacked)
		// The words of a single item may match by chance.
		isSure := (wasUsed && trail.last.line > h.firstItem) || r.doc.Lines[h.line].Shape == r.doc.Lines[i].Shape
		if isSure && !isMeant {
			lacks = true
		} else {
			trail.inEffect = slices.DeleteFunc(slices.Clone(trail.inEffect), func(other heading) bool { return other.line == h.line })
		}
	}
	trail.last, trail.lastLacked = e, lacks
	return lacks
}

// add puts h in effect. It ends the headings whose words its field no longer has.
func (t *headingTrail) add(h heading) {
	const maxInEffect = 12
	kept := slices.DeleteFunc(slices.Clone(t.inEffect), func(old heading) bool {
		return old.field.name == h.field.name && old.words.Adds(h.fieldWords)
	})
	t.inEffect = append(kept[max(len(kept)+1-maxInEffect, 0):], h)
}

// newHeadings returns the lines between the item last, which may be nil, and e that have
// given e a word which neither its own line nor that item has, and are not yet known as headings.
func (r *reading) newHeadings(e, last *entry) (found []heading) {
	const maxDistance = 60
	top := max(e.line-maxDistance, 0)
	if last != nil {
		top = max(top, last.line+1)
	}
	own := r.doc.Lines[e.line].Words
	var explained layout.Words // by nearer lines
	for i := e.line - 1; i >= top; i-- {
		line := &r.doc.Lines[i]
		for _, h := range r.lines[i].gives {
			explained = explained.Union(h.words)
		}
		if r.lines[i].gives != nil || r.lines[i].unread || !r.wasShown(e, i) {
			continue
		}
		// An item may have its own words twice, as in a quote. A row that shares them has lent it none.
		mayBeSkippedRow := line.Shape == r.doc.Lines[e.line].Shape && hasMostOf(own, line.Words)
		borrowed := slices.DeleteFunc(e.words().In(line.Words), func(word layout.Word) bool {
			ownCount := own.Count(word.Key)
			return int(word.Count) <= ownCount || (mayBeSkippedRow && ownCount > 0) || explained.Count(word.Key) > 0
		})
		if len(borrowed) == 0 || (last != nil && hasMostOf(last.words(), line.Words)) {
			continue
		}
		for _, f := range e.fields() {
			var before field
			if last != nil {
				before = last.field(f.name)
			}
			if f.json == before.json {
				continue
			}
			if words := f.words(); borrowed.In(words).Adds(before.words()) {
				found = append(found, heading{line: i, firstItem: e.line, field: f, fieldWords: words, words: words.In(line.Words)})
				explained = explained.Union(borrowed)
			}
		}
	}
	return found
}

// wasShown reports whether the request that gave e showed line i.
func (r *reading) wasShown(e *entry, i int) bool {
	_, isShown := e.request.shown[i]
	return isShown || slices.Contains(r.start, i)
}

// isHeading reports whether the items below line i have taken at least a third of its words.
func (r *reading) isHeading(i int) bool { return r.shareTaken(i) >= 1.0/3 }

// shareTaken returns the share of the words of line i that the items below it have taken.
func (r *reading) shareTaken(i int) float64 {
	taken := 0
	for _, h := range r.lines[i].gives {
		taken += len(h.words)
	}
	return share(taken, len(r.doc.Lines[i].Words))
}

// headingsAbove returns the lines that the replies have shown to bear on line first, and
// those just above it that have no item, and so may be headings that no item has used yet.
func (r *reading) headingsAbove(first int) (lines []int) {
	const maxWithoutItem = 4
	if r.lackedHeading == 0 && r.lines[first].asks == 0 {
		return nil // the layout has found them all so far
	}
	fits := func(i int) bool { return len(r.doc.Lines[i].Text) <= r.limits.contextBytes/10 }
	for _, h := range r.lines[min(first, r.reviewed-1)].headings {
		// A long line is less likely to be a heading. If it is one, its items will be seen to lack it.
		if fits(h.line) || r.lines[first].rereads > 0 {
			lines = append(lines, h.line)
		}
	}
	above := first
	for range maxWithoutItem {
		if above = r.doc.Next(above, -1); above < 0 || r.hasItems(above) || !fits(above) || !r.isUnclaimedRow(above) {
			break
		}
		lines = append(lines, above)
	}
	return lines
}
