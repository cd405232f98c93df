package reply_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/structout/structout/internal/reply"
)

// Readings share the memory of their trees, and a clean reply is scanned and parsed in one pass.
func TestRawReadingsStayAsTheyWere(t *testing.T) {
	b := bindRawTo[any](t, `{"type":"object","properties":{"id":{"type":"integer"},"tags":{"items":{"type":"string"}}}}`)
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	read := func(text string) []any {
		value, repairs, err := b.Inspect(text)
		return []any{value, repairs, err}
	}
	var kept [][]any
	var want []string
	for i := range 300 {
		text := fmt.Sprintf(`%s{%s:%d,"tags":["t%[3]d",%s]%s}`, pick("", "", "Here: "), pick(`"id"`, `"id"`, `"ID"`), i,
			pick(`"a\n"`, `"b"`, `1`, ``), pick("", "", `,"tag":["x"]`, `,"other":{"a":1}`, `,"tags":[]`))
		reply.WithoutFastPath(func() { want = append(want, fmt.Sprint(read(text))) })
		kept = append(kept, read(text))
	}
	for i, reading := range kept {
		if got := fmt.Sprint(reading); got != want[i] {
			t.Fatalf("got %s, want %s", got, want[i])
		}
	}
}
