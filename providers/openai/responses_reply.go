package openai

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/openai/openai-go/v3/responses"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/adapter/completions"
)

// responsesStateKey is the key in [chat.Message.State] for the output items of a
// response. Calls are stored without their arguments, which the message holds.
const responsesStateKey = "openai_responses"

// FromResponses converts the results of a Responses call, as [Model.Complete]
// would. It reads the JSON that the SDK decoded the response from.
func FromResponses(response *responses.Response, err error) (*chat.Response, error) {
	return convert(err, func(reply *adapter.Reply) error {
		if err != nil || response == nil {
			return readSDKError(cmp.Or(err, completions.ErrNoResponse), reply)
		}
		if response.RawJSON() == "" {
			return errors.New(provider + ": the response was not decoded from JSON")
		}
		return completions.ReadWhole(response.RawJSON(), &responsesReader{reply: reply}, reply)
	})
}

// describeItem is the [adapter.Describe] of the Responses API.
func describeItem(item adapter.JSON) (adapter.Kind, string) {
	switch item.Get("type").Text() {
	case "reasoning":
		return adapter.Reasoning, ""
	case "function_call":
		return adapter.Call, item.Get("name").Text()
	case "message":
		return adapter.Text, cmp.Or(joinParts(item, "refusal"), joinParts(item, "text"))
	}
	return adapter.Other, ""
}

// joinParts joins one field of the parts of a message item.
func joinParts(item adapter.JSON, key string) string {
	var text strings.Builder
	for _, part := range item.Get("content").Items() {
		text.WriteString(part.Get(key).Text())
	}
	return text.String()
}

// responsesReader is the [completions.Reader] of the Responses API. A stream may send
// the content of an item three times: as deltas, in an event that says the item is
// done, and in the final response. The reader passes each byte on once.
type responsesReader struct {
	reply   *adapter.Reply
	items   []*outputItem
	byKey   map[itemKey]*outputItem
	refusal strings.Builder
	ended   bool // the final response or an error has been read
	failed  bool // the response has failed, and no event has given the cause yet
	// refusalSoFar holds the deltas of a refusal, in case no finished item repeats it.
	refusalSoFar adapter.TextBuilder
}

// An outputItem is a message, a call or reasoning that is being received.
type outputItem struct {
	id, index string
	call      *adapter.OpenCall   // nil unless the item is a function call
	sent      adapter.TextBuilder // the text or the arguments passed to the reply so far
	done      adapter.JSON        // the whole item, once it has arrived
}

// itemID returns the id by which deltas refer to item. llama.cpp gives a call only a
// call_id.
func itemID(item adapter.JSON) string {
	return cmp.Or(item.Get("id").Text(), item.Get("call_id").Text())
}

// An itemKey finds an item by its id, its output_index, or both.
type itemKey struct{ id, index string }

// item returns the item with that id, or else with that output_index. If there is
// none, it adds one.
func (r *responsesReader) item(id, index string) *outputItem {
	byID := r.byKey[itemKey{id: id}]
	switch byIndex := r.byKey[itemKey{index: index}]; {
	case r.byKey[itemKey{id, index}] != nil:
		return r.byKey[itemKey{id, index}]
	case byID != nil && byID.index == "":
		return byID
	case byIndex != nil:
		return byIndex
	}
	it := &outputItem{id: id, index: index}
	r.items = append(r.items, it)
	r.reply.Keep(adapter.BlockOverhead + len(id) + len(index))
	if r.byKey == nil {
		r.byKey = map[itemKey]*outputItem{}
	}
	for _, key := range []itemKey{{id, index}, {id: id}, {index: index}} {
		if key != (itemKey{}) && r.byKey[key] == nil {
			r.byKey[key] = it
		}
	}
	return it
}

func (r *responsesReader) Event(event adapter.JSON) (bool, error) {
	whole := event.Get("item")
	item := func() *outputItem {
		return r.item(cmp.Or(event.Get("item_id").Text(), itemID(whole)), event.Get("output_index").Text())
	}
	switch event.Get("type").Text() {
	case "response.output_item.added":
		r.startCall(item(), whole)
	case "response.output_text.delta":
		r.readDelta(item(), event.Get("delta").Piece())
	case "response.function_call_arguments.delta":
		if it := item(); it.call != nil {
			r.readDelta(it, event.Get("delta").Piece())
		}
	case "response.function_call_arguments.done":
		if it := item(); it.call != nil {
			return false, r.sendRest(it, event.Get("arguments").Arguments())
		}
	case "response.refusal.delta":
		r.reply.Keep(len(r.refusalSoFar.Add(event.Get("delta").Piece())))
	case "response.output_item.done":
		return false, r.finishItem(item(), whole)
	case "response.completed", "response.incomplete", "response.failed":
		status := strings.TrimPrefix(event.Get("type").Text(), "response.")
		response := event.Get("response")
		if status == "failed" && !adapter.ErrorObject(response).Exists() {
			r.failed = true // Azure gives the cause in the next event
			return false, nil
		}
		return true, r.Whole(response.With("status", response.Get("status").Or(adapter.String(status))))
	case "error":
		r.ended = true
		return true, completions.ReadError(0, nil, event, nil, r.reply)
	}
	return false, nil
}

