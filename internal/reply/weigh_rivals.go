package reply

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// A rival is a value that has the schema's keys but does not fit, beside one that
// does. If the two disagree, either may be what the model meant.

// hasKeys reports whether a has one of the keys of the answer, in any form.
func (s *search) hasKeys(a *attempt) bool {
	for key := range jsontree.Keys(a.JSON) {
		if s.form.HasOwnOrItemProperty(key) || (a.Err != nil && s.form.AddsKey(key)) {
			return true
		}
	}
	// A map has no keys of its own, so it goes by those of the value that fits.
	return s.isMap() && a.Kind == jsontree.Object && !a.LikelyProse
}

// isMap reports whether the answer may be an object that takes any key.
func (s *search) isMap() bool { return s.form.Kinds&jsontree.Object != 0 && s.form.Outline().Open }

var (
	// A blank, such as "___" or "...", stands where a value is to go.
	blank = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[_.]{3,}|…)\W?$`)
	})
	// A label, such as "<name>" or "{name}", may stand there too, or may be a real value.
	label = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:<[^<>]+>|\{\{?[\w ]+\}\}?)$`)
	})
	// The name of a type is a label too.
	typeLabels = []string{"string", "str", "integer", "int", "number", "float", "boolean", "bool"}
)

// maxTemplateSize is the size of the largest value that may only show the format.
const maxTemplateSize = 16 << 10

func isZeroText(text string) bool {
	return text == "" || text == "0" || text == "0.0" || text == "false" || text == "null"
}

func isTypeLabel(text string) bool {
	return slices.ContainsFunc(typeLabels, func(name string) bool { return len(name) == len(text) && strings.EqualFold(name, text) })
}

// scalarCounts counts the scalars of a value by what they are. Zero values are not counted.
type scalarCounts struct{ blanks, labels, placeholders, values int }

func countScalars(json string) (n scalarCounts) {
	if len(json) > maxTemplateSize {
		return scalarCounts{values: 1}
	}
	eachScalar("", jsontree.Tree(json), func(key string, v *jsontree.Value) {
		switch {
		case isZeroText(v.Text):
		case blank().MatchString(v.Text):
			n.blanks++
		case isPlaceholder(key, v.Text):
			n.placeholders++
		case isTypeLabel(v.Text), label().MatchString(v.Text):
			n.labels++
		default:
			n.values++
		}
	})
	return n
}

// hasPlainValue is a quick test, with no tree and no pattern. If it is true, countScalars
// counts a value in json. Blanks, placeholders and labels start with punctuation, unless
// they name a type.
func hasPlainValue(json string) bool {
	for i := 0; i < len(json); i++ {
		var text string
		switch c := json[i]; {
		case c == '"':
			end, _ := jsontree.QuoteEnd(json, i+1)
			if ascii.At(json, jsontree.SkipSpace(json, end+1)) != ':' {
				text = jsontree.Unescape(json[i+1 : end])
			}
			i = end
		case ascii.IsAlphanumeric(c) || c == '-':
			text = json[i:jsontree.WordEnd(json, i)]
			i += len(text) - 1
		default:
			continue
		}
		first, _ := utf8.DecodeRuneInString(text)
		if (unicode.IsLetter(first) || unicode.IsDigit(first)) && !isZeroText(text) && !isTypeLabel(text) {
			return true
		}
	}
	return false
}

// isTemplate reports whether json, which fits, only shows the format.
func isTemplate(json string) bool {
	if hasPlainValue(json) {
		return false
	}
	n := countScalars(json)
	return n.values == 0 && (n.blanks+n.placeholders > 0 || n.labels > 1)
}

// isUnrelated reports whether an object fits only because all its keys are ignored.
func (s *search) isUnrelated(a *attempt) bool {
	return len(a.verdict.Ignored) > 0 && !a.verdict.Other.IsValid() && s.hasOwnKeys() && !s.hasKeys(a)
}

