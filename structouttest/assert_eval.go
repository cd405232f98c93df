package structouttest

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/structout/structout/eval"
	"github.com/structout/structout/fake"
)

// AssertExact checks that at least a share of the cases, from 0 to 1, have every
// field right. A failure shows the report.
func AssertExact(t testing.TB, r *eval.Report, atLeast float64) {
	t.Helper()
	if checkFinished(t, r) && checkShare(t, atLeast) && float64(r.Exact)/float64(r.Cases) < atLeast {
		t.Errorf("fewer than %.4g%% of the cases are exact:\n%s", 100*atLeast, r)
	}
}

// AssertAccuracy checks that the [eval.Field.Accuracy] at a place, such as
// "lines.*.count", is at least a share from 0 to 1. It fails if no case has the field.
func AssertAccuracy(t testing.TB, r *eval.Report, place string, atLeast float64) {
	t.Helper()
	if !checkFinished(t, r) || !checkShare(t, atLeast) {
		return
	}
	if field, ok := r.Fields[place]; !ok {
		t.Errorf("no case has a field at %q:\n%s", place, r)
	} else if field.Accuracy() < atLeast {
		t.Errorf("the accuracy of %q is below %.4g%%:\n%s", place, 100*atLeast, r)
	}
}

// AssertNoWorse checks that r is not significantly worse than the report stored at
// path, either overall (see [eval.Comparison.Worse]) or in any one field. A drop that
// may be chance passes, so at least six cases must get worse for it to fail. With
// STRUCTOUT_UPDATE=1 in the environment, it stores r at path instead.
func AssertNoWorse(t testing.TB, path string, r *eval.Report) {
	t.Helper()
	if !checkFinished(t, r) {
		return
	}
	// Either of these would give a check that cannot fail.
	if binomialCDF(0, r.Cases) > significance {
		t.Errorf("no fall in so few cases can be told from chance: use at least 6, or AssertExact:\n%s", r)
		return
	}
	if r.Failed == r.Cases {
		t.Errorf("no run gave a value:\n%s", r)
		return
	}
	if envIsTrue(t, updateVariable) {
		if err := r.Save(path); err != nil {
			t.Errorf("%v", err)
		}
		return
	}
	var c eval.Comparison
	stored, err := eval.LoadReport(path)
	if err == nil {
		c, err = eval.Compare(stored, r)
	}
	const accept = "To store this report, run the test with " + updateVariable + "=1."
	if err != nil {
		t.Errorf("%v\n%s", err, accept)
	} else if c.Worse() {
		t.Errorf("the report is worse than %s:\n%s%s", path, c, accept)
	} else if places := worseFields(c); places != nil {
		t.Errorf("the report is worse than %s at %q:\n%s%s", path, places, c, accept)
	} else if c.Difference < 0 {
		t.Logf("the report is below %s, which may be chance:\n%s", path, c)
	}
}

// significance is the one-sided level of the tests here. It matches the lower tail of
// a 95% interval.
const significance = 0.025

// worseFields returns the places whose accuracy fell significantly. Among many
// fields, some interval is below 0 by chance. So each field must also pass a sign
// test, at a level that is divided by the number of fields (Bonferroni's correction).
func worseFields(c eval.Comparison) (places []string) {
	before := map[string]map[string]eval.Field{}
	for _, result := range c.Before.Results {
		before[result.Name] = result.Fields
	}
	for _, place := range slices.Sorted(maps.Keys(c.Fields)) {
		if c.Fields[place].High >= 0 {
			continue
		}
		var fell, rose int
		for _, result := range c.After.Results {
			if change := result.Fields[place].Accuracy() - before[result.Name][place].Accuracy(); change < 0 {
				fell++
			} else if change > 0 {
				rose++
			}
		}
		if binomialCDF(rose, fell+rose) <= significance/float64(len(c.Fields)) {
			places = append(places, place)
		}
	}
	return places
}

// binomialCDF returns the probability that a fair coin shows at most that many heads
// in that many tosses.
func binomialCDF(heads, tosses int) (chance float64) {
	logChance := -float64(tosses) * math.Ln2
	for k := range heads + 1 {
		chance += math.Exp(logChance)
		logChance += math.Log(float64(tosses-k) / float64(k+1))
	}
	return chance
}

// checkFinished reports whether r has cases and all of them finished. If not, it
// fails the test.
func checkFinished(t testing.TB, r *eval.Report) bool {
	t.Helper()
	switch {
	case r != nil && strings.Contains(r.UnfinishedError, fake.ErrNotRecorded.Error()):
		t.Errorf("the report is unfinished: %s\nTo add its cases, run the test with %s=missing.", r.UnfinishedError, recordVariable)
	case r != nil && len(r.Unfinished) > 0:
		t.Errorf("the report is unfinished, so it says nothing of the prompt:\n%s", r)
	case r == nil || r.Cases == 0:
		t.Errorf("there is no report, or it has no cases: check the error of eval.Run")
	default:
		return true
	}
	return false
}

// checkShare reports whether share is from 0 to 1. If not, it fails the test.
func checkShare(t testing.TB, share float64) bool {
	t.Helper()
	if share >= 0 && share <= 1 {
		return true
	}
	t.Errorf("the threshold is %v, and must be from 0 to 1", share)
	return false
}
