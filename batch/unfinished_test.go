package batch_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/batch"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/schema"
	"github.com/structout/structout/strategies"
)

// counted returns m, and counts its calls. The call with the number failing is an outage.
func counted(m chat.Model, failing int32) (chat.Model, *atomic.Int32) {
	calls := new(atomic.Int32)
	return chat.Wrap(m, func(ctx context.Context, req *chat.Request, next chat.Model) (*chat.Response, error) {
		if calls.Add(1) == failing {
			return nil, errNetwork
		}
		return next.Complete(ctx, req)
	}), calls
}

var brokenCheck = structout.ToolOutput[Item]{Check: func(context.Context, Item) error { return errors.New("the database is down") }}

func TestAReplyIsNotPaidForAgainAfterACheckBroke(t *testing.T) {
	for _, opt := range []batch.Option{{}, batch.RetryFailed(), batch.TokenBudget(30), batch.WithRunOptions(structout.StopEarly())} {
		m, calls := counted(chat.ModelFunc(echo), 0)
		journal := batch.Journal(newPath(t))
		for range 2 {
			if _, s := collect(t, m, brokenCheck, named("a", "once"), journal); s.Unfinished != 2 {
				t.Errorf("got %+v", *s)
			}
		}
		outcomes, s := runItems(t, m, named("a", "once"), journal, opt)
		if calls.Load() != 3 || s.Failed != 0 || !outcomes[0].FirstTry || outcomes[1].FirstTry || s.Usage.InputTokens != 21 || len(s.Fields) != 1 {
			t.Errorf("after %d calls: %v", calls.Load(), s)
		}
		if _, s := runItems(t, m, named("a", "once"), journal); s.Resumed != 2 {
			t.Error(s)
		}
	}
}

func TestABrokenCheckLeavesAStoredValueAlone(t *testing.T) {
	m, journal := &spy{}, batch.Journal(newPath(t))
	runItems(t, m, named("a"), journal)
	if outcomes, _ := collect(t, m, brokenCheck, named("a"), journal, batch.RetryFailed()); !outcomes[0].Unfinished {
		t.Errorf("got %v", outcomes[0].Err)
	}
	if _, s := runItems(t, m, named("a"), journal); s.Resumed != 1 || s.Failed != 0 {
		t.Error(s)
	}
	m.wantAsked(t, "a")
}

func TestRetryFailedStartsAfreshWhereAStoredReplyLeadsNowhere(t *testing.T) {
	m := fake.NewToolCallingModel(fake.Call("Item", `{"name":"a","count":0}`), fake.Call("Item", `{"name":"a","count":2}`))
	out := structout.ToolOutput[Item]{Check: func(_ context.Context, item Item) error {
		_ = 1 / item.Count
		return nil
	}}
	journal := batch.Journal(newPath(t))
	collect(t, m, out, named("a"), journal)
	if outcomes, _ := collect(t, m, out, named("a"), journal, batch.RetryFailed()); outcomes[0].Result.Value.Count != 2 {
		t.Errorf("got %v", outcomes[0].Err)
	}
}

func TestAnInputGoesOnWhereAnOutageStoppedIt(t *testing.T) {
	var payments atomic.Int32
	pay, err := structout.NewTool("pay", "Pays.", func(context.Context, struct{}) (string, error) {
		payments.Add(1)
		return "Paid.", nil
	})
	if err != nil {
		t.Fatal(err)
	}
	script := fake.NewToolCallingModel(fake.Call("pay", `{}`), fake.Call("Item", `{"name":"a","count":99}`), fake.Call("Item", `{"name":"a","count":1}`))
	m, _ := counted(script, 3)
	journal, tools := batch.Journal(newPath(t)), batch.WithRunOptions(structout.WithTools(pay))
	if outcomes, _ := runItems(t, m, named("a"), journal, tools); !outcomes[0].Unfinished {
		t.Fatalf("got %v", outcomes[0].Err)
	}
	outcomes, _ := runItems(t, m, named("a"), journal, tools)
	if o := outcomes[0]; o.Err != nil || o.FirstTry || len(o.Result.Attempts) != 1 || len(o.Result.Messages) != 7 || payments.Load() != 1 {
		t.Errorf("got %+v and %v after %d payments", o.Result, o.Err, payments.Load())
	}
}

