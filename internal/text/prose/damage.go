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
	keys := keyScanner{json: json}
	for pos, angle := 0, -1; ; {
		if angle < pos {
			angle = indexFrom(json, pos, '<')
		}
		first := indexFrom(json[:angle], pos, '\\') // the first mark of the next string that has one
		if first == len(json) {
			return damage, needsRepairer
		}
		found, end := scanEscapes(json, first)
		found.mayHaveTag = found.mayHaveTag || angle < end
		if pos = end + 1; found == (signs{}) {
			continue
		}
		start := strings.LastIndexByte(json[:first], '"')
		needsRepairer = needsRepairer || (found.mayBeLiteral && hasSecondReading(json[start+1:pos]))
		if damage == nil {
			damage = findDamage(json[start+1:end], start, keys.keyBefore(start, end), found)
		}
	}
}

// indexFrom returns the index of the first c in s from i on, or len(s).
func indexFrom(s string, i int, c byte) int {
	if n := strings.IndexByte(s[i:], c); n >= 0 {
		return i + n
	}
	return len(s)
}

// signs says what in a string calls for a closer look.
type signs struct {
	mayBeLiteral bool // a backslash may stand for itself
	mayHaveTag   bool // there is a <, or a \u escape that may spell one
	hasControl   bool // a \u escape spells a control character that is rare in text
}

// scanEscapes takes a quick look at each escape of a string from i on. It also
// returns the index of the closing quote.
func scanEscapes(json string, i int) (found signs, end int) {
	for ; i < len(json); i += jsontree.BlockSize {
		// No mark follows a closing quote, so two that start a run are \" or \\, which say nothing.
		marks := jsontree.Marks(json[i:])
		pairs := marks & (marks >> 1) &^ (marks << 1)
		for marks &^= pairs | pairs<<1; marks != 0; {
			offset := bits.TrailingZeros64(marks)
			at := i + offset
			if json[at] == '"' {
				return found, at
			}
			marks &^= 3 << (offset & 63) // the second byte of an escape may be a mark too
			if offset == jsontree.BlockSize-1 {
				i++
			}
			switch escape := json[at : at+3]; {
			case escape[1] == 'u':
				if escape[2] == '0' {
					found.noteCode(json[at:])
				}
			case (ascii.IsLetter(escape[1]) && ascii.IsLetter(escape[2])) || escape[1] == 'b':
				found.mayBeLiteral = found.mayBeLiteral || mayBeLiteral(json[:at], escape[1], json[at+2:])
			}
		}
	}
	return found, len(json)
}

// noteCode records the signs of the \u escape that starts s.
func (found *signs) noteCode(s string) {
	if strings.HasPrefix(s, `\u003`) {
		found.mayHaveTag = true
	} else if isRareControl(s) {
		found.hasControl = true
	}
}

// hasSecondReading reports whether the content of a string, with its closing quote, has an
// escape that a Repairer would take for a literal backslash, or be unsure of.
func hasSecondReading(s string) bool {
	for i := indexFrom(s, 0, '\\'); i < len(s); i = indexFrom(s, i+2, '\\') {
		if !isControlLetter(s[i+1]) || !mayBeLiteral(s[:i], s[i+1], s[i+2:]) {
			continue
		}
		if use := controlUse(s[:i], s[i:], '"'); use == useLiteral || use == useUnclear || use == useUnknown {
			return true
		}
	}
	return false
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
// code, or that its key shows to be a path. Its opening quote is at offset.
func findDamage(content string, offset int, key string, found signs) *Error {
	if found.mayHaveTag && hasCallMarkup(content, key) {
		return &Error{Fault: Malformed, Damage: CallMarkup, Offset: offset, Reason: markupInString}
	}
	if found.hasControl {
		if code := strayControl(content); code >= 0 {
			return &Error{Fault: Malformed, Damage: ControlCode, Offset: offset + 1 + code, Reason: controlReason(content[code:])}
		}
	}
	if startsAsPath(content) && namesPath(key) {
		return &Error{Fault: Malformed, Damage: TwoReadings, Offset: offset + len(`"C:`), Reason: singleBackslash}
	}
	return nil
}

// A keyScanner finds the keys of strings in valid JSON, from first to last.
type keyScanner struct {
	json string
	pos  int    // how far it has read, which is never inside a string
	key  string // the last key before pos, as it is written
}

// keyBefore returns the last key before the string whose quotes are at start and end.
func (k *keyScanner) keyBefore(start, end int) string {
	for k.pos < start {
		if k.json[k.pos] != '"' {
			k.pos++
			continue
		}
		closer, _ := jsontree.QuoteEnd(k.json, k.pos+1)
		k.pass(k.pos, closer)
	}
	key := k.key
	k.pass(start, end)
	return key
}

// pass steps over the string whose quotes are at start and end.
func (k *keyScanner) pass(start, end int) {
	if k.pos = jsontree.SkipSpace(k.json, end+1); ascii.At(k.json, k.pos) == ':' {
		k.key = k.json[start+1 : end]
	}
}
