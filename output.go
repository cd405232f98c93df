package structout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/dialect"
	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/schema"
)

// Output is a way to ask a model for a T. [ToolOutput] and [NativeOutput] are
// the basic ones, and package strategies has others.
type Output[T any] interface {
	// Prepare adds the output's tools or format to req, in the profile's
	// dialect, and returns the reader for the replies. A run calls it once,
	// with its messages and ordinary tools already in req. The reader knows
	// those messages, so it can go on with a stored conversation.
	//
	// If req has ordinary tools and no Cache, the basic outputs set that to
	// [chat.CacheConversation]. To turn it off, clear it afterwards.
	Prepare(req *chat.Request, p chat.Profile) (*Reader[T], error)
}

// Mode says how a request asked for its output.
type Mode string

// The modes.
const (
	ModeTool     Mode = "tool"     // as the arguments of a tool call
	ModeNative   Mode = "native"   // as text, by the provider's own format
	ModePrompted Mode = "prompted" // as text, by a schema in the instructions
)

// ToolOutput asks for a T as the arguments of a tool call, with one tool for
// each variant of a union. The zero value is ready to use.
type ToolOutput[T any] struct {
	_ struct{}

	// Binding gives the schema and reads the replies. If nil, Bind[T]() is used.
	Binding *Binding[T]
	// HandleErrors decides whether to re-prompt each failure. If nil, all are re-prompted.
	HandleErrors ErrorPolicy
	// Check sees each value that fits. A [*ModelRetry] from it goes to
	// HandleErrors, and may name a place; join several with errors.Join. Any
	// other error ends the run.
	//
	// Other errors that are joined with a ModelRetry are dropped, unless one is fatal
	// as [Binding.ParseContext] describes.
	Check func(context.Context, T) error
	// ToolMessageContent answers the accepted call. The default is
	// "Returning structured response: " and the value as JSON.
	ToolMessageContent string
	// AllowDecline lets the model decline with a reason, in place of inventing
	// data, by calling decline_to_answer. The run then ends with a [*RefusalError].
	AllowDecline bool
	// Optional lets the model say that there is no value, by calling no_answer. An
	// empty or null reply counts as that too. Check then sees the zero T, and the
	// result is marked Absent. Without Optional, the value is never null, even if T is
	// a pointer.
	Optional bool
}

// Prepare adds the output's tools to req, and requires a tool call if the profile
// allows that. A tool whose schema the dialect cannot express is sent without strict
// mode.
func (o ToolOutput[T]) Prepare(req *chat.Request, p chat.Profile) (*Reader[T], error) {
	r, err := o.untyped().prepareTools(req, p)
	return typedReader[T](r), err
}

// Read is like [Reader.Read], for a request that the caller built from the output's
// Binding without Prepare. A union may have been offered as one tool with the
// binding's name, or as one tool for each variant.
func (o ToolOutput[T]) Read(ctx context.Context, resp *chat.Response) (Reading[T], error) {
	r, err := o.untyped().unpreparedReader(ModeTool)
	if err != nil {
		return Reading[T]{}, err
	}
	return typedReader[T](r).Read(ctx, resp)
}

// NativeOutput asks for a T as the text of the reply, by the provider's own
// structured output. The zero value is ready to use, and the fields are those
// of [ToolOutput].
type NativeOutput[T any] struct {
	_ struct{}

	Binding      *Binding[T]
	HandleErrors ErrorPolicy
	Check        func(context.Context, T) error
	AllowDecline bool
	Optional     bool
}

// Prepare sets the format of req. If the dialect cannot express the schema, Prepare
// falls back to a tool without strict mode or, for a model that has no tools, to
// putting the schema in the instructions. With [schema.Basic] the fallback is always
// the instructions, because those hosts restrict tool schemas in the same way. If
// the profile has HiddenFormat, the schema goes both in the format and in the
// instructions.
func (o NativeOutput[T]) Prepare(req *chat.Request, p chat.Profile) (*Reader[T], error) {
	r, err := o.asTool().untyped().prepareFormat(req, p)
	return typedReader[T](r), err
}

// Read is like [Reader.Read], for a request that the caller built from the output's
// Binding without Prepare. The text is read as by [Binding.Parse].
func (o NativeOutput[T]) Read(ctx context.Context, resp *chat.Response) (Reading[T], error) {
	r, err := o.asTool().untyped().unpreparedReader(ModeNative)
	if err != nil {
		return Reading[T]{}, err
	}
	return typedReader[T](r).Read(ctx, resp)
}

func (o NativeOutput[T]) asTool() ToolOutput[T] {
	return ToolOutput[T]{Binding: o.Binding, HandleErrors: o.HandleErrors, Check: o.Check, AllowDecline: o.AllowDecline, Optional: o.Optional}
}

// An output is a [ToolOutput] without its type parameter.
type output struct {
	valueType          reflect.Type
	binding            *binding // nil for the type's own
	handleErrors       ErrorPolicy
	check              func(context.Context, any) error
	toolMessageContent string
	allowDecline       bool
	optional           bool
}

