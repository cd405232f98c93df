package eval_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/batch"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/cite"
	"github.com/structout/structout/eval"
	"github.com/structout/structout/eval/internal/evaltest"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/schema"
	"github.com/structout/structout/strategies"
)

func TestRunCountsEachSortOfCase(t *testing.T) {
	r := orders(t, "first", wrongTea)
	if r.Cases != 4 || r.Exact != 2 || r.FirstTry != 2 || r.Failed != 1 || r.Usage.InputTokens != 40 {
		t.Errorf("got %+v", *r)
	}
	if got, want := evaltest.Counts(r), "customer=RRRM lines.*.count=RRWM lines.*.item=RRRM note=I"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	tea := r.Results[2]
	want := []eval.Mistake{{Kind: "wrong", Path: "lines.0.count", Want: "2", Got: "3"}, {Kind: "invented", Path: "note", Got: `"soon"`}}
	if !slices.Equal(tea.Mistakes, want) {
		t.Errorf("got %+v, want %+v", tea.Mistakes, want)
	}
	if !strings.Contains(tea.Conversation, "Read the order.") || !strings.Contains(tea.Conversation, "soon") || r.Results[0].Conversation != "" {
		t.Errorf("the conversations are %q and %q", tea.Conversation, r.Results[0].Conversation)
	}
}

func TestAFailedRunIsNeverExact(t *testing.T) {
	r := evaltest.Run(t, []eval.Case[[]Line]{evaltest.CaseOf[[]Line]("", nil, "down"), evaltest.CaseOf[[]Line]("", nil, `[{"item":"tea","count":0}]`)})
	if r.Exact != 0 || r.Failed != 2 || !strings.Contains(r.Results[1].Error, "0.count") ||
		!strings.Contains(r.Results[1].Conversation, "greater than or equal to 1") {
		t.Errorf("got %+v", *r)
	}
}

// Whatever form a dialect gives a value on the wire, the places are the type's.
func TestEveryStrategyAndDialectHasTheSamePlaces(t *testing.T) {
	type Stock = map[string]Line
	outputs := []structout.Output[Stock]{structout.ToolOutput[Stock]{}, structout.NativeOutput[Stock]{}, strategies.Auto[Stock]{}}
	for _, dialect := range []schema.Dialect{chat.Profile{}.Dialect, schema.OpenAI, schema.Anthropic, schema.Gemini} {
		for _, out := range outputs {
			model := fake.NewSchemaModel(3).WithProfile(chat.Profile{Native: true, Dialect: dialect})
			res, err := structout.Generate(t.Context(), model, out, chat.Prompt("?"))
			if err != nil {
				t.Fatal(err)
			}
			res.Value["no such key"] = Line{"tea", 1}
			r, err := eval.Run(t.Context(), model, out, []eval.Case[Stock]{evaltest.CaseOf("", res.Value, "?")})
			right := strings.Repeat("R", len(res.Value)-1)
			if want := "*.count=" + right + "M *.item=" + right + "M"; err != nil || evaltest.Counts(r) != want {
				t.Errorf("%v, %T: got %v, %v; want %s", dialect, out, r, err, want)
			}
		}
	}
}

func TestOptionalOutputs(t *testing.T) {
	out := structout.NativeOutput[Cat]{Optional: true}
	r, err := eval.Run(t.Context(), evaltest.Echo, out, []eval.Case[Cat]{
		{Messages: chat.Prompt("null"), Absent: true},
		{Messages: chat.Prompt("null")},
		{Messages: chat.Prompt(`{"name":"Tom"}`), Absent: true},
		{Messages: chat.Prompt("null"), Want: Cat{"Tom"}},
	})
	if err != nil || r.Exact != 2 || r.Failed != 0 || evaltest.Counts(r) != "name=MI" {
		t.Errorf("got %v, %v", r, err)
	}
}

type tenantKey struct{}

type Account struct {
	Owner string `json:"owner"`
}

func (a Account) ValidateContext(ctx context.Context) error {
	if ctx.Value(tenantKey{}) != a.Owner {
		return errors.New("not this tenant's")
	}
	return nil
}

