package extract_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/extract"
	"github.com/structout/structout/internal/test/testpath"
	"github.com/structout/structout/schema"
)

const task = "Every row, with the heading that it stands under."

var supplied = map[string]table{
	"ifta_mileage_by_vehicle_001": {row: `^\d+ ([A-Z][A-Za-z ]+(?: [\d,.]+){3})$`, headings: []string{`^Unit (\d+) [QC]`, `^# (Jurisdiction)`}},
	"vehicle_schedule_sparse_001": {row: `^(\d+ (?:\d+ )?(?:R\d+ )?\d{4} [A-Z].*)`, headings: []string{`\b(Power|Trailers|Supplemental) (?:units|and|scheduled)`, `^(Veh)\. no`}},
	"driver_schedule_sparse_001":  {row: `^(.*\b[A-Z]\d{7}\b.*)`, headings: []string{`^(Driver name|Seq\.|State)\b.*(?:irth|DOB)`}},
	"loss_run_external_001": {
		row: `(\d{8}-\d{5} .*)`, headings: []string{`C\d{6} (SC\d{8})`},
		note: `^(?:Initial Claim Description:|DESCRIPTION|AMOUNTS|Claim ledger:|Financial detail:) (.*)`,
	},
	"ifta_return_schedule_001": {row: `\b((?:[A-Z]{2} [YN]|Non-IFTA [YN]|Return Totals) \d.*)`, headings: []string{`^(Quarterly Return \d+) \S+ [YN] `, `(Juris)\.`}},
	"ifta_tax_inquiry_001": {
		row:      `([A-Z]{2} taxable distance [\d,]+ miles|(?:Account No\.|Legal name|License year|Return quarter|Fuel type|Amendment no\.) \w+)`,
		headings: []string{`(Schedule B - Return \d+|Tax Return Information)`, `^# Page (\d+)`},
	},
}

type source struct {
	text string
	table
}

type document struct {
	text  string
	parse parser
}

