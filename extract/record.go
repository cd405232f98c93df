package extract

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/extract/internal/layout"
)

const (
	// minRejections allows an item three re-prompts, as a run has by default. It gets
	// more, up to maxRejections, while it has to share them with other items.
	minRejections, maxRejections = 4, 32
	// maxFailures is the number of requests in a row that may fail before the rest is given up.
	maxFailures = 64
	// maxLineFailures is the number of requests for one line alone that may fail.
	maxLineFailures = 3
	// maxOverruns is how often an item is shown more of the lines below it.
	maxOverruns = 5
	// maxItemLines is how far below its start the lines of an item are looked for.
	maxItemLines = 12
)

var (
	errCutOff  = fmt.Errorf("%w: the items of one line do not fit a reply; raise MaxTokens", structout.ErrTokenLimit)
	errTooLong = errors.New("the item runs on over more lines than a request can show")
	errNoLines = errors.New("the model gave items without the numbers of their lines")
)

// record takes in the outcomes of a round. Its error ends the reading.
func (r *reading) record(ctx context.Context, round []*request) error {
	var placers []*placer
	var lastFailure error
	for _, req := range round {
		for _, i := range req.read {
			r.lines[i].queued = false
			r.lines[i].asks++
		}
		switch {
		case !req.ended:
			r.markUnread(req.read)
		case req.err != nil:
			lastFailure = req.err
			r.recordFailure(req, req.err)
		default:
			placers = append(placers, r.newPlacer(req))
		}
	}
	fitted := 0 // the longest answer that was cut off, as far as it got
	for n, p := range placers {
		size, err := r.recordReply(ctx, p)
		if err != nil {
			for _, unchecked := range placers[n+1:] {
				r.markUnread(unchecked.req.read)
			}
			return err
		}
		p.req.answer, p.req.glanced = answer{}, nil
		fitted, placers[n] = max(fitted, size), nil
	}
	if fitted > 0 {
		r.limits.answerBytes = min(r.limits.answerBytes, max(fitted-fitted/10, r.limits.answerBytes/8))
	} else if r.failures == 0 {
		r.limits.answerBytes = min(r.limits.answerBytes+r.limits.answerBytes/4+1, r.limits.maxAnswerBytes())
	}
	if r.failures >= maxFailures && lastFailure != nil {
		return fmt.Errorf("%d requests in a row failed: %w", r.failures, lastFailure)
	}
	return nil
}

// markUnread has those lines asked for again that no reply has given items.
func (r *reading) markUnread(lines []int) {
	for _, i := range r.filled(lines) {
		if s := &r.lines[i]; len(s.entries) == 0 {
			s.unread = true
		}
	}
}

// recordFailure makes smaller requests of one that failed, or gives up its lines.
func (r *reading) recordFailure(req *request, err error) {
	r.failures++
	filled := r.filled(req.read)
	tooLong := errors.Is(err, chat.ErrContextLength)
	isSmall := len(filled) == 1 || (req.readBytes <= minReadBytes && req.read[len(req.read)-1]-req.read[0] < len(req.read))
	canShrink := !isSmall || req.limits.contextBytes > minContextBytes
	showsMore := slices.ContainsFunc(filled, func(i int) bool { return r.lines[i].overruns > 0 })
	switch first := &r.lines[filled[0]]; {
	case tooLong && len(filled) == 1 && first.reach > minContextBytes/2:
		first.reach = first.reach * 2 / 3
	case tooLong && canShrink && !showsMore:
		// Only the first of these failures counts, since they end as the limits fall.
		r.failures = max(r.failures-1, 1)
		if isSmall {
			r.limits.contextBytes = min(r.limits.contextBytes, max(req.limits.contextBytes*3/4, minContextBytes))
		} else {
			r.limits.shownBytes = min(r.limits.shownBytes, min(req.shownBytes, req.limits.shownBytes)*2/3)
		}
	case len(filled) > 1 && !req.unfinished:
		middle := slices.Index(req.read, filled[len(filled)/2])
		r.halves = append(r.halves, req.read[:middle], req.read[middle:])
		for _, i := range req.read {
			r.lines[i].queued = true
		}
	case !req.unfinished && !tooLong && first.failures < maxLineFailures-1:
		first.failures++
		first.queued, r.halves = true, append(r.halves, filled)
	default:
		for _, i := range filled {
			r.lines[i].err = err
		}
	}
}

