package fake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/files/origin"
	"github.com/structout/structout/internal/files/textfile"
	"github.com/structout/structout/internal/files/transcript"
	"github.com/structout/structout/internal/reply"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/secret"
)

const (
	recordingVersion = 3
	// firstNamedVersion is the first format that has the model's name, and a mark of its own for each credential.
	firstNamedVersion = 3
)

// A recording is the content of a file.
type recording struct {
	Version   int          `json:"version"`
	Model     string       `json:"model,omitempty"`
	Profile   chat.Profile `json:"profile"`
	Exchanges []exchange   `json:"exchanges"`
}

// An exchange is one request and what came of it. With neither a Response nor
// an Error, it is a stream that the caller left early.
type exchange struct {
	Request chat.Request `json:"request"`
	// Authored is nil in an exchange that was recorded in format 1.
	Authored *transcript.Authored `json:"authored,omitempty"`
	Stream   []chat.Delta         `json:"stream,omitempty"`
	Response *chat.Response       `json:"response,omitempty"`
	Error    *recordedError       `json:"error,omitempty"`
	// Credentials describes those that were removed, if they were known by their values.
	Credentials []secret.Removed `json:"credentials,omitempty"`
	// Masked is set if the request was recorded in format 1 or 2, and lost a part to [newMask].
	Masked bool `json:"masked,omitempty"`
}

func (r recording) write(path string) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return transcript.WriteFile(path, transcript.JSON(jsontree.Tree(string(data)))+"\n")
}

func readRecording(path string) (recording, error) {
	var r recording
	text, err := textfile.Read(path)
	if err != nil {
		return r, err
	}
	tree, err := jsontree.ParseDocument([]byte(text))
	if err != nil {
		return r, err
	}
	if err := transcript.CheckVersion(tree, recordingVersion); err != nil {
		return r, err
	}
	decoder := json.NewDecoder(strings.NewReader(tree.JSON()))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return r, err
	}
	if r.Version < firstNamedVersion {
		for i, e := range r.Exchanges {
			r.Exchanges[i].Masked = isMasked(e)
		}
	}
	return r, nil
}

// authoredIn returns the parts of req that the user wrote. ctx tells it which schemas
// the run generated.
func authoredIn(ctx context.Context, req *chat.Request) *transcript.Authored {
	authored := &transcript.Authored{Origins: map[string][]string{}, Texts: map[int]string{}}
	for i, m := range req.Messages {
		if text := transcript.UsersText(m); text != m.Text {
			authored.Texts[i] = text
		}
	}
	for _, generated := range origin.FromContext(ctx) {
		if !offers(req, generated) {
			continue
		}
		authored.Origins[generated.Name] = origin.Outline(generated)
	}
	return authored
}

// offers reports whether req has the schema as it was generated. One that the
// user's code has changed since is the user's.
func offers(req *chat.Request, s *reply.Contract) bool {
	if i := slices.IndexFunc(req.Tools, func(tool chat.Tool) bool { return tool.Name == s.Name }); i >= 0 {
		return string(req.Tools[i].Schema) == s.Schema.JSON()
	}
	if req.Format != nil {
		return req.Format.Name == s.Name && string(req.Format.Schema) == s.Schema.JSON()
	}
	_, prompted := transcript.CutSchema(req.Instructions)
	return prompted != nil && prompted.Name == s.Name
}

// A recordedError is the stored form of an error, with what callers need for errors.Is
// and errors.As.
type recordedError struct {
	Text string `json:"text"`
	// Is names one of knownCauses.
	Is       string            `json:"is,omitempty"`
	Provider *recordedProvider `json:"provider,omitempty"`
}

// recordedProvider is the stored form of a [chat.ProviderError].
type recordedProvider struct {
	Status     int      `json:"status,omitempty"`
	Transient  bool     `json:"transient,omitempty"`
	RetryAfter duration `json:"retry_after,omitempty"`
	Cause      string   `json:"cause,omitempty"`
}

// A duration is stored as text, such as "1.5s".
type duration time.Duration

func (d duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = duration(parsed)
	if err != nil {
		return fmt.Errorf("retry_after: %w", err)
	}
	return nil
}

// knownCauses are those that decide what a caller does next.
var knownCauses = []struct {
	name string
	err  error
}{
	{"canceled", context.Canceled},
	{"deadline_exceeded", context.DeadlineExceeded},
	{"unexpected_eof", io.ErrUnexpectedEOF},
	{"context_length", chat.ErrContextLength},
	{"network", &net.OpError{Op: "replay", Err: errors.New("a recorded network fault")}},
}

func recordError(err error) *recordedError {
	r := &recordedError{Text: err.Error()}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		r.Is = "network"
	}
	for _, cause := range knownCauses {
		if errors.Is(err, cause.err) {
			r.Is = cause.name
		}
	}
	if p, ok := errors.AsType[*chat.ProviderError](err); ok {
		r.Provider = &recordedProvider{Status: p.Status, Transient: p.Transient, RetryAfter: duration(p.RetryAfter)}
		if p.Err != nil {
			r.Provider.Cause = p.Err.Error()
		}
	}
	return r
}

func (r *recordedError) redacted(secrets *secret.Redactor) *recordedError {
	clean := *r
	clean.Text = secrets.ErrorText(r.Text)
	if r.Provider != nil {
		clean.Provider = new(*r.Provider)
		clean.Provider.Cause = secrets.ErrorText(r.Provider.Cause)
	}
	return &clean
}

func (r *recordedError) replay() error {
	var err error
	for _, cause := range knownCauses {
		if cause.name == r.Is {
			err = cause.err
		}
	}
	if p := r.Provider; p != nil {
		if p.Cause != "" {
			err = withText(err, p.Cause)
		}
		err = &chat.ProviderError{Status: p.Status, Transient: p.Transient, RetryAfter: time.Duration(p.RetryAfter), Err: err}
	}
	return withText(err, r.Text)
}

// withText returns an error that reads as text and has cause, if any, in its chain.
func withText(cause error, text string) error {
	if cause != nil && cause.Error() == text {
		return cause
	}
	return &replayedError{text, cause}
}

// A replayedError has the text of a recorded error, and wraps its cause if that is a
// known one.
type replayedError struct {
	text  string
	cause error
}

func (e *replayedError) Error() string { return e.text }
func (e *replayedError) Unwrap() error { return e.cause }
