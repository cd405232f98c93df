package bedrock

import (
	"bytes"
	"encoding/binary"
	"strings"
	"sync"

	"github.com/aws/smithy-go/eventstream"

	"github.com/structout/structout/internal/adapter"
)

// A frameTap is an [io.Writer] that gets a copy of a stream's bytes as the SDK reads
// them, on the SDK's goroutine. It makes up for two things. The SDK has no limit on
// the size of a frame. And if a UTF-16 surrogate pair is split between two deltas,
// the SDK replaces each half with U+FFFD, so the frameTap keeps the original JSON of
// such deltas.
type frameTap struct {
	reply *adapter.Reply
	frame bytes.Buffer // what has come of the next frame

	mu        sync.Mutex
	originals []adapter.JSON // a queue of those deltas, until the SDK delivers them
}

// minFrameSize is the size of an empty frame: two lengths and two checksums.
const minFrameSize = 16

// replacement is what the SDK decodes half of a surrogate pair to.
const replacement = "\uFFFD"

func (t *frameTap) Write(p []byte) (int, error) {
	t.frame.Write(p)
	for t.frame.Len() >= minFrameSize {
		size := max(int64(binary.BigEndian.Uint32(t.frame.Bytes())), minFrameSize)
		seen := int(min(size, int64(t.frame.Len())))
		if err := t.reply.CheckEvent(seen); err != nil {
			return 0, err
		}
		if int64(seen) < size {
			break
		}
		t.saveOriginal(t.frame.Next(seen))
	}
	return len(p), nil
}

// saveOriginal queues the text of the delta in frame, if it may start or end with
// half of a surrogate pair.
func (t *frameTap) saveOriginal(frame []byte) {
	if !bytes.Contains(frame, []byte(`\u`)) && !bytes.Contains(frame, []byte(replacement)) {
		return
	}
	message, err := eventstream.NewDecoder().Decode(bytes.NewReader(frame), nil)
	if err != nil {
		return // the SDK reports it
	}
	event, _ := adapter.Parse(string(message.Payload))
	delta := event.Get("delta")
	text := delta.Get("text").Or(delta.Get("toolUse", "input")).Or(delta.Get("reasoningContent", "text"))
	// A real U+FFFD is kept too, or it could be taken for the half that follows it.
	if strings.HasPrefix(text.Text(), replacement) || strings.HasSuffix(text.Text(), replacement) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.originals = append(t.originals, text)
	}
}

// original returns the text of a delta that the SDK decoded, with any half of a
// surrogate pair restored as by [adapter.JSON.Piece].
func (t *frameTap) original(decoded string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.originals) == 0 || t.originals[0].Text() != decoded {
		return decoded
	}
	next := t.originals[0]
	t.originals = t.originals[1:]
	return next.Piece()
}
