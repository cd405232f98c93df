package structout

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/reply/correction"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/schema"
)

// WithCorrections returns a Reader that re-prompts as a run with [Corrections] does.
// Call it right after Prepare, with the same arguments, and make each later request
// with [Reader.Continue].
//
// It adds the tool for corrections to req if the output is a tool. It also does so
// if req is marked for the cache, because changing the format between requests would
// invalidate the cache.
func (r *Reader[T]) WithCorrections(req *chat.Request, p chat.Profile) (*Reader[T], error) {
	with, err := r.untyped().withCorrections(req, p)
	return typedReader[T](with), err
}

func (r *reader) withCorrections(req *chat.Request, p chat.Profile) (*reader, error) {
	if !r.isPrepared() {
		return nil, errNoReader
	}
	if r.corrections != nil {
		return r, nil
	}
	if r.tool(correction.Name) != nil || slices.ContainsFunc(req.Tools, func(t chat.Tool) bool { return t.Name == correction.Name }) {
		return nil, fmt.Errorf("structout: Corrections needs the name %q, which an output or a tool has: rename that", correction.Name)
	}
	shown, err := correctionSchemas[p.Dialect != schema.Dialect{}]()
	if err != nil {
		return nil, err
	}
	keepsFormat := req.Format != nil && req.Cache != chat.CacheNone && p.NativeWithTools && !p.NoTools
	// A format for corrections replaces the output's, so the two never count against
	// the provider's limits together.
	beside := &chat.Request{Tools: req.Tools}
	if keepsFormat {
		beside = req
	}
	_, spec, err := specFor(strictSetOf(beside, p.Dialect), shown.untyped())
	if err != nil {
		return nil, err
	}
	with := *r
	with.corrections = &correctionSpecs{whole: req.Format, byTool: r.byTool || keepsFormat, inDialect: p.Dialect != schema.Dialect{}}
	switch {
	case with.corrections.byTool:
		tool := spec.chatTool(spec.description)
		tool.Output = true
		req.Tools = append(slices.Clip(req.Tools), tool)
	case req.Format != nil:
		with.corrections.format = &chat.Format{Name: spec.name, Description: spec.description, Schema: []byte(spec.schema), Strict: spec.strict}
	}
	with.setFormat(req)
	return &with, nil
}

// correctionSpecs says how a Reader asks for corrections.
type correctionSpecs struct {
	format    *chat.Format // that of corrections; nil unless the format changes to ask for them
	whole     *chat.Format // the output's own, for a whole value
	byTool    bool         // corrections come as a tool call
	inDialect bool         // their schema is the one for providers' dialects
}

var (
	// correctionLists has the bindings that read corrections. The key is whether the
	// output's replies are repaired.
	correctionLists = map[bool]func() (*Binding[correction.List], error){true: bindCorrections(BindOption{}), false: bindCorrections(NoRepair())}
	// correctionSchemas has the bindings that the model is shown. The key is whether
	// the model has a dialect.
	correctionSchemas = map[bool]func() (*Binding[any], error){false: bindCorrectionSchema(false), true: bindCorrectionSchema(true)}
)

func bindCorrections(mode BindOption) func() (*Binding[correction.List], error) {
	return sync.OnceValues(func() (*Binding[correction.List], error) {
		return Bind[correction.List](WithName(correction.Name), ForbidExtra(), mode)
	})
}

func bindCorrectionSchema(inDialect bool) func() (*Binding[any], error) {
	return sync.OnceValues(func() (*Binding[any], error) { return BindSchema[any]([]byte(correction.Schema(inDialect))) })
}

// setFormat gives req the format that the next reply is to have: that of
// corrections if they were asked for, and else the output's.
func (r *reader) setFormat(req *chat.Request) {
	switch {
	case r.corrections == nil || r.corrections.format == nil:
	case r.askedForCorrections():
		req.Format = r.corrections.format
	default:
		req.Format = r.corrections.whole
	}
}

// askedForCorrections reports whether the latest answer to an output asked for
// corrections.
func (r *reader) askedForCorrections() bool {
	if r.corrections == nil {
		return false
	}
	for _, m := range slices.Backward(r.messages) {
		if m.Role == chat.RoleUser || (m.Role == chat.RoleTool && r.tool(m.ToolName) != nil) {
			return isRejection(m) && correction.IsAsked(m.Text)
		}
	}
	return false
}

