package extract

import (
	"math"
	"slices"

	"github.com/structout/structout/internal/reply"
)

// A request asks for the items of some lines.
type request struct {
	// number is its index in the batch.
	number int
	// read has the lines to read, in order.
	read []int
	// shown has every line of its own message, with true for those to read.
	shown map[int]bool
	// glanced has the lines to read that have little context. An item there is asked for again.
	glanced map[int]bool
	// readBytes and shownBytes are the sizes of those, and answerBytes is a guess at that of the answer.
	readBytes, shownBytes, answerBytes int
	// limits are those that it was made under.
	limits limits

	ended      bool
	answer     answer
	err        error
	unfinished bool // err is no fault of the model's or of the lines
}

const (
	// A round has at most this many new pieces. The first are small, since they show
	// what the model can take.
	minRoundSize, maxRoundSize = 4, 256

	minContextBytes, maxContextBytes = 600, 3000
	// minReadBytes is the size of a piece below which its context gives way.
	minReadBytes = 600
	// labelBytes is about what a line's number takes.
	labelBytes = 6
)

// limits bound the size of a request. Failures lower them.
type limits struct {
	readBytes, shownBytes, answerBytes, contextBytes int
	// entryBytes is about what an entry takes beside its values.
	entryBytes int
}

func newLimits(maxPieceBytes int, item *reply.Contract) limits {
	l := limits{readBytes: maxPieceBytes, shownBytes: math.MaxInt, contextBytes: maxContextBytes, entryBytes: len(`{"line":1234,"value":{}},`)}
	l.answerBytes = l.maxAnswerBytes()
	for _, name := range item.Outline().Properties() {
		l.entryBytes += len(name) + len(`"":"",`)
	}
	return l
}

// maxAnswerBytes is what fits a reply of 8,192 tokens, unless the caller asks for larger pieces.
func (l *limits) maxAnswerBytes() int { return min(max(l.readBytes, 24_000), math.MaxInt32/2) }

// belowBytes falls faster than contextBytes does. An item that lacks its end is
// noticed, and one that lacks its heading is not.
func (l *limits) belowBytes() int {
	return max(2*l.contextBytes-maxContextBytes-maxContextBytes/4, minContextBytes/2)
}

// answerBytes guesses how much line i adds to an answer. Until replies show which
// lines have items, each is taken to have one.
func (r *reading) answerBytes(i int) int {
	line := &r.doc.Lines[i]
	if line.Blank {
		return 0
	}
	return line.Size + int(float64(r.limits.entryBytes)*r.census.itemsPerLine(line))
}

// plan returns the requests of a round: the halves of those that failed, those for the
// open lines, and new pieces while the round has fewer than size.
func (r *reading) plan(open []int, size int) (round []*request) {
	add := func(req *request) {
		if len(r.filled(req.read)) == 0 {
			return
		}
		req.number = r.requests
		r.requests++
		round = append(round, req)
	}
	for _, half := range r.halves {
		req := r.newRequest()
		r.addLines(req, half)
		add(req)
	}
	r.halves = nil
	// While requests fail, a few are enough to find a size that works.
	for _, lines := range r.group(open) {
		for lines = r.joinRuns(lines); len(lines) > 0 && (r.failures == 0 || len(round) < size); {
			req := r.newRequest()
			lines = lines[r.fill(req, lines):]
			add(req)
		}
	}
	if size == 1 { // the next piece does not wait for second looks
		size += len(round)
	}
	for len(round) < size && r.planned < len(r.lines) {
		req := r.newRequest()
		r.planned += r.fill(req, r.nextLines())
		for _, i := range req.read {
			r.lines[i].unread = !r.doc.Lines[i].Blank
		}
		add(req)
	}
	return round
}

// group returns the open lines in groups that share no request. A reply says nothing of
// the lines after its last item, so those that are only being checked for an early end
// of the list are kept apart from lines that have accepted items.
func (r *reading) group(open []int) [][]int {
	if r.census.hasErred() {
		return [][]int{open}
	}
	var accepted, others []int
	for _, i := range open {
		if r.hasItems(i) && r.lines[i].rejection() == nil {
			accepted = append(accepted, i)
		} else {
			others = append(others, i)
		}
	}
	return [][]int{others, accepted}
}

func (r *reading) newRequest() *request {
	return &request{shown: map[int]bool{}, glanced: map[int]bool{}, limits: r.limits}
}

// nextLines returns more of the lines that were never asked for than one piece can take.
func (r *reading) nextLines() (lines []int) {
	for i, size := r.planned, 0; i < len(r.lines); i++ {
		if lines = append(lines, i); size > r.limits.readBytes && len(lines) > 1 {
			break
		}
		size += len(r.doc.Lines[i].Text) + labelBytes
	}
	return lines
}

