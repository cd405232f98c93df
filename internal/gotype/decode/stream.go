package decode

import (
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// streamState is the part of a decoder that only a [Stream] uses. It is zero
// when a whole text is read.
type streamState struct {
	// active says that the text is valid JSON that may not have ended yet. It is
	// false while a stream reads a complete part of its text again.
	active bool
	// toResume is how many frames the last call left open, until all are entered again.
	toResume int
	// shared says that a snapshot shares the open containers, so they must be
	// copied before the next write.
	shared bool
	// speculative, if positive, says that the value may be read differently once
	// the reply is complete, so its issues are not reported.
	speculative int
	// speculated says that some value has been read speculatively.
	speculated bool
	// rereadBytes counts the bytes that have been read a second time.
	rereadBytes int
	leaf        leafProgress
}

// leafProgress records how far an incomplete value that has no frame has been
// scanned, so that the next chunk does not scan it from its start.
type leafProgress struct {
	at      int // 1 + the offset of the value; any other value has made no progress
	scanner jsontree.EndScanner
	text    strings.Builder // the unescaped text of a string that has escapes
	// extraBytes is the bytes of the string beyond one for each character, when they were last counted.
	extraBytes int
	unionProgress
}

// A Stream reads a value as its text arrives.
type Stream struct {
	decoder
	path  []openValue // the root, and then open values inside it
	whole bool
}

// NewStream returns a Stream that fills v, which must be zero.
func NewStream(opts Options, n *plan.Node, v reflect.Value) *Stream {
	return &Stream{decoder: decoder{Options: opts, stream: streamState{active: true}}, path: []openValue{{n, v}}}
}

// Advance reads on in json, which is what a [prose.Repairer] has written so far.
func (s *Stream) Advance(json string) {
	if len(json) == len(s.text) || s.whole || s.err != nil {
		return
	}
	if s.stream.shared {
		s.path = s.path[:1] // each container is copied on the way down
	}
	s.text = json
	s.whole = s.resume()
	s.stream.shared = false
	if len(s.path) < s.depth && s.err == nil {
		s.extendPath()
	}
}

// Share says that a copy of the value has been handed out. What is whole never
// changes; the containers that are still open are copied before the next write.
func (s *Stream) Share() { s.stream.shared = true }

// OpenSize returns how many items the next Advance copies after a Share.
func (s *Stream) OpenSize() (items int) {
	for _, f := range s.frames[:s.depth] {
		items += f.count
	}
	return items
}

// Open returns the path of the value being written: empty for the root, and nil
// before the root starts and after it ends.
func (s *Stream) Open() []any {
	if s.whole || s.text == "" {
		return nil
	}
	loc := s.loc()
	for i, f := range s.frames[:s.depth] {
		isStruct := f.isObject && f.fields != nil
		if !f.inChild || (isStruct && f.field < 0) {
			return loc[:i]
		}
		if isStruct {
			loc[i] = f.fields[f.field].Name
		}
	}
	return loc
}

// Fault returns the first issue that no later text can correct, if there is one.
func (s *Stream) Fault() []report.Issue { return s.report.Issues[:min(len(s.report.Issues), 1)] }

// valueComplete reports whether all of the value at the position has arrived.
func (d *decoder) valueComplete() bool {
	if !d.stream.active {
		return true
	}
	leaf := &d.stream.leaf
	if leaf.at != d.pos+1 {
		*leaf = leafProgress{at: d.pos + 1, scanner: jsontree.EndScanner{Pos: d.pos}}
	}
	if !leaf.scanner.Advance(d.text) {
		return false
	}
	leaf.at = 0
	return true
}

// canShow reports whether a snapshot may hold the value at the position yet.
// Part of a number or a time would be a wrong value, so those must be complete.
func (d *decoder) canShow(n *plan.Node) bool {
	if !d.stream.active {
		return true
	}
	for n.Kind == plan.Pointer {
		n = n.Elem
	}
	return isIncremental(n) || d.valueComplete()
}

// isIncremental reports whether a stream shows the values of n before they are complete.
func isIncremental(n *plan.Node) bool {
	switch n.Kind {
	case plan.String, plan.Struct, plan.Slice, plan.Array, plan.Map, plan.Any, plan.Union:
		return true
	}
	return false
}

// unshare makes the pointer v point to memory that no snapshot shares. It allocates if v is nil.
func (d *decoder) unshare(v reflect.Value) {
	if v.IsNil() {
		v.Set(reflect.New(v.Type().Elem()))
	} else if d.stream.shared {
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		v.Set(copied)
	}
}

// streamString returns what has arrived of the string at the position. It goes
// on from where its last call stopped, and reports a string that is too long already.
func (d *decoder) streamString(n *plan.Node) (s string, whole bool) {
	l, start := &d.stream.leaf, d.pos
	if l.at != start+1 {
		l.at, l.scanner.Pos, l.extraBytes = start+1, start+1, 0
		l.text.Reset()
	}
	from := l.scanner.Pos
	end, escaped := jsontree.StringEnd(d.text, from)
	l.scanner.Pos, s = end, d.text[start+1:end]
	if escaped || l.text.Len() > 0 {
		if l.text.Len() == 0 {
			from = start + 1
		}
		l.text.Grow(end - from)
		jsontree.WriteUnescaped(&l.text, d.text[from:end])
		s = l.text.String()
	}
	if end < len(d.text) {
		l.at, d.pos = 0, end+1
		return s, true
	}
	mayReport := d.issues == 0 && d.stream.speculative == 0 && n.Enum == nil
	if mayReport && len(s)-l.extraBytes > n.MaxLen {
		if l.extraBytes = len(s) - utf8.RuneCountInString(s); len(s)-l.extraBytes > n.MaxLen {
			d.add(report.Issue{Problem: report.StringTooLong(n.MaxLen), Input: jsontree.Quote(s)})
		}
	}
	return s, false
}

// speculate runs read without reporting its issues, since the complete reply may be read differently.
func (d *decoder) speculate(read func() bool) bool {
	d.stream.speculated = true
	d.stream.speculative++
	ok := read()
	d.stream.speculative--
	return ok
}

// readAgain runs read on the value from start to the position, as a parse of the
// whole reply would see it.
func (d *decoder) readAgain(start int, read func() bool) bool {
	json := d.text[start:d.pos]
	if _, clean := jsontree.Skip(json, 0, d.MaxDepth); !clean {
		json = new(report.Report).MergeKeys(json)
	}
	return d.withInput(json, read)
}

// streamChecked is [decoder.checked] for a stream. ExtraRules need the complete value,
// and Validate may write to it, so for those the value is read again into memory that
// no snapshot shares.
func (d *decoder) streamChecked(n *plan.Node, v reflect.Value) (whole bool) {
	start := d.pos
	again := n.ExtraRules != nil || n.Validates || n.Kind == plan.JSON || d.stream.speculated
	switch {
	case again && !isIncremental(n):
		_, whole = d.skip()
		return whole && d.readAgain(start, func() bool { return d.checked(n, v) })
	case n.ExtraRulesRepair:
		whole = d.speculate(func() bool { return d.byKind(n, v) })
	default:
		whole = d.byKind(n, v)
	}
	switch {
	case !whole || d.issues > 0 || d.stream.speculative > 0:
		return whole
	case !again && !d.stream.speculated:
		return d.runChecks(n, v, start)
	}
	// Nested values are read again at each level. Past a bound, the stream stops
	// looking for issues, which the parse of the whole reply still finds.
	const maxRereads, slack = 8, 1 << 12
	d.stream.rereadBytes += d.pos - start
	if d.stream.rereadBytes > maxRereads*len(d.text)+slack {
		d.stream.speculative++
		return true
	}
	fresh := reflect.New(n.Type).Elem()
	whole = d.readAgain(start, func() bool { return d.checked(n, fresh) })
	if d.issues == 0 {
		v.Set(fresh)
	}
	return whole
}

// unionProgress is the progress in a union whose variant is not yet known.
type unionProgress struct {
	candidates []int  // the variants that it may still be
	member     int    // offset of the comma or bracket before the next member
	key        string // the member whose value the scanner is in
	value      int    // offset of that value, or 0
}

// streamUnion shows a union as soon as its tag, or else its keys, leave one
// variant. Keys only suggest a variant, so a whole value is then read again.
func (d *decoder) streamUnion(n *plan.Node, v reflect.Value) bool {
	c, start := n.Choice, d.pos
	var variant int
	if v.IsNil() {
		var ended bool
		if variant, ended = d.narrow(c); variant < 0 && !ended {
			return false
		}
		d.stream.leaf.at = 0
	} else {
		variant = slices.IndexFunc(c.Variants, func(n *plan.Node) bool { return n.Type == v.Elem().Type() })
	}
	if variant >= 0 && c.Tag != "" && d.text[start] == '{' {
		return d.boxed(c.Variants[variant], v)
	}
	if variant >= 0 {
		d.stream.speculative++
		whole := d.boxed(c.Variants[variant], v)
		// Inside another guess, the outer union will read this one too.
		d.stream.speculative--
		if !whole || d.stream.speculative > 0 {
			return whole
		}
	} else {
		d.skip()
	}
	guess := v.Elem()
	v.SetZero()
	ok := d.readAgain(start, func() bool { return d.union(n, v) })
	if v.IsNil() && guess.IsValid() {
		v.Set(guess)
	}
	return ok
}

// narrow reads ahead until one variant is left, and returns it. Otherwise it returns
// -1, and whether the value has ended. It leaves the position as it was.
func (d *decoder) narrow(c *plan.Choice) (variant int, ended bool) {
	l, start := &d.stream.leaf, d.pos
	defer func() { d.pos = start }()
	if l.at != start+1 {
		*l = leafProgress{at: start + 1, scanner: jsontree.EndScanner{Pos: start}, unionProgress: unionProgress{member: start}}
		for i, n := range c.Variants {
			if n.Takes()&jsontree.KindOf(d.text[start]) != 0 {
				l.candidates = append(l.candidates, i)
			}
		}
	}
	if len(l.candidates) != 1 && d.text[start] != '{' {
		return -1, l.scanner.Advance(d.text)
	}
	for len(l.candidates) != 1 {
		if l.value > 0 {
			if !l.scanner.Advance(d.text) {
				return -1, false
			}
			if l.key == c.Tag && c.Tag != "" {
				if variant = c.Tagged(d.text[l.value:l.scanner.Pos], d.Mode == report.ModeRepair); variant >= 0 {
					return variant, false
				}
			}
			l.member, l.value = l.scanner.Pos, 0
		}
		d.pos = l.member
		if d.peek() == '}' {
			return -1, true
		}
		d.pos++
		if d.peek() != '"' {
			return -1, d.peek() == '}'
		}
		l.key, _ = d.key()
		l.value, l.scanner = d.pos, jsontree.EndScanner{Pos: d.pos}
		if matching := variantsWithKey(c, l.candidates, l.key); c.Tag == "" && len(matching) > 0 {
			l.candidates = matching
		}
	}
	return l.candidates[0], false
}

// variantsWithKey returns the variants that could have a member of that key.
func variantsWithKey(c *plan.Choice, variants []int, key string) []int {
	return slices.DeleteFunc(slices.Clone(variants), func(i int) bool {
		o := c.Variants[i].Target().Object
		return o != nil && o.Lookup(key) < 0
	})
}
