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

// Most of a reply is runs of plain scalars that fit, in a struct, a list or a map.
// This file reads such a run in one loop. It stops before anything else, and
// leaves that to the general code, so it never reports anything.

// quickMembers reads on in the struct v while its members are quick scalars. It stops
// before a member, or after the key of a field whose value it leaves, and then sets f.inChild.
func (d *decoder) quickMembers(f *frame, v reflect.Value) {
	// The state stays in d and f, since local copies would be saved around every call.
	for {
		pos := d.pos
		if f.count > 0 {
			if ascii.At(d.text, pos) != ',' {
				return
			}
			pos++
		}
		pos = skipSpace(d.text, pos)
		i := f.field + 1
		end := pos + jsontree.PrefixSize
		if uint(i) >= uint(len(f.fields)) || end > len(d.text) || !f.fields[i].Prefix.Starts(d.text[pos:end]) {
			if i = fieldAt(f.fields, i, d.text[pos:]); i < 0 {
				return
			}
		}
		if f.has(i) {
			return
		}
		field := &f.fields[i]
		f.add(i)
		d.pos, f.field = pos+len(field.Token), i
		f.count++
		switch end = 0; {
		case len(field.Index) != 1:
		case isQuick(field.Node):
			end = quickScalar(field.Node, v.Field(field.Index[0]), d.text, d.pos)
		case isQuickPointer(field.Node):
			end = quickPointer(field.Node, v.Field(field.Index[0]), d.text, d.pos)
		}
		if end == 0 {
			f.index, f.inChild, f.pos = f.field, true, d.pos
			return
		}
		d.pos = end
	}
}

// fieldAt returns the index of the field whose token starts text, or -1. In a wide struct
// it tries only the expected field, since to look up the key is quicker than a search.
func fieldAt(fields []plan.Field, expected int, text string) int {
	const maxFields = 24
	if expected < len(fields) && strings.HasPrefix(text, fields[expected].Token) {
		return expected
	}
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

// entryScratch holds a value between quickScalar and its map. A local variable
// would be allocated for each map.
type entryScratch struct {
	string string
	int    int
	float  float64
	bool   bool
}

// quickEntries reads the first entries of the map v while they are quick scalars, if v is of
// a usual type. It returns false if reading cannot go on: a key is repeated, or memory is used up.
func (d *decoder) quickEntries(f *frame, n *plan.Node, v reflect.Value) (ok bool) {
	if !isPlainKey(n.Key) || !isQuick(n.Elem) {
		return true
	}
	switch m := v.Interface().(type) {
	case map[string]string:
		return quickEntriesOf(d, f, n, m, &d.scratch.string)
	case map[string]int:
		return quickEntriesOf(d, f, n, m, &d.scratch.int)
	case map[string]float64:
		return quickEntriesOf(d, f, n, m, &d.scratch.float)
	case map[string]bool:
		return quickEntriesOf(d, f, n, m, &d.scratch.bool)
	}
	return true
}

func quickEntriesOf[V any](d *decoder, f *frame, n *plan.Node, m map[string]V, scratch *V) (ok bool) {
	value, size := reflect.ValueOf(scratch).Elem(), n.Elem.Type.Size()
	for text, pos := d.text, d.pos; ; pos++ {
		if pos = skipSpace(text, pos); ascii.At(text, pos) != '"' {
			return true
		}
		key, end := jsontree.ReadString(text, pos+1)
		if end == 0 || ascii.At(text, end) != ':' || !lengthFits(n.Key, key) {
			return true
		}
		if pos = quickScalar(n.Elem, value, text, end+1); pos == 0 {
			return true
		}
		m[key], *scratch = *scratch, *new(V)
		d.pos = pos
		f.count++
		if ok = len(m) == f.count && d.chargeMemory(size); !ok || ascii.At(text, pos) != ',' {
			return ok
		}
	}
}

// isPlainKey reports whether n is a string that any text of the right length fits as it is.
func isPlainKey(n *plan.Node) bool { return n.Kind == plan.String && !n.Checked && !n.NeedsFullCheck }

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
	return quickReaders[n.Kind](n, v, text, pos)
}

var quickReaders = [...]func(n *plan.Node, v reflect.Value, text string, pos int) (end int){
	plan.String: quickString, plan.Int: quickInt, plan.Float: quickFloat, plan.Bool: quickBool,
}

func quickString(n *plan.Node, v reflect.Value, text string, pos int) (end int) {
	if pos = skipSpace(text, pos); ascii.At(text, pos) != '"' {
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

func quickBool(n *plan.Node, v reflect.Value, text string, pos int) (end int) {
	switch pos = skipSpace(text, pos); {
	case n.NeedsFullCheck:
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
