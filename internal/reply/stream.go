package reply

import (
	"reflect"
	"slices"
	"strings"

	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/gotype/decode"
	"github.com/structout/structout/internal/text/prose"
	"github.com/structout/structout/internal/text/report"
)

// A Stream fills a value from a reply as it arrives. Each stage hands on all of
// its output so far and goes on from where it stopped:
//
//	text → prose.StreamFinder → wire.Stream → decode.Stream → value
type Stream struct {
	contract  *Contract
	value     reflect.Value
	text      strings.Builder
	finder    *prose.StreamFinder
	serial    int // changes when the finder takes another candidate for the answer
	unwrapper *wire.Stream
	// keepsLayout says that the decoder is given a dialect's nulls, and takes them as absent.
	keepsLayout bool
	stages
}

// stages is the state that starts afresh when another candidate is taken for the answer.
type stages struct {
	start   int       // of the value inside its forms
	pick    *Contract // what the value is read as, once that is known
	plain   string
	decoder *decode.Stream
	box     reflect.Value // holds a variant, which is copied into the value
	// issues returns what is wrong with plain, whatever follows it.
	issues func(plain string) []report.Issue
}

// Stream returns a Stream that fills v, which must be zero.
func (c *Contract) Stream(v reflect.Value) *Stream {
	r := &reader{Contract: c}
	fits := func(json string) bool {
		verdict := r.readMergingDuplicates(json, reflect.New(c.Type).Elem())
		return verdict.fits()
	}
	finder := prose.NewStreamFinder(c.form.RootKinds(), c.MaxDepth, c.Mode != report.ModeRepair, fits)
	// With repair the decoder takes null as absent, and the layout of a fast path has nothing else.
	keepsLayout := c.Mode == report.ModeRepair && c.Variants == nil && (c.hasFastPath || c.hasFastList)
	return &Stream{contract: c, value: v, finder: finder, keepsLayout: keepsLayout}
}

// Text returns the reply so far.
func (s *Stream) Text() string { return s.text.String() }

// Add takes the next chunk. It fails only at a limit.
func (s *Stream) Add(chunk string) *prose.Error {
	c := s.contract
	if s.text.Len() > c.MaxBytes {
		return c.TooLong(s.text.Len()) // keep no more of it
	}
	if s.text.Cap()-s.text.Len() < len(chunk) {
		s.text.Grow(len(chunk)) // it doubles the buffer, where appending would add a quarter
	}
	s.text.WriteString(chunk)
	if s.text.Len() > c.MaxBytes {
		return c.TooLong(s.text.Len())
	}
	if fault := s.finder.Advance(s.text.String()); fault != nil {
		return fault
	}
	json, serial := s.finder.JSON()
	if serial != s.serial {
		s.serial = serial
		s.startOver()
	}
	s.advance(json)
	return nil
}

// startOver makes the stages after the finder read its candidate from the start.
func (s *Stream) startOver() {
	s.unwrapper = s.contract.form.Stream()
	s.unwrapper.KeepLayout = s.keepsLayout
	s.restart(0)
}

// advance hands json, which is all of the finder's candidate so far, to the stages after it.
func (s *Stream) advance(json string) {
	if json == "" {
		return
	}
	plain, start := s.unwrapper.Advance(json)
	if start != s.start {
		s.restart(start)
	}
	if plain == "" || (s.decoder == nil && !s.begin()) {
		return
	}
	s.plain = plain
	s.decoder.Advance(s.plain)
	if s.box.IsValid() {
		s.value.Set(s.box)
	}
}

func (s *Stream) restart(start int) {
	s.stages = stages{start: start}
	s.value.SetZero()
}

// begin makes the decoder. It returns false, and makes none, if the reply is a non-answer.
func (s *Stream) begin() bool {
	c := s.contract
	if s.unwrapper.Choice >= 0 {
		c = c.choice(s.unwrapper.Choice)
	}
	if slices.Contains(s.contract.nonAnswers, c) {
		return false
	}
	into := s.value
	if c.container.isVariant() {
		s.box = reflect.New(c.container.node.Type).Elem()
		into = s.box
	}
	s.pick = c
	s.decoder, s.issues = c.validator.stream(c.Settings, into)
	return true
}

// Started reports whether any of the value has arrived.
func (s *Stream) Started() bool { return s.plain != "" }

// Open returns the place, in the Go value, of what is being written.
func (s *Stream) Open() []any {
	if s.decoder == nil {
		return nil
	}
	return s.decoder.Open()
}

// Share promises that what the value holds now will not be written to.
func (s *Stream) Share() {
	if s.decoder != nil {
		s.decoder.Share()
	}
}

// OpenSize returns how many items the next Add copies after a Share.
func (s *Stream) OpenSize() int {
	if s.decoder == nil {
		return 0
	}
	return s.decoder.OpenSize()
}

// EarlyFailure returns the first fault of a reply that began with its value, once no
// later part of that value can put it right. Until then the outcome fits.
func (s *Stream) EarlyFailure() (o Outcome) {
	if !s.finder.StartsReply() {
		return o
	}
	if o.Fault = s.finder.Broken(); o.Fault != nil || !s.Started() || !s.unwrapper.Certain() {
		return o
	}
	if o.Issues = s.issues(s.plain); len(o.Issues) == 0 {
		return o
	}
	written, _ := s.finder.JSON()
	if s.keepsLayout && s.contract.form.Layout != nil {
		// An issue shows its input without the dialect's nulls, as it does for a whole reply.
		s.keepsLayout = false
		s.startOver()
		s.advance(written)
		return s.EarlyFailure()
	}
	if s.unwrapper.Choice >= 0 {
		o.Pick = s.pick
	}
	o.Relocate(s.unwrapper.Locator(written))
	return o
}
