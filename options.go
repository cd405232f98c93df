package structout

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/go-playground/validator/v10"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/gotype/known"
	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/gotype/rule"
	"github.com/structout/structout/internal/jsonschema/rawschema"
	"github.com/structout/structout/internal/reply"
	"github.com/structout/structout/internal/run/seam"
	"github.com/structout/structout/internal/text/report"
)

// A BindOption changes how a [Binding] is made. The zero BindOption changes nothing.
type BindOption struct {
	apply func(*bindConfig) error
}

// bindConfig collects the BindOptions of one call.
type bindConfig struct {
	reply.Settings
	name, description string
	unions            map[reflect.Type][]reflect.Type
	rules             rule.Options
	readings          map[reflect.Type]known.Reading
	enums             map[reflect.Type]plan.Enum
	lastEnum          plan.Enum // the values that Describe is about
	documents         map[string][]byte
	schemaLimits      rawschema.Limits

	allowUnknownKeywords bool
}

const defaultMaxBytes, defaultMaxDepth = 16 << 20, 200

func newBindConfig(opts []BindOption) (*bindConfig, error) {
	config := &bindConfig{Settings: reply.Settings{MaxBytes: defaultMaxBytes, MaxDepth: defaultMaxDepth}, schemaLimits: rawschema.DefaultLimits}
	for _, opt := range opts {
		if opt.apply == nil {
			continue
		}
		if err := opt.apply(config); err != nil {
			return nil, err
		}
	}
	return config, nil
}

// bindOption returns an option that cannot fail.
func bindOption(set func(*bindConfig)) BindOption {
	return BindOption{func(c *bindConfig) error {
		set(c)
		return nil
	}}
}

// WithName sets the name that the model sees: that of the tool or the format,
// and the one in "1 validation error for …".
func WithName(name string) BindOption {
	return bindOption(func(c *bindConfig) { c.name = name })
}

// WithDescription sets the description that the model sees.
func WithDescription(description string) BindOption {
	return bindOption(func(c *bindConfig) { c.description = description })
}

// NoRepair accepts only a reply that is one valid JSON value. Scalars are still
// coerced as in pydantic's lax mode, so "30" is read as 30 for an integer.
func NoRepair() BindOption {
	return bindOption(func(c *bindConfig) { c.Mode = max(c.Mode, report.ModeLax) })
}

// Strict turns off repair and coercion. For a Go type that is pydantic's strict
// mode; for a raw schema it is JSON Schema's own verdict.
func Strict() BindOption {
	return bindOption(func(c *bindConfig) { c.Mode = report.ModeStrict })
}

// ForbidExtra makes an unknown key an error. Otherwise it is ignored.
func ForbidExtra() BindOption {
	return bindOption(func(c *bindConfig) { c.ForbidExtra = true })
}

// OneOf makes the interface type I a union of the types of variants. Only their types
// matter, not their values. It applies to the bound type and to every field of type I,
// except that OneOf[any] applies only to the bound type.
//
// The first of these that applies picks a reply's variant:
//
//   - The name of the tool that it calls. At the root, each variant can be a tool.
//   - A field that has different allowed values in each variant.
//   - The variant that fits. If several do, the one that ignores the fewest keys wins,
//     and then one that needs no repair. A tie wraps [ErrAmbiguous]. Under [Strict],
//     any two that fit are a tie.
//
// A reply is meant as the variant that knows most of its keys, and gets that variant's
// errors. So a bad Dog{name, breed} does not pass as a Cat{name}, nor as a variant
// whose fields are all optional.
//
// In native output, variants at the root that look alike are sent as {"kind": "Cat",
// "data": {…}}. In a field, they need a field of their own that tells them apart.
func OneOf[I any](variants ...I) BindOption {
	union := reflect.TypeFor[I]()
	return BindOption{func(c *bindConfig) error {
		if union.Kind() != reflect.Interface {
			return fmt.Errorf("OneOf[%s]: the type is not an interface: write OneOf[YourInterface](…)", union)
		}
		if len(variants) == 0 {
			return fmt.Errorf("OneOf[%s]: no variants: pass a value of each", union)
		}
		if c.unions == nil {
			c.unions = map[reflect.Type][]reflect.Type{}
		}
		for _, variant := range variants {
			t := reflect.TypeOf(variant)
			if t == nil {
				return fmt.Errorf("OneOf[%s]: a variant is nil: pass a value of its type", union)
			}
			c.unions[union] = append(c.unions[union], t)
		}
		return nil
	}}
}

