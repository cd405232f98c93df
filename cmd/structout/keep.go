package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/structout/structout/internal/text/jsontree"
)

// keptPath is a field of the input that --keep carries to the output.
type keptPath struct{ name, path string }

// A keptField is the value of a [keptPath] in one record.
type keptField struct {
	name  string
	value json.RawMessage
}

// parseKeep reads each PATH or NAME=PATH. No name may hide a key of the output.
func parseKeep(args []string, asJSON bool) (paths []keptPath, err error) {
	taken := []string{"value"}
	if asJSON {
		taken = append(taken, "line", "errors", "repairs", "warnings")
	}
	for _, arg := range args {
		name, path, renamed := strings.Cut(strings.TrimSpace(arg), "=")
		if !renamed {
			path = name
		}
		switch {
		case name == "" || path == "":
			return nil, errors.New("--keep needs a key, a dotted PATH or NAME=PATH")
		case slices.Contains(paths, keptPath{name, path}):
			continue
		case slices.Contains(taken, name):
			return nil, fmt.Errorf("--keep: the output already has a key %q: choose another, as in --keep input_%s=%s", name, name, path)
		}
		taken = append(taken, name)
		paths = append(paths, keptPath{name, path})
	}
	return paths, nil
}

// keep copies the fields at paths from a valid record to o. A missing field is a
// warning. A field with two values is an error, since the output could be joined to
// the wrong input.
func (o *outcome) keep(record string, paths []keptPath) {
	for _, p := range paths {
		value, err := lookUp(record, p.path, nil)
		switch {
		case err == nil:
			o.kept = append(o.kept, keptField{p.name, json.RawMessage(value)})
		case errors.Is(err, errDuplicateKey):
			o.err = fmt.Errorf("--keep %q: %w", p.path, err)
		default:
			o.warnings = append(o.warnings, fmt.Sprintf("--keep %q: %v", p.path, err))
		}
	}
}

// writeMembers writes fields as members of an object, each with its comma.
func writeMembers(to *bytes.Buffer, fields []keptField) {
	for _, f := range fields {
		to.WriteString(jsontree.Quote(f.name) + ":")
		_ = json.Compact(to, f.value) // it is part of a valid record
		to.WriteByte(',')
	}
}
