package doubt

import (
	"reflect"
	"testing"

	"github.com/structout/structout/internal/text/jsontree"
)

// A part with a mark of its own is compared in full, even if the mark says nothing.
func TestUnchangedPartCountsAsIfCompared(t *testing.T) {
	var markAll func(v *jsontree.Value, root *mark, loc []any)
	markAll = func(v *jsontree.Value, root *mark, loc []any) {
		root.add(loc)
		for i, item := range v.Items {
			markAll(item, root, append(loc, i))
		}
		for _, m := range v.Members {
			markAll(m.Value, root, append(loc, m.Key))
		}
	}
	for _, json := range []string{
		`"oak"`, `null`, `[]`, `[null]`, `{"a":{},"b":"","c":0}`, `{"rows":[{"id":1,"tags":["a","a"]},{"id":1.0},{"id":1}]}`,
		`{"mW":1,"MW":22}`, `{"held":"{\"a\": [10, true]}"}`, `[{"key":"k","value":"[]"}]`,
	} {
		value, marks := jsontree.Tree(json), &mark{}
		markAll(value, marks, nil)
		unmarked := part{value: value, mark: &noMark}
		got, want := compareAnswers(unmarked, unmarked), compareAnswers(part{value: value, mark: marks}, unmarked)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", json, got, want)
		}
	}
}