// Enum allows only the given values for each E in the binding. They may come from a
// database: the binding is not cached, so each request can have its own.
//
// E is a string, a number or a bool, or a type whose MarshalText or String method
// gives each value a label. The model then writes a label, which is read as the
// value that has it. If E has a method Description() string, the schema shows that
// text beside each label.
//
// Enum takes the place of E's Values method, and it is an error to give no values. If
// there are more labels than a provider's strict mode takes, a run falls back as
// [Result.Fallback] says. The labels are enforced either way.
func Enum[E comparable](values ...E) BindOption {
	list := reflect.ValueOf(slices.Clone(values))
	return BindOption{func(c *bindConfig) error {
		t := reflect.TypeFor[E]()
		if list.Len() == 0 {
			return fmt.Errorf("option Enum[%s]: no values: pass at least one", t)
		}
		if c.enums == nil {
			c.enums = map[reflect.Type]plan.Enum{}
		}
		enum := c.enums[t]
		for _, value := range list.Seq2() {
			enum = append(enum, plan.Label{Value: value})
		}
		c.enums[t], c.lastEnum = enum, enum[len(enum)-list.Len():]
		return nil
	}}
}

// Describe adds a description to each value of an option from [Enum], in the order
// of the values. An empty string leaves a value without one.
func (o BindOption) Describe(descriptions ...string) BindOption {
	descriptions = slices.Clone(descriptions)
	return BindOption{func(c *bindConfig) error {
		c.lastEnum = nil
		if o.apply != nil {
			if err := o.apply(c); err != nil {
				return err
			}
		}
		if c.lastEnum == nil {
			return errors.New("only an Enum has values to Describe: use WithDescription for the whole")
		}
		if len(descriptions) != len(c.lastEnum) {
			return fmt.Errorf("Describe has %d descriptions for %d values: pass one for each", len(descriptions), len(c.lastEnum))
		}
		for i, description := range descriptions {
			c.lastEnum[i].Description = description
		}
		return nil
	}}
}

// ReadAs makes the model write each T as a W, by W's schema, and calls convert to
// turn the W into a T. A field's rules apply to the W. An error from convert is sent
// to the model.
//
// convert may run more than once for a value, and on a reply that is then refused.
// If W is a pointer, the value may be null, and convert then gets nil.
//
// ReadAs overrides the built-in reading of T. The result must pass T's own Validate,
// Values and Valid methods, and the validate tags inside it. ReadAs cannot reach into
// a type that has an UnmarshalJSON method; where the schema would show it there,
// [Bind] returns an error.
func ReadAs[T, W any](convert func(W) (T, error)) BindOption {
	store := func(written, v reflect.Value) error {
		value, err := convert(*written.Addr().Interface().(*W))
		if err == nil {
			*v.Addr().Interface().(*T) = value
		}
		return err
	}
	return BindOption{func(c *bindConfig) error {
		t := reflect.TypeFor[T]()
		if convert == nil {
			return fmt.Errorf("ReadAs[%s]: the function is nil", t)
		}
		if c.readings == nil {
			c.readings = map[reflect.Type]known.Reading{}
		}
		c.readings[t] = known.Reading{Wire: reflect.TypeFor[W](), Store: store}
		return nil
	}}
}

// WithRule registers a rule for validate tags, as validator's RegisterValidation
// does. The message tells the model what the rule asks, as in "Input should be
// divisible by {param}". It appears in the schema, and in the error when a reply
// breaks the rule. With [WithValidator], check may be nil, to give a message to a
// rule that the validator already has.
func WithRule(tag, message string, check validator.Func) BindOption {
	return bindOption(func(c *bindConfig) {
		c.rules.Custom = append(c.rules.Custom, rule.Custom{Tag: tag, Message: message, Func: check})
	})
}

