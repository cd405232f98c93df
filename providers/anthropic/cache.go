package anthropic

import (
	"bytes"
	"encoding/json"
	"slices"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/adapter/claude"
)

// cacheMarks says where a request is to be marked for the cache. Markers go on
// blocks, since Bedrock's older API refuses one at the top level.
type cacheMarks struct {
	system bool                              // the end of the system prompt
	blocks []*sdk.CacheControlEphemeralParam // of messages, the most useful first
}

// cacheMarksOf returns where req.Cache wants markers. messages are those built from
// req, before the functions of [WithParams] have run.
func cacheMarksOf(req *chat.Request, messages []sdk.MessageParam) (marks cacheMarks) {
	isUser := func(m sdk.MessageParam) bool { return m.OfUser != nil }
	endOf := func(m sdk.MessageParam) *sdk.CacheControlEphemeralParam {
		return m.OfUser.Content[len(m.OfUser.Content)-1].GetCacheControl()
	}
	switch req.Cache {
	case chat.CacheFirstMessage:
		if first := req.Messages[0]; first.Role == chat.RoleSystem || (adapter.Blank(first.Text) && len(first.Files) == 0) {
			marks.system = true
		} else if i := slices.IndexFunc(messages, isUser); i >= 0 {
			marks.blocks = append(marks.blocks, endOf(messages[i]))
		}
	case chat.CacheConversation:
		// The API looks back only 20 blocks from a marker, and one turn can have more.
		// So the end of the request before this one is marked too.
		for i, m := range slices.Backward(messages) {
			endsRequest := isUser(m) && (i == len(messages)-1 || !isUser(messages[i+1]))
			if endsRequest && len(marks.blocks) < 2 {
				marks.blocks = append(marks.blocks, endOf(m))
			}
		}
	}
	return marks
}

// apply sets the markers in params, up to the API's limit. edited says that functions
// of [WithParams] have run: their markers count toward the limit, and if one is on a
// message, apply sets none.
func (c cacheMarks) apply(params *sdk.MessageNewParams, edited bool) {
	if !c.system && len(c.blocks) == 0 {
		return
	}
	markersLeft := claude.MaxCacheMarkers
	if edited {
		inSystemAndTools := countMarkers(params.System) + countMarkers(params.Tools)
		if countMarkers(params) > inSystemAndTools {
			return
		}
		markersLeft = max(markersLeft-inSystemAndTools, 0)
	}
	if last := len(params.System) - 1; c.system && last >= 0 && markersLeft > 0 && countMarkers(params.System[last]) == 0 {
		params.System = slices.Clone(params.System) // it may be the caller's
		params.System[last].CacheControl = sdk.NewCacheControlEphemeralParam()
	}
	for _, marker := range c.blocks[:min(len(c.blocks), markersLeft)] {
		*marker = sdk.NewCacheControlEphemeralParam()
	}
}

// countMarkers returns the number of cache markers in part. It searches the JSON,
// since many types of block can have one, raw blocks included.
func countMarkers(part any) int {
	data, _ := json.Marshal(part) // the SDK reports what cannot be sent
	return bytes.Count(data, []byte(`"cache_control":{`))
}
