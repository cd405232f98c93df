package chat

import (
	"context"
	"errors"
	"iter"
	"sync"
)

// Wrap returns a model that passes each request to around, which may be a rate
// limiter, a cache or a logger. around reaches m by calling next. Unlike a
// [ModelFunc], the result keeps m's profile, name and streaming.
//
// When the result is streamed, next.Complete forwards m's deltas as they arrive, and
// the response that around returns ends the stream. Deltas cannot be taken back, so
// only the first call of next that produces any is streamed, and the reader sees them
// before around can change the response. If no call produced deltas, the response is
// sent as deltas.
//
// Like any [Model], around must leave req unchanged; it may pass on a copy.
//
// When the reader leaves a stream, the context of around is cancelled.
// structout.StopEarly judges the deltas, and may leave before around returns. Do not
// use it with a function that changes the reply, or that first asks next something
// else.
func Wrap(m Model, around func(ctx context.Context, req *Request, next Model) (*Response, error)) Model {
	return &wrapped{m, around}
}

// WithProfile returns m with the profile p. It keeps m's name and streaming.
func WithProfile(m Model, p Profile) Model {
	return &profiled{wrapped{m, passOn}, p}
}

// WithName returns m with a name for [NameOf]. It keeps m's profile and streaming.
// Name a model of your own before you give it a journal or a recording, so that
// its replies are never taken for those of another.
func WithName(m Model, name string) Model { return &named{wrapped{m, passOn}, name} }

func passOn(ctx context.Context, req *Request, next Model) (*Response, error) {
	return next.Complete(ctx, req)
}

type named struct {
	wrapped
	name string
}

func (n *named) Name() string { return n.name }

type profiled struct {
	wrapped
	profile Profile
}

func (p *profiled) Profile() Profile { return p.profile }

type wrapped struct {
	model  Model
	around func(context.Context, *Request, Model) (*Response, error)
}

func (w *wrapped) Profile() Profile { return ProfileOf(w.model) }

func (w *wrapped) Name() string { return NameOf(w.model) }

func (w *wrapped) Complete(ctx context.Context, req *Request) (*Response, error) {
	return w.call(ctx, req, w.model)
}

func (w *wrapped) call(ctx context.Context, req *Request, next Model) (*Response, error) {
	if w.model == nil || w.around == nil {
		return nil, errors.New("chat: the wrapped model or the function around it is nil")
	}
	return w.around(ctx, req, next)
}

func (w *wrapped) Stream(ctx context.Context, req *Request) iter.Seq2[Delta, error] {
	return func(yield func(Delta, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		next := &relay{model: w.model, yield: yield, cancel: cancel}
		defer next.close() // also if around panics
		resp, err := w.call(ctx, req, next)
		if started, left := next.close(); !left {
			yieldReply(resp, err, !started, yield)
		}
	}
}

// A relay is the next model of a streamed request. around may call it several
// times, from any goroutine, and even after it has returned.
type relay struct {
	model  Model
	cancel context.CancelFunc

	mu     sync.Mutex
	yield  func(Delta, error) bool // nil once the stream takes no more deltas
	source *int                    // identifies the call whose deltas are passed on
	left   bool                    // the reader has left
}

func (r *relay) Profile() Profile { return ProfileOf(r.model) }

func (r *relay) Name() string { return NameOf(r.model) }

func (r *relay) Complete(ctx context.Context, req *Request) (resp *Response, err error) {
	call := new(int)
	for delta, err := range StreamOf(ctx, r.model, req) {
		if err != nil {
			return nil, err
		}
		resp = delta.Response
		if resp == nil && !r.send(call, delta) {
			return nil, context.Canceled
		}
	}
	return resp, nil
}

// send passes on a delta of call, and reports whether the reader is still there.
func (r *relay) send(call *int, delta Delta) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.source == nil {
		r.source = call
	}
	if r.source == call && r.yield != nil && !r.yield(delta, nil) {
		r.yield, r.left = nil, true
		r.cancel()
	}
	return !r.left
}

// close stops the deltas, and reports whether any was sent and whether the reader left.
func (r *relay) close() (started, left bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.yield = nil
	return r.source != nil, r.left
}
