package batch_test

import (
	"context"
	"regexp"
	"strconv"
	"testing"

	"github.com/structout/structout/batch"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/retry"
)

// A client is a user's model with no name.
type client struct {
	model, openaiKey, url string
	calls                 int
}

func (c *client) Complete(ctx context.Context, req *chat.Request) (*chat.Response, error) {
	return echo(ctx, req)
}

// A proxy is a user's wrapper, which does not pass on a name.
type proxy struct{ chat.Model }

// literal is small enough to be inlined, which changes the name of its result.
func literal() chat.ModelFunc {
	return func(ctx context.Context, req *chat.Request) (*chat.Response, error) { return echo(ctx, req) }
}

func otherLiteral() chat.ModelFunc {
	return func(ctx context.Context, req *chat.Request) (*chat.Response, error) { return echo(ctx, req) }
}

// replayOf returns a replay of m's reply to the input "a".
func replayOf(t *testing.T, m chat.Model) chat.Model {
	t.Helper()
	recorder, path := fake.Record(m), newPath(t)
	runItems(t, recorder, named("a"))
	if err := recorder.Save(path); err != nil {
		t.Fatal(err)
	}
	replayer, err := fake.Replay(path)
	if err != nil {
		t.Fatal(err)
	}
	return replayer
}

var suggestedName = regexp.MustCompile(`chat\.WithName\(model, (".*")\)`)

func TestAModelWithNoNameIsKnownByItsCode(t *testing.T) {
	// The models in one row are the same, and those of different rows are not.
	rows := [][]chat.Model{
		{chat.ModelFunc(echo), retry.Model(chat.WithProfile(chat.ModelFunc(echo), chat.Profile{}), retry.Policy{}), fake.Record(chat.ModelFunc(echo))},
		{literal(), literal()},
		{otherLiteral()},
		{&spy{}, &spy{}},
		{chat.ModelFunc(new(spy).Complete)},
		{chat.ModelFunc(new(client).Complete)},
		{&client{model: "large"}, &client{model: "large", openaiKey: "new", url: "http://127.0.0.1:81", calls: 7}},
		{&client{model: "small"}},
		{proxy{&client{model: "large"}}},
		{proxy{&client{model: "small"}}},
		{retry.Fallback(retry.Policy{}, literal(), &spy{})},
		{fake.NewSchemaModel(1), fake.NewSchemaModel(1)},
		{fake.NewSchemaModel(2)},
		{replayOf(t, literal())},
		{replayOf(t, otherLiteral())},
	}
	for i, owners := range rows {
		path := newPath(t)
		collect(t, owners[0], itemOutput, named("a"), batch.Journal(path))
		stored := readFile(t, path)
		for j, models := range rows {
			for _, m := range models {
				writeFile(t, path, stored)
				s, err := batch.Run(t.Context(), m, itemOutput, named("a"), nil, batch.Journal(path))
				if isSame := i == j; isSame != (err == nil) || isSame != (s.Resumed == 1) {
					t.Fatalf("a model of row %d with the journal of row %d: got %v and %v", j, i, s, err)
				}
				if err == nil {
					continue
				}
				name, _ := strconv.Unquote(suggestedName.FindStringSubmatch(err.Error())[1])
				if _, s := collect(t, chat.WithName(m, name), itemOutput, named("a"), batch.Journal(path)); s.Resumed != 1 {
					t.Errorf("under the name %q: %v", name, s)
				}
			}
		}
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
	before := readFile(t, path)
	down, _ := counted(signing("large"), 1)
	for want, m := range map[string]chat.Model{
		`belongs to the model "large", and this is the model "small"`: signing("small"),
		`this is the model "medium"`:                                  chat.WithName(signing("medium"), "mine"),
		"a model whose replies have no name":                          signing(""),
		`chat.WithName(model, "large"): provider error`:               down,
	} {
		s, err := batch.Run(t.Context(), m, itemOutput, named("a"), nil, journal)
		wantError(t, err, want)
		if s.Inputs != 0 || readFile(t, path) != before {
			t.Errorf("got %v and the journal\n%s", s, readFile(t, path))
		}
	}

	// The model is asked once in each batch, until the journal has a name for it.
	m, calls := counted(signing("large"), 0)
	for i, m := range []chat.Model{m, m, chat.WithName(m, "mine"), chat.WithName(m, "mine")} {
		if _, s := runItems(t, m, named("a"), journal); s.Resumed != 1 || int(calls.Load()) != min(i+1, 3) {
			t.Errorf("batch %d, after %d calls: %v", i, calls.Load(), s)
		}
	}
}
