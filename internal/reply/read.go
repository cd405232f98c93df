package reply

import (
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/gotype/decode"
	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/jsonschema/pattern"
	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/prose"
	"github.com/structout/structout/internal/text/report"
)

// Outcome is the reading of a whole reply.
type Outcome struct {
	Verdict
	// Fault says that the reply is not one JSON value; the Verdict is then empty.
	Fault *prose.Error
	// Edits are the repairs to the text, in its order.
	Edits []prose.Edit
	// BrokeOff says that the value has only the first entries of a list: see [Contract.ListOf].
	BrokeOff bool
}

// Fits reports whether the reading gave a value.
func (o *Outcome) Fits() bool { return o.Fault == nil && o.fits() }

// TooLong returns the fault of a reply of size bytes, if that is over the limit.
func (c *Contract) TooLong(size int) *prose.Error {
	if size <= c.MaxBytes {
		return nil
	}
	reason := fmt.Sprintf("the reply is longer than the limit of %d bytes (MaxBytes)", c.MaxBytes)
	return &prose.Error{Fault: prose.OverLimit, Offset: c.MaxBytes, Reason: reason}
}

// Read reads text into v, which must be a zero value of the contract's type, and
// fills o, which must be zero too. Unless the outcome fits, v may hold a part of the
// reply. A value that is likely not what was meant is refused, since there is nobody to ask.
func (c *Contract) Read(text string, v reflect.Value, o *Outcome) {
	c.ReadAllowingDoubts(text, v, o)
	c.refuseDoubts(o)
}

// ReadValue is like [Contract.Read], for a caller that wants only the value or the issues.
// The outcome's lists of repairs and of ignored keys may be incomplete.
func (c *Contract) ReadValue(text string, v reflect.Value, o *Outcome) {
	r := reader{Contract: c, screen: c.screen()}
	r.readAllowingDoubts(text, v, o)
	c.refuseDoubts(o)
}

// refuseDoubts makes issues of the doubts about an outcome that fits.
func (c *Contract) refuseDoubts(o *Outcome) {
	if o.mayHaveDoubts() && o.Fits() {
		o.Issues = findDoubts(c, &o.Verdict, false)
	}
}

// ReadAllowingDoubts is like [Contract.Read], but accepts a value that is in doubt. It is
// for a caller that can ask the model about those doubts, which [Contract.Doubts] lists.
func (c *Contract) ReadAllowingDoubts(text string, v reflect.Value, o *Outcome) {
	r := reader{Contract: c}
	r.readAllowingDoubts(text, v, o)
}

func (r *reader) readAllowingDoubts(text string, v reflect.Value, o *Outcome) {
	if r.Item != nil {
		readList(r.Contract, text, v, o)
		return
	}
	r.read(text, v, o)
	if o.damage != nil && o.Count() > 0 && o.Err == nil {
		o.Issues = append(damagedStrings(r.Contract, &o.Verdict, false), o.Issues...) // they may be the cause
	}
}

// A reader takes one reply through the steps of the path.
type reader struct {
	*Contract
	screen   decode.Screen  // set if the fast path need not list what is harmless
	patterns pattern.Budget // the work that is left for regular expressions in this reply
	scanned  parsedTree     // from [reader.scan], until it is validated
}

// read reads a whole reply. It fills o in place, since to copy an Outcome costs a
// tenth of a small reply's time.
func (r *reader) read(text string, v reflect.Value, o *Outcome) {
	if o.Fault = r.TooLong(len(text)); o.Fault != nil {
		return
	}
	// A clean reply ends here, and pays nothing for repair.
	start := jsontree.SkipSpace(text, 0)
	switch {
	case start == len(text), r.Mode == report.ModeRepair && !opensContainer(text[start]):
		start = -1
	case r.Mode == report.ModeRepair && prose.EndsInTrailingComma(text):
		// A pass over it would fail only at its end, so it goes to repair at once.
	default:
		r.readPrefixInto(text, start, v, &o.Verdict)
		isWholeReply := o.end > 0 && jsontree.SkipSpace(text, o.end) == len(text)
		if isWholeReply || o.Err != nil {
			return
		}
	}
	if r.Mode == report.ModeRepair {
		s := search{reader: *r, text: text, into: v, triedAt: start, tried: o.Verdict, want: r.form.RootKinds()}
		*o = s.run()
		return
	}
	json, fault := prose.ReadStrict(text, r.MaxDepth)
	if fault != nil {
		*o = Outcome{Fault: fault}
		return
	}
	v.SetZero()
	o.Verdict = r.readMergingDuplicates(json, v)
}

func opensContainer(c byte) bool { return c == '{' || c == '[' }

// readPrefix reads the value that starts at that offset of text into v, and leaves the
// text after it. The verdict's end is 0 unless the value is clean: valid JSON, with no
// duplicate key and no string that needs repair.
func (r *reader) readPrefix(text string, start int, v reflect.Value) (verdict Verdict) {
	r.readPrefixInto(text, start, v, &verdict)
	return verdict
}

