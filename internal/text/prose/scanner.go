package prose

import (
	"strings"
	"unicode/utf8"

	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/jsontree"
)

// An Event is what a scan of the text around values stops at.
type Event uint8

// The events.
const (
	End          Event = iota // the text so far holds nothing more
	Start                     // a value may start at the scan's position
	Discard                   // all that came before was reasoning
	keepScanning              // no event yet; never returned to a caller of the package
)

// A scanner passes over the text around values: sentences, fences, reasoning, and the
// rest of broken values. [Finder] and [StreamFinder] share it.
//
// Its methods take the whole text so far, and final, which says that no more will
// come. Where more text could change a decision, they return [End] without moving,
// and are called again later.
type scanner struct {
	want jsontree.Kind // the kinds that the answer may have
	pos  int

	blockEnd     string // what ends the reasoning or the comment being skipped, or ""
	inReasoning  bool   // the block being skipped is reasoning
	reasoningEnd int    // offset after the last block of reasoning
	inFence      bool

	// A scalar can be the answer only where no words come before it.
	inSentence bool // words or a value have come since the last opening fence or tag
	inLine     bool // words have come on this line, since its last value, fence or tag

	braces, brackets int // opened in prose and not yet closed
	strayCloser      int // offset of the last bracket that closed nothing

	unclosed       int  // brackets that a broken value left open
	inBrokenString bool // the position is inside a string of that value

	// skipped holds the first edit of each kind. It is an array so that a scan does not allocate.
	skipped      [6]Edit
	skippedCount int
}

// wants reports whether the answer may be of one of the kinds.
func (s *scanner) wants(kinds jsontree.Kind) bool { return s.want&kinds != 0 }

// noteSkipped records that text of a kind was passed over, unless some was before.
func (s *scanner) noteSkipped(kind string, offset int) {
	for _, e := range s.skipped[:s.skippedCount] {
		if e.Kind == kind {
			return
		}
	}
	s.skipped[s.skippedCount] = Edit{kind, offset}
	s.skippedCount++
}

// scan moves to the next event.
func (s *scanner) scan(text string, final bool) Event {
	for s.pos < len(text) {
		var event Event
		switch {
		case s.blockEnd != "":
			event = s.skipBlock(text, final)
		case s.unclosed > 0:
			event = s.skipBroken(text, final)
		default:
			event = s.step(text, final)
		}
		if event != keepScanning {
			return event
		}
	}
	return End
}

// lookahead is enough text to tell any marker from a word.
const lookahead = 32

// step passes over one piece of ordinary text, or stops where a value may start.
func (s *scanner) step(text string, final bool) Event {
	rest := text[s.pos:]
	c := rest[0]
	if jsontree.IsOpeningBracket(c) && isQuoteMark(ascii.At(text, s.pos-1)) {
		if len(rest) < 3 && !final {
			return End
		}
		if isQuotedBracket(text, s.pos) {
			s.pos++
			s.skipWords(text)
			return keepScanning
		}
	}
	switch c {
	case '{':
		return Start
	case '\n':
		s.inLine = false
		fallthrough
	case ' ', '\t', '\r':
		s.pos++
		return keepScanning
	case '}', ']':
		s.closeBracket(c)
		return keepScanning
	case '`', '~':
		return s.fence(text, final)
	case '<', '[', triangle:
		if event, ok := s.tag(text, final); ok {
			return event
		}
		if c == '[' && s.mayStartList(text) {
			return Start
		}
	case '/':
		if rest == "/" && !final {
			return End
		}
		if !s.inLine && s.openComment(rest) {
			return keepScanning
		}
	}
	if c >= utf8.RuneSelf && !final && !utf8.FullRuneInString(rest) {
		return End
	}
	if s.pos == 0 && strings.HasPrefix(rest, jsontree.BOM) {
		s.noteSkipped(EditBOM, 0)
		s.pos = len(jsontree.BOM)
		return keepScanning
	}
	if s.startsScalar(text) {
		return Start
	}
	s.skipWords(text)
	return keepScanning
}

