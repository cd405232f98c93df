package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/structout/structout"
)

// ClientOptions change how [Tools] takes a server's tools. Any may be zero.
type ClientOptions struct {
	_ struct{}

	// Prefix goes before each name, to keep the tools of two servers apart.
	Prefix string
	// Filter reports whether to take a tool. Nil takes all.
	Filter func(*sdk.Tool) bool
	// NeedsApproval sets the field of that name for each tool. A tool's
	// annotations are only as true as the server is trusted.
	NeedsApproval func(*sdk.Tool) bool
	// BindOptions apply to the schema of each tool.
	BindOptions []structout.BindOption
	// Binary gets each image, audio clip and blob of a result, and returns the
	// text that the model reads in its place. Its error counts as the tool's.
	// If it is nil, the model is told what was left out.
	Binary func(context.Context, sdk.Content) (string, error)
}

// ErrUnknownTool ends a run that called a tool which its server no longer has.
var ErrUnknownTool = errors.New("the server no longer has it: call Tools again")

// Tools returns the tools that a server lists, under names that every provider
// takes. They work until the session is closed. opts may be nil.
//
// Arguments are repaired and checked against the server's schema before they
// leave. In a [structout.Call] they are a map[string]any whose numbers are
// json.Number. A result with isError and the protocol's error for invalid
// parameters are a [*structout.ToolFailure], which the model sees. Any other
// error ends the run, as does [ErrUnknownTool].
//
// Call Tools again when the server's list changes.
// The SDK keeps a list for as long as the server allows, unless the session's
// client has a ToolListChangedHandler and hears of a change.
//
// If some tools cannot be used, the error names each with its cause, and the
// others are returned beside it.
//
// # Names and schemas
//
// Each schema is bound as by [structout.BindSchema], and each tool has DistinctNull
// set, since a server may take null as an order to clear a field. A name that
// providers refuse is made legal: files.read becomes files_read. If it is then another
// tool's, or too long, it ends in a hash of the original.
//
// # Results
//
// The model reads each text, text resource and link of a result in order, and then the
// structured content unless the text repeats it. For an image, an audio clip or a blob
// it reads a note; see [ClientOptions.Binary]. Results are not checked against the
// server's output schema.
//
// # Limits
//
//   - The SDK decodes schemas into maps and float64. So properties reach the model in
//     alphabetical order, and a schema's numbers from 2^53 up may be rounded. A tool
//     with such a number in an enum or a const is refused. Arguments leave with every
//     digit.
//   - The SDK does not show which tools run only as tasks, so they are offered. A
//     model that calls one is told to go on without it.
//   - The SDK drops a tool with a bad x-mcp-header, and tells only its client's
//     Logger. It takes an empty cursor for the end of a list.
//   - A list of more than 1,000 pages is refused with [structout.ErrLimit].
func Tools(ctx context.Context, session *sdk.ClientSession, opts *ClientOptions) ([]structout.Tool, error) {
	if session == nil {
		return nil, errors.New("mcp: the session is nil")
	}
	listed, err := listTools(ctx, session)
	if err != nil {
		return nil, fmt.Errorf("mcp: listing the tools: %w", err)
	}
	c := &client{session: session, ClientOptions: *cmp.Or(opts, &ClientOptions{})}
	names := legalNames(c.Prefix, listed) // before the filter, so that it renames nothing

	var tools []structout.Tool
	var unusable []error
	for i, remote := range listed {
		if c.Filter != nil && !c.Filter(remote) {
			continue
		}
		tool, err := c.tool(remote, names[i])
		if err != nil {
			unusable = append(unusable, fmt.Errorf("mcp: cannot use the tool %.128q (ClientOptions.Filter can leave it out): %w", remote.Name, err))
			continue
		}
		tools = append(tools, tool)
	}
	return tools, errors.Join(unusable...)
}

const maxPages = 1000

