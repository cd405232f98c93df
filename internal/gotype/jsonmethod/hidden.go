package jsonmethod

import (
	"reflect"
	"slices"

	"github.com/structout/structout/internal/gotype/jsontag"
	"github.com/structout/structout/internal/text/jsontree"
)

// A method may also fill fields that have no key, being unexported or tagged json:"-". Most
// such fields are no part of the answer, so one counts only when a call shows that the
// method fills it from the reply.

// HiddenFields returns the fields of the struct t that encoding/json does not see.
func HiddenFields(t reflect.Type) (hidden []Field) {
	for f := range t.Fields() {
		if hasNoKey(f) {
			hidden = append(hidden, Field{Name: f.Name, Index: f.Index, Type: f.Type, Required: true})
		}
	}
	return hidden
}

func hasNoKey(f reflect.StructField) bool {
	return (!f.IsExported() && !f.Anonymous) || jsontag.Of(f.Tag).Ignored()
}

// appendHidden appends the omissions that leave a hidden field zero, or a part of the struct in it.
func (u *Unproven) appendHidden(found []Omission, r *acceptedReply) []Omission {
	var zeros []Field
	for _, f := range u.Hidden {
		stored := f.in(r.value)
		if f.isOmitted(stored, nil) {
			zeros = append(zeros, f)
		} else if given, loc := f.plainSource(stored, r.object); given != nil {
			if below := u.appendBelow(nil, concrete(stored), given, loc); len(below) > 0 && r.fillsFrom(loc, f) {
				found = append(found, below...)
			}
		}
	}
	if len(zeros) == 0 {
		return found
	}
	lacking := r.lackingKeys()
	for _, f := range zeros {
		if i := r.indexOfSource(lacking, f); i >= 0 {
			found = append(found, Omission{Loc: []any{lacking[i].Name}, Object: r.object})
			lacking = slices.Delete(lacking, i, i+1)
		}
	}
	return found
}

// fillsFrom reports whether f changes with the member at loc or, if loc is empty, with the
// object itself. An empty struct that the method makes of its own accord does not.
func (r *acceptedReply) fillsFrom(loc []any, f Field) bool {
	stored := f.in(r.value)
	sample, changes := sampleJSON(concrete(stored).Type()), map[string]string{}
	if len(loc) > 0 {
		changes[loc[0].(string)] = sample
	} else {
		for _, m := range jsontree.Tree(sample).Members {
			changes[m.Key] = m.Value.JSON()
		}
	}
	got := r.withAll(changes)
	return got.err != nil || !equal(f.in(got.value), stored)
}
