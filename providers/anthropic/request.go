package anthropic

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/adapter/claude"
)

// Params returns req as the parameters of a Messages call. Schemas and
// thinking blocks are set as raw JSON, which the SDK sends unchanged. A request
// without MaxTokens gets 8192: 4096 on the first Claude 3 models, and 16384 from
// Claude 5 on, which thinks by default. A budget for thinking is added to that.
func (m *Model) Params(req *chat.Request) (sdk.MessageNewParams, error) {
	params, err := m.params(req)
	if err != nil {
		return params, fmt.Errorf("%s: %w", provider, err)
	}
	var marks cacheMarks
	if takesCacheMarkers(m.name) {
		marks = cacheMarksOf(req, params.Messages)
	}
	unedited := params.MaxTokens
	for _, edit := range m.edits {
		edit(&params)
	}
	marks.apply(&params, len(m.edits) > 0)
	// The API refuses a cap that is not above the budget.
	if thinking := params.Thinking.OfEnabled; thinking != nil && req.MaxTokens == 0 && params.MaxTokens == unedited {
		params.MaxTokens += thinking.BudgetTokens
	}
	return params, nil
}

func (m *Model) params(req *chat.Request) (sdk.MessageNewParams, error) {
	params := sdk.MessageNewParams{Model: m.name}
	r, err := adapter.Prepare(req, adapter.Identifier)
	if err != nil {
		return params, err
	}
	if r.Temperature != nil {
		return params, errors.New("the Messages API takes no temperature: leave Request.Temperature nil")
	}
	params.MaxTokens = int64(cmp.Or(r.MaxTokens, adapter.ByPrefix(maxTokens, claude.BaseName(m.name))))
	system, turns := r.SplitSystem()
	for _, text := range system {
		params.System = append(params.System, sdk.TextBlockParam{Text: text})
	}
	for _, tool := range r.Tools {
		params.Tools = append(params.Tools, toolParam(tool))
	}
	switch {
	case r.ToolChoice == chat.ToolChoiceRequired:
		params.ToolChoice.OfAny = &sdk.ToolChoiceAnyParam{}
	case r.ToolChoice == chat.ToolChoiceNone && len(r.Tools) > 0:
		params.ToolChoice.OfNone = new(sdk.NewToolChoiceNoneParam())
	}
	if r.Format != nil {
		params.OutputConfig.Format.SetExtraFields(map[string]any{"schema": r.DescribedSchema()})
	}
	params.Messages, err = messages(turns)
	return params, err
}

func toolParam(tool chat.Tool) sdk.ToolUnionParam {
	p := &sdk.ToolParam{Name: tool.Name, InputSchema: param.Override[sdk.ToolInputSchemaParam](tool.Schema)}
	if tool.Description != "" {
		p.Description = sdk.String(tool.Description)
	}
	if tool.Strict {
		p.Strict = sdk.Bool(true)
	}
	return sdk.ToolUnionParam{OfTool: p}
}

// messages converts turns. It leaves out blank text and empty turns, which the API
// refuses. Consecutive turns of one role need no joining, since the API does that.
func messages(turns []adapter.Turn) ([]sdk.MessageParam, error) {
	var list []sdk.MessageParam
	for _, turn := range turns {
		if turn.Role == chat.RoleAssistant {
			if blocks := assistantBlocks(turn.Message); len(blocks) > 0 {
				list = append(list, sdk.NewAssistantMessage(blocks...))
			}
		}
		blocks, err := userBlocks(turn)
		if err != nil {
			return nil, err
		}
		if len(blocks) > 0 {
			list = append(list, sdk.NewUserMessage(blocks...))
		}
	}
	if len(list) == 0 {
		return nil, errors.New("the request needs a user message that is not empty")
	}
	return list, nil
}

// userBlocks returns the content of a user turn. For an assistant turn, it returns
// the results of the turn's calls, which go in the next user message.
func userBlocks(turn adapter.Turn) ([]sdk.ContentBlockParamUnion, error) {
	var blocks []sdk.ContentBlockParamUnion
	for i, answer := range turn.Answers {
		if answer.IsError && adapter.Blank(answer.Text) {
			answer.Text = "Error" // the API wants content beside is_error
		}
		block := sdk.NewToolResultBlock(turn.ToolCalls[i].ID, answer.Text, answer.IsError)
		if adapter.Blank(answer.Text) {
			block.OfToolResult.Content = nil
		}
		blocks = append(blocks, block)
	}
	for _, file := range turn.Files {
		block, err := fileBlock(file)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, block)
	}
	if turn.Role == chat.RoleUser && !adapter.Blank(turn.Text) {
		blocks = append(blocks, sdk.NewTextBlock(turn.Text))
	}
	return blocks, nil
}

func fileBlock(file chat.File) (block sdk.ContentBlockParamUnion, err error) {
	data := base64.StdEncoding.EncodeToString(file.Data)
	switch file.MediaType {
	case "image/jpeg", "image/png", "image/gif", "image/webp":
		if file.URL != "" {
			return sdk.NewImageBlock(sdk.URLImageSourceParam{URL: file.URL}), nil
		}
		return sdk.NewImageBlockBase64(file.MediaType, data), nil
	case "application/pdf":
		block = sdk.NewDocumentBlock(sdk.Base64PDFSourceParam{Data: data})
		if file.URL != "" {
			block = sdk.NewDocumentBlock(sdk.URLPDFSourceParam{URL: file.URL})
		}
		if file.Name != "" {
			block.OfDocument.Title = sdk.String(file.Name)
		}
		return block, nil
	}
	return block, fmt.Errorf("a file of type %q is not a JPEG, PNG, GIF, WebP or PDF", file.MediaType)
}

func assistantBlocks(m chat.Message) []sdk.ContentBlockParamUnion {
	var blocks []sdk.ContentBlockParamUnion
	raw := func(block adapter.JSON) sdk.ContentBlockParamUnion {
		return param.Override[sdk.ContentBlockParamUnion](block.Raw())
	}
	saved := adapter.Saved(m, stateKey)
	if all, answer := textAndAnswer(saved); m.Text == answer {
		m.Text = all // the drafts go back too
	}
	for _, b := range adapter.Replay(m, saved, describeBlock) {
		switch {
		case b.Kind == adapter.Call && b.Saved.Exists():
			input, _ := adapter.Parse(b.Call.Args) // made an object by Prepare
			blocks = append(blocks, raw(b.Saved.WithText("id", b.Call.ID).WithText("name", b.Call.Name).With("input", input)))
		case b.Kind == adapter.Call:
			blocks = append(blocks, sdk.NewToolUseBlock(b.Call.ID, json.RawMessage(b.Call.Args), b.Call.Name))
		case b.Kind == adapter.Text && adapter.Blank(b.Text):
		case b.Edited:
			blocks = append(blocks, sdk.NewTextBlock(b.Text))
		default:
			blocks = append(blocks, raw(b.Saved))
		}
	}
	return blocks
}
