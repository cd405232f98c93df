package reply_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/schema"
)

func bindRawTo[T any](t *testing.T, doc string, opts ...structout.BindOption) *structout.Binding[T] {
	t.Helper()
	b, err := structout.BindSchema[T]([]byte(doc), opts...)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestRawDefaultsFillAStruct(t *testing.T) {
	type line struct {
		Qty  int
		Unit string `json:"unit"`
		Bad  int    `json:"bad"`
		Next *line  `json:"next"`
	}
	const doc = `{"type":"array","items":{"$ref":"#/$defs/line"},"$defs":{"unit":{"type":"string","default":"kg"},"line":{"type":"object","properties":{
		"qty":{"type":"integer","default":1},"unit":{"$ref":"#/$defs/unit"},"bad":{"type":"integer","default":""},"unstored":{"default":1}}}}}`
	for _, mode := range []structout.BindOption{{}, structout.Strict()} {
		got, err := bindRawTo[[]line](t, doc, mode).Parse(`[{},{"qty":0,"unit":""}]`)
		if diff := cmp.Diff([]line{{Qty: 1, Unit: "kg"}, {}}, got); diff != "" || err != nil {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	}
	b, err := bindRawTo[[]line](t, doc).For(schema.OpenAI)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := b.Parse(`{"response":[{"qty":null,"unit":"g","bad":null,"unstored":null}]}`); err != nil || got[0] != (line{Qty: 1, Unit: "g"}) {
		t.Errorf("in a dialect: got %+v, %v", got, err)
	}
	if got, err := bindRawTo[[]map[string]any](t, doc).Parse(`[{}]`); err != nil || len(got[0]) != 0 {
		t.Errorf("in a map: got %v, %v", got, err)
	}
	const recursive = `{"properties":{"qty":{"default":1},"next":{"$ref":"#","default":{}}}}`
	if got, err := bindRawTo[line](t, recursive).Parse(`{}`); err != nil || *got.Next != (line{Qty: 1}) {
		t.Errorf("a default that holds itself: got %+v, %v", got, err)
	}
}

func TestAFieldUnderAnotherNameIsRefused(t *testing.T) {
	type order struct {
		Lines []struct {
			SKU      string
			Quantity int `json:"quantity"`
		}
	}
	const doc = `{"properties":{"lines":{"items":{"properties":{%s},"required":[%s]}}}}`
	_, err := structout.BindSchema[order](fmt.Appendf(nil, doc, `"sku":{},"qty":{}`, `"qty"`))
	if err == nil || !strings.Contains(err.Error(), `"qty"`) || !strings.Contains(err.Error(), `"quantity"`) || !strings.Contains(err.Error(), `json:"-"`) {
		t.Errorf("got %v", err)
	}
	// A property that is only checked, and a field that the program fills.
	bindRawTo[order](t, fmt.Sprintf(doc, `"sku":{},"quantity":{},"why":{}`, `"why"`))
	bindRawTo[order](t, fmt.Sprintf(doc, `"sku":{}`, `"sku"`))
}

func TestARawToolKeepsAbsentAndNullApart(t *testing.T) {
	var got map[string]any
	b := bindRawTo[map[string]any](t, `{"title":"update","type":"object","required":["id"],"properties":{"id":{"type":"integer"},"phone":{"type":["string","null"]}}}`)
	tool, err := structout.ToolOf(b, func(_ context.Context, args map[string]any) (string, error) {
		got = args
		return "done", nil
	})
	if err != nil {
		t.Fatal(err)
	}
	type Done struct{ OK bool }
	model := fake.NewToolCallingModel(fake.Call("update", `{"id":1}`), fake.Call("Done", `{"OK":true}`)).WithProfile(chat.Profile{Dialect: schema.OpenAI})
	if _, err := structout.Generate(t.Context(), model, structout.ToolOutput[Done]{}, chat.Prompt("Go."), structout.WithTools(tool)); err != nil {
		t.Fatal(err)
	}
	if offered := model.Requests()[0].Tools[0]; offered.Strict || !strings.Contains(string(offered.Schema), `"required":["id"]`) || len(got) != 1 {
		t.Errorf("the tool was offered as %s, and got %v", offered.Schema, got)
	}
}

func TestATypeAndItsSchemaReportTheSamePlaces(t *testing.T) {
	type home struct {
		City string `json:"city"`
		Zip  int    `json:"zip_code,omitempty" validate:"gte=1"`
	}
	type person struct {
		Age   int    `json:"age" validate:"gte=0"`
		Note  string `json:"note,omitempty"`
		Homes []home `json:"homes"`
	}
	typed, err := structout.Bind[person]()
	if err != nil {
		t.Fatal(err)
	}
	raw := bindRawTo[person](t, typed.Schema().String())
	describe := func(b *structout.Binding[person], reply string) string {
		value, repairs, err := b.Inspect(reply)
		text := fmt.Sprint(value, repairs)
		if invalid, ok := errors.AsType[*structout.ValidationError](err); ok {
			for _, d := range invalid.Errors {
				text += " " + d.Path() + ":" + d.Type
			}
		}
		return text
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	object := func(members ...string) string {
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		return "{" + strings.Join(members, ",") + "}"
	}
	for range 500 {
		inner := object(pick(`"city"`, `"City"`)+":"+pick(`"a"`, `"b"`, `1`), pick(`"zip_code"`, `"zipCode"`)+":"+pick(`1`, `"2"`, `null`, `""`, `0`))
		reply := object(
			pick(`"age"`, `"Age"`)+":"+pick(`1`, `"2"`, `-1`),
			pick(`"note"`, `"NOTE"`)+":"+pick(`"a"`, `null`),
			pick(`"homes"`, `"Homes"`)+":["+inner+"]",
		)
		if want, got := describe(typed, reply), describe(raw, reply); got != want {
			t.Fatalf("%s:\nby Bind:       %s\nby BindSchema: %s", reply, want, got)
		}
	}
}

func TestNullThatWouldBecomeZeroIsRefused(t *testing.T) {
	type order struct {
		Total int     `json:"total"`
		Tip   int     `json:"tip,omitempty"`
		Tax   *int    `json:"tax"`
		Note  string  `json:"note"`
		Marks []int32 `json:"marks"`
	}
	for doc, advice := range map[string]string{
		`{"properties":{"total":{"type":["integer","null"]}},"required":["total"]}`:                    "*int",
		`{"properties":{"total":{"anyOf":[{"type":"integer"},{"type":"null"}]}},"required":["total"]}`: "omitempty",
		`{"properties":{"total":{"type":"integer","nullable":true,"default":1}}}`:                      "*int",
		`{"properties":{"marks":{"items":{"enum":[1,null]}}}}`:                                         "*int32",
		`{"properties":{"total":{"type":["integer","null"],"default":null}}}`:                          "",
		`{"properties":{"tip":{"type":["integer","null"]}},"required":["tip"]}`:                        "",
		`{"properties":{"tax":{"type":["integer","null"]}},"required":["tax"]}`:                        "",
		`{"properties":{"note":{"type":["string","null"]}},"required":["note"]}`:                       "",
	} {
		_, err := structout.BindSchema[order]([]byte(doc))
		if (err == nil) != (advice == "") || !strings.Contains(fmt.Sprint(err), advice) {
			t.Errorf("%s: got %v, want the advice %q", doc, err, advice)
		}
	}
}

// nullOutcome binds a T to a property with that schema, and says what becomes of null.
func nullOutcome[T any](property string) string {
	type holder struct {
		V T `json:"v"`
	}
	b, err := structout.BindSchema[holder]([]byte(`{"type":"object","required":["v"],"properties":{"v":` + property + `}}`))
	if err != nil {
		return "refused by BindSchema"
	}
	if _, err := b.Parse(`{"v":null}`); err != nil {
		return "refused by Parse"
	}
	return "stored"
}

func TestNullIsStoredOnlyWhereZeroMeansNone(t *testing.T) {
	type point struct{ Lat, Lon float64 }
	const text, list, object = `{"type":["string","null"]}`, `{"type":["array","null"]}`, `{"type":["object","null"]}`
	for want, outcomes := range map[string][]string{
		"stored": {
			nullOutcome[string](text), nullOutcome[string](`{"enum":["a",null]}`), nullOutcome[string](`{}`),
			nullOutcome[time.Time](text), nullOutcome[netip.Addr](text), nullOutcome[[]string](list),
			nullOutcome[map[string]int](object), nullOutcome[*point](object), nullOutcome[any](`{}`),
			nullOutcome[sql.NullInt64](`{"type":["integer","null"]}`),
		},
		"refused by BindSchema": {
			nullOutcome[point](object), nullOutcome[[2]float64](list), nullOutcome[big.Rat](text),
			nullOutcome[string](`{"enum":["",null]}`), nullOutcome[int](`{"anyOf":[{"type":"integer"},{"const":null}]}`),
			nullOutcome[map[string]int](`{"properties":{"a":{"type":["integer","null"]}}}`),
		},
		"refused by Parse": {
			nullOutcome[int](`{"minimum":1}`), nullOutcome[bool](`{}`), nullOutcome[point](`{"required":["Lat"]}`),
		},
	} {
		for i, got := range outcomes {
			if got != want {
				t.Errorf("case %d of those that should be %s is %s", i, want, got)
			}
		}
	}
	if _, err := structout.BindSchema[point]([]byte(object)); err == nil || !strings.Contains(err.Error(), "bind it to *") {
		t.Errorf("null at the root: got %v", err)
	}
	if got, err := bindRawTo[point](t, `{"required":["Lat"]}`).Parse(`null`); err == nil {
		t.Errorf("null at a root with no type: got %v", got)
	}
	if got, err := bindRawTo[[][]int](t, `{"type":"array"}`).Parse(`[[1,null]]`); err == nil {
		t.Errorf("null among items with no schema: got %v", got)
	}
	got, err := bindRawTo[[][]int](t, `{"items":`+list+`}`).Parse(`[null,[]]`)
	if diff := cmp.Diff([][]int{nil, {}}, got); diff != "" || err != nil {
		t.Errorf("null and an empty list: %v (-want +got):\n%s", err, diff)
	}
	type trip struct{ From, To point }
	const twoUses = `{"properties":{"From":{"required":["Lat"]},"To":{"properties":{"Lat":{"type":["number","null"]}}}}}`
	if _, err := bindRawTo[trip](t, twoUses).Parse(`{"To":{"Lat":null}}`); err != nil {
		t.Errorf("an optional null in a struct that is used twice: %v", err)
	}
}
