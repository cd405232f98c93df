package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/structout/structout/chat"
)

type object = map[string]any

// completions is a model behind the Chat Completions API at baseURL. It is enough
// for an output and its re-prompts; package providers/openai does the rest.
func completions(baseURL, key, model string) chat.ModelFunc {
	return func(ctx context.Context, req *chat.Request) (*chat.Response, error) {
		body, _ := json.Marshal(request(model, req)) // it holds only strings and schemas
		post, err := http.NewRequestWithContext(ctx, http.MethodPost, baseURL+"/chat/completions", bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		post.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + key}}
		resp, err := http.DefaultClient.Do(post)
		if err != nil {
			return nil, err
		}
		defer func() { _ = resp.Body.Close() }()
		var wire completion
		if err := json.NewDecoder(resp.Body).Decode(&wire); err != nil || len(wire.Choices) == 0 {
			status, cause := resp.StatusCode, errors.New(cmp.Or(wire.Error.Message, "the body is not a chat completion"))
			return nil, &chat.ProviderError{Status: status, Transient: status == 429 || status >= 500, Err: cause}
		}
		m, finish := wire.Choices[0].Message, wire.Choices[0].Finish // "stop" and "length" are spelled alike
		if m.Refusal != "" || finish == "content_filter" {
			finish = chat.FinishRefusal
		}
		message := chat.Message{Text: cmp.Or(m.Refusal, m.Content)}
		for _, call := range m.Calls {
			message.ToolCalls = append(message.ToolCalls, chat.ToolCall{Name: call.Function.Name, Args: call.Function.Arguments})
		}
		return &chat.Response{Message: message, Finish: finish, Usage: chat.Usage{InputTokens: wire.Usage.Input, OutputTokens: wire.Usage.Output}}, nil
	}
}

func request(model string, req *chat.Request) object {
	var messages, tools []object
	if req.Instructions != "" {
		messages = append(messages, object{"role": "system", "content": req.Instructions})
	}
	// Past calls and their answers go back as plain text, which may be broken JSON.
	for _, m := range req.Messages {
		for _, call := range m.ToolCalls {
			m.Text += call.Args
		}
		if m.Role == chat.RoleTool {
			m.Role = chat.RoleUser
		}
		messages = append(messages, object{"role": m.Role, "content": m.Text})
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

type completion struct {
	Choices []struct {
		Finish  chat.Finish `json:"finish_reason"`
		Message struct {
			Content, Refusal string
			Calls            []struct {
				Function struct{ Name, Arguments string }
			} `json:"tool_calls"`
		}
	}
	Usage struct {
		Input  int `json:"prompt_tokens"`
		Output int `json:"completion_tokens"`
	}
	Error struct{ Message string }
}
