package corpus

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/schema"
)

// This file holds the ways in which a reply can reach a binding.

// An outcome is a value as JSON, or else why there is none.
type outcome struct {
	value   string
	variant string // known only through an output
	refusal error
	repairs []structout.Repair // known only through a binding, for a whole reply
	// shown is the last value that a stream showed before it ended, as JSON.
	shown string
}

func (o outcome) String() string {
	if o.refusal != nil {
		return "refused: " + o.refusal.Error()
	}
	return o.value
}

func (o outcome) refused() bool { return o.refusal != nil }

// same reports whether both have one value, or both are refusals, for whatever reason.
func (o outcome) same(other outcome) bool { return o.value == other.value }

// has reports whether o is a refusal with an error of that type.
func (o outcome) has(errorType string) bool {
	invalid, ok := errors.AsType[*structout.ValidationError](o.refusal)
	return ok && slices.ContainsFunc(invalid.Errors, func(e structout.ErrorDetail) bool { return e.Type == errorType })
}

func outcomeOf(t *testing.T, value any, absent bool, err error) outcome {
	_, invalid := errors.AsType[*structout.ValidationError](err)
	switch {
	case invalid, errors.Is(err, structout.ErrNoOutput):
		return outcome{refusal: err}
	case err != nil:
		t.Errorf("an error that is no refusal: %v", err)
		return outcome{refusal: err}
	case absent:
		return outcome{value: "absent"}
	}
	return outcome{value: toJSON(value)}
}

var dialects = []schema.Dialect{{}, schema.OpenAI, schema.Anthropic, schema.Gemini, schema.Basic}

// A route is the part of the API that a reply goes through.
type route struct {
	dialect           schema.Dialect
	output            string // "text" or "tool"; "" is the binding alone
	optional, decline bool
}

// How a reply is delivered.
const (
	whole     = "whole"
	streamed  = "streamed"
	stopEarly = "StopEarly"
)

// An entrance is an open route.
type entrance struct {
	// schemas are those shown: one for each variant's tool, or else one named "".
	schemas map[string]shownSchema
	losses  []schema.Loss
	read    func(d dice, delivery, tool, reply string) outcome
}

// A bound is a binding of any type.
type bound struct {
	schema string
	open   func(t *testing.T, r route) *entrance // nil if the dialect cannot express the schema
}

func (b *bound) shown() shownSchema { return shownSchema{jsontree.Tree(b.schema)} }

// parse reads a reply in the plainest way.
func (b *bound) parse(t *testing.T, reply string) outcome {
	return b.open(t, route{}).read(dice{}, whole, "", reply)
}

// variantOf returns the name of the variant that reply is, or "" if it is refused.
func (b *bound) variantOf(t *testing.T, reply *node) string {
	got := b.open(t, route{output: "text"}).read(dice{}, whole, "", reply.String())
	if got.refused() {
		return ""
	}
	return got.variant
}

func newBound[T any](b *structout.Binding[T]) *bound {
	opened := map[route]*entrance{}
	return &bound{schema: b.Schema().String(), open: func(t *testing.T, r route) *entrance {
		if known, ok := opened[r]; ok {
			return known
		}
		adapted, err := b.For(r.dialect)
		if err != nil {
			opened[r] = nil
			return nil
		}
		e := openBinding(t, adapted)
		if r.output != "" {
			e = openOutput(t, b, r)
		}
		e.losses, opened[r] = adapted.Losses(), e
		return e
	}}
}

func openBinding[T any](t *testing.T, b *structout.Binding[T]) *entrance {
	read := func(d dice, delivery, _, reply string) outcome {
		if delivery == whole {
			value, repairs, err := b.Inspect(reply)
			got := outcomeOf(t, value, false, err)
			got.repairs = repairs
			return got
		}
		partial := b.Partial()
		for _, chunk := range chunked(reply, 1+d.IntN(9)) {
			if err := partial.Add(chunk); err != nil {
				t.Fatal(err)
			}
		}
		shown := toJSON(partial.Value())
		value, err := partial.Close()
		got := outcomeOf(t, value, false, err)
		got.shown = shown
		return got
	}
	return &entrance{schemas: map[string]shownSchema{"": {jsontree.Tree(b.Schema().String())}}, read: read}
}

