package wire

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/internal/text/stringified"
)

// maxLayers bounds the forms around a value, since each costs a pass over the reply.
const maxLayers = 8

// Unwrapped is a reply in plain JSON.
type Unwrapped struct {
	// Report has the places of the reply as it was written.
	report.Report
	// JSON is clean, even beside issues, so that the other errors can be found too.
	// It is empty if the reply has no value to check.
	JSON string
	// Choice is the index of the choice that the reply named, or -1.
	Choice int

	// Written is the value inside the outer forms, or the form that was refused.
	Written string

	// The layout and the place of Written. layout is nil if no value moved when it was undone.
	layout *Layout
	at     []any
	// kept is the form whose layout JSON still has, or nil.
	kept *Form
}

// Plain returns JSON, with the layout undone that [Form.UnwrapList] may have kept.
func (u *Unwrapped) Plain() string {
	if u.kept == nil {
		return u.JSON
	}
	return newUndoer(u.kept.Layout, u.kept.Settings, u.at).Advance(u.JSON)
}

// Unwrap returns the plain JSON for a reply, which is one clean JSON value.
func (f *Form) Unwrap(json string) Unwrapped {
	if f.isSurelyPlain(json) {
		return Unwrapped{JSON: json, Written: json, Choice: -1}
	}
	u := f.unwrapper(json)
	return u.unwrap()
}

// isSurelyPlain is a quick test, by the first key alone, for an object that is in no form.
func (f *Form) isSurelyPlain(json string) bool {
	if f.Wrapped || f.Enveloped || f.Layout != nil || json[0] != '{' {
		return false
	}
	first := jsontree.FirstKey(json)
	return f.hasProperty(first) && !isCallKey(first)
}

func (f *Form) unwrapper(json string) unwrapper {
	return unwrapper{form: f, answer: &f.Answer, Unwrapped: Unwrapped{JSON: json, Choice: -1}}
}

// unwrap takes off the outer forms, and then undoes the layout of what is left.
func (u *unwrapper) unwrap() Unwrapped {
	u.peelAll(maxLayers)
	u.undoLayout()
	return u.Unwrapped
}

// peelAll takes off at most that many outer forms.
func (u *unwrapper) peelAll(layers int) {
	for ; layers > 0 && u.JSON != "" && u.peel(); layers-- {
	}
	if u.JSON != "" {
		u.checkBare()
	}
	u.Written = cmp.Or(u.JSON, u.Written)
}

// undoLayout turns the value inside the outer forms into plain JSON.
func (u *unwrapper) undoLayout() {
	// Outside its form a string is itself, unless the value cannot be one.
	isPlainString := strings.HasPrefix(u.JSON, `"`) && u.answer.Kinds&jsontree.String != 0 && u.isBare()
	if u.answer.Layout == nil || u.JSON == "" || isPlainString {
		return
	}
	undoer := newUndoer(u.answer.Layout, u.form.Settings, u.at)
	u.JSON = undoer.Advance(u.Written)
	u.Append(*undoer.report)
	// Without repair, the undoer has not looked for keys in another spelling.
	if undoer.moved || !u.form.Repair {
		u.layout = u.answer.Layout
	}
}

// Locator returns a function that maps a place in the plain JSON to the place in
// the reply. A place inside JSON in a string goes on past the string.
func (u *Unwrapped) Locator() func(loc []any) []any { return locator(u.Written, u.layout, u.at) }

// At returns the place in the reply of the value inside the outer forms.
func (u *Unwrapped) At() []any { return u.at }

// An unwrapper takes the outer forms off a reply, one at a time.
type unwrapper struct {
	Unwrapped
	form                  *Form
	answer                *Answer
	inWrapper, inEnvelope bool
}

// isBare reports whether neither the wrapper nor the envelope has been taken off.
func (u *unwrapper) isBare() bool { return !u.inWrapper && !u.inEnvelope }

