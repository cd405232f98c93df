package decode

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/decimal"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// Each scalar has a quick path for a short, plain value that is within its
// limits. Every other value takes the exact path, which also words the problems.

func (d *decoder) integer(n *plan.Node, v reflect.Value) bool {
	end := quickInt(n, v, d.text, d.pos)
	if end == 0 {
		return d.whole(n, v)
	}
	d.pos = end
	return true
}

// shortInteger stores the short integer at pos in v and returns its end, if it plainly
// fits n. Otherwise it returns 0.
func shortInteger(n *plan.Node, v reflect.Value, text string, pos int) (end int) {
	x, scale, end := shortNumber(text, pos)
	if end == 0 || scale != 0 || x < n.IntMin || x > n.IntMax {
		return 0
	}
	if n.MultipleOf != nil || (n.Enum != nil && !n.InEnum(text[pos:end])) {
		return 0
	}
	if n.Unsigned {
		v.SetUint(uint64(x))
	} else {
		v.SetInt(x)
	}
	return end
}

func (d *decoder) float(n *plan.Node, v reflect.Value) bool {
	end := quickFloat(n, v, d.text, d.pos)
	if end == 0 {
		return d.whole(n, v)
	}
	d.pos = end
	return true
}

func (d *decoder) boolean(n *plan.Node, v reflect.Value) bool {
	switch {
	case n.NeedsFullCheck:
	case d.literal("true"):
		v.SetBool(true)
		return true
	case d.literal("false"):
		return true
	}
	return d.whole(n, v)
}

// noProblem is the absence of a problem.
var noProblem report.Problem

// unquote returns the JSON that a scalar stands for, taking off the quotes of the
// json option "string" and coercing a string by parse.
func (d *decoder) unquote(n *plan.Node, json string, parse func(string) (string, bool), wrongType, unreadable report.Problem) (string, report.Problem) {
	if json[0] != '"' && n.Kind == plan.Decimal { // it takes both forms, as pydantic's does
		return json, noProblem
	}
	if json[0] != '"' {
		if n.Quoted && d.Mode == report.ModeStrict {
			return "", report.StringType
		}
		if n.Quoted {
			d.repair(report.Coerced)
		}
		return json, noProblem
	}
	content := jsontree.Unescape(json[1 : len(json)-1])
	coerced, ok := parse(content)
	switch {
	case n.Kind == plan.Decimal && ok && (coerced == content || !strings.ContainsFunc(content, isSpaceOrUnderscore)):
	case n.Kind == plan.Decimal && n.Enum == nil && (!ok || d.Mode == report.ModeStrict):
		return "", decimalParsing
	case n.Quoted && ok && (coerced == content || takesNumberAsWritten(n, content)):
	case n.Enum != nil && (d.Mode != report.ModeRepair || !ok):
		return "", n.NotInEnum
	case d.Mode == report.ModeStrict && !n.Quoted:
		return "", wrongType
	case !ok && unreadable == report.FloatParsing && coerce.NonFinite(content):
		return "", report.FiniteNumber
	case !ok || d.Mode == report.ModeStrict:
		return "", unreadable
	default:
		d.repair(report.Coerced)
	}
	return coerced, noProblem
}

func isSpaceOrUnderscore(r rune) bool { return r == '_' || unicode.IsSpace(r) }

// takesNumberAsWritten reports whether s is a JSON number, and n a kind that takes any spelling of one.
func takesNumberAsWritten(n *plan.Node, s string) bool {
	return jsontree.NumberEnd(s, 0) == len(s) && n.Kind != plan.Int && n.Kind != plan.Bool
}

// maxDigits is Python's limit on the digits of an integer; big.Int is quadratic in them.
const maxDigits = 4300

func (d *decoder) exactInteger(n *plan.Node, v reflect.Value, json string) report.Problem {
	json, p := d.unquote(n, json, coerce.Integer, report.IntType, report.IntParsing)
	if p != noProblem {
		return p
	}
	if jsontree.KindOf(json[0]) != jsontree.Number {
		return wrongKind(n, report.IntType)
	}
	if n.Kind == plan.Int && shortInteger(n, v, json, 0) > 0 {
		return noProblem
	}
	x := decimal.Parse(json)
	magnitude, _ := x.Magnitude()
	switch isFloat := strings.ContainsAny(json, ".eE"); {
	case n.Enum != nil && (!x.IsInteger() || x.Width() > maxDigits):
		return n.NotInEnum
	case n.Enum != nil:
	case isFloat && d.Mode == report.ModeStrict:
		return report.IntType
	case isFloat && x.Width() > 309:
		return report.FiniteNumber
	case !x.IsInteger():
		return report.IntFromFloat
	case x.Width() > maxDigits, isFloat && n.Kind == plan.Int && !isInt64(x):
		return report.IntParsingSize
	}
	p = numberProblem(n, x)
	switch {
	case p != noProblem: // it may not fit the Go type either, and a stream would show it wrapped
	case n.Kind == plan.BigInt:
		setBigInt(v, x)
	case n.Unsigned:
		v.SetUint(magnitude)
	case x.Negative:
		v.SetInt(-int64(magnitude))
	default:
		v.SetInt(int64(magnitude))
	}
	return p
}

