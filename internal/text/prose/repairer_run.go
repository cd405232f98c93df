package prose

import (
	"strings"
	"unicode/utf8"

	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/jsontree"
)

// Most of a reply needs no repair. This file passes over a run of such tokens in one loop,
// and copies them together. It stops before anything else and leaves that to
// [Repairer.step], so it never edits and never fails.

// canCopyRun reports whether the Repairer is inside a container with no repair under way:
// between two tokens, or in a string that only copyRun has read.
func (rp *Repairer) canCopyRun() bool {
	if rp.quote != 0 {
		return rp.pos == rp.str.runEnd
	}
	inToken := rp.commentEnd != "" || rp.wordEnd > rp.pos || rp.expect == expectColon
	if inToken || len(rp.open) == 0 {
		return false
	}
	return rp.missingComma == 0 && rp.omission == 0 && len(rp.doubled) == 0 && rp.expect != expectBrace
}

// copyRun reads on while the tokens need no repair, up to the value's last bracket. It
// reports whether there is nothing more to do until more text comes.
func (rp *Repairer) copyRun(text string) (waits bool) {
	pos, expect, child := rp.pos, rp.expect, rp.expectedChild()
	from := pos // text[from:pos] has been read but not written
	if rp.quote != 0 {
		if pos = rp.plainValue(text, pos); rp.quote == 0 {
			expect = expectComma
		}
	}
run:
	for pos < len(text) && rp.quote == 0 {
		end := pos + 1
		switch c := text[pos]; {
		case c == ',' && expect == expectComma:
			rp.comma, rp.sawPunctuation = pos, true
			pos, expect = end, child
			continue
		case c == '"' && expect == expectKey:
			end = plainContentEnd(text, end)
			if !strings.HasPrefix(text[end:], `":`) {
				waits = strings.HasPrefix(`":`, text[end:]) && rp.mayReadAgain(text, pos)
				break run
			}
			rp.sawKey, rp.sawPunctuation, rp.keyIsBare = true, true, false
			end, expect = end+len(`":`), expectValue
		case c <= ' ':
			if end = jsontree.SkipSpace(text, pos); end == pos {
				break run
			}
			rp.writeRun(text, from, pos)
			pos, from = end, end
			continue
		case jsontree.IsClosingBracket(c):
			last := len(rp.open) - 1
			if last == 0 || rp.comma != 0 || expect == expectValue || c != jsontree.ClosingBracket(rp.open[last]) {
				break run
			}
			rp.open, rp.valueEnd = rp.open[:last], end
			expect, child = expectComma, rp.expectedChild()
		case expect > expectItem: // only values are left
			break run
		case c == '"':
			rp.str, rp.quote, rp.sawPunctuation = stringState{opener: pos, content: end}, '"', true
			if end = rp.plainValue(text, end); rp.quote == 0 {
				expect = expectComma
			}
		case jsontree.IsOpeningBracket(c):
			if len(rp.open) >= rp.maxDepth {
				break run
			}
			rp.open = append(rp.open, c)
			child = rp.expectedChild()
			expect = child
		default:
			if end = jsontree.ScalarEnd(text, pos); end == pos || !endsWord(ascii.At(text, end)) {
				waits = end == len(text) && rp.mayReadAgain(text, pos)
				break run
			}
			rp.sawScalar, rp.valueEnd, expect = true, end, expectComma
		}
		if rp.comma != 0 && rp.comma < from {
			rp.out.WriteByte(',') // it came before this run began
		}
		pos, rp.comma = end, 0
	}
	rp.writeRun(text, from, pos)
	rp.pos, rp.expect, rp.ready = pos, expect, rp.out.Len()
	return waits || pos == len(text)
}

// mayReadAgain reports whether the token at pos, which the text ends in, can be left until
// more text comes. It must be short, and must not be the first sign that this is JSON.
func (rp *Repairer) mayReadAgain(text string, pos int) bool {
	const maxSize = 64
	return !rp.final && rp.sawKey && len(text)-pos <= maxSize
}

// plainValue passes over the plain content of the open string from pos on, and returns
// where it stopped. If that is after the closing quote, the string is no longer open.
func (rp *Repairer) plainValue(text string, pos int) (end int) {
	end = plainContentEnd(text, pos)
	if ascii.At(text, end) != '"' {
		rp.str.runEnd = end
		return end
	}
	rp.str.closer, rp.str.end = end, end+1
	rp.quote, rp.sawScalar, rp.valueEnd = 0, true, end+1
	return end + 1
}

// plainContentEnd passes over string content to which no rule of repair applies. It stops
// at an escape, and no later than at a lowQuote.
func plainContentEnd(text string, i int) int {
	if i = jsontree.PlainEnd(text, i); ascii.At(text, i) < utf8.RuneSelf {
		return i
	}
	if end := unescapedEnd(text, i); !strings.Contains(text[i:end], lowQuote) {
		return end
	}
	return i
}

// writeRun writes text[from:to], without the comma that is held back.
func (rp *Repairer) writeRun(text string, from, to int) {
	if rp.comma >= from {
		to = rp.comma
	}
	if rp.out.Cap()-rp.out.Len() < to-from {
		rp.out.Grow(to - from) // it doubles the buffer, where appending would add a quarter
	}
	rp.out.WriteString(text[from:to])
}

// endsWord reports whether c, which follows a number or a literal, shows that it is whole.
func endsWord(c byte) bool {
	return c == ',' || jsontree.IsClosingBracket(c) || c == ' ' || c == '\n'
}