func TestEachCaseHasItsOwnContext(t *testing.T) {
	var cases []eval.Case[Account]
	for _, tenant := range []string{"ann", "bob"} {
		c := evaltest.CaseOf(tenant, Account{"ann"}, `{"owner":"ann"}`)
		c.Context = func(ctx context.Context) context.Context { return context.WithValue(ctx, tenantKey{}, tenant) }
		cases = append(cases, c)
	}
	if r := evaltest.Run(t, cases); !r.Results[0].Exact || r.Results[1].Error == "" {
		t.Errorf("got %+v", r.Results)
	}
}

func TestAStoppedRunScoresOnlyWhatFinished(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	model := chat.Wrap(evaltest.Echo, func(ctx context.Context, req *chat.Request, next chat.Model) (*chat.Response, error) {
		if req.Messages[0].Text == "stop" {
			cancel()
			return nil, ctx.Err()
		}
		return next.Complete(ctx, req)
	})
	cases := []eval.Case[int]{evaltest.CaseOf("a", 1, "1"), evaltest.CaseOf("b", 1, "stop"), evaltest.CaseOf("c", 1, "1")}
	r, err := eval.Run(ctx, model, structout.NativeOutput[int]{}, cases, eval.WithBatchOptions(batch.Concurrency(1)))
	if !errors.Is(err, context.Canceled) || r.Cases != 1 || r.Failed != 0 || !slices.Equal(r.Unfinished, []string{"b", "c"}) {
		t.Fatalf("got %+v, %v", r, err)
	}
	if !strings.Contains(r.String(), "stopped with 2 cases left") {
		t.Errorf("the table has no warning:\n%s", r)
	}
	_, err = eval.Compare(r, r)
	evaltest.ErrorSays(t, err, "unfinished")
}

func TestARateLimitLeavesACaseUnfinished(t *testing.T) {
	var cases []eval.Case[int]
	for i := range 30 {
		cases = append(cases, evaltest.CaseOf("", i, fmt.Sprint(i)))
	}
	calls := 0
	model := chat.Wrap(evaltest.Echo, func(ctx context.Context, req *chat.Request, next chat.Model) (*chat.Response, error) {
		if calls++; calls <= 30 && calls%3 == 0 {
			return nil, &chat.ProviderError{Status: 429, Transient: true}
		}
		return next.Complete(ctx, req)
	})
	journal := eval.WithBatchOptions(batch.Concurrency(1), batch.Journal(filepath.Join(t.TempDir(), "journal")))
	r, err := eval.Run(t.Context(), model, structout.NativeOutput[int]{}, cases, journal)
	evaltest.ErrorSays(t, err, "10 of 30 cases did not finish", `case "#3"`, "429")
	if r.Cases != 20 || r.Exact != 20 || r.Failed != 0 || len(r.Unfinished) != 10 || !strings.Contains(r.String(), "10 cases got no score") {
		t.Errorf("got %v", r)
	}
	_, err = eval.Compare(evaltest.Run(t, cases), r)
	evaltest.ErrorSays(t, err, "unfinished")

	r, err = eval.Run(t.Context(), model, structout.NativeOutput[int]{}, cases, journal)
	if err != nil || calls != 40 || r.Exact != 30 || r.Resumed != 20 {
		t.Errorf("after %d calls: %v, %v", calls, r, err)
	}
}

func TestAFailureFromTheJournalKeepsItsCause(t *testing.T) {
	cases := []eval.Case[int]{evaltest.CaseOf("", 1, `"lots"`)}
	journal := eval.WithBatchOptions(batch.Journal(filepath.Join(t.TempDir(), "journal")))
	for resumed := range 2 {
		r, err := eval.Run(t.Context(), evaltest.Echo, structout.NativeOutput[int]{}, cases, journal)
		if err != nil {
			t.Fatal(err)
		}
		if r.Resumed != resumed || !strings.Contains(r.Results[0].Error, "Input should be a valid integer") {
			t.Errorf("with %d from the journal: the error is %q", r.Resumed, r.Results[0].Error)
		}
		if says := strings.Contains(r.String(), "1 from the journal"); says != (resumed == 1) {
			t.Errorf("got %v", r)
		}
	}
}