// wantsWrapper reports whether the wrapper is still to come.
func (u *unwrapper) wantsWrapper() bool { return u.form.Wrapped && u.isBare() }

// choose reads on as that choice, unless it is -1.
func (u *unwrapper) choose(choice int) {
	if choice >= 0 {
		u.Choice, u.answer = choice, &u.form.Choices[choice]
	}
}

// wantsEnvelope reports whether an envelope is still to come.
func (u *unwrapper) wantsEnvelope() bool { return u.form.Enveloped && u.Choice < 0 }

// peel takes off one form, and reports whether there was one.
func (u *unwrapper) peel() bool {
	switch u.JSON[0] {
	case '"':
		return u.form.Repair && u.fromString()
	case '{':
		if u.wantsWrapper() && u.fromWrapper() {
			return true
		}
		if u.wantsEnvelope() && u.fromEnvelope() {
			return true
		}
		return u.form.Repair && (u.fromCall() || u.fromHolder())
	case '[':
		return u.form.Repair && (u.fromCall() || u.fromListOfOne())
	}
	return false
}

// checkBare refuses a value that cannot do without the form that it lacks.
func (u *unwrapper) checkBare() {
	switch {
	case u.JSON[0] == '{' && u.wantsWrapper() && u.answer.Kinds&jsontree.Object == 0:
		u.refuse(report.Missing, u.JSON, nil, responseKey)
	case u.JSON[0] == '{' && u.wantsEnvelope() && u.isUnnamedEnvelope():
		u.refuse(report.UnionTagNotFound(kindKey), u.JSON, nil)
	case u.wantsEnvelope() && u.form.NeedsKind:
		u.refuse(report.UnionTagNotFound(kindKey), u.JSON, nil)
	}
}

// fromString takes an object or a list out of the string that holds it, unless the string
// may be the answer itself.
func (u *unwrapper) fromString() bool {
	takesString := u.answer.writtenKinds()&jsontree.String != 0
	hasForm := u.wantsWrapper() || u.wantsEnvelope()
	if takesString && !hasForm {
		return false
	}
	held, ok := stringified.ReadQuoted(u.JSON, stringified.AnyKind, u.form.MaxDepth-len(u.at))
	inner, repeats := held.JSON, held.Repeats
	if !ok || (takesString && !u.isForm(inner)) {
		return false
	}
	if kind := jsontree.KindOf(inner[0]); kind&u.answer.writtenKinds() == 0 && (kind != jsontree.Object || !hasForm) {
		// It may be in another form still.
		trial := *u
		trial.JSON, trial.Report, trial.at = inner, report.Report{}, slices.Clip(u.at)
		if !trial.peel() {
			return false
		}
	}
	u.repair(report.Stringified)
	repeats.Relocate(u.loc)
	u.Append(repeats)
	u.JSON = inner
	return true
}

// isForm reports whether json is plainly the wrapper or the envelope that is due.
func (u *unwrapper) isForm(json string) bool {
	if u.wantsEnvelope() && u.isEnvelope(json) {
		return true
	}
	o := u.split(json, responseKey)
	return u.isBare() && o.members[0].value != "" && o.others == 0
}

// A member is one of the keys that a form adds, as the model spelled it.
type member struct{ key, value string }

// An object is split into the members of a form and the others.
type object struct {
	json    string
	members [2]member
	again   member // a second spelling of one of members
	others  int
}

// split sorts the members of the object json into those with one of keys, of which there
// are at most two, and the others.
func (u *unwrapper) split(json string, keys ...string) object {
	o := object{json: json}
	for key, value := range jsontree.Members(json) {
		i := slices.IndexFunc(keys, func(name string) bool { return u.form.spells(key, name) })
		switch {
		case i < 0:
			o.others++
		case o.members[i].value == "":
			o.members[i] = member{key, value}
		default:
			o.again = member{key, value}
		}
	}
	return o
}

