// Package jsonc reads the JSON that people type into files. Unlike the repair of a
// model's reply, it never changes a string.
package jsonc

import "strings"

// Standardize returns text with spaces in place of its comments (//, /* */ and #),
// its trailing commas and the lines of a Markdown fence. The result has the same
// offsets and lines as text, so a parser reports any other syntax error at the right
// place.
func Standardize(text string) string {
	out := []byte(text)
	comma := -1   // the index of the previous token, if that is a comma which may be trailing
	var last byte // the first byte of the previous token
	for i := 0; i < len(text); i++ {
		if n := commentLength(text[i:]); n < 0 {
			break
		} else if n > 0 {
			blank(out[i : i+n])
			i += n - 1
			continue
		}
		c := text[i]
		if c == ' ' || c == '\t' || c == '\r' || c == '\n' {
			continue
		}
		if comma >= 0 && (c == ']' || c == '}') {
			out[comma] = ' '
		}
		comma = -1
		if c == ',' && last != '[' && last != '{' {
			comma = i
		}
		if c == '"' {
			i = stringEnd(text, i)
		}
		last = c
	}
	return string(out)
}

// commentLength returns the length of the comment or the line of a fence that text
// starts with. It is 0 if there is none, and -1 if a comment is never closed.
func commentLength(text string) int {
	switch {
	case text[0] == '#' || strings.HasPrefix(text, "//") || strings.HasPrefix(text, "```"):
		line, _, _ := strings.Cut(text, "\n")
		return len(line)
	case strings.HasPrefix(text, "/*"):
		inside, _, closed := strings.Cut(text[len("/*"):], "*/")
		if !closed {
			return -1
		}
		return len(inside) + len("/**/")
	}
	return 0
}

// stringEnd returns the index of the quote that closes the string at text[start]. If
// the string is not closed, it returns the end of the line.
func stringEnd(text string, start int) int {
	for i := start + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"', '\n':
			return i
		}
	}
	return len(text)
}

// blank overwrites text with spaces, except for its line ends.
func blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}
