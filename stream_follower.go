package structout

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/structout/structout/chat"
)

// A follower reads the output out of the deltas of one reply. It follows the
// first call to an output, or the text if that starts a value first.
type follower[T any] struct {
	reader   *Reader[T]
	partial  *Partial[T]
	callName string // empty if the text is followed
	index    int    // of the call
	prose    bool
	limit    error // set once the reply is over one

	keepText   bool
	text       strings.Builder // what the partial was given
	otherCalls bool

	added, shown int // bytes so far, and at the last snapshot
	last         Update[T]
}

// add reports whether delta was part of the value.
func (f *follower[T]) add(delta chat.Delta) bool {
	f.choose(delta)
	if !f.continues(delta) {
		f.otherCalls = f.otherCalls || delta.Call != nil
		return false
	}
	chunk := delta.Text
	if f.isCall() {
		chunk = delta.Call.Args
	}
	if f.keepText {
		f.text.WriteString(chunk)
	}
	f.added += len(chunk)
	f.limit = f.partial.Add(chunk)
	return f.limit == nil && f.partial.started()
}

func (f *follower[T]) choose(delta chat.Delta) {
	switch {
	case delta.Call == nil:
		text := strings.TrimSpace(delta.Text)
		if f.partial != nil || f.prose || text == "" {
			return
		}
		// Where a call is due, text is most often a remark before that call.
		if f.prose = f.reader.byTool && text[0] != '{' && text[0] != '`'; !f.prose {
			f.partial = f.reader.text.Partial()
		}
	case !f.isCall() && (f.partial == nil || !f.partial.started()):
		if tool := f.reader.tool(delta.Call.Name); tool != nil && tool.binding != nil {
			f.partial, f.callName, f.index = tool.binding.Partial(), delta.Call.Name, delta.Call.Index
			f.text.Reset()
		}
	}
}

func (f *follower[T]) isCall() bool { return f.callName != "" }

// continues reports whether delta belongs to what is being followed.
func (f *follower[T]) continues(delta chat.Delta) bool {
	if f.isCall() {
		return delta.Call != nil && delta.Call.Index == f.index
	}
	return f.partial != nil && delta.Call == nil
}

// update returns a snapshot, if one is due and differs from the last. Past the
// start of a reply, the items that a snapshot copies are paid for by new text.
func (f *follower[T]) update() (Update[T], bool) {
	const freeBytes, freeItems, bytesPerItem = 4 << 10, 32, 8
	if f.added > freeBytes && f.added-f.shown < (f.partial.openSize()-freeItems)*bytesPerItem {
		return Update[T]{}, false
	}
	f.shown = f.added
	update := Update[T]{Value: f.partial.snapshot(), Open: slices.Clone(f.partial.Open())}
	if slices.Equal(update.Open, f.last.Open) && reflect.DeepEqual(&update.Value, &f.last.Value) {
		return update, false
	}
	f.last = update
	update.Open = slices.Clone(update.Open)
	return update, true
}

// fault returns the failure that the reply can no longer escape. A reply with
// other calls goes on, since those must run.
func (f *follower[T]) fault() *failure {
	if f.otherCalls {
		return nil
	}
	if invalid, ok := errors.AsType[*ValidationError](cmp.Or(f.limit, f.partial.fault())); ok {
		return new(misfit(cmp.Or(f.callName, invalid.Title), invalid, f.isCall()))
	}
	return nil
}

// stoppedReply is what stands in the conversation for a reply that was stopped.
// Even a call stands as text, because the reasoning blocks and signatures that
// providers want beside a call come only with the end of the stream.
func (f *follower[T]) stoppedReply() *chat.Response {
	text := strings.TrimSpace(strings.ToValidUTF8(f.text.String(), "\uFFFD"))
	return &chat.Response{Message: chat.Message{Text: text}}
}
