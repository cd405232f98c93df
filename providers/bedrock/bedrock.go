// Package bedrock is a [chat.Model] on the AWS SDK for Go v2, for Amazon Bedrock's
// Converse and ConverseStream.
//
// A Model makes one HTTP request for each call: it turns the SDK's retries off, so
// that they cannot multiply with those of structout's retry package.
//
// To make the SDK call yourself, use [Model.Params] and [FromOutput].
//
// # Profiles
//
// A format is in Anthropic's dialect on every model. These profiles come from the
// SDK's source, pydantic-ai's profiles and bug reports:
//
//   - Claude 4.5 and 4.6 get a format, also beside tools.
//   - Other Claude models get a tool, since Bedrock is reported to refuse a format
//     from Opus 4.7 on. The call is forced up to Opus 5 and Sonnet 5.
//   - GLM 4.7 and 5, Kimi K2 and K2.5, Qwen 3, MiniMax M2 to M2.5, Nemotron Nano,
//     Mistral Large 3, Ministral 3, Magistral Small, Voxtral, and Gemma 3 12B and 27B
//     get a format, with the schema in the instructions too. Only GLM and Kimi can be
//     forced to call a tool, and Gemma has no tools.
//   - Nova 1 and 2, GPT-5.6 and 6, and Grok 4.6 get a forced tool.
//   - Titan, DeepSeek R1, Mistral 7B, Mixtral, Llama 3, and the smallest Llama 3.2
//     and Gemma 3 have no tools, and get the schema in the instructions.
//   - Any other model, and any later version of these, gets a tool that is not
//     forced.
//
// # Requests
//
// Converse requires turns that start with the user, alternate, and hold no blank
// text. So turns of one role are joined while their files fit in one message, and
// "(empty)" fills a gap.
//
// A request with no tools declares those that earlier turns called, as no longer
// available. Under [chat.ToolChoiceNone], or if the profile has NoTools, no tools are
// sent and earlier calls go as text. For a failed call, Claude and Nova get the
// result's status, and other models get "Error:" before its text.
//
// Signed and redacted reasoning goes back unchanged, except to another vendor's
// model, or when ToolChoiceNone removes the tools. Unsigned reasoning, citations and
// the blocks of tools that Bedrock ran are dropped.
//
// Files may be JPEG, PNG, GIF, WebP or PDF, as Data or an s3:// URL. AWS allows a
// message 5 documents of 4.5 MB and 20 images of 3.75 MB; a message with more is sent
// anyway.
//
// From Claude 3.7 on, a PDF is sent with citations enabled, since Claude otherwise
// gets only its text, and nothing of a scan. That takes about seven times the tokens.
// Citations rule out a format, so the schema goes in the system prompt, and is
// checked but not enforced. structout.ToolOutput keeps it enforced. Behind an ARN,
// this needs [WithBaseModel].
//
// [chat.Request.Cache] adds cache points for Claude 3.5 Haiku and the known Claude
// models from 3.7 on. Nova 1 and Nova 2 Lite get one only after a user's text, and
// other models get none.
//
// # Replies
//
// With tools, Llama, Palmyra and most Mistral models cannot stream, and give the
// reply in one piece. The response's ID is the request's id, and its Model is the id
// that was asked for, or a prompt router's choice. Reasoning tokens are not counted
// apart.
//
// A guardrail's intervention is [chat.FinishRefusal]. A malformed call or output, and
// Nova's "invalid sequence" exception, are [chat.FinishBadCall]. An exception within
// a stream gets its usual status, and modelStreamErrorException is transient. A daily
// token quota is not, nor is a failure to get credentials.
package bedrock

import (
	"cmp"
	"context"
	"iter"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/bedrockruntime"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
)

const (
	provider      = "bedrock"
	profileOption = "bedrock.WithProfile"
	limitOption   = "bedrock.WithMaxResponseBytes"
)

// Model is one model behind a client. It is safe for concurrent use.
type Model struct {
	client  *sdk.Client
	id      string
	base    string // the model behind id, if WithBaseModel names one
	profile *chat.Profile
	edits   []func(*sdk.ConverseInput)
	vendor  string
	traits  traits

	maxResponseBytes int
}

// Option configures a [Model].
type Option struct {
	apply func(*Model)
}

// WithProfile replaces the profile that the model's id suggests.
func WithProfile(p chat.Profile) Option {
	return Option{func(m *Model) { m.profile = &p }}
}

