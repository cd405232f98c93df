package structout

import (
	"errors"
	"fmt"
	"slices"

	"github.com/structout/structout/internal/reply"
	"github.com/structout/structout/schema"
)

// contract is a binding without its type parameter.
type contract = reply.Contract

// A Binding pairs a schema with the reader for replies to it. Make one with
// [Bind] or [BindSchema]. It is immutable, and safe to share between goroutines.
type Binding[T any] struct {
	contract *contract
}

var errUnbound = errors.New("structout: the Binding is empty: make it with Bind or BindSchema")

func (b *Binding[T]) bound() bool { return b != nil && b.contract != nil }

// Name returns the name given by [WithName], else the name of the type or the
// title of the schema, else "structured_output".
func (b *Binding[T]) Name() string {
	if !b.bound() {
		return reply.DefaultName
	}
	return b.contract.Name
}

// Schema returns the JSON Schema to show the model, with a struct's fields in
// the order of their declaration.
func (b *Binding[T]) Schema() *schema.Document {
	doc := new(schema.Document)
	if b.bound() {
		_ = doc.UnmarshalJSON([]byte(b.contract.Schema.JSON())) // it fails only for invalid JSON
	}
	return doc
}

// For returns a binding whose schema keeps to what a provider accepts, and whose
// reader turns replies to that schema back into the same T. Every rule is still
// enforced; [Binding.Losses] lists those that the provider will not enforce.
// It is an error if the dialect cannot express the schema at all.
func (b *Binding[T]) For(d schema.Dialect) (*Binding[T], error) {
	if !b.bound() {
		return nil, errUnbound
	}
	if d == (schema.Dialect{}) {
		return &Binding[T]{b.contract.Plain()}, nil
	}
	return b.wire(d)
}

// Losses lists the rules that [Binding.For] had to leave out of the schema.
func (b *Binding[T]) Losses() []schema.Loss {
	if !b.bound() {
		return nil
	}
	return slices.Clone(b.contract.Losses)
}

func (b *Binding[T]) description() string { return b.contract.Description }

// strict reports whether the schema is in a provider's dialect.
func (b *Binding[T]) strict() bool { return b.contract.Dialect != schema.Dialect{} }

// wire returns the binding as a provider is sent it: in dialect d, or else its
// own, and with an object at the root.
func (b *Binding[T]) wire(d schema.Dialect) (*Binding[T], error) {
	if d == (schema.Dialect{}) {
		d = b.contract.Dialect
	}
	wired, err := b.contract.Wire(d)
	if err != nil {
		return nil, fmt.Errorf("structout: %s: %w", b.Name(), err)
	}
	return &Binding[T]{wired}, nil
}

// variants returns a binding for each variant of a union at the root, in b's
// dialect where that can express it; for any other root, b itself.
func (b *Binding[T]) variants() []*Binding[T] {
	if b.contract.Variants == nil {
		return []*Binding[T]{b}
	}
	bindings := make([]*Binding[T], len(b.contract.Variants))
	for i, variant := range b.contract.Variants {
		bindings[i] = &Binding[T]{variant}
		if adapted, err := bindings[i].For(b.contract.Dialect); err == nil {
			bindings[i] = adapted
		}
	}
	return bindings
}

// or returns a binding that, once wired, lets a reply be one of others instead.
func (b *Binding[T]) or(others ...*contract) *Binding[T] {
	if len(others) == 0 {
		return b
	}
	return &Binding[T]{b.contract.Or(others...)}
}