// WithValidator uses what was registered with v: its rules, aliases, custom type
// functions, struct-level checks and tag name. It does not modify v. Register
// everything before binding.
//
//   - Aliases and map rules are written out, so the schema shows their rules.
//   - A rule runs once its struct is whole. Its Parent and Top are that struct, and
//     its context is empty.
//   - A custom type function gives the value that the rules see. The types that [Bind]
//     knows need none.
//   - A struct-level check runs once the struct's fields fit, and each of its errors
//     stands at its field's place. The validator must know every rule in that struct's
//     tags.
//   - required, bounds, oneof and unique keep their meaning even if v redefines them.
//
// For a rule that structout does not know, the model reads "Input should satisfy the
// rule 'name'". [WithRule] gives it a sentence.
func WithValidator(v *validator.Validate) BindOption {
	return BindOption{func(c *bindConfig) error {
		c.rules.Validator = v
		if v == nil {
			return errors.New("WithValidator: the validator is nil")
		}
		return nil
	}}
}

// WithTagName reads the rules only from the struct tag with that name. By default
// they are read from the "validate" tag or, if a field has none, from gin's
// "binding" tag.
func WithTagName(name string) BindOption {
	return BindOption{func(c *bindConfig) error {
		c.rules.TagName = name
		if name == "" || strings.ContainsAny(name, " :\"") {
			return fmt.Errorf("WithTagName: %q cannot be the name of a struct tag", name)
		}
		return nil
	}}
}

// WithDocument gives [BindSchema] the schema that a $ref to url refers to. Nothing
// is ever loaded from a file or the network.
//
// url may be relative to the schema, and the document is also found by its own $id.
// [Binding.Schema] holds what is used of it under $defs. The drafts' metaschemas are
// built in.
func WithDocument(url string, doc []byte) BindOption {
	return bindOption(func(c *bindConfig) {
		if c.documents == nil {
			c.documents = map[string][]byte{}
		}
		c.documents[url] = doc
	})
}

// AllowUnknownKeywords makes [BindSchema] ignore every key that is not a keyword, as
// JSON Schema specifies. [Strict] does so too. Use it for a schema that you cannot
// change. Without it, a key that seems meant as a rule is an error, such as
// "requierd" or a field outside "properties".
func AllowUnknownKeywords() BindOption {
	return bindOption(func(c *bindConfig) { c.allowUnknownKeywords = true })
}

// MaxBytes sets the length above which a reply is refused with [ErrLimit]. The
// default is 16 MiB.
func MaxBytes(n int) BindOption {
	return BindOption{func(c *bindConfig) error {
		c.MaxBytes = n
		if n < 1 {
			return errors.New("MaxBytes must be at least 1")
		}
		return nil
	}}
}

// MaxDepth sets the nesting depth above which a reply is refused with [ErrLimit].
// The default is 200 levels. The maximum is 10,000, as in encoding/json.
func MaxDepth(n int) BindOption {
	return BindOption{func(c *bindConfig) error {
		c.MaxDepth = n
		if n < 1 || n > 10_000 {
			return errors.New("MaxDepth must be from 1 to 10,000")
		}
		return nil
	}}
}

// MaxSchemaBytes sets the length above which [BindSchema] refuses a schema,
// together with its documents, with [ErrLimit]. The default is 8 MiB, which also
// allows some 50,000 subschemas; a higher limit allows more in proportion. Very long
// paths, and thousands of ids, anchors or references outside $defs, count for more.
func MaxSchemaBytes(n int) BindOption {
	return BindOption{func(c *bindConfig) error {
		c.schemaLimits.Bytes = n
		if n < 1 {
			return errors.New("MaxSchemaBytes must be at least 1")
		}
		return nil
	}}
}

// MaxSchemaDepth sets the nesting depth above which [BindSchema] refuses a schema
// with [ErrLimit]. It applies to the schema's JSON and to the groups in a pattern.
// The default is 200 levels, and the maximum is 10,000.
func MaxSchemaDepth(n int) BindOption {
	return BindOption{func(c *bindConfig) error {
		c.schemaLimits.Depth = n
		if n < 1 || n > 10_000 {
			return errors.New("MaxSchemaDepth must be from 1 to 10,000")
		}
		return nil
	}}
}

