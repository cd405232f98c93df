package decode_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/structout/structout"
)

// A quickRow has a field of each kind that the quick loops read.
type quickRow struct {
	Text    string             `json:"text,omitempty" validate:"min=2,max=3"`
	Title   *string            `json:"title,omitempty"`
	Count   *int               `json:"count,omitempty" validate:"omitnil,gte=0"`
	Done    *bool              `json:"done,omitempty"`
	Vector  []float64          `json:"vector,omitempty" validate:"dive,lte=1"`
	Labels  map[string]string  `json:"labels,omitempty" validate:"dive,keys,max=1,endkeys"`
	Counts  map[string]int     `json:"counts,omitempty" validate:"max=2"`
	Flags   map[string]bool    `json:"flags,omitempty"`
	Weights map[string]float64 `json:"weights,omitempty"`
	Value   any                `json:"value,omitempty"`
}

// quickValues has, by key, JSON that fits the field and JSON that does not.
var quickValues = []struct {
	key       string
	good, bad []string
}{
	{"text", []string{`"ab"`, `"中文字"`, `"\n\u00e9"`}, []string{`"é"`, `"\u0061"`, `"abcd"`}},
	{"title", []string{`null`, `""`, `"say \"hi\" 🌿"`}, []string{`1`, "\"\xe4\xb8\""}},
	{"count", []string{`null`, `0`, `123456789012345678`}, []string{`-1`, `0.5`}},
	{"done", []string{`null`, `true`, `false`}, []string{`nul`}},
	{"vector", []string{`[]`, `[-0.25, 1,0.12345678901234567,1e-9,0,0.5]`}, []string{`[0,1.0000000000000003]`, `[0,]`}},
	{"labels", []string{`{}`, `{"a":"x", "\u00e9":"y\n","b" :""}`}, []string{`{"a":"x","ab":"y"}`, `{"a":"x","\u0061":"y"}`}},
	{"counts", []string{`{"a":1,"b":0}`}, []string{`{"a":1,"b":2,"c":3}`, `{"a":1,"a":2}`, `{"a":1,}`}},
	{"flags", []string{`{"a":true,"b":false,"c":true}`}, []string{`{"a":true,"b":null}`}},
	{"weights", []string{`{"a":0.5 ,"b":-2}`}, []string{`{"a":1e999}`}},
	{"value", []string{`null`, `7`, `"\t"`, `[[],{},-1.50,{"a":[true,null]}]`}, []string{`{"a":1,"a":2}`, `[1 2]`, `[01]`, `{"a"}`}},
}

// A stream uses none of the quick loops, so it shows what the general code reads.
func TestQuickLoopsAgreeWithEncodingJSONAndAStream(t *testing.T) {
	b, err := structout.Bind[[]quickRow](structout.Strict())
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	for range 1000 {
		fits, members := true, []string{}
		for _, i := range r.Perm(len(quickValues))[:r.IntN(len(quickValues))] {
			value := pick(quickValues[i].good...)
			if r.IntN(10) == 0 {
				fits, value = false, pick(quickValues[i].bad...)
			}
			members = append(members, pick("", "\n  ")+`"`+quickValues[i].key+`":`+pick("", " ")+value)
		}
		rows := slices.Repeat([]string{"{" + strings.Join(members, ",") + "}"}, 1+r.IntN(12))
		text := "[" + strings.Join(rows, ",") + "]"
		got, err := b.Parse(text)
		if fits != (err == nil) {
			t.Fatalf("%s: it fits: %t, but the error is %v", text, fits, err)
		}
		if !fits {
			continue
		}
		var want []quickRow
		standard, stream := json.NewDecoder(strings.NewReader(text)), b.Partial()
		standard.UseNumber()
		if err := standard.Decode(&want); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: got %+v; encoding/json gives %+v, %v", text, got, want, err)
		}
		if err := stream.Add(text); err != nil || !reflect.DeepEqual(got, stream.Value()) {
			t.Fatalf("%s: got %+v; a stream gives %+v, %v", text, got, stream.Value(), err)
		}
	}
}
