package rule

import (
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/structout/structout/internal/text/coerce"
)

// Validator's rules on strings mostly run a regular expression, which costs more than the
// rest of a parse. The tests in this file accept the common valid strings, and refuse
// nothing: validator decides on every other string.

// acceptor returns the test for the rule of that name, or nil.
func acceptor(name, param string) func(string) bool {
	switch name {
	case "email":
		return isPlainEmail
	case "uuid", "uuid_rfc4122":
		return isUUID
	case "url", "uri", "http_url":
		return isPlainURL
	case "datetime":
		return func(s string) bool { return isInLayout(s, param) }
	case "startswith":
		return func(s string) bool { return strings.HasPrefix(s, param) }
	case "endswith":
		return func(s string) bool { return strings.HasSuffix(s, param) }
	}
	if allowed := characterRules[name]; allowed != nil {
		return func(s string) bool { return s != "" && consistsOf(s, allowed()) }
	}
	return nil
}

type asciiSet [utf8.RuneSelf]bool

// characterRules has the rules that take any run of the characters that they take one by
// one. Validator is asked once which ASCII characters those are.
var characterRules = func() map[string]func() *asciiSet {
	rules := map[string]func() *asciiSet{}
	for name := range strings.FieldsSeq("alpha alphaspace alphanum alphaunicode alphanumunicode numeric number hexadecimal ascii printascii lowercase uppercase") {
		rules[name] = sync.OnceValue(func() *asciiSet {
			var allowed asciiSet
			for c := range allowed {
				allowed[c] = builtin().Var(string(rune(c)), name) == nil
			}
			return &allowed
		})
	}
	return rules
}()

func consistsOf(s string, set *asciiSet) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf || !set[s[i]] {
			return false
		}
	}
	return true
}

func isInLayout(s, layout string) bool {
	if layout == time.DateOnly && len(s) == coerce.DateSize {
		_, reason := coerce.Date(s)
		return reason == ""
	}
	_, err := time.Parse(layout, s)
	return err == nil
}

// isPlainURL accepts a web address that has only a host's name before its path, and no escapes.
func isPlainURL(s string) bool {
	rest, ok := strings.CutPrefix(s, "https://")
	if !ok {
		rest, ok = strings.CutPrefix(s, "http://")
	}
	host, path, _ := strings.Cut(rest, "/")
	for i := range len(path) {
		if c := path[i]; c <= ' ' || c > '~' || c == '%' {
			return false
		}
	}
	return ok && isDotted(host, false)
}

// isPlainEmail accepts an address of letters and digits, with single marks between them.
func isPlainEmail(s string) bool {
	local, domain, _ := strings.Cut(s, "@")
	dot := strings.LastIndexByte(domain, '.')
	if dot <= 0 || !isDotted(local, true) || !isDotted(domain, false) {
		return false
	}
	return isLetter(domain[dot+1]) && isLetter(domain[len(domain)-1])
}

// isDotted reports whether s is runs of letters and digits with single marks between them.
func isDotted(s string, local bool) bool {
	afterMark := true
	for i := range len(s) {
		switch c := s[i]; {
		case isLetter(c) || c-'0' <= 9:
			afterMark = false
		case !afterMark && isMark(c, local):
			afterMark = true
		default:
			return false
		}
	}
	return !afterMark
}

// isMark reports whether c may join two parts of an address. The local part allows more than the domain.
func isMark(c byte, local bool) bool {
	if c == '_' || c == '+' {
		return local
	}
	return c == '.' || c == '-'
}

func isUUID(s string) bool {
	const shape = "00000000-0000-0000-0000-000000000000"
	if len(s) != len(shape) {
		return false
	}
	for i := range len(s) {
		hex := s[i]-'0' <= 9 || (s[i]|0x20)-'a' < 6
		if (shape[i] == '-' && s[i] != '-') || (shape[i] == '0' && !hex) {
			return false
		}
	}
	return true
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
