package batch_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/structout/structout/batch"
	"github.com/structout/structout/chat"
)

// TestKilledBatchGoesOn runs itself as a child that tells what it asks and what
// it handles, and kills three such children in the middle of their work.
func TestKilledBatchGoesOn(t *testing.T) {
	const variable, concurrency, kills = "BATCH_TEST_JOURNAL", 8, 3
	if path := os.Getenv(variable); path != "" {
		m := chat.ModelFunc(func(ctx context.Context, req *chat.Request) (*chat.Response, error) {
			fmt.Println("asked", req.Messages[0].Text)
			return echo(ctx, req)
		})
		_, err := batch.Run(t.Context(), m, itemOutput, numbered(1e9), func(o batch.Outcome[Item]) error {
			if !o.Resumed {
				fmt.Println("handled", o.Input.Messages[0].Text)
			}
			return o.Err
		}, batch.Journal(path), batch.Concurrency(concurrency))
		t.Fatal(err)
	}

	path, calls, handled := newPath(t), 0, map[string]bool{}
	for range kills {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKilledBatchGoesOn$")
		child.Env = append(os.Environ(), variable+"="+path)
		stdout, err := child.StdoutPipe()
		if err == nil {
			err = child.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		enough := len(handled) + 100
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			var event, prompt string
			_, _ = fmt.Sscan(lines.Text(), &event, &prompt) // any other line fails below
			switch {
			case event == "asked" && !handled[prompt]:
				calls++
			case event == "handled":
				handled[prompt] = true
			default:
				t.Fatalf("the child said %q", lines.Text())
			}
			if len(handled) == enough && event == "handled" {
				if err := child.Process.Kill(); err != nil {
					t.Fatal(err)
				}
			}
		}
		if err := child.Wait(); err == nil || len(handled) < enough {
			t.Fatalf("the child ended with %v, after %d inputs", err, len(handled))
		}
	}

	m, total := &spy{}, calls+100
	_, s := runItems(t, m, numbered(total), batch.Journal(path))
	if s.FirstTry != total || s.Resumed < len(handled) || slices.ContainsFunc(m.prompts, func(p string) bool { return handled[p] }) {
		t.Errorf("%d inputs were handled before, and now: %v", len(handled), s)
	}
	if lost := calls - s.Resumed; lost > kills*concurrency {
		t.Errorf("%d calls were lost, which is more than were under way", lost)
	}
}
