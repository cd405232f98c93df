package wire

import (
	"slices"

	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
)

// A Layout says how a dialect writes the value at one place. A nil Layout is plain JSON.
type Layout struct {
	Kinds jsontree.Kind // as they are written
	// InString says that a string holds JSON.
	InString bool

	// Pairs says that an array is a map, whose values are Rest.
	Pairs  bool
	Prefix []*Layout
	Rest   *Layout

	// An object is read by the one of Objects that its keys and tags point to.
	Objects  []*Object
	Variants []Variant
}

// An Object is the layout of an object's members.
type Object struct {
	Members map[string]*Member
	// Names finds a member by another spelling, where the validator would.
	Names coerce.Names
	// Open says that other keys have a meaning, and Rest is the layout of their values.
	Open bool
	Rest *Layout
	// Fills are the members with a Fill.
	Fills []*Member
	// Spliced says that one of the members has Spliced set.
	Spliced bool
}

// A Member is the layout of one property.
type Member struct {
	Name         string
	Value        *Layout
	NullIsAbsent bool
	// Fill is the JSON that absent stands for, or "".
	Fill string
	// Spliced marks the list of pairs that holds the object's other members.
	Spliced bool
}

// A Variant is what shows that an object is one branch of a union.
type Variant struct {
	Object   int             // its index in Layout.Objects
	Keys     map[string]bool // folded; true if the dialect requires it
	Required int
	Open     bool                       // it takes any key
	Tags     map[string]map[string]bool // canonical values by folded key, where they tell it from another variant
}

func (l *Layout) item(i int) *Layout {
	if i < len(l.Prefix) {
		return l.Prefix[i]
	}
	return l.Rest
}

// Data returns the layout of the data in the envelope with that kind, and its
// Fill. l is that of all the envelopes.
func (l *Layout) Data(kind string) (data *Layout, fill string) {
	if l == nil {
		return nil, ""
	}
	i := slices.IndexFunc(l.Variants, func(v Variant) bool { return v.Tags[kindKey][jsontree.Quote(kind)] })
	if i < 0 {
		return nil, ""
	}
	m := l.Objects[l.Variants[i].Object].Members[dataKey]
	return m.Value, m.Fill
}
