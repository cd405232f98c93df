package main

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"strings"
	"sync"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/test/payload"
	"github.com/structout/structout/schema"
)

// pageTables matches the tables of docs/performance.md.
const pageTables = "^(Shapes|Payloads|Other readings|openaiwire)"

var tables = []struct {
	title string
	rows  func(settings) ([][]string, error)
}{
	{"Shapes: times as fast as goccy + validator", shapeRows},
	{"Payloads: times as fast as other stacks", stackRows},
	{"Other readings: in plain parses", readingRows},
	{"openaiwire: to encoding/json into a struct", wireRows},
	{"Prepare: microseconds (ratio to no options), allocations", prepareRows},
	{"Raw schemas: time in plain parses", rawRows},
	{"Binding a raw schema: milliseconds", bindRows},
	{"Replies and runs: in plain parses", replyRows},
	{"Ratios", ratioRows},
	{"Hostile replies", hostileRows},
	{"Peak memory of a large reply", peakRows},
}

type entities = payload.ManyEntities

// readingRows shows what the smallest and the largest payload cost in other ways than a plain parse.
func readingRows(s settings) ([][]string, error) {
	small, smallErr := readings[payload.Classification](payload.SmallJSON)
	large, largeErr := readings[payload.Entities](payload.EntitiesJSON)
	if err := errors.Join(smallErr, largeErr); err != nil {
		return nil, err
	}
	rows := [][]string{{"reading", "147 B", "100 KB"}, {"raw schema"}, {"trailing comma, at the end"}, {"trailing comma, in a fence"}, {"`Partial`"}}
	for _, jobs := range [][]*job{small, large} {
		if err := s.measure(1, jobs...); err != nil {
			return nil, err
		}
		for i := 1; i < len(rows); i++ {
			rows[i] = append(rows[i], s.ratio(jobs[i], jobs[0]))
		}
	}
	return rows, nil
}

// readings returns the job of a plain parse of an object, and then one for each row of readingRows.
func readings[T any](reply string) ([]*job, error) {
	typed, typedErr := structout.Bind[T]()
	raw, rawErr := bindRaw[T]()
	withComma := strings.TrimSuffix(strings.TrimSpace(reply), "}") + ",}"
	fenced := "```json\n" + withComma + "\n```"
	return []*job{whole(typed, reply), whole(raw, reply), whole(typed, withComma), whole(typed, fenced), partial(typed, reply)}, errors.Join(typedErr, rawErr)
}

// ratio is the cost of one job over that of another, for each unit of work.
type ratio struct {
	name       string
	of, to     *job
	units      float64 // how many times more work of does than to
	processors int
}

func ratioRows(s settings) ([][]string, error) {
	typed, err := structout.Bind[entities]()
	if err != nil {
		return nil, err
	}
	list, listErr := structout.Bind[[]payload.Entity]()
	wrapped, dialectErr := list.For(schema.OpenAI)
	raw, rawErr := bindRaw[entities]()
	if err := errors.Join(listErr, dialectErr, rawErr); err != nil {
		return nil, err
	}
	response := strings.Replace(payload.EntitiesJSON, "entities", "response", 1)
	small, large := payload.Entities10KJSON, payload.EntitiesJSON
	fenced := "Here is the invoice that you asked for:\n\n```json\n" + payload.InvoiceJSON + "\n```\n\nTell me if you need anything else."
	invoice, data := parse[payload.Invoice](payload.InvoiceJSON, true), []byte(payload.InvoiceJSON)
	valid := &job{run: func() error { return expect(json.Valid(data), nil) }}
	rows := [][]string{{"work", "time", "memory"}}
	for _, r := range []ratio{
		{"the invoice in a fence with prose, to the clean one", parse[payload.Invoice](fenced, true), invoice, 1, 1},
		{"10 MB of entities to 100 KB, for each byte", parse[entities](payload.RepeatEntities(100), true), parse[entities](large, true), 100, 1},
		{"two goroutines on one binding to one, for each parse", together(2, invoice), together(1, invoice), 2, 2},
		{"the same for `json.Valid`, which shares nothing", together(2, valid), together(1, valid), 2, 2},
		{"`Partial`, 100 KB, to one `Parse`", partial(typed, large), whole(typed, large), 1, 1},
		{"the same in a dialect's form", partial(wrapped, response), whole(wrapped, response), 1, 1},
		{"the same with a raw schema", partial(raw, large), whole(raw, large), 1, 1},
		{"`Partial`, 100 KB to 10 KB", partial(typed, large), partial(typed, small), 1, 1},
		{"`Stream`, 100 KB to 10 KB", stream(large), stream(small), 1, 1},
		{"`Stream`, 1 MB to 100 KB", stream(payload.RepeatEntities(10)), stream(large), 1, 1},
	} {
		if err := s.measure(r.processors, r.of, r.to); err != nil {
			return nil, err
		}
		rows = append(rows, []string{r.name, times(r.of.micros / r.to.micros / r.units), times(r.of.bytes / r.to.bytes / r.units)})
	}
	return rows, nil
}

func whole[T any](b *structout.Binding[T], reply string) *job {
	return &job{run: func() error {
		_, err := b.Parse(reply)
		return err
	}}
}

// together runs one a thousand times on each of several goroutines.
func together(goroutines int, one *job) *job {
	return &job{run: func() error {
		var group sync.WaitGroup
		errs := make([]error, goroutines)
		for i := range errs {
			group.Go(func() {
				for n := 0; n < 1000 && errs[i] == nil; n++ {
					if err := one.run(); err != nil {
						errs[i] = err
					}
				}
			})
		}
		group.Wait()
		return errors.Join(errs...)
	}}
}

const chunkSize = 16

// partial takes a Value after each chunk, and closes.
func partial[T any](b *structout.Binding[T], reply string) *job {
	return &job{run: func() error {
		p := b.Partial()
		for i := 0; i < len(reply); i += chunkSize {
			if err := p.Add(reply[i:min(i+chunkSize, len(reply))]); err != nil {
				return err
			}
			p.Value()
		}
		_, err := p.Close()
		return err
	}}
}

// dripping is a model that streams one text in chunks, at no cost of its own.
type dripping string

func (m dripping) Complete(context.Context, *chat.Request) (*chat.Response, error) {
	return &chat.Response{Message: chat.Message{Role: chat.RoleAssistant, Text: string(m)}}, nil
}

func (m dripping) Stream(ctx context.Context, req *chat.Request) iter.Seq2[chat.Delta, error] {
	return func(yield func(chat.Delta, error) bool) {
		for i := 0; i < len(m); i += chunkSize {
			if !yield(chat.Delta{Text: string(m[i:min(i+chunkSize, len(m))])}, nil) {
				return
			}
		}
		resp, err := m.Complete(ctx, req)
		yield(chat.Delta{Response: resp}, err)
	}
}

func stream(reply string) *job {
	return &job{run: func() error {
		for _, err := range structout.Stream(context.Background(), dripping(reply), structout.NativeOutput[entities]{}, chat.Prompt("List them.")) {
			if err != nil {
				return err
			}
		}
		return nil
	}}
}
