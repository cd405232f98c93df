package decode

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/internal/text/stringified"
)

// unionState is the part of a decoder that chooses between the variants of unions.
type unionState struct {
	variant int // the variant that a union at the root was read as, or -1
	found   int // how many fields were given in the object that closed last
	ignored int // how many unknown keys have been ignored so far
	trying  int // how many trials are under way

	// Each variant of an outer union reads the inner ones again. Without the memo
	// a recursive union would double its work at every level.
	memo    map[memoKey]*trial
	source  int // which text is being read: 0 for the reply
	sources map[sourceKey]int
}

// memoKey identifies a union's value in one of the texts that are read.
type memoKey struct {
	choice      *plan.Choice
	source, pos int
}

// sourceKey identifies a text that withInput reads, by its content and the value that it replaces.
type sourceKey struct {
	source, pos int
	step        any
	json        string
}

// sourceOf numbers the texts that withInput reads during a trial.
func (d *decoder) sourceOf(json string) int {
	if d.unions.trying == 0 {
		return d.unions.source
	}
	key := sourceKey{source: d.unions.source, pos: d.pos, json: json}
	if d.depth > 0 {
		key.step = d.frames[d.depth-1].step()
	}
	if d.unions.sources[key] == 0 {
		d.unions.sources[key] = len(d.unions.sources) + 1
	}
	return d.unions.sources[key]
}

// trial is the outcome of reading a value as one variant.
type trial struct {
	report.Report
	variant int
	value   reflect.Value
	end     int
	ignored int
	// affinity says how much a value that does not fit was meant as this variant.
	affinity int
}

// union reads a value as the variant that its tag names, or else as the one that fits best.
func (d *decoder) union(n *plan.Node, v reflect.Value) bool {
	if d.stream.active {
		return d.streamUnion(n, v)
	}
	tag, variant := d.readTag(n.Choice)
	if variant >= 0 {
		d.picked(n.Choice, variant)
		return d.boxed(n.Choice.Variants[variant], v)
	}
	if d.unions.trying == 0 {
		d.unions.memo, d.unions.sources = emptied(d.unions.memo), emptied(d.unions.sources)
	}
	key := memoKey{n.Choice, d.unions.source, d.pos}
	t := d.unions.memo[key]
	if t == nil {
		if t = d.tryAll(n.Choice, tag); t == nil {
			return false
		}
		if d.unions.trying > 0 {
			d.unions.memo[key] = t
		}
	}
	d.picked(n.Choice, t.variant)
	if d.context.enabled() && t.variant >= 0 {
		d.unions.trying++ // keeps the memo, so that inner unions are not tried again
		ok := d.boxed(n.Choice.Variants[t.variant], v)
		d.unions.trying--
		return ok
	}
	d.accept(t)
	if t.value.IsValid() {
		v.Set(t.value)
	}
	return true
}

// emptied returns m if it is empty, and else a new map. Clearing m would cost its
// largest size each time.
func emptied[K comparable, V any](m map[K]V) map[K]V {
	if m == nil || len(m) > 0 {
		return map[K]V{}
	}
	return m
}

// picked notes the variant of the value at the position.
func (d *decoder) picked(c *plan.Choice, variant int) {
	if d.cache != nil {
		d.cache.picks = put(d.cache.picks, pickKey{c, address(d.text[d.pos:])}, variant)
	}
	if d.depth == 0 {
		d.unions.variant = variant
	}
}

// readTag looks ahead for the member that names the variant. It returns the
// member's JSON, if there is one, and the variant, or -1.
func (d *decoder) readTag(c *plan.Choice) (tag string, variant int) {
	if c.Tag == "" || d.text[d.pos] != '{' {
		return "", -1
	}
	start := d.pos
	defer func() { d.pos = start }()
	for separator := byte('{'); d.peek() == separator; separator = ',' {
		d.pos++
		if d.peek() == 0 {
			break
		}
		key, ok := d.key()
		if !ok {
			break
		}
		if key != c.Tag && jsontree.IsOpeningBracket(d.peek()) {
			d.willReread()
		}
		json, ok := d.skip()
		if !ok || key == c.Tag {
			tag = json
			break
		}
		if d.foldsKeys() && coerce.SameName(key, c.Tag) {
			tag = json
		}
	}
	return tag, c.Tagged(tag, d.Mode == report.ModeRepair)
}

// tryAll reads the value as each variant, and returns the outcome that stands.
// It returns nil if the text is not clean.
func (d *decoder) tryAll(c *plan.Choice, tag string) *trial {
	var valid, failing []*trial
	for i := range c.Variants {
		switch t := d.try(c, i); {
		case t == nil:
			return nil
		case t.Count() == 0:
			valid = append(valid, t)
		default:
			failing = append(failing, t)
		}
	}
	if tag == "" && len(failing) > 0 {
		valid = d.dropUnlikely(c, valid, failing)
	}
	if len(valid) > 0 {
		return d.bestValid(c, valid)
	}
	t := slices.MinFunc(failing, func(a, b *trial) int {
		return cmp.Or(cmp.Compare(b.affinity, a.affinity), cmp.Compare(a.Count(), b.Count()))
	})
	lacksValidTag := c.Tag != "" && d.text[d.pos] == '{'
	if c.Tag != "" && d.text[d.pos] == '"' && d.Mode == report.ModeRepair {
		tag, lacksValidTag = d.invalidTagInString(c, d.text[d.pos:t.end])
	}
	switch {
	case !lacksValidTag:
		return t
	case tag == "":
		return d.refusal(t, report.Issue{Problem: report.UnionTagNotFound(c.Tag)})
	}
	return d.refusal(t, report.Issue{Problem: report.UnionTagInvalid(c.Tag, tag, c.Tags())})
}

