package layout

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Word is a word or a number, in a form that it keeps when it is copied into JSON:
// "OHIO" is "ohio", and "$1,200.50" is "1200.5".
type Word struct {
	Key Key
	// Count is how often the text has it.
	Count    int32
	IsNumber bool
	// IsGuess says that it is only one of the ways to read digits with commas among them.
	IsGuess bool
}

// Words is a set of words, sorted by their keys.
type Words []Word

// WordsOf returns the words of some texts.
func WordsOf(texts ...string) Words {
	w := make(Words, 0, 64)
	for _, text := range texts {
		w = w.appendText(text)
	}
	return append(Words{}, w.compact()...)
}

// Union returns the words of w and of other, with their counts added up.
func (w Words) Union(other Words) Words { return slices.Concat(w, other).compact() }

// compact sorts w, and merges the words that are the same.
func (w Words) compact() Words {
	slices.SortFunc(w, func(a, b Word) int { return cmp.Compare(a.Key, b.Key) })
	merged := w[:0]
	for _, word := range w {
		if n := len(merged) - 1; n >= 0 && merged[n].Key == word.Key {
			merged[n].Count += word.Count
			merged[n].IsGuess = merged[n].IsGuess && word.IsGuess
		} else {
			merged = append(merged, word)
		}
	}
	return merged
}

// Count returns how often w has the word with that key.
func (w Words) Count(key Key) int {
	if n, found := slices.BinarySearchFunc(w, key, func(word Word, key Key) int { return cmp.Compare(word.Key, key) }); found {
		return int(w[n].Count)
	}
	return 0
}

// In returns the words of w that other has too.
func (w Words) In(other Words) (common Words) {
	for len(w) > 0 && len(other) > 0 {
		switch {
		case w[0].Key < other[0].Key:
			w = w[1:]
		case w[0].Key > other[0].Key:
			other = other[1:]
		default:
			if common == nil {
				common = make(Words, 0, min(len(w), len(other)))
			}
			common = append(common, w[0])
			w, other = w[1:], other[1:]
		}
	}
	return common
}

// Adds reports whether w has a word that other lacks.
func (w Words) Adds(other Words) bool {
	return len(w) > len(other) || slices.ContainsFunc(w, func(word Word) bool { return other.Count(word.Key) == 0 })
}

// Exceeds reports whether w has all the words of other, and more.
func (w Words) Exceeds(other Words) bool { return len(w) > len(other) && !other.Adds(w) }

// Equal reports whether w and other have the same words, however often.
func (w Words) Equal(other Words) bool { return len(w) == len(other) && !w.Adds(other) }

func (w Words) appendText(text string) Words {
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case isDigit(text[0]):
			size = numberEnd(text)
			w = w.appendNumber(text[:size])
		case unicode.IsLetter(r):
			if !isUnspaced(r) {
				size = wordEnd(text)
			}
			lower := make([]byte, 0, 64)
			for _, letter := range text[:size] {
				lower = utf8.AppendRune(lower, unicode.ToLower(letter))
			}
			w = append(w, Word{Key: Key(maphash.Bytes(seed, lower)), Count: 1})
		}
		text = text[size:]
	}
	return w
}

// appendNumber appends digits with points and commas among them. A comma may group
// thousands, stand for the point, or part two cells, so each reading counts.
func (w Words) appendNumber(number string) Words {
	if !strings.Contains(number, ",") {
		return append(w, numberWord(number, false))
	}
	parts := strings.Split(number, ",")
	isGrouped := len(parts[0]) <= 3
	for _, part := range parts[1:] {
		whole, _, _ := strings.Cut(part, ".")
		isGrouped = isGrouped && len(whole) == 3
	}
	if isGrouped {
		w = append(w, numberWord(strings.Join(parts, ""), false))
	} else if len(parts) == 2 {
		w = append(w, numberWord(strings.ReplaceAll(parts[0], ".", "")+"."+parts[1], true))
	}
	for _, part := range parts {
		w = append(w, numberWord(part, true))
	}
	return w
}

func numberWord(number string, isGuess bool) Word {
	if strings.Contains(number, ".") {
		number = strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
	}
	number = cmp.Or(strings.TrimLeft(number, "0"), "0")
	return Word{Key: Key(maphash.String(seed, number)), Count: 1, IsNumber: true, IsGuess: isGuess}
}

func wordEnd(text string) int {
	for i, r := range text {
		if !unicode.IsLetter(r) || isUnspaced(r) {
			return i
		}
	}
	return len(text)
}

func numberEnd(text string) (end int) {
	for end < len(text) {
		joinsDigits := (text[end] == '.' || text[end] == ',') && end+1 < len(text) && isDigit(text[end+1])
		if !isDigit(text[end]) && !joinsDigits {
			break
		}
		end++
	}
	return end
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isUnspaced reports whether r is of a script that puts no space between words.
func isUnspaced(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}
