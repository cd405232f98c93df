package docs_test

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const modulePath = "github.com/structout/structout"

// impliedImports are the packages that a block with no package clause may use without
// importing them. Those that start with a dot are this module's.
var impliedImports = strings.Fields(`bytes context encoding/json errors fmt io iter log log/slog net/http os slices strconv strings sync testing time
	. ./batch ./chat ./cite ./eval ./extract ./fake ./middleware ./retry ./schema ./strategies ./structouttest`)

// A block is a Go block of a page, made into a file. On the page it has one of three forms:
//
//   - A whole program, with a package clause. It starts a new package, unless its first
//     line names a file, as in "// main_test.go". A page's first block is a whole program.
//   - A short program: declarations with no package clause, which join the package above.
//     It needs no import for impliedImports, or for what the page has imported before.
//   - Statements, after any declarations. They may use ctx, model, messages, reply and
//     t, and return an error. They are never run.
//
// A text block is what the Go block before it prints, if they are adjacent or the one
// paragraph between them has the word "prints". See outputPattern.
type block struct {
	place   string // the page and the line
	pkg     string // the name of its package
	id      string // unique, and an exported identifier
	source  string // the file, without its package clause; func main is named id
	imports []string
	test    string // its test function, if any
	output  string // empty if the page shows none
}

var (
	fence         = regexp.MustCompile("(?ms)^```(\\w*) ?([\\w.-]*)\n(.*?)^```$|^````(\\w*)()\n(.*?)^````$")
	packageClause = regexp.MustCompile(`(?m)^package \w+$`)
	fileComment   = regexp.MustCompile(`\A// \w+\.go\n`)
	testFunc      = regexp.MustCompile(`(?m)^func (Test\w*)\(`)
	declaration   = regexp.MustCompile(`^(import|type|func|const|var) |^[\s)}/]|^$`)
)

// readBlocks returns the Go blocks of a page, and its data files: the blocks that have
// a file's name after their language.
func readBlocks(t *testing.T, name, page string) (blocks []*block, files map[string]string) {
	files = map[string]string{}
	known := map[string]string{}
	for _, importPath := range impliedImports {
		if importPath[0] == '.' {
			importPath = modulePath + importPath[1:]
		}
		known[packageName(importPath)] = importPath
	}
	pkg, endOfGo := "", -1
	for _, at := range fence.FindAllStringSubmatchIndex(page, -1) {
		if at[2] < 0 { // a fence of four backquotes, around a text that has three
			at = slices.Delete(at, 2, 8)
		}
		language, file, text := page[at[2]:at[3]], page[at[4]:at[5]], page[at[6]:at[7]]
		switch {
		case file != "":
			files[file] = text
		case language == "text" && endOfGo >= 0 && introducesOutput(page[endOfGo:at[0]]):
			blocks[len(blocks)-1].output = text
		case language == "go":
			line := strings.Count(page[:at[6]], "\n") + 1
			b := &block{place: fmt.Sprintf("%s:%d", name, line), id: fmt.Sprintf("Line%d", line)}
			if packageClause.MatchString(text) && (pkg == "" || !fileComment.MatchString(text)) {
				pkg = strings.NewReplacer("-", "", ".md", "").Replace(path.Base(name)) + b.id
			}
			if pkg == "" {
				t.Errorf("%s: the first Go block of a page must be a whole program", b.place)
				return nil, nil
			}
			b.pkg = pkg
			if err := b.setSource(text, known); err != nil {
				t.Fatalf("%s: %v", b.place, err)
			}
			blocks, endOfGo = append(blocks, b), at[1]
		}
	}
	return blocks, files
}

func introducesOutput(between string) bool {
	between = strings.TrimSpace(between)
	return between == "" || (strings.Contains(between, "prints") && !strings.Contains(between, "\n\n"))
}

// setSource makes a file of text, and adds its imports to known, by package name.
func (b *block) setSource(text string, known map[string]string) error {
	whole := packageClause.MatchString(text)
	lines := strings.SplitAfter(packageClause.ReplaceAllString(text, ""), "\n")
	split := slices.IndexFunc(lines, func(line string) bool { return !declaration.MatchString(line) })
	if whole || split < 0 || strings.Contains(text, "func main()") {
		split = len(lines)
		if formatted, err := format.Source([]byte(text)); err != nil {
			return err
		} else if string(formatted) != text {
			return fmt.Errorf("gofmt would write:\n%s", formatted)
		}
	}
	statements, err := wrapStatements(strings.Join(lines[split:], ""))
	if err != nil {
		return err
	}
	b.source = strings.Replace(strings.Join(lines[:split], ""), "func main()", "func "+b.id+"()", 1) + statements
	if match := testFunc.FindStringSubmatch(text); match != nil {
		b.test = match[1]
	}

	file, err := parser.ParseFile(token.NewFileSet(), "", "package p;"+b.source, 0)
	if err != nil {
		return err
	}
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		name := packageName(importPath)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		known[name] = importPath
		b.imports = append(b.imports, importPath)
	}
	if whole {
		return nil
	}
	for _, name := range file.Unresolved {
		if importPath, ok := known[name.Name]; ok && !slices.Contains(b.imports, importPath) {
			b.imports = append(b.imports, importPath)
			b.source = fmt.Sprintf("import %s %q; %s", name.Name, importPath, b.source)
		}
	}
	return nil
}

// wrapStatements returns a function that holds statements and uses each of their variables.
func wrapStatements(statements string) (string, error) {
	if statements == "" {
		return "", nil
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() {"+statements+"}", 0)
	if err != nil {
		return "", err
	}
	for _, statement := range file.Decls[0].(*ast.FuncDecl).Body.List {
		if assign, ok := statement.(*ast.AssignStmt); ok && assign.Tok == token.DEFINE {
			for _, name := range assign.Lhs {
				if name := name.(*ast.Ident).Name; name != "_" {
					statements += "_ = " + name + "\n"
				}
			}
		}
	}
	const signature = "func _(ctx context.Context, model chat.Model, messages []chat.Message, reply string, t *testing.T) error"
	return signature + " {{" + statements + "}; return nil }\n", nil
}

func packageName(importPath string) string {
	name := path.Base(regexp.MustCompile(`/v\d+$`).ReplaceAllString(importPath, ""))
	return strings.TrimSuffix(strings.TrimSuffix(name, "-go"), "-sdk")
}
