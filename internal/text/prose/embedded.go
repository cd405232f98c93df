package prose

import (
	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/jsontree"
)

// Embedded returns the object or array that the content of a string spells, with repairs.
// It is for a model that quotes a nested value, as in {"tags": "['a', 'b']"}. The result
// may still repeat a key. ok is false if content is not one such value, or if a string in
// it looks damaged.
func Embedded(content string, maxDepth int) (json string, ok bool) {
	rp, err := readEmbedded(content, maxDepth)
	if rp == nil {
		return "", false
	}
	if err != nil {
		return rp.JSON(), false
	}
	damage, _ := scanStrings(rp.JSON())
	return rp.JSON(), damage == nil
}

// EmbeddedFault says why [Embedded] does not read content. It returns "" if it does,
// or if content does not look like JSON.
func EmbeddedFault(content string, maxDepth int) string {
	rp, err := readEmbedded(content, maxDepth)
	switch {
	case rp == nil:
		return ""
	case err == nil:
		if damage := CheckStrings(rp.JSON()); damage != nil && damage.Damage != UnlikelyReading {
			return damage.Excerpt(rp.JSON())
		}
		return ""
	case !rp.sawPunctuation: // such as "[1] is the source"
		return ""
	case err.Fault == Truncated:
		return "it ends before its value does"
	}
	return err.Excerpt(content)
}

// readEmbedded repairs content as one value. The Repairer is nil if content does not start
// with an object or an array.
func readEmbedded(content string, maxDepth int) (*Repairer, *Error) {
	start := jsontree.SkipSpace(content, 0)
	if !jsontree.IsOpeningBracket(ascii.At(content, start)) {
		return nil, nil
	}
	rp := NewRepairer(start, maxDepth, false)
	_, err := rp.Advance(content, true)
	if next := jsontree.SkipSpace(content, rp.pos); err == nil && next < len(content) {
		err = &Error{Fault: Malformed, Offset: next, Reason: "text follows the value"}
	}
	return rp, err
}
