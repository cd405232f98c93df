package structouttest_test

import (
	"context"
	"path/filepath"
	"slices"
	"testing"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/retry"
	"github.com/structout/structout/structouttest"
)

func TestWrappedModelWithItsOwnIDAndCountsConforms(t *testing.T) {
	structouttest.RunConformance(t, func(_ *testing.T, s structouttest.Scenario) chat.Model {
		s.Response.ID, s.Response.Model = "reply_1", "model-1"
		s.Response.Usage.CacheWriteTokens, s.Response.Usage.ReasoningTokens = 5, 0
		script := fake.NewToolCallingModel(slices.Repeat([]chat.Response{s.Response}, s.Requests)...)
		return chat.Wrap(script, func(ctx context.Context, req *chat.Request, next chat.Model) (*chat.Response, error) {
			switch {
			case s.Err != nil:
				return nil, s.Err
			case s.Stall:
				<-ctx.Done()
			}
			return next.Complete(ctx, req)
		})
	})
}

type namedModel struct {
	chat.Model
	name string
}

func (m namedModel) Name() string { return m.name }

func TestEveryWrapperPassesTheNameOn(t *testing.T) {
	m := namedModel{fake.NewSchemaModel(1), "small"}
	path := filepath.Join(t.TempDir(), "recording.json")
	if err := fake.Record(m).Save(path); err != nil {
		t.Fatal(err)
	}
	adding, err := fake.RecordMissing(path, m)
	if err != nil {
		t.Fatal(err)
	}
	for want, wrappers := range map[string][]chat.Model{
		"small": {
			chat.WithProfile(m, chat.Profile{}), retry.Model(m, retry.Policy{}), retry.Fallback(retry.Policy{}, m, m),
			fake.NewFaultyModel(m), fake.Record(m), adding, structouttest.Recorded(t, path, nil),
		},
		"small or large":                {retry.Fallback(retry.Policy{}, m, namedModel{m, "large"})},
		"small or a model with no name": {retry.Fallback(retry.Policy{}, m, m.Model)},
		"":                              {retry.Fallback(retry.Policy{}, m.Model, m.Model), retry.Fallback(retry.Policy{})},
	} {
		for _, wrapper := range wrappers {
			if got := chat.NameOf(wrapper); got != want {
				t.Errorf("%T is named %q, want %q", wrapper, got, want)
			}
		}
	}
}
