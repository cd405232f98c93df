package reply

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/prose"
	"github.com/structout/structout/internal/text/report"
)

// This file chooses the answer among the candidates of a reply, or refuses the reply if
// more than one of them may be meant.

// maxRivals bounds the values that are compared with the answer.
const maxRivals = 32

// findings are what the candidates since the end of any reasoning have shown.
type findings struct {
	accepted attempt      // the first that fits
	fallback attempt      // the first that fits but says nothing: a template, or unrelated
	best     attempt      // the likeliest that does not fit
	rivals   []attempt    // those that do not fit, but may contradict accepted
	conflict *prose.Error // why accepted cannot stand

	fallbacksDiffer bool // a later fallback disagrees with the first

	candidates int // how many count as values, and not as prose
	second     int // offset of the second candidate
	edits      []prose.Edit
}

// weigh adds the candidate a to the findings.
func (s *search) weigh(a *attempt) {
	// An empty value in a sentence says nothing. A footnote such as [1] cannot be the
	// answer by itself, but it may be a list of one number, so it can contradict one.
	if a.EmptyOrFootnote && !strings.ContainsAny(a.JSON, "0123456789") {
		return
	}
	fits := a.fits()
	if fits || !a.LikelyProse {
		s.candidates++
		if s.candidates == 2 {
			s.second = a.Start
		}
	}
	switch {
	case !fits:
		s.weighFailure(a)
	case s.isUnrelated(a):
		if !a.InSentence {
			s.weighFallback(a)
		}
	case a.InSentence && isTemplate(a.JSON): // the sentence is about the format
	case s.candidates == 1 && !hasOpeningBracket(s.text[a.End:]):
		s.accepted = *a // it is the only value, so skip the costly test for a template
	case isTemplate(a.JSON):
		s.weighFallback(a)
	case !s.accepted.exists():
		s.accepted = *a
	case s.conflict != nil: // the reply is ambiguous already
	case !a.agrees(&s.accepted):
		s.conflict = &prose.Error{Fault: prose.Ambiguous, Offset: a.Start, Reason: twoAnswers + ". The second starts"}
	default:
		s.accepted.EmptyOrFootnote = s.accepted.EmptyOrFootnote && a.EmptyOrFootnote
		if a.onlyShown == "" {
			s.accepted.onlyShown = ""
		}
	}
}

func hasOpeningBracket(text string) bool {
	return strings.Contains(text, "{") || strings.Contains(text, "[") // ContainsAny is far slower
}

// weighFallback notes a candidate that fits but says nothing. It is the answer only if
// there is no other.
func (s *search) weighFallback(a *attempt) {
	if !s.fallback.exists() {
		s.fallback = *a
	}
	s.fallbacksDiffer = s.fallbacksDiffer || !a.agrees(&s.fallback)
}

// weighFailure notes a candidate that does not fit: as a rival, if it may contradict the
// answer, and as the one whose errors to report, if none fits.
func (s *search) weighFailure(a *attempt) {
	isCall := len(a.verdict.Issues) > 0 && a.verdict.Issues[0].Type == wire.CallAsText
	a.hasAnswerKeys = s.hasKeys(a) && !s.isEchoOfFormat(a)
	isAmbiguous := slices.ContainsFunc(a.verdict.Issues, report.Issue.IsAmbiguous)
	// A broken value after a good one may be its correction, whatever it starts with.
	isBrokenAnswer := a.Err != nil && !a.LikelyProse && !s.hasOwnKeys()
	mayCorrect := s.accepted.exists() && (isAmbiguous || isBrokenAnswer)
	isNew := !slices.ContainsFunc(s.rivals, func(r attempt) bool {
		return r.Err == nil && r.JSON == a.JSON && (!s.accepted.exists() || r.Start > s.accepted.Start)
	})
	switch {
	case isCall && !isAmbiguous, !a.hasAnswerKeys && !mayCorrect, !isNew: // it is no rival, or a known one
	case len(s.rivals) < maxRivals:
		s.rivals = append(s.rivals, *a)
	case s.conflict == nil:
		s.conflict = &prose.Error{Fault: prose.Ambiguous, Offset: a.Start, Reason: "the reply holds many answers; give only one, and stop after it. One more starts"}
	}
	isWorthReporting := a.hasAnswerKeys || isCall || !s.isProseFragment(a)
	if isWorthReporting && (!s.best.exists() || s.compareFailures(a, &s.best) >= 0) {
		s.best = *a
	}
}

// hasOwnKeys reports whether the answer is an object that can be told by its keys.
func (s *search) hasOwnKeys() bool {
	return s.form.Kinds&^jsontree.Null == jsontree.Object && !s.isMap()
}

// isProseFragment reports whether a value with none of the answer's keys is part of a
// sentence, so that its errors would tell the model nothing.
func (s *search) isProseFragment(a *attempt) bool {
	if a.Err == nil && a.LikelyProse {
		return true
	}
	return a.InSentence && (s.hasOwnKeys() || a.Kind&s.want == 0)
}

// agrees reports whether two candidates that fit give the same value.
func (a *attempt) agrees(b *attempt) bool {
	if a.JSON == b.JSON {
		return true
	}
	hasNonAnswer := a.verdict.Other.IsValid() || b.verdict.Other.IsValid()
	variantsDiffer := a.value.Kind() == reflect.Interface && a.verdict.Pick != b.verdict.Pick
	if hasNonAnswer || variantsDiffer {
		return false
	}
	// The second test is for numbers in an any, which keep their spelling.
	return reflect.DeepEqual(a.value.Interface(), b.value.Interface()) || a.plainDigest() == b.plainDigest()
}

