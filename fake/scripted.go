package fake

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"sync"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/run/callid"
)

// ErrScriptEnded is wrapped by the error of a model that has no reply left.
var ErrScriptEnded = errors.New("fake: the script has run out")

// Call returns a reply that calls one tool or output. args need not be JSON.
//
// An output is named after its Go type, or after its variant in a union, unless
// structout.WithName says otherwise. args is sent as it is, so if the model's profile
// has a dialect, write args in that dialect's form.
func Call(name, args string) chat.Response {
	return chat.Response{
		Message: chat.Message{Role: chat.RoleAssistant, ToolCalls: []chat.ToolCall{{Name: name, Args: args}}},
		Finish:  chat.FinishStop,
	}
}

// Text returns a reply of plain text.
func Text(text string) chat.Response {
	return chat.Response{Message: chat.Message{Role: chat.RoleAssistant, Text: text}, Finish: chat.FinishStop}
}

// ToolCallingModel plays a script, one reply for each request. It is safe for
// concurrent use.
//
// The same script works with every strategy: if a request asks for the output as text,
// a scripted call to that output is sent as text. A call with no ID gets a unique one.
// Everything else, including usage, is sent as scripted.
type ToolCallingModel struct {
	mu      sync.Mutex
	script  []chat.Response
	profile chat.Profile
	log     requestLog
	asked   int
	ids     callid.Set
	named   int // how many calls have been given an id
}

// NewToolCallingModel returns a model that gives these replies in order.
func NewToolCallingModel(replies ...chat.Response) *ToolCallingModel {
	m := &ToolCallingModel{ids: callid.Set{}}
	for _, reply := range replies {
		reply.Message = cloneMessage(reply.Message)
		maps.Copy(m.ids, callid.In(reply.Message))
		m.script = append(m.script, reply)
	}
	return m
}

// WithProfile sets what the model claims to offer, and returns m. The default
// is the zero Profile.
func (m *ToolCallingModel) WithProfile(p chat.Profile) *ToolCallingModel {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.profile = p
	return m
}

// Profile returns what the model claims to offer.
func (m *ToolCallingModel) Profile() chat.Profile {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.profile
}

// Name returns the first [chat.Response.Model] in the script, or "" if it has none.
func (m *ToolCallingModel) Name() string {
	for _, reply := range m.script {
		if reply.Model != "" {
			return reply.Model
		}
	}
	return ""
}

// Requests returns copies of the requests so far, oldest first.
func (m *ToolCallingModel) Requests() []chat.Request { return m.log.all() }

// Complete returns the next reply. After the last, its error wraps
// [ErrScriptEnded].
func (m *ToolCallingModel) Complete(ctx context.Context, req *chat.Request) (*chat.Response, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.log.admit(ctx, req); err != nil {
		return nil, err
	}
	m.asked++
	if m.asked > len(m.script) {
		return nil, scriptEnded(len(m.script), m.asked, req)
	}
	resp := m.script[m.asked-1]
	resp.Message = inModeOf(req, resp.Message)
	resp.Message.Role = chat.RoleAssistant
	if resp.Finish == "" {
		resp.Finish = chat.FinishStop
	}
	maps.Copy(m.ids, callid.In(req.Messages...))
	for i, call := range resp.Message.ToolCalls {
		if call.ID == "" {
			m.named++
			resp.Message.ToolCalls[i].ID = m.ids.New(m.named)
		}
	}
	return &resp, nil
}

// Stream sends the next reply a few bytes at a time.
func (m *ToolCallingModel) Stream(ctx context.Context, req *chat.Request) iter.Seq2[chat.Delta, error] {
	return streamReply(ctx, m, req, smallChunks)
}

// scriptEnded shows the last message, which is most often the re-prompt that
// the test did not expect.
func scriptEnded(replies, request int, req *chat.Request) error {
	err := fmt.Errorf("%w: request %d came after the last of %d replies", ErrScriptEnded, request, replies)
	if len(req.Messages) == 0 {
		return err
	}
	return fmt.Errorf("%w; its last message is %.500q", err, req.Messages[len(req.Messages)-1].Text)
}
