package wire

import (
	"strings"

	"github.com/structout/structout/internal/text/jsontree"
)

// A Stream turns a reply into plain JSON as it arrives. It cannot wait for the
// end of a form, so it goes by the first keys, and may be wrong: only
// [Form.Unwrap] can be sure.
type Stream struct {
	// Choice is the index of the choice that the reply named, or -1.
	Choice int
	// KeepLayout makes Advance take off only the outer forms.
	KeepLayout bool

	form   *Form
	answer *Answer
	start  int   // of the value, or of the form that is being looked into
	at     []any // its place
	ahead  lookahead
	named  int // the choice that the open envelope names, or -1
	undoer *undoer

	// isCall says that the open object has named the output as a call would, and called which choice.
	isCall bool
	called int

	inWrapper, inEnvelope bool
	found                 bool // start is the value's
	guessed               bool // later text may show it to be something else
}

// Stream returns a Stream for one reply.
func (f *Form) Stream() *Stream {
	return &Stream{Choice: -1, form: f, answer: &f.Answer, named: -1, ahead: lookInto(0)}
}

// Advance takes all the JSON so far, as a [prose.Repairer] writes it, and returns
// all the plain JSON so far, in the same way. While start stays the same, that
// only grows. It may go on past the end of the value.
func (s *Stream) Advance(json string) (plain string, start int) {
	if s.found && (s.KeepLayout || s.answer.Layout == nil) {
		return json[s.start:], s.start
	}
	for !s.found && s.start < len(json) && s.step(json) {
	}
	mayBeInForm := s.start == len(json) || json[s.start] == '{'
	if !s.found && s.wantsForm() && mayBeInForm {
		return "", s.start
	}
	layout := s.layout(json)
	if layout == nil || s.KeepLayout || s.start == len(json) {
		return json[s.start:], s.start
	}
	if s.undoer == nil {
		s.undoer = newUndoer(layout, s.form.Settings, nil)
	}
	return s.undoer.Advance(json[s.start:]), s.start
}

// layout returns the layout of the value at start, or nil if it is plain.
func (s *Stream) layout(json string) *Layout {
	if !s.inWrapper && !s.inEnvelope && strings.HasPrefix(json[s.start:], `"`) && s.answer.Kinds&jsontree.String != 0 {
		return nil // outside its form a string is itself
	}
	return s.answer.Layout
}

// Certain reports whether what is wrong with the plain JSON is wrong with the reply.
func (s *Stream) Certain() bool { return s.found && !s.guessed }

// Locator is [Unwrapped.Locator] for the JSON so far.
func (s *Stream) Locator(json string) func(loc []any) []any {
	written := json[s.start:]
	if scanner := (jsontree.EndScanner{}); scanner.Advance(written) {
		written = written[:scanner.Pos]
	}
	written, _ = jsontree.ClosePrefix(written)
	return locator(written, s.layout(json), s.at)
}

// step reads on in the form at start. It returns false to wait for more text.
func (s *Stream) step(json string) bool {
	f := s.form
	hasForm := s.wantsForm()
	switch kind := jsontree.KindOf(json[s.start]); {
	case kind == jsontree.Array && f.Repair:
		return s.stepInList(json)
	case kind != jsontree.Object:
		// A string may hold a form, or a value that cannot be a string.
		mayHoldValue := hasForm || (f.Repair && s.answer.writtenKinds()&kind == 0)
		return s.find(kind == jsontree.String && mayHoldValue)
	case !hasForm && !f.Repair:
		return s.find(false)
	}
	switch s.ahead.next(json) {
	case wait:
		return false
	case objectEnds:
		return s.find(true)
	case memberEnds:
		s.endMember(s.ahead.key, s.ahead.value(json))
	case memberStarts:
		s.startMember(s.ahead.key, jsontree.KindOf(json[s.ahead.start]))
	}
	return true
}