// mayStartList reports whether the square bracket at the position may open a list. It
// does not in a terminal's colour code, an index, a checkbox or a subscript.
func (s *scanner) mayStartList(text string) bool {
	const escape = 0x1b
	if ascii.At(text, s.pos-1) == escape || isIndexOrCheckbox(text, s.pos) {
		return false
	}
	return !s.inLine || !isSubscript(text, s.pos)
}

// stopsWords holds the bytes at which step has something to decide in a sentence.
var stopsWords = [256]bool{
	'{': true, '}': true, '[': true, ']': true, '<': true, '`': true, '~': true, '"': true, '\n': true, triangle: true,
}

// skipWords passes over at least one byte as part of a sentence.
func (s *scanner) skipWords(text string) {
	if text[s.pos] == '[' {
		s.brackets++
	}
	s.noteSkipped(EditProse, s.pos)
	s.inSentence, s.inLine = true, true
	end := s.pos + 1
	for end < len(text) && !stopsWords[text[end]] {
		end++
	}
	s.pos = end
}

// closeBracket passes over a closing bracket in prose, and notes one that closes nothing.
func (s *scanner) closeBracket(c byte) {
	switch {
	case c == '}' && s.braces > 0:
		s.braces--
	case c == ']' && s.brackets > 0:
		s.brackets--
	default:
		s.strayCloser = s.pos
		s.noteSkipped(EditSurplusBracket, s.pos)
	}
	s.pos++
}

// startsScalar reports whether a scalar that could be the answer starts at the position.
// No words may come before it. If only scalars are wanted, it is enough that none do on
// its line:
//
//	The total is:
//	42
//
// A string that holds JSON counts anywhere.
func (s *scanner) startsScalar(text string) bool {
	if !s.inSentence || (!s.inLine && !s.wants(jsontree.Array|jsontree.Object)) {
		r, _ := utf8.DecodeRuneInString(text[s.pos:])
		return closingQuote(r) != 0 || strings.ContainsRune("-0123456789tfnTFN", r)
	}
	return holdsJSON(text, s.pos)
}

// holdsJSON reports whether a string such as "{\"a\": 1}" starts at i.
func holdsJSON(text string, i int) bool {
	if text[i] != '"' || ascii.At(text, i-1) == '\\' || !jsontree.IsOpeningBracket(ascii.At(text, i+1)) {
		return false
	}
	head := text[i+1 : min(i+lookahead, len(text))]
	return strings.Contains(head, `\"`) && strings.HasPrefix(strings.TrimLeft(head, `{[ \nrt`), `"`)
}

// openComment reports whether rest starts a comment, and if so starts to skip it. A value
// that is commented out is not a candidate:
//
//	// {"name": "old"}
//	{"name": "new"}
func (s *scanner) openComment(rest string) bool {
	switch {
	case strings.HasPrefix(rest, "//"):
		s.blockEnd = "\n"
	case strings.HasPrefix(rest, "/*"):
		s.blockEnd = "*/"
	default:
		return false
	}
	s.noteSkipped(EditProse, s.pos)
	s.pos, s.inReasoning = s.pos+2, false
	return true
}

// fence passes over a run of backticks or tildes and, if they open a fence, over its
// language, such as "json". Fewer than three backticks are inline code marks.
func (s *scanner) fence(text string, final bool) Event {
	head := text[s.pos:min(s.pos+lookahead, len(text))]
	rest := strings.TrimLeft(head, head[:1])
	marks := len(head) - len(rest)
	language := 0
	if marks >= 3 && !s.inFence && ascii.IsLetter(ascii.At(rest, 0)) {
		language = jsontree.WordEnd(rest, 0)
	}
	switch {
	case language == len(rest) && len(head) < lookahead && !final:
		return End
	case marks < 3 && head[0] == '~':
		s.skipWords(text)
		return keepScanning
	case marks >= 3:
		s.inFence = !s.inFence
		s.inSentence, s.inLine = !s.inFence, false
		if ascii.At(rest, language) == head[0] { // ```true``` has no language
			language = 0
		}
	}
	s.noteSkipped(EditFence, s.pos)
	s.pos += marks + language
	return keepScanning
}

