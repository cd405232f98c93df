package decode_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/structout/structout"
	"github.com/structout/structout/internal/gotype/plan"
)

func TestStrictTakesTheDurationsThatTheSchemaShows(t *testing.T) {
	b, err := structout.Bind[time.Duration](structout.Strict())
	if err != nil {
		t.Fatal(err)
	}
	shown := regexp.MustCompile(plan.DurationPattern)
	parts := []string{"0", "1", "25", "1", ".", "+", "-", "h", "m", "s", "ms", "\u00b5s", "\u03bcs"}
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range 1 + r.IntN(4) {
			text.WriteString(parts[r.IntN(len(parts))])
		}
		if _, err := b.Parse(`"` + text.String() + `"`); (err == nil) != shown.MatchString(text.String()) {
			t.Fatalf("%s: got %v, which the schema's pattern contradicts", &text, err)
		}
	}
}

// Each row has other keys than the last at the same place, so a wrong guess would show.
func TestKeysOfOneRowAreNotTakenForTheNext(t *testing.T) {
	type row struct {
		UnitPrice int `json:"unit_price,omitempty"`
		UnitCount int `json:"unit_count,omitempty"`
	}
	b, err := structout.Bind[[]row]()
	if err != nil {
		t.Fatal(err)
	}
	const reply = `[{"unitPrice":1},{"unitPrice":2},{"unitCount":3},{"unit_price":4},{"unit\u0050rice":5},{"unitPrice" :6},
		{"unitPrice":7,"unit_price":8},{"unit_count":9,"unitPrice":1}]`
	const want = "[{1 0} {2 0} {0 3} {4 0} {5 0} {6 0} {8 0} {1 9}]"
	if got, err := b.Parse(reply); err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
}
