package structouttest_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/eval"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/structouttest"
)

// reportOf runs a case for each letter: "." is exact, "a" and "b" have that field
// wrong, "2" has both wrong, and "!" fails.
func reportOf(t *testing.T, letters string) *eval.Report {
	t.Helper()
	return reportFrom(t, letterModel(), letters)
}

func letterModel() chat.Model {
	replies := map[string]string{".": `{"A":true,"B":true}`, "a": `{"A":false,"B":true}`, "b": `{"A":true,"B":false}`, "2": `{"A":false,"B":false}`, "!": "No."}
	return chat.ModelFunc(func(_ context.Context, req *chat.Request) (*chat.Response, error) {
		return new(fake.Text(replies[req.Messages[0].Text])), nil
	})
}

func reportFrom(t *testing.T, model chat.Model, letters string) *eval.Report {
	t.Helper()
	type Pair struct{ A, B bool }
	var cases []eval.Case[Pair]
	for _, letter := range letters {
		cases = append(cases, eval.Case[Pair]{Messages: chat.Prompt(string(letter)), Want: Pair{true, true}})
	}
	r, err := eval.Run(t.Context(), model, structout.NativeOutput[Pair]{}, cases)
	if r == nil {
		t.Fatal(err)
	}
	return r
}

func TestThresholds(t *testing.T) {
	r := reportOf(t, ".......aab")
	structouttest.AssertExact(t, r, 0.7)
	structouttest.AssertAccuracy(t, r, "A", 0.8)
	fails(t, func(t testing.TB) { structouttest.AssertExact(t, r, 0.71) }, "fewer than 71%", "7 of 10")
	fails(t, func(t testing.TB) { structouttest.AssertAccuracy(t, r, "A", 0.81) }, `"A" is below 81%`)
	fails(t, func(t testing.TB) { structouttest.AssertAccuracy(t, r, "C", 0) }, `no case has a field at "C"`)
	fails(t, func(t testing.TB) { structouttest.AssertExact(t, r, 70) }, "from 0 to 1")
	fails(t, func(t testing.TB) { structouttest.AssertExact(t, nil, 0) }, "no report")
	r.Unfinished = []string{"#11"}
	fails(t, func(t testing.TB) { structouttest.AssertExact(t, r, 0) }, "unfinished")
}

func TestAssertNoWorse(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.json")
	against := func(letters string) func(testing.TB) {
		r := reportOf(t, letters)
		return func(t testing.TB) { structouttest.AssertNoWorse(t, path, r) }
	}
	const stored = "..........aaaaaaaaaa"
	t.Setenv("STRUCTOUT_UPDATE", "")
	fails(t, against(stored), "STRUCTOUT_UPDATE=1")

	t.Setenv("STRUCTOUT_UPDATE", "1")
	fails(t, against(strings.Repeat("!", 20)), "no run gave a value")
	fails(t, against("....."), "at least 6")
	if _, err := os.Stat(path); err == nil {
		t.Error("a report was stored that nothing can be worse than")
	}
	against("......")(t)
	against(stored)(t)

	t.Setenv("STRUCTOUT_UPDATE", "")
	against(stored)(t)
	against("bb........aaaaaaaaaa")(t)
	against("....................")(t)
	fails(t, against("bbbbbbb...aaaaaaaaaa"), "is worse than", `broken: "#1"`)
	fails(t, against("..........2222222222"), `at ["B"]`)
	fails(t, against(stored+"."), `only after has "#21"`)
}

func TestAnEvalOnARecordingThatLacksACase(t *testing.T) {
	path := filepath.Join(t.TempDir(), "recording.json")
	live := func() chat.Model { return chat.WithName(letterModel(), "letters") }
	test := func(letters string) func(testing.TB) {
		return func(tb testing.TB) {
			structouttest.AssertExact(tb, reportFrom(t, structouttest.Recorded(tb, path, live), letters), 0.5)
		}
	}
	passes := func(record, letters string) {
		t.Setenv("STRUCTOUT_RECORD", record)
		if failure := failureOf(test(letters)); failure != "" {
			t.Errorf("%q with STRUCTOUT_RECORD=%s: %s", letters, record, failure)
		}
	}
	passes("missing", "...a")
	passes("", "...a")
	fails(t, test("...ab"), "unfinished", "STRUCTOUT_RECORD=missing")
	passes("missing", "...ab")
	passes("", "...ab")
}
