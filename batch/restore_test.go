package batch_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/structout/structout"
	"github.com/structout/structout/batch"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/cite"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/schema"
	"github.com/structout/structout/strategies"
)

// roundTrip runs inputs twice on one journal, and checks that the second time
// gives the same results with no model.
func roundTrip[T any](t *testing.T, m chat.Model, out structout.Output[T], inputs []batch.Input, opts ...structout.RunOption) []batch.Outcome[T] {
	t.Helper()
	journal := batch.Journal(newPath(t))
	before, _ := collect(t, m, out, slices.Values(inputs), journal, batch.WithRunOptions(opts...))
	after, _ := collect(t, fake.NewToolCallingModel().WithProfile(chat.ProfileOf(m)), out, slices.Values(inputs), journal, batch.WithRunOptions(opts...))
	for i, o := range after {
		want := *before[i].Result
		want.Messages, want.Attempts, want.Fallback = nil, nil, nil
		if before[i].Err != nil || o.Err != nil || !o.Resumed || !reflect.DeepEqual(*o.Result, want) {
			t.Errorf("%+v (%v) came back as %+v (%v)", want, before[i].Err, *o.Result, o.Err)
		}
	}
	return before
}

type (
	Pet interface{ pet() }
	Cat struct{ Name string }
	Dog struct{ Name string }
)

func (Cat) pet() {}
func (Dog) pet() {}

func inEveryMode[T any](t *testing.T, b *structout.Binding[T]) {
	t.Helper()
	clock, err := structout.NewTool("clock", "Tells the time.", func(context.Context, struct{}) (string, error) { return "noon", nil })
	if err != nil {
		t.Fatal(err)
	}
	for _, dialect := range []schema.Dialect{{}, schema.OpenAI, schema.Anthropic, schema.Gemini} {
		m := fake.NewSchemaModel(1).WithProfile(chat.Profile{Native: true, NativeWithTools: true, Dialect: dialect}).WithToolCalls()
		for _, out := range []structout.Output[T]{structout.ToolOutput[T]{Binding: b}, structout.NativeOutput[T]{Binding: b}, strategies.Prompted[T]{Binding: b}} {
			t.Run(fmt.Sprintf("%T %v", out, dialect), func(t *testing.T) {
				roundTrip(t, m, out, slices.Collect(numbered(4)), structout.WithTools(clock))
			})
		}
	}
}

func TestResumeKeepsTheVariantOfAUnion(t *testing.T) {
	b, err := structout.Bind[Pet](structout.OneOf[Pet](Cat{}, Dog{}))
	if err != nil {
		t.Fatal(err)
	}
	inEveryMode(t, b)
}

func TestResumeWithARawSchema(t *testing.T) {
	b, err := structout.BindSchema[any]([]byte(`{"title":"Counts","type":"object","additionalProperties":{"type":"integer"},"minProperties":1}`))
	if err != nil {
		t.Fatal(err)
	}
	inEveryMode(t, b)
}

func TestResumeKeepsAnAbsentValue(t *testing.T) {
	outcomes := roundTrip(t, fake.NewToolCallingModel(fake.Text("")), structout.ToolOutput[Item]{Optional: true}, slices.Collect(numbered(1)))
	if !outcomes[0].Result.Absent {
		t.Error("the value is not absent")
	}
}

func TestResumeAppliesCorrections(t *testing.T) {
	m := fake.NewToolCallingModel(
		fake.Call("Item", `{"name":"`+strings.Repeat("long ", 400)+`","count":99}`),
		fake.Call("correct_answer", `{"corrections":[{"path":"count","value":4}]}`),
	)
	if got := roundTrip(t, m, itemOutput, slices.Collect(numbered(1)), structout.Corrections())[0].Result.Value.Count; got != 4 {
		t.Errorf("the count is %d", got)
	}
}

func TestResumeFindsAQuoteInItsSource(t *testing.T) {
	type Claim struct{ Proof cite.Quote }
	in := batch.Input{Messages: chat.Prompt("Is it due?"), Context: func(ctx context.Context) context.Context { return cite.WithSource(ctx, "It is due in May.") }}
	m := fake.NewToolCallingModel(fake.Call("Claim", `{"Proof":"due in May"}`))
	if got := roundTrip(t, m, structout.ToolOutput[Claim]{}, []batch.Input{in})[0].Result.Value.Proof; got.Start != 6 {
		t.Errorf("got %+v", got)
	}
}

func TestAStoredValueThatNowFailsIsNotHandedBack(t *testing.T) {
	for _, reprompt := range []bool{true, false} {
		m, journal := &spy{}, batch.Journal(newPath(t))
		runItems(t, chat.ModelFunc(echo), named("a", "b"), journal)
		stricter := structout.ToolOutput[Item]{HandleErrors: structout.Reprompt(reprompt), Check: func(_ context.Context, item Item) error {
			if item.Name == "b" {
				return &structout.ModelRetry{Message: "Not b."}
			}
			return nil
		}}
		outcomes, _ := collect(t, m, stricter, named("a", "b"), journal)
		wantError(t, outcomes[1].Err, "no longer gives")
		m.wantAsked(t)
		collect(t, m, stricter, named("a", "b"), journal, batch.RetryFailed())
		m.wantAsked(t, "b")
	}
}