// tag passes over a tag of reasoning, or one such as <answer> or <|im_start|>, after
// which a scalar may stand. ok is false if the text at the position is no such tag, as in
// "a < b".
func (s *scanner) tag(text string, final bool) (_ Event, ok bool) {
	if event, ok := s.reasoningTag(text, final); ok {
		return event, true
	}
	head := text[s.pos:min(s.pos+lookahead, len(text))]
	if head[0] != '<' {
		return End, false
	}
	size := strings.IndexByte(head, '>') + 1
	if size == 0 {
		return End, !final && len(head) < lookahead && !strings.ContainsAny(head, " ,\n{")
	}
	if mentioned, known := isMentionedTag(text, s.pos, s.pos+size, final); mentioned || !known {
		return End, !known
	}
	startsName := ascii.IsLetter(ascii.At(head, 1)) || ascii.At(head, 1) == '|'
	if !startsName || strings.ContainsAny(head[:size], "{[\" ") {
		return End, false
	}
	s.noteSkipped(EditProse, s.pos)
	s.pos, s.inSentence, s.inLine = s.pos+size, false, false
	return keepScanning, true
}

// skipBlock moves to the next byte that may start s.blockEnd, and ends the block if it
// does. Reasoning that only mentions its closing tag goes on.
func (s *scanner) skipBlock(text string, final bool) Event {
	i := strings.IndexByte(text[s.pos:], s.blockEnd[0])
	if i < 0 {
		s.pos = len(text)
		return End
	}
	s.pos += i
	head, dropped := withoutPrefix(text[s.pos:])
	mayGetPrefix := !final && head[0] == '<' && len(head) < lookahead && !strings.Contains(head, ">")
	if len(head) < len(s.blockEnd) || mayGetPrefix {
		return End
	}
	end := s.pos + dropped + len(s.blockEnd)
	switch mentioned, known := isMentionedTag(text, s.pos, end, final); {
	case !strings.EqualFold(head[:len(s.blockEnd)], s.blockEnd), mentioned && s.inReasoning:
		s.pos++
	case !known:
		return End
	default:
		s.pos, s.blockEnd, s.inLine = end, "", false
		if s.inReasoning {
			s.inSentence, s.reasoningEnd = false, end
		}
	}
	return keepScanning
}

// passValue moves past a whole value that ends at end.
func (s *scanner) passValue(end int) { s.pos, s.inSentence, s.inLine = end, true, false }

// isScalarAnswer reports whether the scalar that rp has read, or is reading, may be the
// answer, and is not the first word of a sentence such as "3 cities match". A whole one
// must be followed by the end of the reply, a fence or an end token. If only scalars are
// wanted, the end of its line is enough.
func (s *scanner) isScalarAnswer(text string, rp *Repairer, final bool) bool {
	json := rp.JSON()
	switch {
	case json == "":
		return false
	case holdsJSON(text, rp.start):
		return true
	case rp.expect != expectNothing: // a string that has not ended
		return s.wants(jsontree.String) || strings.HasPrefix(json, `"{`) || strings.HasPrefix(json, `"[`)
	}
	next := jsontree.SkipSpace(text, rp.pos)
	if !s.wants(jsontree.Array|jsontree.Object) && strings.Contains(text[rp.pos:next], "\n") {
		return true
	}
	rest := text[next:]
	return rest == "" || rest[0] == '`' || rest[0] == '~' || isEndToken(rest, final)
}
