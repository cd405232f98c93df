package fake

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"sync"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/files/transcript"
	"github.com/structout/structout/internal/text/secret"
)

// ErrNotRecorded is wrapped by the error for a request that a recording has no
// reply to.
var ErrNotRecorded = errors.New("fake: the request is not in the recording")

const howToRecord = "To record again, run the test with STRUCTOUT_RECORD=1 if it uses structouttest.Recorded, or else with fake.Record in place of fake.Replay."

// Replayer answers from a file that a [Recorder] saved. It is safe for concurrent use.
//
// A request gets the reply, stream or error of an equal recorded request. Requests may
// come in any order, and each recorded exchange is used once. Call ids, idempotency
// keys and provider state are not compared. If no request is equal, the Replayer uses
// one that differs only in text that structout generated, so a recording still works
// after a release that corrects a schema or a re-prompt.
//
// A credential that was removed from a reply is restored if it occurs in the request
// or in the environment.
type Replayer struct {
	path    string
	name    string
	profile chat.Profile
	secrets *secret.Redactor
	removed secret.Catalog
	mask    textEdit
	log     requestLog

	mu    sync.Mutex
	takes []*take
	// exact has the takes whose requests are known in full, and masked the rest.
	exact, masked *index
}

// Replay returns a model that answers from the recording at path.
func Replay(path string) (*Replayer, error) {
	file, err := readRecording(path)
	if err != nil {
		return nil, fmt.Errorf("fake: cannot read the recording %s: %w\n%s", path, err, howToRecord)
	}
	return newReplayer(path, file), nil
}

func newReplayer(path string, file recording) *Replayer {
	r := &Replayer{path: path, name: file.Model, profile: file.Profile, secrets: secret.New(), mask: newMask(), exact: newIndex(), masked: newIndex()}
	// This process may know a credential that the one that recorded did not.
	redact := textEdit(r.secrets.Text)
	for _, e := range file.Exchanges {
		req := redact.request(e.Request)
		t := &take{exchange: e, parts: transcript.NewComparable(req, redact.authored(e.Authored))}
		r.takes = append(r.takes, t)
		if e.Credentials != nil {
			r.removed.Add(e.Credentials, textsOf(&req))
		}
		if e.Masked {
			r.masked.add(t, req)
		} else {
			r.exact.add(t, req)
		}
	}
	return r
}

// Name returns the name of the recorded model, if the file has it.
func (r *Replayer) Name() string { return r.name }

// Profile returns the profile of the recorded model.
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
		r.stream(ctx, req, e)(yield)
	}
}

func (r *Replayer) stream(ctx context.Context, req *chat.Request, e exchange) iter.Seq2[chat.Delta, error] {
	return func(yield func(chat.Delta, error) bool) {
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
	var tried []query
	isRecorded := false
	for sent := range r.queries(ctx, req) {
		t, found := r.play(sent)
		if t != nil {
			return t.restored(sent.secrets, req), nil
		}
		tried, isRecorded = append(tried, sent), isRecorded || found
	}
	if isRecorded {
		return exchange{}, r.notRecorded(": it was sent more often than it was recorded.\n")
	}
	return exchange{}, r.notRecorded(r.mismatch(tried))
}

// queries returns each way in which req may stand in the file, the most exact first.
func (r *Replayer) queries(ctx context.Context, req *chat.Request) iter.Seq[query] {
	return func(yield func(query) bool) {
		if !yield(newQuery(ctx, req, r.exact, r.secrets, r.secrets.Text)) {
			return
		}
		for _, secrets := range r.removed.Readings(r.secrets, textsOf(req)) {
			if !yield(newQuery(ctx, req, r.exact, secrets, secrets.Text)) {
				return
			}
		}
		if len(r.masked.queues) > 0 {
			yield(newQuery(ctx, req, r.masked, r.secrets, func(text string) string { return r.secrets.Text(r.mask(text)) }))
		}
	}
}

// play returns the take that is due for sent, if any, and whether sent was recorded at all.
func (r *Replayer) play(sent query) (_ *take, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	q := sent.find()
	if q == nil || q.isUsedUp() {
		return nil, q != nil
	}
	t := q.next()
	q.played++
	return t, true
}

func (r *Replayer) notRecorded(why string) error {
	const howToAdd = " STRUCTOUT_RECORD=missing or fake.RecordMissing adds only what is lacking."
	return fmt.Errorf("%w %s%s%s%s", ErrNotRecorded, r.path, why, howToRecord, howToAdd)
}

// mismatch says how the nearest of the queries differs from what was recorded.
func (r *Replayer) mismatch(tried []query) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	nearest, least := "", math.MaxInt
	for _, sent := range tried {
		if diff, distance := sent.mismatch(); distance < least {
			nearest, least = diff, distance
		}
	}
	switch {
	case len(r.takes) == 0:
		return ", which is empty.\n"
	case nearest == "":
		return ".\n"
	}
	return ". The nearest one differs (-recorded +sent):\n" + nearest
}
