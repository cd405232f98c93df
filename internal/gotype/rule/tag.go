package rule

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file takes the text of a validate tag apart, as validator does.

var (
	paramEscaper   = strings.NewReplacer(",", "0x2C", "|", "0x7C")
	paramUnescaper = strings.NewReplacer("0x2C", ",", "0x7C", "|")
)

// Split returns the name and the parameter of one rule.
func Split(tag string) (name, param string) {
	name, param, _ = strings.Cut(tag, "=")
	return name, paramUnescaper.Replace(param)
}

// Join is the inverse of [Split].
func Join(name, param string) string {
	if param == "" || strings.Contains(name, "|") {
		return name
	}
	return name + "=" + paramEscaper.Replace(param)
}

// Layout returns the parameter of the datetime rule among the parts of a tag, or "".
func Layout(parts []string) string {
	for _, part := range parts {
		if name, param := Split(part); name == "datetime" && !strings.Contains(part, "|") {
			return param
		}
	}
	return ""
}

// IsNumeric reports whether the parts of a tag limit a string to a number.
func IsNumeric(parts []string) bool {
	return slices.Contains(parts, "numeric") || slices.Contains(parts, "number")
}

// NamesIn returns the name of each of the alternatives in a|b.
func NamesIn(tag string) (names []string) {
	for alternative := range strings.SplitSeq(tag, "|") {
		name, _, _ := strings.Cut(alternative, "=")
		names = append(names, name)
	}
	return names
}

var paramWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'[^']*'|\S+`) })

// Words splits a parameter as validator does: at spaces, except in single quotes.
func Words(param string) []string {
	words := paramWords().FindAllString(param, -1)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "'", "")
	}
	return words
}
