package jsontree

import (
	"encoding/binary"
	"strings"
	"sync"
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

// validLen returns the length of the longest prefix of s that is valid UTF-8.
func validLen(s string) int {
	if utf8.ValidString(s) {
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
	end, seen := nextSpecial(s, i)
	text = s[i:end]
	if ascii.At(s, end) == '\\' {
		text, end, seen = unescape(s, i)
	}
	if ascii.At(s, end) != '"' || (seen&highBits != 0 && !utf8.ValidString(text)) {
		return "", 0
	}
	return text, end + 1
}

// A scratch holds text while it is unescaped, since its length is known only at its end.
type scratch [64 << 10]byte

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// unescape returns the text of the string content from i up to end, where there is a quote,
// a control character, a bad escape or the end of s. If it has copied a byte outside ASCII,
// which it does not check, seen has one of highBits.
func unescape(s string, i int) (text string, end int, seen uint64) {
	buf := scratches.Get().(*scratch)
	var parts []string // of a text that is longer than buf
	for {
		size, end, more := buf.fill(s, i)
		text, i, seen = string(buf[:size]), end, seen|more
		if size <= maxFill {
			break
		}
		parts = append(parts, text)
	}
	scratches.Put(buf)
	if parts != nil {
		text = strings.Join(append(parts, text), "")
	}
	return text, i, seen
}

// maxFill is the most that a scratch may hold and still have room for a word and a character.
const maxFill = len(scratch{}) - wordSize - utf8.UTFMax

// fill is [unescape] into the first size bytes of buf. It also stops once size is over maxFill.
func (buf *scratch) fill(s string, i int) (size, end int, seen uint64) {
	for uint(size) <= uint(maxFill) {
		if i+wordSize+1 < len(s) {
			// All eight bytes are copied, and those from a special one on are then overwritten.
			w := loadWord(s, i)
			binary.LittleEndian.PutUint64(buf[size:], w)
			seen |= w
			matches := matchSpecial(w)
			if matches == 0 {
				i, size = i+wordSize, size+wordSize
				continue
			}
			i, size = i+firstMatch(matches), size+firstMatch(matches)
		} else if i < len(s) && !isSpecial(s[i]) {
			buf[size], seen = s[i], seen|uint64(s[i])
			i, size = i+1, size+1
			continue
		}
		if ascii.At(s, i) != '\\' {
			break
		}
		if c := shortEscapes[ascii.At(s, i+1)]; c != 0 {
			buf[size] = c
			i, size = i+2, size+1
			continue
		}
		if strings.HasPrefix(s[i:], `\u`) && i+6 <= len(s) { // as ReadEscape, without the call
			if r := hexRune(s[i+2 : i+6]); utf8.ValidRune(r) {
				i, size = i+6, size+utf8.EncodeRune(buf[size:], r)
				continue
			}
		}
		r, escapeSize := ReadEscape(s[i:])
		if escapeSize <= 0 {
			break
		}
		i, size = i+escapeSize, size+utf8.EncodeRune(buf[size:], r)
	}
	return size, i, seen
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

// Unescape returns the text that the content of a valid JSON string stands for.
// Content with no escape is returned as it is, and so shares its memory.
func Unescape(content string) string {
	if strings.IndexByte(content, '\\') < 0 {
		return content
	}
	if text, end, _ := unescape(content, 0); end == len(content) {
		return text
	}
	var text strings.Builder // for a lone surrogate
	text.Grow(len(content))
	WriteUnescaped(&text, content)
	return text.String()
}

// WriteUnescaped appends what [Unescape] returns to text.
func WriteUnescaped(text *strings.Builder, content string) {
	for {
		i := strings.IndexByte(content, '\\')
		if i < 0 {
			text.WriteString(content)
			return
		}
		text.WriteString(content[:i])
		r, size := ReadEscape(content[i:])
		if size <= 0 {
			r, size = utf8.RuneError, min(6, len(content)-i)
		}
		text.WriteRune(r)
		content = content[i+size:]
	}
}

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
