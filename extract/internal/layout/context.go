package layout

import (
	"iter"
	"slices"
)

// This file finds the lines that a piece needs. It cannot know which lines are
// headings, so it takes the nearest line of every role: the nearest heading of each
// level is among them, and so is the nearest table header. Of the rows it also takes
// each that fills a column which the nearer ones leave empty.

const (
	checkpointLines = 256
	maxHeadings     = 48
	maxRowRoles     = 6
	// maxHeadingSize is the size from which a line with one cell is prose.
	maxHeadingSize = 110
)

// findLabels finds the words that may mark the headings which look just like their rows,
// as "Truck" does in "Truck 12" among "Ohio 134". The first lines of that shape are then
// headings too, so a label is a word of theirs that comes again, in few lines
// and always above another of the shape.
func (d *Document) findLabels() {
	const firstLines, maxNumbers, maxFields, linesPerLabel, maxLabels = 3, 2, 6, 4, 64
	type key struct{ shape, word Key }
	var candidates []key
	shapes, uses := map[Key]int{}, map[key][]int{}
	for i := range d.Lines {
		line := &d.Lines[i]
		if line.Blank || line.Numbers > maxNumbers || line.Fields > maxFields {
			continue
		}
		shapes[line.Shape]++
		isFirst := shapes[line.Shape] <= firstLines && len(candidates)+len(line.Words) <= maxLabels
		for _, word := range line.Words {
			k := key{line.Shape, word.Key}
			if uses[k] == nil && isFirst && !word.IsNumber {
				candidates = append(candidates, k)
			} else if uses[k] == nil {
				continue
			}
			uses[k] = append(uses[k], i)
		}
	}
	for bit, k := range candidates {
		lines := uses[k]
		if len(lines) > 1 && len(lines)*linesPerLabel <= shapes[k.shape] && !slices.ContainsFunc(lines, d.endsShape) {
			for _, i := range lines {
				d.Lines[i].labels |= 1 << bit
			}
		}
	}
}

// endsShape reports whether neither of the two lines below line i has its shape.
func (d *Document) endsShape(i int) bool {
	below := i
	for range 2 {
		if below = d.Next(below, 1); below < 0 || d.Lines[below].Shape == d.Lines[i].Shape {
			return below < 0
		}
	}
	return true
}

func (d *Document) findLandmarks() {
	d.checkpoints = [][]int{nil}
	for end := checkpointLines; end < len(d.Lines); end += checkpointLines {
		d.checkpoints = append(d.checkpoints, d.landmarks(end))
	}
}

// upwards yields the lines above line end, as far as they can be landmarks.
func (d *Document) upwards(end int) iter.Seq[int] {
	return func(yield func(int) bool) {
		checkpoint := max(end-1, 0) / checkpointLines
		for i := end - 1; i >= checkpoint*checkpointLines; i-- {
			if !d.Lines[i].Blank && !yield(i) {
				return
			}
		}
		slices.Values(d.checkpoints[checkpoint])(yield)
	}
}

// landmarks returns the lines above line end that may bear on it, nearest first.
func (d *Document) landmarks(end int) (found []int) {
	roles, templates := map[Key]int{}, map[Key]bool{}
	var columns, labels uint64
	headings, rowRoles, level := 0, 0, 7
	for i := range d.upwards(end) {
		line := &d.Lines[i]
		var keep bool
		switch own := headingLevel(line.Text); {
		case own > 0 && own < level:
			keep, level = true, own
		case line.hangs:
		case line.isRow && own == 0:
			// A heading may pass for a row where the groups before its own were short.
			isNewRole := roles[line.role] == 0 && (rowRoles < maxRowRoles || (line.endsRun && rowRoles < 2*maxRowRoles))
			if isNewRole {
				rowRoles++
			}
			keep = isNewRole || line.columns&^columns != 0 || line.labels&^labels != 0
			columns |= line.columns
			labels |= line.labels
		case headings < maxHeadings && (line.cells > 1 || line.Size < maxHeadingSize):
			// A line of the same role may be a header's second line, or a footer.
			keep = roles[line.role] == 0 || (roles[line.role] == 1 && !templates[line.Template])
			if keep {
				headings++
			}
		}
		if keep {
			found = append(found, i)
			roles[line.role]++
			templates[line.Template] = true
		}
	}
	return found
}

