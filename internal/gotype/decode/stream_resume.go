package decode

import (
	"reflect"

	"github.com/structout/structout/internal/gotype/plan"
)

// A struct or a slice has nothing to do while its last child is open. So a [Stream] need
// not descend through them for each chunk, and goes on in the innermost that it can.

// An openValue is a value whose container is open. The one at index i of [Stream.path]
// has the frame at index i.
type openValue struct {
	node  *plan.Node
	value reflect.Value
}

// resume reads on from the end of the path, and reports whether the root is whole.
func (s *Stream) resume() (whole bool) {
	for depth := len(s.path) - 1; depth > 0; depth-- {
		s.pos, s.stream.toResume, s.depth = s.frames[depth].start, s.depth, depth
		if open := &s.path[depth]; !s.value(open.node, open.value) {
			return false
		}
		parent := s.frames[depth-1]
		parent.inChild, parent.pos = false, s.pos
		s.path = s.path[:depth]
	}
	s.pos, s.stream.toResume, s.depth = 0, s.depth, 0
	return s.value(s.path[0].node, s.path[0].value)
}

// extendPath adds the open values that are plain children of the last one in the path.
func (s *Stream) extendPath() {
	for len(s.path) < s.depth {
		child, ok := s.path[len(s.path)-1].openChild(s.frames[len(s.path)-1])
		if !ok {
			return
		}
		s.path = append(s.path, child)
	}
}

// openChild returns the field or the item that is being read in o, whose frame is f. ok is
// false if there is more to reading it than to call [decoder.value].
func (o *openValue) openChild(f *frame) (child openValue, ok bool) {
	n, v := o.node, o.value
	for n.Kind == plan.Pointer && !n.Checked {
		n, v = n.Elem, v.Elem()
	}
	switch {
	case n.ExtraRulesRepair, f.index < 0: // it may be read speculatively
	case n.Kind == plan.Struct:
		field := &f.fields[f.field]
		return openValue{field.Node, fieldOf(v, field)}, true
	case n.Kind == plan.Slice && n.BareItem == 0:
		return openValue{n.Elem, v.Index(f.index)}, true
	}
	return child, false
}
