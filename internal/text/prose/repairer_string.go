package prose

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/jsontree"
)

// The reasons for refusing a backslash.
const (
	invalidEscape   = "invalid escape in a string (write a backslash as `\\\\`)"
	singleBackslash = "a single backslash in a string starts an escape (write a backslash as `\\\\`)"
)

// stringState is what a Repairer knows of one string.
type stringState struct {
	// The offsets in the text of the opening quote, the content, the closing quote,
	// and what follows that.
	opener, content, closer, end int
	// runEnd is the offset at which copyRun left the string open, or 0.
	runEnd int

	literal  int  // offset of the first backslash that stands for itself, or 0
	doubtful bool // an escape has come that has two readings if literal is set
	inTable  bool // TeX's \begin has come, after which \\ may end a row

	// unclear is the offset of the first escape that may as well start a TeX command or
	// a file's name, or 0. plain has a bit for the letter of each ordinary escape so far.
	unclear int
	plain   uint32

	quotationEnd int  // offset after the last straight quote that closeQuotation kept
	lookedAhead  bool // keepTwoReadings has read the string to its end
}

// noteControl records the use of the escape of letter at offset. At its end, a string with
// an unclear \n is refused unless it has an ordinary \n too, which shows that it has lines.
// The same holds for \t.
func (s *stringState) noteControl(offset int, letter byte, use backslashUse) {
	switch use {
	case useUnclear:
		s.unclear = cmp.Or(s.unclear, offset)
	case useEscape, useDoubtful:
		s.plain |= letterBit(letter)
	}
}

func letterBit(letter byte) uint32 { return 1 << (letter % 32) }

// openString passes over an opening quote of size bytes. The string ends at closer.
func (rp *Repairer) openString(closer rune, size int) bool {
	rp.writeComma()
	rp.out.WriteByte('"')
	rp.str = stringState{opener: rp.pos, content: rp.pos + size}
	rp.pos, rp.quote = rp.pos+size, closer
	rp.sawPunctuation = rp.sawPunctuation || closer != '\'' // an apostrophe proves nothing
	rp.releaseString()
	return true
}

// releaseString lets [Repairer.JSON] show the string so far, unless it is a key, which
// waits for its colon.
func (rp *Repairer) releaseString() {
	if rp.expect != expectKey {
		rp.ready = rp.out.Len()
	}
}

// stringContent copies the content that needs no change, and then handles the character
// that stopped the copy. A raw line break or tab is escaped, and so is a double quote in
// a string that has other quotes.
func (rp *Repairer) stringContent(text string) bool {
	end := rp.pos
	if rp.quote == '"' {
		end = unescapedEnd(text, rp.pos)
	} else {
		for end < len(text) && plainInAnyQuotes[text[end]] {
			end++
		}
	}
	rp.writeRun(text, rp.pos, end)
	rp.pos = end
	rp.releaseString()
	if !utf8.FullRuneInString(text[end:]) {
		return false
	}
	r, size := utf8.DecodeRuneInString(text[end:])
	switch {
	case r == rp.quote && rp.mayCloseQuotation(text):
		return rp.closeQuotation(text)
	case r == rp.quote:
		return rp.closeString(text, size)
	case r == '\\':
		return rp.stringEscape(text)
	case r == utf8.RuneError && size == 1:
		return rp.fail("invalid UTF-8 in a string")
	case closingQuote(r) == rp.quote:
		// Either a quotation inside the string, or the string lost its end.
		return rp.fail("a string in curly quotes opens again before it closes")
	case r == '"':
		rp.out.WriteString(`\"`)
	case r >= ' ':
		rp.out.WriteString(text[end : end+size])
	case rp.strict || (r != '\n' && r != '\r' && r != '\t'):
		return rp.fail("unescaped control character in a string")
	case !wordHasEnded(text, end+1): // writeControl needs the next word
		return false
	default:
		rp.edit(EditRawNewline, end)
		rp.writeControl(text)
	}
	rp.pos += size
	rp.releaseString()
	return true
}

