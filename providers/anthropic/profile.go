package anthropic

import (
	"strings"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter/claude"
	"github.com/structout/structout/schema"
)

// onBedrock reports whether model is spelled as a model id of Bedrock.
func onBedrock(model string) bool { return strings.Contains(model, "anthropic.claude-") }

func profileOf(model string) chat.Profile {
	if claude.BaseName(model) == "" {
		return chat.Profile{} // compatible servers may ignore a format
	}
	features, native := claude.FeaturesOf(model), claude.Native
	if onBedrock(model) {
		native = claude.NativeOnBedrock
	}
	p := chat.Profile{NoForcedTool: !features.Has(claude.Forced)}
	if features.Has(native) { // strict tools came with native output
		p.Native, p.NativeWithTools, p.Dialect = true, true, schema.Anthropic
	}
	return p
}

func takesCacheMarkers(model string) bool {
	if onBedrock(model) {
		return claude.FeaturesOf(model).Has(claude.CacheOnBedrock)
	}
	return claude.BaseName(model) != ""
}

// maxTokens holds the default max_tokens, by the longest prefix of a model's name.
// The API requires a value, and these are low enough for the SDK to send without
// streaming.
var maxTokens = map[string]int{
	"":                8192,
	"claude-":         16384, // from Claude 5 on, thinking is on by default and counts toward it
	"claude-3":        8192,
	"claude-4":        8192,
	"claude-haiku-4":  8192,
	"claude-sonnet-4": 8192,
	"claude-opus-4":   8192,
	"claude-3-haiku":  4096,
	"claude-3-opus":   4096,
	"claude-3-sonnet": 4096,
}
