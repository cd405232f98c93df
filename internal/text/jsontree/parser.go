package jsontree

import (
	"math"
	"slices"
	"sync"

	"github.com/structout/structout/internal/text/ascii"
)

// Tree returns the value that text starts with, which must be valid JSON.
// Repeated keys stay repeated.
func Tree(text string) *Value {
	p := Parser{text: text}
	return p.value(SkipSpace(text, 0), math.MaxInt)
}

// MaxSharedBytes is the length of the longest item that [SharedTree] shares.
const MaxSharedBytes = 32

// SharedTree is [Tree] for a reply, which may be long. Equal short items of its
// arrays may be one Value, so the result must not be changed, and a pointer does
// not stand for one place in it.
func SharedTree(text string) *Value {
	var p Parser
	return p.SharedTree(text)
}

// A Parser builds trees, each in the memory of the one before. So a tree is valid only until
// the next call of a method of its Parser. The strings in it stay valid.
type Parser struct {
	text      string
	mustCheck bool // the text is not known to be valid
	shareFrom int  // the offset from which short items are shared, or 0

	values  slab[Value]
	items   slab[*Value]
	members slab[Member]
	// The children of the open containers wait on these stacks until their count is known.
	itemStack   []*Value
	memberStack []Member
	keys        []string         // a buffer for hasRepeats
	recent      *[1 << 16]*Value // short items by their hash, if they are shared
}

var parsers = sync.Pool{New: func() any { return new(Parser) }}

// NewParser returns a parser, which may have the memory of one that was released.
func NewParser() *Parser { return parsers.Get().(*Parser) }

// Release ends the use of p and of its last tree. It need not be called: if the tree may
// still be in use, leave both to the garbage collector.
func (p *Parser) Release() {
	const maxText, maxValues = 2 << 20, 1 << 17
	if len(p.text) <= maxText && p.values.count() <= maxValues {
		p.reset("", 0)
		parsers.Put(p)
	}
}

// SharedTree is like the function [SharedTree].
func (p *Parser) SharedTree(text string) *Value {
	p.reset(text, 0)
	return p.value(SkipSpace(text, 0), math.MaxInt)
}

// CleanTree is [Skip] and [SharedTree] in one pass. It returns the value at offset i of text,
// whose length is that of its Raw, or nil if that is not clean or has more than depth levels.
func (p *Parser) CleanTree(text string, i, depth int) *Value {
	p.reset(text, i)
	p.mustCheck = true
	return p.value(i, depth)
}

// reset prepares p to read text from offset i.
func (p *Parser) reset(text string, i int) {
	// The table of recent items is large, and a value may end long before its text does.
	const longText, longValue = 256 << 10, 16 << 10
	p.text, p.mustCheck, p.shareFrom, p.recent = text, false, 0, nil
	if len(text)-i > longText {
		p.shareFrom = i + longValue
	}
	p.itemStack, p.memberStack = p.itemStack[:0], p.memberStack[:0]
	clear(p.values.block[:p.values.used]) // value sets only some of the fields
	p.values.reset()
	p.items.reset()
	p.members.reset()
}

// value returns the value at i, or nil if it is not acceptable. depth is the number of
// levels that it may have.
func (p *Parser) value(i, depth int) *Value {
	v, end := &p.values.take(1)[0], 0
	switch first := ascii.At(p.text, i); first {
	case '"':
		v.Kind = String
		if v.Text, end = ReadString(p.text, i+1); end == 0 {
			v.Text, end = p.uncleanString(i)
		}
	case '{':
		v.Kind = Object
		v.Members, end = p.object(i, depth)
	case '[':
		v.Kind = Array
		v.Items, end = p.array(i, depth)
	default:
		if p.mustCheck {
			end = ScalarEnd(p.text, i)
		} else {
			end = WordEnd(p.text, i)
		}
		v.Kind, v.Text = KindOf(first), p.text[i:end]
	}
	if end <= i {
		return nil
	}
	v.Raw = p.text[i:end]
	return v
}

// uncleanString reads the string at i, which [ReadString] has refused. Valid JSON may have
// such a string, with a lone surrogate. end is 0 if it is not acceptable.
func (p *Parser) uncleanString(i int) (text string, end int) {
	if p.mustCheck {
		return "", 0
	}
	end, _ = QuoteEnd(p.text, i+1)
	return Unescape(p.text[i+1 : end]), end + 1
}

