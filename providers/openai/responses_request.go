package openai

import (
	"fmt"
	"slices"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/adapter/completions"
)

// ResponsesParams returns req as the parameters of a Responses call. They hold
// the whole conversation, and tell OpenAI not to store it, unless the function of
// [WithResponsesParams] sets Store, Conversation or PreviousResponseID. Schemas are
// set as extra fields, since the SDK's maps would sort their keys.
func (m *Model) ResponsesParams(req *chat.Request) (responses.ResponseNewParams, error) {
	params := responses.ResponseNewParams{Model: m.target.Model}
	if err := m.target.Check(); err != nil {
		return params, fmt.Errorf("%s: %w", provider, err)
	}
	traits := m.target.Traits()
	r, err := adapter.Prepare(req, adapter.Identifier)
	if err == nil {
		params.Input.OfInputItemList, err = inputItems(r.Turns, completions.MarksFirstMessage(r.Cache, traits))
	}
	if err != nil {
		return params, fmt.Errorf("%s: %w", provider, err)
	}
	params.Instructions = optFromValue(r.Instructions)
	for _, tool := range r.Tools {
		// Strict is always sent, since this API defaults to true.
		function := &responses.FunctionToolParam{Name: tool.Name, Description: optFromValue(tool.Description), Strict: sdk.Bool(tool.Strict)}
		function.SetExtraFields(map[string]any{"parameters": completions.Parameters(tool, traits)})
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: function})
	}
	if len(r.Tools) > 0 {
		params.ToolChoice.OfToolChoiceMode = optFromValue(responses.ToolChoiceOptions(r.ToolChoice))
	}
	if f := r.Format; f != nil {
		format := &responses.ResponseFormatTextJSONSchemaConfigParam{Name: completions.FormatName(f), Description: optFromValue(f.Description), Strict: sdk.Bool(f.Strict)}
		format.SetExtraFields(map[string]any{"schema": f.Schema})
		params.Text.Format.OfJSONSchema = format
	}
	params.MaxOutputTokens = optFromValue(int64(r.MaxTokens))
	if r.Temperature != nil {
		params.Temperature = sdk.Float(*r.Temperature)
	}
	if completions.CachesExplicitly(r.Cache, traits) {
		params.PromptCacheOptions.Mode = completions.ExplicitCache
	}
	for _, edit := range m.editResponses {
		edit(&params)
	}
	usesStoredState := params.PreviousResponseID.Valid() || !param.IsOmitted(params.Conversation)
	if param.IsOmitted(params.Store) && !usesStoredState {
		params.Store = sdk.Bool(false)
	}
	// OpenAI includes this by default, but Azure and gateways may not.
	const encrypted = responses.ResponseIncludableReasoningEncryptedContent
	if !params.Store.Or(true) && m.target.EncryptsReasoning() && !slices.Contains(params.Include, encrypted) {
		params.Include = append(slices.Clip(params.Include), encrypted)
	}
	return params, nil
}

// inputItems returns the conversation. With markFirst, its first message ends with
// a breakpoint for the cache.
func inputItems(turns []adapter.Turn, markFirst bool) (responses.ResponseInputParam, error) {
	items := responses.ResponseInputParam{}
	for i, turn := range turns {
		marked := markFirst && i == 0 && (turn.Text != "" || len(turn.Files) > 0)
		switch {
		case turn.Role == chat.RoleAssistant:
			for _, b := range adapter.Replay(turn.Message, savedItems(turn.Message), describeItem) {
				items = append(items, replayedItem(b))
			}
			for i, answer := range turn.Answers {
				item := responses.ResponseInputItemParamOfFunctionCallOutput(answer.Text)
				item.OfFunctionCallOutput.CallID = sdk.String(turn.ToolCalls[i].ID)
				items = append(items, item)
			}
		case len(turn.Files) > 0 || marked:
			content, err := inputContent(turn.Message)
			if err != nil {
				return nil, err
			}
			if marked {
				markInputPart(content[len(content)-1])
			}
			items = append(items, responses.ResponseInputItemParamOfMessage(content, responses.EasyInputMessageRole(turn.Role)))
		default:
			items = append(items, textItem(turn.Role, turn.Text))
		}
	}
	return items, nil
}