// recordReply takes in one reply. If that broke off, it returns the size of what it held.
func (r *reading) recordReply(ctx context.Context, p *placer) (fitted int, err error) {
	p.place()
	req, lines := p.req, r.filled(p.req.read)
	byLine, unsure := map[int][]*entry{}, map[int]bool{}
	// An entry with no line may be for any line between the entries around it.
	last, hasStray := noLine, false
	for _, e := range p.entries {
		if e.line == noLine {
			unsure[last], hasStray = true, true
		} else if req.shown[e.line] && !r.doc.Lines[e.line].Blank {
			byLine[e.line], last = append(byLine[e.line], e), max(last, e.line)
		} else if req.shown[e.line] {
			unsure[last], hasStray = true, true
		}
	}
	// A reply that broke off in the context below has dealt with all the lines to read.
	reachedEnd := slices.ContainsFunc(p.entries, func(e *entry) bool { return e.line > lines[len(lines)-1] })
	brokeOff := len(p.entries) > 0 && p.entries[len(p.entries)-1].isBreak() && !reachedEnd
	lastIsOpen := brokeOff && last != noLine && r.mayHaveMore(last, byLine)

	r.census.longestList = max(r.census.longestList, len(p.entries))
	if len(byLine) == 0 {
		r.noteEmptyReply(lines)
	}

	above, distance := noLine, 0
	var aboveWords layout.Words
	for _, i := range lines {
		line, s := &r.doc.Lines[i], &r.lines[i]
		if brokeOff && i <= last {
			fitted += r.answerBytes(i)
		}
		if byLine[i] != nil && req.glanced[i] {
			r.census.noteFound(s)
			s.unread, above, distance, aboveWords = true, i, 0, nil
			continue
		}
		if entries := byLine[i]; entries != nil {
			end := i
			for end+1 < len(r.lines) && end-i < maxItemLines && byLine[end+1] == nil && len(r.lines[end+1].entries) == 0 {
				end++
			}
			for _, e := range entries {
				e.end = end
			}
			passes, omissions := s.passes, s.omissions
			if err := r.recordEntries(ctx, p, i, entries); err != nil {
				r.markUnread(lines)
				return 0, err
			}
			s.endedList = i == last && !reachedEnd
			// A list that was closed within a line does not count against that line, unless it was the first.
			mayBeClosedHere := i == last && len(byLine) > 1 && r.census.closesEarly
			if mayBeClosedHere && r.hasRoomForItem(i) {
				s.passes, s.omissions = min(s.passes, passes), min(s.omissions, omissions)
			}
			if p.runsOn(i, entries[len(entries)-1], byLine) {
				if s.overruns++; s.overruns > maxOverruns {
					s.err = errTooLong
				}
				s.unread, s.reach = true, max(2*s.reach, maxContextBytes)
			}
			above, distance, aboveWords = i, 0, nil
			continue
		}
		if distance++; above != noLine && distance <= maxItemLines && i-above <= 2*maxItemLines {
			if aboveWords == nil {
				aboveWords = byLine[above][len(byLine[above])-1].words()
			}
			s.nearItem, s.continues = true, hasMostOf(aboveWords, p.wordsOf(i))
		}
		switch {
		case unsure[above]:
			s.unread = s.unread || len(s.entries) == 0
		case last != noLine && i > last:
			// The list may have been closed early, so this says nothing of the line.
			s.unread = s.unread && (len(s.entries) > 0 || s.rereads > 0)
		default:
			if last != noLine || s.passes > 0 {
				r.census.deny(line, stretch{req.number, above})
			}
			if len(s.entries) > 0 {
				s.omissions++
			}
			s.inEmptyReply = s.inEmptyReply || (last == noLine && s.passes == 0)
			r.change(i, func() { s.passes, s.unread = min(s.passes, maxPasses)+1, s.unread && len(s.entries) > 0 })
		}
	}
	hasAccepted := slices.ContainsFunc(lines, func(i int) bool { return byLine[i] != nil && r.lines[i].rejection() == nil })
	for _, i := range lines {
		r.lines[i].hadLastWord = len(byLine) == 0 || (byLine[i] != nil && !hasAccepted)
	}
	if lastIsOpen {
		r.lines[last].unread = true
	}
	switch stuck := len(byLine) == 0 || (lastIsOpen && len(byLine) == 1); {
	case brokeOff && stuck:
		r.recordFailure(req, errCutOff)
	case hasStray && stuck && !reachedEnd:
		r.recordFailure(req, errNoLines)
	default:
		r.failures = 0
	}
	return fitted, nil
}

// noteEmptyReply has the first rows among lines stand for all that no reply had dealt with before.
func (r *reading) noteEmptyReply(lines []int) {
	const sampleRows = 8
	rows := slices.DeleteFunc(slices.Clone(lines), func(i int) bool { return r.lines[i].passes > 0 || !r.doc.IsRow(i) })
	if len(rows) < sampleRows {
		return
	}
	for _, i := range rows[:sampleRows] {
		r.lines[i].standsForEmptyReply = true
	}
	if r.firstEmptyRowsEnd == 0 {
		r.firstEmptyRowsEnd = rows[sampleRows-1] + 1
	}
}

func hasMostOf(item, line layout.Words) bool { return 3*len(item.In(line)) >= 2*len(line) }

