package batch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/structout/structout"
	"github.com/structout/structout/batch/internal/snapshot"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/run/tokens"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/internal/text/secret"
)

// An identity says which input a record is for.
type identity struct {
	ID      string `json:"id"`
	Unnamed bool   `json:"unnamed,omitempty"` // the ID is the input's position
	Digest  string `json:"input"`             // of the ID and the messages
	// Replaces is set if the input had a record already. It counts the same inputs
	// that came before it, since each of them has records of its own.
	Replaces *int `json:"replaces,omitempty"`
}

// A record is the line of a journal for one run.
type record struct {
	identity
	Status status `json:"status"`

	// For a run that is done. Answer is the plain JSON that the value was read from.
	snapshot.Snapshot
	Answer   string        `json:"answer,omitempty"`
	Replies  []storedReply `json:"replies,omitempty"` // in version 1, in place of Answer
	Name     string        `json:"name,omitempty"`
	Absent   bool          `json:"absent,omitempty"`
	FirstTry bool          `json:"first_try,omitempty"`

	// For the others. Causes names those of [causes] that the error has.
	Error    string   `json:"error,omitempty"`
	Causes   []string `json:"causes,omitempty"`
	Reason   string   `json:"reason,omitempty"` // of a refusal
	Progress progress `json:"progress,omitzero"`
	// LastFailure says what was wrong with the last reply, if the re-prompts ran out.
	LastFailure string `json:"last_failure,omitempty"`

	// Model is what a model with no name called itself in its last reply.
	Model  string     `json:"model,omitempty"`
	Fields []string   `json:"fields,omitempty"`
	Usage  chat.Usage `json:"usage,omitzero"`
	// EstimatedTokens count against the budget beside Usage.
	EstimatedTokens int `json:"estimated_tokens,omitempty"`
	// Redacted says that credentials in the record were replaced by marks.
	Redacted bool `json:"redacted,omitempty"`
	// Sealed has those that a later batch could not find elsewhere, encrypted.
	Sealed []byte `json:"sealed,omitempty"`
}

type status string

const (
	statusDone       status = "done"       // there is a value
	statusFailed     status = "failed"     // the model gave none, and would most likely fail again
	statusUnfinished status = "unfinished" // anything else, so the input goes on
)

type storedReply struct {
	Text   string          `json:"text,omitempty"`
	Calls  []chat.ToolCall `json:"calls,omitempty"`
	Finish chat.Finish     `json:"finish,omitempty"`
}

// parseRecord parses one line of a journal, and checks that it has what its status
// needs.
func parseRecord(line []byte) (*record, error) {
	var r record
	switch err := json.Unmarshal(line, &r); {
	case err != nil:
		return nil, err
	case r.ID == "" || r.Digest == "":
		return nil, errors.New(`it lacks "id" or "input"`)
	case r.Status != statusDone && r.Status != statusFailed && r.Status != statusUnfinished:
		return nil, fmt.Errorf("its status %.20q is unknown", r.Status)
	case r.Status == statusDone && len(r.Replies) == 0 && !r.Absent && !json.Valid([]byte(r.Answer)):
		return nil, errors.New(`its "answer" is missing or not JSON`)
	case r.Replaces != nil && *r.Replaces < 0:
		return nil, errors.New(`its "replaces" is negative`)
	}
	if len(r.Replies) == 0 {
		r.Replies = nil
	}
	r.Progress.SpentTokens = max(r.Progress.SpentTokens, 0)
	r.Usage, r.EstimatedTokens = tokens.Reported(r.Usage), max(r.EstimatedTokens, 0)
	return &r, nil
}

// newRecord returns the record for a job that has ended.
func newRecord[T any](j *job[T]) *record {
	const maxErrorBytes = 2000
	res := j.Result
	r := &record{identity: j.identity, Status: statusUnfinished, Model: j.author, Fields: j.fields, Usage: tokens.Reported(res.Usage)}
	r.EstimatedTokens = max(j.spent-r.tokens(), 0)
	if j.Err == nil {
		if !res.Absent && j.answer == "" {
			return r // a line that is done must have an answer, or the journal would refuse it
		}
		if !res.Absent {
			r.Snapshot, r.Answer = snapshot.Take(&res.Value), j.answer
		}
		r.Status, r.Name, r.Absent, r.FirstTry = statusDone, res.Name, res.Absent, j.FirstTry
		return r
	}
	// j.Err has no credentials, so none is left in part when it is shortened.
	r.Error, r.Causes = report.Shorten(j.Err.Error(), maxErrorBytes), causesOf(j.Err)
	if refusal, ok := errors.AsType[*structout.RefusalError](j.Err); ok {
		r.Reason = report.Shorten(secret.New().ErrorText(refusal.Reason), maxErrorBytes)
	}
	if retry, ok := errors.AsType[*structout.ToolRetryError](j.Err); ok && retry.Err != nil {
		r.LastFailure = report.Shorten(secret.New().ErrorText(retry.Err.Error()), maxErrorBytes)
	}
	if r.Causes != nil {
		r.Status = statusFailed
	} else {
		r.Progress = j.progress
	}
	return r
}

// tokens returns what the record counts against a budget.
func (r *record) tokens() int {
	return tokens.Add(tokens.Add(r.Usage.InputTokens, r.Usage.OutputTokens), r.EstimatedTokens)
}

// line returns the record as JSON with no credentials. The arguments are those of its run.
func (r *record) line(messages []chat.Message, instructions string) ([]byte, error) {
	secrets := secret.New()
	line, err := json.Marshal(r)
	if err != nil || bytes.Equal(secrets.JSON(line), line) {
		return line, err
	}
	r.Redacted, r.Sealed = true, secrets.Seal(line, textsOf(r.ID, messages), instructions)
	if line, err = json.Marshal(r); err != nil {
		return nil, err
	}
	return secrets.JSON(line), nil
}

// withCredentials returns r, which was parsed from a redacted line, with its credentials
// put back. A key of the process that wrote it may have been changed since. The record's
// value or conversation then cannot be used, so the result is an empty unfinished record,
// and the input starts again.
func (r *record) withCredentials(line []byte, id string, messages []chat.Message, instructions string) (*record, error) {
	line, complete := secret.New().Unseal(line, r.Sealed, textsOf(id, messages), instructions)
	if !complete && r.Status != statusFailed {
		return &record{identity: r.identity, Status: statusUnfinished}, nil
	}
	return parseRecord(line)
}

// textsOf returns every text of an input that may hold a credential. They are also the key
// to a record's sealed credentials, so for the same input they must never change.
func textsOf(id string, messages []chat.Message) []string {
	texts := []string{id}
	for _, m := range messages {
		texts = append(texts, m.Text)
		for _, call := range m.ToolCalls {
			texts = append(texts, call.Args)
		}
		for _, file := range m.Files {
			texts = append(texts, file.URL, string(file.Data))
		}
	}
	return texts
}
