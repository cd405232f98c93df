package bedrock

import (
	"cmp"
	"fmt"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/adapter/completions"
	"github.com/structout/structout/internal/adapter/hosts"
	"github.com/structout/structout/internal/dialect/wire"
)

// Params returns req as the input of a Converse call. Schemas and arguments are
// documents that the SDK sends unchanged. A request without MaxTokens gets 8192
// from Claude 3.7 on, 16384 from Claude 5 on, and Bedrock's default on other models.
//
// Claude is sent a PDF with citations enabled, or it would see only the text in it.
// It takes no format beside those, so the schema then goes in the system prompt.
func (m *Model) Params(req *chat.Request) (*sdk.ConverseInput, error) {
	params, marks, err := m.params(req)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", provider, err)
	}
	for _, edit := range m.edits {
		edit(params)
	}
	marks.apply(params)
	return params, nil
}

func (m *Model) params(req *chat.Request) (*sdk.ConverseInput, cacheMarks, error) {
	r, err := adapter.Prepare(req, adapter.Identifier)
	if err != nil {
		return nil, cacheMarks{}, err
	}
	params := &sdk.ConverseInput{ModelId: new(m.id), InferenceConfig: &types.InferenceConfiguration{}, ToolConfig: m.toolConfig(r)}
	if limit := cmp.Or(r.MaxTokens, m.traits.maxTokens); limit > 0 {
		params.InferenceConfig.MaxTokens = new(int32(limit))
	}
	if r.Temperature != nil {
		params.InferenceConfig.Temperature = new(float32(*r.Temperature))
	}
	system, turns := r.SplitSystem()
	c := &conversation{vendor: m.vendor, traits: m.traits, callsAsText: params.ToolConfig == nil}
	c.noReasoning = c.callsAsText && len(r.Tools) > 0
	for _, text := range system {
		if m.traits.noSystem {
			c.add(user, textBlock(text))
		} else {
			params.System = append(params.System, &types.SystemContentBlockMemberText{Value: text})
		}
	}
	if params.Messages, err = c.build(turns); err != nil {
		return nil, cacheMarks{}, err
	}
	switch f := r.Format; {
	case f == nil:
	case c.hasCitations:
		params.System = append(params.System, &types.SystemContentBlockMemberText{Value: wire.Prompt("", f.Name, "", r.DescribedSchema())})
	default:
		params.OutputConfig = &types.OutputConfig{TextFormat: &types.OutputFormat{
			Type: types.OutputFormatTypeJsonSchema,
			Structure: &types.OutputFormatStructureMemberJsonSchema{Value: types.JsonSchemaDefinition{
				Name:   optional(f.Name),
				Schema: new(string(r.DescribedSchema())),
			}},
		}}
	}
	return params, c.cacheMarks(req), nil
}

// toolConfig returns nil if no tool may be called: Converse has no choice "none".
func (m *Model) toolConfig(r *adapter.Request) *types.ToolConfiguration {
	tools := r.Tools
	if len(tools) == 0 && !m.traits.profile.NoTools {
		tools = pastTools(r.Turns)
	}
	if len(tools) == 0 || r.ToolChoice == chat.ToolChoiceNone {
		return nil
	}
	config := new(types.ToolConfiguration)
	for _, tool := range tools {
		if m.vendor == "openai" { // its own API checks the schema
			tool.Schema = completions.Parameters(tool, hosts.Target{Model: cmp.Or(m.base, m.id)}.Traits())
		}
		spec := types.ToolSpecification{
			Name:        new(tool.Name),
			Description: optional(tool.Description),
			InputSchema: &types.ToolInputSchemaMemberJson{Value: newRawDocument(tool.Schema)},
		}
		if tool.Strict { // some models refuse the field, even as false
			spec.Strict = new(true)
		}
		config.Tools = append(config.Tools, &types.ToolMemberToolSpec{Value: spec})
	}
	if r.ToolChoice == chat.ToolChoiceRequired {
		config.ToolChoice = &types.ToolChoiceMemberAny{}
	}
	return config
}

// pastTools declares the tools that earlier turns called. Converse refuses a
// conversation with calls in a request with no tools.
func pastTools(turns []adapter.Turn) []chat.Tool {
	var names []string
	for _, turn := range turns {
		for _, call := range turn.ToolCalls {
			names = append(names, call.Name)
		}
	}
	slices.Sort(names)
	var tools []chat.Tool
	for _, name := range slices.Compact(names) {
		tools = append(tools, chat.Tool{Name: name, Description: "No longer available. Do not call it.", Schema: []byte(`{"type":"object","properties":{}}`)})
	}
	return tools
}

// optional leaves out a blank string, which Converse refuses.
func optional(text string) *string {
	if adapter.Blank(text) {
		return nil
	}
	return &text
}

func streamParams(p *sdk.ConverseInput) *sdk.ConverseStreamInput {
	stream := &sdk.ConverseStreamInput{
		ModelId:                           p.ModelId,
		AdditionalModelRequestFields:      p.AdditionalModelRequestFields,
		AdditionalModelResponseFieldPaths: p.AdditionalModelResponseFieldPaths,
		InferenceConfig:                   p.InferenceConfig,
		Messages:                          p.Messages,
		OutputConfig:                      p.OutputConfig,
		PerformanceConfig:                 p.PerformanceConfig,
		ProjectIdentifier:                 p.ProjectIdentifier,
		PromptVariables:                   p.PromptVariables,
		RequestMetadata:                   p.RequestMetadata,
		ServiceTier:                       p.ServiceTier,
		System:                            p.System,
		ToolConfig:                        p.ToolConfig,
	}
	if g := p.GuardrailConfig; g != nil {
		stream.GuardrailConfig = &types.GuardrailStreamConfiguration{GuardrailIdentifier: g.GuardrailIdentifier, GuardrailVersion: g.GuardrailVersion, Trace: g.Trace}
	}
	return stream
}
