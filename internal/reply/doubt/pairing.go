package doubt

import (
	"slices"
	"strconv"
	"strings"

	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
)

// A pairing gives each item of a new list the item of the old list that it is
// most likely a version of. No old item is given twice.
type pairing struct {
	was        part
	oldIndexes []int  // for each new item; -1 if it has no old one
	isEqual    []bool // for each new item
	taken      []bool // for each old item
	digests    []uint64
	// recognized counts the new items that are equal to an old one, or share a name with it.
	recognized int
}

// newPairing first pairs equal items, then items that share a label. Those that
// are left keep their positions if the list has kept its length. Otherwise they are paired
// with the wrong items in order, or else by position. No position counts if the old list
// was cut off, since the new one may go on from there.
func newPairing(was, now part) *pairing {
	old, items := was.value.Items, now.value.AsArray()
	p := &pairing{
		was: was, oldIndexes: make([]int, len(items)), isEqual: make([]bool, len(items)),
		taken: make([]bool, len(old)), digests: make([]uint64, len(old)),
	}
	byDigest := map[uint64][]int{}
	for i, item := range old {
		p.digests[i] = was.digests.Of(item)
		byDigest[p.digests[i]] = append(byDigest[p.digests[i]], i)
	}
	for j, item := range items {
		p.oldIndexes[j] = -1
		var digest uint64
		if j < len(old) && item.Raw == old[j].Raw {
			digest = p.digests[j]
		} else {
			digest = was.digests.Of(item)
		}
		if len(byDigest[digest]) > 0 {
			p.pair(j, byDigest[digest][0])
			p.isEqual[j], byDigest[digest] = true, byDigest[digest][1:]
			p.recognized++
		}
	}
	owners := p.labelOwners(items)
	for j, item := range items {
		if p.oldIndexes[j] < 0 {
			p.pair(j, p.ownerOf(item, owners))
			if sharesName(item, owners) {
				p.recognized++
			}
		}
	}
	keepsPositions := len(items) == len(old) && !was.cut
	for j := range items {
		if keepsPositions && p.oldIndexes[j] < 0 && !p.taken[j] {
			p.pair(j, j)
		}
	}
	next := 0
	for j := range items {
		if p.oldIndexes[j] >= 0 {
			continue
		}
		for next < len(old) && (p.taken[next] || !was.item(next).hasError) {
			next++
		}
		if next < len(old) {
			p.pair(j, next)
		} else if j < len(old) && !p.taken[j] && !was.cut {
			p.pair(j, j)
		}
	}
	return p
}

// pair gives the new item j the old item i, unless i is -1.
func (p *pairing) pair(j, i int) {
	if i >= 0 {
		p.oldIndexes[j], p.taken[i] = i, true
	}
}

// undo parts the new item j from its old one, if it has one.
func (p *pairing) undo(j int) {
	if i := p.oldIndexes[j]; i >= 0 {
		p.taken[i] = false
	}
}

// countLost counts the old items that have no new one.
func (p *pairing) countLost() (right, wrong int) {
	// An error of the list itself may be that it repeats an item.
	kept := map[uint64]bool{}
	for i, taken := range p.taken {
		if taken && p.was.errorAt {
			kept[p.digests[i]] = true
		}
	}
	for i, taken := range p.taken {
		switch item := p.was.item(i); {
		case taken, kept[p.digests[i]]:
		case item.isGroupWithRightRow():
			right++
		case item.dropped:
		case item.hasError:
			wrong++
		default:
			right++
		}
	}
	return right, wrong
}

// A label is a scalar of an item, with its key or index, such as a row's id. An
// item that is a scalar is its own label. Names further down are labels too, since a
// group may have nothing but its rows to be known by.
type label struct {
	step, text string
	isName     bool // it is no number, which unrelated items may share
}

// maxLabelDepth bounds the work on a recursive value, whose lists are paired at each level.
const maxLabelDepth = 4

// labelsOf returns the labels of item. One may come several times.
func labelsOf(item *jsontree.Value) (labels []label) {
	var add func(step string, v *jsontree.Value, depth int)
	add = func(step string, v *jsontree.Value, depth int) {
		if isName := !isNumeral(v.Text); v.Text != "" && v.Kind != jsontree.Null && (depth <= 1 || isName) {
			labels = append(labels, label{step, strings.ToLower(v.Text), isName})
		}
		if depth == maxLabelDepth {
			return
		}
		for _, m := range v.Members {
			add(coerce.Fold(m.Key), m.Value, depth+1)
		}
		for i, cell := range v.Items {
			if depth == 0 {
				step = strconv.Itoa(i)
			}
			add(step, cell, depth+1)
		}
	}
	add("", item, 0)
	return labels
}

// labelOwners returns the old item with each label, or -1 if several old items or
// several new ones have it. It leaves out the items that are paired.
func (p *pairing) labelOwners(items []*jsontree.Value) map[label]int {
	owners := map[label]int{}
	for i, item := range p.was.value.Items {
		if p.taken[i] {
			continue
		}
		for _, l := range labelsOf(item) {
			if owner, isOwned := owners[l]; isOwned && owner != i {
				owners[l] = -1
			} else {
				owners[l] = i
			}
		}
	}
	claimedBy := map[label]int{}
	for j, item := range items {
		if p.oldIndexes[j] >= 0 {
			continue
		}
		for _, l := range labelsOf(item) {
			if other, isClaimed := claimedBy[l]; isClaimed && other != j {
				owners[l] = -1
			}
			claimedBy[l] = j
		}
	}
	return owners
}

// ownerOf returns the free old item that owns a label of item, or -1. A wrong item
// comes first, since a model changes those, and then the owner of the longest label.
func (p *pairing) ownerOf(item *jsontree.Value, owners map[label]int) int {
	best, longest := -1, 0
	for _, l := range labelsOf(item) {
		i, ok := owners[l]
		switch {
		case !ok || i < 0 || p.taken[i]:
		case p.was.item(i).hasError:
			return i
		case len(l.text) > longest:
			best, longest = i, len(l.text)
		}
	}
	return best
}

func isNumeral(text string) bool { return strings.Trim(text, "0123456789.-") == "" }

// sharesName reports whether item has a name that only one old item has.
func sharesName(item *jsontree.Value, owners map[label]int) bool {
	return slices.ContainsFunc(labelsOf(item), func(l label) bool {
		i, ok := owners[l]
		return ok && i >= 0 && l.isName
	})
}

// pairingKeys returns the function that gives the key by which a member is paired
// with one of the old object. Any spelling will do, unless that object has several,
// as a map may have mW and MW.
func pairingKeys(old *jsontree.Value) func(key string) string {
	spellings := map[string]int{}
	for _, m := range old.Members {
		spellings[coerce.Fold(m.Key)]++
	}
	return func(key string) string {
		if folded := coerce.Fold(key); spellings[folded] < 2 {
			return folded
		}
		return key
	}
}
