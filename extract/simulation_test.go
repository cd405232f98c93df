package extract_test

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/structout/structout/chat"
)

// A row is the item of every simulated document.
type row struct {
	Heading string   `json:"heading"`
	Cells   []string `json:"cells" validate:"min=1"`
	Note    string   `json:"note,omitempty"`
}

type entry struct {
	Line  int `json:"line"`
	Value row `json:"value"`
}

type shownLine struct {
	number int
	text   string
	read   bool
}

// A parser finds the rows in the lines that it is shown, and knows no others.
type parser func(lines []shownLine) []entry

// faults are the ways in which a simulated model errs. A float is a probability.
type faults struct {
	// These strike an item.
	skip, misnumber, invalid, dropLine float64
	// These strike a reply. shift misnumbers every item from some place on.
	closeEarly, context, shift float64
	// sameLines has the same items misnumbered in every reply.
	sameLines bool
	// neverFits is the line whose item is always invalid, and refuses the one whose request is refused.
	neverFits, refuses int
	// omits has the lines whose last item is always left out.
	omits []int

	maxReplyBytes, maxPromptBytes int
}

// A simulation is a model that reads only what a request shows it. Its faults depend on
// the seed, the prompt and how often that was sent, and not on the order of the requests.
type simulation struct {
	faults
	parse   parser
	seed    uint64
	profile chat.Profile

	mu                             sync.Mutex
	sent                           map[uint64]uint64
	calls, inputBytes, outputBytes int
}

func (s *simulation) Profile() chat.Profile { return s.profile }

// linesOf returns the lines of a request, in the order in which it shows them.
func linesOf(req *chat.Request) (lines []shownLine) {
	for _, m := range req.Messages {
		read := false
		for text := range strings.SplitSeq(m.Text, "\n") {
			label, rest, found := strings.Cut(text, "|")
			if number, err := strconv.Atoi(label); found && err == nil && m.Role == chat.RoleUser {
				lines = append(lines, shownLine{number, rest, read})
			}
			read = text == "<read>" || (read && text != "</read>")
		}
	}
	return lines
}

func promptBytes(req *chat.Request) int {
	size := len(req.Instructions)
	for _, m := range req.Messages {
		size += len(m.Text)
	}
	for _, tool := range req.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	if req.Format != nil {
		size += len(req.Format.Description) + len(req.Format.Schema)
	}
	return size
}

func (s *simulation) randomFor(req *chat.Request) *rand.Rand {
	hash := fnv.New64()
	_, _ = hash.Write([]byte(req.Messages[len(req.Messages)-1].Text))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sent == nil {
		s.sent = map[uint64]uint64{}
	}
	s.sent[hash.Sum64()]++
	s.calls++
	return rand.New(rand.NewPCG(s.seed<<20+s.sent[hash.Sum64()], hash.Sum64()))
}

func (s *simulation) Complete(_ context.Context, req *chat.Request) (*chat.Response, error) {
	random, size := s.randomFor(req), promptBytes(req)
	if s.maxPromptBytes > 0 && size > s.maxPromptBytes {
		return nil, &chat.ProviderError{Status: 400, Err: chat.ErrContextLength}
	}
	lines, read := linesOf(req), map[int]bool{}
	for _, line := range lines {
		read[line.number] = read[line.number] || line.read
	}
	if read[s.refuses] {
		return &chat.Response{Finish: chat.FinishRefusal}, nil
	}
	text, finish := s.answer(random, s.parse(lines), read), chat.FinishStop
	if s.maxReplyBytes > 0 && len(text) > s.maxReplyBytes {
		text, finish = text[:s.maxReplyBytes], chat.FinishLength
	}
	s.mu.Lock()
	s.inputBytes, s.outputBytes = s.inputBytes+size, s.outputBytes+len(text)
	s.mu.Unlock()
	return respond(req, text, finish), nil
}

// respond gives text in the way that req asks for.
func respond(req *chat.Request, text string, finish chat.Finish) *chat.Response {
	resp := &chat.Response{Finish: finish, Usage: chat.Usage{InputTokens: promptBytes(req) / 4, OutputTokens: len(text) / 4}}
	if len(req.Tools) > 0 {
		resp.Message.ToolCalls = []chat.ToolCall{{ID: "call", Name: req.Tools[0].Name, Args: text}}
	} else {
		resp.Message.Text = text
	}
	return resp
}

