// Package batch runs one extraction over any number of inputs, with bounded
// concurrency, a rate limit and a token budget. Start with [Run]. With a [Journal],
// a batch that was stopped or killed continues where it left off.
//
// # The journal
//
// A journal is a file of JSON Lines: a header with a "version", and then a line for
// each run as it ends. It holds values, errors and the replies of unfinished inputs
// in clear text, and is created with mode 0600. Each line has a "status":
//
//   - "done": there is a "value". The next batch runs every check again, calls no
//     model, and delivers the value as it was first delivered. That includes an id or
//     a time that ValidateContext wrote to an exported field, even one tagged
//     json:"-". Unexported fields are set anew. If a check now fails, so does the
//     input.
//   - "failed": the re-prompts ran out, the model refused, or a limit was reached.
//     The next batch delivers the same error, unless it has [RetryFailed]. Of the
//     model's last mistake, that error has only the text.
//   - "unfinished": anything else, such as a network fault, a cancellation, a plain
//     error from a Check, or a pause for approval. The next batch continues from the
//     last reply, so no reply is paid for twice. Its re-prompts, model calls and
//     tokens count on against the limits of its run.
//
// The handler of the next batch gets every outcome again, so it can write its output
// afresh. An outcome from the journal calls no tool and no hook.
//
// An input is identified by its ID and its messages, files included. The journal
// cannot see what is in a context, so give different IDs to inputs that differ only
// there. Inputs with IDs may come in any order. If an input with no ID has other
// messages than the one stored for its position, the batch ends with an error, since
// the inputs may have moved. If the same ID and messages come twice, they run in
// turn, and each keeps its own outcome.
//
// A journal is refused, and left as it is, in these cases:
//
//   - The model, type, schema, Optional, AllowDecline, instructions, tools,
//     temperature, mode or dialect has changed. MaxTokens may change.
//   - Another batch has it open, under any name. The lock ends with the process.
//   - The file is not a journal, or a line other than the last is damaged.
//
// If the process is killed, only the runs under way are lost, and a torn last line is
// dropped. The file is synced to disk when the batch ends, so a power cut can lose
// more.
//
// The index of a journal takes up to about 40 bytes of memory for each input in it.
//
// A journal holds no credentials. If a stored value quotes one, it is put back from
// the prompt or the environment. A token that is in neither, as one from a tool's result,
// is stored encrypted, and the input's messages are the key. A key of the process itself
// is never stored, so a value that quotes one is asked for again once that key has changed.
//
// A journal of version 1 names no model. It continues in version 2, and belongs to
// the first model that opens it.
package batch
