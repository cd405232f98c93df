package structouttest_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/internal/test/oracle"
	"github.com/structout/structout/schema"
	"github.com/structout/structout/strategies"
	"github.com/structout/structout/structouttest"
)

// recordingTB keeps the failures of a test in place of reporting them.
type recordingTB struct {
	testing.TB
	failures []string
	cleanups []func()
}

func (r *recordingTB) Helper()             {}
func (r *recordingTB) Logf(string, ...any) {}
func (r *recordingTB) Failed() bool        { return r.failures != nil }
func (r *recordingTB) Skipped() bool       { return false }
func (r *recordingTB) Cleanup(f func())    { r.cleanups = append(r.cleanups, f) }

func (r *recordingTB) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func (r *recordingTB) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	runtime.Goexit()
}

// failureOf returns what test reports.
func failureOf(test func(testing.TB)) string {
	r := &recordingTB{}
	var wg sync.WaitGroup
	wg.Go(func() { test(r) })
	wg.Wait()
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	return strings.Join(r.failures, "\n")
}

func fails(t *testing.T, test func(testing.TB), saying ...string) {
	t.Helper()
	got := failureOf(test)
	for _, want := range saying {
		if !strings.Contains(got, want) {
			t.Errorf("the failure does not say %q:\n%s", want, got)
		}
	}
}

type Weather struct {
	City  string  `json:"city" jsonschema:"description=City name in English"`
	TempC float64 `json:"temp_c" validate:"gte=-90,lte=60"`
}

const (
	tooHot = `{"temp_c":99}`
	mild   = `{"city":"Oslo","temp_c":11.5}`
)

func run(t *testing.T, answers ...string) (*fake.ToolCallingModel, *structout.Result[Weather], error) {
	var script []chat.Response
	for _, args := range answers {
		script = append(script, fake.Call("Weather", args))
	}
	model := fake.NewToolCallingModel(script...)
	res, err := structout.Generate(t.Context(), model, structout.ToolOutput[Weather]{}, chat.Prompt("Weather in the capital?"),
		structout.MaxReprompts(1), structout.WithRequest(chat.Request{Instructions: "Be brief."}))
	return model, res, err
}

func TestAssertValue(t *testing.T) {
	_, res, err := run(t, tooHot, mild)
	structouttest.AssertValue(t, res, err, Weather{"Oslo", 11.5})
	structouttest.AssertValue(t, res, err, Weather{"Oslo", 11}, cmpopts.EquateApprox(0, 1))
	fails(t, func(t testing.TB) { structouttest.AssertValue(t, res, err, Weather{"Bergen", 11.5}) },
		"the value differs (-want +got)", `"Bergen"`, "assistant calls Weather [call_2]:\n    "+mild)

	_, res, err = run(t, tooHot, tooHot)
	fails(t, func(t testing.TB) { structouttest.AssertValue(t, res, err, Weather{}) }, "the run gave no value: Exceeded maximum", "the conversation:")
	fails(t, func(t testing.TB) { structouttest.AssertValue(t, &structout.Result[int]{Absent: true}, nil, 0) }, "left the output out")
	fails(t, func(t testing.TB) { structouttest.AssertValue(t, nil, nil, 0) }, "there is no result")
}

func TestAssertErrors(t *testing.T) {
	_, res, err := run(t, tooHot, "[]")
	structouttest.AssertErrors(t, res.Attempts[0].Err, "temp_c: less_than_equal", "city: missing")
	structouttest.AssertErrors(t, err, "model_type")
	structouttest.AssertErrors(t, nil)

	err = res.Attempts[0].Err
	fails(t, func(t testing.TB) { structouttest.AssertErrors(t, err, "city: missing", "temp_c: missing") },
		"(-want +got):\n  city: missing\n- temp_c: missing\n+ temp_c: less_than_equal\n", "less than or equal to 60")
	fails(t, func(t testing.TB) { structouttest.AssertErrors(t, err, "city: missing") }, "+ temp_c: less_than_equal")
	fails(t, func(t testing.TB) { structouttest.AssertErrors(t, err) }, "+ city: missing")
	fails(t, func(t testing.TB) { structouttest.AssertErrors(t, nil, "city: missing") }, "got no error")
	fails(t, func(t testing.TB) { structouttest.AssertErrors(t, errors.New("offline")) }, "another kind of error: offline")
}

