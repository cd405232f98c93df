package prose

import (
	"strings"
	"sync"

	"github.com/structout/structout/internal/text/ascii"
)

// This file recognises TeX commands whose first letter also makes a JSON escape, such
// as \frac, \nabla, \rho and \times. See backslash.go for the names of the parameters.

// A texClass says how strongly a word after a backslash suggests a TeX command. Commands
// that start with b need no class: see backspaceUse.
type texClass uint8

const (
	notTeX texClass = iota
	// weakTeX may as well be an escape and a word, as \text is a tab and "ext".
	weakTeX
	// spacedTeX is weak, but is proven by spaces on both sides or by an argument, as in
	// "x \to 0" and "\tan(x)".
	spacedTeX
	// strongTeX has no other likely reading.
	strongTeX
)

// texCommands lists the commands of TeX, LaTeX, amsmath, amssymb and common packages.
var texCommands = [...]string{
	strongTeX: `fallingdotseq fbox fboxsep fcolorbox flalign flat flushbottom flushleft flushright fontfamily fontseries fontshape
		fontsize footnote footnotemark footnotesize footnotetext forall frac frak framebox frametitle frenchspacing frown
		nabla natural nearrow negmedspace negthickspace negthinspace newcommand newcounter newenvironment newlength newline
		newpage newtheorem nicefrac nobreak nocite noindent nolimits nonumber nopagebreak normalfont normalsize notag notin
		nwarrow raggedleft raggedright raisebox rangle rarr rbrace rbrack rceil renewcommand renewenvironment resizebox
		restriction rfloor rgroup rhd rho right rightarrow rightarrowtail rightharpoondown rightharpoonup rightleftarrows
		rightleftharpoons rightrightarrows rightsquigarrow rightthreetimes risingdotseq rlap rm rmfamily rmoustache rotatebox
		rparen rrbracket rtimes rVert rvert tableofcontents tabularnewline textasciicircum textasciitilde textbackslash
		textbf textbullet textcelsius textcircled textcolor textcopyright textdagger textdegree textdollar textellipsis
		textemdash textendash texteuro textgreater textheight textit textless textmd textmu textnormal textpm textregistered
		textrm textsc textsf textsl textsterling textstyle textsubscript textsuperscript texttimes texttrademark texttt
		textunderscore textup textwidth therefore theta thetasym thickapprox thicksim thickspace thinspace thispagestyle
		tikz tilde times today toprule triangle triangledown triangleleft trianglelefteq triangleq triangleright
		trianglerighteq ttfamily twoheadleftarrow twoheadrightarrow`,
	spacedTeX: `neq tan tanh tau tfrac to`,
	weakTeX: `ncong ne neg nexists ngeq ngeqq ngeqslant ngtr ni nLeftarrow nleftarrow nLeftrightarrow nleftrightarrow nleq nleqq
		nleqslant nless nmid norm not nparallel nprec npreceq nRightarrow nrightarrow nshortmid nshortparallel nsim nsubset
		nsubseteq nsubseteqq nsucc nsucceq nsupset nsupseteq nsupseteqq ntriangleleft ntrianglelefteq ntriangleright
		ntrianglerighteq nu num nVDash nVdash nvDash nvdash rank real ref root rq rule tag tbinom text tg th
		thanks tiny title top tr tt`,
}

var texClasses = sync.OnceValue(func() map[string]texClass {
	classes := map[string]texClass{}
	for class, names := range texCommands {
		for name := range strings.FieldsSeq(names) {
			classes[name] = texClass(class)
		}
	}
	return classes
})

// texClassOf returns the class of word, which is notTeX if it is not a command.
func texClassOf(word string) texClass { return texClasses()[word] }

// texStarts has a bit for the first three letters of each command, which rules out most
// words for less than a look-up costs. It is built at start-up, with no allocation, because
// clean JSON consults it for each \n and \t before a letter.
var texStarts = func() (starts [32][32]uint32) {
	for _, names := range texCommands {
		for name := range strings.FieldsSeq(names) {
			starts[name[0]%32][name[1]%32] |= letterBit(ascii.At(name, 2))
		}
	}
	return starts
}()

