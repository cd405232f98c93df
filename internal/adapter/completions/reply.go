package completions

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/adapter/hosts"
	"github.com/structout/structout/internal/run/finish"
)

// Chat is the [Reader] of Chat Completions, where a message has the shape of a delta.
type Chat struct {
	Reply *adapter.Reply
	// Request is what was asked, and Target the model, where they are known.
	Request *chat.Request
	Target  hosts.Target

	finish    string
	hasText   bool
	refusal   adapter.TextBuilder
	reasoning reasoning
	calls     calls

	hasDelta    bool
	fromMiniMax bool
	// usageLast is set if the latest chunk held only the reply's usage.
	usageLast bool
	// summaryLast is set if it was a finished completion, with which Perplexity
	// ends a stream in place of [DONE].
	summaryLast bool
}

// Whole implements [Reader].
func (r *Chat) Whole(body adapter.JSON) error {
	choices := body.Get("choices")
	choice := choices.First()
	if !choice.IsObject() {
		return adapter.Broken(Provider, errors.New("the response has no choices"))
	}
	r.readEnvelope(body, choice)
	if err := r.readChoice(choice, choice.Get("message").Or(choice.Get("delta")), false); err != nil {
		return err
	}
	// Some gateways, such as Copilot's, give the text and each call a choice of
	// its own. Otherwise further choices are alternative replies.
	lacksCalls := r.lacksCalls()
	for _, more := range choices.Items()[1:] {
		if lacksCalls || more.Get("index").Text() == choice.Get("index").Text() {
			for _, item := range more.Get("message", "tool_calls").Items() {
				r.calls.add(r.Reply, pieceOf(item), false)
			}
			if more.Get("message", "tool_calls").First().Exists() {
				r.readFinish(more)
			}
		}
	}
	r.calls.end()
	return r.end()
}

// lacksCalls reports whether the model stopped for calls that the reply does not hold.
func (r *Chat) lacksCalls() bool {
	return len(r.calls.list) == 0 && (r.finish == "tool_calls" || r.finish == "function_call")
}

// Event implements [Reader].
func (r *Chat) Event(chunk adapter.JSON) (bool, error) {
	if cause := chunk.Get("x_groq", "error").Text(); cause != "" {
		return false, abortedError(cause)
	}
	r.fromMiniMax = r.fromMiniMax || isFromMiniMax(chunk)
	var choice adapter.JSON
	choices := chunk.Get("choices").Items()
	if i := slices.IndexFunc(choices, func(c adapter.JSON) bool { return c.Get("index").Int() == 0 }); i >= 0 {
		choice = choices[i]
	}
	hadUsage := r.Reply.Usage != chat.Usage{}
	usage := r.readEnvelope(chunk, choice)
	message, ends := choice.Get("delta"), finishOf(choice) != ""
	if choice.Exists() || usage != (chat.Usage{}) {
		// Usage on every chunk is a running count, and no sign of the end.
		isFirstUsageAlone := !hadUsage && len(message.Keys()) == 0
		r.usageLast = usage.OutputTokens > 0 && (len(choices) == 0 || isFirstUsageAlone)
		object := chunk.Get("object").Text()
		r.summaryLast = ends && (object == "chat.completion" || object == "chat.completion.done")
	}
	// A message beside deltas repeats them. With no deltas, it is the reply.
	r.hasDelta = r.hasDelta || message.Exists()
	if !r.hasDelta && ends {
		r.hasDelta = true
		return false, r.readChoice(choice, choice.Get("message"), false)
	}
	return false, r.readChoice(choice, message, true)
}

// End implements [Reader]. [DONE] alone is not enough, since a proxy may add it
// to a stream that broke. Nor is a finish reason: an error may have followed.
func (r *Chat) End(marked bool) error {
	r.calls.end()
	if r.finish != "" && (r.fromMiniMax || r.Target.Traits().Has(hosts.NoDoneMarker)) {
		marked = true
	}
	// A gateway may also send the usage of a stream that broke after a call's name.
	finished := r.finish != "" || r.Reply.Finish != "" || (r.usageLast && !r.calls.lacksArguments())
	if (marked && finished) || r.summaryLast {
		return r.end()
	}
	return adapter.Broken(Provider, adapter.ErrEndedEarly)
}

// readEnvelope reads what surrounds a choice, and returns the usage in it.
func (r *Chat) readEnvelope(body, choice adapter.JSON) chat.Usage {
	r.Reply.FromOllama = r.Reply.FromOllama || IsFromOllama(body)
	r.Reply.HasFingerprint = r.Reply.HasFingerprint || body.Get("system_fingerprint").Text() != ""
	r.Reply.ID = cmp.Or(r.Reply.ID, body.Get("id").Text())
	r.Reply.Model = cmp.Or(body.Get("model").Text(), r.Reply.Model)
	for _, object := range []adapter.JSON{body.Get("usage"), body.Get("x_groq", "usage"), choice.Get("usage")} {
		if usage := Usage(object); usage != (chat.Usage{}) {
			r.Reply.Usage = usage
			return usage
		}
	}
	return chat.Usage{}
}

