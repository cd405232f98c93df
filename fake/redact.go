package fake

import (
	"cmp"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/syntax"
)

const redacted = "REDACTED"

// In each of these, what follows the first group is a credential, up to the second.
var (
	// credentials are sure enough to be cut from prompts and replies.
	credentials = []*regexp.Regexp{
		regexp.MustCompile(`(\b|\\[nrt])(?:sk-[\w*-]{20,}|AIza[\w-]{30,}|(?:gsk|hf|ghp|gho)_\w{30,}|xai-\w{30,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b|ya29\.[\w.-]{20,})`),
		regexp.MustCompile(`(?i)(\bBearer )[\w.~+/=-]{20,}`),
		regexp.MustCompile(`(://)[^\s/:@"\\]*:[^\s/@"\\]+(@)`),
		regexp.MustCompile(`(?i)((?:[?&]|\\u0026)(?:[\w-]*[_-])?(?:key|apikey|token|secret|password|signature|sig|credential)=)[^\s&#"'\\<>)]+`),
	}
	// suspects are cut from the text of errors too, where a needless cut costs little.
	suspects = []*regexp.Regexp{
		regexp.MustCompile(`(://[^\s?"']+\?)[^\s"']+`),
		regexp.MustCompile(`(://)[^\s/@"]+(@)`),
		regexp.MustCompile(`(?i)(\b(?:Bearer|Basic) )[\w.~+/=-]{8,}`),
		regexp.MustCompile(`(?i)((?:key|\btoken|_token|secret|password|authorization|cookie)(?: provided)?["']? ?[:=] ?["'\[]*)[^\s"',\]}]{6,}`),
		regexp.MustCompile(`()[A-Za-z0-9]{32,}`),
	}
	secretName = regexp.MustCompile(`(?i)(?:KEY|TOKEN|SECRET|PASSWORD)$`)
)

// A redactor cuts credentials out of what goes into a recording. It holds the
// secrets of the environment, since not every key has a shape to know it by.
type redactor []string

func newRedactor() redactor {
	const shortest = 12 // a shorter value is likely a placeholder, and may be a common word
	var secrets redactor
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); len(value) >= shortest && secretName.MatchString(name) {
			secrets = append(secrets, value)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return secrets
}

func (r redactor) content(text string) string {
	for _, secret := range r {
		text = strings.ReplaceAll(text, secret, redacted)
	}
	return cut(text, credentials)
}

func (r redactor) errorText(text string) string { return cut(r.content(text), suspects) }

func cut(text string, patterns []*regexp.Regexp) string {
	for _, p := range patterns {
		text = p.ReplaceAllString(text, "${1}"+redacted+"${2}")
	}
	return text
}

// message redacts m, which must share no memory.
func (r redactor) message(m *chat.Message) {
	m.Text = r.content(m.Text)
	for i, call := range m.ToolCalls {
		m.ToolCalls[i].Args = r.content(call.Args)
	}
	for i, file := range m.Files {
		m.Files[i].URL = r.content(file.URL)
	}
	for key, state := range m.State {
		m.State[key] = r.document(state)
	}
}

// document returns doc redacted and compact. What is not JSON becomes a string,
// so that the recording can still be written.
func (r redactor) document(doc json.RawMessage) json.RawMessage {
	tree, err := syntax.ParseDocument(doc)
	if err != nil {
		tree = syntax.NewString(string(doc))
	}
	r.strings(tree)
	return json.RawMessage(tree.JSON())
}

func (r redactor) strings(v *syntax.Value) {
	if v.Kind == syntax.String {
		v.Text = r.content(v.Text)
	}
	for _, item := range v.Items {
		r.strings(item)
	}
	for _, m := range v.Members {
		r.strings(m.Value)
	}
}

// stream returns deltas that a file can hold. A credential may lie across
// several, and so may a character: such deltas are joined.
func (r redactor) stream(deltas []chat.Delta) []chat.Delta {
	whole := joinDeltas(deltas, func(string) bool { return true })
	found := false
	for i := range whole {
		text := textIn(&whole[i])
		clean := r.content(*text)
		*text, found = clean, found || clean != *text
	}
	if found {
		return whole
	}
	return joinDeltas(deltas, func(text string) bool { return strings.ToValidUTF8(text, "") != text })
}

// joinDeltas returns a copy in which the text, and the arguments of each call,
// go on in the same delta for as long as more says so.
func joinDeltas(deltas []chat.Delta, more func(soFar string) bool) []chat.Delta {
	var joined []chat.Delta
	last := map[int]int{} // by the index of a call, or -1 for the text
	for _, delta := range deltas {
		delta, part := cloneDelta(delta), -1
		if delta.Call != nil {
			part = delta.Call.Index
		}
		if i, ok := last[part]; ok && more(*textIn(&joined[i])) {
			*textIn(&joined[i]) += *textIn(&delta)
			continue
		}
		last[part], joined = len(joined), append(joined, delta)
	}
	return joined
}

func textIn(delta *chat.Delta) *string {
	if delta.Call != nil {
		return &delta.Call.Args
	}
	return &delta.Text
}

func cloneDelta(delta chat.Delta) chat.Delta {
	if delta.Call != nil {
		delta.Call = new(*delta.Call)
	}
	return delta
}
