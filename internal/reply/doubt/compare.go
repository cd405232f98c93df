package doubt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// A comparison says what a new answer has made of the parts of a rejected one.
type comparison struct {
	// kept and fresh are the lengths of the scalars that both answers have, and of
	// those that only the new one has. What replaces a wrong value counts as neither.
	kept, fresh  int
	freshScalars int

	keepsRightItem bool // some list has an item that had no error
	hasFix         bool // something replaces a wrong value
	onlyFixedItems bool // some list has lost its right items, and has only the others

	// losses are the containers that lack a part that had no error. A loss is unsure
	// until its container, or one around it, proves to be made of the old one's parts.
	losses, unsure []loss
}

// A loss is a container that lacks parts that had no error.
type loss struct {
	report.Issue
	ofItems bool
}

const (
	// maxLosses bounds the losses that are listed.
	maxLosses = 200
	// fewItems is the most items that a short list has. It takes less evidence to
	// doubt the loss of more.
	fewItems = 10
)

// compare compares a part of a rejected answer with the same part of a new answer.
func compare(loc []any, was, now part) (c comparison) {
	if isUnchanged(was, now) {
		c.addKept(was)
		return c
	}
	was, now = was.opened(), now.opened()
	if was.value.Is(jsontree.Object) || now.value.Is(jsontree.Object) {
		was, now = was.pairsAsObject(), now.pairsAsObject()
	}
	switch {
	case was.isWrong():
		c.hasFix = !now.isBlank()
	case was.isBlank():
		c.addFresh(now)
	case was.value.Kind == jsontree.Array && (now.isBlank() || now.value.Kind == jsontree.Array):
		c.compareLists(loc, was, now)
	case was.value.Kind == jsontree.Object && (now.isBlank() || now.value.Kind == jsontree.Object):
		c.compareObjects(loc, was, now)
	case !now.isBlank() && isSameScalar(was.value, now.value):
		c.kept = len(was.value.Text)
	default:
		c.addFresh(now)
	}
	if c.isRelatedTo(was) {
		c.confirmLosses()
	}
	return c
}

// isUnchanged reports whether the parts are the same text, with nothing marked in either.
// Most of a long answer is, and its members and items then need no pairing.
func isUnchanged(was, now part) bool {
	isUnmarked := was.mark == &noMark && now.mark == &noMark
	return isUnmarked && was.value != nil && now.value != nil && was.value.Raw == now.value.Raw
}

// addKept counts all of p as kept.
func (c *comparison) addKept(p part) {
	if p = p.opened(); p.isBlank() {
		return
	}
	c.kept += len(p.value.Text)
	c.keepsRightItem = c.keepsRightItem || len(p.value.Items) > 0
	for _, item := range p.value.Items {
		c.addKept(part{value: item})
	}
	for _, m := range p.value.Members {
		c.addKept(part{value: m.Value})
	}
}

func (c *comparison) confirmLosses() { c.losses, c.unsure = appendLosses(c.losses, c.unsure), nil }

// compareAnswers compares a rejected answer with a new one. A long list that stood
// in the wrong place, such as under an unknown key, is looked for in the longest list.
func compareAnswers(was, now part) comparison {
	was.digests = jsontree.Digests{}
	c := compare(nil, was, now)
	if _, old := longestList(nil, was); len(old.value.AsArray()) > fewItems && old.isMisplaced() {
		if loc, list := longestList(nil, now); list.value != nil {
			c.losses = appendLosses(c.losses, compare(loc, part{value: old.value, mark: &noMark, digests: was.digests}, list).losses)
		}
	}
	return c
}

// longestList returns the longest of the lists in p that no other list holds, with
// its place. It is the zero part if they are all empty.
func longestList(loc []any, p part) (at []any, longest part) {
	if len(p.value.AsArray()) > 0 {
		return slices.Clone(loc), p
	}
	for _, m := range p.value.AsObject() {
		if place, list := longestList(append(loc, m.Key), p.member(m)); len(list.value.AsArray()) > len(longest.value.AsArray()) {
			at, longest = place, list
		}
	}
	return at, longest
}

