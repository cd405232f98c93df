package prose

import (
	"strings"
	"unicode/utf8"

	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/lazyregexp"
)

// This file decides whether a backslash in a string starts an escape or stands for
// itself. Models often fail to double the backslashes of TeX, Windows paths and
// regular expressions. Some of the results are invalid JSON, as "\sqrt" is. Others
// are valid and wrong: JSON reads "\times" as a tab and "imes".
//
// Each backslash gets a backslashUse from the text close to it, and Repairer.backslash
// combines those of one string. In the three backslash files, the parameters are:
//
//	before  the string's content up to the backslash, as it was written
//	rest    the text from the backslash on, as far as it has arrived
//	word    the letters after the backslash, such as "times"
//	after   the text after word, of which at least one byte has arrived
//	quote   what ends the string

// A backslashUse is what the text around a backslash says about it.
type backslashUse uint8

const (
	// useUnknown means that more text is needed.
	useUnknown backslashUse = iota
	// useEscape starts a JSON escape, as in "one\nTwo".
	useEscape
	// useLiteral stands for itself, and shows that the string's backslashes do, as in
	// "\sqrt" and "\frac".
	useLiteral
	// useEither is an escape in a string with no literal backslash, and stands for itself
	// after one, as \text does in "\sqrt2 \text m". Before one, it has two readings.
	useEither
	// useDoubtful is an escape, but has two readings in a string with a literal backslash,
	// as \n has in "\sqrt2\nand".
	useDoubtful
	// useUnclear has two readings even with no literal backslash, as in "a frequency \nu of",
	// unless the string has ordinary escapes of the same letter.
	useUnclear
	// useForeign starts an escape of another language, as in "\x41", and is always refused.
	useForeign
)

// maxWordLen is longer than any word in the tables.
const maxWordLen = 32

// lettersAt returns the letters from i on, up to maxWordLen of them.
func lettersAt(s string, i int) string {
	end := i
	for end < len(s) && end-i < maxWordLen && ascii.IsLetter(s[end]) {
		end++
	}
	return s[i:end]
}

// wordHasEnded reports whether s holds the end of the word at i, or enough of it.
func wordHasEnded(s string, i int) bool {
	for end := i; end < len(s); end++ {
		if !ascii.IsAlphanumeric(s[end]) || end-i == maxWordLen {
			return true
		}
	}
	return false
}

// foreignEscape matches a character's code as Python, C or JavaScript write it,
// and a broken \u escape.
var foreignEscape = lazyregexp.New(`^\\(x[[:xdigit:]]{2}|u[{0-9]|u[[:xdigit:]]{2}|U[[:xdigit:]]{8}|[0-3][0-7]{2}\D)`)

// invalidEscapeUse returns the use of a backslash that starts no JSON escape. It stands for
// itself, as in "\d+", unless another language would read it as an escape.
func invalidEscapeUse(rest string) backslashUse {
	if !utf8.FullRuneInString(rest[1:]) || !wordHasEnded(rest, 1) {
		return useUnknown
	}
	r, _ := utf8.DecodeRuneInString(rest[1:])
	switch {
	case r < ' ', closingQuote(r) != 0, r == '’': // a line that is continued, or a quote that is escaped
		return useForeign
	case strings.ContainsRune("xuU0123", r) && foreignEscape().MatchString(rest[:min(len(rest), maxWordLen)]):
		return useForeign
	}
	return useLiteral
}

// controlUse returns the use of the \b, \f, \n, \r or \t that starts rest. It looks for
// proof of a literal backslash in the word, and then in a path or a formula around it.
func controlUse(before, rest string, quote rune) backslashUse {
	if !wordHasEnded(rest, 1) {
		return useUnknown
	}
	word := lettersAt(rest, 1)
	after := rest[1+len(word):]
	if word[0] == 'b' {
		return backspaceUse(before, word, after)
	}
	class := texClassOf(word)
	if class == strongTeX || isPathName(word) {
		return useLiteral
	}
	if (class != notTeX || mayStartPath(before, word)) && !hasLookahead(after, quote) {
		return useUnknown
	}
	if use := pathUse(before, word, after); use != useEscape {
		return use
	}
	switch {
	case class == notTeX:
	case contextProvesTeX(before, word, after):
		return useLiteral
	default:
		if use := formulaUse(before, after, quote); use != useEscape {
			return use
		}
	}
	return unprovenUse(before, word, after, quote)
}

// unprovenUse is controlUse for a backslash that nothing proves literal. It says how far
// the escape can be trusted if the string turns out to have literal backslashes.
func unprovenUse(before, word, after string, quote rune) backslashUse {
	isCommand := texClassOf(word) != notTeX
	next := after[0] // the byte after the escape
	if len(word) > 1 {
		next = word[1]
	}
	switch {
	case isCommand && standsAsSymbol(before, word, after, quote): // a frequency \nu of
		return useUnclear
	case word[0] == 'n' && ascii.IsLower(next), isCommand && isIndent(before): // one\nand, \n\text
		return useDoubtful
	case isCommand, word[0] == 'f' && ascii.IsAlphanumeric(next): // \text, \foo
		return useEither
	case word[0] == 'n', isIndent(before): // one\nTwo, \n\treturn
		return useEscape
	case ascii.IsLower(next) && inPath(before): // C:\Users\tom
		return useEither
	case ascii.IsLower(next), ascii.IsAlphanumeric(next) && inPath(before): // a\tb, C:\Users\t1
		return useDoubtful
	}
	return useEscape
}

