// Package dialect rewrites a JSON Schema in the part of JSON Schema that a
// provider enforces, and says how replies to the result are written.
//
// [Adapt] reads a schema into a graph of slots and shapes (read.go), plans how
// the provider carries each (plan.go, adjust_*.go), derives the layout that
// package wire undoes (derive.go), and writes the plan out (write.go).
package dialect

import (
	"errors"
	"fmt"

	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/schema"
)

// Adapted is a schema in a dialect.
type Adapted struct {
	// Schema has an object root, for a tool's parameters or for native output.
	Schema *jsontree.Value
	Losses []schema.Loss
	// Wrapped says that the root is in a wrapper, and Layout how it is written there.
	Wrapped bool
	Layout  *wire.Layout
}

// OptionalAndNullable is the Keyword of a loss where a property may be absent
// or null, and the dialect can say only one of the two.
const OptionalAndNullable = "optional"

// Options say what is known of a schema beside its text.
type Options struct {
	// NullIsAbsent says that null and absent give the same value, for each property
	// that allows both and has no default.
	NullIsAbsent bool
	// RespellsEveryKey says that a key in another spelling fills an optional property even
	// if its object takes other keys of some type.
	RespellsEveryKey bool
	// Taken is how much of the limits on a whole request its other schemas have used.
	Taken Share
}

// Adapt returns doc, a schema of any draft from 4 on, in a dialect. The zero
// Dialect only gives it an object root. doc is left unchanged.
func Adapt(doc *jsontree.Value, d schema.Dialect) (Adapted, error) { return Options{}.Adapt(doc, d) }

// Adapt is [Adapt] with options.
func (o Options) Adapt(doc *jsontree.Value, d schema.Dialect) (Adapted, error) {
	provider := providerOf(d)
	if provider == nil {
		root, wrapped := withObjectRoot(doc)
		return Adapted{Schema: root, Wrapped: wrapped}, nil
	}
	first := &plan{reader: newReader(doc), provider: provider, options: o}
	adapted, err := first.adapt()
	if first.requiredByChoice && (err != nil || first.clashed) {
		// A null that stands for absent may be why two branches read differently.
		second := &plan{reader: newReader(doc), provider: provider, options: o, keepsOptional: true}
		if other, otherErr := second.adapt(); otherErr == nil && (err != nil || len(other.Losses) < len(adapted.Losses)) {
			return other, nil
		}
	}
	if errors.Is(err, errTooComplex) {
		err = fmt.Errorf("the schema cannot be adapted for %s: %w", provider.name, err)
	}
	return adapted, err
}

// adapt runs the four steps that the package comment lists, and checks the provider's limits.
func (p *plan) adapt() (Adapted, error) {
	var err error
	if p.top, err = p.read(); err != nil {
		return Adapted{}, err
	}
	if len(p.top.options) == 0 {
		return Adapted{}, errors.New("no value fits the schema")
	}
	if err := p.decide(); err != nil {
		return Adapted{}, err
	}
	layout, wrapped, err := p.layout()
	if err != nil {
		return Adapted{}, err
	}
	root, losses, err := p.write(wrapped)
	if err == nil {
		err = p.check("the schema", measure(root))
	}
	if err != nil {
		return Adapted{}, err
	}
	return Adapted{root, losses, wrapped, layout}, nil
}
