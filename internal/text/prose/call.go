package prose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/lazyregexp"
)

// This file finds the markup by which a chat template marks JSON as the
// arguments of a tool call. A server that does not recognise the markup passes it on as
// text, and the arguments of another tool must not be taken for the answer.

// callMarks lists the markup that comes before a call's arguments, each with an example.
// A pattern matches the text up to the value, and its group is the tool's name. If it has
// no group, the value is only one of the arguments. Since patterns are slow, each is
// compiled and tried only where the text has its marker.
var callMarks = []struct {
	marker  string
	pattern func() *regexp.Regexp
}{
	// search(filter={…
	{"={", keywordArgument},
	// search(query="oak", tags=[…
	{"=[", keywordArgument},
	// [TOOL_CALLS]search[ARGS]{…
	{"[TOOL_CALLS]", callMark(`\[TOOL_CALLS\]\s*NAME(?:\[CALL_ID\]\w*)?(?:\[ARGS\])?`)},
	// search[ARGS]{…
	{"[ARGS]", callMark(`NAME\[ARGS\]`)},
	// <function=search>{…
	{"<function", callMark(`<function(?: name=|[=/> ])"?NAME(?:</function>|[\s"'>=,:(\[\]]){0,4}`)},
	// to=search <|constrain|>json<|message|>{…
	{"to=", callMark(`\bto=NAME[ \w]*(?:<\|\w+\|>[ \w]*)*`)},
	// to=functions.search (any text) {…
	{"to=functions.", callMark(`\bto=functions\.NAME[^\n]*`)},
	// <tool_name>search</tool_name><parameters>{…
	{"name>", callMark(`<(?:tool_|function_)?name>\s*NAME\s*</\w+>\s*<(?:parameters|arguments|args|input)>`)},
	// <tool_call>search({…
	{"_call>", callMark(`<(?:tool|function)_call>\s*NAME(?:[(:]|<tool_sep>)?`)},
	// function<｜tool▁sep｜>search {…
	{"▁sep｜>", callMark(`function<｜tool▁sep｜>NAME`)},
	// <｜tool▁call▁begin｜>search<｜tool▁sep｜>{…
	{"▁sep｜>", callMark(`<｜tool▁call▁begin｜>NAME<｜tool▁sep｜>`)},
	// <|tool_call_begin|>search:0<|tool_call_argument_begin|>{…
	{"_argument_begin|>", callMark(`<\|tool_call_begin\|>\s*NAME(?::\d+)?\s*<\|tool_call_argument_begin\|>`)},
	// functions.search:0 {…
	{"functions.", callMark(`\bfunctions\.NAME(?::\d+|\()?`)},
	// <|tool_call>call:search{…
	{"call:", callMark(`(?:<\|tool_call>|<start_function_call>)call:NAME`)},
	// [Tool call: search] {…
	{"all:", callMark(`\[(?i:tool[_ ]call): *NAME[\](]?`)},
	// [Calling tool search with arguments: {…
	{"[Call", callMark(`\[Call(?:ed|ing)(?: tool| function)?:? NAME(?:\(| with(?: args| arguments)?:?)`)},
	// <|python_tag|>search({…
	{"|>", callMark(`<\|(?:python_tag|tool_call_start)\|>\[?NAME\(`)},
	// default_api.search(**{…
	{"default_api.", callMark(`default_api\.NAME\(\*{0,2}`)},
	// ✿FUNCTION✿: search ✿ARGS✿: {…
	{"✿ARGS✿", callMark(`✿FUNCTION✿: *NAME\s*✿ARGS✿:`)},
	// >>>search {…
	{">>>", callMark(`(?m:^)>>>NAME`)},
	// Action: search⏎Action Input: {…
	{"Action Input:", callMark(`Action:\** *([A-Za-z_][\w.-]*(?: \w+)*)\s*\**Action Input:\**`)},
	// Tool: search, Arguments: {…
	{"rguments:", callMark("(?i:tool|function)(?i: name| call)?: *`?NAME`?,?\\s*(?i:arguments):")},
	// Calling the tool search with: {…
	{"alling ", callMark("[Cc]alling (?:the )?(?:tool|function):? `?NAME`? with(?: arguments| parameters| args)?:?")},
	// search({… at the start of a line or a fence
	{"({", callMark("(?:^|\\n|```\\w*\\s)\\[?NAME\\(")},
	// I will run web_search({… where only the underscore shows that it is a tool's name
	{"({", callMark(`([a-z]\w*_\w+)\(`)},
	// web_search {… where a server dropped the special tokens around the name
	{"_", callMark(`\A\s*([a-z]\w*_\w+)`)},
}

