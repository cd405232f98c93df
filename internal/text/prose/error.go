package prose

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/secret"
)

// Fault says why a text is not one JSON value.
type Fault uint8

// The faults.
const (
	Malformed Fault = iota // broken past safe repair
	Missing                // no value at all
	Truncated              // the text ends inside a value or a reasoning block
	Ambiguous              // more than one reading
	OverLimit              // too long or too deep
)

// Damage says why a string of valid JSON may not be what its writer meant.
type Damage uint8

// The kinds of damage.
const (
	NoDamage    Damage = iota
	CallMarkup         // a part of a tool call's markup is left in the string
	ControlCode        // a control code stands where a character was miswritten
	TwoReadings        // a backslash may start an escape, or stand for itself
	// UnlikelyReading is like TwoReadings, but the escape is the likelier one, since the
	// string has other escapes of the same letter.
	UnlikelyReading
)

// Error is a fault at a place in a text.
type Error struct {
	Fault Fault
	// Damage is set if the string at Offset looks damaged. In an error from [CheckStrings]
	// that string is valid JSON, and may be taken as written once the model confirms it.
	Damage Damage
	Offset int
	// Reason says what is wrong, in words for the model.
	Reason string
}

// Describe returns the reason with its line, its column and the text around it.
func (e *Error) Describe(text string) string {
	if e.Fault == Missing || text == "" {
		return e.Reason
	}
	line, column := jsontree.Position(text, min(e.Offset, len(text)))
	return fmt.Sprintf("%s at line %d column %d, near %s", e.Reason, line, column, e.near(text))
}

// Excerpt is Describe for a text whose lines and columns the model has not seen.
func (e *Error) Excerpt(text string) string { return e.Reason + " near " + e.near(text) }

// near returns the text on both sides of the fault, between backticks.
func (e *Error) near(text string) string {
	const window = 20
	offset := min(e.Offset, len(text))
	start := jsontree.RuneStart(text, max(offset-window, 0))
	end := jsontree.RuneStart(text, min(offset+window, len(text)))
	return "`" + visible(secret.Slice(text, start, end)) + "`"
}

// visible returns text as it was written, on one line. What does not print gets
// a mark that cannot be taken for an escape.
func visible(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case r == '\n':
			out.WriteRune('⏎')
		case r == '\t':
			out.WriteRune('⇥')
		case unicode.IsPrint(r):
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, "<%U>", r)
		}
	}
	return out.String()
}
