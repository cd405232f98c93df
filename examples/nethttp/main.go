// Nethttp asks any OpenAI-compatible server for a checked value, with net/http
// and no SDK. It sends the key in OPENAI_API_KEY, if there is one.
//
//	go run ./examples/nethttp -url http://localhost:8080/v1 -model my-model
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
)

// Place is what the model must return.
type Place struct {
	City    string `json:"city" validate:"required"`
	Country string `json:"country" validate:"required"`
}

func main() {
	url := flag.String("url", "", "the server's base URL, such as http://localhost:8080/v1")
	name := flag.String("model", "", "the model's name")
	native := flag.Bool("native", false, "ask by response_format, not by a tool")
	flag.Parse()
	if *url == "" {
		flag.Usage()
		os.Exit(2)
	}

	var out structout.Output[Place] = structout.ToolOutput[Place]{}
	if *native {
		out = structout.NativeOutput[Place]{}
	}
	model := completions(strings.TrimSuffix(*url, "/"), os.Getenv("OPENAI_API_KEY"), *name)
	res, err := structout.Generate(context.Background(), model, out, chat.Prompt("What is the largest city in Mexico?"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", res.Value)
}
