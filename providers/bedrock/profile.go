package bedrock

import (
	"slices"
	"strings"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/adapter/claude"
	"github.com/structout/structout/schema"
)

// traits is what a family of models takes through Converse.
type traits struct {
	profile chat.Profile
	// maxTokens is the cap of a request that sets none; 0 leaves it to Bedrock.
	maxTokens int
	// textBesideResults allows text and images in the message that answers calls.
	textBesideResults bool
	// resultStatus allows a result to say that its call failed.
	resultStatus bool
	// needsCitations says that without them the model gets only the text of a PDF,
	// and nothing of a scan.
	needsCitations  bool
	caching         caching
	noStreamedTools bool
	noSystem        bool
}

// Bedrock enforces the same part of JSON Schema as Anthropic does, on every
// model that has native output. Only Claude is known to be shown the schema.
var (
	forced       = chat.Profile{}
	unforced     = chat.Profile{NoForcedTool: true}
	noTools      = chat.Profile{NoTools: true}
	claudeNative = chat.Profile{Native: true, NativeWithTools: true, Dialect: schema.Anthropic}
	native       = chat.Profile{Native: true, HiddenFormat: true, NoForcedTool: true, Dialect: schema.Anthropic}
	nativeForced = chat.Profile{Native: true, HiddenFormat: true, Dialect: schema.Anthropic}
	nativeOnly   = chat.Profile{Native: true, HiddenFormat: true, NoTools: true, Dialect: schema.Anthropic}
)

// claudeMaxTokens holds the default token cap, by the longest prefix of a model's
// name. Bedrock's own default is 4096 tokens, thinking included, and from version 5
// on Claude thinks by default.
var claudeMaxTokens = map[string]int{
	"":                16384,
	"claude-3":        0,
	"claude-3-7":      8192,
	"claude-haiku-4":  8192,
	"claude-sonnet-4": 8192,
	"claude-opus-4":   8192,
}

func claudeTraits(id string) traits {
	features := claude.FeaturesOf(id)
	t := traits{
		maxTokens:         adapter.ByPrefix(claudeMaxTokens, claude.BaseName(id)),
		textBesideResults: true,
		resultStatus:      true,
		needsCitations:    features.Has(claude.Citations),
	}
	if features.Has(claude.NativeOnBedrock) {
		t.profile = claudeNative
	}
	t.profile.NoForcedTool = !features.Has(claude.Forced)
	if features.Has(claude.CacheOnBedrock) {
		t.caching = afterAnyBlock
	}
	return t
}

var nova = traits{profile: forced, textBesideResults: true, resultStatus: true, caching: afterText}

// families has the models of other vendors, by the longest prefix of an id. A version
// that is not listed does not inherit the traits of earlier versions.
var families = map[string]traits{
	"": {profile: unforced},

	"amazon.nova-micro":   nova,
	"amazon.nova-lite":    nova,
	"amazon.nova-pro":     nova,
	"amazon.nova-premier": nova,
	"amazon.nova-2-lite":  nova,
	"amazon.nova-2":       {profile: forced, textBesideResults: true, resultStatus: true},
	"amazon.titan":        {profile: noTools, noSystem: true},

	"meta.":            {profile: unforced, noStreamedTools: true},
	"meta.llama3-8b":   {profile: noTools},
	"meta.llama3-70b":  {profile: noTools},
	"meta.llama3-2-1b": {profile: noTools},
	"meta.llama3-2-3b": {profile: noTools},

	"mistral.":                {profile: unforced, noStreamedTools: true},
	"mistral.mistral-7b":      {profile: noTools, noSystem: true},
	"mistral.mixtral":         {profile: noTools, noSystem: true},
	"mistral.magistral-small": {profile: native},
	"mistral.ministral-3":     {profile: native},
	"mistral.mistral-large-3": {profile: native},
	"mistral.voxtral":         {profile: native},

	"deepseek.r1":          {profile: noTools},
	"google.gemma-3":       {profile: noTools},
	"google.gemma-3-12b":   {profile: nativeOnly},
	"google.gemma-3-27b":   {profile: nativeOnly},
	"minimax.minimax-m2":   {profile: native},
	"minimax.minimax-m2.1": {profile: native},
	"minimax.minimax-m2.5": {profile: native},
	"moonshot.kimi-k2":     {profile: nativeForced},
	"moonshotai.kimi-k2":   {profile: nativeForced},
	"moonshotai.kimi-k2.5": {profile: nativeForced},
	"nvidia.nemotron-nano": {profile: native},
	"openai.gpt-5.6":       {profile: forced},
	"openai.gpt-6":         {profile: forced},
	"qwen.qwen3":           {profile: native},
	"writer.":              {profile: unforced, noStreamedTools: true},
	"xai.grok-4.6":         {profile: forced},
	"zai.glm-4.7":          {profile: nativeForced},
	"zai.glm-5":            {profile: nativeForced},
}

// identify reads a model id, an inference profile's id, which has a geography
// such as "us." in front, or an ARN that ends in either. The vendor is empty
// if the id names none.
func identify(id string) (vendor string, t traits) {
	id = strings.ToLower(id[strings.LastIndex(id, "/")+1:])
	if geography, rest, _ := strings.Cut(id, "."); slices.Contains(geographies, geography) {
		id = rest
	}
	if before, _, found := strings.Cut(id, "."); found {
		vendor = before
	}
	if vendor == "anthropic" {
		return vendor, claudeTraits(id)
	}
	return vendor, adapter.ByVersion(families, id)
}

var geographies = []string{"global", "us", "us-gov", "eu", "apac", "au", "ca", "in", "jp"}
