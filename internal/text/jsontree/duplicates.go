package jsontree

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/structout/structout/internal/text/decimal"
)

// Equal reports whether two texts of valid JSON are the same value: keys may be
// in any order, and 1.0 is 1.
func Equal(a, b string) bool { return a == b || Digest(a) == Digest(b) }

// Digest returns a hash that is the same for texts that are [Equal]. Its seed is random for
// each process, so two other texts share one by a chance of one in 2^64. Never store it.
func Digest(value string) uint64 {
	h := hasher{textReader: textReader{text: value}}
	return h.value()
}

// Digests hashes values of trees, so that those that are equal get the same hash. It keeps
// the hash of each container, so to hash the parts of a tree at every depth is linear.
type Digests map[*Value]uint64

// Of returns the hash of v, which must have been read from JSON.
func (d Digests) Of(v *Value) uint64 {
	if !v.Is(Array | Object) {
		return Digest(v.Raw)
	}
	hash, known := d[v]
	if known {
		return hash
	}
	for _, item := range v.Items {
		hash = mix(hash, d.Of(item))
	}
	for _, m := range v.Members {
		hash += mix(maphash.String(seed, m.Key), d.Of(m.Value)) // in any order
	}
	d[v] = mix(hash, uint64(v.Kind))
	return d[v]
}

// A Repeat is a member whose key its object has had before.
type Repeat struct {
	JSON string
	// Equal says that the first value was the same.
	Equal bool
	// Loc returns the member's location, which has Depth steps. Call it only during the
	// call that received the Repeat.
	Loc   func() []any
	Depth int
}

// DropRepeats returns value in compact form, with only the first member of each key in each
// object. It calls dropped for each of the others.
func DropRepeats(value string, dropped func(Repeat)) string {
	h := hasher{textReader: textReader{text: value}, dropped: dropped, out: make([]byte, 0, len(value))}
	h.loc = func() []any {
		loc := make([]any, len(h.path))
		for i, step := range h.path {
			loc[i] = step.key
			if step.index >= 0 {
				loc[i] = step.index
			}
		}
		return loc
	}
	h.value()
	return string(h.out)
}

// A hasher computes the [Digest] of a value. If dropped is set, it also copies the value to
// out without its repeated keys, whose values it compares by their hashes.
type hasher struct {
	textReader
	dropped func(Repeat)
	loc     func() []any
	out     []byte
	path    []locStep
	members []hashedMember // of the open objects, while they have few
}

type locStep struct {
	key   string
	index int // -1 in an object
}

type hashedMember struct {
	key  string
	hash uint64
}

var seed = maphash.MakeSeed()

func mix(a, b uint64) uint64 { return maphash.Comparable(seed, [2]uint64{a, b}) }

func (h *hasher) write(text string) {
	if h.dropped != nil {
		h.out = append(h.out, text...)
	}
}

func (h *hasher) value() uint64 {
	h.pos = SkipSpace(h.text, h.pos)
	kind := KindOf(h.text[h.pos])
	switch kind {
	case Array:
		return h.array()
	case Object:
		return h.object()
	}
	text := h.skip()
	h.write(text)
	switch kind {
	case Number:
		return maphash.Comparable(seed, decimal.Parse(text))
	case String:
		text, _ = Unquote(text)
	}
	return maphash.String(seed, text) + uint64(kind)
}

func (h *hasher) array() uint64 {
	hash, last := uint64(Array), len(h.path)
	h.write("[")
	for h.path = append(h.path, locStep{}); h.more(); h.path[last].index++ {
		if h.path[last].index > 0 {
			h.write(",")
		}
		hash = mix(hash, h.value())
	}
	h.write("]")
	h.path = h.path[:last]
	return hash
}

// object hashes the object at the position. Its first few members are kept on a shared
// stack and searched in turn, and only a larger object gets a map.
func (h *hasher) object() uint64 {
	const few = 16
	hash, last, base := uint64(Object), len(h.path), len(h.members)
	var many map[string]uint64
	h.write("{")
	for h.path = append(h.path, locStep{index: -1}); h.more(); {
		keyStart, written := h.pos, len(h.out)
		key := h.key()
		if len(h.members) > base {
			h.write(",")
		}
		h.write(strings.TrimRight(h.text[keyStart:h.pos], ": \t\r\n"))
		h.write(":")
		h.path[last].key = key
		start := h.pos
		value := h.value()

		first, again := many[key]
		if i := slices.IndexFunc(h.members[base:], func(e hashedMember) bool { return e.key == key }); i >= 0 {
			first, again = h.members[base+i].hash, true
		}
		switch {
		case again && h.dropped != nil:
			h.out = h.out[:written]
			h.dropped(Repeat{JSON: h.text[start:h.pos], Equal: first == value, Loc: h.loc, Depth: len(h.path)})
			continue
		case again && first == value:
			continue
		case len(h.members)-base < few:
			h.members = append(h.members, hashedMember{key, value})
		case many == nil:
			many = map[string]uint64{key: value}
		default:
			many[key] = value
		}
		hash += mix(maphash.String(seed, key), value) // in any order
	}
	h.write("}")
	h.path, h.members = h.path[:last], h.members[:base]
	return mix(hash, 0)
}
