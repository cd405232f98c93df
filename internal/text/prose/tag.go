package prose

import (
	"iter"
	"strings"

	"github.com/structout/structout/internal/text/ascii"
)

// This file is the one reader of tags: those of reasoning, those of calls, and
// those around an answer. A prefix is ignored, so <mm:think> is read as <think>.

// A markupTag is a tag such as <name a="b"> or </name>.
type markupTag struct {
	name       string // without its prefix
	attributes string // what follows the name
	closes     bool
	start, end int
}

// bars are what special tokens are written between.
const bars = "|｜"

// prefixSize returns the size of the prefix that s starts with: a namespace such
// as "mm:", or a word between bars such as "｜DSML｜".
func prefixSize(s string) int {
	rest := s
	if !ascii.IsLetter(ascii.At(s, 0)) {
		rest = strings.TrimLeft(s, bars)
	}
	inBars := len(rest) < len(s)
	size := identifierEnd(rest, 0)
	after := rest[size:]
	switch {
	case size == 0:
		return 0
	case !inBars && ascii.At(after, 0) == ':' && ascii.IsLetter(ascii.At(after, 1)):
		return size + 1
	case !inBars:
		return 0
	}
	name := strings.TrimLeft(after, bars)
	if len(name) == len(after) {
		return 0
	}
	if name = strings.TrimPrefix(name, " "); !ascii.IsLetter(ascii.At(name, 0)) {
		return 0
	}
	return len(s) - len(name)
}

// withoutPrefix returns the first bytes of text, enough to hold any known tag. If they
// start a tag that has a prefix, it removes the prefix, and dropped is its size.
func withoutPrefix(text string) (head string, dropped int) {
	head = text[:min(len(text), 2*lookahead)]
	if ascii.At(head, 0) != '<' {
		return head, 0
	}
	lead := len("<")
	if ascii.At(head, 1) == '/' {
		lead++
	}
	if dropped = prefixSize(head[lead:]); dropped > 0 {
		head = head[:lead] + head[lead+dropped:]
	}
	return head, dropped
}

// readTag reads the tag from start to end of text. All the special tokens around calls,
// such as <|tool_call_end|> and <|call|>, get the name "tool_call".
func readTag(text string, start, end int) markupTag {
	t := markupTag{start: start, end: end}
	t.name, t.closes = strings.CutPrefix(strings.TrimSuffix(text[start+1:end], ">"), "/")
	t.name = t.name[prefixSize(t.name):]
	if size := strings.IndexAny(t.name, " =\t\r\n"); size >= 0 {
		t.name, t.attributes = t.name[:size], t.name[size:]
	}
	switch token := strings.Trim(t.name, bars); {
	case token == t.name: // not a special token
	case token == "call":
		t.name, t.closes = "tool_call", true
	case token == "channel", token == "DSML", strings.HasPrefix(token, "tool"):
		// <tool_call|>, with no first bar, closes <|tool_call>.
		t.closes = t.closes || strings.HasSuffix(token, "end") || strings.HasPrefix(t.name, "tool")
		t.name = "tool_call"
	}
	return t
}

// markupTags yields the tags of text. The last may be a closing tag that lacks its >.
func markupTags(text string) iter.Seq[markupTag] {
	return func(yield func(markupTag) bool) {
		for start := indexFrom(text, 0, '<'); start < len(text); {
			next := indexFrom(text, start+1, '<')
			if closer := indexFrom(text[:next], start, '>'); closer < next {
				if !yield(readTag(text, start, closer+1)) {
					return
				}
			} else if next == len(text) {
				if last := readTag(text, start, next); last.closes && strings.TrimSpace(last.attributes) == "" {
					yield(last)
				}
			}
			start = next
		}
	}
}

// lastOpeningTag returns the last tag of text. ok is false if there is none, or if it is
// a closing tag, closes itself, or is only mentioned.
func lastOpeningTag(text string) (_ markupTag, ok bool) {
	if !strings.Contains(text, ">") { // a search forwards is much faster than one backwards
		return markupTag{}, false
	}
	end := strings.LastIndexByte(text, '>') + 1
	start := strings.LastIndexByte(text[:end], '<')
	if start < 0 || strings.IndexByte(text[start:], '>') != end-start-1 {
		return markupTag{}, false
	}
	t := readTag(text, start, end)
	mentioned, _ := isMentionedTag(text, start, end, true)
	return t, !t.closes && !mentioned && text[end-2] != '/'
}

// attribute returns the value of the tag's attribute of that name, or "".
func (t markupTag) attribute(name string) string {
	_, value, _ := strings.Cut(t.attributes, " "+name+"=")
	if !isQuoteMark(ascii.At(value, 0)) {
		return ""
	}
	value, _, _ = strings.Cut(value[1:], value[:1])
	return value
}
