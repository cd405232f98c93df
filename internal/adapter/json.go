package adapter

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/structout/structout/internal/text/jsontree"
)

// JSON is a read-only view of a [jsontree.Value] in a provider's body. It keeps the
// order of keys and the digits of numbers, which the SDKs' maps lose. Unlike the tree,
// it treats null as absent, accepts the spellings that servers use, and copies on
// write. A value that is absent or of another type reads as zero.
type JSON struct {
	v *jsontree.Value
}

// Parse reads one JSON value.
func Parse(text string) (JSON, error) { return ParseWith(new(jsontree.Parser), text) }

// ParseWith is [Parse] in the memory of parser. The result and its parts are valid only until
// parser is next used: see [JSON.Detach].
func ParseWith(parser *jsontree.Parser, text string) (JSON, error) {
	v, err := parser.Parse(text)
	return JSON{v}, err
}

// Detach returns a copy of j that outlives the parser of [ParseWith].
func (j JSON) Detach() JSON {
	switch {
	case j.v == nil:
		return j
	case j.v.Raw == "":
		return JSON{j.v.Clone()}
	}
	return JSON{jsontree.SharedTree(j.v.Raw)} // a clone would not share its equal items
}

// Encode returns v as encoding/json writes it.
func Encode(v any) (JSON, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return JSON{}, err
	}
	return JSON{jsontree.Tree(string(data))}, nil
}

// String returns the JSON string that holds s.
func String(s string) JSON { return JSON{jsontree.NewString(s)} }

// Array returns the JSON array of items.
func Array(items ...JSON) JSON {
	v := &jsontree.Value{Kind: jsontree.Array}
	for _, item := range items {
		v.Items = append(v.Items, item.v)
	}
	return JSON{v}
}

// Get follows keys down through objects.
func (j JSON) Get(keys ...string) JSON {
	for _, key := range keys {
		j.v = j.v.Get(key)
	}
	return j
}

// Exists reports whether j is present and not null.
func (j JSON) Exists() bool { return j.v != nil && j.v.Kind != jsontree.Null }

// IsObject reports whether j is an object.
func (j JSON) IsObject() bool { return j.v.Is(jsontree.Object) }

// IsString reports whether j is a string.
func (j JSON) IsString() bool { return j.v.Is(jsontree.String) }

// Text returns a string's content or a number's digits.
func (j JSON) Text() string {
	if !j.v.Is(jsontree.String | jsontree.Number) {
		return ""
	}
	return j.v.Text
}

// Int returns a count, which may be spelled 12, 12.0 or "12".
func (j JSON) Int() int {
	if j.v == nil || j.v.Text == "0" { // the index of nearly every event's choice
		return 0
	}
	f, err := strconv.ParseFloat(j.Text(), 64)
	if err != nil || !(f >= 0 && f < 1<<31) {
		return 0
	}
	return int(f)
}

// True reports whether j is true.
func (j JSON) True() bool { return j.v.IsTrue() }

// Items returns the items of an array.
func (j JSON) Items() []JSON {
	if j.v == nil {
		return nil
	}
	items := make([]JSON, len(j.v.Items))
	for i, item := range j.v.Items {
		items[i] = JSON{item}
	}
	return items
}

// First returns the first item of an array.
func (j JSON) First() JSON {
	if j.v == nil || len(j.v.Items) == 0 {
		return JSON{}
	}
	return JSON{j.v.Items[0]}
}

// Keys returns the keys of an object.
func (j JSON) Keys() []string {
	if j.v == nil {
		return nil
	}
	keys := make([]string, len(j.v.Members))
	for i, m := range j.v.Members {
		keys[i] = m.Key
	}
	return keys
}

// Or returns j if it exists, and other if not.
func (j JSON) Or(other JSON) JSON {
	if j.Exists() {
		return j
	}
	return other
}

// With returns the object j with key set to value, or without the key if the
// value does not exist. A j that is no object counts as an empty one.
func (j JSON) With(key string, value JSON) JSON {
	v := &jsontree.Value{Kind: jsontree.Object}
	if j.v != nil {
		v.Members = slices.Clone(j.v.Members)
	}
	if value.Exists() {
		v.Set(key, value.v)
	} else {
		v.Delete(key)
	}
	return JSON{v}
}

// WithText is With for a string.
func (j JSON) WithText(key, text string) JSON { return j.With(key, String(text)) }

// Without returns the object j less one key.
func (j JSON) Without(key string) JSON { return j.With(key, JSON{}) }

// Compact returns j on one line, or "" if it does not exist.
func (j JSON) Compact() string {
	if !j.Exists() {
		return ""
	}
	return j.v.JSON()
}

// Size returns the length of the text that j was parsed from.
func (j JSON) Size() int {
	if j.v == nil {
		return 0
	}
	return len(j.v.Raw)
}

// Raw returns j as a value that the SDKs send as it is.
func (j JSON) Raw() json.RawMessage {
	if j.v == nil {
		return json.RawMessage("null")
	}
	return json.RawMessage(j.v.JSON())
}

// Arguments returns the arguments of a call, which servers give as a string
// of JSON or as the JSON itself. A string is read as [JSON.Piece] reads it.
func (j JSON) Arguments() string {
	if j.IsString() {
		return j.Piece()
	}
	return j.Compact()
}
