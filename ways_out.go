package structout

import (
	"sync"

	"github.com/structout/structout/internal/prompt"
	"github.com/structout/structout/internal/syntax"
)

// The answers that spare a model from inventing a value.
type (
	declined struct {
		Reason string `json:"reason" jsonschema:"description=Why no faithful answer can be given"`
	}
	absent struct{}
)

var (
	bindDeclined = sync.OnceValues(func() (*Binding[declined], error) {
		return Bind[declined](WithName(prompt.DeclineName),
			WithDescription("Use this when you cannot give a faithful answer. Never invent data to fill the schema."))
	})
	bindAbsent = sync.OnceValues(func() (*Binding[absent], error) {
		return Bind[absent](WithName(prompt.AbsentName), WithDescription("Use this when there is nothing to report."))
	})
)

// addWaysOut offers those that the output allows, beside its variants.
func (r *Reader[T]) addWaysOut(strict *strictSet) error {
	var others []*contract
	if r.output.AllowDecline {
		other, err := addWayOut(r, strict, bindDeclined)
		if err != nil {
			return err
		}
		others = append(others, other)
	}
	if r.output.Optional {
		other, err := addWayOut(r, strict, bindAbsent)
		if err != nil {
			return err
		}
		others = append(others, other)
	}
	if len(others) > 0 {
		r.whole = r.whole.or(others...)
	}
	return nil
}

func addWayOut[T, W any](r *Reader[T], strict *strictSet, bind func() (*Binding[W], error)) (*contract, error) {
	b, err := bind()
	if err != nil {
		return nil, err
	}
	wired, offered, err := offerIn(strict, b)
	if err != nil {
		return nil, err
	}
	read := func(args string) (parsed[T], error) {
		got, err := wired.readArgs(args)
		return parsed[T]{name: offered.name, repairs: got.repairs, other: got.value}, err
	}
	r.tools = append(r.tools, outputTool[T]{offer: offered, boundName: offered.name, read: read})
	return b.contract, nil
}

// saysNothing reports whether text is how a model gives no value unprompted.
func saysNothing(text string) bool {
	text = syntax.AfterReasoning(text)
	return text == "" || text == "null"
}
