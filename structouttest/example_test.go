package structouttest_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/structouttest"
)

// printingTB stands in for the *testing.T of a test, and prints its failures.
type printingTB struct{ testing.TB }

func (printingTB) Helper()                           {}
func (printingTB) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }

func Example() {
	t := printingTB{}
	model := fake.NewToolCallingModel(
		fake.Call("Weather", `{"city":"Oslo","temp_c":99}`),
		fake.Call("Weather", `{"city":"Oslo","temp_c":9}`),
	)
	res, err := structout.Generate(context.Background(), model, structout.ToolOutput[Weather]{}, chat.Prompt("Weather in Oslo?"))

	// These hold, and print nothing.
	structouttest.AssertValue(t, res, err, Weather{City: "Oslo", TempC: 9})
	structouttest.AssertTold(t, model, "less than or equal to 60")
	// This one does not.
	structouttest.AssertErrors(t, res.Attempts[0].Err, "temp_c: missing")
	// Output:
	// the errors differ (-want +got):
	// - temp_c: missing
	// + temp_c: less_than_equal
	// in full: Failed to parse structured output for tool 'Weather': 1 validation error for Weather
	// temp_c
	//   Input should be less than or equal to 60 [type=less_than_equal, input_value=99, input_type=int].
}
