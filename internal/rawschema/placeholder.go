// Placeholder so that dependants build: delete this file when the package lands.

package rawschema

import (
	"errors"
	"github.com/structout/structout/internal/report"
	"github.com/structout/structout/internal/syntax"
)

type Options struct {
	Documents   map[string]*syntax.Value
	ForbidExtra bool
}
type Schema struct{}

func Compile(doc *syntax.Value, opts Options) (*Schema, error) { return nil, errors.New("stub") }
func (s *Schema) Title() string                                { return "" }
func (s *Schema) Description() string                          { return "" }
func (s *Schema) Document() *syntax.Value                      { return nil }
func (s *Schema) Kinds() syntax.Kind                           { return 0 }
func (s *Schema) Variants() []*Schema                          { return nil }

type Result struct {
	report.Report
	Value   *syntax.Value
	Variant int
}

func (s *Schema) Check(v *syntax.Value, mode report.Mode, maxDepth int) (Result, error) {
	return Result{}, nil
}
func (s *Schema) Settled(v *syntax.Value, open []any, mode report.Mode) []report.Issue { return nil }
func Format(name string) func(string) bool                                             { return nil }