// areCorrections reports whether text, which was sent in place of a value, holds
// corrections.
func (r *reader) areCorrections(h *history, text string) bool {
	return r.corrections != nil && h.last != "" && correction.InText(text, r.text.contract.SchemaJSON(), h.last)
}

// readCorrections applies the corrections in text to the rejected value, and reads
// the whole corrected value.
func (r *reader) readCorrections(h *history, text string) (parsed, error) {
	failed, rejected := parsed{name: correction.Name, written: text}, h.rejected
	b, err := correctionLists[r.text.contract.Mode == report.ModeRepair]()
	if err != nil {
		return failed, err
	}
	if rejected == nil {
		issue := report.Issue{Problem: report.Problem{Type: correction.Invalid, Msg: nothingToCorrect}, Input: jsontree.Quote(text)}
		return failed, issuesError(correction.Name, text, issue)
	}
	sent, err := b.untyped().readAllowingDoubts(text)
	failed.repairs = sent.repairs
	if err != nil {
		return failed, err
	}
	list := typed[correction.List](sent.value)
	applied, issues := rejected.Apply(list, r.corrections.inDialect)
	if issues != nil {
		return failed, issuesError(correction.Name, text, issues...)
	}
	corrected := &binding{rejected.contract}
	got, err := corrected.readAllowingDoubts(applied.JSON)
	// A string that looks like JSON may be meant as text. Only the schema can tell.
	if invalid, ok := asInvalid(err); ok && applied.Parsed {
		asText, _ := rejected.Apply(list, false)
		other, otherErr := corrected.readAllowingDoubts(asText.JSON)
		still, isInvalid := asInvalid(otherErr)
		hasFewerErrors := isInvalid && still.count() < invalid.count()
		if otherErr == nil || hasFewerErrors {
			applied, got, err = asText, other, otherErr
		}
	}
	// A key that a correction added and that is then ignored was a wrong path.
	for _, path := range got.ignored {
		if i, added := applied.Added[path]; added {
			issues = append(issues, correction.PathIssue(i, list.Corrections[i], noSuchKey))
		}
	}
	if issues != nil {
		return failed, issuesError(correction.Name, text, issues...)
	}
	got.repairs, got.applied, got.written = append(sent.repairs, got.repairs...), &applied, text
	got.name = cmp.Or(rejected.name, got.name)
	return got, err
}

// A rejectedValue is a value that the model may send corrections for. The corrected
// value is read again by the same contract.
type rejectedValue struct {
	correction.Rejected
	contract *contract
	name     string // of its tool, if the value cannot tell its variant itself
}

// correctable returns got as a value that the model may correct for these issues, or
// nil if it cannot be corrected. calls holds the call that got was read from, and is
// nil if got was read from the text.
func (r *reader) correctable(got *parsed, calls []chat.ToolCall, issues []report.Issue) *rejectedValue {
	value := got.source.outcome.Value()
	// A model that gave no corrections may need to decline, and their format does not allow that.
	gaveNone := got.applied != nil && len(got.applied.Paths) == 0
	if r.corrections == nil || value.Written == "" || value.HasRival || gaveNone {
		return nil
	}
	rejected := &rejectedValue{Rejected: correction.Rejected{JSON: value.Written, Issues: issues}, contract: got.source.contract}
	if calls != nil && got.source.contract.Variants == nil {
		rejected.name = got.name
	}
	return rejected
}

// isUnfixedBy reports whether corrections were applied to v and fixed none of its
// errors, so that they must be undone. issues are those of the corrected value.
func (v *rejectedValue) isUnfixedBy(applied *correction.Applied, issues []report.Issue) bool {
	return applied != nil && v.IsUnmendedBy(applied, issues)
}

// askForCorrections returns the text that follows a re-prompt to ask for
// corrections. It returns "" if the model should write the whole value again.
func (r *reader) askForCorrections(f failure) string {
	rejected := f.rejected
	if rejected == nil || !correction.AreCheaper(rejected.JSON, rejected.Issues) {
		return ""
	}
	if !r.corrections.byTool && !correction.AreDistinct(r.text.contract.SchemaJSON(), rejected.JSON) {
		return ""
	}
	return errorsToCorrect(f) + correction.Ask(report.FormatLoc(rejected.Issues[0].Loc), r.corrections.byTool, r.corrections.inDialect)
}
