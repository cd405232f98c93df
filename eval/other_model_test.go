package eval_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/batch"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/eval"
	"github.com/structout/structout/eval/internal/evaltest"
	"github.com/structout/structout/fake"
)

// answering returns models that differ only in the variables of one function.
func answering(text, author string) chat.Model {
	return chat.ModelFunc(func(context.Context, *chat.Request) (*chat.Response, error) {
		reply := fake.Text(text)
		reply.Model = author
		return &reply, nil
	})
}

// scoreOne runs an eval of one case, whose answer is 1.
func scoreOne(t *testing.T, m chat.Model, opts ...eval.Option) (*eval.Report, error) {
	t.Helper()
	return eval.Run(t.Context(), m, structout.NativeOutput[int]{}, []eval.Case[int]{evaltest.CaseOf("", 1, "1")}, opts...)
}

func wantExact(t *testing.T, m chat.Model, resumed int, opts ...eval.Option) {
	t.Helper()
	if r, err := scoreOne(t, m, opts...); err != nil || r.Exact != 1 || r.Resumed != resumed {
		t.Fatalf("got %v, %v", r, err)
	}
}

func newJournal(t *testing.T) eval.Option {
	t.Helper()
	return eval.WithBatchOptions(batch.Journal(filepath.Join(t.TempDir(), "journal")))
}

func saveRecording(t *testing.T, m chat.Model) (path string) {
	t.Helper()
	path, recorder := filepath.Join(t.TempDir(), "recording.json"), fake.Record(m)
	wantExact(t, recorder, 0)
	if err := recorder.Save(path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAModelDoesNotGetTheScoreOfAnother(t *testing.T) {
	variants := func(text string) []chat.Model {
		return []chat.Model{answering(text, ""), answering(text, "author "+text), chat.WithName(answering(text, ""), "name "+text)}
	}
	streamed := eval.WithRunOptions(structout.StopEarly())
	for i, right := range variants("1") {
		journal, path := newJournal(t), saveRecording(t, right)
		wantExact(t, right, 0, journal)
		for j, wrong := range variants("0") {
			r, err := scoreOne(t, wrong, journal)
			evaltest.ErrorSays(t, err, "use another journal", "chat.WithName")
			if r.Cases != 0 {
				t.Errorf("journal %d gives model %d %v", i, j, r)
			}
			for _, opt := range []eval.Option{{}, streamed} {
				recorder, err := fake.RecordMissing(path, wrong)
				if err == nil {
					if r, err = scoreOne(t, recorder, opt); r.Cases != 0 {
						t.Errorf("recording %d gives model %d %v", i, j, r)
					}
				}
				evaltest.ErrorSays(t, err, "give each model a file", "chat.WithName")
			}
		}
		wantExact(t, right, 1, journal)
	}
}

type client struct{ config struct{ answer string } }

func (c *client) Complete(context.Context, *chat.Request) (*chat.Response, error) {
	return new(fake.Text(c.config.answer)), nil
}

func TestAClientWithAnotherSettingIsAnotherModel(t *testing.T) {
	m, journal := new(client), newJournal(t)
	m.config.answer = "1"
	wantExact(t, m, 0, journal)
	wantExact(t, m, 1, journal)
	m.config.answer = "0"
	_, err := scoreOne(t, m, journal)
	evaltest.ErrorSays(t, err, "use another journal")
}

func TestAFunctionUnderAnotherLabelIsAnotherModel(t *testing.T) {
	m, journal := answering("1", ""), newJournal(t)
	wantExact(t, m, 0, journal, eval.WithName("large"))
	wantExact(t, m, 1, journal, eval.WithName("large"))
	_, err := scoreOne(t, m, journal, eval.WithName("small"))
	evaltest.ErrorSays(t, err, "use another journal")
}

func TestAJournalGoesOnUnderTheNameThatItsErrorGives(t *testing.T) {
	for _, author := range []string{"", "large"} {
		journal := newJournal(t)
		wantExact(t, answering("1", author), 0, journal)
		_, err := scoreOne(t, answering("1", author), journal)
		evaltest.ErrorSays(t, err, "a model with no name", author)
		name := regexp.MustCompile(`chat.WithName\(model, "(.+)"\)`).FindStringSubmatch(err.Error())[1]
		wantExact(t, chat.WithName(answering("not asked", ""), name), 1, journal)
	}
}

func TestARecordingGoesOnOnceItsModelHasAName(t *testing.T) {
	wantReplayed := func(path string) {
		recorder, err := fake.RecordMissing(path, chat.WithName(answering("not asked", ""), "large"))
		if err != nil {
			t.Fatal(err)
		}
		wantExact(t, recorder, 0)
	}
	wantReplayed(saveRecording(t, answering("1", "large")))

	path := saveRecording(t, answering("1", ""))
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, []byte(strings.Replace(string(data), `"version"`, `"model": "large", "version"`, 1)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	wantReplayed(path)
}
