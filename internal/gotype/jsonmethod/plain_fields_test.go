package jsonmethod_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/go-playground/validator/v10"

	"github.com/structout/structout"
)

// shipment trims its carrier, which may then break a rule that the reply has kept.
type shipment struct {
	Carrier string   `json:"carrier" validate:"required,min=2"`
	Boxes   uint8    `json:"boxes" validate:"gte=1"`
	Weight  *float64 `json:"weight,omitempty" validate:"omitempty,gt=0"`
	Volume  float64  `json:"volume,omitempty" validate:"omitempty,min=2"`
	Mode    string   `json:"mode,omitempty" validate:"omitempty,oneof=air sea"`
	Stops   []struct {
		Day int `json:"day" validate:"lte=7"`
	} `json:"stops,omitempty" validate:"max=2,dive"`
}

func (s *shipment) UnmarshalJSON(data []byte) error {
	type plain shipment
	if err := json.Unmarshal(data, (*plain)(s)); err != nil {
		return err
	}
	if s.Carrier = strings.TrimSpace(s.Carrier); s.Boxes == 99 {
		return errors.New("too many")
	}
	return nil
}

// A binding with the caller's validator checks every such struct by its schema.
func TestPlainFieldsAreReadAsTheSchemaReadsThem(t *testing.T) {
	members := map[string][]string{
		"carrier": {`"ab"`, `"ab"`, `" ab"`, `" a"`, `""`, "null"},
		"boxes":   {"1", "2", "3", "0", "99", "300", "2.0", `"2"`},
		"weight":  {"1.5", "0", "null", "1e400"},
		"volume":  {"2", "1", "0", "0.0", "-0"},
		"mode":    {`"air"`, `"Air"`, `""`, "null"},
		"stops":   {"[]", `[{"day":1}]`, `[{"day":8}]`, `[{"Day":1,"x":2}]`, "[{}]", "null"},
		"Boxes":   {"1"},
		"note":    {"1"},
	}
	optional := []string{"weight", "volume", "mode", "stops", "Boxes", "note", "boxes"}
	r := rand.New(rand.NewPCG(1, 2))
	for _, opts := range [][]structout.BindOption{nil, {structout.Strict()}} {
		quick := bind[[]shipment](t, opts...)
		full := bind[[]shipment](t, append(opts, structout.WithValidator(validator.New()))...)
		accepted := 0
		for range 2000 {
			keys := []string{"carrier", "boxes"}
			for range r.IntN(3) {
				keys = append(keys, optional[r.IntN(len(optional))])
			}
			for i, key := range keys {
				keys[i] = fmt.Sprintf("%q:%s", key, members[key][r.IntN(len(members[key]))])
			}
			reply := "[{" + strings.Join(keys, ",") + "}]"
			got, gotRepairs, gotErr := quick.Inspect(reply)
			want, wantRepairs, wantErr := full.Inspect(reply)
			if fmt.Sprint(gotRepairs, gotErr) != fmt.Sprint(wantRepairs, wantErr) || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s:\ngot  %+v, %v, %v\nwant %+v, %v, %v", reply, got, gotRepairs, gotErr, want, wantRepairs, wantErr)
			}
			if gotErr == nil {
				accepted++
			}
		}
		if accepted == 0 {
			t.Error("no reply was accepted")
		}
	}
}