func openOutput[T any](t *testing.T, b *structout.Binding[T], r route) *entrance {
	var out structout.Output[T] = structout.ToolOutput[T]{Binding: b, Optional: r.optional, AllowDecline: r.decline, HandleErrors: structout.Reprompt(false)}
	if r.output == "text" {
		out = structout.NativeOutput[T]{Binding: b, Optional: r.optional, AllowDecline: r.decline, HandleErrors: structout.Reprompt(false)}
	}
	var req chat.Request
	profile := chat.Profile{Native: true, Dialect: r.dialect}
	reader, err := out.Prepare(&req, profile)
	if err != nil {
		t.Fatal(err)
	}
	e := &entrance{schemas: map[string]shownSchema{}}
	for _, tool := range req.Tools {
		if tool.Name != "no_answer" && tool.Name != "decline_to_answer" {
			e.schemas[tool.Name] = shownSchema{jsontree.Tree(string(tool.Schema))}
		}
	}
	if req.Format != nil {
		e.schemas[""] = shownSchema{jsontree.Tree(string(req.Format.Schema))}
	}
	e.read = func(_ dice, delivery, tool, reply string) outcome {
		resp := fake.Text(reply)
		if tool != "" {
			resp = fake.Call(tool, reply)
		}
		if delivery == whole {
			reading, err := reader.Read(t.Context(), &resp)
			got := outcomeOf(t, reading.Value, reading.Absent, err)
			got.variant = reading.Name
			return got
		}
		var option structout.RunOption
		if delivery == stopEarly {
			option = structout.StopEarly()
		}
		var last structout.Update[T]
		var shown T
		var err error
		for update, updateErr := range structout.Stream(t.Context(), fake.NewToolCallingModel(resp).WithProfile(profile), out, chat.Prompt("Go."), option) {
			if last, err = update, updateErr; update.Result == nil {
				shown = update.Value
			}
		}
		got := outcomeOf(t, last.Result.Value, last.Result.Absent, err)
		got.shown = toJSON(shown)
		return got
	}
	return e
}

// A way is a route, and the form in which a reply takes it.
type way struct {
	route
	delivery string
	// plainly leaves out the dialect's pairs, nulls and strings, and bare the wrapper and the envelope.
	plainly, bare bool
	inString      bool
	around        string // a format with the text around the JSON
}

func (w way) String() string {
	return fmt.Sprintf("dialect=%q output=%q optional=%t decline=%t %s plainly=%t bare=%t", w.dialect, w.output, w.optional, w.decline, w.delivery, w.plainly, w.bare)
}

func randomWay(d dice) way {
	w := way{
		route:    route{dialect: choose(d, dialects...), output: choose(d, "", "text", "text", "tool")},
		delivery: choose(d, whole, whole, streamed, stopEarly),
		plainly:  d.oneIn(3), bare: d.oneIn(3), inString: d.oneIn(5),
		around: choose(d, "%s", "%s", "%s", "%s", "```json\n%s\n```", "Here it is:\n\n%s\n\nAnything else?", "<think>Hm.</think>\n%s"),
	}
	if w.output != "" {
		w.optional, w.decline = d.oneIn(2), d.oneIn(3)
	}
	return w
}

// A written is a reply as it was sent by one way.
type written struct {
	way
	tool, text string
	// What the schema asked for.
	wrapped, enveloped bool
	kind               string
	asksForString      bool // for JSON in a string, in any place
	sawString, sawNull bool // see encoder
	inner              *node
}

// write returns the plain reply n, meant as that variant, in the form of w. It
// fails if the way names a variant and that is not known.
func (e *entrance) write(w way, plain shownSchema, variant string, n *node) (out written, ok bool) {
	out.way = w
	for name := range e.schemas {
		if len(e.schemas) == 1 || name == variant {
			out.tool, ok = name, true
		}
	}
	if !ok {
		return out, false
	}
	doc := e.schemas[out.tool]
	s := doc.root
	out.asksForString = strings.Contains(s.Raw, "JSON")
	out.enveloped = out.tool == "" && (w.optional || w.decline)
	// A wrapper adds one to the depth of any "response" that the value has.
	if inside := s.Get("properties").Get("response"); out.enveloped || doc.responseDepth(s) > plain.responseDepth(plain.root) {
		out.wrapped, s = true, inside
	}
	if out.enveloped {
		if out.kind, s = dataSchema(doc, s, variant); s == nil {
			return out, false
		}
	}
	enc := encoder{shownSchema: doc}
	encoded := enc.encode(n, s)
	if !w.plainly {
		n = encoded
	}
	out.inner, out.sawString, out.sawNull = n, enc.sawString, enc.sawNull
	if out.enveloped && !w.bare {
		n = objectOf(scalar(toJSON(out.kind)).as("kind"), n.as("data"))
	}
	if out.wrapped && !w.bare {
		n = objectOf(n.as("response"))
	}
	out.text = n.String()
	if w.inString {
		out.text = toJSON(out.text)
	}
	out.text = strings.Replace(w.around, "%s", out.text, 1)
	return out, true
}

func (doc shownSchema) responseDepth(s *jsontree.Value) (depth int) {
	for _, b := range doc.branches(s) {
		if below := b.property("response"); below != nil {
			depth = max(depth, 1+doc.responseDepth(below))
		}
	}
	return depth
}

// dataSchema returns the name of a variant among the envelopes s, and the schema of its data.
func dataSchema(doc shownSchema, s *jsontree.Value, variant string) (kind string, data *jsontree.Value) {
	answers := map[string]*jsontree.Value{}
	for _, b := range doc.branches(s) {
		if name := (branch{Value: b.property("kind")}).constants()[0].Text; name != "no_answer" && name != "decline_to_answer" {
			kind, answers[name] = name, b.property("data")
		}
	}
	if len(answers) > 1 {
		kind = variant
	}
	return kind, answers[kind]
}
