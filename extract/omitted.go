package extract

import (
	"errors"
	"math"
	"slices"

	"github.com/structout/structout/extract/internal/layout"
)

// This file decides what becomes of a line for which the model gives no item, or too
// few, however often it is asked. The model's word is taken wherever the document offers
// a reason for it: the line may be a total or a heading, or the task may want only some
// rows. Where it offers none, the line is a gap.

var (
	errOmitted    = errors.New("this line is like the rows around it, and the model gave no item for it")
	errTooFew     = errors.New("the model gave fewer items for this line than it seems to have")
	errNeverWhole = errors.New("the model gave different items for this line, and never all of them in one reply")
)

// rowsPerOmission is the number of rows among which one without an item is an
// exception. Where there are more, the task is taken to want only some rows.
const rowsPerOmission = 10

// markOmittedRows gives up the lines that are rows by all evidence, and have no item.
// It needs the census of the whole document.
func (r *reading) markOmittedRows() {
	tables := map[layout.Key][]int{}
	for i := range r.settled {
		line, s := &r.doc.Lines[i], &r.lines[i]
		if r.hasItems(i) || (s.passes > 0 && s.err == nil && !r.isOtherKind(i) && !r.isPartOfNeighbour(i)) {
			tables[line.Shape] = append(tables[line.Shape], i)
		}
	}
	for _, rows := range tables {
		if !slices.ContainsFunc(rows, r.hasNoItem) {
			continue
		}
		rows = r.withoutOutliers(rows)
		var omitted []int // indexes in rows
		for n, i := range rows {
			if r.hasNoItem(i) {
				omitted = append(omitted, n)
			}
		}
		if len(omitted)*rowsPerOmission > len(rows) {
			continue
		}
		for _, n := range omitted {
			if r.census.looksLikeRow(&r.doc.Lines[rows[n]]) && r.standsAmongItems(rows, n) && r.isLikeItsPeers(rows, n) && !r.isSum(rows, n) {
				r.lines[rows[n]].err = errOmitted
			}
		}
	}
}

func (r *reading) hasNoItem(i int) bool { return !r.hasItems(i) }

// isOtherKind reports whether the words of line i, which has no item, show it to be no row.
func (r *reading) isOtherKind(i int) bool {
	line := &r.doc.Lines[i]
	shape := r.census.shape(line)
	if shape.claimed == 0 {
		return true
	}
	for word := range r.census.wordsOf(line) {
		const muchRarer = 8
		if word.passed > 1 && muchRarer*word.claimRate() < shape.claimRate() {
			return true
		}
	}
	return r.isHeading(i) || (line.NamesTotal() && r.census.template(line).claimed == 0)
}

// isPartOfNeighbour reports whether an item next to line i has words from there, since it
// is misnumbered or runs on to line i.
func (r *reading) isPartOfNeighbour(i int) bool {
	words := r.doc.Lines[i].Words
	return slices.ContainsFunc([]int{r.doc.Next(i, -1), r.doc.Next(i, 1)}, func(n int) bool {
		return r.hasItems(n) && slices.ContainsFunc(r.lines[n].entries, func(e *entry) bool {
			taken, own := e.words().In(words), e.words().In(r.doc.Lines[n].Words)
			onlyThere := len(taken) - len(taken.In(own))
			isMisnumbered := len(taken) >= len(own) || (onlyThere > 1 && !r.census.looksLikeRow(&r.doc.Lines[n]))
			runsOn := hasMostOf(taken, words) && 3*onlyThere > len(words)
			return onlyThere > 0 && (isMisnumbered || runsOn)
		})
	})
}

// withoutOutliers returns the rows, but for those with no item that a task may exclude by
// a number: one that lies beyond those of all items in its column, if it is not positive or
// other rows do so too.
func (r *reading) withoutOutliers(rows []int) []int {
	type column struct {
		min, max     float64
		below, above []int
	}
	var columns []column
	for _, i := range rows {
		if r.hasNoItem(i) {
			continue
		}
		for n, amount := range r.doc.Lines[i].Amounts() {
			if n == len(columns) {
				columns = append(columns, column{min: amount, max: amount})
			}
			columns[n].min, columns[n].max = min(columns[n].min, amount), max(columns[n].max, amount)
		}
	}
	isOutlier := map[int]bool{}
	for _, i := range rows {
		if r.hasItems(i) {
			continue
		}
		amounts := r.doc.Lines[i].Amounts()
		for n, amount := range amounts[:min(len(amounts), len(columns))] {
			if c := &columns[n]; amount < c.min {
				c.below = append(c.below, i)
				isOutlier[i] = isOutlier[i] || amount <= 0
			} else if amount > c.max {
				c.above = append(c.above, i)
			}
		}
	}
	for _, c := range columns {
		for _, side := range [...][]int{c.below, c.above} {
			for _, i := range side {
				isOutlier[i] = isOutlier[i] || len(side) > 1
			}
		}
	}
	return slices.DeleteFunc(rows, func(i int) bool { return isOutlier[i] })
}

// standsAmongItems reports whether rows[n] is the only one here with no item, or is in a
// stretch of such rows that has items directly above and below. Any other stretch may be a
// section that the task does not want.
func (r *reading) standsAmongItems(rows []int, n int) bool {
	const maxStretch = 100
	if (n == 0 || r.hasItems(rows[n-1])) && (n == len(rows)-1 || r.hasItems(rows[n+1])) {
		return true
	}
	reachesItem := func(step int) bool {
		for at := n; at+step >= 0 && at+step < len(rows) && (at-n)*step < maxStretch; at += step {
			next := r.doc.Next(rows[at], step)
			if r.hasItems(next) || next != rows[at+step] {
				return r.hasItems(next)
			}
		}
		return false
	}
	return reachesItem(-1) && reachesItem(1)
}

