package prose

import (
	"regexp"
	"strings"

	"github.com/structout/structout/internal/text/lazyregexp"
)

const omittedItems = "a comment stands for items that were left out (write every item)"

// Comments are dropped. But one that stands for data is refused, since the value would
// pass for complete without it. These patterns match the words of a comment.
var (
	// leavesOut matches one that stands for items wherever it is in a list: "and so on", "48 more".
	leavesOut = lazyregexp.New(`(?i)\b(and so (on|forth)|for brevity)\b|^(and )?\d+ (more|others)\b|^etc\b|^add (the )?(more|other|additional|rest|remaining)\b|^(more|other|remaining) (items|entries|rows|elements)( here)?$|\b(items|entries|rows|elements)\b.* omitted$|^(more|other|remaining) .*\bgo here$|省略`)
	// leavesOutMembers matches one that stands for members of an object: "other fields unchanged".
	leavesOutMembers = lazyregexp.New(`(?i)^(the |all )?(rest of|remaining|other|more)\b.*\b(unchanged|the same|as (above|before)|go here|for brevity)$`)
	// endsEarly matches one that stands for items only if none follows it: "rest of the list".
	endsEarly = lazyregexp.New(`(?i)\b(rest|remaining|more|others?|additional|further|similar(ly)?|repeat|continued?|continues|same for|snip|etc)\b|\b(omitted|truncated|elided|go(es)? here)$|其他|其余|更多`)
	// denies matches one that says that the list is whole: "no more items".
	denies = lazyregexp.New(`(?i)\b(no|none|nothing)\b`)
)

// omissionCues has a word of each English match of leavesOut, leavesOutMembers and endsEarly.
var omissionCues = newCueSet("so brevity more other etc additional rest remaining omitted further similar repeat continue same snip truncated elided here")

// openComment starts a comment inside a container: /* */, // or #.
func (rp *Repairer) openComment(text string) bool {
	rest := text[rp.pos:]
	switch {
	case rp.strict || len(rp.open) == 0:
		return rp.unexpected()
	case len(rest) == 1:
		return false
	case strings.HasPrefix(rest, "/*"):
		rp.commentEnd = "*/"
	case strings.HasPrefix(rest, "//"):
		rp.commentEnd = "\n"
	case rest[0] == '#' && (rp.pos > rp.start+1 || rest[1] == ' '): // "[#12]" is prose
		rp.commentEnd = "\n"
	default:
		return rp.unexpected()
	}
	rp.edit(EditComment, rp.pos)
	rp.commentStart = rp.pos
	rp.pos += len(rp.commentEnd)
	return true
}

// commentContent passes over the open comment, as far as it has arrived.
func (rp *Repairer) commentContent(text string) bool {
	var i int
	if rp.commentEnd == "\n" {
		i = strings.IndexAny(text[rp.pos:], "\r\n")
	} else {
		i = strings.Index(text[rp.pos:], rp.commentEnd)
	}
	if i < 0 {
		rp.pos = len(text) - len(rp.commentEnd) + 1
		return false
	}
	words := strings.Trim(text[rp.commentStart:rp.pos+i], "/*#()[] \t\r\n")
	isBlock := rp.commentEnd == "*/"
	rp.pos, rp.commentEnd = rp.pos+i+len(rp.commentEnd), ""
	return rp.checkComment(text, words, isBlock)
}

// checkComment refuses a comment whose words stand for items or members, as in:
//
//	[1, 2, /* ... */ 9]
//	{"name": "Ada" /* other fields unchanged */}
//
// For one that does so only at the end of its container, it sets rp.omission:
//
//	[1, 2 /* more */]
func (rp *Repairer) checkComment(text, words string, isBlock bool) bool {
	onOwnLine := strings.HasSuffix(strings.TrimRight(text[:rp.commentStart], " \t"), "\n")
	standsAlone := onOwnLine || isBlock // any other is a remark on the value before it
	inList := rp.expectedChild() == expectItem
	startsWithEllipsis := strings.HasPrefix(words, "...") || strings.HasPrefix(words, "…")
	endsWithEllipsis := strings.HasSuffix(words, "...") || strings.HasSuffix(words, "…")
	mayReplaceLast := (inList && standsAlone) || (endsWithEllipsis && onOwnLine)
	const maxLen = 200 // the patterns are slow, and a longer comment is a remark
	mayMatch := len(words) <= maxLen && (omissionCues.foundIn(words) || strings.ContainsAny(words, "省其更"))
	matches := func(pattern func() *regexp.Regexp, s string) bool { return mayMatch && pattern().MatchString(s) }
	phrase := strings.TrimRight(words, ".…")
	switch {
	case inList && (startsWithEllipsis || endsWithEllipsis || matches(leavesOut, words)),
		startsWithEllipsis && (onOwnLine || rp.expect == expectKey),
		standsAlone && matches(leavesOutMembers, phrase):
		return rp.failAt(rp.commentStart, omittedItems)
	case mayReplaceLast && matches(endsEarly, phrase) && !matches(denies, words):
		rp.omission = rp.commentStart
	}
	return true
}
