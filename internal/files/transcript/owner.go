package transcript

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/run/callback"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/internal/text/secret"
)

// An Owner identifies the model whose replies a journal or a recording holds. It has
// either a name or a description of the model's code. The zero Owner is that of a file
// whose format did not store one.
type Owner struct {
	// Model is the result of [chat.NameOf].
	Model string `json:"model,omitempty"`
	// Code names the types and functions of a model with no name.
	Code string `json:"model_code,omitempty"`
	// CodeLines is a digest of Code with each function literal's file and line in place
	// of its name. That name depends on where the compiler inlined it, and its line on
	// edits above it, so it is enough that one of the two fields matches.
	CodeLines string `json:"model_code_lines,omitempty"`
}

// OwnerOf identifies m. If m has no name, label is a part of its identity.
func OwnerOf(m chat.Model, label string) Owner {
	const maxNameBytes = 600 // a journal's header must fit the buffer that reads it
	if name := chat.NameOf(m); name != "" {
		return Owner{Model: report.Shorten(secret.New().Text(strings.ToValidUTF8(name, "?")), maxNameBytes)}
	}
	return codeOf(m, label).owner()
}

// Labelled is a model with a label for [OwnerOf]. Package batch unwraps it.
type Labelled struct {
	chat.Model
	Label string
}

// describe returns the words for the model in an error.
func (o Owner) describe() string {
	if o.Model == "" {
		return fmt.Sprintf("a model with no name (%s)", o.Code)
	}
	return fmt.Sprintf("the model %q", o.Model)
}

// Authors has each [chat.Response.Model] that a file holds.
type Authors map[string]bool

// Add notes the author of a stored reply, if it has one.
func (a Authors) Add(name string) {
	if name != "" {
		a[name] = true
	}
}

// First returns the first name in sorted order, or "" if there is none.
func (a Authors) First() string {
	if len(a) == 0 {
		return ""
	}
	return slices.Min(slices.Collect(maps.Keys(a)))
}

// ErrMustAsk is the result of [Owner.Check] if only a reply of the model can tell
// whether it wrote the stored ones. [Authors.Ask] then decides.
var ErrMustAsk = errors.New("only the model can say whether the replies are its own")

// Check returns nil if the model now may use a file that belongs to o, and whose replies
// have these authors. Names decide if both models have one. Otherwise the authors
// do, by [ErrMustAsk]. If there are none, the code decides.
func (o Owner) Check(now Owner, authors Authors) error {
	isNamed := now.Model != ""
	name := o.Model + o.Code // only one is set
	switch {
	case isNamed && (now.Model == name || authors[now.Model]):
		return nil
	case isNamed && o.Model != "":
	case len(authors) > 0:
		return ErrMustAsk
	case o == Owner{}:
		return nil
	case !isNamed && (now.Code == o.Code || now.CodeLines == o.CodeLines):
		return nil
	}
	return otherModelError(o, now.describe(), name)
}

// Ask sends m one short prompt, and returns an error unless the reply names one of a as
// its model. It also returns the tokens that this cost.
func (a Authors) Ask(ctx context.Context, m chat.Model) (chat.Usage, error) {
	var resp chat.Response
	err := callback.Do(func() error {
		reply, err := m.Complete(ctx, &chat.Request{Messages: chat.Prompt("Reply with OK.")})
		if reply != nil {
			resp = *reply
		}
		return err
	})
	stored := Owner{Model: a.First()}
	switch {
	case err != nil:
		err = fmt.Errorf("it belongs to %s, and a call to see whether this is the same failed; if it is, name it with chat.WithName(model, %q): %w",
			stored.describe(), stored.Model, secret.Error(err))
	case resp.Model == "":
		err = otherModelError(stored, "a model whose replies have no name", stored.Model)
	case !a[resp.Model]:
		err = otherModelError(stored, Owner{Model: resp.Model}.describe(), stored.Model)
	}
	return resp.Usage, err
}

// ErrOtherModel is wrapped by the error for a model that did not write a file.
var ErrOtherModel = errors.New("give each model a file of its own, or delete this one")

func otherModelError(stored Owner, now, name string) error {
	return fmt.Errorf("it belongs to %s, and this is %s: %w; if the model is the same, name it with chat.WithName(model, %q)",
		stored.describe(), now, ErrOtherModel, name)
}
