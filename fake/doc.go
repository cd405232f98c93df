// Package fake has models for unit tests. They need no network and no key.
//
//   - [NewToolCallingModel] plays a script that you write.
//   - [NewSchemaModel] makes up a valid answer from the request's schema.
//   - [NewFaultyModel] goes wrong in the ways that you name, and then gets it right.
//   - [Record] and [Replay] keep what a real model said, and say it again.
//     [RecordMissing] adds only what a recording lacks.
//
// Each works with every strategy, streams, and keeps the requests that it was
// sent. Package structouttest has assertions to go with them.
//
// # Recordings
//
// A recording is indented JSON with a "version". It keeps the model's name and
// profile, each request, each reply, each delta of a stream, and each error with the
// fields of its chat.ProviderError and whether it wraps chat.ErrContextLength.
// Exchanges are sorted, so concurrent runs give the same file. Give each model a file
// of its own, and also each test that runs in parallel.
//
// A request gets the reply to an equal one. If there is none, it gets the reply to
// the nearest one in which you wrote the same. These parts are yours, and are
// compared:
//
//   - instructions, messages, files, tool results and settings
//   - the names and descriptions of tools and outputs
//   - a Go type's fields at every depth, with their types and tags; its unions; what
//     its schema methods return; and ForbidExtra
//   - all of a raw schema, and of a schema that you send yourself or change after
//     Prepare
//   - the message of a ModelRetry
//   - your own re-prompt, ToolFailure or ToolMessageContent, up to the first error of
//     structout's that it quotes
//
// These are structout's, and are not compared: its re-prompts, with any message of a
// Validate method or a WithRule rule inside them; its default answers and
// descriptions; its way of asking for corrections; a schema in the instructions and
// the words around it; and Strict.
//
// Replies are read by the current release. If it reads one differently, or StopEarly
// stops it at another place, the run takes a course that was not recorded, and you
// must record it again.
//
// [RecordMissing] also asks the model if a request is sent more often than it was
// recorded. It keeps recorded requests that are no longer sent. To drop those, or to
// move a file to the newest format with no key, use [Record] around [Replay].
//
// # Credentials in a recording
//
// Credentials are removed as docs/production.md describes. Each becomes a mark such
// as REDACTED-1f0c9a7e44b2, so two prompts that differ in a key stay two requests. A
// prompt that holds the value of an environment variable also replays where the
// variable has another value, as in CI. A mark in a reply stays there unless its
// credential is in the request or the environment.
//
// # Older recordings
//
// The current format is 3. Files of formats 1 and 2 are matched by their own rules,
// and [RecordMissing] saves them as format 3. They do not name their model, and take
// the name of the first one that adds to them. They have the bare word REDACTED, for
// more kinds of text, so prompts that differ only there are not told apart.
//
// Format 1 also compares less: only the names of a schema's top-level fields, no
// message of a ModelRetry, and your own re-prompt only if it quotes no error and
// replaces no default text.
package fake
