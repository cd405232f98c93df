package anthropic

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/run/finish"
)

// stateKey is the key in [chat.Message.State] for the content blocks of a message.
// Calls are stored without their input, which the message holds.
const stateKey = "anthropic"

// FromMessage converts the results of a Messages call, as [Model.Complete] would. It
// also takes a message accumulated from a stream, with the stream's error. A message
// with no stop reason is an error, since its stream must have broken. If a JSON
// object follows the use of a server tool, that object is the text of the reply.
func FromMessage(message *sdk.Message, err error) (*chat.Response, error) {
	return adapter.Convert(err, func(reply *adapter.Reply) error {
		if err != nil {
			return adapter.Advise(classifyError(err, false), nil, profileOption)
		}
		return (&reader{reply: reply, dropsDrafts: true}).readWhole(message, false)
	})
}

// classifyError converts an error of the SDK to a [*chat.ProviderError].
func classifyError(err error, responseStarted bool) error {
	if e, ok := errors.AsType[*sdk.Error](err); ok {
		var header http.Header
		if e.Response != nil {
			header = e.Response.Header
		}
		body, _ := adapter.Parse(e.RawJSON()) // the status alone will do
		return adapter.Classify(e.StatusCode, header, adapter.ErrorObject(body), err)
	}
	if responseStarted {
		return adapter.Broken(provider, err)
	}
	return adapter.Unanswered(provider, err)
}

// readWhole reads a message that the SDK has decoded. whole says that it did not come
// from a stream, so that a missing stop reason is a normal end and not a broken
// stream.
func (r *reader) readWhole(message *sdk.Message, whole bool) error {
	if message == nil {
		return adapter.Broken(provider, errors.New("no response"))
	}
	body, err := adapter.Parse(message.RawJSON())
	if err != nil {
		if body, err = adapter.Encode(message); err != nil { // built by the caller
			return fmt.Errorf("%s: %w", provider, err)
		}
	}
	if err := adapter.FaultIn(provider, body); err != nil {
		return err
	}
	if whole && body.Get("content").Exists() && body.Get("stop_reason").Text() == "" {
		body = body.WithText("stop_reason", "end_turn")
	}
	r.readMessage(body)
	return r.end()
}

// describeBlock is the [adapter.Describe] of the Messages API.
func describeBlock(block adapter.JSON) (adapter.Kind, string) {
	switch block.Get("type").Text() {
	case "thinking", "redacted_thinking":
		return adapter.Reasoning, ""
	case "text":
		return adapter.Text, block.Get("text").Text()
	case "tool_use":
		return adapter.Call, block.Get("name").Text()
	}
	return adapter.Other, ""
}

// A reader fills in a reply from a message, or from the events of a stream. It does
// not use the SDK's accumulator, which turns input that was cut off into {}.
type reader struct {
	reply   *adapter.Reply
	blocks  []*block
	byIndex map[int]*block
	usage   adapter.JSON
	stop    adapter.JSON // holds stop_reason and stop_details
	// dropsDrafts delays the text until the message ends, when the answer can be told
	// from its drafts. See mayDraft.
	dropsDrafts bool
}

// block is a content block, and what deltas have added to its fields.
type block struct {
	start     adapter.JSON
	call      *adapter.OpenCall
	added     map[string]*adapter.TextBuilder
	citations []adapter.JSON
}

// event reads one event of a stream, and reports whether it was the last.
func (r *reader) event(event adapter.JSON) (last bool, err error) {
	switch index := event.Get("index").Int(); event.Get("type").Text() {
	case "message_start":
		r.countRetained(event)
		r.readMessage(event.Get("message"))
	case "content_block_start":
		r.countRetained(event)
		r.start(index, event.Get("content_block"))
	case "content_block_delta":
		if r.byIndex[index] == nil {
			return true, adapter.Broken(provider, fmt.Errorf("block %d has a delta but no start", index))
		}
		r.extend(r.byIndex[index], event.Get("delta"))
	case "message_delta":
		if event.Get("delta", "stop_reason").Exists() {
			r.stop = event.Get("delta")
		}
		r.addUsage(event.Get("usage"))
	case "message_stop":
		return true, r.end()
	}
	return false, nil
}

// countRetained counts part, which the reader keeps in memory, against the size
// limit.
func (r *reader) countRetained(part adapter.JSON) {
	r.reply.Keep(adapter.BlockOverhead + len(part.Compact()))
}

func (r *reader) readMessage(message adapter.JSON) {
	r.reply.ID, r.reply.Model = message.Get("id").Text(), message.Get("model").Text()
	for i, content := range message.Get("content").Items() {
		r.start(i, content)
	}
	r.stop = message
	r.addUsage(message.Get("usage"))
}

// billedKeys are the members of a usage that [billedUsage] reads.
var billedKeys = []string{"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens", "output_tokens_details", "iterations"}

// addUsage merges usage into r.usage. Each count is a running total, so it replaces
// the earlier one, and a count that is missing keeps its value. Input counts that are
// all zero are ignored, since some compatible servers send those in the last event.
func (r *reader) addUsage(usage adapter.JSON) {
	if parseUsage(usage).InputTokens == 0 {
		usage = usage.Without("input_tokens").Without("cache_read_input_tokens").Without("cache_creation_input_tokens")
	}
	for _, key := range billedKeys {
		r.usage = r.usage.With(key, usage.Get(key).Or(r.usage.Get(key)))
	}
}

