package openai

import (
	"cmp"
	"errors"
	"fmt"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/shared"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
)

// ChatParams returns req as the parameters of a Chat Completions call.
// Schemas are set as extra fields, since the SDK's maps would sort their keys.
func (m *Model) ChatParams(req *chat.Request) (sdk.ChatCompletionNewParams, error) {
	return m.chatParams(req, false)
}

func (m *Model) chatParams(req *chat.Request, stream bool) (sdk.ChatCompletionNewParams, error) {
	params := sdk.ChatCompletionNewParams{Model: m.name}
	r, err := adapter.Prepare(req, nil)
	if err == nil {
		params.Messages, err = chatMessages(r, familyOf(m.name))
	}
	if err != nil {
		return params, fmt.Errorf("%s: %w", provider, err)
	}
	for _, tool := range r.Tools {
		function := shared.FunctionDefinitionParam{Name: tool.Name, Description: unlessZero(tool.Description), Strict: sdk.Bool(tool.Strict)}
		function.SetExtraFields(map[string]any{"parameters": tool.Schema})
		params.Tools = append(params.Tools, sdk.ChatCompletionFunctionTool(function))
	}
	if len(r.Tools) > 0 {
		params.ToolChoice.OfAuto = unlessZero(string(r.ToolChoice))
	}
	traits := traitsOf(m.name)
	if traits.oneCall && r.ToolChoice == chat.ToolChoiceRequired {
		params.ParallelToolCalls = sdk.Bool(false)
	}
	if f := r.Format; f != nil {
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{
				Name: formatName(f), Description: unlessZero(f.Description), Schema: f.Schema, Strict: sdk.Bool(f.Strict),
			},
		}
	}
	if limit := unlessZero(int64(r.MaxTokens)); traits.own {
		params.MaxCompletionTokens = limit
	} else {
		params.MaxTokens = limit
	}
	if r.Temperature != nil {
		params.Temperature = sdk.Float(*r.Temperature)
	}
	if stream {
		params.StreamOptions.IncludeUsage = sdk.Bool(true)
	}
	for _, edit := range m.editChat {
		edit(&params)
	}
	return params, nil
}

func unlessZero[T comparable](v T) (opt param.Opt[T]) {
	if v != opt.Value {
		opt = param.NewOpt(v)
	}
	return opt
}

func formatName(f *chat.Format) string { return adapter.Identifier(cmp.Or(f.Name, "response")) }

func chatMessages(r *adapter.Request, family string) ([]sdk.ChatCompletionMessageParamUnion, error) {
	var messages []sdk.ChatCompletionMessageParamUnion
	if r.Instructions != "" {
		messages = append(messages, sdk.SystemMessage(r.Instructions))
	}
	for _, turn := range r.Turns {
		switch turn.Role {
		case chat.RoleSystem:
			messages = append(messages, sdk.SystemMessage(turn.Text))
		case chat.RoleUser:
			message, err := chatUserMessage(turn.Message)
			if err != nil {
				return nil, err
			}
			messages = append(messages, message)
		default:
			if assistant := chatAssistantMessage(turn.Message, family); assistant != nil {
				messages = append(messages, sdk.ChatCompletionMessageParamUnion{OfAssistant: assistant})
			}
			for i, answer := range turn.Answers {
				messages = append(messages, sdk.ToolMessage(answer.Text, turn.ToolCalls[i].ID))
			}
		}
	}
	return messages, nil
}

func chatUserMessage(m chat.Message) (message sdk.ChatCompletionMessageParamUnion, err error) {
	if len(m.Files) == 0 {
		return sdk.UserMessage(m.Text), nil
	}
	var parts []sdk.ChatCompletionContentPartUnionParam
	for _, file := range m.Files {
		switch image, err := isImage(file); {
		case err != nil:
			return message, err
		case image:
			parts = append(parts, sdk.ImageContentPart(sdk.ChatCompletionContentPartImageImageURLParam{URL: urlOf(file)}))
		case file.URL != "":
			return message, errors.New("a PDF by URL needs WithResponses; Chat Completions takes only its Data")
		default:
			parts = append(parts, sdk.FileContentPart(sdk.ChatCompletionContentPartFileFileParam{
				Filename: sdk.String(pdfName(file)), FileData: sdk.String(urlOf(file)),
			}))
		}
	}
	if m.Text != "" {
		parts = append(parts, sdk.TextContentPart(m.Text))
	}
	return sdk.UserMessage(parts), nil
}

// chatAssistantMessage returns nil for an empty turn.
func chatAssistantMessage(m chat.Message, family string) *sdk.ChatCompletionAssistantMessageParam {
	blocks := adapter.Replay(m, savedFor(family, m), describeChatBlock)
	if len(blocks) == 0 {
		return nil
	}
	message := &sdk.ChatCompletionAssistantMessageParam{}
	message.Content.OfString = unlessZero(m.Text)
	extras := map[string]any{}
	if family == "deepseek" && len(m.ToolCalls) > 0 {
		extras["reasoning_content"] = "" // it wants the field on calls that it did not make, too
	}
	for _, b := range blocks {
		switch b.Kind {
		case adapter.Reasoning:
			for _, key := range b.Saved.Get("fields").Keys() {
				extras[key] = b.Saved.Get("fields", key).Raw()
			}
		case adapter.Call:
			unsigned := family == "gemini" && len(message.ToolCalls) == 0 && len(extras) == 0
			message.ToolCalls = append(message.ToolCalls, chatCall(b, unsigned))
		}
	}
	message.SetExtraFields(extras)
	return message
}

// chatCall returns a call with its signature. If it has none and needs one, it
// gets the one that Gemini takes for calls that it did not make.
func chatCall(b adapter.Block, needsSignature bool) sdk.ChatCompletionMessageToolCallUnionParam {
	call := &sdk.ChatCompletionMessageFunctionToolCallParam{ID: b.Call.ID}
	call.Function.Name, call.Function.Arguments = b.Call.Name, b.Call.Args
	extra := b.Saved.Get("extra_content")
	if needsSignature && !extra.Exists() {
		extra = extra.With("google", adapter.JSON{}.WithText("thought_signature", adapter.ForeignSignature))
	}
	if extra.Exists() {
		call.SetExtraFields(map[string]any{"extra_content": extra.Raw()})
	}
	return sdk.ChatCompletionMessageToolCallUnionParam{OfFunction: call}
}
