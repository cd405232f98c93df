package structouttest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/internal/jsonschema/schemadoc"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/strategies"
)

// SpecOption changes how [RunSpecs] runs. The zero SpecOption changes nothing.
type SpecOption struct {
	apply func(*specConfig) error
}

type specConfig struct {
	newModel func(*testing.T, []chat.Response) chat.Model
	types    map[string]goType
}

// A goType is a type from [WithType]. It replaces the schema of the same name.
type goType struct {
	zero     any
	generate generator
}

// A generator calls [structout.Generate] for a spec. It hides the type argument of
// the spec's output.
type generator func(context.Context, chat.Model, *spec, []structout.RunOption) (structout.Result[any], error)

// WithModel runs each spec against the model that newModel returns, in place of the
// scripted fake. newModel receives the spec's replies, for a mock server behind an
// adapter to send. A real model can ignore them.
func WithModel(newModel func(t *testing.T, replies []chat.Response) chat.Model) SpecOption {
	return SpecOption{func(c *specConfig) error {
		c.newModel = newModel
		return nil
	}}
}

// WithType decodes the output that has T's name into a T. The spec file then needs no
// schema for that output, and any schema that it has is ignored, so the same specs can
// test both a Go type and a shared schema. In a union, use it for each variant.
func WithType[T any]() SpecOption {
	return SpecOption{func(c *specConfig) error {
		b, err := structout.Bind[T]()
		generate, err := generatorOf(b, err)
		c.types[b.Name()] = goType{*new(T), generate}
		return err
	}}
}

