// Package openai is a [chat.Model] on OpenAI's official SDK. It speaks Chat
// Completions, as compatible servers such as llama.cpp, Ollama, vLLM, Groq,
// DeepSeek and OpenRouter do, or the Responses API with [WithResponses].
//
// A Model makes one HTTP request for each call: it turns the SDK's retries
// off, so that they cannot multiply with those of structout's retry package.
//
// To make the SDK call yourself, use [Model.ChatParams] and [FromChat], or
// [Model.ResponsesParams] and [FromResponses].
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
)

const provider = "openai"

// Model is one model behind a client. It is safe for concurrent use.
type Model struct {
	client        sdk.Client
	name          string
	profile       *chat.Profile
	useResponses  bool
	editChat      []func(*sdk.ChatCompletionNewParams)
	editResponses []func(*responses.ResponseNewParams)
}

// Option configures a [Model].
type Option struct {
	apply func(*Model)
}

// WithProfile replaces the profile that the model's name suggests.
func WithProfile(p chat.Profile) Option {
	return Option{func(m *Model) { m.profile = &p }}
}

// WithResponses uses the Responses API in place of Chat Completions.
func WithResponses() Option {
	return Option{func(m *Model) { m.useResponses = true }}
}

// WithChatParams has edit change each Chat Completions request before it is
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
	m := &Model{client: client, name: model}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(m)
		}
	}
	return m
}

// Profile says what the model offers.
func (m *Model) Profile() chat.Profile {
	if m.profile != nil {
		return *m.profile
	}
	return profileOf(m.name, m.useResponses)
}

// Complete implements [chat.Model].
func (m *Model) Complete(ctx context.Context, req *chat.Request) (*chat.Response, error) {
	return adapter.Complete(ctx, req, m.exchange(false))
}

// Stream is Complete in pieces; see [chat.StreamOf].
func (m *Model) Stream(ctx context.Context, req *chat.Request) iter.Seq2[chat.Delta, error] {
	return adapter.Stream(ctx, req, m.exchange(true))
}

// exchange takes the response unread from the SDK, whose own readers refuse
// some of what compatible servers send.
func (m *Model) exchange(stream bool) adapter.Exchange {
	return func(ctx context.Context, req *chat.Request, reply *adapter.Reply) error {
		var resp *http.Response
		opts := []option.RequestOption{option.WithMaxRetries(0), option.WithResponseBodyInto(&resp)}
		if stream {
			opts = append(opts, option.WithJSONSet("stream", true), option.WithMiddleware(adapter.StreamMiddleware))
		}
		if m.useResponses {
			params, err := m.ResponsesParams(req)
			if err != nil {
				return err
			}
			_, err = m.client.Responses.New(ctx, params, opts...)
			return receive(ctx, resp, err, &responsesReader{reply: reply}, reply)
		}
		params, err := m.chatParams(req, stream)
		if err != nil {
			return err
		}
		_, err = m.client.Chat.Completions.New(ctx, params, opts...)
		return receive(ctx, resp, err, &chatReader{reply: reply, family: familyOf(m.name)}, reply)
	}
}