func (a *attempt) plainDigest() uint64 {
	if a.digest == 0 {
		a.digest = jsontree.Digest(a.verdict.plainJSON())
	}
	return a.digest
}

// compareFailures returns a positive number if a is more likely than b to be meant as the
// answer, and a negative one if it is less likely.
func (s *search) compareFailures(a, b *attempt) int {
	rank := func(a *attempt) (points int) {
		if a.hasAnswerKeys {
			points += 4
		}
		if a.Kind&s.want != 0 {
			points += 2
		}
		if !a.LikelyProse {
			points++
		}
		return points
	}
	size := func(a *attempt) int {
		if a.Err != nil && !a.LikelyProse {
			return len(s.text) - a.Start // where a broken value ends is not known
		}
		return a.End - a.Start
	}
	return cmp.Or(rank(a)-rank(b), size(a)-size(b))
}

// outcome chooses the answer once all the candidates are weighed, and leaves its value in
// s.into.
func (s *search) outcome(finder *prose.Finder) Outcome {
	if fault := finder.Err(); fault != nil {
		return Outcome{Fault: fault}
	}
	a := &s.accepted
	switch {
	case a.exists() && s.conflict != nil:
		return Outcome{Fault: s.conflict}
	case a.exists() && !a.EmptyOrFootnote:
		if rival := s.firstContradicting(); rival != nil {
			return s.ambiguous(rival)
		}
	case s.fallbacksDiffer && s.rivals == nil:
		return Outcome{Fault: &prose.Error{Fault: prose.Ambiguous, Offset: s.second, Reason: twoAnswers + ". The second starts"}}
	case s.fallback.exists() && s.rivals == nil:
		a = &s.fallback
	case len(s.rivals) > 1 && s.rivals[0].Err == nil && s.isItem(s.rivals[0].JSON) && s.best.Kind == jsontree.Object:
		return Outcome{Fault: &prose.Error{Fault: prose.Malformed, Offset: s.rivals[0].Start, Reason: severalItems}}
	default:
		a = &s.best
		a.verdict.hasRival = len(s.rivals) > 1
	}
	if !a.hasAnswerKeys && (!a.exists() || !a.fits()) {
		if tool, call := finder.PythonCall(); tool != "" {
			issue := report.Issue{Problem: wire.OtherCall(tool), Input: jsontree.Quote(call)}
			return Outcome{Verdict: Verdict{Report: report.Report{Issues: []report.Issue{issue}}}}
		}
	}
	switch {
	case !a.exists():
		return Outcome{Fault: prose.NoValue(s.text)}
	case a.Err != nil:
		return Outcome{Fault: a.Err}
	case a.onlyShown != "":
		return Outcome{Fault: &prose.Error{Fault: prose.Missing, Reason: a.onlyShown}}
	case a.mayBeCut && a.verdict.fits() && finder.EndsInOpenFence(a.End):
		return Outcome{Fault: &prose.Error{Fault: prose.Truncated, Offset: a.End, Reason: "the reply ends before its fence closes"}}
	case a.verdict.fits() && s.pinsReply(a):
		// The value is read again from a copy, so that it does not keep the reply alive.
		s.into.SetZero()
		again := reader{Contract: s.Contract}
		a.verdict = again.readPrefix(strings.Clone(a.JSON), 0, s.into)
	case a.verdict.fits() && s.candidates > 1:
		s.into.Set(a.value)
	}
	edits := slices.Concat(finder.Skipped(), s.edits, a.Edits)
	if a.verdict.fits() && slices.ContainsFunc(edits, func(e prose.Edit) bool { return e.Kind == prose.EditProse }) && isUnfilled(a.JSON) {
		return Outcome{Fault: &prose.Error{Fault: prose.Missing, Reason: "the reply only repeats the format; put the answer in its blanks, with no text around it"}}
	}
	if s.candidates > 1 {
		edits = append(edits, prose.Edit{Kind: prose.EditCandidates, Offset: s.second})
	}
	if len(edits) == 0 && (jsontree.SkipSpace(s.text, 0) < a.Start || jsontree.SkipSpace(s.text, a.End) < len(s.text)) {
		edits = append(edits, prose.Edit{Kind: prose.EditProse})
	}
	slices.SortStableFunc(edits, func(a, b prose.Edit) int { return a.Offset - b.Offset })
	return Outcome{Verdict: a.verdict, Edits: edits}
}

// pinsReply reports whether the value of a would keep alive a reply that is mostly something else.
func (s *search) pinsReply(a *attempt) bool {
	const maxWaste = 1 << 10
	waste := len(s.text) - len(a.JSON)
	return a.sharesText && waste > max(len(a.JSON), maxWaste)
}

// firstContradicting returns the first rival that disagrees with the accepted value, or
// nil.
func (s *search) firstContradicting() *attempt {
	if s.rivals == nil {
		return nil
	}
	s.indexes = map[*jsontree.Value]map[string]*jsontree.Value{}
	answer := jsontree.SharedTree(s.accepted.verdict.plainJSON())
	for i := range s.rivals {
		if s.contradicts(&s.rivals[i], answer) {
			return &s.rivals[i]
		}
	}
	return nil
}

// ambiguous refuses the reply with the rival's own errors, which are what the model must fix.
func (s *search) ambiguous(rival *attempt) Outcome {
	if rival.Err != nil {
		return Outcome{Fault: &prose.Error{Fault: prose.Ambiguous, Offset: rival.Err.Offset, Reason: twoAnswers + ". One is broken: " + rival.Err.Reason}}
	}
	o := Outcome{Verdict: rival.verdict}
	o.Issues = append(slices.Clip(o.Issues), report.Issue{Problem: report.InvalidJSON(twoAnswers), Input: rival.JSON, Cause: report.ErrAmbiguous})
	return o
}
