package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"golang.org/x/term"

	"github.com/structout/structout/internal/files/textfile"
)

const stdinName = "-"

// fileArg returns the file that a command's arguments name.
func fileArg(args []string) string {
	if len(args) == 0 {
		return stdinName
	}
	return args[0]
}

func displayName(name string) string {
	if name == stdinName {
		return "standard input"
	}
	return name
}

// withFile calls use with the named file. If that is a terminal on standard input, it
// first says that it is waiting, since the user may only have left out the file.
func withFile(name string, use func(io.Reader) error) error {
	if name == stdinName {
		if term.IsTerminal(int(os.Stdin.Fd())) {
			fmt.Fprintln(os.Stderr, waitingNotice())
		}
		return use(os.Stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it is only read
	return use(file)
}

func waitingNotice() string {
	endKey := "Ctrl-D"
	if runtime.GOOS == "windows" {
		endKey = "Ctrl-Z"
	}
	return "structout: waiting for standard input; end it with " + endKey + ", or name a file"
}

var errTooLong = errors.New("the file is too long")

// readText returns the text of the named file, as [readLimited] does.
func readText(name string, maxBytes int) (text string, err error) {
	err = withFile(name, func(file io.Reader) error {
		text, err = readLimited(file, displayName(name), maxBytes)
		return err
	})
	return text, err
}

// readLimited returns the text of a file. If that is longer than maxBytes, it
// returns one byte more than those, and errTooLong.
func readLimited(file io.Reader, name string, maxBytes int) (string, error) {
	all, err := io.ReadAll(io.LimitReader(textfile.NewReader(file), int64(maxBytes)+1))
	if err != nil {
		return "", err
	}
	if len(all) > maxBytes {
		return string(all), errTooLong
	}
	text, err := textfile.Text(all)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return text, nil
}
