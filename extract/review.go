package extract

import (
	"errors"
	"slices"
)

// This file decides which lines are asked for again.

const (
	// A template or a shape is taken to have no items after this many denials.
	templateDenials, shapeDenials = 5, 8
	// rowRate is the share of a shape with items from which its other lines look like rows.
	rowRate = 0.3
	// probesPerShape lines are asked for again as samples of a shape with few items or none.
	probesPerShape = 2
	// A sample costs its context too, so there is one for so many bytes of the document.
	bytesPerProbe = 40_000
	// fewPasses replies must pass over an unlikely line, once the model is known to leave things out.
	fewPasses = 4
	// passesForEmptyReply replies must pass over the first rows of a piece before it is taken to have no item.
	passesForEmptyReply = 6
	// twinDistance is how many lines apart two copies of one item may be placed.
	twinDistance = 2
	maxRereads   = 3
	// maxAsks ends every reading. It lets a model give the items of a piece one at a time.
	maxAsks = 1000
	// maxOmissions bounds the replies that leave out an item which they were to correct.
	maxOmissions = 10
)

var (
	errDoubled   = errors.New("the model gave an item more often than the lines here seem to have it")
	errUnsettled = errors.New("the model's answers for this line never came to an end")
)

// review returns the lines that must be asked for, in order, and gives up those that cannot be read.
func (r *reading) review() (open []int) {
	for i := r.settled; i < r.planned; i++ {
		if s := &r.lines[i]; len(s.entries) > 0 && s.err == nil && !s.queued {
			r.reviewCopies(i)
		}
	}
	r.reviewHeadings()
	for i := r.settled; i < r.planned; i++ {
		s := &r.lines[i]
		if r.doc.Lines[i].Blank || s.err != nil || s.queued {
			continue
		}
		r.dropMisplacedRejections(i)
		rejection := s.rejection()
		neverFits := s.rejections >= maxRejections || (s.rejections >= minRejections && s.hadLastWord)
		switch {
		case rejection != nil && (neverFits || s.omissions >= maxOmissions):
			s.err = rejection
		case s.unread && s.omissions >= maxOmissions:
			s.err = errUnsettled
		case rejection != nil, s.unread, r.mayLackItems(i):
			if s.asks < maxAsks {
				open = append(open, i)
			} else {
				s.err = errUnsettled
			}
		}
	}
	return open
}

// dropMisplacedRejections forgets the rejected items of line i if the model no longer
// gives them there, and they seem to belong to a line next to it. An item that is
// withdrawn from its own line stays rejected, and so becomes a gap.
func (r *reading) dropMisplacedRejections(i int) {
	const minOmissions = 3
	s, line := &r.lines[i], &r.doc.Lines[i]
	if s.rejection() == nil || s.omissions < minOmissions {
		return
	}
	neighbours := slices.DeleteFunc(r.around(i), func(n int) bool { return !r.hasItems(n) })
	isRow := r.numberRate(i) >= rarely && !r.isHeading(i)
	hasAccepted := slices.ContainsFunc(s.entries, func(e *entry) bool { return e.rejection == nil })
	isMisplaced := func(e *entry) bool {
		words := e.words()
		own := words.In(line.Words)
		return e.rejection != nil && slices.ContainsFunc(neighbours, func(n int) bool {
			there := words.In(r.doc.Lines[n].Words)
			fitsThere := len(there) > len(own) || !own.Adds(there)
			cameThere := r.lines[n].grownBy > s.grownBy
			isSurplus := hasAccepted && (fitsThere || cameThere)
			return !isRow || (fitsThere && cameThere) || isSurplus || n == e.claimed
		})
	}
	r.change(i, func() { s.entries = slices.DeleteFunc(s.entries, isMisplaced) })
}

// mayLackItems reports whether the replies so far leave it open that line i has a further item.
func (r *reading) mayLackItems(i int) bool {
	s, needed := &r.lines[i], max(r.passesNeeded(i), r.passesForThisLine(i))
	if len(s.entries) > 0 || !r.census.hasErred() {
		return int(s.passes) < needed
	}
	if s.inEmptyReply {
		needed = max(needed, fewPasses) // that list may have been closed before its first item
	}
	return int(s.passes) < needed || (needed >= fewPasses && !s.hadLastWord)
}

