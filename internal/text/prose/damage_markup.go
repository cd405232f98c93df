package prose

import (
	"slices"
	"strings"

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
	text := jsontree.Unescape(content)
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
	closesOwnKey := func(closer markupTag) bool { return key != "" && closer.name == key && closer.start > 0 }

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

// mayBeCallMarkup is a quick test that holds for a call's tag, a special token and a tag
// that closes key. A string with none of them has no call markup. rest is what follows
// a < in a string of valid JSON, as it is written.
func mayBeCallMarkup(rest, key string) bool {
	rest, closes := strings.CutPrefix(rest, "/")
	if !closes {
		rest, closes = strings.CutPrefix(rest, `\/`)
	}
	for i := 0; ; {
		for 'a' <= rest[i] && rest[i] <= 'z' { // the closing quote stops it
			i++
		}
		r, size := rune(rest[i]), 1
		if r == '\\' {
			r, size = jsontree.ReadEscape(rest[i:])
		}
		switch {
		case endsTagName(r), rest[i] == '"':
			return isCallTag(rest[:i]) || (closes && rest[:i] == key)
		case r == '|', rest[i] == "｜"[0], size > 1 && r != '"' && r != '\\':
			return true // it may be a special token, or a name that is spelt in escapes
		case r == ':': // what came before is a prefix
			rest, i = rest[i+1:], 0
		default:
			i += size
		}
	}
}

func endsTagName(r rune) bool {
	return r == '>' || r == ' ' || r == '=' || r == '<' || r == '\t' || r == '\r' || r == '\n'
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
