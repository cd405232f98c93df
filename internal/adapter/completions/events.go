package completions

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"math"
	"strings"

	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/text/jsontree"
)

// An event is a server-sent event that holds JSON, or the marker [DONE].
type event struct {
	name string
	data adapter.JSON
	done bool
}

// events reads a stream. A data line that is whole JSON is an event at once,
// since some servers leave out the blank line after it. An event's data is valid
// only until the next event.
func events(body io.Reader, reply *adapter.Reply) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		parser := jsontree.NewParser()
		defer parser.Release()
		lines := bufio.NewScanner(body)
		lines.Buffer(nil, math.MaxInt) // the body has a limit
		var name string
		var pending []string // the data of an event of several lines
		pendingSize := 0
		for more := true; more; {
			more = lines.Scan()
			if !more && lines.Err() != nil {
				yield(event{}, lines.Err())
				return
			}
			line := strings.TrimSpace(lines.Text())
			field, value, _ := strings.Cut(line, ":")
			value = strings.TrimSpace(value)
			inBareObject := len(pending) > 0 && pending[0] == "{"
			switch {
			case field == "event":
				name = value
				continue
			case field == "error": // older llama.cpp
				name = field
			case line == "" && len(pending) > 0:
				value = strings.Join(pending, "\n")
			case strings.HasPrefix(line, "{") || (inBareObject && field != "data"):
				value = line // an error, written as if no stream had begun
			case line == "":
				name = ""
				continue
			case field != "data" || value == "" || name == "ping":
				continue
			}
			if line != "" && len(pending) > 0 {
				pendingSize += len(line)
				if err := reply.CheckEvent(pendingSize); err != nil {
					yield(event{}, err)
					return
				}
				pending = append(pending, value)
				continue
			}
			e, err := parseEvent(parser, name, value)
			if err != nil && line != "" {
				pending, pendingSize = append(pending, value), len(line)
				continue
			}
			name, pending = "", nil
			if !yield(e, err) || err != nil {
				return
			}
		}
	}
}

func parseEvent(parser *jsontree.Parser, name, text string) (event, error) {
	if text == "[DONE]" {
		return event{done: true}, nil
	}
	data, err := adapter.ParseWith(parser, text)
	if err != nil {
		return event{}, fmt.Errorf("the event %q is not JSON: %w", adapter.Excerpt(text, 80), err)
	}
	return event{name: name, data: data}, nil
}
