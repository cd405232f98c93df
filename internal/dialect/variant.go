package dialect

import (
	"slices"
	"strings"

	"github.com/structout/structout/internal/syntax"
)

// A variant is what shows that an object is one branch of a union.
type variant struct {
	group    int             // its place in form.objects
	keys     map[string]bool // folded; true if the dialect requires it
	required int
	open     bool           // it takes any key
	tags     map[string]set // by folded key, where that tells it from another variant
}

// group sorts the objects of a union into groups, such that a reply in the
// dialect's form always shows which group it is of.
func (d *deriver) group(objects []*shape) ([][]*shape, []variant) {
	variants := make([]variant, len(objects))
	tags := make([]map[string]set, len(objects))
	for i, s := range objects {
		if len(objects) == 1 || !d.spend(len(s.properties)+i) {
			return [][]*shape{objects}, nil
		}
		variants[i], tags[i] = newVariant(s)
		variants[i].group = i
		for j := range i {
			a, b := &variants[i], &variants[j]
			if !tellByTag(a, b, tags[i], tags[j]) && !a.needsKeyNotIn(b) && !b.needsKeyNotIn(a) && a.group != b.group {
				from, to := max(a.group, b.group), min(a.group, b.group)
				for k := range variants[:i+1] {
					if variants[k].group == from {
						variants[k].group = to
					}
				}
			}
		}
	}
	var groups [][]*shape
	numbers := map[int]int{}
	for i := range variants {
		v := &variants[i]
		if _, ok := numbers[v.group]; !ok {
			numbers[v.group], groups = len(groups), append(groups, nil)
		}
		v.group = numbers[v.group]
		groups[v.group] = append(groups[v.group], objects[i])
	}
	return groups, variants
}

// newVariant also returns the values of each member that could serve as a tag.
func newVariant(s *shape) (variant, map[string]set) {
	v := variant{keys: map[string]bool{}, open: s.rest != nil, tags: map[string]set{}}
	tags := map[string]set{}
	for _, p := range s.properties {
		key := fold(p.name)
		if _, twice := v.keys[key]; twice {
			delete(tags, key)
			continue
		}
		v.keys[key] = !p.omissible
		v.required += one(!p.omissible)
		if values := p.slot.tags(); len(values) > 0 && !p.omissible && !p.addsNull && p.slot.asText == 0 {
			tags[key] = values
		}
	}
	return v, tags
}

// tellByTag reports whether a tag tells a from b, and notes it in both.
func tellByTag(a, b *variant, tagsOfA, tagsOfB map[string]set) (told bool) {
	for key, values := range tagsOfA {
		if disjoint(values, tagsOfB[key]) {
			a.tags[key], b.tags[key], told = values, tagsOfB[key], true
		}
	}
	return told
}

func (v *variant) needsKeyNotIn(other *variant) bool {
	for key, required := range v.keys {
		if _, known := other.keys[key]; required && !known && !other.open {
			return true
		}
	}
	return false
}

// A tally is how the members so far bear on one variant.
type tally struct {
	wrongTag               bool
	strays, required, tags int
}

// chooseObject looks ahead until the members show how to read the object.
func (u *Undoer) chooseObject() bool {
	variants := u.form.variants
	for {
		switch u.ahead.next(u.text) {
		case wait:
			return false
		case memberStarts:
			continue
		case objectEnds:
			return u.openObject(u.form.object(closest(variants, u.tallies)))
		}
		u.weigh(fold(u.ahead.key), u.ahead.value(u.text))
		if group, ok := settled(variants, u.tallies); ok {
			return u.openObject(u.form.object(group))
		}
	}
}

// object returns the form of a group, or nil for none.
func (f *form) object(group int) *objectForm {
	if group < 0 {
		return nil
	}
	return f.objects[group]
}

func (u *Undoer) weigh(key, value string) {
	variants := u.form.variants
	tag := ""
	if slices.ContainsFunc(variants, func(v variant) bool { return v.tags[key] != nil }) {
		tag = tagIn(variants, key, value)
	}
	for i := range variants {
		v, t := &variants[i], &u.tallies[i]
		required, known := v.keys[key]
		t.required += one(required)
		t.strays += one(!known && !v.open)
		if values := v.tags[key]; values != nil {
			t.tags++
			t.wrongTag = t.wrongTag || !values[tag]
		}
	}
}

// tagIn returns value as the variants spell it, since a tag in the wrong case
// or a number in quotes is repaired later.
func tagIn(variants []variant, key, value string) string {
	if syntax.KindOf(value[0])&(syntax.Array|syntax.Object) != 0 {
		return ""
	}
	parsed := syntax.Tree(value)
	tag := parsed.Canonical()
	if parsed.Kind != syntax.String || slices.ContainsFunc(variants, func(v variant) bool { return v.tags[key][tag] }) {
		return tag
	}
	for _, v := range variants {
		found := ""
		for known := range v.tags[key] {
			if strings.EqualFold(known, tag) {
				found = max(found, known)
			}
		}
		if found != "" {
			return found
		}
	}
	if end, clean := syntax.Skip(parsed.Text, 0, 0); clean && end == len(parsed.Text) {
		return syntax.Tree(parsed.Text).Canonical()
	}
	return tag
}

// settled returns the group that the members so far leave, if it is one. A tag
// counts for more than a stray key, so each tag that is left must have come.
func settled(variants []variant, tallies []tally) (group int, ok bool) {
	group = -1
	for i, t := range tallies {
		if t.wrongTag || t.strays > 0 {
			continue
		}
		if t.tags < len(variants[i].tags) || group >= 0 && group != variants[i].group {
			return -1, false
		}
		group = variants[i].group
	}
	return group, group >= 0
}

// closest returns the group that a whole object is nearest to, or -1 if several
// are as near: such an object is not in the dialect's form.
func closest(variants []variant, tallies []tally) int {
	group, best := -1, []int{plenty}
	for i, t := range tallies {
		v := &variants[i]
		distance := []int{one(t.wrongTag), t.strays, one(t.required < v.required)}
		if order := slices.Compare(distance, best); order < 0 {
			group, best = v.group, distance
		} else if order == 0 && group != v.group {
			group = -1
		}
	}
	return group
}