// eachScalar visits the scalars of v, the value of key, each with the nearest key above it.
func eachScalar(key string, v *jsontree.Value, visit func(key string, v *jsontree.Value)) {
	for _, item := range v.Items {
		eachScalar(key, item, visit)
	}
	for _, m := range v.Members {
		eachScalar(m.Key, m.Value, visit)
	}
	if !v.Is(jsontree.Array | jsontree.Object) {
		visit(key, v)
	}
}

// isEchoOfFormat reports whether a failed attempt only repeats the schema or the format.
func (s *search) isEchoOfFormat(a *attempt) bool {
	if a.Err != nil {
		closed, _ := jsontree.ClosePrefix(a.JSON)
		return a.HasPlaceholder && countScalars(closed).values == 0
	}
	if len(a.verdict.Issues) > 0 && a.verdict.Issues[0].Type == schemaEcho.Type {
		return true
	}
	if hasPlainValue(a.JSON) {
		return false
	}
	n := countScalars(a.JSON)
	return n.values == 0 && n.blanks+n.labels+n.placeholders > 0
}

// contradicts reports whether the rival r disagrees with the accepted value, which is in answer.
func (s *search) contradicts(r *attempt, answer *jsontree.Value) bool {
	isEarlier := r.Start < s.accepted.Start
	breaksAfterAnswer := r.Err != nil && !r.HasPlaceholder && !isEarlier
	if breaksAfterAnswer || slices.ContainsFunc(r.verdict.Issues, report.Issue.IsAmbiguous) {
		return true // what it would have said is not known
	}
	c := comparison{indexes: s.indexes}
	json := cmp.Or(r.verdict.plain, r.JSON)
	if r.Err != nil {
		closed, _ := jsontree.ClosePrefix(r.JSON)
		closed = new(report.Report).MergeKeys(closed)
		json = cmp.Or(s.form.Unwrap(closed).JSON, closed)
	}
	rival := jsontree.SharedTree(json)
	if isEarlier {
		c.wrong = wrongInputs(&r.verdict)
	}
	if answer.Kind == jsontree.Array && rival.Kind == jsontree.Object {
		return !slices.ContainsFunc(answer.Items, func(item *jsontree.Value) bool { return c.agree(rival, item, r.Err != nil) })
	}
	if s.isMap() && !slices.ContainsFunc(rival.Members, func(m jsontree.Member) bool { return c.member(answer, m.Key) != nil }) {
		return false
	}
	if len(r.verdict.Issues) == 1 && r.verdict.Issues[0].Problem == answerUnderKey {
		return !jsontree.Equal(r.verdict.Issues[0].Input, answer.Raw)
	}
	c.isIgnored = func(key string) bool { return !s.isMap() && !s.form.HasOwnOrItemProperty(key) }
	switch {
	case !c.agree(rival, answer, r.Err != nil):
		return true
	case r.HasPlaceholder:
		return false
	case r.Err != nil:
		return s.restContradicts(r, answer, &c)
	}
	// After an error about the whole value, the answer may correct any member. It must still
	// keep at least one.
	return c.wrong[rival.Raw] != "" && !slices.ContainsFunc(rival.Members, func(m jsontree.Member) bool {
		other := c.member(answer, m.Key)
		return other != nil && other.Equal(m.Value)
	})
}

// wrongInputs returns the type of error of each value that had one, by its JSON.
func wrongInputs(v *Verdict) map[string]string {
	wrong := map[string]string{}
	for _, issue := range v.Issues {
		if issue.Type != report.Missing.Type {
			wrong[issue.Input] = issue.Type
		}
	}
	return wrong
}

var (
	memberInText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`"([^"\\\n]{1,100})"\s*:\s*("[^"\\\n]*"|-?\d[\d.]*|true|false)\s*[,}\n]`)
	})
	scalarInText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)-?\d+(\.\d+)?(e[-+]?\d+)?|true|false`)
	})
	word = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[\pL\pN]+`)
	})
)

