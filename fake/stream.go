package fake

import (
	"context"
	"iter"
	"unicode/utf8"

	"github.com/structout/structout/chat"
)

// A chunker returns the length of the next piece of a text that is not empty.
type chunker func(rest string) int

// smallChunks cuts about as a tokenizer does, and never inside a character.
func smallChunks(rest string) int {
	n := min(8, len(rest))
	for n < len(rest) && !utf8.RuneStart(rest[n]) {
		n++
	}
	return n
}

// streamReply streams what m.Complete returns.
func streamReply(ctx context.Context, m chat.Model, req *chat.Request, next chunker) iter.Seq2[chat.Delta, error] {
	return func(yield func(chat.Delta, error) bool) {
		resp, err := m.Complete(ctx, req)
		if err != nil {
			yield(chat.Delta{}, err)
			return
		}
		for delta := range deltas(resp, next) {
			if err := ctx.Err(); err != nil {
				yield(chat.Delta{}, err)
				return
			}
			if !yield(delta, nil) {
				return
			}
		}
	}
}

func deltas(resp *chat.Response, next chunker) iter.Seq[chat.Delta] {
	return func(yield func(chat.Delta) bool) {
		for piece := range pieces(resp.Message.Text, next) {
			if !yield(chat.Delta{Text: piece}) {
				return
			}
		}
		for i, call := range resp.Message.ToolCalls {
			if !yield(chat.Delta{Call: &chat.CallDelta{Index: i, ID: call.ID, Name: call.Name}}) {
				return
			}
			for piece := range pieces(call.Args, next) {
				if !yield(chat.Delta{Call: &chat.CallDelta{Index: i, Args: piece}}) {
					return
				}
			}
		}
		yield(chat.Delta{Response: resp})
	}
}

func pieces(text string, next chunker) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			n := next(rest)
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}
