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
// read, or was recorded with a model of another name or profile; see [chat.NameOf]. If
// the file does not name its model, the first reply whose [chat.Response.Model]
// differs from the recorded ones is an error, and Save then fails too. An eval gets an
// error in place of a reply that a model with no name recorded, since its score might
// be another model's.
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
	}
	r.earlier, r.authors = newReplayer(path, file), transcript.Authors{}
	for _, e := range file.Exchanges {
		if file.Model == "" && e.Response != nil {
			r.authors.Add(e.Response.Model)
		}
	}
	// A file of an earlier version belongs to the first model that goes on with it.
	hasOwner := file.Version >= firstNamedVersion
	r.ownerUnknown = hasOwner && file.Model == "" && r.Name() == ""
	switch {
	case hasOwner && file.Model != r.Name() && !r.authors[r.Name()]:
		return nil, fmt.Errorf("fake: the recording %s holds the replies of %s, and this is %s; %s; %s",
			path, transcript.DescribeModel(file.Model), transcript.DescribeModel(r.Name()), howToChangeModel, howToKeepModel)
	case file.Profile != r.Profile():
		return nil, fmt.Errorf("fake: the recording %s has the profile %+v, and the model has %+v; delete it to record everything again", path, file.Profile, r.Profile())
	}
	return r, nil
}

const (
	howToChangeModel = "give each model a file of its own, or delete this one to record everything again"
	howToKeepModel   = `if the model is the same, give it one name with chat.WithName and in the file, as "model" beside "version"`
)

// recorded returns the earlier exchange that answers req, unless the model must be asked.
func (r *Recorder) recorded(ctx context.Context, req *chat.Request, streamed bool) (e exchange, found bool, err error) {
	e, found = r.earlier.reuse(ctx, req, streamed)
	if found && r.ownerUnknown && transcript.IsScoring(ctx) {
		return exchange{}, false, fmt.Errorf("fake: the model has no name, so an eval cannot tell that it wrote the recording %s; %s; %s",
			r.earlier.path, howToChangeModel, howToKeepModel)
	}
	return e, found, nil
}

// refuseOtherModel returns an error if resp shows that the earlier recording is
// another model's. Nothing is answered or saved after that.
func (r *Recorder) refuseOtherModel(resp *chat.Response) error {
	err := r.authors.Check(resp)
	if err == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refusal = fmt.Errorf("fake: cannot add to the recording %s: %w; %s", r.earlier.path, err, howToChangeModel)
	return r.refusal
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