// invalidTagInString reports whether the JSON string holds an object that names no variant,
// and returns the JSON of its tag, if it has one.
func (d *decoder) invalidTagInString(c *plan.Choice, json string) (tag string, isInvalid bool) {
	inner, ok := stringified.ReadQuoted(json, jsontree.Object, d.MaxDepth-d.depth)
	if !ok {
		return "", false
	}
	var variant int
	d.withInput(inner.JSON, func() bool {
		tag, variant = d.readTag(c)
		return true
	})
	return tag, variant < 0
}

// dropUnlikely drops each variant that fits only because its tag, or all of its
// fields, may be absent, while the keys that it ignores point to another. With
// repair, it also drops one that knows fewer of the keys than a failing one does.
func (d *decoder) dropUnlikely(c *plan.Choice, valid, failing []*trial) []*trial {
	rival := slices.MaxFunc(failing, func(a, b *trial) int { return cmp.Compare(a.affinity, b.affinity) })
	return slices.DeleteFunc(valid, func(t *trial) bool {
		if t.ignored == 0 || ownFields(c.Variants[t.variant].Target()).Kind != plan.Struct {
			return false
		}
		if c.Tag != "" {
			return rival.affinity > t.affinity || t.affinity == 0
		}
		if t.affinity == 0 {
			return rival.affinity > 0
		}
		return d.Mode == report.ModeRepair && slices.ContainsFunc(failing, func(other *trial) bool { return d.outranks(c, other, t) })
	})
}

// outranks reports whether the failing variant of rival knows more of the object's
// keys than that of t, among them one whose value t would drop.
func (d *decoder) outranks(c *plan.Choice, rival, t *trial) bool {
	n := ownFields(c.Variants[rival.variant].Target())
	if n.Kind != plan.Struct || rival.affinity <= t.affinity {
		return false
	}
	return slices.ContainsFunc(t.Ignored, func(m report.Ignored) bool {
		return m.Input != "null" && (n.Object.Lookup(m.Key) >= 0 || n.Object.LookupFold(m.Key) >= 0)
	})
}

// bestValid prefers the variant that loses the fewest keys, and then one that
// needs no repair. Strict has no preference, as oneOf has none.
func (d *decoder) bestValid(c *plan.Choice, valid []*trial) *trial {
	if d.Mode != report.ModeStrict {
		cost := func(t *trial) int { return 2*t.ignored + min(len(t.Repairs), 1) }
		minCost := cost(slices.MinFunc(valid, func(a, b *trial) int { return cost(a) - cost(b) }))
		valid = slices.DeleteFunc(valid, func(t *trial) bool { return cost(t) > minCost })
	}
	if len(valid) == 1 {
		return valid[0]
	}
	names := make([]string, len(valid))
	for i, t := range valid {
		names[i] = cmp.Or(plan.TypeName(c.Variants[t.variant].Type), c.Variants[t.variant].Type.String())
	}
	return d.refusal(valid[0], report.Issue{Problem: report.UnionAmbiguous(names), Cause: report.ErrAmbiguous})
}

// refusal returns a trial whose only issue is about the whole value that t read.
func (d *decoder) refusal(t *trial, issue report.Issue) *trial {
	issue.Loc, issue.Input = d.loc(), d.text[d.pos:t.end]
	return &trial{Report: report.Report{Issues: []report.Issue{issue}}, variant: -1, end: t.end}
}

// try reads the value as one variant, and leaves the decoder as it was.
func (d *decoder) try(c *plan.Choice, variant int) *trial {
	n := c.Variants[variant]
	start, outer, issues, ignored := d.pos, d.report, d.issues, d.unions.ignored
	d.report, d.issues, d.unions.ignored, d.unions.found = report.Report{}, 0, 0, 0
	t := &trial{variant: variant, value: reflect.New(n.Type).Elem()}
	saved := d.context.suspend()
	d.unions.trying++
	ok := d.value(n, t.value)
	d.unions.trying--
	d.context = saved
	t.Report, t.end, t.ignored = d.report, d.pos, d.unions.ignored
	d.pos, d.report, d.issues, d.unions.ignored = start, outer, issues, ignored
	if !ok {
		return nil
	}
	t.affinity = d.affinity(n, t)
	return t
}

// affinity counts the keys that the variant knows. A constant that the value
// contradicts outweighs them, and the wrong kind of JSON outweighs that.
func (d *decoder) affinity(n *plan.Node, t *trial) int {
	const wrongConstant, wrongKind = -1 << 16, -1 << 30
	if n.Takes()&jsontree.KindOf(d.text[d.pos]) == 0 && d.unions.found == 0 {
		return wrongKind
	}
	for _, issue := range t.Issues {
		if len(issue.Loc) != d.depth+1 || issue.Type != "literal_error" {
			continue
		}
		if key, ok := issue.Loc[d.depth].(string); ok && len(ownFields(n.Target()).Object.TagValues(key)) == 1 {
			return wrongConstant + d.unions.found
		}
	}
	return d.unions.found
}

// accept makes a trial's outcome the decoder's own.
func (d *decoder) accept(t *trial) {
	for _, issue := range t.Issues {
		d.addAbsolute(issue)
	}
	if d.stream.speculative == 0 {
		d.report.Omitted += t.Omitted
		d.issues += t.Omitted
	}
	if report.CanAppend(len(d.report.Repairs), d.depth) {
		d.report.Repairs = append(d.report.Repairs, t.Repairs...)
	}
	d.report.Ignored = append(d.report.Ignored, t.Ignored...)
	d.pos, d.unions.ignored = t.end, d.unions.ignored+t.ignored
}
