// Placeholder so that dependants build: delete this file when the package lands.

package dialect

import (
	"github.com/structout/structout/internal/report"
	"github.com/structout/structout/internal/syntax"
	"github.com/structout/structout/schema"
)

type Form struct{}
type Undoer struct{}
type Adapted struct {
	Schema *syntax.Value
	Losses []schema.Loss
	Form   *Form
}

func Adapt(doc *syntax.Value, d schema.Dialect) (Adapted, error) { return Adapted{Schema: doc}, nil }
func Choice(names []string, docs []*syntax.Value) *syntax.Value  { return nil }
func Distinct(docs []*syntax.Value) bool                         { return true }
func LegalName(name string) string                               { return name }

type Undone struct {
	report.Report
	JSON string
}

func (f *Form) Undo(text string, maxDepth int) Undone    { return Undone{} }
func (f *Form) Places(text string) func(loc []any) []any { return nil }
func (f *Form) Kinds() syntax.Kind                       { return 0 }
func (f *Form) Stream(maxDepth int) *Undoer              { return nil }
func (u *Undoer) Advance(text string) string             { return text }
