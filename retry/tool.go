package retry

import (
	"context"

	"github.com/structout/structout"
)

// Tool returns t with each of its calls under p. Only the call that failed is
// repeated, with the same [structout.IdempotencyKey], and hooks see its error
// only after p has given up. A [*structout.ModelRetry] from p.OnExhausted goes
// to the model.
func Tool(t structout.Tool, p Policy) structout.Tool {
	return t.Wrap(func(ctx context.Context, _ structout.Call, next func(context.Context) (string, error)) (string, error) {
		return Do(ctx, p, next)
	})
}
