package fake

import (
	"maps"
	"slices"

	"github.com/structout/structout/chat"
)

// cloneRequest returns a copy that shares no memory with req.
func cloneRequest(req chat.Request) chat.Request {
	req.Messages = slices.Clone(req.Messages)
	for i, message := range req.Messages {
		req.Messages[i] = cloneMessage(message)
	}
	req.Tools = slices.Clone(req.Tools)
	for i, tool := range req.Tools {
		req.Tools[i].Schema = slices.Clone(tool.Schema)
	}
	if req.Format != nil {
		req.Format = new(*req.Format)
		req.Format.Schema = slices.Clone(req.Format.Schema)
	}
	if req.Temperature != nil {
		req.Temperature = new(*req.Temperature)
	}
	return req
}

func cloneMessage(message chat.Message) chat.Message {
	message.ToolCalls = slices.Clone(message.ToolCalls)
	message.Files = slices.Clone(message.Files)
	for i, file := range message.Files {
		message.Files[i].Data = slices.Clone(file.Data)
	}
	message.State = maps.Clone(message.State)
	for key, state := range message.State {
		message.State[key] = slices.Clone(state)
	}
	return message
}