// readPrefixInto is readPrefix, and fills a zero verdict in place.
func (r *reader) readPrefixInto(text string, start int, v reflect.Value, verdict *Verdict) {
	if r.hasFastList && !fastPathOff.Load() {
		*verdict = r.readWrappedList(text, start, v)
		return
	}
	if !r.hasFastPath || !opensContainer(text[start]) || fastPathOff.Load() {
		*verdict = r.readPrefixInSteps(text, start, v)
		return
	}
	// The fast path decodes the text as it stands. If another step could change a
	// struct, then the decoder reports something, or the text starts as a schema does.
	opts := r.container.decodeOptions(r.Settings, r.Mode)
	opts.NullIsAbsent, opts.Screen = r.form.Layout != nil, r.screen
	r.container.decode(&opts, r.Variants, text, start, v, &r.patterns, verdict)
	end := verdict.end
	if end == 0 {
		return
	}
	unrepaired, damage := findSuspectString(r.Mode, text[start:end], "")
	if unrepaired != nil {
		*verdict = Verdict{Report: report.Report{Issues: unrepaired}}
		return
	}
	verdict.plain, verdict.nullIsAbsent = text[start:end], opts.NullIsAbsent
	if r.container.node.Kind != plan.Struct || !verdict.Empty() || r.echoChecker().mayBeEcho(verdict.plain) {
		*verdict = r.unwrapAndValidate(verdict.plain, v, verdict)
		verdict.end = end
	}
	verdict.damage = damage
}

// readWrappedList is the fast path for a list in the wrapper. It decodes the list where it
// stands, if the wrapper is written just as it was asked for.
func (r *reader) readWrappedList(text string, start int, v reflect.Value) Verdict {
	listStart := wire.WrappedListStart(text, start)
	if listStart == 0 {
		return r.readPrefixInSteps(text, start, v)
	}
	opts := r.container.decodeOptions(r.Settings, r.Mode)
	opts.NullIsAbsent = r.form.Layout != nil
	opts.MaxDepth-- // the wrapper is one level
	var decoded Verdict
	r.container.decode(&opts, nil, text, listStart, v, &r.patterns, &decoded)
	if decoded.end == 0 && decoded.Err == nil {
		return decoded
	}
	closer := jsontree.SkipSpace(text, decoded.end)
	if decoded.Err != nil || ascii.At(text, closer) != '}' {
		return r.readPrefixInSteps(text, start, v)
	}
	json := text[start : closer+1]
	unrepaired, damage := findSuspectString(r.Mode, json, "")
	if unrepaired != nil {
		return Verdict{Report: report.Report{Issues: unrepaired}}
	}
	decoded.plain, decoded.nullIsAbsent = text[listStart:decoded.end], opts.NullIsAbsent
	verdict := r.validateUnwrapped(json, r.form.UnwrapList(decoded.plain, decoded.Empty()), v, &decoded)
	verdict.end = closer + 1
	r.addSuspectStrings(&verdict, damage)
	return verdict
}

// readPrefixInSteps is readPrefix without the fast path.
func (r *reader) readPrefixInSteps(text string, start int, v reflect.Value) (verdict Verdict) {
	tree, end, clean := r.scan(text, start)
	if !clean {
		return verdict
	}
	unrepaired, damage := findSuspectString(r.Mode, text[start:end], "")
	if verdict.Issues = unrepaired; unrepaired != nil {
		return verdict
	}
	r.scanned = tree
	verdict = r.unwrapAndValidate(text[start:end], v, nil)
	r.scanned = parsedTree{} // a reader may be copied, and a tree has one owner
	verdict.end = end
	r.addSuspectStrings(&verdict, damage)
	return verdict
}

// addSuspectStrings gives the verdict the damage that was found in the reply as written,
// and what is found in JSON that the dialect carried in a string.
func (r *reader) addSuspectStrings(verdict *Verdict, written *damage) {
	wasUndone := r.form.Layout != nil && verdict.plain != "" && !verdict.nullIsAbsent
	if wasUndone && verdict.fits() {
		verdict.Issues, verdict.damage = findSuspectString(r.Mode, verdict.plain, inStringHint)
	}
	if verdict.damage == nil || (written != nil && !written.isFaint) {
		verdict.damage = written
	}
}

// readMergingDuplicates reads valid JSON, which may have a key twice. Duplicates with
// equal values are merged, and the others are issues.
func (r *reader) readMergingDuplicates(json string, v reflect.Value) Verdict {
	verdict := r.readPrefix(json, 0, v)
	if verdict.end == 0 && verdict.Err == nil {
		var duplicates report.Report
		v.SetZero()
		verdict = r.readPrefix(duplicates.MergeKeys(json), 0, v)
		verdict.prepend(duplicates)
	}
	return verdict
}

var fastPathOff atomic.Bool

// WithoutFastPath calls f while every reading in the process takes the steps one by one.
// It is for the tests that hold the fast path to those steps.
func WithoutFastPath(f func()) {
	defer fastPathOff.Store(fastPathOff.Swap(true))
	f()
}

// ReadAccepted reads the plain JSON of an answer that an earlier reading accepted as
// the named variant. It validates the value and stores it in v, but neither searches,
// unwraps nor weighs: what was in doubt has been settled. json must be valid.
//
// It also returns the contract that the outcome belongs to.
func (c *Contract) ReadAccepted(name, json string, v reflect.Value) (*Contract, Outcome) {
	answer := *c.Plain()
	if i := slices.IndexFunc(answer.Variants, func(variant *Contract) bool { return variant.Name == name }); i >= 0 {
		answer = *answer.Variants[i]
	}
	var o Outcome
	r := reader{Contract: &answer}
	if answer.hasFastPath {
		// The fast path leaves a dialect's nulls in plain JSON.
		opts := answer.container.decodeOptions(answer.Settings, answer.Mode)
		opts.NullIsAbsent = true
		answer.container.decode(&opts, answer.Variants, json, 0, v, &r.patterns, &o.Verdict)
		o.nullIsAbsent = true
	}
	if o.end == 0 && o.Err == nil {
		o.Verdict = r.validate(&answer, json, v)
	}
	o.plain = json
	return &answer, o
}
