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
			if saveErr := recorder.Save(path); (saveErr == nil) != (err == nil) {
				t.Errorf("%s: the call gave %v, and Save %v", kind, err, saveErr)
			}
			return err
		}
		for _, prompt := range []string{"a", "b"} {
			if err := add("large", prompt); err != nil {
				t.Fatal(err)
			}
		}
		if err := add("small", "c"); err == nil || !strings.Contains(err.Error(), `"small"; give each model a file`) {
			t.Errorf("%s: got %v", kind, err)
		}
	}
}
