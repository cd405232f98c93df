// Package structout turns a language model's reply into a checked Go value. When
// the reply does not fit, it tells the model all that is wrong, in pydantic's
// words, and asks again.
//
// # Reading a reply
//
// A Go type and its tags say what is wanted:
//
//	type Weather struct {
//		City  string  `json:"city" jsonschema:"description=City name in English"`
//		TempC float64 `json:"temp_c" validate:"gte=-90,lte=60"`
//		Sky   string  `json:"sky" validate:"oneof=sunny cloudy rain"`
//	}
//
// [Parse] reads a reply from any client into that type. [Bind] gives the
// [Binding] behind it, which also has the JSON Schema to show the model, and
// [BindSchema] starts from a schema in place of a type. [Binding.For] rewrites the
// schema in the dialect that a provider accepts.
//
// A field is required unless its json tag says omitempty or omitzero, or it has a
// default. Only a pointer or an interface accepts null. The validate tags are those
// of go-playground/validator and the jsonschema tags those of invopop/jsonschema;
// both reach the schema, and both are enforced. A type's own UnmarshalJSON,
// UnmarshalText and Validate methods run at any depth. [OneOf] declares a union.
// [Bind] has the rules in full.
//
// Fences, prose and reasoning blocks are skipped, and syntax errors are repaired if
// only one repair is possible. [Binding.Inspect] lists each repair. A reply that is
// cut off or ambiguous is an error. [NoRepair] accepts only valid JSON,
// and [Strict] also turns off coercion.
//
// # Asking until it fits
//
// [Generate] calls a [chat.Model], reads the reply, and re-prompts until a value
// fits or [MaxReprompts] runs out. One such loop is called a run, and each model
// call in it an attempt. [ToolOutput] and [NativeOutput] say how to ask, and
// package strategies picks between them. An [ErrorPolicy] says which failures to
// re-prompt, and in what words. With a loop of your own, use a [Reader].
//
// [Stream] is the same loop with a typed value after each chunk, and [Partial]
// reads chunks from any source. [NewTool] and [WithTools] give the model ordinary
// tools, which it may call before it answers. [Hooks] watch a run and its tools,
// and [Resume] continues a run that paused for an approval.
//
// # Failures
//
// A run re-prompts the failures that the model can fix, up to [MaxReprompts] times.
// It does not retry a network fault or a rate limit; package retry does that. A
// refusal, a token limit, a cancelled context or a bug in the program ends the run
// at once, with a typed error. A run always returns a value or an error, and its
// [Result] holds every attempt either way.
//
// # Testing
//
// Package fake has models that need no network, and package structouttest has
// assertions for them. The docs folder of the repository is the full manual.
package structout
