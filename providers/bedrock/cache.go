package bedrock

import (
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter/claude"
)

// caching says where a model takes a cache point.
type caching int

const (
	noCachePoints caching = iota
	afterText             // only after text, in a message that answers no call
	afterAnyBlock
)

// cacheMarks says where a request is to get cache points.
type cacheMarks struct {
	system bool                 // after the system prompt
	blocks []types.ContentBlock // after these blocks of messages, the most useful first
}

// cacheMarks returns where req.Cache wants cache points, in the messages that c has
// built.
func (c *conversation) cacheMarks(req *chat.Request) (marks cacheMarks) {
	mark := func(m types.Message, block types.ContentBlock) {
		isText := isBlock[*types.ContentBlockMemberText](block) && !isBlock[*types.ContentBlockMemberToolResult](m.Content[0])
		if m.Role == user && (isText || c.traits.caching == afterAnyBlock) {
			marks.blocks = append(marks.blocks, block)
		}
	}
	switch {
	case c.traits.caching == noCachePoints:
	case req.Cache == chat.CacheFirstMessage && (req.Messages[0].Role != chat.RoleUser || c.firstMessageEnd == nil):
		marks.system = true
	case req.Cache == chat.CacheFirstMessage:
		mark(c.messages[0], c.firstMessageEnd)
	case req.Cache == chat.CacheConversation:
		// Claude looks back only 20 blocks from a cache point, and one turn can have
		// more. So the end of the request before this one is marked too.
		for _, m := range slices.Backward(c.messages) {
			if len(marks.blocks) < 2 {
				mark(m, m.Content[len(m.Content)-1])
			}
		}
	}
	return marks
}

// apply adds the cache points to params, up to the limit of Converse. Those that the
// functions of [WithParams] added count toward the limit, and if one is in a message,
// apply adds none.
func (c cacheMarks) apply(params *sdk.ConverseInput) {
	for _, m := range params.Messages {
		if countOfType[*types.ContentBlockMemberCachePoint](m.Content) > 0 {
			return
		}
	}
	inSystem := countOfType[*types.SystemContentBlockMemberCachePoint](params.System)
	markersLeft := claude.MaxCacheMarkers - inSystem
	if params.ToolConfig != nil {
		markersLeft -= countOfType[*types.ToolMemberCachePoint](params.ToolConfig.Tools)
	}
	if markersLeft <= 0 {
		return
	}
	point := types.CachePointBlock{Type: types.CachePointTypeDefault}
	if c.system && len(params.System) > 0 && inSystem == 0 {
		params.System = append(slices.Clip(params.System), &types.SystemContentBlockMemberCachePoint{Value: point})
	}
	for _, block := range c.blocks[:min(len(c.blocks), markersLeft)] {
		for i, m := range params.Messages {
			if at := slices.Index(m.Content, block); at >= 0 {
				params.Messages[i].Content = slices.Insert(m.Content, at+1, types.ContentBlock(&types.ContentBlockMemberCachePoint{Value: point}))
			}
		}
	}
}

// countOfType returns how many members of a union are of the type T.
func countOfType[T, Union any](members []Union) (n int) {
	for _, member := range members {
		if _, ok := any(member).(T); ok {
			n++
		}
	}
	return n
}
