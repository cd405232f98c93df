// Package secret removes credentials from texts and errors.
//
// A credential is a key that a client of this process has sent, the value of an
// environment variable with a secret's name, or a token whose shape is
// unmistakable. It is found as it stands and behind the escapes of JSON, URLs
// and HTML. In a text it becomes a mark such as REDACTED-1f0c9a7e44b2, which
// differs for each credential, so different texts stay different.
//
// Start at [Redactor]. known.go collects the credentials that are known by value, token.go
// recognises the others by shape, and escape.go finds both behind escapes. error.go and
// copy.go clean chains of errors, and removed.go and seal.go serve files that are read by
// another process than the one that wrote them.
//
// A variable's value counts from 12 bytes on, or from 8 if it mixes letters and
// digits. ACME_API_KEY and PGPASSWORD have a secret's name; TOKEN_FILE and
// SORT_KEY=created_at do not. The unmistakable tokens are the key shapes of the main
// providers, a bearer token, a JWT, a private key, and a URL's password, api-key or
// signature. An error also loses whatever is labelled as a key, a random user or
// parameter in a URL, and a long token in a message about authentication. There a
// credential becomes the bare word REDACTED.
package secret

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/structout/structout/internal/text/lazyregexp"
)

// Redacted stands for a credential in an error, and starts every mark.
const Redacted = "REDACTED"

var markPattern = lazyregexp.New(Redacted + `-[0-9a-f]{12}`)

// A Redactor knows the credentials that the process had when it was made. It is
// safe for concurrent use.
type Redactor struct {
	needles []string // every spelling of the known values that is searched for
	values  []value
	// renamed maps a credential to the mark to use in place of its own. See [Catalog.Readings].
	renamed map[string]string
}

// New returns a Redactor for the present environment and the keys that were
// remembered so far. It is cheap, so make one for each record that is written:
// a client's key is known only after its first request.
func New() *Redactor {
	r := &Redactor{}
	for _, v := range slices.Concat(environmentValues(), rememberedValues()) {
		r.add(v)
	}
	return r
}

func (r *Redactor) add(v value) {
	r.values = append(r.values, v)
	r.needles = append(r.needles, needlesFor(v.text)...)
}

// Text returns text with a mark in place of each credential. It changes nothing
// else, and leaves its own results unchanged.
func (r *Redactor) Text(text string) string {
	return replace(text, r.find(text, findTokens), func(credential string) string {
		if mark, ok := r.renamed[credential]; ok {
			return mark
		}
		return markOf(credential)
	})
}

// JSON is Text for each key and string of a valid JSON document. The result is
// valid too, and is doc itself if it has no credential.
func (r *Redactor) JSON(doc []byte) []byte {
	if len(r.find(string(doc), findTokens)) == 0 {
		return doc
	}
	return mapStrings(doc, r.Text)
}

// Restore undoes Text, for the credentials that are known or that stand in one
// of the sources, such as the prompt that a reply quotes. Other marks stay.
func (r *Redactor) Restore(text string, sources ...string) string {
	if !HasMark(text) {
		return text
	}
	return restore(text, r.originals(sources))
}

// Reach is how far on each side of a cut [Slice] looks for a credential.
const Reach = 2048

// Slice returns text[start:end], less any part of a credential that a cut would
// leave in it. Whatever shortens a text uses it, since half a credential could
// not be recognised later.
func Slice(text string, start, end int) string {
	if start > 0 {
		start = around(text, start).end
	}
	if end < len(text) {
		end = around(text, end).start
	}
	return text[min(start, end):end]
}

// around returns the span of the credential that a cut at offset would split. If there is
// none, it returns the empty span at offset.
func around(text string, offset int) span {
	from, to := max(offset-Reach, 0), min(offset+Reach, len(text))
	for _, s := range New().find(text[from:to], findTokens) {
		if from+s.start < offset && offset < from+s.end {
			return span{from + s.start, from + s.end}
		}
	}
	return span{offset, offset}
}

// HasMark reports whether a credential was removed from text.
func HasMark(text string) bool { return markPattern().MatchString(text) }

func restore(text string, originals map[string]string) string {
	return markPattern().ReplaceAllStringFunc(text, func(mark string) string { return cmp.Or(originals[mark], mark) })
}

// originals maps marks to credentials, for those that r knows or finds in sources.
func (r *Redactor) originals(sources []string) map[string]string {
	found := map[string]bool{}
	for _, v := range r.values {
		found[v.text] = true
	}
	for _, source := range sources {
		for _, s := range r.find(source, findTokens) {
			found[source[s.start:s.end]] = true
		}
	}
	originals := map[string]string{}
	for credential := range found {
		for _, spelling := range spellings(credential) {
			originals[markOf(spelling)] = spelling
		}
	}
	for credential, mark := range r.renamed {
		originals[mark] = credential
	}
	return originals
}

// markOf returns the mark of a credential as it is spelt in a text.
func markOf(credential string) string {
	// A short credential may be a password, so each guess at it is made costly.
	const minRandomLen, shortRounds = 20, 4096
	sum := sha256.Sum256([]byte("structout credential\x00" + credential))
	if len(credential) < minRandomLen {
		for range shortRounds {
			sum = sha256.Sum256(sum[:])
		}
	}
	return Redacted + "-" + hex.EncodeToString(sum[:6])
}

// A span is the bytes of a text from start up to end.
type span struct{ start, end int }

// find returns the places of the known values and of what byShape finds, in
// order and without overlaps.
func (r *Redactor) find(text string, byShape func(string) []span) []span {
	var found []span
	for view := range viewsOf(text) {
		spans := slices.DeleteFunc(byShape(view.text), func(s span) bool {
			return strings.HasPrefix(view.text[s.start:s.end], Redacted)
		})
		for _, needle := range r.needles {
			spans = appendOccurrences(spans, view.text, needle)
		}
		for _, s := range spans {
			found = append(found, view.inOriginal(s))
		}
	}
	return merge(found)
}

func appendOccurrences(spans []span, text, needle string) []span {
	for end := 0; ; {
		i := strings.Index(text[end:], needle)
		if i < 0 {
			return spans
		}
		end += i + len(needle)
		spans = append(spans, span{end - len(needle), end})
	}
}

// merge sorts spans, and joins those that overlap.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var merged []span
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.start < merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// replace returns text with each of the sorted spans replaced. It calls with once for each
// distinct credential.
func replace(text string, spans []span, with func(credential string) string) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	replacements := map[string]string{}
	end := 0
	for _, s := range spans {
		credential := text[s.start:s.end]
		if _, ok := replacements[credential]; !ok {
			replacements[credential] = with(credential)
		}
		out.WriteString(text[end:s.start])
		out.WriteString(replacements[credential])
		end = s.end
	}
	out.WriteString(text[end:])
	return out.String()
}

var jsonString = lazyregexp.New(`"(?:[^"\\]|\\.)*"`)

// mapStrings applies change to each key and string of doc, and rewrites only those that it changes.
func mapStrings(doc []byte, change func(string) string) []byte {
	return jsonString().ReplaceAllFunc(doc, func(literal []byte) []byte {
		var text string
		if json.Unmarshal(literal, &text) != nil {
			return literal
		}
		if changed := change(text); changed != text {
			return []byte(quote(changed, false))
		}
		return literal
	})
}
