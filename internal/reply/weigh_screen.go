package reply

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/gotype/decode"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
)

// Most unknown keys, such as "confidence", have nothing to do with the schema. This file
// finds that out once for each key, so that [Contract.ReadValue] neither lists nor weighs
// them. It only ever lets a member pass. Whatever unwrapping, weigh_doubts.go or
// weigh_misplaced.go could object to must be kept for them, and a property test checks that.

// A keyScreen is the [decode.Screen] of a contract.
type keyScreen Contract

// screen returns the screen of c, or nil if its replies may need more than a decoding.
func (c *Contract) screen() decode.Screen {
	if c.form.Layout != nil || c.Variants != nil || c.Name == wire.AbsentName {
		return nil
	}
	return (*keyScreen)(c)
}

// Harmless implements [decode.Screen].
func (s *keyScreen) Harmless(key, json string, atRoot bool) (resembled []string, harmless bool) {
	facts := s.factsOf(key)
	if facts == nil || facts.isSuspect || (atRoot && facts.isSuspectAtRoot) {
		return nil, false
	}
	switch json[0] {
	case '{':
		return nil, false
	case '[':
		return facts.resembled, !atRoot && strings.IndexByte(json, '{') < 0
	case '"':
		first := json[jsontree.SkipSpace(json, 1)]
		return facts.resembled, first != '\\' && !opensContainer(first) // it holds no JSON
	}
	return facts.resembled, true
}

// keyFacts are what the schema says of an unknown key, wherever it stands.
type keyFacts struct {
	isSuspect       bool     // it spells a property of some object, or may hold an answer
	isSuspectAtRoot bool     // it may be part of a call, a schema or a report of failure
	resembled       []string // properties of any object
}

// Replies choose the keys, so these bound what a keyCache holds. Other keys are weighed in full.
const (
	maxCachedKeys      = 1000
	maxCachedKeyLength = 64
)

// A keyCache holds the facts of the unknown keys that replies have had.
type keyCache struct {
	facts sync.Map // string to *keyFacts
	count atomic.Int32

	once       sync.Once
	properties []string // of every object in the schema
	names      coerce.Names
}

// factsOf returns the facts of key, or nil if there is no room for them.
func (s *keyScreen) factsOf(key string) *keyFacts {
	cache := &s.derived.keys
	if facts, ok := cache.facts.Load(key); ok {
		return facts.(*keyFacts)
	}
	if len(key) > maxCachedKeyLength || cache.count.Load() >= maxCachedKeys {
		return nil
	}
	cache.once.Do(func() { cache.addProperties(s.shown.original) })
	facts := &keyFacts{
		isSuspect:       cache.names.Candidates(key) != nil || s.form.MayHoldAnswer(key),
		isSuspectAtRoot: wire.MayMarkCall(key) || isKeyword(key) || wire.IsFailure(key, "true"),
	}
	for _, name := range cache.properties {
		if coerce.Resembles(key, name) {
			facts.resembled = append(facts.resembled, name)
		}
	}
	cache.count.Add(1)
	cache.facts.Store(strings.Clone(key), facts)
	return facts
}

// addProperties adds the names of the properties in schema, at any depth.
func (c *keyCache) addProperties(schema *jsontree.Value) {
	for _, m := range schema.Get("properties").AsObject() {
		if !slices.Contains(c.names.Candidates(m.Key), m.Key) {
			c.properties = append(c.properties, m.Key)
			c.names.Add(m.Key)
		}
	}
	for _, m := range schema.Members {
		c.addProperties(m.Value)
	}
	for _, item := range schema.Items {
		c.addProperties(item)
	}
}
