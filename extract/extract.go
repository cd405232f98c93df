// Package extract reads a list of any length out of a long document.
//
// A model that is asked for a thousand rows at once stops early, and reports success.
// [List] asks for a piece at a time, checks each item on its own, and asks again for
// the lines that the model left out. What cannot be read is reported as a [Gap].
package extract

import (
	"context"
	"errors"
	"fmt"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/run/seam"
)

// ErrIncomplete is wrapped by the error of a [List] whose result has gaps.
var ErrIncomplete = errors.New("extract: the list is incomplete")

// Result is what [List] could read of a document.
type Result[T any] struct {
	_ struct{}

	// Items are in the order of the document.
	Items []Item[T]
	// Gaps are the lines that could not be read, in order.
	Gaps []Gap
	// Unclaimed are the numbers of the lines that look like those with items, and for
	// which the model gave none, or fewer, however often it was asked. Most are totals.
	Unclaimed []int
	// Usage is all that was paid for, also by earlier calls on the same journal.
	Usage chat.Usage
}

// Item is one value of the list.
type Item[T any] struct {
	_ struct{}

	Value T
	// Line is where the item starts, from 1.
	Line int
}

// Gap is a range of lines whose items are missing, in whole or in part.
type Gap struct {
	_ struct{}

	// First and Last are line numbers, from 1. Both are in the gap.
	First, Last int
	// Err is the cause, such as a [*structout.ValidationError] or a [*chat.ProviderError].
	Err error
}

// List returns every T in document, in order. task says what to look for.
//
// The result is never nil, and has all that could be read even beside an error. If it
// has gaps, the error wraps [ErrIncomplete] and the cause of the first. A cite.Quote in
// an item must come from document, and has the offsets of the occurrence at the item.
func List[T any](ctx context.Context, m chat.Model, task, document string, opts ...Option) (*Result[T], error) {
	result := &Result[T]{}
	c, err := newConfig(opts)
	if err != nil {
		return result, err
	}
	binding, fits := c.binding.(*structout.Binding[T])
	if c.binding != nil && !fits {
		return result, fmt.Errorf("extract: WithBinding has a %T, and List needs a %T", c.binding, binding)
	}
	onItem, fits := c.onItem.(func(Item[T]) error)
	if c.onItem != nil && !fits {
		return result, fmt.Errorf("extract: OnItem has a %T, and List needs a %T", c.onItem, onItem)
	}
	items, err := newItemType(binding)
	if err != nil {
		return result, err
	}
	r := newReading(c, items, document, func(value any, line int) error {
		item := Item[T]{Line: line}
		item.Value, _ = value.(T) // a nil interface is the zero T
		result.Items = append(result.Items, item)
		if onItem == nil {
			return nil
		}
		return onItem(item)
	})
	result.Usage, err = r.run(ctx, m, task)
	result.Gaps, result.Unclaimed = r.missing()
	return result, finalError(result.Gaps, err)
}

// newItemType returns the way to read the items of a binding, which may be nil.
func newItemType[T any](binding *structout.Binding[T]) (*itemType, error) {
	output := structout.NativeOutput[T]{Binding: binding}
	reader, err := output.Prepare(&chat.Request{}, chat.Profile{})
	if err != nil {
		return nil, err
	}
	described, _ := reader.Internal(seam.Token{}).Output()
	read := output.Read
	if described.Contract.HasEnvelope() {
		read = reader.Read
	}
	return &itemType{contract: described.Contract, check: checkBy(read)}, nil
}

// checkBy returns the check that reads an item as if it were a whole reply.
func checkBy[T any](read func(context.Context, *chat.Response) (structout.Reading[T], error)) checkFunc {
	return func(ctx context.Context, json string) (verdict, error) {
		reading, err := read(ctx, &chat.Response{Message: chat.Message{Role: chat.RoleAssistant, Text: json}})
		if reading.Retry != nil {
			return verdict{rejection: reading.Retry.Err, checkAgain: checkBy(reading.Next.Read)}, nil
		}
		return verdict{value: reading.Value}, err
	}
}