// WithBaseModel gives the id of the model behind an ARN that does not name one,
// such as that of an application inference profile or of provisioned throughput.
func WithBaseModel(id string) Option {
	return Option{func(m *Model) { m.base = id }}
}

// WithParams calls edit on each request, streamed or not, before it is sent:
// for settings such as thinking or a guardrail. Claude refuses a forced tool
// call beside thinking of the type "enabled": with that, also give a profile that
// has NoForcedTool. If edit puts a cache point in a message, the request's Cache
// is ignored.
func WithParams(edit func(*sdk.ConverseInput)) Option {
	return Option{func(m *Model) { m.edits = append(m.edits, edit) }}
}

// WithMaxResponseBytes sets the size above which a request ends with
// structout.ErrLimit. The limit applies separately to a whole body after
// decompression, to each event of a stream, and to the total content of a stream. A
// stream may have up to 16n bytes. If n is below 1, the limit is the default of 16
// MiB. An SDK call that you make yourself has no limit.
func WithMaxResponseBytes(n int) Option {
	return Option{func(m *Model) { m.maxResponseBytes = n }}
}

// New returns the model with that id, which may also be the id of an inference
// profile or an ARN. The client holds the credentials and the region.
func New(client *sdk.Client, model string, opts ...Option) *Model {
	m := &Model{client: client, id: model}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(m)
		}
	}
	m.vendor, m.traits = identify(cmp.Or(m.base, model))
	if m.profile != nil {
		m.traits.profile = *m.profile
	}
	return m
}

// Name returns the id that [New] was given; see [chat.NameOf].
func (m *Model) Name() string { return m.id }

// Profile says what the model offers.
func (m *Model) Profile() chat.Profile { return m.traits.profile }

// Complete implements [chat.Model].
func (m *Model) Complete(ctx context.Context, req *chat.Request) (*chat.Response, error) {
	return adapter.Complete(ctx, req, m.exchange(false))
}

// Stream streams the reply; see [chat.StreamOf]. A model that refuses tools
// in a stream is asked for the whole reply.
func (m *Model) Stream(ctx context.Context, req *chat.Request) iter.Seq2[chat.Delta, error] {
	return adapter.Stream(ctx, req, m.exchange(true))
}

func (m *Model) exchange(stream bool) adapter.Exchange {
	exchange := func(ctx context.Context, req *chat.Request, reply *adapter.Reply) error {
		if m.client == nil {
			return errNoClient
		}
		reply.SetLimit(m.maxResponseBytes, limitOption)
		params, err := m.Params(req)
		if err != nil {
			return err
		}
		r := &reader{reply: reply, vendor: m.vendor, model: aws.ToString(params.ModelId)}
		if stream && (params.ToolConfig == nil || !m.traits.noStreamedTools) {
			err = m.stream(ctx, params, r)
		} else {
			err = m.complete(ctx, params, r)
		}
		return adapter.Advise(err, req, profileOption)
	}
	if m.vendor == "anthropic" || m.vendor == "" { // an ARN may stand for Claude
		return adapter.WithClaudeKeys(exchange)
	}
	return exchange
}

func (m *Model) complete(ctx context.Context, params *sdk.ConverseInput, r *reader) error {
	t := &tap{reply: r.reply}
	out, err := m.client.Converse(ctx, params, t.install, noRetries)
	if err != nil {
		return r.readError(err, t.body.String())
	}
	return r.readOutput(out, t.body.String())
}

func (m *Model) stream(ctx context.Context, params *sdk.ConverseInput, r *reader) error {
	r.frames = &frameTap{reply: r.reply}
	t := &tap{reply: r.reply, frames: r.frames}
	out, err := m.client.ConverseStream(ctx, streamParams(params), t.install, noRetries)
	if err != nil {
		return r.readError(err, t.body.String())
	}
	events := out.GetStream()
	defer events.Close() //nolint:errcheck // only read
	r.readMetadata(out.ResultMetadata)
	for event := range events.Events() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.event(event); err != nil {
			return err
		}
	}
	if err := events.Err(); err != nil {
		return r.readStreamError(err)
	}
	if r.stop == "" {
		return adapter.Broken(provider, adapter.ErrEndedEarly)
	}
	return r.end()
}

func noRetries(o *sdk.Options) { o.Retryer = aws.NopRetryer{} }
