package strategies_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/schema"
	"github.com/structout/structout/strategies"
)

type Review struct {
	Stars int `json:"stars" validate:"lte=5"`
}

func ExampleAuto() {
	for _, profile := range []chat.Profile{{Native: true}, {}, {NoTools: true}} {
		model := fake.NewToolCallingModel(fake.Call("Review", `{"stars":4}`)).WithProfile(profile)
		res, err := structout.Generate(context.Background(), model, strategies.Auto[Review]{}, chat.Prompt("Rate it."))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(res.Mode, res.Value.Stars)
	}
	// Output:
	// native 4
	// tool 4
	// prompted 4
}

func TestAutoFollowsTheProfile(t *testing.T) {
	tool, err := structout.NewTool("now", "", func(context.Context, struct{}) (string, error) { return "09:41", nil })
	if err != nil {
		t.Fatal(err)
	}
	tools := []structout.Tool{tool}
	tests := []struct {
		name    string
		profile chat.Profile
		tools   []structout.Tool
		mode    structout.Mode
		choice  chat.ToolChoice
	}{
		{"native", chat.Profile{Native: true, Dialect: schema.Gemini}, nil, structout.ModeNative, chat.ToolChoiceAuto},
		{"native, but not beside tools", chat.Profile{Native: true}, tools, structout.ModeTool, chat.ToolChoiceRequired},
		{"native beside tools", chat.Profile{Native: true, NativeWithTools: true}, tools, structout.ModeNative, chat.ToolChoiceAuto},
		{"a forced tool", chat.Profile{}, nil, structout.ModeTool, chat.ToolChoiceRequired},
		{"a tool that cannot be forced", chat.Profile{NoForcedTool: true}, nil, structout.ModeTool, chat.ToolChoiceAuto},
		{"neither", chat.Profile{NoTools: true, Dialect: schema.OpenAI}, nil, structout.ModePrompted, chat.ToolChoiceAuto},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			checks := 0
			out := strategies.Auto[Review]{
				HandleErrors: structout.RepromptWith("Five at most."), ToolMessageContent: "Saved.",
				Check: func(context.Context, Review) error { checks++; return nil },
			}
			model := fake.NewToolCallingModel(fake.Call("Review", `{"stars":9}`), fake.Call("Review", `{"stars":4}`)).WithProfile(tt.profile)
			res, err := structout.Generate(t.Context(), model, out, chat.Prompt("Rate it."), structout.WithTools(tt.tools...))
			if err != nil || res.Value.Stars != 4 || res.Mode != tt.mode || res.Messages[2].Text != "Five at most." || checks != 1 {
				t.Fatalf("got %+v, %v", res, err)
			}
			req := model.Requests()[0]
			if req.ToolChoice != tt.choice || (req.Format != nil) != (tt.mode == structout.ModeNative) ||
				(res.Messages[len(res.Messages)-1].Text == "Saved.") != (tt.mode == structout.ModeTool) {
				t.Errorf("sent %+v, and ended with %+v", req, res.Messages)
			}
		})
	}
}

func TestPromptedPutsTheSchemaAfterTheInstructions(t *testing.T) {
	req := chat.Request{Instructions: "Be brief."}
	if _, err := (strategies.Prompted[Review]{}).Prepare(&req, chat.Profile{Native: true, Dialect: schema.Anthropic}); err != nil {
		t.Fatal(err)
	}
	if req.Format != nil || len(req.Tools) > 0 || !strings.Contains(req.Instructions, `"maximum":5`) ||
		!strings.HasPrefix(req.Instructions, "Be brief.\n\nAlways respond with a JSON object that's compatible with this schema:\n\n{\"title\":\"Review\",") ||
		!strings.HasSuffix(req.Instructions, "}\n\nDon't include any text or Markdown fencing before or after.") {
		t.Errorf("got %+v", req)
	}
}