func (s *simulation) answer(random *rand.Rand, found []entry, read map[int]bool) string {
	strikes := func(probability float64) bool { return probability > 0 && random.Float64() < probability }
	if !strikes(s.context) {
		found = slices.DeleteFunc(found, func(e entry) bool { return !read[e.Line] })
	}
	if len(found) > 1 && strikes(s.closeEarly) {
		found = found[:random.IntN(len(found))]
	}
	shiftFrom, shift := len(found), 2*random.IntN(2)-1
	if len(found) > 0 && strikes(s.shift) {
		shiftFrom = random.IntN(len(found)) * random.IntN(2)
	}
	var items []string
	for n, e := range found {
		isLastOfLine := n+1 == len(found) || found[n+1].Line != e.Line
		if strikes(s.skip) || (isLastOfLine && slices.Contains(s.omits, e.Line)) {
			continue
		}
		if e.Line == s.neverFits || strikes(s.invalid) {
			e.Value.Cells = []string{}
		}
		ofLine := random
		if s.sameLines {
			ofLine = rand.New(rand.NewPCG(s.seed, uint64(e.Line)))
		}
		if n >= shiftFrom {
			e.Line += shift
		} else if s.misnumber > 0 && ofLine.Float64() < s.misnumber {
			e.Line += 2*ofLine.IntN(2) - 1
		}
		item := asJSON(e)
		if strikes(s.dropLine) {
			item = fmt.Sprintf(`{"value":%s}`, asJSON(e.Value))
		}
		items = append(items, item)
	}
	return `{"items":[` + strings.Join(items, ",") + "]}"
}

func asJSON(v any) string {
	data, _ := json.Marshal(v) // the tests' values are plain
	return string(data)
}

// truth returns the rows of a whole document.
func truth(parse parser, document string) []entry {
	var lines []shownLine
	for n, text := range strings.Split(document, "\n") {
		lines = append(lines, shownLine{number: n + 1, text: text})
	}
	return parse(lines)
}

// A table says, by patterns, how a parser reads one kind of document.
type table struct {
	// row matches an item's first line. Its first group has the cells, and each match is an item.
	row string
	// headings have the nearest match above an item as a part of its heading, by their first group.
	headings []string
	// note matches a later line of an item.
	note string
}

var decoration = strings.NewReplacer("|", " ", "*", "")

func (t table) parser() parser {
	rowPattern, notePattern := regexp.MustCompile(t.row), regexp.MustCompile(t.note)
	var headings []*regexp.Regexp
	for _, pattern := range t.headings {
		headings = append(headings, regexp.MustCompile(pattern))
	}
	// The tests show a line many times, so it is matched only once.
	type matches struct {
		headings []string
		rows     [][]string
		note     string
	}
	var cache sync.Map
	match := func(line string) *matches {
		if m, ok := cache.Load(line); ok {
			return m.(*matches)
		}
		m, text := &matches{headings: make([]string, len(headings))}, strings.Join(strings.Fields(decoration.Replace(line)), " ")
		for n, pattern := range headings {
			if match := pattern.FindStringSubmatch(text); match != nil {
				m.headings[n] = match[1]
			}
		}
		for _, match := range rowPattern.FindAllStringSubmatch(text, -1) {
			m.rows = append(m.rows, strings.Fields(match[1]))
		}
		if match := notePattern.FindStringSubmatch(text); t.note != "" && match != nil {
			m.note = match[1] + " "
		}
		cache.Store(line, m)
		return m
	}
	return func(lines []shownLine) (found []entry) {
		current, heading, isOpen, previous := make([]string, len(headings)), "", false, 0
		for _, line := range lines {
			const maxBlankLines = 3
			isOpen, previous = isOpen && line.number <= previous+maxBlankLines+1, line.number
			m := match(line.text)
			for n, text := range m.headings {
				if text != "" {
					current[n] = text
					heading = strings.Join(slices.DeleteFunc(slices.Clone(current), func(s string) bool { return s == "" }), " / ")
				}
			}
			for _, cells := range m.rows {
				found, isOpen = append(found, entry{line.number, row{Heading: heading, Cells: cells}}), true
			}
			if isOpen {
				found[len(found)-1].Value.Note += m.note
			}
		}
		return found
	}
}
