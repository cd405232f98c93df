package prose

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/jsontree"
)

// The kinds of [Edit].
const (
	EditBOM            = "bom"
	EditFence          = "fence"
	EditProse          = "prose"
	EditThink          = "think"
	EditCandidates     = "candidates"
	EditSurplusBracket = "surplus_bracket"
	EditTrailingComma  = "trailing_comma"
	EditComment        = "comment"
	EditSingleQuote    = "single_quote"
	EditCurlyQuote     = "curly_quote"
	EditEscapedQuote   = "escaped_quote"
	EditUnquotedKey    = "unquoted_key"
	EditPythonLiteral  = "python_literal"
	EditRawNewline     = "raw_newline"
	EditBackslash      = "backslash"
	EditMissingComma   = "missing_comma"
	EditOddSpace       = "odd_space"
	EditFullWidth      = "full_width"
	EditDoubledBrace   = "doubled_brace"
)

// Edit is a repair to the text of a reply.
type Edit struct {
	Kind   string
	Offset int
}

// maxEdits bounds the list of edits; later ones are made but not listed.
const maxEdits = 1 << 18

// An expectation is what may come next. The order matters: a value may start up to
// expectItem, and a string up to expectKey.
type expectation uint8

const (
	expectValue expectation = iota
	expectItem              // a value or ]
	expectKey               // a key or }
	expectColon
	expectComma   // or the closing bracket
	expectBrace   // the second } of an object that opened with {{
	expectNothing // the value is whole
)

// A Repairer rewrites one value as compact, valid JSON, making only repairs that
// have one reading. It takes the text as it arrives, and looks only a short way ahead.
//
// Its output always ends where a reader can pause: after a whole token, or
// inside a string value but outside any escape or character. A key comes with
// its colon, and a comma with the token after it.
//
// Its methods that read text return true to go on. They return false if they need
// more text, or if they failed, in which case they have set err.
type Repairer struct {
	// Edits lists the repairs so far.
	Edits []Edit

	strict     bool // make no repair
	final      bool // no more text will come
	maxDepth   int
	start      int // offset of the value in the text
	pos        int
	expect     expectation
	open       []byte // the brackets not yet closed
	comma      int    // offset of a comma that has been read but not written, or 0
	quote      rune   // what ends the string being read, or 0
	commentEnd string // what ends the comment being read, or ""
	wordEnd    int    // how far a word that may go on has been scanned
	err        *Error

	str          stringState // of the string being read, or the last one
	keyIsBare    bool        // the last key had no quotes
	valueEnd     int         // offset after the last value
	oddSpaceEnd  int         // offset after the last odd space, so that a run is one edit
	missingComma int         // offset of a key that had no comma, until its colon; or 0
	commentStart int         // offset of the last comment
	omission     int         // offset of a comment that stands for items unless one follows, or 0
	doubled      []int       // the depths in open of the second braces of {{

	// With the whole text at hand, a valid string whose backslashes have two readings
	// is copied rather than refused. twoReadings is about the first such string.
	hasWholeText bool
	twoReadings  *Error
	// unlikely is the offset of the first escape that has an [UnlikelyReading], or 0.
	unlikely int

	out   strings.Builder
	ready int // how much of out may be shown, since it ends at a place to pause

	// The evidence so far that the text is JSON, and not brackets in a sentence.
	sawPunctuation bool // a comma, a colon, or a quote other than an apostrophe
	sawKey         bool // a key with its colon
	sawScalar      bool // a scalar value
}

// NewRepairer returns a Repairer for the value at offset start. A strict one makes
// no repair, and so serves to say why a value is not clean.
func NewRepairer(start, maxDepth int, strict bool) *Repairer {
	return &Repairer{start: start, pos: start, maxDepth: maxDepth, strict: strict}
}

// newWholeRepairer returns a Repairer that is given all its text at once. It leaves
// a string that looks damaged as it is, so its output must go through [CheckStrings].
func newWholeRepairer(start, maxDepth int) *Repairer {
	return &Repairer{start: start, pos: start, maxDepth: maxDepth, hasWholeText: true}
}

// JSON returns the output so far.
func (rp *Repairer) JSON() string { return rp.out.String()[:rp.ready] }

// kind returns the kind of the value, of which something must have been written.
func (rp *Repairer) kind() jsontree.Kind { return jsontree.KindOf(rp.out.String()[0]) }

