package fake

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"sync"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/transcript"
)

// ErrNotRecorded is wrapped by the error for a request that a recording has no
// reply to.
var ErrNotRecorded = errors.New("fake: the request is not in the recording")

const howToRecord = "To record again, run the test with STRUCTOUT_RECORD=1 if it uses structouttest.Recorded, or else with fake.Record in place of fake.Replay."

// Replayer answers from a file that a [Recorder] saved. It is safe for
// concurrent use.
//
// A request gets the reply, stream or error of a recorded one that reads the
// same, in any order, and each is given once. Call ids, idempotency keys and
// provider state are not compared.
type Replayer struct {
	path    string
	profile chat.Profile
	secrets redactor
	log     requestLog

	mu    sync.Mutex
	takes []take
}

type take struct {
	exchange
	prompt string
	played bool
}

// Replay returns a model that answers from the recording at path.
func Replay(path string) (*Replayer, error) {
	file, err := readRecording(path)
	if err != nil {
		return nil, fmt.Errorf("fake: cannot read the recording %s: %w\n%s", path, err, howToRecord)
	}
	r := &Replayer{path: path, profile: file.Profile, secrets: newRedactor()}
	for _, e := range file.Exchanges {
		r.takes = append(r.takes, take{exchange: e, prompt: r.promptOf(e.Request)})
	}
	return r, nil
}

func (r *Replayer) promptOf(req chat.Request) string {
	return transcript.Request(storedRequest(req, r.secrets))
}

// Profile returns that of the recorded model.
func (r *Replayer) Profile() chat.Profile { return r.profile }

// Requests returns copies of the requests so far, oldest first.
func (r *Replayer) Requests() []chat.Request { return r.log.all() }

// Complete returns the recorded reply or error. For a request that differs from
// every recorded one, its error wraps [ErrNotRecorded] and shows the difference.
func (r *Replayer) Complete(ctx context.Context, req *chat.Request) (*chat.Response, error) {
	e, err := r.next(ctx, req)
	if err != nil {
		return nil, err
	}
	return r.outcome(e)
}

// Stream sends the recorded deltas. A reply that was not streamed comes a few
// bytes at a time.
func (r *Replayer) Stream(ctx context.Context, req *chat.Request) iter.Seq2[chat.Delta, error] {
	return func(yield func(chat.Delta, error) bool) {
		e, err := r.next(ctx, req)
		if err != nil {
			yield(chat.Delta{}, err)
			return
		}
		resp, err := r.outcome(e)
		if len(e.Stream) == 0 && err == nil {
			streamReply(ctx, replying(resp), req, smallChunks)(yield)
			return
		}
		for _, delta := range e.Stream {
			if !yield(cloneDelta(delta), nil) {
				return
			}
			if ctx.Err() != nil {
				resp, err = nil, ctx.Err()
				break
			}
		}
		yield(chat.Delta{Response: resp}, err)
	}
}

func replying(resp *chat.Response) chat.Model {
	return chat.ModelFunc(func(context.Context, *chat.Request) (*chat.Response, error) { return resp, nil })
}

func (r *Replayer) outcome(e exchange) (*chat.Response, error) {
	switch {
	case e.Error != nil:
		return cloneResponse(e.Response), e.Error.replay()
	case e.Response == nil:
		return nil, fmt.Errorf("%w %s to its end: the stream was left early.\n%s", ErrNotRecorded, r.path, howToRecord)
	}
	return cloneResponse(e.Response), nil
}

func (r *Replayer) next(ctx context.Context, req *chat.Request) (exchange, error) {
	if err := r.log.admit(ctx, req); err != nil {
		return exchange{}, err
	}
	prompt := r.promptOf(*req)
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, t := range r.takes {
		if !t.played && t.prompt == prompt {
			r.takes[i].played = true
			return t.exchange, nil
		}
	}
	return exchange{}, fmt.Errorf("%w %s%s%s", ErrNotRecorded, r.path, r.mismatch(prompt), howToRecord)
}

// mismatch says how prompt differs from the nearest recorded one, among those
// not yet played if there are any.
func (r *Replayer) mismatch(prompt string) string {
	nearest, least := "", math.MaxInt
	for _, t := range r.takes {
		diff, changes := transcript.Diff(t.prompt, prompt)
		if changes == 0 {
			return ": it was sent more often than it was recorded.\n"
		}
		if t.played {
			changes += math.MaxInt / 2
		}
		if changes < least {
			nearest, least = diff, changes
		}
	}
	if nearest == "" {
		return ", which is empty.\n"
	}
	return ". The nearest one differs (-recorded +sent):\n" + nearest
}
