//go:build go1.27 && goexperiment.jsonv2

package jsonmethod_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/structout/structout"
	"github.com/structout/structout/schema"
)

// grams and meters are written in thousands. meters reads tokens, and takes a unit too.
type (
	grams  int
	meters int
)

func (g *grams) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	var kilos float64
	err := json.UnmarshalDecode(d, &kilos)
	*g = grams(kilos * 1000)
	return err
}

func (m *meters) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	n, err := strconv.Atoi(strings.TrimSuffix(token.String(), "km"))
	*m = meters(n * 1000)
	return err
}

// both has the older method too, and passes leaves the work to encoding/json.
type (
	both   int
	passes struct {
		N int `json:"n"`
	}
)

func (b *both) UnmarshalJSON([]byte) error { return errors.New("the older method") }

func (b *both) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	return json.UnmarshalDecode(d, (*int)(b))
}

func (*passes) UnmarshalJSONFrom(*jsontext.Decoder) error { return errors.ErrUnsupported }

type crate struct {
	Code   string `json:"code" validate:"min=2"`
	Weight grams  `json:"weight" validate:"gte=1000"`
	Copies int    `json:"copies"`
}

func (p *crate) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	type plain crate
	p.Copies = 1
	return json.UnmarshalDecode(d, (*plain)(p))
}

func TestUnmarshalJSONFromIsCalled(t *testing.T) {
	shows[grams](t, `{"type":"number"}`)
	shows[meters](t, `{"type":"integer"}`)
	reads(t, `[3,"1.5"]`, []grams{3000, 1500})
	readsAsJSON[map[string]*meters](t, `{"a":3,"b":"2km","c":null}`)
	readsAsJSON[map[grams]int](t, `{"3":1}`)
	readsAsJSON[[]both](t, `[3]`)
	readsAsJSON[passes](t, `{"n":3}`)
	refuses[passes](t, `{}`, "n missing")
	readsAsJSON[crate](t, `{"code":"ab","weight":3}`)
	readsAsJSON[struct{ crate }](t, `{"code":"ab","weight":3}`)
	readsIn(t, schema.OpenAI, `{"code":"ab","weight":3,"copies":null}`, crate{"ab", 3000, 1})
	refuses[crate](t, `{"code":"a"}`, "code string_too_short; weight missing")
	refuses[crate](t, `{"code":"ab","weight":0.5}`, " value_error")

	type row struct{ Weight grams }
	b, err := structout.BindSchema[row]([]byte(`{"properties":{"weight":{"type":"number","maximum":5}}}`))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := b.Parse(`{"weight":3}`); got.Weight != 3000 || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := structout.Bind[struct {
		crate
		Extra int
	}](); err == nil || !strings.Contains(err.Error(), "UnmarshalJSONFrom") {
		t.Errorf("a promoted method beside another field: got %v", err)
	}
}

type (
	address struct {
		City string `json:"city"`
	}
	site struct {
		Name    string         `json:"name,case:ignore"`
		Address *address       `json:",embed"`
		Counts  map[string]int `json:",embed" validate:"dive,gte=0"`
	}
	rawSite struct {
		Name   string         `json:"name"`
		Others jsontext.Value `json:",embed"`
	}
)

func TestEmbedOption(t *testing.T) {
	shows[site](t, `{"type":"object","required":["name","city"],"additionalProperties":{"type":"integer","minimum":0},
		"properties":{"name":{"type":"string"},"city":{"type":"string"}}}`, structout.ForbidExtra())
	readsAsJSON[site](t, `{"a":1,"name":"n","city":"c","b":2}`)
	readsAsJSON[[]site](t, `[{"name":"n","city":"c"}]`)
	readsAsJSON[rawSite](t, `{"a":[1],"name":"n","b":{}}`)
	reads(t, `{"name":"n","City":"c","a":"1"}`, site{"n", &address{"c"}, map[string]int{"a": 1}})
	refuses[site](t, `{"a":-1,"name":"n","b":"x"}`, "city missing; a greater_than_equal; b int_parsing")
	want := site{"n", &address{"c"}, map[string]int{"a": 1}}
	readsIn(t, schema.OpenAI, `{"name":"n","city":"c","additional_properties":[{"key":"a","value":1}]}`, want)
	readsIn(t, schema.Gemini, `{"name":"n","city":"c","a":1}`, want)

	b, err := structout.BindSchema[site]([]byte(`{"required":["name","a"]}`))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := b.Parse(`{"name":"n","a":1}`); got.Counts["a"] != 1 || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

// consent takes any token, and is true only for the word.
type consent bool

func (c *consent) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	token, err := d.ReadToken()
	*c = token.String() == "yes"
	return err
}

func TestAKindThatStoresNothingIsNotShown(t *testing.T) {
	readsAsJSON[[]consent](t, `["yes","no"]`)
}

func TestAMisspeltKeyBesideEmbeddedKeysHasItsFieldsForm(t *testing.T) {
	type open struct {
		Data any            `json:"data,omitzero"`
		Rest map[string]int `json:",embed"`
	}
	plain, err := structout.Bind[open]()
	if err != nil {
		t.Fatal(err)
	}
	gemini, err := plain.For(schema.Gemini)
	if err != nil {
		t.Fatal(err)
	}
	got, err := gemini.Parse(`{"Data":"[true]"}`)
	if diff := cmp.Diff(open{Data: []any{true}}, got); err != nil || diff != "" {
		t.Errorf("%v, (-want +got):\n%s", err, diff)
	}
}
