// Package pattern matches the regular expressions of JSON Schema: ECMA-262, as
// real schemas write it. A pattern runs on RE2, in linear time, unless it needs
// backtracking; then it runs on regexp2, with a time limit.
//
// Characters are code points, as under ECMA-262's unicode flag, but the loose
// spellings that the flag forbids, such as \_ and [\w-.], are taken too. So are
// (?i), \A, \z, \Z, \pL and [[:alpha:]], which other languages brought in.
package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// TimeLimit is how long a match that backtracks may take.
const TimeLimit = time.Second

// stackSlots bounds the memory of a match that backtracks, to about 128 MB.
const stackSlots = 16 << 20

// Pattern is a compiled pattern. It is safe for concurrent use.
type Pattern struct {
	src          string
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp
}

// Compile reads src, which matches anywhere in a string unless it is anchored.
func Compile(src string) (*Pattern, error) {
	if text, ok := translate(src, re2); ok {
		if re, err := regexp.Compile(text); err == nil {
			return &Pattern{src: src, linear: re}, nil
		}
	}
	tidy, _ := translate(src, ecma)
	re, err := compileBacktracking(tidy, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		// Syntax from other languages, such as (?>a), keeps the meaning it has there.
		re, err = compileBacktracking(src, regexp2.RE2)
	}
	if err != nil {
		var legacyErr error
		if re, legacyErr = compileBacktracking(src, regexp2.ECMAScript); legacyErr != nil {
			return nil, fmt.Errorf("invalid pattern %q: %w", src, err)
		}
	}
	return &Pattern{src: src, backtracking: re}, nil
}

func compileBacktracking(src string, options regexp2.RegexOptions) (*regexp2.Regexp, error) {
	re, err := regexp2.Compile(src, options, regexp2.OptionMaxBacktrackingStackSize(stackSlots))
	if err == nil {
		re.MatchTimeout = TimeLimit
	}
	return re, err
}

// Match reports whether s holds a match. An error means that a limit was
// reached before the answer.
func (p *Pattern) Match(s string) (bool, error) {
	if p.linear != nil {
		return p.linear.MatchString(s), nil
	}
	// regexp2's own errors quote all of s.
	switch ok, err := p.backtracking.MatchString(s); {
	case err == nil:
		return ok, nil
	case errors.Is(err, regexp2.ErrBacktrackingStackLimit):
		return false, fmt.Errorf("matching the pattern %.200q reached the memory limit", p.src)
	}
	return false, p.TimeError()
}

// TimeError is what Match returns when it runs out of time.
func (p *Pattern) TimeError() error {
	return fmt.Errorf("matching the pattern %.200q reached the time limit of %v", p.src, TimeLimit)
}

// Backtracks reports whether a match can take more than linear time, so that a
// caller with many strings can limit the total.
func (p *Pattern) Backtracks() bool { return p.linear == nil }

// String returns the pattern as it was written.
func (p *Pattern) String() string { return p.src }

// AsRE2 returns src in the syntax of package regexp, which refuses the result
// if it needs backtracking.
func AsRE2(src string) string {
	text, _ := translate(src, re2)
	return text
}