// MaxPatternBytes sets the length above which [BindSchema] refuses a pattern
// with [ErrLimit]. The default is 64 KiB, which is also the limit in a Go tag.
//
// All the patterns of a schema together may have eight times as much. Nested groups,
// and wide classes under (?i), count for more than their length, since they are slow
// to compile.
func MaxPatternBytes(n int) BindOption {
	return BindOption{func(c *bindConfig) error {
		c.schemaLimits.PatternBytes = n
		if n < 1 {
			return errors.New("MaxPatternBytes must be at least 1")
		}
		return nil
	}}
}

// RunOption changes one run of [Generate] or [Stream]. Options can be shared
// between runs.
type RunOption struct {
	apply func(*runConfig)
}

// runConfig collects the RunOptions of one run.
type runConfig struct {
	request            chat.Request
	tools              []Tool
	hooks              Hooks // a chain, so none of its functions is nil
	decisions          map[string]Decision
	maxReprompts       int
	maxModelCalls      int
	maxConcurrentTools int
	rawToolErrors      bool
	stopEarly          bool
	corrections        bool
	maxTotalTokens     int
	cache              *chat.Cache    // nil leaves the choice to the output
	sharedState        *seam.RunState // nil unless a batch follows the run
}

// noHooks has no around-hooks, and its other functions do nothing.
var noHooks = Hooks{}.guarded()

func newRunConfig(opts []RunOption) runConfig {
	c := runConfig{hooks: noHooks, maxReprompts: 3, maxModelCalls: 50, maxTotalTokens: math.MaxInt, maxConcurrentTools: 1}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&c)
		}
	}
	return c
}

// WithRequest sets the instructions, the token cap and the temperature of every
// request. The run sets Messages, Tools and Format itself, and it is an error to set
// them in req.
func WithRequest(req chat.Request) RunOption {
	return RunOption{func(c *runConfig) { c.request = req }}
}

// WithCache sets how much of each request is marked for the provider's cache. A
// marked prompt costs about a quarter more, and each later use of it about a
// tenth, so marking pays if more than one run in four makes a second request.
//
// The default is [chat.CacheConversation] for a run with tools, and otherwise
// [chat.CacheNone]. WithCache overrides a Cache that [WithRequest] or the output sets.
func WithCache(cache chat.Cache) RunOption {
	return RunOption{func(c *runConfig) { c.cache = &cache }}
}

// WithTools adds tools that the model may call before it answers.
//
// If a reply has an output beside other calls, the calls run. A valid output ends the
// run if they all succeed. If one fails or is denied, the model must answer again,
// since it wrote the value without knowing that. An invalid output is re-prompted.
//
// A model that calls an unknown tool is told the real names, under the output's policy
// and count. An error that ends the run starts no further call, and its text is not
// put in the conversation.
func WithTools(tools ...Tool) RunOption {
	tools = slices.Clone(tools)
	return RunOption{func(c *runConfig) { c.tools = append(c.tools, tools...) }}
}

// WithHooks adds hooks. Several form a chain, as by [Hooks.Then].
func WithHooks(hooks ...Hooks) RunOption {
	hooks = slices.Clone(hooks)
	return RunOption{func(c *runConfig) {
		for _, h := range hooks {
			c.hooks = c.hooks.Then(h)
		}
	}}
}

// Resume continues a run that a [*PendingError] paused. Give the run the paused
// messages, and the same output and tools. There must be a decision for each pending
// call and for no other call; otherwise the run fails before any tool runs.
//
// Calls that already ran are not run again. Counts, usage and attempts start afresh. A
// valid output beside the pending calls is checked again, and is returned with no
// model call if they all succeed and no message was added. To give paused messages to
// a run without Resume is an error.
//
// The messages are trusted. A pending call's arguments are checked against the tool's
// schema again, but nothing shows that they are the ones that were approved.
//
// Any model can resume the run, since each pending call has the [chat.ToolCall.Form]
// in which it was written. Keep that field if you store messages in a shape of your
// own. A call with no Form is read in the current model's form or, if it does not fit
// that, in the others. If two forms give different values, approving the call is an
// error and nothing runs.
func Resume(byCallID map[string]Decision) RunOption {
	byCallID = maps.Clone(byCallID)
	return RunOption{func(c *runConfig) { c.decisions = byCallID }}
}

