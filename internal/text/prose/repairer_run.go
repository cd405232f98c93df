package prose

import (
	"strings"

	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/jsontree"
)

// Most of a reply needs no repair. This file passes over a run of such tokens in one loop,
// and copies them together. It stops before anything else and leaves that to
// [Repairer.step], so it never edits and never fails.

// canCopyRun reports whether the Repairer is between two tokens inside a container, with
// no repair under way.
func (rp *Repairer) canCopyRun() bool {
	inToken := rp.quote != 0 || rp.commentEnd != "" || rp.wordEnd > rp.pos || rp.expect == expectColon
	if inToken || len(rp.open) == 0 {
		return false
	}
	return rp.missingComma == 0 && rp.omission == 0 && len(rp.doubled) == 0 && rp.expect != expectBrace
}

// copyRun reads on while the tokens are whole and need no repair. It leaves the
// value's last bracket.
func (rp *Repairer) copyRun(text string) {
	pos, expect := rp.pos, rp.expect
	from := pos // text[from:pos] has been read but not written
	child := rp.expectedChild()
	for pos < len(text) {
		c, end := text[pos], pos+1
		if c <= ' ' {
			if end = jsontree.SkipSpace(text, pos); end == pos {
				break
			}
			rp.writeRun(text, from, pos)
			pos, from = end, end
			continue
		}
		if expect == expectComma && c == ',' {
			rp.comma, rp.sawPunctuation = pos, true
			pos, expect = end, child
			continue
		}
		if jsontree.IsClosingBracket(c) {
			last := len(rp.open) - 1
			if last == 0 || rp.comma != 0 || expect == expectValue || c != jsontree.ClosingBracket(rp.open[last]) {
				break
			}
			rp.open, rp.valueEnd = rp.open[:last], end
			pos, expect, child = end, expectComma, rp.expectedChild()
			continue
		}

		// Only a key or a value is left.
		if expect == expectComma {
			break
		} else if expect == expectKey {
			if end = plainStringEnd(text, pos); end == pos || ascii.At(text, end) != ':' {
				break
			}
			rp.sawKey, rp.sawPunctuation, rp.keyIsBare = true, true, false
			end, expect = end+1, expectValue
		} else if c == '"' {
			if end = plainStringEnd(text, pos); end == pos {
				break
			}
			rp.str.opener, rp.str.content, rp.str.closer, rp.str.end = pos, pos+1, end-1, end
			rp.sawScalar, rp.sawPunctuation, rp.valueEnd, expect = true, true, end, expectComma
		} else if jsontree.IsOpeningBracket(c) {
			if len(rp.open) >= rp.maxDepth {
				break
			}
			rp.open = append(rp.open, c)
			child = rp.expectedChild()
			expect = child
		} else {
			if end = jsontree.ScalarEnd(text, pos); end == pos || !endsWord(ascii.At(text, end)) {
				break
			}
			rp.sawScalar, rp.valueEnd, expect = true, end, expectComma
		}
		if rp.comma != 0 && rp.comma < from {
			rp.out.WriteByte(',') // it came before white space, so it is not in the run
		}
		pos, rp.comma = end, 0
	}
	rp.writeRun(text, from, pos)
	rp.pos, rp.expect, rp.ready = pos, expect, rp.out.Len()
}

// writeRun writes text[from:to], without the comma that is held back.
func (rp *Repairer) writeRun(text string, from, to int) {
	if rp.comma >= from {
		to = rp.comma
	}
	if from < to {
		rp.out.Grow(to - from) // it doubles the buffer, where appending would add a quarter
		rp.out.WriteString(text[from:to])
	}
}

// endsWord reports whether c, which follows a number or a literal, shows that it is whole.
func endsWord(c byte) bool {
	return c == ',' || jsontree.IsClosingBracket(c) || c == ' ' || c == '\n'
}

// plainStringEnd returns the end of the string at i, if no rule of repair applies to it:
// it is whole, in double quotes, and has neither an escape nor a lowQuote. Otherwise it
// returns i.
func plainStringEnd(text string, i int) int {
	if text[i] != '"' {
		return i
	}
	end := jsontree.PlainEnd(text, i+1)
	if ascii.At(text, end) == '"' {
		return end + 1
	}
	rest := end
	if end = unescapedEnd(text, rest); ascii.At(text, end) != '"' || strings.Contains(text[rest:end], lowQuote) {
		return i
	}
	return end + 1
}