// Wherever an outage falls, the input ends with the value of an unbroken run, and no reply is asked for twice.
func TestAnOutageChangesNoOutcome(t *testing.T) {
	long := strings.Repeat("long ", 400)
	marked := fake.Call("Item", `{"name":"30</parameter>","count":1}`)
	for name, test := range map[string]struct {
		script []chat.Response
		want   Item
	}{
		"a doubt that the model settles": {[]chat.Response{marked, marked}, Item{"30</parameter>", 1}},
		"two rounds of corrections": {[]chat.Response{
			fake.Call("Item", `{"name":"`+long+`","count":99}`),
			fake.Correct(map[string]string{"count": "50"}),
			fake.Correct(map[string]string{"count": "4"}),
		}, Item{long, 4}},
	} {
		for _, out := range []structout.Output[Item]{itemOutput, structout.NativeOutput[Item]{}, strategies.Prompted[Item]{}} {
			for failing := range len(test.script) {
				script := fake.NewToolCallingModel(test.script...).WithProfile(chat.Profile{Native: true, Dialect: schema.OpenAI})
				m, _ := counted(script, int32(failing+1))
				opts := []batch.Option{batch.Journal(newPath(t)), batch.WithRunOptions(structout.Corrections())}
				collect(t, m, out, named("a"), opts...)
				for _, resumed := range []bool{false, true} {
					outcomes, _ := collect(t, m, out, named("a"), opts...)
					if o := outcomes[0]; o.Err != nil || o.Result.Value != test.want || o.Resumed != resumed || o.FirstTry || len(script.Requests()) != len(test.script) {
						t.Errorf("%s, %T, an outage at call %d: got the count %d and %v", name, out, failing+1, o.Result.Value.Count, o.Err)
					}
				}
			}
		}
	}
}

func TestEveryStoredOutcomeIsDeliveredWhateverTheBudget(t *testing.T) {
	m, calls := counted(chat.ModelFunc(echo), 2)
	journal := batch.Journal(newPath(t))
	runItems(t, m, numbered(50), journal, batch.Concurrency(1))
	for _, inputs := range []int{50, math.MaxInt} {
		s, err := batch.Run(t.Context(), m, itemOutput, numbered(inputs), nil, journal, batch.TokenBudget(100))
		if !errors.Is(err, structout.ErrLimit) || s.Resumed != 49 || s.Inputs != 49 || calls.Load() != 50 {
			t.Errorf("after %d calls: %v and %v", calls.Load(), s, err)
		}
	}
}

func TestASpentBudgetPaysForNoRepromptOrRetry(t *testing.T) {
	m, journal := &spy{}, batch.Journal(newPath(t))
	collect(t, m, brokenCheck, named("a", "never"), journal)
	m.wantAsked(t, "a", "never")
	rejecting := structout.ToolOutput[Item]{Check: func(context.Context, Item) error { return &structout.ModelRetry{Message: "Again."} }}
	s, err := batch.Run(t.Context(), m, rejecting, named("a", "never"), nil, journal, batch.TokenBudget(1), batch.RetryFailed())
	if !errors.Is(err, structout.ErrLimit) || s.Resumed != 1 || s.Unfinished != 1 || s.Usage.InputTokens != 35 {
		t.Errorf("got %v and %v", s, err)
	}
}

func TestTheBudgetHoldsWithNoUsage(t *testing.T) {
	for name, test := range map[string]struct {
		usage chat.Usage
		count string
		opt   structout.RunOption
	}{
		"none":      {count: "1"},
		"negative":  {usage: chat.Usage{InputTokens: -1, OutputTokens: -1}, count: "1"},
		"StopEarly": {chat.Usage{InputTokens: 1}, "99", structout.StopEarly()},
	} {
		reply := fake.Call("Item", `{"count":`+test.count+`,"name":"`+strings.Repeat("a", 200)+`"}`)
		reply.Usage = test.usage
		m, calls := counted(fake.NewToolCallingModel(slices.Repeat([]chat.Response{reply}, 500)...), 0)
		opts := []batch.Option{batch.TokenBudget(100), batch.Concurrency(1), batch.Journal(newPath(t)), batch.WithRunOptions(test.opt, structout.MaxReprompts(0))}
		var first int32
		for round := range 2 {
			s, err := batch.Run(t.Context(), m, itemOutput, numbered(500), nil, opts...)
			if round == 0 {
				first = calls.Load()
			}
			if !errors.Is(err, structout.ErrLimit) || first > 3 || calls.Load() != first || s.Inputs != int(first) || s.Usage != (chat.Usage{}) {
				t.Errorf("%s: after %d calls: %v and %v", name, calls.Load(), s, err)
			}
		}
	}
}

