package adapter

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A server that counts in UTF-16 may end one event with half of a surrogate
// pair, and start the next with the other half. Between [JSON.Piece] and
// [TextBuilder.Add], a half is the three bytes that UTF-8 would give its number.
const (
	halfSize      = 3
	firstHighHalf = 0xd800
	firstLowHalf  = 0xdc00
	replacement   = string(utf8.RuneError)
)

// Piece is [JSON.Text] for a piece of streamed text. It keeps half of a surrogate
// pair at either end, so its result is only for [Reply.AddText],
// [OpenCall.AddArgs] and [TextBuilder.Add].
func (j JSON) Piece() string {
	const escapeSize = len(`\ud83c`)
	text := j.Text()
	if !j.IsString() || len(j.v.Raw) < escapeSize+len(`""`) {
		return text
	}
	written := j.v.Raw[1 : len(j.v.Raw)-1]
	if rest, ok := strings.CutPrefix(text, replacement); ok {
		text = halfOf(written[:escapeSize], firstLowHalf) + rest
	}
	if rest, ok := strings.CutSuffix(text, replacement); ok {
		text = rest + halfOf(written[len(written)-escapeSize:], firstHighHalf)
	}
	return text
}

// halfOf encodes the half that escape spells, if it is of the kind that starts
// at first. Otherwise it returns U+FFFD.
func halfOf(escape string, first rune) string {
	digits, isEscape := strings.CutPrefix(escape, `\u`)
	n, err := strconv.ParseUint(digits, 16, 16)
	if !isEscape || err != nil || !isHalf(rune(n), first) {
		return replacement
	}
	return string([]byte{0xed, 0x80 | byte(n>>6)&0x3f, 0x80 | byte(n)&0x3f})
}

func isHalf(r, first rune) bool { return r&^0x3ff == first }

// leadingHalf returns the half that s starts with, or 0.
func leadingHalf(s string) rune {
	if len(s) < halfSize || s[0] != 0xed || s[1] < 0xa0 {
		return 0
	}
	return 0xd000 | rune(s[1]&0x3f)<<6 | rune(s[2]&0x3f)
}

// A surrogateJoiner rejoins the surrogate pairs that are split between pieces.
type surrogateJoiner struct {
	high rune // the half that ended the last piece, or 0
}

// next returns the text that piece completes. A half with no partner becomes U+FFFD.
func (j *surrogateJoiner) next(piece string) string {
	if piece == "" {
		return ""
	}
	if low := leadingHalf(piece); isHalf(low, firstLowHalf) {
		piece, j.high = string(utf16.DecodeRune(j.high, low))+piece[halfSize:], 0
	}
	piece = j.flush() + piece
	end := max(len(piece)-halfSize, 0)
	if high := leadingHalf(piece[end:]); isHalf(high, firstHighHalf) {
		piece, j.high = piece[:end], high
	}
	return piece
}

// flush gives up on the half that waits for its partner, if there is one.
func (j *surrogateJoiner) flush() string {
	if j.high == 0 {
		return ""
	}
	j.high = 0
	return replacement
}

// TextBuilder joins the pieces of a streamed text. The zero value is ready for use.
type TextBuilder struct {
	first      string // the text while it is one piece, which need not be copied
	text       strings.Builder
	surrogates surrogateJoiner
}

// Add appends a result of [JSON.Piece], and returns what the text gained.
func (b *TextBuilder) Add(piece string) string {
	piece = b.surrogates.next(piece)
	switch {
	case piece == "":
	case b.String() == "":
		b.first = piece
	default:
		b.text.WriteString(b.first)
		b.text.WriteString(piece)
		b.first = ""
	}
	return piece
}

// String returns the text so far, less a half that waits for its partner.
func (b *TextBuilder) String() string { return cmp.Or(b.first, b.text.String()) }

// flush ends the text, and returns what it gained.
func (b *TextBuilder) flush() string { return b.Add(b.surrogates.flush()) }
