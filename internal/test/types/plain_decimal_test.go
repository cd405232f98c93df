package types_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/structout/structout"
)

// An escape in its string keeps a decimal from being read where it stands.
func TestAPlainDecimalIsReadAsAnEscapedOneIs(t *testing.T) {
	type amounts struct {
		Any     decimal.Decimal `json:"any"`
		Bounded decimal.Decimal `json:"bounded" validate:"gte=0,lt=100"`
	}
	b, err := structout.Bind[amounts]()
	if err != nil {
		t.Fatal(err)
	}
	parts := []string{"0", "1", "50", "7", ".", "-", "+", "e", "E", "_", " "}
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var number strings.Builder
		for range 1 + r.IntN(4) {
			number.WriteString(parts[r.IntN(len(parts))])
		}
		plain := number.String()
		escaped := fmt.Sprintf(`\u%04x%s`, plain[0], plain[1:])
		const reply = `{"any":"%s","bounded":"%[1]s"}`
		got, gotErr := b.Parse(fmt.Sprintf(reply, plain))
		want, wantErr := b.Parse(fmt.Sprintf(reply, escaped))
		if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || !got.Any.Equal(want.Any) || got.Bounded.Exponent() != want.Bounded.Exponent() {
			t.Fatalf("%q: got %v, %v; want %v, %v", plain, got, gotErr, want, wantErr)
		}
	}
}
