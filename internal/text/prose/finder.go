package prose

import (
	"slices"
	"strings"

	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/jsontree"
)

// A Candidate is a part of a reply that may be its answer.
type Candidate struct {
	// Start and End are offsets in the reply. If Err is set, End is where reading stopped.
	Start, End int
	Kind       jsontree.Kind
	// JSON is the value after Edits. It may still repeat a key. If Err is set, it is
	// as much as could be read.
	JSON  string
	Edits []Edit
	// Err is set if the value is broken or cut off.
	Err *Error
	// LikelyProse marks what is more likely part of a sentence than an attempt at an
	// answer, such as {name}, [2] or {"age": <number>}.
	LikelyProse bool
	// EmptyOrFootnote marks {}, [] or a footnote such as [1] in the middle of a
	// sentence. It may fit the schema, but is not to be taken as the answer.
	EmptyOrFootnote bool
	// InSentence says that words come before the value on its line and, if the value
	// is whole, after it too.
	InSentence bool
	// HasPlaceholder marks a value that breaks at a placeholder, as {"age": <number>},
	// {"age": int} and {"age": 3, ...} do.
	HasPlaceholder bool
	// BrokenEnd is the best guess at the offset where a malformed value ends.
	BrokenEnd int
}

// A Finder walks a whole reply from one candidate to the next. Call [Finder.Next]
// until it returns [End]. After each [Start], call [Finder.Take] if the value there
// is known to be clean, and [Finder.Repair] otherwise.
type Finder struct {
	scanner
	text     string
	maxDepth int

	// trailing is the offset of what looks like more members after a value's closing
	// bracket, or 0. It is an error if surelyTrailing is set, or if a bracket that
	// closes nothing comes later. See checkTrailingMembers.
	trailing       int
	surelyTrailing bool

	// These count costly steps, which are limited so that time stays linear.
	rereads      int // see swallowedProse
	patternTries int // see Call

	lastEnd     int // end of the last whole candidate
	previousEnd int // end of the one before it
}

// NewFinder returns a Finder for a reply whose answer is of one of the kinds in want.
func NewFinder(text string, want jsontree.Kind, maxDepth int) Finder {
	return Finder{scanner: scanner{want: want}, text: text, maxDepth: maxDepth}
}

// Next scans to the next event, and returns it with its offset.
func (f *Finder) Next() (Event, int) {
	event := f.scan(f.text, true)
	if event == Discard {
		f.trailing, f.surelyTrailing = 0, false
	}
	return event, f.pos
}

// Skipped lists the kinds of text that were passed over, such as fences and
// reasoning, each with the offset where it was first seen. The list is valid until the
// Finder moves.
func (f *Finder) Skipped() []Edit { return f.skipped[:f.skippedCount:f.skippedCount] }

// Err returns a fault that rules out every candidate, or nil. Call it after [End].
func (f *Finder) Err() *Error {
	switch {
	case f.blockEnd != "" && f.inReasoning:
		return &Error{Fault: Truncated, Offset: len(f.text), Reason: "the reply ends inside its reasoning"}
	case f.surelyTrailing, f.trailing > 0 && f.strayCloser > f.trailing:
		return &Error{Fault: Malformed, Offset: f.trailing, Reason: "a bracket closes the value, but more of it follows"}
	}
	return nil
}

// Take returns the clean value from the Finder's position to end as a candidate,
// and moves past it.
func (f *Finder) Take(end int) Candidate {
	text := f.text
	c := Candidate{Start: f.pos, End: end, Kind: jsontree.KindOf(text[f.pos])}
	c.JSON = text[c.Start:end]
	c.EmptyOrFootnote = isEmptyOrFootnote(text, c.Start, end)
	// Where no list is wanted, the one in "It lies in [0, 1]" belongs to the sentence.
	isListInSentence := c.Kind == jsontree.Array && !f.wants(c.Kind) && f.inLine && !strings.Contains(c.JSON, "{")
	c.LikelyProse = c.EmptyOrFootnote || isListInSentence
	c.InSentence = f.inLine && continuesSentence(text[end:])
	next := jsontree.SkipSpace(text, end)
	if f.isFragment(c.Start, next) {
		c.Err = &Error{Fault: Malformed, Offset: c.Start, Reason: "the value around this one is not valid JSON"}
	}
	if !c.LikelyProse {
		f.checkTrailingMembers(next)
	}
	f.passValue(end)
	f.previousEnd, f.lastEnd = f.lastEnd, end
	return c
}

