package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// errInvalidReply says that a reply did not fit, which has been reported already.
var errInvalidReply = errors.New("a reply does not fit")

// Each subcommand starts in the file of its name: parse.go, schema.go and gen.go.
// parse checks one record in line.go, and a whole log in log.go.
func main() {
	switch err := newRoot().Execute(); {
	case errors.Is(err, errInvalidReply):
		os.Exit(1)
	case errors.Is(err, errStale):
		fmt.Fprintln(os.Stderr, "structout:", err)
		os.Exit(1)
	case err != nil:
		fmt.Fprintln(os.Stderr, "structout:", err)
		os.Exit(2)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "structout",
		Short:         "Check a language model's replies against a JSON Schema",
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.PrintErrln(cmd.UsageString())
			return errors.New("name a command: parse, schema or gen")
		},
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = info.Main.Version
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.SetUsageTemplate(strings.NewReplacer(
		".FlagUsages ", ".FlagUsagesWrapped 80 ",
		"more information about a command", "more",
	).Replace(root.UsageTemplate()))
	root.AddCommand(newParse(), newSchema(), newGen())
	return root
}