// startCall adds a call to the reply, if item is a function call that has not been
// added yet.
func (r *responsesReader) startCall(it *outputItem, item adapter.JSON) {
	if kind, name := describeItem(item); kind == adapter.Call && it.call == nil {
		it.call = r.reply.AddCall(item.Get("call_id").Text(), name)
	}
}

// readDelta passes a piece on, unless a gateway is sending a finished item again.
func (r *responsesReader) readDelta(it *outputItem, piece string) {
	if it.done.Exists() {
		return
	}
	piece = it.sent.Add(piece)
	r.send(it, piece)
	if it.call != nil && len(it.call.Args()) < len(it.sent.String()) {
		r.reply.Keep(len(piece)) // the call is holding the piece back, and has not counted it
	}
}

func (r *responsesReader) send(it *outputItem, piece string) {
	if it.call != nil {
		it.call.AddArgs(piece)
	} else {
		r.reply.AddText(piece)
	}
}

// finishItem records the complete item, and passes on whatever its deltas did not
// hold.
func (r *responsesReader) finishItem(it *outputItem, item adapter.JSON) error {
	if it.done.Exists() || !item.IsObject() {
		return nil
	}
	r.startCall(it, item)
	item = item.Detach()
	it.done = item
	var all string
	switch kind, _ := describeItem(item); kind {
	case adapter.Call:
		all, it.done = item.Get("arguments").Arguments(), item.Without("arguments")
	case adapter.Text:
		all = joinParts(item, "text")
		r.refusal.WriteString(joinParts(item, "refusal"))
	}
	r.reply.Keep(max(item.Size()-len(all), 0))
	return r.sendRest(it, all)
}

// sendRest passes on the part of all, the complete text or arguments, that the deltas
// did not hold. It is an error if all contradicts them.
func (r *responsesReader) sendRest(it *outputItem, all string) error {
	switch rest, continues := strings.CutPrefix(all, it.sent.String()); {
	case continues:
		r.send(it, rest)
		it.sent = adapter.TextBuilder{} // drop a buffered half of a surrogate pair, which all includes
		it.sent.Add(all)
	case all == "" || strings.TrimSpace(all) == strings.TrimSpace(it.sent.String()):
	case it.call != nil && all == it.call.Args(): // each delta held all the arguments so far
	default:
		return adapter.Broken(provider, errors.New("an item differs from its deltas"))
	}
	return nil
}

func (r *responsesReader) Whole(response adapter.JSON) error {
	r.ended = true
	if object := adapter.ErrorObject(response); object.Exists() {
		return completions.ReadError(0, nil, object, nil, r.reply)
	}
	streamed := map[string]bool{} // the ids of the items that are done
	for _, it := range r.items {
		streamed[it.id] = streamed[it.id] || it.done.Exists()
	}
	for i, item := range response.Get("output").Items() {
		id := itemID(item)
		if id != "" && streamed[id] {
			continue
		}
		if err := r.finishItem(r.item(id, strconv.Itoa(i)), item); err != nil {
			return err
		}
	}
	var saved []adapter.JSON
	for _, it := range r.items {
		if it.done.Exists() && (it.call == nil || !it.call.IsRepeat()) {
			saved = append(saved, it.done)
		}
	}
	r.reply.Save(responsesStateKey, saved)
	r.reply.FromOllama = completions.IsFromOllama(response)
	r.reply.Usage = completions.Usage(response.Get("usage"))
	r.reply.ID, r.reply.Model = response.Get("id").Text(), response.Get("model").Text()
	return r.readStatus(response)
}

func (r *responsesReader) readStatus(response adapter.JSON) error {
	status, reason := response.Get("status").Text(), response.Get("incomplete_details", "reason").Text()
	refusal := cmp.Or(r.refusal.String(), r.refusalSoFar.String())
	switch {
	case status == "" && !response.Get("output").Exists():
		return adapter.Broken(provider, errors.New("the response has no output"))
	case status == "failed":
		return errFailed()
	case !slices.Contains([]string{"", "completed", "incomplete"}, status):
		return &chat.ProviderError{Err: fmt.Errorf("%s: the response has the status %q", provider, status)}
	case refusal != "" || reason == "content_filter":
		r.reply.Refuse(cmp.Or(refusal, reason))
	case status != "incomplete":
		r.reply.Finish = chat.FinishStop
	case reason == "" || reason == "max_output_tokens":
		r.reply.Finish = chat.FinishLength
	default:
		r.reply.Finish = chat.Finish(reason)
	}
	return nil
}

func (r *responsesReader) End(bool) error {
	if r.failed && !r.ended {
		return errFailed()
	}
	if !r.ended {
		return adapter.Broken(provider, adapter.ErrEndedEarly)
	}
	return nil
}

// errFailed describes a response that failed for no stated reason.
func errFailed() error {
	return adapter.Broken(provider, errors.New(`the response has the status "failed"`))
}
