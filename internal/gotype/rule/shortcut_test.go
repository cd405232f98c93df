package rule_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/go-playground/validator/v10"
	"github.com/google/go-cmp/cmp"

	"github.com/structout/structout"
)

type acrossFields struct {
	Low    int        `json:"low,omitempty"`
	High   *int       `json:"high,omitempty" validate:"omitempty,gtefield=Low"`
	Count  uint8      `json:"count,omitempty"`
	Limit  uint8      `json:"limit,omitempty" validate:"omitempty,nefield=Count"`
	Weight *float64   `json:"weight,omitempty"`
	Net    float64    `json:"net,omitempty" validate:"ltfield=Weight,ltecsfield=Low"`
	From   time.Time  `json:"from,omitzero"`
	Until  *time.Time `json:"until,omitempty" validate:"omitempty,gtfield=From"`
	Day    string     `json:"day,omitempty" validate:"omitempty,datetime=2006-01-02,gtefield=From"`
	State  string     `json:"state,omitempty"`
	Again  *string    `json:"again,omitempty" validate:"omitempty,eqfield=State"`
	Urgent *bool      `json:"urgent,omitempty"`
	Scores []int      `json:"scores,omitempty" validate:"excluded_with=Weight Count,dive,gtefield=Low"`
	Reason string     `json:"reason,omitempty" validate:"required_if=State a Low 1,excluded_if=Urgent true"`
	Owner  *string    `json:"owner,omitempty" validate:"required_unless=Again b High 0x2,excluded_without_all=Scores Until"`
	Note   string     `json:"note,omitempty" validate:"excluded_unless=Again nil,skip_unless=Urgent false"`
}

// A binding with the caller's validator takes no shortcut, since that may replace any rule.
func TestShortcutsAcrossFieldsAgreeWithValidator(t *testing.T) {
	quick, err := structout.Bind[acrossFields]()
	if err != nil {
		t.Fatal(err)
	}
	full, err := structout.Bind[acrossFields](structout.WithValidator(validator.New()))
	if err != nil {
		t.Fatal(err)
	}
	const numbers, words = "0 1 2 null", `"" "a" "b" "nil" null`
	const times = `"2025-01-01T00:00:00Z" "2025-01-01T01:00:00+01:00" "2025-01-02T00:00:00Z"`
	members := [][2]string{
		{"low", numbers + " -1 true"}, {"high", numbers}, {"count", numbers}, {"Limit", numbers}, {"weight", numbers + " 0.5"},
		{"net", numbers + " 0.5 -0.0"}, {"from", times}, {"until", times + " null"}, {"day", `"2024-12-31" "2025-01-01" ""`},
		{"state", words}, {"again", words}, {"urgent", "true false null"}, {"scores", "[] [0] [2,1] null"},
		{"reason", words}, {"owner", words}, {"note", words},
	}
	r, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		var parts []string
		for _, i := range r.Perm(len(members))[:r.IntN(len(members))] {
			values := strings.Fields(members[i][1])
			parts = append(parts, fmt.Sprintf("%q:%s", members[i][0], values[r.IntN(len(values))]))
		}
		reply := "{" + strings.Join(parts, ",") + "}"
		got, gotErr := quick.Parse(reply)
		want, wantErr := full.Parse(reply)
		if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || !cmp.Equal(got, want) {
			t.Fatalf("%s:\ngot  %+v, %v\nwant %+v, %v", reply, got, gotErr, want, wantErr)
		}
		if gotErr == nil {
			accepted++
		}
	}
	if accepted == 0 {
		t.Error("no reply was accepted")
	}
}
