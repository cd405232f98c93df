package dialect

import (
	"encoding/binary"
	"slices"

	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/text/jsontree"
)

// layout returns the layout by which package wire turns a reply back into plain JSON, and
// whether the root needs a wrapper. Where the branches of a union would be written alike but
// read differently, it changes the plan to write them as JSON in a string, so that every reply
// has one reading.
func (p *plan) layout() (_ *wire.Layout, wrapped bool, _ error) {
	for p.spend(1) {
		d := &deriver{plan: p, ids: map[*slot]int{}, layouts: map[string]*wire.Layout{}, objects: map[string]*wire.Object{}}
		root := d.layoutOf([]*slot{p.top}, fallback{})
		if len(d.clashes) > 0 || d.replanned {
			for _, b := range d.clashes {
				b.slot.writeInString(b.kind)
				p.clashed = true
			}
			continue
		}
		only := p.top.options[0]
		isOneObject := p.top.branchCount() <= 1 && p.top.inString == 0 && p.writtenKind(only.shape) == jsontree.Object
		isRefused := func(q *property) bool { return p.refusesAtRoot != nil && p.refusesAtRoot(q.name) }
		wrapped = !isOneObject || slices.ContainsFunc(only.properties, isRefused)
		return d.prune(root), wrapped, p.err()
	}
	return nil, false, p.err()
}

// deriver makes layouts. A layout reads a set of slots, since until a union's
// branch is known, a value may belong to any of them.
type deriver struct {
	*plan
	ids     map[*slot]int
	layouts map[string]*wire.Layout
	objects map[string]*wire.Object
	created []*wire.Layout
	clashes []fallback
	// replanned says that the plan has changed in some other way.
	replanned bool
}

// A fallback names the options of a slot that are written as JSON in a string if their layouts
// conflict.
type fallback struct {
	slot *slot
	kind jsontree.Kind
}

// clash records a conflict, which the next round of [plan.layout] resolves by b.
func (d *deriver) clash(b fallback) { d.clashes = append(d.clashes, b) }

// setKey returns a map key that is the same for equal sets of ids. It reorders ids.
func setKey(ids []int) string {
	slices.Sort(ids)
	var key []byte
	for _, id := range slices.Compact(ids) {
		key = binary.AppendUvarint(key, uint64(id))
	}
	return string(key)
}

// layoutOf returns the layout for a value of any of slots. outer is the union that
// brought them together.
func (d *deriver) layoutOf(slots []*slot, outer fallback) *wire.Layout {
	slots = slices.DeleteFunc(slots, func(s *slot) bool { return s == nil })
	if len(slots) == 0 || !d.spend(16*len(slots)) {
		return &wire.Layout{}
	}
	ids := make([]int, len(slots))
	for i, s := range slots {
		if d.ids[s] == 0 {
			d.ids[s] = len(d.ids) + 1
		}
		ids[i] = d.ids[s]
	}
	key := setKey(ids)
	if f := d.layouts[key]; f != nil {
		return f
	}
	f := &wire.Layout{}
	d.layouts[key] = f
	fallbackFor := func(kind jsontree.Kind) fallback {
		if !slices.ContainsFunc(slots, func(s *slot) bool { return s != slots[0] }) {
			return fallback{slots[0], kind}
		}
		return outer
	}

	var lists, maps, objects []*shape
	seen := map[*shape]bool{}
	for _, s := range slots {
		f.InString = f.InString || s.inString != 0
		for o := range s.nativeOptions() {
			f.Kinds |= d.writtenKind(o.shape)
			d.spend(1)
			switch {
			case seen[o.shape]:
			case d.asPairs(o.shape):
				maps = append(maps, o.shape)
			case o.kind == jsontree.Array:
				lists = append(lists, o.shape)
			case o.kind == jsontree.Object:
				objects = append(objects, o.shape)
			}
			seen[o.shape] = true
		}
	}
	switch {
	case f.InString && f.Kinds&jsontree.String != 0, len(maps) > 0 && len(lists) > 0:
		d.clash(fallbackFor(jsontree.Object))
	case len(maps) > 0:
		f.Pairs, f.Rest = true, d.itemLayout(maps, 0, fallbackFor(jsontree.Object))
	case len(lists) > 0:
		length := len(slices.MaxFunc(lists, func(a, b *shape) int { return len(a.prefix) - len(b.prefix) }).prefix)
		for i := range length {
			f.Prefix = append(f.Prefix, d.itemLayout(lists, i, fallbackFor(jsontree.Array)))
		}
		f.Rest = d.itemLayout(lists, length, fallbackFor(jsontree.Array))
	}
	if f.InString {
		f.Kinds |= jsontree.String
	}
	var groups [][]*shape
	groups, f.Variants = d.group(objects)
	for _, group := range groups {
		f.Objects = append(f.Objects, d.objectLayout(group, fallbackFor(jsontree.Object)))
	}
	d.created = append(d.created, f)
	return f
}

