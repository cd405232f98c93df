package prose

import (
	"cmp"
	"math"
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
	found := scanEscapes(json)
	var unlikely *Error
	if found.mayBeLiteral {
		rp := newWholeRepairer(0, math.MaxInt)
		if _, err := rp.Advance(json, true); err != nil {
			return err
		}
		if len(rp.Edits) > 0 {
			return &Error{Fault: Malformed, Offset: rp.Edits[0].Offset, Reason: singleBackslash}
		}
		if rp.twoReadings != nil {
			return rp.twoReadings
		}
		if rp.unlikely != 0 {
			unlikely = &Error{Fault: Malformed, Damage: UnlikelyReading, Offset: rp.unlikely, Reason: singleBackslash}
		}
	}
	return cmp.Or(findDamage(json, found), unlikely)
}

// escapes says which escapes of a text call for a closer look.
type escapes struct {
	mayBeLiteral bool // a backslash may stand for itself
	mayBeTag     bool // a \u escape may spell the < of a tag
	isControl    bool // a \u escape spells a control character that is rare in text
}

// scanEscapes takes a quick look at each escape of valid JSON.
func scanEscapes(json string) (found escapes) {
	for i := 0; ; i += 2 {
		next := strings.IndexByte(json[i:], '\\')
		if next < 0 {
			return found
		}
		i += next
		switch letter := json[i+1]; letter {
		case 'u':
			found.mayBeTag = found.mayBeTag || json[i+4] == '3'
			found.isControl = found.isControl || isRareControl(json[i:])
		case 'b', 'f', 'n', 'r', 't':
			found.mayBeLiteral = found.mayBeLiteral || mayBeLiteral(json[:i], letter, json[i+2:])
		}
	}
}

// findDamage returns the error for the first string of valid JSON that holds
// call markup or a stray control code, or that its key shows to be a path.
func findDamage(json string, found escapes) *Error {
	hasTags := (found.mayBeTag || strings.IndexByte(json, '<') >= 0) && mayHaveTags(json)
	if !hasTags && !found.isControl && !found.mayBeLiteral {
		return nil
	}
	key := ""
	for i := 0; i < len(json); i++ {
		if json[i] != '"' {
			continue
		}
		end, _ := jsontree.QuoteEnd(json, i+1)
		content := json[i+1 : end]
		if hasTags && hasCallMarkup(content, key) {
			return &Error{Fault: Malformed, Damage: CallMarkup, Offset: i, Reason: markupInString}
		}
		if found.isControl {
			if code := strayControl(content); code >= 0 {
				return &Error{Fault: Malformed, Damage: ControlCode, Offset: i + 1 + code, Reason: controlReason(content[code:])}
			}
		}
		if startsAsPath(content) && namesPath(key) {
			return &Error{Fault: Malformed, Damage: TwoReadings, Offset: i + len(`"C:`), Reason: singleBackslash}
		}
		if ascii.At(json, jsontree.SkipSpace(json, end+1)) == ':' {
			key = content
		}
		i = end
	}
	return nil
}
