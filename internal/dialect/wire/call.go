package wire

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/structout/structout/internal/jsonschema/schemadoc"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// This file reads a tool call that a model wrote as text, in JSON.

// CallAsText is the type of the issue with a tool call that was written as text.
const CallAsText = "tool_call_as_text"

// The keys of a call, by their role, as providers and chat templates name them.
var (
	nameKeys      = newKeySet("name", "tool", "tool_name", "function", "function_name", "action", "recipient_name")
	argumentsKeys = newKeySet("arguments", "args", "parameters", "params", "input", "tool_input", "action_input", "tool_args",
		"argument", "parameter", "inputs", "kwargs", "tool_arguments", "tool_parameters", "function_args", "function_arguments")
	// A holder has a call, or a list of them, for its value.
	holderKeys = newKeySet("function", "function_call", "tool_call", "tool_calls", "tool_use", "tool_uses")
	labelKeys  = newKeySet("type", "id", "call_id", "tool_call_id", "tool_use_id", "index", "role", "thought")
	callKeys   = unionOf(nameKeys, argumentsKeys, holderKeys, labelKeys)
	// A remark says why or where the call is made. It may as well be a field of the answer.
	remarkKeys = newKeySet("reason", "reasoning", "description", "explanation", "strict", "server", "server_name", "server_label", "namespace", "status")
	// These hold arguments whatever their value, where "input" or "parameters" may be a fact.
	onlyArgumentsKeys = newKeySet("arguments", "tool_input", "action_input", "tool_args")
)

// namespace is what OpenAI's templates put before the name of a tool.
const namespace = "functions."

// A keySet is a set of keys, which is built on first use.
type keySet struct {
	keys  []string
	names func() coerce.Names
}

func newKeySet(keys ...string) keySet {
	return keySet{keys, sync.OnceValue(func() coerce.Names { return coerce.NewNames(keys...) })}
}

func unionOf(sets ...keySet) keySet {
	var keys []string
	for _, s := range sets {
		keys = append(keys, s.keys...)
	}
	return newKeySet(keys...)
}

// has reports whether key is a spelling of one of the keys.
func (s keySet) has(key string) bool { return len(s.names().Candidates(key)) > 0 }

// isToolKey reports whether key can only name a tool, where "name" may name anything.
func isToolKey(key string) bool { return nameKeys.has(key) && !coerce.SameName(key, "name") }

// toolName matches a name as tools have them, and people and things seldom do.
var toolName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[a-z][\w.-]*|[A-Za-z]+_\w+)$`)
})

// A call is an object that has the keys of one.
type call struct {
	name         string
	nameKey      string
	arguments    member
	held         member   // a member that holds another call, or a list of them
	remarks      []string // their keys
	hasOtherData bool     // an object or a list beside the arguments, which may be a rival answer
}

// isCallKey reports whether a call may have that key.
func isCallKey(key string) bool { return callKeys.has(key) }

// MayMarkCall reports whether key may name the tool of a call, or hold its arguments or the call itself.
func MayMarkCall(key string) bool {
	return nameKeys.has(key) || argumentsKeys.has(key) || holderKeys.has(key)
}

// parseCall reads json as a call. A key that no call has is allowed only if the
// answer has none like it, and the object can be nothing but a call.
func (f *Form) parseCall(json string, answer func() *schemadoc.Outline) (c call, ok bool) {
	hasOtherKeys := false
	for key, value := range jsontree.Members(json) {
		name, isString := jsontree.Unquote(value)
		switch {
		case isString && c.nameKey == "" && nameKeys.has(key):
			c.name, c.nameKey = name, key
		case c.arguments.value == "" && argumentsKeys.has(key):
			c.arguments = member{key, value}
		case c.held.value == "" && (value[0] == '{' || value[0] == '[') && holderKeys.has(key):
			c.held = member{key, value}
		case remarkKeys.has(key):
			c.remarks = append(c.remarks, key)
		case labelKeys.has(key) || value == "null":
		case isCallKey(key), answer().Open, answer().Has(key): // a second name or arguments, or a field
			return c, false
		default:
			hasOtherKeys = true
			c.hasOtherData = c.hasOtherData || value[0] == '{' || value[0] == '['
		}
	}
	if hasOtherKeys && !f.isPlainlyCall(c) {
		return c, false
	}
	if c.held.value != "" {
		return c, c.nameKey == "" && c.arguments.value == ""
	}
	return c, c.nameKey != "" && c.arguments.value != ""
}

// isPlainlyCall reports whether c is a call, whatever other keys it has.
func (f *Form) isPlainlyCall(c call) bool {
	onlyArguments := onlyArgumentsKeys.has(c.arguments.key)
	if onlyArguments && c.hasObjectArguments() {
		return true
	}
	namesTool := toolName().MatchString(c.name) || f.IsOutput(c.name)
	return isToolKey(c.nameKey) || (namesTool && (c.hasObjectArguments() || c.arguments.value == "null"))
}

// isOtherCall reports whether c, which does not name the output, is a call, and not a
// value with the outline own, such as {"name": "Ana", "input": "hello"}.
func (c call) isOtherCall(own *schemadoc.Outline) bool {
	return c.hasObjectArguments() || onlyArgumentsKeys.has(c.arguments.key) || (isToolKey(c.nameKey) && !own.Has(c.nameKey))
}

// MayBeArguments reports whether key, which the outline own does not know, may hold the
// arguments of a call that object is, as in {"name": "search", "input": "oak"}.
func (f *Form) MayBeArguments(object, key string, own *schemadoc.Outline) bool {
	if !argumentsKeys.has(key) || own.Open {
		return false
	}
	c, ok := f.parseCall(object, func() *schemadoc.Outline { return own })
	return ok && toolName().MatchString(c.name)
}

// isValue reports whether a value with the outline own may have the keys of c.
func (c call) isValue(own *schemadoc.Outline, namesOutput bool) bool {
	if namesOutput {
		return own.Has(c.arguments.key) && own.Has(c.nameKey)
	}
	return own.Has(c.arguments.key) || own.Open || slices.ContainsFunc(c.remarks, own.Has)
}

// hasObjectArguments reports whether the arguments are an object, in a string or not.
func (c call) hasObjectArguments() bool {
	return strings.HasPrefix(strings.TrimPrefix(c.arguments.value, `"`), "{")
}

