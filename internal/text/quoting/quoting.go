// Package quoting is what package cite shares with the rest of the library: how a
// quote is described to a model, and what the context of its check says about
// where it stands. It lets the root do without cite and its Unicode tables.
package quoting

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"
)

// Description is what a schema says of a quote.
const Description = "A quote, copied word for word from the source."

// IsQuote reports whether t is cite.Quote, or a struct that embeds it.
func IsQuote(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	if field, ok := t.FieldByName("Quote"); ok && field.Anonymous {
		if t = field.Type; t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
	}
	return t.Name() == "Quote" && strings.HasSuffix(t.PkgPath(), "/structout/cite")
}

// A Focus is a range of byte offsets in the first source of a context.
type Focus struct {
	Start, End int
	// Check gets the offsets of each quote that was found, in the focus or not. Its error
	// rejects the quote. It may be nil.
	Check func(start, end int) error
}

type focusKey struct{}

// WithFocus returns a context in which a quote that occurs several times gets an
// occurrence that overlaps focus, or else the one that is nearest to it.
func WithFocus(ctx context.Context, focus Focus) context.Context {
	return context.WithValue(ctx, focusKey{}, focus)
}

// FocusFrom returns the focus of ctx, if it has one.
func FocusFrom(ctx context.Context) (Focus, bool) {
	focus, ok := ctx.Value(focusKey{}).(Focus)
	return focus, ok
}

// A Check is the state of one check of one value. Each check has a new one, so a
// value gets the same offsets whatever was checked before. The zero Check is ready for use.
type Check struct {
	mu     sync.Mutex
	claims map[claimsKey]*Claims
}

type claimsKey struct{ path, words string }

// Field returns the field at loc. The items of a list are all one field.
func (c *Check) Field(loc []any, minLength int) *Field {
	var path []byte
	for _, step := range loc {
		if _, isIndex := step.(int); !isIndex {
			path = fmt.Appendf(path, "%q", step)
		}
	}
	return &Field{MinLength: minLength, check: c, path: string(path)}
}

// A Field is where a quote stands in the value that is being checked.
type Field struct {
	// MinLength is the least number of characters that the field's schema allows.
	MinLength int

	check *Check
	path  string
}

// Claims records which occurrences of some words the quotes of a field have taken.
// What a position means is up to package cite.
type Claims struct {
	Taken map[int]bool
	// FirstFree is a position before which every occurrence is taken.
	FirstFree int
}

// Claim calls use with the field's claims on words, and no other call runs meanwhile.
func (f *Field) Claim(words string, use func(*Claims)) {
	c, key := f.check, claimsKey{f.path, words}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.claims == nil {
		c.claims = map[claimsKey]*Claims{}
	}
	if c.claims[key] == nil {
		c.claims[key] = &Claims{Taken: map[int]bool{}}
	}
	use(c.claims[key])
}

type fieldKey struct{}

// WithField returns the context for checking a quote in field. If field is nil, it returns ctx.
func WithField(ctx context.Context, field *Field) context.Context {
	if field == nil {
		return ctx
	}
	return context.WithValue(ctx, fieldKey{}, field)
}

// FieldFrom returns the field of ctx. A quote that is checked alone gets one of its own.
func FieldFrom(ctx context.Context) *Field {
	if field, ok := ctx.Value(fieldKey{}).(*Field); ok {
		return field
	}
	return new(Check).Field(nil, 0)
}
