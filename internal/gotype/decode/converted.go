package decode

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
)

// converted reads the wire type of n and, if that fits, makes v from it.
func (d *decoder) converted(n *plan.Node, v reflect.Value) bool {
	start := d.pos
	if d.stream.active {
		_, whole := d.skip()
		return whole && d.readAgain(start, func() bool { return d.converted(n, v) })
	}
	if d.stream.speculative > 0 { // the issues must be counted, to know whether to convert
		speculative, mark := d.stream.speculative, d.issues
		d.stream.speculative = 0
		ok := d.converted(n, v)
		d.truncateIssues(mark)
		d.stream.speculative = speculative
		return ok
	}
	if n.Numbered == nil && (n.AsStruct == nil || d.text[start] != '{') {
		return d.convert(n, v)
	}
	json, ok := d.skip()
	if !ok {
		return false
	}
	usual, form := usualForm(n, json)
	if form == inUsualForm {
		d.pos = start
		return d.convert(n, v)
	}
	if form == nearlyMarshalled {
		mark, saved := d.issues, d.context.suspend() // the methods run when the member is read again
		d.pos = start
		ok = d.value(n.AsStruct, v)
		d.context = saved
		if !ok || d.issues > mark {
			return ok
		}
	}
	switch {
	case usual == "null" && !n.Nullable:
		return d.fail(notNull, start)
	case usual == "null" || (n.AsStruct != nil && n.Member == ""):
		return true
	}
	return d.withInput(usual, func() bool { return d.convert(n, v) })
}

// convert is converted for a value in the usual form.
func (d *decoder) convert(n *plan.Node, v reflect.Value) bool {
	start, mark := d.pos, d.issues
	if n.Known && n.Elem.Kind == plan.Decimal && !n.Elem.Checked {
		return d.convertDecimal(n, v)
	}
	wire := reflect.New(n.Elem.Type).Elem()
	ok := d.value(n.Elem, wire)
	if ok && d.issues == mark {
		d.userMethod(n, d.text[start:d.pos], func() error { return n.Store(wire, v) })
	}
	return ok && d.err == nil
}

// convertDecimal is convert for a decimal that has no checks, so that nothing keeps its wire value.
func (d *decoder) convertDecimal(n *plan.Node, v reflect.Value) bool {
	start, mark, ok := d.pos, d.issues, true
	wire := reuse(&d.decimal, n.Elem.Type)
	if number, end := plainDecimal(n.Elem, d.text, start); end > 0 && exactDecimal(n.Elem, wire, number) == noProblem {
		d.pos = end
	} else {
		ok = d.value(n.Elem, wire)
	}
	if ok && d.issues == mark {
		d.userMethod(n, d.text[start:d.pos], func() error { return n.Store(wire, v) })
	}
	wire.SetZero()
	return ok && d.err == nil
}

// plainDecimal returns the JSON number at pos, bare or in a string, and the end of that value.
// end is 0 for any other value, and if n has rules for the text of its numbers.
func plainDecimal(n *plan.Node, text string, pos int) (number string, end int) {
	if n.MinLen > 0 || n.MaxLen < math.MaxInt || n.Patterns != nil || n.Formats != nil {
		return "", 0
	}
	isQuoted := text[pos] == '"'
	if isQuoted {
		pos++
	}
	end = jsontree.NumberEnd(text, pos)
	switch number = text[pos:end]; {
	case number == "":
		return "", 0
	case !isQuoted:
		return number, end
	case ascii.At(text, end) == '"':
		return number, end + 1
	}
	return "", 0
}

// form says how a value of a Converted node was written.
type form uint8

const (
	inUsualForm form = iota
	// asMarshalled is what encoding/json writes: a protobuf enum's number, or the
	// object of an sql.NullString.
	asMarshalled
	// nearlyMarshalled is like that object, and must be read as a struct to find its faults.
	nearlyMarshalled
)

// usualForm returns json as the schema has it, and the form that it was in.
func usualForm(n *plan.Node, json string) (usual string, written form) {
	if label, ok := n.Numbered[strings.Trim(json, `"`)]; ok {
		return label, asMarshalled
	}
	if n.AsStruct == nil || json[0] != '{' {
		return json, inUsualForm
	}
	tree := jsontree.Tree(json)
	object := respelled(n.AsStruct.Object, tree)
	flag, member := object.Get(n.Flag), object.Get(n.Member)
	exact := len(tree.Members) == 2 && tree.Get(n.Member) != nil && tree.Get(n.Flag).Is(jsontree.Bool)
	// A container is read only once, since it may hold more of its kind.
	inner := n.Elem.Target()
	holdsContainer := inner.Takes()&(jsontree.Object|jsontree.Array) != 0
	innerHasMember := inner.Object != nil && inner.Object.LookupFold(n.Member) >= 0
	if flag == nil || (holdsContainer && !exact) || innerHasMember {
		return json, inUsualForm
	}
	valid, _ := coerce.Bool(flag.Text)
	switch {
	case exact && valid:
		return member.JSON(), asMarshalled
	case exact && slices.Contains([]string{`""`, "0", "null"}, member.JSON()): // which an enum would refuse
		return "null", asMarshalled
	case valid && n.Member == "":
		return json, nearlyMarshalled
	case valid && member != nil:
		return member.JSON(), nearlyMarshalled
	}
	return "null", nearlyMarshalled
}
