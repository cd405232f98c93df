// Package otel traces and measures runs with OpenTelemetry, by version 1.41 of
// its conventions for generative AI and under the names that have replaced those.
// It also counts re-prompts and repairs by field.
// Without [WithContent], it records no prompt, reply or error text.
//
// The later names are those of
// https://github.com/open-telemetry/semantic-conventions-genai. The conventions are
// still in development.
//
// # Spans
//
//	invoke_agent weather     the run
//	  chat gpt-5-mini        a model call, with the spans of an HTTP client and of ValidateContext
//	  execute_tool search    a tool call, with the tool's own spans
//
// Every span has gen_ai.operation.name. The other attributes under gen_ai are:
//
//   - invoke_agent: agent.name, provider.name, request.model, output.type, and
//     usage.* summed over the run
//   - chat: provider.name, output.type,
//     request.{model,stream,max_tokens,temperature},
//     response.{id,model,finish_reasons,time_to_first_chunk} and usage.*
//   - execute_tool: tool.{name,type,call.id}
//
// usage.* is input_tokens, output_tokens, cache_read.input_tokens,
// cache_write.input_tokens (also as cache_creation.input_tokens) and
// reasoning.output_tokens. A count of zero is left out. The run's span repeats the
// tokens of its calls, so sum over one kind of span.
//
// The run's span also has structout.mode, structout.attempts and structout.outcome,
// which is value, absent, paused, direct_return or error. A chat span has
// structout.faults and structout.repairs: the first 20 of each, as in "rows.*.qty:
// int_parsing".
//
// A reply that is re-prompted is not a failure, and neither is a pause for approval.
// Resume starts a new run, under its own caller's span. A span that failed has the
// error status, and one of these as its error.type:
//
//   - an HTTP status such as 429, provider_error or context_length, for an error from
//     the provider
//   - refusal, token_limit, limit or reprompts_exhausted, for those ends of a run
//   - invalid_output, no_output, multiple_outputs or model_retry, for a reply or a
//     call that was rejected
//   - tool_failure, for a *structout.ToolFailure and for a call that was blocked or
//     denied
//   - canceled, timeout or panic. Leaving a stream early is canceled.
//   - _OTHER, for any other error
//
// # Metrics
//
// Each metric has the provider and the model as attributes.
//
//	gen_ai.client.token.usage                     tokens of a call, by gen_ai.token.type
//	gen_ai.client.operation.duration              seconds of a call, by error.type
//	gen_ai.client.operation.time_to_first_chunk   seconds until a stream's first chunk
//	structout.run.duration                        seconds of a run, by structout.outcome and error.type
//	structout.reprompts                           re-prompts, by error.type and structout.field
//	structout.repairs                             replies, by structout.repair.kind and structout.field
//
// The same calls are also counted under the later names, which start with
// gen_ai.client.inference: duration, time_to_first_chunk,
// operation.{input,output}_tokens, and a counter for each usage.* above, whose
// gen_ai.token.modality is "unknown". Never add the two sets up. A view of the SDK
// can drop the one that you do not use.
//
// In structout.reprompts, error.type is pydantic's type, such as "missing", or else
// one from the list above. A reply counts once for each pair of type and field, so
// the sum can exceed the number of re-prompts. The faults of a run's last reply are
// not counted, since no re-prompt follows.
//
// A field is named as by middleware.FieldName, with none of the model's text. The
// name is that of the schema that was sent, so a dialect that writes a map as pairs
// gives stock.*.value.qty. Each result of [Hooks] counts the first 200 names that it
// meets, and later ones as _OTHER.
//
// # Limits
//
//   - The retries of retry.Model and retry.Tool are inside one span. An instrumented
//     HTTP client shows each request.
//   - Anthropic's SDK makes a span of its own for each request, under chat, with the
//     same tokens and its own switch for content. The client's
//     option.WithoutOpenTelemetry turns it off.
//   - A stream's duration includes the time that your loop spends on updates.
//   - A tool call whose arguments do not fit has no span. Its faults are in the chat
//     span.
//   - A loop of your own on Prepare and Reader runs no hooks. Tool.Call and tools
//     served over MCP give only execute_tool spans.
//   - server.address and gen_ai.client.operation.time_per_output_chunk are not
//     recorded.
package otel
