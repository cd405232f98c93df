package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/structout/structout/internal/jsonschema/schemadoc"
	"github.com/structout/structout/internal/text/jsontree"
)

// recordChecker checks the reply in a record: a line of a log, or a whole file.
type recordChecker struct {
	binding *binding
	outline *schemadoc.Outline // of the binding's schema
	names   *schemadoc.Fields  // for its places, in the summary
	field   string
	keep    []keptPath
	// wantsContainer says that the schema takes only an object or an array.
	wantsContainer bool
}

func newRecordChecker(b *binding, field string, keep []keptPath) recordChecker {
	schema := jsontree.Tree(b.Schema().String())
	kind := schema.Get("type").AsString()
	return recordChecker{
		binding: b, outline: schemadoc.NewOutline(schema), names: schemadoc.NewFields(schema), field: field, keep: keep,
		wantsContainer: schema.Get("$ref") == nil && (kind == "object" || kind == "array"),
	}
}

// mayBeArray reports whether a record is expected to be a JSON array.
func (c *recordChecker) mayBeArray() bool {
	if c.field != "" {
		first, _, _ := strings.Cut(c.field, ".")
		_, err := strconv.Atoi(first)
		return err == nil
	}
	var kinds jsontree.Kind
	for _, s := range c.outline.Schemas() {
		if names := s.Get("type"); names != nil {
			named, _ := schemadoc.TypeKinds(names)
			kinds |= named
		}
	}
	if kinds == 0 {
		return c.outline.Open // else it lists an object's properties
	}
	return kinds&jsontree.Array != 0
}

// checkRecord checks the reply in text. notJSON starts the error if fields must be
// looked up and text is not JSON.
func (c *recordChecker) checkRecord(text, notJSON string) (o outcome) {
	if c.field == "" && c.keep == nil {
		return c.checkBare(text)
	}
	// Only the reply must be clean: the rest of a record may repeat a key, for one.
	if !isShallowJSON(text) {
		if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
			return outcome{err: fmt.Errorf("%s: %w", notJSON, err)}
		}
	}
	if c.field == "" {
		o = c.checkBare(text)
	} else {
		o = c.checkField(text)
	}
	o.keep(text, c.keep)
	return o
}

// checkField checks the reply at c.field of a valid record.
func (c *recordChecker) checkField(record string) outcome {
	var end ending
	value, err := lookUp(record, c.field, end.note)
	var reply string
	if err == nil {
		reply, err = replyIn(value)
	}
	// A reply that did not finish is often absent too, and this is the cause.
	if err = cmp.Or(end.check(reply), err); err != nil {
		return outcome{err: fmt.Errorf("field %q: %w", c.field, err)}
	}
	return c.checkReply(reply)
}

// checkReply checks a reply, unless it is a provider's response that holds one.
func (c *recordChecker) checkReply(reply string) outcome {
	if path := replyPath(reply, c.outline); path != "" {
		if c.field != "" {
			path = c.field + "." + path
		}
		return outcome{err: fmt.Errorf("this is a provider's response, not the reply in it: use --field %s", path)}
	}
	return inspect(c.binding, reply)
}

// replyIn returns the text of a string, or the JSON of any other value.
func replyIn(value string) (string, error) {
	switch {
	case value == "null":
		return "", errors.New("it is null")
	case value[0] == '"':
		return unquote(value)
	}
	return value, nil
}

// checkBare checks a line that is the reply, or the reply as a JSON string.
func (c *recordChecker) checkBare(text string) outcome {
	if text[0] != '"' {
		return c.checkReply(text)
	}
	reply, err := unquote(text)
	if err != nil {
		return c.checkReply(text)
	}
	inner := c.checkReply(reply)
	if inner.err == nil && c.wantsContainer {
		return inner // the string as it stands could not be clean
	}
	outer := c.checkReply(text)
	if outer.err == nil && (outer.repairs == nil || inner.err != nil) {
		return outer
	}
	return inner
}

var errLoneSurrogate = errors.New("the string holds half a surrogate pair")

// unquote returns the content of a JSON string. Unlike encoding/json, it rejects half
// a surrogate pair.
func unquote(quoted string) (string, error) {
	if jsontree.ScalarEnd(quoted, 0) == len(quoted) {
		text, _ := jsontree.Unquote(quoted)
		return text, nil
	}
	return "", cmp.Or(json.Unmarshal([]byte(quoted), new(string)), errLoneSurrogate)
}
