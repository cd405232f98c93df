package completions

import (
	"slices"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
)

// stateKey holds what compatible servers add to a message and want back:
// a block {"family", "fields"} for the message, then {"call", "extra_content"}
// for each call.
const stateKey = "openai_chat"

func describeBlock(block adapter.JSON) (adapter.Kind, string) {
	if name := block.Get("call"); name.Exists() {
		return adapter.Call, name.Text()
	}
	return adapter.Reasoning, ""
}

// savedFor returns the blocks saved in m, unless they came from another family of
// models, since one server rejects the fields of another.
func savedFor(family string, m chat.Message) []adapter.JSON {
	saved := adapter.Saved(m, stateKey)
	if len(saved) > 0 {
		if from := saved[0].Get("family").Text(); from != "" && from != family {
			return nil
		}
	}
	return saved
}

// pieces joins an object that is streamed in pieces.
type pieces struct {
	object adapter.JSON
	texts  map[string]*adapter.TextBuilder
}

// add takes one field of a piece. A text continues; any other value replaces.
// It returns the number of bytes by which the object grows.
func (p *pieces) add(key string, value adapter.JSON, isText bool) (growth int) {
	if !value.Exists() {
		return 0
	}
	growth = value.Size() - p.object.Get(key).Size()
	if isText && value.IsString() {
		if p.texts[key] == nil {
			if p.texts == nil {
				p.texts = map[string]*adapter.TextBuilder{}
			}
			p.texts[key] = new(adapter.TextBuilder)
		}
		growth = len(p.texts[key].Add(value.Piece()))
		value = adapter.String(p.texts[key].String())
	} else {
		value = value.Detach()
	}
	p.object = p.object.With(key, value)
	return growth
}

// reasoning collects the fields of a message that must go back with it.
type reasoning struct {
	fields  pieces
	details []*pieces
}

// maxDetailKeys is the most keys that a reasoning detail in pieces may have. Real
// ones have six, and joining takes time for each pair of keys.
const maxDetailKeys = 32

// add takes the fields of a message or a delta, and returns the number of bytes that it keeps.
func (r *reasoning) add(message adapter.JSON, streamed bool) (kept int) {
	for _, key := range []string{"reasoning_content", "reasoning"} {
		kept += r.fields.add(key, message.Get(key), true)
	}
	for _, key := range []string{"extra_content", "thought_signature"} {
		kept += r.fields.add(key, message.Get(key), false)
	}
	for _, piece := range message.Get("reasoning_details").Items() {
		keys := piece.Keys()
		if !streamed || len(keys) > maxDetailKeys || !r.continues(piece) {
			r.details = append(r.details, &pieces{object: piece.Detach()})
			kept += adapter.BlockOverhead + piece.Size()
		}
		for _, key := range keys[:min(len(keys), maxDetailKeys)] {
			isText := slices.Contains([]string{"text", "summary", "signature"}, key)
			kept += r.details[len(r.details)-1].add(key, piece.Get(key), isText)
		}
	}
	return kept
}

// continues reports whether piece goes on with the last of OpenRouter's
// reasoning details. Encrypted ones come whole.
func (r *reasoning) continues(piece adapter.JSON) bool {
	if len(r.details) == 0 || piece.Get("data").Exists() {
		return false
	}
	last := r.details[len(r.details)-1].object
	if len(last.Keys()) > maxDetailKeys {
		return false
	}
	return last.Get("type").Text() == piece.Get("type").Text() && last.Get("index").Text() == piece.Get("index").Text()
}

func (r *reasoning) object() adapter.JSON {
	if len(r.details) == 0 {
		return r.fields.object
	}
	details := make([]adapter.JSON, len(r.details))
	for i, detail := range r.details {
		details[i] = detail.object
	}
	return r.fields.object.With("reasoning_details", adapter.Array(details...))
}
