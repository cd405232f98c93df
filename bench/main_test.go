package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestEveryLargeReplyGetsTheExpectedVerdict(t *testing.T) {
	for _, s := range largeReplies {
		for _, raw := range []bool{false, true} {
			read, err := s.reader(raw)
			if err == nil {
				err = expect(s.fits, read(s.reply(100)))
			}
			if err != nil {
				t.Errorf("%s, raw %t: %v", s.name, raw, err)
			}
		}
	}
}

// once returns settings that run each job of the matching tables once.
func once(tables string) settings {
	return settings{tables: regexp.MustCompile(tables), rows: regexp.MustCompile("")}
}

// Every job checks its own result, so one round shows that all stacks do the
// work that they are timed on.
func TestTheTablesOfThePageHaveTheirRows(t *testing.T) {
	var out strings.Builder
	if err := run(&out, once(pageTables)); err != nil {
		t.Fatal(err)
	}
	for _, name := range append([]string{"**worst**", "unions", "raw schema"}, stackNames...) {
		if !strings.Contains(out.String(), "| "+name+" | ") {
			t.Errorf("no row for %s in:\n%s", name, &out)
		}
	}
}
