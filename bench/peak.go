package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/structout/structout"
)

// largeReply is the size of the replies in the table of peak memory, in bytes.
var largeReply = 15_000_000

const (
	// childJob is the variable that makes this program read one reply. It holds
	// an index of largeReplies, whether the schema is raw, and the size.
	childJob      = "STRUCTOUT_BENCH_CHILD"
	childMemoryKB = 4 << 20
	childTime     = time.Minute
	logLines      = 6
)

// peak is what a child process took.
type peak struct{ bytes, seconds float64 }

// errKilled is a child that went over its limit of memory or time.
var errKilled = errors.New("out of memory or time")

// peakRows reads each large reply in a process of its own, since a process's peak
// never falls. The reply itself counts; what an empty reply takes does not.
func peakRows(s settings) ([][]string, error) {
	if _, err := peakOf(os.Getpid()); err != nil {
		return [][]string{{"not measured"}, {"it needs Linux's /proc"}}, nil //nolint:nilerr // the other tables still run
	}
	rows := [][]string{{"reply", "Go type: peak for each byte, time to a plain parse", "raw schema"}}
	var plain [2]peak
	for i, reply := range largeReplies {
		row := []string{reply.name}
		for column, raw := range []bool{false, true} {
			p, err := leastPeak(s.rounds, func(size int) (peak, error) { return readInChild(i, raw, size) })
			if i == 0 {
				plain[column] = p
			}
			if err != nil && !errors.Is(err, errKilled) {
				return nil, fmt.Errorf("%s: %w", reply.name, err)
			}
			row = append(row, p.cell(plain[column], err))
		}
		rows = append(rows, row)
	}
	p, err := logPeak(s.rounds)
	if err != nil && !errors.Is(err, errKilled) {
		return nil, err
	}
	return append(rows, []string{fmt.Sprintf("%d such lists through `--jsonl`, to one", logLines), "", p.cell(plain[1], err)}), nil
}

func (p peak) cell(plain peak, err error) string {
	if err != nil {
		return errKilled.Error()
	}
	return figure(p.bytes/float64(largeReply)) + ", " + times(p.seconds/plain.seconds)
}

// leastPeak returns the best of up to three runs, less a run on an empty reply.
func leastPeak(rounds int, run func(size int) (peak, error)) (peak, error) {
	baseline, err := run(0)
	var least peak
	for round := 0; err == nil && round < min(rounds, 3); round++ {
		var p peak
		p, err = run(largeReply)
		if round == 0 {
			least = p
		}
		least = peak{min(least.bytes, p.bytes), min(least.seconds, p.seconds)}
	}
	least.bytes -= baseline.bytes
	return least, err
}

func readInChild(index int, raw bool, size int) (peak, error) {
	self, err := os.Executable()
	if err != nil {
		return peak{}, err
	}
	job := fmt.Sprintf("%d %t %d", index, raw, size)
	var seconds float64
	bytes, err := watch([]string{self}, job, func(_ io.Writer, stdout *bufio.Reader) error {
		_, err := fmt.Fscan(stdout, &seconds)
		return err
	})
	return peak{bytes, seconds}, err
}

// runChild reads one reply, prints the time, and waits for its peak to be read.
func runChild(job string) error {
	var index, size int
	var raw bool
	if _, err := fmt.Sscan(job, &index, &raw, &size); err != nil {
		return err
	}
	s := largeReplies[index]
	read, err := s.reader(raw)
	if err != nil {
		return err
	}
	reply := s.reply(size)
	start := time.Now()
	if err := expect(s.fits, read(reply)); err != nil {
		return err
	}
	fmt.Println(time.Since(start).Seconds())
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// logPeak builds the command and feeds it a log. The time is for each line.
func logPeak(rounds int) (peak, error) {
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return peak{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // it is only scratch
	program, schema := filepath.Join(dir, "structout"), filepath.Join(dir, "schema.json")
	build := exec.CommandContext(context.Background(), "go", "build", "-o", program, "github.com/structout/structout/cmd/structout")
	if out, err := build.CombinedOutput(); err != nil {
		return peak{}, fmt.Errorf("%w: %s", err, out)
	}
	b, err := structout.Bind[numbers]()
	if err := errors.Join(err, os.WriteFile(schema, []byte(b.Schema().String()), 0o600)); err != nil {
		return peak{}, err
	}
	return leastPeak(rounds, func(size int) (peak, error) {
		log := strings.Repeat(largeReplies[0].reply(size)+"\n", logLines)
		start := time.Now()
		var seconds float64
		bytes, err := watch([]string{program, "parse", "--schema", schema, "--jsonl"}, "", func(stdin io.Writer, stdout *bufio.Reader) error {
			go func() { _, _ = io.WriteString(stdin, log) }() // a failure shows as missing output
			_, err := io.CopyN(io.Discard, stdout, int64(len(log)))
			seconds = time.Since(start).Seconds() / logLines
			return err
		})
		return peak{bytes, seconds}, err
	})
}

// watch runs a program under the limits, and returns its peak once talk is done.
// The program must go on until its standard input is closed.
func watch(args []string, job string, talk func(stdin io.Writer, stdout *bufio.Reader) error) (bytes float64, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), childTime)
	defer cancel()
	script := fmt.Sprintf(`ulimit -v %d && exec "$@"`, childMemoryKB)
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", script, "sh"}, args...)...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = append(os.Environ(), childJob+"="+job), &stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return 0, err
	}
	if err = talk(stdin, bufio.NewReader(stdout)); err == nil {
		bytes, err = peakOf(cmd.Process.Pid)
	}
	err = errors.Join(err, stdin.Close(), cmd.Wait())
	switch {
	case err == nil:
		return bytes, nil
	case !cmd.ProcessState.Exited() || strings.Contains(stderr.String(), "out of memory") || strings.Contains(stderr.String(), "cannot allocate memory"):
		return 0, errKilled
	}
	return 0, fmt.Errorf("%w: %.500s", err, &stderr)
}

// peakOf returns the most memory that a running process has held, in bytes.
func peakOf(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	_, err = fmt.Sscan(rest, &kilobytes)
	return kilobytes * 1024, err
}
