package chat_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/structout/structout/chat"
)

// Any client becomes a model in one function, and can then be streamed too.
func ExampleModelFunc() {
	model := chat.ModelFunc(func(_ context.Context, req *chat.Request) (*chat.Response, error) {
		text := "You said: " + req.Messages[0].Text
		return &chat.Response{Message: chat.Message{Role: chat.RoleAssistant, Text: text}, Finish: chat.FinishStop}, nil
	})
	for delta, err := range chat.StreamOf(context.Background(), model, &chat.Request{Messages: chat.Prompt("Hello")}) {
		switch {
		case err != nil:
			log.Fatal(err)
		case delta.Response != nil:
			fmt.Println("finish:", delta.Response.Finish)
		default:
			fmt.Println(delta.Text)
		}
	}
	// Output:
	// You said: Hello
	// finish: stop
}

// A conversation is stored as JSON.
func ExampleMessage() {
	for _, m := range []chat.Message{
		{Role: chat.RoleUser, Text: "Where is this?", Files: []chat.File{{MediaType: "image/png", Data: []byte("png")}}},
		{Role: chat.RoleAssistant, ToolCalls: []chat.ToolCall{{ID: "1", Name: "locate", Args: "{"}}},
		{Role: chat.RoleTool, ToolCallID: "1", ToolName: "locate", Text: "Invalid JSON.", IsError: true},
	} {
		data, err := json.Marshal(m)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(string(data))
	}
	// Output:
	// {"role":"user","text":"Where is this?","files":[{"media_type":"image/png","data":"cG5n"}]}
	// {"role":"assistant","tool_calls":[{"id":"1","name":"locate","args":"{"}]}
	// {"role":"tool","text":"Invalid JSON.","tool_call_id":"1","tool_name":"locate","is_error":true}
}

func ExampleUsage_String() {
	usage := chat.Usage{InputTokens: 176, OutputTokens: 25}
	fmt.Println(usage)
	fmt.Println(usage.Add(chat.Usage{InputTokens: 1024, CachedTokens: 1000, CacheWriteTokens: 24, OutputTokens: 60, ReasoningTokens: 60}))
	// Output:
	// 176 tokens in, 25 out
	// 1200 tokens in (1000 cached, 24 written to the cache), 85 out (60 reasoning)
}
