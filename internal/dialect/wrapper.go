package dialect

import (
	"strings"

	"github.com/structout/structout/internal/report"
	"github.com/structout/structout/internal/syntax"
)

var unclearWrapper = report.Problem{
	Type: "union_ambiguous",
	Msg:  `Input should be an object with the one key "response", which holds the whole answer as the schema says`,
}

// wrapper tells a root under "response" from one that came without it.
type wrapper struct {
	written syntax.Kind // of the value under the key
	plain   syntax.Kind // of the root itself
	// owned is the kinds that a plain root may have under that very key.
	owned syntax.Kind
}

func newWrapper(root *slot, written syntax.Kind) *wrapper {
	w := &wrapper{written: written, plain: root.kinds()}
	for _, o := range root.options {
		if o.kind == syntax.AnyKind {
			w.owned = syntax.AnyKind
		}
		if o.kind == syntax.Object && o.rest != nil {
			w.owned |= o.rest.kinds()
		}
		for _, p := range o.properties {
			if p.spliced {
				w.owned |= p.slot.options[0].rest.kinds()
			} else if fold(p.name) == wrapperKey {
				w.owned |= p.slot.kinds() | syntax.Null
			}
		}
	}
	return w
}

// plainWrapper returns the wrapper of a schema that is otherwise unchanged.
func plainWrapper(doc *syntax.Value) *wrapper {
	root, err := newReader(doc).read()
	if err != nil {
		return &wrapper{syntax.AnyKind, syntax.AnyKind, syntax.AnyKind}
	}
	return newWrapper(root, root.kinds())
}

func (u *Undoer) root() bool {
	if u.pos = syntax.SkipSpace(u.text, u.pos); u.pos == len(u.text) {
		return false
	}
	switch {
	case u.wrapper == nil:
		return u.read(u.form)
	case u.text[u.pos] != '{':
		return u.readBare()
	}
	u.ahead, u.step = lookInto(u.pos), (*Undoer).findWrapper
	return true
}

// readBare reads a root that came without its wrapper. A string is then itself,
// unless the root cannot be one.
func (u *Undoer) readBare() bool {
	if u.text[u.pos] == '"' && u.wrapper.plain&syntax.String != 0 {
		return u.read(nil)
	}
	return u.read(u.form)
}

// findWrapper looks ahead until it is clear whether the object at pos is the
// wrapper. To wait for the end would stop all streaming, so a stream goes by
// the first member. The two differ only if a reply has "response" beside other
// keys, which the schema forbids.
func (u *Undoer) findWrapper() bool {
	w := u.wrapper
	for {
		event := u.ahead.next(u.text)
		switch isKey := fold(u.ahead.key) == wrapperKey; {
		case event == wait:
			return false
		case event == objectEnds, !isKey && !u.whole && w.plain&syntax.Object != 0:
			return u.readBare()
		case !isKey:
			continue
		}
		kind := syntax.KindOf(u.text[u.ahead.start])
		switch {
		case w.owned == 0:
			return u.openWrapper()
		case event == memberStarts && (u.whole || kind == syntax.String && w.written&kind == 0):
			continue
		}
		return u.weighWrapper(kind)
	}
}

// weighWrapper decides for a root that may have the key "response" itself.
func (u *Undoer) weighWrapper(kind syntax.Kind) bool {
	w, value := u.wrapper, u.ahead.value(u.text)
	alone := u.ahead.count == 1 && (!u.whole || u.text[syntax.SkipSpace(u.text, u.ahead.scout.Pos)] == '}')
	// An object is the plain form of a map or of JSON in a string.
	fits := w.written&kind != 0 || w.plain&^w.owned&kind != 0
	if alone && fits {
		return u.openWrapper()
	}
	encoded := false
	if kind == syntax.String {
		_, encoded = stringified(value, w.written|w.plain, u.maxDepth)
	} else if kind == syntax.Array && u.form != nil && u.form.pairs && u.whole {
		first := syntax.Tree(value).Items
		encoded = len(first) > 0 && first[0].Get("key") != nil && first[0].Get("value") != nil
	}
	switch {
	case encoded && w.owned&kind != 0:
		u.issue(unclearWrapper, value, report.ErrAmbiguous, u.ahead.key)
	case encoded, w.owned&kind == 0 && fits:
		return u.openWrapper()
	}
	return u.readBare()
}

// openWrapper goes to the value of the member that the lookahead is on.
func (u *Undoer) openWrapper() bool {
	u.stack = append(u.stack, frame{next: (*Undoer).closeWrapper, key: u.ahead.key, index: -1})
	if u.pos = u.ahead.start; u.place != nil {
		u.place.steps = []any{u.ahead.key}
	}
	if u.form == nil && u.text[u.pos] == '"' && u.wrapper.written&syntax.String == 0 {
		return u.read(&form{kinds: u.wrapper.written})
	}
	return u.read(u.form)
}

// closeWrapper passes over the keys after "response", as over any unknown key,
// unless one is that key again in another case.
func (u *Undoer) closeWrapper() bool {
	if u.pos = nextToken(u.text, u.pos); u.pos == len(u.text) {
		return false
	}
	if u.text[u.pos] == '}' {
		u.step = nil
		return true
	}
	key, _, start := readKey(u.text, u.pos)
	if start == len(u.text) {
		return false
	}
	if u.top().key, u.pos = key, start; strings.EqualFold(key, wrapperKey) {
		return u.hold(func(u *Undoer, value string) { u.issue(unclearWrapper, value, report.ErrAmbiguous) })
	}
	return u.hold(ignore)
}
