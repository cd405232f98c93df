package rule

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/structout/structout/internal/gotype/known"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/decimal"
)

// Validator compares by kind: strings and arrays by their length, any two structs
// as equal, and an int with a float as false. This file compares what values mean.

var (
	timeType       = reflect.TypeFor[time.Time]()
	decimalType    = reflect.TypeFor[known.Decimal]()
	addressType    = reflect.TypeFor[known.Address]()
	identifierType = reflect.TypeFor[known.Identifier]()
)

// An order compares two plain values. ok is false if one of them has no meaning,
// as a string that should be a date and is not.
type order func(a, b reflect.Value) (sign int, ok bool)

// satisfies reports whether the sign of a comparison passes the operator.
func satisfies(operator string, sign int) bool {
	switch operator {
	case "gt":
		return sign > 0
	case "gte", "min":
		return sign >= 0
	case "lt":
		return sign < 0
	case "lte", "max":
		return sign <= 0
	}
	return (sign == 0) != (operator == "ne")
}

func isNumber(t reflect.Type) bool {
	return t == decimalType || (t.Kind() >= reflect.Int && t.Kind() <= reflect.Float64)
}

func isTime(t reflect.Type) bool { return t.Kind() == reflect.Struct && t.ConvertibleTo(timeType) }

// isDate reports whether the values of f are times, or strings that spell them.
func (f Field) isDate() bool {
	t := known.PlainType(f.Type)
	return isTime(t) || (t.Kind() == reflect.String && f.Layout != "")
}

// ordersNumerals reports whether a rule across fields orders two numbers, of which
// one at least is a string. Equality stays that of the text, since 007 may be a code.
func ordersNumerals(operator string, self, other Field) bool {
	isNumeric := func(f Field) bool { return f.Numeric || isNumber(known.PlainType(f.Type)) }
	isEquality, hasString := operator == "eq" || operator == "ne", self.Numeric || other.Numeric
	return !isEquality && hasString && isNumeric(self) && isNumeric(other)
}

// HasOrder reports whether the values of t compare by what they mean, and not as text.
func HasOrder(t reflect.Type) bool {
	t = known.PlainType(t)
	hasMethod := t.Kind() == reflect.Struct && methodOrder(t) != nil
	return t == decimalType || t == addressType || isTime(t) || hasMethod
}

// orderOf returns the order for a rule across fields, or nil where validator's own is right.
func (e *Engine) orderOf(operator string, self, other Field) (order, error) {
	a, b := known.PlainType(self.Type), known.PlainType(other.Type)
	equality := operator == "eq" || operator == "ne"
	isText := func(f Field, t reflect.Type) bool {
		return f.isDate() || (t.Kind() == reflect.String && t != decimalType)
	}
	switch {
	case e.caller.replaces(a) || e.caller.replaces(b) || b.Kind() == reflect.Interface:
		return nil, nil
	case ordersNumerals(operator, self, other):
		return compareNumbers, nil
	case isNumber(a) && isNumber(b):
		if a.Kind() == b.Kind() && a != decimalType {
			return nil, nil
		}
		return compareNumbers, nil
	case (self.isDate() || other.isDate()) && isText(self, a) && isText(other, b):
		return compareTimes(cmp.Or(self.Layout, other.Layout), cmp.Or(other.Layout, self.Layout)), nil
	case a == addressType && b == addressType:
		return compareAddresses, nil
	case a.Kind() != b.Kind() || a == decimalType || b == decimalType:
	case a == identifierType || b == identifierType || a == addressType || b == addressType:
		if equality {
			return compareIdentifiers, nil
		}
	case a.Kind() == reflect.Bool && !equality:
	case a.Kind() != reflect.Struct && (a.Kind() != reflect.Array || !equality):
		return nil, nil
	case a == b && methodOrder(a) != nil:
		return methodOrder(a), nil
	case a == b && equality:
		return func(a, b reflect.Value) (int, bool) { return strings.Compare(Key(a), Key(b)), true }, nil
	}
	return nil, fmt.Errorf("it cannot compare a %s with a %s: read both as numbers or times with ReadAs, or compare them in a Validate method", self.Type, other.Type)
}

