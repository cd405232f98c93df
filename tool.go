package structout

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/jsonschema/schemadoc"
	"github.com/structout/structout/internal/reply/doubt"
	"github.com/structout/structout/internal/run/errortext"
	"github.com/structout/structout/internal/run/seam"
)

// Tool is a function that the model may call before it answers. Make one with
// [NewTool], then set its fields.
type Tool struct {
	_ struct{}

	// MaxReprompts is how many replies in a row may be re-prompted because a call to
	// this tool had bad arguments or gave a [*ModelRetry]. A negative number means none.
	// A reply counts once, however many of its calls fail, and a question about a doubt
	// counts too. Zero means the default of 1, or of 2 once there is such a question.
	MaxReprompts int
	// NeedsApproval pauses the run with a [*PendingError] before each call whose
	// arguments fit. Use it also for a tool that runs elsewhere, and give the result
	// in a [Decision].
	NeedsApproval bool
	// ReturnDirect ends the run after a reply whose calls are all to such tools
	// and all succeed. If that reply has no output, the run ends with a
	// [*DirectReturnError].
	ReturnDirect bool
	// DistinctNull says that a null argument is not the same as an absent one, as
	// in an update where null clears a field. Where the model's dialect can say only
	// one of the two, the tool is sent outside it; see [Result.Fallback]. It does not
	// apply to a property whose default is null, or to a Go field with no default.
	// A tool with a raw schema always keeps the two apart.
	DistinctNull bool

	name    string
	binding *binding // of the arguments
	run     func(context.Context, Call) (string, error)
}

// Call is a tool call whose arguments fit.
type Call struct {
	_ struct{}

	ID, Name string
	// Args is the checked value that the tool gets.
	Args any
}

// IsRetry reports whether err, from the call's tool or from a tool hook, asks the
// model to make the call again. Unlike a search for a [*ModelRetry] with errors.As,
// it passes over one that a hook replaced, or that belongs to a tool's own run.
func (Call) IsRetry(err error) bool {
	retry, _ := errorForModel(err)
	return retry != nil
}

// NewTool returns a tool that calls f. Its arguments are bound as by
// Bind[A](opts...), and arguments that do not fit never reach f. A string result is
// sent to the model as it is, and any other result as JSON. An error value within
// the result is sent as its text, without credentials, unless it has a marshalling
// method.
//
// A [*ModelRetry] or a [*ToolFailure] from f goes to the model. Any other error ends
// the run, and so does a panic.
//
// If f returns several with [errors.Join], the model is sent each one, and the first
// decides whether the reply counts against [Tool.MaxReprompts]. If any has a Path,
// they are listed as errors at their places in the arguments.
func NewTool[A, R any](name, description string, f func(context.Context, A) (R, error), opts ...BindOption) (Tool, error) {
	if name == "" {
		return Tool{}, errors.New("structout: a tool needs a name")
	}
	all := append([]BindOption{}, opts...)
	if description != "" {
		all = append(all, WithDescription(description))
	}
	b, err := Bind[A](append(all, WithName(name))...)
	if err != nil {
		return Tool{}, fmt.Errorf("tool %q: %w", name, err)
	}
	return ToolOf(b, f)
}

// ToolOf is like [NewTool], but takes a binding, such as one for a raw schema. The
// tool has the binding's name and description.
func ToolOf[A, R any](b *Binding[A], f func(context.Context, A) (R, error)) (Tool, error) {
	if !b.untyped().isBound() {
		return Tool{}, errUnbound
	}
	name := b.Name()
	if f == nil {
		return Tool{}, fmt.Errorf("structout: the function of tool %q is nil", name)
	}
	if legal := schemadoc.LegalName(name); legal != name {
		return Tool{}, fmt.Errorf("structout: providers refuse the tool name %q: use one such as %q", name, legal)
	}
	run := func(ctx context.Context, call Call) (string, error) {
		args, ok := call.Args.(A)
		if want := reflect.TypeFor[A](); !ok && (call.Args != nil || want.Kind() != reflect.Interface) {
			return "", fmt.Errorf("structout: tool %q takes a %v, but a hook set its Args to a %T", name, want, call.Args)
		}
		result, err := f(ctx, args)
		if err != nil {
			return "", err
		}
		return resultText(name, result)
	}
	return Tool{name: name, binding: b.untyped(), run: run}, nil
}

// resultText returns a tool's result as the model is sent it.
func resultText(name string, result any) (string, error) {
	result = errortext.Replace(result)
	if text, ok := result.(string); ok {
		return text, nil
	}
	text, err := marshal(result, "")
	if err != nil {
		return "", fmt.Errorf("structout: the result of tool %q cannot be sent as JSON: %w", name, err)
	}
	return text, nil
}

// Name returns the name that the model calls.
func (t Tool) Name() string { return t.name }

var errZeroTool = errors.New("structout: the Tool is empty: make it with NewTool or ToolOf")

