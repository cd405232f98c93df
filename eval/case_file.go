package eval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/files/jsonc"
	"github.com/structout/structout/internal/files/textfile"
	"github.com/structout/structout/internal/reply"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// LoadCases reads a file with one case on each line, or a JSON array of cases:
//
//	{"name": "oslo", "prompt": "Weather in Oslo?", "want": {"city": "Oslo", "temp_c": 9}}
//
// "messages" may stand for "prompt", in the JSON form of [chat.Message]. "source" is
// [Case.Source], and is also the prompt if the case has none. "meta" may be any JSON.
//
// The file may also be CSV, whose header has those keys. "want" is then a cell of
// JSON, or has a column for each field:
//
//	name,prompt,want.city,want.temp_c
//	oslo,Weather in Oslo?,Oslo,9
//
// "want" is checked by b, but with no ValidateContext method. A key that the schema
// does not name is an error, and so is a value that may be meant in two ways. Null
// asks for no answer. A nil b is Bind[T](). An error names the line.
func LoadCases[T any](path string, b *structout.Binding[T]) ([]Case[T], error) {
	output, err := outputOf(structout.ToolOutput[T]{Binding: b}, chat.Request{}, chat.Profile{})
	if err != nil {
		return nil, fmt.Errorf("eval: %w", err)
	}
	text, err := textfile.Read(path)
	switch {
	case strings.HasPrefix(text, zipSignature):
		return nil, fmt.Errorf("eval: %s is a workbook or another ZIP file: save the sheet as CSV in UTF-8", path)
	case errors.Is(err, textfile.ErrEncoding) && strings.EqualFold(filepath.Ext(path), ".csv"):
		return nil, fmt.Errorf(`eval: %w, which Excel calls "CSV UTF-8"`, err)
	case err != nil:
		return nil, fmt.Errorf("eval: %w", err)
	}
	var cases []Case[T]
	lineOf := map[string]int{}
	err = splitCases(text, output.Contract.Schema, func(line int, text string) error {
		c, err := readCase[T](text, output.Contract)
		if err != nil {
			return err
		}
		name := c.nameAt(len(cases))
		if first := lineOf[name]; first > 0 {
			return fmt.Errorf("the case on line %d is also named %q: rename one", first, name)
		}
		cases, lineOf[name] = append(cases, c), line
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("eval: %s: %w", path, err)
	}
	if cases == nil {
		return nil, fmt.Errorf("eval: %s has no cases", path)
	}
	return cases, nil
}

// zipSignature starts a ZIP file, such as an .xlsx or an .ods.
const zipSignature = "PK\x03\x04"

// addCase takes the JSON of a case, and the line of the file on which it starts.
type addCase func(line int, text string) error

func atLine(line int, err error) error { return fmt.Errorf("line %d: %w", line, err) }

// splitCases calls add with each case in the text of a file, whatever its format.
func splitCases(text string, schema *jsontree.Value, add addCase) error {
	plain := jsonc.Standardize(text)
	switch content := strings.TrimSpace(plain); {
	case content == "" || content[0] == '{':
		return lineCases(plain, add)
	case content[0] == '[':
		return arrayCases(plain, add)
	}
	return csvCases(text, schema, add)
}

func lineCases(text string, add addCase) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		// Files that were joined may each have had a byte order mark.
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); line == "" {
			continue
		}
		if err := add(number, line); err != nil {
			return atLine(number, err)
		}
	}
	return nil
}

func arrayCases(text string, add addCase) error {
	if _, err := jsontree.ParseDocument([]byte(text)); err != nil {
		return fmt.Errorf("the array is %w", err)
	}
	line := 1
	for item := range jsontree.Items(strings.TrimSpace(text)) {
		start := jsontree.SkipSpace(text, strings.IndexAny(text, "[,")+1)
		line += strings.Count(text[:start], "\n")
		var compact bytes.Buffer
		_ = json.Compact(&compact, []byte(item)) // it is valid
		if err := add(line, compact.String()); err != nil {
			return atLine(line, err)
		}
		line += strings.Count(item, "\n")
		text = text[start+len(item):]
	}
	return nil
}

func readCase[T any](text string, contract *reply.Contract) (c Case[T], err error) {
	line, err := parseLine(text)
	if err != nil {
		return c, err
	}
	var prompt string
	for _, m := range line.Members {
		if m.Value.Kind == jsontree.Null && m.Key != "want" {
			continue
		}
		switch m.Key {
		case "name":
			if c.Name = m.Value.Text; !m.Value.Is(jsontree.String | jsontree.Number) {
				err = errNotString
			}
		case "prompt":
			prompt, err = stringOf(m.Value)
		case "source":
			c.Source, err = stringOf(m.Value)
		case "messages":
			c.Messages, err = readMessages(m.Value)
		case "meta":
			c.Meta = json.RawMessage(m.Value.Raw)
		case "want":
			c.Absent, c.loaded = m.Value.Kind == jsontree.Null, true
			if !c.Absent {
				err = readWant(m.Value, contract, reflect.ValueOf(&c.Want).Elem())
			}
		default:
			err = errors.New("a case has only name, prompt, messages, source, want and meta")
		}
		if err != nil {
			return c, fmt.Errorf("%q: %w", report.Shorten(m.Key, 80), err)
		}
	}
	switch {
	case !c.loaded:
		return c, errors.New(`it has no "want"; write null to want no answer`)
	case len(c.Messages) > 0 && prompt != "":
		return c, errors.New(`it has both "prompt" and "messages": keep one`)
	case len(c.Messages) > 0:
	case prompt == "" && c.Source == "":
		return c, errors.New(`it has no "prompt", "messages" or "source"`)
	default:
		c.Messages = chat.Prompt(cmp.Or(prompt, c.Source))
	}
	return c, nil
}

func parseLine(text string) (line *jsontree.Value, err error) {
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w; write one whole case on each line", err)
	}
	if line = jsontree.Tree(text); line.Kind != jsontree.Object {
		return nil, errors.New("the case is not a JSON object")
	}
	line.MergeKeys(func(loc []any, _ *jsontree.Value, equal bool) {
		if !equal && err == nil {
			err = fmt.Errorf("the key %s has two values", report.FormatLoc(loc))
		}
	})
	return line, err
}

var errNotString = errors.New("it must be a string")

func stringOf(v *jsontree.Value) (string, error) {
	if v.Kind != jsontree.String {
		return "", errNotString
	}
	if _, clean := jsontree.Skip(v.Raw, 0, 1); !clean {
		return "", errors.New("it holds half a surrogate pair")
	}
	return v.Text, nil
}

func readMessages(v *jsontree.Value) (messages []chat.Message, err error) {
	decoder := json.NewDecoder(strings.NewReader(v.Raw))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&messages); err != nil {
		return nil, fmt.Errorf(`%w; write [{"role": "user", "text": "…"}]`, err)
	}
	for i, m := range messages {
		if !slices.Contains([]chat.Role{chat.RoleSystem, chat.RoleUser, chat.RoleAssistant, chat.RoleTool}, m.Role) {
			return nil, fmt.Errorf("message %d has the role %q: use system, user, assistant or tool", i+1, m.Role)
		}
	}
	return messages, nil
}
