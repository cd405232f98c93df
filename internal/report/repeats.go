package report

import (
	"slices"

	"github.com/structout/structout/internal/syntax"
)

// KeyConflict is the issue with a key that came with more than one value.
func KeyConflict(input string) Issue {
	return Issue{
		Problem: Problem{"json_invalid", "Invalid JSON: the key is given more than once, with different values"},
		Input:   input,
		Cause:   ErrAmbiguous,
	}
}

// MergeKeys returns valid JSON with one member of each key. It reports a repair
// where the values of a repeated key agree, and an issue where they do not.
func (r *Report) MergeKeys(json string) string {
	tree := syntax.Tree(json)
	tree.MergeKeys(func(loc []any, again *syntax.Value, equal bool) {
		switch {
		case equal && Room(len(r.Repairs), len(loc)):
			r.Repairs = append(r.Repairs, Repair{DuplicateKey, slices.Clone(loc)})
		case equal:
		case Room(r.Count(), len(loc)):
			issue := KeyConflict(again.Raw)
			issue.Loc = slices.Clone(loc)
			r.Issues = append(r.Issues, issue)
		default:
			r.Omitted++
		}
	})
	return tree.JSON()
}
