package secret

import (
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/structout/structout/internal/text/lazyregexp"
)

// A value is a credential that is known by its text.
type value struct {
	text     string
	variable string // the environment variable that holds it, if any
}

// maxRemembered bounds the keys of a process that serves many tenants, or whose
// tokens expire. A key that is still in use comes back with its next request.
const maxRemembered = 256

// remembered belongs to the process, so that a key is known to every writer,
// whatever wraps the model that sent it.
var remembered struct {
	sync.Mutex
	values []value // oldest first
}

// Remember notes the keys of a client, for every later [New] and [Error]. It
// ignores placeholders such as "ollama".
func Remember(keys ...string) {
	remembered.Lock()
	defer remembered.Unlock()
	for _, key := range keys {
		v := value{text: strings.TrimSpace(key)}
		if !canBeCredential(v.text) {
			continue
		}
		others := slices.DeleteFunc(remembered.values, func(old value) bool { return old == v })
		remembered.values = append(others[max(0, len(others)-maxRemembered+1):], v)
	}
}

// RememberRequest calls [Remember] with the credentials in the header and the
// URL of an HTTP request. Either may be nil.
func RememberRequest(header map[string][]string, u *url.URL) {
	rememberNamed(header)
	if u == nil {
		return
	}
	rememberNamed(u.Query())
	if password, ok := u.User.Password(); ok {
		Remember(password)
	} else {
		Remember(u.User.Username())
	}
}

func rememberNamed(fields map[string][]string) {
	for name, texts := range fields {
		for _, text := range texts {
			switch {
			case strings.HasSuffix(strings.ToLower(name), "authorization"):
				rememberAuthorization(text)
			case isSecret(name, text):
				Remember(strings.TrimPrefix(text, "Bearer "))
			}
		}
	}
}

// rememberAuthorization remembers the token of an Authorization header, and the password
// inside a Basic one. It ignores a list of parameters, such as AWS's signature, which is new
// for each request.
func rememberAuthorization(text string) {
	words := strings.Fields(text)
	if len(words) == 0 || len(words) > 2 {
		return
	}
	token := words[len(words)-1]
	Remember(token)
	if pair, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(words[0], "Basic") {
		_, password, _ := strings.Cut(string(pair), ":")
		Remember(password)
	}
}

func rememberedValues() []value {
	remembered.Lock()
	defer remembered.Unlock()
	return slices.Clone(remembered.values)
}

// lastEnvironment saves looking at each variable again while none has changed.
var lastEnvironment atomic.Pointer[environment]

type environment struct {
	entries []string
	values  []value
}

// environmentValues returns the credentials in the environment.
func environmentValues() []value {
	now := &environment{entries: os.Environ()}
	if last := lastEnvironment.Load(); last != nil && slices.Equal(last.entries, now.entries) {
		return last.values
	}
	for _, entry := range now.entries {
		name, text, _ := strings.Cut(entry, "=")
		if text = strings.TrimSpace(text); canBeCredential(text) && isSecret(name, text) && !isFilePath(text) {
			now.values = append(now.values, value{text, name})
		}
	}
	lastEnvironment.Store(now)
	return now.values
}

// canBeCredential reports whether text is too long to be a common word or number.
func canBeCredential(text string) bool {
	const minLen, minMixedLen = 12, 8
	mixed := strings.ContainsFunc(text, unicode.IsLetter) && strings.ContainsFunc(text, unicode.IsDigit)
	return len(text) >= minLen || (len(text) >= minMixedLen && mixed)
}

// isFilePath reports whether text names the file that holds a key. A key may start with a slash too.
func isFilePath(text string) bool {
	if !filepath.IsAbs(text) {
		return false
	}
	_, err := os.Stat(text)
	return err == nil || isWords(text)
}

// The words in the names of variables, headers and parameters.
var (
	secretWords = []string{"key", "token", "secret", "password", "passwd", "passphrase", "pass", "credential", "credentials", "pat"}
	// secretEndings end a word such as PGPASSWORD.
	secretEndings = []string{"apikey", "accesskey", "secretkey", "token", "secret", "password"}
	// settingWords end the name of a setting about a secret, as in TOKEN_FILE.
	settingWords = []string{
		"file", "path", "dir", "url", "uri", "endpoint", "host", "name", "id", "arn", "type", "header", "prefix", "env", "var",
		"helper", "command", "cmd", "region", "provider", "source", "store", "limit", "count", "budget", "ttl", "expiry", "expiration",
	}
	// dataWords come before a key or a token that is data, as in SORT_KEY.
	dataWords = []string{
		"sort", "partition", "primary", "foreign", "cache", "hash", "range", "routing", "object", "s3", "project", "issue",
		"lookup", "row", "group", "index", "page", "next", "stop", "eos", "bos", "pad",
	}
	// publicWords come before one that is never secret, however it looks.
	publicWords = []string{"public", "idempotency"}
)

// IsCredential reports whether text, the value of a field with that name, is or holds a credential.
func IsCredential(name, text string) bool {
	return isSecret(wordStart().ReplaceAllString(name, "_$0"), text) || New().Text(text) != text
}

// wordStart matches the start of a word in camel case.
var wordStart = lazyregexp.New(`\p{Lu}\p{Ll}`)

// isSecret reports whether a variable, header or parameter holds a credential.
func isSecret(name, text string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), isSeparator)
	i := slices.IndexFunc(words, isSecretWord)
	switch {
	case i < 0, slices.Contains(settingWords, words[len(words)-1]):
		return false
	case i == 0:
		return true
	}
	qualifier := words[i-1]
	isData := slices.Contains(dataWords, qualifier) && isWords(text)
	return !isData && !slices.Contains(publicWords, qualifier)
}

func isSecretWord(word string) bool {
	return slices.Contains(secretWords, word) ||
		slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
