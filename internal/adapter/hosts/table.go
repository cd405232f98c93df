package hosts

import (
	"regexp"
	"sync"

	"github.com/structout/structout/schema"
)

// Flags is a set of facts about a host and a model.
type Flags uint32

// The facts that shape a request.
const (
	// MaxCompletionTokens is the token cap's name, in place of max_tokens.
	MaxCompletionTokens Flags = 1 << iota
	// OneCall turns parallel calls off when a call is forced. A server forces it
	// by a grammar, and a weak model repeats the call until it is cut off.
	OneCall
	// NoStreamWithFormat marks a host that cannot stream native output.
	NoStreamWithFormat
	// NoStreamOptions marks one that refuses stream_options, and sends usage anyway.
	NoStreamOptions
	// ShortCallIDs wants ids of nine letters and digits.
	ShortCallIDs
	// AssistantAfterTool wants an assistant's turn after the answers to calls.
	AssistantAfterTool
	// SameStrict refuses strict tools beside others.
	SameStrict
	// NoToolRefs drops $ref from a tool's schema.
	NoToolRefs
	// ReasoningWithCalls wants reasoning_content on each turn with calls.
	ReasoningWithCalls
	// SignedCalls wants a thought signature on each turn with calls.
	SignedCalls
	// ArrayItems refuses a tool that has an array with no items. Others are not sent
	// an empty schema for them, which llama.cpp takes for an object.
	ArrayItems
	// StoresByDefault may keep a chat completion unless it is told not to.
	StoresByDefault
	// CacheBreakpoints bills what it writes to its cache, and can be told what to write.
	CacheBreakpoints
	// NoDoneMarker closes a stream after the finish reason.
	NoDoneMarker
	// CutsPrompts shortens a prompt that is too long, and does not say so.
	CutsPrompts
	// MayCutPrompts marks a name that Ollama may serve, on a host that is not known.
	MayCutPrompts

	native             // takes a format
	formatWithTools    // takes it beside tools
	hiddenFormat       // is not known to show it to the model
	noTools            // takes no tools
	noForcedCall       // refuses tool_choice "required"
	toolsNeedResponses // refuses tools on Chat Completions while it reasons, as it does by default

	andBelow // the row only adds to the next one that matches
)

// Sets that several rows have.
const (
	openAI  = MaxCompletionTokens | ArrayItems
	gpt     = native | formatWithTools | openAI
	grammar = native | hiddenFormat
	mistral = ShortCallIDs | AssistantAfterTool
)

// A row holds for some models of a host. A row with no host holds for any host,
// and one with no models for any model.
type row struct {
	host    string
	models  *regexp.Regexp
	flags   Flags
	dialect schema.Dialect
	domains string
}

func (r row) matches(host, model string) bool {
	return (r.host == "" || r.host == host) && (r.models == nil || r.models.MatchString(model))
}

// named matches the start of a name, after a gateway's "vendor/", Bedrock's
// "us.vendor." and "ft:".
func named(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(^|/)([a-z-]+\.){0,2}(ft:)?(` + pattern + `)[^/]*$`)
}

// deployed matches a word of an Azure deployment's name, such as my-gpt-5.
func deployed(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[-_.:/])(` + pattern + `)`)
}

// OpenAI's models, also as deployments spell them: gpt-35-turbo, gpt-4-1, gpt-5-6.
const (
	gptCurrent   = `gpt-4o|gpt-4[.-]?1\b|gpt-5|o[134]\b`
	gptOld       = `gpt-3\.?5|gpt-4o-2024-05-13|gpt-4($|[^o.1-]|-[^1]|-1\d|\.5)`
	gptResponses = `gpt-5[.-]?6\b|gpt-6`
	// The versions after those above. Their rows come first, since the patterns above match them too.
	gptNewer = `gpt-5[.-]?([7-9]|[1-9]\d)\b|gpt-6[.-]?([3-9]|[1-9]\d)\b|gpt-([7-9]|[12]\d\b)`
	oNewer   = `o[5-9]\b|o[1-9]\d\b|o\d\.\d`
)

const mistralModels = `(open-)?(mi[sx]|code|dev|magi|mini|pix|vox)s?tral`

var anySchema schema.Dialect

