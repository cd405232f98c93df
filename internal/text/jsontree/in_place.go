package jsontree

import (
	"encoding/json"
	"iter"

	"github.com/structout/structout/internal/text/ascii"
)

// This file reads valid JSON in place. A [Tree] takes some 50 times the memory
// of its text, which is too much for a look at a long reply.

// Members yields the key and the JSON of each member, if value is an object.
func Members(value string) iter.Seq2[string, string] {
	return func(yield func(key, json string) bool) {
		if ascii.At(value, 0) != '{' {
			return
		}
		for r := (textReader{text: value}); r.more(); {
			if key := r.key(); !yield(key, r.skip()) {
				return
			}
		}
	}
}

// Items yields the JSON of each item, if value is an array.
func Items(value string) iter.Seq[string] {
	return func(yield func(json string) bool) {
		if ascii.At(value, 0) != '[' {
			return
		}
		for r := (textReader{text: value}); r.more(); {
			if !yield(r.skip()) {
				return
			}
		}
	}
}

// Keys yields the keys of every object in value, at any depth. The value may be cut off.
func Keys(value string) iter.Seq[string] {
	return func(yield func(key string) bool) {
		for i := 0; i < len(value); i++ {
			if value[i] != '"' {
				continue
			}
			end, closed := QuoteEnd(value, i+1)
			if !closed {
				return
			}
			isKey := ascii.At(value, SkipSpace(value, end+1)) == ':'
			if isKey && !yield(Unescape(value[i+1:end])) {
				return
			}
			i = end
		}
	}
}

// FirstKey returns the first key of an object, or of the first item of a list, or "".
func FirstKey(value string) string {
	i := 0
	if ascii.At(value, 0) == '[' {
		i = SkipSpace(value, 1)
	}
	if ascii.At(value, i) == '{' {
		for key := range Keys(value[i:min(len(value), i+1<<10)]) {
			return key
		}
	}
	return ""
}

// Unquote returns the text in a JSON string; ok is false for any other value.
func Unquote(value string) (text string, ok bool) {
	if ascii.At(value, 0) != '"' {
		return "", false
	}
	return Unescape(value[1 : len(value)-1]), true
}

// DecodeWord returns a number, true, false or null as encoding/json decodes it with UseNumber.
func DecodeWord(word string) any {
	switch kind := KindOf(word[0]); {
	case kind == Null:
		return nil
	case kind == Bool:
		return word == "true"
	case len(word) == 1:
		return digits[word[0]-'0']
	}
	return json.Number(word)
}

// A textReader walks valid JSON in place.
type textReader struct {
	text string
	pos  int
}

// more steps over a bracket or a comma, and reports whether a child follows.
func (r *textReader) more() bool {
	r.pos = SkipSpace(r.text, r.pos)
	if !IsClosingBracket(r.text[r.pos]) {
		r.pos = SkipSpace(r.text, r.pos+1)
		if !IsClosingBracket(r.text[r.pos]) {
			return true
		}
	}
	r.pos++
	return false
}

// key reads a key, and steps to its value.
func (r *textReader) key() string {
	key, _ := Unquote(r.skip())
	r.pos = SkipSpace(r.text, SkipSpace(r.text, r.pos)+1)
	return key
}

// skip returns the value at the position, and steps over it.
func (r *textReader) skip() string {
	start := r.pos
	scanner := EndScanner{Pos: start}
	scanner.Advance(r.text)
	r.pos = scanner.Pos
	return r.text[start:r.pos]
}

// digits holds the numbers of one digit as interface values. To allocate each would take
// eight times the memory of its text.
var digits = [10]any{
	json.Number("0"), json.Number("1"), json.Number("2"), json.Number("3"), json.Number("4"),
	json.Number("5"), json.Number("6"), json.Number("7"), json.Number("8"), json.Number("9"),
}
