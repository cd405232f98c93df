package fake_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/schema"
)

// addMissing lets use add to the recording at path, and returns how often m was called.
func addMissing(t *testing.T, path string, m chat.Model, use func(chat.Model)) int {
	t.Helper()
	var calls atomic.Int32
	recorder, err := fake.RecordMissing(path, chat.Wrap(m, func(ctx context.Context, req *chat.Request, next chat.Model) (*chat.Response, error) {
		calls.Add(1)
		return next.Complete(ctx, req)
	}))
	if err != nil {
		t.Fatal(err)
	}
	use(recorder)
	if err := recorder.Save(path); err != nil {
		t.Fatal(err)
	}
	return int(calls.Load())
}

// forecaster names the prompt as the city, and is right at the second attempt.
var forecaster = chat.ModelFunc(func(_ context.Context, req *chat.Request) (*chat.Response, error) {
	temp := 9
	if len(req.Messages) == 1 {
		temp = 99
	}
	return new(fake.Call("Weather", fmt.Sprintf(`{"city":%q,"temp_c":%d,"sky":"rain"}`, req.Messages[0].Text, temp))), nil
})

// askCities asks about the cities from first up to end, at once and in a seeded order.
func askCities(t *testing.T, first, end int, opts ...structout.RunOption) func(chat.Model) {
	return func(m chat.Model) {
		var runs sync.WaitGroup
		for _, i := range rand.New(rand.NewPCG(uint64(first), uint64(end))).Perm(end - first) {
			runs.Go(func() {
				city := fmt.Sprint("city ", (first+i)/2) // each is asked about twice
				res, err := structout.Generate(t.Context(), m, structout.ToolOutput[Weather]{}, chat.Prompt(city), opts...)
				if err != nil || res.Value.City != city {
					t.Errorf("%s: got %v, %v", city, res.Value, err)
				}
			})
		}
		runs.Wait()
	}
}

func TestRecordMissingAsksOnlyWhatIsLacking(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cities.json")
	for _, c := range []struct{ first, end, newRuns int }{{0, 21, 21}, {10, 40, 19}, {0, 40, 0}, {4, 6, 0}} {
		if calls := addMissing(t, path, forecaster, askCities(t, c.first, c.end)); calls != 2*c.newRuns {
			t.Errorf("%+v: the model was called %d times", c, calls)
		}
		askCities(t, 0, c.end)(replay(t, path))
	}
	if _, whole := record(t, forecaster, askCities(t, 0, 40)); readFile(t, path) != whole {
		t.Error("the file differs from one that was recorded in one go")
	}
}

func TestRecordMissingWithStreamsThatAreLeftEarly(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cities.json")
	for _, c := range []struct{ end, calls int }{{2, 4}, {4, 4}, {4, 0}} {
		if calls := addMissing(t, path, forecaster, askCities(t, 0, c.end, structout.StopEarly())); calls != c.calls {
			t.Errorf("%+v: the model was called %d times", c, calls)
		}
		askCities(t, 0, c.end, structout.StopEarly())(replay(t, path))
	}
	addMissing(t, path, forecaster, askCities(t, 0, 4)) // needs the ends of those replies
	askCities(t, 0, 4)(replay(t, path))
}

func TestRecordMissingReplacesErrors(t *testing.T) {
	down := chat.ModelFunc(func(context.Context, *chat.Request) (*chat.Response, error) { return nil, errors.New("down") })
	path, _ := record(t, down, func(m chat.Model) {
		for range 3 {
			_, _ = structout.Generate(t.Context(), m, structout.ToolOutput[Weather]{}, chat.Prompt("city 0"))
		}
	})
	if calls := addMissing(t, path, forecaster, askCities(t, 0, 1)); calls != 2 || strings.Contains(readFile(t, path), "down") {
		t.Errorf("%d calls gave %s", calls, readFile(t, path))
	}
	askCities(t, 0, 1)(replay(t, path))
}

func TestRecordMissingAddsToFormat1(t *testing.T) {
	path := tempFile(t, readFile(t, "testdata/version1.json"))
	live := chat.WithProfile(forecaster, chat.Profile{Native: true, Dialect: schema.OpenAI})
	old := func(m chat.Model) {
		req := &chat.Request{Instructions: "Be brief.", Messages: question}
		_, limited := m.Complete(t.Context(), req)
		deltas, _, err := drain(chat.StreamOf(t.Context(), m, req))
		if limited == nil || err != nil || len(deltas) != 4 {
			t.Errorf("got %v, and then %v, %v", limited, deltas, err)
		}
	}
	for _, c := range []struct {
		use   func(chat.Model)
		calls int
	}{{askCities(t, 0, 1), 2}, {old, 0}} {
		if calls := addMissing(t, path, live, c.use); calls != c.calls {
			t.Errorf("the model was called %d times, want %d", calls, c.calls)
		}
		m := replay(t, path)
		old(m)
		askCities(t, 0, 1)(m)
	}
}

// An earlier release is played by a file with other words in its schemas.
func TestRecordMissingKeepsWhatAnEarlierReleaseRecorded(t *testing.T) {
	_, text := record(t, forecaster, askCities(t, 0, 4))
	earlier := strings.ReplaceAll(text, `"maximum"`, `"exclusiveMaximum"`)
	if earlier == text {
		t.Fatal("the schema has no maximum")
	}
	format1 := strings.Replace(withoutAuthored(t, earlier), `"version":3`, `"version":1`, 1)
	for _, text := range []string{earlier, format1} {
		path := tempFile(t, text)
		for _, c := range []struct{ first, end, calls int }{{2, 6, 4}, {0, 6, 0}} {
			if calls := addMissing(t, path, forecaster, askCities(t, c.first, c.end)); calls != c.calls {
				t.Errorf("%+v: the model was called %d times", c, calls)
			}
			askCities(t, 0, 6)(replay(t, path))
		}
	}
}

func withoutAuthored(t *testing.T, text string) string {
	t.Helper()
	var file struct {
		Version   int                          `json:"version"`
		Exchanges []map[string]json.RawMessage `json:"exchanges"`
	}
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		t.Fatal(err)
	}
	for _, e := range file.Exchanges {
		delete(e, "authored")
	}
	data, err := json.Marshal(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestRecordMissingRefuses(t *testing.T) {
	for _, c := range []struct {
		path string
		m    chat.Model
		want string
	}{
		{tempFile(t, "{\n<<<<<<< ours"), forecaster, "not JSON at line 2"},
		{"testdata/version1.json", forecaster, "has the profile"},
		{"testdata/version1.json", nil, "model is nil"},
	} {
		if _, err := fake.RecordMissing(c.path, c.m); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