// choiceForTool returns the choice that a call to name is for: -1 for the value itself.
// ok is false for any other tool.
func (f *Form) choiceForTool(name string) (choice int, ok bool) {
	name = strings.TrimPrefix(name, namespace)
	if choice = f.choice(jsontree.Quote(name)); choice >= 0 {
		return choice, true
	}
	return -1, coerce.SameName(schemadoc.LegalName(name), schemadoc.LegalName(f.Name)) && name != ""
}

// fromCall takes the arguments out of a call to the output, and refuses a call to
// any other tool. A value that really has the keys of a call is left alone.
func (u *unwrapper) fromCall() bool {
	if first := jsontree.FirstKey(u.JSON); !isCallKey(first) && u.answer.HasOwnOrItemProperty(first) {
		return false // spares a pass over the value
	}
	json, outline := u.JSON, u.answer.Outline
	var steps []any
	count := 1
	var c call
	const maxHolders = 4
	for range maxHolders {
		if json[0] == '[' {
			if len(steps) == 0 && u.answer.Kinds&jsontree.Array != 0 {
				outline = func() *schemadoc.Outline { return u.answer.Outline().Items() }
			}
			json, count = firstItem(json)
			steps = append(steps, 0)
		}
		var ok bool
		if c, ok = u.form.parseCall(json, outline); !ok || (c.held.value != "" && outline().Has(c.held.key)) {
			return false
		}
		if c.held.value == "" {
			break
		}
		json, steps = c.held.value, append(steps, c.held.key)
	}
	choice, isOutput := u.form.choiceForTool(c.name)
	own := outline()
	isValue := u.answer.Kinds&jsontree.KindOf(u.JSON[0]) != 0 && c.isValue(own, isOutput)
	switch {
	case c.nameKey == "", isValue, !isOutput && !c.isOtherCall(own):
		return false
	case !isOutput || c.hasOtherData:
		return u.refuse(OtherCall(c.name), u.JSON, nil)
	case count > 1:
		return u.refuse(report.Problem{Type: CallAsText, Msg: "Input is several tool calls written as text; give one answer"}, u.JSON, report.ErrAmbiguous)
	}
	u.repair(report.ToolCall)
	u.choose(choice)
	u.at = append(u.at, steps...)
	u.enterBeside(c.otherMembers(json), c.arguments)
	return true
}

// otherMembers yields the members of the call json that may be a part of an answer: those
// whose keys no call has, and the labels and remarks that hold JSON.
func (c call) otherMembers(json string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for key, value := range jsontree.Members(json) {
			first := strings.TrimPrefix(value, `"`)[0]
			isNote := (isCallKey(key) || remarkKeys.has(key)) && first != '{' && first != '['
			if key != c.arguments.key && !isNote && value != "null" && !yield(key, value) {
				return
			}
		}
	}
}

// CallAmongItems returns the issue with the first item of a plain list that is a call
// written as text, or nil. It may have fitted because its arguments were ignored.
func (f *Form) CallAmongItems(list string) *report.Issue {
	index := 0
	for item := range jsontree.Items(list) {
		own := f.Outline().Items
		c, ok := f.parseCall(item, own)
		if ok && c.nameKey != "" && !c.isValue(own(), false) && c.isOtherCall(own()) {
			return &report.Issue{Problem: OtherCall(c.name), Loc: []any{index}, Input: item}
		}
		index++
	}
	return nil
}

// OtherCall is the problem with a call to name that cannot be taken for the answer.
func OtherCall(name string) report.Problem {
	what := "a part of a tool call"
	if name != "" {
		what = "a call to " + report.Repr(jsontree.Quote(strings.TrimPrefix(name, namespace)))
	}
	return report.Problem{Type: CallAsText, Msg: "Input is " + what + " written as text, so it was not run; make a real tool call, or give the answer itself"}
}

// firstItem returns the first item of a list, or null, and how many it has, up to 2.
func firstItem(list string) (first string, count int) {
	first = "null"
	for item := range jsontree.Items(list) {
		if count++; count == 2 {
			break
		}
		first = item
	}
	return first, count
}

// UnwrapCall is [Form.Unwrap] for JSON that the text around it marks as the
// arguments of a call to name. An empty name marks only one of the arguments.
func (f *Form) UnwrapCall(name, json string) Unwrapped {
	u := f.unwrapper(json)
	if choice, isOutput := f.choiceForTool(name); isOutput {
		u.repair(report.ToolCall)
		u.choose(choice)
	} else {
		u.refuse(OtherCall(name), json, nil)
	}
	return u.unwrap()
}
