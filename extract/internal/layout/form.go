package layout

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Key stands for a class of lines. Keys can only be compared, within one document.
type Key uint64

// Form is what a line looks like.
type Form struct {
	// Shape is shared by lines that have words and numbers in the same order, such as
	// the rows of one table, however they are spaced or ruled.
	Shape Key
	// Template is shared by lines that differ only in their numbers, such as page footers.
	Template Key
	// Size is the length of the line without its spacing.
	Size int
	// Fields counts its words and numbers, and Numbers those that have a digit.
	Fields, Numbers int
	// Blank says that the line is empty or a rule.
	Blank bool
	// Prose says that it is running text, whose shape says only whether it has a number.
	Prose bool

	// isRow says that many lines nearby have the same style.
	isRow bool
	// endsRun says that none of those is below it.
	endsRun bool
	// hangs says that it is a long line indented under a row, and so a part of that.
	hangs bool
	// cells counts the runs of text that delimiters or wide spaces set apart.
	cells int
	// columns has a bit for each cell that is filled or, with no delimiters, for
	// each stretch of the line's width that has text.
	columns uint64
	// labels has a bit for each of its words that may mark a heading among rows.
	labels uint64
	// firstWord is zero if the line starts with a number.
	firstWord Key
	// style is shared by lines of one shape that nothing sets apart from each other.
	style Key
	// role is shared by lines that may stand in each other's place, as headings of one level do.
	role Key
}

var seed = maphash.MakeSeed()

func keyOf[T comparable](v T) Key { return Key(maphash.Comparable(seed, v)) }

func isSeparator(r rune) bool { return unicode.IsSpace(r) || r == '|' || r == ';' }

// isText reports whether r is more than a part of a rule. A ditto mark is.
func isText(r rune) bool {
	isDitto, isPictograph := r == '"' || r == '〃', r >= '☀' && unicode.IsSymbol(r)
	return unicode.IsLetter(r) || unicode.IsNumber(r) || isDitto || isPictograph
}

func formOf(text string) (f Form) {
	if !strings.ContainsFunc(text, isText) {
		return Form{Blank: true}
	}
	delimiter := delimiterOf(text)
	var template maphash.Hash
	template.SetSeed(seed)
	var last byte
	var classes []byte
	for field := range fieldsOf(text, delimiter) {
		field = strings.TrimFunc(field, func(r rune) bool { return !isText(r) })
		if field == "" {
			continue
		}
		class, masked := byte('a'), field
		if strings.ContainsFunc(field, unicode.IsDigit) {
			class, masked = '9', "9"
			f.Numbers++
		} else if f.Fields == 0 {
			f.firstWord = keyOf(field)
		}
		if class != last {
			classes = append(classes, class)
		}
		maphash.WriteComparable(&template, masked)
		last = class
		f.Fields++
		f.Size += len(field) + 1
	}
	// Wide rows vary in their later cells, and few other lines have so many numbers.
	const manyNumbers, leadingClasses = 5, 3
	size := bits.Len(uint(f.Numbers))
	if f.Numbers >= manyNumbers {
		classes, size = classes[:min(len(classes), leadingClasses)], manyNumbers
	}
	f.Shape, f.Template = Key(maphash.Bytes(seed, append(classes, byte(size)))), Key(template.Sum64())
	f.cells, f.columns = cellsOf(text, delimiter)
	const minProseFields = 10
	if f.Prose = f.cells == 1 && f.Fields >= minProseFields && 3*f.Numbers < f.Fields; f.Prose {
		f.Shape = keyOf(f.Numbers > 0)
	}
	return f
}

func fieldsOf(text string, delimiter rune) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return r == delimiter || isSeparator(r) })
}

