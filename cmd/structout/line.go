package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/structout/structout"
)

func (c *logChecker) checkLine(text []byte) outcome {
	switch {
	case text == nil:
		return outcome{err: fmt.Errorf("the line is longer than %d bytes: raise --max-bytes", c.maxLine)}
	case !utf8.Valid(text):
		return outcome{err: errEncoding}
	case c.field == "":
		return c.checkBare(string(text))
	}
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return outcome{err: fmt.Errorf("the line is not one JSON value, as each line of a log must be: %w", err)}
	}
	value, err := lookUp(text, c.field)
	reply := string(value)
	if strings.HasPrefix(reply, `"`) {
		reply, err = unquote(reply)
	}
	if err != nil {
		return outcome{err: fmt.Errorf("field %q: %w", c.field, err)}
	}
	return inspect(c.binding, reply)
}

// checkBare checks a line that is the reply, or the reply as a JSON string.
func (c *logChecker) checkBare(text string) outcome {
	o := inspect(c.binding, text)
	if text[0] == '"' && (o.err != nil || o.repairs != nil) {
		if reply, err := unquote(text); err == nil {
			if inner := inspect(c.binding, reply); inner.err == nil || o.err != nil {
				return inner
			}
		}
	}
	return o
}

var errString = errors.New("the string holds half a surrogate pair")

// unquote refuses what encoding/json would turn into U+FFFD.
func unquote(quoted string) (string, error) {
	var text string
	if err := json.Unmarshal([]byte(quoted), &text); err != nil || !strings.ContainsRune(text, utf8.RuneError) {
		return text, err
	}
	if _, err := structout.Parse[string](quoted, structout.Strict(), structout.MaxBytes(math.MaxInt)); err != nil {
		return "", errString
	}
	return text, nil
}

// lookUp follows a path of keys and indexes. A key may itself hold dots.
func lookUp(value json.RawMessage, path string) (json.RawMessage, error) {
	members := childrenOf(value)
	if found, ok := members[path]; ok && string(found) == "null" {
		return nil, errors.New("it is null")
	} else if ok {
		return found, nil
	}
	for end := len(path) - 1; end > 0; end-- {
		if found, ok := members[path[:end]]; ok && path[end] == '.' {
			return lookUp(found, path[end+1:])
		}
	}
	const mostKeys = 10
	keys := slices.Sorted(maps.Keys(members))
	first, _, _ := strings.Cut(path, ".")
	return nil, fmt.Errorf("there is no %q among %.40q", first, keys[:min(len(keys), mostKeys)])
}

// childrenOf returns an object's members, or an array's items by their indexes.
func childrenOf(value json.RawMessage) map[string]json.RawMessage {
	members := map[string]json.RawMessage{}
	var items []json.RawMessage
	if json.Unmarshal(value, &members) != nil && json.Unmarshal(value, &items) == nil {
		for i, item := range items {
			members[strconv.Itoa(i)] = item
		}
	}
	return members
}
