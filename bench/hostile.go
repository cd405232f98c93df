package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/structout/structout"
)

type target struct {
	Count int      `json:"count" validate:"max=100"`
	Tags  []string `json:"tags,omitempty"`
}

// hostile holds replies that are meant to be costly. Each is made from a count.
var hostile = []struct {
	name  string
	count int
	reply func(n int) string
}{
	{"1,000,000 `{`", 1e6, repeat("", "{", "")},
	{"1,000,000 `[`", 1e6, repeat("", "[", "")},
	{"200,000 fences", 2e5, repeat("", "```json\n", "")},
	{"200,000 think blocks", 2e5, repeat("", "<think>{</think>", "")},
	{"200,000 closing think tags", 2e5, repeat("", `{"count": "a</think>`+"\n", "")},
	{"200,000 candidates that fit", 2e5, repeat("", `{"count":1} `, `{"count":2}`)},
	{"200,000 candidates that do not", 2e5, repeat("", `{"count":[]} `, "")},
	{"200,000 broken candidates", 2e5, repeat("", `{"count":1 2} `, "")},
	{"200,000 errors", 2e5, repeat(`{"tags":[`, "1,", "1]}")},
	{"200,000 repairs", 2e5, repeat(`{tags:[`, "'a',/**/", "]}")},
	{"one key 200,000 times", 2e5, repeat(`{`, `"count":1,`, `"count":2}`)},
	{"the same after a long number", 2e5, func(n int) string {
		return `{"count":1.` + strings.Repeat("0", n) + strings.Repeat(`,"count":1`, n) + `,"count":2}`
	}},
	{"a number of 2,000,000 digits", 2e6, repeat(`{"count":`, "9", "}")},
	{"the same in quotes", 2e6, repeat(`{"count":"`, "9", `"}`)},
	{"100,000 times `1e1000000000`", 1e5, repeat("", `{"count":1e1000000000}`, "")},
}

func repeat(before, part, after string) func(int) string {
	return func(n int) string { return before + strings.Repeat(part, n) + after }
}

// hostileRows times each reply with its error text, and the same at a tenth of the size.
func hostileRows(s settings) ([][]string, error) {
	s.rounds = min(s.rounds, 3)
	typed, err := structout.Bind[target]()
	if err != nil {
		return nil, err
	}
	raw, err := bindRaw[target]()
	if err != nil {
		return nil, err
	}
	rows := [][]string{{"reply", "Go type: ms, MB allocated, time to that at a tenth", "raw schema", "error text, bytes"}}
	for _, h := range hostile {
		var text int
		large, small := h.reply(h.count), h.reply(h.count/10)
		jobs := []*job{refusal(typed, small, &text), refusal(raw, small, &text), refusal(typed, large, &text), refusal(raw, large, &text)}
		if err := s.measure(1, jobs...); err != nil {
			return nil, fmt.Errorf("%s: %w", h.name, err)
		}
		cell := func(small, large *job) string {
			return fmt.Sprintf("%s, %.0f, %s", figure(large.micros/1e3), large.bytes/1e6, times(large.micros/small.micros))
		}
		rows = append(rows, []string{h.name, cell(jobs[0], jobs[2]), cell(jobs[1], jobs[3]), fmt.Sprint(text)})
	}
	return rows, nil
}

func refusal[T any](b *structout.Binding[T], reply string, longest *int) *job {
	return &job{run: func() error {
		_, _, err := b.Inspect(reply)
		if err == nil {
			return errors.New("the reply was accepted")
		}
		*longest = max(*longest, len(err.Error()))
		return nil
	}}
}