// RunSpecs runs each spec of the JSON files that match pattern, such as
// "testdata/specs/*.json", as a subtest of its name. [SpecSchema] describes the
// format. A file that breaks it fails the test, with the place of each error.
//
// Besides what a spec wants, every call must have one answer, and every
// request must hold the conversation so far.
//
// This file has one spec, in which the model corrects a rating:
//
//	{
//	  "version": 1,
//	  "schemas": {
//	    "Rating": {"type": "object", "properties": {"stars": {"type": "integer", "maximum": 5}}}
//	  },
//	  "tools": {"get_reviews": {"returns": "Sturdy and cheap."}},
//	  "specs": [{
//	    "name": "too_many_stars",
//	    "outputs": ["Rating"],
//	    "tools": [{"name": "get_reviews"}],
//	    "handle_errors": "Give 1 to 5 stars.",
//	    "replies": [
//	      {"tool_calls": [{"name": "get_reviews", "args": {}}]},
//	      {"tool_calls": [{"name": "Rating", "args": {"stars": 9}}]},
//	      {"tool_calls": [{"name": "Rating", "args": {"stars": 4}}]}
//	    ],
//	    "want": {
//	      "model_calls": 3,
//	      "tool_runs": [{"name": "get_reviews"}],
//	      "messages": [
//	        {"call": 1, "text": "Sturdy and cheap."},
//	        {"call": 2, "is_error": true, "text": "Give 1 to 5 stars."},
//	        {"call": 3, "text": {"starts_with": "Returning"}}
//	      ],
//	      "output": {"name": "Rating", "value": {"stars": 4}}
//	    }
//	  }]
//	}
//
// "want" needs "output" or "error". Its other keys are checked only if they are
// given. "messages" lists every message after the prompt that is not the model's, and
// "call" counts the conversation's calls from 1. If a release corrects a re-prompt
// that a spec quotes, copy the new text from the failure, or check only its start.
//
// Every file that matches pattern must hold specs, so keep recordings and golden
// files elsewhere. A file may have comments and trailing commas, and be UTF-8 or
// UTF-16.
//
// testdata/scenarios.json, beside this package, has 55 specs of runs that were
// recorded from langchain. In 17 it wants a better outcome, and says what langchain
// does.
func RunSpecs(t *testing.T, pattern string, opts ...SpecOption) {
	t.Helper()
	config, files, err := loadSpecs(pattern, opts)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		for _, s := range file.Specs {
			t.Run(s.Name, func(t *testing.T) {
				t.Helper()
				if _, typed := config.types[s.Outputs[0]]; s.NeedsTypes && !typed {
					t.Skipf("the spec needs WithType for %s", s.Outputs[0])
				}
				var model chat.Model = fake.NewToolCallingModel(s.script()...).WithProfile(s.Profile)
				if config.newModel != nil {
					model = config.newModel(t, s.script())
				}
				if err := file.run(t.Context(), &s, model, config.types); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

func loadSpecs(pattern string, opts []SpecOption) (*specConfig, []*specFile, error) {
	config := &specConfig{types: map[string]goType{}}
	for _, opt := range opts {
		if opt.apply == nil {
			continue
		}
		if err := opt.apply(config); err != nil {
			return nil, nil, err
		}
	}
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return nil, nil, fmt.Errorf("%q: %w", pattern, err)
	}
	if paths == nil {
		return nil, nil, fmt.Errorf("no spec file matches %q", pattern)
	}
	var files []*specFile
	for _, path := range paths {
		file, err := readSpecFile(path, config.types)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", path, err)
		}
		files = append(files, file)
	}
	for name := range config.types {
		if !slices.ContainsFunc(files, func(f *specFile) bool { return f.hasOutput(name) }) {
			return nil, nil, fmt.Errorf("WithType: no output in %s is named %q", pattern, name)
		}
	}
	return config, files, nil
}

// run returns all the ways in which the run of s is not as wanted, or nil.
func (f *specFile) run(ctx context.Context, s *spec, model chat.Model, types map[string]goType) error {
	generate, err := f.generator(s.Outputs, types)
	if err != nil {
		return fmt.Errorf("outputs %q: %w", s.Outputs, err)
	}
	var got specOutcome
	opts := []structout.RunOption{structout.WithRequest(chat.Request{Instructions: s.Instructions})}
	if s.MaxReprompts != nil {
		opts = append(opts, structout.MaxReprompts(*s.MaxReprompts))
	}
	for _, offered := range s.Tools {
		tool, err := f.Tools[offered.Name].build(offered.Name, &got.toolRuns)
		if err != nil {
			return fmt.Errorf("tools.%s: %w", offered.Name, err)
		}
		tool.ReturnDirect = offered.ReturnDirect
		opts = append(opts, structout.WithTools(tool))
	}
	spy := fake.Record(model)
	got.result, got.err = generate(ctx, spy, s, opts)
	got.requests = spy.Requests()
	return s.Want.check(&got)
}

func (f *specFile) generator(outputs []string, types map[string]goType) (generator, error) {
	var zeros []any
	var schemas []*jsontree.Value
	for _, name := range outputs {
		if t, ok := types[name]; ok {
			zeros = append(zeros, t.zero)
			continue
		}
		doc := jsontree.Tree(string(f.Schemas[name]))
		doc.Set("title", jsontree.NewString(name))
		schemas = append(schemas, doc)
	}
	switch {
	case zeros == nil && len(outputs) == 1:
		return generatorOf(structout.BindSchema[json.RawMessage]([]byte(schemas[0].JSON())))
	case zeros == nil:
		return generatorOf(structout.BindSchema[json.RawMessage]([]byte(schemadoc.Join("oneOf", schemas, "", nil).JSON())))
	case len(zeros) < len(outputs):
		return nil, errors.New("only some have a Go type: give WithType for each")
	case len(outputs) == 1:
		return types[outputs[0]].generate, nil
	}
	return generatorOf(structout.Bind[any](structout.OneOf(zeros...)))
}

func generatorOf[T any](b *structout.Binding[T], err error) (generator, error) {
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, model chat.Model, s *spec, opts []structout.RunOption) (structout.Result[any], error) {
		policy := s.HandleErrors.policy
		out := map[string]structout.Output[T]{
			"tool":     structout.ToolOutput[T]{Binding: b, HandleErrors: policy, ToolMessageContent: s.ToolMessageContent},
			"auto":     strategies.Auto[T]{Binding: b, HandleErrors: policy, ToolMessageContent: s.ToolMessageContent},
			"native":   structout.NativeOutput[T]{Binding: b, HandleErrors: policy},
			"prompted": strategies.Prompted[T]{Binding: b, HandleErrors: policy},
		}[cmp.Or(s.Strategy, "tool")]
		res, err := structout.Generate(ctx, model, out, chat.Prompt(cmp.Or(s.Prompt, "Go ahead.")), opts...)
		return structout.Result[any]{Value: res.Value, Name: res.Name, Messages: res.Messages, Attempts: res.Attempts, Mode: res.Mode}, err
	}, nil
}

// specToolError is the failure of a tool that a spec makes fail.
type specToolError struct{ text string }

func (e *specToolError) Error() string { return e.text }

// build returns the tool, which adds each call that reaches it to runs.
func (t specTool) build(name string, runs *[]specCall) (structout.Tool, error) {
	parameters := cmp.Or(string(t.Parameters), `{"type":"object","properties":{}}`)
	b, err := structout.BindSchema[json.RawMessage]([]byte(parameters), structout.WithName(name), structout.WithDescription(t.Description))
	if err != nil {
		return structout.Tool{}, err
	}
	return structout.ToolOf(b, func(_ context.Context, args json.RawMessage) (string, error) {
		*runs = append(*runs, specCall{name, args})
		switch {
		case t.Fails != nil:
			return "", &specToolError{*t.Fails}
		case t.Retry != nil:
			return "", &structout.ModelRetry{Message: *t.Retry}
		}
		var pairs []string
		for _, m := range jsontree.Tree(string(args)).Members {
			text := m.Value.JSON()
			if m.Value.Kind == jsontree.String {
				text = m.Value.Text
			}
			pairs = append(pairs, "{"+m.Key+"}", text)
		}
		return strings.NewReplacer(pairs...).Replace(t.Returns), nil
	})
}
