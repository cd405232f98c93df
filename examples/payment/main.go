// Payment makes a payment once, although the bank's answer is lost and the
// approved run is resumed twice. The model is scripted, so it needs no key.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"time"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/retry"
)

// Payment is what the model asks for.
type Payment struct {
	To    string `json:"to"`
	Cents int    `json:"cents" validate:"gte=1"`
}

// Confirmation is the model's answer.
type Confirmation struct {
	Receipt string `json:"receipt"`
}

// bank pays once for each key, as payment APIs do.
type bank struct{ receipts map[string]string }

func (b *bank) pay(ctx context.Context, p Payment) (string, error) {
	key := structout.IdempotencyKey(ctx)
	if receipt, paid := b.receipts[key]; paid {
		fmt.Println("bank: the key is known, so nothing more is paid")
		return receipt, nil
	}
	b.receipts[key] = fmt.Sprint("R-", len(b.receipts)+1)
	fmt.Printf("bank: paid %d cents to %s, but the answer is lost\n", p.Cents, p.To)
	return "", io.ErrUnexpectedEOF
}

func run(ctx context.Context, model chat.Model) error {
	b := &bank{receipts: map[string]string{}}
	pay, err := structout.NewTool("pay", "Sends money.", b.pay)
	if err != nil {
		return err
	}
	pay.NeedsApproval = true
	tools := structout.WithTools(retry.Tool(pay, retry.Policy{InitialInterval: 20 * time.Millisecond}))
	out := structout.ToolOutput[Confirmation]{}

	paused, err := structout.Generate(ctx, model, out, chat.Prompt("Pay Quillfern €169.50."), tools)
	pending, ok := errors.AsType[*structout.PendingError](err)
	if !ok {
		return errors.Join(errors.New("the run did not pause"), err)
	}
	approve := structout.Resume(map[string]structout.Decision{pending.Calls[0].ID: {Approve: true}})

	// A queue may deliver the approval twice. The key is in the paused messages.
	for range 2 {
		res, err := structout.Generate(ctx, model, out, paused.Messages, tools, approve)
		if err != nil {
			return err
		}
		fmt.Println("resumed: receipt", res.Value.Receipt)
	}
	fmt.Println("payments made:", len(b.receipts))
	return nil
}

func main() {
	fmt.Println("The model is scripted.")
	confirm := fake.Call("Confirmation", `{"receipt": "R-1"}`)
	model := fake.NewToolCallingModel(fake.Call("pay", `{"to": "Quillfern", "cents": 16950}`), confirm, confirm)
	if err := run(context.Background(), model); err != nil {
		log.Fatal(err)
	}
}
