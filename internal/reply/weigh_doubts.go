package reply

import (
	"slices"

	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/jsonschema/schemadoc"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// This file finds the doubts within one reply that fits: the unknown keys that may be
// meant for a field that is absent, and the strings that look damaged.

// maxDoubts bounds the doubts of each kind that are listed.
const maxDoubts = 200

func (v *Verdict) mayHaveDoubts() bool { return len(v.Ignored) > 0 || v.damage != nil }

// Doubts returns what the writer of a value that fits should be asked about. These
// are the doubts for which [Contract.Read] refuses a value, the unknown keys whose
// values merely would fit an absent field, and the strings whose damage is faint.
func (c *Contract) Doubts(o *Outcome) []report.Issue {
	if !o.mayHaveDoubts() {
		return nil
	}
	return findDoubts(c, &o.Verdict, true)
}

// findDoubts returns the doubts about a value that fits. With faintToo, it adds those
// that are worth a question but no refusal.
func findDoubts(c *Contract, v *Verdict, faintToo bool) (doubts []report.Issue) {
	if c.Mode != report.ModeRepair {
		return nil
	}
	answer, _ := c.answerOf(v)
	w := keyWeigher{form: &answer.form, plain: report.Paths{JSON: v.plain}, faintToo: faintToo}
	// A re-prompt shows only the first doubts, so a key that each row has must not hide the others.
	var repeats []report.Issue
	seen := map[[2]string]bool{}
	for _, m := range v.Ignored {
		problem, inDoubt := w.weigh(m)
		if !inDoubt {
			continue
		}
		doubt := report.Issue{Problem: problem, Loc: m.Loc, Input: m.Input, Cause: report.ErrDoubt}
		if kind := [2]string{m.Key, problem.Msg}; !seen[kind] {
			seen[kind], doubts = true, append(doubts, doubt)
		} else if len(repeats) < maxDoubts {
			repeats = append(repeats, doubt)
		}
		if len(doubts) == maxDoubts {
			break
		}
	}
	return slices.Concat(doubts, damagedStrings(c, v, faintToo), repeats)
}

// A keyWeigher decides what the ignored keys of one value may have been meant as.
type keyWeigher struct {
	form     *wire.Form
	plain    report.Paths
	faintToo bool

	// These are caches, since one object may have many unknown keys, and each row of a
	// list may have the same one.
	holder   givenFields
	filled   string // the last object that proved to fill a field
	meanings map[keyInOutline]*meanings
}

type keyInOutline struct {
	key             string
	outline, parent *schemadoc.Outline
}

// meanings are the fields that an unknown key may stand for, by the schema alone.
type meanings struct {
	resembled []string // fields of its own object
	inParent  bool     // the object around its own has a field of that name
	inChild   []string // the fields of its own object that have one

	mayHoldAnswer bool // it is a key such as "arguments" or "result"
}

// weigh returns the doubt about an ignored member, if there is one.
func (w *keyWeigher) weigh(m report.Ignored) (problem report.Problem, inDoubt bool) {
	if saysNothingNew(m) {
		return problem, false
	}
	// A key beside the value is weighed as if it stood in the root.
	at := slices.Clip(m.Plain[:max(len(m.Plain)-1, 0)])
	parentAt := enclosingObject(at)
	outline := w.form.Outline().At(at)
	isAbsent := func(name string) bool {
		return m.Field != nil && m.Field(name) == report.Absent && (m.Plain != nil || w.lacks(name))
	}
	meant := w.meaningsOf(m.Key, outline, parentAt)
	if i := slices.IndexFunc(meant.resembled, isAbsent); i >= 0 {
		return mayBeMeantAs(meant.resembled[i]), true
	}
	if meant.inParent && w.lacks(slices.Concat(parentAt, []any{m.Key})...) {
		return extraKey("a field of this name belongs in the object around this one"), true
	}
	if i := slices.IndexFunc(meant.inChild, func(child string) bool { return w.lacks(append(at, child, m.Key)...) }); i >= 0 {
		return extraKey("a field of this name belongs inside " + report.Repr(jsontree.Quote(meant.inChild[i]))), true
	}
	switch {
	case meant.mayHoldAnswer && m.Object != "" && w.form.MayBeArguments(m.Object, m.Key, outline):
		return extraKey("with it this object looks like a tool call, and a call written as text is not run"), true
	case m.Field == nil:
		return problem, false
	case m.Field(m.Key) == report.Absent: // it is beside the value, or spells two fields
		return report.ExtraForbidden, true
	case containerIn(m) != "" && w.holdsFields(m):
		return answerUnderKey, true
	case m.Plain == nil, outline.Open, outline.InvitesOthers:
		return problem, false
	case !w.fillsSomeField(m.Object, outline):
		return extraKey("this object gives none of the schema's keys a value"), true
	case !w.faintToo:
		return problem, false
	}
	for _, name := range outline.Properties() {
		if outline.Member(name).MayFit(m.Input) && isAbsent(name) {
			return mayBeMeantAs(name), true
		}
	}
	return problem, false
}

func mayBeMeantAs(name string) report.Problem {
	return extraKey("if this is meant as " + report.Repr(jsontree.Quote(name)) + ", use that key")
}

// meaningsOf returns the meanings of key in an object with that outline. parentAt is the
// place of the object around that one, or nil.
func (w *keyWeigher) meaningsOf(key string, outline *schemadoc.Outline, parentAt []any) *meanings {
	id := keyInOutline{key: key, outline: outline}
	if parentAt != nil {
		id.parent = w.form.Outline().At(parentAt)
	}
	if known := w.meanings[id]; known != nil {
		return known
	}
	found := &meanings{inParent: id.parent != nil && id.parent.Has(key), mayHoldAnswer: w.form.MayHoldAnswer(key)}
	for _, name := range outline.Properties() {
		if coerce.Resembles(key, name) {
			found.resembled = append(found.resembled, name)
		}
		if outline.Member(name).Has(key) {
			found.inChild = append(found.inChild, name)
		}
	}
	if w.meanings == nil {
		w.meanings = map[keyInOutline]*meanings{}
	}
	w.meanings[id] = found
	return found
}

// lacks reports whether the value has nothing at loc, or null.
func (w *keyWeigher) lacks(loc ...any) bool {
	return !w.plain.At(loc...).Is(jsontree.AnyKind &^ jsontree.Null)
}

// enclosingObject returns the place of the nearest object around loc, or nil if there is none.
func enclosingObject(loc []any) []any {
	for i, step := range slices.Backward(loc) {
		if _, isKey := step.(string); isKey {
			return loc[:i]
		}
	}
	return nil
}

// fillsSomeField reports whether object gives a value other than null and "" to a key of
// outline.
func (w *keyWeigher) fillsSomeField(object string, outline *schemadoc.Outline) bool {
	if object == w.filled {
		return true
	}
	for key, value := range jsontree.Members(object) {
		if value != "null" && value != `""` && outline.Has(key) {
			w.filled = object
			return true
		}
	}
	return false
}
