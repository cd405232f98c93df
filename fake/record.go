package fake

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/files/transcript"
	"github.com/structout/structout/internal/text/secret"
)

// Recorder passes requests on to a model and keeps what comes back, for
// [Replay]. It is safe for concurrent use.
type Recorder struct {
	model   chat.Model
	log     requestLog
	earlier *Replayer          // nil unless it comes from RecordMissing
	authors transcript.Authors // of the earlier replies, if their file names no model
	// ownerUnknown says that neither the model nor that of the earlier replies has a name.
	ownerUnknown bool

	mu        sync.Mutex
	exchanges []exchange
	refusal   error // from refuseOtherModel
}

// Record returns a Recorder around m. Call [Recorder.Save] when the runs are over.
func Record(m chat.Model) *Recorder { return &Recorder{model: m} }

// Profile returns the profile of the model.
func (r *Recorder) Profile() chat.Profile { return chat.ProfileOf(r.model) }

// Name returns the name of the model.
func (r *Recorder) Name() string { return chat.NameOf(r.model) }

// Requests returns copies of the requests so far, oldest first.
func (r *Recorder) Requests() []chat.Request { return r.log.all() }

// Complete returns the model's reply or error, unchanged.
func (r *Recorder) Complete(ctx context.Context, req *chat.Request) (*chat.Response, error) {
	if err := r.admit(ctx, req); err != nil {
		return nil, err
	}
	if e, found, err := r.recorded(ctx, req, false); err != nil {
		return nil, err
	} else if found {
		return r.earlier.outcome(e)
	}
	resp, err := complete(ctx, r.model, req)
	if err := r.refuseOtherModel(resp); err != nil {
		return nil, err
	}
	r.keep(ctx, req, nil, resp, err)
	return resp, err
}

// Stream returns the model's stream, unchanged.
func (r *Recorder) Stream(ctx context.Context, req *chat.Request) iter.Seq2[chat.Delta, error] {
	return func(yield func(chat.Delta, error) bool) {
		err := r.admit(ctx, req)
		if err == nil && r.model == nil {
			err = errNoModel
		}
		if err != nil {
			yield(chat.Delta{}, err)
			return
		}
		if e, found, err := r.recorded(ctx, req, true); err != nil {
			yield(chat.Delta{}, err)
			return
		} else if found {
			r.earlier.stream(ctx, req, e)(yield)
			return
		}
		var seen []chat.Delta
		for delta, err := range chat.StreamOf(ctx, r.model, req) {
			if err := r.refuseOtherModel(delta.Response); err != nil {
				yield(chat.Delta{}, err)
				return
			}
			if err != nil || delta.Response != nil {
				r.keep(ctx, req, seen, delta.Response, err)
				yield(delta, err)
				return
			}
			seen = append(seen, cloneDelta(delta))
			if !yield(delta, nil) {
				r.keep(ctx, req, seen, nil, nil)
				return
			}
		}
	}
}

// admit returns an error for a request that must get no reply.
func (r *Recorder) admit(ctx context.Context, req *chat.Request) error {
	if err := r.log.admit(ctx, req); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.refusal
}

func (r *Recorder) keep(ctx context.Context, req *chat.Request, stream []chat.Delta, resp *chat.Response, err error) {
	e := exchange{Request: *req, Authored: authoredIn(ctx, req), Stream: stream, Response: resp}
	if err != nil {
		e.Error = recordError(secret.Error(err))
	}
	e = e.redacted(secret.New())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.exchanges = append(r.exchanges, e)
}

// Save writes the model's name and profile and the exchanges so far to path, as
// JSON. It replaces the file in one step, and makes its folder if need be.
//
// The keys that structout's adapters have sent, the values of environment
// variables with a secret's name, and unmistakable tokens are each written as
// REDACTED and a short hash. Of an attached file, only a digest is kept.
func (r *Recorder) Save(path string) error {
	byPrompt := map[string][]exchange{}
	r.mu.Lock()
	all, refusal := slices.Concat(r.earlier.kept(), r.exchanges), r.refusal
	r.mu.Unlock()
	if refusal != nil {
		return refusal
	}
	secrets := secret.New()
	for _, e := range all {
		e = e.redacted(secrets) // a key may have become known since
		prompt := transcript.Request(e.Request)
		byPrompt[prompt] = append(byPrompt[prompt], e)
	}
	// Sorted, the turns of a run stay together however runs interleave.
	exchanges := []exchange{}
	for _, prompt := range slices.Sorted(maps.Keys(byPrompt)) {
		exchanges = append(exchanges, byPrompt[prompt]...)
	}
	if err := (recording{recordingVersion, r.Name(), r.Profile(), exchanges}).write(path); err != nil {
		return fmt.Errorf("fake: cannot save the recording %s: %w", path, err)
	}
	return nil
}

var errNoModel = errors.New("fake: the wrapped model is nil")

// complete asks a wrapped model, and returns a response or an error.
func complete(ctx context.Context, m chat.Model, req *chat.Request) (*chat.Response, error) {
	if m == nil {
		return nil, errNoModel
	}
	resp, err := m.Complete(ctx, req)
	if resp == nil && err == nil {
		err = errors.New("fake: the wrapped model returned neither a response nor an error")
	}
	return resp, err
}

func cloneResponse(resp *chat.Response) *chat.Response {
	if resp == nil {
		return nil
	}
	clone := *resp
	clone.Message = cloneMessage(resp.Message)
	return &clone
}
