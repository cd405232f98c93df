package decode

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/structout/structout/internal/gotype/jsonmethod"
	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/decimal"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// A type with UnmarshalJSON reads its own JSON. Where a node describes that JSON,
// this file does for it what the decoder does for a plain struct.

// ownFields returns the node of the fields of n, if they describe the JSON that
// its UnmarshalJSON reads, and else n.
func ownFields(n *plan.Node) *plan.Node {
	if alias := n.Alias(); n.Kind == plan.JSON && alias != nil && alias.Type == n.Type {
		return alias
	}
	return n
}

// withPlainFields is withExtraRules for a node that has PlainFields. isAsChecked says that
// the method has stored just what the fields' own rules have passed.
func (d *decoder) withPlainFields(n *plan.Node, v reflect.Value) (isAsChecked, ok bool) {
	if d.text[d.pos] != '{' {
		return false, d.withExtraRules(n, v)
	}
	// Read a plain struct, strictly and apart from the report.
	plain, start := reuse(&d.plain, n.Type), d.pos
	defer plain.SetZero()
	opts, outer, issues, ignored, stored := d.Options, d.report, d.issues, d.unions.ignored, d.stored
	d.Mode, d.NullIsAbsent, d.Screen, d.report, d.issues = report.ModeStrict, false, nil, report.Report{}, 0
	ok = d.object(n.Alias(), plain)
	fits := d.report.Empty()
	d.Options, d.report, d.issues, d.unions.ignored, d.stored = opts, outer, issues, ignored, stored
	if !ok {
		return false, false
	}
	json := d.text[start:d.pos]
	if !fits || strings.Contains(json, `""`) { // the schema may take an empty string as absent
		d.pos = start
		return false, d.withExtraRules(n, v)
	}
	isStored := d.userMethod(n, json, func() error { return jsonmethod.Call(v, []byte(json)) })
	return isStored && isSame(plain, v), d.err == nil
}

// isSame reports whether the addressable structs a and b are deeply equal. Most are equal to == too.
func isSame(a, b reflect.Value) bool {
	return (a.Type().Comparable() && a.Equal(b)) || reflect.DeepEqual(a.Addr().Interface(), b.Addr().Interface())
}

// absentIn returns a function that reports whether json leaves out the field of n
// at a path of Go names, indexes and keys. It returns nil if there is no telling.
func absentIn(n *plan.Node, json string) func(path []string) bool {
	if ownFields(n) == n {
		return nil
	}
	root := sync.OnceValue(func() *jsontree.Value { return jsontree.Tree(json) })
	members := map[*jsontree.Value]map[string]*jsontree.Value{}
	member := func(o *plan.Object, v *jsontree.Value, name string) *jsontree.Value {
		if members[v] == nil {
			members[v] = byKey(respelled(o, v))
		}
		return members[v][name]
	}
	return func(path []string) bool {
		n, v := ownFields(n), root()
		for _, step := range path {
			switch index, err := strconv.Atoi(step); {
			case n.Kind == plan.Struct && v.Kind == jsontree.Object:
				i := slices.IndexFunc(n.Object.Fields, func(f plan.Field) bool { return f.GoName == step })
				if i < 0 {
					continue // an embedded struct
				}
				field := &n.Object.Fields[i]
				if v = member(n.Object, v, field.Name); v == nil || v.Kind == jsontree.Null {
					return field.Default == ""
				}
				n = field.Node
			case n.Elem != nil && err == nil && index >= 0 && index < len(v.Items):
				n, v = n.Elem, v.Items[index]
			default:
				return false
			}
			n = ownFields(n.Target())
		}
		return false
	}
}

// isAllowedZero reports whether an issue below n is about a zero that
// validate:"omitempty" allows, although the schema shows the rules after it.
func isAllowedZero(n *plan.Node, issue report.Issue) bool {
	for _, step := range issue.Loc {
		key, _ := step.(string)
		switch {
		case n.ExtraRules != nil && n.Kind != plan.JSON: // a schema method may have added the rule
			return false
		case n.Kind == plan.Struct && n.Object.LookupFold(key) >= 0:
			n = n.Object.Fields[n.Object.LookupFold(key)].Node
		case n.Elem != nil:
			n = n.Elem
		default:
			return false
		}
		n = ownFields(n.Target())
	}
	return n.ZeroOK && n.ExtraRules == nil && spellsZero(n.Kind, issue.Input)
}

// spellsZero reports whether json is the zero of a string or a number of that kind, as 0.0 is too.
func spellsZero(kind plan.Kind, json string) bool {
	if kind == plan.Int || kind == plan.Float {
		return json != "" && jsontree.KindOf(json[0]) == jsontree.Number && decimal.Parse(json).Sign() == 0
	}
	return kind == plan.String && json == `""`
}

// byKey returns the members of an object by their keys.
func byKey(object *jsontree.Value) map[string]*jsontree.Value {
	members := make(map[string]*jsontree.Value, len(object.Members))
	for _, m := range object.Members {
		members[m.Key] = m.Value
	}
	return members
}

// requireUnproven reports the fields of v that are zero because object lacks them,
// where the schema of n could not require them. loc is the path of v below the value being read.
func (d *decoder) requireUnproven(n *plan.Node, v reflect.Value, object *jsontree.Value, loc []any) {
	for _, omitted := range n.Unproven().Omissions(v, object) {
		problem := report.Missing
		if omitted.KeyUnknown {
			problem.Msg += "; UnmarshalJSON fills it from no key of this object (if it may stay unset, its json tag needs omitempty)"
		}
		d.add(report.Issue{Problem: problem, Loc: slices.Concat(loc, omitted.Loc), Input: omitted.Object.Raw})
	}
}

// validateInside calls the Validate methods of the values in v that tree gives.
// loc is the path of v below the value being read.
func (d *decoder) validateInside(n *plan.Node, v reflect.Value, tree *jsontree.Value, loc []any) {
	child := func(n *plan.Node, v reflect.Value, tree *jsontree.Value, step any) {
		for n.Kind == plan.Pointer && !v.IsNil() {
			n, v = n.Elem, v.Elem()
		}
		if tree == nil || tree.Kind == jsontree.Null || n.Kind == plan.Pointer || d.err != nil {
			return
		}
		mark, loc := d.issues, append(slices.Clip(loc), step)
		if n.Unproven() != nil && tree.Kind == jsontree.Object {
			d.requireUnproven(n, v, tree, loc)
		}
		d.validateInside(ownFields(n), v, tree, loc)
		if d.issues == mark && n.Validates {
			d.validate(n, v, tree.Raw, loc...)
		}
	}
	switch n.Kind {
	case plan.Struct:
		for _, field := range n.Object.Fields {
			if value, err := v.FieldByIndexErr(field.Index); err == nil && !field.Reshaped {
				child(field.Node, value, tree.Get(field.Name), field.Name)
			}
		}
	case plan.Slice, plan.Array:
		for i := 0; i < v.Len() && len(tree.Items) > 0; i++ {
			child(n.Elem, v.Index(i), tree.Items[min(i, len(tree.Items)-1)], i)
		}
	case plan.Map:
		members, keys := byKey(tree), v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		for _, key := range keys {
			entry := reflect.New(n.Elem.Type).Elem()
			entry.Set(v.MapIndex(key))
			child(n.Elem, entry, cmp.Or(members[fmt.Sprint(key)], tree), fmt.Sprint(key))
			v.SetMapIndex(key, entry)
		}
	}
}
