package extract

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/structout/structout"
	"github.com/structout/structout/extract/internal/layout"
	"github.com/structout/structout/internal/reply"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/quoting"
)

// An itemType is the binding of an item, without its type parameter.
type itemType struct {
	contract *reply.Contract
	check    checkFunc
}

// A checkFunc reads the JSON of one item. Its error is the program's fault, not the item's.
type checkFunc func(ctx context.Context, json string) (verdict, error)

type verdict struct {
	value     any
	rejection error
	// checkAgain is the check for the answer to the rejection. It knows the doubts that were asked about.
	checkAgain checkFunc
}

// An entry is one item as the model gave it.
type entry struct {
	verdict
	json string
	// content is that of json. It is nil until it is needed, and again once the item is settled.
	content *content
	// request is the latest that gave the item.
	request *request
	// label is the line number that the model gave, or noLabel.
	label int
	// claimed is the line that has that label, and line the one where the item
	// starts. Each is noLine if the request showed none.
	claimed, line int
	// end is the last line that the item may reach.
	end int
	// quotesOtherItem says that it has a quote from the lines of another item.
	quotesOtherItem bool
}

const (
	noLabel = math.MinInt32
	noLine  = -1
)

var errNoValue = errors.New(`an item must have all its fields inside "value", beside "line"`)

// parseEntry reads an element of "items", which is valid JSON.
func (t *itemType) parseEntry(json string) *entry {
	e := &entry{label: noLabel, claimed: noLine, line: noLine}
	tree := jsontree.Tree(json)
	for _, m := range tree.Members {
		switch key := strings.ToLower(m.Key); {
		case key == "line":
			if label, err := strconv.ParseInt(strings.TrimSuffix(strings.TrimSpace(m.Value.Text), ".0"), 10, 32); err == nil {
				e.label = int(label)
			}
		case key == "value":
			e.json, e.content = m.Value.Raw, contentOf(m.Value)
		case t.contract.Outline().Has(m.Key) && !m.Value.Is(jsontree.Null):
			e.rejection = errNoValue
		}
	}
	if e.json == "" || e.rejection != nil {
		e.json, e.content, e.rejection = tree.Raw, nil, errNoValue
	}
	return e
}

// isBreak reports whether e is the mark at the end of a reply that broke off.
func (e *entry) isBreak() bool { return e.label == noLabel && e.json == "{}" }

// A field is a member of an item or, with no name, an item that is no object.
type field struct{ name, json string }

// A content is what an item holds.
type content struct {
	fields []field
	words  layout.Words
}

func contentOf(item *jsontree.Value) *content {
	c := &content{words: wordsIn(item), fields: make([]field, 0, len(item.Members))}
	for _, m := range item.Members {
		c.fields = append(c.fields, field{m.Key, m.Value.Raw})
	}
	if len(c.fields) == 0 {
		c.fields = []field{{json: item.Raw}}
	}
	return c
}

// wordsIn returns the words of the strings and numbers in v.
func wordsIn(v *jsontree.Value) layout.Words {
	return layout.WordsOf(appendTexts(make([]string, 0, 32), v)...)
}

func appendTexts(texts []string, v *jsontree.Value) []string {
	if v.Is(jsontree.String | jsontree.Number) {
		return append(texts, v.Text)
	}
	for _, item := range v.Items {
		texts = appendTexts(texts, item)
	}
	for _, m := range v.Members {
		texts = appendTexts(texts, m.Value)
	}
	return texts
}

func (f field) words() layout.Words {
	if f.json == "" {
		return nil
	}
	return wordsIn(jsontree.Tree(f.json))
}

func (e *entry) load() *content {
	if e.content == nil {
		e.content = contentOf(jsontree.Tree(e.json))
	}
	return e.content
}

func (e *entry) words() layout.Words { return e.load().words }
func (e *entry) fields() []field     { return e.load().fields }

// field returns the field of that name, or the zero field.
func (e *entry) field(name string) field {
	for _, f := range e.fields() {
		if f.name == name {
			return f
		}
	}
	return field{}
}

// check gives e its verdict. earlier is the entry that it answers for, or nil.
func (p *placer) check(ctx context.Context, e, earlier *entry) (err error) {
	if e.rejection != nil {
		return nil
	}
	check := p.items.check
	if earlier != nil && earlier.checkAgain != nil {
		check = earlier.checkAgain
	}
	if p.items.contract.HasContextMethods() {
		ctx = quoting.WithFocus(ctx, p.focusOn(e, earlier))
	}
	if e.verdict, err = check(ctx, e.json); err != nil {
		return fmt.Errorf("extract: the item at line %d: %w", p.doc.Lines[e.line].Number, err)
	}
	if invalid, ok := errors.AsType[*structout.ValidationError](e.rejection); ok {
		e.rejection = invalid
	}
	return nil
}
