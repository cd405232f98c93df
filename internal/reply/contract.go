package reply

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/gotype/decode"
	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/jsonschema/rawschema"
	"github.com/structout/structout/internal/jsonschema/schemadoc"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/schema"
)

// DefaultName is the name of a contract whose type or schema has none.
const DefaultName = schemadoc.DefaultName

// Settings say how forgiving a reading is, and how much it may cost.
type Settings struct {
	Mode               report.Mode
	MaxBytes, MaxDepth int
	ForbidExtra        bool
}

// A Contract is a schema that a model is shown, together with what is needed to read the
// replies to it. It is immutable, and safe for concurrent use. The state of one reading is
// in a [reader].
type Contract struct {
	Settings
	Name, Description string
	// Type is the Go type that a reply becomes.
	Type reflect.Type
	// Schema is what the model is shown.
	Schema  *jsontree.Value
	Dialect schema.Dialect
	Losses  []schema.Loss
	// Variants holds a contract for each variant of a union at the root.
	Variants []*Contract
	// Item is set in a contract from [Contract.ListOf].
	Item *Contract

	// nonAnswers are what a reply may give in place of a value. They have types of their own.
	nonAnswers []*Contract

	source    source    // the Go type or the raw schema that the contract was bound from
	validator validator // checks plain JSON by that source
	container goType    // stores a value; for a Go type, it is the source too

	form  wire.Form   // how a reply to Schema is written
	shown shownSchema // what is kept of Schema, to recognize a copy of it
	// hasFastPath says that the decoder can read a reply as it was written.
	hasFastPath bool
	// hasFastList says that the value is a list in the wrapper, and that the decoder can read
	// that list as it was written.
	hasFastList bool

	plain   *Contract // this contract before Wire; nil if it is not from Wire
	derived *derivedCache
}

// ForType returns the contract for the Go type that p was compiled from.
func ForType(p *plan.Plan, settings Settings) (*Contract, error) {
	if err := decode.CheckDefaults(p); err != nil {
		return nil, err
	}
	c, err := forNode(p, p.Root, settings)
	if err != nil || p.Root.Choice == nil {
		return c, err
	}
	taken := map[string]int{}
	for _, n := range p.Root.Choice.Variants {
		variant, err := forNode(p, n, settings)
		if err != nil {
			return nil, err
		}
		c.addVariant(variant, cmp.Or(plan.TypeName(n.Type), strings.ReplaceAll(n.Type.String(), "[]", "List_")), taken)
	}
	return c, nil
}

// forNode returns the contract for n, which is the root of p or one of its variants.
func forNode(p *plan.Plan, n *plan.Node, settings Settings) (*Contract, error) {
	doc, err := p.Schema(n)
	if err != nil {
		return nil, err
	}
	t := goType{plan: p, node: n}
	c := Contract{
		Settings: settings, Name: DefaultName, Type: p.Root.Type, Schema: doc,
		source: t, validator: t, container: t, hasFastPath: true,
	}
	c.form.Kinds = n.Takes()
	if description := doc.Get("description"); description != nil {
		c.Description = description.Text
	}
	return c.Named(plan.TypeName(n.Type), ""), nil
}

// ForSchema returns the contract for a raw schema whose values go into container.
func ForSchema(raw *rawschema.Schema, container *plan.Plan, settings Settings) *Contract {
	c := forRaw(raw, container, settings)
	taken := map[string]int{}
	for i, variant := range raw.Variants() {
		c.addVariant(forRaw(variant, container, settings), cmp.Or(variant.Title(), c.Name+"_"+strconv.Itoa(i+1)), taken)
	}
	return c
}

func forRaw(raw *rawschema.Schema, container *plan.Plan, settings Settings) *Contract {
	s := rawSchema{schema: raw, container: goType{plan: container, node: container.Root}}
	c := Contract{
		Settings: settings, Name: cmp.Or(raw.Title(), DefaultName), Description: raw.Description(),
		Type: container.Root.Type, Schema: raw.Document(),
		source: s, validator: s, container: s.container,
	}
	return c.plainForm(raw.Kinds())
}

// addVariant adds a variant to c, under a name that providers accept and that no other
// variant has. taken holds the last number that was tried after each name.
func (c *Contract) addVariant(variant *Contract, name string, taken map[string]int) {
	const maxBaseLength = 60 // leaves room for a number
	base := schemadoc.LegalName(name)
	variant.Name = base
	for taken[variant.Name] > 0 {
		taken[base]++
		variant.Name = base[:min(len(base), maxBaseLength)] + "_" + strconv.Itoa(taken[base])
	}
	taken[variant.Name] = 1
	variant.form.Name = variant.Name
	c.Variants, c.form.Choices = append(c.Variants, variant), append(c.form.Choices, variant.form.Answer)
}

// plainForm returns a copy of c that reads replies written for c.Schema itself, with no
// dialect. kinds are the kinds of JSON that the schema allows at its root.
func (c Contract) plainForm(kinds jsontree.Kind) *Contract {
	doc := c.Schema
	c.shown, c.derived = newShownSchema(doc, doc), new(derivedCache)
	c.form = wire.Form{Settings: c.wireSettings(), Choices: c.form.Choices, Answer: wire.Answer{
		Name: c.Name, ItemName: itemName(c.container.node), Kinds: kinds,
		Outline: sync.OnceValue(func() *schemadoc.Outline { return schemadoc.NewOutline(doc) }),
	}}
	return &c
}

// itemName returns the name of the type of n's items, or "" if n is no list.
func itemName(n *plan.Node) string {
	if n = n.Target(); n.Kind != plan.Slice && n.Kind != plan.Array {
		return ""
	}
	return plan.TypeName(n.Elem.Target().Type)
}

// Outline returns the outline of the schema as it was before [Contract.Wire].
func (c *Contract) Outline() *schemadoc.Outline { return c.form.Outline() }

// SchemaJSON returns Schema as compact JSON.
func (c *Contract) SchemaJSON() string { return c.shown.json() }

func (s Settings) wireSettings() wire.Settings {
	return wire.Settings{Repair: s.Mode == report.ModeRepair, ForbidExtra: s.ForbidExtra, MaxDepth: s.MaxDepth}
}

// With returns a copy of c with other settings. The copy shares all that was compiled and
// adapted.
func (c *Contract) With(settings Settings) *Contract {
	if c == nil || settings == c.Settings {
		return c
	}
	other := *c
	other.Settings, other.form.Settings, other.plain = settings, settings.wireSettings(), c.plain.With(settings)
	other.Variants = slices.Clone(c.Variants)
	for i, variant := range other.Variants {
		other.Variants[i] = variant.With(settings)
	}
	return &other
}

// Named returns a copy with that name and description, where they are not empty.
func (c *Contract) Named(name, description string) *Contract {
	named := *c
	named.Name, named.Description = cmp.Or(name, c.Name), cmp.Or(description, c.Description)
	named.Schema = c.source.titled(c.Schema, name, description)
	return named.plainForm(c.form.Kinds)
}
