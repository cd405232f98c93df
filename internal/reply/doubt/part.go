package doubt

import (
	"slices"

	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/prose"
)

// A mark is what is known of one place in an answer. Marks form a tree, which has
// only the places of which something is known and those around them.
type mark struct {
	hasError bool // an error is at this place or below it
	errorAt  bool // an error is at this very place
	// unusable says that the error is about the kind of the value or about its key,
	// so that none of its parts was right.
	unusable  bool
	wrongSize bool // the error is that it has too many parts, or too few
	cut       bool // the reply ended before this container did
	stopped   bool // it was cut just after a wrong value, as StopEarly does
	dropped   bool // the reading ignored it, or a correction removed it

	below map[any]*mark // by index, or by folded key
}

var noMark mark

// add returns the marks from the root m down to loc, and makes those that are missing.
func (m *mark) add(loc []any) []*mark {
	path := []*mark{m}
	for _, step := range loc {
		if key, ok := step.(string); ok {
			step = coerce.Fold(key)
		}
		if m.below == nil {
			m.below = map[any]*mark{}
		}
		if m.below[step] == nil {
			m.below[step] = &mark{}
		}
		m = m.below[step]
		path = append(path, m)
	}
	return path
}

// addError notes an error at loc, and returns the mark there.
func (m *mark) addError(loc []any) *mark {
	path := m.add(loc)
	for _, around := range path {
		around.hasError = true
	}
	return path[len(loc)]
}

func (m *mark) clone() *mark {
	c := *m
	c.below = make(map[any]*mark, len(m.below))
	for step, below := range m.below {
		c.below[step] = below.clone()
	}
	return &c
}

// A part is a value inside an answer, with what is known of it.
type part struct {
	value *jsontree.Value // nil if the answer has nothing there
	*mark
	// suspect says that a container around the part has an error that names none of
	// its parts, such as a failed check. Any of them may be the cause.
	suspect bool
	// inMisplaced says that a container around the part was not read.
	inMisplaced bool
	// digests is shared by all the parts of a rejected answer, for one comparison.
	digests jsontree.Digests
}

// child returns the part of p at an index or at a folded key.
func (p part) child(step any, value *jsontree.Value) part {
	child := part{value: value, mark: p.below[step], suspect: p.isSuspect(), inMisplaced: p.isMisplaced(), digests: p.digests}
	if child.mark == nil {
		child.mark = &noMark
	}
	return child
}

func (p part) item(i int) part { return p.child(i, p.value.Items[i]) }

func (p part) member(m jsontree.Member) part { return p.child(coerce.Fold(m.Key), m.Value) }

func (p part) isSuspect() bool { return p.suspect || p.errorAt }

// isMisplaced reports whether p was not read, because of its key or its kind, or those of a container.
func (p part) isMisplaced() bool { return p.inMisplaced || p.dropped || p.unusable }

func (p part) isContainer() bool { return p.value.Is(jsontree.Array | jsontree.Object) }

// isBlank reports whether p says nothing: it is absent, null or empty.
func (p part) isBlank() bool {
	v := p.value
	return v == nil || v.Kind == jsontree.Null || (v.Text == "" && len(v.Items)+len(v.Members) == 0)
}

// isWrong reports whether the model had to replace or drop all of p.
func (p part) isWrong() bool {
	return p.unusable || (p.errorAt && (p.isBlank() || !p.isContainer()))
}

// hasRight reports whether anything in p had no error, and so could be lost.
func (p part) hasRight() bool {
	switch {
	case p.dropped, p.isWrong(), p.isBlank():
		return false
	case !p.isContainer():
		return true
	}
	for i := range p.value.Items {
		if p.item(i).hasRight() {
			return true
		}
	}
	return slices.ContainsFunc(p.value.Members, func(m jsontree.Member) bool { return p.member(m).hasRight() })
}

// isGroupWithRightRow reports whether the item p holds a list of rows, one of which had no
// error. To drop it then loses more than what was wrong, unless the error was about all of p.
func (p part) isGroupWithRightRow() bool {
	if p.isSuspect() {
		return false
	}
	_, rows := longestList(nil, p)
	for i := range rows.value.AsArray() {
		if row := rows.item(i); row.isContainer() && !row.hasError && row.hasRight() {
			return true
		}
	}
	return false
}

// wasToldToResize reports whether the size of the container p was wrong, so that
// it was for the model to choose the parts of now. To empty a long one is no such choice.
func (p part) wasToldToResize(now part) bool {
	return p.wrongSize && (!now.isBlank() || len(p.value.Items)+len(p.value.Members) <= fewItems)
}

// opened returns p with the object or list that its string holds, if it holds one.
// Models write JSON in a string by mistake, and dialects ask for it.
func (p part) opened() part {
	if text := p.value.AsString(); text != "" && (text[0] == '{' || text[0] == '[') {
		const maxDepth = 200
		if json, whole := prose.Embedded(text, maxDepth); whole {
			p.value = jsontree.SharedTree(json)
		}
	}
	return p
}

// pairsAsObject returns the object that p stands for, if it is a list of pairs, and
// else p. A dialect asks for a map in that form, and a model may write either.
func (p part) pairsAsObject() part {
	if len(p.value.AsArray()) == 0 {
		return p
	}
	object, marks := &jsontree.Value{Kind: jsontree.Object, Raw: p.value.Raw}, *p.mark
	marks.below = map[any]*mark{}
	for i, pair := range p.value.Items {
		key, value := pair.Get("key"), pair.Get("value")
		isLastOfCut := p.cut && i == len(p.value.Items)-1
		switch {
		case key != nil && value != nil:
			object.Members = append(object.Members, jsontree.Member{Key: key.Text, Value: value})
			marks.below[coerce.Fold(key.Text)] = p.item(i).child("value", value).mark
		case !isLastOfCut:
			return p
		}
	}
	p.value, p.mark = object, &marks
	return p
}

// measure returns the number of scalars in v and their length, which says how
// unlikely it is that two answers share them by chance.
func measure(v *jsontree.Value) (scalars, length int) {
	if v == nil {
		return 0, 0
	}
	if v.Text != "" && v.Kind != jsontree.Null {
		return 1, len(v.Text)
	}
	add := func(child *jsontree.Value) {
		s, l := measure(child)
		scalars, length = scalars+s, length+l
	}
	for _, item := range v.Items {
		add(item)
	}
	for _, m := range v.Members {
		add(m.Value)
	}
	return scalars, length
}
