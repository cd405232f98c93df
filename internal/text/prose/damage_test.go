package prose

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/structout/structout/internal/text/jsontree"
)

// BenchmarkCheckStrings shows what clean JSON pays for the look at its strings, beside a scan of it.
func BenchmarkCheckStrings(b *testing.B) {
	for name, line := range map[string]string{
		"plain":   `The tide comes in twice a day, and goes out again. `,
		"escapes": `the tide comes in \"twice\" a day, and goes out.\n`,
		"html":    `<p>The tide comes in <b>twice</b> a day.</p>\n`,
	} {
		json := `{"text":"` + strings.Repeat(line, 100) + `"}`
		b.Run(name+"/suspect", func(b *testing.B) {
			for b.Loop() {
				if CheckStrings(json) != nil {
					b.Fatal("clean text is suspected")
				}
			}
		})
		b.Run(name+"/skip", func(b *testing.B) {
			for b.Loop() {
				jsontree.Skip(json, 0, testDepth)
			}
		})
	}
}

func TestCheckStringsNamesTheDamage(t *testing.T) {
	for text, want := range map[string]Damage{
		`["30</parameter>"]`: CallMarkup, `["dose \u00055 mg"]`: ControlCode, `["\frac{1}{2}\nand"]`: TwoReadings, `["\nu"]`: TwoReadings,
		`["saved in C:\topsecret"]`: TwoReadings, `[{"out_dir":"C:\topsecret"}]`: TwoReadings, `["Light\nA frequency \nu of"]`: UnlikelyReading,
		`["30</parameter>", "\frac{1}{2}"]`: NoDamage, // the repair comes first
	} {
		fault := CheckStrings(text)
		if fault == nil || fault.Damage != want {
			t.Errorf("%s: got %+v, want the damage %d", text, fault, want)
		}
		finder := NewFinder(text, jsontree.Array, testDepth)
		finder.Next()
		c, _ := finder.Repair()
		if c.Err != nil || (want != NoDamage && c.JSON != text) || CheckStrings(c.JSON).Damage == NoDamage {
			t.Errorf("%s is repaired to %s, %v; want the damage left as it is", text, c.JSON, c.Err)
		}
	}
}

func TestCheckStringsTellsDamageFromData(t *testing.T) {
	for content, want := range map[string]Damage{
		`Oslo</parameter>`:                      CallMarkup,
		`Oslo</city>`:                           CallMarkup,
		`Oslo</town><parameter name=\"days\">3`: CallMarkup,
		`Oslo\n<parameter name=\"days\">3`:      CallMarkup,
		`Oslo<|\"|>`:                            CallMarkup,
		`<parameter>Oslo</parameter>`:           NoDamage,
		`end it with </parameter> and go on`:    NoDamage,
		`caf\u0000e9`:                           ControlCode,
		`it\u0019s`:                             ControlCode,
		`a\u0001b\n`:                            NoDamage,
		`\u001b[0m a\u0007`:                     NoDamage,
	} {
		err := CheckStrings(`{"city":"` + content + `"}`)
		if (err == nil) != (want == NoDamage) || (err != nil && err.Damage != want) {
			t.Errorf("%s: got %+v, want the damage %d", content, err, want)
		}
	}
}

func TestATagWithNoNameClosesNoKey(t *testing.T) {
	for _, text := range []string{`["a closing tag starts with </"]`, `["a fragment ends in </>"]`, `"the function ends in </>"`} {
		if fault := CheckStrings(text); fault != nil {
			t.Errorf("%s: got %+v, want no damage", text, fault)
		}
	}
}

func TestQuickTestFindsAllCallMarkup(t *testing.T) {
	parts := []string{
		"<", "<", "</", "</", `<\/`, `\u003c`, ">", ">", `\u003e`, "|", "｜", `\uff5c`, ":", " ", "=", `\n`, `\"`, `\\`, "/", "b", "é",
		"city", `\u0063ity`, "invoke", "tool_call", "arg_value", "parameter", "call", "DSML",
	}
	r, damaged := rand.New(rand.NewPCG(1, 2)), 0
	for range 100000 {
		var content strings.Builder
		for range r.IntN(9) {
			content.WriteString(parts[r.IntN(len(parts))])
		}
		fault, _ := scanStrings(`{"city":"` + content.String() + `"}`)
		want := hasCallMarkup(content.String(), "city")
		if got := fault != nil && fault.Damage == CallMarkup; got != want {
			t.Fatalf("%s: found markup: %t, and without the quick test: %t", &content, got, want)
		}
		if want {
			damaged++
		}
	}
	if damaged < 100 {
		t.Errorf("only %d strings had markup", damaged)
	}
}
