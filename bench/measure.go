package main

import (
	"fmt"
	"regexp"
	"runtime"
	"time"
)

// job is one piece of work to time. It returns an error if the result is not the
// expected one, so that no stack wins by failing early.
type job struct {
	run func() error
	cost
}

// cost is what one run of a job takes.
type cost struct{ micros, allocs, bytes float64 }

// settings say what to measure, and for how long.
type settings struct {
	tables, rows *regexp.Regexp // they match the names of tables, and of shapes or work
	rounds       int            // how many batches each job gets
	batch        time.Duration  // about how long a batch takes
	verbose      bool
	toolchain    string // another version of Go to time encoding/json on, or ""
}

// ratio returns the cell for the time of one job over that of another.
func (s settings) ratio(of, to *job) string {
	cell := figure(of.micros / to.micros)
	if s.verbose {
		cell += fmt.Sprintf(" (%s / %s µs, %.0f / %.0f allocations)", figure(of.micros), figure(to.micros), of.allocs, to.allocs)
	}
	return cell
}

// measure fills in the cost of each job, with procs threads. On one thread the
// time of the garbage collector counts in full.
func (s settings) measure(procs int, jobs ...*job) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(procs))
	for _, j := range jobs {
		if err := j.run(); err != nil { // it also fills the caches
			return err
		}
	}
	for round := range s.rounds + 1 {
		for _, j := range jobs {
			count := 1
			if round > 0 {
				count += int(float64(s.batch.Microseconds()) / j.micros)
			}
			c, err := batch(j.run, count)
			if err != nil {
				return err
			}
			if round <= 1 || c.micros < j.micros { // round 0 only sizes the batches
				j.cost = c
			}
		}
	}
	return nil
}

func batch(run func() error, count int) (cost, error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	for range count {
		if err := run(); err != nil {
			return cost{}, err
		}
	}
	elapsed := max(time.Since(start), 1)
	runtime.ReadMemStats(&after)
	n := float64(count)
	return cost{elapsed.Seconds() * 1e6 / n, float64(after.Mallocs-before.Mallocs) / n, float64(after.TotalAlloc-before.TotalAlloc) / n}, nil
}

// expect returns an error unless err is nil exactly when the reply fits.
func expect(fits bool, err error) error {
	if fits != (err == nil) {
		return fmt.Errorf("the reply fits: %t, but the result is %v", fits, err)
	}
	return nil
}

// figure has three significant digits, and no exponent.
func figure(x float64) string {
	switch {
	case x >= 100:
		return fmt.Sprintf("%.0f", x)
	case x >= 10:
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.2f", x)
}

func times(x float64) string { return figure(x) + "×" }