// mayStartTeX is a quick test that holds for the first three bytes of every command.
func mayStartTeX(first, second, third byte) bool {
	if !ascii.IsLetter(third) {
		third = 0
	}
	return texStarts[first%32][second%32]&letterBit(third) != 0
}

// mathWindow bounds the search for the marks around a command.
const mathWindow = 80

// contextProvesTeX reports whether the text right beside a weak command proves it one.
func contextProvesTeX(before, word, after string) bool {
	lead, next := strings.TrimSuffix(before, " "), after[0]
	afterSpace := lead != before
	switch {
	case next == '{' && isIndent(before): // indented code may have a name before a brace
		return len(word) > 3 && !isIndentedCode(before, after)
	case next == '{': // \text{m}
		return len(word) > 2
	case strings.HasSuffix(lead, `\(`): // \( \nu
		return true
	case strings.HasSuffix(lead, `\[`), strings.HasSuffix(lead, "$$"): // a displayed formula may start with a line break
		return word[0] != 'n'
	case word == "top": // A^\top
		return strings.HasSuffix(before, "^")
	case word == "ne": // x \ne 0
		beforeNumber := next == ' ' && ascii.IsDigit(ascii.At(strings.TrimPrefix(after[1:], "-"), 0))
		return afterSpace && endsInOperand(lead) && beforeNumber
	case texClassOf(word) != spacedTeX:
		return false
	case afterSpace && next == ' ': // x \to 0, but two spaces and a tab may be indentation
		return word[0] != 't' || !strings.HasSuffix(lead, " ")
	case word == "neq", word == "to": // x\neq0
		return endsInVariable(before) && (ascii.IsDigit(next) || (next == ' ' && word == "neq"))
	case isIndent(before), endsInWord(before): // in code, a tab may separate a type from a name
		return false
	case word == "tfrac": // \tfrac12
		return ascii.IsDigit(next) || strings.HasSuffix(before, "{")
	}
	return strings.IndexByte("(^_", next) >= 0 || strings.HasSuffix(before, "{") // \tan(x), \tau_0
}

// isIndentedCode reports whether a name between indentation and a brace is code, as in
// "\n\text{}", where a tab comes before "ext{}".
func isIndentedCode(before, after string) bool {
	isEmptyOrOpen := strings.HasPrefix(after, "{}") || strings.HasPrefix(after, `{\n`)
	return isEmptyOrOpen || strings.HasSuffix(before, `{\n`) || strings.HasSuffix(before, `\t`)
}

// endsInVariable reports whether s ends in a name of one letter.
func endsInVariable(s string) bool {
	lead := ascii.At(s, len(s)-2)
	continuesName := ascii.IsLetter(lead) || lead == '\\' || lead == '_' || lead == '\''
	return ascii.IsLetter(ascii.Last(s)) && !continuesName
}

// endsInOperand reports whether s ends in a variable, a digit or a closing parenthesis.
func endsInOperand(s string) bool {
	last := ascii.Last(s)
	return endsInVariable(s) || ascii.IsDigit(last) || last == ')'
}

// endsInWord reports whether s ends in letters that are neither a variable nor a command.
func endsInWord(s string) bool {
	start := len(s)
	for len(s)-start < maxWordLen && ascii.IsLetter(ascii.At(s, start-1)) {
		start--
	}
	return len(s)-start > 1 && ascii.At(s, start-1) != '\\'
}

