package eval_test

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/structout/structout"
	"github.com/structout/structout/cite"
	"github.com/structout/structout/eval"
	"github.com/structout/structout/eval/internal/evaltest"
)

func fileOf(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLoadCasesAsEditorsSaveThem(t *testing.T) {
	const clean = `{"name":"zoë","prompt":"Who?","want":{"name":"Zoë"},"meta":{"set":1}}
{"messages":[{"role":"user","text":"And?"}],"want":null}
{"name":7,"source":"Tom sat.","want":{"name":"Tom"}}`
	want, err := eval.LoadCases[Cat](fileOf(t, clean), nil)
	if err != nil {
		t.Fatal(err)
	}
	if len(want) != 3 || want[0].Want.Name != "Zoë" || string(want[0].Meta) != `{"set":1}` || !want[1].Absent ||
		want[1].Messages[0].Text != "And?" || want[2].Name != "7" || want[2].Messages[0].Text != "Tom sat." {
		t.Fatalf("got %+v", want)
	}
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+clean)))
	for _, text := range []string{"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n") + "\r\n", string(wide)} {
		if got, err := eval.LoadCases[Cat](fileOf(t, text), nil); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestLoadedQuotesAreScoredInTheirSource(t *testing.T) {
	cases, err := eval.LoadCases[One[cite.Quote]](fileOf(t, `{"prompt":"{\"v\":\"due in May\"}","source":"It is due in May.","want":{"v":"Due in may"}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	if r := evaltest.Run(t, cases); r.Exact != 1 {
		t.Errorf("got %+v", r.Results)
	}
}

func TestLoadCasesNamesTheLineAndTheCause(t *testing.T) {
	const first = `{"name":"a","prompt":"?","want":{"item":"tea","count":1}}` + "\n\n"
	for line, says := range map[string]string{
		`{"prompt":"?","want":{"item":"tea","count":1,"size":2}}`:  "size: Line has no such field",
		`{"prompt":"?","want":{"item":"tea","count":0}}`:           "count: Input should be greater than or equal to 1",
		`{"prompt":"?","want":{"item":"tea"}}`:                     "count: Field required",
		`{"prompt":"?","want":{"item":"a","item":"b","count":1}}`:  "want.item has two values",
		`{"prompt":"?","expected":true}`:                           `"expected": a case has only`,
		`{"prompt":"?"}`:                                           `no "want"`,
		`{"want":null}`:                                            `no "prompt"`,
		`{"prompt":["?"],"want":null}`:                             "must be a string",
		`{"name":"a","prompt":"?","want":null}`:                    `line 1 is also named "a"`,
		`{"messages":[{"role":"human","text":"?"}],"want":null}`:   `"human"`,
		`{"messages":[{"role":"user","content":"?"}],"want":null}`: `"content"`,
		`{"prompt":"?",`:                                           "one whole case on each line",
		`[]`:                                                       "not a JSON object",
		"{\"prompt\":\"\xe9\"}":                                    "save it as UTF-8",
	} {
		_, err := eval.LoadCases[Line](fileOf(t, first+line), nil)
		evaltest.ErrorSays(t, err, "line 3", says)
	}
	_, err := eval.LoadCases[Line](fileOf(t, "\n"), nil)
	evaltest.ErrorSays(t, err, "has no cases")
}

type Sale struct {
	Buyer string   `json:"buyer"`
	Zip   string   `json:"zip,omitempty"`
	Total float64  `json:"total"`
	Paid  bool     `json:"paid"`
	Note  *string  `json:"note"`
	Lines []Line   `json:"lines"`
	Tags  []string `json:"tags,omitempty"`
}

func TestEveryFormatGivesTheSameCases(t *testing.T) {
	lines := []string{
		`{"name":"007","prompt":"Ann, \"the\" buyer\nof tea","want":{"buyer":"Ann","zip":"01234","total":12.5,"paid":true,"note":null,"lines":[{"item":"12","count":2}],"tags":["a"]}}`,
		`{"prompt":"Nothing","want":{"buyer":"","total":0,"paid":false,"note":"C:\\temp","lines":[]}}`,
	}
	want, err := eval.LoadCases[Sale](fileOf(t, strings.Join(lines, "\n")), nil)
	if err != nil {
		t.Fatal(err)
	}
	const prompt = "\"Ann, \"\"the\"\" buyer\nof tea\""
	for name, text := range map[string]string{
		"an array":        "[" + strings.Join(lines, ",") + "]",
		"an edited array": "// Sales.\n[\n" + strings.ReplaceAll(strings.Join(lines, ",\n"), `,"want"`, ",\n  \"want\"") + ",\n]\n",
		"commented lines": "# Sales.\n" + strings.Join(lines, " // Checked.\n"),
		"a want in one cell": "name,prompt,want\n007," + prompt + `,"{""buyer"":""Ann"",""zip"":""01234"",""total"":12.5,""paid"":true,""note"":null,""lines"":[{""item"":""12"",""count"":2}],""tags"":[""a""]}"
,Nothing,"{""buyer"":"""",""total"":0,""paid"":false,""note"":""C:\\temp"",""lines"":[]}"`,
		"a column for each field": "name,prompt,want.buyer,want.zip,want.total,want.paid,want.note,want.lines,want.tags\n" +
			"007," + prompt + `,Ann,01234,12.5,true,,"[{""item"":""12"",""count"":2}]","[""a""]"` + "\n,Nothing,,,0,false,C:\\temp,,\n",
		"from a spreadsheet": "\ufeffSales;;\r\n\r\nName;Prompt;Buyer;Zip;Total;Paid;Note;lines.0.item;lines.0.count;lines.1.item;tags.0;\r\n" +
			"007;" + prompt + ";Ann;01234;12,5;TRUE;;12;2;;a;\r\n;;;;;;;;;;;\r\n;Nothing;;;0;no;C:\\temp;;;;;\r\n",
	} {
		if got, err := eval.LoadCases[Sale](fileOf(t, text), nil); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v\nwant %+v", name, got, err, want)
		}
	}
}

func TestCSVForOtherOutputs(t *testing.T) {
	labels, err := eval.LoadCases[string](fileOf(t, "source\twant\tmeta.set\nA text.\t12\t3\nNone.\tnull\t\n"), nil)
	if err != nil || labels[0].Want != "12" || string(labels[0].Meta) != `{"set":"3"}` || !labels[1].Absent {
		t.Errorf("got %+v, %v", labels, err)
	}
	raw, err := structout.BindSchema[map[string]any]([]byte(`{"properties":{"n":{"type":"integer"},"s":{"enum":["1"]}}}`), structout.Strict())
	if err != nil {
		t.Fatal(err)
	}
	cases, err := eval.LoadCases(fileOf(t, "prompt, n, s\n?, 9007199254740993, 1\n"), raw)
	if want := (map[string]any{"n": json.Number("9007199254740993"), "s": "1"}); err != nil || !reflect.DeepEqual(cases[0].Want, want) {
		t.Errorf("got %+v, %v", cases, err)
	}
	if cases, err := eval.LoadCases(fileOf(t, "prompt\twant\n?\t\"{\"\"s\"\":\"\"1\"\"}\""), raw); err != nil || cases[0].Want["s"] != "1" {
		t.Errorf("for a schema with no type: got %+v, %v", cases, err)
	}
}

func TestCSVKeepsRemarks(t *testing.T) {
	cases, err := eval.LoadCases[Line](fileOf(t, "prompt,item,count,Remarks\n?,tea,1,Checked"), nil)
	if err != nil || cases[0].Want != (Line{"tea", 1}) || string(cases[0].Meta) != `{"Remarks":"Checked"}` {
		t.Errorf("got %+v, %v", cases, err)
	}
}

func TestNumbersAsSpreadsheetsFormatThem(t *testing.T) {
	for cell, want := range map[string]float64{
		"12,5": 12.5, "0,125": 0.125, "1234,567": 1234.567, "-1,234.50": -1234.5, "1,234.567": 1234.567,
		"1.234,50": 1234.5, "1.234,567": 1234.567, "1,234,567": 1234567, "1.234.567": 1234567,
	} {
		for _, delimiter := range []string{",", ";"} {
			cases, err := eval.LoadCases[One[float64]](fileOf(t, "prompt"+delimiter+"v\n?"+delimiter+`"`+cell+`"`), nil)
			if err != nil || cases[0].Want.V != want {
				t.Errorf("%s after %q: got %+v, %v", cell, delimiter, cases, err)
			}
		}
	}
	for _, cell := range []string{"1,234", "1,23,4", "1.234.56", "12,34.5", "1,234,5"} {
		_, err := eval.LoadCases[One[float64]](fileOf(t, "prompt;v\n?;"+cell), nil)
		evaltest.ErrorSays(t, err, cell)
	}
	either, err := structout.BindSchema[map[string]any]([]byte(`{"properties":{"v":{"type":["number","string"]}}}`))
	if err != nil {
		t.Fatal(err)
	}
	if cases, err := eval.LoadCases(fileOf(t, "prompt,v\n?,192.168.100.200"), either); err != nil || cases[0].Want["v"] != "192.168.100.200" {
		t.Errorf("got %+v, %v", cases, err)
	}
}

func TestErrorsSayHowToSaveASheet(t *testing.T) {
	_, err := eval.LoadCases[One[time.Time]](fileOf(t, "prompt,v\n?,3/4/25"), nil)
	evaltest.ErrorSays(t, err, `got "3/4/25": write it as 2025-03-14`)
	_, err = eval.LoadCases[One[bool]](fileOf(t, "prompt,v\n?,WAHR"), nil)
	evaltest.ErrorSays(t, err, `got "WAHR": write true or false`)
	_, err = eval.LoadCases[Line](fileOf(t, "PK\x03\x04\x14\x00"), nil)
	evaltest.ErrorSays(t, err, "is a workbook")

	path := filepath.Join(t.TempDir(), "cases.CSV")
	if err := os.WriteFile(path, []byte("prompt,want\n?,Caf\xe9"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = eval.LoadCases[string](path, nil)
	evaltest.ErrorSays(t, err, "line 2", `"CSV UTF-8"`)
}

func TestFaultsOfOtherFormatsAreNamed(t *testing.T) {
	for text, says := range map[string]string{
		"prompt,item,count\n?,tea,12.000":            `line 2: column "count": "12.000" may have a decimal mark or a thousands separator`,
		"prompt,item,count\n?,tea,\"1,234\"":         "thousands separator",
		"prompt,item,count\n\"?\n?\",a,1\n?,a,two":   `line 4: "want": count: Input should be a valid integer`,
		"prompt,item,count\n?,tea,":                  "count: Field required",
		"prompt,item,count\n?,,":                     `no "want"`,
		"prompt,item,count\nWell, then,tea,1":        "line 2: cell 4 has no name",
		"prompt,item,count\n?,tea":                   `ends before the column "count"`,
		"prompt,item,count\n\"?,tea,1":               "line 2: it is not CSV",
		"prompt,expected\n?,tea":                     `line 1: the column "expected" is none of`,
		"prompt,item,amount\n":                       `the column "amount" is none of`,
		"source,prompts,want\n":                      `the column "prompts" is none of`,
		"prompt,want,want.item\n":                    "an earlier column",
		"name,prompt\na,?":                           `the header has no "want"`,
		"question,answer\n?,tea":                     `CSV with a header that has "prompt"`,
		"[\n{\"prompt\":\"?\",\n\"want\":null},\n1]": "line 4: the case is not a JSON object",
		"[\n{\"prompt\":":                            "the array is not JSON at line 2",
		"[]":                                         "has no cases",
	} {
		_, err := eval.LoadCases[Line](fileOf(t, text), nil)
		evaltest.ErrorSays(t, err, says)
	}
	_, err := eval.LoadCases[Sale](fileOf(t, "prompt;total\n?;1.234"), nil)
	evaltest.ErrorSays(t, err, "thousands separator")
	type Pet struct {
		Name string `json:"name,omitempty"`
		Age  int    `json:"age"`
	}
	_, err = eval.LoadCases[Pet](fileOf(t, "prompt,name,age\n?,Tom,3"), nil)
	evaltest.ErrorSays(t, err, `"name" may be the case's or the answer's`)
}

func TestWantIsNotRepairedAsAReplyIs(t *testing.T) {
	type Item struct {
		Price float64 `json:"price"`
		Text  string  `json:"text,omitempty"`
	}
	load := func(want string) ([]eval.Case[Item], error) {
		return eval.LoadCases[Item](fileOf(t, `{"prompt":"?","want":`+want+`}`), nil)
	}
	for want, says := range map[string]string{
		`{"price":"12.000"}`:     `price: "12.000" may have a decimal mark or a thousands separator`,
		`{"Price":"12.000"}`:     "thousands separator",
		`{"result":{"price":1}}`: "only after the repair",
		`[{"price":1}]`:          "only after the repair",
	} {
		_, err := load(want)
		evaltest.ErrorSays(t, err, says)
	}
	for want, item := range map[string]Item{
		`{"price":1,"text":"a\times b"}`: {1, "a\times b"},
		`{"price":12.000}`:               {Price: 12},
		`{"Price":"1.5","text":null}`:    {Price: 1.5},
	} {
		if cases, err := load(want); err != nil || cases[0].Want != item {
			t.Errorf("%s: got %+v, %v", want, cases, err)
		}
	}
}
