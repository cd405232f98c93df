// Agent runs a support agent with two tools: one that is flaky, and one that
// needs approval. The model is scripted, so it needs no key.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"syscall"
	"time"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/retry"
)

// Order names an order.
type Order struct {
	ID string `json:"id"`
}

// Refund is money to pay back.
type Refund struct {
	OrderID string `json:"order_id"`
	Cents   int    `json:"cents" validate:"gte=1"`
}

// Resolution is the agent's answer.
type Resolution struct {
	Refunded bool   `json:"refunded"`
	Reply    string `json:"reply" jsonschema:"description=What to tell the customer"`
}

// shop is a service whose first connection breaks.
type shop struct{ requests int }

func (s *shop) findOrder(_ context.Context, order Order) (string, error) {
	s.requests++
	switch {
	case s.requests == 1:
		fmt.Println("find_order: the connection broke; backoff tries again")
		return "", syscall.ECONNRESET
	case order.ID != "A-1009":
		fmt.Printf("find_order: no order %q; the model tries again\n", order.ID)
		return "", &structout.ModelRetry{Message: "No such order. An id looks like A-1234."}
	}
	fmt.Println("find_order: found", order.ID)
	return "A kettle for 4900 cents, lost in transit.", nil
}

func (s *shop) refund(_ context.Context, refund Refund) (string, error) {
	fmt.Println("refund: paid", refund.Cents, "cents")
	return "Refunded.", nil
}

func tools(s *shop) (structout.RunOption, error) {
	find, findErr := structout.NewTool("find_order", "Looks up an order.", s.findOrder)
	refund, refundErr := structout.NewTool("refund", "Pays money back.", s.refund)
	refund.NeedsApproval = true
	return structout.WithTools(retry.Tool(find, retry.Policy{InitialInterval: 20 * time.Millisecond}), refund), errors.Join(findErr, refundErr)
}

func run(ctx context.Context, model chat.Model) error {
	withTools, err := tools(&shop{})
	if err != nil {
		return err
	}
	out := structout.ToolOutput[Resolution]{}
	res, err := structout.Generate(ctx, model, out, chat.Prompt("My order 1009 never came."), withTools)

	for pending := (*structout.PendingError)(nil); errors.As(err, &pending); {
		decisions := map[string]structout.Decision{}
		for _, call := range pending.Calls {
			approve := call.Args.(Refund).Cents <= 10_000 // a person would decide here
			fmt.Printf("paused at %s %+v; approved: %v\n", call.Name, call.Args, approve)
			decisions[call.ID] = structout.Decision{Approve: approve}
		}
		var messages []chat.Message
		if messages, err = storeAndLoad(res.Messages); err == nil {
			res, err = structout.Generate(ctx, model, out, messages, withTools, structout.Resume(decisions))
		}
	}
	if err == nil {
		fmt.Printf("%+v\n", res.Value)
	}
	return err
}

// storeAndLoad stands for a database: another process could go on from the JSON.
func storeAndLoad(messages []chat.Message) (loaded []chat.Message, err error) {
	stored, err := json.Marshal(messages)
	if err == nil {
		err = json.Unmarshal(stored, &loaded)
	}
	return loaded, err
}

func main() {
	fmt.Println("The model is scripted.")
	model := fake.NewToolCallingModel(
		fake.Call("find_order", `{"id": "1009"}`),
		fake.Call("find_order", `{"id": "A-1009"}`),
		fake.Call("refund", `{"order_id": "A-1009", "cents": 4900}`),
		fake.Call("Resolution", `{"refunded": true, "reply": "It was lost, so we have refunded it."}`),
	)
	if err := run(context.Background(), model); err != nil {
		log.Fatal(err)
	}
}
