package eval

import (
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"time"

	"github.com/structout/structout"
	"github.com/structout/structout/batch"
	"github.com/structout/structout/eval/internal/score"
)

// Option changes one [Run] or [Score]. Options can be shared between runs.
type Option struct {
	apply func(*config) error
}

type config struct {
	name         string
	rules        []score.Rule
	batchOptions []batch.Option
}

func newConfig(opts []Option) (c config, err error) {
	for _, opt := range opts {
		if opt.apply == nil {
			continue
		}
		if err := opt.apply(&c); err != nil {
			return c, err
		}
	}
	return c, nil
}

// WithName sets the name of the report, such as that of the prompt or the model.
func WithName(name string) Option {
	return Option{func(c *config) error {
		c.name = name
		return nil
	}}
}

// WithRunOptions adds options to the run of every case, such as the instructions
// that are being tried.
func WithRunOptions(opts ...structout.RunOption) Option {
	return WithBatchOptions(batch.WithRunOptions(opts...))
}

// WithBatchOptions sets the concurrency, the rate limit, the budget or the journal
// of the batch that runs the cases.
func WithBatchOptions(opts ...batch.Option) Option {
	opts = slices.Clone(opts)
	return Option{func(c *config) error {
		c.batchOptions = append(c.batchOptions, opts...)
		return nil
	}}
}

// Tolerance counts the field at a place, such as "lines.*.price", as right if it is at
// most delta from the wanted value. For a time or a duration, delta is a
// [time.Duration].
//
// A * matches any field, index or key, or a part of a name, as in "*_price". At the
// end of a place it also matches everything below, so "*" covers every number, or
// every time if delta is a duration. If several tolerances match a field, the one with
// the most literal characters applies.
//
// [Run] returns an error if the place matches no field of a type that delta applies
// to.
func Tolerance[D int | float64 | time.Duration](place string, delta D) Option {
	return Option{func(c *config) error {
		rule := score.Rule{Place: place}
		if duration, ok := any(delta).(time.Duration); ok {
			rule.Tolerance, rule.InSeconds = big.NewRat(int64(duration), int64(time.Second)), true
		} else {
			rule.Tolerance, _ = new(big.Rat).SetString(fmt.Sprint(delta)) // 0.1 is a tenth, which its float is not
		}
		if rule.Tolerance == nil || delta < 0 {
			return fmt.Errorf("the tolerance for %q is %v, and must be finite and not negative", place, delta)
		}
		c.rules = append(c.rules, rule)
		return nil
	}}
}

// Equal compares the values at a place with a function, such as [strings.EqualFold]. V
// is the field's type or the type that it points to. Inside an any, V is a type that
// encoding/json can read the value into. The function is called only if the value is
// present on both sides. A list or a struct that is compared by a function counts as
// one field, so [slices.Equal] makes the order of a list matter.
//
// [Run] returns an error if the output has no such field.
func Equal[V any](place string, equal func(want, got V) bool) Option {
	return Option{func(c *config) error {
		if equal == nil {
			return fmt.Errorf("the comparison for %q is nil", place)
		}
		c.rules = append(c.rules, score.Rule{Place: place, Type: reflect.TypeFor[V](), Equal: func(want, got reflect.Value) bool {
			var w, g V
			reflect.ValueOf(&w).Elem().Set(want)
			reflect.ValueOf(&g).Elem().Set(got)
			return equal(w, g)
		}})
		return nil
	}}
}
