// Package cite has a field type for quotes that are provably in a source text.
//
// Put a [Quote] anywhere in an output or in a tool's arguments, and give the run a
// context from [WithSource]. The schema tells the model to copy word for word. A quote
// that is not in the source is a validation error, so the model is asked again. The
// error shows the nearest passage, if one has all the numbers of the quote.
//
// # What may differ
//
// A quote may differ from the source only as a copy does:
//
//   - The kind and amount of white space. It may be absent after a word's hyphen, or
//     beside a script without spaces. No other space may be added or dropped.
//   - Padding around a figure or before punctuation, as in "$   1,163", "43.6 %" and
//     "( 24 )". But "1, 200" is not "1,200", and "- 5" is not "-5".
//   - A word's hyphen that white space follows, as at the end of a line: "de- sign" is
//     "design". But "re-sign" is not "resign".
//   - A last period, comma, semicolon or colon, where the source has other punctuation
//     or ends a row or a paragraph.
//   - Case and Unicode normal form, as in ﬁ, １２, CO₂, and ½ for 1/2. But an accent may
//     not be missing, and 10² is not 102.
//   - The kind of quote mark or dash. But 5" is not 5', and a sign may not be added or
//     dropped.
//   - HTML entities, soft hyphens, zero-width spaces and direction marks.
//
// Any other change is refused, such as an ellipsis for words that were left out.
//
// # Where a quote may begin and end
//
// A quote may not begin or end inside a word or a number. So "N=11" is not in "N=110",
// "200" is not in "1,200" or "1 200", "-10%" is not in "5%–10%", "can" is not in
// "can't", and "refundable" is not in "non-refundable".
//
//   - A sign is part of a number, and so are brackets that hold only an amount: "USD
//     500" is not in "-USD 500", and "24" is not in "(24)". Other units are not part
//     of it: "500" is in "$500".
//   - In a source that groups thousands with commas, a row's "253 344 509" is three
//     numbers.
//   - A quote may end before 's or a Korean particle: "Miller" is in "Miller's".
//   - In Chinese, Japanese, Thai and other scripts without spaces, a quote may begin
//     at any character outside a number.
//
// # Cost
//
// Indexing takes time and memory in proportion to the source. After that, a quote of 7
// bytes or more is looked up, and a shorter one costs a scan. In a long source, the
// nearest passage is sought only where a part of the quote occurs, so the error for a
// wholly invented quote may show none.
package cite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/structout/structout/internal/text/quoting"
)

// Quote is a passage of a source. In JSON it is a string, and so it is marshaled
// as its Text alone.
//
// A quote with no word or number is an error, but an empty one in an optional field
// reads as absent. Bound its length with the tag jsonschema:"minLength=20", for which
// a run of white space counts as one character. The validate tag's min and max do not
// apply to it, and are refused.
//
// In a stream's partial values, and after unmarshaling, a Quote has only its unchecked
// Text. Call [Quote.ValidateContext] to find its offsets again.
//
// Test with a scripted model, since fake.SchemaModel does not know the source.
type Quote struct {
	_ struct{}

	// Text is the source's own text: source[Start:End].
	Text string
	// Start and End are byte offsets in the source.
	Start, End int
	// Source is the name of the source, which is empty for [WithSource].
	Source string
	// Repeated says that the passage occurs more than once, in one source or in
	// several. The offsets are those of the first occurrence, unless the model
	// copied another of the first hundred exactly. Items of a list that quote the
	// same words get one occurrence after another, and each field starts anew.
	Repeated bool
}

// String returns the text.
func (q Quote) String() string { return q.Text }

// MarshalText returns the text.
func (q Quote) MarshalText() ([]byte, error) { return []byte(q.Text), nil }

// UnmarshalText sets the text, which has no offsets until [Quote.ValidateContext].
func (q *Quote) UnmarshalText(text []byte) error {
	*q = Quote{Text: string(text)}
	return nil
}

// ErrNoSource is the error for a [Quote] in a context that has no source. It is
// not the model's fault, so it ends a run.
var ErrNoSource error = noSourceError{}

type noSourceError struct{}

func (noSourceError) Error() string {
	return "cite: the context has no source: pass one from cite.WithSource to the run or to ParseContext"
}

// Fatal tells structout not to re-prompt.
func (noSourceError) Fatal() bool { return true }

