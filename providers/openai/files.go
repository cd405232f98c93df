package openai

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/structout/structout/chat"
)

// isImage tells an image from a PDF, and refuses any other file.
func isImage(file chat.File) (bool, error) {
	if image := strings.HasPrefix(file.MediaType, "image/"); image || file.MediaType == "application/pdf" {
		return image, nil
	}
	return false, fmt.Errorf("a file of type %q is neither an image nor a PDF", file.MediaType)
}

// urlOf returns the file's URL, or its data as one.
func urlOf(file chat.File) string {
	if file.URL != "" {
		return file.URL
	}
	return "data:" + file.MediaType + ";base64," + base64.StdEncoding.EncodeToString(file.Data)
}

// pdfName returns a name, which the API wants beside a PDF's data.
func pdfName(file chat.File) string { return cmp.Or(file.Name, "document.pdf") }
