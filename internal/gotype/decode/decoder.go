// Package decode reads clean JSON straight into a Go value, checks it against a
// plan on the way, and collects every issue.
//
// Clean JSON is valid JSON that repeats no key. The decoder is a recursive descent
// whose methods return false when they cannot go on. For a whole text, that means
// that it is not clean, and the caller must repair it or say why it cannot. For a
// [Stream], it means that the text has run out: each open container has its position
// in a frame, and the next call descends through the frames and goes on.
//
// Start reading at [Value], and then value.go, object.go and list.go. quick.go is
// the hot loop, unknown.go deals with the keys that name no field, and checks.go runs
// rules and Validate methods. extra_rules.go and the rewrite and unmarshaler files serve
// types that have schema methods or UnmarshalJSON.
package decode

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/jsonschema/pattern"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// Options say how to read.
type Options struct {
	Plan     *plan.Plan
	Mode     report.Mode
	MaxDepth int
	// MaxBytes is the limit on the reply's length, which also bounds the memory
	// of the value. 0 is no limit.
	MaxBytes int
	// NullIsAbsent reads null for an optional field that takes no null as absent,
	// in every mode and with no repair.
	NullIsAbsent bool
	// Screen, if set, says that only the value is wanted. The report then has no repairs,
	// except from inside an untagged union, and leaves out the harmless ignored members.
	Screen Screen
}

// foldsKeys reports whether a key may fill a field whose name is spelled differently.
func (o *Options) foldsKeys() bool { return o.Mode == report.ModeRepair || o.Plan.Container }

// takesNullAsAbsent reports whether null for the field is read as if its key were missing.
func (o *Options) takesNullAsAbsent(field *plan.Field) bool {
	return !field.Required && !field.Node.Nullable && (o.Mode == report.ModeRepair || o.NullIsAbsent)
}

// mayDropEmpty reports whether an empty string that the field refuses is read as if its key were missing.
func (o *Options) mayDropEmpty(field *plan.Field) bool {
	return !field.Required && o.Mode == report.ModeRepair && !o.Plan.Container
}

// Result is the outcome of reading one value.
type Result struct {
	report.Report
	// End is the offset after the value, or 0 if the text is not clean.
	End int
	// Variant is the index of the variant meant, if the node is a union; else -1.
	Variant int
	// Err is a failure that is not the reply's fault, or a limit.
	Err error
}

// LimitError reports that reading a reply would take more memory or work than a limit allows.
type LimitError struct{ Reason string }

func (e *LimitError) Error() string { return e.Reason }

// A decoder holds the state of one reading. Its methods that read a value return
// false if they cannot go on; a value that is merely wrong is an issue in report.
type decoder struct {
	Options
	text   string
	pos    int           // offset of the next byte to read
	ends   jsontree.Ends // where the containers of text end; nil until a value is to be read twice
	stored int           // bytes that the items and entries of the value take so far

	frames []*frame // the open containers, outermost first, and then spare frames
	depth  int      // how many frames are open

	report   report.Report
	issues   int   // report.Count(), cached for the hot loop
	err      error // a failure that ends the reading and is not the reply's fault
	patterns pattern.Budget

	// All open structs share these stacks. Each owns the part above a base in its frame.
	spans   []span
	unknown []unknownMember
	pending []pendingRule

	spellings *spellingCache // nil until an unknown key is met
	decimal   reflect.Value  // holds the text of a decimal until it is converted
	plain     reflect.Value  // holds a struct with PlainFields as it is read without its method
	states    []fieldState   // of the struct whose rules across fields are being run

	scratch entryScratch
	unions  unionState
	stream  streamState
	context contextState
	cache   *extraRulesCache // nil outside a value that has ExtraRules
}