// Repair reads the value at the Finder's position, with repairs, and moves past it.
// ok is false if it was part of a sentence after all. A valid string that looks
// damaged is left as it is, for [CheckStrings] to find.
func (f *Finder) Repair() (c Candidate, ok bool) {
	text := f.text
	rp := newWholeRepairer(f.pos, f.maxDepth)
	whole, _ := rp.Advance(text, true)
	if !jsontree.IsOpeningBracket(text[rp.start]) && !f.isScalarAnswer(text, rp, true) {
		f.skipWords(text)
		return c, false
	}
	if !whole {
		return f.takeBroken(rp)
	}
	c = f.Take(rp.pos)
	c.JSON, c.Edits = rp.JSON(), rp.Edits
	c.Kind = jsontree.KindOf(c.JSON[0])
	return c, true
}

// NextItem moves to an object that follows the last candidate with at most a comma
// between them, and reports whether there is one. It is for a list that was written
// without its brackets:
//
//	{"id": 1}, {"id": 2}
func (f *Finder) NextItem() bool {
	next := jsontree.SkipSpace(f.text, f.pos)
	if ascii.At(f.text, next) == ',' {
		next = jsontree.SkipSpace(f.text, next+1)
	}
	if ascii.At(f.text, next) != '{' {
		return false
	}
	f.pos = next
	return true
}

// ListMayContinue reports whether the text after the last candidate suggests that
// items were left out, as in:
//
//	{"id": 1}, {"id": 2} ...
func (f *Finder) ListMayContinue() bool {
	rest := f.text[jsontree.SkipSpace(f.text, f.pos):]
	marks := []string{",", "..", "…", "//", "etc", "and so on"}
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.HasPrefix(rest, mark) })
}

// ReadStrict reads text as exactly one JSON value, with no repair. It returns the
// value in compact form, which may repeat a key, or says what is wrong.
func ReadStrict(text string, maxDepth int) (json string, err *Error) {
	start := jsontree.SkipSpace(text, 0)
	rp := NewRepairer(start, maxDepth, true)
	whole, err := rp.Advance(text, true)
	next := jsontree.SkipSpace(text, rp.pos)
	switch {
	case rp.JSON() == "" && !strings.ContainsAny(text, "{["):
		return "", NoValue(text)
	case !whole:
		return "", err
	case jsontree.IsOpeningBracket(ascii.At(text, next)):
		return "", &Error{Fault: Ambiguous, Offset: next, Reason: "a second value follows the first"}
	case next < len(text):
		return "", &Error{Fault: Malformed, Offset: next, Reason: "text follows the value"}
	}
	return rp.JSON(), nil
}

// EndsInTrailingComma reports whether text has only closing brackets and white space
// after its last comma, as {"a": [1,]} has. Such a text is not valid JSON.
func EndsInTrailingComma(text string) bool {
	sawBracket := false
	for i := len(text) - 1; i >= 0; i-- {
		if c := text[i]; jsontree.IsClosingBracket(c) {
			sawBracket = true
		} else if c > ' ' {
			return c == ',' && sawBracket
		}
	}
	return false
}

// NoValue returns the error for a text that holds no candidate.
func NoValue(text string) *Error {
	if strings.TrimSpace(text) == "" {
		return &Error{Fault: Missing, Reason: "the reply is empty"}
	}
	return &Error{Fault: Missing, Reason: "the reply holds no JSON value"}
}

// EndsInOpenFence reports whether the reply stops at offset end, inside a fence that
// never closes. A number there may have lost digits. Call it after [End].
func (f *Finder) EndsInOpenFence(end int) bool {
	return f.inFence && jsontree.SkipSpace(f.text, end) == len(f.text)
}
