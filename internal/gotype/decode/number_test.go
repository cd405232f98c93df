package decode

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/jsontree"
)

// checkQuickFloat holds quickFloat to strconv, for both sizes of float.
func checkQuickFloat(t *testing.T, text string) {
	t.Helper()
	text = text[jsontree.SkipSpace(text, 0):]
	n := &plan.Node{Limits: plan.Limits{FloatMin: -math.MaxFloat64, FloatMax: math.MaxFloat64}}
	for _, v := range []reflect.Value{reflect.ValueOf(new(float64)).Elem(), reflect.ValueOf(new(float32)).Elem()} {
		end, wantEnd := quickFloat(n, v, text, 0), jsontree.NumberEnd(text, 0)
		want, err := strconv.ParseFloat(text[:wantEnd], v.Type().Bits())
		if end == 0 && (err != nil || v.Kind() == reflect.Float32) {
			continue // it is left to the exact path
		}
		if end != wantEnd || err != nil || math.Float64bits(v.Float()) != math.Float64bits(want) {
			t.Fatalf("%q as %s: got %v, to %d; want %v, to %d, %v", text, v.Type(), v, end, want, wantEnd, err)
		}
	}
}

var hardNumbers = []string{
	"0", "-0", "-0.0", "-0.5", "00.5", "1.", "-", "1e400", "1e-400", "3.5e38", "1e-45", "0.999999999999999999",
	"999999999999999999", "9999999999999999999", "18446744073709551616.5", "0.000000000000000001",
	"9007199254740993", "9007199254740995", "9007199254740993.01", "4503599627370497.5", // at or near a tie
	"1.00000005960464478", "16777217", "16777217.000000001", // the same for a float32
}

func TestQuickFloatAgreesWithStrconv(t *testing.T) {
	for _, text := range hardNumbers {
		checkQuickFloat(t, text)
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 50000 {
		digits := strconv.FormatUint(r.Uint64()>>r.IntN(20), 10)
		point := r.IntN(len(digits))
		sign := []string{"", "-"}[r.IntN(2)]
		if point == 0 {
			sign += "0"
		}
		checkQuickFloat(t, sign+digits[:point]+"."+digits[point:])
	}
}

func FuzzNumbers(f *testing.F) {
	for _, text := range hardNumbers {
		f.Add(text)
	}
	f.Fuzz(checkQuickFloat)
}
