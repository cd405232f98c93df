package extract

import "math"

// This file finds the items that are missing from a crowded line, which is one with many
// items. Such lines are too few and too different to be compared with each other, so each is
// compared with its own items: they should use up its words.

const (
	// minCrowded is the number of items from which a line is crowded.
	minCrowded = 4
	// maxCrowdedSamples crowded lines are asked for again while the model has made no mistake.
	maxCrowdedSamples = 3
)

// isCrowded reports whether line i has many items, or has some and the lines of its shape have many.
func (r *reading) isCrowded(i int) bool {
	if r.hasNoItem(i) {
		return false
	}
	shape := r.census.shape(&r.doc.Lines[i])
	return len(r.lines[i].entries) >= minCrowded || shape.items >= minCrowded*shape.claimed
}

// hasRoomForItem reports whether line i is crowded, and its items leave over as many
// words as the smallest of them takes.
func (r *reading) hasRoomForItem(i int) bool {
	if !r.isCrowded(i) {
		return false
	}
	leftOver, _ := r.wordsLeftOver(i)
	return leftOver >= r.wordsOfSmallestItem(i)
}

// mayBeClosedWithin reports whether the latest list for line i ended there, though the line
// may have another item and the model is known to close its lists early.
func (r *reading) mayBeClosedWithin(i int) bool {
	if !r.census.closesEarly || !r.lines[i].endedList || r.hasNoItem(i) {
		return false
	}
	leftOver, labels := r.wordsLeftOver(i)
	return leftOver+labels > 1 && 2*(leftOver+labels) >= r.wordsOfSmallestItem(i)
}

// wordsLeftOver counts the words of line i that its items lack. Those that come with
// most items, as the keys of objects do, are counted apart as labels.
func (r *reading) wordsLeftOver(i int) (leftOver, labels int) {
	s := &r.lines[i]
	used := s.words()
	for _, word := range r.doc.Lines[i].Words {
		switch count, uses := int(word.Count), used.Count(word.Key); {
		case word.IsGuess:
		case uses == 0 && !word.IsNumber && 2*count >= len(s.entries):
			labels += count
		default:
			leftOver += max(count-uses, 0)
		}
	}
	return leftOver, labels
}

// wordsOfSmallestItem returns the fewest words that an item takes from line i. If none
// takes any, it returns a number that no line reaches.
func (r *reading) wordsOfSmallestItem(i int) int {
	fewest := math.MaxInt
	for _, e := range r.lines[i].entries {
		if taken := len(e.words().In(r.doc.Lines[i].Words)); taken > 0 {
			fewest = min(fewest, taken)
		}
	}
	return fewest
}

// passesForCrowded returns how many replies must agree that line i, which has room for
// another item, has none.
func (r *reading) passesForCrowded(i int) int {
	s := &r.lines[i]
	if s.omissions > 0 {
		return maxPasses // the replies differ
	}
	if r.census.hasErred() {
		return r.census.passesForRow()
	}
	if !s.sampled && r.census.several.sampled < maxCrowdedSamples {
		s.sampled = true
		r.census.several.sampled++
	}
	if s.sampled {
		return 2
	}
	return 0
}

// wasNeverWhole reports whether line i has room for another item, and the replies show that
// the model cannot list it: one had words that its items lack, no two gave as many items, or
// the model closes every list at that length.
func (r *reading) wasNeverWhole(i int) bool {
	s := &r.lines[i]
	isUnconfirmed := s.passes > 1 && s.omissions >= s.passes-1
	fillsList := r.census.closesEarly && len(s.entries) >= r.census.longestList
	return r.hasRoomForItem(i) && (isUnconfirmed || fillsList || s.given.Adds(s.words()))
}