// delimiterOf returns the character between the cells of a line, or else a space.
func delimiterOf(text string) rune {
	for _, delimiter := range "\t|" {
		if strings.ContainsRune(text, delimiter) {
			return delimiter
		}
	}
	for _, delimiter := range ";," {
		for i, r := range text {
			if r != delimiter || i+1 == len(text) {
				continue
			}
			if isInNumber := i > 0 && isDigit(text[i-1]) && isDigit(text[i+1]); text[i+1] != ' ' && !isInNumber {
				return delimiter
			}
		}
	}
	return ' '
}

func cellsOf(text string, delimiter rune) (cells int, columns uint64) {
	if delimiter != ' ' {
		column := 0
		for cell := range strings.SplitSeq(text, string(delimiter)) {
			if strings.ContainsFunc(strings.ReplaceAll(cell, `"`, ""), isText) {
				cells++
				columns |= 1 << min(column, 63)
			}
			column++
		}
		return cells, columns
	}
	const columnWidth = 4
	position, spaces := 0, 2
	for _, r := range text {
		if position++; r == ' ' {
			spaces++
			continue
		}
		if spaces >= 2 {
			cells++
		}
		spaces = 0
		if isText(r) && r != '"' {
			columns |= 1 << min((position-1)/columnWidth, 63)
		}
	}
	return cells, columns
}

func (d *Document) findForms() {
	for i := range d.Lines {
		line := &d.Lines[i]
		line.Form, line.Words = formOf(line.Text), WordsOf(line.Text)
	}
	var filled []*Line
	for i := range d.Lines {
		if line := &d.Lines[i]; !line.Blank {
			line.style = d.styleOf(i)
			filled = append(filled, line)
		}
	}
	const reach = 16
	firstWords := map[Key]int{}
	for i, line := range filled {
		above, below := countStyle(filled[max(i-reach, 0):i], line.style), countStyle(filled[i+1:min(i+reach+1, len(filled))], line.style)
		alike := above + 1 + below
		line.endsRun = below == 0
		// The lines at the top of a page often share a shape that has few numbers.
		if line.isRow = alike >= 8 || (alike >= 5 && line.Numbers >= 2); !line.isRow {
			firstWords[line.firstWord]++
		}
	}
	var row *Line
	for i := range d.Lines {
		line := &d.Lines[i]
		const minHangingFields = 10
		switch {
		case line.Blank:
			row = nil
			continue
		case row != nil && line.firstWord != 0 && indentOf(line.Text) > indentOf(row.Text):
			line.hangs = line.Fields >= minHangingFields && 2*line.Numbers < line.Fields
		case line.isRow && line.Numbers >= 2:
			row = line
		default:
			row = nil
		}
		line.role = line.roleBy(firstWords[line.firstWord] > 1)
	}
}

func countStyle(lines []*Line, style Key) (count int) {
	for _, line := range lines {
		if line.style == style {
			count++
		}
	}
	return count
}

func indentOf(text string) int { return len(text) - len(strings.TrimLeft(text, " \t")) }

// Mark returns the bullet or other sign with which l starts, or 0 if that is a letter or a digit.
func (l *Line) Mark() rune {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(l.Text, " \t|"))
	if unicode.IsLetter(first) || unicode.IsDigit(first) {
		return 0
	}
	return first
}

// IsRow reports whether line i is in a table or a list. The first and the last row may
// differ from the others by the empty line beside them.
func (d *Document) IsRow(i int) bool {
	line := &d.Lines[i]
	return !line.Blank && !line.Prose && slices.ContainsFunc(d.Lines[max(i-1, 0):min(i+2, len(d.Lines))], func(near Line) bool {
		return near.isRow && near.Shape == line.Shape
	})
}

// StartsWithNumber reports whether the first field of l has a digit.
func (l *Line) StartsWithNumber() bool { return l.firstWord == 0 }

// HasLabelOf reports whether l starts with the same word as other, as "Buyer: Ann" and "Buyer: Bob" do.
func (l *Line) HasLabelOf(other *Line) bool {
	return l.firstWord != 0 && l.firstWord == other.firstWord
}

