// Package doubt decides whether a run must ask the model about an answer that
// fits. An answer is in doubt if reading it would drop or change something that may
// be meant. Package reply finds the doubts within one reply: unknown keys and
// damaged strings. This package adds the doubt between replies, which is that an
// answer has lost parts of a rejected one, and it knows which doubts are settled.
//
// A doubt is settled once the model has been asked, and has written the same again.
//
// Start at [History.Review]. draft.go turns an answer into a tree with its errors marked,
// and compare.go compares two such trees.
package doubt

import (
	"cmp"
	"slices"

	"github.com/structout/structout/internal/reply"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// An Answer is the reading of an output, or of the arguments of one call.
type Answer struct {
	Contract *reply.Contract
	Text     string
	Outcome  *reply.Outcome
	// Errors are those that the Outcome does not have, such as a Check's.
	Errors []report.Issue
	// Removed are the places in the last rejected answer of the items and the
	// scalars that corrections removed to make this one. They are not lost.
	Removed [][]any
}

// isWhole reports whether the answer is one whole value, with no other reading.
func (a Answer) isWhole() bool {
	if a.Outcome == nil {
		return false
	}
	value := a.Outcome.Value()
	return value.Inner != "" && !value.HasRival
}

func (a Answer) draft() *draft {
	d := newDraft(a.Contract, a.Outcome)
	d.markErrors(a.Errors)
	return d
}

// MayShrink reports whether a shorter answer than the rejected one would fit too,
// so that the model must be told to write all of it again. For several answers in
// one reply, it reports whether they are pieces of one.
func MayShrink(answers ...Answer) bool {
	drafts, merged := draftsOf(answers...)
	if len(answers) > 1 {
		return merged
	}
	return slices.ContainsFunc(drafts, func(d *draft) bool { return mayShrink(d.part, d.variant.Outline()) })
}

// History holds the answers that were rejected since the user last spoke, and the
// doubts that the model was asked about. The zero History is empty.
type History struct {
	// rounds has the drafts of each reply, the latest last. A draft leaves once a
	// later one has all its right parts.
	rounds []round
	asked  map[question]bool
}

// A round has the drafts of one reply. A later answer need match only one of them.
type round struct {
	drafts    []*draft
	listsOnly bool // only items can be lost, and not members
}

// A question identifies a doubt: what is in doubt, and where.
type question struct {
	problem, place string
	input          uint64
	// answer is the digest of the whole answer, for a doubt that the re-prompt counted
	// but did not show. Only that very answer settles it.
	answer uint64
}

// questionOf returns the question for a doubt about the value at the place at. It leaves
// out the forms around the value, since the same answer may come again in others.
func questionOf(doubt report.Issue, at []any) question {
	return question{problem: doubt.Type, place: report.FormatLoc(doubt.Loc[min(len(at), len(doubt.Loc)):]), input: jsontree.Digest(doubt.Input)}
}

// A Review is what a [History] makes of an answer.
type Review struct {
	// Doubts are those that the model must be asked about.
	Doubts []report.Issue
	// Lost says that parts of a rejected answer are gone, and that the model has not
	// confirmed it. It is set for an answer that does not fit too.
	Lost bool
	// Firm says that the answer holds only the parts that were wrong. It is never
	// accepted, however often it is sent.
	Firm bool

	at         []any  // the place of the value in the reply
	json       string // the value
	superseded []bool // for each round
}

// Review returns the doubts about a that are not settled. An Answer with no
// Outcome says that there is no value.
func (h *History) Review(a Answer) (r Review) {
	if a.Outcome != nil {
		value := a.Outcome.Value()
		r.at, r.json = value.At, value.Inner
	}
	var losses []report.Issue
	if len(h.rounds) > 0 && (a.Outcome == nil || a.isWhole()) {
		losses = h.findLosses(a, &r)
	}
	r.Doubts, r.Lost = losses, losses != nil
	if a.Outcome != nil && a.Outcome.Fits() {
		r.Doubts = slices.Concat(losses, h.open(a.Contract.Doubts(a.Outcome), &r))
	}
	return r
}

// open returns the doubts that the model has not been asked about.
func (h *History) open(doubts []report.Issue, r *Review) []report.Issue {
	if h.asked == nil || len(doubts) == 0 {
		return doubts
	}
	answer := r.digest()
	return slices.DeleteFunc(doubts, func(doubt report.Issue) bool {
		shown := questionOf(doubt, r.at)
		counted := shown
		counted.answer = answer
		return h.asked[shown] || h.asked[counted]
	})
}

func (r *Review) digest() uint64 { return jsontree.Digest(cmp.Or(r.json, "null")) }

// findLosses returns the open losses against the latest round that has any.
func (h *History) findLosses(a Answer, r *Review) (open []report.Issue) {
	now := &draft{part: part{mark: &mark{}}}
	if a.Outcome != nil {
		now = newDraft(a.Contract, a.Outcome)
	}
	r.superseded = make([]bool, len(h.rounds))
	for i, round := range slices.Backward(h.rounds) {
		c, related := round.compare(now, a.Removed)
		var losses []report.Issue
		for _, l := range c.losses {
			// To say that there is no value is a plain statement. Only a list outweighs it.
			if l.ofItems || (!round.listsOnly && a.Outcome != nil) {
				l.Loc = slices.Concat(now.at, l.Loc)
				losses = append(losses, l.Issue)
			}
		}
		allIgnored := a.Outcome != nil && len(a.Outcome.Ignored) > 0 && !now.hasRight()
		firm := losses != nil && (c.holdsOnlyFixes() || allIgnored)
		confirmed := losses != nil
		if !firm {
			losses = h.open(losses, r)
		}
		switch {
		case len(losses) == 0:
			r.superseded[i] = related || confirmed
		case open == nil:
			open, r.Firm = losses, firm
		}
	}
	return open
}

// compare compares now with the round's draft that suits it best: one from which it
// has lost nothing, or else the first from which it has.
func (r round) compare(now *draft, removed [][]any) (worst comparison, related bool) {
	for _, was := range r.drafts {
		if was.isOtherVariant(now) {
			continue
		}
		c := compareAnswers(was.without(removed), now.part)
		if len(c.losses) == 0 && c.isRelatedTo(was.part) {
			return c, len(r.drafts) == 1
		}
		if len(worst.losses) == 0 {
			worst = c
		}
	}
	return worst, false
}

// isOtherVariant reports whether both drafts are known variants, and differ. The
// parts of one need not have a place in the other.
func (d *draft) isOtherVariant(other *draft) bool {
	isKnown := func(d *draft) bool { return d.variant != nil && d.variant.Variants == nil }
	return isKnown(d) && isKnown(other) && d.variant.Plain().Schema != other.variant.Plain().Schema
}

// without returns the value of d with marks that excuse the loss of those places.
func (d *draft) without(removed [][]any) part {
	if removed == nil {
		return d.part
	}
	excused := *d
	excused.mark = d.clone()
	for _, loc := range removed {
		excused.markDropped(loc)
	}
	return excused.part
}

// Asked notes that the model was asked about the doubts of a review, in a re-prompt
// that shows at most maxShown of them.
func (h *History) Asked(r Review, maxShown int) {
	if h.asked == nil {
		h.asked = map[question]bool{}
	}
	answer := r.digest()
	for i, doubt := range r.Doubts {
		q := questionOf(doubt, r.at)
		if i >= maxShown {
			q.answer = answer
		}
		h.asked[q] = true
	}
}

// HasAsked reports whether the model was asked about any doubt.
func (h *History) HasAsked() bool { return len(h.asked) > 0 }

// Reject adds the answer that a review was about. If it has no errors, it failed a
// check that named no place, and any of its parts may be the wrong one.
func (h *History) Reject(r Review, a Answer) {
	var kept []round
	for i, round := range h.rounds {
		if r.superseded == nil || !r.superseded[i] {
			kept = append(kept, round)
		}
	}
	h.rounds = kept
	h.RejectPieces(a)
}

// RejectPieces adds the answers of a reply that may have only one.
func (h *History) RejectPieces(answers ...Answer) {
	drafts, _ := draftsOf(answers...)
	for _, d := range drafts {
		if !d.hasError {
			d.addError(nil).errorAt = true
		}
	}
	h.addRound(round{drafts: drafts})
}

// RejectCalls adds the arguments of the calls to one tool in one reply. A tool that
// names no place may well be asking for fewer arguments, as a search with no
// results does, so then only the items of lists can be lost.
func (h *History) RejectCalls(calls ...Answer) {
	r := round{listsOnly: true}
	for _, call := range calls {
		drafts, _ := draftsOf(call)
		for _, d := range drafts {
			if d.hasError {
				r.listsOnly = false
			} else {
				d.addError(nil).errorAt = true
			}
		}
		r.drafts = append(r.drafts, drafts...)
	}
	h.addRound(r)
}

// HasRejected reports whether h has an answer that a later one is compared with.
func (h *History) HasRejected() bool { return len(h.rounds) > 0 }

// AcceptCall notes that a tool ran with the arguments a, and drops the rejected calls that
// a stands for. The others may be given up or still to come, so only their lists are watched.
func (h *History) AcceptCall(a Answer) {
	now := a.draft()
	isReplaced := func(was *draft) bool {
		c := compareAnswers(was.part, now.part)
		return len(c.losses) > 0 || c.keepsRightItem || c.isRelatedTo(was.part)
	}
	rounds := h.rounds
	h.rounds = nil
	for _, r := range rounds {
		h.addRound(round{drafts: slices.DeleteFunc(r.drafts, isReplaced), listsOnly: true})
	}
}

func (h *History) addRound(r round) {
	if len(r.drafts) > 0 {
		h.rounds = append(h.rounds, r)
	}
}
