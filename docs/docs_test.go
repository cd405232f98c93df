package docs_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// repo is the root of the repository.
var repo = os.DirFS("..")

func readFile(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(repo, name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// manualPages returns the text of the README and of each page, by its path in the
// repository.
func manualPages(t *testing.T) map[string]string {
	names, err := fs.Glob(repo, "docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	pages := map[string]string{}
	for _, name := range append(names, "README.md") {
		pages[name] = readFile(t, name)
	}
	return pages
}

// TestManualIsShort counts words as wc -w does, with the code. To make room, move edge
// cases to doc comments.
func TestManualIsShort(t *testing.T) {
	const maxPages, maxWords, maxReadmeWords = 16, 17_000, 700
	pages := manualPages(t)
	if words := len(strings.Fields(pages["README.md"])); words > maxReadmeWords {
		t.Errorf("the README has %d words, want at most %d", words, maxReadmeWords)
	}
	delete(pages, "README.md")
	words := 0
	for _, text := range pages {
		words += len(strings.Fields(text))
	}
	if len(pages) > maxPages || words > maxWords {
		t.Errorf("the manual has %d pages and %d words, want at most %d and %d", len(pages), words, maxPages, maxWords)
	}
}

func TestReadmeLinksToEveryPage(t *testing.T) {
	pages := manualPages(t)
	for name := range pages {
		if name != "README.md" && !strings.Contains(pages["README.md"], "]("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}

var (
	markdownCode = regexp.MustCompile(fence.String() + "|`[^`\n]*`")
	markdownLink = regexp.MustCompile(`\]\(([^)#:]*)(#[^)]*)?\)`)
	pageMention  = regexp.MustCompile(`(?m)(?:^|[^\w/]|\.\./|/main/)(docs/[\w-]+\.md)(#[\w-]+)?`)
)

// TestLinksLeadSomewhere checks the relative links of every Markdown file, and each
// mention of a page of the manual in any source file or script.
func TestLinksLeadSomewhere(t *testing.T) {
	err := fs.WalkDir(repo, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		isText := slices.Contains([]string{".md", ".go", ".html", ".sh", ".yml", ".yaml"}, path.Ext(name)) || path.Dir(name) == ".ci"
		if !entry.Type().IsRegular() || !isText {
			return nil
		}
		text := readFile(t, name)
		if path.Ext(name) == ".md" {
			for _, link := range markdownLink.FindAllStringSubmatch(markdownCode.ReplaceAllString(text, ""), -1) {
				target := name
				if link[1] != "" {
					target = path.Join(path.Dir(name), link[1])
				}
				checkLink(t, name, target, link[2])
			}
			text = markdownLink.ReplaceAllString(text, "")
		}
		if strings.Contains(text, "docs/") {
			for _, mention := range pageMention.FindAllStringSubmatch(text, -1) {
				checkLink(t, name, mention[1], mention[2])
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func checkLink(t *testing.T, from, target, anchor string) {
	if _, err := fs.Stat(repo, target); err != nil {
		t.Errorf("%s: there is no %s", from, target)
	} else if anchor != "" && !slices.Contains(anchors(readFile(t, target)), anchor) {
		t.Errorf("%s: %s has no heading %s", from, target, anchor)
	}
}

// anchors returns those that GitHub gives to the headings of a page.
func anchors(page string) (list []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		list = append(list, "#"+strings.ReplaceAll(words, " ", "-"))
	}
	return list
}