// writeControl escapes the raw control character at the position. A tab before "imes" is
// written as \u0009, since [CheckStrings] would take \times for TeX.
func (rp *Repairer) writeControl(text string) {
	escaped := jsontree.Escape(text[rp.pos])
	if mayBeLiteral(text[rp.str.content:rp.pos], escaped[1], text[rp.pos+1:]) {
		escaped = jsontree.UnicodeEscape(text[rp.pos])
	}
	rp.out.WriteString(escaped)
}

// stringEscape handles the backslash at the position. \' is read as an apostrophe.
func (rp *Repairer) stringEscape(text string) bool {
	rest := text[rp.pos:]
	_, size := jsontree.ReadEscape(rest)
	switch {
	case size == jsontree.EscapeTruncated:
		return false
	case size == jsontree.EscapeLoneSurrogate:
		return rp.fail("half of a surrogate pair in a string")
	case rp.strict && size == jsontree.EscapeInvalid:
		return rp.fail(invalidEscape)
	case rp.strict:
		rp.out.WriteString(rest[:size])
	case rest[1] == '\'':
		rp.edit(EditEscapedQuote, rp.pos)
		rp.out.WriteByte('\'')
		size = 2
	case rp.keepTwoReadings(text):
		return true
	default:
		return rp.backslash(text, size)
	}
	rp.pos += size
	rp.releaseString()
	return true
}

// isControlLetter reports whether a backslash and c spell a control character.
func isControlLetter(c byte) bool { return strings.IndexByte("bfnrt", c) >= 0 }

// keepTwoReadings copies the rest of the string as it was written, if the string is valid
// JSON and its backslashes have two readings, as in "\frac{1}{2}\nand". It reports whether
// it did. The model can then be asked whether it meant the string so.
//
// Output cannot be taken back, so at the first backslash that may stand for itself a second
// Repairer reads the whole string. That is possible only with the whole text at hand.
func (rp *Repairer) keepTwoReadings(text string) bool {
	s, letter := &rp.str, text[rp.pos+1]
	if !rp.hasWholeText || s.lookedAhead || rp.quote != '"' || !isControlLetter(letter) {
		return false
	}
	if !mayBeLiteral(text[s.content:rp.pos], letter, text[rp.pos+2:]) {
		return false
	}
	s.lookedAhead = true
	end, _ := jsontree.StringEnd(text, s.content)
	if ascii.At(text, end) != '"' {
		return false
	}
	_, err := NewRepairer(s.opener, 0, false).Advance(text, true)
	if err == nil {
		return false
	}
	rp.twoReadings = cmp.Or(rp.twoReadings, err)
	rp.out.WriteString(text[rp.pos:end])
	rp.pos = end
	return true
}

// backslash keeps the backslash at the position as a character, or copies the escape that
// it starts. size is what [jsontree.ReadEscape] gives for it. Once one backslash has been
// kept, a doubtful escape before or after it makes the string ambiguous.
func (rp *Repairer) backslash(text string, size int) bool {
	s := &rp.str
	before, rest := text[s.content:rp.pos], text[rp.pos:]
	use := useEscape
	switch {
	case size == jsontree.EscapeInvalid:
		use = invalidEscapeUse(rest)
	case rest[1] == '\\':
		use, size = pairUse(before, rest, s.inTable)
	case isControlLetter(rest[1]):
		use = controlUse(before, rest, rp.quote)
		s.noteControl(rp.pos, rest[1], use)
	}
	isEither := use == useEither || use == useUnclear
	switch {
	case use == useUnknown:
		return false
	case use == useForeign:
		return rp.refuseString(rp.pos, invalidEscape)
	case use == useLiteral && s.literal == 0:
		s.literal = rp.pos
		rp.edit(EditBackslash, rp.pos)
	case use == useDoubtful, use == useUnclear && rest[1] == 'n', isEither && s.literal == 0:
		s.doubtful = true
	}
	switch {
	case s.literal != 0 && s.doubtful:
		if _, size := jsontree.ReadEscape(text[s.literal:]); size > 0 {
			return rp.refuseTwoReadings(s.literal)
		}
		return rp.refuseString(s.literal, invalidEscape)
	case s.literal != 0 && (use == useLiteral || isEither):
		s.inTable = s.inTable || lettersAt(rest, 1) == "begin"
		rp.out.WriteString(`\\`)
		rp.pos++
	case len(rp.Edits) > 0 && isControlLetter(rest[1]) && mayBeLiteral(before, rest[1], rest[2:]):
		// This is an escape. But repairs change the text around it, so that CheckStrings
		// might decide otherwise. The \u form has only one reading.
		rp.out.WriteString(jsontree.UnicodeEscape(jsontree.Unescape(rest[:size])[0]))
		rp.pos += size
	default:
		rp.out.WriteString(rest[:size])
		rp.pos += size
	}
	rp.releaseString()
	return true
}

