package batch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/files/transcript"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/internal/text/secret"
)

const (
	journalName    = "structout/batch"
	journalVersion = 2
	headerStart    = `{"journal":"` + journalName + `"`
)

// A header is the first line of a journal, and says which batch it belongs to.
type header struct {
	Journal string         `json:"journal"`
	Version int            `json:"version"`
	Output  string         `json:"output"` // a digest of the type or the raw schema
	Prompt  string         `json:"prompt"` // a digest of the instructions, tools and temperature
	Mode    structout.Mode `json:"mode"`
	Dialect string         `json:"dialect,omitempty"`

	// Version 1 lacks these.
	Model        string `json:"model,omitempty"`
	Tools        string `json:"tools,omitempty"` // a digest of their arguments
	Optional     bool   `json:"optional,omitempty"`
	AllowDecline bool   `json:"allow_decline,omitempty"`
}

func newHeader[T any](modelName string, p *prepared[T]) header {
	const maxNameBytes = 600 // the header must fit the buffer that reads it
	outputs, tools := p.OutputContracts, p.ToolContracts
	h := header{
		Journal: journalName, Version: journalVersion, Mode: structout.Mode(p.Mode), Dialect: p.Profile.Dialect.String(),
		Output: contractsDigest(outputs), Prompt: promptDigest(p.Request, outputs),
		Model:    report.Shorten(secret.New().Text(strings.ToValidUTF8(modelName, "?")), maxNameBytes),
		Optional: p.Output.Optional, AllowDecline: p.Output.AllowDecline,
	}
	if len(tools) > 0 {
		h.Tools = contractsDigest(tools)
	}
	return h
}

func isHeader(line []byte) bool { return bytes.HasPrefix(line, []byte(headerStart)) }

// mayStartHeader reports whether text may be a header that was cut short.
func mayStartHeader(text []byte) bool {
	return isHeader(text) || strings.HasPrefix(headerStart, string(text))
}

var errNotAJournal = errors.New("the file is not a journal, and is left as it is")

// read parses a stored header, and returns an error unless it describes the same
// batch as h. It does not compare the models; [journal.checkModel] does.
func (h header) read(line []byte) (stored header, err error) {
	tree, err := jsontree.ParseDocument(line)
	if err != nil || tree.Get("journal").AsString() != journalName {
		return stored, errNotAJournal
	}
	if err := transcript.CheckVersion(tree, journalVersion); err != nil {
		return stored, err
	}
	if err := json.Unmarshal(line, &stored); err != nil {
		return stored, fmt.Errorf("its header is damaged: %w", err)
	}
	if stored.Version == 1 {
		stored.Model, stored.Tools, stored.Optional, stored.AllowDecline = h.Model, h.Tools, h.Optional, h.AllowDecline
	}
	var other string
	switch {
	case stored.Mode != h.Mode || stored.Dialect != h.Dialect:
		other = fmt.Sprintf("the mode %.20q and the dialect %.20q, not %q and %q", stored.Mode, stored.Dialect, h.Mode, h.Dialect)
	case stored.Output != h.Output:
		other = "another type or schema"
	case stored.Optional != h.Optional || stored.AllowDecline != h.AllowDecline:
		other = "another setting of Optional or AllowDecline"
	case stored.Prompt != h.Prompt:
		other = "other instructions, tools or temperature"
	case stored.Tools != h.Tools:
		other = "other arguments for its tools"
	default:
		return stored, nil
	}
	return stored, fmt.Errorf("it belongs to a batch with %s: use another journal, or delete this one", other)
}

const howToChangeModel = "use another journal, or delete this one; if the model is the same, name it with chat.WithName(model, %q)"

// checkModel returns an error if the batch has another model than the journal. The
// model is the same if its name is owner, which the stored header has, or is one
// that stored replies gave for their model.
func (j *journal) checkModel(owner string) error {
	name := j.header.Model
	if name == owner || j.authors[name] {
		return nil
	}
	problem := fmt.Sprintf("it belongs to %s, and this batch has %s", transcript.DescribeModel(owner), transcript.DescribeModel(name))
	if transcript.IsTemporaryName(name) || transcript.IsTemporaryName(owner) {
		problem += ", which an eval cannot take for the same one"
	}
	if len(j.authors) > 0 && (owner == "" || transcript.IsTemporaryName(owner)) {
		owner = j.authors.First()
	}
	return fmt.Errorf("%s: "+howToChangeModel, problem, owner)
}

// refuseOtherModel wraps a model that has no name. It fails a call whose reply names
// another model than the stored replies do.
func (j *journal) refuseOtherModel(ctx context.Context, req *chat.Request, model chat.Model) (*chat.Response, error) {
	resp, err := model.Complete(ctx, req)
	if other := j.authors.Check(resp); other != nil {
		return nil, j.wrapError(fmt.Errorf("%w: "+howToChangeModel, other, j.authors.First()))
	}
	return resp, err
}
