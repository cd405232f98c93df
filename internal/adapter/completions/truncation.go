package completions

import (
	"context"
	"fmt"
	"hash/maphash"
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/adapter/hosts"
	"github.com/structout/structout/internal/text/prose"
)

// A TruncationCheck notices that Ollama has cut a prompt to fit its context, which
// under /v1 it does silently: it drops the oldest messages, and then the
// start of the last one. The only trace is the count of input tokens.
//
// A count is suspect if it is the size of a context, if the prompt's words need
// more tokens, or if it has not grown with the conversation. A correct count can
// be any one of these, so the check then asks again with a longer first message. If
// the count does not rise, the server is not reading that message.
//
// A gateway or a framework may hide that the server is Ollama. So the check also
// covers a host that is not known, where fewer counts are suspect.
//
// The zero value is ready for use. It is safe for concurrent use.
type TruncationCheck struct {
	// undercounts is set once a count that was too low has proved harmless, as from a
	// gateway that leaves out cached tokens.
	undercounts atomic.Bool

	mu sync.Mutex
	// The counts of earlier prompts, by their hash. When recent is full, it takes
	// the place of older.
	recent, older map[uint64]promptCount
}

// promptCount is what the server reported for one prompt.
type promptCount struct {
	input int
	// The size of the reply, if all that was generated is in its text.
	replyTokens, replyBytes int
}

const (
	maxRecentCounts = 4096
	// minCheckedTokens is far below the smallest context in use. A count is not
	// compared with less, where a template's own tokens would decide.
	minCheckedTokens = 256
	// minTokensOfUnknownHost is the same where the server may not be Ollama.
	minTokensOfUnknownHost = 1024
	// maxBytesPerToken is twice what prose has. Only text that repeats has more.
	maxBytesPerToken = 8
)

// Around returns exchange with the check added. probe must make the same exchange
// without streaming.
func (c *TruncationCheck) Around(target hosts.Target, exchange, probe adapter.Exchange) adapter.Exchange {
	return func(ctx context.Context, req *chat.Request, reply *adapter.Reply) error {
		if err := exchange(ctx, req, reply); err != nil {
			return err
		}
		input, traits := reply.Usage.InputTokens, target.Traits()
		isOllama := reply.FromOllama || traits.Has(hosts.CutsPrompts)
		mayBeOllama := traits.Has(hosts.MayCutPrompts) && !reply.HasFingerprint
		if input == 0 || (!isOllama && !mayBeOllama) {
			return nil
		}
		hashes := prefixHashes(req)
		tooFew, fillsContext := c.signsOfCut(req, hashes, input, isOllama)
		if fillsContext && (tooFew || shownBytes(req) > input*maxBytesPerToken) {
			return cutError(input)
		}
		if tooFew || fillsContext {
			longer, err := adapter.Complete(ctx, withLongerStart(req), probe)
			if err != nil && !tooFew {
				return fmt.Errorf("checking whether the server cut the prompt: %w", err)
			}
			if err != nil || longer.Usage.InputTokens <= input {
				return cutError(input)
			}
			reply.Usage = reply.Usage.Add(longer.Usage)
			c.undercounts.CompareAndSwap(false, tooFew)
		}
		count := promptCount{input: input}
		if text := reply.Text(); reply.Usage.OutputTokens <= len(text) && reply.Usage.ReasoningTokens == 0 {
			count.replyTokens, count.replyBytes = reply.Usage.OutputTokens, len(text)
		}
		c.remember(hashes[len(req.Messages)], count)
		return nil
	}
}

func cutError(input int) error {
	return &chat.ProviderError{Err: fmt.Errorf("%w: the server cut it to %d tokens to fit its context; "+
		"on Ollama, raise OLLAMA_CONTEXT_LENGTH, or use providers/ollama with WithContextSize", chat.ErrContextLength, input)}
}

