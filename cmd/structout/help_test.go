package main

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestHelpFits80Columns(t *testing.T) {
	commands := []string{""}
	for _, cmd := range newRoot().Commands() {
		commands = append(commands, cmd.Name())
	}
	for _, name := range commands {
		got := run(t, nil, name+" --help", "")
		if got.Code != 0 || !strings.Contains(got.Stdout, "--help") {
			t.Errorf("%s: got %+v", name, got)
		}
		for line := range strings.SplitSeq(got.Stdout, "\n") {
			if len(line) > 80 {
				t.Errorf("%s: this line has %d columns: %s", name, len(line), line)
			}
		}
	}
}

func TestItSaysThatItWaitsForATerminal(t *testing.T) {
	script, err := exec.LookPath("script")
	if err != nil || runtime.GOOS != "linux" {
		t.Skip("it needs the program script of util-linux, to make a terminal")
	}
	for args, want := range map[string]bool{"parse -s s.json": true, "schema": true, "schema s.json": false, "schema <s.json": false} {
		cmd := command(t, nil, "")
		cmd.Path, cmd.Args = script, []string{"script", "-qc", "'" + cmd.Path + "' " + args, "/dev/null"}
		cmd.Stdin = strings.NewReader("{}\n\x04")
		screen, err := cmd.Output()
		if err != nil || strings.Contains(string(screen), waitingNotice()) != want {
			t.Errorf("%s: got %s and %v", args, screen, err)
		}
	}
}
