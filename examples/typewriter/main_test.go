package main

import (
	"slices"
	"strings"
	"testing"
)

func TestRecipeFillsIn(t *testing.T) {
	var frames []string
	if err := cook(t.Context(), func(frame string) { frames = append(frames, frame) }); err != nil {
		t.Fatal(err)
	}
	halfway := func(frame string) bool {
		return strings.HasSuffix(frame, "writing [steps 1]\n") && !strings.Contains(frame, "stock")
	}
	last := frames[len(frames)-1]
	if !slices.ContainsFunc(frames, halfway) || !strings.HasPrefix(last, "Tomato soup (25 min)") || !strings.HasSuffix(last, "  3. Simmer, blend and season.\nchecked\n") {
		t.Errorf("the frames are:\n%s", strings.Join(frames, "\n"))
	}
}