// passesNeeded returns how many replies must agree that line i has no further item.
func (r *reading) passesNeeded(i int) int {
	line, s := &r.doc.Lines[i], &r.lines[i]
	shape, forRow, modelSkips := r.census.shape(line), r.census.passesForRow(), r.census.skips > 0
	mayBeInSkippedTable := s.inEmptyReply && shape.claimRate() >= rowRate/3
	switch {
	case len(s.entries) > 0:
		if r.sharesItem(i) {
			return max(r.passesForMore(i), 2)
		}
		return r.passesForMore(i)
	case s.rereads > 0 && r.hasReadNeighbour(i) && !r.isUnclaimedRow(i):
		return 0
	case s.rereads > 0:
		return forRow
	case !r.census.hasErred() && r.shareTaken(i) >= 1:
		return 1 // it has no word that would be left for an item of its own
	case shape.claimRate() < rowRate && r.isInRunOfRows(i):
		return forRow
	case r.census.template(line).isDenied(templateDenials) && !r.isUnclaimedRow(i):
		// A task may tell rows apart by their numbers, which a template leaves out.
		if modelSkips && shape.claimed > 0 {
			return min(forRow, fewPasses)
		}
		return 0
	case r.census.looksLikeRow(line):
		// Where a task wants only some rows, most lines that look like them have no item.
		const many, minClaimed, nearlyAll = 50, 10, 0.85
		wantsOnlySome := shape.passed > many && shape.claimRate() < 0.7 && !r.census.hasWordOfRows(line, minClaimed, nearlyAll)
		isTitle := shape.claimed > many && r.standsApart(i)
		if !r.census.hasErred() && (wantsOnlySome || isTitle || r.isHeading(i)) {
			return 2
		}
		return forRow
	case s.continues && shape.claimed == 0, s.nearItem && shape.isDenied(shapeDenials):
		return 0
	case modelSkips && (shape.claimed > 0 || r.isAmongRows(i)):
		return forRow
	case modelSkips && !shape.isDenied(shapeDenials):
		return min(forRow, fewPasses)
	case s.passes > 0 && (r.isAmongRows(i) || (s.asks == 1 && (mayBeInSkippedTable || r.probe(i)))):
		return 2
	}
	return 1
}

// passesForMore is passesNeeded for a line with items. It may have fewer than it should.
func (r *reading) passesForMore(i int) int {
	const minAlike = 5
	_, more, alike := r.census.compare(&r.doc.Lines[i], len(r.lines[i].entries))
	switch {
	case r.census.several.claimed == 0:
		return 0
	case r.leavesNumberOver(i):
		return r.census.passesForRow()
	case r.census.skips == 0 && ((more < 1 && r.doc.Lines[i].Prose) || (alike < minAlike && r.isSentence(i))):
		return 0 // sentences differ too much for their numbers of items to say anything
	case more >= usually, r.census.skips > 0 && (more > 0 || alike < minAlike):
		return r.census.passesForRow()
	case alike < minAlike:
		return 2
	}
	return 0
}

// isSentence reports whether line i is prose, or its items take less than half of its words.
func (r *reading) isSentence(i int) bool {
	line := &r.doc.Lines[i]
	return line.Prose || 2*len(line.Words.In(r.lines[i].words())) < len(line.Words)
}

// isInRunOfRows reports whether the lines on both sides of line i have its shape and items.
func (r *reading) isInRunOfRows(i int) bool {
	around := r.around(i)
	return len(around) == 2*twinDistance && !slices.ContainsFunc(around, func(n int) bool {
		return !r.hasItems(n) || r.doc.Lines[n].Shape != r.doc.Lines[i].Shape
	})
}

// standsApart reports whether line i is set off as a title is: it has an empty line below
// it, and lacks the bullet or other mark with which the items around it start.
func (r *reading) standsApart(i int) bool {
	line := &r.doc.Lines[i]
	if i+1 == len(r.lines) || !r.doc.Lines[i+1].Blank {
		return false
	}
	rows := slices.DeleteFunc(r.around(i), func(n int) bool { return !r.hasItems(n) })
	return len(rows) > 0 && !slices.ContainsFunc(rows, func(n int) bool { return r.doc.Lines[n].Mark() == line.Mark() })
}

// isAmongRows reports whether line i, whose shape is not that of the rows, may be an odd one of them.
func (r *reading) isAmongRows(i int) bool {
	line, neighbours := &r.doc.Lines[i], 0
	if r.census.shape(line).isDenied(shapeDenials) {
		return false
	}
	for _, step := range [...]int{-1, 1} {
		if n := r.doc.Next(i, step); n >= 0 && len(r.lines[n].entries) > 0 {
			row := &r.doc.Lines[n]
			if r.census.shape(row).claimRate() < rowRate {
				continue
			}
			if neighbours++; 2*line.Numbers >= row.Numbers && 2*line.Fields >= row.Fields {
				return true
			}
		}
	}
	return neighbours == 2
}

