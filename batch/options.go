package batch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/progress/console"
)

// Option changes one batch. Options can be shared between batches.
type Option struct {
	apply func(*config) error
}

type config struct {
	concurrency int
	limiter     *rate.Limiter
	runOptions  []structout.RunOption
	budget      int
	journalPath string
	retryFailed bool
	console     *console.Console
}

func newConfig(opts []Option) (c config, err error) {
	c = config{concurrency: 4, budget: math.MaxInt, console: console.New(os.Stderr)}
	for _, opt := range opts {
		if opt.apply != nil {
			err = errors.Join(err, opt.apply(&c))
		}
	}
	return c, err
}

// Concurrency sets how many inputs run at once. The default is 4.
func Concurrency(n int) Option {
	return Option{func(c *config) error {
		if n < 1 {
			return fmt.Errorf("batch: Concurrency is %d, and must be at least 1", n)
		}
		c.concurrency = n
		return nil
	}}
}

// WithRunOptions adds options to the run of every input. Their hooks and tools
// are called from several goroutines.
func WithRunOptions(opts ...structout.RunOption) Option {
	opts = slices.Clone(opts)
	return Option{func(c *config) error {
		c.runOptions = append(c.runOptions, opts...)
		return nil
	}}
}

// TokenBudget starts no more inputs once the batch has used n tokens of input and
// output, including those recorded in its journal. The batch then ends with
// [structout.ErrLimit].
//
// Inputs that have started run to their end, so nothing that was paid for is lost.
// The batch can therefore go over the budget; [structout.MaxTotalTokens] limits each
// run. If a call reports no usage, its tokens are estimated from its bytes. Outcomes
// that the journal has are delivered whatever the budget.
//
// The search for such outcomes ends after a million inputs in a row that have none.
func TokenBudget(n int) Option {
	return Option{func(c *config) error {
		if n < 0 {
			return fmt.Errorf("batch: TokenBudget is %d, and must be at least 0", n)
		}
		c.budget = n
		return nil
	}}
}

// Journal appends a line to the JSONL file at path as each input ends, and continues
// from what the file already holds. If the file has a value for an input, or a
// failure that was the model's, the input is not run again, and its outcome is
// marked Resumed. After any other failure, such as a network fault, the input
// continues from its last reply.
//
// An input is identified by its ID and its messages, so one that has changed runs
// again. Inputs with no ID must come in the same order each time. A stored value is
// returned as it was first delivered, after every check has run again with the
// input's context.
//
// It is an error if another batch is using the journal, or if the journal was made
// with another model or with other instructions, tools or types. A model is
// identified by [chat.NameOf]: the adapters have names, and [chat.WithName] gives
// one to a model of your own. A model with no name is identified by the
// [chat.Response.Model] of its replies, so a change is noticed only once it is
// called.
//
// The only memory that a journal needs is an index of the inputs that it had at the
// start.
func Journal(path string) Option {
	return Option{func(c *config) error {
		if path == "" {
			return errors.New("batch: the path of the Journal is empty")
		}
		c.journalPath = path
		return nil
	}}
}

// RetryFailed runs again the inputs that the journal has as failed, and those whose
// stored value no longer passes its checks. An unfinished input starts from the
// beginning if it cannot continue from its stored replies.
func RetryFailed() Option {
	return Option{func(c *config) error {
		c.retryFailed = true
		return nil
	}}
}

// Quiet shows no progress, even on a terminal.
func Quiet() Option {
	return Option{func(c *config) error {
		c.console.Terminal = false
		return nil
	}}
}

// RateLimit allows the given number of model calls in each period, evenly spaced.
// Re-prompts and the calls that follow tool results count. Retries inside the model,
// such as those of package retry, do not.
func RateLimit(calls int, per time.Duration) Option {
	return Option{func(c *config) error {
		if calls < 1 || per <= 0 {
			return fmt.Errorf("batch: RateLimit is %d calls in %v, and both must be above 0", calls, per)
		}
		c.limiter = rate.NewLimiter(rate.Limit(float64(calls)/per.Seconds()), 1)
		return nil
	}}
}

// withRateLimit returns m under the rate limit, if there is one.
func (c *config) withRateLimit(m chat.Model) chat.Model {
	if c.limiter == nil {
		return m
	}
	return chat.Wrap(m, func(ctx context.Context, req *chat.Request, next chat.Model) (*chat.Response, error) {
		// Limiter.Wait fails at once if the turn is past ctx's deadline, which
		// would fail all the remaining inputs before that deadline came.
		turn := c.limiter.Reserve()
		select {
		case <-time.After(turn.Delay()):
			return next.Complete(ctx, req)
		case <-ctx.Done():
			turn.Cancel()
			return nil, ctx.Err()
		}
	})
}