// methodOrder returns the order of a type's Compare or Cmp method, or nil.
func methodOrder(t reflect.Type) order {
	m, ok := t.MethodByName("Compare")
	if !ok {
		m, ok = t.MethodByName("Cmp")
	}
	if !ok || m.Type != reflect.FuncOf([]reflect.Type{t, t}, []reflect.Type{reflect.TypeFor[int]()}, false) {
		return nil
	}
	return func(a, b reflect.Value) (int, bool) { return int(m.Func.Call([]reflect.Value{a, b})[0].Int()), true }
}

func compareNumbers(a, b reflect.Value) (int, bool) {
	switch {
	case a.CanInt() && b.CanInt():
		return cmp.Compare(a.Int(), b.Int()), true
	case a.CanUint() && b.CanUint():
		return cmp.Compare(a.Uint(), b.Uint()), true
	case a.CanFloat() && a.Kind() == b.Kind():
		return cmp.Compare(a.Float(), b.Float()), !math.IsNaN(a.Float()) && !math.IsNaN(b.Float())
	}
	x, okX := number(a)
	y, okY := number(b)
	return x.Compare(y), okX && okY
}

// number takes a float for the shortest decimal that gives it, which is what the reply wrote.
func number(v reflect.Value) (x decimal.Number, ok bool) {
	var text string
	switch {
	case v.CanInt():
		text = strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		text = strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat() && !math.IsNaN(v.Float()):
		text = strconv.FormatFloat(v.Float(), 'e', -1, v.Type().Bits())
	default:
		text = v.String()
	}
	if text, ok = coerce.Number(text); ok {
		x = decimal.Parse(text)
	}
	return x, ok
}

func compareTimes(layoutA, layoutB string) order {
	return func(a, b reflect.Value) (int, bool) {
		x, okX := timeIn(a, layoutA)
		y, okY := timeIn(b, layoutB)
		return x.Compare(y), okX && okY
	}
}

// timeIn returns v, a time or a string, as a time. It tries layout first, and then the usual ones.
func timeIn(v reflect.Value, layout string) (time.Time, bool) {
	if t, ok := reflect.TypeAssert[time.Time](v); ok {
		return t, true
	}
	if v.Kind() != reflect.String {
		return v.Convert(timeType).Interface().(time.Time), true
	}
	for _, layout := range [...]string{layout, time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", time.TimeOnly, "15:04"} {
		if t, err := time.Parse(layout, strings.ToUpper(v.String())); err == nil && layout != "" {
			return t, true
		}
	}
	t, err := time.Parse(layout, v.String()) // the layout has text in lower case
	return t, err == nil && layout != ""
}

func compareAddresses(a, b reflect.Value) (int, bool) {
	x, errX := netip.ParseAddr(a.String())
	y, errY := netip.ParseAddr(b.String())
	return x.Unmap().Compare(y.Unmap()), errX == nil && errY == nil
}

func compareIdentifiers(a, b reflect.Value) (int, bool) {
	return strings.Compare(strings.ToLower(a.String()), strings.ToLower(b.String())), true
}

// meansDate reports whether param is meant as a date, even a malformed one, unlike
// that of gt=now or gt=0. Validator would ignore it, and compare with the present time.
func meansDate(param string) bool {
	return len(param) > 2 && strings.ContainsAny(param, "0123456789")
}

// IsDateBound reports whether a rule compares the dates of f with the one in its parameter.
func IsDateBound(f Field, name, param string) bool {
	if _, compares := comparisons[name]; !compares || !f.isDate() {
		return false
	}
	if known.PlainType(f.Type).Kind() == reflect.String && (name == "eq" || name == "ne" || name == "len") {
		return false // a keyword can state those
	}
	_, isDate := timeIn(reflect.ValueOf(param), f.Layout)
	_, err := strconv.Atoi(param)
	// A short number is a length, even if the layout is a month or a day.
	return isDate && (err != nil || len(param) >= len("2006"))
}

