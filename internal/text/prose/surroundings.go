package prose

import (
	"slices"
	"strings"

	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/lazyregexp"
)

// This file describes the text around a value, so that the caller can tell an answer
// from a value that the reply only quotes or gives as an example.

// Surroundings is what the text around a value says about it.
type Surroundings struct {
	// Tag is the name of the tag that holds the value and nothing else, or "". It is
	// "search" for <search>{"query": "oak"}</search>.
	Tag string
	// Quoted says that the value is in a Markdown quotation, on a line that starts with >.
	Quoted bool
	// Hypothetical says that the value shows how the model would answer if it could, as
	// after "Once you send the text, I will answer like this:".
	Hypothetical bool
	// If the value is a part of something like YAML, Label is its own key, and Siblings
	// has the keys on the lines around it. An item of a list has no Label.
	Label    string
	Siblings []string
}

// surroundingsWindow bounds the text that is read on each side of a value.
const surroundingsWindow = 400

// Surroundings describes the text around c, which must be the last whole candidate.
func (f *Finder) Surroundings(c *Candidate) (s Surroundings) {
	from := max(c.Start-surroundingsWindow, f.reasoningEnd)
	before, after := f.text[from:c.Start], f.text[c.End:min(c.End+surroundingsWindow, len(f.text))]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	if startsLine := len(line) < surroundingsWindow; startsLine {
		s.Quoted = isQuotation(line)
		s.Label, s.Siblings = yamlKeys(before, line, after)
	}
	s.Tag = enclosingTag(before, after)
	s.Hypothetical = isHypothetical(f.text[min(max(from, f.previousEnd), c.Start):c.Start])
	return s
}

// fenceAtEnd and fenceAtStart match the marks of a fence, if any, and the white space around them.
var (
	fenceAtEnd   = lazyregexp.New("^\\s*(?:```\\w*\\s*)?$")
	fenceAtStart = lazyregexp.New("^\\s*(?:```\\s*)?")
)

// enclosingTag returns the name of the tag around the value between before and after, or
// "". A fence may stand inside the tag. The closing tag may be missing at the end of the
// reply, since it is often a stop sequence.
func enclosingTag(before, after string) string {
	opener, ok := lastOpeningTag(before)
	isPlain := ok && opener.name != "" && identifierEnd(opener.name, 0) == len(opener.name)
	if !isPlain || !fenceAtEnd().MatchString(before[opener.end:]) {
		return ""
	}
	after = after[len(fenceAtStart().FindString(after)):]
	if after == "" && !ascii.IsLetter(ascii.At(before, opener.start-1)) { // not List<String>
		return opener.name
	}
	for closer := range markupTags(after) {
		if closer.start == 0 && closer.closes && closer.name == opener.name {
			return opener.name
		}
	}
	return ""
}

// answerCallout matches a quotation that only highlights the answer, such as "> **Answer:**".
var answerCallout = lazyregexp.New(`(?i)^>[ *_#]*(?:final )?(?:answer|result|output)[ *_]*:`)

// isQuotation reports whether line starts a Markdown quotation. >>> is Python's prompt.
func isQuotation(line string) bool {
	line = strings.TrimLeft(line, " ")
	return strings.HasPrefix(line, ">") && !strings.HasPrefix(line, ">>>") && !answerCallout().MatchString(line)
}

// yamlKeys is for a reply in YAML, of which one part happens to be JSON:
//
//	query: oak
//	extra: {}
//
// If the value is all that follows a key or an item's dash, it returns that key, here
// "extra", and the keys of the unbroken run of lines around it. before and after are the
// text on each side of the value, and line is the last line of before.
func yamlKeys(before, line, after string) (label string, siblings []string) {
	label, rest, ok := cutYAMLKey(line)
	tail, after, _ := strings.Cut(after, "\n")
	if !ok || rest != "" || strings.TrimSpace(tail) != "" {
		return "", nil
	}
	above := strings.Split(strings.TrimSuffix(before[:len(before)-len(line)], "\n"), "\n")
	slices.Reverse(above)
	for _, lines := range [][]string{above, strings.Split(after, "\n")} {
		for _, line := range lines {
			key, _, ok := cutYAMLKey(line)
			if !ok && !strings.HasPrefix(line, " ") {
				break
			}
			if key != "" {
				siblings = append(siblings, key)
			}
		}
	}
	return label, siblings
}

