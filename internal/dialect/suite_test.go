package dialect

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/structout/structout/internal/syntax"
)

// The JSON Schema Test Suite has every keyword in its oddest uses.
func TestSuiteSchemas(t *testing.T) {
	files, _ := filepath.Glob("../../../shared/json-schema-suite/draft2020-12/*.json")
	if len(files) == 0 {
		t.Skip("shared data absent: the JSON Schema Test Suite")
	}
	tried, refused := 0, 0
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, group := range syntax.Tree(string(data)).Items {
			for _, d := range append(dialects, plain) {
				tried++
				if _, err := tryAdapt(t, group.Get("schema"), d); err != nil {
					refused++
					t.Logf("%s, %s: %s: %v", d, filepath.Base(file), group.Get("description").Text, err)
				}
			}
		}
	}
	if refused*100 > tried*5 {
		t.Errorf("%d of %d were refused", refused, tried)
	}
}
