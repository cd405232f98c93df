package schema

import (
	"bytes"
	"encoding/json"
)

// Document is a JSON Schema. It keeps the order of its keys, which is the
// order in which a model writes its answer. The zero Document allows any value.
type Document struct {
	compact string
}

// MarshalJSON returns the schema.
func (d Document) MarshalJSON() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalJSON sets d to data, which it checks only for being JSON.
func (d *Document) UnmarshalJSON(data []byte) error {
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return err
	}
	d.compact = compact.String()
	return nil
}

// String returns the schema as compact JSON.
func (d Document) String() string {
	if d.compact == "" {
		return "{}"
	}
	return d.compact
}
