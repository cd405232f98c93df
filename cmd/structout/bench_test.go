package main

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// BenchmarkLog reports the time for each line of a log.
func BenchmarkLog(b *testing.B) {
	const lines = 20_000
	const reply = `{"name": "Ada Lovelace", "age": 36, "city": "Tromsø", "tags": ["alpha", "beta", "gamma"]}`
	response := `{"custom_id": "r1", "prompt": "` + strings.Repeat("Some text. ", 70) +
		`", "choices": [{"message": {"role": "assistant", "content": ` + strconv.Quote(reply) + `}, "finish_reason": "stop"}]}`
	for _, c := range []struct{ name, line, flags string }{
		{"clean", reply, ""},
		{"fenced", strconv.Quote("Here it is:\n```json\n" + reply + "\n```"), ""},
		{"responses", response, "--field choices.0.message.content --keep custom_id"},
	} {
		b.Run(c.name, func(b *testing.B) {
			dir := b.TempDir()
			schema, log := filepath.Join(dir, "s.json"), filepath.Join(dir, "log.jsonl")
			for path, text := range map[string]string{schema: person, log: strings.Repeat(c.line+"\n", lines)} {
				if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
					b.Fatal(err)
				}
			}
			for b.Loop() {
				root := newRoot()
				root.SetArgs(append([]string{"parse", "--schema", schema, "--jsonl", log}, strings.Fields(c.flags)...))
				root.SetOut(io.Discard)
				root.SetErr(io.Discard)
				if err := root.Execute(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*lines), "ns/line")
		})
	}
}