func TestScoreAgreesWithRun(t *testing.T) {
	ann := Order{Customer: "Ann", Lines: []Line{{"tea", 2}}}
	cases := []eval.Case[Order]{evaltest.CaseOf("right", ann, rightTea), evaltest.CaseOf("wrong", ann, wrongTea)}
	scored, err := eval.Score(t.Context(), nil, cases, []Order{ann, {Customer: "Ann", Note: "soon", Lines: []Line{{"tea", 3}}}})
	if err != nil {
		t.Fatal(err)
	}
	ran := evaltest.Run(t, cases)
	if c := compare(t, ran, scored); scored.String() != ran.String() || len(c.Relabeled) > 0 {
		t.Errorf("Score gave\n%vand Run gave\n%v", scored, ran)
	}
	_, err = eval.Score(t.Context(), nil, cases, []Order{ann})
	evaltest.ErrorSays(t, err, "1 value for 2 cases")
}

func TestScoreWithAbsentValuesAndQuotes(t *testing.T) {
	type Claim = One[cite.Quote]
	const source = "It is “all in”."
	want := Claim{cite.Quote{Text: "“all in”"}}
	cases := []eval.Case[Claim]{{Absent: true}, {Absent: true}, {Want: want, Source: source}, {Want: want, Source: source}}
	r, err := eval.Score(t.Context(), nil, cases, []Claim{{}, want, {cite.Quote{Text: `"all in"`}}, {cite.Quote{Text: "made up"}}})
	if err != nil || r.Exact != 2 || evaltest.Counts(r) != "v=RWI" {
		t.Errorf("got %v, %v", r, err)
	}
}

func TestBadCasesAreRefused(t *testing.T) {
	for says, cases := range map[string][]eval.Case[int]{
		"no cases":                         nil,
		`cases 1 and 3 are both named "a"`: {{Name: "a"}, {}, {Name: "a"}},
		"both Absent and a Want":           {{Absent: true, Want: 1}},
		"with Optional set":                {{Absent: true}},
	} {
		_, err := eval.Run(t.Context(), evaltest.Echo, structout.NativeOutput[int]{}, cases)
		evaltest.ErrorSays(t, err, says)
	}
	_, err := eval.Run(t.Context(), nil, structout.NativeOutput[int]{}, []eval.Case[int]{{}})
	evaltest.ErrorSays(t, err, "the model is nil")
	_, err = eval.Run(t.Context(), evaltest.Echo, structout.NativeOutput[int]{}, []eval.Case[int]{{}}, eval.WithBatchOptions(batch.Concurrency(0)))
	evaltest.ErrorSays(t, err, "Concurrency is 0")
}

func TestAJournalGoesOnWhereTheBudgetEnded(t *testing.T) {
	calls := 0
	model := chat.Wrap(evaltest.Echo, func(ctx context.Context, req *chat.Request, next chat.Model) (*chat.Response, error) {
		calls++
		return next.Complete(ctx, req)
	})
	cases := []eval.Case[int]{evaltest.CaseOf("a", 1, "41"), evaltest.CaseOf("b", 1, "1"), evaltest.CaseOf("c", 1, "1")}
	journal := eval.WithBatchOptions(batch.Concurrency(1), batch.Journal(filepath.Join(t.TempDir(), "journal")))
	r, err := eval.Run(t.Context(), model, structout.NativeOutput[int]{}, cases, journal, eval.WithBatchOptions(batch.TokenBudget(30)))
	if !errors.Is(err, structout.ErrLimit) || !slices.Equal(r.Unfinished, []string{"c"}) {
		t.Fatalf("got %v, %v", r, err)
	}
	r, err = eval.Run(t.Context(), model, structout.NativeOutput[int]{}, cases, journal)
	if err != nil || calls != 3 || evaltest.Counts(r) != "=RRW" || r.FirstTry != 3 || r.Usage.InputTokens != 30 || !strings.Contains(r.Results[0].Conversation, "41") {
		t.Errorf("%d calls: got %+v, %v", calls, *r, err)
	}
}
