package bedrock

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
)

const (
	user      = types.ConversationRoleUser
	assistant = types.ConversationRoleAssistant
	// placeholder is sent where Converse requires text and the conversation has none.
	placeholder = "(empty)"
)

// conversation builds messages that Converse accepts: they start with the
// user's, alternate, and hold no blank text.
type conversation struct {
	vendor string
	traits traits
	// callsAsText writes earlier calls and their results as text. Converse refuses
	// their blocks in a request with no tools.
	callsAsText bool
	// noReasoning leaves out earlier reasoning. It is set when the request's tools
	// are not sent, since Claude's signatures cover them.
	noReasoning bool

	messages  []types.Message
	documents documentNames
	// hasCitations says that a document has citations enabled.
	hasCitations bool
	// firstMessageEnd is the last block of the first turn, if that is the user's.
	firstMessageEnd types.ContentBlock
}

func (c *conversation) build(turns []adapter.Turn) ([]types.Message, error) {
	for i, turn := range turns {
		if turn.Role == chat.RoleAssistant {
			c.addAssistant(turn)
		} else if err := c.addUser(turn.Message); err != nil {
			return nil, err
		}
		if i == 0 && len(c.messages) == 1 {
			c.firstMessageEnd = c.messages[0].Content[len(c.messages[0].Content)-1]
		}
	}
	if len(c.messages) == 0 {
		return nil, errors.New("the request needs a user message that is not empty")
	}
	return c.messages, nil
}

// add appends blocks to the last message if that has the same role, and otherwise
// starts a new message.
func (c *conversation) add(role types.ConversationRole, blocks ...types.ContentBlock) {
	switch last := len(c.messages) - 1; {
	case len(blocks) == 0:
	case last >= 0 && c.messages[last].Role == role:
		c.messages[last].Content = append(c.messages[last].Content, blocks...)
	default:
		c.messages = append(c.messages, types.Message{Role: role, Content: blocks})
	}
}

func (c *conversation) addUser(m chat.Message) error {
	var blocks []types.ContentBlock
	for _, file := range m.Files {
		block, err := c.fileBlock(file)
		if err != nil {
			return err
		}
		blocks = append(blocks, block)
	}
	hasDocument := slices.ContainsFunc(blocks, isBlock[*types.ContentBlockMemberDocument])
	if hasDocument || !adapter.Blank(m.Text) { // a document needs text beside it
		blocks = append(blocks, textBlock(orPlaceholder(m.Text)))
	}
	if len(blocks) > 0 && c.needsSeparator(m, blocks) {
		c.add(assistant, textBlock(placeholder))
	}
	c.add(user, blocks...)
	return nil
}

// needsSeparator reports whether the user message m, which has these blocks, cannot
// be joined to the user message before it, so that an assistant turn must go between
// them.
func (c *conversation) needsSeparator(m chat.Message, blocks []types.ContentBlock) bool {
	if len(c.messages) == 0 {
		return false
	}
	last := c.messages[len(c.messages)-1]
	if len(m.Files) > 0 && last.Role == user && hasTooManyFiles(slices.Concat(last.Content, blocks)) {
		return true
	}
	hasDocument := slices.ContainsFunc(blocks, isBlock[*types.ContentBlockMemberDocument])
	if isBlock[*types.ContentBlockMemberToolResult](last.Content[0]) && (hasDocument || !c.traits.textBesideResults) {
		return true
	}
	// A run does not keep an empty reply, so its re-prompt follows a user message. Joining
	// the two would change a message that was sent already.
	return m.IsError && last.Role == user
}

func (c *conversation) addAssistant(turn adapter.Turn) {
	if len(c.messages) == 0 {
		c.add(user, textBlock(placeholder))
	}
	var blocks []types.ContentBlock
	for _, b := range adapter.Replay(turn.Message, adapter.Saved(turn.Message, stateKey), describeBlock) {
		switch {
		case b.Kind == adapter.Call:
			blocks = append(blocks, c.callBlock(b.Call))
		case b.Kind == adapter.Text && !adapter.Blank(b.Text):
			blocks = append(blocks, textBlock(b.Text))
		case b.Kind == adapter.Reasoning && !c.noReasoning:
			if block, ok := reasoningBlock(b.Saved, c.vendor); ok {
				blocks = append(blocks, block)
			}
		}
	}
	if len(blocks) == 0 {
		// Leaving the turn out would join the next message to one already sent.
		blocks = append(blocks, textBlock(placeholder))
	}
	c.add(assistant, blocks...)
	for i, answer := range turn.Answers {
		c.add(user, c.resultBlock(turn.ToolCalls[i], answer))
	}
}

func (c *conversation) callBlock(call chat.ToolCall) types.ContentBlock {
	if c.callsAsText {
		return textBlock(fmt.Sprintf("Called %s with %s", call.Name, call.Args))
	}
	return &types.ContentBlockMemberToolUse{Value: types.ToolUseBlock{ToolUseId: &call.ID, Name: &call.Name, Input: newRawDocument([]byte(call.Args))}}
}

func (c *conversation) resultBlock(call chat.ToolCall, answer chat.Message) types.ContentBlock {
	text := orPlaceholder(answer.Text)
	result := types.ToolResultBlock{ToolUseId: &call.ID}
	if answer.IsError && (c.callsAsText || !c.traits.resultStatus) {
		text = "Error: " + strings.TrimPrefix(text, "Error: ")
	} else if answer.IsError {
		result.Status = types.ToolResultStatusError
	}
	if c.callsAsText {
		return textBlock(fmt.Sprintf("Result of %s: %s", call.Name, text))
	}
	result.Content = []types.ToolResultContentBlock{&types.ToolResultContentBlockMemberText{Value: text}}
	return &types.ContentBlockMemberToolResult{Value: result}
}

func textBlock(text string) types.ContentBlock { return &types.ContentBlockMemberText{Value: text} }

func orPlaceholder(text string) string {
	if adapter.Blank(text) {
		return placeholder
	}
	return text
}

func isBlock[T types.ContentBlock](block types.ContentBlock) bool {
	_, ok := block.(T)
	return ok
}
