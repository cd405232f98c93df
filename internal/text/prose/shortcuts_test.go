package prose

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// stepThrough is [Repairer.Advance] for a whole text, without copyRun.
func stepThrough(rp *Repairer, text string) {
	rp.final = true
	for rp.err == nil && rp.expect != expectNothing && rp.pos < len(text) && rp.step(text, true) {
	}
}

func checkCopyRun(t *testing.T, text string) {
	t.Helper()
	for _, strict := range []bool{false, true} {
		got, want := NewRepairer(0, testDepth, strict), NewRepairer(0, testDepth, strict)
		_, _ = got.Advance(text, true) // the error is compared below
		stepThrough(want, text)
		if got.err != nil && got.err.Fault == Truncated {
			got.err = nil // Advance adds it after the steps
		}
		state := func(rp *Repairer) []any {
			return []any{rp.JSON(), rp.pos, rp.expect, string(rp.open), rp.Edits, rp.err, rp.sawKey, rp.sawScalar, rp.sawPunctuation}
		}
		if !reflect.DeepEqual(state(got), state(want)) {
			t.Fatalf("%q, strict %t: got %v, and token by token %v", text, strict, state(got), state(want))
		}
	}
}

// FuzzCopyRun checks that copying runs of tokens changes nothing.
func FuzzCopyRun(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(checkCopyRun)
}

// TestCopyRun is FuzzCopyRun for valid texts with a few tokens added or removed.
func TestCopyRun(t *testing.T) {
	valid := strings.Fields(`{ "a": [ 1 , -2.5e3 , "é" , { "b": null , "c": [ ] } , [ true , "x\n" ] ] , "d": { "e": "f" } }`)
	others := []string{" ", "\n", "\t", ",", ":", "，", "{", "}", "[", "]", `"`, `"k"`, `"„a"`, `'s'`, "k", "None", "1", "/* more */", "// c\n"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for _, token := range valid {
			if random.IntN(4) == 0 {
				text.WriteString(others[random.IntN(3)])
			}
			if random.IntN(25) == 0 {
				text.WriteString(others[random.IntN(len(others))])
			}
			if random.IntN(50) > 0 {
				text.WriteString(token)
			}
		}
		checkCopyRun(t, text.String())
	}
}

// TestCuesPrecedePatterns checks that no phrase which a pattern matches is missed for want of a cue.
func TestCuesPrecedePatterns(t *testing.T) {
	for _, test := range []struct {
		cues    *cueSet
		words   string
		matches func(string) bool
	}{
		{
			omissionCues,
			"and so on forth for brevity 12 more other others etc add the additional rest of remaining items rows here omitted go goes all " +
				"unchanged same as above further similarly repeat continued snip truncated elided",
			func(s string) bool {
				return leavesOut().MatchString(s) || leavesOutMembers().MatchString(s) || endsEarly().MatchString(s)
			},
		},
		{
			hypotheticalCues,
			"once,when,after,if,as soon as,please,could,can,kindly,you,you've,send,share,provided,just send it and,i will,i'll,i’ll,i would," +
				"i receive,hypothetical,fictional,fictitious,made-up,dummy,placeholder,data",
			func(s string) bool { return awaitsInput().MatchString(s) || madeUp().MatchString(s) },
		},
	} {
		words := strings.Fields(test.words)
		if strings.Contains(test.words, ",") {
			words = strings.Split(test.words, ",")
		}
		random, matched := rand.New(rand.NewPCG(3, 4)), 0
		for range 10000 {
			phrase := words[random.IntN(len(words))]
			for range random.IntN(3) {
				phrase += " " + words[random.IntN(len(words))]
			}
			if !test.matches(phrase) {
				continue
			}
			matched++
			if !test.cues.foundIn(phrase) || !test.cues.foundIn(strings.ToUpper(phrase)) {
				t.Fatalf("%q has no cue", phrase)
			}
		}
		if matched < 100 {
			t.Errorf("only %d phrases matched", matched)
		}
	}
}
