package rule

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/structout/structout/internal/gotype/known"
)

// Validator finds a sibling by its name at every call, which costs more than the rest of
// a parse. This file spares that for the common rules across fields, given the siblings'
// values. It decides no rule itself: a comparison uses an order of compare.go, and a
// condition remembers what validator has said.

// MaxShortcutSiblings is the most siblings that a rule with a shortcut reads.
const MaxShortcutSiblings = 3

// A shortcut serves either a comparison or a condition.
type shortcut struct {
	operator string
	compare  order

	// literals has, for each sibling of a rule such as required_if, the value that the tag
	// names. It is nil for a rule such as excluded_with.
	literals []literal
	// verdicts holds validator's verdict on each case that has occurred: see caseOf.
	verdicts []atomic.Uint32
}

// A literal is a word of a tag, as a string and as an integer.
type literal struct {
	text   string
	number int64
}

const (
	undecided = iota
	passed
	failed
)

// HasShortcut reports whether [Rule.PassesBeside] may be called.
func (r *Rule) HasShortcut() bool { return r.shortcut != nil }

// PassesBeside is [Rule.Passes] for a field of the struct whole. siblings are the fields
// of whole that r.Siblings names.
func (r *Rule) PassesBeside(v reflect.Value, siblings []reflect.Value, whole reflect.Value) (bool, error) {
	s := r.shortcut
	if s.compare != nil {
		if a, b := deref(v), deref(siblings[0]); a.IsValid() && b.IsValid() {
			if sign, ok := s.compare(a, b); ok && satisfies(s.operator, sign) {
				return true, nil
			}
		}
		return r.Passes(v, r.Parent(whole, nil))
	}
	verdict := &s.verdicts[s.caseOf(v, siblings)]
	if seen := verdict.Load(); seen != undecided {
		return seen == passed, nil
	}
	ok, err := r.Passes(v, r.Parent(whole, nil))
	if ok {
		verdict.Store(passed)
	} else if err == nil {
		verdict.Store(failed)
	}
	return ok, err
}

// caseOf numbers all that a condition can depend on: whether v is zero, and whether each
// sibling is nil, is the tag's value (or zero, if the tag has none), or is another.
func (s *shortcut) caseOf(v reflect.Value, siblings []reflect.Value) (index int) {
	if v.IsZero() {
		index = 1
	}
	for i, sibling := range siblings {
		index *= 3
		var matches bool
		switch sibling = deref(sibling); {
		case !sibling.IsValid():
			continue
		case s.literals == nil || sibling.Kind() == reflect.Bool:
			matches = sibling.IsZero()
		case sibling.Kind() == reflect.String:
			matches = sibling.String() == s.literals[i].text
		default:
			matches = sibling.Int() == s.literals[i].number
		}
		if index++; matches {
			index++
		}
	}
	return index
}

// deref returns what the pointers of v lead to, or no value if one is nil.
func deref(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	return v
}

// shortcutFor returns the shortcut of r, which is one built-in rule on the field self, or nil.
func (e *Engine) shortcutFor(r *Rule, name, param string, self Field) *shortcut {
	isUnusual := func(f Field) bool { return !e.isOrdinary(f) }
	if len(r.operands) == 0 || len(r.operands) > MaxShortcutSiblings || slices.ContainsFunc(r.operands, isUnusual) {
		return nil
	}
	if r.plain || r.valueTests != nil || (!r.Presence && isUnusual(self)) {
		return nil
	}
	if operator, ok := fieldOperator(name); ok {
		return e.comparisonShortcut(operator, self, r.operands[0])
	}
	if conditionOf(name) == "" {
		return nil
	}
	s, cases := new(shortcut), 2
	for i, f := range r.operands {
		cases *= 3
		if !conditions[conditionOf(name)].value {
			continue
		}
		word, zero := Words(param)[2*i+1], reflect.Zero(known.PlainType(f.Type))
		number, err := strconv.ParseInt(word, 0, 64)
		if isInteger := zero.CanInt() && err == nil; !isInteger && zero.Kind() != reflect.String && zero.Kind() != reflect.Bool {
			return nil
		}
		s.literals = append(s.literals, literal{word, number})
	}
	s.verdicts = make([]atomic.Uint32, cases)
	return s
}

// isOrdinary reports whether rules see the values of f as they are, or through pointers.
func (e *Engine) isOrdinary(f Field) bool {
	t := known.PlainType(f.Type)
	isReplaced := e.caller.replaces(t) || e.caller.replaces(reflect.PointerTo(t))
	isDynamic := t.Kind() == reflect.Interface || t.Kind() == reflect.Pointer
	hasSpellings := isKnown(f.Type) || t == decimalType // as 0.00 is of zero
	return !f.Converted && !hasSpellings && !isReplaced && !isDynamic
}

// comparisonShortcut returns the shortcut for numbers, dates, or the equality of strings, or nil.
func (e *Engine) comparisonShortcut(operator string, self, other Field) *shortcut {
	a, b := known.PlainType(self.Type), known.PlainType(other.Type)
	compare, _ := e.orderOf(operator, self, other) // the rule has compiled
	switch {
	case isNumber(a) && isNumber(b):
		compare = compareNumbers
	case self.isDate() && other.isDate():
	case compare == nil && a.Kind() == reflect.String && (operator == "eq" || operator == "ne"):
		compare = func(a, b reflect.Value) (int, bool) { return strings.Compare(a.String(), b.String()), true }
	default:
		return nil
	}
	return &shortcut{operator: operator, compare: compare}
}
