package decode

import (
	"reflect"
	"unicode/utf8"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

func (d *decoder) string(n *plan.Node, v reflect.Value) bool {
	start := d.pos
	if d.text[start] != '"' {
		return d.mismatch(wrongKind(n, report.StringType))
	}
	var s string
	var whole bool
	if d.stream.active {
		s, whole = d.streamString(n)
	} else {
		s, whole = d.wholeString()
	}
	// A character takes from one to four bytes, so most lengths need no count.
	if whole && (n.NeedsFullCheck || len(s) > n.MaxLen || len(s) < utf8.UTFMax*n.MinLen) {
		s = d.checkString(n, s, start)
	}
	v.SetString(s)
	return whole && d.err == nil
}

// wrongKind returns the problem with a value of the wrong JSON kind.
func wrongKind(n *plan.Node, usual report.Problem) report.Problem {
	if n.Enum != nil {
		return n.NotInEnum
	}
	if n.NotString.Type != "" {
		return n.NotString
	}
	return usual
}

// wholeString reads the string at the position. Unless it has an escape, the
// result shares the memory of the text.
func (d *decoder) wholeString() (s string, ok bool) {
	s, end := jsontree.ReadString(d.text, d.pos+1)
	if end > 0 {
		d.pos = end
	}
	return s, end > 0
}

// checkString returns s, or the enum value that it misspells.
func (d *decoder) checkString(n *plan.Node, s string, start int) string {
	if n.Enum != nil && !n.InEnum(s) && (s != "" || !n.ZeroOK) {
		right, ok := n.MatchEnum(s)
		if !ok || d.Mode != report.ModeRepair {
			d.fail(n.NotInEnum, start)
			return s
		}
		d.repair(report.EnumCase)
		s = right
	}
	if p := d.stringProblem(n, s); p.Type != "" && (s != "" || !n.ZeroOK) {
		d.fail(p, start)
	}
	return s
}

// stringProblem returns the first limit of n that s breaks, or the zero Problem.
func (d *decoder) stringProblem(n *plan.Node, s string) (none report.Problem) {
	if len(s) > n.MaxLen || len(s) < utf8.UTFMax*n.MinLen {
		if length := utf8.RuneCountInString(s); length < n.MinLen {
			return report.StringTooShort(n.MinLen)
		} else if length > n.MaxLen {
			return report.StringTooLong(n.MaxLen)
		}
	}
	for _, p := range n.Patterns {
		if matches, err := d.patterns.Match(p, s); err != nil {
			d.err = &LimitError{err.Error()}
			return none
		} else if !matches {
			return report.Pattern(p.String())
		}
	}
	for _, format := range n.Formats {
		if !format.Matches(s) {
			return report.Format(format.Name)
		}
	}
	return none
}
