package gemini

import (
	"encoding/json"
	"maps"
)

// originalValues undoes the changes that the SDK makes as it passes a request through
// maps: it sorts keys, rounds big integers and re-encodes signatures. It maps each
// changed value to the JSON that must be sent instead. Values are found by their
// content and not by their position, so whatever [WithParams] adds or changes is left
// alone.
type originalValues map[sdkValue][]json.RawMessage

// An sdkValue is the name of a field and its JSON, after the SDK's changes.
type sdkValue struct {
	field, value string
}

// remember records that given, which the SDK gets in field, must be sent as want.
func (originals originalValues) remember(field string, given any, want json.RawMessage) {
	// This repeats the SDK's conversion, which also ignores errors.
	var value any
	data, _ := json.Marshal(given)
	_ = json.Unmarshal(data, &value)
	key := sdkValueOf(field, value)
	originals[key] = append(originals[key], want)
}

func sdkValueOf(field string, value any) sdkValue {
	data, _ := json.Marshal(value)
	return sdkValue{field, string(data)}
}

// restore corrects the body that the SDK is about to send.
func (originals originalValues) restore(body map[string]any) map[string]any {
	left := maps.Clone(originals) // values that look alike are used in order
	restoreField := func(object map[string]any, field string) {
		key := sdkValueOf(field, object[field])
		if values := left[key]; len(values) > 0 {
			object[field], left[key] = values[0], values[1:]
		}
	}
	for _, config := range objects(body["generationConfig"]) {
		restoreField(config, "responseJsonSchema")
	}
	for _, tool := range objects(body["tools"]) {
		for _, declaration := range objects(tool["functionDeclarations"]) {
			restoreField(declaration, "parametersJsonSchema")
		}
	}
	for _, content := range objects(body["contents"]) {
		for _, part := range objects(content["parts"]) {
			restoreField(part, "thoughtSignature")
			for _, call := range objects(part["functionCall"]) {
				if call["args"] == nil {
					call["args"] = map[string]any{}
				}
				restoreField(call, "args")
			}
			if hasNoData(part) {
				part["text"] = "" // left out by the SDK, but a part needs data
			}
		}
	}
	return body
}

// hasNoData reports whether part has nothing but a thought flag or a signature.
func hasNoData(part map[string]any) bool {
	for field := range part {
		if field != "thought" && field != "thoughtSignature" {
			return false
		}
	}
	return true
}

// objects returns value as a list of JSON objects: itself if it is one, or its items
// if it is a list.
func objects(value any) []map[string]any {
	switch value := value.(type) {
	case map[string]any:
		return []map[string]any{value}
	case []map[string]any:
		return value
	case []any:
		var list []map[string]any
		for _, item := range value {
			list = append(list, objects(item)...)
		}
		return list
	}
	return nil
}