// runsOn reports whether the item at line i takes words from the last lines that were
// shown below it, with no start of another between. It may then have more lines.
func (p *placer) runsOn(i int, e *entry, byLine map[int][]*entry) bool {
	var below []int
	for {
		if i = p.doc.Next(i, 1); i < 0 || byLine[i] != nil {
			return false
		}
		isRead, isShown := p.req.shown[i]
		if !isShown {
			break
		}
		if !isRead && (len(p.lines[i].entries) > 0 || p.numberRate(i) >= usually) {
			return false
		}
		below = append(below, i)
	}
	words := e.words()
	const lastLines = 3
	return len(below) > 0 && !slices.ContainsFunc(below[max(len(below)-lastLines, 0):], func(n int) bool { return !hasMostOf(words, p.wordsOf(n)) })
}

// mayHaveMore reports whether the last line of a reply that broke off may have more items.
func (r *reading) mayHaveMore(last int, byLine map[int][]*entry) bool {
	const minAlike = 3
	shape := r.census.shape(&r.doc.Lines[last])
	for _, entries := range byLine {
		if len(entries) > 1 {
			return true
		}
	}
	return shape.items > shape.claimed || shape.numbered < minAlike
}

// change calls f, which changes the items or the passes of line i, and keeps the census true.
func (r *reading) change(i int, f func()) {
	r.census.count(&r.doc.Lines[i], &r.lines[i], -1)
	f()
	r.lines[i].hasUnusedNumber = r.hasItems(i) && hasNumberBeyond(r.doc.Lines[i].Words, &r.lines[i])
	r.census.count(&r.doc.Lines[i], &r.lines[i], 1)
}

// hasNumberBeyond reports whether line has a number that its items lack. Where there
// are several, each use of a number counts.
func hasNumberBeyond(line layout.Words, s *lineState) bool {
	used := s.words()
	return slices.ContainsFunc(line, func(word layout.Word) bool {
		if !word.IsNumber || word.IsGuess {
			return false
		}
		count := used.Count(word.Key)
		return count == 0 || (len(s.entries) > 1 && count < int(word.Count))
	})
}

// fitsBetter reports whether a has all the words that b has of line i, and more. Then b
// is a poorer reading of the line, or the item of another.
func (r *reading) fitsBetter(i int, a, b *entry) bool {
	words := r.doc.Lines[i].Words
	return r.lines[i].overruns == 0 && a.words().In(words).Exceeds(b.words().In(words))
}

// noteGiven remembers which words of line i its items and the new entries have, if those differ.
func (r *reading) noteGiven(i int, entries []*entry) {
	s := &r.lines[i]
	if len(s.entries) == 0 || slices.EqualFunc(s.entries, entries, func(a, b *entry) bool { return a.json == b.json }) {
		return
	}
	words := r.doc.Lines[i].Words
	for _, e := range slices.Concat(s.entries, entries) {
		s.given = s.given.Union(e.words().In(words))
	}
}

// recordEntries takes in the items that a reply gave for line i. If the line has some
// already, the fuller answer stands. Two of one length are paired by their order.
func (r *reading) recordEntries(ctx context.Context, p *placer, i int, entries []*entry) error {
	s, request := &r.lines[i], p.req.number
	old, wasOpen, hadUnusedNumber := s.entries, s.unread, s.hasUnusedNumber
	r.noteGiven(i, entries)
	// An item that was rejected may have been another line's, if lines like this have no more.
	const nearlyAll = 0.9
	fewer, _, _ := r.census.compare(&r.doc.Lines[i], len(entries)+1)
	if len(entries) < len(old) && s.rejection() != nil && s.omissions > 0 && fewer >= nearlyAll {
		old = nil
		r.change(i, func() { s.entries, wasOpen = nil, true })
	}
	for n, e := range entries {
		var earlier *entry
		if len(old) == len(entries) {
			earlier = old[n]
		}
		switch {
		case len(entries) < len(old):
		case earlier != nil && earlier.rejection == nil && (earlier.json == e.json || r.fitsBetter(i, earlier, e)):
			entries[n] = earlier
			if earlier.json == e.json {
				earlier.request = e.request // which may have shown more headings
			}
		default:
			if err := p.check(ctx, e, earlier); err != nil {
				s.unread = true
				return err
			}
			if e.rejection != nil && earlier != nil && earlier.rejection == nil && s.rejection() != nil {
				entries[n] = earlier
			}
		}
	}
	if len(entries) > len(old) && !wasOpen {
		r.census.noteFound(s)
	}
	r.change(i, func() {
		if len(entries) > len(old) {
			s.passes, s.grownBy = 0, request
		}
		if len(entries) >= len(old) {
			s.entries, s.request, s.omissions = entries, request, 0
		} else {
			s.omissions++
		}
		s.passes, s.unread = min(s.passes, maxPasses)+1, s.unread && s.overruns > 0 && s.omissions > 0
	})
	if hadUnusedNumber && !s.hasUnusedNumber && len(entries) > len(old) {
		r.census.completed++
	}
	if s.rejection() == nil {
		s.rejections = 0
	} else if len(entries) >= len(old) {
		s.rejections++
	}
	return nil
}
