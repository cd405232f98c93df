package batch_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/structout/structout"
	"github.com/structout/structout/batch"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
)

func TestResumeRunsOnlyWhatIsUnfinished(t *testing.T) {
	m, journal := &spy{}, batch.Journal(newPath(t))
	prompts := []string{"a", "once", "never", "refuse", "network", "panic"}
	before, first := runItems(t, m, named(prompts...), journal)
	m.wantAsked(t, prompts...)

	after, second := runItems(t, m, named(prompts...), journal)
	m.wantAsked(t, "network", "panic")
	for i, o := range after[:4] {
		was := before[i]
		if !o.Resumed || o.FirstTry != was.FirstTry || o.Result.Value != was.Result.Value || o.Result.Usage != was.Result.Usage || fmt.Sprint(o.Err) != fmt.Sprint(was.Err) {
			t.Errorf("%+v came back as %+v", was, o)
		}
	}
	if refusal, ok := errors.AsType[*structout.RefusalError](after[3].Err); !ok || refusal.Reason != "No." {
		t.Errorf("the refusal came back as %#v", after[3].Err)
	}
	if second.Resumed != 4 || second.Usage != first.Usage || second.FirstTry != first.FirstTry || !slices.Equal(second.Fields, first.Fields) {
		t.Errorf("the summary was\n%v\nand is\n%v", first, second)
	}

	runItems(t, m, named(prompts...), journal, batch.RetryFailed())
	m.wantAsked(t, "never", "refuse", "network", "panic")
}

func TestAnInputIsKnownByItsIDAndMessages(t *testing.T) {
	m, journal := &spy{}, batch.Journal(newPath(t))
	runItems(t, m, named("1=a", "2=b", "3=c", "3=d", "\xff=e"), journal)
	m.wantAsked(t, "a", "b", "c", "d", "e")
	runItems(t, m, named("3=d", "\xfe=e", "\xff=e", "3=c", "2=changed", "4=a", "1=a"), journal)
	m.wantAsked(t, "e", "changed", "a")
	runItems(t, m, named("2=b", "2=changed"), journal)
	m.wantAsked(t)

	for _, data := range []string{"one", "two", "one"} {
		in := batch.Input{ID: "scan", Messages: []chat.Message{{Role: chat.RoleUser, Text: "file", Files: []chat.File{{Data: []byte(data)}}}}}
		runItems(t, m, slices.Values([]batch.Input{in}), journal)
	}
	m.wantAsked(t, "file", "file")
}

func TestInputsWithNoIDMustNotMove(t *testing.T) {
	m, journal := &spy{}, batch.Journal(newPath(t))
	runItems(t, m, named("=a", "=never", "=c"), journal)
	runItems(t, m, named("=a", "=fixed", "=c", "=a"), journal)
	m.wantAsked(t, "a", "never", "c", "fixed", "a")
	s, err := batch.Run(t.Context(), m, itemOutput, named("=a", "=new", "=fixed", "=c"), nil, journal)
	wantError(t, err, "input 1 has other messages than before")
	if s.Inputs != 1 {
		t.Error(s)
	}
	m.wantAsked(t)
}

func TestAJournalCutAtAnyByteGoesOn(t *testing.T) {
	m, path, prompts := &spy{}, newPath(t), []string{"a", "é"}
	runItems(t, m, named(prompts...), batch.Journal(path), batch.Concurrency(1))
	m.wantAsked(t, prompts...)
	whole := readFile(t, path)
	for size := range len(whole) {
		writeFile(t, path, whole[:size])
		runItems(t, m, named(prompts...), batch.Journal(path), batch.Concurrency(1))
		lines := strings.Count(whole[:size+1], "\n") // one that lacks only its line end is whole
		m.wantAsked(t, prompts[max(lines-1, 0):]...)
		if got := readFile(t, path); got != whole {
			t.Fatalf("cut at byte %d, the journal became\n%s\nwant\n%s", size, got, whole)
		}
	}
}

func TestAJournalThatAnEditorSavedGoesOn(t *testing.T) {
	m, path := &spy{}, newPath(t)
	runItems(t, chat.ModelFunc(echo), named("a", "b"), batch.Journal(path))
	writeFile(t, path, "\ufeff"+strings.ReplaceAll(readFile(t, path), "\n", "\r\n\r\n"))
	for range 2 {
		runItems(t, m, named("a", "b", "c"), batch.Journal(path))
	}
	m.wantAsked(t, "c")
}