// isSameScalar reports whether a and b are equal, allowing for the spellings that a
// reading repairs, such as "4" for 4.
func isSameScalar(a, b *jsontree.Value) bool {
	return a.Text != "" && (strings.EqualFold(a.Text, b.Text) || a.Equal(b))
}

// isRelatedTo reports whether the new part is mostly made of the parts of was, or is empty.
func (c *comparison) isRelatedTo(was part) bool {
	if c.kept > 0 && c.kept >= c.fresh {
		return true
	}
	if was.isSuspect() {
		return c.freshScalars <= 1 // that one may be the fix
	}
	return c.freshScalars == 0 && was.hasError
}

// holdsOnlyFixes reports whether the new answer has nothing but the parts that
// were wrong. The fields around a list do not count, since a model must repeat them.
func (c *comparison) holdsOnlyFixes() bool {
	return !c.keepsRightItem && (c.onlyFixedItems || (c.hasFix && c.kept+c.fresh == 0))
}

func (c *comparison) add(child comparison) {
	c.kept += child.kept
	c.fresh += child.fresh
	c.freshScalars += child.freshScalars
	c.keepsRightItem = c.keepsRightItem || child.keepsRightItem
	c.hasFix = c.hasFix || child.hasFix
	c.onlyFixedItems = c.onlyFixedItems || child.onlyFixedItems
	c.losses, c.unsure = appendLosses(c.losses, child.losses), appendLosses(c.unsure, child.unsure)
}

// addFresh counts all of now as new.
func (c *comparison) addFresh(now part) {
	scalars, length := measure(now.value)
	c.freshScalars, c.fresh = c.freshScalars+scalars, c.fresh+length
}

func (c *comparison) addLoss(loc []any, now part, ofItems bool, message string) {
	issue := report.Issue{Problem: report.Problem{Type: "partial_list", Msg: message}, Loc: slices.Clone(loc), Input: "null", Cause: report.ErrDoubt}
	if now.value != nil {
		issue.Input = now.value.Raw
	}
	c.unsure = appendLosses(c.unsure, []loss{{issue, ofItems}})
}

func appendLosses(list, more []loss) []loss {
	return append(list, more[:min(len(more), maxLosses-len(list))]...)
}

// compareObjects pairs members by their keys.
func (c *comparison) compareObjects(loc []any, was, now part) {
	pairKey := pairingKeys(was.value)
	unpaired := map[string]*jsontree.Value{}
	for _, m := range now.value.AsObject() {
		if !now.member(m).dropped {
			unpaired[pairKey(m.Key)] = m.Value
		}
	}
	var lost []jsontree.Member
	renamed := 0 // members that may have come back under other keys
	for _, m := range was.value.Members {
		key := pairKey(m.Key)
		before, after := was.member(m).opened(), now.member(jsontree.Member{Key: m.Key, Value: unpaired[key]})
		delete(unpaired, key)
		switch {
		case after.isBlank() && (before.dropped || before.unusable):
			renamed++
		case after.isBlank() && !before.isContainer() && before.hasRight():
			lost = append(lost, m)
		default:
			c.add(compare(append(loc, m.Key), before, after))
		}
	}
	moved := map[string]bool{} // the scalars under new keys
	for _, m := range now.value.AsObject() {
		if m.Value = unpaired[pairKey(m.Key)]; m.Value != nil {
			moved[m.Value.Text] = true
		}
		switch added := now.member(m); {
		case added.isBlank(), was.cut: // the model had not come to it
		case was.member(m).errorAt:
			c.hasFix = true
		case renamed > 0:
			c.hasFix, renamed = true, renamed-1
		default:
			c.addFresh(added)
		}
	}
	lost = slices.DeleteFunc(lost, func(m jsontree.Member) bool { return moved[m.Value.Text] })
	if len(lost) > 0 && !was.wasToldToResize(now) {
		c.addLoss(loc, now, false, fmt.Sprintf("Object lacks %s that had no error in your earlier answer: %s", report.Plural(len(lost), "key"), someOf(lost)))
	}
}

