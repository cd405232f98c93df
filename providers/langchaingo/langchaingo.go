// Package langchaingo makes a model of tmc/langchaingo a [chat.Model].
//
// Each request is one call of the model's GenerateContent, so the model keeps its
// credentials, its settings and its callbacks. langchaingo's clients differ in what
// they pass on, so the default profile depends on the client: tools for OpenAI and
// Anthropic, and the schema in the instructions for any other.
//
// # Clients
//
// The client is also found inside a cache.Cacher or a wrapper of your own. A request
// is an error if the client would drop a part of it.
//
//   - openai takes tools and images. [WithProfile] can let it force a call.
//   - anthropic takes tools, but no forced call, and images as data.
//   - googleai and vertex take images, and PDFs as data. WithProfile can give them
//     tools, but they drop enums and unions.
//   - mistral and bedrock take no files. WithProfile can give them tools, but mistral
//     drops the id of a call's answer, and bedrock gives tools to only some models.
//   - ollama and llamafile take images as data, and no tools.
//   - cloudflare and maritaca take neither.
//   - cohere, ernie, huggingface, local, palm and watsonx take neither, and send only
//     one message, so the conversation is written into it.
//   - Any other client is sent images, and tools if WithProfile says so.
//
// The tests run the clients for OpenAI, Anthropic, Ollama and Hugging Face on
// loopback. What is said of the others comes from their source.
//
// # What the framework loses
//
// langchaingo cannot send a format, so no provider enforces the schema. It cannot
// mark a prompt for the cache, so [chat.Request.Cache] is ignored. The adapter makes
// up for the rest where it can:
//
//   - A broken stream ends like a whole one. So a stream with no finish reason and no
//     usage is a transient error.
//   - If a whole reply has no finish reason, the adapter reports "length" at the
//     request's MaxTokens, "stop" for complete JSON, and otherwise "unknown".
//   - The clients for Anthropic, Gemini and Ollama decode a call's arguments into
//     float64s. A number that may have lost digits is an error: have it written as a
//     string, or use strategies.Prompted.
//   - Ollama may cut a long prompt. The adapter notices that from the usage, as
//     package openaiwire describes, and returns [chat.ErrContextLength].
//   - System messages are joined, since some clients keep only one.
//   - Errors are only text, so the status and the wait are read from that. The
//     Retry-After header is lost.
//   - OpenAI's refusal field is dropped. The reply then looks empty, and a run
//     re-prompts.
package langchaingo

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/tmc/langchaingo/llms"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/adapter/completions"
	"github.com/structout/structout/internal/adapter/framework"
	"github.com/structout/structout/internal/adapter/hosts"
)

const provider = "langchaingo"

// Model wraps a langchaingo model. It is safe for concurrent use if that model is.
type Model struct {
	client           llms.Model
	traits           traits
	name             string
	profile          chat.Profile
	options          []llms.CallOption
	maxResponseBytes int
	truncation       completions.TruncationCheck
}

// Option configures a [Model].
type Option struct {
	apply func(*Model)
}

// WithProfile replaces the profile that the client's type suggests. langchaingo
// has no way to send a format, so leave Native unset.
func WithProfile(p chat.Profile) Option {
	return Option{func(m *Model) { m.profile = p }}
}

// WithName gives the name of the model, for a client that does not hold it; see
// [chat.NameOf]. It does not change which model is asked.
func WithName(name string) Option {
	return Option{func(m *Model) { m.name = name }}
}

// WithOllama says that the server is Ollama, where the client for OpenAI reaches it
// at another port than the default. A prompt that Ollama has cut is an error that
// wraps [chat.ErrContextLength], and with this option smaller cuts are noticed too.
func WithOllama() Option {
	return Option{func(m *Model) { m.traits.isOllama = true }}
}

// WithCallOptions adds options to each call. A request's own settings take
// precedence. A streaming function among them is called as usual.
func WithCallOptions(opts ...llms.CallOption) Option {
	return Option{func(m *Model) { m.options = append(m.options, opts...) }}
}

// WithMaxResponseBytes sets the size of a reply's content above which a request
// ends with structout.ErrLimit. The default, for an n below 1, is 16 MiB. It ends
// a stream early; a whole response has been read by the client before it applies.
func WithMaxResponseBytes(n int) Option {
	return Option{func(m *Model) { m.maxResponseBytes = n }}
}

// New returns client as a [chat.Model].
func New(client llms.Model, opts ...Option) *Model {
	traits, name := identify(client)
	m := &Model{client: client, traits: traits, profile: chat.Profile{NoTools: !traits.takesTools, NoForcedTool: true}}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(m)
		}
	}
	m.name = cmp.Or(m.name, settingsOf(m.options).Model, name)
	return m
}

// Name returns the name from [WithName], from llms.WithModel or from the client, or else "".
func (m *Model) Name() string { return m.name }

// Profile says what the model offers.
func (m *Model) Profile() chat.Profile { return m.profile }

// Complete implements [chat.Model].
func (m *Model) Complete(ctx context.Context, req *chat.Request) (*chat.Response, error) {
	return adapter.Complete(ctx, req, m.exchange(false))
}

// Stream streams the reply; see [chat.StreamOf]. Only the client for OpenAI
// streams the arguments of a call. From the others they come at the end.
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
			return errors.New("langchaingo: the model is nil")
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
		reply.SetLimit(m.maxResponseBytes, "langchaingo.WithMaxResponseBytes")
		r := &reader{model: m, reply: reply, streamed: stream}
		resp, err := r.receive(ctx, messages, options)
		if err != nil {
			return adapter.Advise(framework.Fault(provider, err), original, "langchaingo.WithProfile")
		}
		return r.end(req, resp)
	}
}

func settingsOf(options []llms.CallOption) llms.CallOptions {
	var settings llms.CallOptions
	for _, option := range options {
		option(&settings)
	}
	return settings
}