// Spec returns the tool as a run would offer it to a model that has no dialect. The
// root of its schema is an object. Use Spec and [Tool.Call] to serve a tool outside
// a run.
func (t Tool) Spec() (chat.Tool, error) {
	spec, _, err := t.plainSpec()
	return spec, err
}

// plainSpec returns the tool's spec in no dialect, and the binding for arguments that
// were written to it.
func (t Tool) plainSpec() (chat.Tool, *binding, error) {
	if t.run == nil {
		return chat.Tool{}, nil, errZeroTool
	}
	args, offered, err := argsSpecFor(&strictSet{}, t.binding, t.DistinctNull)
	if err != nil {
		return chat.Tool{}, nil, fmt.Errorf("tool %q: %w", t.name, err)
	}
	offered.strict = false
	return offered.chatTool(offered.description), args, nil
}

// Call answers one call outside a run, as a run would. It repairs and checks the
// arguments, and runs the tool between the tool hooks. The arguments are read by the
// schema from [Tool.Spec], unless the call has a Form. The call's Name may be empty.
// Arguments that a run would ask the model to confirm are refused, since there is no
// conversation in which to ask.
//
// The message is the answer for the model, and is valid even if there is an error.
// Bad arguments, a [*ModelRetry] and a [*ToolFailure] give a message with IsError
// set and a nil error, and count against no limit. Call returns only the errors that
// would end a run, and keeps their text out of the message.
//
// A tool with NeedsApproval does not run, and the error is a [*PendingError]. Once
// the call is approved, make it on a copy of the tool with that field cleared. Each
// Call has a new [IdempotencyKey].
func (t Tool) Call(ctx context.Context, call chat.ToolCall, hooks ...Hooks) (chat.Message, []Repair, error) {
	call.Name = cmp.Or(call.Name, t.name)
	message := answer(call, notExecuted, true)
	args, err := t.bindingFor(call)
	if err != nil {
		return message, nil, err
	}
	t.MaxReprompts = 1 // so that this one failure is within the count
	s := &step{answers: map[string]*chat.Message{call.ID: &message}}
	got, err := args.checkToolArgs(ctx, call.Args, &doubt.History{})
	got.mayConfirm = false
	s.addJob(&runTool{Tool: t, args: args}, call, rand.Text(), got, err)

	r := &run{runConfig: newRunConfig([]RunOption{WithHooks(hooks...)}), state: &seam.RunState{}}
	pending, err := r.runTools(ctx, s)
	if len(pending) > 0 {
		err = &PendingError{Calls: pending}
	}
	return message, s.attempt.Repairs, err
}

// bindingFor returns the binding that reads a call that is made outside a run.
func (t Tool) bindingFor(call chat.ToolCall) (*binding, error) {
	_, args, err := t.plainSpec()
	switch {
	case err != nil:
		return nil, err
	case call.Name != t.name:
		return nil, fmt.Errorf("structout: the call is to %s, but the tool is %s", quoteName(call.Name), quoteName(t.name))
	case call.Form != "":
		return bindingForStored(args, call)
	}
	return args, nil
}

// Wrap returns a copy of t whose calls go through around, which runs the tool by
// calling next, any number of times. Hooks see only what around returns.
func (t Tool) Wrap(around func(ctx context.Context, call Call, next func(context.Context) (string, error)) (string, error)) Tool {
	if inner := t.run; inner != nil && around != nil {
		t.run = func(ctx context.Context, call Call) (string, error) {
			return around(ctx, call, func(ctx context.Context) (string, error) { return inner(ctx, call) })
		}
	}
	return t
}

// maxReprompts returns the limit on re-prompts in a row. By default, a question about
// a doubt does not use up the one that an error gets.
func (t Tool) maxReprompts(questioned bool) int {
	switch {
	case t.MaxReprompts != 0:
		return max(t.MaxReprompts, 0)
	case questioned:
		return 2
	}
	return 1
}

type idempotencyKey struct{}

// IdempotencyKey returns the key of the tool call that ctx was made for, or ""
// outside one. The key is the same for every attempt of a call and after
// [Resume], and differs between calls. Give it to a service that must not do
// the same work twice.
func IdempotencyKey(ctx context.Context) string {
	key, _ := ctx.Value(idempotencyKey{}).(string)
	return key
}

// checkToolArgs is readToolArgs for arguments that the tool may get, so it runs their
// ValidateContext methods. It refuses those that h leaves in doubt, unless h is nil.
func (b *binding) checkToolArgs(ctx context.Context, args string, h *doubt.History) (parsed, error) {
	got, err := b.readToolArgs(args)
	if h != nil && err == nil {
		if review := got.review(h); len(review.Doubts) > 0 {
			got.value, got.inDoubt, got.mayConfirm = nil, true, !review.Firm
			return got, issuesError(got.name, args, review.Doubts...)
		}
	}
	err = got.validateContext(ctx, err)
	return got, err
}
