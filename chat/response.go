package chat

import (
	"fmt"
	"strings"
)

// Response is a model's reply.
type Response struct {
	_ struct{}

	Message Message `json:"message"`
	Finish  Finish  `json:"finish,omitempty"`
	Usage   Usage   `json:"usage,omitzero"`
	// ID is the provider's id for the reply, if it gives one.
	ID string `json:"id,omitempty"`
	// Model is the model that replied, as the provider names it.
	Model string `json:"model,omitempty"`
}

// Finish says why a model stopped. A reason with no constant here is kept in the
// provider's words, and the empty reason counts as [FinishStop].
//
// A run recognises the providers' usual reasons, such as end_turn and MAX_TOKENS.
// After an unknown reason it accepts a complete value, but not an empty answer. After
// Claude's schema_enforcement_failed it discards the reply and sends the same request
// again, which counts as a re-prompt.
type Finish string

// The finish reasons that providers share.
const (
	// FinishStop is a normal end, with or without tool calls.
	FinishStop Finish = "stop"
	// FinishLength is a reply cut off by a token limit.
	FinishLength Finish = "length"
	// FinishRefusal is a refusal or a content filter. The message's Text
	// holds the reason, where the provider gives one.
	FinishRefusal Finish = "refusal"
	// FinishBadCall is a tool call that the provider could not read. The
	// message holds what is known of it.
	FinishBadCall Finish = "bad_call"
	// FinishPaused is a turn that the provider paused. Sending the message back unchanged
	// continues it.
	FinishPaused Finish = "paused"
)

// Usage counts the tokens that are billed.
type Usage struct {
	_ struct{}

	// InputTokens includes CachedTokens and CacheWriteTokens.
	InputTokens int `json:"input_tokens,omitempty"`
	// OutputTokens includes ReasoningTokens.
	OutputTokens int `json:"output_tokens,omitempty"`
	// CachedTokens were read from the provider's prompt cache.
	CachedTokens int `json:"cached_tokens,omitempty"`
	// CacheWriteTokens were written to that cache.
	CacheWriteTokens int `json:"cache_write_tokens,omitempty"`
	// ReasoningTokens were spent on thinking.
	ReasoningTokens int `json:"reasoning_tokens,omitempty"`
}

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	u.InputTokens += v.InputTokens
	u.OutputTokens += v.OutputTokens
	u.CachedTokens += v.CachedTokens
	u.CacheWriteTokens += v.CacheWriteTokens
	u.ReasoningTokens += v.ReasoningTokens
	return u
}

// String returns the counts as in "1200 tokens in (1024 cached), 85 out (60 reasoning)".
// It leaves out the parts in parentheses that are 0.
func (u Usage) String() string {
	in := inParentheses(usagePart{u.CachedTokens, "cached"}, usagePart{u.CacheWriteTokens, "written to the cache"})
	out := inParentheses(usagePart{u.ReasoningTokens, "reasoning"})
	return fmt.Sprintf("%d tokens in%s, %d out%s", u.InputTokens, in, u.OutputTokens, out)
}

type usagePart struct {
	count int
	label string
}

// inParentheses lists the parts that are not 0, or returns "" if there are none.
func inParentheses(parts ...usagePart) string {
	var texts []string
	for _, part := range parts {
		if part.count != 0 {
			texts = append(texts, fmt.Sprint(part.count, " ", part.label))
		}
	}
	if texts == nil {
		return ""
	}
	return " (" + strings.Join(texts, ", ") + ")"
}
