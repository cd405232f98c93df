package decode

import (
	"reflect"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// mapFrame is the part of a frame that only a map uses.
type mapFrame struct {
	entryKey, entryValue reflect.Value
	keyOK                bool // the key of the current entry has no issue
	repeated             bool // in a stream, the key has come before
	clean                bool // the whole map is known to repeat no key
}

// dictionary reads a JSON object into the map v, or resumes reading it.
func (d *decoder) dictionary(n *plan.Node, v reflect.Value) bool {
	if d.text[d.pos] != '{' {
		return d.notContainer(n, v, '{', report.DictType(d.Mode))
	}
	f, resumed := d.enter(true)
	switch {
	case f == nil:
		return false
	case !resumed:
		v.Set(reflect.MakeMap(n.Type))
		f.fields, f.mapFrame = nil, mapFrame{}
		if !d.stream.active && !d.quickEntries(f, n, v) {
			return false
		}
	case d.stream.shared:
		copied := reflect.MakeMapWithSize(n.Type, v.Len())
		for entries := v.MapRange(); entries.Next(); {
			copied.SetMapIndex(entries.Key(), entries.Value())
		}
		v.Set(copied)
	}
	for {
		if !f.inChild {
			switch d.next(f, '}') {
			case stuck:
				return false
			case closed:
				d.closeMap(f, n, v)
				return true
			}
			if !d.entryKey(f, n, v) {
				return false
			}
		}
		if !d.entryValue(f, n, v) {
			return false
		}
		f.inChild = false
	}
}

// entryKey reads a key and its colon, and decodes the key into f.entryKey.
func (d *decoder) entryKey(f *frame, n *plan.Node, v reflect.Value) bool {
	start := d.pos
	key, ok := d.key()
	if !ok {
		return false
	}
	f.key, f.inChild, f.pos = key, true, d.pos
	f.count++
	if !f.entryKey.IsValid() {
		f.entryKey, f.entryValue = reflect.New(n.Key.Type).Elem(), reflect.New(n.Elem.Type).Elem()
	}
	f.entryKey.SetZero()
	f.entryValue.SetZero()
	mark, streaming := d.issues, d.stream.active
	if isPlainKey(n.Key) && lengthFits(n.Key, key) {
		f.entryKey.SetString(key)
	} else {
		d.pos, d.stream.active = start, false
		ok = d.value(n.Key, f.entryKey)
		d.pos, d.stream.active = f.pos, streaming
	}
	f.keyOK = d.issues == mark
	f.repeated = d.stream.active && v.MapIndex(f.entryKey).IsValid()
	for i := mark; i < len(d.report.Issues); i++ {
		d.report.Issues[i].Loc = append(d.report.Issues[i].Loc, report.KeyLoc)
	}
	return ok
}

// entryValue reads the value for f.entryKey, and stores the entry in v.
func (d *decoder) entryValue(f *frame, n *plan.Node, v reflect.Value) bool {
	if d.peek() == 0 || !d.canShow(n.Elem) {
		return false
	}
	start := d.pos
	var ok bool
	if f.repeated { // it may be the first value in another spelling
		ok = d.speculate(func() bool { return d.value(n.Elem, f.entryValue) })
	} else {
		ok = d.value(n.Elem, f.entryValue)
	}
	if !f.keyOK || (!ok && !d.stream.active) {
		return ok
	}
	size := v.Len()
	v.SetMapIndex(f.entryKey, f.entryValue)
	if v.Len() > size {
		return d.chargeMemory(n.Elem.Type.Size()) && ok
	}
	if d.stream.active {
		return ok
	}
	// Either the key was repeated, which makes the text unclean, or two
	// spellings of it gave one Go key.
	if !f.clean {
		if _, f.clean = jsontree.Skip(d.text, f.start, d.MaxDepth); !f.clean {
			return false
		}
	}
	d.add(report.KeyConflict(d.text[start:d.pos]))
	return true
}

func (d *decoder) closeMap(f *frame, n *plan.Node, v reflect.Value) {
	f.mapFrame = mapFrame{}
	d.unions.found = 0
	d.depth--
	switch {
	case d.issues > f.mark:
	case f.count > n.MaxLen && (!d.stream.active || v.Len() > n.MaxLen): // a stream counts repeated keys too
		d.fail(report.TooLong("Dictionary", n.MaxLen, f.count), f.start)
	case f.count < n.MinLen && (f.count > 0 || !n.ZeroOK):
		d.fail(report.TooShort("Dictionary", n.MinLen, f.count), f.start)
	}
}