// eachOther yields the members of o that are not the form's.
func (o *object) eachOther(yield func(key, value string) bool) {
	if o.others == 0 {
		return
	}
	for key, value := range jsontree.Members(o.json) {
		// A member that o lacks has the key "", which is no key of a form.
		isFormKey := key != "" && (key == o.members[0].key || key == o.members[1].key || key == o.again.key)
		if !isFormKey && !yield(key, value) {
			return
		}
	}
}

func (o *object) hasOther(is func(key string) bool) bool {
	for key := range o.eachOther {
		if is(key) {
			return true
		}
	}
	return false
}

// enter goes on with a member of o, whose other members are extra.
func (u *unwrapper) enter(o *object, m member) { u.enterBeside(o.eachOther, m) }

// enterBeside goes on with m, and reports the others as extra.
func (u *unwrapper) enterBeside(others iter.Seq2[string, string], m member) {
	answer := u.answer
	field := func(key string) report.Presence {
		if answer.HasOwnOrItemProperty(key) {
			return report.Absent
		}
		return report.NoField
	}
	for key, value := range others {
		// A second list may well hold more of the items.
		moreItems := value[0] == '[' && m.value[0] == '[' && !isEmpty(value)
		switch {
		case u.form.Repair && IsFailure(key, value) && saysNothing(m.value) && report.CanAppend(u.Count(), len(u.at)):
			u.Issues = append(u.Issues, report.Issue{Problem: AnswerIsFailure, Loc: u.loc([]any{key}), Input: value})
		case !u.form.ForbidExtra && !moreItems:
			u.Ignore(report.Ignored{Key: key, Input: value, Field: field}, len(u.at), func() []any { return u.loc([]any{key}) })
		case report.CanAppend(u.Count(), len(u.at)):
			u.Issues = append(u.Issues, report.Issue{Problem: report.ExtraForbidden, Loc: u.loc([]any{key}), Input: value})
		default:
			u.Omitted++
		}
	}
	u.JSON, u.at = m.value, append(u.at, m.key)
}

// AnswerIsFailure is the problem with an error in the place of an answer.
var AnswerIsFailure = report.Problem{Type: report.ExtraForbidden.Type, Msg: "Extra inputs are not permitted; give an answer, not an error"}

var failureKeys = newKeySet("error", "errors", "error_message", "refusal")

// IsFailure reports whether a member says that there is no answer, which is not the
// same as an empty one.
func IsFailure(key, value string) bool {
	return failureKeys.has(key) && value != "false" && !saysNothing(value)
}

// saysNothing reports whether json is null, is empty, or has only null members.
func saysNothing(json string) bool {
	for _, value := range jsontree.Members(json) {
		if value != "null" {
			return false
		}
	}
	switch json[0] {
	case '{':
		return true
	case '[':
		return isEmpty(json)
	}
	return json == "null" || json == `""` || json == `"{}"`
}

func isEmpty(container string) bool { return jsontree.SkipSpace(container, 1) == len(container)-1 }

// loc returns the place in the reply for one below the value at hand.
func (u *unwrapper) loc(below []any) []any { return slices.Concat(u.at, below) }

func (u *unwrapper) repair(kind string, below ...any) {
	u.Repairs = append(u.Repairs, report.Repair{Kind: kind, Loc: u.loc(below)})
}

// noteSpelling reports a repair if m is not spelled as key.
func (u *unwrapper) noteSpelling(m member, key string) {
	if m.value != "" && m.key != key {
		u.repair(report.KeyCase, m.key)
	}
}

// refuse ends the reading with an issue, and returns true.
func (u *unwrapper) refuse(p report.Problem, input string, cause error, below ...any) bool {
	u.Issues = append(u.Issues, report.Issue{Problem: p, Loc: u.loc(below), Input: input, Cause: cause})
	u.JSON, u.Written = "", u.JSON
	return true
}