func TestABadFileIsRefusedAndKept(t *testing.T) {
	m, path := &spy{}, newPath(t)
	runItems(t, chat.ModelFunc(echo), named("a", "b"), batch.Journal(path))
	good := readFile(t, path)
	for _, c := range []struct{ text, want string }{
		{"my notes", "not a journal"},
		{`{"id":"a"}` + "\n", "not a journal"},
		{strings.Repeat("x", 1<<20), "not a journal"},
		{strings.Replace(good, `"version":2`, `"version":3`, 1), "upgrade structout"},
		{strings.Replace(good, `"status"`, `status`, 1), "line 2 is damaged"},
		{strings.Replace(good, `"done"`, `"maybe"`, 1), `status "maybe" is unknown`},
		{good + "{}\n", "line 4 is damaged"},
	} {
		writeFile(t, path, c.text)
		_, err := batch.Run(t.Context(), m, itemOutput, named("c"), nil, batch.Journal(path))
		wantError(t, err, c.want)
		if readFile(t, path) != c.text {
			t.Errorf("%s: the file was changed", c.want)
		}
	}
	m.wantAsked(t)
}

func TestAJournalOfAnotherBatchIsRefused(t *testing.T) {
	m, journal := &spy{}, batch.Journal(newPath(t))
	runItems(t, chat.ModelFunc(echo), named("a"), journal)
	with := func(req chat.Request) batch.Option { return batch.WithRunOptions(structout.WithRequest(req)) }

	_, err := batch.Run(t.Context(), m, itemOutput, named("a"), nil, journal, with(chat.Request{Instructions: "In French."}))
	wantError(t, err, "other instructions")
	_, err = batch.Run(t.Context(), m, structout.NativeOutput[Item]{}, named("a"), nil, journal)
	wantError(t, err, "the mode")
	runItems(t, m, named("a"), journal, with(chat.Request{MaxTokens: 9000}))
	_, err = batch.Run(t.Context(), m, structout.ToolOutput[Item]{Optional: true}, named("a"), nil, journal)
	wantError(t, err, "Optional")
	type Item struct {
		Name string `json:"name"`
	}
	_, err = batch.Run(t.Context(), m, structout.ToolOutput[Item]{}, named("a"), nil, journal)
	wantError(t, err, "another type")
	m.wantAsked(t)
}

func TestAJournalOfAnotherModelIsRefused(t *testing.T) {
	m, journal := &spy{}, batch.Journal(newPath(t))
	runItems(t, chat.WithName(chat.ModelFunc(echo), "large"), named("a"), journal, batch.RateLimit(1, time.Second))
	_, err := batch.Run(t.Context(), chat.WithName(m, "small"), itemOutput, named("a"), nil, journal)
	wantError(t, err, `the model "large", and this batch has the model "small": use another journal`)
	_, err = batch.Run(t.Context(), m, itemOutput, named("a"), nil, journal)
	wantError(t, err, `a model with no name`)
	runItems(t, chat.WithName(m, "large"), named("a"), journal)
	m.wantAsked(t)
}

func lookUp[A any](t *testing.T) batch.Option {
	t.Helper()
	tool, err := structout.NewTool("look_up", "Looks up.", func(context.Context, A) (string, error) { return "", nil })
	if err != nil {
		t.Fatal(err)
	}
	return batch.WithRunOptions(structout.WithTools(tool))
}

func TestAJournalKnowsTheArgumentsOfTools(t *testing.T) {
	m, journal := &spy{}, batch.Journal(newPath(t))
	for range 2 {
		runItems(t, m, named("a"), journal, lookUp[struct{ City string }](t))
	}
	_, err := batch.Run(t.Context(), m, itemOutput, named("a"), nil, journal, lookUp[struct{ Zip int }](t))
	wantError(t, err, "other arguments")
	m.wantAsked(t, "a")
}

func TestAJournalServesOneBatchAtATimeUnderAnyName(t *testing.T) {
	m, path, link := &spy{}, newPath(t), newPath(t)
	if err := os.Symlink(path, link); err != nil {
		t.Skip(err)
	}
	_, err := batch.Run(t.Context(), m, itemOutput, named("a"), func(batch.Outcome[Item]) error {
		_ = os.Remove(path + ".lock") // as a clean-up job would, if there is one
		for _, name := range []string{path, link} {
			_, err := batch.Run(t.Context(), m, itemOutput, named("b"), nil, batch.Journal(name))
			wantError(t, err, "another batch is using it")
		}
		return nil
	}, batch.Journal(path))
	if err != nil {
		t.Error(err)
	}
	m.wantAsked(t, "a")
}

func TestEachOfTheSameInputsKeepsItsOwnValue(t *testing.T) {
	var calls atomic.Int32
	m := chat.ModelFunc(func(context.Context, *chat.Request) (*chat.Response, error) {
		call := calls.Add(1)
		if call == 2 {
			return nil, errNetwork
		}
		return new(fake.Call("Item", fmt.Sprintf(`{"name":"a","count":%d}`, call))), nil
	})
	journal := batch.Journal(newPath(t))
	for _, want := range [][]int{{1, 0, 3}, {1, 4, 3}, {1, 4, 3, 5}, {1, 4, 3, 5}, {1, 4}} {
		outcomes, _ := runItems(t, m, named(slices.Repeat([]string{"a"}, len(want))...), journal)
		var got []int
		for _, o := range outcomes {
			got = append(got, o.Result.Value.Count)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got the counts %d, want %d", got, want)
		}
	}
}

