package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/integrations/mcp"
)

type Order struct {
	ID    int64  `json:"id" validate:"min=1"`
	Size  string `json:"size" validate:"oneof=small large"`
	Store Store  `json:"store,omitzero"`
}

type Store struct {
	Name string `json:"name"`
}

var errSecret = errors.New("password hunter2 refused")

func (s Store) ValidateContext(context.Context) error {
	switch s.Name {
	case "closed":
		return errors.New("the store is closed")
	case "panic":
		panic(errSecret)
	}
	return nil
}

func orderTool(ran *atomic.Int32) structout.Tool {
	return must(structout.NewTool("order", "Places an order.", func(_ context.Context, order Order) (Order, error) {
		ran.Add(1)
		switch order.ID {
		case 400:
			return Order{}, &structout.ModelRetry{Message: "That id is taken."}
		case 403:
			return Order{}, &structout.ToolFailure{}
		case 404:
			return Order{}, &structout.ToolFailure{Message: "Sold out."}
		case 500:
			return Order{}, errSecret
		case 501:
			panic(errSecret)
		}
		return order, nil
	}))
}

func serve(t *testing.T, opts *mcp.ServerOptions, tools ...structout.Tool) *sdk.ClientSession {
	t.Helper()
	server := sdk.NewServer(implementation, nil)
	if err := mcp.AddTools(server, tools, opts); err != nil {
		t.Fatal(err)
	}
	return connect(t, server)
}

func ask(t *testing.T, session *sdk.ClientSession, name, args string) (string, *sdk.CallToolResult) {
	result := must(session.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(args)}))
	return result.Content[0].(*sdk.TextContent).Text, result
}

func TestServedToolsShowTheirTagsAndRepairArguments(t *testing.T) {
	var log strings.Builder
	session := serve(t, &mcp.ServerOptions{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))}, orderTool(new(atomic.Int32)))
	listed := must(json.Marshal(must(session.ListTools(t.Context(), nil)).Tools))
	wantAll(t, string(listed), `"description":"Places an order."`, `"enum":["small","large"]`, `"minimum":1`, `"required":["id","size"]`)

	got, result := ask(t, session, "order", `{"ID": "9007199254740993", "size": "Large", "store": "{\"name\": \"Oslo\"}"}`)
	if want := `{"id":9007199254740993,"size":"large","store":{"name":"Oslo"}}`; got != want || result.IsError {
		t.Errorf("got %s, want %s", got, want)
	}
	if size := result.StructuredContent.(map[string]any)["size"]; size != "large" {
		t.Errorf("the structured content is %v", result.StructuredContent)
	}
	wantAll(t, log.String(), "stringified at store", "enum_case at size")
}

func TestEveryErrorComesAtOnce(t *testing.T) {
	var ran atomic.Int32
	session := serve(t, nil, orderTool(&ran))
	for args, want := range map[string][]string{
		`{"id": 0, "size": "huge", "store": {"name": "closed"}}`: {"3 validation errors", "greater than or equal to 1", "'small' or 'large'", "the store is closed"},
		`null`:                         {"2 validation errors"},
		`[1]`:                          {"1 validation error"},
		`{"id": 400, "size": "small"}`: {"That id is taken.\n\nFix the errors"},
		`{"id": 404, "size": "small"}`: {"Sold out."},
		`{"id": 403, "size": "small"}`: {"gave no reason"},
	} {
		got, result := ask(t, session, "order", args)
		wantAll(t, got, want...)
		if !result.IsError || result.StructuredContent != nil {
			t.Errorf("%s: got %+v", args, result)
		}
	}
	if ran.Load() != 3 {
		t.Errorf("the tool ran %d times, want 3", ran.Load())
	}
}

