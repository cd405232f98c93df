package middleware_test

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/middleware"
)

func logged(t *testing.T, log func(*slog.Logger) hooks) string {
	var text strings.Builder
	h := log(slog.New(slog.NewTextHandler(&text, nil)))
	synctest.Test(t, func(t *testing.T) {
		_, _, _ = echo(t.Context(), "secret-argument", h)
		_, _, _ = echo(t.Context(), "fail", h)
	})
	bad := fake.Call("Word", `{"text":["secret-reply"]}`)
	bad.Usage = chat.Usage{InputTokens: 5, OutputTokens: 2, CacheWriteTokens: 3}
	_, _ = structout.Generate(t.Context(), fake.NewToolCallingModel(bad, bad), structout.ToolOutput[Word]{}, chat.Prompt("secret-prompt"),
		structout.WithHooks(h), structout.MaxReprompts(1))
	return text.String()
}

func TestLogHoldsNoContentUnlessAsked(t *testing.T) {
	plain, full := logged(t, middleware.Log), logged(t, middleware.LogContent)
	for _, fact := range []string{
		`msg="run started" messages=1 tools=2`, `INFO msg="tool call" tool=echo`, `WARN msg="tool call" tool=echo`, "trailing_comma",
		"WARN msg=attempt finish=stop usage.input=5", `error_kind=*structout.StructuredOutputParsingError faults="[text: string_type]"`,
		`WARN msg="run ended" mode=tool attempts=2 usage.input=10 usage.output=4`, "usage.cache_write=6", "duration=1s",
	} {
		if !strings.Contains(plain, fact) || !strings.Contains(full, fact) {
			t.Errorf("no %q in:\n%s", fact, plain)
		}
	}
	for _, content := range []string{"secret-argument", "secret-reply", "secret-prompt", "done"} {
		if strings.Contains(plain, content) || !strings.Contains(full, content) {
			t.Errorf("%q must be in the second log alone:\n%s\n%s", content, plain, full)
		}
	}
}

func TestLogKeepsAnIndexAndHidesTheKeyOfAMap(t *testing.T) {
	type Stock struct {
		Rows []map[string]int `json:"rows"`
	}
	var text strings.Builder
	log := middleware.Log(slog.New(slog.NewTextHandler(&text, nil)))
	model := fake.NewToolCallingModel(fake.Call("Stock", `{"rows":[{},{"secret-key":"many"}]}`))
	_, _ = structout.Generate(t.Context(), model, structout.ToolOutput[Stock]{}, chat.Prompt("Count."),
		structout.WithHooks(log), structout.MaxReprompts(0))
	if !strings.Contains(text.String(), "rows.1.*: int_parsing") || strings.Contains(text.String(), "secret-key") {
		t.Errorf("the log is:\n%s", &text)
	}
}
