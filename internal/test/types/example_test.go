package types_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"
	"testing"

	"cloud.google.com/go/civil"
	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/strategies"
)

type Invoice struct {
	ID      uuid.UUID       `json:"id"`
	Status  Status          `json:"status"`
	Account Account         `json:"account" jsonschema:"where to book it"`
	Issued  civil.Date      `json:"issued"`
	Due     civil.Date      `json:"due" validate:"gtefield=Issued"`
	Order   sql.NullString  `json:"order" validate:"max=20"`
	Total   decimal.Decimal `json:"total" validate:"gt=0" jsonschema:"multipleOf=0.01"`
	Paid    decimal.Decimal `json:"paid" validate:"gte=0,ltefield=Total"`
}

// Status has its values in the program.
type Status string

func (Status) Values() []Status { return []Status{"draft", "sent", "paid"} }

// Account has its values in each tenant's database.
type Account string

func extract(ctx context.Context, model chat.Model, text string, accounts []Account, about []string) (Invoice, error) {
	b, err := structout.Bind[Invoice](structout.Enum(accounts...).Describe(about...))
	if err != nil {
		return Invoice{}, err
	}
	res, err := structout.Generate(ctx, model, strategies.Auto[Invoice]{Binding: b}, chat.Prompt(text))
	return res.Value, err
}

func Example_invoice() {
	const start = `{"id":"6ba7b810-9dad-41d1-80b4-00c04fd430c8","account":"6300","issued":"2025-03-14","order":null,"total":"119.90",`
	model := fake.NewToolCallingModel(
		fake.Call("Invoice", start+`"status":"overdue","due":"2025-02-28","paid":"999"}`),
		fake.Call("Invoice", start+`"status":"sent","due":"2025-04-14","paid":19.9}`),
	)
	invoice, err := extract(context.Background(), model, "Invoice for the March rent…", []Account{"6300", "7140"}, []string{"Rent", "Travel"})
	if err != nil {
		log.Fatal(err)
	}
	told := model.Requests()[1].Messages
	fmt.Println(told[len(told)-1].Text)
	fmt.Println(invoice.Total.Sub(invoice.Paid).StringFixed(2), "is due on", invoice.Due, invoice.Order.Valid)
	// Output:
	// Error: Failed to parse structured output for tool 'Invoice': 3 validation errors for Invoice
	// status
	//   Input should be 'draft', 'sent' or 'paid' [type=literal_error, input_value='overdue', input_type=str]
	// due
	//   Input should be at or after 'issued' [type=value_error, input_value='2025-02-28', input_type=str]
	// paid
	//   Input should be less than or equal to 'total' [type=value_error, input_value='999', input_type=str].
	//  Please fix your mistakes.
	// 100.00 is due on 2025-04-14 false
}

func TestReadmeShowsThisCode(t *testing.T) {
	page, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile("example_test.go")
	if err != nil {
		t.Fatal(err)
	}
	tested := strings.ReplaceAll(string(source), "\n\t// ", "\n")
	blocks := regexp.MustCompile("(?ms)^```(?:go|text)\n(?:import \\(.*?\\)\n\n)?(.*?)^```$").FindAllStringSubmatch(string(page), -1)
	same(t, "blocks", len(blocks), 3)
	for _, block := range blocks {
		if !strings.Contains(tested, block[1]) {
			t.Errorf("the example lacks:\n%s", block[1])
		}
	}
}
