package jsontree

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/structout/structout/internal/text/ascii"
)

// StringEnd scans string content from i. It returns the index of the closing
// quote, or of whatever else is not clean content, and whether it passed an escape.
func StringEnd(s string, i int) (end int, escaped bool) {
	end, seen := nextSpecial(s, i)
	firstEscape := end
	for ascii.At(s, end) == '\\' {
		size := 2
		if shortEscapes[ascii.At(s, end+1)] == 0 {
			if _, size = ReadEscape(s[end:]); size <= 0 {
				break
			}
		}
		var more uint64
		end, more = nextSpecial(s, end+size)
		seen |= more
	}
	if seen&highBits != 0 {
		end = i + validLen(s[i:end])
	}
	return end, end > firstEscape
}

// isValid is [utf8.ValidString], but is several times quicker on Chinese and Japanese.
func isValid(s string) bool { return utf8.ValidString(s[commonPrefixLen(s):]) }

// validLen returns the length of the longest prefix of s that is valid UTF-8.
func validLen(s string) int {
	if isValid(s) {
		return len(s)
	}
	for i := 0; ; {
		r, size := utf8.DecodeRuneInString(s[i:])
		if r == utf8.RuneError && size <= 1 {
			return i
		}
		i += size
	}
}

// ReadString returns the text of the string whose content starts at i, and the index after
// its closing quote. If the string is not clean, end is 0. Unless it has an escape, text
// shares the memory of s.
func ReadString(s string, i int) (text string, end int) {
	for end = i; end+wordSize <= len(s); end += wordSize { // as PlainEnd, without the call
		w := loadWord(s, end)
		if matches := matchSpecial(w) | w&highBits; matches != 0 {
			if end += firstMatch(matches); s[end] == '"' {
				return s[i:end], end + 1
			}
			break
		}
	}
	return readRest(s, i, end)
}

// readRest is ReadString for a string whose content is plain from i up to plainEnd.
func readRest(s string, i, plainEnd int) (text string, end int) {
	end, seen := nextSpecial(s, plainEnd)
	text = s[i:end]
	if ascii.At(s, end) == '\\' {
		text, end, seen = unescape(s, i)
	}
	if ascii.At(s, end) != '"' || (seen&highBits != 0 && !isValid(text[plainEnd-i:])) {
		return "", 0
	}
	return text, end + 1
}

// QuoteEnd returns the index of the quote that closes the string whose content is at i,
// without checking that content. If there is none, end is where to resume once s is longer.
func QuoteEnd(s string, i int) (end int, found bool) {
	for i, _ = nextSpecial(s, i); i < len(s); i, _ = nextSpecial(s, i+1) {
		switch s[i] {
		case '"':
			return i, true
		case '\\':
			if i+1 == len(s) {
				return i, false
			}
			i++
		}
	}
	return i, false
}

// The sizes by which [ReadEscape] reports a failure. None is positive.
const (
	EscapeTruncated     = 0  // the text ends inside the escape
	EscapeInvalid       = -1 // JSON has no such escape
	EscapeLoneSurrogate = -2 // half of a surrogate pair
)

// shortEscapes has the character that each escape of two bytes stands for, by its second byte.
var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// ReadEscape returns the character and the size of the escape that s starts with. A
// surrogate pair counts as one escape.
func ReadEscape(s string) (r rune, size int) {
	if len(s) < 2 {
		return 0, EscapeTruncated
	}
	if c := shortEscapes[s[1]]; c != 0 {
		return rune(c), 2
	}
	r, size = ReadUnicodeEscape(s)
	if size <= 0 || !utf16.IsSurrogate(r) {
		return r, size
	}
	low, size := ReadUnicodeEscape(s[6:])
	if size == EscapeTruncated && r < 0xdc00 {
		return 0, EscapeTruncated
	}
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return r, EscapeLoneSurrogate
	}
	return r, 12
}

// ReadUnicodeEscape is [ReadEscape] for one \uXXXX, which may be half of a surrogate pair.
func ReadUnicodeEscape(s string) (r rune, size int) {
	const model = `\u0000`
	if len(s) < len(model) {
		// It is cut off if the rest of a valid escape would complete it.
		if _, size := ReadUnicodeEscape(s + model[len(s):]); size > 0 {
			return 0, EscapeTruncated
		}
		return 0, EscapeInvalid
	}
	if r = hexRune(s[2:6]); r < 0 || s[:2] != `\u` {
		return 0, EscapeInvalid
	}
	return r, len(model)
}

// hexRune returns the value of four hexadecimal digits, or a negative number if one is not a digit.
func hexRune(s string) rune {
	return rune(hexValues[s[0]])<<12 | rune(hexValues[s[1]])<<8 | rune(hexValues[s[2]])<<4 | rune(hexValues[s[3]])
}

// hexValues has the value of each hexadecimal digit, and -1 for any other byte.
var hexValues = func() (values [256]int8) {
	for c := range values {
		values[c] = -1
	}
	for value := range int8(16) {
		values["0123456789abcdef"[value]], values["0123456789ABCDEF"[value]] = value, value
	}
	return values
}()

// Quote returns s as a JSON string.
func Quote(s string) string { return string(AppendQuoted(nil, s)) }

// AppendQuoted appends s as a JSON string, with no escape that JSON does not need.
func AppendQuoted(out []byte, s string) []byte {
	out = append(out, '"')
	for {
		i := PlainEnd(s, 0)
		out = append(out, s[:i]...)
		if i == len(s) {
			return append(out, '"')
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if r < utf8.RuneSelf {
			out = append(out, Escape(s[i])...)
		} else {
			out = utf8.AppendRune(out, r)
		}
		s = s[i+size:]
	}
}

// Escape returns the escape for a quote, a backslash or a control character. It never
// writes \b or \f, which read like the start of a word.
func Escape(c byte) string {
	if i := strings.IndexByte("\"\\\n\t\r", c); i >= 0 {
		return `\"\\\n\t\r`[2*i : 2*i+2]
	}
	return UnicodeEscape(c)
}

// UnicodeEscape returns c in the form \u00XX.
func UnicodeEscape(c byte) string {
	const hex = "0123456789abcdef"
	return `\u00` + string(hex[c>>4]) + string(hex[c&15])
}
