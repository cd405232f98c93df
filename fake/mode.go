package fake

import (
	"cmp"
	"slices"
	"strings"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/prompt"
	"github.com/structout/structout/internal/syntax"
)

// inModeOf turns a lone call to the output into text, if req asks for text.
// Several calls stay calls, since no text says the same.
func inModeOf(req *chat.Request, message chat.Message) chat.Message {
	format := prompt.FormatOf(req)
	if format == nil || len(message.ToolCalls) != 1 {
		return message
	}
	call := message.ToolCalls[0]
	if slices.ContainsFunc(req.Tools, func(t chat.Tool) bool { return t.Name == call.Name }) {
		return message
	}
	if text, ok := outputText(format, call); ok {
		message.Text, message.ToolCalls = text, nil
	}
	return message
}

// outputText returns the text that says what call says, if call names the
// format or one of its variants.
func outputText(format *chat.Format, call chat.ToolCall) (string, bool) {
	args := cmp.Or(strings.TrimSpace(call.Args), "{}")
	wrap := func(value string) string { return `{"response":` + value + "}" }
	inner := wrappedSchema(format)
	if variants := unionIn(inner); variants != nil {
		for _, variant := range variants.Items {
			if call.Name != "" && envelopeKind(variant) == call.Name {
				return wrap(`{"kind":` + syntax.Quote(call.Name) + `,"data":` + unwrapped(args, variant.Get("properties").Get("data")) + "}"), true
			}
			if isNamed(variant, call.Name) {
				return wrap(unwrapped(args, variant)), true
			}
		}
	}
	if call.Name != format.Name {
		return "", false
	}
	if inner != nil && args[0] != '{' {
		return wrap(args), true
	}
	return args, true
}

// unionIn returns the list of variants, which a dialect has under anyOf.
func unionIn(schema *syntax.Value) *syntax.Value {
	return cmp.Or(schema.Get("anyOf"), schema.Get("oneOf"))
}

// isNamed also tries the description, where a dialect puts a title.
func isNamed(variant *syntax.Value, name string) bool {
	return name != "" && (textOf(variant.Get("title")) == name ||
		textOf(variant.Get("description")) == name || textOf(variant.Get("$ref")) == "#/$defs/"+name)
}

// wrappedSchema returns the schema under "response", if that is the only property.
func wrappedSchema(format *chat.Format) *syntax.Value {
	doc, err := syntax.ParseDocument(format.Schema)
	if err != nil {
		return nil
	}
	return wrapped(doc.Get("properties"))
}

func wrapped(object *syntax.Value) *syntax.Value {
	if object == nil || len(object.Members) != 1 {
		return nil
	}
	return object.Get("response")
}

// unwrapped takes off the wrapper that a variant has as a tool, if it is no object.
func unwrapped(args string, variant *syntax.Value) string {
	if kind := textOf(variant.Get("type")); kind == "" || kind == "object" {
		return args
	}
	if doc, err := syntax.ParseDocument([]byte(args)); err == nil && wrapped(doc) != nil {
		return wrapped(doc).JSON()
	}
	return args
}

// envelopeKind returns the name in the schema of a {"kind", "data"} envelope.
func envelopeKind(variant *syntax.Value) string {
	properties := variant.Get("properties")
	if properties.Get("data") == nil || len(properties.Members) != 2 {
		return ""
	}
	kind := properties.Get("kind")
	if enum := kind.Get("enum"); enum != nil && len(enum.Items) == 1 {
		return enum.Items[0].Text
	}
	return textOf(kind.Get("const"))
}

func textOf(v *syntax.Value) string {
	if v == nil {
		return ""
	}
	return v.Text
}
