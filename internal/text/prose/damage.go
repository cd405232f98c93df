package prose

import (
	"math"
	"math/bits"
	"strings"

	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/jsontree"
)

// CheckStrings looks at the strings of clean JSON, and returns nil if they can be taken as
// they stand. Otherwise there are two cases.
//
// If the error has no [Damage], a string has one likely reading, which is not JSON's, as
// "2 \times 3" has. [Finder.Repair] gives that reading.
//
// If it has, nothing needs repair, and the error is about the first string that looks
// damaged, as "30</parameter>" does.
//
// Text with no backslash and no < costs two quick searches.
func CheckStrings(json string) *Error {
	damage, needsRepairer := scanStrings(json)
	if needsRepairer {
		return checkBackslashes(json, damage)
	}
	return damage
}

// scanStrings visits the strings of valid JSON that have a backslash or a <. It returns the
// error for the first that looks damaged, and whether any has a second reading.
func scanStrings(json string) (damage *Error, needsRepairer bool) {
	s := stringScanner{keyScanner: keyScanner{json: json}}
	for pos, angle := 0, -1; ; {
		if angle < pos {
			angle = indexFrom(json, pos, '<')
		}
		first := indexFrom(json[:angle], pos, '\\')
		if first == len(json) {
			return damage, s.needsRepairer
		}
		s.signs = signs{firstMark: first}
		end := s.scanEscapes()
		for ; angle < end; angle = indexFrom(json, angle+1, '<') {
			s.noteTag(json[angle+1:])
		}
		if s.content != 0 {
			if damage == nil {
				damage = s.findDamage(json[s.content:end])
			}
			s.pass(s.content-1, end)
		}
		pos = end + 1
	}
}

// indexFrom returns the index of the first c in s from i on, or len(s).
func indexFrom(s string, i int, c byte) int {
	if n := strings.IndexByte(s[i:], c); n >= 0 {
		return i + n
	}
	return len(s)
}

// A stringScanner takes a quick look at one string after another.
type stringScanner struct {
	keyScanner
	signs
	needsRepairer bool // some string has a second reading
}

// signs is what is known of the string being scanned.
type signs struct {
	firstMark  int  // the offset of its first backslash or <
	content    int  // the offset after its opening quote, or 0 while nothing calls for a closer look
	mayHaveTag bool // it may have a tag of a call, or one that closes its key
	hasControl bool // a \u escape spells a control character that is rare in text
}

// locate finds the start and the key of the string. Most strings never need them.
func (s *stringScanner) locate() {
	if s.content == 0 {
		s.content = strings.LastIndexByte(s.json[:s.firstMark], '"') + 1
		s.readUpTo(s.content - 1)
	}
}

// scanEscapes notes the signs of each escape of the string, and returns the index of its closing quote.
func (s *stringScanner) scanEscapes() (end int) {
	json := s.json
	for i := s.firstMark; i < len(json); i += jsontree.BlockSize {
		// No mark follows a closing quote, so two that start a run are \" or \\, which say nothing.
		marks := jsontree.Marks(json[i:])
		pairs := marks & (marks >> 1) &^ (marks << 1)
		for marks &^= pairs | pairs<<1; marks != 0; {
			offset := bits.TrailingZeros64(marks)
			at := i + offset
			if json[at] == '"' {
				return at
			}
			marks &^= 3 << (offset & 63) // the second byte of an escape may be a mark too
			if offset == jsontree.BlockSize-1 {
				i++
			}
			switch escape := json[at : at+3]; {
			case escape[1] == 'u':
				if escape[2] == '0' {
					s.noteCode(json[at:])
				}
			case (ascii.IsLetter(escape[1]) && ascii.IsLetter(escape[2])) || escape[1] == 'b':
				if mayBeLiteral(json[:at], escape[1], json[at+2:]) {
					s.noteControlLetter(at)
				}
			}
		}
	}
	return len(json)
}

// noteCode records the signs of the \u escape that starts rest.
func (s *stringScanner) noteCode(rest string) {
	switch code := rest[:codeSize]; {
	case code == `\u003c`, code == `\u003C`:
		s.noteTag(rest[codeSize:])
	case code[4] != '3' && isRareControl(code):
		s.locate()
		s.hasControl = true
	}
}

// noteTag records the signs of a <. rest is the JSON after it.
func (s *stringScanner) noteTag(rest string) {
	s.locate()
	s.mayHaveTag = s.mayHaveTag || mayBeCallMarkup(rest, s.key)
}

// noteControlLetter records whether a Repairer would take the backslash at that offset
// for a literal one, or be unsure of it.
func (s *stringScanner) noteControlLetter(at int) {
	if s.locate(); !s.needsRepairer {
		use := controlUse(s.json[s.content:at], s.json[at:], '"')
		s.needsRepairer = use == useLiteral || use == useUnclear || use == useUnknown
	}
}

// checkBackslashes returns what a Repairer finds in the strings of json. damage is what
// else is wrong with them, which comes before an unlikely reading.
func checkBackslashes(json string, damage *Error) *Error {
	rp := newWholeRepairer(0, math.MaxInt)
	_, err := rp.Advance(json, true)
	switch {
	case err != nil:
		return err
	case len(rp.Edits) > 0:
		return &Error{Fault: Malformed, Offset: rp.Edits[0].Offset, Reason: singleBackslash}
	case rp.twoReadings != nil:
		return rp.twoReadings
	case damage == nil && rp.unlikely != 0:
		return &Error{Fault: Malformed, Damage: UnlikelyReading, Offset: rp.unlikely, Reason: singleBackslash}
	}
	return damage
}

// findDamage returns the error for a string that holds call markup or a stray control
// code, or that its key shows to be a path.
func (s *stringScanner) findDamage(content string) *Error {
	if s.mayHaveTag && hasCallMarkup(content, s.key) {
		return &Error{Fault: Malformed, Damage: CallMarkup, Offset: s.content - 1, Reason: markupInString}
	}
	if s.hasControl {
		if code := strayControl(content); code >= 0 {
			return &Error{Fault: Malformed, Damage: ControlCode, Offset: s.content + code, Reason: controlReason(content[code:])}
		}
	}
	if startsAsPath(content) && namesPath(s.key) {
		return &Error{Fault: Malformed, Damage: TwoReadings, Offset: s.content + len("C:"), Reason: singleBackslash}
	}
	return nil
}

// A keyScanner finds the keys of strings in valid JSON, from first to last.
type keyScanner struct {
	json string
	pos  int    // how far it has read, which is never inside a string
	key  string // the last key before pos, as it is written
}

// readUpTo reads on to the string whose opening quote is at start.
func (k *keyScanner) readUpTo(start int) {
	for k.pos < start {
		if k.json[k.pos] != '"' {
			k.pos++
			continue
		}
		closer, _ := jsontree.QuoteEnd(k.json, k.pos+1)
		k.pass(k.pos, closer)
	}
}

// pass steps over the string whose quotes are at start and end.
func (k *keyScanner) pass(start, end int) {
	if k.pos = jsontree.SkipSpace(k.json, end+1); ascii.At(k.json, k.pos) == ':' {
		k.key = k.json[start+1 : end]
	}
}
