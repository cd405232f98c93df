// Command bench prints tables of speed in Markdown. By default they are those of
// docs/performance.md:
//
//	go run ./bench
//	go run ./bench -tables Shapes -rows 'HTML|maps' -v
//	go run ./bench -tables .   # also raw schemas, repairs, runs, hostile replies and peak memory
//
// It rotates through the cases of a table in short batches and keeps each one's
// fastest batch, so that a busy machine slows them all alike.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"runtime"
	"strings"
	"time"
)

func main() {
	if job := os.Getenv(childJob); job != "" {
		if err := runChild(job); err != nil {
			log.Fatal(err)
		}
		return
	}
	s := settings{tables: new(regexp.Regexp), rows: new(regexp.Regexp)}
	flag.TextVar(s.tables, "tables", regexp.MustCompile(pageTables), "print only the tables whose titles match this `regexp`")
	flag.TextVar(s.rows, "rows", regexp.MustCompile(""), "measure only the shapes, schemas and replies whose names match this `regexp`")
	flag.IntVar(&s.rounds, "rounds", 25, "batches of each case")
	flag.DurationVar(&s.batch, "batch", 15*time.Millisecond, "length of a batch")
	flag.BoolVar(&s.verbose, "v", false, "show the times and allocations behind each ratio")
	flag.StringVar(&s.toolchain, "also", "", "also time encoding/json on this `toolchain`, such as go1.27.3")
	flag.IntVar(&largeReply, "size", largeReply, "bytes of each reply in the table of peak memory")
	flag.Parse()
	if err := run(os.Stdout, s); err != nil {
		log.Fatal(err)
	}
}

func run(w io.Writer, s settings) error {
	text := fmt.Sprintf("%s %s/%s, %d cores\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, table := range tables {
		if !s.tables.MatchString(table.title) {
			continue
		}
		rows, err := table.rows(s)
		if err != nil {
			return fmt.Errorf("%s: %w", table.title, err)
		}
		text += "\n## " + table.title + "\n\n"
		for i, row := range rows {
			text += "| " + strings.Join(row, " | ") + " |\n"
			if i == 0 {
				text += strings.Repeat("|---", len(row)) + "|\n"
			}
		}
		if _, err := io.WriteString(w, text); err != nil {
			return err
		}
		text = ""
	}
	if text != "" {
		return fmt.Errorf("no table matches %q", s.tables)
	}
	return nil
}
