package extract

import (
	"errors"
	"fmt"
	"slices"

	"github.com/structout/structout"
	"github.com/structout/structout/batch"
)

// Option changes one call of [List]. Options can be shared between calls.
type Option struct {
	apply func(*config) error
}

type config struct {
	binding       any // a *structout.Binding of the list's type
	onItem        any // a function that takes an Item of that type
	batchOptions  []batch.Option
	maxPieceBytes int
}

func newConfig(opts []Option) (c config, err error) {
	c.maxPieceBytes = 24_000
	for _, opt := range opts {
		if opt.apply != nil {
			err = errors.Join(err, opt.apply(&c))
		}
	}
	return c, err
}

// WithBinding gives the schema and the checks of one item, as for a union or a raw
// schema. The default is that of [structout.Bind].
func WithBinding[T any](b *structout.Binding[T]) Option {
	return Option{func(c *config) error {
		c.binding = b
		return nil
	}}
}

// OnItem hands each item to f once it is settled, in the order of the document and on
// the caller's goroutine. An error from f ends the reading.
func OnItem[T any](f func(Item[T]) error) Option {
	return Option{func(c *config) error {
		c.onItem = f
		return nil
	}}
}

// WithBatchOptions adds options to the batch in which each request is an input: its
// concurrency, rate limit, budget and journal, and by [batch.WithRunOptions] its hooks
// and the cap on each reply.
//
// With a [batch.Journal], a call with the same task, document and options goes on where
// an earlier one was stopped. It pays for no reply twice, but checks every item anew and
// hands it to [OnItem] again.
func WithBatchOptions(opts ...batch.Option) Option {
	opts = slices.Clone(opts)
	return Option{func(c *config) error {
		c.batchOptions = append(c.batchOptions, opts...)
		return nil
	}}
}

// MaxPieceBytes sets how much of the document one request asks the model to read.
// The default is 24,000. Pieces are smaller where their answers would be long, and
// shrink if replies are cut off or prompts are too long. Lower it for a model with
// short replies, or a server that cuts a long prompt without an error.
func MaxPieceBytes(n int) Option {
	return Option{func(c *config) error {
		if n < 1 {
			return fmt.Errorf("extract: MaxPieceBytes is %d, and must be at least 1", n)
		}
		c.maxPieceBytes = n
		return nil
	}}
}