var keywordArgument = callMark(`\w\((?:[^()\n]*, *)?\w+=`)

// onlyName matches a call with no arguments, such as {"name": "get_time"}. Only the markup
// before it tells it from an answer.
var onlyName = lazyregexp.New(`\A\[?\s*\{\s*"name"\s*:\s*"[a-z][\w.-]*"\s*\}`)

// callMark returns the pattern for markup that ends a text, but for white space and the
// start of a fence. NAME in it stands for the group that is the tool's name.
func callMark(markup string) func() *regexp.Regexp {
	const name, end = `([A-Za-z_][\w.-]*)`, "\\s*(?:```\\w*)?\\s*\\z"
	return lazyregexp.New(strings.Replace(markup, "NAME", name, 1) + end)
}

// Call reports whether the markup before the Finder's position makes the value there part
// of a tool call. name is the tool's if the value is all of its arguments, and otherwise
// empty. A reply with thousands of near matches counts as a call too.
func (f *Finder) Call() (name string, ok bool) {
	const window = 200
	from := max(f.pos-window, f.lastEnd)
	before := f.text[from:f.pos]
	if strings.TrimSpace(before) == "" {
		return "", false
	}
	// A sentence lacks the first or the last byte of most markers, which spares the search.
	marked := f.text[from : f.pos+1]
	var hasByte [256]bool
	for i := range len(marked) {
		hasByte[marked[i]] = true
	}
	has := func(marker string) bool {
		return hasByte[marker[0]] && hasByte[marker[len(marker)-1]] && strings.Contains(marked, marker)
	}
	afterCallTag := has("<tool_call>") || has("[TOOL_CALLS]")
	if afterCallTag && onlyName().MatchString(f.text[f.pos:min(f.pos+window, len(f.text))]) {
		return "", true
	}
	if name, ok := callInTag(before); ok {
		return name, true
	}
	for _, mark := range callMarks {
		if !has(mark.marker) {
			continue
		}
		const maxTries = 1 << 12 // a pattern costs a hundred times a plain scan
		f.patternTries++
		if f.patternTries > maxTries {
			return "", true
		}
		if found := mark.pattern().FindStringSubmatch(before); found != nil {
			return append(found, "")[1], true
		}
	}
	return "", false
}

// callInTag is [Finder.Call] for a value inside the last tag of before, as in:
//
//	<invoke name="search">{…
//	<parameter name="filter">{…
//	<tool_result>{…
func callInTag(before string) (name string, ok bool) {
	opener, ok := lastOpeningTag(before)
	if !ok {
		return "", false
	}
	switch opener.name {
	case "parameter", "arg_value": // the value may be anywhere in the argument's text
		return "", opener.attributes != "" || opener.name == "arg_value" || fenceAtEnd().MatchString(before[opener.end:])
	case "tool_response", "tool_result":
		return "", fenceAtEnd().MatchString(before[opener.end:])
	case "invoke", "function", "function_call", "tool", "tool_call", "tool_use":
		name = opener.attribute("name")
		return name, name != "" && fenceAtEnd().MatchString(before[opener.end:])
	}
	return "", false
}

// pythonCall matches a call with keyword arguments at the start of a line, or a
// reply that starts with a list of calls.
var pythonCall = lazyregexp.New(`(?m:^|>)[ \t]*\[\s*([A-Za-z_][\w.]*)\(\s*(?:\w+\s*=|\))|\A\s*(?:` + "```" + `\w*\s+)?([A-Za-z_][\w.]*)\(\s*\w+=`)

// PythonCall looks near the start of the reply for a tool call in Python's syntax, such as
// [get_weather(city="Oslo")]. It returns the tool's name, or "" if there is none, and the
// text that it looked at. Call it after [End].
func (f *Finder) PythonCall() (name, call string) {
	const window = 1 << 10
	text := f.text[f.reasoningEnd:jsontree.RuneStart(f.text, min(f.reasoningEnd+window, len(f.text)))]
	found := pythonCall().FindStringSubmatch(text)
	if found == nil {
		return "", ""
	}
	return found[1] + found[2], strings.TrimSpace(text)
}

// endTokens are the beginnings of the tokens that end a model's turn or its answer. Some
// servers leave them in the reply, as in 42<|im_end|>.
var endTokens = []string{"</", "<|", "<｜", "<eos>", "<end_of_", "<eot>", "[EOS]", "[|endofturn|]"}

// isEndToken reports whether text starts with one of endTokens. Unless final, it also
// holds if more text could complete one.
func isEndToken(text string, final bool) bool {
	return slices.ContainsFunc(endTokens, func(token string) bool {
		return strings.HasPrefix(text, token) || (!final && strings.HasPrefix(token, text))
	})
}
