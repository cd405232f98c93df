// Package ollama is a [chat.Model] on Ollama's own API, /api/chat. It needs no SDK.
//
// By default Ollama cuts a prompt that is longer than the model's context, and
// answers from the rest. A Model turns that off, so such a prompt is an error that
// wraps [chat.ErrContextLength]. [WithContextSize] raises the limit.
//
// A reply that fills the rest of the context ends with [chat.FinishLength].
//
// With strategies.Auto, the server enforces the schema as native structured output,
// and the model also reads the schema in its instructions. In a run with tools, and
// on Ollama's cloud, which enforces no schema, the model answers by a tool call
// instead.
//
// A request is an error if Ollama cannot honour it: one that forces a tool call, has
// both a Format and tools, or has a PDF, an image by URL, or an image for a model
// that cannot see.
//
// # Tool calls
//
// Native output keeps every digit of a number, but the server rounds the arguments of
// a tool call to float64. So an integer of 2^53 or more in them is an error. So is a
// fraction of over 15 digits, unless the schema asks for a number and the rounding
// leaves nine decimal places; a json.Number then has the precision of a float64.
//
// The server also drops the bounds and recursive references of a tool's schema.
// structout still checks them.
package ollama

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/adapter/completions"
	"github.com/structout/structout/internal/adapter/hosts"
	"github.com/structout/structout/internal/text/secret"
)

const provider = "ollama"

// Model is one model on a server. It is safe for concurrent use.
type Model struct {
	baseURL, name    string
	apiKey           string
	client           *http.Client
	profile          chat.Profile
	options          map[string]any
	think            json.RawMessage
	maxResponseBytes int

	takesImages atomic.Bool // set once the server has been asked, and did not deny it
	truncation  completions.TruncationCheck
}

// Option configures a [Model].
type Option struct {
	apply func(*Model)
}

// WithContextSize sets the tokens that a prompt and its reply may have together.
// The server's default is as low as 4,096. A larger context takes more memory.
func WithContextSize(tokens int) Option {
	return WithOptions(map[string]any{"num_ctx": tokens})
}

// WithOptions adds to the options of each request, such as "seed" or "top_k". A
// request's MaxTokens and Temperature take precedence.
func WithOptions(options map[string]any) Option {
	return Option{func(m *Model) { maps.Copy(m.options, options) }}
}

// WithThinking turns thinking on or off. By default a model thinks if it can.
func WithThinking(on bool) Option {
	return Option{func(m *Model) { m.think = fmt.Append(nil, on) }}
}

// WithThinkingLevel is [WithThinking] for a model with levels, such as "low" or "high".
func WithThinkingLevel(level string) Option {
	return Option{func(m *Model) { m.think = adapter.String(level).Raw() }}
}

// WithProfile replaces the profile that the URL and the model's name suggest.
func WithProfile(p chat.Profile) Option {
	return Option{func(m *Model) { m.profile = p }}
}

// WithAPIKey sends key as a bearer token, as https://ollama.com needs.
func WithAPIKey(key string) Option {
	secret.Remember(key)
	return Option{func(m *Model) { m.apiKey = key }}
}

// WithHTTPClient sends requests through client in place of [http.DefaultClient].
func WithHTTPClient(client *http.Client) Option {
	return Option{func(m *Model) { m.client = client }}
}

// WithMaxResponseBytes sets the size above which a request ends with
// structout.ErrLimit. It bounds a whole body, one line of a stream, and the
// content of all the lines. The default, for an n below 1, is 16 MiB.
func WithMaxResponseBytes(n int) Option {
	return Option{func(m *Model) { m.maxResponseBytes = n }}
}

// New returns the model of that name on the server at baseURL, such as
// "http://localhost:11434".
func New(baseURL, model string, opts ...Option) *Model {
	target := hosts.Target{Host: "ollama", Model: model}
	if hosts.At(baseURL) == "ollama-cloud" {
		target.Host = "ollama-cloud"
	}
	m := &Model{baseURL: baseURL, name: model, profile: target.Traits().Profile(false), options: map[string]any{}}
	m.profile.NoForcedTool = true // the API has no tool choice
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(m)
		}
	}
	return m
}

// Name returns the model's name; see [chat.NameOf].
func (m *Model) Name() string { return m.name }

// Profile says what the model offers.
func (m *Model) Profile() chat.Profile { return m.profile }

// Complete implements [chat.Model].
func (m *Model) Complete(ctx context.Context, req *chat.Request) (*chat.Response, error) {
	return adapter.Complete(ctx, req, m.exchange(false))
}