// someOf lists the first keys of members, for a message.
func someOf(members []jsontree.Member) string {
	const maxShown = 10
	var shown []string
	for _, m := range members[:min(len(members), maxShown)] {
		shown = append(shown, report.FormatLoc([]any{m.Key}))
	}
	if len(members) > maxShown {
		shown = append(shown, "...")
	}
	return strings.Join(shown, ", ")
}

// compareLists pairs items by their content, since their positions shift.
func (c *comparison) compareLists(loc []any, was, now part) {
	pairs := newPairing(was, now)
	var added []part
	keptRight, keptWrong, keptChanged := 0, 0, 0
	for j, i := range pairs.oldIndexes {
		item := comparison{}
		if i >= 0 {
			item = compare(append(loc, j), was.item(i), now.item(j))
		}
		isSame := i >= 0 && pairs.isEqual[j]
		isEmptied := item.unsure != nil && item.kept+item.fresh == 0
		if !isSame && !isEmptied && (i < 0 || !item.isRelatedTo(was.item(i))) {
			pairs.undo(j)
			added = append(added, now.item(j))
			continue
		}
		c.add(item)
		switch before := was.item(i); {
		case before.hasError:
			keptWrong++
		case before.isSuspect() && before.isContainer() && item.freshScalars > 0 && !was.wrongSize:
			keptChanged++
		default:
			keptRight++
		}
	}
	lostRight, lostWrong := pairs.countLost()
	// After an error with no place, the items that changed may be the wrong ones. In
	// a short list they may as well be what the others were merged into.
	if lostRight > fewItems {
		keptWrong += keptChanged
	} else {
		keptRight += keptChanged
	}
	// A model whose reply was cut off may go on from there, with items that are all
	// new. Otherwise a new item is taken to replace an old one, a wrong one first.
	fixesAnItem := keptWrong > 0 && c.kept > 0
	continues := was.cut && (lostRight > 1 || fixesAnItem || len(added) > fewItems)
	if !continues {
		replaced := min(len(added), lostWrong)
		lostRight, lostWrong = max(lostRight-(len(added)-replaced), 0), lostWrong-replaced
		for _, item := range added {
			c.addFresh(item)
		}
	}
	c.keepsRightItem = c.keepsRightItem || keptRight > 0

	had, has := len(was.value.Items), len(pairs.oldIndexes)
	// To drop a wrong item is one way to fix it, unless most of the list goes with it.
	dropsMost := lostWrong > has && (lostWrong > fewItems || was.hasRight())
	// What came after the stop was never read. A list of a few items may well end at the
	// wrong one, but a list of one item or of many seldom does.
	endsAtStop := was.stopped && has == had && keptWrong > 0 && c.kept > 0 && (had == 1 || had > fewItems)
	switch {
	case endsAtStop:
		c.addLoss(loc, now, true, "List ends at the item that you corrected; your earlier answer was stopped there, so add any that follow it")
	case lostRight == 0 && !dropsMost:
	case lostRight > 0 && has > 0 && has == keptWrong:
		c.onlyFixedItems = true
		c.addLoss(loc, now, true, fmt.Sprintf("List has only the %s that you corrected, and should have all %d, the right ones too", report.Plural(has, "item"), had))
	case !was.wasToldToResize(now):
		c.addLoss(loc, now, true, fmt.Sprintf("List lacks %d of the %s of your earlier answer", cmp.Or(lostRight, lostWrong), report.Plural(had, "item")))
		// What is left of a long list is no unrelated value, however much is reworded.
		if lostRight > fewItems && 2*pairs.recognized >= has {
			c.confirmLosses()
		}
	}
}