// paramTest returns the test of a rule that compares with its parameter, or nil
// where validator's own is right.
func paramTest(name, param string, f Field) (func(reflect.Value) bool, error) {
	t, words := known.PlainType(f.Type), []string{param}
	_, compares := comparisons[name]
	if name == "oneof" || name == "noneof" {
		compares, words = true, Words(param)
	}
	named := false
	for i := 0; compares && i < len(words); i++ {
		if number, ok := numberNamed(t, words[i]); ok {
			words[i], named = number, true
		}
	}
	var compare order
	switch {
	case IsDateBound(f, name, param), compares && isTime(t) && meansDate(param):
		compare = compareTimes(f.Layout, f.Layout)
	case compares && t == decimalType, named:
		compare = compareNumbers
	case t == identifierType && slices.Contains([]string{"eq", "ne", "oneof", "noneof"}, name):
		compare = compareIdentifiers
	case compares && t == addressType && !slices.ContainsFunc(words, func(w string) bool { return !strings.ContainsAny(w, ".:") }):
		compare = compareAddresses
	case name == "unique":
		return uniqueTest(t, param), nil
	default:
		return nil, nil
	}
	for _, word := range words {
		if _, ok := compare(reflect.ValueOf(word), reflect.ValueOf(word)); !ok {
			return nil, notAValue(word, f.Type)
		}
	}
	operator := cmp.Or(map[string]string{"oneof": "eq", "noneof": "eq"}[name], name)
	return func(v reflect.Value) bool {
		return (name == "noneof") != slices.ContainsFunc(words, func(word string) bool {
			sign, ok := compare(v, reflect.ValueOf(word))
			return ok && satisfies(operator, sign)
		})
	}, nil
}

func notAValue(word string, t reflect.Type) error {
	return fmt.Errorf("%q is not a value of %s", word, t)
}

// uniqueTest returns the test of unique or unique=Field for values of a known type, or nil.
func uniqueTest(list reflect.Type, goName string) func(reflect.Value) bool {
	if list.Kind() != reflect.Slice && list.Kind() != reflect.Array && list.Kind() != reflect.Map {
		return nil
	}
	t := list.Elem()
	if goName != "" {
		if known.PlainType(t).Kind() != reflect.Struct {
			return nil
		}
		field, ok := known.PlainType(t).FieldByName(goName)
		if !ok || !field.IsExported() {
			return nil
		}
		t = field.Type
	}
	if !isKnown(t) && !isTime(known.PlainType(t)) {
		return nil
	}
	return func(v reflect.Value) bool {
		seen := map[string]bool{}
		for _, item := range v.Seq2() {
			if goName != "" {
				item = FieldAt(item, goName)
			}
			if value := known.Plain(item); value.IsValid() {
				key := Key(value)
				if seen[key] {
					return false
				}
				seen[key] = true
			}
		}
		return true
	}
}

// isKnown reports whether t, or what it points to, has a plain type other than itself: see [known.Plain].
func isKnown(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return known.PlainType(t) != t
}

// FieldAt returns the field of v at a path of Go names, or no value behind a nil pointer.
func FieldAt(v reflect.Value, path string) reflect.Value {
	for name := range strings.SplitSeq(path, ".") {
		for v.Kind() == reflect.Pointer {
			v = v.Elem()
		}
		if v.Kind() != reflect.Struct {
			return reflect.Value{}
		}
		field, ok := v.Type().FieldByName(name)
		if !ok {
			return reflect.Value{}
		}
		v, _ = v.FieldByIndexErr(field.Index) // no value, if it fails
	}
	return v
}

// standIn returns a struct that has only the given values, at their paths of Go names.
func standIn(values map[string]reflect.Value) reflect.Value {
	inner, members := map[string]map[string]reflect.Value{}, map[string]reflect.Value{}
	for path, v := range values {
		name, rest, nested := strings.Cut(path, ".")
		if !nested {
			members[name] = v
			continue
		}
		if inner[name] == nil {
			inner[name] = map[string]reflect.Value{}
		}
		inner[name][rest] = v
	}
	for name, values := range inner {
		members[name] = standIn(values)
	}
	var fields []reflect.StructField
	for _, name := range slices.Sorted(maps.Keys(members)) {
		fields = append(fields, reflect.StructField{Name: name, Type: members[name].Type()})
	}
	s := reflect.New(reflect.StructOf(fields)).Elem()
	for i, field := range fields {
		s.Field(i).Set(members[field.Name])
	}
	return s
}
