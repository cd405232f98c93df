package decode

import (
	"encoding"
	"encoding/base64"
	"math/big"
	"net/url"
	"reflect"
	"strings"

	"github.com/structout/structout/internal/gotype/jsonmethod"
	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/gotype/rule"
	"github.com/structout/structout/internal/text/decimal"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// whole reads a value that can be decoded only when it is complete, such as a time, or
// a number that the quick path has declined.
func (d *decoder) whole(n *plan.Node, v reflect.Value) bool {
	start := d.pos
	text, ok := d.skip()
	if !ok {
		return false
	}
	if n.MinLen > 0 && text == `""` {
		return d.fail(report.StringTooShort(n.MinLen), start)
	}
	var p report.Problem
	switch n.Kind {
	case plan.Int, plan.BigInt:
		p = d.exactInteger(n, v, text)
	case plan.Float, plan.Number, plan.Decimal:
		p = d.exactFloat(n, v, text)
	case plan.Bool:
		p = d.exactBool(n, v, text)
	case plan.Time:
		p = d.datetime(v, text)
	case plan.Date:
		p = d.date(v, text)
	case plan.Duration:
		p = d.duration(v, text)
	case plan.Bytes:
		p = readBytes(v, text)
	case plan.URL:
		p = readURL(v, text)
	default:
		p = d.unmarshal(n, v, text)
	}
	if n.Quoted && p.Type == "" {
		s, isString := content(text)
		if !isString {
			s = text
		}
		p = d.stringProblem(n, s)
	}
	if p != noProblem {
		d.fail(p, start)
	}
	return d.err == nil
}

// content returns the text in a JSON string; ok is false for any other value.
func content(text string) (s string, ok bool) {
	if text[0] != '"' {
		return "", false
	}
	return jsontree.Unescape(text[1 : len(text)-1]), true
}

// unmarshal hands the value to its type's own method.
func (d *decoder) unmarshal(n *plan.Node, v reflect.Value, text string) report.Problem {
	s, isString := content(text)
	// A type with both methods is shown as a string, but may well take more.
	shownAsText := n.IsTextual() && n.ExtraRules == nil
	textOnly := n.Kind == plan.Text || (shownAsText && (d.Mode == report.ModeStrict || text == "null"))
	switch {
	case text == "null" && n.Nullable:
	case textOnly && !isString:
		return report.StringType
	case text == "null":
		return notNull
	}
	ok := d.userMethod(n, text, func() error {
		if n.Kind == plan.Text {
			return v.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(s))
		}
		return jsonmethod.Call(v, []byte(text))
	})
	if ok && n.Unproven() != nil && text[0] == '{' {
		d.requireUnproven(n, v, jsontree.Tree(text), nil)
	}
	return noProblem
}

func readBytes(v reflect.Value, text string) report.Problem {
	s, ok := content(text)
	if !ok {
		return report.Problem{Type: "bytes_type", Msg: "Input should be a valid base64 string"}
	}
	data, err := base64.StdEncoding.DecodeString(s)
	if err != nil {
		return report.Problem{Type: "bytes_invalid_encoding", Msg: "Data should be valid base64: " + err.Error()}
	}
	v.SetBytes(data)
	return noProblem
}

func readURL(v reflect.Value, text string) report.Problem {
	s, ok := content(text)
	if !ok {
		return report.URLType
	}
	u, err := url.Parse(s)
	if err != nil || !u.IsAbs() || !rule.MayBeURL(s) {
		return report.Format("uri")
	}
	v.Set(reflect.ValueOf(u).Elem())
	return noProblem
}

func setBigInt(v reflect.Value, x decimal.Number) {
	z := v.Addr().Interface().(*big.Int)
	z.SetString("0"+x.Digits+strings.Repeat("0", int(x.Exp)), 10)
	if x.Negative {
		z.Neg(z)
	}
}
