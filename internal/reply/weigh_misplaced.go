package reply

import (
	"slices"
	"sync"

	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/prose"
	"github.com/structout/structout/internal/text/report"
)

// This file refuses a reply whose answer stands under a key that is ignored. Unlike a
// doubt, this is never settled: what is left without the key is not an answer.

// extraKey returns the problem with an unknown key, with advice on what to do.
func extraKey(advice string) report.Problem {
	return report.Problem{Type: report.ExtraForbidden.Type, Msg: report.ExtraForbidden.Msg + "; " + advice}
}

var (
	answerUnderKey = extraKey("give the answer itself, not under this key")
	answerInNone   = extraKey("give an answer, or " + wire.AbsentName + " with nothing in it")

	// remarkKeys only say why there is no answer.
	remarkKeys = sync.OnceValue(func() coerce.Names { return coerce.NewNames("reason", "explanation") })
)

// refuseMisplaced adds an issue for each ignored key that holds the answer. For a
// value that lacks fields anyway, that tells the model where they went.
func refuseMisplaced(c *Contract, v *Verdict) {
	if c.Mode != report.ModeRepair || len(v.Ignored) == 0 {
		return
	}
	lacksFields := slices.ContainsFunc(v.Issues, func(issue report.Issue) bool { return issue.Type == report.Missing.Type })
	if !v.fits() && !lacksFields {
		return
	}
	w := keyWeigher{form: &c.form}
	takesNoOthers := !c.form.Outline().Open && !c.form.Outline().InvitesOthers
	for _, m := range v.Ignored {
		var problem report.Problem
		switch atRoot := len(m.Plain) == 1; {
		case !atRoot && !lacksFields && c.Name != wire.AbsentName, saysNothingNew(m):
			continue
		case c.Name == wire.AbsentName && (m.Input[0] != '"' || remarkKeys().Candidates(m.Key) == nil):
			problem = answerInNone
		case atRoot && containerIn(m) != "" && w.isFrame(m, w.given(m)):
			problem = answerUnderKey
		case atRoot && m.Key == "type" && m.Input == `"object"` && w.given(m).namesOutput:
			problem = schemaEcho
		case atRoot && wire.IsFailure(m.Key, m.Input) && w.given(m).notNull == 0:
			problem = wire.AnswerIsFailure
		case m.Field == nil:
			continue
		case lacksFields && w.holdsFields(m), atRoot && takesNoOthers && containerIn(m) != "" && len(w.given(m).values) == 0:
			problem = answerUnderKey
		default:
			continue
		}
		if report.CanAppend(len(v.Issues), len(m.Loc)) {
			v.Issues = append(v.Issues, report.Issue{Problem: problem, Loc: m.Loc, Input: m.Input})
		}
	}
}

// saysNothingNew reports whether m is blank, or is another spelling of a key that was given.
func saysNothingNew(m report.Ignored) bool {
	isEmptyContainer := opensContainer(m.Input[0]) && jsontree.SkipSpace(m.Input, 1) == len(m.Input)-1
	isBlank := m.Input == "null" || m.Input == `""` || isEmptyContainer
	return isBlank || (m.Field != nil && m.Field(m.Key) == report.Given)
}

// containerIn returns the object or the list that m holds, also in a string, or "".
func containerIn(m report.Ignored) string {
	if opensContainer(m.Input[0]) {
		return m.Input
	}
	const maxDepth = 64
	text, _ := jsontree.Unquote(m.Input)
	if json, whole := prose.Embedded(text, maxDepth); whole {
		return json
	}
	return ""
}

// isFrame reports whether the root is only a frame around the answer in m, such
// as a schema or a tool's definition. Its title or its name may then pass for a field.
func (w *keyWeigher) isFrame(m report.Ignored, root *givenFields) bool {
	if w.form.Outline().Has(m.Key) || (!root.namesOutput && !w.form.MayHoldAnswer(m.Key)) {
		return false
	}
	json, known := containerIn(m), 0
	for key := range jsontree.Keys(json) {
		if w.form.HasOwnOrItemProperty(key) {
			known++
		}
	}
	return known > root.countEqual(json)
}

// holdsFields reports whether m has a field that its object lacks, and is not about
// something else. It is about something else, such as a guardian or a maker, if it
// differs in each field that the object gave, and says no more than that does.
func (w *keyWeigher) holdsFields(m report.Ignored) bool {
	json := containerIn(m)
	fields, lacking := map[string]bool{}, 0
	for key := range jsontree.Keys(json) {
		if presence := m.Field(key); presence != report.NoField && !fields[coerce.Fold(key)] {
			fields[coerce.Fold(key)] = true
			if presence == report.Absent {
				lacking++
			}
		}
	}
	if lacking == 0 || lacking == len(fields) {
		return lacking > 0
	}
	return len(fields) > w.given(m).notNull || w.given(m).countEqual(json) > 0
}

// givenFields are the members of an object that its schema knows.
type givenFields struct {
	object      string
	values      map[string]string // JSON by folded key
	digests     map[string]uint64 // of the values that were compared
	notNull     int
	namesOutput bool // its name or its title is the output's
}

// given returns the known members of the object that has m. It keeps the last result,
// since one object may have many ignored members.
func (w *keyWeigher) given(m report.Ignored) *givenFields {
	g := &w.holder
	if g.values != nil && g.object == m.Object {
		return g
	}
	*g = givenFields{object: m.Object, values: map[string]string{}}
	outline := w.form.Outline().At(m.Plain[:max(len(m.Plain)-1, 0)])
	for key, value := range jsontree.Members(m.Object) {
		if !outline.Has(key) {
			continue
		}
		g.values[coerce.Fold(key)] = value
		if value != "null" {
			g.notNull++
		}
		if coerce.SameName(key, "name") || coerce.SameName(key, "title") {
			name, isString := jsontree.Unquote(value)
			g.namesOutput = g.namesOutput || (isString && w.form.IsOutput(name))
		}
	}
	return g
}

// countEqual counts the members of the object json that g has with the same value.
func (g *givenFields) countEqual(json string) (count int) {
	if g.digests == nil {
		g.digests = map[string]uint64{}
		for key, value := range g.values {
			g.digests[key] = jsontree.Digest(value)
		}
	}
	for key, value := range jsontree.Members(json) {
		if digest, ok := g.digests[coerce.Fold(key)]; ok && digest == jsontree.Digest(value) {
			count++
		}
	}
	return count
}