// End returns the offset after what has been read.
func (rp *Repairer) End() int { return rp.pos }

// Advance reads on in text, which starts with the text of every earlier call.
// final says that no more will come. It reports whether the value is whole.
func (rp *Repairer) Advance(text string, final bool) (whole bool, err *Error) {
	rp.final = final
	if rp.out.Cap() == 0 {
		rp.out.Grow(min(len(text)-rp.pos, 64))
	}
	for rp.err == nil && rp.expect != expectNothing && rp.pos < len(text) {
		waits := rp.canCopyRun() && rp.copyRun(text)
		if waits || !rp.step(text, final) {
			break
		}
	}
	if final && rp.err == nil && rp.expect != expectNothing {
		rp.err = &Error{Fault: Truncated, Offset: len(text), Reason: "the reply ends before its JSON value does"}
		if rp.quote != 0 {
			rp.err.Offset = rp.str.opener
			rp.err.Reason += ": no quote closes the string that begins"
		}
	}
	return rp.expect == expectNothing, rp.err
}

// step reads one token, or more of the string or the comment that is open.
func (rp *Repairer) step(text string, final bool) bool {
	if rp.quote != 0 {
		return rp.stringContent(text)
	}
	if rp.commentEnd != "" {
		return rp.commentContent(text)
	}
	switch c := text[rp.pos]; {
	case c == '"' && rp.expect <= expectKey:
		return rp.openString('"', 1)
	case c == ':' && rp.expect == expectColon, c == ',' && rp.expect == expectComma:
		rp.separator(1)
	case c == ' ' || c == '\n' || c == '\t' || c == '\r':
		rp.pos = jsontree.SkipSpace(text, rp.pos)
	case jsontree.IsOpeningBracket(c) && rp.expect <= expectItem:
		return rp.openBracket(c)
	case c == '{' && !rp.strict && rp.followsOpeningBrace(text):
		return rp.doubleBrace()
	case jsontree.IsClosingBracket(c):
		return rp.closeBracket(c)
	case c == '/' || c == '#':
		return rp.openComment(text)
	case c >= utf8.RuneSelf:
		return rp.nonASCII(text, final)
	case rp.expect > expectKey:
		return rp.missingSeparator(text)
	case c == '\'':
		return rp.openOtherQuote(text, final)
	default:
		return rp.word(text, final)
	}
	return true
}

// separator passes over the colon or the comma that is expected.
func (rp *Repairer) separator(size int) {
	if rp.expect == expectColon {
		rp.out.WriteByte(':')
		rp.ready, rp.expect, rp.sawKey, rp.missingComma = rp.out.Len(), expectValue, true, 0
	} else {
		rp.comma, rp.expect = rp.pos, rp.expectedChild()
	}
	rp.pos, rp.sawPunctuation = rp.pos+size, true
}

// nonASCII reads a token that starts outside ASCII: an odd space, a full-width colon or
// comma as in {"a"：1，"b"：2}, a curly quote, or a bare key.
func (rp *Repairer) nonASCII(text string, final bool) bool {
	if !utf8.FullRuneInString(text[rp.pos:]) {
		return false
	}
	r, size := utf8.DecodeRuneInString(text[rp.pos:])
	mayRepair := !rp.strict && len(rp.open) > 0
	isSeparator := (r == '：' && rp.expect == expectColon) || (r == '，' && rp.expect == expectComma)
	switch {
	case mayRepair && isOddSpace(r):
		if rp.pos != rp.oddSpaceEnd {
			rp.edit(EditOddSpace, rp.pos)
		}
		rp.pos += size
		rp.oddSpaceEnd = rp.pos
	case mayRepair && isSeparator:
		rp.edit(EditFullWidth, rp.pos)
		rp.separator(size)
	case rp.expect > expectKey:
		return rp.missingSeparator(text)
	default:
		return rp.openOtherQuote(text, final)
	}
	return true
}

// isOddSpace reports whether r is one of Unicode's spaces, a character of no width, or the
// ▁ that a SentencePiece tokenizer has for a space.
func isOddSpace(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("\u200b\u200c\u200d\u200e\u200f\u2060\ufeff▁", r)
}

