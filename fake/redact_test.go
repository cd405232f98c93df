package fake_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
)

// parrot answers with the prompt in a JSON string.
type parrot struct{ name string }

func (p parrot) Name() string { return p.name }

func (parrot) Complete(_ context.Context, req *chat.Request) (*chat.Response, error) {
	args, err := json.Marshal(map[string]string{"text": req.Messages[0].Text})
	return new(fake.Call("Echo", string(args))), err
}

type Echo struct {
	Text string `json:"text"`
}

func echo(ctx context.Context, m chat.Model, prompt string, opts ...structout.RunOption) (string, error) {
	res, err := structout.Generate(ctx, m, structout.ToolOutput[Echo]{}, chat.Prompt(prompt), opts...)
	return res.Value.Text, err
}

func wantEchoes(t *testing.T, prompts ...string) func(chat.Model) {
	return func(m chat.Model) {
		t.Helper()
		for _, prompt := range prompts {
			for _, opts := range [][]structout.RunOption{nil, {structout.StopEarly()}} {
				if got, err := echo(t.Context(), m, prompt, opts...); err != nil || got != strings.ToValidUTF8(prompt, "\uFFFD") {
					t.Errorf("%s gave %q, %v", prompt, got, err)
				}
			}
		}
	}
}

func TestEachPromptGetsItsOwnReply(t *testing.T) {
	const escaped = `hush"and<more>/0123`
	t.Setenv("AWS_BEARER_TOKEN_BEDROCK", escaped)
	for _, format := range []string{
		"https://jira.example/browse?key=PROJ-%d", "https://shop.example/?sort_key=price%d", "https://news.example/sk-hynix-reports-record-profit-%d",
		"Use sk-proj-hush0hush1hush2hush3hush%d.", "postgres://app:hush-%d@db/x", escaped + " %d", "Troms\xf8 %d",
	} {
		first, second := fmt.Sprintf(format, 1), fmt.Sprintf(format, 2)
		path, saved := record(t, parrot{}, wantEchoes(t, first, second))
		if strings.Contains(saved, "hush") || strings.Contains(saved, "REDACTED") != strings.Contains(format, "hush") {
			t.Errorf("%s was saved as %s", format, saved)
		}
		m := replay(t, path)
		if got, err := echo(t.Context(), m, fmt.Sprintf(format, 3)); !errors.Is(err, fake.ErrNotRecorded) || strings.Contains(err.Error(), "hush") {
			t.Errorf("a prompt that was never recorded gave %q, %v", got, err)
		}
		wantEchoes(t, second, first)(m)
		if calls := addMissing(t, path, parrot{}, wantEchoes(t, second, first)); calls != 0 || readFile(t, path) != saved {
			t.Errorf("%s: adding nothing took %d calls, and gave %s", format, calls, readFile(t, path))
		}
	}
}

// The file is never written again: it stands for those that users have kept. It was
// recorded with ACME_API_KEY set to keyAtRecording.
const (
	format3        = "testdata/version3.json"
	keyAtRecording = "hush-of-no-known-shape"
)

func TestReplayReadsVersion3InAnyEnvironment(t *testing.T) {
	for _, c := range []struct{ inEnvironment, inPrompt string }{
		{keyAtRecording, keyAtRecording}, {"", keyAtRecording}, {"the-dummy-of-ci", keyAtRecording}, {"the-dummy-of-ci", "the-dummy-of-ci"},
	} {
		t.Setenv("ACME_API_KEY", c.inEnvironment)
		m := replay(t, format3)
		if _, err := echo(t.Context(), m, "Log in with hush-of-an-other-shape."); !errors.Is(err, fake.ErrNotRecorded) || m.Name() != "small" {
			t.Errorf("%+v: another key gave %v from %q", c, err, m.Name())
		}
		use := wantEchoes(t, "Log in with "+c.inPrompt+".")
		use(m)
		path := tempFile(t, readFile(t, format3))
		if calls := addMissing(t, path, parrot{"small"}, use); calls != 0 || strings.Contains(readFile(t, path), c.inPrompt) {
			t.Errorf("%+v: %d calls gave %s", c, calls, readFile(t, path))
		}
	}
}

