package prose

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/structout/structout/internal/text/ascii"
)

// mixedQuote returns the offset in content of a quote of the other style, straight or
// curly, that was meant to end the string, or -1. quote is what did end it. Without this
// check, these two items would be read as one:
//
//	[“a", "b”]
//
// Such a quote closes no quotation inside the string, and a separator and another quote
// follow it.
func mixedQuote(content string, quote rune) int {
	var opener, closer rune
	switch quote {
	case '”':
		opener, closer = '"', '"'
	case '’':
		opener, closer = '\'', '\''
	case '\'':
		if strings.IndexByte(content, "’"[0]) < 0 {
			return -1 // a byte is much quicker to look for than a character
		}
		opener, closer = '‘', '’'
	default:
		if strings.IndexByte(content, '\n') < 0 {
			return -1 // it is valid JSON
		}
		opener, closer = '“', '”'
	}
	if !strings.ContainsRune(content, closer) {
		return -1
	}
	lastQuote := strings.LastIndexAny(content, `"'“”‘’`)
	inside := false // in a quotation within the string
	paired := -1    // the last quote that could have ended the string, but closed a quotation
	for i, r := range content {
		if (r != opener && r != closer) || ascii.At(content, i-1) == '\\' {
			continue
		}
		rest := content[i+utf8.RuneLen(r):]
		ends := r == closer && i < lastQuote && startsWithSeparator(rest)
		switch {
		case ascii.IsLetter(ascii.At(content, i-1)) && ascii.IsLetter(ascii.At(rest, 0)): // an apostrophe
		case ends && !inside:
			return i
		case ends:
			inside, paired = false, i
		default:
			inside = r == opener && (!inside || opener != closer)
		}
	}
	if inside && opener == closer {
		return paired // the quotes do not pair up after all
	}
	return -1
}

// startsWithSeparator reports whether s starts with what may follow a string in JSON.
func startsWithSeparator(s string) bool {
	r, _ := utf8.DecodeRuneInString(strings.TrimLeft(s, " \t"))
	return strings.ContainsRune(",:}]，：\r\n", r)
}

// lowQuote opens a quotation in German and other languages. Models often close it
// with a straight quote, and do not escape that:
//
//	{"note": "Im „Set" enthalten"}
const lowQuote = "„"

// hasOpenLowQuote reports whether content ends inside a quotation that lowQuote opened.
func hasOpenLowQuote(content string) bool {
	if !strings.Contains(content, lowQuote) {
		return false
	}
	return !strings.ContainsAny(content[strings.LastIndex(content, lowQuote):], `"“”`)
}

// continuesString reports whether rest, which follows a quote in a value, can only be
// more of that string. known is false while rest is too short to tell.
func continuesString(rest string) (continues, known bool) {
	const window = 2 * maxWordLen
	head := rest[:min(len(rest), window)]
	if ascii.At(head, 0) == '"' {
		return true, true
	}
	text, afterComma := strings.CutPrefix(head, ",")
	text = strings.TrimLeft(text, " ")
	if !utf8.FullRuneInString(text) {
		return false, len(head) == window
	}
	r, _ := utf8.DecodeRuneInString(text)
	if !afterComma {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(".!?:;()-–—\\„", r), true
	}
	// After a comma, a word may be a literal or a bare key.
	size := strings.IndexFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	if size == 0 {
		return r == '„', true
	}
	if size < 0 || len(text) < size+utf8.UTFMax {
		return false, len(head) == window
	}
	isLiteral := slices.Contains(literals, text[:size])
	return text[size] == ' ' && text[size+1] != ':' && !isLiteral, true
}

// openOtherQuote opens a string in single or curly quotes.
func (rp *Repairer) openOtherQuote(text string, final bool) bool {
	r, size := utf8.DecodeRuneInString(text[rp.pos:])
	closer, kind := closingQuote(r), EditCurlyQuote
	if closer == 0 || rp.strict {
		return rp.word(text, final)
	}
	if r == '\'' {
		kind = EditSingleQuote
	}
	rp.edit(kind, rp.pos)
	return rp.openString(closer, size)
}

// closingQuote returns what ends a string that r opens, or 0 if r opens none.
func closingQuote(r rune) rune {
	switch r {
	case '"', '\'':
		return r
	case '“', '”':
		return '”'
	case '‘':
		return '’'
	}
	return 0
}

// mayCloseQuotation reports whether the quote at the position may close a quotation
// inside the string, and not the string.
func (rp *Repairer) mayCloseQuotation(text string) bool {
	isMemberOrItem := rp.expect != expectKey && len(rp.open) > 0
	return !rp.strict && rp.quote == '"' && isMemberOrItem && hasOpenLowQuote(text[max(rp.str.content, rp.str.quotationEnd):rp.pos])
}

// closeQuotation keeps the quote at the position as part of the string, if what follows it
// could not be JSON. Otherwise the quote ends the string. See lowQuote.
func (rp *Repairer) closeQuotation(text string) bool {
	continues, known := continuesString(text[rp.pos+1:])
	switch {
	case !known && !rp.final:
		return false
	case !continues:
		return rp.closeString(text, 1)
	}
	rp.edit(EditCurlyQuote, rp.pos)
	rp.out.WriteString(`\"`)
	rp.pos++
	rp.str.quotationEnd = rp.pos
	rp.releaseString()
	return true
}