// hasLookahead reports whether enough of after has arrived for the rules that look at it:
// a few bytes, or the end of the string.
func hasLookahead(after string, quote rune) bool {
	const size = 4
	return len(after) >= size || strings.ContainsRune(after, quote)
}

// backspaceUse is controlUse for \b. Text seldom has a backspace, so the backslash is
// literal before a word, and where a regular expression would have a word boundary.
func backspaceUse(before, word, after string) backslashUse {
	if strings.HasPrefix(after, `\'`) {
		after = after[1:] // it is read as an apostrophe
	}
	next := after[0]
	atStart := before == "" || strings.IndexByte(" ()$^|", ascii.Last(before)) >= 0
	startsTerm := len(word) > 1 || ascii.IsDigit(next) || next == '(' || next == '['
	switch {
	case strings.HasSuffix(strings.TrimSuffix(before, " "), `\b`): // real backspaces come in runs
	case len(word) > 3, len(word) == 3 && next != '\\': // \beta, \bar
		return useLiteral
	case atStart && startsTerm: // \bf, \b[a-z]
		return useLiteral
	case len(word) == 1 && strings.IndexByte(`"'|)$`, next) >= 0 && endsPattern(before): // cat\b|dog
		return useLiteral
	case after == `\`:
		return useUnknown
	case atStart && next == '\\' && strings.IndexByte(`\dwsDWSp`, after[1]) >= 0: // \b\d+
		return useLiteral
	}
	return useEither
}

// endsPattern reports whether s ends as a regular expression does before a word boundary:
// in a group, a repetition, or a word of at least three characters.
func endsPattern(s string) bool {
	n := len(s)
	endsInWord := n >= 3 && ascii.IsAlphanumeric(s[n-1]) && ascii.IsAlphanumeric(s[n-2]) && ascii.IsAlphanumeric(s[n-3])
	return endsInWord || strings.IndexByte(")]}+", ascii.Last(s)) >= 0
}

// isIndent reports whether before ends in a line break or a tab, escaped or raw, so that a
// \t after it is likely indentation.
func isIndent(before string) bool {
	return strings.HasSuffix(before, `\n`) || strings.HasSuffix(before, `\t`) || strings.HasSuffix(before, "\n") ||
		strings.HasSuffix(before, "\t")
}

// pairUse returns the use of the \\ that starts rest, and how many bytes of rest it covers.
// It is an escaped backslash. But in a string whose backslashes stand for themselves, it
// may end a row in TeX, as in 1 \\ 2, or start a network path, as in \\server\share. There
// it is doubtful. inTable says that \begin came before.
func pairUse(before, rest string, inTable bool) (_ backslashUse, size int) {
	switch next := ascii.At(rest, 2); {
	case strings.HasPrefix(rest, `\\\\`):
		return useEscape, 4
	case rest == `\\\` || !wordHasEnded(rest, 2):
		return useUnknown, 0
	case next == '\\' && rest[3] != '"', next <= ' ', ascii.IsDigit(next):
		return useDoubtful, 2
	case inTable && len(lettersAt(rest, 2)) < 3 && !strings.ContainsRune("()]{}", rune(next)):
		return useDoubtful, 2
	}
	if host := lettersAt(rest, 2); len(host) > 1 && strings.IndexByte(`\-.0123456789`, ascii.At(rest, 2+len(host))) >= 0 {
		near := before[max(len(before)-mathWindow, 0):]
		if !strings.ContainsAny(near, `\$`) && (near == "" || near[len(near)-1] == ' ') {
			return useDoubtful, 2
		}
	}
	return useEscape, 2
}

// mayBeLiteral is a quick test that holds wherever controlUse could give useLiteral or
// useUnclear. It lets most escapes of clean JSON skip the full rules. letter follows the
// backslash, and here after is all the text that follows letter.
func mayBeLiteral(before string, letter byte, after string) bool {
	if letter == 'b' {
		return true
	}
	switch last := ascii.Last(before); {
	case !ascii.IsLetter(ascii.At(after, 0)):
		return false
	case letter == 'f', last == ':' && endsInDrive(before):
		return true
	case last == '.' && (isDots(before) || strings.HasSuffix(before, `".`) || strings.HasSuffix(before, `"..`)):
		return true // with a quote, if before is a whole document
	case !mayStartTeX(letter, after[0], ascii.At(after, 1)):
		return false
	}
	rest := lettersAt(after, 0)
	var word [1 + maxWordLen]byte
	word[0] = letter
	size := 1 + copy(word[1:], rest)
	return texClassOf(string(word[:size])) != notTeX
}
