package jsontree

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// This file searches string content eight bytes at a time. The bytes are loaded
// into one word, and a test sets the high bit of each byte that it matches.

const (
	wordSize = 8
	ones     = 0x0101010101010101 // ones*c has c in every byte
	highBits = 0x8080808080808080
)

// loadWord returns the eight bytes at i, the first of them lowest. It compiles to one load.
func loadWord(s string, i int) uint64 {
	b := s[i : i+wordSize]
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
}

// matchSpecial matches the bytes of w for which isSpecial holds. After the first of them,
// it may match other bytes too.
func matchSpecial(w uint64) uint64 {
	// A subtraction sets a byte's high bit where it wraps, and borrows from the bytes after it.
	// With its second bit flipped, a quote comes right after the control characters.
	return (((w ^ ones*2) - ones*(' '+1)) | ((w ^ ones*'\\') - ones)) &^ w & highBits
}

// firstMatch returns the index of the first byte that is matched.
func firstMatch(matches uint64) int { return bits.TrailingZeros64(matches) / 8 }

// isSpecial reports whether c cannot stand for itself in a string.
func isSpecial(c byte) bool { return c < ' ' || c == '"' || c == '\\' }

// PlainEnd returns the first index from i on that is not plain string content:
// a quote, a backslash, a control character, a byte outside ASCII, or the end.
func PlainEnd(s string, i int) int {
	for ; i+wordSize <= len(s); i += wordSize {
		w := loadWord(s, i)
		if matches := matchSpecial(w) | w&highBits; matches != 0 {
			return i + firstMatch(matches)
		}
	}
	for i < len(s) && !isSpecial(s[i]) && s[i] < utf8.RuneSelf {
		i++
	}
	return i
}

// nextSpecial is like [PlainEnd], but passes over bytes outside ASCII. If it has passed
// one, seen has one of highBits.
func nextSpecial(s string, i int) (end int, seen uint64) {
	for ; i+wordSize <= len(s); i += wordSize {
		w := loadWord(s, i)
		seen |= w
		if matches := matchSpecial(w); matches != 0 {
			return i + firstMatch(matches), seen
		}
	}
	for ; i < len(s) && !isSpecial(s[i]); i++ {
		seen |= uint64(s[i])
	}
	return i, seen
}

// commonPrefixLen returns the length of a prefix of s that has only ASCII and the
// usual characters of three bytes, and so is valid UTF-8.
func commonPrefixLen(s string) (i int) {
	for i+wordSize <= len(s) {
		switch w := loadWord(s, i); {
		case w&highBits == 0:
			i = skipASCIIBlocks(s, i+wordSize)
		case w&utf8.RuneSelf == 0:
			i += firstMatch(w & highBits)
		case !startsWithThreeBytes(w):
			return i
		case startsWithThreeBytes(w >> 24):
			i += 6
		default:
			i += 3
		}
	}
	return i
}

// skipASCIIBlocks steps from i over each block of four words that is all ASCII.
func skipASCIIBlocks(s string, i int) int {
	const size = 4 * wordSize
	for ; i+size <= len(s); i += size {
		if block := s[i : i+size]; (loadWord(block, 0)|loadWord(block, 8)|loadWord(block, 16)|loadWord(block, 24))&highBits != 0 {
			break
		}
	}
	return i
}

// startsWithThreeBytes reports whether w starts with the bytes 1110xxxx 10xxxxxx 10xxxxxx.
// It leaves out the first bytes E0 and ED, after which not all such bytes are valid.
func startsWithThreeBytes(w uint64) bool {
	return w&0xc0c0f0 == 0x8080e0 && byte(w) != 0xe0 && byte(w) != 0xed
}

// A Prefix is a short text in a form that is quick to compare. The zero Prefix matches nothing.
type Prefix struct {
	words, masks [2]uint64
}

// NewPrefix returns the Prefix of text, which is zero if text is empty or longer than [PrefixSize].
func NewPrefix(text string) (p Prefix) {
	if len(text) > PrefixSize {
		return p
	}
	for i := range len(text) {
		shift := i % wordSize * 8
		p.words[i/wordSize] |= uint64(text[i]) << shift
		p.masks[i/wordSize] |= 0xff << shift
	}
	return p
}

// Starts reports whether s, which must have at least [PrefixSize] bytes, starts with p.
func (p *Prefix) Starts(s string) bool {
	b := []byte(s[:PrefixSize]) // the compiler makes no copy
	return p.masks[0] != 0 && binary.LittleEndian.Uint64(b)&p.masks[0] == p.words[0] &&
		binary.LittleEndian.Uint64(b[wordSize:])&p.masks[1] == p.words[1]
}

// PrefixSize is the length of the longest [Prefix].
const PrefixSize = 2 * wordSize

// BlockSize is how many bytes [Marks] looks at.
const BlockSize = 64

// Marks returns a bit for each quote and backslash among the first [BlockSize] bytes of s, the
// first byte's lowest. Where escapes are dense, that is far quicker than a search for each.
func Marks(s string) (marks uint64) {
	if len(s) < BlockSize {
		i := 0
		for ; i+wordSize <= len(s); i += wordSize {
			marks |= marksIn(loadWord(s, i)) << i
		}
		for ; i < len(s); i++ {
			marks |= marksIn(uint64(s[i])) << i
		}
		return marks
	}
	s = s[:BlockSize]
	return marksIn(loadWord(s, 0)) | marksIn(loadWord(s, 8))<<8 | marksIn(loadWord(s, 16))<<16 | marksIn(loadWord(s, 24))<<24 |
		marksIn(loadWord(s, 32))<<32 | marksIn(loadWord(s, 40))<<40 | marksIn(loadWord(s, 48))<<48 | marksIn(loadWord(s, 56))<<56
}

// marksIn is [Marks] for one word.
func marksIn(w uint64) uint64 {
	const gather = 0x0002040810204081 // a product with it has all the high bits in its top byte
	// To add 127 to seven bits sets the high bit unless they are zero, and never carries.
	low := w &^ highBits
	others := ((low ^ ones*'"') + ones*127) & ((low ^ ones*'\\') + ones*127)
	return (highBits &^ (others | w)) * gather >> 56
}
