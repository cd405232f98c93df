package openai

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	sdk "github.com/openai/openai-go/v3"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
)

// FromChat converts the results of a Chat Completions call, as
// [Model.Complete] would. It also takes what the SDK's accumulator holds after
// a stream, with the stream's error.
func FromChat(completion *sdk.ChatCompletion, err error) (*chat.Response, error) {
	return adapter.Convert(err, func(reply *adapter.Reply) error {
		if err != nil || completion == nil {
			return readSDKError(cmp.Or(err, errNoResponse), reply)
		}
		r := &chatReader{reply: reply}
		if raw := completion.RawJSON(); raw != "" {
			return readWhole(raw, r, reply)
		}
		body, err := adapter.Encode(completion)
		if err != nil {
			return err
		}
		if body.Get("choices").First().Get("finish_reason").Text() == "" {
			return adapter.Broken(provider, adapter.ErrEndedEarly)
		}
		return r.whole(body)
	})
}

var errNoResponse = errors.New("no response")

// chatReader reads Chat Completions, where a message has the shape of a delta.
type chatReader struct {
	reply     *adapter.Reply
	family    string
	finish    string
	refusal   strings.Builder
	reasoning reasoning
	calls     []*chatCallState
	byIndex   map[string]*chatCallState
}

type chatCallState struct {
	*adapter.OpenCall
	extra adapter.JSON
}

func (r *chatReader) whole(body adapter.JSON) error {
	choice := body.Get("choices").First()
	if !choice.IsObject() {
		return adapter.Broken(provider, errors.New("the response has no choices"))
	}
	r.readUsage(body)
	if err := r.readChoice(choice, choice.Get("message"), false); err != nil {
		return err
	}
	r.finish = cmp.Or(r.finish, "stop")
	return r.end()
}

func (r *chatReader) event(chunk adapter.JSON) (bool, error) {
	r.readUsage(chunk)
	for _, choice := range chunk.Get("choices").Items() {
		if choice.Get("index").Int() == 0 {
			return false, r.readChoice(choice, choice.Get("delta"), true)
		}
	}
	return false, nil
}

func (r *chatReader) readUsage(body adapter.JSON) {
	if usage := body.Get("usage").Or(body.Get("x_groq", "usage")); len(usage.Keys()) > 0 {
		r.reply.Usage = chat.Usage{
			InputTokens:     usage.Get("prompt_tokens").Int(),
			OutputTokens:    usage.Get("completion_tokens").Int(),
			CachedTokens:    usage.Get("prompt_tokens_details", "cached_tokens").Or(usage.Get("prompt_cache_hit_tokens")).Int(),
			ReasoningTokens: usage.Get("completion_tokens_details", "reasoning_tokens").Int(),
		}
	}
}

func (r *chatReader) readChoice(choice, message adapter.JSON, streamed bool) error {
	if object := adapter.ErrorObject(choice); object.Exists() {
		return readError(0, nil, object, nil, r.reply)
	}
	r.reasoning.add(message, streamed)
	r.refusal.WriteString(message.Get("refusal").Text())
	r.reply.AddText(message.Get("content").Text())
	for _, part := range message.Get("content").Items() {
		if part.Get("type").Text() == "text" {
			r.reply.AddText(part.Get("text").Text())
		}
		r.refusal.WriteString(part.Get("refusal").Text())
	}
	pieces := message.Get("tool_calls").Items()
	if old := message.Get("function_call"); len(pieces) == 0 && old.Get("name").Text()+old.Get("arguments").Text() != "" {
		pieces = append(pieces, adapter.JSON{}.With("function", old))
	}
	for _, piece := range pieces {
		r.readCall(piece, streamed)
	}
	// A later "stop" must not hide that the reply was cut off or filtered.
	if r.finish == "" || chatFinishes[r.finish] == chat.FinishStop {
		r.finish = cmp.Or(choice.Get("finish_reason").Text(), r.finish)
	}
	return nil
}

func (r *chatReader) readCall(piece adapter.JSON, streamed bool) {
	index, id := piece.Get("index").Text(), piece.Get("id").Text()
	name, args := piece.Get("function", "name").Text(), piece.Get("function", "arguments").Arguments()
	call := r.byIndex[index]
	if !streamed || call == nil || call.endsBefore(id, name, args) {
		call = &chatCallState{OpenCall: r.reply.AddCall("", "")}
		r.calls = append(r.calls, call)
		if r.byIndex == nil {
			r.byIndex = map[string]*chatCallState{}
		}
		r.byIndex[index] = call
	}
	call.ID = cmp.Or(call.ID, id)
	if call.Name == "" || name != call.Name && call.Args() == "" {
		call.Name += name
	}
	call.extra = piece.Get("extra_content").Or(call.extra)
	call.AddArgs(args)
}

// endsBefore reports whether a piece at c's index starts another call. Some
// servers number every call 0, or none at all.
func (c *chatCallState) endsBefore(id, name, args string) bool {
	switch {
	case name == "" || c.Name == "":
		return false
	case id != "" && c.ID != "" && id != c.ID:
		return true
	}
	return (name != c.Name || strings.HasPrefix(args, "{")) && json.Valid([]byte(c.Args()))
}

// end wants a finish reason, since a proxy may add [DONE] to a stream that broke.
func (r *chatReader) end() error {
	switch {
	case r.reply.Finish != "": // set by an error that was a reply
	case r.finish == "":
		return adapter.Broken(provider, adapter.ErrEndedEarly)
	case r.finish == "error" || r.finish == "insufficient_system_resource":
		return adapter.Broken(provider, errors.New("the server broke off the reply: "+r.finish))
	case r.refusal.Len() > 0:
		r.reply.Refuse(r.refusal.String())
	case strings.HasPrefix(r.finish, "content_filter"):
		r.reply.Refuse(r.finish)
	default:
		r.reply.Finish = cmp.Or(chatFinishes[r.finish], chat.Finish(r.finish))
	}
	r.saveState()
	return nil
}

var chatFinishes = map[string]chat.Finish{
	"stop":          chat.FinishStop,
	"tool_calls":    chat.FinishStop,
	"function_call": chat.FinishStop,
	"max_tokens":    chat.FinishLength,
	"model_length":  chat.FinishLength,
}

func (r *chatReader) saveState() {
	fields := r.reasoning.object()
	needed := fields.Exists()
	blocks := []adapter.JSON{adapter.JSON{}.WithText("family", r.family).With("fields", fields)}
	for _, call := range r.calls {
		needed = needed || call.extra.Exists()
		blocks = append(blocks, adapter.JSON{}.WithText("call", call.Name).With("extra_content", call.extra))
	}
	if needed {
		r.reply.Save(chatStateKey, blocks)
	}
}