// frame is the state of an open object or array.
type frame struct {
	start int // offset of the opening bracket
	pos   int // where to go on from
	// inChild says that a member's value or an item starts at pos.
	inChild bool
	count   int // children so far
	mark    int // how many issues there were before the container

	// The child's step in a path is fields[index].Name for a field, key for any
	// other member, and index for an item.
	isObject bool
	index    int
	fields   []plan.Field
	key      string

	structFrame
	mapFrame
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Value reads the value at offset start of text into v, which must be zero.
// Strings in v may share memory with text. Backtracking is charged to patterns.
func Value(opts Options, patterns *pattern.Budget, n *plan.Node, v reflect.Value, text string, start int) (r Result) {
	r.End, r.Variant, r.Err = ValueInto(&opts, patterns, n, v, text, start, &r.Report)
	return r
}

// ValueInto is [Value] with the report in found, which must be empty. Most replies leave
// it so, and to copy a [Result] would take a tenth of a small one's time.
func ValueInto(opts *Options, patterns *pattern.Budget, n *plan.Node, v reflect.Value, text string, start int, found *report.Report) (end, variant int, err error) {
	d := decoders.Get().(*decoder)
	d.Options, d.text, d.pos, d.unions.variant = *opts, text, start, -1
	d.patterns = *patterns // a copy, so that the caller's can stay on its stack
	if d.value(n, v) {
		end = d.pos
	}
	*patterns, variant, err = d.patterns, d.unions.variant, d.err
	if !d.report.Empty() {
		*found = d.report
	}
	d.text, d.depth, d.ends, d.stored = "", 0, nil, 0
	d.report, d.issues, d.err, d.unions = report.Report{}, 0, nil, unionState{}
	d.spans, d.unknown, d.pending = d.spans[:0], d.unknown[:0], d.pending[:0]
	decoders.Put(d)
	return end, variant, err
}

// result returns the outcome of a reading. ok says whether it reached the end of the value.
func (d *decoder) result(ok bool) Result {
	result := Result{Report: d.report, Variant: d.unions.variant, Err: d.err}
	if ok {
		result.End = d.pos
	}
	return result
}

// enter opens the container at the position, or resumes it. It returns nil if
// the container is nested too deeply.
func (d *decoder) enter(isObject bool) (f *frame, resumed bool) {
	if d.depth < d.stream.toResume {
		f = d.frames[d.depth]
		d.depth++
		if d.depth == d.stream.toResume {
			d.stream.toResume = 0
		}
		d.pos = f.pos
		return f, true
	}
	if d.depth >= d.MaxDepth {
		return nil, false
	}
	if d.depth == len(d.frames) {
		d.frames = append(d.frames, new(frame))
	}
	f = d.frames[d.depth]
	f.start, f.inChild, f.count, f.mark, f.isObject, f.index = d.pos, false, 0, d.issues, isObject, -1
	d.depth++
	d.pos++
	return f, false
}

// What follows a container's opening bracket or one of its children.
const (
	stuck = iota // the text has run out, or is not valid
	child
	closed
)

// next steps to the next child of f, or over its closing bracket.
func (d *decoder) next(f *frame, closer byte) int {
	f.pos = d.pos
	c := d.peek()
	if c == closer {
		d.pos++
		return closed
	}
	if f.count > 0 {
		if c != ',' {
			return stuck
		}
		d.pos++
		c = d.peek()
	}
	if c == 0 {
		return stuck
	}
	return child
}

// peek skips white space and returns the next byte, or 0 at the end.
func (d *decoder) peek() byte {
	const spaces = 1<<' ' | 1<<'\n' | 1<<'\r' | 1<<'\t'
	for ; uint(d.pos) < uint(len(d.text)); d.pos++ {
		if c := d.text[d.pos]; c > ' ' || uint64(spaces)>>c&1 == 0 {
			return c
		}
	}
	return 0
}

// key reads a key and its colon.
func (d *decoder) key() (key string, ok bool) {
	if d.text[d.pos] != '"' {
		return "", false
	}
	if key, ok = d.wholeString(); !ok || d.peek() != ':' {
		return "", false
	}
	d.pos++
	return key, true
}

// skip passes over the value at the position, and returns its text.
func (d *decoder) skip() (json string, ok bool) {
	d.peek()
	start := d.pos
	if d.stream.active {
		if ok = d.valueComplete(); ok {
			d.pos = d.stream.leaf.scanner.Pos
		}
	} else if d.pos, ok = d.ends.Skip(d.text, start, d.MaxDepth-d.depth); !ok {
		d.pos = start
	}
	return d.text[start:d.pos], ok
}

// willReread says that the value to be skipped next will then be read. The ends of
// its containers are then remembered, so that nested skips take linear time.
func (d *decoder) willReread() {
	if d.ends == nil {
		d.ends = jsontree.Ends{}
	}
}

// chargeMemory counts size more bytes of the value against the limit, and reports
// whether reading may go on. A short text can fill much memory, as [{},{},…] does
// in a list of wide structs.
func (d *decoder) chargeMemory(size uintptr) (ok bool) {
	const bytesPerByte, minBytes = 16, 1 << 20
	d.stored += int(size)
	if limit := max(d.MaxBytes, minBytes); d.MaxBytes > 0 && d.stored/bytesPerByte > limit {
		d.err = &LimitError{fmt.Sprintf("the value takes more than the limit of %d bytes in memory, which grows with MaxBytes", bytesPerByte*limit)}
	}
	return d.err == nil
}

// withInput runs read with json, a complete value, as the text, and then restores the
// text and the position. Issues get the path of the value at the position.
func (d *decoder) withInput(json string, read func() bool) bool {
	text, pos, streaming, source := d.text, d.pos, d.stream.active, d.unions.source
	d.text, d.pos, d.stream.active, d.unions.source = json, 0, false, d.sourceOf(json)
	depth, ends := d.depth, d.ends
	d.ends = nil
	ok := read()
	d.ends = ends
	d.text, d.pos, d.stream.active, d.unions.source, d.depth = text, pos, streaming, source, depth
	return ok || (streaming && d.err == nil)
}
