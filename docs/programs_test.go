package docs_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var onlyPages = flag.String("page", "", "test the programs of these pages only, as in types,checks")

// TestProgramsOfTheManual vets every Go block, and runs those whose output is shown.
// They share one binary, since linking is slow. With GOWORK=off it leaves out the
// blocks that need another module of the workspace.
func TestProgramsOfTheManual(t *testing.T) {
	workspace := os.Getenv("GOWORK") != "off"
	module := newScratchModule(t, workspace)
	var programs []*block
	pages := manualPages(t)
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		if *onlyPages != "" && !slices.Contains(strings.Split(*onlyPages, ","), strings.TrimSuffix(path.Base(name), ".md")) {
			continue
		}
		blocks, files := readBlocks(t, name, pages[name])
		for _, b := range blocks {
			needsWorkspace := slices.ContainsFunc(b.imports, func(importPath string) bool { return !inRootModule(t, importPath) })
			if needsWorkspace && !workspace {
				continue
			}
			// The line directive makes the compiler name the page's lines.
			file, source := b.pkg+"/"+b.id+".go", fmt.Sprintf("package %s\n//line /%s\n%s", b.pkg, b.place, b.source)
			module.write("vet/"+file, source)
			if b.output != "" || !needsWorkspace {
				module.write("run/"+file, source)
			}
			if b.output != "" {
				programs = append(programs, b)
				for name, text := range files {
					module.write("run/"+b.pkg+"/"+name, text)
				}
			}
		}
	}
	module.write("vet/doc.go", "package vet\n")
	module.goCommand("vet", "-unusedresult=false", "-unreachable=false", "-lostcancel=false", "./vet/...")

	binary := filepath.Join(module.dir, "programs.exe")
	module.write("run/main.go", dispatcher(programs))
	module.goCommand("build", "-gcflags=manual/...=-N -l", "-ldflags=-s -w", "-o", binary, "./run")
	for _, b := range programs {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(t.Context(), binary, b.place)
		cmd.Dir, cmd.Stderr = filepath.Join(module.dir, "run", b.pkg), &stderr
		printed, err := cmd.Output()
		if err != nil || !outputPattern(b.output).Match(printed) {
			t.Errorf("%s prints:\n%s%s(error: %v)\nbut the page shows:\n%s", b.place, printed, &stderr, err, b.output)
		}
	}
}

// outputPattern matches the output that a page shows. There "…" stands for any text,
// and a long line may be broken after a comma and go on indented.
func outputPattern(shown string) *regexp.Regexp {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(shown), "…", ".*")
	pattern = regexp.MustCompile(`,\n +`).ReplaceAllString(pattern, `,\s*`)
	return regexp.MustCompile(`(?s)\A` + pattern + `\z`)
}

// dispatcher returns a command that runs the program whose place is its argument.
func dispatcher(programs []*block) string {
	var imports, cases strings.Builder
	for _, b := range programs {
		name := b.pkg + b.id
		fmt.Fprintf(&imports, "import %s %q\n", name, "manual/run/"+b.pkg)
		if b.test != "" {
			fmt.Fprintf(&cases, "case %q: test(%q, %s.%s)\n", b.place, b.test, name, b.test)
		} else {
			fmt.Fprintf(&cases, "case %q: %s.%s()\n", b.place, name, b.id)
		}
	}
	return fmt.Sprintf(`package main
import ("os"; "regexp"; "testing")
%s
func test(name string, f func(*testing.T)) {
	testing.Main(regexp.MatchString, []testing.InternalTest{{Name: name, F: f}}, nil, nil)
}
func main() {
	switch os.Args[1] {
	%s}
}`, &imports, &cases)
}

// inRootModule reports whether a package can be imported with the root's go.mod alone.
func inRootModule(t *testing.T, importPath string) bool {
	if folder, ok := strings.CutPrefix(importPath, modulePath); ok {
		_, err := fs.Stat(repo, path.Join(".", folder, "go.mod"))
		return folder == "" || err != nil
	}
	host, _, _ := strings.Cut(importPath, "/")
	isStandard := !strings.Contains(host, ".")
	return isStandard || slices.ContainsFunc(strings.Fields(readFile(t, "go.mod")), func(required string) bool {
		return strings.HasPrefix(importPath+"/", required+"/")
	})
}

// A scratchModule is a temporary module, named manual, that can import the repository's.
type scratchModule struct {
	t   *testing.T
	dir string
}

func newScratchModule(t *testing.T, workspace bool) scratchModule {
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	folders := []string{"."}
	if workspace {
		folders = regexp.MustCompile(`(?m)^\t\..*$`).FindAllString(readFile(t, "go.work"), -1)
	}
	work := "go 1.26.0\nuse .\n"
	for _, folder := range folders {
		work += fmt.Sprintf("use %q\n", filepath.Join(root, strings.TrimSpace(folder)))
	}
	m := scratchModule{t, t.TempDir()}
	m.write("go.work", work)
	m.write("go.mod", "module manual\n\ngo 1.26.0\n")
	return m
}

func (m scratchModule) write(name, text string) {
	name = filepath.Join(m.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
		m.t.Fatal(err)
	}
}

func (m scratchModule) goCommand(args ...string) {
	cmd := exec.CommandContext(m.t.Context(), "go", args...)
	cmd.Dir, cmd.Env = m.dir, append(os.Environ(), "GOWORK="+filepath.Join(m.dir, "go.work"))
	if output, err := cmd.CombinedOutput(); err != nil {
		m.t.Fatalf("go %s: %v\n%s", args[0], err, output)
	}
}
