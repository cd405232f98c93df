package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"regexp"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/structout/structout/internal/files/textfile"
	"github.com/structout/structout/internal/progress/console"
)

// logChecker checks a log, each record of which has one reply.
type logChecker struct {
	style
	recordChecker
	maxLine int
}

// batch is a run of lines that one goroutine checks.
type batch struct {
	records []record
	size    int
	output
	tally tally
	done  chan struct{}
}

// maxInFlight bounds the bytes that are being checked, each of which takes many
// times its size in memory. A longer line is checked alone.
const maxInFlight = 4 << 20

func (b *batch) weight() int64 { return int64(min(b.size, maxInFlight)) }

// run checks batches on all cores and writes them in order. Only a few are under
// way at a time, so memory does not grow with the log.
func (c *logChecker) run(log io.Reader, stdout io.Writer, stderr *console.Console) error {
	queue := make(chan *batch, 2*runtime.GOMAXPROCS(0))
	inFlight := semaphore.NewWeighted(maxInFlight)
	var readErr error
	go func() {
		defer close(queue)
		readErr = c.read(log, func(b *batch) {
			_ = inFlight.Acquire(context.Background(), b.weight()) // only a context can make it fail
			queue <- b
			go c.check(b)
		})
	}()
	var total tally
	for b := range queue {
		<-b.done
		// A failed write ends the program, and the reader with it.
		if err := b.writeTo(stderr.Above(stdout), stderr); err != nil {
			return err
		}
		total.merge(&b.tally)
		stderr.Progress(&total)
		if b.size >= maxInFlight {
			// Otherwise the heap may grow to twice this line's peak before the next collection.
			runtime.GC()
		}
		inFlight.Release(b.weight())
	}
	var summary output
	total.render(&summary.notes, c.asJSON)
	switch err := errors.Join(summary.writeTo(stdout, stderr), readErr); {
	case err != nil:
		return err
	case total.Failed > 0:
		return errInvalidReply
	case total.Clean+total.Repaired == 0:
		return errors.New("the log is empty, so nothing was checked")
	}
	return nil
}

func (c *logChecker) read(log io.Reader, send func(*batch)) error {
	const batchBytes, batchRecords = 64 << 10, 512
	records := newRecordReader(textfile.NewReader(bufio.NewReaderSize(log, batchBytes)), c.maxLine, c.mayBeArray())
	b := &batch{done: make(chan struct{})}
	for {
		r, err := records.next()
		if r.err == nil {
			r.err = textfile.Check(r.text)
		}
		if r.err != nil || r.text != "" {
			b.records, b.size = append(b.records, r), b.size+len(r.text)
		}
		isFull := b.size >= batchBytes || len(b.records) == batchRecords
		// A log that is still being written should not wait for a full batch.
		if len(b.records) > 0 && (err != nil || isFull || records.mayBlock()) {
			send(b)
			b = &batch{done: make(chan struct{})}
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (c *logChecker) check(b *batch) {
	defer close(b.done)
	for _, r := range b.records {
		o := outcome{err: r.err}
		if r.err == nil {
			o = c.checkRecord(r.text, "the line is not one JSON value, as each line of a log must be")
		}
		o.position = r.position
		switch {
		case o.err == nil:
		case r.number == 1 && opensDocument.MatchString(r.text):
			o.err = errNotALog
		case isComment.MatchString(r.text):
			o.err = errComment
		}
		c.render(&b.output, o)
		b.tally.add(o, c.names)
	}
}

var (
	// isComment matches a comment with no bracket, which could be a reply's.
	isComment  = regexp.MustCompile(`^(?://|/\*|#)[^{\[]*$`)
	errComment = errors.New("the line is a comment, and a log can have none: delete it")

	opensDocument = regexp.MustCompile("^(?:\\{|```\\w*)$")
	errNotALog    = errors.New("the file starts like one document, but a log is a JSON array, or has a whole reply on each line " +
		"and no fence: for indented objects, use jq -c .; for one reply, leave out --jsonl")
)
