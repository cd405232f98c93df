package reply_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/internal/reply"
	"github.com/structout/structout/internal/test/testkit"
	"github.com/structout/structout/schema"
)

type crate struct {
	Label  string           `json:"label" validate:"max=5"`
	Weight int              `json:"weight,omitempty" validate:"gte=0"`
	Tags   []string         `json:"tags,omitempty" validate:"unique"`
	Lid    *crate           `json:"lid,omitempty"`
	Inside []crate          `json:"inside,omitempty" validate:"max=2"`
	Spares []*crate         `json:"spares,omitempty"`
	Named  map[string]crate `json:"named,omitempty"`
}

func (c crate) Validate() error {
	if c.Weight == 13 {
		return errors.New("unlucky")
	}
	return nil
}

// randomCrate returns the JSON of a crate, which now and then has a fault.
func randomCrate(random *rand.Rand, depth int) string {
	pick := func(usual string, others ...string) string {
		if random.IntN(12) > 0 {
			return usual
		}
		return others[random.IntN(len(others))]
	}
	members := []string{pick(`"label":"oak"`, `"label":"too long"`, `"Label":"é\n"`, `"other":{"a":[1]}`)}
	members = append(members, pick(`"weight":7`, `"weight":13`, `"weight":-1`, `"weight":null`), pick(`"tags":["a","b"]`, `"tags":["a","a"]`, `"tags":"[\"a\"]"`))
	for _, member := range []string{`"lid":X`, `"inside":[X,X]`, `"Inside":[X,X,X]`, `"spares":[X]`, `"named":{"k":X}`} {
		if depth > 0 && random.IntN(3) == 0 {
			members = append(members, strings.ReplaceAll(member, "X", randomCrate(random, depth-1)))
		}
	}
	random.Shuffle(len(members), reflect.Swapper(members))
	return "{" + strings.Join(members, ",") + "}"
}

// A stream that is shared before each chunk descends from the root each time.
func TestStreamResumesAsFromTheRoot(t *testing.T) {
	c, random := contractOf[crate](t), rand.New(rand.NewPCG(1, 2))
	failures := 0
	const replies = 150
	for range replies {
		text := randomCrate(random, 3)
		var got, want crate
		resumed, descended := c.Stream(reflect.ValueOf(&got).Elem()), c.Stream(reflect.ValueOf(&want).Elem())
		for rest := text; rest != ""; {
			size := min(1+random.IntN(30), len(rest))
			descended.Share()
			if resumed.Add(rest[:size]) != nil || descended.Add(rest[:size]) != nil {
				t.Fatalf("%s is over a limit", text)
			}
			rest = rest[size:]
			gotState := []any{got, resumed.Open(), resumed.EarlyFailure().Issues}
			wantState := []any{want, descended.Open(), descended.EarlyFailure().Issues}
			if !reflect.DeepEqual(gotState, wantState) {
				t.Fatalf("after %s\ngot  %+v\nwant %+v", resumed.Text(), gotState, wantState)
			}
		}
		failures += len(resumed.EarlyFailure().Issues)
	}
	if failures == 0 || failures == replies {
		t.Errorf("%d of %d replies failed; want some of each", failures, replies)
	}
}

type berth struct {
	Row  int      `json:"row" validate:"gte=1"`
	Note string   `json:"note,omitempty"`
	Tags []string `json:"tags,omitempty"`
}

func (b berth) ValidateContext(context.Context) error {
	return seat{Row: b.Row}.ValidateContext(context.Background())
}

func TestWrappedListIsReadAsInSteps(t *testing.T) {
	items := []string{
		`{"row":1,"note":null,"tags":null}`, `{"row":0,"note":null}`, `{"row":13,"note":null}`, `{"Row":"2","Note":null}`, `{"note":null}`,
		`{"row":1,"other":2}`, `{"row":1,"row":1}`, `{"row":1,"tags":"[\"C:\\temp\"]"}`, `{"row":1,"note":"2 \times 3"}`, `{"row":1,"note":"a</parameter>"}`,
		`{"name":"search","arguments":{"row":1}}`, `"{\"row\":1}"`, `{"row":1,}`, `{"row":1,"tags":[[]]}`, ``,
	}
	forms := []string{
		`{"response":[X]}`, `{"response":[{"row":5},X]}`, "{\n \"response\" : [ X ]\n}\n", `Here: {"response":[X]} Done.`, `{"response":[X],"more":[1]}`,
		`{"response":[X],"response":[]}`, `{"response":[X]`, `{"response":[X]]`, `{"Response":[X]}`, `[X]`,
	}
	for _, option := range []structout.BindOption{{}, structout.NoRepair(), structout.ForbidExtra(), structout.MaxDepth(4)} {
		for _, dialect := range []schema.Dialect{schema.OpenAI, schema.Anthropic} {
			b, err := testkit.Bind[[]berth](t, option).For(dialect)
			if err != nil {
				t.Fatal(err)
			}
			for _, form := range forms {
				for _, item := range items {
					text := strings.Replace(form, "X", item, 1)
					var want string
					reply.WithoutFastPath(func() { want = fmt.Sprint(b.Inspect(text)) })
					if got := fmt.Sprint(b.Inspect(text)); got != want {
						t.Errorf("%v: %s\ngot  %s\nwant %s", dialect, text, got, want)
					}
				}
			}
		}
	}
}
