package schema_test

import (
	"fmt"
	"log"

	"github.com/structout/structout"
	"github.com/structout/structout/schema"
)

// OpenAI's strict mode has no maps, no optional fields and no lengths. The
// binding says them in other ways, and undoes that when it reads a reply.
func Example() {
	type Stock struct {
		Shop   string         `json:"shop,omitempty" validate:"omitempty,max=30"`
		Counts map[string]int `json:"counts"`
	}
	b, err := structout.Bind[Stock]()
	if err != nil {
		log.Fatal(err)
	}
	if b, err = b.For(schema.OpenAI); err != nil {
		log.Fatal(err)
	}
	for _, loss := range b.Losses() {
		fmt.Println(loss)
	}

	stock, err := b.Parse(`{"shop": null, "counts": [{"key": "apples", "value": 3}]}`)
	fmt.Printf("%+v %v\n", stock, err)
	// Output:
	// #/properties/shop: maxLength: moved to the description: At most 30 characters.
	// {Shop: Counts:map[apples:3]} <nil>
}
