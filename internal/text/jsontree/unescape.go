package jsontree

import (
	"encoding/binary"
	"strings"
	"sync"
	"unicode/utf8"
)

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
	for size <= maxFill && i < len(s) {
		var more uint64
		size, i, more = buf.fillWords(size, s, i)
		size, i = buf.fillCodes(size, s, i)
		if seen |= more; size > maxFill {
			break
		}
		if c := s[i]; !isSpecial(c) { // after a run of codes, or near the end of s
			buf[size], seen = c, seen|uint64(c)
			i, size = i+1, size+1
			continue
		}
		if s[i] != '\\' {
			break
		}
		r, escapeSize := ReadEscape(s[i:])
		if escapeSize <= 0 {
			break
		}
		i, size = i+escapeSize, size+utf8.EncodeRune(buf[size:], r)
	}
	return size, i, seen
}

// fillWords is the hot loop of fill. It takes plain text and the usual escapes, and
// stops before anything else, and some bytes before the end of s.
func (buf *scratch) fillWords(size int, s string, i int) (newSize, end int, seen uint64) {
	const reach = wordSize + len(`\u0000`)
	for uint(size) <= uint(maxFill) && i+reach <= len(s) {
		ahead := s[i : i+reach]
		if ahead[0] == '\\' && shortEscapes[ahead[1]] != 0 { // in code, escapes come in runs
			buf[size] = shortEscapes[ahead[1]]
			i, size = i+2, size+1
			continue
		}
		// All eight bytes are copied, and those from a special one on are then overwritten.
		w := loadWord(ahead, 0)
		binary.LittleEndian.PutUint64(buf[size:], w)
		seen |= w
		matches := matchSpecial(w)
		if matches == 0 {
			i, size = i+wordSize, size+wordSize
			continue
		}
		at := firstMatch(matches) % wordSize // the remainder spares checks of bounds
		i, size = i+at, size+at
		if ahead[at] != '\\' {
			break
		}
		if c := shortEscapes[ahead[at+1]]; c != 0 {
			buf[size] = c
			i, size = i+2, size+1
		} else if r := hexRune(ahead[at+2 : at+6]); ahead[at+1] == 'u' && uint32(r) < utf8.RuneSelf {
			buf[size] = byte(r)
			i, size = i+6, size+1
		} else {
			break
		}
	}
	return size, i, seen
}

// fillCodes takes a run of \u escapes, as in Chinese that is written in ASCII. It stops
// before a surrogate, and before the end of s.
func (buf *scratch) fillCodes(size int, s string, i int) (newSize, end int) {
	const codeSize = len(`\u0000`)
	for uint(size) <= uint(maxFill) && i+codeSize < len(s) {
		code := s[i : i+codeSize]
		r := hexRune(code[2:])
		if code[:2] != `\u` || !utf8.ValidRune(r) {
			break
		}
		i, size = i+codeSize, size+utf8.EncodeRune(buf[size:], r)
	}
	return size, i
}
