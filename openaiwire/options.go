package openaiwire

import "github.com/structout/structout/internal/adapter/hosts"

// Host names a server of the Chat Completions API. For the empty Host, the
// model's name decides what is sent.
type Host string

// The known hosts. [HostOf] finds those that have a domain; name the others with
// [WithHost]. Unless its comment says otherwise, a host gets a format in OpenAI's
// dialect. It is not known to show the format to the model, so the schema also goes
// in the instructions, and a run with tools gets a tool instead.
//
// The tests run llama.cpp and Ollama, and read recorded replies of OpenAI, Groq,
// DeepSeek, OpenRouter and Ollama's cloud. All else comes from each host's
// documentation and from bug reports. It is not confirmed that Azure refuses bounds,
// or that OpenRouter takes tools for gpt-5.6.
const (
	// OpenAI is api.openai.com. The model's name decides the profile.
	OpenAI Host = "openai"
	// Azure is openai.azure.com, services.ai.azure.com and
	// cognitiveservices.azure.com. The model is also found inside a deployment's
	// name, such as my-gpt-5. Schemas are in the Basic dialect, since Azure's
	// documentation rules out bounds.
	Azure Host = "azure"
	// Groq is api.groq.com. gpt-oss and qwen3.8-27b get a format, which cannot be
	// streamed, so a stream has the reply in one piece. compound gets the schema in
	// the instructions, and other models get a tool.
	Groq Host = "groq"
	// Mistral is mistral.ai. It gets call ids of nine characters, an assistant turn
	// "OK" between a tool's answer and a user's message, and no stream_options.
	Mistral Host = "mistral"
	// Cerebras is cerebras.ai. It gets the Basic dialect. If one tool is not strict,
	// none is.
	Cerebras Host = "cerebras"
	// XAI is x.ai. It gets the Basic dialect, which has no recursion.
	XAI Host = "xai"
	// DeepSeek is deepseek.com. It gets a tool that is not forced, and no format. Its
	// reasoning_content is sent back.
	DeepSeek Host = "deepseek"
	// OpenRouter is openrouter.ai. The model's name decides the profile, but gpt-5.6
	// and later get tools. An error holds the cause that the model's own host gave.
	OpenRouter Host = "openrouter"
	// MiniMax is minimax.io, minimaxi.com and minimax.chat. The model's name decides
	// the profile.
	MiniMax Host = "minimax"
	// Together is together.xyz and together.ai.
	Together Host = "together"
	// Fireworks is fireworks.ai.
	Fireworks Host = "fireworks"
	// Ollama is a local Ollama's /v1. It drops $ref in a tool, so definitions are
	// written in place, and it ignores a forced call. A model with a cloud tag is as
	// on OllamaCloud. Prefer providers/ollama.
	Ollama Host = "ollama"
	// OllamaCloud is ollama.com. It ignores a format, so it gets a tool.
	OllamaCloud Host = "ollama-cloud"
	// VLLM is a server of vLLM.
	VLLM Host = "vllm"
	// LMStudio is a server of LM Studio.
	LMStudio Host = "lmstudio"
	// LlamaCpp is llama.cpp's llama-server.
	LlamaCpp Host = "llama.cpp"
)

// HostOf returns the host at a base URL, by its domain. For any other URL,
// loopback included, it returns the empty Host.
func HostOf(baseURL string) Host { return Host(hosts.At(baseURL)) }

// Option configures a [Model], [EncodeRequest] or [Profile].
type Option struct {
	apply func(*config)
}

type config struct {
	target           hosts.Target
	stream           bool
	maxResponseBytes int
}

func configure(model string, opts []Option) config {
	c := config{target: hosts.Target{Model: model}}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&c)
		}
	}
	return c
}

// WithHost names the host. With one that is not known, encoding a request is an error.
func WithHost(host Host) Option {
	return Option{func(c *config) { c.target.Host = string(host) }}
}

// WithBaseModel names the model behind a deployment or an alias, such as "gpt-5". That
// name decides which features are used; requests still carry the deployment's name.
func WithBaseModel(name string) Option {
	return Option{func(c *config) { c.target.Base = name }}
}

// WithMaxResponseBytes sets the size above which a [Model] fails a request with
// structout.ErrLimit. The limit applies separately to a whole body after
// decompression, to the body of an error, to each event of a stream, and to the total
// content of a stream. A stream may have up to 16n bytes and n/16 events.
//
// If n is below 1, the limit is the default of 16 MiB. The functions of this package
// that take no options use the default.
func WithMaxResponseBytes(n int) Option {
	return Option{func(c *config) { c.maxResponseBytes = n }}
}

// WithStream makes [EncodeRequest] ask for a stream with its usage. Where the
// host cannot stream the request, it asks for a whole reply, which
// [DecodeStream] reads too. A [Model] ignores this option.
func WithStream() Option {
	return Option{func(c *config) { c.stream = true }}
}