func TestInternalErrorsAreLoggedAndNotSent(t *testing.T) {
	var log strings.Builder
	session := serve(t, &mcp.ServerOptions{Logger: slog.New(slog.NewTextHandler(&log, nil))}, orderTool(new(atomic.Int32)))
	for _, args := range []string{`{"id": 500, "size": "small"}`, `{"id": 501, "size": "small"}`, `{"id": 1, "size": "small", "store": {"name": "panic"}}`} {
		log.Reset()
		_, result := ask(t, session, "order", args)
		if sent := string(must(json.Marshal(result))); !result.IsError || strings.Contains(sent, "hunter2") {
			t.Errorf("%s: sent %s", args, sent)
		}
		wantAll(t, log.String(), "hunter2", "tool=order")
	}

	show := structout.Hooks{OnToolError: func(_ context.Context, _ structout.Call, err error) error {
		return &structout.ToolFailure{Message: err.Error()}
	}}
	got, _ := ask(t, serve(t, &mcp.ServerOptions{Hooks: show}, orderTool(new(atomic.Int32))), "order", `{"id": 500, "size": "small"}`)
	wantAll(t, got, "hunter2")
}

func TestALoggedErrorHasNoCredential(t *testing.T) {
	const key = "k3y-of-the-acme-service"
	t.Setenv("ACME_API_KEY", key)
	addKey := structout.Hooks{OnToolError: func(context.Context, structout.Call, error) error { return errors.New("refused " + key) }}
	var log strings.Builder
	opts := &mcp.ServerOptions{Hooks: addKey, Logger: slog.New(slog.NewTextHandler(&log, nil))}
	ask(t, serve(t, opts, orderTool(new(atomic.Int32))), "order", `{"id": 500, "size": "small"}`)
	wantAll(t, log.String(), "refused REDACTED")
}

func TestAToolThatNeedsApprovalRunsOnlyWithIt(t *testing.T) {
	var ran, asked atomic.Int32
	tool := orderTool(&ran)
	tool.NeedsApproval = true
	approve := func(_ context.Context, _ *sdk.CallToolRequest, call structout.Call) (bool, error) {
		asked.Add(1)
		switch call.Args.(Order).ID {
		case 3:
			return true, errSecret
		case 4:
			panic(errSecret)
		}
		return call.Args.(Order).ID == 1, nil
	}
	session := serve(t, &mcp.ServerOptions{Approve: approve, Logger: slog.New(slog.DiscardHandler)}, tool)
	var calls sync.WaitGroup
	for id, want := range []string{"validation error", `"id":1`, "Tool 'order' blocked: the call was denied.", "internal error", "internal error"} {
		calls.Go(func() {
			got, _ := ask(t, session, "order", fmt.Sprintf(`{"id": %d, "size": "small"}`, id))
			wantAll(t, got, want)
		})
	}
	calls.Wait()
	if ran.Load() != 1 || asked.Load() != 4 {
		t.Errorf("%d runs and %d questions, want 1 and 4", ran.Load(), asked.Load())
	}
}

func echoTool[A any](b *structout.Binding[A], err error) structout.Tool {
	return must(structout.ToolOf(must(b, err), func(_ context.Context, args A) (A, error) { return args, nil }))
}

func TestAddToolsAddsAllOrNone(t *testing.T) {
	good, guarded := echoTool(structout.Bind[Done]()), orderTool(nil)
	guarded.NeedsApproval = true
	badHeader := echoTool(structout.BindSchema[any]([]byte(`{"type": "object", "properties": {"a": {"type": "array", "x-mcp-header": "A"}}}`)))
	for want, second := range map[string]structout.Tool{
		"tool 2: structout: the Tool is empty": {}, "two tools are named": good, "set ServerOptions.Approve": guarded, "x-mcp-header": badHeader,
	} {
		server := sdk.NewServer(implementation, nil)
		wantAll(t, fmt.Sprint(mcp.AddTools(server, []structout.Tool{good, second}, nil)), want)
		if added := toolsOf(t, server, nil); len(added) > 0 {
			t.Errorf("%s: added %q", want, namesOf(added))
		}
	}
	if mcp.AddTools(nil, nil, nil) == nil {
		t.Error("a nil server gave no error")
	}
}

type Tree struct {
	Kids []Tree `json:"kids,omitempty" validate:"max=2"`
}

