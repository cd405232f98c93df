package extract

import (
	"errors"
	"math"
	"slices"

	"github.com/structout/structout/extract/internal/layout"
)

// This file finds the line of each item. A model's number may be off by one, so it is
// compared with the lines next to it: which has the item's words, and which looks like
// the lines where other items start. Content only moves an item, and never drops one.

var errMisplaced = errors.New("the model gave an item near this line, and it is not clear where that starts")

// A placer places the entries of one reply.
type placer struct {
	*reading
	req     *request
	entries []*entry
	byLabel map[int]int
	// claims counts the entries that have each line's number.
	claims map[int]int
	// starts has the lines where the entries were placed.
	starts map[int]bool
	// quotedHeadings has the lines that an entry has quoted from below, and that belong to no item.
	quotedHeadings map[int]bool
}

// newPlacer parses the reply to req, and counts the numbers that it gave.
func (r *reading) newPlacer(req *request) *placer {
	p := &placer{reading: r, req: req, byLabel: map[int]int{}, claims: map[int]int{}, starts: map[int]bool{}, quotedHeadings: map[int]bool{}}
	for _, i := range r.start {
		p.byLabel[r.doc.Lines[i].Label] = i
	}
	for i := range req.shown {
		p.byLabel[r.doc.Lines[i].Label] = i
	}
	for _, json := range req.answer.Items {
		e := r.items.parseEntry(string(json))
		e.request = req
		p.entries = append(p.entries, e)
	}
	last, shift := noLine, p.shift()
	for _, e := range p.entries {
		if e.label != noLabel {
			e.label += shift
		}
		if i, isShown := p.byLabel[e.label]; isShown {
			e.claimed = i
			p.claims[i]++
		}
		if req.shown[e.claimed] {
			last = max(last, e.claimed)
		}
	}
	for _, i := range r.filled(req.read) {
		if line := &r.doc.Lines[i]; i <= last {
			for _, class := range [...]*class{r.census.shape(line), r.census.template(line)} {
				class.seen++
				class.numbered += min(p.claims[i], 1)
			}
		}
	}
	return p
}

// shift returns what to add to the numbers of a reply that has all of them off by one,
// or else 0. The rows that words can place then speak for those that they cannot.
func (p *placer) shift() int {
	const minVotes, minRatio = 3, 10
	given := map[int]bool{}
	for _, e := range p.entries {
		given[e.label] = true
	}
	votes, objections := map[int]int{}, map[int]int{}
	for _, e := range p.entries {
		claimed, isShown := p.byLabel[e.label]
		if !isShown {
			continue
		}
		words := e.words()
		own := words.In(p.wordsOf(claimed))
		supportAt := func(step int) layout.Words {
			if i, isShown := p.byLabel[e.label+step]; isShown {
				return words.In(p.wordsOf(i))
			}
			return nil
		}
		for _, step := range [...]int{-1, 1} {
			other := supportAt(step)
			// A line whose number was not given may be the body of the item, or its
			// heading. But no item starts on a blank line.
			mayStartThere := given[e.label+step] || (p.doc.Lines[claimed].Blank && len(other) > len(supportAt(-step)))
			if other.Exceeds(own) && mayStartThere {
				votes[step]++
			} else if own.Adds(other) {
				objections[step]++
			}
		}
	}
	for _, step := range [...]int{-1, 1} {
		if votes[step] >= max(minVotes, minRatio*objections[step], votes[-step]) {
			return step
		}
	}
	return 0
}

// copiesIn returns how many copies of an item the words of a line can account for.
func copiesIn(item, line layout.Words) int {
	copies := math.MaxInt
	for _, word := range item {
		if count := line.Count(word.Key); count > 0 {
			copies = min(copies, count/int(word.Count))
		}
	}
	if copies == math.MaxInt {
		return 1
	}
	return max(copies, 1)
}

// wordsOf returns the words of line i, which may be noLine.
func (r *reading) wordsOf(i int) layout.Words {
	if i == noLine {
		return nil
	}
	return r.doc.Lines[i].Words
}

// numberRate returns the share of the lines like line i whose number the replies gave.
func (r *reading) numberRate(i int) float64 {
	const minSeen = 12
	if template := r.census.template(&r.doc.Lines[i]); template.seen >= minSeen {
		return template.numberRate()
	}
	return r.census.shape(&r.doc.Lines[i]).numberRate()
}