// probe reports whether line i is asked for again as a sample of its shape. If it proves
// to have an item, so that the model skips, every line like it is asked for.
func (r *reading) probe(i int) bool {
	const manyLines, freeProbes = 12, 4
	line, s := &r.doc.Lines[i], &r.lines[i]
	shape := r.census.shape(line)
	if s.probed || shape.probes >= probesPerShape || shape.isDenied(shapeDenials) {
		return s.probed
	}
	mayBeTable := s.inEmptyReply && shape.passed >= manyLines
	if !mayBeTable {
		if line.Numbers == 0 || r.probes >= freeProbes+line.Offset/bytesPerProbe {
			return false
		}
		// Lines that are close share their context.
		if i-r.lastProbe > maxItemLines || i < r.lastProbe {
			r.probes++
		}
		r.lastProbe = i
	}
	s.probed = true
	shape.probes++
	return true
}

// passesForThisLine returns how many replies must agree that line i has no further item
// for a reason that the lines like it do not show, or else 0.
func (r *reading) passesForThisLine(i int) int {
	s := &r.lines[i]
	isSampleOfEmptyList := r.census.claimed == 0 && i < r.firstEmptyRowsEnd
	switch {
	case r.hasRoomForItem(i):
		return r.passesForCrowded(i)
	case r.mayBeClosedWithin(i):
		return fewPasses
	case r.hasItems(i) || s.passes == 0:
		return 0
	case s.standsForEmptyReply && (r.census.shape(&r.doc.Lines[i]).claimRateBesideItems() >= rarely || isSampleOfEmptyList):
		return passesForEmptyReply
	case r.sampleStretch(i):
		return 2
	}
	return 0
}

// sampleStretch reports whether line i is asked for again because a reply passed over a long
// stretch of lines, though others of its shape have items. A model may give the first rows
// and the last, and leave out the middle. The sample is long enough to hold a whole item.
func (r *reading) sampleStretch(i int) bool {
	line, s := &r.doc.Lines[i], &r.lines[i]
	shape := r.census.shape(line)
	mayBeRow := !s.nearItem && !line.Prose && shape.claimed > 0 && shape.claimRate() < rowRate
	hasRoom := shape.sampled < maxItemLines*(1+line.Offset/bytesPerProbe)
	if !s.sampled && s.passes == 1 && mayBeRow && hasRoom {
		s.sampled = true
		shape.sampled++
	}
	return s.sampled
}

// isUnclaimedRow reports whether line i, which has no item, looks like the lines that have.
func (r *reading) isUnclaimedRow(i int) bool {
	line := &r.doc.Lines[i]
	template := r.census.template(line)
	// The denials of one line, asked for again and again, say nothing of its template.
	isKnownToHaveNone := template.isDenied(templateDenials) && template.passed > 1
	return !line.Blank && !isKnownToHaveNone && r.census.looksLikeRow(line)
}

// hasReadNeighbour reports whether a line that was read again together with line i has an item.
func (r *reading) hasReadNeighbour(i int) bool {
	return r.lines[i].joined && slices.ContainsFunc(r.around(i), func(n int) bool {
		return r.lines[n].joined && len(r.lines[n].entries) > 0 && r.lines[n].rejection() == nil && r.doc.Lines[n].Shape != r.doc.Lines[i].Shape
	})
}

// near returns the lines within twinDistance above line i, or below it, nearest first.
func (r *reading) near(i, step int) (lines []int) {
	for range twinDistance {
		if i = r.doc.Next(i, step); i < 0 {
			break
		}
		lines = append(lines, i)
	}
	return lines
}

// around returns the lines within twinDistance of line i.
func (r *reading) around(i int) []int { return append(r.near(i, -1), r.near(i, 1)...) }

// sharesItem reports whether line i and another text near it got equal items from different
// replies. Words cannot tell whether both have it, so a second reply must.
func (r *reading) sharesItem(i int) bool {
	s := &r.lines[i]
	return slices.ContainsFunc(r.around(i), func(n int) bool {
		other := &r.lines[n]
		if other.grownBy == s.grownBy || r.doc.Lines[n].Text == r.doc.Lines[i].Text {
			return false
		}
		return slices.ContainsFunc(s.entries, func(e *entry) bool {
			return slices.ContainsFunc(other.entries, func(o *entry) bool { return o.json == e.json })
		})
	})
}