// Each tool is served, taken back by Tools, and called by a model that goes by the schema alone.
func TestAnyRootMakesTheRoundTripInEveryDialect(t *testing.T) {
	name := structout.WithName("f")
	for root, tool := range map[string]structout.Tool{
		"struct":    echoTool(structout.Bind[Order](name)),
		"pointer":   echoTool(structout.Bind[*Order](name)),
		"list":      echoTool(structout.Bind[[]int](name)),
		"string":    echoTool(structout.Bind[string](name)),
		"map":       echoTool(structout.Bind[map[string]int](name)),
		"any":       echoTool(structout.Bind[any](name)),
		"none":      echoTool(structout.Bind[struct{}](name, structout.Strict())),
		"recursive": echoTool(structout.Bind[Tree](name)),
		"union":     echoTool(structout.Bind[any](name, structout.OneOf[any](Order{}, Done{}))),
		"raw":       echoTool(structout.BindSchema[any]([]byte(`{"properties": {"n": {"enum": [1, 2]}}, "required": ["n"]}`), name)),
	} {
		session := serve(t, nil, tool)
		if kind := must(session.ListTools(t.Context(), nil)).Tools[0].InputSchema.(map[string]any)["type"]; kind != "object" {
			t.Errorf("%s: the root is %v", root, kind)
		}
		tools := must(mcp.Tools(t.Context(), session, nil))
		for _, dialect := range dialects {
			if answer := callBySchema(t, tools[0], chat.Profile{Dialect: dialect}); answer.IsError || !json.Valid([]byte(answer.Text)) && root != "string" && root != "any" {
				t.Errorf("%s in %v: %s", root, dialect, answer.Text)
			}
		}
	}
}

// callBySchema returns the answer to a call that is made up from the schema that a run offers.
func callBySchema(t *testing.T, tool structout.Tool, profile chat.Profile) chat.Message {
	tool.ReturnDirect = true
	model := chat.WithProfile(chat.ModelFunc(func(ctx context.Context, req *chat.Request) (*chat.Response, error) {
		offered := req.Tools[0]
		offered.Output = true
		return fake.NewSchemaModel(1).Complete(ctx, &chat.Request{Messages: req.Messages[:1], Tools: []chat.Tool{offered}, ToolChoice: chat.ToolChoiceRequired})
	}), profile)
	res, err := structout.Generate(t.Context(), model, structout.ToolOutput[Done]{}, chat.Prompt("Go."), structout.WithTools(tool))
	if len(res.Messages) < 3 {
		t.Fatal(err)
	}
	return res.Messages[2]
}

func TestTextThatOnlyLooksStructuredStaysText(t *testing.T) {
	session := serve(t, nil, echoTool(structout.Bind[string](structout.WithName("f"))))
	for _, s := range []string{`{"a": 1e999}`, `{"a": 1} and more`, `[1]`, strings.Repeat(`{"a":`, 2000) + "1" + strings.Repeat("}", 2000)} {
		got, result := ask(t, session, "f", string(must(json.Marshal(map[string]string{"response": s}))))
		if got != s || result.StructuredContent != nil {
			t.Errorf("%.40s: got %.40s and %v", s, got, result.StructuredContent != nil)
		}
	}
}

// The SDK speaks a different version of the protocol with sessions and without.
func TestBothWaysOverHTTP(t *testing.T) {
	server := sdk.NewServer(implementation, nil)
	if err := mcp.AddTools(server, []structout.Tool{orderTool(new(atomic.Int32))}, nil); err != nil {
		t.Fatal(err)
	}
	for _, stateless := range []bool{false, true} {
		web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: stateless}))
		t.Cleanup(web.Close)
		session := must(sdk.NewClient(implementation, nil).Connect(t.Context(), &sdk.StreamableClientTransport{Endpoint: web.URL}, nil))
		t.Cleanup(func() { _ = session.Close() })

		tool := must(mcp.Tools(t.Context(), session, nil))[0]
		if got := call(t, tool, `{"id": "9007199254740993", "size": "small"}`); got.Text != `{"id":9007199254740993,"size":"small"}` || got.IsError {
			t.Errorf("got %v", got)
		}
		if got := call(t, tool, `{"id": 404, "size": "small"}`); got.Text != "Sold out." || !got.IsError {
			t.Errorf("got %v", got)
		}
	}
}