// restContradicts reports whether the text after the place where the rival r broke
// disagrees with the answer.
func (s *search) restContradicts(r *attempt, answer *jsontree.Value, c *comparison) bool {
	rest := s.text[r.Err.Offset:max(r.Err.Offset, min(r.BrokenEnd, s.accepted.Start))]
	for _, found := range memberInText().FindAllStringSubmatch(rest, maxRivals) {
		other := c.member(answer, found[1])
		if other.Is(jsontree.String|jsontree.Number|jsontree.Bool) && !sameScalar(strings.Trim(found[2], `"`), other) {
			return true
		}
	}
	// If nothing agreed before the break, the answer must have the word at which r broke.
	line, _, _ := strings.Cut(rest, "\n")
	return c.alike == 0 && !strings.Contains(coerce.Fold(s.accepted.JSON), coerce.Fold(word().FindString(line)))
}

// A comparison checks that a rival says nothing but what the answer says.
type comparison struct {
	// wrong holds the values that the answer may correct, as wrongInputs gives them.
	wrong     map[string]string
	isIgnored func(key string) bool // reports whether a key of the root is unknown
	alike     int                   // how many values agreed
	indexes   map[*jsontree.Value]map[string]*jsontree.Value
}

// agree compares a part of the rival with that of the answer, which may be nil.
// If cut, the rival broke in its last value, so the answer may go on from there.
func (c *comparison) agree(rival, answer *jsontree.Value, cut bool) bool {
	isIgnored := c.isIgnored
	c.isIgnored = nil
	switch fault := c.wrong[rival.Raw]; {
	case fault == report.StringType.Type && rival.Is(jsontree.Number|jsontree.Bool):
		// It only needed quotes, and perhaps a unit.
		return slices.ContainsFunc(scalarInText().FindAllString(answer.AsString(), maxRivals), func(text string) bool { return sameScalar(text, rival) })
	case fault != "", rival.Kind == jsontree.Null && (cut || c.wrong != nil || answer == nil):
		return true
	case answer == nil:
		return cut && rival.Text == "" && len(rival.Items)+len(rival.Members) == 0
	case rival.Kind == jsontree.Object:
		for i, m := range rival.Members {
			own := c.member(answer, m.Key)
			if own == nil && isIgnored != nil && isIgnored(m.Key) {
				continue
			}
			if !c.agree(m.Value, own, cut && i == len(rival.Members)-1) {
				return false
			}
		}
		return answer.Kind == jsontree.Object
	case rival.Kind == jsontree.Array:
		for i, item := range rival.Items {
			if i == len(answer.Items) || !c.agree(item, answer.Items[i], cut && i == len(rival.Items)-1) {
				return false
			}
		}
		return answer.Kind == jsontree.Array && (cut || len(rival.Items) == len(answer.Items))
	case sameScalar(rival.Text, answer), cut && strings.HasPrefix(answer.Text, rival.Text):
		if rival.Text != "" {
			c.alike++
		}
		return true
	}
	return false
}

// member returns the member of object that key is a spelling of, or nil.
func (c *comparison) member(object *jsontree.Value, key string) *jsontree.Value {
	index := c.indexes[object]
	if index == nil {
		index = map[string]*jsontree.Value{}
		for _, m := range object.AsObject() {
			index[coerce.Fold(m.Key)] = m.Value
		}
		c.indexes[object] = index
	}
	return index[coerce.Fold(key)]
}

// sameScalar reports whether text means the same as other, whatever its quotes and however
// a number or an enum value is spelled.
func sameScalar(text string, other *jsontree.Value) bool {
	if other.Is(jsontree.Array | jsontree.Object) {
		return false
	}
	if coerce.SameName(text, other.Text) {
		return true
	}
	a, aIsNumber := coerce.Number(text)
	b, bIsNumber := coerce.Number(other.Text)
	return aIsNumber && bIsNumber && jsontree.Equal(a, b)
}
