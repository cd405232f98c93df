package gemini

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/genai"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/run/finish"
)

// stateKey is the key in [chat.Message.State] for the parts of a candidate. Calls are
// stored without their arguments, which the message holds.
const stateKey = "gemini"

// FromResponse converts the results of a GenerateContent call, as
// [Model.Complete] would, with one exception. The SDK has already decoded the
// arguments of calls into a map: their keys come out sorted, and a
// number that may have lost digits, such as an integer of 2^53 or more, is an error.
func FromResponse(response *genai.GenerateContentResponse, err error) (*chat.Response, error) {
	return adapter.Convert(err, func(reply *adapter.Reply) error {
		if err != nil || response == nil {
			return adapter.Advise(classifyError(cmp.Or(err, errors.New("no response")), nil), nil, profileOption)
		}
		body, err := adapter.Encode(response)
		if err != nil {
			return fmt.Errorf("%s: %w", provider, err)
		}
		for _, part := range body.Get("candidates").First().Get("content", "parts").Items() {
			call := part.Get("functionCall")
			if number := reply.RoundedNumber(call.Get("name").Text(), call.Get("args").Arguments()); number != "" {
				return fmt.Errorf("%s: the SDK may have rounded the argument %s; Model.Complete reads it exactly", provider, number)
			}
		}
		r := &reader{reply: reply}
		r.read(body)
		r.readUsage(response.UsageMetadata)
		return r.end(false)
	})
}

// classifyError converts an error of the SDK to a [*chat.ProviderError]. resp is the
// last HTTP response, or nil if it is not known.
func classifyError(err error, resp *http.Response) error {
	e, ok := errors.AsType[genai.APIError](err)
	status, header := e.Code, http.Header(nil)
	switch {
	case resp != nil && resp.StatusCode >= 300:
		status, header = resp.StatusCode, resp.Header
	case ok:
	case resp != nil:
		return adapter.Broken(provider, err)
	default:
		return adapter.Unanswered(provider, err)
	}
	object, _ := adapter.Encode(e) // it came from JSON
	failure := adapter.Classify(status, header, object, fmt.Errorf("%s: %w", provider, err))
	// Google's SDK retries fewer statuses than the others do.
	failure.Transient = failure.Transient && slices.Contains([]int{408, 429, 500, 502, 503, 504, 529}, status)
	return failure
}

// describePart is the [adapter.Describe] of Gemini.
func describePart(part adapter.JSON) (adapter.Kind, string) {
	switch {
	case part.Get("functionCall").Exists():
		return adapter.Call, part.Get("functionCall", "name").Text()
	case part.Get("thought").True():
		return adapter.Reasoning, ""
	case part.Get("text").Exists() || len(part.Without("thoughtSignature").Keys()) == 0:
		return adapter.Text, part.Get("text").Text()
	}
	return adapter.Other, ""
}

// A reader fills in a reply from a response, or from the chunks of a stream, which
// have the same shape.
type reader struct {
	reply    *adapter.Reply
	parts    []adapter.JSON
	calls    map[int]*adapter.OpenCall // by their index in parts
	lastText *adapter.TextBuilder      // the text of the last part, which later chunks may continue

	needsState     bool // the parts hold more than the message's text and calls
	hasCandidate   bool
	hasPartialArgs bool // a call's arguments are streamed by JSON path, which is not supported
	finishReason   string
	finishMessage  string
	blockReason    string // why the prompt was blocked, if it was
	// pastCheckpoint says that some content came after the last continuation token.
	pastCheckpoint bool
}

// read reads a response or one chunk. Only the first candidate is used.
func (r *reader) read(body adapter.JSON) {
	r.reply.ID = cmp.Or(r.reply.ID, body.Get("responseId").Text())
	r.reply.Model = cmp.Or(r.reply.Model, body.Get("modelVersion").Text())
	feedback := body.Get("promptFeedback")
	// Some servers send BLOCK_REASON_UNSPECIFIED for a prompt that was not blocked.
	if reason := feedback.Get("blockReason").Text(); reason != "" && !strings.HasSuffix(reason, "_UNSPECIFIED") {
		r.blockReason = cmp.Or(feedback.Get("blockReasonMessage").Text(), reason)
	}
	for _, candidate := range body.Get("candidates").Items() {
		if candidate.Get("index").Int() != 0 {
			continue
		}
		r.hasCandidate = true
		for _, part := range candidate.Get("content", "parts").Items() {
			r.readPart(part)
		}
		if candidate.Get("continuationToken").Text() != "" {
			r.pastCheckpoint = false
		}
		r.finishReason = cmp.Or(candidate.Get("finishReason").Text(), r.finishReason)
		r.finishMessage = cmp.Or(candidate.Get("finishMessage").Text(), r.finishMessage)
		return
	}
}

