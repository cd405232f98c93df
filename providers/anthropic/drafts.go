package anthropic

import (
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/structout/structout/internal/adapter"
)

// mayDraft reports whether a reply may hold drafts of its answer, which happens when
// a request has both a format and a server tool. The text before each use of the tool
// then fits the schema too.
func mayDraft(params sdk.MessageNewParams) bool {
	hasFormat := len(params.OutputConfig.Format.ExtraFields()) > 0
	return hasFormat && slices.ContainsFunc(params.Tools, func(tool sdk.ToolUnionParam) bool { return tool.OfTool == nil })
}

// textAndAnswer returns all the text in blocks, and the part of it that is the
// answer. If a JSON object follows the last result of a server tool, that object is
// the answer. Otherwise all the text is.
func textAndAnswer(blocks []adapter.JSON) (all, answer string) {
	var text strings.Builder
	lastBlock, afterTool := 0, -1 // offsets in text
	for _, block := range blocks {
		switch kind, piece := describeBlock(block); {
		case kind == adapter.Text:
			if !adapter.Blank(piece) {
				lastBlock = text.Len()
			}
			text.WriteString(piece)
		case strings.HasSuffix(block.Get("type").Text(), "_tool_result"):
			afterTool = text.Len()
		}
	}
	all = text.String()
	if afterTool < 0 {
		return all, all
	}
	// Citations split a text into several blocks.
	for _, start := range []int{max(lastBlock, afterTool), afterTool} {
		if value, _ := adapter.Parse(all[start:]); value.IsObject() {
			return all, all[start:]
		}
	}
	return all, all
}
