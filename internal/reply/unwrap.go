package reply

import (
	"reflect"

	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/text/report"
)

// unwrapAndValidate takes clean JSON through the rest of the path. If the fast path has
// already decoded json into v, decoded is its verdict; otherwise it is nil.
func (r *reader) unwrapAndValidate(json string, v reflect.Value, decoded *Verdict) Verdict {
	verdict := r.validateUnwrapped(json, r.form.Unwrap(json), v, decoded)
	if verdict.Empty() {
		return verdict
	}
	answer := r.echoChecker().answerBesideSchema(json)
	if answer == "" {
		return verdict
	}
	verdict = r.validateUnwrapped(answer, r.form.Unwrap(answer), v, nil)
	verdict.Repairs = append(verdict.Repairs, report.Repair{Kind: report.Unwrapped})
	return verdict
}

// unwrapCallAndValidate is unwrapAndValidate for valid JSON that the text around it marks
// as the arguments of a call to tool.
func (r *reader) unwrapCallAndValidate(tool, json string, v reflect.Value) Verdict {
	var duplicates report.Report
	json = duplicates.MergeKeys(json)
	verdict := r.validateUnwrapped(json, r.form.UnwrapCall(tool, json), v, nil)
	verdict.wrapped = "" // it means nothing without the text around it
	_, verdict.damage = findSuspectString(r.Mode, json, "")
	verdict.prepend(duplicates)
	return verdict
}

// validateUnwrapped validates what was unwrapped from json, stores it in v, and weighs
// what was ignored. The places in the verdict are those of json, as the model wrote it.
func (r *reader) validateUnwrapped(json string, unwrapped wire.Unwrapped, v reflect.Value, decoded *Verdict) (verdict Verdict) {
	if issue := r.echoChecker().check(json, unwrapped.Written); issue != nil {
		verdict.Issues = []report.Issue{*issue}
		return verdict
	}
	answer := r.Contract
	switch {
	case unwrapped.JSON == "":
		// Unwrapping has refused the reply.
	case decoded != nil && len(unwrapped.JSON) == len(decoded.plain) && (r.form.Layout == nil || decoded.Empty()):
		verdict = *decoded // it is of the same JSON
	case unwrapped.Choice < 0:
		v.SetZero()
		verdict = r.validate(answer, unwrapped.JSON, v)
		askForKind(&r.form, &verdict)
	default:
		answer = r.choice(unwrapped.Choice)
		verdict = r.validateChoice(answer, unwrapped.JSON, v)
	}
	explain(&answer.form, unwrapped.JSON, &verdict)
	verdict.plain, verdict.wrapped, verdict.unwrapped = unwrapped.JSON, json, &unwrapped
	for i, member := range verdict.Ignored {
		verdict.Ignored[i].Plain = member.Loc
	}
	if !verdict.Empty() {
		verdict.Relocate(unwrapped.Locator())
	}
	verdict.prepend(unwrapped.Report)
	refuseMisplaced(answer, &verdict)
	return verdict
}

// askForKind tells a model that left out the envelope how to say which variant it means.
func askForKind(form *wire.Form, v *Verdict) {
	if !form.Enveloped || len(v.Issues) != 1 {
		return
	}
	if issue := &v.Issues[0]; len(issue.Loc) == 0 && issue.Type == report.UnionAmbiguous(nil).Type {
		issue.Msg += "; say which, as " + form.EnvelopeHint()
	}
}