// listTools reads every page. The SDK's iterator would follow a loop of cursors for ever.
func listTools(ctx context.Context, session *sdk.ClientSession) ([]*sdk.Tool, error) {
	var tools []*sdk.Tool
	seenNames, seenCursors := map[string]bool{}, map[string]bool{}
	cursor := ""
	for range maxPages {
		page, err := session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		for _, tool := range page.Tools {
			if !seenNames[tool.Name] { // pages overlap if the list changes between them
				seenNames[tool.Name] = true
				tools = append(tools, tool)
			}
		}
		cursor = page.NextCursor
		if cursor == "" {
			return tools, nil
		}
		if seenCursors[cursor] {
			return nil, fmt.Errorf("the server gave the cursor %.128q twice", cursor)
		}
		seenCursors[cursor] = true
	}
	return nil, fmt.Errorf("%w: the list has more than %d pages", structout.ErrLimit, maxPages)
}

type client struct {
	ClientOptions
	session *sdk.ClientSession
}

func (c *client) tool(remote *sdk.Tool, name string) (structout.Tool, error) {
	doc, err := inputSchema(remote)
	if err != nil {
		return structout.Tool{}, err
	}
	own := []structout.BindOption{
		structout.WithName(name), structout.WithDescription(cmp.Or(remote.Description, remote.Title)),
		structout.AllowUnknownKeywords(), // a user cannot mend a server's schema
	}
	binding, err := structout.BindSchema[map[string]any](doc, slices.Concat(c.BindOptions, own)...)
	if err != nil {
		return structout.Tool{}, err
	}
	remoteName := remote.Name
	tool, err := structout.ToolOf(binding, func(ctx context.Context, args map[string]any) (string, error) {
		return c.call(ctx, remoteName, args)
	})
	if err != nil {
		return structout.Tool{}, err
	}
	tool.DistinctNull = true // a server may take null as "clear this field"
	tool.NeedsApproval = c.NeedsApproval != nil && c.NeedsApproval(remote)
	_, err = tool.Spec() // or the fault would first show in a run
	return tool, err
}

func (c *client) call(ctx context.Context, name string, args map[string]any) (string, error) {
	params := &sdk.CallToolParams{Name: name}
	if args != nil { // a nil map would be sent as null
		params.Arguments = args
	}
	result, err := c.session.CallTool(ctx, params)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		switch refusal.Code {
		case jsonrpc.CodeInvalidParams:
			// The code is for an unknown tool and, before protocol 2025-11-25, for bad arguments.
			if !saysUnknownTool(refusal.Message, name) && c.mayBeListed(ctx, name) {
				return "", failure(refusal.Message)
			}
			err = ErrUnknownTool
		case jsonrpc.CodeMethodNotFound:
			// The tool runs only as a task. The SDK has no tasks, and hides that in the list.
			if c.mayBeListed(ctx, name) {
				return "", failure("This tool cannot be called here, so go on without it. " + refusal.Message)
			}
			err = ErrUnknownTool
		}
	}
	if err != nil {
		return "", fmt.Errorf("mcp: tool %.128q: %w", name, err)
	}
	if result.NeedsInput() {
		return "", fmt.Errorf("mcp: tool %.128q asks for input, but the SDK's client has MultiRoundTrip disabled", name)
	}
	text, err := c.resultText(ctx, result)
	switch {
	case err != nil || !result.IsError:
		return text, err
	case saysUnknownTool(text, name):
		return "", fmt.Errorf("mcp: tool %.128q: %w", name, ErrUnknownTool)
	}
	return "", failure(text)
}

// saysUnknownTool reports whether message is how an official SDK answers a call to
// a tool of that name which it lacks. Some send it as a result with isError.
func saysUnknownTool(message, name string) bool {
	return slices.Contains([]string{
		fmt.Sprintf("unknown tool %q", name), "Unknown tool: " + name, "Tool " + name + " not found", "Tool " + name + " disabled",
	}, strings.TrimPrefix(message, "MCP error -32602: "))
}

// mayBeListed is false if the server's list, which may come from a cache, lacks the tool.
func (c *client) mayBeListed(ctx context.Context, name string) bool {
	listed, err := listTools(ctx, c.session)
	return err != nil || slices.ContainsFunc(listed, func(tool *sdk.Tool) bool { return tool.Name == name })
}

func failure(message string) error {
	return &structout.ToolFailure{Message: cmp.Or(message, noReason)}
}

// noReason stands for the empty text of a failure, which would tell a model nothing.
const noReason = "The tool failed, and gave no reason."
