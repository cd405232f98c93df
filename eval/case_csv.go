package eval

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/structout/structout/internal/jsonschema/schemadoc"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
)

var (
	caseKeys     = []string{"name", "prompt", "messages", "source", "want", "meta"}
	questionKeys = []string{"prompt", "messages", "source"}
)

// A csvTable turns the rows of a CSV file into the JSON of cases.
type csvTable struct {
	delimiter rune
	padded    bool     // the header has spaces around its cells, so those in rows do not count
	header    []string // "" for a column with no name
	columns   column   // the whole case
}

// csvCases calls add with each row of a CSV file, as JSON.
func csvCases(text string, schema *jsontree.Value, add addCase) error {
	table, text, linesBefore := findHeader(text)
	if table == nil {
		return errors.New(`it is not JSON with one case on each line, a JSON array, or CSV with a header that has "prompt", "messages" or "source"; in CSV, name the column that the model reads "prompt"`)
	}
	if err := table.planColumns(schemadoc.NewIndex(schema)); err != nil {
		return atLine(linesBefore, err)
	}
	rows := csv.NewReader(strings.NewReader(text))
	rows.Comma, rows.FieldsPerRecord = table.delimiter, -1
	rows.TrimLeadingSpace = table.padded && table.delimiter != '\t'
	for {
		row, err := rows.Read()
		if err == io.EOF {
			return nil
		}
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return atLine(linesBefore+bad.StartLine, fmt.Errorf("it is not CSV: %w; put a cell that holds a quote in quotes, and double those in it", bad.Err))
		} else if err != nil {
			return err
		}
		line, _ := rows.FieldPos(0)
		c, err := table.readRow(row)
		if err == nil && c != nil {
			err = add(linesBefore+line, c.JSON())
		}
		if err != nil {
			return atLine(linesBefore+line, err)
		}
	}
}

// findHeader returns a table for the first line that has the column of a question,
// with the text after that line and its number. Titles may stand above it.
func findHeader(text string) (table *csvTable, rest string, number int) {
	const maxTitleLines = 20
	for number = 1; number <= maxTitleLines; number++ {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		for _, delimiter := range ",;\t|" {
			r := csv.NewReader(strings.NewReader(line))
			r.Comma, r.TrimLeadingSpace = delimiter, delimiter != '\t'
			header, err := r.Read()
			if err != nil || len(header) < 2 {
				continue
			}
			table = &csvTable{delimiter: delimiter, padded: strings.Contains(line, string(delimiter)+" ")}
			for _, name := range header {
				table.header = append(table.header, strings.TrimSpace(name))
			}
			if slices.ContainsFunc(table.header, func(name string) bool { return slices.Contains(questionKeys, strings.ToLower(name)) }) {
				return table, text, number
			}
		}
	}
	return nil, "", 0
}

// planColumns gives each column its place in a case.
func (t *csvTable) planColumns(schema *schemadoc.Index) error {
	t.columns = column{cell: noCell}
	fields := schemadoc.NewOutline(schema.Root)
	hasBareFields := false
	var unknown []int
	for cell, name := range t.header {
		path := strings.Split(name, ".")
		switch key := strings.ToLower(path[0]); {
		case name == "":
			continue
		case key == "want" || key == "meta" || (len(path) == 1 && slices.Contains(caseKeys, key)):
			path[0] = key
		case fields.Has(path[0]):
			path, hasBareFields = slices.Insert(path, 0, "want"), true
		default:
			unknown = append(unknown, cell)
			continue
		}
		if err := t.columns.add(path, cell); err != nil {
			return fmt.Errorf("the column %.80q %w", name, err)
		}
	}
	want := t.columns.byKey["want"]
	for _, cell := range unknown {
		name := t.header[cell]
		if mayBeMeantToCount(name, want, fields) || t.columns.add([]string{"meta", name}, cell) != nil {
			return fmt.Errorf("the column %.80q is none of %s, nor a field of the answer: rename it, as to %.80q",
				name, strings.Join(caseKeys, ", "), "meta."+name)
		}
	}
	if want == nil {
		return errors.New(`the header has no "want", and no column for a field, such as "want.city"`)
	}
	for _, c := range t.columns.children {
		if c != want && hasBareFields && fields.Has(c.key) && want.byKey[c.key] == nil {
			return fmt.Errorf("the column %q may be the case's or the answer's: write \"want.\" before each field of the answer", c.key)
		}
		if c.key == "messages" {
			c.kinds = jsontree.Array
		} else if c.key != "meta" || c.cell == noCell {
			c.setKinds(jsontree.String)
		}
	}
	want.setSchemas(schema, []*jsontree.Value{schema.Root})
	if want.kinds != 0 {
		want.kinds |= jsontree.Null // for no answer
	}
	return nil
}

// mayBeMeantToCount reports whether a column with an unknown name may be a mistake,
// and not just a remark: a misspelt key of the case, a part of the question, or a
// field that has no column.
func mayBeMeantToCount(name string, want *column, fields *schemadoc.Outline) bool {
	name = strings.ToLower(name)
	isNear := func(key string) bool { return coerce.WithinEdits(name, key, 1) }
	if want == nil || slices.ContainsFunc(caseKeys, isNear) || slices.Contains([]string{"system", "instructions", "context", "input", "document"}, name) {
		return true
	}
	if want.cell != noCell {
		return false
	}
	var columns coerce.Names
	for _, c := range want.children {
		columns.Add(c.key)
	}
	lacksColumn := func(field jsontree.Member) bool { return len(columns.Candidates(field.Key)) == 0 }
	return fields.Open || slices.ContainsFunc(fields.Schemas(), func(s *jsontree.Value) bool {
		return slices.ContainsFunc(s.Get("properties").AsObject(), lacksColumn)
	})
}

// readRow returns the case in a row, or nil if the row is empty.
func (t *csvTable) readRow(row []string) (*jsontree.Value, error) {
	if strings.TrimSpace(strings.Join(row, "")) == "" {
		return nil, nil
	}
	for i, cell := range row {
		if t.padded {
			row[i] = strings.TrimSpace(cell)
		}
		if (i >= len(t.header) || t.header[i] == "") && strings.TrimSpace(cell) != "" {
			return nil, fmt.Errorf("cell %d has no name in the header; put a cell that holds %q in quotes", i+1, t.delimiter)
		}
	}
	for _, name := range t.header[min(len(row), len(t.header)):] {
		if name != "" {
			return nil, fmt.Errorf("the row ends before the column %.80q", name)
		}
	}
	return t.columns.read(t, row)
}

// jsonIn returns the JSON value that a cell spells, or nil.
func jsonIn(cell string) *jsontree.Value {
	const maxDepth = 10_000
	if end, clean := jsontree.Skip(cell, 0, maxDepth); !clean || end < len(cell) {
		return nil
	}
	return jsontree.Tree(cell)
}
