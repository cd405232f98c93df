package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/text/secret"
)

// ServerOptions change how [AddTools] serves tools. Any may be zero.
type ServerOptions struct {
	_ struct{}

	// Approve decides each call to a tool with NeedsApproval, once its arguments
	// fit and before any BeforeToolCall. The request has the session and the
	// caller's token. An error counts as one from BeforeToolCall, so the tool does not run.
	Approve func(context.Context, *sdk.CallToolRequest, structout.Call) (bool, error)
	// Hooks run around each call. Only those for tools apply.
	Hooks structout.Hooks
	// Logger gets the errors that clients are not shown, without credentials, and at
	// the debug level the repairs to arguments. Nil is [slog.Default].
	Logger *slog.Logger
}

// AddTools adds tools to a server, in place of any with the same names. opts may
// be nil. After an error, none has been added. A tool with NeedsApproval is an
// error unless opts has Approve.
//
// Each call is answered by [structout.Tool.Call]. Bad arguments, a
// [*structout.ModelRetry] and a [*structout.ToolFailure] give a result with isError
// and the text that a run would send. Any other error, or a panic, is logged, and
// the result says only that the tool failed.
//
// To show clients such an error, return a [*structout.ToolFailure] from the hook
// OnToolError. A tool's MaxReprompts does not apply.
//
// Arguments that are not an object go under the key "response". A result that is a
// JSON object is also sent as structured content. Served tools have no output schema,
// no title and no annotations.
func AddTools(server *sdk.Server, tools []structout.Tool, opts *ServerOptions) error {
	if server == nil {
		return errors.New("mcp: the server is nil")
	}
	options := *cmp.Or(opts, &ServerOptions{})
	specs := make([]*sdk.Tool, len(tools))
	seen := map[string]bool{}
	for i, tool := range tools {
		spec, err := tool.Spec()
		switch {
		case err != nil:
			return fmt.Errorf("mcp: tool %d: %w", i+1, err)
		case seen[spec.Name]:
			return fmt.Errorf("mcp: two tools are named %q: rename one", spec.Name)
		case tool.NeedsApproval && options.Approve == nil:
			return fmt.Errorf("mcp: tool %q needs approval: set ServerOptions.Approve", spec.Name)
		}
		seen[spec.Name] = true
		specs[i] = &sdk.Tool{Name: spec.Name, Description: spec.Description, InputSchema: spec.Schema}
		if err := checkSpec(specs[i]); err != nil {
			return err
		}
	}
	for i, tool := range tools {
		server.AddTool(specs[i], options.handler(tool))
	}
	return nil
}

// checkSpec asks a spare server, since the SDK refuses a schema only by a panic.
func checkSpec(spec *sdk.Tool) (err error) {
	defer func() {
		if refusal := recover(); refusal != nil {
			err = fmt.Errorf("mcp: the SDK refuses tool %q: %v", spec.Name, refusal)
		}
	}()
	sdk.NewServer(&sdk.Implementation{Name: "check"}, nil).AddTool(spec, nil)
	return nil
}

func (o *ServerOptions) handler(tool structout.Tool) sdk.ToolHandler {
	// A server cannot pause, so a hook decides. It sees the very value that the tool gets.
	needsApproval := tool.NeedsApproval
	tool.NeedsApproval = false
	return func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		var approval structout.Hooks
		if needsApproval {
			approval = o.approval(req)
		}
		call := chat.ToolCall{ID: rand.Text(), Args: string(req.Params.Arguments)}
		if call.Args == "" || call.Args == "null" { // the protocol allows it, so it is no repair
			call.Args = "{}"
		}
		answer, repairs, err := tool.Call(ctx, call, approval, o.Hooks)

		logger := cmp.Or(o.Logger, slog.Default())
		if len(repairs) > 0 {
			logger.DebugContext(ctx, "mcp: arguments repaired", "tool", tool.Name(), "repairs", repairs)
		}
		if err == nil {
			return resultOf(answer), nil
		}
		if !errors.Is(err, context.Canceled) || ctx.Err() == nil { // a client may cancel its call
			logger.ErrorContext(ctx, "mcp: tool failed", "tool", tool.Name(), "error", secret.Error(err))
		}
		result := resultOf(chat.Message{Text: "The tool failed with an internal error."})
		result.SetError(err) // it keeps the text, and gives err only to the server's middleware
		return result, nil
	}
}

func (o *ServerOptions) approval(req *sdk.CallToolRequest) structout.Hooks {
	return structout.Hooks{BeforeToolCall: func(ctx context.Context, call *structout.Call) error {
		approved, err := o.Approve(ctx, req, *call)
		switch {
		case err != nil:
			return err
		case !approved:
			return &structout.ToolFailure{Message: "the call was denied."}
		}
		return ctx.Err() // the client may have given up while it waited
	}}
}

func resultOf(answer chat.Message) *sdk.CallToolResult {
	if answer.IsError {
		answer.Text = cmp.Or(answer.Text, noReason)
	}
	result := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer.Text}}, IsError: answer.IsError}
	if !answer.IsError && isObject(answer.Text) {
		result.StructuredContent = json.RawMessage(answer.Text)
	}
	return result
}

// isObject reports whether text is a JSON object that a client can decode. One
// that is too deep, or has a number past float64, would make it lose the text too.
func isObject(text string) bool {
	if !strings.HasPrefix(text, "{") || !utf8.ValidString(text) || json.Unmarshal([]byte(text), new(any)) != nil {
		return false
	}
	_, err := structout.Parse[any](text, structout.Strict())
	return err == nil
}
