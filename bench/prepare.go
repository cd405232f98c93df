package main

import (
	"fmt"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/test/payload"
	"github.com/structout/structout/schema"
)

// prepareRows shows what each run pays before its first request, in OpenAI's dialect.
func prepareRows(s settings) ([][]string, error) {
	rows := [][]string{{"options", "`ToolOutput`", "`NativeOutput`"}}
	prepare := func(out structout.Output[payload.Invoice]) *job {
		return &job{run: func() error {
			_, err := out.Prepare(new(chat.Request), chat.Profile{Native: true, Dialect: schema.OpenAI})
			return err
		}}
	}
	var jobs []*job
	for i, name := range []string{"none", "`Optional`", "`AllowDecline`", "both"} {
		optional, decline := i&1 != 0, i&2 != 0
		rows = append(rows, []string{name})
		jobs = append(jobs,
			prepare(structout.ToolOutput[payload.Invoice]{Optional: optional, AllowDecline: decline}),
			prepare(structout.NativeOutput[payload.Invoice]{Optional: optional, AllowDecline: decline}))
	}
	err := s.measure(1, jobs...)
	for i, j := range jobs {
		rows[1+i/2] = append(rows[1+i/2], fmt.Sprintf("%s (%s), %.0f", figure(j.micros), times(j.micros/jobs[i%2].micros), j.allocs))
	}
	return rows, err
}
