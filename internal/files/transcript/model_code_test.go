package transcript_test

import (
	"context"
	"testing"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/internal/files/transcript"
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

func TestAModelWithNoNameIsKnownByItsCode(t *testing.T) {
	// The models in one row are the same, and those of different rows are not.
	rows := [][]chat.Model{
		{chat.ModelFunc(echo), retry.Model(chat.WithProfile(chat.ModelFunc(echo), chat.Profile{}), retry.Policy{}), fake.Record(chat.ModelFunc(echo))},
		{literal(), literal()},
		{otherLiteral()},
		{chat.ModelFunc(new(client).Complete)},
		{&client{model: "large"}, &client{model: "large", openaiKey: "new", url: "http://127.0.0.1:81", calls: 7}},
		{&client{model: "small"}},
		{proxy{&client{model: "large"}}},
		{proxy{&client{model: "small"}}},
		{retry.Fallback(retry.Policy{}, literal(), &client{})},
	}
	for i, owners := range rows {
		owner := transcript.ByCode(owners[0], "").Identity
		for j, models := range rows {
			for _, m := range models {
				if got := transcript.ByCode(m, "").Identity; got.Matches(owner) != (i == j) {
					t.Errorf("row %d is %+v, and row %d is %+v", i, owner, j, got)
				}
			}
		}
	}
}

func echo(_ context.Context, req *chat.Request) (*chat.Response, error) {
	return new(fake.Text(req.Messages[0].Text)), nil
}
