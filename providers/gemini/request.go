package gemini

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/genai"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
)

// Params returns req as the contents and the config of a GenerateContent call.
// Keep the config's HTTPOptions.ExtrasRequestProvider: it restores the order
// of keys and the big integers that the SDK would lose.
func (m *Model) Params(req *chat.Request) ([]*genai.Content, *genai.GenerateContentConfig, error) {
	r, err := adapter.Prepare(req, nil)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", provider, err)
	}
	originals := originalValues{}
	system, turns := r.SplitSystem()
	contents, err := contentsOf(turns, originals)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", provider, err)
	}
	if len(system) > 0 && refusesSystem(m.name) {
		contents, system = prependText(contents, strings.Join(system, "\n\n")), nil
	}
	config := configOf(r, system, originals)
	for _, edit := range m.edits {
		edit(config)
	}
	m.addRestore(config, originals)
	return contents, config, nil
}

// prependText puts text at the start of the user's first turn.
func prependText(contents []*genai.Content, text string) []*genai.Content {
	if contents[0].Role != genai.RoleUser {
		contents = slices.Insert(contents, 0, &genai.Content{Role: genai.RoleUser})
	}
	contents[0].Parts = slices.Insert(contents[0].Parts, 0, genai.NewPartFromText(text+"\n\n"))
	return contents
}

// addRestore makes the SDK call originals.restore on the request body, after any
// ExtrasRequestProvider of the user's.
func (m *Model) addRestore(config *genai.GenerateContentConfig, originals originalValues) {
	var options genai.HTTPOptions
	if config.HTTPOptions != nil {
		options = *config.HTTPOptions
	}
	userProvider := options.ExtrasRequestProvider
	if userProvider == nil && m.client != nil {
		userProvider = m.client.ClientConfig().HTTPOptions.ExtrasRequestProvider
	}
	options.ExtrasRequestProvider = func(body map[string]any) map[string]any {
		if userProvider != nil {
			body = userProvider(body)
		}
		return originals.restore(body)
	}
	config.HTTPOptions = &options
}

func configOf(r *adapter.Request, system []string, originals originalValues) *genai.GenerateContentConfig {
	config := &genai.GenerateContentConfig{MaxOutputTokens: int32(r.MaxTokens)}
	if r.Temperature != nil {
		config.Temperature = new(float32(*r.Temperature))
	}
	if len(system) > 0 {
		config.SystemInstruction = genai.NewContentFromText(strings.Join(system, "\n\n"), genai.RoleUser)
	}
	if r.Format != nil {
		schema := r.DescribedSchema()
		config.ResponseMIMEType, config.ResponseJsonSchema = "application/json", schema
		originals.remember("responseJsonSchema", schema, schema)
	}
	if len(r.Tools) == 0 {
		return config
	}
	var declarations []*genai.FunctionDeclaration
	var mode genai.FunctionCallingConfigMode
	for _, tool := range r.Tools {
		declarations = append(declarations, &genai.FunctionDeclaration{Name: tool.Name, Description: tool.Description, ParametersJsonSchema: tool.Schema})
		originals.remember("parametersJsonSchema", tool.Schema, tool.Schema)
		if tool.Strict {
			mode = genai.FunctionCallingConfigModeValidated
		}
	}
	config.Tools = []*genai.Tool{{FunctionDeclarations: declarations}}
	switch r.ToolChoice {
	case chat.ToolChoiceRequired:
		mode = genai.FunctionCallingConfigModeAny
	case chat.ToolChoiceNone:
		mode = genai.FunctionCallingConfigModeNone
	}
	if mode != "" {
		config.ToolConfig = &genai.ToolConfig{FunctionCallingConfig: &genai.FunctionCallingConfig{Mode: mode}}
	}
	return config
}

func contentsOf(turns []adapter.Turn, originals originalValues) ([]*genai.Content, error) {
	var contents []*genai.Content
	add := func(role string, parts []*genai.Part) {
		if len(parts) > 0 {
			contents = append(contents, &genai.Content{Role: role, Parts: parts})
		}
	}
	for _, turn := range turns {
		if turn.Role == chat.RoleUser {
			add(genai.RoleUser, userParts(turn.Message))
			continue
		}
		parts, err := modelParts(turn.Message, originals)
		if err != nil {
			return nil, err
		}
		add(genai.RoleModel, parts)
		add(genai.RoleUser, answerParts(parts, turn.Answers))
	}
	if len(contents) == 0 {
		return nil, errors.New("the request needs a user message that is not empty")
	}
	return contents, nil
}

func userParts(m chat.Message) []*genai.Part {
	var parts []*genai.Part
	for _, file := range m.Files {
		if file.URL != "" {
			parts = append(parts, genai.NewPartFromURI(file.URL, file.MediaType))
		} else {
			parts = append(parts, genai.NewPartFromBytes(file.Data, file.MediaType))
		}
	}
	if m.Text != "" {
		parts = append(parts, genai.NewPartFromText(m.Text))
	}
	return parts
}

// answerParts answers the calls among parts in order, which is how Gemini
// matches calls that have no id.
func answerParts(parts []*genai.Part, answers []chat.Message) []*genai.Part {
	var list []*genai.Part
	for _, part := range parts {
		call := part.FunctionCall
		if call == nil {
			continue
		}
		answer, key := answers[len(list)], "output"
		if answer.IsError {
			key = "error"
		}
		response := &genai.FunctionResponse{ID: call.ID, Name: call.Name, Response: map[string]any{key: answer.Text}}
		list = append(list, &genai.Part{FunctionResponse: response})
	}
	return list
}

func modelParts(m chat.Message, originals originalValues) ([]*genai.Part, error) {
	var parts []*genai.Part
	firstCall := true
	for _, b := range adapter.Replay(m, adapter.Saved(m, stateKey), describePart) {
		part := new(genai.Part)
		signature := b.Saved.Get("thoughtSignature").Text()
		switch b.Kind {
		case adapter.Text:
			part.Text = b.Text
		case adapter.Call:
			part.FunctionCall = functionCall(b, originals)
			if firstCall && signature == "" {
				signature = adapter.ForeignSignature
			}
			firstCall = false
		default:
			if err := json.Unmarshal(b.Saved.Without("thoughtSignature").Without("functionCall").Raw(), part); err != nil {
				return nil, fmt.Errorf("a message's State is damaged: %w", err)
			}
		}
		if signature != "" {
			part.ThoughtSignature = signatureBytes(signature)
			originals.remember("thoughtSignature", part.ThoughtSignature, adapter.String(signature).Raw())
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// functionCall converts an earlier call. It has an id only if Gemini gave it one.
func functionCall(b adapter.Block, originals originalValues) *genai.FunctionCall {
	call := &genai.FunctionCall{Name: b.Call.Name}
	if b.Saved.Get("functionCall", "id").Text() != "" {
		call.ID = b.Call.ID
	}
	_ = json.Unmarshal([]byte(b.Call.Args), &call.Args) // made an object by Prepare
	originals.remember("args", call.Args, json.RawMessage(b.Call.Args))
	return call
}

// signatureBytes decodes a signature from standard or URL-safe base64, as the API
// does. Other text is returned as it is.
func signatureBytes(signature string) []byte {
	standard := strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(signature)
	if data, err := base64.RawStdEncoding.DecodeString(standard); err == nil && len(data) > 0 {
		return data
	}
	return []byte(signature)
}
