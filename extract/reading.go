package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/structout/structout/batch"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/cite"
	"github.com/structout/structout/extract/internal/layout"
	"github.com/structout/structout/internal/text/report"
)

// A reading is the state of one List. It goes in rounds, within one batch:
//
//	choose the lines that are still open     review.go, by the counts of census.go
//	pack them and new lines into requests    request.go and prompt.go
//	find the line of each item               place.go
//	check the items, and note what is left   record.go and entry.go
//	learn which lines are headings           headings.go
//	hand over what is settled                here, and omitted.go for what the model never gave
//
// A round starts only when the last has ended, and replies are taken in the order of
// their requests. So the same replies always lead to the same requests, and a journal
// has the answers to them. A line is known by its index in doc.Lines.
type reading struct {
	config
	items   *itemType
	doc     *layout.Document
	start   []int // the lines of the first message
	lines   []lineState
	deliver func(value any, line int) error

	census census
	limits limits
	// Lines before settled are handed over, and those from planned on were never asked for.
	// reviewed is what planned was when the last round ended.
	settled, reviewed, planned int
	// settledTrail has the headings at the first line that is not settled.
	settledTrail headingTrail
	// lackedHeading counts the lines whose items were thrown away for lack of a heading.
	lackedHeading int
	// halves are parts of requests that failed, for the next round.
	halves   [][]int
	requests int
	// failures counts the requests that have failed since one was answered.
	failures int
	// probes counts the places where samples were asked for, and lastProbe is the latest such line.
	probes, lastProbe int
	// firstEmptyRowsEnd is the line after the first rows that stand for an empty reply, or 0.
	firstEmptyRowsEnd int
	// undelivered is the gap from an item that could not be handed over to the end, or nil.
	undelivered *Gap
}

// A lineState is what is known of one line.
type lineState struct {
	// entries are the items that start here, and request is the number of the one that gave them.
	entries []*entry
	request int
	// given has those of its words that any item had, once replies have differed on its items.
	given layout.Words
	// headings are those that apply here, as far as the replies show, and gives those that it is itself.
	headings, gives []heading
	// grownBy is the number of the last request that gave it more items.
	grownBy int
	// err is set once the line is given up.
	err error
	// doubt becomes err if the line ends with no item, and so does the line at otherwise.
	doubt     error
	otherwise int
	// doubtedItem is the JSON of an item that had this line's number, and was moved into the context.
	doubtedItem string

	// asks counts the requests that have read it.
	asks uint16
	// passes counts the replies that have dealt with the line, rejections those whose
	// item was not accepted, and rereads the times that its items were thrown away.
	passes, rejections, rereads uint8
	// omissions counts the replies in a row that gave it fewer items than it has.
	omissions uint8
	// failures counts the requests for it alone that failed, and overruns those that
	// may not have shown the end of its last item.
	failures, overruns uint8
	// reach is how many bytes below it are shown after an overrun.
	reach int32
	// hadLastWord says that its latest reply dealt with nothing but lines like it: those with
	// no item, or with a rejected one. A model errs more in a reply that has other work to do.
	hadLastWord bool
	// hasUnusedNumber says that it has items, and a number that none of them has.
	hasUnusedNumber bool
	// isUnclaimed says that it was settled with no item, or too few, though it looks like a row.
	isUnclaimed bool
	// unread says that the line must be asked for, whatever it looks like.
	unread bool
	// queued says that it is in one of the reading's halves.
	queued bool
	// probed says that it was chosen to be asked for again, as a sample of its shape.
	probed bool
	// sampled says that it was chosen to be asked for again, as a crowded line or a part of a long stretch with no item.
	sampled bool
	// standsForEmptyReply says that it is among the first rows of a piece whose reply had no item.
	standsForEmptyReply bool
	// joined says that it was read again together with a line that seemed to have the same item.
	joined bool
	// recovered says that it has items that an earlier reply left out.
	recovered bool
	// endedList says that the latest reply that gave it items had none after them.
	endedList bool
	// inEmptyReply says that the first reply for it had no item at all.
	inEmptyReply bool
	// continues says that the item above has most of its words, and nearItem that one starts a few lines above.
	continues, nearItem bool
}

