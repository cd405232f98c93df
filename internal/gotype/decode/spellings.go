package decode

import (
	"strings"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/jsontree"
)

// A spelling is a key that is the exact name of no field of object.
type spelling struct {
	object *plan.Object
	key    string
	token  string // the quoted key and its colon, as compact JSON has them
	field  int    // the field that key is another spelling of, or -1
}

const spellingSlots = 64

// A spellingCache remembers the unknown keys that a decoder has met, since each row of a
// list has the same ones. An entry replaces any other that has the same slot.
type spellingCache struct {
	byKey   [spellingSlots]spelling
	byPlace [spellingSlots]*spelling // by the depth of an object, and the members before the key
}

func placeSlot(depth, position int) uint { return uint(16*depth+position) % spellingSlots }

// guess returns the unknown key that was last met at the next place in f, if text starts with it.
func (c *spellingCache) guess(f *frame, depth int, text string) *spelling {
	if c == nil {
		return nil
	}
	if s := c.byPlace[placeSlot(depth, f.count)]; s != nil && s.object == f.object && strings.HasPrefix(text, s.token) {
		return s
	}
	return nil
}

// lookUp returns the field that the unknown key which f has just read is a spelling of, or -1.
func (c *spellingCache) lookUp(f *frame, depth int) int {
	const maxKeyLength = 64
	o, key, place := f.object, f.key, &c.byPlace[placeSlot(depth, f.count-1)]
	if s := *place; s != nil && s.object == o && s.key == key {
		return s.field
	}
	if key == "" || len(key) > maxKeyLength {
		return o.LookupFold(key)
	}
	slot := len(key) + 3*int(key[0]) + 5*int(key[len(key)/2]) + 7*int(key[len(key)-1])
	s := &c.byKey[slot%spellingSlots]
	if s.object != o || s.key != key {
		// A copy, since the cache outlasts the reply.
		*s = spelling{o, strings.Clone(key), jsontree.Quote(key) + ":", o.LookupFold(key)}
	}
	*place = s
	return s.field
}
