package prose

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/jsontree"
)

// This file finds what a server left in a string when it misread a model's tool call.
// Some models write arguments as tags, which the server turns into JSON. If it misses
// the end of one argument, the markup and the next arguments end up in its value:
//
//	{"city": "Oslo</parameter>\n<parameter name=\"days\">3"}

const markupInString = "markup of a tool call is left inside a string (write only the value, and each argument under its own key). The string begins"

// isCallTag reports whether name is that of a tag in which models write calls.
func isCallTag(name string) bool {
	switch name {
	case "arg_key", "arg_value", "function", "function_call", "function_calls", "invoke", "parameter",
		"tool_call", "tool_calls", "tool_use":
		return true
	}
	return false
}

// quoteToken is what Gemma writes for the quotes of a call's string.
const quoteToken = `<|"|>`

// hasCallMarkup reports whether the content of a valid JSON string holds part of a call's
// markup. key is the string's key. The usual sign is a closing tag that the string never
// opened, at its end or right before another tag. With the key "city", it holds for:
//
//	Oslo</parameter>
//	Oslo</city>
//	Oslo</town><parameter name="days">3
//
// Markup that is whole, or that a sentence speaks of, is data.
func hasCallMarkup(content, key string) bool {
	if !mayHaveTags(content) || !mayNameCall(content, key) {
		return false
	}
	text := jsontree.Unescape(content)
	if !mayHaveCallTag(text, key) {
		return false
	}
	if looksLikeFile(content) && !strings.HasSuffix(strings.TrimSpace(text), ">") {
		// Source code speaks of markup and goes on. What a server leaves runs to the string's end.
		return opensArgument(text, lastCallTag(text))
	}
	if strings.Contains(text, quoteToken) && !quotesToken(text) {
		return true
	}
	var firstOpened map[string]int
	isStray := func(closer markupTag) bool {
		if firstOpened == nil {
			firstOpened = firstOpeners(text)
		}
		start, opened := firstOpened[closer.name]
		return !opened || start > closer.start
	}
	closesOwnKey := func(closer markupTag) bool { return closer.name == key && closer.start > 0 }

	var last markupTag
	for tag := range markupTags(text) {
		if last.closes && jsontree.SkipSpace(text, last.end) == tag.start {
			opensNext := !tag.closes && (isCallTag(tag.name) || closesOwnKey(last))
			if (isCallTag(last.name) || opensNext) && isStray(last) {
				return true
			}
		}
		last = tag
	}
	if opensArgument(text, last) {
		return true
	}
	endsString := last.closes && jsontree.SkipSpace(text, last.end) == len(text)
	return endsString && (isCallTag(last.name) || closesOwnKey(last)) && isStray(last)
}

// quotesToken reports whether text has quoteToken in quotes, as a chat template has.
func quotesToken(text string) bool {
	return slices.ContainsFunc([]string{"'", `"`, "`"}, func(quote string) bool {
		return strings.Contains(text, quote+quoteToken+quote)
	})
}

func lastCallTag(text string) (last markupTag) {
	for tag := range markupTags(text) {
		if isCallTag(tag.name) {
			last = tag
		}
	}
	return last
}

// opensArgument reports whether last, the last tag of text, starts another argument of a
// call where no sentence would have it: <arg_value> first or right after a tag, or
// <parameter name="days"> at the start of a line.
func opensArgument(text string, last markupTag) bool {
	before := ascii.At(text, last.start-1)
	switch {
	case last.closes:
		return false
	case last.name == "arg_value":
		return last.start == 0 || before == '>'
	case last.name == "parameter":
		closesItself := text[last.end-2] == '/'
		return before == '\n' && !closesItself && strings.Contains(last.attributes, "=")
	}
	return false
}

// mayHaveTags reports whether JSON text may spell a closing tag, an argument's tag or a special token.
func mayHaveTags(json string) bool {
	if strings.IndexByte(json, '<') < 0 {
		return strings.Contains(json, `\u003`)
	}
	return containsAny(json, "</", `<\`, "<|", "|>", "<｜", "<param", "<arg_", `\u003`)
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

// containsPart is [strings.Contains], but searches for the rarest byte of part, not for its first.
func containsPart(s, part string, rarest byte) bool {
	offset := strings.IndexByte(part, rarest)
	for len(s) >= len(part) {
		i := strings.IndexByte(s[offset:], rarest)
		if i < 0 || i+len(part) > len(s) {
			return false
		}
		if last := len(part) - 1; s[i+last] == part[last] && s[i:i+len(part)] == part {
			return true
		}
		s = s[i+1:]
	}
	return false
}

// mayNameCall is a quick test for whether content may have a call's tag, or one that closes
// key. It saves the walk over the tags of ordinary HTML.
func mayNameCall(content, key string) bool {
	// Every call tag and token has one of these.
	if containsPart(content, "voke", 'k') || containsPart(content, "function", 'f') || containsPart(content, "meter", 'm') {
		return true
	}
	if i := strings.IndexByte(content, '_'); i >= 0 && containsAny(content[i:], "_key", "_value", "_call", "_use") {
		return true
	}
	if strings.IndexByte(content, '|') >= 0 || containsPart(content, "｜", "｜"[2]) {
		return true
	}
	const window = 256 // for the arguments that follow; to search all of it would slow ordinary HTML
	return key != "" && strings.Contains(content[max(len(content)-len(key)-window, 0):], "/"+key)
}

// mayHaveCallTag is a quick test that holds if text has a call's tag, a special token or a tag
// that closes key. It saves the walk over the tags of a page that only has a word such as "function".
func mayHaveCallTag(text, key string) bool {
	for i := indexFrom(text, 0, '<'); i < len(text); i = indexFrom(text, i, '<') {
		closes := ascii.At(text, i+1) == '/'
		if i++; closes {
			i++
		}
		start := i
		for ; i < len(text) && !endsTagName(text[i]); i++ {
			if c := text[i]; c == ':' || c == '|' || c >= utf8.RuneSelf {
				return true // it may have a prefix or bars
			}
		}
		if name := text[start:i]; isCallTag(name) || (closes && name == key) {
			return true
		}
	}
	return false
}

func endsTagName(c byte) bool {
	return c == '>' || c == '<' || c == '=' || c == ' ' || c == '\t' || c == '\r' || c == '\n'
}

// firstOpeners returns the offset of the first opening tag of each name in text.
func firstOpeners(text string) map[string]int {
	first := map[string]int{}
	for tag := range markupTags(text) {
		if _, seen := first[tag.name]; !seen && !tag.closes {
			first[tag.name] = tag.start
		}
	}
	return first
}
