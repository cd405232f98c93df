package reply

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/structout/structout/internal/dialect"
	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/jsonschema/schemadoc"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/schema"
)

// This file makes the contracts that a provider is sent.

// A derivedCache holds the contracts that were made from one plain contract, so that
// each is made only once. It is safe for concurrent use.
type derivedCache struct {
	entries sync.Map // derivedKey to derivedEntry
	keys    keyCache
}

// A derivedKey says how a contract was made: by [Contract.WireBeside] or by [Contract.Or].
type derivedKey struct {
	dialect    schema.Dialect
	wired      bool
	taken      dialect.Share
	nonAnswers [2]*Contract
}

type derivedEntry struct {
	contract *Contract
	err      error
}

// get returns the contract for key with those settings. It calls build if there is none yet.
func (d *derivedCache) get(key derivedKey, settings Settings, build func() (*Contract, error)) (*Contract, error) {
	known, ok := d.entries.Load(key)
	if !ok {
		made, err := build()
		known, _ = d.entries.LoadOrStore(key, derivedEntry{made, err})
	}
	entry := known.(derivedEntry)
	if entry.err != nil {
		return nil, entry.err
	}
	return entry.contract.With(settings), nil
}

// Plain returns the contract as it was before [Contract.Wire].
func (c *Contract) Plain() *Contract { return cmp.Or(c.plain, c) }

// Or returns a contract whose replies may also be one of the non-answers, of
// which there are at most two. It takes effect through [Contract.Wire].
func (c *Contract) Or(nonAnswers ...*Contract) *Contract {
	plain, key := c.Plain(), derivedKey{dialect: c.Dialect}
	copy(key.nonAnswers[:], nonAnswers)
	either, _ := plain.derived.get(key, plain.Settings, func() (*Contract, error) {
		either := *plain
		either.nonAnswers, either.Dialect, either.derived = nonAnswers, c.Dialect, new(derivedCache)
		return &either, nil
	})
	return either
}

// choices returns the contracts that an envelope can name: the variants, or else the value
// itself, and then the non-answers.
func (c *Contract) choices() []*Contract {
	if c.Variants == nil {
		return slices.Concat([]*Contract{c.Plain()}, c.nonAnswers)
	}
	return slices.Concat(c.Variants, c.nonAnswers)
}

// choice returns the element of [Contract.choices] at index i.
func (c *Contract) choice(i int) *Contract {
	if i < len(c.Variants) {
		return c.Variants[i]
	}
	return c.choices()[i]
}

// needsEnvelope reports whether a reply must name its choice. docs are the schemas of the choices.
func (c *Contract) needsEnvelope(docs []*jsontree.Value) bool {
	if c.nonAnswers != nil {
		return true
	}
	return len(docs) > 1 && c.source.needsEnvelope(c.Schema, docs)
}

// Wire returns the contract in the form in which a provider is sent it: in
// dialect d, with an object at the root and a name that providers take.
func (c *Contract) Wire(d schema.Dialect) (*Contract, error) {
	return c.WireBeside(d, dialect.Share{})
}

// WireBeside is Wire for a request whose other schemas have taken a share of its limits.
func (c *Contract) WireBeside(d schema.Dialect, taken dialect.Share) (*Contract, error) {
	plain, key := c.Plain(), derivedKey{dialect: d, wired: true, taken: taken}
	return plain.derived.get(key, plain.Settings, func() (*Contract, error) { return adapt(plain, d, taken) })
}

// choiceSchemas returns the name and the schema of each choice.
func (c *Contract) choiceSchemas() (names []string, docs []*jsontree.Value) {
	for _, choice := range c.choices() {
		names, docs = append(names, schemadoc.LegalName(choice.Name)), append(docs, choice.Schema)
	}
	return names, docs
}

