// Package openaiwire converts between package chat and the JSON of the Chat
// Completions API, with no SDK. It lets any HTTP client, another library or a
// Batch API file talk to OpenAI and to the hosts that copy its API.
//
// [NewModel] makes a [chat.Model] of a function that posts a body. For other
// clients, use [EncodeRequest], [DecodeResponse] and [Profile].
//
// providers/openai writes and reads Chat Completions with the same code, so the rest
// of this page holds for it too.
//
// # Profiles
//
// A known [Host] decides the profile first. Otherwise the model's name does, without
// a gateway's "vendor/", a Bedrock prefix or "ft:". A version stands for itself
// alone, so a model that is newer than this package is never forced to call a tool.
//
//   - gpt-3.5, gpt-4 and gpt-4o-2024-05-13 get tools, and no format.
//   - gpt-4o, gpt-4.1, gpt-5 to gpt-5.5, o1, o3 and o4 get a format, also beside
//     tools, in OpenAI's dialect.
//   - gpt-5.6 and later get a format, and tools only on the Responses API. If you set
//     their reasoning effort to "none", they take tools here too: say so with a
//     profile.
//   - Any other name that starts with gpt- (except gpt-oss), chatgpt- or codex- gets
//     a format and tools, and no forced call.
//   - claude- and DeepSeek's API models get tools, with no format and no forced call.
//   - gemini- and grok- get a format in the Basic dialect, but not beside tools.
//   - A tag that ends in "cloud", which is Ollama's, gets tools and no format.
//   - Any other name gets a format in OpenAI's dialect, with the schema in the
//     instructions too, and no format beside tools. From kimi-k2.5 on there is no
//     forced call.
//
// A fine-tuned model gets the Basic dialect. Mistral's models get Mistral's call ids
// and order of turns on any host. Azure's spellings, such as gpt-35-turbo and
// gpt-4-1, are known.
//
// # Requests
//
// The token cap is max_completion_tokens for OpenAI's models and on Cerebras, and
// otherwise max_tokens. "strict" is always sent. System messages stay in place. The
// API has no flag for a failed call, and takes a PDF only as data. In a tool that is
// not strict, OpenAI, Azure and Gemini get "items": {} for an array that has none. A
// forced call also gets "parallel_tool_calls": false on Groq, Together, Fireworks,
// vLLM, LM Studio and llama.cpp, and for an unknown name. A 400 about the format, the
// tools or the token cap ends with the option to try.
//
// The host [OpenAI] is sent "store": false. Behind a proxy, name it with [WithHost].
//
// GPT-5.6 to 6.2 bill writes to the prompt cache, and OpenAI marks the last message
// by itself. That is left on for [chat.CacheConversation]. Otherwise these models get
// the mode "explicit", which turns it off, and a breakpoint for
// [chat.CacheFirstMessage]. Azure and other models are sent nothing, and cache by
// themselves.
//
// # Replies
//
// A stream must have a finish reason and then [DONE]. Hosts depart from OpenAI in
// these ways, which are accepted on any host:
//
//   - Usage and [DONE] with no finish reason (Snowflake) is a normal end. Running
//     usage on every chunk does not count. After only the name of a tool that has
//     parameters, it is a transient error.
//   - A finish reason with no [DONE] is a normal end if the stream or the host is
//     MiniMax's. An error in its base_resp gets the status that its code stands for,
//     or is a refusal.
//   - A finished chat.completion in place of [DONE] (Perplexity) is a normal end.
//   - Exactly MaxTokens of output, with no finish reason or with a call (vLLM), is
//     [chat.FinishLength]. Only a [Model] can tell, since it knows the request.
//   - OpenRouter's native_finish_reason overrides a normal end.
//   - The reasons error, abort, network_error and insufficient_system_resource, and
//     Groq's x_groq.error, are transient errors.
//   - Groq's tool_use_failed, json_validate_failed and output_parse_failed are
//     [chat.FinishBadCall]. So is a stop for a call with neither a call nor text, and
//     a call with no arguments beside text that holds their markup.
//   - Text and calls in separate choices of a whole body (Copilot) are one reply.
//     Further choices that were asked for with n are left out.
//   - Of content that is a list of parts (Mistral), only the text parts are text.
//   - A reasoning_content that is one JSON object, with nothing else and a normal end
//     (LM Studio), is the text, unless the request is known to have had no format.
//   - Pieces of calls with missing or repeated indexes, ids or names are joined. So
//     are arguments that come as an object, after a {}, or twice.
//   - Reasoning that is counted only in total_tokens (xAI, Gemini) is added to the
//     output, and cache tokens that are counted apart are added to the input.
//
// # A prompt that Ollama has cut
//
// Under /v1, Ollama fits a long prompt to its context by dropping the oldest
// messages, and answers as if it had read everything. A [Model] notices that from the
// count of input tokens, and returns [chat.ErrContextLength]. If the count is only
// suspect, the Model checks with one more request, for one token. If the reply then
// stands, its Usage covers both requests.
//
// Ollama is known by its system_fingerprint, by its ids or by [WithHost]. A gateway
// may hide those, so an unknown host with no fingerprint is checked too, unless the
// model's name is a hosted one such as gpt-5.
//
// Counts cannot show a slight cut in a context that is no multiple of 512 or 1,000
// tokens, a short first message dropped from a conversation that the Model has not
// sent before, or a reply so long that it pushes the prompt out. [DecodeResponse]
// does not know the request, and checks nothing. providers/ollama has none of these
// gaps.
package openaiwire
