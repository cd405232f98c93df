package jsontree

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

const testDepth = 4

var skipTests = []struct {
	text  string
	clean bool
}{
	{`{"a":[1,-2.5e+3,true,false,null,"x\n\u00e9\ud83c\udf3f\/"],"b":{"":{}}}`, true},
	{`{ "a" : [ ] , "long key, past one word" : "é and more than eight bytes" }`, true},
	{`{"a":{"a":1},"b":{"a":2}}`, true},
	{`[[[[1]]]]`, true},
	{`-0`, true},
	{`[[[[[1]]]]]`, false},
	{`{"a":1,"\u0061":2}`, false},
	{`{"a":0,"b":0,"c":0,"d":0,"e":0,"f":0,"g":0,"h":0,"i":0,"j":0,"k":0,"l":0,"m":0,"a":0}`, false},
	{`"\ud83d"`, false},
	{"\"\xff\"", false},
	{"\"a long line\nand another\"", false},
	{`"\x"`, false},
	{`01`, false},
	{`1.`, false},
	{`1e`, false},
	{`tru`, false},
	{`[1,]`, false},
	{`[1}`, false},
	{`{"a" 1}`, false},
	{`{1:2}`, false},
	{`{"a":"b`, false},
	{``, false},
}

func TestSkip(t *testing.T) {
	for _, test := range skipTests {
		end, clean := Skip(test.text, 0, testDepth)
		if clean != test.clean || (clean && end != len(test.text)) {
			t.Errorf("Skip(%q) = %d, %t; want clean: %t", test.text, end, clean, test.clean)
		}
	}
}

func standard(t *testing.T, text string) (v any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

// FuzzScanner holds Skip, Tree and the readers in place to encoding/json.
func FuzzScanner(f *testing.F) {
	for _, test := range skipTests {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.Trim(text, " \t\r\n")
		end, clean := Skip(text, 0, len(text))
		clean = clean && end == len(text)
		if !json.Valid([]byte(text)) {
			if clean {
				t.Fatal("invalid JSON is clean")
			}
			return
		}
		want := standard(t, text)
		if !utf8.ValidString(text) || strings.Contains(Tree(text).Canonical(), "\ufffd") {
			return // encoding/json replaces bad Unicode, which Skip refuses
		}
		tree := Tree(text)
		for name, got := range map[string]any{"Any": tree.Any(), "JSON": standard(t, tree.JSON())} {
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("%s gives %v, want %v", name, got, want)
			}
		}
		repeats := false
		tree.MergeKeys(func([]any, *Value, bool) { repeats = true })
		if clean == repeats {
			t.Fatalf("clean is %t, and a key is repeated: %t", clean, repeats)
		}
		if merged := DropRepeats(text, func(Repeat) {}); !Tree(merged).Equal(tree) {
			t.Fatalf("DropRepeats gives %s, and MergeKeys %s", merged, tree.JSON())
		}
	})
}

func TestReadEscape(t *testing.T) {
	for text, want := range map[string]int{
		`\n`: 2, `\u00E9`: 6, `\ud83c\udf3f`: 12, `\`: EscapeTruncated, `\u00`: EscapeTruncated, `\ud83c\u`: EscapeTruncated,
		`\x`: EscapeInvalid, `\u00g0`: EscapeInvalid, `\ud83cx`: EscapeLoneSurrogate, `\udf3f`: EscapeLoneSurrogate,
	} {
		if _, size := ReadEscape(text); size != want {
			t.Errorf("%s: got the size %d, want %d", text, size, want)
		}
	}
}

func TestQuote(t *testing.T) {
	const text, want = "é<\"\\\n\b\x00", `"é<\"\\\n\u0008\u0000"`
	if back, _ := Unquote(want); Quote(text) != want || back != text {
		t.Errorf("got %s and %q, want %s and %q", Quote(text), back, want, text)
	}
}

func TestClosePrefix(t *testing.T) {
	for _, test := range []struct {
		prefix, want string
		open         int
	}{
		{`{"a":["x`, `{"a":["x"]}`, 3},
		{`{"a":`, `{"a":null}`, 2},
		{`[{"}":"]"},1`, `[{"}":"]"},1]`, 1},
		{`{}`, `{}`, 0},
	} {
		if got, open := ClosePrefix(test.prefix); got != test.want || open != test.open {
			t.Errorf("%s: got %s, %d; want %s, %d", test.prefix, got, open, test.want, test.open)
		}
	}
}

func TestEndScannerResumesAtEveryByte(t *testing.T) {
	const value = `{"a":["]\"",{"b":1}]}`
	var scanner EndScanner
	for i := range len(value) {
		if scanner.Advance(value[:i]) {
			t.Fatalf("%s is whole", value[:i])
		}
	}
	if !scanner.Advance(value+",2") || scanner.Pos != len(value) {
		t.Errorf("it ends at %d, want %d", scanner.Pos, len(value))
	}
}