// Stream streams the reply; see [chat.StreamOf]. Each call comes in one piece.
func (m *Model) Stream(ctx context.Context, req *chat.Request) iter.Seq2[chat.Delta, error] {
	return adapter.Stream(ctx, req, m.exchange(true))
}

// exchange is [Model.send], and also notices a prompt that was cut by a server too
// old to know "truncate". Few are, so it is checked as a host that is not known.
func (m *Model) exchange(stream bool) adapter.Exchange {
	return m.truncation.Around(hosts.Target{}, m.send(stream), m.send(false))
}

func (m *Model) send(stream bool) adapter.Exchange {
	return func(ctx context.Context, req *chat.Request, reply *adapter.Reply) error {
		reply.SetLimit(m.maxResponseBytes, "ollama.WithMaxResponseBytes")
		body, err := m.newRequest(req, stream)
		if err != nil {
			return err
		}
		if err := m.checkVision(ctx, body, reply); err != nil {
			return err
		}
		resp, err := m.post(ctx, "chat", body, reply)
		if err != nil {
			return err
		}
		defer resp.Body.Close() //nolint:errcheck // only read
		err = (&reader{reply: reply, offeredTools: len(body.Tools) > 0}).read(ctx, resp)
		return advise(err, req)
	}
}

// post sends body to an endpoint under /api. The response is bounded by reply's limit.
func (m *Model) post(ctx context.Context, endpoint string, body any, reply *adapter.Reply) (*http.Response, error) {
	base, err := url.Parse(m.baseURL)
	if err != nil || base.Host == "" {
		return nil, errors.New(`ollama: the base URL needs a scheme and a host, as in "http://localhost:11434"`)
	}
	// Other clients are given the server's URL with one of these at its end.
	base.Path = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/v1"), "/api")
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		return nil, fmt.Errorf("ollama: %w", err)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, base.JoinPath("api", endpoint).String(), &encoded)
	if err != nil {
		return nil, fmt.Errorf("ollama: %w", err)
	}
	req.Header.Set("Content-Type", "application/json")
	if m.apiKey != "" {
		req.Header.Set("Authorization", "Bearer "+m.apiKey)
	}
	resp, err := cmp.Or(m.client, http.DefaultClient).Do(req)
	framing := adapter.WholeBody
	if chatBody, ok := body.(*request); ok && chatBody.Stream {
		framing = adapter.Lines
	}
	reply.Watch(req, resp, framing)
	if err != nil {
		return nil, adapter.Unanswered(provider, err)
	}
	return resp, nil
}

// checkVision refuses images for a model that cannot see, since the server may
// drop them and answer from the text alone.
func (m *Model) checkVision(ctx context.Context, body *request, reply *adapter.Reply) error {
	if m.takesImages.Load() || !body.hasImages() {
		return nil
	}
	resp, err := m.post(ctx, "show", map[string]string{"model": m.name}, reply)
	if err != nil {
		return err
	}
	defer resp.Body.Close() //nolint:errcheck // only read
	if resp.StatusCode >= http.StatusMultipleChoices {
		err := (&reader{reply: reply}).readFailure(resp)
		if fault, ok := errors.AsType[*chat.ProviderError](err); ok && !fault.Transient {
			return nil // a proxy may pass on only /api/chat, which reports any other fault too
		}
		return err
	}
	var shown struct {
		Capabilities []string `json:"capabilities"`
	}
	if err := json.NewDecoder(resp.Body).Decode(&shown); err != nil {
		return adapter.Broken(provider, err)
	}
	if len(shown.Capabilities) > 0 && !slices.Contains(shown.Capabilities, "vision") {
		return fmt.Errorf("ollama: the model %q cannot see images: use one with the capability \"vision\"", m.name)
	}
	m.takesImages.Store(true)
	return nil
}

// advise adds what to try to a refusal of the request.
func advise(err error, req *chat.Request) error {
	var advice string
	fault, ok := errors.AsType[*chat.ProviderError](err)
	switch {
	case ok && errors.Is(err, chat.ErrContextLength):
		advice = "try ollama.WithContextSize"
	case ok && fault.Status == http.StatusNotFound && strings.Contains(err.Error(), "' not found"):
		advice = `get it with "ollama pull", or see "ollama list"`
	default:
		return adapter.Advise(err, req, "ollama.WithProfile")
	}
	advised := *fault
	advised.Err = fmt.Errorf("%w (%s)", fault.Err, advice)
	return &advised
}