func TestAssertTold(t *testing.T) {
	model, _, _ := run(t, `{"city":"Kristiania","temp_c":99}`, mild)
	structouttest.AssertTold(t, model, "Be brief.", "City name in English", "the capital", "less than or equal to 60")
	fails(t, func(t testing.TB) { structouttest.AssertTold(t, model, "Be brief.", "Kristiania", "Returning") },
		`the model was not told ["Kristiania" "Returning"]`, "the last request, of 2:\n  instructions:\n    Be brief.")
	fails(t, func(t testing.TB) { structouttest.AssertTold(t, fake.NewSchemaModel(1), "Hi") }, "never called")
}

func TestAssertToldFindsADescriptionAsItWasWritten(t *testing.T) {
	type Verdict struct {
		Reason string `json:"reason" jsonschema_description:"Say \"why\".\nNo \\ or <b>."`
	}
	for _, profile := range []chat.Profile{{}, {Native: true}, {NoTools: true}} {
		model := fake.NewSchemaModel(1).WithProfile(profile)
		_, err := structout.Generate(t.Context(), model, strategies.Auto[Verdict]{}, chat.Prompt("Judge."),
			structout.WithRequest(chat.Request{Instructions: `A 5" nail.`}))
		if err != nil {
			t.Fatal(err)
		}
		structouttest.AssertTold(t, model, "Say \"why\".\nNo \\ or <b>.", `"reason"`, `5" nail`)
		fails(t, func(t testing.TB) { structouttest.AssertTold(t, model, `Say "how"`) }, "was not told")
	}
}

func TestAssertLossless(t *testing.T) {
	structouttest.AssertLossless[oracle.Person](t, nil)
	structouttest.AssertLossless[Weather](t, nil, schema.OpenAI, schema.Gemini)
	fails(t, func(t testing.TB) { structouttest.AssertLossless[Weather](t, nil) }, "Weather loses 2 rules on anthropic:\n", "  #/properties/temp_c: minimum: ")
	fails(t, func(t testing.TB) { structouttest.AssertLossless[oracle.Section](t, nil, schema.Anthropic) }, "Section has no form for anthropic: ")
	fails(t, func(t testing.TB) { structouttest.AssertLossless[chan int](t, nil) }, "chan int")
}

func TestGoldenFiles(t *testing.T) {
	model, res, _ := run(t, tooHot, mild)
	b, err := structout.Bind[Weather]()
	if err != nil {
		t.Fatal(err)
	}
	structouttest.GoldenSchema(t, "testdata/golden/schema.json", b.Schema())
	structouttest.GoldenRequest(t, "testdata/golden/request.txt", model.Requests()[0])
	structouttest.GoldenConversation(t, "testdata/golden/conversation.txt", res.Messages)
}