func TestTheBudgetCountsTheJournal(t *testing.T) {
	m, journal := &spy{}, batch.Journal(newPath(t))
	for _, budget := range []int{20, 20, 30} {
		s, err := batch.Run(t.Context(), m, itemOutput, numbered(9), nil, journal, batch.TokenBudget(budget), batch.Concurrency(1))
		if !errors.Is(err, structout.ErrLimit) || s.Inputs != budget/10 {
			t.Errorf("a budget of %d gave %v and %v", budget, s, err)
		}
	}
	m.wantAsked(t, "doc0", "doc1", "doc2")
}

func TestACancelledInputRunsAgainAndAnUnhandledOneDoesNot(t *testing.T) {
	journal := batch.Journal(newPath(t))
	synctest.Test(t, func(t *testing.T) {
		_, err := batch.Run(t.Context(), chat.ModelFunc(slowEcho), itemOutput, numbered(9), func(batch.Outcome[Item]) error { return errors.New("stop") }, journal)
		wantError(t, err, "stop")

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		quitter := chat.ModelFunc(func(context.Context, *chat.Request) (*chat.Response, error) {
			cancel()
			return nil, ctx.Err()
		})
		_, err = batch.Run(ctx, quitter, itemOutput, numbered(9), nil, journal)
		wantError(t, err, "canceled")
	})
	m := &spy{}
	runItems(t, m, numbered(6), journal)
	m.wantAsked(t, "doc4", "doc5")
}

// The file is never written again: every later release must go on from it.
func TestVersion1StillOpens(t *testing.T) {
	m, path := &spy{}, newPath(t)
	writeFile(t, path, readFile(t, "testdata/version1.jsonl"))
	instructions := batch.WithRunOptions(structout.WithRequest(chat.Request{Instructions: "Be brief.", Temperature: new(0.5)}))
	_, s := runItems(t, m, named("a", "=b", "once", "never", "refuse", "network"), batch.Journal(path), instructions, batch.Concurrency(1))
	m.wantAsked(t, "network")
	if s.Resumed != 5 || s.FirstTry != 2 || s.Failed != 3 || s.Usage.InputTokens != 56 || len(s.Fields) != 1 {
		t.Error(s)
	}

	// The file goes on in version 2, and so belongs to this model from now on.
	runItems(t, m, named("a", "=b", "new"), batch.Journal(path), instructions)
	runItems(t, m, named("new", "=b", "a"), batch.Journal(path), instructions)
	m.wantAsked(t, "new")
	_, err := batch.Run(t.Context(), chat.WithName(m, "other"), itemOutput, named("a"), nil, batch.Journal(path), instructions)
	wantError(t, err, `the model "other"`)
}

// The file is never written again: every later release must go on from it.
func TestVersion2StillOpens(t *testing.T) {
	m, path := &spy{}, newPath(t)
	writeFile(t, path, readFile(t, "testdata/version2.jsonl"))
	outcomes, s := runItems(t, chat.WithName(m, "echo"), named("a", "=b", "once", "never", "refuse", "a", "once again", "checked"),
		batch.Journal(path), lookUp[struct{ City string }](t))
	m.wantAsked(t)
	if s.Resumed != 6 || s.FirstTry != 4 || s.Failed != 2 || s.Usage.InputTokens != 84 || outcomes[6].Result.Value.Count != 1 {
		t.Error(s)
	}
}

// signing returns a model with no name, whose replies have one.
func signing(author string) chat.Model {
	return chat.ModelFunc(func(ctx context.Context, req *chat.Request) (*chat.Response, error) {
		resp, err := echo(ctx, req)
		if err == nil {
			resp.Model = author
		}
		return resp, err
	})
}

func TestAModelWithNoNameIsKnownByItsReplies(t *testing.T) {
	path := newPath(t)
	journal := batch.Journal(path)
	runItems(t, signing("large"), named("a"), journal)
	runItems(t, signing("large"), named("a", "b"), journal)
	before := readFile(t, path)
	for _, opt := range []structout.RunOption{structout.MaxReprompts(1), structout.StopEarly()} {
		s, err := batch.Run(t.Context(), signing("small"), itemOutput, named("c", "a"), nil, journal, batch.Concurrency(1), batch.WithRunOptions(opt))
		wantError(t, err, `came from the model "large", and this one from the model "small": use another journal`)
		if s.Inputs != 1 || s.Unfinished != 1 || readFile(t, path) != before {
			t.Errorf("got %v and the journal\n%s", s, readFile(t, path))
		}
	}
	if _, s := runItems(t, chat.WithName(signing("small"), "large"), named("a", "c"), journal); s.Resumed != 1 || s.Failed != 0 {
		t.Error(s)
	}
}
