package eval

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/structout/structout/internal/text/report"
)

//go:embed page.html
var pageSource string

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"percent": percent, "points": points, "span": span, "plural": report.Plural,
		"css": func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) },
	}).Parse(pageSource))
})

// maxCasesShown keeps the page of a large run quick to open.
const maxCasesShown = 500

// A page has one run, or two with their comparison.
type page struct {
	Title, Verdict string
	Warnings       []string
	Comparison     *Comparison
	Runs           []pageRun
	Fields         []pageField
	Cases          []pageCase
	MoreCases      int
}

type pageRun struct {
	*Report
	Label string
	Bar   bar
}

// A bar is a share with its interval.
type bar struct {
	Field
	Run              string // the label of its run
	Share, Low, High float64
}

func (b bar) IsEmpty() bool  { return b.total() == 0 }
func (b bar) Width() float64 { return b.High - b.Low }

type pageField struct {
	Name   string
	Bars   []bar
	Change FieldChange
}

type pageCase struct {
	Name, Status string
	Input        string
	// Faults says what is wrong, for a case that is closed.
	Faults string
	Open   bool
	Sides  []pageSide
}

// newPageCase returns a case whose summary describes result, which is not exact.
func newPageCase(result *Result, status string, sides ...pageSide) pageCase {
	return pageCase{Name: result.Name, Status: status, Input: result.Input, Faults: result.faults(), Sides: sides}
}

// sortByNumber sorts cases in place by their names, and returns them.
func sortByNumber(cases []pageCase) []pageCase {
	slices.SortStableFunc(cases, func(a, b pageCase) int { return compareNames(a.Name, b.Name) })
	return cases
}

type pageSide struct {
	*Result
	Label string
}

// WriteHTML writes the report as one page with no script and no outside resource.
// It has a bar for each field, and the first 500 cases that are not exact, with their inputs.
func (r *Report) WriteHTML(w io.Writer) error {
	p := &page{Title: cmp.Or(r.Name, r.Model, "Evaluation"), Warnings: r.warnings()}
	p.addRuns(r.worstFirst(), pageRun{Report: r, Label: "Exact cases"})
	for i := range r.Results {
		if result := &r.Results[i]; !result.Exact {
			p.Cases = append(p.Cases, newPageCase(result, result.status(), pageSide{Result: result}))
		}
	}
	sortByNumber(p.Cases)
	return p.write(w)
}

// WriteHTML is [Report.WriteHTML] with the two runs side by side. Broken cases come first.
func (c Comparison) WriteHTML(w io.Writer) error {
	if c.Before == nil || c.After == nil {
		return errors.New("eval: the Comparison is empty: make it with Compare")
	}
	pairs, err := pairCases(c.Before, c.After)
	if err != nil {
		return fmt.Errorf("eval: %w", err)
	}
	before, after := c.names()
	p := &page{Title: before + " → " + after, Verdict: c.verdict(), Comparison: &c, Warnings: c.warnings()}
	p.addRuns(c.worstFirst(), pageRun{Report: c.Before, Label: before}, pageRun{Report: c.After, Label: after})
	var broken, remaining, fixed []pageCase
	for _, pair := range pairs {
		sides := []pageSide{{pair.before, before}, {pair.after, after}}
		switch {
		case pair.before.Exact && pair.after.Exact:
		case pair.before.Exact:
			broken = append(broken, newPageCase(pair.after, "broken", sides...))
		case pair.after.Exact:
			fixed = append(fixed, newPageCase(pair.before, "fixed", sides...))
		default:
			remaining = append(remaining, newPageCase(pair.after, pair.after.status(), sides...))
		}
	}
	p.Cases = slices.Concat(sortByNumber(broken), sortByNumber(remaining), sortByNumber(fixed))
	return p.write(w)
}

func (r *Result) status() string {
	if r.Error != "" {
		return "failed"
	}
	return "inexact"
}

// faults returns the first line of the error, or else the first few places that have mistakes.
func (r *Result) faults() string {
	const maxListed = 5
	if r.Error != "" {
		return firstLine(r.Error)
	}
	var places []string
	for _, place := range slices.Sorted(maps.Keys(r.Fields)) {
		if field := r.Fields[place]; field.Right < field.total() {
			places = append(places, placeName(place))
		}
	}
	if len(places) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(places[:maxListed], ", "), len(places)-maxListed)
	}
	return strings.Join(places, ", ")
}

func (p *page) addRuns(places []string, runs ...pageRun) {
	p.Fields = make([]pageField, len(places))
	for _, run := range runs {
		run.Bar.Share = run.exactShare()
		run.Bar.Low, run.Bar.High = wilson(run.Bar.Share, run.Cases)
		p.Runs = append(p.Runs, run)
		intervals := run.fieldIntervals()
		for i, place := range places {
			row, field := &p.Fields[i], run.Fields[place]
			row.Name = placeName(place)
			row.Bars = append(row.Bars, bar{field, run.Label, field.Accuracy(), intervals[place][0], intervals[place][1]})
			if p.Comparison != nil {
				row.Change = p.Comparison.Fields[place]
			}
		}
	}
}

func (p *page) write(w io.Writer) error {
	p.MoreCases = max(len(p.Cases)-maxCasesShown, 0)
	p.Cases = p.Cases[:len(p.Cases)-p.MoreCases]
	const opened = 3
	for i := range min(len(p.Cases), opened) {
		p.Cases[i].Open = true
	}
	return pageTemplate().Execute(w, p)
}
