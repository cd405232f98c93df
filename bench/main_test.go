package main

import (
	"strings"
	"testing"
)

// Every job checks its own result, so one round shows that all stacks do the
// work that they are timed on.
func TestEveryStackGivesTheExpectedVerdict(t *testing.T) {
	var out strings.Builder
	if err := run(&out, 1, "Parse"); err != nil {
		t.Fatal(err)
	}
	for _, name := range stackNames {
		if !strings.Contains(out.String(), "| "+name+" | ") {
			t.Errorf("no row for %s in:\n%s", name, &out)
		}
	}
}