// A Source is a named text to quote from. It is indexed on first use, and may be
// shared by any number of contexts and goroutines.
type Source struct {
	name   string
	folded func() *folded
	index  func() *index // of this source alone
}

// NewSource returns a source for [WithSources].
func NewSource(name, text string) *Source {
	s := &Source{name: name, folded: sync.OnceValue(func() *folded { return fold(text) })}
	s.index = sync.OnceValue(func() *index { return newIndex(s.folded().text) })
	return s
}

// sourcesKey is the context key for a func() *corpus.
type sourcesKey struct{}

// WithSource returns a context in which quotes must come from text.
func WithSource(ctx context.Context, text string) context.Context {
	return WithSources(ctx, NewSource("", text))
}

// WithSources returns a context in which each quote must come from one of the
// sources. They replace any that ctx has.
//
// Keep the [Source] of a long document that is used often, since it holds its index.
// Sources of up to 256 KB share one index, which each context builds.
func WithSources(ctx context.Context, sources ...*Source) context.Context {
	usable := slices.DeleteFunc(slices.Clone(sources), func(s *Source) bool { return s == nil || s.index == nil })
	return context.WithValue(ctx, sourcesKey{}, sync.OnceValue(func() *corpus { return newCorpus(usable) }))
}

// ValidateContext finds the quote in the context's sources and fills its fields.
// structout calls it for each Quote of an answer. A Quote that already has true
// offsets keeps them.
func (q *Quote) ValidateContext(ctx context.Context) error {
	sources, ok := ctx.Value(sourcesKey{}).(func() *corpus)
	if !ok || len(sources().documents) == 0 {
		return ErrNoSource
	}
	c, quote := sources(), fold(q.Text)
	if quote.text == "" {
		return errors.New("the quote is empty; copy a passage from the source")
	}
	if !strings.ContainsFunc(quote.text, isContent) {
		return errors.New("the quote has no word or number; copy a passage from the source")
	}
	found, ok := c.locate(ctx, q, quote)
	if !ok {
		return notFound(c, quote)
	}
	if minLength := quoting.FieldFrom(ctx).MinLength; minLength > 0 && visibleLength(found.Text) < minLength {
		return fmt.Errorf("the quote should have at least %d characters, not counting extra white space; copy a longer passage", minLength)
	}
	if focus, _ := quoting.FocusFrom(ctx); focus.Check != nil && found.Source == "" {
		if err := focus.Check(found.Start, found.End); err != nil {
			return err
		}
	}
	*q = found
	return nil
}

// isContent reports whether r says something by itself, as a letter, a digit or ✓ does.
func isContent(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.So) }

// closingMarks are the marks with which a model may close a quote.
const closingMarks = ".,;:。、"

// locate looks for q, which folds to quote, as it is written and then in its other readings.
func (c *corpus) locate(ctx context.Context, q *Quote, quote *folded) (Quote, bool) {
	if found, ok := c.newSearch(quote).choose(ctx, q); ok {
		return found, true
	}
	if strings.Contains(q.Text, "\n") {
		// The copy may have put a line break after a soft hyphen that ends a word.
		if found, ok := c.newSearch(fold(strings.ReplaceAll(q.Text, "\n", " "))).choose(ctx, q); ok {
			return found, true
		}
	}
	last, size := utf8.DecodeLastRuneInString(quote.text)
	end, exact := quote.startOf(len(quote.text) - size)
	isClosed := strings.ContainsRune(closingMarks, last) || quote.endsClause(len(quote.text)-size)
	if !isClosed || !exact || strings.HasSuffix(quote.text, "..") {
		return Quote{}, false
	}
	s := c.newSearch(fold(q.Text[:end]))
	s.mustEndPhrase = true
	return s.choose(ctx, q)
}

// notFound returns the error that the model is shown for a quote that c lacks.
func notFound(c *corpus, quote *folded) error {
	const advice = "the quote is not in the source; copy it word for word, with whole words and numbers"
	text, source, ok := c.hint(quote)
	switch {
	case !ok:
		return errors.New(advice)
	case source == "":
		return fmt.Errorf(`%s. The nearest passage is "%s"`, advice, text)
	}
	return fmt.Errorf(`%s. The nearest passage, in %q, is "%s"`, advice, source, text)
}
