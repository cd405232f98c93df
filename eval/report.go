package eval

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/eval/internal/score"
	"github.com/structout/structout/internal/files/transcript"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/internal/text/secret"
)

// Report is the outcome of a [Run] or a [Score]. It holds no credentials. Its JSON
// has a version, and a later release reads it.
type Report struct {
	_ struct{}

	// Name is from [WithName], and Model from [chat.NameOf] or else from the replies.
	Name  string
	Model string
	// Cases is the number of cases that finished. Of those, Exact had every field right,
	// FirstTry gave a value with no re-prompt, and Failed gave no value.
	Cases, Exact, FirstTry, Failed int
	// Resumed counts the cases whose outcome comes from a journal.
	Resumed int
	// Fields has the counts of all cases by place: JSON names, with * for the index
	// of an item or the key of a map, as in "lines.*.count". The root's place is "".
	Fields map[string]Field
	// Results are in the order of the cases.
	Results []Result
	// Unfinished names the cases that were not scored, since the Run was stopped or
	// they failed by no fault of the model's. UnfinishedError is the first such failure.
	Unfinished      []string
	UnfinishedError string
	// Usage is the total of the tokens that were billed.
	Usage chat.Usage
}

// Field counts what became of the values at one place.
type Field struct {
	_ struct{}

	// Right and Wrong were wanted and given.
	Right int `json:"right,omitempty"`
	Wrong int `json:"wrong,omitempty"`
	// Missed were wanted and not given, and Invented were given and not wanted.
	Missed   int `json:"missed,omitempty"`
	Invented int `json:"invented,omitempty"`
}

// Accuracy returns Right divided by the sum of the four counts. It is 1 if all are 0,
// since nothing was wanted and nothing invented.
func (f Field) Accuracy() float64 {
	if f.total() == 0 {
		return 1
	}
	return float64(f.Right) / float64(f.total())
}

func (f Field) total() int { return f.Right + f.Wrong + f.Missed + f.Invented }

func (f Field) add(g Field) Field {
	return Field{Right: f.Right + g.Right, Wrong: f.Wrong + g.Wrong, Missed: f.Missed + g.Missed, Invented: f.Invented + g.Invented}
}

// Result is the outcome of one case.
type Result struct {
	_ struct{}

	Name string `json:"name"`
	// Exact and FirstTry are as in [Report].
	Exact    bool `json:"exact"`
	FirstTry bool `json:"first_try"`
	// Error says why the run gave no value. It is empty if it gave one.
	Error  string           `json:"error,omitempty"`
	Fields map[string]Field `json:"fields,omitempty"`
	// Mistakes lists the first 100 mistakes. An item that is missed or invented as a whole
	// counts as one.
	Mistakes []Mistake `json:"mistakes,omitempty"`
	// Reordered has the places of the lists that differ from the wanted ones only in
	// their order. That is a mistake only where items are paired by position.
	Reordered []string `json:"reordered,omitempty"`
	// Input is the case's messages, or else its source, as text for people, with long
	// messages shortened. It is empty for an exact case.
	Input string `json:"input,omitempty"`
	// Conversation is what the model was told and what it said, as text for people,
	// with long messages shortened. It is empty for an exact case, and has only the
	// case's messages if the outcome comes from a journal.
	Conversation string `json:"conversation,omitempty"`

	want string // a digest of the wanted value
}

// Mistake is a value that is not right.
type Mistake struct {
	_ struct{}

	// Kind is "wrong", "missed" or "invented".
	Kind string `json:"kind"`
	// Path is a place with its indexes and keys, such as "lines.2.count". An index
	// is that of the wanted item, unless the item is invented.
	Path string `json:"path"`
	// Want and Got are JSON for people to read, and may be shortened. Want is empty
	// for an invented value, and Got for a missed one.
	Want string `json:"want,omitempty"`
	Got  string `json:"got,omitempty"`
}

// maxTextBytes is the length in bytes to which a message or an error is shortened.
const maxTextBytes = 4000

func newResult(name string, s score.Score, err error) *Result {
	secrets := secret.New()
	r := &Result{Name: secrets.Text(name), Exact: err == nil && len(s.Mistakes) == 0}
	if err != nil {
		r.Error = errorText(err, secrets)
	}
	for place, counts := range s.Counts {
		if r.Fields == nil {
			r.Fields = map[string]Field{}
		}
		r.Fields[secrets.Text(place)] = Field{Right: counts[score.Right], Wrong: counts[score.Wrong], Missed: counts[score.Missed], Invented: counts[score.Invented]}
	}
	for _, m := range s.Mistakes {
		r.Mistakes = append(r.Mistakes, Mistake{Kind: m.Verdict.String(), Path: m.Path, Want: m.Want, Got: m.Got})
	}
	for place := range s.Reordered {
		r.Reordered = append(r.Reordered, secrets.Text(place))
	}
	slices.Sort(r.Reordered)
	return r
}

// errorText returns the text of err for a report. It is never empty, since an empty
// [Result.Error] means that there is a value.
func errorText(err error, secrets *secret.Redactor) string {
	text := cmp.Or(err.Error(), "the run failed")
	// A run that is out of re-prompts does not say what was wrong with its last reply.
	if retry, ok := errors.AsType[*structout.ToolRetryError](err); ok && retry.Err != nil {
		if last := retry.Err.Error(); !strings.Contains(text, last) {
			text += "\n" + last
		}
	}
	return report.Shorten(secrets.ErrorText(text), maxTextBytes)
}

func conversation(instructions string, messages []chat.Message) string {
	secrets := secret.New()
	// Credentials go first, since a part of one would not be recognised.
	shorten := func(text string) string { return report.Shorten(secrets.Text(text), maxTextBytes) }
	messages = transcript.Stable(messages) // a copy
	for i := range messages {
		m := &messages[i]
		m.Text = shorten(m.Text)
		for j := range m.ToolCalls {
			m.ToolCalls[j].Args = shorten(m.ToolCalls[j].Args)
		}
	}
	return secrets.Text(transcript.Request(chat.Request{Instructions: shorten(instructions), Messages: messages}))
}

// inputText returns the text of [Result.Input].
func inputText(messages []chat.Message, source string) string {
	switch {
	case len(messages) == 1 && len(messages[0].Files) == 0:
		source = messages[0].Text
	case len(messages) > 0:
		return conversation("", messages)
	}
	return report.Shorten(secret.New().Text(source), maxTextBytes)
}

// total sets the counts from the results.
func (r *Report) total() {
	r.Cases, r.Fields = len(r.Results), map[string]Field{}
	for _, result := range r.Results {
		r.Exact += count(result.Exact)
		r.FirstTry += count(result.FirstTry)
		r.Failed += count(result.Error != "")
		for place, field := range result.Fields {
			r.Fields[place] = r.Fields[place].add(field)
		}
	}
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}
