package eval_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/eval"
	"github.com/structout/structout/eval/internal/evaltest"
)

func TestASavedReportLoadsAsItWas(t *testing.T) {
	want, path := orders(t, "first", wrongTea), filepath.Join(t.TempDir(), "new", "report.json")
	if err := want.Save(path); err != nil {
		t.Fatal(err)
	}
	if got, err := eval.LoadReport(path); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	var got eval.Report
	data, _ := json.Marshal(want)
	if err := json.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(&got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// Never write this file again: it stands for those that users have stored.
func TestAReportOfVersion1StillCompares(t *testing.T) {
	stored, err := eval.LoadReport("testdata/report-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	now := orders(t, "first", wrongTea)
	c := compare(t, stored, now)
	now.Results[3].Error = "provider error (status 503)" // which that release scored
	if stored.String() != now.String() || len(c.Fixed)+len(c.Broken)+len(c.Changed)+len(c.Relabeled) > 0 ||
		!slices.Equal(stored.Results[2].Mistakes, now.Results[2].Mistakes) || stored.Usage != now.Usage {
		t.Errorf("stored:\n%vnow:\n%v%v", stored, now, c)
	}
}

// Never write this file again either.
func TestAReportOfVersion2StillOpens(t *testing.T) {
	got, err := eval.LoadReport("testdata/report-v2.json")
	if err != nil {
		t.Fatal(err)
	}
	if got.Model != "echo" || got.Cases != 2 || got.Exact != 1 || got.Resumed != 2 || !slices.Equal(got.Results[0].Reordered, []string{""}) ||
		!slices.Equal(got.Unfinished, []string{"busy"}) || !strings.Contains(got.UnfinishedError, "429") || got.Results[1].Input != "[1]" {
		t.Errorf("got %+v", *got)
	}
}

func TestAReportAndItsPageHoldNoCredential(t *testing.T) {
	const key = "sk-" + "proj-Zq81LmN4vB7xT2cR9wK5yH3dF6gJ0pAs" // made up
	// A text is shortened at 500 or 4,000 bytes, and one of these keys lies across each cut.
	long := strings.Repeat(key+" ", 300)
	reply, _ := json.Marshal(map[string]any{"total": 1, "note": long, key: 1})
	cases := []eval.Case[any]{evaltest.CaseOf[any](key, map[string]any{"total": 1, "note": key + "x"}, string(reply)), evaltest.CaseOf[any]("b", nil, `{"total":"`+key+`"}`), evaltest.CaseOf[any]("c", nil, "busy")}
	out := structout.NativeOutput[any]{Binding: evaltest.BindRaw[any](t)}
	leak := structout.WithHooks(structout.Hooks{OnError: func(_ context.Context, err error) error { return fmt.Errorf("GET /?api-key=%s: %w", key, err) }})
	r, runErr := eval.Run(t.Context(), chat.WithName(evaltest.Echo, key), out, cases, eval.WithName(key), eval.WithRunOptions(leak, structout.WithRequest(chat.Request{Instructions: long})))

	path := filepath.Join(t.TempDir(), "report.json")
	var page strings.Builder
	if err := errors.Join(r.Save(path), r.WriteHTML(&page)); err != nil {
		t.Fatal(err)
	}
	saved, readErr := os.ReadFile(path)
	info, statErr := os.Stat(path)
	if err := errors.Join(readErr, statErr); err != nil || r.Cases != 2 {
		t.Fatal(r, err)
	}
	for name, text := range map[string]string{"file": string(saved), "page": page.String(), "table": r.String(), "error": runErr.Error()} {
		if strings.Contains(text, "proj-") || strings.Contains(text, "J0pAs") {
			t.Errorf("the %s has a part of the key", name)
		}
	}
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file has the mode %v", info.Mode())
	}
}

func TestLoadReportRefusesOtherFiles(t *testing.T) {
	data, err := os.ReadFile("testdata/report-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	good := string(data)
	if _, err := eval.LoadReport(fileOf(t, "\ufeff"+strings.ReplaceAll(good, "\n", "\r\n"))); err != nil {
		t.Error(err)
	}
	for text, says := range map[string]string{
		strings.Replace(good, `"version": 1`, `"version": 3`, 1): "version",
		strings.Replace(good, `"exact": 2`, `"exact": 3`, 1):     "its results say 2 of 4",
		strings.ReplaceAll(good, `"wrong": 1`, `"wrong": -1`):    "negative count",
		good[:len(good)/2]: "cannot read the report",
		`{"version": 1}`:   `no "results"`,
		`null`:             "cannot read the report",
	} {
		_, err := eval.LoadReport(fileOf(t, text))
		evaltest.ErrorSays(t, err, says)
	}
}

func TestTheModelsTextStaysText(t *testing.T) {
	const markup = `</pre></title><script>alert(1)</script><img src=x onerror=alert(1)>{{.}}%s`
	reply, _ := json.Marshal(map[string]any{"total": 1, "note": markup, markup: 1, "\x1b[2J": 1, strings.Repeat("k", 5000): 1})
	cases := []eval.Case[any]{evaltest.CaseOf[any](markup, map[string]any{"total": 1}, string(reply)), evaltest.CaseOf[any]("failed", nil, markup)}
	r := evaltest.RunWith(t, evaltest.BindRaw[any](t), cases, eval.WithName(markup))
	c := compare(t, r, evaltest.RunWith(t, evaltest.BindRaw[any](t), cases))

	var one, two strings.Builder
	if err := r.WriteHTML(&one); err != nil {
		t.Fatal(err)
	}
	if err := c.WriteHTML(&two); err != nil {
		t.Fatal(err)
	}
	for _, page := range []string{one.String(), two.String()} {
		if active := regexp.MustCompile(`<(script|img|link|iframe|a)\b|url\(|@import|ZgotmplZ`).FindString(page); active != "" {
			t.Errorf("the page has %s", active)
		}
		if !strings.Contains(page, "<summary>"+html.EscapeString(markup)) {
			t.Error("the page lacks the text")
		}
	}
	for _, table := range []string{r.String(), c.String()} {
		if strings.Contains(table, "\x1b") || len(table) > 2000 {
			t.Errorf("the table is %q", table)
		}
	}
}

func TestThePageShowsBothRuns(t *testing.T) {
	var page strings.Builder
	if err := compare(t, orders(t, "old", rightTea), orders(t, "new", wrongTea)).WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	text := visibleText(page.String())
	for _, want := range []string{
		"old → new", "-25.0 points", "old 75.0% 3 of 4 cases exact", "lines.*.count old 75.0% 3 right 1 missed new 50.0% 2 right 1 wrong 1 missed -25.0",
		"tea broken lines.*.count, note Input", "old exact new wrong lines.0.count want 2 got 3", "Read the order.", "down failed", "Not today.",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the page does not say %q", want)
		}
	}
	// The Wilson interval of 3 in 4.
	if !strings.Contains(page.String(), "75.0%, 95% interval 30.1% to 95.4%") {
		t.Error("the page lacks the interval")
	}
	evaltest.ErrorSays(t, eval.Comparison{}.WriteHTML(&page), "make it with Compare")
}

// visibleText returns the words of a page, with one space between them.
func visibleText(page string) string {
	return strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, " "))), " ")
}