// missingSeparator handles a token where a comma, a colon or a closing bracket is due. It
// supplies the comma before a key on a new line, and otherwise says what is wrong:
//
//	{"name": "Ada"
//	 "age": 36}
//
// A bare word counts as a key only if the last key was bare too. An item of a list gets
// no comma, since two strings on two lines may be meant as one.
func (rp *Repairer) missingSeparator(text string) bool {
	if rp.expect != expectComma {
		return rp.unexpected()
	}
	r, _ := utf8.DecodeRuneInString(text[rp.pos:])
	quoted := closingQuote(r) != 0
	onNewLine := strings.ContainsAny(text[rp.valueEnd:rp.pos], "\r\n")
	startsKey := rp.expectedChild() == expectKey && (quoted || (rp.keyIsBare && unicode.IsLetter(r)))
	if !rp.strict && onNewLine && startsKey {
		rp.edit(EditMissingComma, rp.pos)
		rp.comma, rp.missingComma, rp.expect = rp.pos, rp.pos, expectKey
		return true
	}
	// Text right after a string, as in "say "hi"", suggests a quote that was not escaped.
	// It does not if it looks like the next value or a faulty separator.
	followsString := rp.str.end == rp.valueEnd && !onNewLine
	startsValue := rp.pos > rp.valueEnd && (quoted || r == '{' || r == '[')
	isSeparator := strings.ContainsRune(":;，", r) || isOddSpace(r)
	if !followsString || startsValue || isSeparator {
		return rp.unexpected()
	}
	return rp.failAfterString(text)
}

// expectedChild returns what the innermost open container holds: keys or items.
func (rp *Repairer) expectedChild() expectation {
	if rp.open[len(rp.open)-1] == '{' {
		return expectKey
	}
	return expectItem
}

func (rp *Repairer) openBracket(c byte) bool {
	if len(rp.open) >= rp.maxDepth {
		rp.err = &Error{Fault: OverLimit, Offset: rp.pos, Reason: TooDeep(rp.maxDepth)}
		return false
	}
	rp.writeComma()
	rp.out.WriteByte(c)
	rp.open = append(rp.open, c)
	rp.pos, rp.ready, rp.expect = rp.pos+1, rp.out.Len(), rp.expectedChild()
	return true
}

// followsOpeningBrace reports whether the position is right after the { of an object.
func (rp *Repairer) followsOpeningBrace(text string) bool {
	return rp.expect == expectKey && rp.comma == 0 && text[rp.pos-1] == '{'
}

// doubleBrace reads the second brace of {{"a": 1}}, which a model copies from a prompt
// that was written as a format string.
func (rp *Repairer) doubleBrace() bool {
	if len(rp.open) >= rp.maxDepth {
		rp.err = &Error{Fault: OverLimit, Offset: rp.pos, Reason: TooDeep(rp.maxDepth)}
		return false
	}
	rp.edit(EditDoubledBrace, rp.pos)
	rp.open = append(rp.open, '{')
	rp.doubled = append(rp.doubled, len(rp.open))
	rp.pos++
	return true
}

// TooDeep is the reason for refusing a value that is nested too deeply.
func TooDeep(maxDepth int) string {
	return fmt.Sprintf("the value is nested deeper than the limit of %d levels (MaxDepth)", maxDepth)
}

// closeBracket ends the innermost container, and drops a trailing comma, as in [1, 2,].
func (rp *Repairer) closeBracket(c byte) bool {
	if rp.expect == expectValue || rp.expect == expectColon || c != jsontree.ClosingBracket(rp.open[len(rp.open)-1]) {
		return rp.unexpected()
	}
	if rp.omission != 0 {
		return rp.failAt(rp.omission, omittedItems)
	}
	if rp.comma != 0 {
		if rp.strict {
			rp.pos = rp.comma
			return rp.fail("trailing comma")
		}
		rp.edit(EditTrailingComma, rp.comma)
		rp.comma = 0
	}
	depth := len(rp.open)
	rp.open = rp.open[:depth-1]
	rp.pos++
	if last := len(rp.doubled) - 1; last >= 0 && rp.doubled[last] == depth {
		rp.doubled, rp.expect = rp.doubled[:last], expectBrace
		return true
	}
	rp.out.WriteByte(c)
	rp.endValue()
	return true
}

// writeComma writes the comma that was held back, if any. It is called before every key
// and value, which also shows that the last comment did not stand for the end of a list.
func (rp *Repairer) writeComma() {
	rp.omission = 0
	if rp.comma != 0 {
		rp.out.WriteByte(',')
		rp.comma = 0
	}
}

