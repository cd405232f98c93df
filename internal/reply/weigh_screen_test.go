package reply_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/structout/structout"
)

type (
	screenedPlace struct {
		ZipCode string `json:"zip_code,omitempty"`
		Floor   *int   `json:"floor,omitempty"`
	}
	screenedVisit struct {
		Name     string          `json:"name,omitempty"`
		Quantity int             `json:"quantity,omitempty"`
		Input    *string         `json:"input,omitempty"`
		Place    *screenedPlace  `json:"place,omitempty"`
		Stops    []screenedPlace `json:"stops,omitempty"`
		Either   screenedUnion   `json:"either,omitempty"`
	}
	screenedUnion interface{ isScreened() }
	screenedCount struct {
		Floor string `json:"floor"`
	}
)

func (screenedPlace) isScreened() {}
func (screenedCount) isScreened() {}

// randomScreenedObject mixes fields, their other spellings, and the keys that some step gives a meaning.
func randomScreenedObject(r *rand.Rand, depth int) string {
	fields := map[string][]string{
		"name": {`"search"`, `"screenedVisit"`, `""`, "null"}, "quantity": {"0", `"2"`, `""`}, "Quantity": {"1"}, "input": {`"a"`, "null"},
		"zip_code": {`"1"`, `""`}, "zipCode": {`"2"`, "null"}, "floor": {"0", `"3"`, "null"},
	}
	known := [][]string{{"name", "quantity", "Quantity", "input", "place", "stops", "either"}, {"zip_code", "zipCode", "floor"}}
	unknown := strings.Fields("confidence note id confidence note qty zip level floor name type title properties $schema error tool arguments args result schema function")
	values := []string{"1", "null", `""`, `"oak"`, `"object"`, `"screenedVisit"`, "[1]", "[]", `" {\"floor\":1}"`, `"\n{\"name\":\"a\"}"`}
	var members []string
	for range 1 + r.IntN(4) {
		keys := known[min(depth, 1)]
		if r.IntN(3) == 0 {
			keys = unknown
		}
		key := keys[r.IntN(len(keys))]
		value := values[r.IntN(len(values))]
		switch {
		case fields[key] != nil:
			value = fields[key][r.IntN(len(fields[key]))]
		case key == "stops":
			value = "[" + randomScreenedObject(r, 1) + "," + randomScreenedObject(r, 1) + "]"
		case key == "place" || key == "either" || r.IntN(6) == 0:
			value = randomScreenedObject(r, r.IntN(2)+depth)
		}
		members = append(members, fmt.Sprintf("%q:%s", key, value))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestParseDecidesAsInspectDoes(t *testing.T) {
	frames := []string{"%s", "%s", "%s", "Sure: %s.", `%s or {"note":1}`}
	parseAgreesWithInspect[screenedVisit](t, frames)
	parseAgreesWithInspect[screenedVisit](t, frames, structout.NoRepair())
	parseAgreesWithInspect[[]screenedVisit](t, []string{"[%s]", `{"response":[%s]}`})
}

// parseAgreesWithInspect holds Parse, which screens unknown keys, to Inspect, which weighs them all.
func parseAgreesWithInspect[T any](t *testing.T, frames []string, opts ...structout.BindOption) {
	t.Helper()
	b, err := structout.Bind[T](append(opts, structout.OneOf[screenedUnion](screenedPlace{}, screenedCount{}))...)
	if err != nil {
		t.Fatal(err)
	}
	const replies = 3000
	r, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range replies {
		text := fmt.Sprintf(frames[r.IntN(len(frames))], randomScreenedObject(r, 0))
		got, gotErr := b.Parse(text)
		want, _, wantErr := b.Inspect(text)
		if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s:\nParse   %+v, %v\nInspect %+v, %v", text, got, gotErr, want, wantErr)
		}
		if gotErr == nil {
			accepted++
		}
	}
	if accepted < replies/10 || accepted > replies*9/10 {
		t.Errorf("%d of %d replies were accepted, which tests one side too little", accepted, replies)
	}
}

func TestUnknownKeysPastTheCacheAreStillWeighed(t *testing.T) {
	b, err := structout.Bind[screenedPlace]()
	if err != nil {
		t.Fatal(err)
	}
	for i := range 1100 {
		if _, err := b.Parse(fmt.Sprintf(`{"floor":1,"k%d":1}`, i)); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := b.Parse(`{"floor":1,"zip":"1"}`); err == nil {
		t.Errorf("a misspelt key was dropped: got %+v", got)
	}
}
