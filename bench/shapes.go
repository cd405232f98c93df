package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	goccy "github.com/goccy/go-json"
	"github.com/shopspring/decimal"

	"github.com/structout/structout"
)

// A shape is a kind of reply that users ask for.
type shape struct {
	name string
	// reply writes a reply of n rows or, for a text, of about n times 117 bytes.
	reply func(r *rand.Rand, n int) string
	// jobs returns the jobs of structout and of goccy + validator for a reply.
	jobs func(reply string) (ours, peer *job, err error)
}

var shapes = []shape{
	{"Markdown", text(markdownLine, quote), same[document]},
	{"Python", text(pythonLine, quote), same[document]},
	{"Go", text(goLine, quote), same[document]},
	{"HTML", text(htmlLine, quote), same[document]},
	{"HTML, `\\u003c`", text(htmlLine, quoteForHTML), same[document]},
	{"Chinese", text(chineseLine, quote), same[document]},
	{"Chinese, `\\u`", text(chineseLine, quoteAsASCII), same[document]},
	{"short floats", rows(shortFloats), same[table[point]]},
	{"17-digit floats", rows(longFloats), same[table[point]]},
	{"maps", rows(labelledRow), same[table[labelled]]},
	{"`any`", rows(settingRow), same[table[setting]]},
	{"pointers, nulls", rows(contactRow), same[table[contact]]},
	{"shuffled keys", rows(shuffledProduct), same[table[product]]},
	{"ignored key", rows(productWithExtraKey), same[table[product]]},
	{"indented", indented(rows(productRow)), same[table[product]]},
	{"`gtefield`", rows(spanRow), same[table[span]]},
	{"times, `datetime`", rows(eventRow), same[table[event]]},
	{"email, URL, UUID", rows(accountRow), same[table[account]]},
	{"decimals", rows(paymentRow), same[table[payment]]},
	{"enums", rows(ticketRow), same[table[ticket]]},
	{"unions", rows(stepRow), func(reply string) (ours, peer *job, err error) {
		return versus[table[step], table[taggedStep]](reply, structout.OneOf[step](click{}, typing{}))
	}},
}

type table[Row any] struct {
	Rows []Row `json:"rows" validate:"required,min=1,dive"`
}

func rows(row func(r *rand.Rand) string) func(*rand.Rand, int) string {
	return func(r *rand.Rand, n int) string {
		items := make([]string, n)
		for i := range items {
			items[i] = row(r)
		}
		return `{"rows":[` + strings.Join(items, ",") + `]}`
	}
}

