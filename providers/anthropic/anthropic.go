// Package anthropic is a [chat.Model] on Anthropic's official SDK, for the Messages
// API.
//
// A Model makes one HTTP request for each call: it turns the SDK's retries off, so
// that they cannot multiply with those of structout's retry package. A connection
// without TLS is not reused after a stream, since llama.cpp closes it without notice.
//
// To make the SDK call yourself, use [Model.Params] and [FromMessage].
//
// # Profiles
//
//   - Claude 3, Sonnet 4 and Opus 4 get tools, and no format. So does a name that is
//     not Claude's.
//   - Haiku 4.5, Sonnet 4.5, 4.6 and 5, and Opus 4.1, 4.5 to 4.8 and 5 get a format,
//     also beside tools, in Anthropic's dialect.
//   - Any other Claude model gets the same, but is never forced to call a tool.
//   - Under Bedrock's names, only versions 4.5 and 4.6 get a format.
//
// On Vertex AI, the organisation policy allowedPartnerModelFeatures may refuse
// formats and strict tools. Then use [WithProfile], with Native, NativeWithTools and
// Dialect unset.
//
// # Requests
//
// A Temperature is an error, since the API takes none. Files may be JPEG, PNG, GIF,
// WebP or PDF. System messages join the system prompt; after the model's first turn,
// they are sent as the user's.
//
// A tool with a top-level key that does not match [a-zA-Z0-9_.-]{1,64} is sent inside
// an object, under "response". Its calls are unwrapped, and are streamed in one
// piece. Params and FromMessage do not do this.
//
// [chat.Request.Cache] puts cache_control on the last block of the first message, or
// on the last blocks of this request and of the one before it. Markers that
// [WithParams] sets on the tools or the system prompt count toward the API's limit of
// four.
//
// # Replies
//
// A stream must end with message_stop. The stop reasons pause_turn and compaction are
// [chat.FinishPaused]. Usage includes the compaction and advisor_message iterations,
// which are billed too.
//
// With a format and server tools, Claude may write drafts of its answer. The
// message's Text is then the JSON object after the last use of a tool, and a stream
// gives it in one piece. The drafts stay in its State.
package anthropic

import (
	"context"
	"iter"
	"net/http"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
)

const (
	provider      = "anthropic"
	profileOption = "anthropic.WithProfile"
	limitOption   = "anthropic.WithMaxResponseBytes"
)

// Model is one model behind a client. It is safe for concurrent use.
type Model struct {
	client  sdk.Client
	name    string
	profile chat.Profile
	edits   []func(*sdk.MessageNewParams)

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

// WithParams calls edit on each request before it is sent, for settings such
// as thinking or server tools. The API refuses a forced tool call beside
// thinking of the type "enabled": with that, also give a profile that has
// NoForcedTool. If edit marks a message or the whole request for the cache, the
// request's Cache is ignored.
func WithParams(edit func(*sdk.MessageNewParams)) Option {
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

// New returns the model of that name. The client holds the key and the base URL.
func New(client sdk.Client, model string, opts ...Option) *Model {
	m := &Model{client: client, name: model, profile: profileOf(model)}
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

// Complete implements [chat.Model]. If MaxTokens is so high that the SDK refuses a
// request without streaming, Complete streams the reply and returns it whole.
func (m *Model) Complete(ctx context.Context, req *chat.Request) (*chat.Response, error) {
	return adapter.Complete(ctx, req, m.exchange(m.complete))
}

// exchange returns the exchange that builds a request's parameters and gives them to send.
func (m *Model) exchange(send func(context.Context, sdk.MessageNewParams, *adapter.Reply) error) adapter.Exchange {
	return adapter.WithClaudeKeys(func(ctx context.Context, req *chat.Request, reply *adapter.Reply) error {
		reply.SetLimit(m.maxResponseBytes, limitOption)
		params, err := m.Params(req)
		if err != nil {
			return err
		}
		return adapter.Advise(send(ctx, params, reply), req, profileOption)
	})
}

func (m *Model) complete(ctx context.Context, params sdk.MessageNewParams, reply *adapter.Reply) error {
	if _, err := sdk.CalculateNonStreamingTimeout(int(params.MaxTokens), params.Model, m.client.Messages.Options); err != nil {
		return m.stream(ctx, params, reply)
	}
	var resp *http.Response
	message, err := m.client.Messages.New(ctx, params, option.WithMaxRetries(0), option.WithResponseInto(&resp),
		option.WithMiddleware(forceJSONContentType, reply.Middleware(adapter.WholeBody)))
	if err != nil {
		return classifyError(err, resp != nil)
	}
	return (&reader{reply: reply, dropsDrafts: mayDraft(params)}).readWhole(message, true)
}

// forceJSONContentType is middleware that makes the SDK decode a body for which a
// compatible server sent a wrong Content-Type, or none.
func forceJSONContentType(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	resp, err := next(req)
	if err == nil && resp.StatusCode < 300 {
		if resp.Header == nil {
			resp.Header = http.Header{}
		}
		resp.Header.Set("Content-Type", "application/json")
	}
	return resp, err
}

// Stream streams the reply; see [chat.StreamOf].
func (m *Model) Stream(ctx context.Context, req *chat.Request) iter.Seq2[chat.Delta, error] {
	return adapter.Stream(ctx, req, m.exchange(m.stream))
}

func (m *Model) stream(ctx context.Context, params sdk.MessageNewParams, reply *adapter.Reply) error {
	watch := func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		resp, err := next(req)
		framing := adapter.ServerSent
		if resp != nil && strings.HasPrefix(resp.Header.Get("Content-Type"), "application/vnd.amazon.eventstream") {
			framing = adapter.Binary // the client's own middleware translates it later
		}
		reply.Watch(req, resp, framing)
		return resp, err
	}
	events := m.client.Messages.NewStreaming(ctx, params, option.WithMaxRetries(0), option.WithMiddleware(adapter.StreamMiddleware, watch))
	defer events.Close() //nolint:errcheck // only read
	if err := events.Err(); err != nil {
		return classifyError(err, false)
	}
	r := &reader{reply: reply, dropsDrafts: mayDraft(params)}
	for events.Next() {
		if err := ctx.Err(); err != nil {
			return err
		}
		event, err := adapter.Parse(events.Current().RawJSON())
		if err != nil {
			return adapter.Broken(provider, err)
		}
		if last, err := r.event(event); last || err != nil {
			return err
		}
	}
	if err := events.Err(); err != nil {
		return classifyError(err, true)
	}
	return adapter.Broken(provider, adapter.ErrEndedEarly)
}