// signsOfCut looks for the two signs of truncation in input, the reported count of
// prompt tokens. tooFew means that req needs more tokens. fillsContext means that the
// count is a usual context size, and that req is long enough to fill it.
func (c *TruncationCheck) signsOfCut(req *chat.Request, hashes []uint64, input int, isOllama bool) (tooFew, fillsContext bool) {
	byWords := minTokens(req.Instructions)
	for _, m := range req.Messages {
		byWords += minMessageTokens(m)
	}
	before, added := c.tokensByHistory(req, hashes)
	if isOllama {
		needed := max(byWords, before+added)
		return input < needed && needed >= minCheckedTokens, isContextSize(input) && canReach(req, input)
	}
	hasFallen := input < before && before >= minTokensOfUnknownHost && canReach(req, before)
	belowWords := input < byWords && input >= minTokensOfUnknownHost
	return (hasFallen || belowWords) && !c.undercounts.Load(), isDefaultContextSize(input) && canReach(req, input)
}

// contextUnit divides the usual sizes of a context.
const contextUnit = 1024

// isContextSize reports whether Ollama may have cut a prompt to n tokens, in a
// context of a size that people choose.
func isContextSize(n int) bool {
	const smallUnit, roundUnit, minRound = 512, 1000, 4000
	return n%smallUnit == 0 || (n%roundUnit == 0 && n >= minRound) || isHalfContext(n)
}

// isDefaultContextSize is [isContextSize] for Ollama's defaults, which are powers of two.
func isDefaultContextSize(n int) bool {
	isWholeContext := n%contextUnit == 0 && n > contextUnit
	return (isWholeContext || isHalfContext(n)) && bits.OnesCount(uint(n/contextUnit)) == 1
}

// isHalfContext reports whether n is what later versions cut a prompt to: half of
// the context and of the few tokens that they always keep.
func isHalfContext(n int) bool {
	rest := n % contextUnit
	return (rest == 2 || rest == 3) && n > contextUnit
}

// canReach reports whether req is long enough to have n tokens, given that a token is
// at least one byte.
func canReach(req *chat.Request, n int) bool {
	const templateTokens = 32 // for each message
	size := minCheckedTokens + len(req.Instructions) + toolBytes(req)
	for _, m := range req.Messages {
		if len(m.Files) > 0 {
			return true
		}
		size += templateTokens + len(m.Text) + reasoningBytes(m)
		for _, call := range m.ToolCalls {
			size += templateTokens + len(call.Args)
		}
	}
	return size >= n
}

// probePadding is some tokens long for any tokenizer.
const probePadding = "0 1 2 3 4 5 6 7 8 9 a b c d e f g h i j k l m n o p q r s t u v\n"

// withLongerStart returns a request for one token, in which the first message
// that the server may drop is longer than in req.
func withLongerStart(req *chat.Request) *chat.Request {
	padded := *req
	padded.MaxTokens, padded.Messages = 1, slices.Clone(req.Messages)
	if i := slices.IndexFunc(req.Messages, func(m chat.Message) bool { return m.Role != chat.RoleSystem }); i >= 0 {
		padded.Messages[i].Text = probePadding + req.Messages[i].Text
	} else {
		padded.Instructions = probePadding + req.Instructions
	}
	return &padded
}

// tokensByHistory returns lower bounds on the tokens in the longest prefix of req that
// was sent before, and in the messages added since. Both are 0 if no prefix was sent.
func (c *TruncationCheck) tokensByHistory(req *chat.Request, hashes []uint64) (before, added int) {
	n, earlier, ok := c.longestKnown(hashes[:len(req.Messages)])
	if !ok || earlier.input < minCheckedTokens {
		return 0, 0
	}
	const generationPromptTokens = 16
	before = earlier.input - generationPromptTokens
	// A template may leave out the reasoning of earlier turns, and may show the
	// tools only beside a last message of the user's.
	for _, m := range req.Messages[:n] {
		before -= reasoningBytes(m)
	}
	if req.Messages[len(req.Messages)-1].Role != chat.RoleUser {
		before -= toolBytes(req)
	}
	for i, m := range req.Messages[n:] {
		tokens := minMessageTokens(m)
		isEarlierReply := i == 0 && m.Role == chat.RoleAssistant && len(m.Text) == earlier.replyBytes
		if isEarlierReply && len(m.ToolCalls) == 0 && reasoningBytes(m) == 0 {
			tokens = max(tokens, withMargin(earlier.replyTokens))
		}
		added += tokens
	}
	return before, added
}

