package decode

import (
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/jsontree"
)

// Most of a reply is runs of plain scalars that fit, in the order of the fields.
// This file reads such a run in one loop. It stops before anything else, and
// leaves that to the general code, so it never reports anything.

// quickMembers reads on in the struct v while its members are quick scalars.
func (d *decoder) quickMembers(f *frame, v reflect.Value) {
	text, fields, end, last := d.text, f.fields, d.pos, f.field
	count, needsComma := 0, f.count > 0
	for ; uint(end) < uint(len(text)) && needsComma == (text[end] == ','); needsComma = true {
		pos := end
		if needsComma {
			pos++
		}
		pos = skipSpace(text, pos)
		i := last + 1
		if uint(i) >= uint(len(fields)) || !strings.HasPrefix(text[pos:], fields[i].Token) {
			if i = fieldAt(fields, text[pos:]); i < 0 {
				break
			}
		}
		field, seen, bit := &fields[i], &f.seen[i>>6], uint64(1)<<(i&63)
		if len(field.Index) != 1 || *seen&bit != 0 {
			break
		}
		if n := field.Node; isQuick(n) {
			pos = quickScalar(n, v.Field(field.Index[0]), text, pos+len(field.Token))
		} else if isQuickPointer(n) {
			pos = quickPointer(n, v.Field(field.Index[0]), text, pos+len(field.Token))
		} else {
			break
		}
		if pos == 0 {
			break
		}
		*seen |= bit
		end, last = pos, i
		count++
	}
	d.pos, f.field, f.count, f.found = end, last, f.count+count, f.found+count
}

// fieldAt returns the index of the field whose token starts text, or -1. It gives up
// on a wide struct, where to look up the key is quicker.
func fieldAt(fields []plan.Field, text string) int {
	const maxFields = 24
	if len(fields) > maxFields || len(text) < 2 {
		return -1
	}
	for i := range fields {
		if token := fields[i].Token; token[1] == text[1] && strings.HasPrefix(text, token) {
			return i
		}
	}
	return -1
}

// quickItems reads on in the slice v while its items are quick scalars and it has room.
func (d *decoder) quickItems(f *frame, n *plan.Node, v reflect.Value) {
	maxItems := min(v.Cap(), n.MaxLen)
	if f.count >= maxItems || d.issues > f.mark {
		return
	}
	v.SetLen(maxItems)
	for text := d.text; f.count < maxItems && d.pos < len(text) && text[d.pos] == ','; f.count++ {
		end := quickScalar(n.Elem, v.Index(f.count), text, d.pos+1)
		if end == 0 {
			break
		}
		d.pos = end
	}
	v.SetLen(f.count)
}

// entryScratch holds the key and the value that quickEntries stores in a map. They are
// kept from one map to the next, and are zero in between.
type entryScratch struct {
	key    reflect.Value
	values [plan.Bool + 1]reflect.Value // by the kind of their node
}

// reuse returns the value in slot, which it first replaces unless it is of type t.
func reuse(slot *reflect.Value, t reflect.Type) reflect.Value {
	if !slot.IsValid() || slot.Type() != t {
		*slot = reflect.New(t).Elem()
	}
	return *slot
}

// isQuickMap reports whether n is a map from strings, each of one spelling, to quick scalars.
func isQuickMap(n *plan.Node) bool {
	return n.Key.Kind == plan.String && isQuick(n.Key) && !n.Key.NeedsFullCheck && isQuick(n.Elem)
}

// quickEntries reads the first entries of the map v, while they fit. It returns false
// if reading cannot go on, since a key is repeated or memory is used up.
func (d *decoder) quickEntries(f *frame, n *plan.Node, v reflect.Value) (ok bool) {
	key, value := reuse(&d.scratch.key, n.Key.Type), reuse(&d.scratch.values[n.Elem.Kind], n.Elem.Type)
	text, pos := d.text, d.pos
	for ok = true; ok; pos++ {
		if pos = quickScalar(n.Key, key, text, pos); pos == 0 || ascii.At(text, pos) != ':' {
			break
		}
		value.SetZero()
		if pos = quickScalar(n.Elem, value, text, pos+1); pos == 0 {
			break
		}
		v.SetMapIndex(key, value)
		d.pos = pos
		f.count++
		ok = v.Len() == f.count && d.chargeMemory(n.Elem.Type.Size())
		if ascii.At(text, pos) != ',' {
			break
		}
	}
	key.SetZero()
	value.SetZero()
	return ok
}

// isQuick reports whether n is a string, a number or a boolean with no checks beyond its limits.
func isQuick(n *plan.Node) bool { return n.Kind <= plan.Bool && !n.Checked }

// isQuickPointer reports whether n is a pointer to a quick scalar, with no checks of its own.
func isQuickPointer(n *plan.Node) bool {
	return n.Kind == plan.Pointer && !n.Checked && isQuick(n.Elem)
}

// quickPointer is quickScalar for a pointer.
func quickPointer(n *plan.Node, v reflect.Value, text string, pos int) (end int) {
	pos = skipSpace(text, pos)
	if n.Nullable && !readsOwnNull(n) && strings.HasPrefix(text[pos:], "null") {
		return pos + len("null")
	}
	pointer := reflect.New(v.Type().Elem())
	if end = quickScalar(n.Elem, pointer.Elem(), text, pos); end > 0 {
		v.Set(pointer)
	}
	return end
}

// skipSpace skips white space, and is inlined for the common case that there is none.
func skipSpace(text string, pos int) int {
	if uint(pos) < uint(len(text)) && text[pos] > ' ' {
		return pos
	}
	return jsontree.SkipSpace(text, pos)
}

// quickScalar stores the scalar at pos in v and returns its end, if it plainly
// fits n. Otherwise it returns 0.
func quickScalar(n *plan.Node, v reflect.Value, text string, pos int) (end int) {
	pos = skipSpace(text, pos)
	if uint(pos) >= uint(len(text)) {
		return 0
	}
	if n.Kind == plan.String {
		if text[pos] != '"' {
			return 0
		}
		if n.NeedsFullCheck && (n.Patterns != nil || n.Formats != nil) {
			return 0
		}
		s, end := jsontree.ReadString(text, pos+1)
		if end == 0 || !lengthFits(n, s) || (n.NeedsFullCheck && !slices.Contains(n.Enum, s)) {
			return 0
		}
		v.SetString(s)
		return end
	}
	switch {
	case n.NeedsFullCheck:
	case n.Kind == plan.Float:
		return quickFloat(n, v, text, pos)
	case n.Kind == plan.Int:
		x, scale, end := shortNumber(text, pos)
		if isInteger := end > 0 && scale == 0; isInteger && x >= n.IntMin && x <= n.IntMax && !n.Unsigned {
			v.SetInt(x)
			return end
		}
	case strings.HasPrefix(text[pos:], "true"):
		v.SetBool(true)
		return pos + len("true")
	case strings.HasPrefix(text[pos:], "false"):
		return pos + len("false")
	}
	return 0
}

// lengthFits reports whether s has as many characters as n allows. A character takes
// from one to four bytes, so most lengths need no count.
func lengthFits(n *plan.Node, s string) bool {
	if len(s) <= n.MaxLen && (len(s)+utf8.UTFMax-1)>>2 >= n.MinLen {
		return true
	}
	length := utf8.RuneCountInString(s)
	return length >= n.MinLen && length <= n.MaxLen
}
