package layout

import (
	"slices"
	"testing"
)

func TestAmounts(t *testing.T) {
	for text, want := range map[string][]float64{
		"Ohio  1,134.2  96":          {96, 1134.2},
		"Köln  1.134,20 €":           {1134.2},
		"fee  ($3,390.21)  -4,671":   {-4671, -3390.21},
		"Ohio,12,34.50":              {34.5, 12},
		"| TR-1000 | 2024-01-02 | |": {20240102, 1000},
		"no number":                  nil,
	} {
		if got := (&Line{Text: text}).Amounts(); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}
