package main

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/structout/structout"
	"github.com/structout/structout/internal/progress/console"
)

// A reader that has got no further than the second line cannot have started on more.
func TestLongLinesAreCheckedOneAtATime(t *testing.T) {
	b, err := structout.BindSchema[json.RawMessage]([]byte(`{"type":"string"}`))
	if err != nil {
		t.Fatal(err)
	}
	line := `"` + strings.Repeat("a", maxInFlight) + "\"\n"
	synctest.Test(t, func(t *testing.T) {
		log := strings.NewReader(strings.Repeat(line, 4))
		values, stdout := io.Pipe()
		go func() {
			checker := logChecker{recordChecker: newRecordChecker(b, "", nil), maxLine: 2 * len(line)}
			stdout.CloseWithError(checker.run(log, stdout, console.New(io.Discard)))
		}()
		synctest.Wait()
		if read := int(log.Size()) - log.Len(); read >= 3*len(line) {
			t.Errorf("%d lines were read before the first was written", read/len(line))
		}
		if written, err := io.Copy(io.Discard, values); written != log.Size() || err != nil {
			t.Errorf("wrote %d of %d bytes: %v", written, log.Size(), err)
		}
	})
}

func TestFieldIsFoundAmongVeryManyOthers(t *testing.T) {
	log := `{"items":[` + strings.Repeat("0,", 5000) + `{"name":"Ana","age":3}]}`
	got := run(t, nil, "parse -s s.json --jsonl --field items.5000", log)
	expect(t, got, result{0, `{"name":"Ana","age":3}` + "\n", "1 reply: 1 clean, 0 repaired, 0 failed\n"})
}

func TestDocumentGivenAsALogIsNamed(t *testing.T) {
	const ana = `{"name":"Ana","age":3}`
	for _, log := range []string{"{\n" + ana[1:] + "\n", "```jsonl\n" + ana + "\n```\n"} {
		if got := run(t, nil, "parse -s s.json --jsonl", log); got.Code != 1 || !strings.HasPrefix(got.Stderr, "line 1: "+errNotALog.Error()) {
			t.Errorf("%q: got %+v", log, got)
		}
	}
}

func TestLogAsAnArray(t *testing.T) {
	const values = `{"name":"A","age":1}` + "\n" + `{"name":"B","age":2}` + "\n"
	for flags, items := range map[string][]string{
		"":          {`{"name":"A","age":1}`, `"{'name':'B','age':2}"`},
		"--field r": {`{"r":{"name":"A","age":1}}`, `{"r":"{'name':'B','age':2}"}`},
	} {
		want := result{0, values, "2 replies: 1 clean, 1 repaired, 0 failed\n"}
		for _, log := range []string{
			strings.Join(items, "\n"),
			"[" + strings.Join(items, ",") + "]",
			"\ufeff\r\n[" + strings.Join(items, ",\r\n") + "]\r\n",
			"[\n  " + strings.ReplaceAll(strings.Join(items, ",\n  "), `":`, "\":\n") + "\n]\n",
			"[" + strings.Join(items, ","+strings.Repeat(" ", 1<<20)) + "]",
		} {
			expect(t, run(t, nil, "parse -s s.json --jsonl "+flags, log), want)
		}
	}
}

func TestFaultsOfAnArrayAreNamed(t *testing.T) {
	const a = `{"name":"A","age":1}`
	for log, want := range map[string]result{
		"[" + a + `,{"age":1}]`:                            {Code: 1, Stderr: "item 2: 1 validation error"},
		"[" + a + ",\"\xff\"]":                             {Code: 1, Stderr: "item 2: the text is not UTF-8"},
		"[" + a + `,{"name":"B`:                            {Code: 2, Stderr: "cut off at item 2"},
		"[\n" + a:                                          {Code: 2, Stderr: "cut off at item 2"},
		"[\n" + a + ",{name}]":                             {Code: 2, Stderr: "from item 2 on: invalid character"},
		"[\n" + a + "]\n[" + a + "]":                       {Code: 2, Stderr: "more text follows"},
		"[" + a + `,"` + strings.Repeat("x", 2<<20) + `"]`: {Code: 2, Stderr: "raise --max-bytes"},
	} {
		got := run(t, nil, "parse -s s.json --jsonl --max-bytes 100", log)
		if got.Code != want.Code || got.Stdout != a+"\n" || !strings.Contains(got.Stderr, want.Stderr) {
			t.Errorf("%.60q: got %+v, want %+v", log, got, want)
		}
	}
}

func TestLinesThatStartWithABracketStayLines(t *testing.T) {
	const a = `{"name":"A","age":1}` + "\n"
	given := files{"list.json": `{"type":"array"}`}
	expect(t, run(t, given, "parse -s list.json --jsonl", "[1,2]\n"), result{0, "[1,2]\n", "1 reply: 1 clean, 0 repaired, 0 failed\n"})
	for _, first := range []string{"[Answer] " + a, `[{"name":"A","age":1}]` + "\n"} {
		expect(t, run(t, nil, "parse -s s.json --jsonl", first+a), result{0, a + a, "2 replies: 1 clean, 1 repaired, 0 failed\n"})
	}
}

func TestSummaryHoldsNoKeysOfMaps(t *testing.T) {
	given := files{"m.json": `{"properties":{"ages":{"additionalProperties":{"type":"integer"}}}}`}
	got := run(t, given, "parse -s m.json --jsonl", `{"ages":{"ana@example.com":"x","bo@example.com":"y"}}`)
	if _, summary, _ := strings.Cut(got.Stderr, "Fields that fail most:\n"); summary != "       1  ages.*\n" {
		t.Errorf("got %+v", got)
	}
}

func TestACommentInALogIsNamed(t *testing.T) {
	const log = `// exported today
# by hand
# Answer: {"name":"Ann"}
{"name":"Bo","age":4}
`
	got := run(t, nil, "parse -s s.json --jsonl", log)
	if got.Code != 1 || strings.Count(got.Stderr, errComment.Error()) != 2 || !strings.Contains(got.Stderr, "1 clean") {
		t.Errorf("got %+v", got)
	}
}