func TestThePageNamesModelsAndSortsCasesByNumber(t *testing.T) {
	var reports []*eval.Report
	for want, model := range []string{"large", "small"} {
		var cases []eval.Case[int]
		for _, name := range []string{"b1", "a10", "a9 x10", "a09 x2", "a"} {
			cases = append(cases, evaltest.CaseOf(name, want, "0"))
		}
		r, err := eval.Run(t.Context(), chat.WithName(evaltest.Echo, model), structout.NativeOutput[int]{}, cases, eval.WithName("nightly"))
		if err != nil {
			t.Fatal(err)
		}
		reports = append(reports, r)
	}
	c := compare(t, reports[0], reports[1])
	var one, two strings.Builder
	if err := errors.Join(reports[1].WriteHTML(&one), c.WriteHTML(&two)); err != nil {
		t.Fatal(err)
	}
	for want, text := range map[string]string{
		`Exact cases small .* a inexact \(root\) Input 0 .* a09 x2 .* a9 x10 .* a10 .* b1 `: visibleText(one.String()),
		`large → small .* a broken \(root\) Input 0 .* a09 x2 .* a9 x10 .* a10 .* b1 `:      visibleText(two.String()),
		`broken: "a", "a09 x2", "a9 x10", "a10", "b1"`:                                      c.String(),
	} {
		if !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("nothing matches %s in\n%s", want, text)
		}
	}
}