// madeUp returns documents with what the supplied ones lack.
func madeUp() map[string]source {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return randomWord(random) }
	build := func(n int, line func(i int) string) string {
		var text strings.Builder
		for i := range n {
			text.WriteString(line(i) + "\n")
		}
		return text.String()
	}
	every := func(i, n int, text string) string {
		if i%n == 0 {
			return text
		}
		return ""
	}
	repeated := ""
	repeats := func(rule string) string {
		return build(900, func(i int) string {
			if i%300 == 0 || random.IntN(4) == 0 {
				repeated = fmt.Sprintf("toll  %-12s %6.2f", word(), 50*random.Float64())
			}
			return every(i, 300, fmt.Sprintf("\nTruck %d\nKind  Place        Fee\n", i+70)) + repeated + rule
		})
	}
	tolls := table{row: `^toll (.*)`, headings: []string{`^Truck (\d+)`, `^(Kind)`}}
	return map[string]source{
		"rows that repeat":            {repeats(""), tolls},
		"rows that repeat with rules": {repeats("\n------"), tolls},
		"one row again and again":     {"Truck 7\n" + strings.Repeat("toll  Dover bridge north   4.50\n", 900), tolls},
		"several on a line": {build(500, func(int) string {
			return "Sold:" + strings.ReplaceAll(build(1+random.IntN(3), func(int) string {
				return fmt.Sprintf(" %s for %d;", word(), random.IntN(9000))
			}), "\n", "")
		}), table{row: `(\w+ for \d+)`}},
		"far headings": {build(1500, func(i int) string {
			return every(i, 700, "\nREGION OF "+strings.ToUpper(word())+"\n") + every(i, 350, "\n"+word()+" stores:\n") +
				every(i, 45, fmt.Sprintf("\nStock list, page %d\nContinued from the last page\n", i/45)) + fmt.Sprintf("%-12s %5d %8.2f", word(), random.IntN(500), 90*random.Float64())
		}), table{row: `^(\w+ \d+ [\d.]+)$`, headings: []string{`^REGION OF (\w+)`, `^(\w+) stores:`}}},
		"a carried cell": {"Group,Name,Count,Price\n" + build(1500, func(i int) string {
			return fmt.Sprintf("%s,%s,%d,%.2f", every(i, 400, word()), word(), random.IntN(500), 90*random.Float64())
		}), table{row: `,(\w+,\d+,.*)`, headings: []string{`^(\w+),\w+,\d`, `^(Group),`}}},
		"headings like rows": {build(1500, func(i int) string {
			return every(i, 170, fmt.Sprintf("Truck %d\n", 7000+i)) + fmt.Sprintf("%s %d", word(), random.IntN(900))
		}), table{row: `^(\w+ \d{1,3})$`, headings: []string{`^Truck (\d{4})`}}},
		"names": {build(2500, func(i int) string {
			return every(i, 400, "\nDepartment of "+word()+"\n\n") + word() + " " + word() + ", clerk"
		}),
			table{row: `^(\w+ \w+), clerk`, headings: []string{`^Department of (\w+)`}}},
		"prose": {build(700, func(i int) string {
			if random.IntN(6) == 0 {
				return fmt.Sprintf("On day %d the court at %s fined %s for having been late again.", i, word(), word())
			}
			return fmt.Sprintf("On day %d the court at %s heard what %s had to say of %s.", i, word(), word(), word())
		}), table{row: `fined (\w+)`}},
		"a log": {build(1200, func(i int) string {
			return fmt.Sprintf("12:%02d:%02d  %s  %s", i/60, i%60, []string{"ERROR", "INFO", "INFO", "WARN", "INFO"}[random.IntN(5)], word())
		}), table{row: `^(\S+ ERROR \w+)`}},
		"long records": {build(40, func(i int) string {
			return fmt.Sprintf("Invoice %d\n", 700+i) + build(5+random.IntN(70), func(int) string {
				return fmt.Sprintf("  part  %-10s %4d %8.2f", word(), random.IntN(90), 90*random.Float64())
			})
		}), table{row: `^Invoice (\d+)`, note: `^part (.*)`}},
		"records": {build(300, func(i int) string {
			return fmt.Sprintf("Order %d\n  Buyer: %s %s\n  Amount: %d\n  Remark: %s %s %s\n", 5000+i, word(), word(), random.IntN(9000), word(), word(), word())
		}), table{row: `^Order (\d+)`, note: `^\w+: (.*)`}},
	}
}

var (
	madeUpSources = sync.OnceValue(madeUp)
	// parsers has the parser of each document by name, so that the tests share what it has matched.
	parsers sync.Map
)

func eachDocument(t *testing.T, test func(t *testing.T, d document)) {
	run := func(name string, table table, text func(*testing.T) string) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			parse, _ := parsers.LoadOrStore(name, table.parser())
			test(t, document{text(t), parse.(parser)})
		})
	}
	for name, s := range madeUpSources() {
		run(name, s.table, func(*testing.T) string { return s.text })
	}
	for name, table := range supplied {
		run(name, table, func(t *testing.T) string { return readShared(t, name+".md") })
	}
}

