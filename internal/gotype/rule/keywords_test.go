package rule

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"testing"
)

// samples returns valid strings of each rule, and near misses.
func samples() []string {
	all := []string{
		"ana.b+news@mail.example.org", "a_b-c@x1-y.co", "3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b", "abc", "Ab c", "ab12", "-12.5", "007",
		"0xFf", "#1a2b3c", "#abcd", "+14155550123", "http://example.com/a", "https://example.com",
		"https://a-b.example.org/x?y=[1]#z", "AB12", "2024-02-29", "2023-10-31", "09:30",
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		const marks = "aZf09.-_+@ #%:/?é\n"
		s := all[r.IntN(min(len(all), 200))]
		if i := r.IntN(len(s) + 1); i < len(s) {
			all = append(all, s[:i]+string(marks[r.IntN(len(marks))])[:r.IntN(2)]+s[i+r.IntN(2):])
		}
	}
	return all
}

func TestShortcutsAndPatternsAgreeWithValidator(t *testing.T) {
	engine, _ := NewEngine(Options{})
	texts := samples()
	for tag, keywords := range keywordsOf {
		r, err := engine.Compile(tag, Field{Type: reflect.TypeFor[string]()}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if r.accepts == nil && keywords.Pattern == "" {
			continue
		}
		pattern, passed := regexp.MustCompile(keywords.Pattern), 0
		for _, s := range texts {
			want := builtin().Var(s, tag) == nil
			if r.alternatives[0].isURL && !MayBeURL(s) {
				want = false
			}
			if got, _ := r.Passes(reflect.ValueOf(s), nil); got != want {
				t.Fatalf("%s on %q: got %t, validator says %t", tag, s, got, want)
			}
			// Beside a format, the pattern states only a part of the rule.
			if matches := pattern.MatchString(s); (want && !matches) || (!want && matches && keywords.Format == "") {
				t.Fatalf("%s on %q: the pattern says %t, validator %t", tag, s, matches, want)
			}
			if want && (r.accepts == nil || r.accepts(s)) {
				passed++
			}
		}
		if passed == 0 {
			t.Errorf("no sample passes %s", tag)
		}
	}
}

func TestAcceptorsAcceptOnlyWhatValidatorDoes(t *testing.T) {
	tags := []string{"url", "uri", "http_url", "datetime=2006-01-02", "datetime=15:04", "startswith=ab", "endswith=.com"}
	texts := samples()
	for _, tag := range slices.AppendSeq(tags, maps.Keys(characterRules)) {
		accepts, accepted := acceptor(Split(tag)), 0
		for _, s := range texts {
			if !accepts(s) {
				continue
			}
			if accepted++; builtin().Var(s, tag) != nil {
				t.Fatalf("%s accepts %q, which validator refuses", tag, s)
			}
		}
		if accepted == 0 {
			t.Errorf("%s accepts no sample", tag)
		}
	}
}

func TestEveryWordedRuleExists(t *testing.T) {
	r := alternative{validate: builtin()}
	for name := range phrases() {
		if _, err := r.run("", nil, "omitempty,"+name); err != nil {
			t.Error(err)
		}
	}
}
