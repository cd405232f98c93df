package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/structout/structout"
)

type (
	stockLine struct {
		ItemID    int     `json:"item_id" validate:"gte=1"`
		Name      string  `json:"name" validate:"required"`
		UnitPrice float64 `json:"unit_price" validate:"gte=0"`
	}
	// goccy repairs nothing, so it gets tags that match the reply.
	camelStockLine struct {
		ItemID    int     `json:"itemId" validate:"gte=1"`
		Name      string  `json:"name" validate:"required"`
		UnitPrice float64 `json:"unitPrice" validate:"gte=0"`
	}
	quotedStockLine struct {
		ItemID    int     `json:"item_id,string" validate:"gte=1"`
		Name      string  `json:"name" validate:"required"`
		UnitPrice float64 `json:"unit_price,string" validate:"gte=0"`
	}
	selfReadStockLine stockLine

	jobResult struct {
		Status string `json:"status" validate:"oneof=ok failed"`
		Reason string `json:"reason,omitempty" validate:"required_if=Status failed"`
	}
	timeSpan struct {
		From  time.Time `json:"from"`
		Until time.Time `json:"until" validate:"gtfield=From"`
	}
)

func (l *selfReadStockLine) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, (*stockLine)(l))
}

// Both stacks' values are compared as JSON, so these write what a stockLine does.
func (l camelStockLine) MarshalJSON() ([]byte, error)  { return json.Marshal(stockLine(l)) }
func (l quotedStockLine) MarshalJSON() ([]byte, error) { return json.Marshal(stockLine(l)) }

func stockLines(format string) func(*rand.Rand, int) string {
	return rows(func(r *rand.Rand) string { return fmt.Sprintf(format, 1+r.IntN(9999), phrase(r), 500*r.Float64()) })
}

// BenchmarkKeysAndRules times the shapes that need a repair, a rule across fields or a method.
func BenchmarkKeysAndRules(b *testing.B) {
	cases := []shape{
		{"camelCase", stockLines(`{"itemId":%d,"name":%q,"unitPrice":%.2f}`), func(reply string) (*job, *job, error) {
			return versus[table[stockLine], table[camelStockLine]](reply)
		}},
		{"numbers in strings", stockLines(`{"item_id":"%d","name":%q,"unit_price":"%.2f"}`), func(reply string) (*job, *job, error) {
			return versus[table[stockLine], table[quotedStockLine]](reply)
		}},
		{"UnmarshalJSON", stockLines(`{"item_id":%d,"name":%q,"unit_price":%.2f}`), same[table[selfReadStockLine]]},
		{"required_if", rows(func(r *rand.Rand) string {
			return pick(r, `{"status":"ok"}`, fmt.Sprintf(`{"status":"failed","reason":%q}`, phrase(r)))
		}), same[table[jobResult]]},
		{"gtfield on times", rows(func(r *rand.Rand) string {
			return fmt.Sprintf(`{"from":"2025-03-%02dT09:30:00Z","until":"2025-04-%02dT17:00:00Z"}`, 1+r.IntN(30), 1+r.IntN(30))
		}), same[table[timeSpan]]},
		{"union with its tag last", rows(func(r *rand.Rand) string {
			return pick(r, fmt.Sprintf(`{"x":%d,"y":%d,"kind":"click"}`, r.IntN(1920), r.IntN(1080)), fmt.Sprintf(`{"text":%q,"kind":"type"}`, phrase(r)))
		}), func(reply string) (*job, *job, error) {
			return versus[table[step], table[taggedStep]](reply, structout.OneOf[step](click{}, typing{}))
		}},
	}
	for _, c := range cases {
		for _, size := range shapeSizes {
			ours, peer, err := c.jobs(c.reply(rand.New(rand.NewPCG(1, 2)), size))
			if err != nil {
				b.Fatalf("%s: %v", c.name, err)
			}
			b.Run(fmt.Sprintf("%s/%d/structout", c.name, size), repeatedly(ours))
			b.Run(fmt.Sprintf("%s/%d/goccy", c.name, size), repeatedly(peer))
		}
	}
}

func repeatedly(j *job) func(*testing.B) {
	return func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if err := j.run(); err != nil {
				b.Fatal(err)
			}
		}
	}
}
