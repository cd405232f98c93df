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
	// settings has the string fields, since a program may set one to ask another model.
	settings string
}

func instanceOf(m chat.Model) instance {
	in := instance{value: reflect.ValueOf(m)}
	if v := reflect.Indirect(in.value); v.Kind() == reflect.Struct {
		for _, field := range v.Fields() {
			if field.Kind() == reflect.String {
				in.settings += strconv.Quote(field.String())
			}
		}
	}
	return in
}

// temporaryNames has the name of each instance that was given one.
var temporaryNames sync.Map

// Unnamed is a model with no name, whose journal must refuse every other model.
// Package batch unwraps it.
type Unnamed struct{ chat.Model }

// TemporaryName returns a name that only this very value has, and only until the program ends.
func (m Unnamed) TemporaryName() string {
	name, _ := temporaryNames.LoadOrStore(instanceOf(m.Model), temporaryPrefix+rand.Text()[:8])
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