// rejection returns why an item of the line was not accepted, or nil.
func (s *lineState) rejection() error {
	for _, e := range s.entries {
		if e.rejection != nil {
			return e.rejection
		}
	}
	return nil
}

// words returns the words of all items of the line.
func (s *lineState) words() layout.Words {
	if len(s.entries) == 1 {
		return s.entries[0].words()
	}
	var all []layout.Words
	for _, e := range s.entries {
		all = append(all, e.words())
	}
	return slices.Concat(all...).Union(nil)
}

func newReading(c config, items *itemType, document string, deliver func(value any, line int) error) *reading {
	doc := layout.New(document)
	return &reading{
		config: c, items: items, doc: doc, start: doc.Start(), lines: make([]lineState, len(doc.Lines)), deliver: deliver,
		census: newCensus(), limits: newLimits(c.maxPieceBytes, items.contract),
	}
}

// run reads the document, and returns what that cost and what stopped it early.
func (r *reading) run(ctx context.Context, m chat.Model, task string) (chat.Usage, error) {
	out, err := newOutput(task, r.items.contract)
	if err != nil {
		return chat.Usage{}, err
	}
	itemCtx := cite.WithSource(ctx, r.doc.Text)
	var round []*request
	var stopped error
	inputs := func(yield func(batch.Input) bool) {
		// A line is settled two rounds after it was first asked for, at the earliest.
		// What those rounds show of the model may call for another look at it.
		mature, lastPlanned := 0, 0
		inTurn := false
		for size := minRoundSize; stopped == nil; {
			open := r.review()
			if stopped = r.settle(min(mature, r.firstUnsettled(open))); stopped != nil {
				return
			}
			if r.failures == 0 { // a round that failed shows nothing of the model
				mature, lastPlanned = lastPlanned, r.planned
			}
			if round = r.plan(open, size); len(round) == 0 {
				return
			}
			for _, req := range round {
				if !yield(batch.Input{ID: r.describe(req), Messages: r.messages(req)}) {
					return
				}
			}
			if !yield(batch.Wait()) || !allEnded(round) {
				return
			}
			stopped, round = r.record(itemCtx, round), nil
			if size = min(4*size, maxRoundSize); r.failures > 0 {
				size = minRoundSize
			}
			// Where only a reply can tell the headings, a piece that is sent early is read twice.
			const linesPerLack = 20
			if inTurn = inTurn || r.lackedHeading*linesPerLack > r.census.claimed; inTurn {
				size = 1
			}
		}
	}
	summary, err := batch.Run(ctx, m, out, inputs, func(o batch.Outcome[answer]) error {
		req := round[o.Index-round[0].number]
		req.ended, req.answer, req.err, req.unfinished = true, o.Result.Value, o.Err, o.Unfinished
		return nil
	}, r.batchOptions...)

	// The batch may have ended within a round, some of whose replies are paid for.
	stopped = cmp.Or(stopped, err)
	if recordErr := r.record(itemCtx, round); stopped == nil {
		stopped = recordErr
	}
	if stopped != nil {
		r.abandon(stopped)
	}
	if err := r.settle(len(r.lines)); stopped == nil {
		stopped = err
	}
	return summary.Usage, stopped
}

func allEnded(round []*request) bool {
	for _, req := range round {
		if !req.ended {
			return false
		}
	}
	return true
}

// abandon gives up every line that is still open.
func (r *reading) abandon(cause error) {
	for _, i := range r.review() {
		r.lines[i].err = cause
	}
	for i := r.settled; i < len(r.lines); i++ {
		if s := &r.lines[i]; s.err == nil && !r.doc.Lines[i].Blank && (s.queued || i >= r.planned) {
			s.err = cause
		}
	}
}

// firstUnsettled returns the first line that the next round may change.
func (r *reading) firstUnsettled(open []int) int {
	first := r.planned
	if len(open) > 0 {
		first = open[0]
	}
	for _, half := range r.halves {
		first = min(first, half[0])
	}
	for range twinDistance {
		if above := r.doc.Next(first, -1); above >= 0 {
			first = above
		}
	}
	return first
}