func (d *decoder) exactFloat(n *plan.Node, v reflect.Value, json string) report.Problem {
	json, p := d.unquote(n, json, coerce.Number, report.FloatType, report.FloatParsing)
	if p != noProblem {
		return p
	}
	if jsontree.KindOf(json[0]) != jsontree.Number {
		if n.Kind == plan.Decimal {
			return wrongKind(n, decimalType)
		}
		return wrongKind(n, report.FloatType)
	}
	if n.Kind == plan.Decimal {
		return exactDecimal(n, v, json)
	}
	if n.Kind == plan.Number {
		v.SetString(json)
		return numberProblem(n, decimal.Parse(json))
	}
	if quickFloat(n, v, json, 0) > 0 { // it was in a string
		return noProblem
	}
	bits := n.Type.Bits()
	x, err := strconv.ParseFloat(json, bits)
	if err != nil {
		return wrongKind(n, report.FiniteNumber)
	}
	v.SetFloat(x)
	if !n.NeedsFullCheck && bits == 64 && x >= n.FloatMin && x <= n.FloatMax {
		return noProblem
	}
	// The limits apply to the value that is kept, not to digits that it lost.
	return numberProblem(n, decimal.Parse(strconv.FormatFloat(x, 'e', -1, bits)))
}

var (
	decimalType    = report.Problem{Type: "decimal_type", Msg: "Decimal input should be an integer, float, string or Decimal object"}
	decimalParsing = report.Problem{Type: "decimal_parsing", Msg: "Input should be a valid decimal"}
	decimalSize    = report.Problem{Type: "decimal_max_digits", Msg: "Decimal input should have no more than " + strconv.Itoa(maxDigits) + " digits in total"}
)

// exactDecimal bounds the digits, since arithmetic on 1e999999999 would write them all out.
func exactDecimal(n *plan.Node, v reflect.Value, json string) report.Problem {
	hasLimits := n.Min != nil || n.Max != nil || n.Enum != nil || n.MultipleOf != nil
	hasExponent := decimal.HasExponent(json)
	if !hasLimits && !hasExponent && len(json) <= maxDigits {
		v.SetString(json)
		return noProblem
	}
	x := decimal.Parse(json)
	if len(json) > 2*maxDigits || max(x.Width(), 0)+max(-x.Exp, 0) > maxDigits {
		return decimalSize
	}
	if hasExponent { // not every library reads an exponent, and 0 can have any
		json = x.String()
	}
	v.SetString(json)
	return numberProblem(n, x)
}

// numberProblem returns the first limit of n that x breaks, or noProblem.
func numberProblem(n *plan.Node, x decimal.Number) report.Problem {
	if n.ZeroOK && x.Sign() == 0 {
		return noProblem
	}
	if n.Enum != nil && !n.InEnum(x.String()) {
		return n.NotInEnum
	}
	for _, step := range n.MultipleOf {
		if !x.MultipleOf(step) && (n.Kind != plan.Float || !nearMultiple(x, step)) {
			return report.MultipleOf(step.String())
		}
	}
	switch {
	case n.Max.Above(x):
		return report.Maximum(n.Max.Value.String(), n.Max.Exclusive)
	case n.Min.Below(x):
		return report.Minimum(n.Min.Value.String(), n.Min.Exclusive)
	}
	return noProblem
}

// nearMultiple has pydantic's tolerance, so that 0.30000000000000004 is a multiple of 0.1.
func nearMultiple(x, step decimal.Number) bool {
	a, _ := strconv.ParseFloat(x.String(), 64)
	b, _ := strconv.ParseFloat(step.String(), 64)
	return math.Abs(math.Remainder(a, b)) <= 1e-9
}

func (d *decoder) exactBool(n *plan.Node, v reflect.Value, json string) report.Problem {
	json, p := d.unquote(n, json, func(s string) (string, bool) {
		b, ok := coerce.Bool(s)
		return strconv.FormatBool(b), ok
	}, report.BoolType, report.BoolParsing)
	if p != noProblem {
		return p
	}
	b := json == "true"
	switch kind := jsontree.KindOf(json[0]); {
	case kind == jsontree.Bool:
	case kind != jsontree.Number || d.Mode == report.ModeStrict || n.Enum != nil || !isInt64(decimal.Parse(json)):
		return wrongKind(n, report.BoolType)
	default:
		var ok bool
		if b, ok = coerce.BoolNumber(decimal.Parse(json)); !ok {
			return report.BoolParsing
		}
		d.repair(report.Coerced)
	}
	v.SetBool(b)
	if n.Enum != nil && !slices.Contains(n.Enum, strconv.FormatBool(b)) && (b || !n.ZeroOK) {
		return n.NotInEnum
	}
	return noProblem
}

func isInt64(x decimal.Number) bool {
	magnitude, ok := x.Magnitude()
	return ok && magnitude < 1<<63
}
