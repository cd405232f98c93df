package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// console is standard error. On a terminal it keeps a line of progress below
// all else that is written.
type console struct {
	to       io.Writer
	terminal bool
	width    int       // of the progress on show
	next     time.Time // when to show it again
}

func newConsole(w io.Writer) *console { return &console{to: w, terminal: isTerminal(w)} }

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (c *console) Write(p []byte) (int, error) {
	c.erase()
	return c.to.Write(p)
}

// above returns stdout, after making way for it if it shares the screen.
func (c *console) above(stdout io.Writer) io.Writer {
	if c.width > 0 && isTerminal(stdout) {
		c.erase()
	}
	return stdout
}

func (c *console) progress(state fmt.Stringer) {
	if !c.terminal || c.width > 0 && time.Now().Before(c.next) {
		return
	}
	c.width, _ = fmt.Fprintf(c.to, "\r%v ...", state) // progress is not worth failing for
	c.next = time.Now().Add(100 * time.Millisecond)
}

func (c *console) erase() {
	if c.width > 0 {
		_, _ = fmt.Fprintf(c.to, "\r%s\r", strings.Repeat(" ", c.width))
		c.width = 0
	}
}