// settle hands over the items of the lines before end, and decides which of those lines
// are given up. If an item cannot be handed over, no later line is settled.
func (r *reading) settle(end int) error {
	for ; r.settled < end && r.undelivered == nil; r.settled++ {
		i := r.settled
		s, number := &r.lines[i], r.doc.Lines[i].Number
		r.follow(&r.settledTrail, i)
		for n, e := range s.entries {
			mayLackItsEnd := s.unread && s.overruns > 0 && n == len(s.entries)-1
			if e.rejection != nil || mayLackItsEnd || errors.Is(s.err, errDoubled) {
				continue
			}
			if err := r.deliver(e.value, number); err != nil {
				r.undelivered = &Gap{First: number, Last: r.doc.Lines[len(r.lines)-1].Number, Err: err}
				return err
			}
		}
		if s.err == nil && r.isStillInDoubt(i) {
			s.err = s.doubt
		}
		if s.err == nil {
			s.err = r.whyItemsAreMissing(i)
		}
		s.isUnclaimed = (r.hasNoItem(i) && r.isUnclaimedRow(i) && !r.isHeading(i)) || r.mayHaveTooFew(i)
		for _, e := range s.entries {
			e.value, e.content = nil, nil
		}
	}
	return nil
}

// isStillInDoubt reports whether an item was given near line i, and no line where it may start has one.
func (r *reading) isStillInDoubt(i int) bool {
	if r.lines[i].doubt == nil || r.isHeading(i) {
		return false
	}
	// Its words may have moved an item of several lines down, though it starts above.
	if r.hasItem(r.doc.Next(i, -1), r.lines[i].doubtedItem) {
		return false
	}
	starts := []int{i, r.lines[i].otherwise}
	if r.doc.Lines[i].Blank {
		starts = append(starts, r.doc.Next(i, -1), r.doc.Next(i, 1))
	}
	return !slices.ContainsFunc(starts, r.hasItems)
}

// hasItems reports whether line i, which may be noLine, has items.
func (r *reading) hasItems(i int) bool { return i != noLine && len(r.lines[i].entries) > 0 }

// hasItem reports whether line i, which may be noLine, has the item with that JSON.
func (r *reading) hasItem(i int, json string) bool {
	return i != noLine && slices.ContainsFunc(r.lines[i].entries, func(e *entry) bool { return e.json == json })
}

// missing returns the gaps and the numbers of the unclaimed lines, once the reading has
// ended. Neighbours that share a cause share a gap.
func (r *reading) missing() (gaps []Gap, unclaimed []int) {
	r.markOmittedRows()
	for i := range r.settled {
		number, err := r.doc.Lines[i].Number, r.lines[i].err
		if err == nil {
			// With no item to compare them to, all rows of the document are unclaimed.
			if r.lines[i].isUnclaimed || (r.census.claimed == 0 && r.doc.IsRow(i)) {
				unclaimed = append(unclaimed, number)
			}
		} else if above := r.doc.Next(i, -1); above >= 0 && r.lines[above].err != nil && r.lines[above].err.Error() == err.Error() {
			gaps[len(gaps)-1].Last = number
		} else {
			gaps = append(gaps, Gap{First: number, Last: number, Err: err})
		}
	}
	if r.undelivered != nil {
		gaps = append(gaps, *r.undelivered)
	}
	return gaps, slices.Compact(unclaimed)
}

// finalError returns the error of a reading with those gaps. stopped is what ended it early, or nil.
func finalError(gaps []Gap, stopped error) error {
	if len(gaps) == 0 {
		return stopped
	}
	first := gaps[0]
	err := fmt.Errorf("%w: it has %s, the first at %s: %w", ErrIncomplete, report.Plural(len(gaps), "gap"), lineRange(first.First, first.Last), first.Err)
	if stopped != nil && !errors.Is(err, stopped) {
		return errors.Join(err, stopped)
	}
	return err
}

func lineRange(first, last int) string {
	if first == last {
		return fmt.Sprintf("line %d", first)
	}
	return fmt.Sprintf("lines %d to %d", first, last)
}
