package fake_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
)

func TestRecordMissingKnowsAModelByItsReplies(t *testing.T) {
	for kind, modelOf := range map[string]func(chat.Response) chat.Model{
		"function": func(reply chat.Response) chat.Model {
			return chat.ModelFunc(func(context.Context, *chat.Request) (*chat.Response, error) { return &reply, nil })
		},
		"script": func(reply chat.Response) chat.Model { return fake.NewToolCallingModel(reply) },
	} {
		path := filepath.Join(t.TempDir(), "recording.json")
		add := func(author, prompt string) error {
			recorder, err := fake.RecordMissing(path, modelOf(chat.Response{Message: chat.Message{Text: "Yes."}, Model: author}))
			if err != nil {
				return err
			}
			_, err = recorder.Complete(t.Context(), &chat.Request{Messages: chat.Prompt(prompt)})
			if err := recorder.Save(path); err != nil {
				t.Fatal(err)
			}
			return err
		}
		for _, prompt := range []string{"a", "b"} {
			if err := add("large", prompt); err != nil {
				t.Fatal(err)
			}
		}
		before := readFile(t, path)
		for _, prompt := range []string{"a", "c"} {
			if err := add("small", prompt); err == nil || !strings.Contains(err.Error(), `"small": give each model a file`) {
				t.Errorf("%s: got %v", kind, err)
			}
		}
		if readFile(t, path) != before {
			t.Errorf("%s: the file was changed", kind)
		}
	}
}

func TestRecordMissingKnowsAModelByItsCode(t *testing.T) {
	path, _ := record(t, forecaster, askCities(t, 0, 2))
	other := chat.ModelFunc(func(context.Context, *chat.Request) (*chat.Response, error) { return new(fake.Text("No.")), nil })
	if _, err := fake.RecordMissing(path, other); err == nil || !strings.Contains(err.Error(), "chat.WithName") {
		t.Errorf("got %v", err)
	}
	// Dropping the requests that are no longer sent leaves the file its owner's.
	path, _ = record(t, replay(t, path), askCities(t, 0, 1))
	if calls := addMissing(t, path, forecaster, askCities(t, 0, 2)); calls != 2 {
		t.Errorf("the model was called %d times", calls)
	}
}
