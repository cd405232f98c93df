package rawschema

import (
	"strings"

	"github.com/structout/structout/internal/report"
	"github.com/structout/structout/internal/syntax"
)

// listRepairs reports how mended differs from before, and where it is in doubt.
func (c *checker) listRepairs(before, mended *syntax.Value) {
	if before == mended {
		return
	}
	if doubt, ok := c.doubts[mended]; ok {
		c.addCaused(doubt, report.ErrAmbiguous, before)
		return
	}
	switch {
	case mended.Kind == syntax.String:
		c.repaired(report.EnumCase)
	case mended.Kind&containers == 0:
		c.repaired(report.Coerced)
	case before.Kind == syntax.String:
		c.repaired(report.Stringified)
		if inner := c.decoded[before]; inner != nil && inner.value != nil {
			c.adopt(&inner.repeats)
			c.listRepairs(inner.value, mended)
		}
	case mended.Kind == syntax.Array:
		for i, item := range before.Items {
			c.enter(step{index: i})
			c.listRepairs(item, mended.Items[i])
			c.leave()
		}
	default:
		c.listMemberRepairs(before.Members, mended.Members)
	}
}

// listMemberRepairs relies on mend keeping the order, and dropping only nulls.
func (c *checker) listMemberRepairs(before, mended []syntax.Member) {
	for _, m := range before {
		if m.Value.Kind == syntax.Null && (len(mended) == 0 || mended[0].Value != m.Value || !strings.EqualFold(mended[0].Key, m.Key)) {
			c.repaired(report.NullAsAbsent, m.Key)
			continue
		}
		if c.enter(keyStep(mended[0].Key)); mended[0].Key != m.Key {
			c.repaired(report.KeyCase)
		}
		c.listRepairs(m.Value, mended[0].Value)
		c.leave()
		mended = mended[1:]
	}
}

// adopt takes over a report whose places are relative to c.path.
func (c *checker) adopt(r *report.Report) {
	for _, repair := range r.Repairs {
		c.repaired(repair.Kind, repair.Loc...)
	}
	for _, issue := range r.Issues {
		c.addCaused(issue.Problem, issue.Cause, &syntax.Value{Raw: issue.Input}, issue.Loc...)
	}
	c.Omitted += r.Omitted
}

func (c *checker) repaired(kind string, below ...any) {
	if report.Room(len(c.Repairs), len(c.path)+len(below)) {
		c.Repairs = append(c.Repairs, report.Repair{Kind: kind, Loc: c.loc(below...)})
	}
}
