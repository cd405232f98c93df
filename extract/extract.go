// Package extract reads a list of any length out of a long document.
//
// A model that is asked for a thousand rows at once stops early, and reports success.
// [List] asks for a piece at a time, checks each item on its own, and asks again for
// the lines that the model left out. What cannot be read is reported as a [Gap].
//
// # What the model sees
//
// Each line is sent as "17|text". Those to read stand between <read> and </read>. The
// others are context: the start of the document, the headings and the table header above,
// the last row that printed a cell which later rows leave empty, and the lines below that
// the last item may reach. The instructions and the start are marked for the provider's
// cache. A line of over 2,000 bytes is cut at sentences, which are sent with numbers of
// their own; a result always has the document's numbers.
//
// The answer is asked for as strategies.Auto asks, in this form:
//
//	{"items": [{"line": 17, "value": {"state": "Ohio", "miles": 1134.2}}]}
//
// Headings are chosen by how lines look, and by which lines earlier items took words
// from. Items that were read without such a line are read again, and if that happens
// often, the pieces are sent one after another. A heading is missed if it looks just like
// its rows and no item repeats a word of it.
//
// # When the model errs
//
//   - An item does not fit: its line is asked for again with the errors, three times, or
//     more while other items share its replies. Then it is a gap.
//   - A reply is cut off: its whole items are kept, the rest is asked for, and later pieces are smaller.
//   - A list is closed early: the lines after the last item of a reply are always asked for again.
//   - A row is skipped: lines that look like those with items are asked for again, and so
//     are samples of the others. That takes up to three replies, or up to 14 once the
//     model has been seen to skip.
//   - A piece of a table gets an empty list: its first rows are asked for up to five times
//     more, if such rows have items elsewhere or the whole list is empty.
//   - A line with four or more items has words left for another: it is asked for again.
//   - A line number is off by one: the item goes to the neighbouring line that has its words.
//   - An item starts in the context: it is left to the request that reads that line.
//   - An item seems to be there twice: both lines are read again together. If it stays
//     unclear, the second is a gap. So is a line that keeps getting two copies of what it has once.
//   - A prompt is too long: the pieces get smaller. A line that does not fit with its headings is a gap.
//   - A request is refused, or gives no list: it is halved until the line at fault is found.
//   - The provider fails, as with a rate limit: the piece is a gap, so wrap the model in
//     retry.Model. After 64 failures in a row, all the rest is a gap.
//
// # Rows that the model never gives
//
// A line for which no reply has an item is a gap if it looks like the rows around it, at
// least nine in ten such lines have items, and nothing marks it as another kind of line.
// Otherwise it is no error, and is listed in [Result.Unclaimed] if it may still be a row.
// These mark a line as another kind:
//
//   - a word such as "total", or a last number that is the sum of those above;
//   - a word that comes again in lines with no item, as in a footer;
//   - words that the items below it repeat, as in a heading;
//   - a number outside the range of all items, if it is not positive or other lines
//     with no item are outside that range too.
//
// A line with fewer items than lines like it, or with a number left over, is judged in the same way.
//
// Many rows without an item are taken to be unwanted, and so is a whole table: the model
// has then given the same answer several times. If the task wants every row, treat any
// unclaimed line as missing.
//
// A task that wants all but a few of many like rows may get gaps for those few. Ask
// for every row, and filter the items.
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
	// Unclaimed are the numbers of the lines that look like those with items and got none,
	// or fewer, but may well be totals, headings or rows that the task does not want.
	// They are in no gap, and cause no error. If no item at all was found, they are the
	// rows of every table and list in the document.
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
// has gaps, the error wraps [ErrIncomplete] and the cause of the first. A result with no
// item at all is no error, and has only the model's word behind it.
//
// A cite.Quote in an item must come from document, with no need for cite.WithSource. It has
// the offsets of the occurrence at the item, or else of the nearest one, as in a heading.
// A quote from the lines of another item is asked about, and is kept if the model gives
// the same item again. One that is the whole row of another item is never kept.
//
// Items are told apart by their lines, so rows that are the same are all kept. Each is
// checked on its own, as the answer of a run is. ValidateContext runs on the caller's goroutine.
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
