package batch

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/gofrs/flock"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/files/transcript"
	"github.com/structout/structout/internal/run/tokens"
)

// A journal is an open file of JSON lines: a header, and then a record for each run
// that ended. Lines are only appended, and the last record of an input is the one
// that counts. A file of version 1 gains a second header, and the records after that
// are of the current version.
type journal struct {
	path   string
	header header
	// instructions may hold a credential that a reply quotes.
	instructions string
	// fieldName names a place without the keys of maps.
	fieldName func(loc []any) string

	file *os.File
	lock *flock.Flock
	// These cover the records that were there at the start.
	index       *index
	authors     transcript.Authors
	usage       chat.Usage
	spent       int   // tokens, as a budget counts them
	version1End int64 // records that start before this offset are of version 1

	mu  sync.Mutex
	end int64 // of the last whole line
}

// open opens or creates the file, locks it and loads it. If it refuses a file, it
// leaves the file unchanged.
func (j *journal) open() error {
	err := os.MkdirAll(filepath.Dir(j.path), 0o777)
	if err == nil {
		j.file, err = os.OpenFile(j.path, os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err != nil {
		return j.wrapError(err)
	}
	j.lock, j.index, j.authors = flock.New(lockPath(j.path)), newIndex(), transcript.Authors{}
	locked, err := j.lock.TryLock()
	if locked {
		err = j.load()
	} else if err == nil {
		err = errors.New("another batch is using it")
	}
	if err != nil {
		return j.wrapError(errors.Join(err, j.file.Close(), j.lock.Close()))
	}
	return nil
}

// lockPath returns the file to lock. That is the journal itself, so the lock holds
// under any of its names. On Windows such a lock would block our own reads, and a
// second file serves, since it cannot be deleted there while it is open.
func lockPath(path string) string {
	if runtime.GOOS != "windows" {
		return path
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path + ".lock"
}

func (j *journal) wrapError(err error) error { return fmt.Errorf("batch: journal %s: %w", j.path, err) }

func (j *journal) linesFrom(offset int64) *bufio.Reader {
	return bufio.NewReader(io.NewSectionReader(j.file, offset, math.MaxInt64-offset))
}

// trimLine removes white space and a byte order mark, which an editor may have
// added.
func trimLine(line []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))) }

// load reads every line, and leaves the file ready for the next record.
func (j *journal) load() error {
	lines := j.linesFrom(0)
	stored := header{Model: j.header.Model} // the last header, whose version is 0 until there is one
	lacksLineEnd := false
	for number, last := 1, false; !last; number++ {
		read := lines.ReadBytes
		if stored.Version == 0 {
			read = lines.ReadSlice // some other file may be one huge line
		}
		line, err := read('\n')
		last = err == io.EOF
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			return errNotAJournal
		case err != nil && !last:
			return err
		}
		text := trimLine(line)
		mayBeOurs := stored.Version > 0 || mayStartHeader(text)
		if last && mayBeOurs && !json.Valid(text) {
			break // a write was cut short
		}
		switch {
		case len(text) == 0:
		case stored.Version == 0 || isHeader(text):
			if stored, err = j.header.read(text); err != nil {
				return err
			}
		default:
			if err := j.indexRecord(text, stored.Version); err != nil {
				return fmt.Errorf("line %d is damaged: %w; delete that line, and its input runs again", number, err)
			}
		}
		j.end += int64(len(line))
		lacksLineEnd = last
	}
	if err := j.checkModel(stored.Model); err != nil {
		return err
	}
	if lacksLineEnd {
		if err := j.write([]byte("\n")); err != nil {
			return err
		}
	}
	if err := j.file.Truncate(j.end); err != nil || stored.Version == journalVersion {
		return err
	}
	line, _ := json.Marshal(j.header) // it has only strings, bools and a number
	return j.write(append(line, '\n'))
}

// indexRecord counts and indexes the record that starts at j.end.
func (j *journal) indexRecord(line []byte, version int) error {
	r, err := parseRecord(line)
	if err != nil {
		return err
	}
	j.usage, j.spent = j.usage.Add(r.Usage), tokens.Add(j.spent, r.tokens())
	j.authors.Add(r.Model)
	if version == 1 {
		if r.Status == statusUnfinished {
			return nil // it holds nothing to go on from
		}
		j.version1End, r.Replaces = j.end+1, new(0)
	}
	j.index.add(r.identity, j.end)
	return nil
}

// take returns the latest record of an input, or nil if it has none. It sets
// in.Replaces, so that the input's next record replaces this one. Each record is
// returned only once.
func (j *journal) take(in *identity, messages []chat.Message) (*record, error) {
	offset, earlier, found := j.index.take(*in)
	if !found {
		return nil, nil
	}
	var r *record
	line, err := j.linesFrom(offset).ReadBytes('\n')
	if err == nil {
		r, err = parseRecord(trimLine(line))
	}
	switch {
	case err != nil:
	case r.Digest != in.Digest && in.Unnamed && r.ID == in.ID && r.Status == statusDone:
		// To go on would pay again for every input that has moved.
		return nil, j.wrapError(fmt.Errorf("input %s has other messages than before: keep inputs with no ID in the same order, or use another journal", in.ID))
	case r.Digest != in.Digest:
		return nil, nil
	case r.Redacted:
		r, err = r.withCredentials(trimLine(line), in.ID, messages, j.instructions)
	}
	if err != nil {
		return nil, j.wrapError(fmt.Errorf("cannot read the record at byte %d again: %w", offset, err))
	}
	if offset < j.version1End {
		r.Fields = renameWithoutMapKeys(r.Fields, j.fieldName)
	}
	in.Replaces = &earlier
	return r, nil
}

// add appends r, the record of an input with these messages. It is safe for concurrent use.
func (j *journal) add(r *record, messages []chat.Message) error {
	line, err := r.line(messages, j.instructions)
	if err == nil {
		err = j.write(append(line, '\n'))
	}
	if err != nil {
		return j.wrapError(err)
	}
	return nil
}

// write appends line without buffering, so that it survives if the process is
// killed. If a write fails, what it left has no line end, and the next write
// overwrites it.
func (j *journal) write(line []byte) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if _, err := j.file.WriteAt(line, j.end); err != nil {
		return err
	}
	j.end += int64(len(line))
	return nil
}

func (j *journal) close() error {
	if err := errors.Join(j.file.Sync(), j.file.Close(), j.lock.Close()); err != nil {
		return j.wrapError(err)
	}
	return nil
}
