// Typewriter shows a value filling in on the terminal. The model is scripted,
// so it needs no key.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
)

// Recipe is what the model must return.
type Recipe struct {
	Title   string   `json:"title"`
	Minutes int      `json:"minutes" validate:"gte=1"`
	Steps   []string `json:"steps" validate:"min=1"`
}

func render(update structout.Update[Recipe]) string {
	frame := fmt.Sprintf("%s (%d min)\n", update.Value.Title, update.Value.Minutes)
	for i, step := range update.Value.Steps {
		frame += fmt.Sprintf("  %d. %s\n", i+1, step)
	}
	if update.Result != nil {
		return frame + "checked\n"
	}
	return frame + fmt.Sprintf("attempt %d, writing %v\n", update.Attempt, update.Open)
}

func cook(ctx context.Context, draw func(frame string)) error {
	model := fake.NewToolCallingModel(fake.Call("Recipe", `{"title": "Tomato soup", "minutes": 25, "steps": [
		"Soften an onion in olive oil.", "Add a tin of tomatoes and some stock.", "Simmer, blend and season."]}`))
	for update, err := range structout.Stream(ctx, model, structout.ToolOutput[Recipe]{}, chat.Prompt("A quick soup, please.")) {
		if err != nil {
			return err
		}
		draw(render(update))
	}
	return nil
}

func main() {
	fmt.Println("The model is scripted.")
	info, err := os.Stdout.Stat()
	terminal := err == nil && info.Mode()&os.ModeCharDevice != 0
	lines := 0
	err = cook(context.Background(), func(frame string) {
		if terminal {
			time.Sleep(80 * time.Millisecond)                 // a real model takes its time
			fmt.Print(strings.Repeat("\x1b[A\x1b[2K", lines)) // erase the last frame
		}
		fmt.Print(frame)
		lines = strings.Count(frame, "\n")
	})
	if err != nil {
		log.Fatal(err)
	}
}