// neighbours returns the lines with text whose numbers are next to the entry's.
func (p *placer) neighbours(e *entry) (lines []int) {
	for _, label := range [...]int{e.label - 1, e.label + 1} {
		if i, isShown := p.byLabel[label]; isShown && !p.doc.Lines[i].Blank {
			lines = append(lines, i)
		}
	}
	return lines
}

// place sets the line of each entry.
func (p *placer) place() {
	words := make([]layout.Words, len(p.entries))
	placed, previous := map[int]int{}, noLine
	for n, e := range p.entries {
		words[n] = e.words()
		e.line = p.lineByWords(n, previous)
		placed[e.line]++
		previous = e.line
	}
	for n, e := range p.entries {
		if p.wasMovedInVain(e, words[n], placed) && !p.hasLeftItsHeading(n) {
			placed[e.line]--
			e.line = e.claimed
			placed[e.line]++
		}
	}
	// Among lines that are the same, words cannot tell. An item that would be a second
	// copy, or would be dropped as context, takes the place next to it that nothing has.
	type copyKey struct {
		json string
		line int
	}
	copies := map[copyKey]int{}
	for n, e := range p.entries {
		if e.line == noLine {
			continue
		}
		copies[copyKey{e.json, e.line}]++
		if p.req.shown[e.line] && copies[copyKey{e.json, e.line}] <= copiesIn(words[n], p.wordsOf(e.line)) {
			continue
		}
		own := words[n].In(p.wordsOf(e.line))
		for _, i := range p.neighbours(e) {
			if !p.req.shown[i] || placed[i] > 0 || !own.Equal(words[n].In(p.wordsOf(i))) {
				continue
			}
			if hasWholeLine := len(own) == len(p.wordsOf(e.line)); hasWholeLine && len(p.wordsOf(i)) > len(own) {
				continue // line i only has those words among others
			}
			if len(own) > 0 {
				copies[copyKey{e.json, e.line}]--
				e.line = i
				placed[i]++
				break
			}
			if !p.req.shown[e.line] && len(words[n]) > 0 && p.numberRate(i) >= usually {
				p.lines[i].doubt, p.lines[i].otherwise = errMisplaced, i
			}
		}
	}
	for _, e := range p.entries {
		p.starts[e.line] = true
		if p.req.shown[e.claimed] && !p.req.shown[e.line] {
			s := &p.lines[e.claimed]
			s.doubt, s.otherwise, s.doubtedItem = errMisplaced, e.line, e.json
		}
	}
}

// wasMovedInVain reports whether an entry has left a row with no item, for a line
// that only lent it words: a heading, or a row with a cell that is carried down.
func (p *placer) wasMovedInVain(e *entry, words layout.Words, placed map[int]int) bool {
	if e.line == e.claimed || placed[e.claimed] > 0 || !p.req.shown[e.claimed] || p.numberRate(e.claimed) < usually {
		return false
	}
	own, other := words.In(p.wordsOf(e.claimed)), words.In(p.wordsOf(e.line))
	const maxHeadingWords = 3
	isHeading := e.line < e.claimed && p.numberRate(e.line) < rarely && len(other) <= maxHeadingWords && len(own) == 0
	return isHeading || (placed[e.line] > 1 && !other.Exceeds(own))
}

// hasLeftItsHeading reports whether entry n had the number of its heading, and has most words of the line below.
func (p *placer) hasLeftItsHeading(n int) bool {
	e := p.entries[n]
	return e.line > e.claimed && hasMostOf(e.words(), p.wordsOf(e.line)) && p.isHeadingOf(e.claimed, n)
}

// isHeadingOf reports whether entry n has only such words of line i as a heading gives to all items below it.
func (p *placer) isHeadingOf(i, n int) bool {
	e := p.entries[n]
	taken := e.words().In(p.wordsOf(i))
	if len(taken) == 0 {
		return false
	}
	if slices.ContainsFunc(p.lines[i].gives, func(h heading) bool { return !taken.Adds(h.words) }) {
		return p.hasNoItem(i)
	}
	// A later entry has the same field with those words, though no line at its own place has them.
	const witnesses = 2
	return slices.ContainsFunc(p.entries[n+1:min(n+1+witnesses, len(p.entries))], func(later *entry) bool {
		if later.claimed <= i+1 || taken.Adds(later.words()) {
			return false
		}
		if slices.ContainsFunc(append(p.neighbours(later), later.claimed), func(near int) bool { return !taken.Adds(p.wordsOf(near)) }) {
			return false
		}
		return slices.ContainsFunc(e.fields(), func(f field) bool { return later.field(f.name) == f && !taken.Adds(f.words()) })
	})
}