// endValue records that a value ends at the position.
func (rp *Repairer) endValue() {
	rp.ready, rp.expect, rp.valueEnd = rp.out.Len(), expectComma, rp.pos
	if len(rp.open) == 0 {
		rp.expect = expectNothing
	}
}

// word reads a number, a bare key, or a literal, which may be Python's True, False or None.
func (rp *Repairer) word(text string, final bool) bool {
	if rp.expect == expectKey {
		return rp.bareKey(text)
	}
	rp.wordEnd = jsontree.WordEnd(text, max(rp.pos, rp.wordEnd))
	word := text[rp.pos:rp.wordEnd]
	if rp.wordEnd == len(text) && (!final || len(rp.open) > 0) && mayGrow(word) {
		return false
	}
	switch word {
	case "true", "false", "null":
	case "True", "False", "None":
		if rp.strict {
			return rp.unexpected()
		}
		rp.edit(EditPythonLiteral, rp.pos)
		word = literals[slices.Index(literals, word)-len(literals)/2]
	default:
		if first := ascii.At(word, 0); first != '-' && !ascii.IsDigit(first) {
			return rp.unexpected()
		}
		if jsontree.NumberEnd(word, 0) != len(word) {
			return rp.fail("invalid number")
		}
	}
	rp.writeComma()
	rp.out.WriteString(word)
	rp.pos, rp.sawScalar = rp.wordEnd, true
	rp.endValue()
	return true
}

// literals are the words that stand for a value, in JSON and then, in the same order, in Python.
var literals = []string{"true", "false", "null", "True", "False", "None"}

// mayGrow reports whether more text could make word a number or a literal.
func mayGrow(word string) bool {
	if word[0] == '-' || ascii.IsDigit(word[0]) {
		return true
	}
	return slices.ContainsFunc(literals, func(literal string) bool { return strings.HasPrefix(literal, word) })
}

// bareKey reads a key with no quotes, as in {name: "Ada"}. It may be in any script, and
// may hold hyphens and digits after its first character.
func (rp *Repairer) bareKey(text string) bool {
	if rp.strict {
		return rp.unexpected()
	}
	for rp.wordEnd = max(rp.pos, rp.wordEnd); ; {
		if !utf8.FullRuneInString(text[rp.wordEnd:]) {
			return false
		}
		r, size := utf8.DecodeRuneInString(text[rp.wordEnd:])
		mayStart := r == '_' || r == '$' || unicode.IsLetter(r)
		mayContinue := rp.wordEnd > rp.pos && (r == '-' || unicode.IsDigit(r) || unicode.IsMark(r))
		if !mayStart && !mayContinue {
			break
		}
		rp.wordEnd += size
	}
	if rp.wordEnd == rp.pos {
		return rp.unexpected()
	}
	rp.edit(EditUnquotedKey, rp.pos)
	rp.writeComma()
	rp.out.WriteByte('"')
	rp.out.WriteString(text[rp.pos:rp.wordEnd])
	rp.out.WriteByte('"')
	rp.keyIsBare = true
	rp.pos, rp.expect = rp.wordEnd, expectColon
	return true
}

func (rp *Repairer) edit(kind string, offset int) {
	if len(rp.Edits) < maxEdits {
		if len(rp.Edits) == cap(rp.Edits) {
			rp.Edits = slices.Grow(rp.Edits, len(rp.Edits)) // appending would add only a quarter
		}
		rp.Edits = append(rp.Edits, Edit{kind, offset})
	}
}

// unexpected fails with what should have come at the position.
func (rp *Repairer) unexpected() bool {
	if rp.missingComma != 0 { // what followed the supplied comma was not a key after all
		return rp.failAt(rp.missingComma, "expected `,` or `}`")
	}
	switch rp.expect {
	case expectBrace:
		return rp.fail("expected a second `}`, as the object opens with `{{`")
	case expectKey:
		return rp.fail("expected a key in double quotes")
	case expectColon:
		return rp.fail("expected `:`")
	case expectComma:
		return rp.fail("expected `,` or `" + string(jsontree.ClosingBracket(rp.open[len(rp.open)-1])) + "`")
	}
	return rp.fail("expected a value")
}

func (rp *Repairer) fail(reason string) bool { return rp.failAt(rp.pos, reason) }

func (rp *Repairer) failAt(offset int, reason string) bool {
	rp.err = &Error{Fault: Malformed, Offset: offset, Reason: reason}
	return false
}
