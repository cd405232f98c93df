package corpus

import (
	"slices"
	"strings"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/schema"
)

// This file keeps single replies that once broke a law.

func TestAnEqualKeyTwiceCountsOnceInAStringOfJSON(t *testing.T) {
	for _, mode := range []structout.BindOption{{}, structout.Strict()} {
		openAI := fixed[setting[any]]().bind(t, mode).open(t, route{dialect: schema.OpenAI})
		for _, delivery := range []string{whole, streamed} {
			got := openAI.read(newDice(0), delivery, "", `{"key":"k","value":"{\"a\": 1, \"a\": 1}"}`)
			if got.value != `{"key":"k","value":{"a":1}}` {
				t.Errorf("equal values, %s: %v", delivery, got)
			}
			got = openAI.read(newDice(0), delivery, "", `{"key":"k","value":"{\"a\": 1, \"a\": 2}"}`)
			if !got.has("json_invalid") {
				t.Errorf("different values, %s: %v", delivery, got)
			}
		}
	}
}

func TestForbidExtraRefusesAMisspeltKeyThatIsNull(t *testing.T) {
	const doc = `{"type":"object","properties":{"name":{"type":"string"},"note":{"type":["string","null"]}}}`
	for _, dialect := range dialects {
		for _, r := range []route{{dialect: dialect}, {dialect: dialect, output: "text", optional: true}} {
			read := func(reply string, opts ...structout.BindOption) outcome {
				return schemaSubject(doc).bind(t, opts...).open(t, r).read(dice{}, whole, "", reply)
			}
			if got := read(`{"NAME":null}`, structout.ForbidExtra()); !got.has("extra_forbidden") {
				t.Errorf("%+v: %v", r, got)
			}
			if got := read(`{"NAME":null}`); got.value != `{}` {
				t.Errorf("%+v, without ForbidExtra: %v", r, got)
			}
			if got := read(`{"NAME":"Ana","NOTE":null}`, structout.ForbidExtra()); got.value != `{"name":"Ana","note":null}` {
				t.Errorf("%+v, with values that fit: %v", r, got)
			}
		}
	}
}

func TestAMisspeltKeyOfAnOpenObjectHasItsPropertysForm(t *testing.T) {
	counts := schemaSubject(`{"type":"object","properties":{"data":{}},"required":["data"],"additionalProperties":{"type":"integer"}}`)
	names := schemaSubject(`{"type":"object","properties":{"data":{}},"additionalProperties":{"type":"string"}}`)
	anything := schemaSubject(`{"type":"object","properties":{"name":{"type":"string"}},"additionalProperties":true}`)
	for _, c := range []struct {
		subject     subject
		reply, want string
	}{
		{counts, `{"Data":"{\"a\":1}","n":2}`, `{"data":{"a":1},"n":2}`},
		{anything, `{"Name":"7"}`, `{"name":"7"}`},
		// Here it is one of the other keys.
		{names, `{"Data":"7"}`, `{"Data":"7"}`},
		{anything, `{"Name":"7","name":"7"}`, `{"Name":7,"name":"7"}`},
		{anything, `{"name":"7","Name":"7"}`, `{"Name":7,"name":"7"}`},
	} {
		gemini := c.subject.bind(t).open(t, route{dialect: schema.Gemini})
		for _, delivery := range []string{whole, streamed} {
			if got := gemini.read(newDice(0), delivery, "", c.reply); got.value != c.want {
				t.Errorf("%s, %s: got %v, want %s", c.reply, delivery, got, c.want)
			}
		}
	}
}

func TestAWrongEnumInAnOptionalObjectIsItsOnlyError(t *testing.T) {
	const doc = `{"type":"object","properties":{"car":{"anyOf":[{"type":"null"},
		{"type":"object","properties":{"color":{"enum":["red"]},"age":{"type":"integer"}},"required":["age"]}]}}}`
	got := schemaSubject(doc).bind(t).parse(t, `{"car":{"color":"blue","Age":"7"}}`)
	if want := []finding{{"literal_error", "car.color"}}; !slices.Equal(findingsOf(got), want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAVariantInAStringIsRefusedForItsTag(t *testing.T) {
	b := fixed[drawing](shapes).bind(t)
	for inner, want := range map[string]finding{
		`{"kind":"oval","side":1}`:     {"union_tag_invalid", "shapes.0"},
		`{}`:                           {"union_tag_not_found", "shapes.0"},
		`{"kind":"square","side":"x"}`: {"float_parsing", "shapes.0.side"},
	} {
		if got := b.parse(t, `{"shapes":[`+toJSON(inner)+`]}`); !slices.Equal(findingsOf(got), []finding{want}) {
			t.Errorf("%s: got %v, want %v", inner, got, want)
		}
	}
}

func TestAnEarlyStopShowsItsInputWithoutTheDialectsNulls(t *testing.T) {
	type delivery struct {
		Kind    string `json:"kind"`
		Address string `json:"address,omitzero" validate:"required_if=Kind post"`
	}
	reply := `{"response":[{"kind":"post","address":null}` + strings.Repeat(`,{"kind":"mail","address":null}`, 9) + `]}`
	openAI := typeSubject[[]delivery]("").bind(t).open(t, route{dialect: schema.OpenAI, output: "text"})
	// The last row shows that the reply was not read to its end.
	got := openAI.read(newDice(0), stopEarly, "", strings.Replace(reply, "]", ",7]", 1))
	if want := openAI.read(newDice(0), whole, "", reply); !want.has("missing") || got.String() != want.String() {
		t.Errorf("got %v\nwant %v", got, want)
	}
}
