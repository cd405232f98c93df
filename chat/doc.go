// Package chat is the interface between structout and a language model: messages,
// requests, responses and the [Model] interface. Wrap any client in a
// [ModelFunc], or use an adapter from the providers folder.
//
// # What the adapters send
//
// Schemas and arguments keep the order of their keys and every digit of their
// numbers. A [Profile] only guides how a run asks: a request that the model does not
// support is still sent, and the provider's error is returned. A request that an
// adapter cannot express is an error before any call. So is a tool call with no
// answer, or an answer with no call.
//
// A conversation may have begun on another provider or on a fake, and may have been
// stored as JSON. The adapters make it acceptable in these ways:
//
//   - Reasoning, signatures, citations and the blocks of tools that the provider ran
//     are kept in [Message.State], and go back unchanged. They are neither text nor
//     calls. An inline <think> stays in Text.
//   - Text and ToolCalls take precedence over State, so you can edit them.
//   - A call with a missing or repeated id gets a new one. Answers follow their
//     calls, in the order of the calls.
//   - Arguments that are not a JSON object go back as {"INVALID_JSON": "..."}, and
//     empty ones as {}.
//   - An assistant turn that is empty, or has only reasoning, is left out. Bedrock
//     gets a placeholder for it.
//   - With a call that it did not make, Gemini gets its placeholder signature, and
//     DeepSeek an empty reasoning_content.
//
// # What the adapters read
//
// A whole body is read whatever its Content-Type, and one with no finish reason
// counts as a normal end. A stream must reach its API's end marker, or it is a
// transient [*ProviderError]. A call with no arguments is read as {}. A call that
// comes again with the same id, name and arguments counts once. A character that is
// split between two events is joined. If each event holds all the arguments so far,
// the last one is taken, and those arguments are streamed only at the end.
//
// Only package retry repeats a request. The adapters turn off their SDK's retries for
// their own calls, and leave the client unchanged. Each adapter's documentation has
// the rest.
package chat