// object returns the members of the object at i, and its end, which is 0 if it is not acceptable.
func (p *Parser) object(i, depth int) (members []Member, end int) {
	if depth <= 0 {
		return nil, 0
	}
	s, base := p.text, len(p.memberStack)
	if i = SkipSpace(s, i+1); ascii.At(s, i) == '}' {
		return nil, i + 1
	}
	for {
		if ascii.At(s, i) != '"' {
			return nil, 0
		}
		key, keyEnd := ReadString(s, i+1)
		if keyEnd == 0 {
			key, keyEnd = p.uncleanString(i)
		}
		if i = SkipSpace(s, keyEnd); keyEnd == 0 || ascii.At(s, i) != ':' {
			return nil, 0
		}
		i = SkipSpace(s, i+1)
		value := p.value(i, depth-1)
		if value == nil {
			return nil, 0
		}
		p.memberStack = append(p.memberStack, Member{key, value})
		if i = SkipSpace(s, i+len(value.Raw)); ascii.At(s, i) != ',' {
			break
		}
		i = SkipSpace(s, i+1)
	}
	members = p.members.clone(p.memberStack[base:])
	p.memberStack = p.memberStack[:base]
	if ascii.At(s, i) != '}' || (p.mustCheck && p.hasRepeats(members)) {
		return nil, 0
	}
	return members, i + 1
}

// hasRepeats reports whether two of members have the same key.
func (p *Parser) hasRepeats(members []Member) bool {
	// Most keys of an object differ in their length or their middle byte.
	var seen [256]bool
	mayRepeat := false
	for _, m := range members {
		hash := 37*byte(len(m.Key)) + ascii.At(m.Key, len(m.Key)/2)
		mayRepeat, seen[hash] = mayRepeat || seen[hash], true
	}
	if !mayRepeat {
		return false
	}
	p.keys = p.keys[:0]
	for _, m := range members {
		p.keys = append(p.keys, m.Key)
	}
	return HasRepeats(p.keys)
}

// array is like object, for an array.
func (p *Parser) array(i, depth int) (items []*Value, end int) {
	// A long list leaves the stack in parts, since growing it would copy it many times.
	const partSize = 4096
	var parts [][]*Value
	if depth <= 0 {
		return nil, 0
	}
	s, base := p.text, len(p.itemStack)
	if i = SkipSpace(s, i+1); ascii.At(s, i) == ']' {
		return nil, i + 1
	}
	for {
		item := p.item(i, depth-1)
		if item == nil {
			return nil, 0
		}
		p.itemStack = append(p.itemStack, item)
		if len(p.itemStack)-base == partSize {
			parts, p.itemStack = append(parts, slices.Clone(p.itemStack[base:])), p.itemStack[:base]
		}
		if i = SkipSpace(s, i+len(item.Raw)); ascii.At(s, i) != ',' {
			break
		}
		i = SkipSpace(s, i+1)
	}
	items, p.itemStack = p.itemStack[base:], p.itemStack[:base]
	switch {
	case ascii.At(s, i) != ']':
		return nil, 0
	case parts == nil:
		return p.items.clone(items), i + 1
	}
	return slices.Concat(append(parts, items)...), i + 1
}

// item is value for an item of an array. In a long text, a short item that was read recently
// is returned again.
func (p *Parser) item(i, depth int) *Value {
	if p.shareFrom == 0 || i < p.shareFrom {
		return p.value(i, depth)
	}
	window := p.text[i:min(i+MaxSharedBytes+1, len(p.text))]
	scanner := EndScanner{}
	isShort := scanner.Advance(window) && scanner.Pos < len(window)
	raw := window[:scanner.Pos]
	if mayBeTooDeep := depth < len(raw)/2 && IsOpeningBracket(raw[0]); !isShort || mayBeTooDeep {
		return p.value(i, depth)
	}
	hash := uint32(2166136261) // FNV-1a, so that the same reply always takes the same memory
	for j := range len(raw) {
		hash = (hash ^ uint32(raw[j])) * 16777619
	}
	if p.recent == nil {
		p.recent = new([1 << 16]*Value)
	}
	slot := &p.recent[uint16(hash^hash>>16)]
	if *slot == nil || (*slot).Raw != raw {
		*slot = p.value(i, depth)
	}
	return *slot
}

// A slab hands out parts of larger blocks, to save allocations.
type slab[T any] struct {
	block   []T
	used    int // of block
	earlier int // how many were taken from earlier blocks
	wanted  int // the size of the next block, if that is known
}

// count returns how many elements have been taken.
func (s *slab[T]) count() int { return s.earlier + s.used }

// take returns n elements, which after a reset may have their old content.
func (s *slab[T]) take(n int) []T {
	if n > len(s.block)-s.used {
		s.grow(n)
	}
	s.used += n
	return s.block[s.used-n : s.used : s.used]
}

func (s *slab[T]) clone(elements []T) []T { return append(s.take(len(elements))[:0], elements...) }

// grow starts a block of at least n elements.
func (s *slab[T]) grow(n int) {
	const minBlock, maxBlock = 4, 256
	taken := s.count()
	*s = slab[T]{block: make([]T, max(n, s.wanted, min(minBlock+taken, maxBlock))), earlier: taken}
}

// reset takes back all that was taken. If that did not fit in one block, the next block
// will have room for as much.
func (s *slab[T]) reset() {
	if s.earlier > 0 {
		*s = slab[T]{wanted: s.count() + s.count()/4}
		return
	}
	s.used = 0
}
