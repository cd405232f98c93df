package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestSessionsOfTheCommandPage runs each line that starts with "$ " in a console block,
// and compares all that it writes with the lines below it.
func TestSessionsOfTheCommandPage(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the sessions need a shell")
	}
	bin := t.TempDir()
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", bin, "../cmd/structout").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	t.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))

	folder := scratchModule{t, t.TempDir()}
	var sessions string
	for _, match := range fence.FindAllStringSubmatch(manualPages(t)["docs/command.md"], -1) {
		switch language, file, text := match[1], match[2], match[3]; {
		case file != "":
			folder.write(file, text)
		case language == "console":
			sessions += text
		}
	}
	steps := strings.Split("\n"+sessions, "\n$ ")[1:]
	if len(steps) == 0 {
		t.Fatal("the page has no console block")
	}
	for _, step := range steps {
		line, shown, _ := strings.Cut(step, "\n")
		cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
		cmd.Dir = folder.dir
		// Some of the replies do not fit, so the exit status may be 1.
		if printed, err := cmd.CombinedOutput(); strings.TrimSpace(string(printed)) != strings.TrimSpace(shown) {
			t.Errorf("%s prints:\n%s(error: %v)\nbut the page shows:\n%s", line, printed, err, shown)
		}
	}
}
