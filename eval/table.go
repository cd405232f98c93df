package eval

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/structout/structout/internal/progress/tally"
	"github.com/structout/structout/internal/text/report"
)

// String returns the totals, and a table of the fields with the worst first.
func (r *Report) String() string {
	var text strings.Builder
	if r.Name != "" {
		text.WriteString(tally.Printable(r.Name) + ": ")
	}
	fmt.Fprintf(&text, "%d of %s exact (%s), %d on the first try, %d failed",
		r.Exact, report.Plural(r.Cases, "case"), percent(r.exactShare()), r.FirstTry, r.Failed)
	if r.Resumed > 0 {
		fmt.Fprintf(&text, "; %d from the journal", r.Resumed)
	}
	text.WriteString("\n")
	writeLines(&text, r.warnings())
	rows := [][]string{{"field", "accuracy", "right", "wrong", "missed", "invented"}}
	for _, place := range r.worstFirst() {
		f := r.Fields[place]
		rows = append(rows, []string{placeName(place), percent(f.Accuracy()), fmt.Sprint(f.Right), fmt.Sprint(f.Wrong), fmt.Sprint(f.Missed), fmt.Sprint(f.Invented)})
	}
	writeTable(&text, rows)
	var inexact []string
	for _, result := range r.Results {
		if !result.Exact {
			inexact = append(inexact, result.Name)
		}
	}
	writeNames(&text, "not exact", inexact)
	if cause, times := r.commonestError(); times > 0 {
		fmt.Fprintf(&text, "%d failed with: %s\n", times, tally.Printable(cause))
	}
	return text.String()
}

// String returns the verdict, a table of the fields with the greatest fall first,
// and the cases that changed.
func (c Comparison) String() string {
	if c.Before == nil || c.After == nil {
		return "no comparison\n"
	}
	var text strings.Builder
	before, after := c.names()
	fmt.Fprintf(&text, "%s: %s → %s of %s exact, %s points (95%% interval %s)\n", c.verdict(),
		percent(c.Before.exactShare()), percent(c.After.exactShare()), report.Plural(c.After.Cases, "case"), points(c.Difference), span(c.Low, c.High))
	writeLines(&text, c.warnings())
	if c.Before.Failed+c.After.Failed > 0 {
		fmt.Fprintf(&text, "runs with no value: %d → %d\n", c.Before.Failed, c.After.Failed)
	}
	rows := [][]string{{"field", tally.Printable(before), tally.Printable(after), "change", "95% interval"}}
	for _, place := range c.worstFirst() {
		change := c.Fields[place]
		rows = append(rows, []string{
			placeName(place), accuracy(c.Before.Fields[place]), accuracy(c.After.Fields[place]), points(change.Difference), span(change.Low, change.High),
		})
	}
	writeTable(&text, rows)
	writeNames(&text, "broken", byNumber(c.Broken))
	writeNames(&text, "fixed", byNumber(c.Fixed))
	writeNames(&text, "changed", byNumber(c.Changed))
	return text.String()
}

func (r *Report) exactShare() float64 { return float64(r.Exact) / float64(max(r.Cases, 1)) }

func (r *Report) warnings() (lines []string) {
	left := report.Plural(len(r.Unfinished), "case")
	if r.UnfinishedError != "" {
		lines = append(lines, "Unfinished: "+left+" got no score, by no fault of the model's: "+tally.Printable(firstLine(r.UnfinishedError)))
	} else if len(r.Unfinished) > 0 {
		lines = append(lines, "Unfinished: the run was stopped with "+left+" left.")
	}
	return append(lines, r.notes()...)
}

// notes are the warnings that also hold for a comparison with r as its later report.
func (r *Report) notes() (lines []string) {
	reordered := map[string][]string{}
	for _, result := range r.Results {
		for _, place := range result.Reordered {
			reordered[place] = append(reordered[place], result.Name)
		}
	}
	for _, place := range slices.Sorted(maps.Keys(reordered)) {
		lines = append(lines, "Only the order differs at "+placeName(place)+" in "+listNames(reordered[place])+".")
	}
	return lines
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return report.Shorten(line, 200)
}

