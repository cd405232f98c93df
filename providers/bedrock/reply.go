package bedrock

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	sdk "github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/aws/smithy-go/middleware"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/run/finish"
)

// FromOutput converts the results of a Converse call, as [Model.Complete] would.
// By then the SDK has put the arguments of calls in a map, so their keys come
// sorted and a repeated key has its last value; numbers keep their digits. The
// response names a model only if a prompt router chose it.
func FromOutput(out *sdk.ConverseOutput, err error) (*chat.Response, error) {
	return adapter.Convert(err, func(reply *adapter.Reply) error {
		r := &reader{reply: reply}
		if err != nil {
			return adapter.Advise(r.readError(err, ""), nil, profileOption)
		}
		return r.readOutput(out, "")
	})
}

// A reader fills in a reply from the output of Converse, or from the events of a
// stream.
type reader struct {
	reply         *adapter.Reply
	vendor, model string
	blocks        []*block
	byIndex       map[int32]*block
	stop          types.StopReason
	frames        *frameTap // nil unless it reads a stream
}

// A block is a content block that is being received. Its kind is [adapter.Other] for
// a tool that Bedrock runs itself.
type block struct {
	kind      adapter.Kind
	call      *adapter.OpenCall
	text      adapter.TextBuilder
	signature strings.Builder
	redacted  []byte
}

// readOutput reads a reply that was not streamed. body is the HTTP response that out
// was decoded from, or "". The arguments of calls are taken from it if possible, to
// keep the order of their keys.
func (r *reader) readOutput(out *sdk.ConverseOutput, body string) error {
	raw, _ := adapter.Parse(body) // the SDK's reading alone will do
	if err := adapter.FaultIn(provider, raw); err != nil {
		return err
	}
	if out == nil || (out.Output == nil && out.StopReason == "") {
		return adapter.Broken(provider, errors.New("the response has no message"))
	}
	r.stop = out.StopReason
	r.readMetadata(out.ResultMetadata)
	r.readUsage(out.Usage)
	if out.Trace != nil {
		r.readRouter(out.Trace.PromptRouter)
	}
	var inputs []adapter.JSON
	for _, content := range raw.Get("output", "message", "content").Items() {
		if use := content.Get("toolUse"); use.Exists() {
			inputs = append(inputs, use.Get("input"))
		}
	}
	if message, ok := out.Output.(*types.ConverseOutputMemberMessage); ok {
		if err := r.readContent(message.Value.Content, inputs); err != nil {
			return adapter.Broken(provider, err)
		}
	}
	return r.end()
}

func (r *reader) readContent(content []types.ContentBlock, inputs []adapter.JSON) error {
	for i, item := range content {
		index := int32(i)
		switch item := item.(type) {
		case *types.ContentBlockMemberText:
			r.addText(index, item.Value)
		case *types.ContentBlockMemberCitationsContent:
			for _, piece := range item.Value.Content {
				if text, ok := piece.(*types.CitationGeneratedContentMemberText); ok {
					r.addText(index, text.Value)
				}
			}
		case *types.ContentBlockMemberReasoningContent:
			r.readReasoning(index, item.Value)
		case *types.ContentBlockMemberToolUse:
			use := item.Value
			var input adapter.JSON
			var err error
			if len(inputs) > 0 {
				input, inputs = inputs[0], inputs[1:]
			} else if input, err = documentJSON(use.Input); err != nil {
				return err
			}
			b := r.startCall(index, use.ToolUseId, use.Name, use.Type)
			// The {} of a call that was cut off is not what the model wrote.
			cut := finish.Of(string(r.stop)) != chat.FinishStop && i == len(content)-1 && input.Compact() == "{}"
			if b.call != nil && !cut {
				b.call.AddArgs(input.Arguments())
			}
		}
	}
	return nil
}

func documentJSON(doc document.Interface) (adapter.JSON, error) {
	if doc == nil {
		return adapter.JSON{}, nil
	}
	data, err := doc.MarshalSmithyDocument()
	if err != nil {
		return adapter.JSON{}, err
	}
	return adapter.Parse(string(data))
}

func (r *reader) readReasoning(index int32, content types.ReasoningContentBlock) {
	b := r.start(index, adapter.Reasoning)
	switch content := content.(type) {
	case *types.ReasoningContentBlockMemberReasoningText:
		b.text.Add(aws.ToString(content.Value.Text))
		b.signature.WriteString(aws.ToString(content.Value.Signature))
	case *types.ReasoningContentBlockMemberRedactedContent:
		b.redacted = content.Value
	}
}

