package batch_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/batch"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
)

// The keys are made up, and are split so that no scanner takes them for real ones.
const (
	someKey  = "sk-" + "proj-Zq81LmN4vB7xT2cR9wK5yH3dF6gJ0pAs"
	otherKey = "sk-" + "proj-Xw72KnM5bV8zY3dS0qL6uG4fE7hI1oBt"
)

func TestAJournalHoldsNoCredentialAndResumesTheSameValues(t *testing.T) {
	const fromEnvironment = `p<ss"w0rd&9Zq81LmN4`
	t.Setenv("BATCH_TEST_SECRET", fromEnvironment)
	m, path := &spy{}, newPath(t)
	prompts := []string{"use " + someKey, "use " + otherKey, "use " + fromEnvironment}
	for _, out := range []structout.ToolOutput[Item]{brokenCheck, itemOutput} {
		collect(t, m, out, named(prompts...), batch.Journal(path))
	}
	if _, s := runItems(t, m, named(prompts...), batch.Journal(path)); s.Resumed != 3 || s.Failed != 0 {
		t.Error(s)
	}
	m.wantAsked(t, prompts...)
	if text := readFile(t, path); strings.Contains(text, "Zq81LmN4") || strings.Contains(text, "Xw72KnM5") {
		t.Errorf("the journal has a credential:\n%s", text)
	}
}

func TestTheLastFailureIsStoredWithNoCredential(t *testing.T) {
	m, path := fake.NewToolCallingModel(fake.Call("Item", `{"name":"a","count":"the key that I was given is `+someKey+`"}`)), newPath(t)
	for range 2 {
		outcomes, _ := collect(t, m, itemOutput, named("a"), batch.Journal(path), batch.WithRunOptions(structout.MaxReprompts(0)))
		retry, ok := errors.AsType[*structout.ToolRetryError](outcomes[0].Err)
		if !ok || !strings.Contains(retry.Err.Error(), "Input should be a valid integer") {
			t.Errorf("got %v, caused by %v", outcomes[0].Err, retry)
		}
	}
	if text := readFile(t, path); strings.Contains(text, "Zq81LmN4") || strings.Contains(text, "gJ0pAs") {
		t.Errorf("the journal has a credential:\n%s", text)
	}
}

func TestAValueWithATokenThatThePromptLacksIsPaidForOnce(t *testing.T) {
	for _, name := range []string{
		someKey, someKey + " REDACTED-0123456789ab", "https://files.example/a?x=1&sig=Zq81LmN4vB7xT2cR9wK5%3D", "db://ann:Zq81LmN4@db.example",
	} {
		m, path := fake.NewToolCallingModel(fake.Call("Item", `{"name":"`+name+`","count":1}`)), newPath(t)
		collect(t, m, brokenCheck, named(otherKey+"=a"), batch.Journal(path))
		for _, resumed := range []bool{false, true} {
			outcomes, _ := collect(t, m, itemOutput, named(otherKey+"=a"), batch.Journal(path))
			if o := outcomes[0]; o.Result.Value.Name != name || o.Resumed != resumed {
				t.Errorf("got %+v and %v, want %s", o.Result.Value, o.Err, name)
			}
		}
		if text := readFile(t, path); strings.Contains(text, "Zq81LmN4") || strings.Contains(text, "Xw72KnM5") {
			t.Errorf("the journal has a credential:\n%s", text)
		}
	}
}

func TestAKeyOfTheProcessIsNotEvenSealed(t *testing.T) {
	reply := fake.Call("Item", `{"name":"`+someKey+`","count":1}`)
	m, path := fake.NewToolCallingModel(reply, reply), newPath(t)
	t.Setenv("BATCH_TEST_SECRET", someKey)
	collect(t, m, itemOutput, named("a"), batch.Journal(path))
	if text := readFile(t, path); strings.Contains(text, "sealed") {
		t.Errorf("the journal is\n%s", text)
	}
	t.Setenv("BATCH_TEST_SECRET", otherKey)
	if outcomes, _ := collect(t, m, itemOutput, named("a"), batch.Journal(path)); outcomes[0].Result.Value.Name != someKey || outcomes[0].Resumed {
		t.Errorf("got %+v, %v", outcomes[0].Result.Value, outcomes[0].Err)
	}
}

func TestASummaryHoldsNoContent(t *testing.T) {
	const address = "ann@example.com"
	type Ages struct {
		ByMail map[string]int `json:"by_mail"`
	}
	m := chat.ModelFunc(func(context.Context, *chat.Request) (*chat.Response, error) {
		return new(fake.Call("Ages", `{"by_mail":{"`+address+`":"old"}}`)), nil
	})
	leak := batch.WithRunOptions(structout.WithHooks(structout.Hooks{OnError: func(_ context.Context, err error) error {
		return fmt.Errorf("for %s with %s: %w", address, someKey, err)
	}}))
	path := newPath(t)
	for range 2 {
		_, s := collect(t, m, structout.ToolOutput[Ages]{}, named("a"), batch.Journal(path), leak)
		if text := s.String(); strings.Contains(text, address) || !strings.Contains(text, "1  by_mail.*") || !strings.Contains(text, "reprompts exhausted") {
			t.Errorf("the summary is\n%s", text)
		}
		if text := s.FirstFailure.Error() + readFile(t, path); strings.Contains(text, someKey) {
			t.Errorf("a credential is in %s", text)
		}
	}
}

// reader is a model with no name, which finds a token that its prompt lacks.
func reader(context.Context, *chat.Request) (*chat.Response, error) {
	return new(fake.Call("Item", `{"name":"`+someKey+`","count":1}`)), nil
}

// The file is never written again: every later release must know its model and unseal its token.
func TestSealedVersion2StillOpens(t *testing.T) {
	path := newPath(t)
	writeFile(t, path, readFile(t, "testdata/version2_sealed.jsonl"))
	m, calls := counted(chat.ModelFunc(reader), 0)
	outcomes, _ := collect(t, m, itemOutput, named("done", "unfinished"), batch.Journal(path))
	for _, o := range outcomes {
		if o.Result.Value.Name != someKey || calls.Load() != 0 {
			t.Errorf("after %d calls, got %+v and %v", calls.Load(), o.Result.Value, o.Err)
		}
	}
}