// savedItems returns the output items of m that can be sent back.
//
// A reasoning item with neither content nor encrypted content refers to a stored
// response. Nothing is stored, so the API would not find it, and it is dropped. The
// API links the following items to that reasoning by their ids. So those messages and
// function calls are sent without an id, and calls of OpenAI's own tools, which need
// an id, are dropped too.
func savedItems(m chat.Message) []adapter.JSON {
	var items []adapter.JSON
	droppedReasoning := false // the latest reasoning item was dropped
	for _, item := range adapter.Saved(m, responsesStateKey) {
		kind, _ := describeItem(item)
		if kind == adapter.Reasoning {
			droppedReasoning = item.Get("encrypted_content").Text() == "" && !item.Get("content").First().Exists()
		}
		switch {
		case !droppedReasoning:
			items = append(items, item)
		case kind == adapter.Text || kind == adapter.Call:
			items = append(items, item.Without("id"))
		}
	}
	return items
}

// markInputPart puts a breakpoint for the cache after part.
func markInputPart(part responses.ResponseInputContentUnionParam) {
	switch {
	case part.OfInputImage != nil:
		part.OfInputImage.PromptCacheBreakpoint = responses.NewResponseInputImagePromptCacheBreakpointParam()
	case part.OfInputFile != nil:
		part.OfInputFile.PromptCacheBreakpoint = responses.NewResponseInputFilePromptCacheBreakpointParam()
	default:
		part.OfInputText.PromptCacheBreakpoint = responses.NewResponseInputTextPromptCacheBreakpointParam()
	}
}

// textItem returns a message of plain text. It sets the optional type, which
// llama.cpp requires in an assistant's message.
func textItem(role chat.Role, text string) responses.ResponseInputItemUnionParam {
	item := responses.ResponseInputItemParamOfMessage(text, responses.EasyInputMessageRole(role))
	item.OfMessage.Type = responses.EasyInputMessageTypeMessage
	return item
}

func inputContent(m chat.Message) (responses.ResponseInputMessageContentListParam, error) {
	var content responses.ResponseInputMessageContentListParam
	for _, file := range m.Files {
		var part responses.ResponseInputContentUnionParam
		switch image, err := completions.IsImage(file); {
		case err != nil:
			return nil, err
		case image:
			part.OfInputImage = &responses.ResponseInputImageParam{ImageURL: sdk.String(completions.URLOf(file)), Detail: responses.ResponseInputImageDetailAuto}
		case file.URL != "":
			part.OfInputFile = &responses.ResponseInputFileParam{FileURL: sdk.String(file.URL)}
		default:
			part.OfInputFile = &responses.ResponseInputFileParam{Filename: sdk.String(completions.PDFName(file)), FileData: sdk.String(completions.URLOf(file))}
		}
		content = append(content, part)
	}
	if m.Text != "" {
		content = append(content, responses.ResponseInputContentParamOfInputText(m.Text))
	}
	return content, nil
}

// replayedItem converts a block of an earlier assistant turn to an input item. A
// saved item keeps its id, by which the API links it to the reasoning before it.
func replayedItem(b adapter.Block) responses.ResponseInputItemUnionParam {
	item := b.Saved
	switch {
	case b.Kind == adapter.Call && !item.Exists():
		return responses.ResponseInputItemParamOfFunctionCall(b.Call.Args, b.Call.ID, b.Call.Name)
	case b.Kind == adapter.Call:
		item = item.WithText("call_id", b.Call.ID).WithText("name", b.Call.Name).WithText("arguments", b.Call.Args)
	case !item.Exists():
		return textItem(chat.RoleAssistant, b.Text)
	case b.Edited:
		part := adapter.JSON{}.WithText("type", "output_text").WithText("text", b.Text).With("annotations", adapter.Array())
		item = item.With("content", adapter.Array(part))
	}
	return param.Override[responses.ResponseInputItemUnionParam](item.Raw())
}