// reviewCopies looks for signs that an item of line i was given twice. No copy is
// dropped for its content: the lines are read again, in one request.
func (r *reading) reviewCopies(i int) {
	s := &r.lines[i]
	for _, above := range r.near(i, -1) {
		other := &r.lines[above]
		if len(other.entries) == 0 || other.request == s.request || !r.mayBeTwins(above, i) {
			continue
		}
		if above < r.settled || other.err != nil || other.queued || s.rereads >= maxRereads {
			s.err = errDoubled
			return
		}
		for n := above; n <= i; n++ {
			r.reread(n)
			r.lines[n].joined = true
		}
		return
	}
	if len(s.entries) == 1 {
		return
	}
	fewer, _, _ := r.census.compare(&r.doc.Lines[i], len(s.entries))
	neighbours := slices.DeleteFunc([]int{r.doc.Next(i, -1), r.doc.Next(i, 1)}, func(n int) bool { return n < 0 })
	// An item that was missing next door may have been here all along.
	tookNeighbours := slices.ContainsFunc(neighbours, func(n int) bool { return r.lines[n].recovered && r.lines[n].request > s.request })
	// A line that is the same should have as many items.
	outnumbers := slices.ContainsFunc(neighbours, func(n int) bool {
		others := len(r.lines[n].entries)
		return others > 0 && others < len(s.entries) && r.doc.Lines[n].Text == r.doc.Lines[i].Text
	})
	surplus := (outnumbers || fewer >= usually || r.isCrowded(i)) && r.hasSurplusCopy(i)
	isDoubled := surplus && (outnumbers || !r.mayBeNeighboursCopy(i))
	// A word that no item has may call for the copy, as in "2 x" or "twice".
	mayBeMeant := !outnumbers && r.doc.Lines[i].Words.Adds(s.words())
	switch {
	case surplus && s.rereads == 0, s.rereads < maxRereads && (isDoubled || (tookNeighbours && fewer >= usually)):
		r.reread(i)
	case isDoubled && !mayBeMeant:
		s.err = errDoubled
	}
}

// mayBeNeighboursCopy reports whether a line near line i has no item, and those of line i have most of its words.
func (r *reading) mayBeNeighboursCopy(i int) bool {
	words := r.lines[i].words()
	return slices.ContainsFunc(r.around(i), func(n int) bool { return r.hasNoItem(n) && hasMostOf(words, r.wordsOf(n)) })
}

// mayBeTwins reports whether two lines have equal items that their texts do not both account for.
func (r *reading) mayBeTwins(upper, lower int) bool {
	a, b := &r.doc.Lines[upper], &r.doc.Lines[lower]
	if a.Text == b.Text {
		return false
	}
	areCrowded := r.isCrowded(upper) && r.isCrowded(lower) // and so may well share an item
	wasWithdrawn := r.lines[upper].omissions > 0 || r.lines[lower].omissions > 0
	for _, e := range r.lines[lower].entries {
		words := e.words()
		differs := !words.In(a.Words).Equal(words.In(b.Words))
		for _, other := range r.lines[upper].entries {
			if e.rejection != nil || other.rejection != nil || (areCrowded && !differs) {
				continue
			}
			if other.json == e.json && (differs || wasWithdrawn || e.claimed == other.claimed) {
				return true
			}
			// An item of several lines may have been read further one time than the other.
			if otherWords := other.words(); a.Shape != b.Shape && differs && len(words.In(otherWords)) == min(len(words), len(otherWords)) {
				return true
			}
		}
	}
	return false
}

// hasSurplusCopy reports whether line i has an item more often than its text does.
func (r *reading) hasSurplusCopy(i int) bool {
	copies, words := map[string]int{}, r.doc.Lines[i].Words
	for _, e := range r.lines[i].entries {
		if copies[e.json]++; copies[e.json] > 1 && copies[e.json] > copiesIn(e.words(), words) {
			return true
		}
	}
	return false
}

// reread throws away the items of line i, and has it asked for again.
func (r *reading) reread(i int) {
	if s := &r.lines[i]; !r.doc.Lines[i].Blank && s.err == nil {
		r.change(i, func() { s.entries, s.passes, s.omissions, s.unread = nil, 0, 0, true })
		s.rereads++
	}
}
