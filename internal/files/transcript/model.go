package transcript

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/structout/structout/chat"
)

// DescribeModel returns the words for a model in an error. name may be empty.
func DescribeModel(name string) string {
	if name == "" || IsTemporaryName(name) {
		return "a model with no name"
	}
	return fmt.Sprintf("the model %q", name)
}

// ErrOtherModel is wrapped by the error of [Authors.Check].
var ErrOtherModel = errors.New("its replies are another model's")

// Authors has each [chat.Response.Model] that a file holds. It tells models apart
// where they have no names, though only once the present one has replied.
type Authors map[string]bool

// Add notes the author of a stored reply, if it has one.
func (a Authors) Add(name string) {
	if name != "" {
		a[name] = true
	}
}

// First returns the first name in sorted order. There must be one.
func (a Authors) First() string { return slices.Min(slices.Collect(maps.Keys(a))) }

// Check returns an error if resp, which may be nil, names a model that wrote none of the stored replies.
func (a Authors) Check(resp *chat.Response) error {
	if len(a) == 0 || resp == nil || resp.Model == "" || a[resp.Model] {
		return nil
	}
	return fmt.Errorf("%w: they came from %s, and this one from %s", ErrOtherModel, DescribeModel(a.First()), DescribeModel(resp.Model))
}