func TestGoldenFilesAreUpdatedOnRequest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "golden.txt")
	compare := func(text string) func(testing.TB) {
		return func(t testing.TB) { structouttest.GoldenConversation(t, path, chat.Prompt(text)) }
	}
	t.Setenv("STRUCTOUT_UPDATE", "0")
	fails(t, compare("Hi\r\nthere"), "cannot read the golden file", "STRUCTOUT_UPDATE=1")
	t.Setenv("STRUCTOUT_UPDATE", "please")
	fails(t, compare("Hi\r\nthere"), `STRUCTOUT_UPDATE is "please"`)
	t.Setenv("STRUCTOUT_UPDATE", "1")
	compare("Hi\r\nthere")(t)
	fails(t, func(t testing.TB) { structouttest.GoldenRequest(t, filepath.Dir(path), chat.Request{}) }, "cannot write the golden file")

	t.Setenv("STRUCTOUT_UPDATE", "")
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(string(data), "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	compare("Hi\r\nthere")(t)
	fails(t, compare("Hi\r\nyou"), "golden.txt differs (-file +got):", "-   there\n+   you\n", "STRUCTOUT_UPDATE=1")
	fails(t, func(t testing.TB) { structouttest.GoldenSchema(t, path, new(schema.Document)) }, "+ {}")
	fails(t, func(t testing.TB) { structouttest.GoldenSchema(t, path, nil) }, "is nil")

	if err := os.WriteFile(path, []byte("user:\n  \xe5\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	compare("\xe5")(t)
	fails(t, compare("å"), "line 2: the text is not UTF-8")
}

func TestGoldenFilesAndFailuresHoldNoCredential(t *testing.T) {
	const key = "k3y-of-the-acme-service"
	t.Setenv("ACME_API_KEY", key)
	prompt, path := chat.Prompt("Use "+key+"."), filepath.Join(t.TempDir(), "golden.txt")

	t.Setenv("STRUCTOUT_UPDATE", "1")
	structouttest.GoldenConversation(t, path, prompt)
	written, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("STRUCTOUT_UPDATE", "")
	structouttest.GoldenConversation(t, path, prompt)

	model := fake.NewToolCallingModel(fake.Call("Weather", mild))
	res, err := structout.Generate(t.Context(), model, structout.ToolOutput[Weather]{}, prompt)
	for name, text := range map[string]string{
		"the file":    string(written),
		"AssertValue": failureOf(func(t testing.TB) { structouttest.AssertValue(t, res, err, Weather{}) }),
		"AssertTold":  failureOf(func(t testing.TB) { structouttest.AssertTold(t, model, "Lima") }),
	} {
		if strings.Contains(text, key) || !strings.Contains(text, "Use REDACTED-") {
			t.Errorf("%s shows:\n%s", name, text)
		}
	}

	// A file from a release that kept the credential still matches.
	if err := os.WriteFile(path, []byte("user:\n  Use "+key+".\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	structouttest.GoldenConversation(t, path, prompt)
}

func TestRecorded(t *testing.T) {
	path, dials := filepath.Join(t.TempDir(), "weather.json"), 0
	test := func(prompt, liveAnswer string) func(testing.TB) {
		return func(tb testing.TB) {
			model := structouttest.Recorded(tb, path, func() chat.Model {
				dials++
				return fake.NewToolCallingModel(fake.Call("Weather", liveAnswer))
			})
			res, err := structout.Generate(t.Context(), model, structout.ToolOutput[Weather]{}, chat.Prompt(prompt))
			structouttest.AssertValue(tb, res, err, Weather{"Oslo", 11.5})
			structouttest.AssertTold(tb, model, prompt)
		}
	}
	t.Setenv("STRUCTOUT_RECORD", "")
	fails(t, test("Oslo?", mild), "cannot read the recording", "STRUCTOUT_RECORD=1")

	t.Setenv("STRUCTOUT_RECORD", "1")
	if got := failureOf(test("Oslo?", mild)); got != "" {
		t.Fatal(got)
	}
	fails(t, test("Oslo?", tooHot), "the run gave no value") // and leaves the good recording
	fails(t, func(t testing.TB) { structouttest.Recorded(t, path, nil) }, "no live model")

	t.Setenv("STRUCTOUT_RECORD", "")
	test("Oslo?", tooHot)(t)
	fails(t, test("Bergen?", mild), "-   Oslo?\n+   Bergen?\n", "STRUCTOUT_RECORD=1")
	if dials != 2 {
		t.Errorf("made the live model %d times, want only the two that recorded", dials)
	}

	t.Setenv("STRUCTOUT_RECORD", "missing")
	t.Run("a recorded request is replayed", func(t *testing.T) { test("Oslo?", tooHot)(t) })
	fails(t, func(tb testing.TB) {
		test("Bergen?", mild)(tb)
		tb.Errorf("below the threshold")
	}, "below the threshold")
	t.Setenv("STRUCTOUT_RECORD", "")
	test("Oslo?", tooHot)(t)
	test("Bergen?", tooHot)(t)
}
