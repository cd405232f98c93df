package fake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake/internal/sample"
)

// ErrUnsatisfied is wrapped by the error of a [SchemaModel] that found no valid
// answer. The error names the rule and its place.
var ErrUnsatisfied = errors.New("fake: no valid answer")

// SchemaModel needs no script: it makes up an answer that fits the schema in
// the request, as a tool call or as text, whichever is asked for. It never
// declines. It is safe for concurrent use.
//
// An answer depends on the seed, on what the request offers, and on how many
// replies the conversation has, so a re-prompt gets another value. What a
// schema does not show, such as a Validate method, is met only by chance.
//
// It meets bounds, enums, formats, common patterns, unions, recursion, and the rules
// that a dialect moved into a description. It does not know rules across fields,
// rules of your own, or rare ones such as eth_addr: use a script for those. It never
// leaves an optional output out. A seed gives the same answers only within one
// release of structout.
type SchemaModel struct {
	seed uint64
	log  requestLog

	mu         sync.Mutex
	profile    chat.Profile
	callsTools bool
	toolNames  []string
}

// NewSchemaModel returns a model whose answers follow from seed.
func NewSchemaModel(seed uint64) *SchemaModel { return &SchemaModel{seed: seed} }

// WithProfile sets what the model claims to offer, and returns m. The default
// is the zero Profile.
func (m *SchemaModel) WithProfile(p chat.Profile) *SchemaModel {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.profile = p
	return m
}

// WithToolCalls makes the model call these tools before it answers, one in each
// reply and with made-up arguments, and returns m. With no names, it calls
// every ordinary tool that it is offered.
func (m *SchemaModel) WithToolCalls(names ...string) *SchemaModel {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.callsTools, m.toolNames = true, slices.Clone(names)
	return m
}

// Profile returns what the model claims to offer.
func (m *SchemaModel) Profile() chat.Profile {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.profile
}

// Requests returns copies of the requests so far, oldest first.
func (m *SchemaModel) Requests() []chat.Request { return m.log.all() }

// Complete returns a made-up reply, checked against its schema. A request with
// no schema gets a sentence.
func (m *SchemaModel) Complete(ctx context.Context, req *chat.Request) (*chat.Response, error) {
	if err := m.log.admit(ctx, req); err != nil {
		return nil, err
	}
	targets, err := m.nextOffers(m.log.withOutputFormat(req))
	if err != nil {
		return nil, err
	}
	if len(targets) == 0 {
		return new(Text("This is a made-up reply.")), nil
	}
	var turn uint64
	for _, message := range req.Messages {
		if message.Role == chat.RoleAssistant {
			turn++
		}
	}
	random := rand.New(rand.NewPCG(m.seed, turn))
	var failure error
	for _, i := range random.Perm(len(targets)) {
		resp, err := targets[i].fill(random)
		if err == nil {
			return withFreshIDs(req, resp), nil
		}
		failure = cmp.Or(failure, fmt.Errorf("%w for %s: %w", ErrUnsatisfied, targets[i].Name, err))
	}
	return nil, failure
}

// Stream sends a made-up reply a few bytes at a time.
func (m *SchemaModel) Stream(ctx context.Context, req *chat.Request) iter.Seq2[chat.Delta, error] {
	return streamReply(ctx, m, req, smallChunks)
}

// nextOffers returns the tool that is due, or else the outputs.
func (m *SchemaModel) nextOffers(req *chat.Request) ([]offer, error) {
	outputs, tools := offersOf(req)
	m.mu.Lock()
	names := m.toolNames
	if m.callsTools && len(names) == 0 {
		names = nil
		for _, tool := range tools {
			names = append(names, tool.Name)
		}
	}
	m.mu.Unlock()
	made := callsSincePrompt(req.Messages)
	for _, name := range names {
		made[name]--
		if made[name] >= 0 {
			continue
		}
		i := slices.IndexFunc(tools, func(t offer) bool { return t.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("fake: WithToolCalls names %q, but the request offers no such tool", name)
		}
		return tools[i : i+1], nil
	}
	return outputs, nil
}

// callsSincePrompt counts the calls to each tool since the user last spoke.
func callsSincePrompt(messages []chat.Message) map[string]int {
	made := map[string]int{}
	for _, message := range messages {
		if message.Role == chat.RoleUser && !message.IsError {
			clear(made)
		}
		for _, call := range message.ToolCalls {
			made[call.Name]++
		}
	}
	return made
}

// fill makes up a reply for t. It first tries to meet the rules that descriptions
// state. Outside a dialect those are the user's own prose, so if that fails it ignores
// them.
func (t offer) fill(random *rand.Rand) (chat.Response, error) {
	text, err := t.makeUp(true, random)
	if _, unmet := errors.AsType[*sample.UnmetError](err); err != nil && (!t.Strict || !unmet) {
		text, err = t.makeUp(false, random)
	}
	if t.asText {
		return Text(text), err
	}
	return Call(t.Name, text), err
}

func (t offer) makeUp(byWords bool, random *rand.Rand) (string, error) {
	s, err := t.compile(byWords)
	if err != nil {
		return "", err
	}
	v, err := s.Make(random)
	if err != nil {
		return "", err
	}
	return v.JSON(), nil
}
