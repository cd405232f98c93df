package jsontree

import (
	"iter"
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
	return ((w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) &^ w & highBits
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

// blockSize is how many bytes one word can have a bit for.
const blockSize = 64

// specialsIn returns a bit for each special byte in the block that starts s, and perhaps for
// some other bytes.
func specialsIn(s string) (found uint64) {
	const gather = 0x0002040810204081 // a product with it has all the high bits in its top byte
	i := 0
	for ; i < blockSize && i+wordSize <= len(s); i += wordSize {
		found |= matchSpecial(loadWord(s, i)) * gather >> 56 << (i & 63)
	}
	return found | ^uint64(0)<<i // the last few bytes are left to the caller
}

// Escapes yields the index of each escape from i on in a valid string, and then that of its
// closing quote. Where escapes are dense, it is far quicker than a search for each.
func Escapes(s string, i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		next := i // the bytes before it belong to an escape that has been yielded
		for ; i < len(s); i += blockSize {
			for found := specialsIn(s[i:]); found != 0; found &= found - 1 {
				at := i + bits.TrailingZeros64(found)
				if at < next || (s[at] != '\\' && s[at] != '"') {
					continue
				}
				if next = at + 2; !yield(at) || s[at] == '"' {
					return
				}
			}
		}
	}
}