func (c Comparison) warnings() (lines []string) {
	if len(c.Fixed)+len(c.Broken) < minChangedCases {
		lines = append(lines, fmt.Sprintf("Fewer than %d cases were fixed or broken, so the interval may be too narrow.", minChangedCases))
	}
	if len(c.Relabeled) > 0 {
		lines = append(lines, "These cases want another value than before: "+listNames(byNumber(c.Relabeled))+".")
	}
	var leftOut []string
	for _, result := range slices.Concat(c.Before.Results, c.After.Results) {
		if result.failedByOutage() {
			leftOut = append(leftOut, result.Name)
		}
	}
	if slices.Sort(leftOut); leftOut != nil {
		lines = append(lines, "The difference leaves out these cases, which failed by a rate limit or an outage: "+listNames(slices.Compact(leftOut))+".")
	}
	return append(lines, c.After.notes()...)
}

func (r *Report) worstFirst() []string {
	return slices.SortedFunc(maps.Keys(r.Fields), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.Fields[a].Accuracy(), r.Fields[b].Accuracy()), strings.Compare(a, b))
	})
}

// commonestError shows a cause such as a token limit, which no field would.
func (r *Report) commonestError() (cause string, times int) {
	counts := map[string]int{}
	for _, result := range r.Results {
		if result.Error == "" {
			continue
		}
		line := firstLine(result.Error)
		counts[line]++
		if counts[line] > times {
			cause, times = line, counts[line]
		}
	}
	return cause, times
}

// names returns what tells the two reports apart: their names, or else their models.
func (c Comparison) names() (before, after string) {
	switch {
	case c.Before.Name != c.After.Name:
		before, after = c.Before.Name, c.After.Name
	case c.Before.Model != "" && c.After.Model != "" && c.Before.Model != c.After.Model:
		before, after = c.Before.Model, c.After.Model
	}
	return cmp.Or(before, "before"), cmp.Or(after, "after")
}

func (c Comparison) verdict() string {
	switch {
	case c.Better():
		return "Better"
	case c.Worse():
		return "Worse"
	}
	return "No clear difference"
}

func (c Comparison) worstFirst() []string {
	return slices.SortedFunc(maps.Keys(c.Fields), func(a, b string) int {
		return cmp.Or(cmp.Compare(c.Fields[a].Difference, c.Fields[b].Difference), strings.Compare(a, b))
	})
}

// placeName shortens a place, which may hold a key that the model made up.
func placeName(place string) string {
	return tally.Printable(report.Shorten(cmp.Or(place, "(root)"), 100))
}

// percent never rounds a share with mistakes up to 100%.
func percent(share float64) string {
	if share < 1 {
		share = min(share, 0.999)
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

func accuracy(f Field) string {
	if f.total() == 0 {
		return "-"
	}
	return percent(f.Accuracy())
}

func points(difference float64) string {
	if math.Abs(difference) < 0.0005 {
		return "0.0"
	}
	return fmt.Sprintf("%+.1f", 100*difference)
}

func span(low, high float64) string { return points(low) + " to " + points(high) }

// writeTable aligns the first column left and the others right. A heading alone is left out.
func writeTable(text *strings.Builder, rows [][]string) {
	if len(rows) < 2 {
		return
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		fmt.Fprintf(text, "  %-*s", widths[0], row[0])
		for i := 1; i < len(row); i++ {
			fmt.Fprintf(text, "  %*s", widths[i], row[i])
		}
		text.WriteString("\n")
	}
}

func writeNames(text *strings.Builder, label string, names []string) {
	if len(names) > 0 {
		fmt.Fprintf(text, "%s: %s\n", label, listNames(names))
	}
}

func writeLines(text *strings.Builder, lines []string) {
	for _, line := range lines {
		text.WriteString(line + "\n")
	}
}
