package chat

import (
	"context"

	"github.com/structout/structout/schema"
)

// Model sends a request to a language model and returns its reply.
//
// An implementation must be safe for concurrent use, leave the request unchanged, stop
// when the context ends, and return an error for a request that it cannot honour. A
// refusal or a cut-off reply is a [Response] with its [Finish], not an error. A failed
// exchange is a [*ProviderError].
//
// A Model may also have the methods Profile, Name and Stream; see [ProfileOf],
// [NameOf] and [StreamOf]. [Wrap] keeps all three.
type Model interface {
	Complete(ctx context.Context, req *Request) (*Response, error)
}

// ModelFunc makes a function a [Model].
type ModelFunc func(context.Context, *Request) (*Response, error)

// Complete calls f.
func (f ModelFunc) Complete(ctx context.Context, req *Request) (*Response, error) {
	return f(ctx, req)
}

// Profile describes the features that a model supports. The zero Profile is a model
// that can call tools, can be forced to call one, and accepts any JSON Schema.
type Profile struct {
	_ struct{}

	// Native reports that the model takes [Request.Format].
	Native bool `json:"native,omitempty"`
	// NativeWithTools reports that it takes a Format beside Tools.
	NativeWithTools bool `json:"native_with_tools,omitempty"`
	// HiddenFormat reports that the host only enforces a Format, and does not
	// show it to the model. A run then puts the schema in the instructions too.
	HiddenFormat bool `json:"hidden_format,omitempty"`
	// NoTools reports that it cannot call tools.
	NoTools bool `json:"no_tools,omitempty"`
	// NoForcedTool reports that it refuses [ToolChoiceRequired].
	NoForcedTool bool `json:"no_forced_tool,omitempty"`
	// Dialect is the part of JSON Schema that it enforces.
	Dialect schema.Dialect `json:"dialect,omitzero"`
}

// ProfileOf returns the result of m's method
//
//	Profile() Profile
//
// or the zero Profile if m has none.
func ProfileOf(m Model) Profile {
	if p, ok := m.(interface{ Profile() Profile }); ok {
		return p.Profile()
	}
	return Profile{}
}

// NameOf returns the result of m's method
//
//	Name() string
//
// or "" if m has none. The name says which model is asked, such as "gpt-5".
// Journals and recordings store it, so that the replies of one model are never
// taken for those of another.
func NameOf(m Model) string {
	if m, ok := m.(interface{ Name() string }); ok {
		return m.Name()
	}
	return ""
}
