package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/structout/structout/internal/text/jsontree"
)

var errDuplicateKey = errors.New("given twice, with different values")

// lookUp follows a path of keys and indexes in valid JSON, and returns the JSON there. A key
// may itself hold dots. Unless visit is nil, it is shown the children of each value on the way.
func lookUp(value, path string, visit func(children map[string]string)) (string, error) {
	children := childrenOf(value, path)
	if visit != nil {
		visit(children)
	}
	for end := len(path); end > 0; end-- {
		if end < len(path) && path[end] != '.' {
			continue
		}
		switch found, ok := children[path[:end]]; {
		case !ok:
		case found == "":
			return "", fmt.Errorf("%q is %w", path[:end], errDuplicateKey)
		case end < len(path):
			return lookUp(found, path[end+1:], visit)
		default:
			return found, nil
		}
	}
	const maxKeys = 10
	keys := slices.Sorted(maps.Keys(children))
	first, _, _ := strings.Cut(path, ".")
	if len(keys) == 0 {
		return "", fmt.Errorf("there is no %q in %s", first, describeLeaf(value))
	}
	return "", fmt.Errorf("there is no %q among %.40q", first, keys[:min(len(keys), maxKeys)])
}

// describeLeaf names a value that has no children, without showing a model's text.
func describeLeaf(value string) string {
	if value[0] == '"' {
		return "a string"
	}
	return fmt.Sprintf("%.40s", strings.Join(strings.Fields(value), ""))
}

// childrenOf returns the members of a valid object, or the items of an array by their
// indexes. A key with two different values maps to "". After the first 1,000
// children, it keeps only those that path may refer to.
func childrenOf(value, path string) map[string]string {
	const maxOthers = 1000
	children, count := map[string]string{}, 0
	add := func(key, child string) {
		count++
		if count > maxOthers && !strings.HasPrefix(path, key) {
			return
		}
		if earlier, again := children[key]; again && earlier != child {
			child = ""
		}
		children[key] = child
	}
	for key, child := range jsontree.Members(value) {
		add(key, child)
	}
	for item := range jsontree.Items(value) {
		add(strconv.Itoa(count), item)
	}
	return children
}