func (r *reader) event(event types.ConverseStreamOutput) error {
	switch event := event.(type) {
	case *types.ConverseStreamOutputMemberContentBlockStart:
		if use, ok := event.Value.Start.(*types.ContentBlockStartMemberToolUse); ok {
			r.startCall(aws.ToInt32(event.Value.ContentBlockIndex), use.Value.ToolUseId, use.Value.Name, use.Value.Type)
		}
	case *types.ConverseStreamOutputMemberContentBlockDelta:
		return r.extend(aws.ToInt32(event.Value.ContentBlockIndex), event.Value.Delta)
	case *types.ConverseStreamOutputMemberContentBlockStop:
		delete(r.byIndex, aws.ToInt32(event.Value.ContentBlockIndex))
	case *types.ConverseStreamOutputMemberMessageStop:
		r.stop = event.Value.StopReason
	case *types.ConverseStreamOutputMemberMetadata:
		r.readUsage(event.Value.Usage)
		if event.Value.Trace != nil {
			r.readRouter(event.Value.Trace.PromptRouter)
		}
	}
	return nil
}

func (r *reader) extend(index int32, delta types.ContentBlockDelta) error {
	switch delta := delta.(type) {
	case *types.ContentBlockDeltaMemberText:
		r.addText(index, r.frames.original(delta.Value))
	case *types.ContentBlockDeltaMemberToolUse:
		piece := r.frames.original(aws.ToString(delta.Value.Input))
		switch b := r.byIndex[index]; {
		case b != nil && b.call != nil:
			b.call.AddArgs(piece)
		case b == nil || b.kind != adapter.Other:
			return adapter.Broken(provider, fmt.Errorf("block %d has arguments but no start", index))
		}
	case *types.ContentBlockDeltaMemberReasoningContent:
		b := r.open(index, adapter.Reasoning)
		switch piece := delta.Value.(type) {
		case *types.ReasoningContentBlockDeltaMemberText:
			r.reply.Keep(len(piece.Value))
			b.text.Add(r.frames.original(piece.Value))
		case *types.ReasoningContentBlockDeltaMemberSignature:
			r.reply.Keep(len(piece.Value))
			b.signature.WriteString(piece.Value)
		case *types.ReasoningContentBlockDeltaMemberRedactedContent:
			r.reply.Keep(len(piece.Value))
			b.redacted = append(b.redacted, piece.Value...)
		}
	}
	return nil
}

func (r *reader) start(index int32, kind adapter.Kind) *block {
	if r.byIndex == nil {
		r.byIndex = map[int32]*block{}
	}
	r.reply.Keep(adapter.BlockOverhead)
	b := &block{kind: kind}
	r.blocks, r.byIndex[index] = append(r.blocks, b), b
	return b
}

// open returns the block at index, and starts one if there is none of that kind. Text
// and reasoning have no start event.
func (r *reader) open(index int32, kind adapter.Kind) *block {
	if b := r.byIndex[index]; b != nil && b.kind == kind {
		return b
	}
	return r.start(index, kind)
}

func (r *reader) addText(index int32, text string) {
	if text != "" {
		r.open(index, adapter.Text).text.Add(text)
		r.reply.AddText(text)
	}
}

func (r *reader) startCall(index int32, id, name *string, kind types.ToolUseType) *block {
	if kind == types.ToolUseTypeServerToolUse {
		return r.start(index, adapter.Other)
	}
	b := r.start(index, adapter.Call)
	b.call = r.reply.AddCall(aws.ToString(id), aws.ToString(name))
	return b
}

// readMetadata uses the request's id as the reply's, since a reply has none of its
// own.
func (r *reader) readMetadata(metadata middleware.Metadata) {
	r.reply.ID, _ = awsmiddleware.GetRequestIDMetadata(metadata)
}

func (r *reader) readRouter(trace *types.PromptRouterTrace) {
	if trace != nil {
		r.model = cmp.Or(aws.ToString(trace.InvokedModelId), r.model)
	}
}

// readUsage adds the cache's tokens to the input, since Converse counts them apart.
func (r *reader) readUsage(usage *types.TokenUsage) {
	if usage == nil {
		return
	}
	count := func(n *int32) int { return max(int(aws.ToInt32(n)), 0) }
	read, written := count(usage.CacheReadInputTokens), count(usage.CacheWriteInputTokens)
	r.reply.Usage = chat.Usage{
		InputTokens:      count(usage.InputTokens) + read + written,
		OutputTokens:     count(usage.OutputTokens),
		CachedTokens:     read,
		CacheWriteTokens: written,
	}
}

func (r *reader) end() error {
	r.reply.Model = r.model
	r.reply.Finish = finish.Of(string(r.stop))
	if r.stop == types.StopReasonToolUse && len(r.blocks) == 0 { // the call was lost, so this is not an empty answer
		r.reply.Finish = chat.FinishBadCall
	}
	var state []adapter.JSON
	needsState := false
	for _, b := range r.blocks {
		if saved, ok := b.saved(r.vendor); ok {
			state = append(state, saved)
			needsState = needsState || b.kind == adapter.Reasoning
		}
	}
	if needsState {
		r.reply.Save(stateKey, state)
	}
	return nil
}
