package jsontree

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// ParseDocument reads a file such as a schema, on the terms of encoding/json:
// the last of a repeated key wins, and a lone surrogate becomes U+FFFD. It
// also takes a byte order mark.
func ParseDocument(data []byte) (*Value, error) {
	text := strings.ToValidUTF8(strings.TrimPrefix(string(data), BOM), "\ufffd")
	if v := (&Parser{text: text}).cleanDocument(); v != nil {
		return v, nil
	}
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
			line, column := Position(text, max(int(bad.Offset)-1, 0))
			return nil, fmt.Errorf("not JSON at line %d column %d: %w", line, column, err)
		}
		return nil, err
	}
	v := Tree(text)
	v.merge(nil, func(_ []any, first *Member, again Member) { first.Value = again.Value })
	return v, nil
}

// maxStandardDepth is the most levels that encoding/json reads.
const maxStandardDepth = 10_000

// cleanDocument returns the one value that is all of p's text, or nil if there is none or
// it is not clean.
func (p *Parser) cleanDocument() *Value {
	p.mustCheck = true
	start := SkipSpace(p.text, 0)
	v := p.value(start, maxStandardDepth)
	if v == nil || SkipSpace(p.text, start+len(v.Raw)) < len(p.text) {
		return nil
	}
	return v
}

// Parse is [Parser.SharedTree] for a text that may be anything. If that is not one JSON
// value, it returns the error that encoding/json does.
func (p *Parser) Parse(text string) (*Value, error) {
	p.reset(text, 0)
	if v := p.cleanDocument(); v != nil {
		return v, nil
	}
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		return nil, err
	}
	return p.SharedTree(text), nil
}

// MergeKeys keeps the first member of each key, at every depth, and calls repeated for each
// later one. loc is its location, and is valid only during the call; again is the value that
// is dropped; equal says whether that equals the one that is kept.
func (v *Value) MergeKeys(repeated func(loc []any, again *Value, equal bool)) {
	canonical := map[*Value]string{} // kept, since a long value may have many short repeats
	v.merge(nil, func(loc []any, first *Member, again Member) {
		if canonical[first.Value] == "" {
			canonical[first.Value] = first.Value.Canonical()
		}
		repeated(loc, again.Value, canonical[first.Value] == again.Value.Canonical())
	})
}

// merge is MergeKeys for the value at loc. repeated may change the member that is kept.
func (v *Value) merge(loc []any, repeated func(loc []any, first *Member, again Member)) {
	for i, item := range v.Items {
		if item.Kind&(Array|Object) != 0 {
			item.merge(append(loc, i), repeated)
		}
	}
	if v.Kind != Object {
		return
	}
	index := make(map[string]int)
	kept := v.Members[:0]
	for _, m := range v.Members {
		if m.Value.Kind&(Array|Object) != 0 {
			m.Value.merge(append(loc, m.Key), repeated)
		}
		if i, ok := index[m.Key]; ok {
			repeated(append(loc, m.Key), &kept[i], m)
			continue
		}
		index[m.Key] = len(kept)
		kept = append(kept, m)
	}
	v.Members = kept
}
