package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/structout/structout"
	"github.com/structout/structout/internal/progress/console"
)

type parseFlags struct {
	schemaFlags
	style
	schemaFile                    string
	strict, noRepair, forbidExtra bool
	maxBytes, maxDepth            int
	jsonl                         bool
	field                         string
	keep                          []string
}

func newParse() *cobra.Command {
	var f parseFlags
	cmd := &cobra.Command{
		Use:   "parse --schema SCHEMA [FILE]",
		Short: "Find the JSON in a reply, check it and print it",
		Long: `Read a model's reply from FILE, or from standard input, and print its JSON on
one line, repaired where it has one reading and checked against the schema.

The exit status is 0 if the reply fits, 1 if it does not, and 2 for a fault in
the usage, the schema or a file. Errors and repairs go to standard error.`,
		Example: `  structout parse --schema s.json reply.txt
  structout parse --schema s.json --jsonl log.jsonl \
    --field choices.0.message.content
  structout parse --schema api.yaml#/components/schemas/Pet --jsonl log.jsonl \
    --field reply --keep custom_id`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.run(fileArg(args), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.schemaFile, "schema", "s", "", "the `FILE` that holds the JSON Schema, in JSON or YAML, or FILE#/pointer (required)")
	flags.BoolVar(&f.strict, "strict", false, "neither repair nor coerce: give JSON Schema's verdict")
	flags.BoolVar(&f.noRepair, "no-repair", false, `take only valid JSON, but still read "30" as 30`)
	flags.BoolVar(&f.forbidExtra, "forbid-extra", false, "refuse keys that the schema does not list")
	flags.BoolVar(&f.showRepairs, "show-repairs", false, "list each repair")
	flags.BoolVar(&f.asJSON, "json-errors", false, "write errors, repairs and counts as JSON, one object a line")
	flags.BoolVar(&f.jsonl, "jsonl", false, "check a log: one reply on each line, or a JSON array of them")
	flags.StringVar(&f.field, "field", "", "the key or dotted `PATH` that holds the reply, in the file or in each line")
	flags.StringSliceVar(&f.keep, "keep", nil, "a key or dotted `PATH` of the input to print beside its value or errors; may be repeated")
	f.register(cmd, "read replies to the schema as adapted to `PROVIDER`")
	flags.IntVar(&f.maxBytes, "max-bytes", 16<<20, "refuse a longer reply")
	flags.IntVar(&f.maxDepth, "max-depth", 200, "refuse a reply that is nested deeper")
	return cmd
}

func (f *parseFlags) run(file string, stdout, stderr io.Writer) error {
	schemaSource, _ := splitPointer(f.schemaFile)
	switch {
	case f.schemaFile == "":
		return errors.New("parse needs --schema, the file that holds the JSON Schema")
	case schemaSource == stdinName && file == stdinName:
		return errors.New("the schema and the reply cannot both come from standard input")
	case f.maxBytes < 1 || f.maxBytes > 1<<28:
		return errors.New("--max-bytes must be from 1 to 268435456")
	case f.maxDepth < 1 || f.maxDepth > 10_000:
		return errors.New("--max-depth must be from 1 to 10000")
	}
	keep, err := parseKeep(f.keep, f.asJSON)
	if err != nil {
		return err
	}
	f.keeps = keep != nil
	b, warnings, err := f.bind(f.schemaFile, f.options()...)
	if err != nil {
		return err
	}
	if err := f.warn(stderr, warnings); err != nil {
		return err
	}
	records := newRecordChecker(b, f.field, keep)
	if f.jsonl {
		checker := logChecker{recordChecker: records, style: f.style, maxLine: f.maxRecord()}
		return withFile(file, func(log io.Reader) error { return checker.run(log, stdout, console.New(stderr)) })
	}
	o, err := f.checkFile(file, records)
	if err != nil {
		return err
	}
	var out output
	f.render(&out, o)
	if err := out.writeTo(stdout, stderr); err != nil || o.err == nil {
		return err
	}
	return errInvalidReply
}

// maxRecord returns the size limit of a record. It allows for the escapes in a reply,
// and for the fields around it.
func (f *parseFlags) maxRecord() int { return 4*f.maxBytes + 1<<20 }

// checkFile checks the one reply that a file is, or holds in a field.
func (f *parseFlags) checkFile(file string, records recordChecker) (outcome, error) {
	if f.field == "" && !f.keeps {
		reply, err := readText(file, f.maxBytes)
		if err != nil && !errors.Is(err, errTooLong) { // the binding words that refusal
			return outcome{}, err
		}
		return records.checkReply(reply), nil
	}
	record, err := readText(file, f.maxRecord())
	if errors.Is(err, errTooLong) {
		return outcome{err: fmt.Errorf("the input is longer than %d bytes: raise --max-bytes or, for a log, add --jsonl", f.maxRecord())}, nil
	} else if err != nil {
		return outcome{}, err
	}
	record = strings.TrimSpace(record)
	o := records.checkRecord(record, "the input is not one JSON value, as --field and --keep need (for a log, add --jsonl)")
	if o.err != nil && strings.HasPrefix(record, "[") && !records.mayBeArray() {
		o.warnings = append(o.warnings, "the input is an array: for a log, add --jsonl")
	}
	return o, nil
}

func (f *parseFlags) options() []structout.BindOption {
	opts := []structout.BindOption{structout.MaxBytes(f.maxBytes), structout.MaxDepth(f.maxDepth)}
	if f.strict {
		opts = append(opts, structout.Strict())
	}
	if f.noRepair {
		opts = append(opts, structout.NoRepair())
	}
	if f.forbidExtra {
		opts = append(opts, structout.ForbidExtra())
	}
	return opts
}