func TestAReplyThatCameWithAnErrorIsNotKept(t *testing.T) {
	broken := chat.ModelFunc(func(context.Context, *chat.Request) (*chat.Response, error) {
		return new(fake.Call("Item", `{"name":"half","count":1}`)), errNetwork
	})
	m, journal := &spy{}, batch.Journal(newPath(t))
	runItems(t, broken, named("half of it"), journal)
	runItems(t, m, named("half of it"), journal)
	m.wantAsked(t, "half of it")
}

func TestAnOutageEarnsNoMoreReprompts(t *testing.T) {
	for failing := range int32(3) {
		m, calls := counted(chat.ModelFunc(echo), failing+1)
		opts := []batch.Option{batch.Journal(newPath(t)), batch.WithRunOptions(structout.MaxReprompts(2))}
		runItems(t, m, named("never"), opts...)
		if _, s := runItems(t, m, named("never"), opts...); s.Failed != 1 || s.Unfinished != 0 || calls.Load() != 4 {
			t.Errorf("with an outage at call %d, there were %d calls: %v", failing+1, calls.Load(), s)
		}
	}
}

// Wherever a run is broken off, before a reply or after it, it gets as many replies as an unbroken one.
func TestAnOutageGivesNoMoreOfAnyLimit(t *testing.T) {
	tool, err := structout.NewTool("count", "Counts.", func(context.Context, Item) (string, error) { return "Go on.", nil })
	if err != nil {
		t.Fatal(err)
	}
	for limit, test := range map[string]struct {
		args string
		opt  structout.RunOption
	}{
		"MaxModelCalls":     {`{"name":"a","count":1}`, structout.MaxModelCalls(4)},
		"MaxTotalTokens":    {`{"name":"a","count":1}`, structout.MaxTotalTokens(40)},
		"max retries count": {args: `{"name":"a","count":99}`},
	} {
		reply := fake.Call("count", test.args)
		reply.Usage = chat.Usage{InputTokens: 7, OutputTokens: 3}
		// replies breaks the run off at every call whose number is a multiple of period.
		replies := func(period int, afterReply bool) int {
			calls := 0
			fail := func() error {
				if calls++; calls%period == 0 {
					return errNetwork
				}
				return nil
			}
			script := fake.NewToolCallingModel(slices.Repeat([]chat.Response{reply}, 30)...)
			var m chat.Model = script
			var hooks structout.Hooks
			if afterReply {
				hooks.AfterModelCall = func(context.Context, structout.Attempt) error { return fail() }
			} else {
				m = chat.Wrap(script, func(ctx context.Context, req *chat.Request, next chat.Model) (*chat.Response, error) {
					if err := fail(); err != nil {
						return nil, err
					}
					return next.Complete(ctx, req)
				})
			}
			opts := []batch.Option{batch.Journal(newPath(t)), batch.WithRunOptions(structout.WithTools(tool), structout.WithHooks(hooks), test.opt)}
			for range 9 {
				if outcomes, _ := collect(t, m, itemOutput, named("a"), opts...); !outcomes[0].Unfinished {
					wantError(t, outcomes[0].Err, limit)
					break
				}
			}
			return len(script.Requests())
		}
		want := replies(math.MaxInt, false)
		for _, period := range []int{2, 3, 4} {
			if before, after := replies(period, false), replies(period, true); before != want || after != want {
				t.Errorf("%s, broken off every %d calls: got %d and %d replies, want %d", limit, period, before, after, want)
			}
		}
	}
}
