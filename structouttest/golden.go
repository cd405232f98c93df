package structouttest

import (
	"errors"
	"os"
	"strconv"
	"testing"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/internal/files/textfile"
	"github.com/structout/structout/internal/files/transcript"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/secret"
	"github.com/structout/structout/schema"
)

const (
	updateVariable = "STRUCTOUT_UPDATE"
	recordVariable = "STRUCTOUT_RECORD"
)

// GoldenSchema compares a schema, as indented JSON, with the file at path. With
// STRUCTOUT_UPDATE=1 in the environment, it writes the file instead.
func GoldenSchema(t testing.TB, path string, doc *schema.Document) {
	t.Helper()
	if doc == nil {
		t.Errorf("the schema for %s is nil", path)
		return
	}
	golden(t, path, transcript.JSON(jsontree.Tree(doc.String()))+"\n")
}

// GoldenConversation compares messages, as plain text, with the file at path, as
// [GoldenSchema] does for a schema. Call ids are numbered, and idempotency keys and
// provider state left out, so that the text is the same in every run.
func GoldenConversation(t testing.TB, path string, messages []chat.Message) {
	t.Helper()
	golden(t, path, transcript.Messages(messages))
}

// GoldenRequest is [GoldenConversation] for a whole request, with its
// instructions, tools and schemas.
func GoldenRequest(t testing.TB, path string, req chat.Request) {
	t.Helper()
	golden(t, path, transcript.Request(req))
}

// golden compares got with the file at path, or writes the file if STRUCTOUT_UPDATE
// is set. Golden files are committed, so credentials are removed first.
func golden(t testing.TB, path, got string) {
	t.Helper()
	secrets := secret.New()
	got = secrets.Text(got)
	if envIsTrue(t, updateVariable) {
		if err := transcript.WriteFile(path, got); err != nil {
			t.Errorf("cannot write the golden file: %v", err)
		}
		return
	}
	want, err := textfile.Read(path)
	want = secrets.Text(want) // an earlier release may have written a credential
	// A message may hold bytes that are not text, and then so does its golden file.
	if err != nil && (!errors.Is(err, textfile.ErrEncoding) || want != got) {
		t.Errorf("cannot read the golden file: %v\nTo write it, run the test with %s=1.", err, updateVariable)
		return
	}
	if diff, _ := transcript.Diff(want, got); diff != "" {
		t.Errorf("%s differs (-file +got):\n%sIf the change is meant, run the test with %s=1.", path, diff, updateVariable)
	}
}

// envIsTrue reports whether an environment variable is set to true. A value that is
// not a boolean fails the test.
func envIsTrue(t testing.TB, variable string) bool {
	t.Helper()
	value := os.Getenv(variable)
	on, err := strconv.ParseBool(value)
	if err != nil && value != "" {
		t.Errorf("%s is %q: set it to 1, or unset it", variable, value)
	}
	return on
}

// Recorded returns a model that replays the recording at path, with no network
// and no key. The test stops if that cannot be read.
//
// With STRUCTOUT_RECORD=1 in the environment, it records the model that live
// returns instead, and saves the file when the test ends. A test that failed or
// was skipped leaves the file as it was.
//
// With STRUCTOUT_RECORD=missing, it asks the live model only what the file lacks, as
// [fake.RecordMissing] does. Those replies are added even if the test fails, so
// that they are paid for once.
func Recorded(t testing.TB, path string, live func() chat.Model) Spy {
	t.Helper()
	onlyMissing := os.Getenv(recordVariable) == "missing"
	if !onlyMissing && !envIsTrue(t, recordVariable) {
		model, err := fake.Replay(path)
		if err != nil {
			t.Fatalf("%v", err)
		}
		return model
	}
	if live == nil {
		t.Fatalf("cannot record %s: there is no live model", path)
	}
	model := live()
	recorder := fake.Record(model)
	if onlyMissing {
		var err error
		if recorder, err = fake.RecordMissing(path, model); err != nil {
			t.Fatalf("%v", err)
		}
	}
	t.Cleanup(func() {
		if !onlyMissing && (t.Failed() || t.Skipped()) {
			t.Logf("%s was not saved, since the test did not pass; %s=missing saves it even then", path, recordVariable)
		} else if err := recorder.Save(path); err != nil {
			t.Errorf("%v", err)
		}
	})
	return recorder
}
