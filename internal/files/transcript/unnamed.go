package transcript

import (
	"context"
	"crypto/rand"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/structout/structout/chat"
)

// This file keeps an eval from scoring a model with no name on another model's stored
// replies. Nothing that can be seen of such a model tells it from another: two closures
// of one function differ only in variables that reflection cannot read.

const temporaryPrefix = "unnamed-"

// An instance is one model in memory.
type instance struct {
	// value compares by address, while models, often functions, cannot be compared. It
	// also keeps the model alive, so that no other gets the address.
	value reflect.Value
	// A program may ask another model through the same value. The label or a string field then changes.
	label, settings string
}

// settingsOf returns the strings in v and in the structs that it holds.
func settingsOf(v reflect.Value) (settings string) {
	switch v.Kind() {
	case reflect.String:
		return strconv.Quote(v.String())
	case reflect.Struct:
		for _, field := range v.Fields() {
			settings += settingsOf(field)
		}
	}
	return settings
}

// temporaryNames has the name of each instance that was given one.
var temporaryNames sync.Map

// Unnamed is a model with no name, whose journal must refuse every other model.
// Package batch unwraps it.
type Unnamed struct {
	chat.Model
	Label string // that of the eval
}

// TemporaryName returns a name that only this very value has, and only until the program ends.
func (m Unnamed) TemporaryName() string {
	value := reflect.ValueOf(m.Model)
	key := instance{value: value, label: m.Label, settings: settingsOf(reflect.Indirect(value))}
	name, _ := temporaryNames.LoadOrStore(key, temporaryPrefix+rand.Text()[:8])
	return name.(string)
}

// IsTemporaryName reports whether name comes from [Unnamed.TemporaryName].
func IsTemporaryName(name string) bool { return strings.HasPrefix(name, temporaryPrefix) }

type scoredKey struct{}

// WithScoring returns a context for requests whose replies count toward a model's score.
func WithScoring(ctx context.Context) context.Context {
	return context.WithValue(ctx, scoredKey{}, true)
}

// IsScoring reports whether ctx comes from [WithScoring].
func IsScoring(ctx context.Context) bool { return ctx.Value(scoredKey{}) != nil }
