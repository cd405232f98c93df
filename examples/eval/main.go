// Command eval compares two prompts that read café orders. The model is scripted,
// so it needs no key, and its scores say nothing of any real model.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/eval"
)

type Order struct {
	Customer string `json:"customer"`
	Table    *int   `json:"table"`
	Lines    []Line `json:"lines"`
}

type Line struct {
	Item  string `json:"item"`
	Count int    `json:"count" validate:"gte=1"`
}

const (
	shortPrompt   = "Extract the order."
	carefulPrompt = shortPrompt + " A dozen is 12. If no table is named, it is null."
)

func main() {
	page := flag.String("html", "", "write the comparison to this file as a page")
	flag.Parse()
	if err := run(context.Background(), *page); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, page string) error {
	fmt.Print("The model is scripted: these scores show the report, and say nothing of a real model.\n\n")
	before, err := evaluate(ctx, "short", shortPrompt)
	if err != nil {
		return err
	}
	after, err := evaluate(ctx, "careful", carefulPrompt)
	if err != nil {
		return err
	}
	comparison, err := eval.Compare(before, after)
	if err != nil {
		return err
	}
	fmt.Printf("%v\n%v", before, comparison)
	if page == "" {
		return nil
	}
	var html bytes.Buffer
	if err := comparison.WriteHTML(&html); err != nil {
		return err
	}
	return os.WriteFile(page, html.Bytes(), 0o600)
}

func evaluate(ctx context.Context, name, prompt string) (*eval.Report, error) {
	model := chat.WithName(chat.ModelFunc(scriptedModel), "scripted")
	return eval.Run(ctx, model, structout.ToolOutput[Order]{}, cases(),
		eval.WithName(name),
		eval.WithRunOptions(structout.WithRequest(chat.Request{Instructions: prompt})),
		eval.Equal("customer", strings.EqualFold),
	)
}