func TestMaskedRequestsOfFormat2StillReplay(t *testing.T) {
	t.Setenv("ACME_API_KEY", "of-no-known-shape")
	t.Setenv("AWS_BEARER_TOKEN_BEDROCK", "hush-that-was-kept")
	path := tempFile(t, `{"version":2,"profile":{},"exchanges":[
		{"request":{"messages":[{"role":"user","text":"/?sort_key=REDACTED REDACTED"}]},"authored":{},"response":{"message":{"role":"assistant","text":"old"}}},
		{"request":{"messages":[{"role":"user","text":"hush-that-was-kept"}]},"authored":{},"response":{"message":{"role":"assistant","text":"hush-that-was-kept"}}}]}`)
	use := func(m chat.Model) {
		for prompt, want := range map[string]string{"/?sort_key=price of-no-known-shape": "old", "hush-that-was-kept": "hush-that-was-kept"} {
			if resp, err := m.Complete(t.Context(), &chat.Request{Messages: chat.Prompt(prompt)}); err != nil || resp.Message.Text != want {
				t.Errorf("%s gave %v, %v", prompt, resp, err)
			}
		}
	}
	use(replay(t, path))
	if calls := addMissing(t, path, parrot{"small"}, use); calls != 0 || strings.Contains(readFile(t, path), "hush") {
		t.Errorf("%d calls gave %s", calls, readFile(t, path))
	}
	use(replay(t, path))
}

func TestRecordMissingRefusesAnotherModel(t *testing.T) {
	for _, c := range []struct{ recorded, now, want string }{
		{"small", "large", `replies of the model "small", and this is the model "large"; give each model a file`},
		{"small", "", "this is a model with no name"},
		{"", "large", "replies of a model with no name"},
	} {
		path, _ := record(t, parrot{c.recorded}, wantEchoes(t, "Hello."))
		if _, err := fake.RecordMissing(path, parrot{c.now}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

// recordStream records a reply of size bytes that comes four at a time.
func recordStream(tb testing.TB, size int) func() {
	m := streaming{err: errors.New("reset")}
	for range size / 4 {
		m.deltas = append(m.deltas, chat.Delta{Text: "word"})
	}
	path := filepath.Join(tb.TempDir(), "stream.json")
	return func() {
		recorder := fake.Record(m)
		_, _, _ = drain(recorder.Stream(tb.Context(), &chat.Request{Messages: question}))
		if err := recorder.Save(path); err != nil {
			tb.Fatal(err)
		}
	}
}

// replayCases replays a recording of that many cases, with one text in its file replaced by another.
func replayCases(tb testing.TB, cases int, before, after string, want error) func() {
	askAll := func(m chat.Model, want error) {
		for i := range cases {
			if _, err := echo(tb.Context(), m, fmt.Sprint("Repeat this.\nCase ", i)); !errors.Is(err, want) {
				tb.Fatalf("case %d gave %v", i, err)
			}
		}
	}
	recorder, path := fake.Record(parrot{}), filepath.Join(tb.TempDir(), "cases.json")
	askAll(recorder, nil)
	saveErr := recorder.Save(path)
	data, readErr := os.ReadFile(path)
	if err := errors.Join(saveErr, readErr, os.WriteFile(path, []byte(strings.ReplaceAll(string(data), before, after)), 0o600)); err != nil {
		tb.Fatal(err)
	}
	return func() {
		m, err := fake.Replay(path)
		if err != nil {
			tb.Fatal(err)
		}
		askAll(m, want)
	}
}

var workloads = []struct {
	name    string
	size    int
	prepare func(testing.TB, int) func()
}{
	{"stream", 200_000, recordStream},
	{"fresh", 1500, func(tb testing.TB, n int) func() { return replayCases(tb, n, "", "", nil) }},
	{"corrected", 1500, func(tb testing.TB, n int) func() {
		return replayCases(tb, n, `"type": "string"`, `"type": ["string"]`, nil)
	}},
	{"stale", 1500, func(tb testing.TB, n int) func() { return replayCases(tb, n, "Repeat", "Say", fake.ErrNotRecorded) }},
}

func TestRecordingAndReplayAllocateLinearly(t *testing.T) {
	allocated := func(work func()) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		work()
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	for _, w := range workloads {
		if small, large := allocated(w.prepare(t, w.size/50)), allocated(w.prepare(t, w.size/5)); large > 20*small {
			t.Errorf("%s: %d bytes, and %d at ten times the size", w.name, small, large)
		}
	}
}

func BenchmarkRecording(b *testing.B) {
	for _, w := range workloads {
		for _, size := range []int{w.size, 10 * w.size} {
			b.Run(fmt.Sprint(w.name, "/", size), func(b *testing.B) {
				work := w.prepare(b, size)
				b.ReportAllocs()
				for b.Loop() {
					work()
				}
			})
		}
	}
}