func (r *reader) readPart(part adapter.JSON) {
	kind, text := describePart(part)
	call := part.Get("functionCall")
	switch kind {
	case adapter.Text:
		r.reply.AddText(part.Get("text").Piece())
		if text == "" && !isSigned(part) {
			return
		}
	case adapter.Call:
		r.hasPartialArgs = r.hasPartialArgs || call.Get("partialArgs").Exists() || call.Get("willContinue").True()
		open := r.reply.AddCall(call.Get("id").Text(), text)
		open.AddArgs(call.Get("args").Arguments())
		if r.calls == nil {
			r.calls = map[int]*adapter.OpenCall{}
		}
		r.calls[len(r.parts)] = open
		part = part.With("functionCall", call.Without("args"))
	case adapter.Reasoning:
		r.reply.Keep(len(part.Get("text").Text()))
	}
	isLostWithoutState := isSigned(part) || call.Get("id").Exists() || kind == adapter.Reasoning || kind == adapter.Other
	r.needsState = r.needsState || isLostWithoutState
	r.pastCheckpoint = true
	r.appendPart(part)
}

func isSigned(part adapter.JSON) bool { return part.Get("thoughtSignature").Exists() }

// appendPart adds part to r.parts. Consecutive pieces of text, or of a thought, are
// joined into one part. A part with a signature is never joined.
func (r *reader) appendPart(part adapter.JSON) {
	isPlainText := func(p adapter.JSON) bool { return p.Get("text").IsString() && len(p.Without("thought").Keys()) == 1 }
	n := len(r.parts)
	if n > 0 && isPlainText(part) && isPlainText(r.parts[n-1]) && part.Get("thought").True() == r.parts[n-1].Get("thought").True() {
		r.lastText.Add(part.Get("text").Piece())
		r.parts[n-1] = part.WithText("text", r.lastText.String())
		return
	}
	r.reply.Keep(adapter.BlockOverhead + len(part.Without("text").Compact()))
	r.lastText = new(adapter.TextBuilder)
	r.lastText.Add(part.Get("text").Piece())
	r.parts = append(r.parts, part)
}

// readUsage sets the usage from the SDK's count, which includes the requests that it
// made to continue a reply.
func (r *reader) readUsage(usage *genai.GenerateContentResponseUsageMetadata) {
	if usage != nil && usage.PromptTokenCount|usage.CandidatesTokenCount|usage.ThoughtsTokenCount != 0 {
		r.reply.Usage = chat.Usage{
			InputTokens:     int(usage.PromptTokenCount) + int(usage.ToolUsePromptTokenCount),
			OutputTokens:    int(usage.CandidatesTokenCount) + int(usage.ThoughtsTokenCount),
			CachedTokens:    int(usage.CachedContentTokenCount),
			ReasoningTokens: int(usage.ThoughtsTokenCount),
		}
	}
}

// end completes the reply, after the response or the last chunk has been read.
func (r *reader) end(streamed bool) error {
	unfinished := r.finishReason == "" || r.finishReason == string(genai.FinishReasonUnspecified)
	switch {
	case r.blockReason != "":
		r.reply.Refuse(r.blockReason)
	case r.hasPartialArgs:
		return errors.New(provider + ": arguments streamed by JSON path are not supported: turn StreamFunctionCallArguments off")
	case streamed && unfinished:
		return adapter.Broken(provider, adapter.ErrEndedEarly)
	case !r.hasCandidate:
		return adapter.Broken(provider, errors.New("the response has no candidates"))
	case !unfinished:
		r.readFinish()
	}
	if r.needsState {
		r.reply.Save(stateKey, r.partsWithoutRepeats())
	}
	return nil
}

// partsWithoutRepeats leaves out each call that a gateway sent again, as the reply does.
func (r *reader) partsWithoutRepeats() (parts []adapter.JSON) {
	for i, part := range r.parts {
		if call := r.calls[i]; call == nil || !call.IsRepeat() {
			parts = append(parts, part)
		}
	}
	return parts
}

func (r *reader) readFinish() {
	r.reply.Finish = finish.Of(r.finishReason)
	switch r.reply.Finish {
	case chat.FinishRefusal:
		r.reply.Refuse(cmp.Or(r.finishMessage, r.finishReason))
	case chat.FinishBadCall:
		r.readBadCall()
	}
}

// malformedCall matches the code that a model writes in place of a call.
var malformedCall = regexp.MustCompile(`(?s)default_api[.:]([\w-]+)(.*)`)

func (r *reader) readBadCall() {
	if match := malformedCall.FindStringSubmatch(r.finishMessage); match != nil {
		r.reply.AddCall("", match[1]).AddArgs(match[2])
	} else {
		r.reply.AddText(r.finishMessage)
	}
}
