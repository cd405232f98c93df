package gen_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/structout/structout"
	"github.com/structout/structout/cmd/structout/internal/gen"
	"github.com/structout/structout/cmd/structout/internal/gen/testdata/shop"
)

func TestSampleIsUpToDate(t *testing.T) {
	want, err := os.ReadFile("testdata/shop/" + gen.FileName)
	if err != nil {
		t.Fatal(err)
	}
	got, err := gen.Generate("testdata/shop", nil)
	if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), string(got.Source)); diff != "" || err != nil {
		t.Errorf("%v: run go generate in testdata/shop (-old +new):\n%s", err, diff)
	}
}

type property struct {
	Description string
	Enum        []any
	Properties  map[string]property
	AnyOf       []property
}

func wantSchema[T any](t *testing.T, want property) {
	t.Helper()
	b, err := structout.Bind[T]()
	if err != nil {
		t.Fatal(err)
	}
	var got property
	if err := json.Unmarshal([]byte(b.Schema().String()), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestGeneratedMethodsGiveTheSchema(t *testing.T) {
	wantSchema[shop.Order](t, property{Description: "Order is what a customer asked for, by Line.", Properties: map[string]property{
		"id":    {Description: "ID is 100% \"as printed\": C:\\new, `raw`, '' or */ <b>, größer."},
		"note":  {Description: "what the customer wrote"},
		"memo":  {Description: "For the packer."},
		"trace": {}, "access": {}, "wait": {},
		"X": {Description: "on the shelf"}, "Y": {Description: "on the shelf"},
		"status": {
			Description: "Status is how far an order has come.\nopen: Not yet paid.\npaid: Paid means that the money is here.",
			Enum:        []any{"open", "paid", "lost"},
		},
		"rush":  {Description: "1: Low\n2: High: within a day", Enum: []any{1.0, 2.0}},
		"lines": {Description: "Page is a part of a list.", Properties: map[string]property{"items": {Description: "Items are either:\n  - new\n  - used"}}},
		"audit": {Description: "Audit says who wrote it. Audit has its own method.", AnyOf: []property{
			{Properties: map[string]property{"by": {Description: "Written by the user."}}}, {},
		}},
	}})
	if got, err := structout.Parse[shop.Status](`"banana"`); err == nil {
		t.Errorf("got %q", got)
	}
}

func TestEmbeddingLendsNoDescription(t *testing.T) {
	name, size := property{Description: "Name is the maker's."}, property{Description: "Size is in litres."}
	wantSchema[shop.Line](t, property{Properties: map[string]property{"item_name": name, "item_code": {}, "size": size, "name": {}}})
	wantSchema[shop.Gift](t, property{Properties: map[string]property{
		"item_name": name, "item_code": {}, "size": size, "code": {Description: "Code is the voucher's."},
	}})
	type Buyer struct {
		Name string `json:"buyer"`
	}
	wantSchema[struct {
		*shop.Item
		Buyer
	}](t, property{Properties: map[string]property{"item_name": name, "item_code": {}, "size": size, "buyer": {}}})
}

type files map[string]string

// generate runs on a module of the files. A Go file with no package clause is of package p.
func generate(t *testing.T, given files, types ...string) (source, notes string, err error) {
	t.Helper()
	result, err := gen.Generate(module(t, given), types)
	return string(result.Source), strings.Join(result.Warnings, "\n"), err
}

// module writes the files, and returns their directory.
func module(t *testing.T, given files) string {
	t.Helper()
	t.Setenv("GOWORK", "off")
	t.Setenv("GOPROXY", "off")
	dir := t.TempDir()
	given["go.mod"] = "module example.com/p\n\ngo 1.26\n"
	for name, text := range given {
		if name != "go.mod" && !strings.Contains(text, "package ") {
			text = "package p\n" + text
		}
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// found joins the first group of each match.
func found(pattern, text string) string {
	var all []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return strings.Join(all, " ")
}

func TestWhichConstantsMakeAnEnum(t *testing.T) {
	t.Setenv("GOFLAGS", "-race") // it needs cgo, which the importer leaves off
	for _, c := range []struct{ source, values, note string }{
		{"type kind int; const (a kind = iota; b; numKinds)", "a b", ""},
		{"type E int; const (A E = iota*10 - 1; B; Other E = 99; end)", "A B Other", ""},
		{"type E int; const (A E = 2; B E = 1; Same E = 2)", "A B", ""},
		{"type E int; const (A, B E = iota, iota + 10; C, _)", "A B C", ""},
		{"type E int; const (low E = iota; high; Default = low)", "low high", ""},
		{"type E int; const (A E = iota; B; ECount); var names [ECount]string", "A B", ""},
		{"type E int; const (Sum E = iota; ECount)", "Sum ECount", "ECount counts as a value"},
		{"type E int; const (Sum E = iota; NumGoroutines; Other)", "Sum NumGoroutines Other", "NumGoroutines counts"},
		{"type Metric int; const (Revenue Metric = iota; NumEmployees)", "Revenue NumEmployees", "NumEmployees counts"},
		{"type AzureService int; const (Vault AzureService = iota; AzureSentinel)", "Vault AzureSentinel", "AzureSentinel counts"},
		{"type Color int; const (Red Color = iota; Blue; ColorSentinel; NumColors)", "Red Blue", ""},
		{"type TaskPriority int; const (Low TaskPriority = iota; High; NumPriorities)", "Low High", ""},
		{"type E string; type F = E; const (A F = `a`; B E = A + `b`); func _() { const C E = `c` }", "A B", ""},
		{"type E string\nconst (\nA E = `a`\nB E = `b`\nLimit = 3\n\nKey = `k`\n)", "A B", ""},
		{"import `example.com/p/go-codes`; type E codes.Code; const (A E = E(codes.A); B = A + codes.One; C = E(codes.A))", "A B", ""},
		{"//structout:enum\ntype E int; const (OK E = 200; Gone E = 410)", "OK Gone", ""},
		{"type E string // structout:enum\nconst A E = `a`", "A", ""},
		{"//structout:open\ntype E string; const (A E = `a`; B E = `b`)", "", ""},
		{"type E int; const (HTTP E = 80; HTTPS E = 443)", "", "gaps"},
		{"type E int; const (A E = 1; B E = 2; C E = 4)", "", "gaps"},
		{"type E int; const (None E = 0; A E = 1 << (iota - 1); B)", "", "bit flags"},
		{"import t `time`; type E t.Duration; const (A = E(iota * t.Minute); B)", "", "durations"},
		{"type E string; const Anonymous E = `nobody`", "", "only one constant"},
		{"type E string; const (DefaultRegion E = `eu`; DefaultBackup E = `us`)", "", "defaults and limits"},
		{"type E int; const (MinScore E = 0; MaxScore E = 1)", "", "defaults and limits"},
		{"type E float64; const (A E = iota; B)", "", "only a string or integer"},
		{"type E string; const (A E = `a`; B E = `b`; C = `c`)", "", "C stands among its constants"},
		{"type E string; const (A E = `a`; B E = `b`; C E = missing)", "", "the value of C"},
		{"type E string; const (A E = `a`; B E = `b`); func (E) Values() []string", "", "does not return []E"},
	} {
		source, notes, err := generate(t, files{"a.go": c.source, "go-codes/c.go": "package codes; type Code int; const (A Code = 4; One = 1)"})
		if got := found(`\t\t(\w+),\n`, source); got != c.values || err != nil || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s:\ngot [%s], %q, %v\nwant [%s], %q", c.source, got, notes, err, c.values, c.note)
		}
	}
}

func TestEnumsAndLeftOutConstantsAreReported(t *testing.T) {
	const source = "type Color int\nconst (\nRed Color = iota\nBlue\ngrey\nOld //structout:skip\nNumColors\n)\nconst Navy = Blue\n"
	result, err := gen.Generate(module(t, files{"a.go": source}), nil)
	want := []string{
		"a.go:2: Color is an enum of Red, Blue; mark it //structout:open if it has other values",
		"a.go:6: grey is left out of Color: it is unexported; export it if it is a value",
		"a.go:7: Old is left out of Color: it is marked //structout:skip",
		"a.go:8: NumColors is left out of Color: it seems to count or end the others; write Values yourself if it is a value",
		"a.go:10: Navy is left out of Color: it has the value of Blue",
	}
	for i, line := range result.Enums {
		result.Enums[i] = line[strings.Index(line, "a.go"):]
	}
	if diff := cmp.Diff(want, result.Enums); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestWhichMethodsAreWritten(t *testing.T) {
	const enum = "// E is.\ntype E string\nconst (\nA E = `a` // first\nB E = `b`\n)\n"
	const all = "GetTypeDocString Values Description"
	for name, c := range map[string]struct {
		files         files
		methods, note string
	}{
		"the user's":        {files{"b.go": "func (*E) Values() []E"}, "GetTypeDocString Description", ""},
		"in a test":         {files{"a_test.go": "func (E) Description() string; const T E = `t`\n// X is.\ntype X int"}, "GetTypeDocString Values", ""},
		"behind a tag":      {files{"b.go": "//go:build extra\n\npackage p\nfunc (E) GetTypeDocString() string"}, "Values Description", ""},
		"a system's value":  {files{"a_plan9.go": "const C E = `c`"}, "GetTypeDocString", "C is not in every build"},
		"a system's values": {files{"a_plan9.go": "const C E = `c`; func (E) Values() []E"}, "GetTypeDocString Description", ""},
		"a system's type":   {files{"a_linux.go": "// X is.\ntype X int", "a_windows.go": "// X is.\ntype X int"}, all, "X is left out"},
		"other packages":    {files{"b.go": "//go:build ignore\n\npackage main\n{{", "b_test.go": "package p_test\nfunc (E) Values()", "_c.go": "{"}, all, ""},
		"earlier output":    {files{gen.FileName: "func (E) Values() []Gone\n<<<<<<<"}, all, ""},
		"no data":           {files{"b.go": "type (\nI interface{} // i\nP *E // p\nF func() // f\nAlias = E // a\nS struct{ n int } // s\n_ int // b\n)"}, all, ""},
		"an unnamed struct": {files{"b.go": "type S struct{ In []struct{\nN int // n\n} }"}, all, "inside S.In"},
	} {
		c.files["a.go"] = enum
		source, notes, err := generate(t, c.files)
		if got := found(`(?m)^func \(.*?\) (\w+)`, source); got != c.methods || err != nil || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: got [%s], %q, %v; want [%s], %q", name, got, notes, err, c.methods, c.note)
		}
	}
}

func TestNamedTypesBringWhatTheyHold(t *testing.T) {
	source, _, err := generate(t, files{"a.go": `import "example.com/absent"
		type (
			A struct{ B map[string][]*B; C absent.Optional[C]; D absent.D; e E; F F ` + "`json:\"-\"`" + ` } // a
			B struct{ Next *A } // b
			C int // c
			D int // d
			E int // e
			F int // f
		)`}, "A")
	if got := found(`return "(\w)"`, source); got != "a b c" || err != nil {
		t.Errorf("got [%s], %v", got, err)
	}
}

func TestWindowsFilesGiveTheSameOutput(t *testing.T) {
	const text = "package p\n\n/* S is\non two lines. */\ntype S struct {\n\tN int // counts\n}\n"
	want, _, _ := generate(t, files{"a.go": text})
	got, _, err := generate(t, files{"a.go": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")})
	if got != want || err != nil || !strings.Contains(got, `"S is on two lines."`) {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for want, given := range map[string]files{
		"a.go:2:":                         {"a.go": "type {"},
		"no Go file":                      {"a_test.go": ""},
		"two packages, p and q":           {"a.go": "", "b.go": "package q"},
		"a.go:2: //structout:enums means": {"a.go": "//structout:enums\ntype E int"},
		"E cannot be an enum: it has no":  {"a.go": "//structout:enum\ntype E int"},
		"example.com/absent":              {"a.go": `import "example.com/absent"; type E absent.E`},
		`no type "E"`:                     {"a.go": ""},
	} {
		if _, _, err := generate(t, given, "E"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
