package bedrock

import (
	"encoding/base64"

	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"

	"github.com/structout/structout/internal/adapter"
)

// stateKey is the key in [chat.Message.State] for the blocks of a message that has
// signed or redacted reasoning. Each block is one of
//
//	{"reasoning": text, "signature": text, "vendor": text}
//	{"redacted": base64, "vendor": text}
//	{"text": text}
//	{"call": the tool's name}
const stateKey = "bedrock"

// saved returns b as the state holds it. Unsigned reasoning is left out: Nova
// and DeepSeek refuse their own, and Claude refuses any.
func (b *block) saved(vendor string) (saved adapter.JSON, ok bool) {
	switch {
	case b.kind == adapter.Text:
		return saved.WithText("text", b.text.String()), true
	case b.kind == adapter.Call:
		return saved.WithText("call", b.call.Name), !b.call.IsRepeat()
	case len(b.redacted) > 0:
		return saved.WithText("redacted", base64.StdEncoding.EncodeToString(b.redacted)).WithText("vendor", vendor), true
	case b.signature.Len() > 0:
		return saved.WithText("reasoning", b.text.String()).WithText("signature", b.signature.String()).WithText("vendor", vendor), true
	}
	return saved, false
}

// describeBlock is the [adapter.Describe] of the blocks under [stateKey].
func describeBlock(saved adapter.JSON) (adapter.Kind, string) {
	switch {
	case saved.Get("text").Exists():
		return adapter.Text, saved.Get("text").Text()
	case saved.Get("call").Exists():
		return adapter.Call, saved.Get("call").Text()
	}
	return adapter.Reasoning, ""
}

// reasoningBlock returns saved reasoning as it was received, unless it is
// damaged or known to be from another vendor, whose signatures a model refuses.
func reasoningBlock(saved adapter.JSON, vendor string) (types.ContentBlock, bool) {
	if from := saved.Get("vendor").Text(); from != vendor && from != "" && vendor != "" {
		return nil, false
	}
	if signature := saved.Get("signature").Text(); signature != "" {
		text := types.ReasoningTextBlock{Text: new(saved.Get("reasoning").Text()), Signature: &signature}
		return &types.ContentBlockMemberReasoningContent{Value: &types.ReasoningContentBlockMemberReasoningText{Value: text}}, true
	}
	data, err := base64.StdEncoding.DecodeString(saved.Get("redacted").Text())
	if err != nil || len(data) == 0 {
		return nil, false
	}
	return &types.ContentBlockMemberReasoningContent{Value: &types.ReasoningContentBlockMemberRedactedContent{Value: data}}, true
}
