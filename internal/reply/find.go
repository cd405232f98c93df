package reply

import (
	"reflect"
	"slices"
	"strings"

	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/prose"
)

// This file finds the candidates in a reply that is not just one clean value, and reads
// each of them. weigh.go chooses among them.

// The kinds of repair that weighing the candidates makes.
const (
	editEmptyObject     = "empty_object"
	editMissingBrackets = "missing_brackets"
)

// An attempt is a candidate for the answer, with the result of reading it.
type attempt struct {
	prose.Candidate
	verdict Verdict
	value   reflect.Value // invalid in the zero attempt
	digest  uint64        // of the plain JSON; 0 until it is needed

	hasAnswerKeys bool   // it does not fit, but has keys of the answer
	onlyShown     string // why it is not given as the answer although it fits, or ""
	sharesText    bool   // the strings of its value may point into the reply
	mayBeCut      bool   // nothing in it marks its end
}

// exists reports whether a is not the zero attempt.
func (a *attempt) exists() bool { return a.value.IsValid() }

// fits reports whether the candidate is whole JSON, and passed validation.
func (a *attempt) fits() bool { return a.Err == nil && a.verdict.fits() }

// A search looks for the answer among the candidates of one reply.
type search struct {
	reader
	text string
	into reflect.Value
	want jsontree.Kind
	// The reader already has the verdict on the value at triedAt as it stands. If that is
	// clean, it is stored in the field into. triedAt is -1 if there is no verdict.
	triedAt int
	tried   Verdict

	findings
	indexes map[*jsontree.Value]map[string]*jsontree.Value // shared by the comparisons with rivals
}

// run reads and weighs each candidate in turn, and returns the outcome for the whole
// reply.
func (s *search) run() Outcome {
	finder := prose.NewFinder(s.text, s.want, s.MaxDepth)
	for {
		event, start := finder.Next()
		if event == prose.End {
			return s.outcome(&finder)
		}
		if event == prose.Discard {
			s.findings = findings{}
			continue
		}
		a, ok := s.readCandidate(&finder, start)
		switch {
		case a.verdict.Err != nil:
			return Outcome{Verdict: a.verdict}
		case a.Err != nil && a.Err.Fault == prose.Truncated && s.accepted.exists():
			return Outcome{Fault: &prose.Error{Fault: prose.Truncated, Offset: a.Start, Reason: "the reply goes on after its answer and is cut off; stop after one answer. The rest starts"}}
		case a.Err != nil && a.Err.Fault != prose.Malformed:
			return Outcome{Fault: a.Err}
		case ok && a.JSON == "{}" && s.objectFollows(a.End):
			// Some servers put {} before the arguments of a call.
			s.edits = append(s.edits[:0], prose.Edit{Kind: editEmptyObject, Offset: a.Start})
		case ok:
			if a.fits() {
				a.onlyShown = s.whyOnlyShown(&finder, &a)
			}
			s.weigh(&a)
		}
	}
}

// objectFollows reports whether an object starts at offset end. White space may come
// before it only if the answer is an object, since otherwise the two may be items of a
// list.
func (s *search) objectFollows(end int) bool {
	if s.hasOwnKeys() {
		end = jsontree.SkipSpace(s.text, end)
	}
	return strings.HasPrefix(s.text[end:], "{")
}

// readCandidate reads the candidate at start: as it stands if it is clean, and otherwise
// repaired. ok is false if there is no value to weigh there.
func (s *search) readCandidate(finder *prose.Finder, start int) (a attempt, ok bool) {
	a.value = s.into
	if s.accepted.exists() || s.fallback.exists() {
		a.value = reflect.New(s.Type).Elem()
	}
	if tool, isCall := finder.Call(); isCall {
		if a.Candidate, ok = finder.Repair(); ok && a.Err == nil {
			a.verdict = s.unwrapCallAndValidate(tool, a.JSON, a.value)
		}
		return a, ok
	}
	switch first := s.text[start]; {
	case start == s.triedAt:
		a.verdict = s.tried
	case opensContainer(first):
		a.value.SetZero()
		a.verdict = s.readPrefix(s.text, start, a.value)
	}
	switch {
	case a.verdict.end > 0:
		a.Candidate, a.sharesText, ok = finder.Take(a.verdict.end), true, true
	case a.verdict.Err != nil:
		return a, false
	default:
		a.verdict = Verdict{}
		if a.Candidate, ok = finder.Repair(); ok && a.Err == nil {
			a.value.SetZero()
			a.verdict = s.readMergingDuplicates(a.JSON, a.value)
		}
	}
	a.mayBeCut = a.Kind == jsontree.Number
	if ok && a.Err == nil && !a.verdict.fits() && s.isItem(a.JSON) {
		s.joinItems(finder, &a)
	}
	return a, ok
}

// isItem reports whether json is an object that can only be an item of the answer.
func (s *search) isItem(json string) bool {
	if s.form.Kinds&^jsontree.Null != jsontree.Array {
		return false
	}
	for key := range jsontree.Members(json) {
		if s.form.HasOwnOrItemProperty(key) || (s.form.Outline().Items().Open && !s.form.MayHoldAnswer(key)) {
			return true
		}
	}
	return false
}

// joinItems reads a as a list, if more items follow it with no brackets around them.
func (s *search) joinItems(finder *prose.Finder, a *attempt) {
	items, end, edits := []string{a.JSON}, a.End, a.Edits
	for finder.NextItem() {
		item, _ := finder.Repair()
		if item.Err != nil {
			a.Err = item.Err
			return
		}
		items, end, edits = append(items, item.JSON), item.End, append(edits, item.Edits...)
	}
	// The same item over and over may be one item, and a model that runs on.
	allEqual := !slices.ContainsFunc(items, func(item string) bool { return item != a.JSON })
	isOther := func(item string) bool { return !s.isItem(item) }
	if allEqual || slices.ContainsFunc(items, isOther) || finder.ListMayContinue() {
		if len(items) > 1 {
			a.Err = &prose.Error{Fault: prose.Malformed, Offset: a.Start, Reason: severalItems}
		}
		return
	}
	a.JSON, a.Kind, a.End, a.LikelyProse = "["+strings.Join(items, ",")+"]", jsontree.Array, end, false
	a.sharesText, a.mayBeCut = false, true
	a.Edits = append(edits, prose.Edit{Kind: editMissingBrackets, Offset: a.Start})
	a.value.SetZero()
	a.verdict = s.readMergingDuplicates(a.JSON, a.value)
}

const (
	severalItems = "the reply holds several values; put them all in one JSON list. The first starts"
	twoAnswers   = "the reply holds two different answers; give only one, and stop after it"
)
