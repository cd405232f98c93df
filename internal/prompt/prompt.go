// Package prompt asks for a schema in a request's instructions, for a model
// that has no better way to take one.
package prompt

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/syntax"
)

// The words around the schema are pydantic-ai's.
const (
	opening = "Always respond with a JSON object that's compatible with this schema:\n\n"
	closing = "\n\nDon't include any text or Markdown fencing before or after."
)

// The names of the answers that give no value.
const (
	DeclineName = "decline_to_answer"
	AbsentName  = "no_answer"
)

// MoveFormat takes the format out of req and puts it after the instructions,
// with its name as the schema's title.
func MoveFormat(req *chat.Request) {
	format := req.Format
	doc := syntax.Tree(string(format.Schema))
	if format.Description != "" {
		putFirst(doc, "description", format.Description)
	}
	putFirst(doc, "title", format.Name)
	if req.Instructions != "" {
		req.Instructions += "\n\n"
	}
	req.Instructions += opening + doc.JSON() + closing
	req.Format = nil
}

func putFirst(doc *syntax.Value, key, text string) {
	doc.Delete(key)
	doc.Members = slices.Insert(doc.Members, 0, syntax.Member{Key: key, Value: syntax.NewString(text)})
}

// FormatOf returns what the text of a reply to req must fit: its Format, or
// the one that [MoveFormat] put in its instructions. It is nil for neither.
func FormatOf(req *chat.Request) *chat.Format {
	if req.Format != nil {
		return req.Format
	}
	_, rest, opened := strings.Cut(req.Instructions, opening)
	text, _, closed := strings.Cut(rest, closing)
	var head struct{ Title, Description string }
	if !opened || !closed || json.Unmarshal([]byte(text), &head) != nil {
		return nil
	}
	return &chat.Format{Name: head.Title, Description: head.Description, Schema: json.RawMessage(text)}
}