// readChoice adds the content of message, which is the message or the delta of choice,
// to the reply.
func (r *Chat) readChoice(choice, message adapter.JSON, streamed bool) error {
	if object := adapter.ErrorObject(choice); object.Exists() {
		return ReadError(0, nil, object, nil, r.Reply)
	}
	r.Reply.Keep(r.reasoning.add(message, streamed))
	r.readRefusal(message)
	content := message.Get("content")
	for _, part := range content.Items() {
		r.readPart(part)
	}
	r.readPart(content)
	items := message.Get("tool_calls").Items()
	if len(items) == 0 && message.Get("function_call").Exists() {
		items = append(items, message.Get("function_call"))
	}
	for _, item := range items {
		r.calls.add(r.Reply, pieceOf(item), streamed)
	}
	r.readFinish(choice)
	return nil
}

// readFinish records the finish reason of choice. An abnormal reason is kept, so that
// a later "stop" cannot hide that the reply was cut off or filtered.
func (r *Chat) readFinish(choice adapter.JSON) {
	if reason := finishOf(choice); reason != "" && finish.Meaning(chat.Finish(r.finish)) == chat.FinishStop {
		r.finish = reason
	}
}

// readPart reads content that is a string, or one part. Parts of other types,
// such as Mistral's thinking, are not the reply.
func (r *Chat) readPart(part adapter.JSON) {
	text := part.Piece()
	if kind := part.Get("type").Text(); kind == "text" || kind == "output_text" {
		text = part.Get("text").Piece()
	}
	r.hasText = r.hasText || !adapter.Blank(text)
	r.Reply.AddText(text)
	r.readRefusal(part)
}

func (r *Chat) readRefusal(object adapter.JSON) {
	if refusal := object.Get("refusal"); refusal.Exists() {
		r.Reply.Keep(len(r.refusal.Add(refusal.Piece())))
	}
}

// finishOf returns a choice's finish reason. OpenRouter may report a normal
// end where the reason of the model's own host says otherwise.
func finishOf(choice adapter.JSON) string {
	reason, native := choice.Get("finish_reason").Text(), choice.Get("native_finish_reason").Text()
	if reason == "" && native == "" { // as in most events of a stream
		return ""
	}
	switch meaning := finish.Meaning(chat.Finish(native)); {
	case reason == "null":
		return ""
	case reason != "error" && finish.Meaning(chat.Finish(reason)) != chat.FinishStop:
		return reason
	case slices.Contains([]chat.Finish{chat.FinishLength, chat.FinishRefusal, chat.FinishBadCall, finish.Discard}, meaning):
		return native
	}
	return reason
}

// hostFailures holds the finish reasons of a host that failed while the model wrote.
var hostFailures = []string{"error", "abort", "network_error", "insufficient_system_resource"}

func abortedError(reason string) error {
	return adapter.Broken(Provider, errors.New("the server broke off the reply: "+reason))
}

func (r *Chat) end() error {
	switch meaning := finish.Meaning(chat.Finish(r.finish)); {
	case r.Reply.Finish != "": // set by an error that was a reply
	case slices.Contains(hostFailures, strings.ToLower(r.finish)):
		return abortedError(r.finish)
	case r.refusal.String() != "":
		r.Reply.Refuse(r.refusal.String())
	case meaning == chat.FinishRefusal || strings.HasPrefix(r.finish, "content_filter"):
		r.Reply.Refuse(r.finish)
	case meaning == finish.Unknown:
		r.Reply.Finish = chat.Finish(r.finish)
	case meaning == chat.FinishStop && r.reachedCap():
		r.Reply.Finish = chat.FinishLength
	case r.lacksCalls() && !r.hasText: // the host lost the call, which is not "no value"
		r.Reply.Finish = chat.FinishBadCall
	default:
		r.Reply.Finish = meaning
	}
	r.takeMisplacedAnswer()
	r.saveState()
	return nil
}

// reachedCap reports whether the reply hit MaxTokens although its finish reason does
// not say so: Snowflake gives none, and vLLM says tool_calls whenever there is a call.
func (r *Chat) reachedCap() bool {
	if r.Request == nil || r.Request.MaxTokens <= 0 {
		return false
	}
	reasonIsUnreliable := r.finish == "" || len(r.calls.list) > 0
	return reasonIsUnreliable && r.Reply.Usage.OutputTokens == r.Request.MaxTokens
}

// takeMisplacedAnswer makes the reasoning the text, if it is one JSON object
// and the reply has nothing else. LM Studio applies the format to the thinking
// of some models, which then stop.
func (r *Chat) takeMisplacedAnswer() {
	askedOtherwise := r.Request != nil && r.Request.Format == nil
	if askedOtherwise || r.hasText || len(r.calls.list) > 0 || r.Reply.Finish != chat.FinishStop {
		return
	}
	fields := &r.reasoning.fields.object
	text := fields.Get("reasoning_content").Text()
	if answer, _ := adapter.Parse(text); answer.IsObject() {
		r.Reply.AddText(text)
		*fields = fields.Without("reasoning_content")
	}
}

// saveState stores the reasoning and the signatures that the host wants back in the
// next request, if there are any.
func (r *Chat) saveState() {
	fields := r.reasoning.object()
	needed := len(fields.Keys()) > 0
	if !needed && !slices.ContainsFunc(r.calls.list, func(c *call) bool { return c.extra.Exists() }) {
		return
	}
	blocks := []adapter.JSON{adapter.JSON{}.WithText("family", r.Target.Family()).With("fields", fields)}
	for _, call := range r.calls.list {
		if call.IsRepeat() {
			continue
		}
		needed = needed || call.extra.Exists()
		blocks = append(blocks, adapter.JSON{}.WithText("call", call.Name).With("extra_content", call.extra))
	}
	if needed {
		r.Reply.Save(stateKey, blocks)
	}
}
