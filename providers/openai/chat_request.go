package openai

import (
	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/shared"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter/completions"
)

// ChatParams returns req as the parameters of a Chat Completions call.
// Schemas are set as extra fields, since the SDK's maps would sort their keys.
func (m *Model) ChatParams(req *chat.Request) (sdk.ChatCompletionNewParams, error) {
	body, err := completions.NewRequest(m.target, req, false)
	if err != nil {
		return sdk.ChatCompletionNewParams{Model: m.target.Model}, err
	}
	return m.chatParams(body), nil
}

// chatParams copies body into the SDK's types, where the caller can edit it.
func (m *Model) chatParams(body *completions.Request) sdk.ChatCompletionNewParams {
	params := sdk.ChatCompletionNewParams{
		Model:               body.Model,
		MaxTokens:           optFromValue(int64(body.MaxTokens)),
		MaxCompletionTokens: optFromValue(int64(body.MaxCompletionTokens)),
		Temperature:         optFromPointer(body.Temperature),
		ParallelToolCalls:   optFromPointer(body.ParallelToolCalls),
		Store:               optFromPointer(body.Store),
	}
	if body.CacheOptions != nil {
		params.PromptCacheOptions.Mode = body.CacheOptions.Mode
	}
	for _, message := range body.Messages {
		params.Messages = append(params.Messages, chatMessage(message))
	}
	for _, tool := range body.Tools {
		f := tool.Function
		function := shared.FunctionDefinitionParam{Name: f.Name, Description: optFromValue(f.Description), Strict: sdk.Bool(f.Strict)}
		function.SetExtraFields(map[string]any{"parameters": f.Parameters})
		params.Tools = append(params.Tools, sdk.ChatCompletionFunctionTool(function))
	}
	params.ToolChoice.OfAuto = optFromValue(string(body.ToolChoice))
	if body.ResponseFormat != nil {
		f := body.ResponseFormat.JSONSchema
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{
				Name: f.Name, Description: optFromValue(f.Description), Schema: f.Schema, Strict: sdk.Bool(f.Strict),
			},
		}
	}
	if body.StreamOptions != nil {
		params.StreamOptions.IncludeUsage = sdk.Bool(body.StreamOptions.IncludeUsage)
	}
	for _, edit := range m.editChat {
		edit(&params)
	}
	return params
}

// optFromValue returns v as an optional parameter, which is omitted if v is zero.
func optFromValue[T comparable](v T) (opt param.Opt[T]) {
	if v != opt.Value {
		opt = param.NewOpt(v)
	}
	return opt
}

// optFromPointer returns *v as an optional parameter, which is omitted if v is nil.
func optFromPointer[T comparable](v *T) (opt param.Opt[T]) {
	if v != nil {
		opt = param.NewOpt(*v)
	}
	return opt
}

func chatMessage(m completions.Message) sdk.ChatCompletionMessageParamUnion {
	if parts, ok := m.Content.([]completions.Part); ok {
		if m.Role == chat.RoleSystem { // its one part is text
			return sdk.SystemMessage([]sdk.ChatCompletionContentPartTextParam{*chatParts(parts)[0].OfText})
		}
		return sdk.UserMessage(chatParts(parts))
	}
	text, _ := m.Content.(string)
	switch m.Role {
	case chat.RoleSystem:
		return sdk.SystemMessage(text)
	case chat.RoleUser:
		return sdk.UserMessage(text)
	case chat.RoleTool:
		return sdk.ToolMessage(text, m.ToolCallID)
	}
	message := &sdk.ChatCompletionAssistantMessageParam{}
	message.Content.OfString = optFromValue(text)
	for _, c := range m.ToolCalls {
		call := &sdk.ChatCompletionMessageFunctionToolCallParam{ID: c.ID}
		call.Function.Name, call.Function.Arguments = c.Function.Name, c.Function.Arguments
		if c.ExtraContent != nil {
			call.SetExtraFields(map[string]any{"extra_content": c.ExtraContent})
		}
		message.ToolCalls = append(message.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{OfFunction: call})
	}
	extras := map[string]any{}
	for _, key := range m.Extra.Keys() {
		extras[key] = m.Extra.Get(key).Raw()
	}
	message.SetExtraFields(extras)
	return sdk.ChatCompletionMessageParamUnion{OfAssistant: message}
}

func chatParts(parts []completions.Part) []sdk.ChatCompletionContentPartUnionParam {
	converted := make([]sdk.ChatCompletionContentPartUnionParam, len(parts))
	for i, part := range parts {
		switch part.Type {
		case "image_url":
			converted[i] = sdk.ImageContentPart(sdk.ChatCompletionContentPartImageImageURLParam{URL: part.ImageURL.URL})
		case "file":
			converted[i] = sdk.FileContentPart(sdk.ChatCompletionContentPartFileFileParam{
				Filename: sdk.String(part.File.Name), FileData: sdk.String(part.File.Data),
			})
		default:
			converted[i] = sdk.TextContentPart(part.Text)
		}
		if part.CacheBreakpoint != nil {
			markChatPart(converted[i])
		}
	}
	return converted
}

// markChatPart puts a breakpoint for the cache after part.
func markChatPart(part sdk.ChatCompletionContentPartUnionParam) {
	switch {
	case part.OfImageURL != nil:
		part.OfImageURL.PromptCacheBreakpoint = sdk.NewChatCompletionContentPartImagePromptCacheBreakpointParam()
	case part.OfFile != nil:
		part.OfFile.PromptCacheBreakpoint = sdk.NewChatCompletionContentPartFilePromptCacheBreakpointParam()
	default:
		part.OfText.PromptCacheBreakpoint = sdk.NewChatCompletionContentPartTextPromptCacheBreakpointParam()
	}
}
