package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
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

// Error is a fault at a place in a text.
type Error struct {
	Fault  Fault
	Offset int
	// Reason says what is wrong, in words for the model.
	Reason string
}

// Describe returns the reason with its line, its column and the text around it.
func (e *Error) Describe(text string) string {
	if e.Fault == Missing || text == "" {
		return e.Reason
	}
	const reach = 20
	offset := min(e.Offset, len(text))
	line, column := Position(text, offset)
	excerpt := text[RuneStart(text, max(offset-reach, 0)):RuneStart(text, min(offset+reach, len(text)))]
	return fmt.Sprintf("%s at line %d column %d, near %s", e.Reason, line, column, strconv.Quote(excerpt))
}

// Position returns the line and column of offset, both from 1. Columns count characters.
func Position(text string, offset int) (line, column int) {
	before := text[:offset]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[lineStart:]) + 1
}

// RuneStart moves i back to the start of the character that it falls in.
func RuneStart(s string, i int) int {
	for back := 1; back < utf8.UTFMax && i > 0 && i < len(s) && !utf8.RuneStart(s[i]); back++ {
		i--
	}
	return i
}
