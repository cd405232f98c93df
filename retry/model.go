package retry

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/schema"
)

// Model returns a model that retries each request to m according to p. It keeps m's
// profile, name and streaming. A stream is retried only before its first delta, and
// p.AttemptTimeout covers the whole stream.
func Model(m chat.Model, p Policy) chat.Model { return Fallback(p, m) }

// Fallback returns a model that tries each of models in order, with retries according
// to p. It moves to the next model when the attempts run out, or when the next wait
// would pass the deadline. p.OnExhausted runs only after the last model.
//
// Since any of the models may get a request, the profile has only the features that
// they all support. The name lists their names, as in "gpt-5 or claude-sonnet-4-5".
//
// Models with different dialects are all asked with a tool that is not strict. The
// exception is OpenAI's dialect beside Basic, which is a part of it.
func Fallback(p Policy, models ...chat.Model) chat.Model {
	return &fallback{p, slices.Clone(models)}
}

// fallback is the model that [Model] and [Fallback] return.
type fallback struct {
	policy Policy
	models []chat.Model
}

func (f *fallback) Profile() chat.Profile {
	var common chat.Profile
	for i, m := range f.models {
		p := chat.ProfileOf(m)
		if i == 0 {
			common = p
		}
		common.Native = common.Native && p.Native
		common.NativeWithTools = common.NativeWithTools && p.NativeWithTools
		common.HiddenFormat = common.HiddenFormat || p.HiddenFormat
		common.NoTools = common.NoTools || p.NoTools
		common.NoForcedTool = common.NoForcedTool || p.NoForcedTool
		switch both := []schema.Dialect{common.Dialect, p.Dialect}; {
		case common.Dialect == p.Dialect:
		case slices.Contains(both, schema.OpenAI) && slices.Contains(both, schema.Basic):
			common.Dialect = schema.Basic // a part of the other
		default:
			// Native output needs the provider's dialect, and a plain tool does not.
			common.Dialect, common.Native, common.NativeWithTools = schema.Dialect{}, false, false
		}
	}
	return common
}

func (f *fallback) Name() string {
	var names []string
	for _, m := range f.models {
		names = append(names, chat.NameOf(m))
	}
	if names = slices.Compact(names); len(names) == 1 {
		return names[0]
	}
	for i, name := range names {
		names[i] = cmp.Or(name, "a model with no name")
	}
	return strings.Join(names, " or ")
}

func (f *fallback) Complete(ctx context.Context, req *chat.Request) (*chat.Response, error) {
	var resp *chat.Response
	err := f.run(ctx, func(ctx context.Context, m chat.Model) (final bool, err error) {
		resp, err = m.Complete(ctx, req)
		return false, err
	})
	return resp, err
}

func (f *fallback) Stream(ctx context.Context, req *chat.Request) iter.Seq2[chat.Delta, error] {
	return func(yield func(chat.Delta, error) bool) {
		err := f.run(ctx, func(ctx context.Context, m chat.Model) (started bool, _ error) {
			for delta, err := range chat.StreamOf(ctx, m, req) {
				if err != nil {
					return started, err
				}
				started = true
				if !yield(delta, nil) {
					break
				}
			}
			return started, nil
		})
		if err != nil {
			yield(chat.Delta{}, err)
		}
	}
}

func (f *fallback) run(ctx context.Context, try func(context.Context, chat.Model) (final bool, err error)) (err error) {
	if len(f.models) == 0 || slices.Contains(f.models, nil) {
		return errors.New("retry: a model is missing or nil")
	}
	var end ending
	for _, m := range f.models {
		end, err = f.policy.run(ctx, func(ctx context.Context) (bool, error) { return try(ctx, m) })
		if end == finished {
			break
		}
	}
	return f.policy.finish(ctx, end, err)
}
