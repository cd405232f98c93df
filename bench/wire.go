package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/test/payload"
	"github.com/structout/structout/openaiwire"
)

// A completion is what a small client reads of a response, or of an event of a stream.
type completion struct {
	ID, Model string
	Choices   []struct {
		Delta, Message struct{ Role, Content string }
		FinishReason   string `json:"finish_reason"`
	}
	Usage *struct {
		PromptTokens     int `json:"prompt_tokens"`
		CompletionTokens int `json:"completion_tokens"`
	}
}

// completionBody returns a body as OpenAI writes it. field is "message" or "delta", and
// finish and usage are JSON.
func completionBody(field, content, finish, usage string) []byte {
	quoted, _ := json.Marshal(content) // it cannot fail for a string
	return fmt.Appendf(nil, `{"id":"chatcmpl-0123456789abcdefghijklmnopqrs","object":"chat.completion.chunk","created":1741570283,`+
		`"model":"gpt-4o-2024-08-06","service_tier":"default","system_fingerprint":"fp_0123456789",`+
		`"choices":[{"index":0,%q:{"content":%s},"logprobs":null,"finish_reason":%s}],"usage":%s}`, field, quoted, finish, usage)
}

// wireRows shows how many times as fast as encoding/json openaiwire reads a body.
func wireRows(s settings) ([][]string, error) {
	const usage = `{"prompt_tokens":190,"completion_tokens":100,"total_tokens":290,"prompt_tokens_details":{"cached_tokens":0}}`
	rows := [][]string{{"body", "times as fast"}}
	add := func(name, text string, bodies [][]byte, decode func() (*chat.Response, error)) error {
		ours := &job{run: func() error {
			resp, err := decode()
			if err == nil && resp.Message.Text != text {
				err = errors.New("the response has another text")
			}
			return err
		}}
		peer := &job{run: func() (err error) {
			for i := 0; i < len(bodies) && err == nil; i++ {
				err = json.Unmarshal(bodies[i], new(completion))
			}
			return err
		}}
		err := s.measure(1, ours, peer)
		rows = append(rows, []string{name, s.ratio(peer, ours)})
		return err
	}
	for _, c := range [][2]string{{"147 B", payload.SmallJSON}, {"2 KB", payload.InvoiceJSON}, {"100 KB", payload.EntitiesJSON}} {
		body := completionBody("message", c[1], `"stop"`, usage)
		decode := func() (*chat.Response, error) { return openaiwire.DecodeResponse(http.StatusOK, body) }
		if err := add("response, "+c[0], c[1], [][]byte{body}, decode); err != nil {
			return nil, err
		}
	}
	var events [][]byte
	for token := range slices.Chunk([]rune(payload.InvoiceJSON), 4) {
		events = append(events, completionBody("delta", string(token), "null", "null"))
	}
	events = append(events, completionBody("delta", "", `"stop"`, usage))
	stream := fmt.Appendf(nil, "data: %s\n\ndata: [DONE]\n\n", bytes.Join(events, []byte("\n\ndata: ")))
	err := add(fmt.Sprintf("stream, %d events", len(events)), payload.InvoiceJSON, events, func() (resp *chat.Response, _ error) {
		for delta, err := range openaiwire.DecodeStream(http.StatusOK, bytes.NewReader(stream)) {
			if err != nil {
				return nil, err
			}
			resp = delta.Response
		}
		return resp, nil
	})
	return rows, err
}
