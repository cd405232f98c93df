package loop_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"testing"
	"testing/synctest"
	"time"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/internal/test/testkit"
	"github.com/structout/structout/middleware"
)

type stockList struct {
	Rows []struct {
		Stock map[string]int `json:"stock"`
	} `json:"rows"`
}

// slowStart is a model whose streams each wait before they begin.
type slowStart struct {
	chat.Model
	waits []time.Duration
}

func (m *slowStart) Stream(ctx context.Context, req *chat.Request) iter.Seq2[chat.Delta, error] {
	return func(yield func(chat.Delta, error) bool) {
		time.Sleep(m.waits[0])
		m.waits = m.waits[1:]
		for delta, err := range chat.StreamOf(ctx, m.Model, req) {
			if !yield(delta, err) {
				return
			}
			time.Sleep(time.Minute)
		}
	}
}

func TestAnAttemptSaysWhenItsStreamBegan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		script := func() chat.Model { return testkit.Script(fake.Text(`{"rows":1}`), fake.Text(`{"rows":[]}`)) }
		describe := func(res *structout.Result[stockList]) (lines []string) {
			for _, attempt := range res.Attempts {
				lines = append(lines, fmt.Sprint(attempt.Streamed, attempt.FirstDelta))
			}
			return lines
		}
		out := structout.NativeOutput[stockList]{}
		var res *structout.Result[stockList]
		for update, err := range structout.Stream(t.Context(), &slowStart{script(), []time.Duration{time.Second, 0}}, out, chat.Prompt("Count.")) {
			testkit.WantErrorIs(t, err, nil)
			res = update.Result
		}
		testkit.WantSame(t, []string{"true 1s", "true 1ns"}, describe(res))

		res, _ = structout.Generate(t.Context(), script(), out, chat.Prompt("Count."))
		testkit.WantSame(t, []string{"false 0s", "false 0s"}, describe(res))
	})
}

func TestAHookCanNameAPlaceWithoutTheModelsText(t *testing.T) {
	loc := []any{"rows", 3, "stock", "a key of the model's"}
	var name string
	hooks := structout.WithHooks(structout.Hooks{
		AroundRun: func(ctx context.Context, _ chat.Request, next func(context.Context) (*structout.Result[any], error)) error {
			name = middleware.FieldName(ctx, loc)
			_, err := next(ctx)
			return err
		},
	})
	out := structout.NativeOutput[stockList]{}
	if _, err := structout.Generate(t.Context(), testkit.Script(fake.Text(`{"rows":[]}`)), out, nil, hooks); err != nil {
		t.Fatal(err)
	}
	testkit.WantSame(t, "rows.*.stock.*", name)

	// A run that could not be prepared has no schemas, and nor has a context of no run.
	_, err := structout.Generate(t.Context(), nil, out, nil, hooks)
	testkit.WantErrorWith(t, err, "the model is nil")
	testkit.WantSame(t, "", name)
	testkit.WantSame(t, "", middleware.FieldName(t.Context(), loc))
}

func TestIsRetryTellsAToolsRetryFromItsOtherErrors(t *testing.T) {
	retry := &structout.ModelRetry{Message: "Again."}
	for _, test := range []struct {
		name string
		err  error
		want bool
	}{
		{"no error", nil, false},
		{"a wrapped retry", fmt.Errorf("search: %w", retry), true},
		{"a failure before a retry", errors.Join(&structout.ToolFailure{Message: "No."}, retry), false},
		{"the retry of the tool's own run", &structout.ToolRetryError{Err: retry}, false},
	} {
		if got := (structout.Call{}).IsRetry(test.err); got != test.want {
			t.Errorf("%s: IsRetry = %v, want %v", test.name, got, test.want)
		}
	}
}
