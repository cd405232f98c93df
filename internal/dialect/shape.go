package dialect

import (
	"iter"
	"slices"
	"strconv"

	"github.com/structout/structout/internal/jsonschema/schemadoc"
	"github.com/structout/structout/internal/text/jsontree"
)

// A slot is all that a schema allows at one place, with references followed
// and allOf merged. Slots and shapes make a graph, which has cycles where the
// schema is recursive.
type slot struct {
	at          *jsontree.Value // the first subschema that it was read from
	annotations []annotation
	options     []option // none if no value fits
	oneOf       []rule   // the oneOf keywords that became options
	repeats     bool     // two branches were the same

	// inString holds the kinds that the dialect writes as JSON in a string.
	inString jsontree.Kind
}

// An option is one branch of a slot's union.
type option struct {
	*shape
	annotations []annotation
}

// A annotation is an annotation, such as a description, of the subschema at.
type annotation struct {
	keyword string
	value   *jsontree.Value
	at      *jsontree.Value
}

// A rule is a keyword of the subschema at.
type rule annotation

// A shape is the values of one kind that fit several subschemas at once.
type shape struct {
	id      int
	kind    jsontree.Kind // AnyKind for a free-form value
	integer bool
	parts   []*jsontree.Value // the subschemas that it merges
	hints   []*jsontree.Value // schemas from outer branches and conditions, whose keys it must allow
	rules   []rule            // the keywords that have no field below

	enum    []*jsontree.Value
	allowed set // enum, in canonical JSON

	properties []*property
	byName     map[string]*property
	keys       *slot // of the other members
	isFreeForm bool  // an object whose schema does not constrain its members

	prefix []*slot
	// rest is for the other members, or the items after prefix. It is nil
	// where the schema forbids those or does not mention them.
	rest *slot

	// countsTooLarge says that the provider would refuse a minItems or maxItems above 1 here.
	countsTooLarge bool
}

// A property is a named member of an object's shape.
type property struct {
	name     string
	slot     *slot
	required bool

	// How the dialect writes it.
	omissible bool   // the model may leave it out
	addsNull  bool   // null stands for absent
	dropsNull bool   // null cannot be written
	fill      string // the JSON that absent stands for
	// nullIsAbsent says that the schema's own null stands for absent, with no loss.
	nullIsAbsent bool
	// spliced marks the list of pairs that holds an object's other members.
	spliced bool
}

// kinds returns the kinds that s allows.
func (s *slot) kinds() jsontree.Kind {
	var kinds jsontree.Kind
	for _, o := range s.options {
		kinds |= o.kind
	}
	return kinds
}

// defaultValue returns the default of s, or nil.
func (s *slot) defaultValue() *jsontree.Value {
	if i := slices.IndexFunc(s.annotations, func(n annotation) bool { return n.keyword == "default" }); i >= 0 {
		return s.annotations[i].value
	}
	return nil
}

// nullable reports whether null is one of the options of s. A free-form value does not count.
func (s *slot) nullable() bool {
	return slices.ContainsFunc(s.options, func(o option) bool { return o.kind == jsontree.Null })
}

// nativeOptions yields the options that are not written as JSON in a string.
func (s *slot) nativeOptions() iter.Seq[option] {
	return func(yield func(option) bool) {
		for _, o := range s.options {
			if !s.isInString(o) && !yield(o) {
				return
			}
		}
	}
}

// isInString reports whether the option o of s is written as JSON in a string.
func (s *slot) isInString(o option) bool { return o.kind&^jsontree.Null&s.inString != 0 }

// isMap reports whether all members of an object are alike.
func (s *shape) isMap() bool {
	return s.kind == jsontree.Object && len(s.properties) == 0 && s.rest != nil
}

// limitsOtherValues reports whether an object takes keys that it does not list, but not with any value.
func (s *shape) limitsOtherValues() bool { return s.rest != nil && s.rest.kinds() != jsontree.AnyKind }

// constrainsOtherKeys reports whether the schema of an object has a rule for the keys that it does not list.
func (s *shape) constrainsOtherKeys() bool {
	return declares(s.parts, "additionalProperties") || declares(s.parts, "unevaluatedProperties")
}

// item returns the slot of an array's item, or nil.
func (s *shape) item(i int) *slot {
	if i < len(s.prefix) {
		return s.prefix[i]
	}
	return s.rest
}

// count returns the value of a rule such as minItems, or 0.
func (s *shape) count(keyword string) int {
	for _, r := range s.rules {
		if r.keyword == keyword {
			return schemadoc.Count(r.value)
		}
	}
	return 0
}

func boolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

// branchCount returns the number of branches that s is written with.
func (s *slot) branchCount() int {
	n := boolToInt(s.inString != 0) + boolToInt(s.nullable())
	for o := range s.nativeOptions() {
		n += boolToInt(o.kind != jsontree.Null)
	}
	return n
}

// isUnion reports whether p is written with more than one branch.
func (p *property) isUnion() bool {
	return p.slot.branchCount()+boolToInt(p.addsNull)-boolToInt(p.dropsNull) > 1
}

// isUnionForNull reports whether only null makes the property a union.
func (p *property) isUnionForNull() bool {
	return p.slot.nullable() && p.slot.branchCount() == 2 && !p.dropsNull
}

// integer returns n as a JSON number.
func integer(n int) *jsontree.Value {
	return &jsontree.Value{Kind: jsontree.Number, Text: strconv.Itoa(n)}
}

func member(key string, value *jsontree.Value) jsontree.Member {
	return jsontree.Member{Key: key, Value: value}
}

// set is a set of strings.
type set map[string]bool