// Above returns the lines that are needed to understand those from line first on:
// headings, table headers, rows with a cell that is printed only when it changes,
// and the line just above. Headings take about headingRoom bytes, and rows rowRoom.
func (d *Document) Above(first, headingRoom, rowRoom int) (lines []int) {
	previous := d.Next(first, -1)
	if previous >= 0 {
		lines = append(lines, previous)
	}
	// Once a line has no room, none of its sort above it is taken, since that one
	// might be read as the heading which it is not.
	var columns uint64
	level, labelRoom := 7, rowRoom/2
	for _, i := range d.landmarks(first) {
		line := &d.Lines[i]
		var keep bool
		switch own := headingLevel(line.Text); {
		case own > 0 && own < level:
			keep, level = true, own
		case line.isRow:
			startsFurtherLeft := line.columns&(columns&-columns-1) != 0
			keep = rowRoom > 0 || startsFurtherLeft || (line.endsRun && headingRoom > 0)
			if line.labels != 0 && labelRoom >= len(line.Text) {
				keep = true
				labelRoom -= len(line.Text)
			} else {
				rowRoom -= len(line.Text)
			}
			columns |= line.columns
		default:
			keep = headingRoom > 0
			headingRoom -= len(line.Text)
		}
		if keep && i != previous {
			lines = append(lines, i)
		}
	}
	return lines
}

// Below returns the end of the lines that an item is likely to reach which starts
// before line end. They take at most about maxBytes.
func (d *Document) Below(end, maxBytes int) int {
	const (
		linesAfterRow  = 3
		linesAfterItem = 10
		minBytes       = 250
	)
	wanted := linesAfterItem
	if last := d.Next(end, -1); last >= 0 && d.isInTable(last) {
		wanted = linesAfterRow
	}
	// Where a line is like one a little above it, the next item has begun.
	lastLike, repeats := map[Key]int{}, false
	size, filled := 0, 0
	for ; end < len(d.Lines) && size < maxBytes; end++ {
		line := &d.Lines[end]
		isInList := line.isRow && !line.Prose && line.style == d.Lines[end-1].style
		mayEndItem := repeats || line.Blank || isInList || d.isInTable(end)
		isEnough := filled >= wanted && mayEndItem
		if size >= minBytes && (isEnough || (repeats && size >= maxBytes/4)) {
			break
		}
		if size++; line.Blank {
			continue
		}
		size += len(line.Text)
		filled++
		like := line.Template
		if line.Numbers >= 3 {
			like = line.Shape
		}
		repeats = repeats || (lastLike[like] > 0 && lastLike[like] < filled-1)
		lastLike[like] = filled
	}
	return end
}

// isInTable reports whether line i and those next to it are rows of one line each.
func (d *Document) isInTable(i int) bool {
	line := &d.Lines[i]
	for _, n := range [...]int{d.Next(i, -1), i, d.Next(i, 1)} {
		if n < 0 {
			return false
		}
		row := &d.Lines[n]
		hasCells := row.Numbers >= 2 || (row.cells >= 3 && row.Shape == line.Shape)
		if !row.isRow || !hasCells || (row.firstWord == 0) != (line.firstWord == 0) {
			return false
		}
	}
	return true
}

// Beyond returns the end of the lines from line end on that take about size bytes.
func (d *Document) Beyond(end, size int) int {
	for ; end < len(d.Lines) && size > 0; end++ {
		size -= len(d.Lines[end].Text) + 1
	}
	return end
}

// Start returns the first lines of the document that are not blank, up to its first row.
func (d *Document) Start() (lines []int) {
	room := 600
	for i := d.Next(-1, 1); i >= 0; i = d.Next(i, 1) {
		line := &d.Lines[i]
		if room -= len(line.Text); room < 0 || (line.isRow && lines != nil) {
			break
		}
		lines = append(lines, i)
	}
	return lines
}

// Break returns the best line from first to last with which to start a piece. It
// keeps blank lines with the text below them, and an item's lines together.
func (d *Document) Break(first, last int) int {
	best, bestScore := last, 0
	for i := last; i >= max(first, 1); i-- {
		next := d.Next(i-1, 1)
		if d.Lines[i-1].Blank || next < 0 {
			continue
		}
		score := 1
		switch line := &d.Lines[next]; {
		case headingLevel(line.Text) > 0:
			score = 4
		case d.Lines[i].Blank:
			score = 3
		case line.Numbers > d.Lines[i-1].Numbers || d.isInTable(next):
			score = 2
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}