// table is read from the top, and the first row that matches decides.
// The comments on the hosts in package openaiwire say what the rows rest on.
var table = sync.OnceValue(func() []row {
	return []row{
		{"", regexp.MustCompile(`(^|/)ft:|\.ft-`), andBelow, schema.Basic, ""},
		{"", named(`gemini`), andBelow | SignedCalls | ArrayItems, anySchema, ""},
		// A model that is newer than this table is not forced, since it may refuse.
		{"", named(`gemini-(3\.(9|\d\d)|[4-9]|\d\d|[a-z])|grok-(4\.[7-9]\b|[5-9]|\d\d)`), andBelow | noForcedCall, anySchema, ""},
		{"", named(`kimi-k2[.p-]?[5-9]\b|kimi-k[3-9]`), andBelow | noForcedCall, anySchema, ""},
		// Mistral's chat templates make these demands on any host.
		{"", named(mistralModels), andBelow | mistral, anySchema, ""},

		{"openai", nil, andBelow | openAI | StoresByDefault, anySchema, "api.openai.com"},

		{"azure", deployed(gptNewer), gpt | toolsNeedResponses | noForcedCall, schema.Basic, ""},
		{"azure", deployed(oNewer), gpt | noForcedCall, schema.Basic, ""},
		{"azure", deployed(gptResponses), gpt | toolsNeedResponses, schema.Basic, ""},
		{"azure", deployed(gptOld), openAI, schema.Basic, ""},
		{"azure", deployed(gptCurrent), gpt, schema.Basic, ""},
		{"azure", deployed(`claude`), noForcedCall, anySchema, ""},
		{"azure", deployed(`deepseek`), noForcedCall | ReasoningWithCalls, anySchema, ""},
		{"azure", deployed(mistralModels + `|llama|phi-|qwen|kimi|grok|cohere|gpt-oss`), grammar, schema.Basic, ""},
		{"azure", nil, grammar | openAI, schema.Basic,
			"openai.azure.com openai.azure.us openai.azure.cn cognitiveservices.azure.com api.cognitive.microsoft.com services.ai.azure.com"},

		{"groq", named(`gpt-oss|qwen3\.8-27b`), grammar | NoStreamWithFormat | OneCall, schema.OpenAI, ""},
		{"groq", named(`compound`), noTools | NoStreamWithFormat, anySchema, ""},
		{"groq", nil, NoStreamWithFormat | OneCall, anySchema, "api.groq.com"},

		{"mistral", nil, grammar | mistral | NoStreamOptions, schema.OpenAI, "mistral.ai"},
		{"cerebras", nil, grammar | SameStrict | MaxCompletionTokens, schema.Basic, "cerebras.ai"},
		{"xai", nil, grammar, schema.Basic, "x.ai"},
		{"deepseek", nil, noForcedCall | ReasoningWithCalls, anySchema, "deepseek.com"},

		// The hosts above refuse the field, or want it for every model.
		{"", named(`deepseek`), andBelow | ReasoningWithCalls, anySchema, ""},

		{"minimax", nil, andBelow | NoDoneMarker, anySchema, "minimax.io minimaxi.com minimax.chat"},

		{"openrouter", named(gptNewer), gpt | noForcedCall, schema.OpenAI, ""},
		{"openrouter", named(gptResponses), gpt | CacheBreakpoints, schema.OpenAI, ""},
		{"openrouter", named(`deepseek-`), noForcedCall, anySchema, ""},
		{"openrouter", nil, andBelow, anySchema, "openrouter.ai"},

		{"together", nil, grammar | OneCall, schema.OpenAI, "together.xyz together.ai"},
		{"fireworks", nil, grammar | OneCall, schema.OpenAI, "fireworks.ai"},

		// Ollama's cloud takes a format and ignores it, also through a local server.
		{"ollama-cloud", nil, NoToolRefs, anySchema, "ollama.com"},
		{"ollama", named(`[^/]*:([^/]*-)?cloud$`), NoToolRefs, anySchema, ""},
		{"ollama", nil, grammar | NoToolRefs | CutsPrompts, schema.OpenAI, ""},
		{"vllm", nil, grammar | OneCall, schema.OpenAI, ""},
		{"lmstudio", nil, grammar | OneCall, schema.OpenAI, ""},
		{"llama.cpp", nil, grammar | OneCall, schema.OpenAI, ""},

		// From here on, the name decides.
		{"", named(`[^/]*:([^/]*-)?cloud$`), NoToolRefs, anySchema, ""},
		{"", named(gptNewer), gpt | toolsNeedResponses | noForcedCall, schema.OpenAI, ""},
		{"", named(oNewer), gpt | noForcedCall, schema.OpenAI, ""},
		{"", named(gptResponses), gpt | toolsNeedResponses | CacheBreakpoints, schema.OpenAI, ""},
		{"", named(gptOld), openAI, schema.OpenAI, ""},
		{"", named(gptCurrent), gpt, schema.OpenAI, ""},
		{"", named(`gpt-([^o]|o[^s])|chatgpt-|codex-|o\d`), gpt | noForcedCall, schema.OpenAI, ""},
		{"", named(`claude-`), noForcedCall, anySchema, ""},
		{"", named(`gemini-`), native, schema.Basic, ""},
		{"", named(`grok-`), grammar, schema.Basic, ""},
		// A tag, as in qwen3:8b, is Ollama's. DeepSeek's open weights are not its API.
		{"", named(`[^/]*:`), grammar | OneCall | NoToolRefs | MayCutPrompts, schema.OpenAI, ""},
		{"", regexp.MustCompile(`deepseek-ai/|deepseek-r1|\.gguf$`), grammar | OneCall | MayCutPrompts, schema.OpenAI, ""},
		{"", named(`deepseek-`), noForcedCall, anySchema, ""},
		{"", nil, grammar | OneCall | MayCutPrompts, schema.OpenAI, ""},
	}
})
