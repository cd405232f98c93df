package prose

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/structout/structout/internal/text/jsontree"
)

var seeds = []string{
	`["„a" b", "„c", d e", "„f", "\nu", "x \ne 0", "D:\total.csv"]`, `["„a"]`, `["dose \u00055", "C:\tom\docs"]`,
	`{"a":[1,-2.5e+3,true,false,null,"x\n\u00e9\ud83c\udf3f\/"],"b":{"":{}}, "long key, past one word": "é and more than eight bytes"}`,
	` [ ] `, `-0`, `01`, `1.`, `1e`, `"\ud83d"`, "\"\xff\"", `"\x"`, `{"a":1,"\u0061":2}`, `[1,]`, `{"a" 1}`, `tru`, `[[[[[[[[[1]]]]]]]]]`,
	"{a: 'it\\'s \"x\"', /* c */ “k”: ‘v’, // d\n # e\n b: [True, None,], \"r\": \"1\n2\",}", `{"a":"b`, `[1, 23`, `/`, `[/*/ 1 */]`,
	`["\(a \times \frac{1}{2}\)\nSo \\sqrt", "$x\to 0$", "$a\ne b", "\bcat\b", "\b\d", "C:\temp\tools", "a\tb\d"]`, `["\begin{a}1\\2", "\x41\u00e"]`,
	`{"a":"x\u0000e9"}`, `{"a":"x</a>\n\u003c/invoke>"}`, `["<invoke></invoke>", "<|\"|>"]`, `[“a", "b”]`, `[‘it's', 'b’]`, "['a\times $\nu$ \\tan']",
	"{{\"a\"：1，\u00a0▁\"b\": {{}}\n\"c\": 2}}", "{a: 1\nb: \"x\"y\"}", "[1, // ...\n]", "[1,\n// more\n2 /* rest */]",
}

const testDepth = 8

func standard(text string) (v any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&v) // the callers have checked that it is valid
	return v
}

