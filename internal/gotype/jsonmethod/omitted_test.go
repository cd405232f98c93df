package jsonmethod_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

// sale refuses every sample, and makes its fields from keys of other names.
type sale struct {
	Ref   string `json:"ref"`
	Total float64
	Paid  bool
	Note  string
	RowID int // the method never reads it
}

func (s *sale) UnmarshalJSON(data []byte) error {
	var aux struct {
		Ref    string  `json:"ref"`
		Qty    float64 `json:"qty"`
		Price  float64 `json:"price"`
		Status string  `json:"status"`
		Memo   string  `json:"memo,omitempty"`
	}
	if err := json.Unmarshal(data, &aux); err != nil {
		return err
	}
	if !strings.HasPrefix(aux.Ref, "S-") {
		return errors.New("no such sale")
	}
	*s = sale{Ref: aux.Ref, Total: aux.Qty * aux.Price, Paid: aux.Status == "paid", Note: aux.Memo}
	return nil
}

func TestAKeyOfAnotherNameThatLeavesAFieldZero(t *testing.T) {
	readsAsJSON[sale](t, `{"ref":"S-1","qty":2,"price":3,"status":"paid"}`)
	readsAsJSON[sale](t, `{"ref":"S-1","qty":0,"price":3,"status":"open"}`)
	refuses[sale](t, `{"ref":"S-1","qty":2,"status":"paid"}`, "price missing")
	refuses[sale](t, `{"ref":"S-1","qty":2,"price":3}`, "status missing")
}

// notice has a payload whose type its kind chooses, under a key or beside the kind.
type (
	notice struct {
		Kind    string `json:"kind"`
		Payload any    `json:"payload,omitempty"`
	}
	refund struct {
		To    string `json:"to"`
		Cents int    `json:"cents"`
		Why   string `json:"why,omitempty"`
	}
)

func (n *notice) UnmarshalJSON(data []byte) error {
	var head struct {
		Kind string          `json:"kind"`
		Data json.RawMessage `json:"data,omitempty"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	payload := &refund{}
	n.Kind, n.Payload = head.Kind, payload
	switch head.Kind {
	case "nested":
		return json.Unmarshal(head.Data, payload)
	case "flat":
		return json.Unmarshal(data, payload)
	}
	return errors.New("unknown kind")
}

func TestAStructInAnInterfaceNeedsItsKeys(t *testing.T) {
	readsAsJSON[[]notice](t, `[{"kind":"nested","data":{"to":"a","cents":0}},{"kind":"flat","to":"a","cents":0}]`)
	refuses[notice](t, `{"kind":"nested","data":{"to":"a"}}`, "data.cents missing")
	refuses[notice](t, `{"kind":"flat","to":"a"}`, "cents missing")
}

// debt hides its errors, so nothing shows the key that it reads.
type debt struct{ Total int }

func (d *debt) UnmarshalJSON(data []byte) error {
	var aux struct{ Due int }
	if json.Unmarshal(data, &aux) != nil {
		return errors.New("invalid")
	}
	d.Total = aux.Due
	return nil
}

func TestAnObjectOfWhichNothingIsRead(t *testing.T) {
	readsAsJSON[[]debt](t, `[{"due":5},{"due":0}]`)
	refuses[debt](t, `{"Total":5}`, "Total missing")
}