func (r *reader) start(index int, content adapter.JSON) {
	b := &block{start: content, added: map[string]*adapter.TextBuilder{}}
	switch kind, text := describeBlock(content); kind {
	case adapter.Text:
		r.addText(text)
	case adapter.Call:
		b.call = r.reply.AddCall(content.Get("id").Text(), text)
	}
	if content.Get("type").Text() == "fallback" { // another model writes the rest
		r.reply.Model = cmp.Or(content.Get("to", "model").Text(), r.reply.Model)
	}
	if r.byIndex == nil {
		r.byIndex = map[int]*block{}
	}
	r.blocks, r.byIndex[index] = append(r.blocks, b), b
}

func (r *reader) addText(text string) {
	if !r.dropsDrafts {
		r.reply.AddText(text)
	}
}

// extend adds a delta to its block.
func (r *reader) extend(b *block, delta adapter.JSON) {
	if citation := delta.Get("citation"); citation.Exists() {
		r.countRetained(citation)
		b.citations = append(b.citations, citation)
	}
	if b.call != nil {
		b.call.AddArgs(delta.Get("partial_json").Piece())
		return
	}
	r.addText(delta.Get("text").Piece())
	for _, key := range delta.Keys() {
		if key == "type" || !delta.Get(key).IsString() {
			continue
		}
		if b.added[key] == nil {
			r.reply.Keep(adapter.BlockOverhead + len(key))
			b.added[key] = new(adapter.TextBuilder)
		}
		piece := b.added[key].Add(delta.Get(key).Piece())
		if key != "text" || r.dropsDrafts { // the reply counts the text that it is given
			r.reply.Keep(len(piece))
		}
	}
}

// whole returns the block with its deltas applied, as it would be in a reply that was
// not streamed. The input of a call is left out.
func (b *block) whole() adapter.JSON {
	if b.call != nil {
		return b.start.Without("input")
	}
	whole := b.start
	for key, added := range b.added {
		if key != "partial_json" {
			whole = whole.WithText(key, whole.Get(key).Text()+added.String())
		} else if input, err := adapter.Parse(added.String()); err == nil {
			whole = whole.With("input", input)
		}
	}
	if len(b.citations) > 0 {
		whole = whole.With("citations", adapter.Array(b.citations...))
	}
	return whole
}

// end completes the reply, after the whole message has been read.
func (r *reader) end() error {
	reason := r.stop.Get("stop_reason").Text()
	if reason == "" {
		return adapter.Broken(provider, errors.New("the message has no stop reason"))
	}
	r.reply.Finish, r.reply.Usage = finish.Of(reason), billedUsage(r.usage)
	if reason == "tool_use" && len(r.blocks) == 0 { // the call was lost, so this is not an empty answer
		r.reply.Finish = chat.FinishBadCall
	}
	if r.reply.Finish == chat.FinishRefusal {
		details := r.stop.Get("stop_details")
		r.reply.Refuse(cmp.Or(details.Get("explanation").Text(), details.Get("category").Text()))
	}
	stopped := r.reply.Finish == chat.FinishLength || r.reply.Finish == chat.FinishRefusal
	for i, b := range r.blocks {
		// The {} of a call that was cut off is not what the model wrote.
		cut := stopped && i == len(r.blocks)-1
		if input := b.start.Get("input"); b.call != nil && b.call.Args() == "" && (!cut || input.Compact() != "{}") {
			b.call.AddArgs(input.Arguments())
		}
	}
	r.save()
	return nil
}

// save keeps the blocks in the message, if they hold more than its text and calls.
// It also gives the reply the text that was held back.
func (r *reader) save() {
	var saved []adapter.JSON
	needsState := false
	for _, b := range r.blocks {
		if b.call != nil && b.call.IsRepeat() {
			continue
		}
		whole := b.whole()
		kind, _ := describeBlock(whole)
		needsState = needsState || kind == adapter.Reasoning || kind == adapter.Other || len(whole.Get("citations").Items()) > 0
		saved = append(saved, whole)
	}
	if r.dropsDrafts {
		_, answer := textAndAnswer(saved)
		r.reply.AddText(answer)
	}
	if needsState {
		r.reply.Save(stateKey, saved)
	}
}

// billedUsage returns all the tokens that are billed. The top-level counts of usage
// leave out some kinds of iteration.
func billedUsage(usage adapter.JSON) chat.Usage {
	total := parseUsage(usage)
	for _, iteration := range usage.Get("iterations").Items() {
		if kind := iteration.Get("type").Text(); kind == "compaction" || kind == "advisor_message" {
			total = total.Add(parseUsage(iteration))
		}
	}
	return total
}

func parseUsage(usage adapter.JSON) chat.Usage {
	read, written := usage.Get("cache_read_input_tokens").Int(), usage.Get("cache_creation_input_tokens").Int()
	return chat.Usage{
		InputTokens:      usage.Get("input_tokens").Int() + read + written,
		OutputTokens:     usage.Get("output_tokens").Int(),
		CachedTokens:     read,
		CacheWriteTokens: written,
		ReasoningTokens:  usage.Get("output_tokens_details", "thinking_tokens").Int(),
	}
}