func (o ToolOutput[T]) untyped() output {
	untyped := output{
		valueType: reflect.TypeFor[T](), binding: o.Binding.untyped(), handleErrors: o.HandleErrors,
		toolMessageContent: o.ToolMessageContent, allowDecline: o.AllowDecline, optional: o.Optional,
	}
	if check := o.Check; check != nil {
		untyped.check = func(ctx context.Context, value any) error { return check(ctx, typed[T](value)) }
	}
	return untyped
}

// prepareTools is [ToolOutput.Prepare].
func (o output) prepareTools(req *chat.Request, p chat.Profile) (*reader, error) {
	if p.NoTools {
		return nil, errors.New("structout: the model cannot call tools: use strategies.Auto or strategies.Prompted")
	}
	r, err := newReader(o, strictSetOf(req, p.Dialect), req.Tools)
	if err != nil {
		return nil, err
	}
	setDefaultCache(req)
	r.byTool = true
	r.follow(req)
	req.Tools = slices.Clip(req.Tools)
	for _, tool := range r.tools {
		spec := tool.chatTool(cmp.Or(tool.description, defaultOutputDescription))
		spec.Output = true
		req.Tools = append(req.Tools, spec)
		r.fallback = cmp.Or(r.fallback, tool.fallback)
	}
	if !p.NoForcedTool {
		req.ToolChoice = chat.ToolChoiceRequired
	}
	return r, nil
}

// prepareFormat is [NativeOutput.Prepare].
func (o output) prepareFormat(req *chat.Request, p chat.Profile) (*reader, error) {
	r, err := newReader(o, &strictSet{dialect: p.Dialect}, req.Tools)
	if err != nil {
		return nil, err
	}
	setDefaultCache(req)
	var format toolSpec
	if r.text, format, err = specFor(strictSetOf(req, p.Dialect), r.whole); err != nil {
		return nil, err
	}
	if format.fallback != nil && !p.NoTools && p.Dialect != schema.Basic {
		if r, err = o.prepareTools(req, p); err != nil {
			return nil, err
		}
	} else {
		req.Format = &chat.Format{Name: format.name, Description: format.description, Schema: []byte(format.schema), Strict: format.strict}
		if format.fallback != nil || p.HiddenFormat {
			req.Instructions = wire.Prompt(req.Instructions, format.name, format.description, req.Format.Schema)
		}
		if format.fallback != nil {
			req.Format = nil
		}
	}
	r.fallback = format.fallback
	r.follow(req)
	return r, nil
}

// unpreparedReader returns the reader for a request that the caller built from the
// output's binding, to ask in that mode.
func (o output) unpreparedReader(mode Mode) (*reader, error) {
	r, err := newReader(o, &strictSet{}, nil)
	if err != nil {
		return nil, err
	}
	b := r.output.binding
	r.byTool = mode == ModeTool
	switch {
	case !r.byTool:
		r.text = b
	case b.contract.Variants != nil:
		r.tools = append(r.tools, outputTool{toolSpec: toolSpec{name: r.text.contract.Name}, boundName: b.contract.Name, union: true, read: r.text.readArgs})
	}
	return r, nil
}

// setDefaultCache marks a conversation in which the model may call an ordinary
// tool, since each call is followed by another request with the same start.
func setDefaultCache(req *chat.Request) {
	hasOrdinaryTool := slices.ContainsFunc(req.Tools, func(t chat.Tool) bool { return !t.Output })
	if req.Cache == chat.CacheNone && hasOrdinaryTool {
		req.Cache = chat.CacheConversation
	}
}

// newReader returns a reader with a tool for each way to answer: each variant, and
// each non-answer that is enabled. In a text mode the tools are not sent, but a call
// to one of them is still understood. ordinary are the request's other tools, whose
// names must differ.
func newReader(o output, strict *strictSet, ordinary []chat.Tool) (r *reader, err error) {
	if o.binding == nil {
		o.binding = &binding{}
		if o.binding.contract, err = bindType(o.valueType, nil); err != nil {
			return nil, err
		}
	}
	if !o.binding.isBound() {
		return nil, errUnbound
	}
	r = &reader{output: o, whole: o.binding}
	for _, variant := range o.binding.variants() {
		wired, offered, err := specFor(strict, variant)
		if err != nil {
			return nil, err
		}
		r.tools = append(r.tools, outputTool{toolSpec: offered, boundName: variant.contract.Name, binding: wired, read: wired.readArgs})
	}
	if err := r.addNonAnswers(strict); err != nil {
		return nil, err
	}
	for i, tool := range r.tools {
		if slices.ContainsFunc(ordinary, func(t chat.Tool) bool { return t.Name == tool.name }) ||
			slices.ContainsFunc(r.tools[:i], func(t outputTool) bool { return t.name == tool.name }) {
			return nil, fmt.Errorf("structout: an output and another tool are both named %q: rename one", tool.name)
		}
	}
	if r.text, err = r.whole.forRequest(strict.dialect); err != nil {
		r.text, err = r.whole.forRequest(schema.Dialect{})
	}
	return r, err
}

