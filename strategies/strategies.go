// Package strategies has outputs that are built on the two basic ones,
// [structout.ToolOutput] and [structout.NativeOutput]. Start with [Auto], which
// picks the best way to ask each model.
package strategies

import (
	"context"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/dialect/wire"
)

// Auto asks in the best way that the model's profile offers. It prefers native
// output, then a tool, and then [Prompted]. Unions and error policies behave the
// same in each mode. The zero value is ready to use, and the fields are those of
// [structout.ToolOutput].
type Auto[T any] struct {
	_ struct{}

	Binding            *structout.Binding[T]
	HandleErrors       structout.ErrorPolicy
	Check              func(context.Context, T) error
	ToolMessageContent string
	AllowDecline       bool
	Optional           bool
}

// Prepare picks the mode, and prepares req for it. If req has ordinary tools, native
// output is used only if the profile has NativeWithTools.
func (a Auto[T]) Prepare(req *chat.Request, p chat.Profile) (*structout.Reader[T], error) {
	prompted := Prompted[T]{Binding: a.Binding, HandleErrors: a.HandleErrors, Check: a.Check, AllowDecline: a.AllowDecline, Optional: a.Optional}
	canBeNative := p.NativeWithTools || (p.Native && len(req.Tools) == 0)
	if canBeNative {
		unprepared := *req
		reader, err := prompted.native().Prepare(req, p)
		if err != nil {
			*req = unprepared
			return nil, err
		}
		// If native output fell back to a tool and there is a ToolMessageContent,
		// prepare the tool again below, since NativeOutput has no such field.
		if len(req.Tools) == len(unprepared.Tools) || a.ToolMessageContent == "" {
			return reader, nil
		}
		*req = unprepared
	}
	if p.NoTools {
		return prompted.Prepare(req, p)
	}
	return structout.ToolOutput[T]{
		Binding: a.Binding, HandleErrors: a.HandleErrors, Check: a.Check,
		ToolMessageContent: a.ToolMessageContent, AllowDecline: a.AllowDecline, Optional: a.Optional,
	}.Prepare(req, p)
}

// Prompted puts the schema in the instructions and reads the text of the
// reply, so it works with any model. The zero value is ready to use, and the
// fields are those of [structout.NativeOutput].
type Prompted[T any] struct {
	_ struct{}

	Binding      *structout.Binding[T]
	HandleErrors structout.ErrorPolicy
	Check        func(context.Context, T) error
	AllowDecline bool
	Optional     bool
}

// Prepare adds the schema to the instructions of req. It ignores the profile's
// dialect, since no provider enforces a schema there.
func (o Prompted[T]) Prepare(req *chat.Request, _ chat.Profile) (*structout.Reader[T], error) {
	reader, err := o.native().Prepare(req, chat.Profile{Native: true})
	if f := req.Format; err == nil && f != nil {
		req.Instructions, req.Format = wire.Prompt(req.Instructions, f.Name, f.Description, f.Schema), nil
	}
	return reader, err
}

func (o Prompted[T]) native() structout.NativeOutput[T] {
	return structout.NativeOutput[T]{Binding: o.Binding, HandleErrors: o.HandleErrors, Check: o.Check, AllowDecline: o.AllowDecline, Optional: o.Optional}
}
