package decode

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/jsonschema/rawschema"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/internal/text/stringified"
)

// extraRulesCache lets the levels of a recursive type share the work of checking their
// ExtraRules. It lasts for the outermost value that has some.
type extraRulesCache struct {
	// A text is known by the address of its first byte.
	trees    map[*byte]*jsontree.Value
	picks    map[pickKey]int // the variant that each union's value was read as
	repaired map[repairedKey]*jsontree.Value
}

type pickKey struct {
	choice *plan.Choice
	text   *byte
}

type repairedKey struct {
	node  *plan.Node
	value *jsontree.Value
}

func address(text string) *byte { return unsafe.StringData(text) }

// tree passes over the value at the position, and returns it.
func (d *decoder) tree() (tree *jsontree.Value, ok bool) {
	if tree = d.cache.trees[address(d.text[d.pos:])]; tree != nil {
		d.pos += len(tree.Raw)
		return tree, true
	}
	json, ok := d.skip()
	if !ok {
		return nil, false
	}
	tree = jsontree.Tree(json)
	d.cache.index(tree)
	return tree, true
}

// index keeps the parts of tree that are long enough to be worth finding again.
func (c *extraRulesCache) index(tree *jsontree.Value) {
	const short = 256
	if len(tree.Raw) < short {
		return
	}
	c.trees = put(c.trees, address(tree.Raw), tree)
	for _, item := range tree.Items {
		c.index(item)
	}
	for _, m := range tree.Members {
		c.index(m.Value)
	}
}

// put stores a value in m, which it makes if it is nil, and returns m.
func put[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = value
	return m
}

// withExtraRules reads a value, and applies the rules that its schema methods add.
func (d *decoder) withExtraRules(n *plan.Node, v reflect.Value) bool {
	if d.cache == nil {
		d.cache = new(extraRulesCache)
		defer func() { d.cache = nil }()
	}
	start := d.pos
	tree, ok := d.tree()
	switch {
	case !ok:
		return false
	case n.ReadsAnything():
		return d.bySchemaAlone(n, v, tree, start)
	}
	mark, text := d.issues, tree
	if n.ExtraRulesRepair {
		result, ok := d.checkExtraRules(n, tree, d.Mode)
		if !ok {
			return false
		}
		d.adopt(report.Report{Repairs: result.Repairs})
		text = result.Value
	}
	if !d.readTree(n, v, text, text != tree, start) {
		return false
	}
	// The value is stored, so what would still need a repair is wrong.
	result, ok := d.checkExtraRules(n, d.rewriter().asRead(n, text), report.ModeStrict)
	if ok {
		d.mergeIssues(n, result.Report, mark)
	}
	return ok
}

// readTree decodes tree into v. Unless it has been changed, tree is the text at start.
func (d *decoder) readTree(n *plan.Node, v reflect.Value, tree *jsontree.Value, changed bool, start int) bool {
	if changed {
		return d.withInput(tree.JSON(), func() bool { return d.byKind(n, v) })
	}
	d.pos = start
	return d.byKind(n, v)
}

// checkExtraRules evaluates n.ExtraRules on tree. It returns false if that exceeds a limit.
func (d *decoder) checkExtraRules(n *plan.Node, tree *jsontree.Value, mode report.Mode) (rawschema.Result, bool) {
	result, err := n.ExtraRules.Check(tree, mode, d.MaxDepth-d.depth, &d.patterns)
	if fields := ownFields(n); fields != n {
		result.Issues = slices.DeleteFunc(result.Issues, func(issue report.Issue) bool { return isAllowedZero(fields, issue) })
	}
	if err != nil {
		d.err = &LimitError{err.Error()}
	}
	return result, err == nil
}

// mergeIssues adds the issues from ExtraRules to those that the decoder has found since
// mark. It leaves out any at or below a value that the decoder has found wrong already.
func (d *decoder) mergeIssues(n *plan.Node, extra report.Report, mark int) {
	if extra.Count() == 0 {
		return
	}
	mark = min(mark, len(d.report.Issues))
	wrong := map[string]bool{}
	for _, issue := range d.report.Issues[mark:] {
		wrong[coerce.Fold(report.FormatLoc(issue.Loc[min(d.depth, len(issue.Loc)):]))] = true
	}
	extra.Issues = slices.DeleteFunc(extra.Issues, func(issue report.Issue) bool {
		for depth := range len(issue.Loc) + 1 {
			if wrong[coerce.Fold(report.FormatLoc(issue.Loc[:depth]))] {
				return true
			}
		}
		return false
	})
	d.adopt(report.Report{Issues: extra.Issues, Omitted: extra.Omitted})
	if n.Kind != plan.Struct {
		return
	}
	order := func(issue report.Issue) int {
		if len(issue.Loc) > d.depth {
			key, _ := issue.Loc[d.depth].(string)
			if i := n.Object.LookupFold(key); i >= 0 {
				return i
			}
		}
		return len(n.Object.Fields)
	}
	slices.SortStableFunc(d.report.Issues[mark:], func(a, b report.Issue) int { return order(a) - order(b) })
}

