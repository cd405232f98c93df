package dialect

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/structout/structout/internal/report"
	"github.com/structout/structout/internal/syntax"
)

var notJSON = report.Problem{
	Type: "json_invalid",
	Msg:  `Invalid JSON: this string should hold one JSON value with no key twice, such as "42", "\"text\"" or "{\"a\":[1]}"`,
}

func tooDeep(most int) report.Problem {
	return report.Problem{Type: "json_invalid", Msg: "Invalid JSON: nested deeper than " + strconv.Itoa(most) + " levels"}
}

// contentOf returns the compact JSON that a JSON string holds, if it is clean.
func contentOf(quoted string, depth int) (string, bool) {
	content := strings.Trim(syntax.Unescape(quoted[1:len(quoted)-1]), " \t\r\n")
	if end, clean := syntax.Skip(content, 0, depth); !clean || end < len(content) {
		return "", false
	}
	var compact bytes.Buffer
	if strings.ContainsAny(content, " \t\r\n") && json.Compact(&compact, []byte(content)) == nil {
		return compact.String(), true
	}
	return content, true
}

// decodeText writes the JSON in a string, where the dialect asked for that.
func (u *Undoer) decodeText(quoted string) {
	content, ok := contentOf(quoted, u.maxDepth-u.depth)
	if !ok {
		problem := notJSON
		if _, ok := contentOf(quoted, u.maxDepth+mostDepth); ok {
			problem = tooDeep(u.maxDepth)
		}
		u.issue(problem, quoted, nil)
		content = quoted
	}
	u.write(content)
}

// decodeStringified undoes an array or object that came in a string unasked.
// Left to the check, its inside would be taken for plain JSON.
func (u *Undoer) decodeStringified(quoted string) {
	kinds := u.form.kinds
	if u.form.pairs {
		kinds |= syntax.Object
	}
	content, ok := stringified(quoted, kinds, u.maxDepth-u.depth)
	if !ok {
		u.write(quoted)
		return
	}
	u.repair(report.Stringified)
	u.write(u.inner(content, u.form, u.place))
}

// stringified returns the array or object that a string holds, if it is of one of kinds.
func stringified(quoted string, kinds syntax.Kind, depth int) (string, bool) {
	content, ok := contentOf(quoted, depth)
	return content, ok && syntax.KindOf(content[0])&kinds&(syntax.Array|syntax.Object) != 0
}
