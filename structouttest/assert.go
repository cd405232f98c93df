package structouttest

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/files/transcript"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/internal/text/secret"
	"github.com/structout/structout/schema"
)

// AssertValue checks that a run, which returned res and err, gave the value
// want. Values are compared by go-cmp, with opts. A failure shows the
// conversation.
//
// Every exported field is compared, so a wanted cite.Quote needs its offsets.
func AssertValue[T any](t testing.TB, res *structout.Result[T], err error, want T, opts ...cmp.Option) {
	t.Helper()
	if res == nil {
		t.Errorf("there is no result; the error is %v", err)
		return
	}
	if err != nil {
		t.Errorf("the run gave no value: %v\n%s", err, conversation(res.Messages))
	} else if res.Absent {
		t.Errorf("the run gave no value: the model left the output out\n%s", conversation(res.Messages))
	} else if diff := cmp.Diff(want, res.Value, opts...); diff != "" {
		t.Errorf("the value differs (-want +got):\n%s%s", diff, conversation(res.Messages))
	}
}

func conversation(messages []chat.Message) string {
	return "the conversation:\n" + transcript.Indent(secret.New().Text(transcript.Messages(messages)))
}

// AssertErrors checks that err holds a [*structout.ValidationError] with just
// these errors, in any order. Each is a place and a type, such as
// "lines.0.price: greater_than", or a type alone for the root. With none
// wanted, err must be nil.
//
// err may come from Parse, from a run, or from one of a run's Attempts.
func AssertErrors(t testing.TB, err error, want ...string) {
	t.Helper()
	got := validationErrors(err)
	switch {
	case err != nil && got == nil:
		t.Errorf("want the validation errors %q, got another kind of error: %v", want, err)
	case err == nil && len(want) > 0:
		t.Errorf("want the validation errors %q, got no error", want)
	default:
		if diff := diffSorted(want, got); diff != "" {
			t.Errorf("the errors differ (-want +got):\n%sin full: %v", diff, err)
		}
	}
}

// validationErrors returns the errors of the [*structout.ValidationError] in err, as
// "place: type". It returns nil if there is none.
func validationErrors(err error) []string {
	invalid, ok := errors.AsType[*structout.ValidationError](err)
	if !ok {
		return nil
	}
	var all []string
	for _, detail := range invalid.Errors {
		all = append(all, formatError(report.FormatLoc(detail.Loc), detail.Type))
	}
	return all
}

func formatError(place, errorType string) string {
	if place == "" {
		return errorType
	}
	return place + ": " + errorType
}

func diffSorted(want, got []string) string {
	return diffLines(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
}

func diffLines(want, got []string) string {
	text := func(lines []string) string {
		if len(lines) == 0 {
			return "(none)"
		}
		return strings.Join(lines, "\n")
	}
	diff, _ := transcript.Diff(text(want), text(got))
	return diff
}

// Spy is a model that keeps the requests that it was sent, as every model of package
// fake does. To make a Spy of any other model, use fake.Record.
type Spy interface {
	chat.Model
	Requests() []chat.Request
}

// AssertTold checks that the model was sent each of the texts: in the
// instructions, a description or a schema, a prompt, a re-prompt or a tool's
// result. The model's own words do not count, nor does a last answer that was
// never sent. A failure shows the last request.
func AssertTold(t testing.TB, model Spy, texts ...string) {
	t.Helper()
	requests := model.Requests()
	if len(requests) == 0 {
		t.Errorf("the model was never called, so it was not told %q", texts)
		return
	}
	var told []string
	for _, req := range requests {
		told = append(told, textsIn(req)...)
	}
	untold := slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		return slices.ContainsFunc(told, func(said string) bool { return strings.Contains(said, text) })
	})
	if len(untold) > 0 {
		last := transcript.Indent(secret.New().Text(transcript.Request(requests[len(requests)-1])))
		t.Errorf("the model was not told %q\nthe last request, of %d:\n%s", untold, len(requests), last)
	}
}

// textsIn returns every text of req that the model did not write itself.
func textsIn(req chat.Request) []string {
	texts := withJSONStrings(req.Instructions) // a prompted schema is among them
	for _, tool := range req.Tools {
		texts = append(texts, tool.Name, tool.Description)
		texts = append(texts, withJSONStrings(string(tool.Schema))...)
	}
	if f := req.Format; f != nil {
		texts = append(texts, f.Name, f.Description)
		texts = append(texts, withJSONStrings(string(f.Schema))...)
	}
	for _, message := range req.Messages {
		if message.Role != chat.RoleAssistant {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

var jsonString = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`)
})

// withJSONStrings returns text and the content of each JSON string in it, so that
// a description is found as its author wrote it, with no escapes.
func withJSONStrings(text string) []string {
	texts := []string{text}
	for _, quoted := range jsonString().FindAllString(text, -1) {
		var content string
		if json.Unmarshal([]byte(quoted), &content) == nil {
			texts = append(texts, content)
		}
	}
	return texts
}

// AssertLossless checks that each dialect can express every rule of b, so that the
// provider enforces them all. A nil b means Bind[T](). With no dialects, it checks
// OpenAI, Anthropic and Gemini. A failure lists each lost rule with its place.
func AssertLossless[T any](t testing.TB, b *structout.Binding[T], dialects ...schema.Dialect) {
	t.Helper()
	if b == nil {
		var err error
		if b, err = structout.Bind[T](); err != nil {
			t.Errorf("%v", err)
			return
		}
	}
	if len(dialects) == 0 {
		dialects = []schema.Dialect{schema.OpenAI, schema.Anthropic, schema.Gemini}
	}
	for _, d := range dialects {
		adapted, err := b.For(d)
		if err != nil {
			t.Errorf("%s has no form for %s: %v", b.Name(), d, err)
			continue
		}
		var lost []string
		for _, loss := range adapted.Losses() {
			lost = append(lost, loss.String())
		}
		if lost != nil {
			t.Errorf("%s loses %s on %s:\n%s", b.Name(), report.Plural(len(lost), "rule"), d, transcript.Indent(strings.Join(lost, "\n")))
		}
	}
}
