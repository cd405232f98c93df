// Package gemini is a [chat.Model] on Google's official SDK, for generateContent on
// the Gemini API and on Vertex AI.
//
// A Model does not retry: it turns the SDK's retries off, so that they cannot
// multiply with those of structout's retry package. The SDK still continues a reply
// that the server hands back with a continuation token. A dropped stream is resumed
// only if nothing came after its last token, and is otherwise a transient error.
//
// To make the SDK call yourself, use [Model.Params] and [FromResponse].
//
// # Profiles
//
//   - Gemini 2.0 and 2.5, and aliases such as gemini-flash-latest, get a format in
//     Gemini's dialect, but not beside tools.
//   - Gemini 3, 3.1 and 3.5 to 3.8 get a format beside tools too.
//   - Gemma 4 gets tools, with no format and no forced call.
//   - Other Gemma models, and the image models of Gemini 2, get the schema in the
//     instructions. Those Gemma models refuse a system instruction, so it goes at the
//     start of the first user turn.
//   - Any other name is treated as Gemini 2.5, but is never forced to call a tool.
//
// # Requests and replies
//
// Files may be of any type. System messages join the system instruction; after the
// model's first turn, they are sent as the user's. A strict tool sets the mode
// VALIDATED, unless a call is required or forbidden. The answer to a failed call has
// the key "error" instead of "output". [chat.Request.Cache] is ignored, since Gemini
// caches by itself.
//
// A stream must end with a finish reason. MALFORMED_FUNCTION_CALL,
// UNEXPECTED_TOOL_CALL and MALFORMED_RESPONSE are [chat.FinishBadCall]. Vertex AI's
// partialArgs are an error. Only the statuses 408, 429, 500, 502, 503, 504 and 529
// are transient, and a daily quota is not.
package gemini

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"google.golang.org/genai"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
)

const (
	provider      = "gemini"
	profileOption = "gemini.WithProfile"
	limitOption   = "gemini.WithMaxResponseBytes"
)

// Model is one model behind a client. It is safe for concurrent use.
type Model struct {
	client    *genai.Client // a copy of the caller's; see newTappedClient
	clientErr error
	name      string
	profile   chat.Profile
	edits     []func(*genai.GenerateContentConfig)

	maxResponseBytes int
}

// Option configures a [Model].
type Option struct {
	apply func(*Model)
}

// WithProfile replaces the profile that the model's name suggests.
func WithProfile(p chat.Profile) Option {
	return Option{func(m *Model) { m.profile = p }}
}

// WithParams calls edit on the config of each request before it is sent, for
// settings such as thinking, safety or Google's own tools.
func WithParams(edit func(*genai.GenerateContentConfig)) Option {
	return Option{func(m *Model) { m.edits = append(m.edits, edit) }}
}

// WithMaxResponseBytes sets the size above which a request ends with
// structout.ErrLimit. The limit applies separately to a whole body after
// decompression, to each event of a stream, and to the total content of a stream. A
// stream may have up to 16n bytes and n/16 events. If n is below 1, the limit is the
// default of 16 MiB. An SDK call that you make yourself has no limit.
func WithMaxResponseBytes(n int) Option {
	return Option{func(m *Model) { m.maxResponseBytes = n }}
}

// New returns the model of that name. The client holds the key and the base
// URL, and is left unchanged.
func New(client *genai.Client, model string, opts ...Option) *Model {
	m := &Model{name: model, profile: profileOf(model)}
	m.client, m.clientErr = newTappedClient(client)
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(m)
		}
	}
	return m
}

// Name returns the name that [New] was given; see [chat.NameOf].
func (m *Model) Name() string { return m.name }

// Profile says what the model offers.
func (m *Model) Profile() chat.Profile { return m.profile }

// Complete implements [chat.Model].
func (m *Model) Complete(ctx context.Context, req *chat.Request) (*chat.Response, error) {
	return adapter.Complete(ctx, req, m.complete)
}

// Stream streams the reply; see [chat.StreamOf].
func (m *Model) Stream(ctx context.Context, req *chat.Request) iter.Seq2[chat.Delta, error] {
	return adapter.Stream(ctx, req, m.stream)
}

// checkedParams is [Model.Params], but first reports an error that [New] had with the
// client.
func (m *Model) checkedParams(req *chat.Request) ([]*genai.Content, *genai.GenerateContentConfig, error) {
	if m.clientErr != nil {
		return nil, nil, fmt.Errorf("%s: %w", provider, m.clientErr)
	}
	return m.Params(req)
}

func (m *Model) complete(ctx context.Context, req *chat.Request, reply *adapter.Reply) error {
	contents, config, err := m.checkedParams(req)
	if err != nil {
		return err
	}
	ctx, t := m.withTap(ctx, reply, adapter.WholeBody)
	resp, err := recoverPanic(func() (*genai.GenerateContentResponse, error) {
		return m.client.Models.GenerateContent(ctx, m.name, contents, config)
	})
	if err != nil {
		return adapter.Advise(classifyError(err, t.last), req, profileOption)
	}
	r := &reader{reply: reply}
	for _, raw := range t.bodies { // several if the SDK had the model continue
		body, _ := adapter.Parse(raw.String()) // the SDK has read it
		if err := adapter.FaultIn(provider, body); err != nil {
			return err
		}
		r.read(body)
	}
	r.readUsage(resp.UsageMetadata)
	return r.end(false)
}

func (m *Model) stream(ctx context.Context, req *chat.Request, reply *adapter.Reply) error {
	contents, config, err := m.checkedParams(req)
	if err != nil {
		return err
	}
	ctx, t := m.withTap(ctx, reply, adapter.ServerSent)
	next, stop := iter.Pull2(m.client.Models.GenerateContentStream(ctx, m.name, contents, config))
	defer stop()
	r := &reader{reply: reply}
	for ctx.Err() == nil {
		chunk, err := recoverPanic(func() (*genai.GenerateContentResponse, error) {
			chunk, err, _ := next()
			return chunk, err
		})
		if errors.Is(err, errWouldRepeat) {
			return adapter.Broken(provider, errWouldRepeat)
		}
		if err != nil {
			return adapter.Advise(classifyError(err, t.last), req, profileOption)
		}
		if chunk == nil {
			return r.end(true)
		}
		event, err := t.nextEvent()
		if err != nil {
			return adapter.Broken(provider, err)
		}
		r.read(event)
		r.readUsage(chunk.UsageMetadata)
		t.noResume = r.pastCheckpoint
	}
	return ctx.Err()
}

// recoverPanic calls call, and returns a panic in it as an error. The SDK panics on a
// body of an unexpected shape.
func recoverPanic(call func() (*genai.GenerateContentResponse, error)) (resp *genai.GenerateContentResponse, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the SDK panicked: %v", p)
		}
	}()
	return call()
}