// isLikeItsPeers reports whether rows[n] differs from the nearby rows with items no more than those do from each other.
func (r *reading) isLikeItsPeers(rows []int, n int) bool {
	const reach, minPeers = 40, 3
	i := rows[n]
	line, ownWords, peers := &r.doc.Lines[i], r.wordsOfItsOwn(i), 0
	for _, other := range rows[max(n-reach, 0):min(n+reach+1, len(rows))] {
		if r.hasItems(other) && r.doc.IsSetAlike(i, other) && r.wordsOfItsOwn(other) >= ownWords {
			peers++
		}
	}
	if peers < minPeers {
		return false
	}
	if ownWords == 0 || line.Mark() != 0 {
		return true
	}
	for word := range r.census.wordsOf(line) {
		if 2*word.claimed > r.census.shape(line).claimed {
			return true
		}
	}
	// Its words say nothing. A heading may be any words, and a table header any cells or years.
	hasFraction := slices.ContainsFunc(line.Amounts(), func(amount float64) bool { return amount != math.Trunc(amount) })
	return line.StartsWithNumber() || hasFraction || (!line.IsPlainText() && r.hasItems(r.doc.Next(i, -1)))
}

// wordsOfItsOwn counts the words of line i, numbers aside, that no other line of its shape with items has.
func (r *reading) wordsOfItsOwn(i int) (count int) {
	itself := min(len(r.lines[i].entries), 1)
	for word := range r.census.wordsOf(&r.doc.Lines[i]) {
		if word.claimed == itself {
			count++
		}
	}
	return count
}

// isSum reports whether the last number of rows[n] is the sum of those in all rows of a
// group above it, or of all rows above.
func (r *reading) isSum(rows []int, n int) bool {
	const maxRows, tolerance = 2000, 1e-9
	amounts := r.doc.Lines[rows[n]].Amounts()
	if len(amounts) == 0 || amounts[0] == 0 || r.census.template(&r.doc.Lines[rows[n]]).claimed > 0 {
		return false
	}
	sum, terms := 0.0, 0
	for at := n - 1; at >= max(n-maxRows, 0); at-- {
		i := rows[at]
		if r.hasNoItem(i) {
			continue
		}
		sum += r.doc.Lines[i].Amounts()[0]
		terms++
		startsGroup := i == 0 || r.hasNoItem(i-1)
		if terms > 1 && startsGroup && math.Abs(sum-amounts[0]) <= tolerance*math.Abs(sum) {
			return true
		}
	}
	return false
}

// hasFewerItems reports whether line i has items, but fewer than nearly all lines like it.
func (r *reading) hasFewerItems(i int) bool {
	const minAlike, nearlyAll = 5, 0.75
	line, items := &r.doc.Lines[i], len(r.lines[i].entries)
	if items == 0 || line.Prose {
		return false
	}
	_, more, alike := r.census.compare(line, items)
	return alike >= minAlike && more >= nearlyAll
}

// leavesNumberOver reports whether line i has a number that its items lack, where lines
// have several items, and those have all their numbers.
func (r *reading) leavesNumberOver(i int) bool {
	s := &r.lines[i]
	if !s.hasUnusedNumber {
		return false
	}
	// Each line whose numbers a later reply did use shows that such numbers are items.
	isException := func(c *class) bool {
		return c.claimed >= rowsPerOmission && c.withUnusedNumber <= 1+c.claimed/(3*rowsPerOmission)+2*r.census.completed
	}
	if shape := r.census.shape(&r.doc.Lines[i]); shape.items > shape.claimed && isException(shape) {
		return true
	}
	return len(s.entries) > 1 && isException(&r.census.several)
}

// mayHaveTooFew reports whether line i has items, and shows signs of more.
func (r *reading) mayHaveTooFew(i int) bool {
	return r.hasFewerItems(i) || r.leavesNumberOver(i) || r.hasRoomForItem(i)
}

// whyItemsAreMissing returns the cause if line i has too few items by all evidence, or else nil.
func (r *reading) whyItemsAreMissing(i int) error {
	line, s := &r.doc.Lines[i], &r.lines[i]
	if r.wasNeverWhole(i) {
		return errNeverWhole
	}
	hasFewer, leavesNumber := r.hasFewerItems(i), r.leavesNumberOver(i)
	if !hasFewer && !leavesNumber {
		return nil
	}
	used := s.words()
	if s.given.Adds(used) {
		return errNeverWhole
	}
	// What is left over must be about what one more item takes, and so no remark or total.
	words, unusedWords, isRepeated := 0, 0, false
	for _, word := range line.Words {
		count := used.Count(word.Key)
		isRepeated = isRepeated || (count > 0 && count < int(word.Count) && !word.IsGuess)
		if !word.IsNumber {
			words++
			if count == 0 {
				unusedWords++
			}
		}
	}
	fewer, more, _ := r.census.compare(line, len(s.entries))
	const nearlyAll = 0.85
	isException := leavesNumber || (more >= nearlyAll && fewer < 1-nearlyAll && (s.hasUnusedNumber || unusedWords > 0 || isRepeated))
	if isException && unusedWords <= 1+words/2 && !line.NamesTotal() {
		return errTooFew
	}
	return nil
}
