// Package eino makes a chat model of CloudWeGo's eino a [chat.Model].
//
// Each request is one call of the model's Generate or Stream, under the caller's
// context, so the model keeps its credentials, its settings and eino's callbacks.
//
// Definitions in a tool's schema are written in place, since the client for Claude
// drops $defs. So Claude is not shown the inner levels of a recursive type.
// ReasoningContent and Extra go back with each assistant message, also from a stored
// conversation.
//
// The tests run eino's client for OpenAI, against a loopback server and a real
// Ollama. What is said of the clients for Claude and Gemini comes from their source.
// The client for Ollama was neither read nor run.
//
// # What the framework loses
//
// eino cannot send a format, so no provider enforces the schema. It cannot mark a
// prompt for the cache, so [chat.Request.Cache] is ignored. The adapter makes up for
// the rest where it can:
//
//   - A broken stream ends like a whole one. So a stream with no finish reason is a
//     transient error.
//   - If a whole reply has no finish reason, the adapter reports "length" at the
//     request's MaxTokens, "stop" for complete JSON, and otherwise "unknown".
//   - The clients for Gemini and Ollama decode a call's arguments into float64s. A
//     number that may have lost digits is an error: have it written as a string, or
//     use strategies.Prompted.
//   - Ollama may cut a long prompt. The adapter notices that from the usage, as
//     package openaiwire describes, and returns [chat.ErrContextLength].
//   - System messages are joined, since some clients keep only one.
//   - Errors are only text, so the status and the wait are read from that. The
//     Retry-After header is lost.
//   - OpenAI's refusal field is dropped. The reply then looks empty, and a run
//     re-prompts.
package eino

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"reflect"

	"github.com/cloudwego/eino/components"
	"github.com/cloudwego/eino/components/model"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/adapter/completions"
	"github.com/structout/structout/internal/adapter/framework"
	"github.com/structout/structout/internal/adapter/hosts"
	"github.com/structout/structout/internal/text/secret"
)

const provider = "eino"

// Model wraps an eino model. It is safe for concurrent use if that model is.
type Model struct {
	client           model.BaseChatModel
	clientType       string // as in eino's callbacks, such as "OpenAI"
	name             string
	profile          chat.Profile
	options          []model.Option
	maxResponseBytes int
	truncation       completions.TruncationCheck
}

// Option configures a [Model].
type Option struct {
	apply func(*Model)
}

// WithProfile replaces the default profile, which offers tools and never forces a
// call, since many hosts refuse that. eino has no way to send a format, so leave
// Native unset.
func WithProfile(p chat.Profile) Option {
	return Option{func(m *Model) { m.profile = p }}
}

// WithName gives the name of the model, for a client that does not hold it; see
// [chat.NameOf]. It does not change which model is asked.
func WithName(name string) Option {
	return Option{func(m *Model) { m.name = name }}
}

// WithCallOptions adds options to each call. A request's own settings take precedence.
func WithCallOptions(opts ...model.Option) Option {
	return Option{func(m *Model) { m.options = append(m.options, opts...) }}
}

// WithMaxResponseBytes sets the size of a reply's content above which a request
// ends with structout.ErrLimit. The default, for an n below 1, is 16 MiB. It ends
// a stream early; a whole response has been read by the client before it applies.
func WithMaxResponseBytes(n int) Option {
	return Option{func(m *Model) { m.maxResponseBytes = n }}
}

// New returns client as a [chat.Model]. Bind no tools to client: each request
// brings its own.
func New(client model.BaseChatModel, opts ...Option) *Model {
	m := &Model{client: client, profile: chat.Profile{NoForcedTool: true}}
	m.clientType, _ = components.GetType(client)
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(m)
		}
	}
	if name := model.GetCommonOptions(nil, m.options...).Model; name != nil && m.name == "" {
		m.name = *name
	}
	// The client for OpenAI keeps its configuration, and those for Claude and Gemini the name.
	fields := reflect.ValueOf(client)
	m.name = cmp.Or(m.name, framework.StringField(fields, "cli", "config", "Model"), framework.StringField(fields, "model"))
	secret.Remember(framework.StringField(fields, "cli", "config", "APIKey"))
	return m
}

// Name returns the name from [WithName], from eino's model.WithModel or from the client, or else "".
func (m *Model) Name() string { return m.name }

// Profile says what the model offers.
func (m *Model) Profile() chat.Profile { return m.profile }

// Complete implements [chat.Model].
func (m *Model) Complete(ctx context.Context, req *chat.Request) (*chat.Response, error) {
	return adapter.Complete(ctx, req, m.exchange(false))
}

// Stream streams the reply; see [chat.StreamOf].
func (m *Model) Stream(ctx context.Context, req *chat.Request) iter.Seq2[chat.Delta, error] {
	return adapter.Stream(ctx, req, m.exchange(true))
}

// exchange is [Model.call], and also notices a prompt that Ollama has cut.
func (m *Model) exchange(stream bool) adapter.Exchange {
	return m.truncation.Around(hosts.Target{Model: m.name}, m.call(stream), m.call(false))
}

func (m *Model) call(stream bool) adapter.Exchange {
	return func(ctx context.Context, original *chat.Request, reply *adapter.Reply) error {
		if m.client == nil {
			return errors.New("eino: the model is nil")
		}
		req, err := framework.Prepare(provider, original, m.profile)
		if err != nil {
			return err
		}
		messages, err := m.messages(req)
		if err != nil {
			return err
		}
		options, err := m.callOptions(req)
		if err != nil {
			return err
		}
		reply.SetLimit(m.maxResponseBytes, "eino.WithMaxResponseBytes")
		r := &reader{model: m, reply: reply, streamed: stream}
		if err := r.receive(ctx, messages, options); err != nil {
			return adapter.Advise(err, original, "eino.WithProfile")
		}
		return r.end(req)
	}
}

// keepsDigits reports whether the client is known to pass on arguments as the
// model wrote them. Those for Gemini and Ollama decode them into a map.
func (m *Model) keepsDigits() bool { return m.clientType == "OpenAI" || m.clientType == "Claude" }
