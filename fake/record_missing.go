package fake

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/files/transcript"
)

// RecordMissing returns a Recorder that answers from the recording at path, as
// [Replay] does, and passes to m only the requests that have no recorded reply. That
// includes a request that was recorded with only an error. [Recorder.Save] writes both
// the old and the new exchanges.
//
// If there is no file, everything is recorded. It is an error if the file cannot be
// read, or was recorded with another model or profile; see [chat.WithName]. If only a reply
// of m can show that, the error comes from each request instead, and the file stays its owner's.
func RecordMissing(path string, m chat.Model) (*Recorder, error) {
	if m == nil {
		return nil, errNoModel
	}
	r := Record(m)
	file, err := readRecording(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return r, nil
	case err != nil:
		return nil, fmt.Errorf("fake: cannot read the recording %s: %w; correct it, or delete it to record everything again", path, err)
	case file.Profile != r.Profile():
		return nil, fmt.Errorf("fake: the recording %s has the profile %+v, and the model has %+v; delete it to record everything again", path, file.Profile, r.Profile())
	}
	switch err := file.Check(r.owner, file.authors()); {
	case errors.Is(err, transcript.ErrMustAsk):
		r.unconfirmed = &confirmation{authors: file.authors(), owner: r.owner, turn: make(chan struct{}, 1)}
		r.owner = file.Owner
	case err != nil:
		return nil, fmt.Errorf("fake: cannot add to the recording %s: %w", path, err)
	}
	r.earlier = newReplayer(path, file)
	return r, nil
}

// A confirmation is the question whether a model wrote the replies of a recording.
type confirmation struct {
	authors transcript.Authors
	owner   transcript.Owner // of the recording, once it is confirmed

	// turn is held while the model is asked. Waiting for a mutex would ignore
	// contexts, and stop the clock of a user's synctest bubble.
	turn    chan struct{}
	settled bool
	err     error
}

// confirmModel returns an error unless the model wrote the earlier replies. It asks the
// model if need be, and asks again only if that call failed.
func (r *Recorder) confirmModel(ctx context.Context) error {
	c := r.unconfirmed
	if c == nil {
		return nil
	}
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if c.settled {
		return c.err
	}
	if _, err := c.authors.Ask(ctx, r.model); err != nil {
		c.settled, c.err = errors.Is(err, transcript.ErrOtherModel), fmt.Errorf("fake: cannot add to the recording %s: %w", r.earlier.path, err)
		return c.err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	c.settled, c.err, r.owner = true, nil, c.owner
	return nil
}

// reuse returns the exchange that answers req, unless the model must be asked. r may be nil.
func (r *Replayer) reuse(ctx context.Context, req *chat.Request, streamed bool) (exchange, bool) {
	if r == nil {
		return exchange{}, false
	}
	for sent := range r.queries(ctx, req) {
		if e, ok := r.reuseFor(sent, streamed); ok {
			return e.restored(sent.secrets, req), true
		}
	}
	return exchange{}, false
}

func (r *Replayer) reuseFor(sent query, streamed bool) (exchange, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	q := sent.find()
	if q == nil {
		return exchange{}, false
	}
	// An error is replayed only if a recorded retry after it succeeded.
	rest := q.takes[q.played:]
	if !slices.ContainsFunc(rest, func(t *take) bool { return t.hasReply(streamed) }) {
		for _, t := range rest {
			t.dropped = true
		}
		q.played = len(q.takes)
		return exchange{}, false
	}
	t := q.next()
	q.played++
	// Saved under the request as it was sent, the reply goes to the same request in
	// every replay, whichever near match comes first.
	t.Request, t.Authored = sent.request, sent.authored()
	return t.exchange, true
}

// hasReply reports whether e can answer a request. A stream that was left early counts
// only if this request is streamed too.
func (e exchange) hasReply(streamed bool) bool {
	return e.Error == nil && (e.Response != nil || streamed)
}

// kept returns the exchanges that no new one replaces. r may be nil.
func (r *Replayer) kept() (exchanges []exchange) {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range r.takes {
		if !t.dropped {
			exchanges = append(exchanges, t.exchange)
		}
	}
	return exchanges
}