// lineByWords returns the line where entry n starts. previous is that of the entry before it.
func (p *placer) lineByWords(n, previous int) int {
	e := p.entries[n]
	words := e.words()
	best, isBlank := e.claimed, e.claimed == noLine || p.doc.Lines[e.claimed].Blank
	if !isBlank && p.isHeadingOf(e.claimed, n) {
		// A heading has no more claim than an empty line, if the item has most of a line next to it.
		isBlank = slices.ContainsFunc(p.neighbours(e), func(i int) bool {
			return hasMostOf(words, p.wordsOf(i)) && words.In(p.wordsOf(i)).Adds(p.wordsOf(e.claimed))
		})
	}
	own := words.In(p.wordsOf(e.claimed))
	var bestSupport layout.Words
	for _, i := range p.neighbours(e) {
		other := words.In(p.wordsOf(i))
		if !isBlank && (!p.isBetter(e, i, own, other, len(words), previous) || p.isHeadingOf(i, n)) {
			continue
		}
		if best == e.claimed || p.prefersLower(best, i, bestSupport, other, previous) {
			best, bestSupport = i, other
		}
	}
	return best
}

// Lines of a shape start items usually or rarely, from these shares on.
const usually, rarely = 0.5, 0.25

// isBetter reports whether an entry starts at line i, not at the one that it claims.
// own and other are those of its words that the two have, and size is the number of its words.
func (p *placer) isBetter(e *entry, i int, own, other layout.Words, size, previous int) bool {
	claimedRate, rate := p.numberRate(e.claimed), p.numberRate(i)
	if claimedRate < rarely && rate >= usually && p.claims[i] == 0 && other.Adds(own) {
		return true // the item has several lines, or takes words from a heading
	}
	isAlike := p.doc.Lines[i].Shape == p.doc.Lines[e.claimed].Shape
	const nearlyAlways = 0.75
	isRow := i < e.claimed || p.claims[i] > 0 || rate >= nearlyAlways
	coverage, ownCoverage := share(len(other), len(p.wordsOf(i))), share(len(own), len(p.wordsOf(e.claimed)))
	// The number may be that of the item's second line, or of the last line of the item above.
	const minNewWords, minLongLine = 3, 5
	isUnclaimedStart := p.claims[i] == 0 && rate >= rarely && hasMostOf(other, p.wordsOf(i)) && len(other)-len(other.In(own)) >= minNewWords
	claimsOtherText := ownCoverage < 0.5 && len(p.wordsOf(e.claimed)) >= minLongLine
	if isUnclaimedStart && !isAlike && (i < e.claimed || claimsOtherText) {
		return true
	}
	matchesByChance := len(own) > 0 && ownCoverage < 0.5
	fillsOnlyThatLine := coverage == 1 && ownCoverage < 1 && len(other) >= len(own)
	if isAlike && (isRow || matchesByChance) && fillsOnlyThatLine {
		return true // however short that line is, the item has all of it
	}
	if len(other) < 2 && 2*len(other) < size {
		return false // one word may match by chance
	}
	if other.Exceeds(own) {
		// The first line of an item may be a label, with the values below it.
		const minSeen = 3
		isBody := i > e.claimed && claimedRate >= usually && rate < rarely && p.census.shape(&p.doc.Lines[i]).seen >= minSeen
		return !isBody || !p.req.shown[e.claimed] || previous == e.claimed
	}
	return ((isAlike && isRow) || rate >= nearlyAlways) && len(other) > len(own) && coverage > ownCoverage
}

// prefersLower chooses between the lines above and below a number that is wrong.
func (p *placer) prefersLower(upper, lower int, above, below layout.Words, previous int) bool {
	switch difference := p.numberRate(lower) - p.numberRate(upper); {
	case above.Exceeds(below) || below.Exceeds(above):
		return len(below) > len(above)
	case math.Abs(difference) >= usually:
		return difference > 0
	case len(above) != len(below):
		return len(below) > len(above)
	case previous == upper || p.claims[upper] > 0:
		return true
	}
	return !p.req.shown[upper] && p.req.shown[lower] && p.claims[lower] == 0
}
