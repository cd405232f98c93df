package jsonmethod_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

type urgency int

// order picks its fields out of a map, most of them under other names.
type order struct {
	Name    string   `json:"name"`
	Total   float64  `json:"total"`
	Paid    bool     `json:"paid"`
	Urgency urgency  `json:"urgency"`
	Lines   []string `json:"lines"`
	Large   bool     `json:"large"`
	Note    string   `json:"note,omitempty"`
}

func (o *order) UnmarshalJSON(data []byte) error {
	var m map[string]any
	if err := json.Unmarshal(data, &m); err != nil {
		return err
	}
	o.Name, _ = m["name"].(string)
	o.Total, _ = m["amount_due"].(float64)
	o.Paid, _ = m["settled"].(bool)
	if m["priority"] == "high" {
		o.Urgency = 1
	}
	lines, _ := m["items"].([]any)
	for _, line := range lines {
		text, _ := line.(string)
		o.Lines = append(o.Lines, text)
	}
	o.Large = o.Total > 1000
	return nil
}

func TestAFieldPickedUnderAnotherName(t *testing.T) {
	const whole = `{"name":"a","amount_due":5,"settled":true,"priority":"high","items":["b"]}`
	readsAsJSON[order](t, whole)
	readsAsJSON[[]order](t, `[{"name":"","amount_due":0,"settled":false,"priority":"low","items":[]}]`)
	for _, c := range []struct{ old, new, want string }{
		{`"amount_due":5,`, ``, "total missing; large missing"},
		{`"amount_due":5`, `"total":5`, "total missing; large missing"},
		{`"amount_due":5`, `"amount_due":null`, "total missing; large missing"},
		{`"settled":true,`, ``, "paid missing"},
		{`"settled":true`, `"settled":"yes"`, "paid missing"},
		{`"priority":"high",`, ``, "urgency missing"},
		{`,"items":["b"]`, ``, "lines missing"},
	} {
		refuses[order](t, strings.Replace(whole, c.old, c.new, 1), c.want)
	}
	if _, err := bind[order](t).Parse(`{"name":"a"}`); err == nil || !strings.Contains(err.Error(), "omitempty") {
		t.Errorf("the error does not name the way out: %v", err)
	}
}

// stock has no tags, hides its errors, and keeps the keys that it does not know.
type stock struct {
	Item      string
	UnitCount int
	Shelf     int
	Rest      map[string]json.RawMessage
}

func (s *stock) UnmarshalJSON(data []byte) error {
	var m map[string]json.RawMessage
	if json.Unmarshal(data, &m) != nil {
		return errors.New("invalid")
	}
	for key, into := range map[string]any{"item": &s.Item, "unit_count": &s.UnitCount, "place": &s.Shelf} {
		if value, ok := m[key]; ok && json.Unmarshal(value, into) != nil {
			return errors.New("invalid")
		}
		delete(m, key)
	}
	if len(m) > 0 {
		s.Rest = m
	}
	return nil
}

// parcel decodes a struct, and then a map for one more field.
type parcel struct {
	To    string
	Grams float64
}

func (p *parcel) UnmarshalJSON(data []byte) error {
	var aux struct{ To string }
	var m map[string]any
	err := errors.Join(json.Unmarshal(data, &aux), json.Unmarshal(data, &m))
	p.To = aux.To
	size, _ := m["size"].(map[string]any)
	p.Grams, _ = size["weight"].(float64)
	return err
}

func TestFieldsWithNoTag(t *testing.T) {
	readsAsJSON[stock](t, `{"item":"a","unit_count":0,"place":0}`)
	refuses[stock](t, `{"item":"a","place":1}`, "unit_count missing")
	refuses[stock](t, `{"item":"a","unit_count":1}`, "Shelf missing")
	refuses[[]stock](t, `[{"item":null,"unit_count":1,"place":1}]`, "0.item missing")
	readsAsJSON[parcel](t, `{"To":"a","size":{"weight":0}}`)
	refuses[parcel](t, `{"To":"a","size":{}}`, "Grams missing")
	type address struct {
		City string `json:"city"`
		Zip  int    `json:"zip"`
	}
	readsAsJSON[optional[address]](t, `{"city":"a","zip":0}`)
	refuses[optional[address]](t, `{"city":"a"}`, "zip missing")
}

type (
	// figure has the fields of two variants, and either those of two kinds of JSON.
	figure struct {
		Kind         string
		Radius, Side float64
	}
	either struct {
		Text    string
		Members map[string]int
	}
)

func (f *figure) UnmarshalJSON(data []byte) error {
	var m map[string]any
	if err := json.Unmarshal(data, &m); err != nil {
		return err
	}
	switch f.Kind, _ = m["kind"].(string); f.Kind {
	case "circle":
		f.Radius, _ = m["radius"].(float64)
	case "square":
		f.Side, _ = m["side"].(float64)
	default:
		return errors.New("unknown kind")
	}
	return nil
}

func (e *either) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &e.Text)
	}
	return json.Unmarshal(data, &e.Members)
}

func TestFieldsOfAnotherVariantMayStayZero(t *testing.T) {
	readsAsJSON[[]figure](t, `[{"kind":"circle","radius":2},{"kind":"square","side":3},{"kind":"square","side":0}]`)
	refuses[figure](t, `{"kind":"circle"}`, "radius missing; Side missing")
	readsAsJSON[[]either](t, `["a",{"b":1},{}]`)
}