// itemLayout returns the layout for item i of any of shapes.
func (d *deriver) itemLayout(shapes []*shape, i int, b fallback) *wire.Layout {
	slots := make([]*slot, len(shapes))
	for j, s := range shapes {
		slots[j] = s.item(i)
	}
	return d.layoutOf(slots, b)
}

// objectLayout returns one layout for objects that a reply may not tell apart.
func (d *deriver) objectLayout(group []*shape, b fallback) *wire.Object {
	ids := make([]int, len(group))
	for i, s := range group {
		ids[i] = s.id
	}
	key := setKey(ids)
	if o := d.objects[key]; o != nil {
		return o
	}
	o := &wire.Object{Members: map[string]*wire.Member{}}
	d.objects[key] = o
	o.Open = slices.ContainsFunc(group, func(s *shape) bool { return s.rest != nil })
	// Where other keys have a type of their own, a raw schema respells only the required ones.
	respellsOptional := d.options.RespellsEveryKey || !slices.ContainsFunc(group, (*shape).limitsOtherValues)
	for _, s := range group {
		for _, p := range s.properties {
			if o.Members[p.name] != nil || !d.spend(len(group)) {
				continue
			}
			m := d.memberLayout(group, p, b)
			o.Members[p.name] = m
			if p.required || respellsOptional {
				o.Names.Add(p.name)
			}
			o.Spliced = o.Spliced || m.Spliced
			if m.Fill != "" {
				o.Fills = append(o.Fills, m)
			}
		}
	}
	o.Rest = d.itemLayout(group, 0, b)
	return o
}

// memberLayout returns the layout for the property first, which any object of group may have.
func (d *deriver) memberLayout(group []*shape, first *property, b fallback) *wire.Member {
	m := &wire.Member{Name: first.name, Fill: first.fill, Spliced: first.spliced}
	var slots []*slot
	realNull, agree := false, true
	for _, s := range group {
		p := s.byName[m.Name]
		if p == nil {
			p = &property{slot: s.rest, spliced: m.Spliced}
		}
		slots = append(slots, p.slot)
		m.NullIsAbsent = m.NullIsAbsent || p.addsNull
		realNull = realNull || (p.slot != nil && p.slot.nullable() && !p.dropsNull)
		agree = agree && p.fill == m.Fill && p.spliced == m.Spliced
	}
	if !agree && !d.closed {
		// These fills stand in for "required" on a cycle, which is the smaller loss.
		for _, s := range group {
			if p := s.byName[m.Name]; p != nil {
				p.fill, d.replanned = "", true
			}
		}
	} else if !agree || (realNull && m.NullIsAbsent) {
		d.clash(b)
	}
	m.Value = d.layoutOf(slots, b)
	return m
}

// prune replaces with nil every layout that changes nothing, and returns root.
func (d *deriver) prune(root *wire.Layout) *wire.Layout {
	changing := map[*wire.Layout]bool{}
	// Layouts were listed after those inside them, so only cycles need a second round.
	for changed := true; changed && d.spend(len(d.created)); {
		changed = false
		for _, f := range d.created {
			if !changing[f] && changes(f, changing) {
				changing[f], changed = true, true
			}
		}
	}
	keep := func(f **wire.Layout) {
		if !changing[*f] {
			*f = nil
		}
	}
	for _, f := range d.created {
		for i := range f.Prefix {
			keep(&f.Prefix[i])
		}
		keep(&f.Rest)
	}
	for _, o := range d.objects {
		for _, m := range o.Members {
			keep(&m.Value)
		}
		keep(&o.Rest)
	}
	keep(&root)
	return root
}

// changes reports whether f changes a value, given the layouts that are already known to do
// so.
func changes(f *wire.Layout, changing map[*wire.Layout]bool) bool {
	if f.InString || f.Pairs || changing[f.Rest] || slices.ContainsFunc(f.Prefix, func(item *wire.Layout) bool { return changing[item] }) {
		return true
	}
	return slices.ContainsFunc(f.Objects, func(o *wire.Object) bool {
		for _, m := range o.Members {
			if m.NullIsAbsent || m.Fill != "" || changing[m.Value] {
				return true
			}
		}
		return changing[o.Rest]
	})
}
