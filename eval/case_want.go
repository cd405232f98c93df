package eval

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/structout/structout/internal/reply"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// readWant reads a wanted value into v. Its author can correct the file, so repairs
// that could change the meaning are errors here.
func readWant(want *jsontree.Value, contract *reply.Contract, v reflect.Value) error {
	settings := contract.Settings
	settings.Mode = max(settings.Mode, report.ModeLax)
	err := readWantBy(want, contract.With(settings), v)
	if err == nil || settings == contract.Settings {
		return err
	}
	// It may only spell a name in another style, or have null for an absent field.
	v.SetZero()
	return readWantBy(want, contract, v)
}

func readWantBy(want *jsontree.Value, contract *reply.Contract, v reflect.Value) error {
	var o reply.Outcome
	contract.Read(want.Raw, v, &o)
	switch {
	case o.Err != nil:
		return o.Err
	case o.Fault != nil:
		return errors.New(o.Fault.Describe(want.Raw))
	case len(o.Edits) > 0:
		return fmt.Errorf("it fits only after the repair %q: write the value itself, with each key and value as the schema has it", o.Edits[0].Kind)
	}
	var problems []string
	unknown := map[string]bool{}
	for _, m := range o.Ignored {
		place := cmp.Or(report.FormatLoc(m.Loc), report.FormatLoc([]any{m.Key}))
		problems, unknown[place] = append(problems, place+": "+contract.Name+" has no such field"), true
	}
	add := func(loc []any, problem string) {
		if place := report.FormatLoc(loc); place == "" {
			problems = append(problems, problem)
		} else if !unknown[place] {
			problems = append(problems, place+": "+problem)
		}
	}
	for _, issue := range o.Issues {
		add(issue.Loc, describeIssue(issue))
	}
	const maxShown = 10
	for _, repair := range o.Repairs {
		if err := checkRepair(want, repair); err != nil && len(problems) < maxShown {
			add(repair.Loc, err.Error())
		}
	}
	if problems == nil {
		return nil
	}
	return errors.New(strings.Join(problems[:min(len(problems), maxShown)], "; "))
}

// checkRepair returns an error unless a repair of want leaves no doubt of its meaning.
func checkRepair(want *jsontree.Value, repair report.Repair) error {
	switch repair.Kind {
	case report.KeyCase, report.EnumCase, report.NullAsAbsent, report.EmptyAsAbsent:
		return nil
	case report.Coerced:
		if text := valueAt(want, repair.Loc).AsString(); mayBeGrouped().MatchString(text) {
			return errTwoReadings(text)
		}
		return nil
	}
	return fmt.Errorf("it fits only after the repair %q: write it as the schema has it", repair.Kind)
}

// describeIssue says what is wrong with a part of a wanted value. It quotes a string,
// since a spreadsheet may save a cell in another form than it shows.
func describeIssue(issue report.Issue) string {
	if !strings.HasPrefix(issue.Input, `"`) {
		return issue.Msg
	}
	text := issue.Msg + ", got " + report.Shorten(issue.Input, 80)
	switch issue.Type {
	case "date_parsing", "date_from_datetime_parsing":
		return text + ": write it as 2025-03-14"
	case "datetime_parsing", "datetime_from_date_parsing":
		return text + ": write it as 2025-03-14T09:30:00Z"
	case "bool_parsing":
		return text + ": write true or false"
	}
	return text
}

// valueAt returns the part of v at loc, or nil. It passes over a step that v does
// not have, such as the name of a union's variant.
func valueAt(v *jsontree.Value, loc []any) *jsontree.Value {
	for _, step := range loc {
		switch step := step.(type) {
		case int:
			if step >= len(v.Items) {
				return nil
			}
			v = v.Items[step]
		case string:
			if member := v.Get(step); member != nil {
				v = member
			} else if i := slices.IndexFunc(v.Members, func(m jsontree.Member) bool { return coerce.SameName(m.Key, step) }); i >= 0 {
				v = v.Members[i].Value
			}
		}
	}
	return v
}
