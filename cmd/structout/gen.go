package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/structout/structout/cmd/structout/internal/gen"
)

// errStale says that gen --check found a file that is not up to date.
var errStale = errors.New("is not up to date: run go generate")

type genFlags struct {
	types []string
	check bool
}

func newGen() *cobra.Command {
	var f genFlags
	cmd := &cobra.Command{
		Use:   "gen [DIR]",
		Short: "Turn Go comments into descriptions, and constants into enums",
		Long: `Write ` + gen.FileName + ` for the Go package in DIR, or in the current directory.
Its methods give the model the doc comments of types, fields and constants, and
make an enum of each string or integer type whose constants are all its values.

These comments change what is written:
  //structout:skip   leave out this type, this constant, or this field's comment
  //structout:enum   this type's constants are all its values
  //structout:open   this type has other values too`,
		Example: "  //go:generate go tool structout gen --type Invoice\n  structout gen --type Invoice --check ./billing",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := "."
			if len(args) > 0 {
				dir = args[0]
			}
			return f.run(dir, cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringSliceVar(&f.types, "type", nil, "cover only the type `NAME` and the types that it holds; may be repeated")
	cmd.Flags().BoolVar(&f.check, "check", false, "write nothing, and exit with 1 if the file is not up to date")
	return cmd
}

func (f *genFlags) run(dir string, stderr io.Writer) error {
	if filepath.Base(dir) == "..." {
		return errors.New("gen takes one directory: for many packages, give each a go:generate line and run go generate ./... instead")
	}
	result, err := gen.Generate(dir, f.types)
	if err != nil {
		return err
	}
	for _, line := range result.Enums {
		if _, err := fmt.Fprintln(stderr, line); err != nil {
			return err
		}
	}
	if err := (style{}).warn(stderr, result.Warnings); err != nil {
		return err
	}
	name := filepath.Join(dir, gen.FileName)
	old, err := os.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch {
	case bytes.Equal(bytes.ReplaceAll(old, []byte("\r\n"), []byte("\n")), result.Source): // git may check it out with CRLF
		return nil
	case len(old) > 0 && !bytes.Contains(old, []byte(gen.Header)):
		return fmt.Errorf("%s was not written by this command: rename it", name)
	case f.check:
		return fmt.Errorf("%s %w", name, errStale)
	}
	return os.WriteFile(name, result.Source, 0o666)
}