func TestRepairs(t *testing.T) {
	for _, test := range []struct{ edit, text, want string }{
		{EditTrailingComma, `[1, 2,]`, `[1,2]`},
		{EditComment, "[1, /* one */ 2\n// no more items\n]", `[1,2]`},
		{EditSingleQuote, `['say "hi"']`, `["say \"hi\""]`},
		{EditCurlyQuote, `[“a”]`, `["a"]`},
		{EditCurlyQuote, `["Im „Set" enthalten"]`, `["Im „Set\" enthalten"]`},
		{EditEscapedQuote, `["it\'s"]`, `["it's"]`},
		{EditUnquotedKey, `{first-name: 1}`, `{"first-name":1}`},
		{EditPythonLiteral, `[True, None]`, `[true,null]`},
		{EditRawNewline, "[\"a\nb\times\"]", `["a\nb\u0009imes"]`},
		{EditMissingComma, "{\"a\": 1\n\"b\": 2}", `{"a":1,"b":2}`},
		{EditOddSpace, "[\u00a01]", `[1]`},
		{EditFullWidth, `{"a"：1，"b"：2}`, `{"a":1,"b":2}`},
		{EditDoubledBrace, `{{"a": 1}}`, `{"a":1}`},
	} {
		rp := NewRepairer(0, testDepth, false)
		if got := repairAll(rp, test.text); got != test.want || len(rp.Edits) == 0 || rp.Edits[0].Kind != test.edit {
			t.Errorf("%s: got %s by %v, %v; want %s by %s", test.text, got, rp.Edits, rp.err, test.want, test.edit)
		}
		if got, err := ReadStrict(test.text, testDepth); err == nil {
			t.Errorf("%s: ReadStrict gives %s, want an error", test.text, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, reason := range map[string]string{
		`[1, 2, /* ... */ 9]`:                   omittedItems,
		`[1, /* 48 more */ 50]`:                 omittedItems,
		`[1, 2 /* more */]`:                     omittedItems,
		`{"a": 1 /* other fields unchanged */}`: omittedItems,
		`{"a": "one, "b": "two"}`:               "a closing quote is missing",
		`{"a": "say "hi" now"}`:                 "ends it early (write it as",
		`{'a': 'it's'}`:                         "put the string in double quotes",
		`[“a", "b”]`:                            "one kind of quote",
		"[\"a\"\n\"b\"]":                        "expected `,` or `]`",
		`[NaN]`:                                 "expected a value",
		`[01]`:                                  "invalid number",
		`["\ud83d"]`:                            "surrogate",
		`{"a": "b`:                              "no quote closes",
		`[[[[[[[[[1]]]]]]]]]`:                   TooDeep(testDepth),
	} {
		if _, err := NewRepairer(0, testDepth, false).Advance(text, true); err == nil || !strings.Contains(err.Reason, reason) {
			t.Errorf("%s: got %v, want %q", text, err, reason)
		}
	}
}

func TestBackslashes(t *testing.T) {
	const escapes, literal, refused = "escapes", "literal", "refused"
	for want, contents := range map[string][]string{
		escapes: {`one\nTwo`, `one\nand`, `a\tb`, `\n\treturn`, `\n\text{}`, `Plan C:\tgo`, `a\b\b`, `x\nu = 1`, `$5\nu$6`, `\\server`},
		literal: {
			`\sqrt`, `\d+`, `\frac`, `2 \times 3`, `\sqrt2 \text m`, `\text{m}`, `A^\top`, `x \ne 0`, `x \to 0`, `x\neq0`, `\tfrac12`,
			`\tan(x)`, `$\nu$`, `\( \nu \)`, `\beta`, `\b[a-z]`, `cat\b|dog`, `\b\d+`,
			`C:\temp\tools`, `.\build`, `D:\text.txt`, `C:\tom\docs`, `C:\Users\tom`,
		},
		refused: {`\x41`, `\sqrt2\nand`, `\text m \sqrt2`, `a frequency \nu of`, `f(\nu)`, `x\ne0`, `h\nu`, `D:\total.csv`, `\sqrt1 \\ 2`},
	} {
		for _, content := range contents {
			text := `"` + content + `"`
			outputs := map[string]string{escapes: text, literal: strings.ReplaceAll(text, `\`, `\\`), refused: ""}
			if got := repairAll(NewRepairer(0, testDepth, false), text); got != outputs[want] {
				t.Errorf("%s: got %s, want %s", text, got, want)
			}
		}
	}
}

// FuzzValidJSON checks that ReadStrict agrees with encoding/json on what is valid and what
// it means, and that a Repairer changes valid JSON only where CheckStrings says so.
func FuzzValidJSON(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		compact, fault := ReadStrict(text, testDepth)
		if !json.Valid([]byte(text)) {
			if fault == nil {
				t.Fatal("invalid JSON passes")
			}
			return
		}
		if fault != nil {
			// encoding/json replaces bad Unicode, and has another depth limit.
			excused := fault.Fault == OverLimit || !utf8.ValidString(text) || strings.Contains(fault.Reason, "surrogate")
			if _, clean := jsontree.Skip(text, jsontree.SkipSpace(text, 0), testDepth); clean || !excused {
				t.Fatalf("Skip says clean: %t, and ReadStrict %v", clean, fault)
			}
			return
		}
		if want := standard(text); !reflect.DeepEqual(standard(compact), want) {
			t.Fatalf("got %s, want %v", compact, want)
		}
		rp := NewRepairer(0, testDepth, false)
		changed := repairAll(rp, text) != compact || rp.Edits != nil
		fault = CheckStrings(text)
		if isBackslash := fault != nil && fault.Damage != CallMarkup && fault.Damage != ControlCode; changed != isBackslash {
			t.Fatalf("valid JSON became %s by %v, and CheckStrings gives %v", rp.JSON(), rp.Edits, fault)
		}
	})
}

func repairAll(rp *Repairer, text string) string {
	if whole, _ := rp.Advance(text, true); !whole {
		return ""
	}
	return rp.JSON()
}

// FuzzRepairer checks that the output is valid, can be closed at every pause, and
// does not depend on how the text arrives.
func FuzzRepairer(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Add("\"$\\to\ni$\"")
	f.Add(`"cat\b\'"`)
	f.Fuzz(func(t *testing.T, text string) {
		atOnce, byByte := NewRepairer(0, testDepth, false), NewRepairer(0, testDepth, false)
		want := repairAll(atOnce, text)
		if want != "" && (!json.Valid([]byte(want)) || !utf8.ValidString(want)) {
			t.Fatalf("the output is invalid: %s", want)
		}
		if again := repairAll(NewRepairer(0, testDepth, false), want); again != "" && !reflect.DeepEqual(standard(again), standard(want)) {
			t.Fatalf("the output %s is repaired again, to %s", want, again)
		}
		for i := range min(len(text), 300) {
			_, _ = byByte.Advance(text[:i], false)
			closed, _ := jsontree.ClosePrefix(byByte.JSON())
			if (closed != "" && !json.Valid([]byte(closed))) || !strings.HasPrefix(atOnce.JSON(), byByte.JSON()) {
				t.Fatalf("after %q the output is %s; at once it is %s", text[:i], byByte.JSON(), atOnce.JSON())
			}
		}
		if got := repairAll(byByte, text); got != want || !reflect.DeepEqual(byByte.Edits, atOnce.Edits) || !reflect.DeepEqual(byByte.err, atOnce.err) {
			t.Fatalf("by byte: %s %v %v; at once: %s %v %v", got, byByte.Edits, byByte.err, want, atOnce.Edits, atOnce.err)
		}
	})
}