// FillsCellLeftEmptyBy reports whether l has text in a column where other has none, to the left of
// the last text of other.
func (l *Line) FillsCellLeftEmptyBy(other *Line) bool {
	isFuller := l.cells > other.cells || (l.cells == 1 && indentOf(l.Text) < indentOf(other.Text))
	return isFuller && bits.TrailingZeros64(l.columns&^other.columns) < bits.Len64(other.columns)
}

// IsPlainText reports whether l has neither numbers nor cells.
func (l *Line) IsPlainText() bool { return l.Numbers == 0 && l.cells == 1 }

// A setting is all that may set a heading apart from rows of the same shape.
type setting struct {
	shape                                           Key
	level                                           int
	mark                                            rune
	isUpper, hasColon, hasComma, hasCells, indented bool
	emptyAbove, emptyBelow                          bool
}

func (d *Document) settingOf(i int) setting {
	line := &d.Lines[i]
	trimmed := strings.Trim(line.Text, " \t|")
	isEmpty := func(i int) bool { return i < 0 || i == len(d.Lines) || strings.TrimSpace(d.Lines[i].Text) == "" }
	return setting{
		shape:      line.Shape,
		level:      headingLevel(trimmed),
		mark:       line.Mark(),
		isUpper:    line.Numbers == 0 && !strings.ContainsFunc(trimmed, unicode.IsLower),
		hasColon:   strings.HasSuffix(trimmed, ":"),
		hasComma:   line.Fields < 8 && strings.Contains(trimmed, ", "),
		hasCells:   line.cells > 1,
		indented:   line.firstWord != 0 && indentOf(line.Text) > 0,
		emptyAbove: isEmpty(i - 1),
		emptyBelow: isEmpty(i + 1),
	}
}

// styleOf returns the shape of line i and, if it has few numbers, its setting.
func (d *Document) styleOf(i int) Key {
	if line := &d.Lines[i]; line.Numbers >= 2 && line.cells > 1 {
		return line.Shape
	}
	return keyOf(d.settingOf(i))
}

// IsSetAlike reports whether lines i and j have as many cells and numbers, and nothing
// but their words sets them apart. Either may be the last of its paragraph.
func (d *Document) IsSetAlike(i, j int) bool {
	a, b := d.settingOf(i), d.settingOf(j)
	a.emptyBelow = b.emptyBelow
	// The first line of a document has no empty line above it that would set it apart.
	if min(i, j) == 0 {
		a.emptyAbove = b.emptyAbove
	}
	// In a wide row, cells often touch.
	const manyNumbers = 4
	first, second := &d.Lines[i], &d.Lines[j]
	return a == b && first.Numbers == second.Numbers && (first.cells == second.cells || first.Numbers >= manyNumbers)
}

// roleBy returns the role of l. hasLabel says that other lines start with its first word.
func (l *Line) roleBy(hasLabel bool) Key {
	type role struct {
		style, label  Key
		cells, indent int
		isRow         bool
	}
	switch {
	case l.firstWord == 0:
		return keyOf(role{style: l.style, cells: l.cells, isRow: l.isRow})
	case hasLabel && !l.isRow:
		return keyOf(role{style: l.Shape, label: l.firstWord, indent: headingLevel(l.Text)})
	case l.isRow && l.Numbers > 0 && l.cells == 1:
		// Its cells can only be told by the number of its fields.
		return keyOf(role{style: l.style, cells: l.Fields, isRow: true})
	}
	return keyOf(role{style: l.style, cells: l.cells, indent: min(indentOf(l.Text), 8), isRow: l.isRow})
}

// headingLevel returns the level of a Markdown heading, or 0 for any other line.
func headingLevel(text string) int {
	title := strings.TrimLeft(text, "#")
	if level := len(text) - len(title); level <= 6 && strings.HasPrefix(title, " ") && !strings.HasPrefix(title, "  ") {
		return level
	}
	return 0
}