// adapt makes the contract that a provider is sent for the plain contract c.
func adapt(c *Contract, d schema.Dialect, taken dialect.Share) (*Contract, error) {
	names, docs := c.choiceSchemas()
	doc, enveloped := c.Schema, c.needsEnvelope(docs)
	if enveloped {
		doc = dialect.Choice(names, docs)
	}
	own := cmp.Or(c.Item, c)
	options := dialect.Options{NullIsAbsent: own.source.nullMeansAbsent(), RespellsEveryKey: !own.IsRaw(), Taken: taken}
	adapted, err := options.Adapt(doc, d)
	if err != nil {
		return nil, err
	}
	w := *c
	w.plain, w.Name, w.Dialect = c, schemadoc.LegalName(c.Name), d
	w.Losses = c.source.losses(doc, adapted)
	w.Schema, w.shown = adapted.Schema, newShownSchema(adapted.Schema, c.Schema)
	w.form.Wrapped, w.form.Layout = adapted.Wrapped, adapted.Layout
	w.form.Choices = slices.Clone(c.form.Choices)
	for i := range w.form.Choices {
		w.form.Choices[i].Layout = adapted.Layout // that of the union serves each variant
	}
	if enveloped {
		addEnvelope(&w, names, adapted.Layout, options)
	}
	decodesAsWritten := c.hasFastPath && c.Item == nil &&
		(w.form.Layout == nil || onlyDropsNulls(w.form.Layout, c.container.node, map[nodeLayout]bool{}))
	isOnlyList := !enveloped && c.container.node.Kind == plan.Slice && c.form.Kinds&jsontree.Object == 0
	w.hasFastPath = decodesAsWritten && !w.form.Wrapped
	w.hasFastList = decodesAsWritten && w.form.Wrapped && isOnlyList
	return &w, nil
}

// CheckDistinctNull returns an error if the dialect cannot say both null and
// absent for a property that is not null by default.
func (c *Contract) CheckDistinctNull() error {
	index := sync.OnceValue(func() *schemadoc.Index { return schemadoc.NewIndex(c.Plain().Schema) })
	for _, l := range c.Losses {
		if l.Keyword == dialect.OptionalAndNullable && !index().At(l.Path).Get("default").Is(jsontree.Null) {
			return fmt.Errorf("structout: %s may be null or absent, but in the dialect %v %s", l.Path, c.Dialect, l.Detail)
		}
	}
	return nil
}

// addEnvelope makes c, which adapt is building, read replies that name their choice.
// envelopes is the layout of the union of all the envelopes.
func addEnvelope(c *Contract, names []string, envelopes *wire.Layout, options dialect.Options) {
	c.form.Enveloped, c.form.Choices = true, nil
	for i, choice := range c.choices() {
		answer := choice.form.Answer
		answer.Name = names[i]
		answer.Layout, answer.Omitted = envelopes.Data(names[i])
		if choice.Name == wire.AbsentName {
			answer.Omitted = "{}"
		}
		c.form.Choices = append(c.form.Choices, answer)
	}
	c.form.Layout = c.form.Choices[0].Layout
	if c.Variants != nil {
		// A value with no envelope is read as it would be written if none were needed.
		bare, err := options.Adapt(c.plain.Schema, c.Dialect)
		isInString := bare.Layout != nil && bare.Layout.InString
		c.form.Layout, c.form.NeedsKind = bare.Layout, err != nil || isInString
	}
}

type nodeLayout struct {
	node   *plan.Node
	layout *wire.Layout
}

// onlyDropsNulls reports whether undoing l does just what [decode.Options.NullIsAbsent]
// does for n, so that one pass can do both.
func onlyDropsNulls(l *wire.Layout, n *plan.Node, seen map[nodeLayout]bool) bool {
	if seen[nodeLayout{n, l}] {
		return true
	}
	seen[nodeLayout{n, l}] = true
	layout := cmp.Or(l, &wire.Layout{})
	isEncoded := layout.InString || layout.Pairs
	hasAlternatives := layout.Prefix != nil || len(layout.Objects) > 1
	if n.ExtraRules != nil || isEncoded || hasAlternatives {
		return false
	}
	switch n.Kind {
	case plan.Pointer, plan.Converted:
		return onlyDropsNulls(l, n.Elem, seen)
	case plan.Slice, plan.Array:
		return onlyDropsNulls(layout.Rest, n.Elem, seen)
	case plan.Union, plan.Map:
		return false
	case plan.Struct:
		object := append(slices.Clip(layout.Objects), &wire.Object{})[0]
		if object.Fills != nil || object.Spliced || n.Object.Rest != nil {
			return false
		}
		return !slices.ContainsFunc(n.Object.Fields, func(f plan.Field) bool {
			m := cmp.Or(object.Members[f.Name], &wire.Member{})
			decoderDropsNull := !f.Required && !f.Node.Nullable
			return m.NullIsAbsent != decoderDropsNull || !onlyDropsNulls(m.Value, f.Node, seen)
		})
	}
	return l == nil
}