// joinRuns returns the open lines and the few with no items that lie between two of them.
func (r *reading) joinRuns(open []int) (lines []int) {
	const maxBetween = 8
	for n, i := range open {
		from := i
		if n > 0 && i-open[n-1] <= maxBetween+1 {
			from = open[n-1] + 1
		}
		for between := from; between < i; between++ {
			if s := &r.lines[between]; len(s.entries) > 0 || s.err != nil || s.queued {
				from = i
			}
		}
		for ; from <= i; from++ {
			lines = append(lines, from)
		}
	}
	return lines
}

// fill adds to req as many of lines as it has room for, which is at least one, and
// returns their number.
func (r *reading) fill(req *request, lines []int) (taken int) {
	for taken < len(lines) {
		run := lines[taken:]
		// The context of a run takes room too, but the first run always has some.
		room := max(r.limits.shownBytes-req.shownBytes-req.limits.contextBytes*3/2, 0)
		if taken == 0 {
			room = max(room, minReadBytes)
		} else if req.shownBytes > r.limits.readBytes {
			break
		}
		room = min(room, r.limits.readBytes-req.readBytes)
		answerRoom := r.limits.answerBytes - req.answerBytes
		n, isFull := 0, false
		for ; n < len(run) && run[n] == run[0]+n; n++ {
			room -= len(r.doc.Lines[run[n]].Text) + labelBytes
			answerRoom -= r.answerBytes(run[n])
			if isFull = (room < 0 || answerRoom < 0) && taken+n > 0; isFull {
				break
			}
		}
		if isFull && taken > 0 {
			break // the run starts the next request, so that it stays whole if it can
		}
		if isFull {
			n = r.doc.Break(run[0]+n-n/6, run[0]+n) - run[0]
		}
		r.addLines(req, run[:n])
		if taken += n; isFull {
			break
		}
	}
	return taken
}

// addLines has req read the lines, and shows it the context of each run of them.
func (r *reading) addLines(req *request, lines []int) {
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && lines[n] == lines[0]+n {
			n++
		}
		r.addRun(req, lines[:n])
		lines = lines[n:]
	}
}

func (r *reading) addRun(req *request, run []int) {
	show := func(i int) {
		if _, isShown := req.shown[i]; !isShown {
			req.shown[i] = false
			req.shownBytes += len(r.doc.Lines[i].Text) + labelBytes
		}
	}
	// The headings never give way to a small limit, since an item that lacks its
	// heading is wrong, and nothing notices. A piece that cannot have them is a gap.
	headingBytes, rowBytes, belowBytes := maxContextBytes*3/4, req.limits.contextBytes/4, req.limits.belowBytes()
	isGlance := !slices.ContainsFunc(run, r.isLikelyItem)
	if isGlance {
		headingBytes, rowBytes, belowBytes = minContextBytes*3/4, minContextBytes/4, minContextBytes/2
	}
	for _, above := range r.doc.Above(run[0], headingBytes, rowBytes) {
		show(above)
	}
	if !isGlance {
		for _, above := range r.headingsAbove(run[0]) {
			show(above)
		}
	}
	after := run[len(run)-1] + 1
	end := r.doc.Below(after, belowBytes)
	for _, i := range run {
		show(i)
		req.shown[i], req.read = true, append(req.read, i)
		req.readBytes += len(r.doc.Lines[i].Text) + labelBytes
		req.answerBytes += r.answerBytes(i)
		if isGlance {
			req.glanced[i] = true
		}
		if reach := r.lines[i].reach; reach > 0 {
			end = max(end, r.doc.Beyond(i+1, int(reach)))
		}
	}
	for below := after; below < end; below++ {
		// One empty line says where a paragraph ends. Rules and more of them say nothing new.
		if line := &r.doc.Lines[below]; !line.Blank || (line.Text == "" && !r.doc.Lines[below-1].Blank) {
			show(below)
		}
	}
}

// isLikelyItem reports whether line i is worth its whole context. It is not if the
// model has made no mistake yet, and has seen the line and others like it with no item.
func (r *reading) isLikelyItem(i int) bool {
	line, s := &r.doc.Lines[i], &r.lines[i]
	if line.Blank {
		return false
	}
	isUnanswered := s.asks == 0 || s.unread || s.rereads > 0
	return r.census.hasErred() || isUnanswered || len(s.entries) > 0 || r.isUnclaimedRow(i)
}

// filled returns those of lines that are not blank.
func (r *reading) filled(lines []int) (filled []int) {
	for _, i := range lines {
		if !r.doc.Lines[i].Blank {
			filled = append(filled, i)
		}
	}
	return filled
}

// describe returns the ID of a request in the batch.
func (r *reading) describe(req *request) string {
	return lineRange(r.doc.Lines[req.read[0]].Number, r.doc.Lines[req.read[len(req.read)-1]].Number)
}
