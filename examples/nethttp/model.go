package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/structout/structout/chat"
)

type object = map[string]any

// completions is a model behind the Chat Completions API at baseURL. It takes
// text and tools; the adapter in providers/openai does the rest.
func completions(baseURL, key, model string) chat.ModelFunc {
	return func(ctx context.Context, req *chat.Request) (*chat.Response, error) {
		body, err := json.Marshal(requestBody(model, req))
		if err != nil {
			return nil, err
		}
		post, err := http.NewRequestWithContext(ctx, http.MethodPost, baseURL+"/chat/completions", bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		post.Header.Set("Content-Type", "application/json")
		post.Header.Set("Authorization", "Bearer "+key)
		resp, err := http.DefaultClient.Do(post)
		if err != nil {
			return nil, err
		}
		defer func() { _ = resp.Body.Close() }()
		if body, err = io.ReadAll(resp.Body); err != nil {
			return nil, err
		}
		if status := resp.StatusCode; status != http.StatusOK {
			return nil, &chat.ProviderError{Status: status, Transient: status == 429 || status >= 500, Err: fmt.Errorf("%.300q", body)}
		}
		return response(body)
	}
}

func requestBody(model string, req *chat.Request) object {
	var messages, tools []object
	if req.Instructions != "" {
		messages = append(messages, object{"role": "system", "content": req.Instructions})
	}
	for _, m := range req.Messages {
		message := object{"role": m.Role, "content": m.Text}
		var calls []object
		for _, call := range m.ToolCalls {
			if !json.Valid([]byte(call.Args)) {
				call.Args = "{}" // servers refuse to be sent broken arguments back
			}
			calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Args}})
			message["tool_calls"] = calls
		}
		if m.Role == chat.RoleTool {
			message["tool_call_id"] = m.ToolCallID
		}
		messages = append(messages, message)
	}
	body := object{"model": model, "messages": messages}
	for _, t := range req.Tools {
		tools = append(tools, object{"type": "function", "function": object{"name": t.Name, "description": t.Description, "parameters": t.Schema}})
		body["tools"], body["tool_choice"] = tools, cmp.Or(req.ToolChoice, "auto")
	}
	if f := req.Format; f != nil {
		body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": f.Name, "schema": f.Schema}}
	}
	return body
}

func response(body []byte) (*chat.Response, error) {
	var wire struct {
		Choices []struct {
			Finish  chat.Finish `json:"finish_reason"`
			Message struct {
				Content, Refusal string
				Calls            []struct {
					ID       string
					Function struct{ Name, Arguments string }
				} `json:"tool_calls"`
			}
		}
		Usage struct {
			Input  int `json:"prompt_tokens"`
			Output int `json:"completion_tokens"`
		}
	}
	if err := json.Unmarshal(body, &wire); err != nil || len(wire.Choices) == 0 {
		return nil, fmt.Errorf("not a chat completion: %.300q", body)
	}
	choice := wire.Choices[0]
	resp := &chat.Response{
		Message: chat.Message{Role: chat.RoleAssistant, Text: cmp.Or(choice.Message.Refusal, choice.Message.Content)},
		Finish:  choice.Finish, // "stop" and "length" are spelled alike
		Usage:   chat.Usage{InputTokens: wire.Usage.Input, OutputTokens: wire.Usage.Output},
	}
	if choice.Message.Refusal != "" || choice.Finish == "content_filter" {
		resp.Finish = chat.FinishRefusal
	}
	for _, call := range choice.Message.Calls {
		resp.Message.ToolCalls = append(resp.Message.ToolCalls, chat.ToolCall{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
	}
	return resp, nil
}