func TestAnAnswerThatNowReadsOtherwiseGivesTheStoredValue(t *testing.T) {
	for _, count := range []string{`2`, `\"many\"`} {
		path := newPath(t)
		runItems(t, chat.ModelFunc(echo), named("a"), batch.Journal(path))
		edited := strings.Replace(readFile(t, path), `\"count\":1`, `\"count\":`+count, 1)
		if edited == readFile(t, path) {
			t.Fatal("the journal has no answer to edit")
		}
		writeFile(t, path, edited)
		outcomes, _ := runItems(t, chat.ModelFunc(echo), named("a"), batch.Journal(path))
		if o := outcomes[0]; o.Err != nil || !o.Resumed || o.Result.Value.Count != 1 {
			t.Errorf("got %+v, %v", o.Result.Value, o.Err)
		}
	}
}

type Booking struct {
	Guest  string           `json:"guest"`
	Proof  cite.Quote       `json:"proof"`
	Stay   time.Duration    `json:"stay"`
	Number int64            `json:"number,omitempty"`
	Rooms  map[string]*Room `json:"rooms"`
	Made   time.Time        `json:"-"`
}

type Room struct {
	Beds int    `json:"beds"`
	Key  string `json:"-"`
}

var lastNumber atomic.Int64

func (b *Booking) ValidateContext(context.Context) error {
	b.Number = lastNumber.Add(1)
	b.Made = time.Unix(b.Number, 0).UTC()
	return nil
}

func (r *Room) ValidateContext(context.Context) error {
	r.Key = fmt.Sprint("key ", lastNumber.Add(1))
	return nil
}

func TestResumeKeepsWhatValidateContextWrote(t *testing.T) {
	in := batch.Input{Messages: chat.Prompt("Book it."), Context: func(ctx context.Context) context.Context { return cite.WithSource(ctx, "For Ann, two beds.") }}
	m := fake.NewToolCallingModel(fake.Call("Booking", `{"guest":"Ann","proof":"two beds","stay":"PT24H","rooms":{"blue":{"beds":2}}}`))
	got := roundTrip(t, m, structout.ToolOutput[Booking]{}, []batch.Input{in})[0].Result.Value
	if got.Number == 0 || got.Rooms["blue"].Key == "" || got.Proof.Start == 0 {
		t.Errorf("got %+v", got)
	}
}

func TestResumeAfterACheckWasLoosened(t *testing.T) {
	type Task struct {
		Title string        `json:"title"`
		Takes time.Duration `json:"takes"`
	}
	m := fake.NewToolCallingModel(
		fake.Call("Task", `{"title":"`+strings.Repeat("long ", 400)+`","takes":"PT9H"}`),
		fake.Call("correct_answer", `{"corrections":[{"path":"takes","value":"PT2H"}]}`),
	)
	strict := structout.ToolOutput[Task]{Check: func(_ context.Context, task Task) error {
		if task.Takes > 8*time.Hour {
			return &structout.ModelRetry{Path: "takes", Message: "Too long."}
		}
		return nil
	}}
	journal, corrections := batch.Journal(newPath(t)), batch.WithRunOptions(structout.Corrections())
	for _, out := range []structout.ToolOutput[Task]{strict, {}} {
		if outcomes, _ := collect(t, m, out, numbered(1), journal, corrections); outcomes[0].Err != nil || outcomes[0].Result.Value.Takes != 2*time.Hour {
			t.Errorf("got %v, %v", outcomes[0].Result.Value.Takes, outcomes[0].Err)
		}
	}
}

func TestResumeWithNullsOfADialect(t *testing.T) {
	type Note struct {
		Text  string        `json:"text,omitempty"`
		Proof cite.Quote    `json:"proof"`
		Stay  time.Duration `json:"stay"`
	}
	b, err := structout.Bind[Note](structout.Strict())
	if err != nil {
		t.Fatal(err)
	}
	in := batch.Input{Messages: chat.Prompt("?"), Context: func(ctx context.Context) context.Context { return cite.WithSource(ctx, "It is due in May.") }}
	m := fake.NewToolCallingModel(fake.Call("Note", `{"text":null,"proof":"due in May","stay":"1h"}`)).WithProfile(chat.Profile{Dialect: schema.OpenAI})
	roundTrip(t, m, structout.ToolOutput[Note]{Binding: b}, []batch.Input{in})
}

func TestHooksSeeOnlyRealRuns(t *testing.T) {
	var runs, failures atomic.Int32
	hooks := batch.WithRunOptions(structout.WithHooks(structout.Hooks{
		AroundRun: func(ctx context.Context, _ chat.Request, next func(context.Context) (*structout.Result[any], error)) error {
			runs.Add(1)
			_, err := next(ctx)
			return err
		},
		OnError: func(context.Context, error) error {
			failures.Add(1)
			return nil
		},
	}))
	journal := batch.Journal(newPath(t))
	for range 2 {
		runItems(t, chat.ModelFunc(echo), numbered(3), journal, hooks)
	}
	if runs.Load() != 3 || failures.Load() != 0 {
		t.Errorf("hooks saw %d runs and %d failures", runs.Load(), failures.Load())
	}
}
