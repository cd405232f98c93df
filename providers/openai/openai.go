// Package openai is a [chat.Model] on OpenAI's official SDK. It speaks Chat
// Completions, as compatible servers such as llama.cpp, Ollama, vLLM, Groq, DeepSeek
// and OpenRouter do, or the Responses API with [WithResponses]. It finds a public
// host from the client's URL; name any other with [WithHost]. Package [openaiwire]
// documents the hosts, the profile of each model, and how Chat Completions are
// written and read.
//
// A Model does not retry: it turns the SDK's retries off, so that they cannot
// multiply with those of structout's retry package. A connection without TLS is not
// reused after a stream, since llama.cpp closes it without notice.
//
// Requests say "store": false, always on Responses, and on Chat Completions if the
// host is OpenAI. To have a reply stored, set Store in [WithChatParams] or
// [WithResponsesParams]. On Responses, reasoning goes back in its encrypted form, a
// PDF may be given by URL, a stream must end with the final response, and background
// mode is an error.
//
// To make the SDK call yourself, use [Model.ChatParams] and [FromChat], or
// [Model.ResponsesParams] and [FromResponses]. The SDK's retries then apply as you
// set them, and a prompt that Ollama has cut is not noticed.
package openai

import (
	"context"
	"iter"
	"net/http"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/adapter/completions"
	"github.com/structout/structout/internal/adapter/hosts"
	"github.com/structout/structout/internal/text/secret"
	"github.com/structout/structout/openaiwire"
)

const provider = completions.Provider

// Model is one model behind a client. It is safe for concurrent use.
type Model struct {
	client           sdk.Client
	target           hosts.Target
	profile          *chat.Profile
	useResponses     bool
	editChat         []func(*sdk.ChatCompletionNewParams)
	editResponses    []func(*responses.ResponseNewParams)
	maxResponseBytes int
	truncation       *completions.TruncationCheck
}

// Option configures a [Model].
type Option struct {
	apply func(*Model)
}

// WithHost names the host, where the client's URL does not: a local server, or
// a proxy. With the empty Host, the model's name decides what is sent. With one
// that is not known, each request is an error.
func WithHost(host openaiwire.Host) Option {
	return Option{func(m *Model) { m.target.Host = string(host) }}
}

// WithBaseModel names the model behind a deployment or an alias, such as "gpt-5". That
// name decides which features are used; requests still carry the deployment's name.
func WithBaseModel(name string) Option {
	return Option{func(m *Model) { m.target.Base = name }}
}

// WithProfile replaces the profile that the host and the model's name suggest.
func WithProfile(p chat.Profile) Option {
	return Option{func(m *Model) { m.profile = &p }}
}

// WithResponses uses the Responses API in place of Chat Completions.
func WithResponses() Option {
	return Option{func(m *Model) { m.useResponses = true }}
}

// WithMaxResponseBytes sets the size above which a request ends with
// structout.ErrLimit, as [openaiwire.WithMaxResponseBytes] does. The default, for
// an n below 1, is 16 MiB.
func WithMaxResponseBytes(n int) Option {
	return Option{func(m *Model) { m.maxResponseBytes = n }}
}

// WithChatParams calls edit on each Chat Completions request before it is
// sent, for settings such as a seed or the reasoning effort.
func WithChatParams(edit func(*sdk.ChatCompletionNewParams)) Option {
	return Option{func(m *Model) { m.editChat = append(m.editChat, edit) }}
}

// WithResponsesParams is [WithChatParams] for the Responses API. It implies
// [WithResponses].
func WithResponsesParams(edit func(*responses.ResponseNewParams)) Option {
	return Option{func(m *Model) { m.useResponses, m.editResponses = true, append(m.editResponses, edit) }}
}

// New returns the model of that name. The client holds the key and the base URL.
func New(client sdk.Client, model string, opts ...Option) *Model {
	m := &Model{client: client, target: hosts.Target{Host: hosts.At(requestURL(client)), Model: model}, truncation: new(completions.TruncationCheck)}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(m)
		}
	}
	return m
}

// requestURL returns the URL that client posts to, or "". The SDK has no getter for
// it, so this starts a request with a cancelled context and reads the URL in a
// middleware that runs first. Nothing is sent. It also registers the client's key
// with package secret, so that errors and logs leave the key out.
func requestURL(client sdk.Client) (url string) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	stop := option.WithMiddleware(func(r *http.Request, _ option.MiddlewareNext) (*http.Response, error) {
		url = r.URL.String()
		secret.RememberRequest(r.Header, r.URL)
		return nil, ctx.Err()
	})
	service := client.Chat.Completions
	service.Options = append([]option.RequestOption{stop}, service.Options...)
	_, _ = service.New(ctx, sdk.ChatCompletionNewParams{}, option.WithMaxRetries(0))
	return url
}

// Name returns the name that requests carry; see [chat.NameOf].
func (m *Model) Name() string { return m.target.Model }

// Profile says what the model offers.
func (m *Model) Profile() chat.Profile {
	if m.profile != nil {
		return *m.profile
	}
	return m.target.Traits().Profile(m.useResponses)
}

// Complete implements [chat.Model].
func (m *Model) Complete(ctx context.Context, req *chat.Request) (*chat.Response, error) {
	return adapter.Complete(ctx, req, m.exchange(false))
}

// Stream streams the reply; see [chat.StreamOf].
func (m *Model) Stream(ctx context.Context, req *chat.Request) iter.Seq2[chat.Delta, error] {
	return adapter.Stream(ctx, req, m.exchange(true))
}

// exchange returns [Model.send] with a check for a prompt that Ollama has cut.
func (m *Model) exchange(stream bool) adapter.Exchange {
	return m.truncation.Around(m.target, m.send(stream), m.send(false))
}

// send returns the exchange that makes one request. It takes the response unread
// from the SDK, whose own readers refuse some of what compatible servers send.
func (m *Model) send(stream bool) adapter.Exchange {
	return func(ctx context.Context, req *chat.Request, reply *adapter.Reply) error {
		reply.SetLimit(m.maxResponseBytes, "openai.WithMaxResponseBytes")
		var resp *http.Response
		if m.useResponses {
			params, err := m.ResponsesParams(req)
			if err != nil {
				return err
			}
			_, err = m.client.Responses.New(ctx, params, requestOptions(&resp, reply, stream)...)
			return completions.Advise(receive(ctx, resp, err, &responsesReader{reply: reply}, reply), req)
		}
		body, err := completions.NewRequest(m.target, req, stream)
		if err != nil {
			return err
		}
		_, err = m.client.Chat.Completions.New(ctx, m.chatParams(body), requestOptions(&resp, reply, body.Stream)...)
		reader := &completions.Chat{Reply: reply, Request: req, Target: m.target}
		return completions.Advise(receive(ctx, resp, err, reader, reply), req)
	}
}

// requestOptions returns the SDK options of one call. They turn retries off, and make
// the SDK store the response in resp without reading its body.
func requestOptions(resp **http.Response, reply *adapter.Reply, stream bool) []option.RequestOption {
	// The SDK reads only the body of an error, so only the size is limited here.
	// completions.Receive limits the events of a stream as it reads them.
	watch := option.WithMiddleware(reply.Middleware(adapter.Binary))
	opts := []option.RequestOption{option.WithMaxRetries(0), option.WithResponseBodyInto(resp), watch}
	if stream {
		opts = append(opts, option.WithJSONSet("stream", true), option.WithMiddleware(adapter.StreamMiddleware))
	}
	return opts
}
