package wire

import (
	"slices"
	"strings"

	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// An undoer turns one value from its layout into plain JSON as it arrives. It holds text back
// only while the reading is undecided.
type undoer struct {
	text  string
	pos   int
	out   strings.Builder
	comma bool // a comma must be written before the next token

	// step is what to do next. It returns false to wait for more text, and is
	// nil once the reply is done.
	step   func(*undoer) bool
	stack  []frame
	layout *Layout // of the value at pos
	depth  int     // of out

	// The state of steps that wait.
	scanner jsontree.EndScanner
	then    func(u *undoer, value string) // takes the value that scanner is on
	ahead   lookahead
	tallies []tally
	pair    pair

	spare map[string]entry // saves making one for each small map
	Settings
	at     []any // the place of text in the reply
	report *report.Report
	outer  *undoer   // if text is a value that outer holds
	path   *pathNode // of the value at pos, if places are wanted
	// defersItems says that places are all that is wanted, and not yet those inside items.
	defersItems bool
	// moved says that some value may have another place in the plain JSON than in the reply.
	moved bool
}

// A frame is an open array or object of the reply.
type frame struct {
	next   func(*undoer) bool // goes on after a value in it
	layout *Layout
	object *Object
	opener int             // the offset of the opening bracket
	keys   map[string]bool // nil until hasKey is called
	// The member or item being read; index is -1 in an object.
	key   string
	index int
	// owner is the frame that has opened the object which this one writes to.
	owner   int
	written int
	entries map[string]entry // if a key may come twice
	filled  []*Member        // those with a fill that have come
	// open is the key of the entry whose value is being written from start on.
	open    string
	hasOpen bool
	start   int
	pair    pair
	path    *pathNode
}

func newUndoer(l *Layout, settings Settings, at []any) *undoer {
	u := &undoer{Settings: settings, at: at, depth: len(at), report: new(report.Report)}
	u.read(l)
	return u
}

// Advance takes all the clean JSON so far, and returns all the plain JSON so
// far. Both are compact and end with a whole token, or inside a string value.
// A key comes with its colon, and a comma with the token after it.
func (u *undoer) Advance(text string) string {
	if len(text) > len(u.text) {
		u.out.Grow(len(text) - len(u.text)) // which doubles, where appending adds a quarter
		u.text = text
		for u.step != nil && u.step(u) {
		}
	}
	return u.out.String()
}

func (u *undoer) write(token string) {
	if u.comma {
		u.comma = false
		u.out.WriteByte(',')
	}
	u.out.WriteString(token)
}

func (u *undoer) top() *frame { return &u.stack[len(u.stack)-1] }

// read makes the value at pos the next thing to read.
func (u *undoer) read(f *Layout) bool {
	u.layout, u.step = f, (*undoer).value
	return true
}

// resume goes on with the array or object around the value just read.
func (u *undoer) resume() bool {
	u.step = nil
	if len(u.stack) > 0 {
		u.step = u.top().next
	}
	return true
}

// value is the step that starts on the value at pos, by its layout and its kind.
func (u *undoer) value() bool {
	if u.pos = jsontree.SkipSpace(u.text, u.pos); u.pos == len(u.text) {
		return false
	}
	f, kind := u.layout, jsontree.KindOf(u.text[u.pos])
	switch {
	case f == nil:
	case kind == jsontree.String && f.InString:
		return u.await((*undoer).decodeText)
	case kind == jsontree.String && f.Kinds&jsontree.String == 0 && u.Repair:
		return u.await((*undoer).decodeStringified)
	case kind == jsontree.Array && f.Pairs:
		u.moved = true
		return u.open("{", frame{next: (*undoer).nextPair, layout: f, entries: u.newEntries()})
	case kind == jsontree.Array && f.Kinds&jsontree.Array != 0:
		return u.open("[", frame{next: (*undoer).nextItem, layout: f})
	case kind == jsontree.Object && len(f.Objects) == 1:
		return u.openObject(f.Objects[0])
	case kind == jsontree.Object && len(f.Objects) > 1:
		u.tallies = append(u.tallies[:0], make([]tally, len(f.Variants))...)
		u.ahead, u.step = lookInto(u.pos), (*undoer).chooseObject
		return true
	case kind == jsontree.Object && f.Pairs:
		return u.openObject(f.asObject())
	}
	u.scanner, u.step = jsontree.EndScanner{Pos: u.pos}, (*undoer).copyValue
	return true
}

// asObject returns the layout of a map that was written plainly. Its strings are
// then plain too.
func (f *Layout) asObject() *Object {
	if f.Rest != nil && f.Rest.InString {
		return &Object{}
	}
	return &Object{Rest: f.Rest}
}

// copyValue is the step that copies a plain value to the output as it arrives.
func (u *undoer) copyValue() bool {
	done := u.scanner.Advance(u.text)
	u.write(u.text[u.pos:u.scanner.Pos])
	u.pos = u.scanner.Pos
	return done && u.resume()
}

// await waits for all of the value at pos, and gives it to then.
func (u *undoer) await(then func(u *undoer, value string)) bool {
	u.scanner, u.then, u.step = jsontree.EndScanner{Pos: u.pos}, then, (*undoer).awaited
	return true
}

// awaited is the step that [undoer.await] sets.
func (u *undoer) awaited() bool {
	if !u.scanner.Advance(u.text) {
		return false
	}
	value := u.text[u.pos:u.scanner.Pos]
	u.pos = u.scanner.Pos
	u.then(u, value)
	return u.resume()
}

func ignore(*undoer, string) {}

// extra takes the value of an unknown key in an object that the dialect added.
func (u *undoer) extra(key, value string, step ...any) {
	if u.ForbidExtra {
		u.issue(report.ExtraForbidden, value, nil, step...)
	} else {
		u.report.Ignore(report.Ignored{Key: key, Input: value}, u.depth, func() []any { return append(u.loc(), step...) })
	}
}

// leave passes over the rest of an object that the dialect added, and shows
// each member to each.
func (u *undoer) leave(each func(u *undoer, key, value string)) bool {
	if u.pos = nextToken(u.text, u.pos); u.pos == len(u.text) {
		return false
	}
	if u.text[u.pos] == '}' {
		return u.close("")
	}
	key, _, start := readKey(u.text, u.pos)
	if start == len(u.text) {
		return false
	}
	u.top().key, u.pos = key, start
	return u.await(func(u *undoer, value string) { each(u, key, value) })
}

// open enters the array or object at pos. With no opener, its members go to
// the object that is already open.
func (u *undoer) open(opener string, f frame) bool {
	f.index, f.path, f.owner, f.opener = -1, u.path, len(u.stack), u.pos
	if opener == "" {
		f.owner, f.path, u.moved = u.top().owner, u.top().path, true
	} else {
		u.write(opener)
		u.depth++
	}
	u.stack = append(u.stack, f)
	u.pos++
	return u.resume()
}

// close leaves the array or object that ends at pos.
func (u *undoer) close(closer string) bool {
	last := len(u.stack) - 1
	if u.stack[last].owner == last && closer != "" {
		u.out.WriteString(closer)
		u.depth--
	}
	if entries := u.stack[last].entries; entries != nil && len(entries) <= 8 {
		clear(entries)
		u.spare = entries
	}
	u.stack = u.stack[:last]
	u.pos++
	return u.resume()
}

// nextItem is the step that starts on the next item of an array, or closes it.
func (u *undoer) nextItem() bool {
	f := u.top()
	if u.pos = nextToken(u.text, u.pos); u.pos == len(u.text) {
		return false
	}
	if u.text[u.pos] == ']' {
		return u.close("]")
	}
	f.index++
	u.comma = f.index > 0
	if f.path != nil {
		u.path = f.path.add(f.index, f.index)
	}
	u.read(f.layout.item(f.index))
	if f.path != nil && u.defersItems {
		return u.await((*undoer).deferItem)
	}
	return true
}

// openObject enters the object at pos. If o is nil, the object is plain and is copied.
func (u *undoer) openObject(o *Object) bool {
	if o == nil {
		return u.read(nil)
	}
	f := frame{next: (*undoer).nextMember, object: o}
	if o.Spliced {
		f.entries = u.newEntries()
	}
	return u.open("{", f)
}

// nextMember is the step that starts on the next member of an object, or closes it.
func (u *undoer) nextMember() bool {
	f := u.top()
	u.endEntry()
	if f.path == nil && f.entries == nil && f.owner == len(u.stack)-1 {
		u.copyMembers(f)
	}
	if u.pos = nextToken(u.text, u.pos); u.pos == len(u.text) {
		return false
	}
	if u.text[u.pos] == '}' {
		u.fill(f)
		return u.close("}")
	}
	key, quoted, start := readKey(u.text, u.pos)
	m := u.member(f, key)
	// Whether such a member is written at all depends on the first byte of its value.
	needsValue := m != nil && (m.NullIsAbsent || m.Spliced)
	if quoted == "" || (needsValue && start == len(u.text)) {
		return false
	}
	f.key, u.pos = key, start
	switch {
	case m == nil:
		return u.entry(key, quoted, f.object.Rest)
	case m.Fill != "":
		f.filled = append(f.filled, m)
	case ((m.NullIsAbsent && m.Name == key) || m.Spliced) && u.text[start] == 'n': // the validator deals with another spelling
		return u.await(ignore)
	case m.Spliced && u.text[start] == '[':
		return u.open("", frame{next: (*undoer).nextPair, layout: m.Value})
	case m.Spliced && u.text[start] == '{':
		return u.open("", frame{next: (*undoer).nextMember, object: m.Value.asObject()})
	case m.Spliced:
		return u.await(func(u *undoer, value string) { u.issue(report.ListType(report.ModeLax), value, nil) })
	}
	u.entry(key, quoted, m.Value)
	if m.Name != key { // the validator may use the right spelling
		u.moved = true
		if f.path != nil {
			f.path.alias(m.Name, u.path)
		}
	}
	return true
}

// copyMembers reads on while the members of f are whole, are spelled as the schema has them
// and have no layout. It only spares [undoer.nextMember] its steps for each.
func (u *undoer) copyMembers(f *frame) {
	for text := u.text; ; {
		pos := nextToken(text, u.pos)
		if pos == len(text) || text[pos] != '"' {
			return
		}
		key, quoted, start := readKey(text, pos)
		m := f.object.Members[key]
		if start == len(text) || m == nil || m.Value != nil || m.Fill != "" || m.Spliced {
			return
		}
		value := jsontree.EndScanner{Pos: start}
		if !value.Advance(text) {
			return
		}
		u.pos = value.Pos
		if m.NullIsAbsent && text[start] == 'n' {
			continue
		}
		if f.written > 0 {
			u.out.WriteByte(',')
		}
		f.written++
		if start == pos+len(quoted)+len(":") {
			u.out.WriteString(text[pos:value.Pos])
		} else {
			u.out.WriteString(quoted)
			u.out.WriteByte(':')
			u.out.WriteString(text[start:value.Pos])
		}
	}
}

// member returns the member of the object f that key is, or nil.
func (u *undoer) member(f *frame, key string) *Member {
	o := f.object
	if m := o.Members[key]; m != nil || !u.Repair {
		return m
	}
	name, ok := o.Names.Match(key)
	if !ok || (o.Open && u.hasKey(f, name)) { // beside the exact spelling, it is one of the other keys
		return nil
	}
	return o.Members[name]
}

// hasKey reports whether the object f has that key, in as much of it as had arrived
// when it was first asked.
func (u *undoer) hasKey(f *frame, key string) bool {
	if f.keys != nil {
		return f.keys[key]
	}
	f.keys = map[string]bool{}
	for pos := nextToken(u.text, f.opener+1); pos < len(u.text) && u.text[pos] == '"'; {
		name, _, start := readKey(u.text, pos)
		f.keys[name] = true
		value := jsontree.EndScanner{Pos: start}
		if start == len(u.text) || !value.Advance(u.text) {
			break
		}
		pos = nextToken(u.text, value.Pos)
	}
	return f.keys[key]
}

// fill writes the members that the dialect lets the model leave out for an empty value.
func (u *undoer) fill(f *frame) {
	for _, m := range f.object.Fills {
		if _, given := f.entries[m.Name]; given || slices.Contains(f.filled, m) {
			continue
		}
		if m.Fill != "null" && u.depth >= u.MaxDepth {
			f.key = m.Name
			u.issue(tooDeep(u.MaxDepth), m.Fill, nil)
		}
		u.comma = f.written > 0
		f.written++
		u.write(jsontree.Quote(m.Name) + ":" + m.Fill)
	}
}

// loc returns the place in the reply of the value being read.
func (u *undoer) loc() []any {
	loc := slices.Clone(u.at)
	if u.outer != nil {
		loc = u.outer.loc()
	}
	return appendSteps(loc, u.stack)
}

func appendSteps(loc []any, frames []frame) []any {
	for i := range frames {
		if f := &frames[i]; f.index >= 0 {
			loc = append(loc, f.index)
		} else {
			loc = append(loc, f.key)
		}
	}
	return loc
}

// issue reports a problem with the value being read, or with its member at step.
func (u *undoer) issue(p report.Problem, input string, cause error, step ...any) {
	if !report.CanAppend(len(u.report.Issues), u.depth) {
		u.report.Omitted++
		return
	}
	u.report.Issues = append(u.report.Issues, report.Issue{Problem: p, Loc: append(u.loc(), step...), Input: input, Cause: cause})
}

func (u *undoer) repair(kind string) {
	if report.CanAppend(len(u.report.Repairs), u.depth) {
		u.report.Repairs = append(u.report.Repairs, report.Repair{Kind: kind, Loc: u.loc()})
	}
}

// inner returns the plain JSON for a whole value that u has held back.
func (u *undoer) inner(value string, f *Layout, p *pathNode) string {
	inner := undoer{Settings: u.Settings, depth: u.depth, report: u.report, outer: u, path: p}
	inner.read(f)
	plain := inner.Advance(value)
	u.moved = u.moved || inner.moved
	return plain
}