// addNonAnswers adds the decline and no-answer tools, if the output enables them.
func (r *reader) addNonAnswers(strict *strictSet) error {
	var others []*contract
	if r.output.allowDecline {
		other, err := r.addNonAnswer(strict, bindDeclined)
		if err != nil {
			return err
		}
		others = append(others, other)
	}
	if r.output.optional {
		other, err := r.addNonAnswer(strict, bindAbsent)
		if err != nil {
			return err
		}
		others = append(others, other)
	}
	if len(others) > 0 {
		r.whole = r.whole.withAlternatives(others...)
	}
	return nil
}

// addNonAnswer adds the tool for a non-answer to r, and returns its contract.
func (r *reader) addNonAnswer(strict *strictSet, bind func() (*binding, error)) (*contract, error) {
	b, err := bind()
	if err != nil {
		return nil, err
	}
	wired, offered, err := specFor(strict, b)
	if err != nil {
		return nil, err
	}
	read := func(args string) (parsed, error) {
		got, err := wired.readArgs(args)
		if err != nil {
			got.value = b.zero() // it is this non-answer all the same
		}
		return parsed{name: offered.name, repairs: got.repairs, ignored: got.ignored, other: got.value}, err
	}
	r.tools = append(r.tools, outputTool{toolSpec: offered, boundName: offered.name, read: read})
	return b.contract, nil
}

// A toolSpec is a binding's schema as a request carries it.
type toolSpec struct {
	name, description, schema string
	strict                    bool
	fallback                  error // why it is not in the dialect
}

func (o toolSpec) chatTool(description string) chat.Tool {
	return chat.Tool{Name: o.name, Description: description, Schema: []byte(o.schema), Strict: o.strict}
}

// specFor returns b as a request carries it. That is in the set's dialect and strict
// if the dialect and the provider's limits allow. Otherwise it is in b's own form,
// and the spec's fallback says why.
func specFor(s *strictSet, b *binding) (*binding, toolSpec, error) {
	wired, fallback := b.forRequest(s.dialect)
	if fallback == nil {
		wired, fallback = admitFitted(s, wired)
	}
	if fallback != nil {
		var err error
		if wired, err = b.forRequest(schema.Dialect{}); err != nil {
			return nil, toolSpec{}, err
		}
	}
	return wired, toolSpec{
		name:        wired.contract.Name,
		description: wired.description(),
		schema:      wired.contract.SchemaJSON(),
		strict:      fallback == nil && wired.inDialect(),
		fallback:    fallback,
	}, nil
}

// argsSpecFor is specFor for the arguments of an ordinary tool. A tool that takes
// any object, which usually means that it takes no arguments, is sent as it is. It
// has no rule to enforce, and a dialect would make the model write JSON inside a
// required string.
func argsSpecFor(s *strictSet, b *binding, distinctNull bool) (*binding, toolSpec, error) {
	plain := &binding{b.contract.Plain()}
	if dialect.IsAnyObject(plain.contract.Schema) {
		return specFor(&strictSet{}, plain)
	}
	if wired, err := b.forRequest(s.dialect); err == nil && (distinctNull || b.contract.IsRaw()) {
		if fallback := wired.contract.CheckDistinctNull(); fallback != nil {
			wired, offered, err := specFor(&strictSet{}, plain)
			offered.fallback = fallback
			return wired, offered, err
		}
	}
	return specFor(s, b)
}

// A strictSet holds the strict schemas of one request. A provider may limit their
// total size.
type strictSet struct {
	dialect schema.Dialect
	schemas []*jsontree.Value
}

// strictSetOf returns the set of the strict schemas that req already has.
func strictSetOf(req *chat.Request, d schema.Dialect) *strictSet {
	s := &strictSet{dialect: d}
	add := func(doc []byte) {
		// A schema that is not JSON is for the adapter to refuse.
		if tree, err := jsontree.ParseDocument(doc); err == nil {
			s.schemas = append(s.schemas, tree)
		}
	}
	for _, tool := range req.Tools {
		if tool.Strict {
			add(tool.Schema)
		}
	}
	if req.Format != nil && req.Format.Strict {
		add(req.Format.Schema)
	}
	return s
}

// admit adds doc to the set, or returns an error if that would go over the
// provider's limits.
func (s *strictSet) admit(doc *jsontree.Value) error {
	if s.dialect == (schema.Dialect{}) {
		return nil
	}
	all := append(slices.Clip(s.schemas), doc)
	if err := dialect.CheckRequestLimits(s.dialect, all); err != nil {
		return err
	}
	s.schemas = all
	return nil
}

// admitFitted adds b's schema to the set. If the schema is too large, it tries a
// form that fits within what is left of the limits, provided that this form loses no
// more rules. It returns the binding that it added.
func admitFitted(s *strictSet, b *binding) (*binding, error) {
	tooLarge := s.admit(b.contract.Schema)
	if tooLarge == nil {
		return b, nil
	}
	fitted, err := b.contract.WireBeside(s.dialect, dialect.ShareOf(s.schemas))
	if err != nil || len(fitted.Losses) > len(b.contract.Losses) {
		return nil, tooLarge
	}
	return &binding{fitted}, s.admit(fitted.Schema)
}
