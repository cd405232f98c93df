package reply

import (
	"reflect"
	"slices"

	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/text/report"
)

// A Verdict is the result of reading one JSON value of a reply: its issues, its repairs
// and its ignored keys.
type Verdict struct {
	report.Report
	// Pick is the variant, or the non-answer, that the value was meant as. It is
	// nil if there is no choice, or no telling.
	Pick *Contract
	// Other holds the value if Pick is a non-answer.
	Other reflect.Value
	// Err is a [*decode.LimitError], or a failure that is not the reply's fault.
	Err error

	end       int             // the offset after the value, or 0 if it is not clean JSON
	plain     string          // the value, unwrapped
	wrapped   string          // what plain was unwrapped from; empty on the fast path of a struct
	unwrapped *wire.Unwrapped // nil on the fast path of a struct
	hasRival  bool            // the reply has another value that does not fit
	damage    *damage         // about the first string that looks damaged
	// nullIsAbsent says that plain still has the nulls that a dialect writes for absent fields.
	nullIsAbsent bool
}

func (v *Verdict) fits() bool { return v.Count() == 0 && v.Err == nil }

// plainJSON returns plain as the steps give it. The fast path leaves the nulls in a list,
// since few readings need them gone.
func (v *Verdict) plainJSON() string {
	if v.nullIsAbsent && v.unwrapped != nil {
		return v.unwrapped.Plain()
	}
	return v.plain
}

// A Value is the JSON of the answer that a reply gave, whether it fits or not.
type Value struct {
	// Plain is the value for the original schema. It is empty if the reply has no whole value.
	Plain string
	// Written is the value with its forms, in which errors have their places. It
	// is empty if it cannot be read again by itself.
	Written string
	// Inner is the value inside those forms, still in its dialect's layout, and At
	// is its place in Written.
	Inner string
	At    []any
	// HasRival says that the reply can be read in another way too.
	HasRival bool
}

// Value returns the value that the verdict is about.
func (v *Verdict) Value() Value {
	if v.Other.IsValid() || v.Err != nil || v.plain == "" {
		return Value{}
	}
	value := Value{Plain: v.plainJSON(), Written: v.plain, Inner: v.plain, HasRival: v.hasRival || slices.ContainsFunc(v.Issues, report.Issue.IsAmbiguous)}
	if v.unwrapped != nil {
		value.Written, value.Inner, value.At = v.wrapped, v.unwrapped.Written, v.unwrapped.At()
	}
	return value
}

// prepend adds what an earlier step found. Where that step has an issue, it passed on a
// substitute for the value, so the later issues at that place are dropped.
func (v *Verdict) prepend(earlier report.Report) {
	if earlier.Empty() {
		return
	}
	if len(earlier.Issues) > 0 {
		hidden := map[string]bool{}
		for _, issue := range earlier.Issues {
			hidden[report.FormatLoc(issue.Loc)] = true
		}
		v.Issues = slices.DeleteFunc(v.Issues, func(issue report.Issue) bool { return hidden[report.FormatLoc(issue.Loc)] })
	}
	earlier.Append(v.Report)
	v.Report = earlier
}