// closeString passes over a closing quote of size bytes, after the checks that need the
// whole string.
func (rp *Repairer) closeString(text string, size int) bool {
	s := &rp.str
	if !rp.strict {
		if s.literal == 0 && s.unclear != 0 {
			if s.plain&letterBit(text[s.unclear+1]) == 0 {
				return rp.refuseTwoReadings(s.unclear)
			}
			rp.unlikely = cmp.Or(rp.unlikely, s.unclear)
		}
		if i := mixedQuote(text[s.content:rp.pos], rp.quote); i >= 0 {
			return rp.refuseString(s.content+i, "a string opens with one kind of quote and closes with another (use `\"` for both)")
		}
	}
	rp.out.WriteByte('"')
	s.closer, s.end = rp.pos, rp.pos+size
	rp.pos, rp.quote = s.end, 0
	if rp.expect == expectKey {
		rp.expect, rp.keyIsBare = expectColon, false
		return true
	}
	rp.sawScalar = true
	rp.endValue()
	return true
}

// refuseString fails because of what a string holds. A value that fails so counts as a
// scalar, so that the fault is reported and the text is not passed over as prose.
func (rp *Repairer) refuseString(offset int, reason string) bool {
	rp.sawScalar = rp.sawScalar || rp.expect != expectKey
	return rp.failAt(offset, reason)
}

// refuseTwoReadings fails on a valid escape that may as well be a backslash and a letter.
func (rp *Repairer) refuseTwoReadings(offset int) bool {
	rp.refuseString(offset, singleBackslash)
	rp.err.Damage = TwoReadings
	return false
}

// failAfterString fails on text that directly follows a string, and names the likely cause:
//
//	{"a": "one, "b": "two"}    a closing quote is missing
//	{"a": "say "hi" now"}      a quote is not escaped
//	{'a': 'it's'}              the string needs double quotes
func (rp *Repairer) failAfterString(text string) bool {
	s := &rp.str
	content := text[s.content:s.closer]
	trimmed := strings.TrimRight(content, " \t\r\n")
	if strings.HasSuffix(trimmed, ",") || strings.Contains(content[len(trimmed):], "\n") {
		return rp.failAt(s.opener, "a closing quote is missing, or a quote inside a string is not written as `\\\"`. The string begins")
	}
	if text[s.closer] != '"' {
		return rp.failAt(s.closer, "a quote inside a string ends it early (put the string in double quotes)")
	}
	return rp.failAt(s.closer, "a quote inside a string ends it early (write it as `\\\"`)")
}

// plainInAnyQuotes holds the ASCII bytes that need no escape and are not quotes.
var plainInAnyQuotes = func() (plain [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		plain[c] = c != '"' && c != '\'' && c != '\\'
	}
	return plain
}()

// unescapedEnd is [jsontree.StringEnd], but stops at every backslash.
func unescapedEnd(s string, i int) int {
	for {
		if i = jsontree.PlainEnd(s, i); i == len(s) || s[i] < utf8.RuneSelf {
			return i
		}
		for i < len(s) && s[i] >= utf8.RuneSelf {
			_, size := utf8.DecodeRuneInString(s[i:])
			if size == 1 {
				return i
			}
			i += size
		}
	}
}
