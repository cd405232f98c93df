// Structout checks a language model's replies against a JSON Schema, and adapts
// a schema to a provider. It also turns a Go package's comments and constants into
// descriptions and enums.
//
//	structout parse --schema s.json reply.txt
//	structout parse --schema s.json --jsonl --field reply log.jsonl
//	structout schema --for openai s.json
//	structout gen --type Invoice
//
// It exits with 0 if every reply fits, 1 if one does not or generated code is out
// of date, and 2 for a fault in the usage, the schema or a file.
//
// docs/command.md introduces each subcommand, and "structout help parse" lists the
// flags. This page has the exact rules.
//
// # Files
//
// Every file may be UTF-8, or UTF-16 with a byte order mark, and may end its lines
// with LF, CRLF or CR. Blank lines and a missing final newline make no difference.
// Another encoding is refused. A schema in JSON may have comments and trailing
// commas, and any schema may stand in a Markdown fence.
//
// # Fields
//
// With --field, a string at the path is the reply's text, and any other value is the
// reply itself. A key with two values is refused. The objects around the reply may
// say how it ended, as finish_reason, stop_reason, done_reason and incomplete_details
// do. A reply that hit a token limit, was filtered or was left unfinished fails, even
// if what is there fits.
//
// A whole response of OpenAI, Anthropic, Gemini, Bedrock or Ollama, or a line of
// their batch results, is not taken for a reply, unless the schema names its keys.
// The error gives the --field to add.
//
// With --keep, each value is printed under "value", beside the kept fields, and
// errors carry those fields too. Repeat the flag, or separate paths with commas.
// --keep id=meta.request_id renames a field, which is needed for one called "value".
// Strings and numbers keep their spelling. A line that lacks a field is printed
// without it, and gets a warning.
//
// # Logs
//
// With --jsonl and no --field, a line is the reply, or the reply as a JSON string. At
// most 4 MiB of lines, or one longer line, are checked at a time. A line that is
// longer than four times --max-bytes plus 1 MiB fails without being held in memory.
// An empty log is an error, with the status 2.
//
// A log may also be one JSON array, whose items are read one at a time and numbered
// like lines. A broken item ends the log, with the status 2. If a line may itself be
// an array, by the schema or by --field, the log's [ must stand alone on the first
// line.
//
// The summary counts replies for the ten fields that fail most, with * for an index,
// a map's key or an unknown key. Past 10,000 different fields, the rarest are
// forgotten.
//
// # Errors as JSON
//
// With --json-errors, standard error gets one object for each reply that failed or,
// with --show-repairs, was repaired. Fields from --keep come first. In a log, "line"
// is the number of the line or item, a line with no reply has an error of type
// bad_line, and a last object has the counts. "warnings" is a list of sentences;
// those about the schema have an object of their own.
//
//	{"line":2,"errors":[{"type":"missing","loc":["name"],"msg":"Field required","input":{"age":"3"}}],"repairs":[{"kind":"coerce","loc":["age"]}]}
//	{"clean":1,"repaired":0,"failed":1,"fields":[{"field":"name","count":1}]}
//
// # The schema file
//
// FILE#/pointer names a part of a file by its JSON Pointer, with ~1 for a / in a key.
// The part takes along all that it refers to, and errors call it by its key.
//
// A $ref such as common/types.yaml#/Address is read from that file, if it is in the
// schema's folder or below it. No other file is opened, not even through a symbolic
// link, and no URL is fetched. Supply those with --document URL=FILE. A FILE alone is
// its own URL.
//
// JSON Schema ignores keys that it does not know, so a wrong file would accept every
// reply. The command checks for that. A warning does not change the exit status.
//
//   - {} and true accept everything.
//   - A file with members but no keyword, such as {"name": "string"}, is an error. So
//     is a whole OpenAPI document.
//   - A schema that states no rule, but has unknown keys or definitions, gets a
//     warning. At a pointer, unknown keys are then an error.
//   - A key that is nearly a keyword, such as min_length, gets a warning with its
//     place. Property names, x- extensions and OpenAPI's keywords do not.
//
// # YAML
//
// A file is YAML if its name ends in .yaml or .yml, or if it does not end in .json
// and the text does not start as JSON does. It is read as YAML 1.2. Keys keep their
// order, and numbers every digit.
//
//   - 2024-01-02, no, on and 12:30 are strings.
//   - Beside "type: string", 1.10, 007 or true in an enum, a const, a default or an
//     example is that string.
//   - Beside "type: boolean", yes or no in those places is a boolean. So it is for
//     "nullable".
//   - An alias or a merge with << is expanded, and counts toward --max-schema-bytes.
//   - Any other 010 or 1_000 is an error with its line, since versions of YAML
//     disagree on them. So are .inf, a repeated key, a tag such as !include, and a
//     second document.
//
// # Generated code
//
// gen writes one file for a package, so a package needs one go:generate line. Put it
// after those of generators that add methods, such as stringer. The package need not
// compile yet. With --type, name the variants of a union too. Without it, every type
// that JSON can fill is covered. Give --check the same --type.
//
// A type's comment becomes its GetTypeDocString method. The comments above and after
// a field go in GetFieldDocString, unless a tag describes the field. The constants of
// a string or integer type become Values. A constant's comments go in Description,
// and for an integer so does its name.
//
// A method that you wrote is kept, also in a test file or behind a build tag.
// Comments are laid out as by go doc, without notes such as "TODO(ana):" and lines
// for tools such as nolint and +kubebuilder. The comment of a whole const or type
// group is not used.
//
// A list that lacks a value forces the model to write a wrong one. So in doubt a type
// gets no Values, and a warning says why:
//
//   - Two or more strings make an enum. So do integers that use iota or leave no gap.
//   - A single constant gets a warning, and so do constants that are all named
//     Default, Min or Max something.
//   - So do bit flags, durations, and integers with gaps, such as 80 and 443.
//   - So does a group in which one constant has no type, as B in const (A T = "a"; B
//     = "b"), or is not in every build.
//   - These are left out of an enum: _, a second name for a value, an unexported
//     constant beside exported ones, a closing count such as NumColors, and a
//     constant in a test.
//
// A struct with no name gets a warning instead of methods. So does a type in a file
// that some builds leave out, by a tag, by a name such as x_linux.go, or by cgo. For
// the types of another package, run gen there.
package main