// standsAsSymbol reports whether a weak command stands where a symbol would in a line of
// mathematics, as \nu does in "a frequency \nu of 5 Hz". That suggests a command, but does
// not prove one.
func standsAsSymbol(before, word, after string, quote rune) bool {
	last, next := ascii.Last(before), after[0]
	mayBeSymbol := len(word) <= 4 && (word[0] == 'n' || texClassOf(word) == spacedTeX)
	endsSentence := next == '.' && !ascii.IsLetter(ascii.At(after, 1))
	endsSymbol := rune(next) == quote || strings.IndexByte(" _^),", next) >= 0 || ascii.IsDigit(next) || endsSentence
	switch {
	case !mayBeSymbol, !endsSymbol:
		return false
	case strings.HasPrefix(after, " ="): // usually a new line of code that assigns to u or i
		return word == "nu" && (before == "" || last == ' ')
	case before == "", strings.IndexByte("=(/", last) >= 0: // f(\nu)
		return word != "to" && word != "tan"
	case last == ' ': // after a word and one space
		return ascii.At(before, len(before)-2) > ' '
	}
	beforeNumber := ascii.IsDigit(next) || (next == ' ' && ascii.IsDigit(ascii.At(after, 1)))
	return endsInOperand(before) && (beforeNumber || word == "nu") // x\ne0, h\nu
}

// formulaUse returns the use of a weak command by the inline formula around it, or useEscape
// if there is none. A formula with a raw line break may as well be two lines that each have
// a $, so there the command has two readings. A Repairer may write that break as \u000a.
func formulaUse(before, after string, quote rune) backslashUse {
	start, closer := openFormula(before)
	if closer == "" {
		return useEscape
	}
	size, known := formulaEnd(after, closer, quote)
	switch {
	case !known:
		return useUnknown
	case size < 0:
		return useEscape
	case hasRawBreak(start) || hasRawBreak(after[:size]):
		return useUnclear
	}
	return useLiteral
}

func hasRawBreak(content string) bool {
	return strings.Contains(content, "\n") || strings.Contains(content, `\u000a`)
}

// openFormula returns the start of the inline formula that is open at the end of before, and
// what would close it: `\)` after `\(`, "$" after a $ that starts a word, or "" if none is
// open. A displayed formula may hold real line breaks, so it does not count.
func openFormula(before string) (start, closer string) {
	near := before[max(len(before)-mathWindow, 0):]
	if strings.Contains(near, `\(`) { // a search forwards is much faster than one backwards
		if i := strings.LastIndex(near, `\(`); i > strings.LastIndex(near, `\)`) && !hasEscapedBreak(near[i:]) {
			return near[i:], `\)`
		}
	}
	i := strings.LastIndexByte(near, '$')
	if i < 0 || ascii.At(near, i+1) == ' ' || hasEscapedBreak(near[i:]) {
		return "", ""
	}
	lead := before[:len(before)-len(near)+i]
	if lead == "" || strings.IndexByte(" \n([*:", lead[len(lead)-1]) >= 0 || strings.HasSuffix(lead, `\n`) {
		return near[i:], "$"
	}
	return "", ""
}

// formulaEnd returns where closer ends the formula that after continues, or -1 if a \n or
// the end of the string comes first. known is false while after is too short to tell.
func formulaEnd(after, closer string, quote rune) (end int, known bool) {
	for i, r := range after[:min(len(after), mathWindow)] {
		switch {
		case r == quote:
			return -1, true
		case closer != "$":
			if !strings.HasSuffix(after[:i+1], closer) {
				continue
			}
			if hasEscapedBreak(after[:i]) {
				return -1, true
			}
			return i, true
		case r == '$':
			next, known := ascii.At(after, i+1), i+1 < len(after)
			isPriceOrVariable := ascii.IsAlphanumeric(next) || strings.IndexByte("${(_?", next) >= 0 // $5, $name, $(cmd)
			if ascii.At(after, i-1) == ' ' || isPriceOrVariable || hasEscapedBreak(after[:i]) {
				return -1, known
			}
			return i, known
		}
	}
	return -1, len(after) >= mathWindow
}

// hasEscapedBreak reports whether content has a \n that starts no command.
func hasEscapedBreak(content string) bool {
	for i := range len(content) {
		if strings.HasPrefix(content[i:], `\n`) && texClassOf(lettersAt(content, i+1)) == notTeX {
			return true
		}
	}
	return false
}
