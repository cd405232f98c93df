package reply

import (
	"slices"
	"strconv"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/jsonschema/rawschema"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/decimal"
	"github.com/structout/structout/internal/text/jsontree"
)

// planTarget tells a raw schema how the decoder stores a value.
type planTarget struct{ node *plan.Node }

// targetOf returns the target for n, or nil if n stores every value exactly.
func targetOf(n *plan.Node) rawschema.Target {
	switch n = n.Target(); n.Kind {
	case plan.JSON:
		return methodTargetOf(n.Type)
	case plan.Union:
		return unionTarget(nil).with(planTarget{n})
	case plan.Int, plan.BigInt, plan.Float, plan.Number, plan.Bool, plan.Struct, plan.Slice, plan.Array, plan.Map:
		return planTarget{n}
	}
	return nil
}

func (t planTarget) Scalar(v *jsontree.Value) *jsontree.Value {
	switch t.node.Kind {
	case plan.Int, plan.BigInt:
		return coerce.ToInteger(v)
	case plan.Number:
		return coerce.ToNumber(v)
	case plan.Float:
		return rounded(coerce.ToNumber(v), t.node.Type.Bits())
	case plan.Bool:
		return coerce.ToBool(v)
	}
	return v
}

func (t planTarget) Item() rawschema.Target {
	if t.node.Kind != plan.Slice && t.node.Kind != plan.Array {
		return nil
	}
	return targetOf(t.node.Elem)
}

func (t planTarget) Member(key string, position int) rawschema.Slot {
	switch n := t.node; n.Kind {
	case plan.Map:
		if n.Key.Kind == plan.Int {
			key = integerKey(key)
		}
		return rawschema.Slot{Kind: rawschema.Entry, Name: key, Target: targetOf(n.Elem)}
	case plan.Struct:
		i := position
		if i >= len(n.Object.Fields) || n.Object.Fields[i].Name != key {
			i = n.Object.Lookup(key)
		}
		if i < 0 {
			i = n.Object.LookupFold(key)
		}
		if i >= 0 {
			f := &n.Object.Fields[i]
			return rawschema.Slot{Kind: rawschema.Field, Name: f.Name, Guessed: f.Name == f.GoName, Target: targetOf(f.Node)}
		}
		if rest := n.Object.Rest; rest != nil && rest.Node.Target().Kind == plan.Map {
			return planTarget{rest.Node.Target()}.Member(key, position)
		}
	}
	return rawschema.Slot{}
}

// unionTarget stands for several targets, of which the decoder has yet to choose one.
// It assumes the one that changes a value.
type unionTarget []rawschema.Target

// with adds t, or each of its variants, unless it is there.
func (u unionTarget) with(t rawschema.Target) unionTarget {
	switch t := t.(type) {
	case nil:
		return u
	case unionTarget:
		for _, variant := range t {
			u = u.with(variant)
		}
		return u
	case planTarget:
		if t.node.Kind == plan.Union {
			for _, variant := range t.node.Choice.Variants {
				u = u.with(targetOf(variant))
			}
			return u
		}
	}
	if slices.Contains(u, t) {
		return u
	}
	return append(u, t)
}

func (u unionTarget) Scalar(v *jsontree.Value) *jsontree.Value {
	for _, t := range u {
		if stored := t.Scalar(v); stored != v {
			return stored
		}
	}
	return v
}

func (u unionTarget) Item() rawschema.Target {
	var items unionTarget
	for _, t := range u {
		items = items.with(t.Item())
	}
	return items
}

func (u unionTarget) Member(key string, position int) (slot rawschema.Slot) {
	var targets unionTarget
	for _, t := range u {
		s := t.Member(key, position)
		if s.Kind > slot.Kind || (s.Kind == slot.Kind && s.Name != key) {
			slot = s
		}
		targets = targets.with(s.Target)
	}
	slot.Target = targets
	return slot
}

// integerKey returns key as a map with integer keys stores it.
func integerKey(key string) string {
	if number, ok := coerce.Integer(key); ok {
		return decimal.Parse(number).String()
	}
	return key
}

// rounded returns v as a float of that size prints it.
func rounded(v *jsontree.Value, bits int) *jsontree.Value {
	exactDigits := 15
	if bits == 32 {
		exactDigits = 6
	}
	if v.Kind != jsontree.Number || (len(v.Text) <= exactDigits && !decimal.HasExponent(v.Text)) {
		return v
	}
	x, err := strconv.ParseFloat(v.Text, bits)
	if err != nil {
		return v // the decoder refuses it
	}
	kept := decimal.Parse(strconv.FormatFloat(x, 'e', -1, bits))
	if kept == decimal.Parse(v.Text) {
		return v
	}
	return coerce.Replace(v, jsontree.Number, kept.String())
}
