// Package textfile reads text files as editors and shells save them: in UTF-8,
// or in UTF-16 with a byte order mark.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns a reader of file as UTF-8, with no byte order mark. It converts
// UTF-16 that starts with such a mark, and passes other bytes on unchecked; see
// [Check].
func NewReader(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// ErrEncoding is the error for bytes that are not valid text.
var ErrEncoding = errors.New("the text is not UTF-8, or UTF-16 with a byte order mark: save it as UTF-8")

// Check returns [ErrEncoding] if text, which was read from [NewReader], is not valid
// UTF-8 or has a NUL byte, as UTF-16 with no byte order mark does.
func Check(text string) error {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return ErrEncoding
	}
	return nil
}

// Text converts the line ends of all, which was read from [NewReader], to \n. If a
// line fails [Check], it returns the text together with an error that has the line's
// number.
func Text(all []byte) (string, error) {
	text := strings.ReplaceAll(strings.ReplaceAll(string(all), "\r\n", "\n"), "\r", "\n")
	number := 0
	for line := range strings.Lines(text) {
		number++
		if err := Check(line); err != nil {
			return text, fmt.Errorf("line %d: %w", number, err)
		}
	}
	return text, nil
}

// Read reads the file at path with [NewReader] and [Text]. An error names the file.
func Read(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = io.ReadAll(NewReader(bytes.NewReader(data)))
	}
	if err != nil {
		return "", err
	}
	text, err := Text(data)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return text, err
}