// cutYAMLKey splits a line such as "key: rest" or "- rest", whose key is empty.
func cutYAMLKey(line string) (key, rest string, ok bool) {
	line, isItem := strings.CutPrefix(strings.TrimLeft(line, " "), "- ")
	size := identifierEnd(line, 0)
	if size > 0 && ascii.At(line, size) == ':' && ascii.At(line, size+1) <= ' ' {
		return line[:size], strings.TrimSpace(line[size+1:]), true
	}
	return "", strings.TrimSpace(line), isItem
}

// The phrases by which a reply puts off its answer, in lower case.
var (
	// awaitsInput asks the user for something: "once you send", "please provide".
	awaitsInput = lazyregexp.New(`\b(?:once|when|after|if|as soon as|please|could|can|kindly)(?: you(?:'ve|’ve| have| can| could)?| please)+ ` + sends +
		`|\bplease ` + sends + `|(?:^|[.!?] |just )` + sends + ` [^.]+ and ` + iWill + `|\bonce (?:i receive|i have your|provided|received)`)
	// asksForAnswer is from a prompt that the model repeats, and asks the user for
	// nothing: "provide your final answer".
	asksForAnswer = lazyregexp.New(sends + ` (?:your|the) (?:final )?(?:answer|reasoning|solution|response|output)`)
	// showsForm introduces a format, which may be that of a real answer: "as follows".
	showsForm = lazyregexp.New(`\b(?:like (?:this|so)|looks? like|as follows|following|format|structure|template|i can|` + iWill + `)\b`)
	// showsExample introduces an example or a future answer: "it would look", "I will reply".
	showsExample = lazyregexp.New(`\b(?:example|for instance|e\.g\.|(?:would|will|might) (?:look|be)|then ` + iWill + `|` +
		iWill + `(?: then)? (?:answer|respond|reply|return|.*like this))`)
	// madeUp calls a value invented: "hypothetical example", "dummy data".
	madeUp = lazyregexp.New(`\b(?:hypothetical|fictional|fictitious|made-up|dummy|placeholder) (?:example|data|values?|response|output)\b`)
	// answersNow gives a real answer in spite of what is missing: "for now", "assuming".
	answersNow  = lazyregexp.New(`\b(?:for now|meanwhile|meantime|so far|until then|based on|assuming|otherwise)\b`)
	sentenceEnd = lazyregexp.New(`(?:\w\w|\))[.!?]\s|\n`)
)

const (
	sendVerbs = `send|sent|provide|share|give|paste|upload|supply|tell|specify|attach|let me know`
	sends     = `(?:` + sendVerbs + `)d?\b`
	iWill     = `i(?: will|'ll|’ll| would)`
)

// Each match of awaitsInput or madeUp has one of hypotheticalCues, and one of hypotheticalHints.
var (
	hypotheticalCues  = newCueSet("once when after if soon please could can kindly will ll would hypothetical ficti made dummy placeholder")
	hypotheticalHints = strings.Split(sendVerbs+"|receive|have your|hypothetical|ficti|made-up|dummy|placeholder", "|")
)

// isHypothetical reports whether leadIn, the text before a value, introduces an example
// of an answer that the model cannot give yet. Its last sentence decides. It holds for the
// first two of these, and not for the others:
//
//	Please send the text. For example, the result would be:
//	Here is some dummy data:
//	For example:
//	Please send the rest. For now, the result is:
func isHypothetical(leadIn string) bool {
	if !hypotheticalCues.foundIn(leadIn) {
		return false // most replies end here, before any pattern is run
	}
	leadIn = strings.ToLower(leadIn)
	if !slices.ContainsFunc(hypotheticalHints, func(hint string) bool { return strings.Contains(leadIn, hint) }) {
		return false
	}
	if fence := strings.LastIndex(leadIn, "```"); fence >= 0 && fenceAtEnd().MatchString(leadIn[fence:]) {
		leadIn = leadIn[:fence]
	}
	leadIn = asksForAnswer().ReplaceAllString(strings.TrimSpace(leadIn), "")
	sentences := sentenceEnd().Split(leadIn, -1)
	switch last := sentences[len(sentences)-1]; {
	case answersNow().MatchString(last):
		return false
	case madeUp().MatchString(last):
		return true
	case showsExample().MatchString(last):
		return awaitsInput().MatchString(leadIn)
	default:
		return showsForm().MatchString(last) && awaitsInput().MatchString(last)
	}
}
