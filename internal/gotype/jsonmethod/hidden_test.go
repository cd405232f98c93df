package jsonmethod_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/structout/structout/schema"
)

// extent is read from "3x4", or from an object.
type extent struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

func (e *extent) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "%dx%d", &e.Width, &e.Height)
	return err
}

func (e *extent) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		return e.UnmarshalText([]byte(text))
	}
	var aux struct{ Width, Height int }
	err := json.Unmarshal(data, &aux)
	*e = extent(aux)
	return err
}

func TestAnObjectForAStructThatIsShownAsText(t *testing.T) {
	readsAsJSON[[]extent](t, `["3x4"]`)
	reads(t, `[{"width":3,"height":0}]`, []extent{{Width: 3}})
	refuses[[]extent](t, `[{"width":3}]`, "0.height missing")
}

// position is written as a pair, or as an object that is not empty.
type position struct{ Lon, Lat float64 }

func (p *position) UnmarshalJSON(data []byte) error {
	type plain position
	if json.Unmarshal(data, (*plain)(p)) == nil && *p != (position{}) {
		return nil
	}
	var pair [2]float64
	err := json.Unmarshal(data, &pair)
	p.Lon, p.Lat = pair[0], pair[1]
	return err
}

func TestAStructThatIsReadFromAnArray(t *testing.T) {
	readsAsJSON[[]position](t, `[[10.7,59.9],[0,0]]`)
	reads(t, `[{"lon":10.7,"lat":59.9}]`, []position{{10.7, 59.9}})
	readsIn(t, schema.OpenAI, `{"response":[[10.7,59.9]]}`, []position{{10.7, 59.9}})
	refuses[[]position](t, `[{"lon":10.7}]`, "0 list_type")
	refuses[[]position](t, `[[10.7]]`, "0 too_short")
	refuses[[]position](t, `[[10.7,59.9,3]]`, "0 too_long")
	refuses[[]position](t, `[[10.7,null]]`, "0.1 float_type")
}

// movement keeps each variant in a field that has no key.
type movement struct {
	Type   string  `json:"type"`
	Refund *refund `json:"-"`
	nested any
}

func (m *movement) UnmarshalJSON(data []byte) error {
	var head struct {
		Type string          `json:"type"`
		Data json.RawMessage `json:"data,omitempty"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	switch m.Type = head.Type; m.Type {
	case "refund":
		return json.Unmarshal(data, &m.Refund)
	case "nested":
		m.nested = &refund{}
		return json.Unmarshal(head.Data, m.nested)
	}
	return nil
}

func TestAVariantInAFieldWithNoKey(t *testing.T) {
	readsAsJSON[[]movement](t, `[{"type":"none"},{"type":"refund","to":"a","cents":0},{"type":"nested","data":{"to":"a","cents":1}}]`)
	refuses[movement](t, `{"type":"refund","to":"a"}`, "cents missing")
	refuses[movement](t, `{"type":"nested","data":{"to":"a"}}`, "data.cents missing")
}

// mailer has a struct of its own making in a field with no key.
type mailer struct {
	Host string `json:"host"`
	Tags struct {
		Team string `json:"team"`
	} `json:"tags"`
	last *refund
}

func (m *mailer) UnmarshalJSON(data []byte) error {
	type plain mailer
	m.last = &refund{}
	return json.Unmarshal(data, (*plain)(m))
}

func TestAFieldWithNoKeyThatIsNoPartOfTheAnswer(t *testing.T) {
	readsAsJSON[mailer](t, `{"host":"a","tags":{"team":"b"}}`)
}

// tariff has no exported field, and refuses every sample.
type tariff struct {
	cents    int
	currency string
	memo     string
	uses     int // the method never sets it
}

func (s *tariff) UnmarshalJSON(data []byte) error {
	var aux struct {
		Cents    int    `json:"cents"`
		Currency string `json:"currency"`
		Memo     string `json:"memo,omitempty"`
	}
	if err := json.Unmarshal(data, &aux); err != nil {
		return err
	}
	if len(aux.Currency) != 3 {
		return errors.New("no such currency")
	}
	*s = tariff{cents: aux.Cents, currency: aux.Currency, memo: aux.Memo, uses: s.uses}
	return nil
}

func TestAKeyThatLeavesAnUnexportedFieldZero(t *testing.T) {
	readsAsJSON[[]tariff](t, `[{"cents":5,"currency":"NOK"},{"cents":0,"currency":"NOK"}]`)
	refuses[tariff](t, `{"currency":"NOK"}`, "cents missing")
	refuses[tariff](t, `{"cents":null,"currency":"NOK"}`, "cents missing")
}