// bySchemaAlone reads a value whose ExtraRules are all that is known of its JSON: an any,
// a json.RawMessage or a type with UnmarshalJSON. It checks tree first, and decodes it
// only if it passes.
func (d *decoder) bySchemaAlone(n *plan.Node, v reflect.Value, tree *jsontree.Value, start int) bool {
	shown := withoutGroupNulls(n.Alias(), tree)
	if n.ShowsKnown {
		shown = d.rewriter().asShown(n, shown)
	}
	result, ok := d.checkExtraRules(n, shown, d.Mode)
	if !ok {
		return false
	}
	shorthands := d.takeShorthands(n, &result.Report)
	// An UnmarshalJSON method most likely calls encoding/json, which takes any
	// case in every mode, and the last of two. So it gets only the checked keys.
	if result.Count() == 0 && n.Kind == plan.JSON {
		if respelled := n.ExtraRules.Respelt(result.Value); respelled != nil {
			d.adopt(result.Report)
			if result, ok = d.checkExtraRules(n, respelled, d.Mode); !ok {
				return false
			}
			shorthands = d.takeShorthands(n, &result.Report)
		}
	}
	if result.Count() > 0 && n.Inferred && n.Takes()&tree.Kind == 0 && d.readsOtherKind(n, v, tree, start) {
		return true
	}
	if d.err != nil {
		return false
	}
	d.adopt(result.Report)
	d.noteKeys(n, result)
	if result.Count() > 0 {
		return true
	}
	value, mark := result.Value, d.issues
	if n.Kind == plan.JSON {
		value = forUnmarshaler(n.Alias(), value)
	}
	passed, rewrite := value, d.rewriter()
	if n.Kind == plan.JSON {
		passed = rewrite.inStandardForm(n, passed, false, nil)
		d.collect(rewrite)
	}
	if n.ShowsKnown && d.issues == mark {
		passed = rewrite.forEncodingJSON(n, passed, nil)
		d.collect(rewrite)
	}
	if d.issues > mark || d.err != nil {
		return d.err == nil
	}
	end := d.pos
	ok = d.readTree(n, v, passed, passed != tree, start)
	if len(shorthands) > 0 && (!ok || d.issues > mark || !storesAll(n, v, shorthands)) {
		d.undoMethodCall(v, mark, end)
		d.adopt(report.Report{Issues: shorthands})
		return true
	}
	if !ok {
		return false
	}
	if d.issues == mark && d.stream.speculative == 0 && ownFields(n) != n {
		d.validateInside(ownFields(n), v, value, nil)
	}
	return d.err == nil
}

// readsOtherKind gives the method of n a kind of JSON that its inferred schema does
// not show, such as a string that is short for an object. It reports whether the
// method made a value of that. If not, the decoder is as it was.
func (d *decoder) readsOtherKind(n *plan.Node, v reflect.Value, tree *jsontree.Value, start int) bool {
	_, isStringified := stringified.Read(tree.AsString(), stringified.AnyKind, d.MaxDepth)
	if tree.Kind == jsontree.Null || isStringified || d.stream.speculative > 0 {
		return false
	}
	// An object in place of a list is its one item, which must not lack a field.
	if isList := n.Type.Kind() != reflect.Struct && n.Takes()&jsontree.Array != 0; isList && tree.Kind == jsontree.Object {
		if result, ok := d.checkExtraRules(n, jsontree.NewArray(tree), report.ModeStrict); !ok || result.Count() > 0 || len(result.Ignored) > 0 {
			return false
		}
	}
	mark, end := d.issues, d.pos
	if d.readTree(n, v, tree, false, start) && d.issues == mark && !v.IsZero() {
		return true
	}
	d.undoMethodCall(v, mark, end)
	return false
}

// undoMethodCall undoes a call of v's method with JSON that its schema rules out, even
// if the method panicked. mark is the count of issues before, and end the end of that JSON.
func (d *decoder) undoMethodCall(v reflect.Value, mark, end int) {
	d.truncateIssues(mark)
	v.SetZero()
	d.pos, d.err = end, nil
}

// noteKeys records the known and the unknown keys of a value whose fields describe
// what its method reads, as closeStruct does for a plain struct.
func (d *decoder) noteKeys(n *plan.Node, result rawschema.Result) {
	if n.Kind != plan.JSON || n.Alias() == nil {
		return
	}
	if o := n.Alias().Target().Object; o != nil {
		d.unions.found = 0
		for _, m := range result.Value.Members {
			if o.Lookup(m.Key) >= 0 {
				d.unions.found++
			}
		}
	}
	d.unions.ignored += len(result.Ignored)
	for _, member := range result.Ignored {
		d.report.Ignore(member, d.depth+len(member.Loc), func() []any { return d.loc(member.Loc...) })
	}
}
