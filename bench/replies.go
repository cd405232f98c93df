package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/schema"
	"github.com/structout/structout/strategies"
)

// This file times replies that are not just clean JSON, and whole runs. Each is compared
// with a plain parse: Parse of the same value as clean JSON.

// A note is a row with an optional field and a boolean, which dialects and Python write otherwise.
type note struct {
	ID     int      `json:"id" validate:"gte=1"`
	Title  string   `json:"title" validate:"required,max=80"`
	Score  float64  `json:"score" validate:"gte=0,lte=1"`
	Done   bool     `json:"done"`
	Tags   []string `json:"tags" validate:"max=5"`
	Text   string   `json:"text"`
	Remark string   `json:"remark,omitempty"`
}

type notes struct {
	Notes []note `json:"notes"`
}

// notesJSON returns that many notes, of about 160 bytes each.
func notesJSON(count int) string {
	const row = `{"id":%d,"title":"Delivery %d","score":0.%d,"done":true,"tags":["oak","shelf"],"text":"The boards came on Tuesday, and %d of them were scratched at one end."}`
	rows := make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprintf(row, i+1, 4000+7*i, 11+i%88, 2+i%9)
	}
	return `{"notes":[` + strings.Join(rows, ",") + "]}"
}

// A work is one row of the table, for one size of reply.
type work struct {
	name string
	job  *job
}

func replyRows(s settings) ([][]string, error) {
	rows := [][]string{{"work", "160 bytes", "100 KB"}}
	for column, count := range []int{1, 600} {
		clean := notesJSON(count)
		works, err := replyWorks(clean, count)
		if err != nil {
			return nil, err
		}
		plain, row := parse[notes](clean, true), 1
		for _, w := range works {
			if !s.rows.MatchString(w.name) {
				continue
			}
			if err := s.measure(1, w.job, plain); err != nil {
				return nil, fmt.Errorf("%s: %w", w.name, err)
			}
			if column == 0 {
				rows = append(rows, []string{w.name})
			}
			rows[row] = append(rows[row], s.ratio(w.job, plain))
			row++
		}
	}
	return rows, nil
}

// replyWorks returns the works on the clean JSON of count notes.
func replyWorks(clean string, count int) ([]work, error) {
	object, objectErr := structout.Bind[notes]()
	list, listErr := structout.Bind[[]note]()
	if err := errors.Join(objectErr, listErr); err != nil {
		return nil, err
	}
	openAI, openAIErr := object.For(schema.OpenAI)
	openAIList, listErr := list.For(schema.OpenAI)
	if err := errors.Join(openAIErr, listErr); err != nil {
		return nil, err
	}
	middle := fmt.Sprintf(`"id":%d,`, count/2+1)
	broken := func(json string) string { return strings.Replace(json, middle, `"id":0,`, 1) }
	withNulls := strings.ReplaceAll(clean, `."}`, `.","remark":null}`)
	wrapped := strings.Replace(withNulls, "notes", "response", 1)
	reasoning := "<think>\n" + strings.Repeat("The user wants the notes, so I should list each with its score. ", 10) + "\n</think>\n\n"
	fix := clean // a short value is asked for whole
	if count > 1 {
		fix = fmt.Sprintf(`{"corrections":[{"path":"notes.%d.id","value":"%d"}]}`, count/2, count/2+1)
	}
	brokenWithNulls := broken(withNulls)
	refused := &job{run: func() error {
		_, err := openAI.Parse(brokenWithNulls)
		return expect(false, err)
	}}
	return []work{
		{"in a fence", whole(object, "```json\n"+clean+"\n```")},
		{"between two sentences", whole(object, "Based on the text you provided, here it is: "+clean+" Let me know if you need more.")},
		{"after a `<think>` block", whole(object, reasoning+clean)},
		{"a trailing comma at the end", whole(object, strings.TrimSuffix(clean, "]}")+",]}")},
		{"a trailing comma in each row", whole(object, strings.ReplaceAll(clean, `."}`, `.",}`))},
		{"a comment in each row", whole(object, strings.ReplaceAll(clean, `{"id"`, "\n// from the log\n"+`{"id"`))},
		{"Python's quotes and literals", whole(object, strings.NewReplacer(`"`, "'", "true", "True").Replace(clean))},
		{"OpenAI's form, with nulls", whole(openAI, withNulls)},
		{"OpenAI's form of a list", whole(openAIList, wrapped)},
		{"one error", parse[notes](broken(clean), false)},
		{"one error, in OpenAI's form", refused},
		{"`Partial`, in chunks of 16 bytes", partial(object, clean)},
		{"`Partial`, in OpenAI's form of a list", partial(openAIList, wrapped)},
		{"`Generate` by a tool", generate(structout.ToolOutput[notes]{}, script{withNulls})},
		{"`Generate` by the native format", generate(structout.NativeOutput[notes]{}, script{withNulls})},
		{"`Generate` by a prompt", generate(strategies.Prompted[notes]{}, script{clean})},
		{"`Generate` with `Auto`", generate(strategies.Auto[notes]{}, script{withNulls})},
		{"`Generate` with a re-prompt", generate(structout.ToolOutput[notes]{}, script{brokenWithNulls, withNulls})},
		{"`Generate` with a correction", generate(structout.ToolOutput[notes]{}, script{brokenWithNulls, fix}, structout.Corrections())},
	}, nil
}

// A script is a model that gives its replies in turn, at no cost of its own.
type script []string

func (script) Profile() chat.Profile { return chat.Profile{Native: true, Dialect: schema.OpenAI} }

func (s script) Complete(_ context.Context, req *chat.Request) (*chat.Response, error) {
	turn := len(req.Messages) / 2
	if turn >= len(s) {
		return nil, errors.New("the script has no more replies")
	}
	message := chat.Message{Role: chat.RoleAssistant, Text: s[turn]}
	if len(req.Tools) > 0 {
		tool := req.Tools[0]
		if strings.HasPrefix(s[turn], `{"corrections"`) {
			tool = req.Tools[1]
		}
		message.Text, message.ToolCalls = "", []chat.ToolCall{{ID: fmt.Sprint("call_", turn), Name: tool.Name, Args: s[turn]}}
	}
	return &chat.Response{Message: message, Finish: chat.FinishStop}, nil
}

// generate is a run that must use all the replies of the script.
func generate(output structout.Output[notes], replies script, opts ...structout.RunOption) *job {
	return &job{run: func() error {
		result, err := structout.Generate(context.Background(), replies, output, chat.Prompt("List the notes."), opts...)
		if err == nil && len(result.Attempts) != len(replies) {
			return fmt.Errorf("%d attempts for %d replies", len(result.Attempts), len(replies))
		}
		return err
	}}
}
