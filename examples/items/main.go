// Items takes the items of a list one at a time, each as soon as the model has
// finished it. The model is scripted, so it needs no key.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
)

// Plan is what the model must return.
type Plan struct {
	Tasks []Task `json:"tasks"`
}

// Task is one item of a plan.
type Task struct {
	Title string `json:"title"`
	Hours int    `json:"hours" validate:"gte=1"`
}

// wholeTasks returns how many tasks will not change any more.
func wholeTasks(update structout.Update[Plan]) int {
	if open := update.Open; len(open) >= 2 && open[0] == "tasks" {
		return open[1].(int) // that one is being written
	}
	return len(update.Value.Tasks)
}

// eachTask calls take for each task. Tasks are unchecked until it returns nil:
// if the model must start again, it calls drop to take back those so far.
func eachTask(ctx context.Context, model chat.Model, take func(Task), drop func()) error {
	taken, attempt := 0, 0
	for update, err := range structout.Stream(ctx, model, structout.ToolOutput[Plan]{}, chat.Prompt("Plan the move.")) {
		if err != nil {
			return err
		}
		if update.Attempt != attempt && taken > 0 {
			drop()
			taken = 0
		}
		// One update can finish several tasks, so count rather than watch for a change.
		for attempt = update.Attempt; taken < wholeTasks(update); taken++ {
			take(update.Value.Tasks[taken])
		}
	}
	return nil
}

func main() {
	fmt.Println("The model is scripted.")
	model := fake.NewToolCallingModel(fake.Call("Plan", `{"tasks": [
		{"title": "Pack the books", "hours": 3}, {"title": "Hire a van", "hours": 1}, {"title": "Clean the flat", "hours": 12}]}`))
	err := eachTask(context.Background(), model,
		func(task Task) { fmt.Printf("%s: %d h\n", task.Title, task.Hours) },
		func() { fmt.Println("The model starts again.") })
	if err != nil {
		log.Fatal(err)
	}
}