// stepInList takes a list for the value, unless it can only be around that. If
// its first key may be that of a call, it may be a list of calls instead.
func (s *Stream) stepInList(json string) bool {
	switch rest := json[s.start:]; {
	case rest == "[" || rest == "[{":
		return false
	case rest[1] != '{':
		return s.find(false)
	case s.answer.takesListOfOne():
		s.guessed = true
		s.enter(s.start+1, 0)
		return true
	}
	key := ""
	if json[s.start+2] == '"' {
		key, _, _ = readKey(json, s.start+2)
	}
	asPairs := s.answer.Layout != nil && s.answer.Layout.Pairs
	mayBeCall := isCallKey(key) && !s.answer.HasOwnOrItemProperty(key)
	mayBeAroundMap := asPairs && key != keyKey && key != valueKey
	return s.find(mayBeCall || mayBeAroundMap)
}

func (s *Stream) wantsWrapper() bool  { return s.form.Wrapped && !s.inWrapper && !s.inEnvelope }
func (s *Stream) wantsEnvelope() bool { return s.form.Enveloped && s.Choice < 0 }

// wantsForm reports whether the wrapper or the envelope is still to come.
func (s *Stream) wantsForm() bool { return s.wantsWrapper() || s.wantsEnvelope() }

// startMember decides, by a key of the open object and the kind of its value, whether to
// go into that value, to take the object for the answer, or to wait for more members.
func (s *Stream) startMember(key string, kind jsontree.Kind) {
	f, isFirst := s.form, s.ahead.count == 1
	switch choice, holds := f.wouldHoldAnswer(s.answer, key, kind); {
	case len(s.at) >= maxLayers:
		s.find(true)
	case s.wantsEnvelope() && f.spells(key, kindKey):
	case s.wantsWrapper() && f.spells(key, responseKey) && (f.fitsWrapper(kind) || !f.allowsKey(key)):
		// Keys after it can only make it the value's own.
		s.guessed = s.guessed || (f.allowsKey(key) && !f.Enveloped)
		s.inWrapper = true
		s.enterMember(-1)
	case s.named >= 0 && f.spells(key, dataKey):
		s.inEnvelope = true
		s.enterMember(s.named)
	case s.wantsEnvelope() && f.spells(key, dataKey) && !s.answer.allowsKey(key): // its kind is still to come
	case !f.Repair:
		if s.answer.allowsKey(key) {
			s.find(true)
		}
	case s.isCall && argumentsKeys.has(key) && !s.answer.hasProperty(key):
		s.guessed = true
		s.enterMember(s.called)
	case isFirst && holds, kind&(jsontree.Object|jsontree.Array) != 0 && holderKeys.has(key) && !s.answer.allowsKey(key):
		s.guessed = true
		s.enterMember(choice)
	case kind == jsontree.String && nameKeys.has(key), labelKeys.has(key) && kind&(jsontree.Object|jsontree.Array) == 0:
	case s.answer.allowsKey(key):
		s.find(s.wantsForm())
	}
}

// endMember notes the choice that a whole member names, as the kind of an envelope or the
// name of a call.
func (s *Stream) endMember(key, value string) {
	name, isString := jsontree.Unquote(value)
	switch f := s.form; {
	case s.wantsEnvelope() && f.spells(key, kindKey):
		s.named = f.choice(value)
	case isString && f.Repair && nameKeys.has(key):
		s.called, s.isCall = f.choiceForTool(name)
		if !s.isCall && s.answer.allowsKey(key) {
			s.find(s.wantsForm())
		}
	}
}

// enterMember goes to the value of the member that the lookahead is on, and
// reads it as that choice, unless that is -1.
func (s *Stream) enterMember(choice int) {
	if choice >= 0 {
		s.Choice, s.answer = choice, &s.form.Choices[choice]
	}
	s.enter(s.ahead.start, s.ahead.key)
}

func (s *Stream) enter(start int, step any) {
	s.start, s.at = start, append(s.at, step)
	s.ahead, s.named, s.isCall, s.undoer = lookInto(start), -1, false, nil
}

// find takes what is at start for the value, and returns true. guessed says that later
// text may prove that wrong.
func (s *Stream) find(guessed bool) bool {
	s.found, s.guessed = true, s.guessed || guessed
	return true
}
