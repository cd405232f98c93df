package jsontree

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

// stringEndByCharacter is StringEnd with no shortcut. It also lists the escapes.
func stringEndByCharacter(s string) (end int, escapes []int) {
	for end < len(s) {
		r, size := utf8.DecodeRuneInString(s[end:])
		if r == '\\' {
			if _, size = ReadEscape(s[end:]); size <= 0 {
				break
			}
			escapes = append(escapes, end)
		} else if r < ' ' || r == '"' || (r == utf8.RuneError && size == 1) {
			break
		}
		end += size
	}
	return end, escapes
}

// checkStringReaders holds the readers of string content to encoding/json.
func checkStringReaders(t *testing.T, s string) {
	t.Helper()
	end, escapes := stringEndByCharacter(s)
	if got, escaped := StringEnd(s, 0); got != end || escaped != (escapes != nil) {
		t.Fatalf("StringEnd(%q) = %d, %t; want %d with the escapes %v", s, got, escaped, end, escapes)
	}
	var want string
	if err := json.Unmarshal([]byte(`"`+s[:end]+`"`), &want); err != nil || Unescape(s[:end]) != want {
		t.Fatalf("Unescape(%q) = %q; want %q, %v", s[:end], Unescape(s[:end]), want, err)
	}
	text, after := ReadString(s, 0)
	if !strings.HasPrefix(s[end:], `"`) {
		if after != 0 {
			t.Fatalf("ReadString(%q) takes an unclean string as %q", s, text)
		}
		return
	}
	if text != want || after != end+1 {
		t.Fatalf("ReadString(%q) = %q, %d; want %q, %d", s, text, after, want, end+1)
	}
	if got, found := QuoteEnd(s, 0); got != end || !found {
		t.Fatalf("QuoteEnd(%q) = %d, %t; want %d", s, got, found, end)
	}
	var marks uint64
	for i := range min(len(s), BlockSize) {
		if s[i] == '"' || s[i] == '\\' {
			marks |= 1 << i
		}
	}
	if got := Marks(s); got != marks {
		t.Fatalf("Marks(%q) = %b, want %b", s, got, marks)
	}
}

var (
	cleanParts = []string{"a", " ", "#", "]", "plain words", "é", "中文", "한ก¢ܜ", "🌿", "\x7f", `\n`, `\"`, `\\`, `\/`, `\u003c`, `\u0000`, `\u4E2d`, `\ud83c\udf3f`}
	badParts   = []string{"\n", "\x00", "\xff", "\xe4", "\xb8\xad", "\xed\xa0\x80", "\xe0\x80\x80", `\x`, `\u12`, `\ud83c`, `\udf3f`, `\`}
)

func TestStringReadersAgreeWithEncodingJSON(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var s strings.Builder
		for range r.IntN(50) {
			parts := cleanParts
			if r.IntN(60) == 0 {
				parts = badParts
			}
			s.WriteString(parts[r.IntN(len(parts))])
		}
		checkStringReaders(t, s.String()+[]string{``, `"`, `"}`, `","é":"\n"}`}[r.IntN(4)])
	}
}

func TestStringsLongerThanTheScratch(t *testing.T) {
	for size := maxFill - 12; size < maxFill+12; size++ {
		for _, end := range []string{`"`, `\ud83c\udf3f"`, `中文, and more"`, `\x"`} {
			checkStringReaders(t, `\n`+strings.Repeat("a", size)+end)
		}
	}
	checkStringReaders(t, strings.Repeat(strings.Join(cleanParts, ""), 5000)+`"`)
}

func TestPrefix(t *testing.T) {
	const text = `"a_long_key_name":1`
	for size := range len(text) {
		p := NewPrefix(text[:size])
		if want := size > 0 && size <= PrefixSize; p.Starts(text) != want {
			t.Errorf("%q starts the text: want %t", text[:size], want)
		}
		for i := range size {
			if other := text[:i] + "X" + text[i+1:]; p.Starts(other) {
				t.Errorf("%q starts %q", text[:size], other)
			}
		}
	}
}

func FuzzStrings(f *testing.F) {
	for _, bad := range badParts {
		f.Add(strings.Join(cleanParts, "") + `"` + bad)
		f.Add(bad + `"`)
	}
	f.Fuzz(checkStringReaders)
}
