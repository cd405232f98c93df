package gen

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// importer reads only the packages that decide a constant's value or a type's kind.
// The standard one reads all that a service depends on, and runs cgo.
type importer struct {
	fset     *token.FileSet
	context  build.Context
	packages map[string]*types.Package
}

func newImporter(fset *token.FileSet, dir string) (_ *importer, err error) {
	im := &importer{fset: fset, context: build.Default, packages: map[string]*types.Package{"unsafe": types.Unsafe}}
	im.context.CgoEnabled, im.context.GOROOT = false, goRoot()
	im.context.Dir, err = filepath.Abs(dir)
	return im, err
}

// goRoot returns where the go command keeps the standard library. A binary that was
// built with -trimpath, or on another machine, cannot know that by itself.
var goRoot = sync.OnceValue(func() string {
	out, _ := exec.Command("go", "env", "GOROOT").Output() // without it, the import that needs it fails
	return strings.TrimSpace(string(out))
})

var errNotRead = errors.New("the package is not needed")

// Import returns a package that has been loaded.
func (im *importer) Import(path string) (*types.Package, error) {
	if p := im.packages[path]; p != nil {
		return p, nil
	}
	return nil, errNotRead
}

// check type-checks the declarations of files, and ignores errors.
func (im *importer) check(path string, files []*ast.File, info *types.Info) *types.Package {
	config := types.Config{Importer: im, IgnoreFuncBodies: true, FakeImportC: true, Error: func(error) {}}
	p, _ := config.Check(path, im.fset, files, info)
	return p
}

// loadNeeded loads what the files in dir need.
func (im *importer) loadNeeded(files []*ast.File, dir string) (failure error) {
	for _, file := range files {
		for _, spec := range neededImports(file) {
			path, _ := strconv.Unquote(spec.Path.Value) // it has been parsed
			if err := im.load(path, dir); err != nil && failure == nil {
				failure = fmt.Errorf("%v: %w", im.fset.Position(spec.Pos()), err)
			}
		}
	}
	return failure
}

func (im *importer) load(path, from string) error {
	if _, started := im.packages[path]; started {
		return nil
	}
	im.packages[path] = nil
	// Finding a package runs the go command, which refuses -race in GOFLAGS if cgo is off.
	finder := im.context
	finder.CgoEnabled = true
	found, err := finder.Import(path, from, build.FindOnly)
	if err == nil {
		found, err = im.context.ImportDir(found.Dir, 0)
	}
	if _, empty := errors.AsType[*build.NoGoError](err); err != nil && !empty {
		return err
	}
	var files []*ast.File
	for _, name := range found.GoFiles {
		file, err := parser.ParseFile(im.fset, filepath.Join(found.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	if files != nil {
		_ = im.loadNeeded(files, found.Dir) // if that matters, a constant has no value, which is reported
		im.packages[path] = im.check(path, files, nil)
	}
	return nil
}

// neededImports returns the imports of file that a constant refers to, or that a type
// is defined in terms of.
func neededImports(file *ast.File) (needed []*ast.ImportSpec) {
	names := []string{"."}
	for _, decl := range file.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok && (decl.Tok == token.CONST || decl.Tok == token.TYPE) {
			ast.Inspect(decl, func(n ast.Node) bool {
				switch n := n.(type) {
				case *ast.SelectorExpr:
					if name, ok := n.X.(*ast.Ident); ok && !slices.Contains(names, name.Name) {
						names = append(names, name.Name)
					}
				case *ast.FieldList, *ast.ArrayType, *ast.MapType, *ast.ChanType, *ast.StarExpr:
					return false
				}
				return true
			})
		}
	}
	for _, name := range names {
		var likely, unnamed []*ast.ImportSpec
		for _, spec := range file.Imports {
			switch {
			case spec.Name != nil && spec.Name.Name == name, spec.Name == nil && strings.HasSuffix("/"+spec.Path.Value[1:], "/"+name+`"`):
				likely = append(likely, spec)
			case spec.Name == nil && name != ".":
				unnamed = append(unnamed, spec)
			}
		}
		if likely == nil { // a package need not be named as its path ends
			likely = unnamed
		}
		needed = append(needed, likely...)
	}
	return needed
}