func toolBytes(req *chat.Request) (n int) {
	const templateBytes = 128 // for each tool
	for _, tool := range req.Tools {
		n += templateBytes + len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	return n
}

func shownBytes(req *chat.Request) int {
	n := len(req.Instructions)
	for _, m := range req.Messages {
		n += len(shownText(m))
	}
	return n
}

// shownText returns the text of m that a template is sure to show.
func shownText(m chat.Message) string {
	switch {
	case m.Role != chat.RoleAssistant:
		return m.Text
	case len(m.ToolCalls) > 0:
		return ""
	}
	return prose.AfterReasoning(m.Text)
}

// reasoningBytes returns the size of what a template may leave out of m.
func reasoningBytes(m chat.Message) int {
	n := len(m.Text) - len(shownText(m))
	for _, state := range m.State {
		n += len(state)
	}
	return n
}

func minMessageTokens(m chat.Message) int {
	n := minTokens(shownText(m))
	for _, call := range m.ToolCalls {
		n += minTokens(call.Args)
	}
	return n
}

// minTokens returns a low estimate of the tokens in text. Tokenizers cut text
// between words, so it counts one for each word or number, and more for a long
// one. Spaces, punctuation and what only repeats count for nothing.
func minTokens(text string) int {
	const bytesPerToken = 16
	var n int
	var previous string
	for word := range strings.FieldsFuncSeq(text, isBetweenWords) {
		if word == previous {
			continue
		}
		previous = word
		size, last := 0, rune(0)
		for _, r := range word {
			if r != last {
				size, last = size+utf8.RuneLen(r), r
			}
		}
		n += 1 + size/bytesPerToken
	}
	return withMargin(n)
}

func isBetweenWords(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }

// withMargin lowers an estimate by a tenth, to allow for differences between
// tokenizers.
func withMargin(tokens int) int { return tokens - tokens/10 }

var hashSeed = maphash.MakeSeed()

// prefixHashes returns, at each n, a hash of req's prompt up to its first n messages.
func prefixHashes(req *chat.Request) []uint64 {
	var h maphash.Hash
	h.SetSeed(hashSeed)
	add := func(fields ...string) {
		for _, field := range fields {
			maphash.WriteComparable(&h, len(field))
			_, _ = h.WriteString(field) // it never fails
		}
	}
	add(req.Instructions, string(req.ToolChoice))
	for _, tool := range req.Tools {
		add(tool.Name, tool.Description, string(tool.Schema))
	}
	hashes := []uint64{h.Sum64()}
	for _, m := range req.Messages {
		add(string(m.Role), m.Text)
		maphash.WriteComparable(&h, reasoningBytes(m))
		for _, file := range m.Files {
			add(file.URL)
			maphash.WriteComparable(&h, maphash.Bytes(hashSeed, file.Data))
		}
		for _, call := range m.ToolCalls {
			add(call.Name, call.Args)
		}
		hashes = append(hashes, h.Sum64())
	}
	return hashes
}

// longestKnown returns the last index of hashes that has a count.
func (c *TruncationCheck) longestKnown(hashes []uint64) (int, promptCount, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for n, hash := range slices.Backward(hashes) {
		for _, counts := range []map[uint64]promptCount{c.recent, c.older} {
			if count, ok := counts[hash]; ok {
				return n, count, true
			}
		}
	}
	return 0, promptCount{}, false
}

func (c *TruncationCheck) remember(hash uint64, count promptCount) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.recent == nil || len(c.recent) >= maxRecentCounts {
		c.recent, c.older = map[uint64]promptCount{}, c.recent
	}
	c.recent[hash] = count
}

// ollamaResponseID matches the ids that Ollama makes on the Responses API, where
// it has no fingerprint: a random number below a million.
var ollamaResponseID = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^resp_[1-9]\d{3,5}$`)
})

// IsFromOllama reports whether a body or a chunk of either API is Ollama's.
func IsFromOllama(body adapter.JSON) bool {
	id := body.Get("id").Text()
	hasOllamaID := strings.HasPrefix(id, "resp_") && ollamaResponseID().MatchString(id)
	return hasOllamaID || body.Get("system_fingerprint").Text() == "fp_ollama"
}