func readShared(t *testing.T, name string) string {
	data, err := os.ReadFile(testpath.Shared(t, "long-documents/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func wantRows(t *testing.T, got []extract.Item[row], want []entry) {
	t.Helper()
	for n := range min(len(got), len(want)) {
		if !reflect.DeepEqual(got[n].Value, want[n].Value) {
			t.Fatalf("got %d items of %d; item %d is\n%.300v at line %d, want\n%.300v at line %d", len(got), len(want), n, asJSON(got[n].Value), got[n].Line, asJSON(want[n].Value), want[n].Line)
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d items, want %d", len(got), len(want))
	}
}

// The parsers must find about the rows that the documents' authors list. The tax inquiry
// has a few more, since only there does a line have several.
func TestSimulationReadsTheSuppliedDocuments(t *testing.T) {
	for name, table := range supplied {
		var listed []json.RawMessage
		if err := json.Unmarshal([]byte(readShared(t, name+".json")), &listed); err != nil {
			t.Fatal(err)
		}
		if found := len(truth(table.parser(), readShared(t, name+".md"))); found < len(listed)-5 || found > len(listed)+5 {
			t.Errorf("%s: the parser finds %d rows of %d", name, found, len(listed))
		}
	}
}

func TestFaultlessModel(t *testing.T) {
	eachDocument(t, func(t *testing.T, d document) {
		m := &simulation{parse: d.parse}
		result, err := extract.List[row](t.Context(), m, task, d.text)
		if err != nil {
			t.Fatal(err)
		}
		want := truth(m.parse, d.text)
		wantRows(t, result.Items, want)
		for n, item := range result.Items {
			if item.Line != want[n].Line {
				t.Fatalf("item %d is at line %d, want %d", n, item.Line, want[n].Line)
			}
		}
		input, output := float64(m.inputBytes)/float64(len(d.text)), float64(m.outputBytes)/float64(len(asJSON(want)))
		t.Logf("%d rows, %d calls, input %.2f times the document, output %.3f times the answer", len(want), m.calls, input, output)
		if input > 2 || output > 1.1 {
			t.Error("want at most 2 and 1.1")
		}
	})
}

// Most of a filing is prose, and tables that the task does not want. Items that are
// strewn through prose cost most, since the text after the last of each reply is read twice.
func TestFewItemsInALongDocument(t *testing.T) {
	text := readShared(t, "adp_10q_layout.txt")
	for pattern, maxInput := range map[string]float64{`^(Net earnings .*\d)$`: 2, `^(No such line)`: 2, `(\w+ \$[\d.]+ million)`: 2} {
		m := &simulation{parse: table{row: pattern}.parser()}
		result, err := extract.List[row](t.Context(), m, task, text)
		if err != nil {
			t.Fatal(err)
		}
		wantRows(t, result.Items, truth(m.parse, text))
		input := float64(m.inputBytes) / float64(len(text))
		if t.Logf("%d rows, input %.2f times the document", len(result.Items), input); input > maxInput {
			t.Errorf("want at most %v", maxInput)
		}
	}
}

// With small pieces, most rows depend on their context.
func TestContextOfEveryRow(t *testing.T) {
	eachDocument(t, func(t *testing.T, d document) {
		m := &simulation{parse: d.parse}
		result, err := extract.List[row](t.Context(), m, task, d.text, extract.MaxPieceBytes(len(d.text)/80))
		if err != nil {
			t.Fatal(err)
		}
		wantRows(t, result.Items, truth(m.parse, d.text))
	})
}

var profiles = []chat.Profile{
	{}, {NoTools: true}, {Native: true, Dialect: schema.OpenAI}, {Dialect: schema.Anthropic}, {Native: true, Dialect: schema.Gemini}, {Dialect: schema.Basic},
}

var seeds = flag.Uint64("seeds", 0, "try each fault on the whole of every document, with this many seeds")

// excerpt returns part n of a document that is cut into so many parts.
func (d document) excerpt(n, parts int) document {
	all := truth(d.parse, d.text)
	lines := strings.SplitAfter(d.text, "\n")
	start := func(n int) int {
		switch n {
		case 0:
			return 0
		case parts:
			return len(lines)
		}
		return all[len(all)*n/parts].Line - 1
	}
	return document{strings.Join(lines[start(n):start(n+1)], ""), d.parse}
}

// inPieces gives an excerpt several pieces, as a whole document has.
func (d document) inPieces() extract.Option { return extract.MaxPieceBytes(len(d.text) / 3) }

// By default each fault is tried on another part of each document. Run it with -seeds
// after a change to the rules.
func TestEachFault(t *testing.T) {
	cases := []struct {
		name string
		faults
	}{
		{"closes early", faults{closeEarly: 0.6}},
		{"skips", faults{skip: 0.1}},
		{"skips rarely", faults{skip: 0.005}},
		{"misnumbers", faults{misnumber: 0.1}},
		{"misnumbers the same", faults{misnumber: 0.1, sameLines: true}},
		{"shifts", faults{shift: 0.5}},
		{"answers for context", faults{context: 1}},
		{"writes invalid items", faults{invalid: 0.03}},
		{"drops line numbers", faults{dropLine: 0.02}},
		{"is cut off", faults{maxReplyBytes: 3000}},
		{"has a small context", faults{maxPromptBytes: 8000}},
		{"all at once", faults{closeEarly: 0.3, skip: 0.05, misnumber: 0.05, context: 0.5, invalid: 0.02, maxReplyBytes: 8000, maxPromptBytes: 14000}},
	}
	eachDocument(t, func(t *testing.T, whole document) {
		for n, c := range cases {
			for seed := range max(*seeds, 1) {
				t.Run(fmt.Sprint(c.name, "/", seed), func(t *testing.T) {
					d, option := whole, extract.Option{}
					if *seeds == 0 {
						parts := 10
						if n == len(cases)-1 {
							parts = 4
						}
						d = whole.excerpt(n%parts, parts)
						if c.maxPromptBytes+c.maxReplyBytes == 0 {
							option = d.inPieces()
						}
					}
					m := &simulation{parse: d.parse, faults: c.faults, seed: seed, profile: profiles[(n+len(d.text)+int(seed))%len(profiles)]}
					result, err := extract.List[row](t.Context(), m, task, d.text, option)
					if err != nil {
						t.Fatal(err)
					}
					wantRows(t, result.Items, truth(d.parse, d.text))
				})
			}
		}
	})
}

func TestRowThatNeverFits(t *testing.T) {
	eachDocument(t, func(t *testing.T, d document) {
		d = d.excerpt(0, 8)
		all := truth(d.parse, d.text)
		bad := all[len(all)/3].Line
		var want []entry
		for _, e := range all {
			if e.Line != bad {
				want = append(want, e)
			}
		}
		for cause, faults := range map[any]faults{new(*structout.ValidationError): {neverFits: bad}, new(*structout.RefusalError): {refuses: bad}} {
			result, err := extract.List[row](t.Context(), &simulation{parse: d.parse, faults: faults}, task, d.text, d.inPieces())
			if !errors.Is(err, extract.ErrIncomplete) || !errors.As(err, cause) {
				t.Fatalf("got %v, want an incomplete list and a %T", err, cause)
			}
			if gaps := result.Gaps; len(gaps) != 1 || gaps[0].First != bad || gaps[0].Last != bad {
				t.Errorf("got the gaps %v, want line %d", gaps, bad)
			}
			wantRows(t, result.Items, want)
		}
	})
}

// BenchmarkList reads documents of 1 and 10 MB. Their MB/s and B/op show that time and memory are linear.
func BenchmarkList(b *testing.B) {
	for _, megabytes := range []int{1, 10} {
		var text strings.Builder
		rows := 0
		for ; text.Len() < megabytes<<20; rows++ {
			if rows%40 == 0 {
				fmt.Fprintf(&text, "\nTruck %d\nKind    Place                  Miles         Fee\n", rows/40)
			}
			fmt.Fprintf(&text, "toll    Dover bridge    %12d %12.2f\n", rows, float64(rows%977)/7)
		}
		parse := table{row: `^toll (.*)`, headings: []string{`^Truck (\d+)`}}.parser()
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			b.ReportAllocs()
			for b.Loop() {
				m := &simulation{parse: parse, faults: faults{skip: 0.001, closeEarly: 0.1}}
				if result, err := extract.List[row](b.Context(), m, task, text.String()); err != nil || len(result.Items) != rows {
					b.Fatalf("got %d rows of %d, and %v", len(result.Items), rows, err)
				}
			}
		})
	}
}
