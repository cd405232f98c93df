package decode

import (
	"cmp"
	"slices"

	"github.com/structout/structout/internal/text/report"
)

// loc returns the path of the value being read, followed by the further steps.
// Paths are built only for issues and repairs.
func (d *decoder) loc(further ...any) []any {
	loc := make([]any, 0, d.depth+len(further))
	for _, f := range d.frames[:d.depth] {
		loc = append(loc, f.step())
	}
	return append(loc, further...)
}

// step returns the name, key or index of the frame's current child.
func (f *frame) step() any {
	switch {
	case !f.isObject:
		return f.index
	case f.index >= 0:
		return f.fields[f.index].Name
	}
	return f.key
}

// fail records a problem with the value from start to the position. It returns
// true, since reading goes on.
func (d *decoder) fail(p report.Problem, start int) bool {
	d.add(report.Issue{Problem: p, Input: d.text[start:d.pos]})
	return true
}

// add records an issue whose Loc is relative to the value being read.
func (d *decoder) add(issue report.Issue) {
	if d.canAppendIssue() {
		issue.Loc = d.loc(issue.Loc...)
	}
	d.addAbsolute(issue)
}

// canAppendIssue reports whether another issue is kept, and not only counted. A stream keeps one.
func (d *decoder) canAppendIssue() bool {
	return d.report.Omitted == 0 && report.CanAppend(d.issues, d.depth) && (!d.stream.active || d.issues == 0)
}

// addAbsolute records an issue whose Loc starts at the root.
func (d *decoder) addAbsolute(issue report.Issue) {
	switch {
	case d.stream.speculative > 0:
		return
	case d.canAppendIssue():
		d.report.Issues = append(report.GrowIfFull(d.report.Issues), issue)
	default:
		d.report.Omitted++
	}
	d.issues++
}

// mismatch skips a value of the wrong kind, and records p for it.
func (d *decoder) mismatch(p report.Problem) bool {
	start := d.pos
	_, ok := d.skip()
	return ok && d.fail(p, start)
}

// truncateIssues keeps the first mark issues, and drops the rest.
func (d *decoder) truncateIssues(mark int) {
	d.report.Issues = d.report.Issues[:min(mark, len(d.report.Issues))]
	d.report.Omitted, d.issues = mark-len(d.report.Issues), mark
}

// repair records a repair of the value being read, or of one further below it. A stream lists
// none. With a Screen only a trial does, since repairs count against a variant.
func (d *decoder) repair(kind string, further ...any) {
	isListed := !d.stream.active && (d.Screen == nil || d.unions.trying > 0)
	if isListed && report.CanAppend(len(d.report.Repairs), d.depth) {
		d.report.Repairs = append(report.GrowIfFull(d.report.Repairs), report.Repair{Kind: kind, Loc: d.loc(further...)})
	}
}

// span says that the issues from..to belong to one member of a struct. order is the
// index of its field, or the number of fields for an unknown member.
type span struct{ order, from, to int }

// assignIssues assigns the issues that have no member yet to the one at order.
func (d *decoder) assignIssues(f *frame, order int) {
	if d.issues > f.assigned {
		d.spans = append(d.spans, span{order, f.assigned, d.issues})
		f.assigned = d.issues
	}
}

// sortIssues puts a struct's issues in the order of its fields.
func (d *decoder) sortIssues(f *frame) {
	spans := d.spans[f.spanBase:]
	d.spans = d.spans[:f.spanBase]
	byOrder := func(a, b span) int { return cmp.Compare(a.order, b.order) }
	kept := d.report.Issues
	if d.stream.active || f.mark >= len(kept) || slices.IsSortedFunc(spans, byOrder) {
		return
	}
	slices.SortStableFunc(spans, byOrder)
	sorted := make([]report.Issue, 0, len(kept)-f.mark)
	for _, s := range spans {
		sorted = append(sorted, kept[min(s.from, len(kept)):min(s.to, len(kept))]...)
	}
	copy(kept[f.mark:], sorted)
}

// lateRepairs says that the repairs from..to were made at the end of their object,
// and belong before the one at index.
type lateRepairs struct{ index, from, to int }

// sortRepairs puts repairs in the order of the reply. Those in late are the last of the report.
func (d *decoder) sortRepairs(late []lateRepairs) {
	if len(late) == 0 || late[0].index == late[0].from { // no repair has come between
		return
	}
	repairs, first := d.report.Repairs, late[0].index
	sorted, next := make([]report.Repair, 0, len(repairs)-first), first
	for _, l := range late {
		sorted = append(append(sorted, repairs[next:l.index]...), repairs[l.from:l.to]...)
		next = l.index
	}
	copy(repairs[first:], append(sorted, repairs[next:late[0].from]...))
}
