package wire

import (
	"strings"

	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/internal/text/stringified"
)

var unclearWrapper = report.Problem{
	Type: "union_ambiguous",
	Msg:  `Input should be an object with the one key "` + responseKey + `", which holds the whole answer as the schema says`,
}

// fromWrapper takes off the wrapper, unless the object is the value itself,
// which may have a key "response" too.
func (u *unwrapper) fromWrapper() bool {
	o := u.split(u.JSON, responseKey)
	m := o.members[0]
	if m.value == "" {
		return false
	}
	isWrapper, isValue := u.wrapperReadings(&o)
	switch {
	case !isWrapper:
		return false
	case isValue:
		return u.refuse(unclearWrapper, m.value, report.ErrAmbiguous, m.key)
	case o.again.value != "":
		return u.refuse(unclearWrapper, o.again.value, report.ErrAmbiguous, o.again.key)
	}
	u.noteSpelling(m, responseKey)
	u.enter(&o, m)
	u.inWrapper = true
	return true
}

// WrappedListStart returns the offset of the list in the object at that offset of text, if
// the object starts just as the wrapper of a list does. Otherwise it returns 0.
func WrappedListStart(text string, start int) int {
	for _, token := range [...]string{"{", `"` + responseKey + `"`, ":"} {
		if !strings.HasPrefix(text[start:], token) {
			return 0
		}
		start = jsontree.SkipSpace(text, start+len(token))
	}
	if !strings.HasPrefix(text[start:], "[") {
		return 0
	}
	return start
}

// UnwrapList is [Form.Unwrap] for a wrapper that holds the clean list and nothing else.
// The form must have no envelope, and its value must not be an object. With keepLayout, a
// list that is in no other form is returned as it is, until [Unwrapped.Plain] is called.
func (f *Form) UnwrapList(list string, keepLayout bool) Unwrapped {
	u := f.unwrapper(list)
	u.at, u.inWrapper = []any{responseKey}, true
	u.peelAll(maxLayers - 1)
	if !keepLayout || len(u.JSON) != len(list) {
		u.undoLayout()
	} else if f.Layout != nil {
		u.kept = f
	}
	return u.Unwrapped
}

// wrapperReadings says whether an object with the key "response" may be the wrapper,
// and whether it may be the value.
func (u *unwrapper) wrapperReadings(o *object) (isWrapper, isValue bool) {
	f, inner := u.form, o.members[0].value
	if f.Kinds&jsontree.Object == 0 {
		return true, false
	}
	if f.Enveloped && u.isEnvelope(inner) {
		return true, o.hasOther(f.hasProperty)
	}
	kind := jsontree.KindOf(inner[0])
	fitsWrapper := f.fitsWrapper(kind)
	ownKinds := f.Outline().KindsUnder(responseKey)
	encoded := u.isEncoded(inner)
	switch {
	case f.Enveloped && f.hasProperty(responseKey):
		return false, true
	case o.others > 0:
		return encoded || (fitsWrapper && ownKinds&kind == 0), o.hasOther(f.allowsKey)
	case fitsWrapper || ownKinds == 0:
		return true, false
	}
	return encoded, ownKinds&kind != 0
}

// fitsWrapper reports whether the wrapper can hold a value of that kind.
func (f *Form) fitsWrapper(kind jsontree.Kind) bool {
	return f.writtenKinds()&kind != 0 || (f.Enveloped && kind == jsontree.Object)
}

// isEncoded reports whether json looks like the whole answer, as pairs or in a string.
func (u *unwrapper) isEncoded(json string) bool {
	if json[0] == '"' {
		inner, ok := stringified.ReadQuoted(json, stringified.AnyKind, u.form.MaxDepth)
		return ok && u.form.fitsWrapper(jsontree.KindOf(inner.JSON[0]))
	}
	for first := range jsontree.Items(json) {
		pair := u.split(first, keyKey, valueKey)
		return u.form.Layout != nil && u.form.Layout.Pairs && pair.members[0].value != "" && pair.members[1].value != ""
	}
	return false
}