// ConcurrentTools runs up to limit calls of one reply at once, or all of them
// if limit is 0 or less. The answers keep the order of the calls. By default
// the calls run one after another.
func ConcurrentTools(limit int) RunOption {
	if limit <= 0 {
		limit = -1
	}
	return RunOption{func(c *runConfig) { c.maxConcurrentTools = limit }}
}

// RawToolErrors ends the run with the [*ValidationError] or [*ModelRetry] of an
// ordinary tool, instead of re-prompting. A retry from a [Decision] ends the run
// with a [*ToolRetryError].
func RawToolErrors() RunOption {
	return RunOption{func(c *runConfig) { c.rawToolErrors = true }}
}

// Corrections makes a re-prompt ask only for the parts that are wrong, if the
// rejected value is complete JSON and correcting it costs less than writing it
// again. The model answers with a path and a new value for each error. It does so by
// calling the tool correct_answer or, if the output is text, as text. The whole
// value is then checked again.
//
//		{"corrections": [{"path": "rows.17.qty", "value": 4}, {"path": "rows.90", "remove": true}]}
//
//	  - A path is a place in the rejected value, so removing a row does not shift the
//	    other paths of that reply. A path that leads nowhere, overlaps another or may
//	    mean two keys is explained to the model, which counts as a re-prompt.
//	  - Corrections apply all or none, and add up over rounds. They are repaired as the
//	    output's replies are. In a dialect, an object or a list is written as JSON in a
//	    string.
//	  - A correction may change a place that had no error, since an error may have its
//	    cause elsewhere. [Attempt.Corrected] lists each place. A round that mends no
//	    error changes nothing, and one that drops a whole list or object is asked about.
//	  - Corrections reach only the model's last value. After a value that could not be
//	    read, they are refused.
//	  - A stream shows no partial values while corrections arrive.
//
// A whole value is always accepted too. It is asked for if corrections would take more
// than two thirds of its length, if there are over 200 errors, if an error has no
// place, or if the output is text and has a key "corrections". It is also asked for
// after an empty list of corrections, so that the model can still decline. A message
// from an [ErrorPolicy] replaces the request for corrections.
//
// The tool is offered from the first request, so a provider's cache stays valid. With
// native output the request's format changes instead, unless the request is marked for
// the cache and the model takes tools beside a format.
func Corrections() RunOption {
	return RunOption{func(c *runConfig) { c.corrections = true }}
}

// StopEarly cancels a reply at the first error that the rest of its value cannot
// correct, and re-prompts. It applies only to a reply that begins with its value.
// This saves tokens, but the model is told of that one error only, and the reply's
// usage is not known. With this option, [Generate] streams too.
//
// Whatever would have followed the faulty value is lost. That could be a second
// value that corrects it, which is accepted without this option, or a call to
// another tool. Text is stopped only if the request offers no tool. With
// [Corrections], a value whose error can be corrected is read to its end.
//
// A reply is not stopped once it has called another tool, or once its value has ended.
// One that falls into endless white space, or endless \n in a string, is stopped, and
// a whole value that came before is kept.
//
// What had arrived stays in the conversation as assistant text, even if it was a call,
// because providers want reasoning blocks and signatures beside a call and send those
// last.
func StopEarly() RunOption {
	return RunOption{func(c *runConfig) { c.stopEarly = true }}
}

// MaxReprompts sets how many times the output may be re-prompted. The default is 3.
// Each [Tool] has a separate limit.
func MaxReprompts(n int) RunOption {
	return RunOption{func(c *runConfig) { c.maxReprompts = max(n, 0) }}
}

// MaxModelCalls sets how many times a run may call the model before it ends with
// [ErrLimit]. The default is 50.
func MaxModelCalls(n int) RunOption {
	return RunOption{func(c *runConfig) { c.maxModelCalls = max(n, 0) }}
}

// MaxTotalTokens limits a run to n tokens of input and output. Once they are used,
// the run ends with [ErrLimit] instead of calling the model again. The reply that
// goes over the budget is still read, so a value that was paid for is returned. If a
// call reports no usage, it counts a token for every four bytes sent and
// received. The count continues after [Resume].
func MaxTotalTokens(n int) RunOption {
	return RunOption{func(c *runConfig) { c.maxTotalTokens = n }}
}
