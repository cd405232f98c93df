package reply

import (
	"slices"
	"strings"

	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/prose"
	"github.com/structout/structout/internal/text/report"
)

// inStringHint is for JSON that a dialect carries in a string.
const inStringHint = "; where a string holds JSON, each backslash of that JSON is doubled again"

// damage is the doubt about a string that looks damaged.
type damage struct {
	report.Issue
	// isFaint says that the string is likely right as it stands. A run asks about it
	// all the same, but with nobody to ask it is accepted.
	isFaint bool
}

// findSuspectString looks for a string in clean JSON that may not be what the model meant.
// If a string has another reading, as "C:\temp" has, it returns unrepaired: the issue to
// report unless the repairer settles the matter. If a string only looks damaged, it
// returns found, which is a doubt. hint is added to the message.
func findSuspectString(mode report.Mode, json, hint string) (unrepaired []report.Issue, found *damage) {
	if mode != report.ModeRepair {
		return nil, nil
	}
	fault := prose.CheckStrings(json)
	if fault == nil {
		return nil, nil
	}
	issue := report.Issue{Problem: report.InvalidJSON(fault.Excerpt(json) + hint), Input: json}
	if fault.Damage == prose.NoDamage {
		return []report.Issue{issue}, nil
	}
	issue.Cause = report.ErrDoubt
	return nil, &damage{Issue: issue, isFaint: fault.Damage == prose.UnlikelyReading}
}

// damagedStrings returns a doubt for each string of the value that looks damaged,
// so that each has its place and is settled by itself. Faint damage counts only with faintToo.
func damagedStrings(c *Contract, v *Verdict, faintToo bool) (doubts []report.Issue) {
	counts := func(d *damage) bool { return d != nil && (faintToo || !d.isFaint) }
	if !counts(v.damage) {
		return nil
	}
	_, locate := c.answerOf(v)
	var visit func(loc []any, key string, value *jsontree.Value)
	visit = func(loc []any, key string, value *jsontree.Value) {
		if value.Kind == jsontree.String && strings.ContainsAny(value.Raw, `\<`) && len(doubts) < maxDoubts {
			// The key is a part of the evidence, as in "city": "Oslo</city>".
			if _, found := findSuspectString(c.Mode, "{"+jsontree.Quote(key)+":"+value.Raw+"}", ""); counts(found) {
				found.Loc, found.Input = locate(slices.Clone(loc)), value.Raw
				doubts = append(doubts, found.Issue)
			}
		}
		for i, item := range value.Items {
			visit(append(loc, i), key, item)
		}
		for _, m := range value.Members {
			visit(append(loc, m.Key), m.Key, m.Value)
		}
	}
	if v.plain != "" {
		visit(nil, "", jsontree.SharedTree(v.plain))
	}
	if doubts == nil {
		return []report.Issue{v.damage.Issue} // it is in a key, or in a form around the value
	}
	return doubts
}
