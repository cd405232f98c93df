package structouttest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/files/jsonc"
	"github.com/structout/structout/internal/files/textfile"
	"github.com/structout/structout/internal/files/transcript"
	"github.com/structout/structout/internal/text/jsontree"
)

const specVersion = 1

//go:embed spec.schema.json
var specSchema string

// SpecSchema returns the JSON Schema of the files that [RunSpecs] reads. It
// describes each key. The same text is in spec.schema.json, beside this package.
func SpecSchema() []byte { return []byte(specSchema) }

var specBinding = sync.OnceValues(func() (*structout.Binding[json.RawMessage], error) {
	return structout.BindSchema[json.RawMessage](SpecSchema(), structout.Strict())
})

// The types here follow spec.schema.json.
type (
	specFile struct {
		Schemas map[string]json.RawMessage `json:"schemas"`
		Tools   map[string]specTool        `json:"tools"`
		Specs   []spec                     `json:"specs"`
	}
	specTool struct {
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
		Returns     string          `json:"returns"`
		Retry       *string         `json:"retry"`
		Fails       *string         `json:"fails"`
	}
	spec struct {
		Name               string     `json:"name"`
		Strategy           string     `json:"strategy"`
		Outputs            []string   `json:"outputs"`
		NeedsTypes         bool       `json:"needs_types"`
		HandleErrors       specPolicy `json:"handle_errors"`
		MaxReprompts       *int       `json:"max_reprompts"`
		ToolMessageContent string     `json:"tool_message_content"`
		Tools              []struct {
			Name         string `json:"name"`
			ReturnDirect bool   `json:"return_direct"`
		} `json:"tools"`
		Instructions string       `json:"instructions"`
		Prompt       string       `json:"prompt"`
		Profile      chat.Profile `json:"profile"`
		Replies      []specReply  `json:"replies"`
		Want         specWant     `json:"want"`
	}
	specReply struct {
		Text      string      `json:"text"`
		ToolCalls []specCall  `json:"tool_calls"`
		Finish    chat.Finish `json:"finish"`
	}
	specCall struct {
		Name string          `json:"name"`
		Args json.RawMessage `json:"args"`
	}
)

func readSpecFile(path string, types map[string]goType) (*specFile, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	text = jsonc.Standardize(text)
	tree, err := jsontree.ParseDocument([]byte(text))
	if err != nil {
		return nil, err
	}
	if err := transcript.CheckVersion(tree, specVersion); err != nil {
		return nil, err
	}
	binding, err := specBinding()
	if err != nil {
		return nil, err
	}
	// The text is checked, and not the tree, which has lost any repeated key.
	if _, err := binding.Parse(text); err != nil {
		return nil, err
	}
	file := new(specFile)
	if err := json.Unmarshal([]byte(tree.JSON()), file); err != nil {
		return nil, err
	}
	return file, file.checkNames(types)
}

// checkNames checks that specs have unique names, and that their outputs and tools
// are defined. The JSON Schema of the format cannot say that.
func (f *specFile) checkNames(types map[string]goType) error {
	for i, s := range f.Specs {
		if slices.ContainsFunc(f.Specs[:i], func(earlier spec) bool { return earlier.Name == s.Name }) {
			return fmt.Errorf("specs.%d.name: an earlier spec is named %q too", i, s.Name)
		}
		for j, name := range s.Outputs {
			if _, typed := types[name]; !typed && f.Schemas[name] == nil {
				return fmt.Errorf(`specs.%d.outputs.%d: %q is not in "schemas", and no WithType has that name`, i, j, name)
			}
		}
		for j, tool := range s.Tools {
			if _, ok := f.Tools[tool.Name]; !ok {
				return fmt.Errorf(`specs.%d.tools.%d.name: %q is not in "tools"`, i, j, tool.Name)
			}
		}
	}
	return nil
}

// hasOutput reports whether name has a schema in f, or is the output of a spec.
func (f *specFile) hasOutput(name string) bool {
	return f.Schemas[name] != nil || slices.ContainsFunc(f.Specs, func(s spec) bool { return slices.Contains(s.Outputs, name) })
}

// script returns the spec's replies for a fake model. Arguments that are a JSON
// string stand for its content, so that a spec can send invalid JSON.
func (s *spec) script() []chat.Response {
	var script []chat.Response
	for _, reply := range s.Replies {
		message := chat.Message{Role: chat.RoleAssistant, Text: reply.Text}
		for _, call := range reply.ToolCalls {
			args := string(call.Args)
			if tree := jsontree.Tree(args); tree.Kind == jsontree.String {
				args = tree.Text
			}
			message.ToolCalls = append(message.ToolCalls, chat.ToolCall{Name: call.Name, Args: args})
		}
		script = append(script, chat.Response{Message: message, Finish: reply.Finish})
	}
	return script
}

// A specPolicy is read from any of the forms of "handle_errors".
type specPolicy struct{ policy structout.ErrorPolicy }

func (p *specPolicy) UnmarshalJSON(data []byte) error {
	switch v := jsontree.Tree(string(data)); v.Kind {
	case jsontree.Bool:
		p.policy = structout.Reprompt(v.Text == "true")
		return nil
	case jsontree.String:
		p.policy = structout.RepromptWith(v.Text)
		return nil
	}
	var form struct {
		Types    []string `json:"types"`
		Template string   `json:"template"`
	}
	if err := json.Unmarshal(data, &form); err != nil {
		return err
	}
	format := structout.RepromptFunc(func(err error) string {
		return strings.NewReplacer("{type}", errorTypeOf(err), "{error}", err.Error()).Replace(form.Template)
	})
	covers := structout.Reprompt(form.Types == nil)
	for _, t := range errorTypes {
		if slices.Contains(form.Types, t.name) {
			covers = covers.Or(t.policy)
		}
	}
	p.policy = func(err error) (string, bool) {
		if _, again := covers(err); !again {
			return "", false
		}
		return format(err)
	}
	return nil
}
