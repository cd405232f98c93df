package jsontree

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// checkParser holds a parser, which may have been used, to Skip, encoding/json and a new tree.
func checkParser(t *testing.T, p *Parser, text string, depth int) {
	t.Helper()
	end, clean := Skip(text, 0, depth)
	v := p.CleanTree(text, 0, depth)
	if clean != (v != nil) || (clean && v.Raw != text[:end]) {
		t.Fatalf("%.200q, depth %d: Skip gives %d, %t, and CleanTree a value: %t", text, depth, end, clean, v != nil)
	}
	if clean && !reflect.DeepEqual(v.Any(), standard(t, v.Raw)) {
		t.Fatalf("%.200q: CleanTree gives %.200s", text, v.JSON())
	}
	v, err := p.Parse(text)
	if json.Valid([]byte(text)) != (err == nil) {
		t.Fatalf("%.200q: Parse gives the error %v", text, err)
	}
	if err == nil && !reflect.DeepEqual(v, Tree(text)) {
		t.Fatalf("%.200q: Parse gives %.200s", text, v.JSON())
	}
}

func FuzzParser(f *testing.F) {
	for _, test := range skipTests {
		f.Add(test.text, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, depth uint8) {
		p := NewParser()
		defer p.Release()
		checkParser(t, p, text, int(depth))
	})
}

func TestParserOnDamagedTexts(t *testing.T) {
	const whole = `{"a": [1, -2.5e3, {"b":null,"c":[[],{}]}, "x\n\u00e9é"], "b" : true, "\u0063":{"a":false}} `
	parts := []string{"", " ", ",", ":", `"`, "a", "b", "0", "[", "]", "{", "}", `\`, `\ud800`, "\xff", "\n"}
	random, p := rand.New(rand.NewPCG(1, 2)), new(Parser)
	for range 5000 {
		text := whole
		for range random.IntN(3) {
			at := random.IntN(len(text))
			text = text[:at] + parts[random.IntN(len(parts))] + text[at+random.IntN(2):]
		}
		checkParser(t, p, text, 4+random.IntN(3))
		checkParser(t, p, text[:random.IntN(len(text))], 6)
	}
}

func TestSharedItemsAreStillChecked(t *testing.T) {
	start := "[" + strings.Repeat("[[1]],          12,", 15_000)
	for _, last := range []string{`[[1]]]`, `[[[1]]]]`, `12x]`, `,1]`, `{"a":1,"a":1}]`, ``} {
		checkParser(t, new(Parser), start+last+strings.Repeat(" ", MaxSharedBytes), 3)
	}
}
