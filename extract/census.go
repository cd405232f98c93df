package extract

import (
	"iter"
	"math"

	"github.com/structout/structout/extract/internal/layout"
)

// A census counts what the replies have said of each class of lines. It is how a row
// is told from a total or a footer, in any language.
type census struct {
	shapes, templates map[layout.Key]*class
	// words has the lines of each shape by their words, for a task that wants only some of them.
	words map[wordKey]*class
	// counts has, for lines of one shape and size, how many have each number of items.
	counts map[sizeKey]*[maxCounted + 1]int
	// claimed counts the lines with items, and several has those with more than one.
	claimed int
	several class
	// skips counts the times that a reply passed over an item, and maxSkips those of the worst line.
	skips, maxSkips int
	// completed counts the lines where a later reply had further items, and with them all the numbers.
	completed int
	// closesEarly says that a list has ended before its last item.
	closesEarly bool
	// longestList is the most items that a reply has had.
	longestList int
}

// A class is the lines of one shape or of one template.
type class struct {
	// claimed counts the lines with items, and passed those that a reply passed over.
	claimed, passed int
	items           int
	// inEmptyReply counts those of the passed lines whose first reply had no item at all.
	inEmptyReply int
	// withUnusedNumber counts the lines with items that lack one of their numbers.
	withUnusedNumber int
	// denials counts the separate stretches in which replies passed over such lines.
	denials     int
	lastStretch stretch
	// probes counts the lines that were asked for again as samples.
	probes int
	// sampled counts those that were asked for again as crowded lines, or as parts of a long stretch with no item.
	sampled int
	// numbered counts the lines whose number a reply gave, of those that it had seen.
	// Unlike claimed, it is known before the items are placed.
	numbered, seen int
}

// A stretch names the lines between two items of one reply.
type stretch struct{ request, after int }

type wordKey struct {
	shape layout.Key
	word  layout.Key
}

type sizeKey struct {
	shape layout.Key
	size  int
}

const (
	// maxCounted is the number of items on a line from which all count alike.
	maxCounted = 12
	maxPasses  = 14
)

func newCensus() census {
	return census{shapes: map[layout.Key]*class{}, templates: map[layout.Key]*class{}, words: map[wordKey]*class{}, counts: map[sizeKey]*[maxCounted + 1]int{}}
}

func lookUp[K comparable, V any](m map[K]*V, key K) *V {
	v := m[key]
	if v == nil {
		v = new(V)
		m[key] = v
	}
	return v
}

func (c *census) shape(line *layout.Line) *class    { return lookUp(c.shapes, line.Shape) }
func (c *census) template(line *layout.Line) *class { return lookUp(c.templates, line.Template) }

// wordsOf yields, for each word of line that is no number, the class of the lines of its shape with that word.
func (c *census) wordsOf(line *layout.Line) iter.Seq[*class] {
	return func(yield func(*class) bool) {
		for _, word := range line.Words {
			if !word.IsNumber && !yield(lookUp(c.words, wordKey{line.Shape, word.Key})) {
				return
			}
		}
	}
}

// looksLikeRow reports whether many lines of that shape have items, or most of those with one of its words.
func (c *census) looksLikeRow(line *layout.Line) bool {
	const minClaimed, wordRate = 3, 0.7
	return c.shape(line).claimRate() >= rowRate || c.hasWordOfRows(line, minClaimed, wordRate)
}

// hasWordOfRows reports whether line has a word of so many lines with items, which are that share of all with the word.
func (c *census) hasWordOfRows(line *layout.Line, minClaimed int, wordRate float64) bool {
	for word := range c.wordsOf(line) {
		if word.claimed >= minClaimed && word.claimRate() >= wordRate {
			return true
		}
	}
	return false
}

func (c *census) countsLike(line *layout.Line) *[maxCounted + 1]int {
	if line.Numbers == 0 {
		return lookUp(c.counts, sizeKey{line.Shape, line.Fields})
	}
	return lookUp(c.counts, sizeKey{line.Shape, line.Numbers})
}

// count adds a line in state s to the counts, or takes it out if sign is -1.
func (c *census) count(line *layout.Line, s *lineState, sign int) {
	items := len(s.entries)
	if items == 0 && s.passes == 0 {
		return
	}
	for word := range c.wordsOf(line) {
		word.count(s, sign)
	}
	c.shape(line).count(s, sign)
	c.template(line).count(s, sign)
	if items > 0 {
		c.countsLike(line)[min(items, maxCounted)] += sign
		c.claimed += sign
	}
	if items > 1 {
		c.several.count(s, sign)
	}
}

func (c *class) count(s *lineState, sign int) {
	if len(s.entries) == 0 {
		c.passed += sign
		if s.inEmptyReply {
			c.inEmptyReply += sign
		}
		return
	}
	c.claimed += sign
	c.items += sign * len(s.entries)
	if s.hasUnusedNumber {
		c.withUnusedNumber += sign
	}
}

// noteFound notes that a line has an item which the earlier replies left out.
func (c *census) noteFound(s *lineState) {
	if s.passes == 0 {
		c.closesEarly = true
		return
	}
	s.recovered = true
	c.skips += int(s.passes)
	c.maxSkips = max(c.maxSkips, int(s.passes))
}

// hasErred reports whether the model has been seen to leave out an item.
func (c *census) hasErred() bool { return c.skips > 0 || c.closesEarly }

// deny notes that a reply passed over a line.
func (c *census) deny(line *layout.Line, in stretch) {
	for _, class := range [...]*class{c.shape(line), c.template(line)} {
		if class.denials == 0 || class.lastStretch != in {
			class.denials++
			class.lastStretch = in
		}
	}
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// claimRate is the share of the class that has items.
func (c *class) claimRate() float64 { return share(c.claimed, c.claimed+c.passed) }

// claimRateBesideItems is claimRate without the lines of pieces that got no item at all.
func (c *class) claimRateBesideItems() float64 {
	return share(c.claimed, c.claimed+c.passed-c.inEmptyReply)
}

// numberRate is the share of the class whose number the replies gave.
func (c *class) numberRate() float64 { return share(c.numbered, c.seen) }

// isDenied reports whether the model has passed over the class that often, and never found an item in it.
func (c *class) isDenied(times int) bool { return c.claimed == 0 && c.denials >= times }

// itemsPerLine returns how many items to expect in a line.
func (c *census) itemsPerLine(line *layout.Line) float64 {
	shape := c.shape(line)
	return share(shape.items+1, shape.claimed+shape.passed+1)
}

// compare returns the shares of the lines like this one that have fewer items and
// more, and the number of those lines.
func (c *census) compare(line *layout.Line, items int) (fewer, more float64, total int) {
	below, above := 0, 0
	for n, lines := range c.countsLike(line) {
		total += lines
		if n < min(items, maxCounted) {
			below += lines
		} else if n > items {
			above += lines
		}
	}
	return share(below, total-1), share(above, total-1), total
}

// passesForRow returns how many replies must pass over a line that looks like a row
// before it is taken to have no item. The more the model skips, the less its word counts.
func (c *census) passesForRow() int {
	const (
		minPasses = 3
		risk      = 1e-7 // that a row is skipped every time
	)
	rate := max(share(c.skips, c.skips+c.claimed), 0.02)
	if c.closesEarly {
		rate = max(rate, 0.2) // it may close a list before its first item
	} else if c.skips == 0 {
		return minPasses
	}
	return min(max(int(math.Ceil(math.Log(risk)/math.Log(min(rate, 0.9)))), c.maxSkips+2), maxPasses)
}