func indented(reply func(*rand.Rand, int) string) func(*rand.Rand, int) string {
	return func(r *rand.Rand, n int) string {
		data, _ := json.MarshalIndent(json.RawMessage(reply(r, n)), "", "  ") // the reply is valid
		return string(data)
	}
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func word(r *rand.Rand) string {
	return pick(r, "amber", "bridge", "copper", "delta", "engine", "field", "granite", "harbour", "index", "jet", "kernel", "lantern")
}

func phrase(r *rand.Rand) string { return word(r) + " " + word(r) + " " + word(r) }

type document struct {
	Title   string `json:"title" validate:"required,max=120"`
	Content string `json:"content" validate:"required"`
}

func text(line func(*rand.Rand) string, quote func(string) string) func(*rand.Rand, int) string {
	const bytesPerRow = 117
	return func(r *rand.Rand, n int) string {
		var content strings.Builder
		for content.Len() < n*bytesPerRow {
			content.WriteString(line(r))
		}
		return fmt.Sprintf(`{"title":%q,"content":%s}`, phrase(r), quote(content.String()))
	}
}

// quote writes a JSON string with only the escapes that JSON requires.
func quote(s string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // any string can be encoded
	return strings.TrimSpace(out.String())
}

func quoteForHTML(s string) string {
	data, _ := json.Marshal(s) // any string can be encoded
	return string(data)
}

// quoteAsASCII writes a JSON string as Python's json.dumps does.
func quoteAsASCII(s string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(quote(s))) {
		if unit < utf8.RuneSelf {
			out = append(out, byte(unit))
		} else {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}

func markdownLine(r *rand.Rand) string {
	return strings.ReplaceAll(pick(r,
		"## The NAME\n\n",
		"Work on the NAME began in the spring, and took longer than the town’s council had planned for. The survey found "+
			"that the ground was soft to a depth of six metres — twice what the old maps show — so the piles were redesigned.\n\n",
		"Visitors still call it \"the new NAME\". It opens at nine on weekdays, and a ticket includes the **upper gallery**, "+
			"which has the best view of the river. Guided tours leave from the east door every hour.\n\n",
		"- The NAME is inspected twice a year, and the [report](https://example.com/NAME) is public.\n",
	), "NAME", word(r))
}

func pythonLine(r *rand.Rand) string {
	return strings.ReplaceAll(pick(r,
		"def read_NAME(path: Path, limit: int = 100) -> list[Record]:\n    \"\"\"Return the records of the NAME, oldest first.\"\"\"\n",
		"    with path.open(encoding=ENCODING) as lines:\n        records = [Record.parse(line) for line in lines if line.strip()]\n",
		"    if len(records) < limit:\n        logger.warning('only %d records in the NAME', len(records))\n",
		"    # Later records replace earlier ones that have the same key.\n    by_key = {record.key: record for record in NAME}\n",
		"    return sorted(NAME.values(), key=attrgetter('created_at'))\n\n\n",
	), "NAME", word(r))
}

func goLine(r *rand.Rand) string {
	return strings.ReplaceAll(pick(r,
		"// NAME returns the number of lines that were read.\nfunc NAME(path string) (int, error) {\n",
		"\tdata, err := os.ReadFile(filepath.Join(dir, \"NAME.txt\"))\n",
		"\tif err != nil {\n\t\treturn 0, fmt.Errorf(\"reading NAME: %w\", err)\n\t}\n",
		"\tfor i, line := range strings.Split(NAME, \"\\n\") {\n\t\tcounts[line] += i\n\t}\n",
		"\treturn len(NAME), nil\n}\n\n",
	), "NAME", word(r))
}

func htmlLine(r *rand.Rand) string {
	return strings.ReplaceAll(pick(r,
		"<div class=\"card\" id=\"NAME\">\n  <h2>About the NAME</h2>\n</div>\n",
		"<p>The NAME was built in 1924 &amp; has been open to visitors ever since.</p>\n",
		"<li><a href=\"https://example.com/NAME?page=2\" title=\"NAME\">Read more</a></li>\n",
		"<img src=\"/images/NAME.png\" alt=\"A view of the NAME\" width=\"640\">\n",
	), "NAME", word(r))
}

func chineseLine(r *rand.Rand) string {
	return pick(r, "本季度的销售额比去年同期增长了12%，", "客户希望在下周五之前收到修改后的合同。", "仓库里还有三百箱货物没有发出，",
		"会议决定把新产品的发布时间推迟到明年春天。\n", "如果天气允许，工程将在月底完成。")
}

type point struct {
	Lat    float64   `json:"lat" validate:"gte=-90,lte=90"`
	Lon    float64   `json:"lon" validate:"gte=-180,lte=180"`
	Vector []float64 `json:"vector"`
}

func shortFloats(r *rand.Rand) string { return pointRow(r, "%.4f") }
func longFloats(r *rand.Rand) string  { return pointRow(r, "%.17g") }

func pointRow(r *rand.Rand, verb string) string {
	number := func(limit float64) string { return fmt.Sprintf(verb, (2*r.Float64()-1)*limit) }
	vector := make([]string, 8)
	for i := range vector {
		vector[i] = number(1)
	}
	return fmt.Sprintf(`{"lat":%s,"lon":%s,"vector":[%s]}`, number(90), number(180), strings.Join(vector, ","))
}

type labelled struct {
	Name   string            `json:"name" validate:"required"`
	Labels map[string]string `json:"labels"`
	Counts map[string]int    `json:"counts"`
}

func labelledRow(r *rand.Rand) string {
	return fmt.Sprintf(`{"name":%q,"labels":{"team":%q,"region":%q,"tier":%q},"counts":{"open":%d,"closed":%d,"late":%d}}`,
		phrase(r), word(r), word(r), word(r), r.IntN(50), r.IntN(5000), r.IntN(10))
}

type setting struct {
	Key   string `json:"key" validate:"required"`
	Value any    `json:"value"`
}

func settingRow(r *rand.Rand) string {
	return fmt.Sprintf(`{"key":%q,"value":{"title":%q,"limit":%d,"enabled":true,"tags":[%q,%q],"owner":{"id":%d,"note":null}}}`,
		word(r), phrase(r), r.IntN(1000), word(r), word(r), r.IntN(100000))
}

type contact struct {
	Name     *string  `json:"name" validate:"omitempty,max=80"`
	Company  *string  `json:"company"`
	Age      *int     `json:"age" validate:"omitempty,gte=0"`
	Score    *float64 `json:"score"`
	Verified *bool    `json:"verified"`
}

func contactRow(r *rand.Rand) string {
	orNull := func(value any) string { return pick(r, "null", fmt.Sprintf("%#v", value), fmt.Sprintf("%#v", value)) }
	return fmt.Sprintf(`{"name":%s,"company":%s,"age":%s,"score":%s,"verified":%s}`,
		orNull(phrase(r)), orNull(word(r)), orNull(r.IntN(90)), orNull(float64(r.IntN(100))/100), orNull(true))
}

type product struct {
	ID       int     `json:"id" validate:"gte=1"`
	Name     string  `json:"name" validate:"required,max=120"`
	Category string  `json:"category" validate:"required"`
	Price    float64 `json:"price" validate:"gte=0"`
	InStock  bool    `json:"in_stock"`
}

func productMembers(r *rand.Rand) []string {
	return []string{
		fmt.Sprintf(`"id":%d`, 1+r.IntN(9999)), fmt.Sprintf(`"name":%q`, phrase(r)), fmt.Sprintf(`"category":%q`, word(r)),
		fmt.Sprintf(`"price":%.2f`, 500*r.Float64()), `"in_stock":` + pick(r, "true", "false"),
	}
}

func object(members []string) string { return "{" + strings.Join(members, ",") + "}" }

func productRow(r *rand.Rand) string { return object(productMembers(r)) }

func shuffledProduct(r *rand.Rand) string {
	members := productMembers(r)
	r.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return object(members)
}

func productWithExtraKey(r *rand.Rand) string {
	return object(append(productMembers(r), fmt.Sprintf(`"comment":%q`, phrase(r))))
}

type span struct {
	Text  string `json:"text" validate:"required"`
	Start int    `json:"start" validate:"gte=0"`
	End   int    `json:"end" validate:"gtefield=Start"`
}

func spanRow(r *rand.Rand) string {
	start := r.IntN(10000)
	return fmt.Sprintf(`{"text":%q,"start":%d,"end":%d}`, phrase(r), start, start+r.IntN(40))
}

type event struct {
	Title   string    `json:"title" validate:"required"`
	Created time.Time `json:"created"`
	Due     string    `json:"due" validate:"datetime=2006-01-02"`
}

func eventRow(r *rand.Rand) string {
	at := time.Unix(1_700_000_000+r.Int64N(1e8), 0).UTC()
	return fmt.Sprintf(`{"title":%q,"created":%q,"due":%q}`, phrase(r), at.Format(time.RFC3339), at.AddDate(0, 1, 0).Format(time.DateOnly))
}

type account struct {
	ID    string `json:"id" validate:"uuid"`
	Email string `json:"email" validate:"email"`
	Site  string `json:"site" validate:"url"`
}

func accountRow(r *rand.Rand) string {
	return fmt.Sprintf(`{"id":"%08x-%04x-4%03x-a%03x-%012x","email":"%s.%s@example.com","site":"https://%s.example.org/%s"}`,
		r.Uint32(), r.IntN(1<<16), r.IntN(1<<12), r.IntN(1<<12), r.Int64N(1<<48), word(r), word(r), word(r), word(r))
}

type payment struct {
	Payee  string          `json:"payee" validate:"required"`
	Amount decimal.Decimal `json:"amount"`
	Fee    decimal.Decimal `json:"fee"`
}

func paymentRow(r *rand.Rand) string {
	return fmt.Sprintf(`{"payee":%q,"amount":"%.2f","fee":"%.2f"}`, phrase(r), 9000*r.Float64(), 9*r.Float64())
}

type priority string

func (priority) Values() []priority { return []priority{"low", "normal", "high", "urgent"} }

// The tag on Priority has validator check what Values says.
type ticket struct {
	Priority priority `json:"priority" validate:"oneof=low normal high urgent"`
	Queue    string   `json:"queue" validate:"oneof=billing technical account shipping other"`
	Stars    int      `json:"stars" validate:"oneof=1 2 3 4 5"`
}

func ticketRow(r *rand.Rand) string {
	return fmt.Sprintf(`{"priority":%q,"queue":%q,"stars":%d}`,
		pick(r, "low", "normal", "high", "urgent"), pick(r, "billing", "technical", "account", "shipping", "other"), 1+r.IntN(5))
}

type step interface{ isStep() }

type click struct {
	Kind string `json:"kind" validate:"eq=click"`
	X    int    `json:"x" validate:"gte=0"`
	Y    int    `json:"y" validate:"gte=0"`
}

type typing struct {
	Kind string `json:"kind" validate:"eq=type"`
	Text string `json:"text" validate:"required"`
}

func (click) isStep()  {}
func (typing) isStep() {}

func stepRow(r *rand.Rand) string {
	return pick(r, fmt.Sprintf(`{"kind":"click","x":%d,"y":%d}`, r.IntN(1920), r.IntN(1080)), fmt.Sprintf(`{"kind":"type","text":%q}`, phrase(r)))
}

// taggedStep is a union as a user of goccy writes it: the tag is read first, and then the variant.
type taggedStep struct{ Step step }

func (s taggedStep) MarshalJSON() ([]byte, error) { return json.Marshal(s.Step) }

func (s *taggedStep) UnmarshalJSON(data []byte) error {
	var tag struct {
		Kind string `json:"kind"`
	}
	if err := goccy.Unmarshal(data, &tag); err != nil {
		return err
	}
	switch tag.Kind {
	case "click":
		s.Step = new(click)
	case "type":
		s.Step = new(typing)
	default:
		return fmt.Errorf("unknown kind %q", tag.Kind)
	}
	return goccy.Unmarshal(data, s.Step)
}
