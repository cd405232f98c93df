// Package layout splits a document into lines, and says from the text alone what
// each line looks like and which other lines are needed to understand it.
package layout

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Document is a text in lines. Its methods know a line by its index in Lines.
type Document struct {
	Text  string
	Lines []Line

	// checkpoints[k] holds the landmarks above line k*checkpointLines.
	checkpoints [][]int
}

// A Line is a line of the text or, if that is very long, one of its sentences.
type Line struct {
	Text string
	// Offset is that of Text in the document.
	Offset int
	// Number is that of the line in the document, from 1.
	Number int
	// Label is the number that a model is shown, and no two lines share one. It is
	// Number, but the later sentences of a long line count on from the last line.
	Label int
	Words Words
	Form
}

const (
	maxLineBytes     = 2000 // a longer line is cut at sentences
	maxSentenceBytes = 1000
)

// New returns the document of a text.
func New(text string) *Document {
	d := &Document{Text: text}
	body := strings.TrimPrefix(text, "\ufeff")
	newline := "\n"
	if !strings.Contains(body, newline) {
		newline = "\r"
	}
	offset, number := len(text)-len(body), 0
	body = strings.TrimSuffix(body, newline)
	lastLabel := strings.Count(body, newline) + 1
	d.Lines = make([]Line, 0, lastLabel)
	for whole := range strings.SplitSeq(body, newline) {
		number++
		line := Line{Text: strings.TrimSuffix(whole, "\r"), Offset: offset, Number: number, Label: number}
		offset += len(whole) + len(newline)
		for isLong := len(line.Text) > maxLineBytes; isLong; {
			rest := line.Text
			line.Text = rest[:sentenceEnd(rest)]
			if len(line.Text) == len(rest) {
				break
			}
			d.Lines = append(d.Lines, line)
			lastLabel++
			line = Line{Text: rest[len(line.Text):], Offset: line.Offset + len(line.Text), Number: number, Label: lastLabel}
		}
		d.Lines = append(d.Lines, line)
	}
	d.findForms()
	d.findLabels()
	d.findLandmarks()
	return d
}

// sentenceEnd returns the length of the first sentence of text, with the space after
// it. A sentence that is too long is cut at the best place that it has.
func sentenceEnd(text string) int {
	window := text[:min(len(text), maxSentenceBytes)]
	for i, r := range window {
		end := i + utf8.RuneLen(r)
		switch r {
		case '。', '！', '？':
			return end
		case '.', '!', '?':
			after := strings.TrimLeft(window[end:], `"')”’`)
			next := strings.TrimLeft(after, " \t")
			first, _ := utf8.DecodeRuneInString(next)
			if next != "" && len(next) < len(after) && !unicode.IsLower(first) && !endsInAbbreviation(window[:i]) {
				return len(window) - len(next)
			}
		}
	}
	if len(window) == len(text) {
		return len(text)
	}
	for _, separator := range []string{"\r", "; ", ";", "},", "><", ", ", " ", ","} {
		if i := strings.LastIndex(window, separator); i > 0 {
			return i + len(strings.TrimSuffix(separator, "<"))
		}
	}
	end := len(window)
	for end > len(window)-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}

// endsInAbbreviation reports whether the last word of text is like "S", "Mr", "Inc" or "e.g".
func endsInAbbreviation(text string) bool {
	word := text[strings.LastIndexAny(text, " \t(")+1:]
	first, _ := utf8.DecodeRuneInString(word)
	isShort := utf8.RuneCountInString(word) <= 3 && !strings.ContainsFunc(word, unicode.IsDigit)
	return isShort && (unicode.IsUpper(first) || strings.Contains(word, "."))
}

// Next returns the nearest line after line i that is not blank, or before it if step
// is -1. It returns -1 if there is none nearby.
func (d *Document) Next(i, step int) int {
	const maxBlankLines = 100
	for range maxBlankLines {
		if i += step; i < 0 || i >= len(d.Lines) {
			break
		}
		if !d.Lines[i].Blank {
			return i
		}
	}
	return -1
}

// LineAt returns the line that holds the byte at offset.
func (d *Document) LineAt(offset int) int {
	return max(sort.Search(len(d.Lines), func(i int) bool { return d.Lines[i].Offset > offset })-1, 0)
}

// End returns the offset after the text of l.
func (l *Line) End() int { return l.Offset + len(l.Text) }
