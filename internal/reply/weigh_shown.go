package reply

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/prose"
)

// A value may fit and still be no answer, because the reply only shows it: as a
// quotation, as an example, or as a part of something else. Such a value cannot
// stand alone, but it still contradicts another answer.

const giveAnswerAlone = "; give the answer itself, as JSON with no text around it"

// whyOnlyShown returns why the last candidate, which fits, is not given as the answer, or "".
func (s *search) whyOnlyShown(finder *prose.Finder, a *attempt) string {
	setting := finder.Surroundings(&a.Candidate)
	switch {
	case setting.Quoted:
		return "the only JSON value is in a quotation" + giveAnswerAlone
	case setting.Hypothetical:
		return "the only JSON value is an example" + giveAnswerAlone
	case setting.Tag != "" && a.Kind == jsontree.Object && !s.form.IsAnswerTag(setting.Tag):
		return "the only JSON value is inside a tag that does not name the answer, and a call written as text is not run" + giveAnswerAlone
	case len(setting.Siblings) > 0 && s.isPartOfYAML(a, setting):
		return "the reply is YAML, and its only JSON value is a part of that" + giveAnswerAlone
	}
	return ""
}

// isPartOfYAML reports whether a is the value of one key in a YAML mapping, and not an
// answer after a label.
func (s *search) isPartOfYAML(a *attempt, setting prose.Surroundings) bool {
	if a.Kind&(jsontree.Object|jsontree.Array) == 0 {
		return false
	}
	var given coerce.Names
	for key := range jsontree.Keys(a.JSON) {
		given.Add(key)
	}
	// A capital, as in "Note:", starts a sentence more often than a key.
	isKey := func(label string) bool { return !strings.ContainsFunc(label[:min(len(label), 1)], unicode.IsUpper) }
	isEmpty := jsontree.SkipSpace(a.JSON, 1) == len(a.JSON)-1
	isOwnLabel := setting.Label != "" && s.form.IsAnswerTag(setting.Label) && !s.form.HasOwnOrItemProperty(setting.Label)
	return slices.ContainsFunc(setting.Siblings, func(key string) bool {
		if s.form.HasOwnOrItemProperty(key) && given.Candidates(key) == nil {
			return isKey(key) || isEmpty || !isOwnLabel
		}
		return isEmpty && !isOwnLabel && isKey(key) && isKey(setting.Label)
	})
}

var (
	slot = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:<[A-Za-z][\w -]*>|\[[A-Za-z][\w -]*\])$`)
	})
	// slotWords ask for a value, and absenceWords say that there is none to give.
	slotWords = sync.OnceValue(func() []string {
		return coerce.Stems("your insert enter placeholder here")
	})
	absenceWords = sync.OnceValue(func() []string {
		return coerce.Stems("redacted masked removed hidden withheld unknown missing no not none empty")
	})
)

// isPlaceholder reports whether text, the value of key, only names what is to go
// there, as <city_name> and [CITY_NAME] do. <b>, [1] and [REDACTED] are values.
func isPlaceholder(key, text string) bool {
	if !slot().MatchString(text) {
		return false
	}
	words := coerce.Stems(text)
	hasOneOf := func(others []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(others, word) })
	}
	if hasOneOf(absenceWords()) {
		return false
	}
	isTag := text[0] == '<' && len(words) == 1 && !slices.Equal(words, coerce.Stems(key)) // such as <title> for title_tag
	isName := len(words) > 1 && strings.HasSuffix(strings.ToLower(text[:len(text)-1]), "name")
	asksForValue := len(words) > 1 && hasOneOf(slotWords())
	repeatsKey := !isTag && hasOneOf(coerce.Stems(key))
	return isName || asksForValue || repeatsKey
}

// isUnfilled reports whether json is a template that is not filled in, wholly or in good
// part. It is quick for a value with no placeholder.
func isUnfilled(json string) bool {
	if len(json) > maxTemplateSize {
		return false
	}
	// A search that starts with a quote is slow in JSON, so look without it first.
	has := func(start string) bool { return strings.Contains(json, start[1:]) && strings.Contains(json, start) }
	if !slices.ContainsFunc([]string{`"___`, `"...`, `"…`, `"<`, `"[`, `"\u003`}, has) {
		return false
	}
	const maxValuesPerPlaceholder = 8 // a long answer may hold one as data
	n := countScalars(json)
	return (n.values == 0 && n.blanks > 0) || (n.placeholders > 0 && n.values <= n.placeholders*maxValuesPerPlaceholder)
}
