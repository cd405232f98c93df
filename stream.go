package structout

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/reply"
	"github.com/structout/structout/internal/reply/doubt"
	"github.com/structout/structout/internal/run/callback"
	"github.com/structout/structout/internal/text/prose"
)

// Stream is like [Generate], but yields updates while the value arrives. The last
// update has the Result, and only the last can come with an error. Leaving the loop
// cancels the run, and each loop over the sequence starts a new run.
//
// While a value is small, there is an update for each chunk that changes it. As it
// grows, updates are merged, so that the total cost stays linear.
//
// Merging starts once the reply passes 4 KB and its unfinished lists and objects have
// more than 32 items, so one update can finish several items. A model that cannot
// stream gives its whole reply at once.
func Stream[T any](ctx context.Context, m chat.Model, out Output[T], messages []chat.Message, opts ...RunOption) iter.Seq2[Update[T], error] {
	return func(yield func(Update[T], error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		wanted := true
		r := newRun(m, untypedOutput(out), messages, opts)
		r.show = func(update Update[any]) bool {
			wanted = wanted && yield(Update[T]{Value: typed[T](update.Value), Open: update.Open, Attempt: update.Attempt}, nil)
			if !wanted {
				cancel()
			}
			return wanted
		}
		if res, err := r.execute(ctx); wanted {
			yield(Update[T]{Value: typed[T](res.Value), Attempt: len(res.Attempts), Result: typedResult[T](res)}, err)
		}
	}
}

// Update is the state of a value that is being written.
type Update[T any] struct {
	_ struct{}

	// Value is what has arrived, unchecked until Result is set. Later updates
	// do not modify it, but they share its finished parts, so do not modify it.
	Value T
	// Open is the location of the part that is being written, like the Loc of an
	// [ErrorDetail]. Everything before it is complete.
	Open []any
	// Attempt counts the model calls, from 1. When it changes, drop what was shown.
	Attempt int
	// Result is set on the last update only, even if the run failed.
	Result *Result[T]
}

// streamModel is callModel for a run that follows its replies as they arrive.
func (r *run) streamModel(ctx context.Context, req *chat.Request) (resp *chat.Response, fault *failure, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	showing := false
	defer func() {
		// A panic in the body of the caller's loop is the caller's own.
		if !showing {
			if value := recover(); value != nil {
				resp, fault, err = nil, nil, callback.Recovered(value)
			}
		}
	}()

	start := time.Now()
	f := &deltaReader{reader: r.reader.after(req.Messages), keepText: r.stopEarly, mayCall: len(req.Tools) > 0}
	f.last.Value = r.reader.whole.zero()
	for delta, err := range chat.StreamOf(ctx, r.model, req) {
		if err == nil && r.firstDelta == 0 {
			r.firstDelta = max(time.Since(start), time.Nanosecond)
		}
		if err != nil || delta.Response != nil {
			return delta.Response, nil, err
		}
		// The fault is that of earlier deltas: a reply that is complete anyway
		// keeps its usage and its finish reason.
		if r.stopEarly && f.space.Endless() {
			cancel()
			resp, fault := f.stopAtSpace()
			return resp, fault, nil
		}
		if r.stopEarly && f.continues(delta) {
			if fault := f.fault(); fault != nil {
				cancel()
				return f.stoppedReply(), fault, nil
			}
		}
		if !f.add(delta) || r.show == nil {
			continue
		}
		if update, ok := f.update(); ok {
			update.Attempt = len(r.result.Attempts) + 1
			showing = true
			wanted := r.show(update)
			showing = false
			if !wanted {
				break
			}
		}
	}
	return nil, nil, context.Canceled
}

// A deltaReader reads the output out of the deltas of one reply. It follows the
// first call to an output, or the text if that starts a value first.
type deltaReader struct {
	reader   *reader
	partial  *partial // nil until there is something to follow
	callName string   // empty if the text is followed
	callID   string
	index    int   // of the call
	prose    bool  // the text is not a value, and is not followed
	limit    error // set once the reply is over a limit

	keepText   bool            // the reply may be stopped early, so its text is needed
	text       strings.Builder // what the partial was given
	mayCall    bool            // the request offers tools
	otherCalls bool            // the reply has calls besides the one that is followed
	readToEnd  bool            // the value has an error that corrections can fix
	space      prose.TrailingSpace

	added, shown int // bytes so far, and at the last snapshot
	last         Update[any]
}

// add takes the next delta, and reports whether it was part of the value.
func (f *deltaReader) add(delta chat.Delta) bool {
	f.choose(delta)
	if f.partial == nil && !f.prose && delta.Call == nil { // only white space so far
		f.space.Add(delta.Text)
	}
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
	if !f.otherCalls {
		f.space.Add(chunk)
	}
	f.limit = f.partial.add(chunk)
	return f.limit == nil && f.partial.started()
}

// choose starts to follow the text or the call that delta belongs to, if that may
// hold the output and nothing better is being followed.
func (f *deltaReader) choose(delta chat.Delta) {
	switch {
	case delta.Call == nil:
		text := strings.TrimSpace(delta.Text)
		if f.partial != nil || f.prose || text == "" {
			return
		}
		// If a tool call is expected, text is most often a remark before that call.
		// Corrections are not a value, so they are neither shown nor stopped early.
		isRemark := f.reader.byTool && text[0] != '{' && text[0] != '`'
		f.prose = isRemark || f.reader.askedForCorrections()
		if !f.prose {
			f.partial = f.reader.text.newPartial()
		}
	case !f.isCall() && (f.partial == nil || !f.partial.started()):
		if tool := f.reader.tool(delta.Call.Name); tool != nil && tool.binding != nil {
			f.partial, f.callName, f.callID, f.index = tool.binding.newPartial(), delta.Call.Name, delta.Call.ID, delta.Call.Index
			f.text.Reset()
			f.space = prose.TrailingSpace{}
		}
	}
}

func (f *deltaReader) isCall() bool { return f.callName != "" }

// continues reports whether delta belongs to what is being followed.
func (f *deltaReader) continues(delta chat.Delta) bool {
	if f.isCall() {
		return delta.Call != nil && delta.Call.Index == f.index
	}
	return f.partial != nil && delta.Call == nil
}

// update returns a snapshot, if one is due and differs from the last. After the
// start of a reply, one is due only when enough new text has arrived to pay for the
// items that it copies, which keeps the total cost linear.
func (f *deltaReader) update() (Update[any], bool) {
	const freeBytes, freeItems, bytesPerItem = 4 << 10, 32, 8
	if f.added > freeBytes && f.added-f.shown < (f.partial.openSize()-freeItems)*bytesPerItem {
		return Update[any]{}, false
	}
	f.shown = f.added
	update := Update[any]{Value: f.partial.snapshot(), Open: slices.Clone(f.partial.open())}
	if slices.Equal(update.Open, f.last.Open) && reflect.DeepEqual(update.Value, f.last.Value) {
		return update, false
	}
	f.last = update
	update.Open = slices.Clone(update.Open)
	return update, true
}

// fault returns the failure to stop the reply for, if there is one.
func (f *deltaReader) fault() *failure {
	switch {
	case f.otherCalls:
		return nil // calls to other tools must run
	case f.readToEnd && f.limit == nil:
		return nil
	case f.limit == nil && f.partial.started() && f.partial.open() == nil:
		return nil // the value has ended, and a correction may follow it
	case f.isCall(): // a call can be stopped
	case f.mayCall:
		return nil // text is ignored if a call follows it
	case f.reader.output.optional && f.limit == nil && !f.partial.started():
		return nil // reasoning alone, or null, means that there is no value
	}
	invalid, ok := errors.AsType[*ValidationError](cmp.Or(f.limit, f.partial.fault()))
	if !ok {
		return nil
	}
	// To read on and correct the value costs less than to have all of it written again.
	if f.reader.corrections != nil && len(invalid.Errors[0].Loc) > 0 {
		f.readToEnd = true
		return nil
	}
	return f.stopFor(cmp.Or(f.callName, invalid.Title), invalid)
}

// stopFor returns the failure for a reply that is stopped with these errors.
func (f *deltaReader) stopFor(name string, invalid *ValidationError) *failure {
	fault := invalidOutput(name, invalid, f.isCall())
	if f.partial != nil && doubt.MayShrink(doubt.Answer{Contract: f.partial.binding.contract, Text: f.text.String(), Outcome: &reply.Outcome{}}) {
		fault.advice = writeWholeAnswer
	}
	return &fault
}

// stopAtSpace ends a reply that has fallen into endless white space. If a complete
// value came before that, there is no failure, and the reply is read as usual.
func (f *deltaReader) stopAtSpace() (*chat.Response, *failure) {
	resp := f.stoppedReply()
	if f.partial != nil && f.partial.started() && f.partial.open() == nil {
		if f.isCall() {
			resp.Message = chat.Message{ToolCalls: []chat.ToolCall{{ID: f.callID, Name: f.callName, Args: resp.Message.Text}}}
		}
		return resp, nil
	}
	name := cmp.Or(f.callName, f.reader.text.contract.Name)
	invalid := textError(name, resp.Message.Text, endlessSpace, ErrTruncated)
	return resp, f.stopFor(name, invalid)
}

// stoppedReply returns the reply to put in the conversation for one that was
// stopped. Even a call is stored as text, because the reasoning blocks and
// signatures that providers require beside a call arrive only at the end of the
// stream.
func (f *deltaReader) stoppedReply() *chat.Response {
	text := strings.TrimSpace(strings.ToValidUTF8(f.text.String(), "\uFFFD"))
	return &chat.Response{Message: chat.Message{Text: text}}
}

// Partial reads one reply as it streams in. The whole stream costs a few parses,
// however small its chunks. A Partial holds no resources, so it need not be
// closed; it is not safe for concurrent use.
type Partial[T any] struct {
	core  partial
	value T
}

// Partial returns a reader for one reply that arrives in chunks.
func (b *Binding[T]) Partial() *Partial[T] {
	p := &Partial[T]{}
	if b.untyped().isBound() {
		p.core = b.untyped().partialInto(reflect.ValueOf(&p.value).Elem())
	}
	return p
}

var errClosed = errors.New("structout: Add after Close")

// Add adds the next chunk, which may be cut anywhere. It fails only after Close, or
// when the reply goes over a limit ([ErrLimit]). Close reports whether the reply
// fits.
func (p *Partial[T]) Add(chunk string) error { return p.core.add(chunk) }

// Value returns what has arrived, unchecked. Strings grow, an item appears as it
// starts, and a number only once it is whole. The next Add may write to the
// value's slices, maps and pointers.
//
// An enum shows as it is written until it is whole. A raw schema's coercions, and a
// json.RawMessage, show only at the end.
func (p *Partial[T]) Value() T { return p.value }

// Open returns the location in Value of the part that is being written, as keys and
// indexes. Everything before that location is complete. Between two items or fields,
// it is the location of their container. It is empty at the root, and nil before the
// value starts and after it ends.
func (p *Partial[T]) Open() []any { return p.core.open() }

// Close returns what [Binding.Parse] returns for all the chunks together.
func (p *Partial[T]) Close() (T, error) {
	if p.core.stream == nil {
		return p.value, errUnbound
	}
	p.core.closed = true
	value, err := (*Binding[T])(p.core.binding).Parse(p.core.stream.Text())
	if err == nil {
		p.value = value
	}
	return value, err
}

// A partial is a [Partial] without its type parameter.
type partial struct {
	binding *binding
	stream  *reply.Stream
	value   reflect.Value
	err     error // why no more can be added
	closed  bool
}

// partialInto returns a partial that fills value.
func (b *binding) partialInto(value reflect.Value) partial {
	return partial{binding: b, stream: b.contract.Stream(value), value: value}
}

func (b *binding) newPartial() *partial { return new(b.partialInto(b.newValue())) }

func (p *partial) add(chunk string) error {
	switch {
	case p.stream == nil:
		return errUnbound
	case p.closed:
		return errClosed
	}
	if fault := p.stream.Add(chunk); fault != nil && p.err == nil {
		p.err = p.binding.failure(p.stream.Text(), &reply.Outcome{Fault: fault})
	}
	return p.err
}

func (p *partial) open() []any {
	if p.stream == nil || p.closed {
		return nil
	}
	return p.stream.Open()
}

// snapshot returns a value that later calls of add do not modify.
func (p *partial) snapshot() any {
	p.stream.Share()
	return p.value.Interface()
}

// openSize returns how many items must be copied after a snapshot.
func (p *partial) openSize() int { return p.stream.OpenSize() }

// started reports whether any of the value has arrived.
func (p *partial) started() bool { return p.stream.Started() }

// fault returns an error as soon as it is certain that a reply which began with its
// value cannot fit.
func (p *partial) fault() error {
	if o := p.stream.EarlyFailure(); !o.Fits() {
		return p.binding.failure(p.stream.Text(), &o)
	}
	return nil
}
