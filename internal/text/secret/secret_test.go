package secret

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/text/errtree"
)

const random = "hush0Kq7hush1Zp9hush2Xw4hush3Vb6"

func forgetKeys(t *testing.T) {
	t.Cleanup(func() { remembered.values = nil })
}

func TestOrdinaryTextStays(t *testing.T) {
	for name, text := range map[string]string{
		"SORT_KEY": "created_at_desc", "TOKEN_FILE": "tokens/current.txt", "SSH_KEY": "/home/ada/.ssh/id_rsa", "POSTGRES_PASSWORD": "postgres",
		"MAX_TOKENS": "100000000000", "KEYBOARD": "international", "STRIPE_PUBLIC_KEY": "pk4f9a8c7b6d5e",
	} {
		t.Setenv(name, text)
	}
	forgetKeys(t)
	RememberRequest(http.Header{"Authorization": {"Bearer ollama"}, "Idempotency-Key": {"7f3a9c2b7d1e4f60"}}, nil)
	for _, text := range []string{
		"https://shop.example/list?sort_key=price&key=PROJ-1&page_token=CiAKGjBpNDd2Nmp2Zml2",
		"https://news.example/sk-hynix-reports-record-hbm3e-profit-2024",
		"https://news.example/sk-hynix-profit-5f3a9c2b7d1e4f60a8b3c9d2e1f0a7b6",
		"sk-admin-panel-redesign-for-2024, risk-" + random,
		"Bearer responsibilities/obligations, Bearer YOUR_ACCESS_TOKEN_GOES_HERE, ?api_key=YOUR_API_KEY",
		"postgres://user:password@db/x postgres://app:${DB_PASSWORD}@db https://example.com:8080?to=ada@example.com",
		"ASIAPACIFICLOGISTICS, commit 5f3a9c2b7d1e4f60a8b3c9d2e1f0a7b65f3a9c2b, 50% & more \\",
		"created_at_desc tokens/current.txt /home/ada/.ssh/id_rsa postgres 100000000000 international pk4f9a8c7b6d5e ollama 7f3a9c2b7d1e4f60",
	} {
		if got := New().Text(text); got != text {
			t.Errorf("%s\nbecame %s", text, got)
		}
	}
	for _, text := range []string{
		`Post "https://x.example/openai/deployments/gpt-5/chat/completions?api-version=2024-10-21&alt=sse": EOF`,
		"401 Unauthorized (Request-ID: req_" + random + "): api key: missing",
		"rows.401.id: 5f3a9c2b7d1e4f60a8b3c9d2e1f0a7b6 is not at ssh://git@code.example",
		"status 403: no access to project 5f3a9c2b-7d1e-4f60-a8b3-c9d2e1f0a7b6",
		"duplicate key: customer_id; no file 5f3a9c2b7d1e4f60a8b3c9d2e1f0a7b6",
		"provider error (status 403): no access to claude-sonnet-4-5-20250929-thinking",
	} {
		if err := errors.New(text); Error(err) != err { //nolint:errorlint // the very same error
			t.Errorf("%s\nbecame %s", text, Error(err))
		}
	}
}

func TestTokensAreRemovedAndRestored(t *testing.T) {
	for _, text := range []string{
		"sk-" + random, "sk-proj-ab_c-" + random, `"a\nsk-ant-api03-` + random + `"`, "AIza" + random, "gsk_" + random, "Bearer " + random + ".",
		"postgres://app:hush22@db/x", "https://x.example/?a=1&api-key=" + random, `https://x.example/?a=1\u0026X-Amz-Signature=` + random,
		"https%3A%2F%2Fx.example%2F%3Faccess_token%3D" + random, "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + random,
		"-----BEGIN PRIVATE KEY-----\n" + random + "\n" + random + "\n-----END PRIVATE KEY-----",
	} {
		r := New()
		got := r.Text(text)
		if strings.Contains(got, "hush") || r.Text(got) != got || r.Restore(got) != got || r.Restore(got, text) != text {
			t.Errorf("%s\nbecame %s, then %s, and was restored as %s", text, got, r.Text(got), r.Restore(got, text))
		}
		if other := strings.Replace(text, "hush", "husk", 1); r.Text(other) == got {
			t.Errorf("%s and %s both became %s", text, other, got)
		}
	}
}

func TestKnownValuesAreFoundBehindEscapes(t *testing.T) {
	escapes := []func(string) string{
		func(text string) string { return quote(text, true) },
		func(text string) string { return strings.ReplaceAll(quote(text, false), "/", `\/`) },
		func(text string) string { return fmt.Sprintf("%+q", text) },
		url.PathEscape,
		html.EscapeString,
	}
	pieces := []string{`"`, `\`, "/", "+", "&", "<", "%41", `\n`, " ", "\u0142", "=", "a", "7"}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		key := "hush-hush"
		for range 5 {
			key += pieces[rng.IntN(len(pieces))]
		}
		key += "hush-hush"
		t.Setenv("AWS_BEARER_TOKEN_BEDROCK", key)
		text := "before " + key + " after"
		for range rng.IntN(3) {
			text = escapes[rng.IntN(len(escapes))](text)
		}
		r := New()
		if got := r.Text(text); strings.Contains(got, "hush") || !strings.Contains(got, "before") || !strings.Contains(got, "after") {
			t.Fatalf("with the key %s, %s became %s", key, text, got)
		}
		doc, _ := json.Marshal(map[string]any{key: []any{1, quote(key, true)}})
		clean := r.JSON(doc)
		var restored map[string][]any
		unsealed, complete := r.Unseal(clean, nil, nil, "")
		if err := json.Unmarshal(unsealed, &restored); err != nil || !complete || strings.Contains(string(clean), "hush") || restored[key][1] != quote(key, true) {
			t.Fatalf("%s became %s, and then %v, %v", doc, clean, restored, err)
		}
	}
}

func TestKeysOfARequestAreRemembered(t *testing.T) {
	forgetKeys(t)
	u, _ := url.Parse("https://x.example/?key=hush-in-the-query")
	RememberRequest(http.Header{
		"Authorization":       {"Bearer hush-as-a-bearer"},
		"Proxy-Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte("ada:hush-for-a-proxy"))},
		"X-Goog-Api-Key":      {"hush-in-a-header"},
	}, u)
	if got := New().Text("hush-in-the-query hush-as-a-bearer hush-for-a-proxy hush-in-a-header"); strings.Contains(got, "hush") {
		t.Error(got)
	}
	for i := range 3 * maxRemembered {
		Remember(fmt.Sprint("tenant-key-no-", i), "hush-as-a-bearer")
	}
	if got := New().Text("hush-as-a-bearer"); len(remembered.values) != maxRemembered || !HasMark(got) {
		t.Errorf("%d keys are kept, and the one in use became %s", len(remembered.values), got)
	}
}

// sdkError is shaped like the errors of OpenAI's and Anthropic's SDKs.
type sdkError struct {
	Message string
	Request *http.Request
	raw     string
}

func (e *sdkError) Error() string   { return fmt.Sprintf("%s: 401 %s", e.Request.URL, e.raw) }
func (e *sdkError) RawJSON() string { return e.raw }
func (e *sdkError) UnmarshalJSON(data []byte) error {
	e.raw = string(data)
	return nil
}

type sealedError struct{ text string }

func (e sealedError) Error() string { return e.text }

func TestNoErrorOfAChainShowsTheKey(t *testing.T) {
	address := "https://x.example/v1?k=" + random
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, address, nil)
	req.Header.Set("X-Key", random)
	sdk := &sdkError{Message: random, Request: req, raw: `{"message":"` + random + `"}`}
	sentinel := errors.New("Incorrect API key provided: " + random)
	original := &chat.ProviderError{Status: 401, Err: fmt.Errorf("host: %w",
		errors.Join(&url.Error{Op: "Post", URL: address, Err: io.EOF}, sdk, sentinel, sealedError{random}))}
	before := original.Error()

	err := Error(original)
	var walk func(error)
	walk = func(err error) {
		if text := fmt.Sprintf("%v %+v %#v", err, err, err); strings.Contains(text, "hush") {
			t.Errorf("the chain has %s", text)
		}
		for _, cause := range errtree.Causes(err) {
			walk(cause)
		}
	}
	walk(err)
	provider, _ := errors.AsType[*chat.ProviderError](err)
	inURL, _ := errors.AsType[*url.Error](err)
	inSDK, _ := errors.AsType[*sdkError](err)
	_, sealed := errors.AsType[sealedError](err)
	if provider == nil || provider.Status != 401 || inURL == nil || inSDK == nil || !sealed || !errors.Is(err, io.EOF) ||
		!errors.Is(err, sentinel) || !errors.Is(err, original) || !errors.Is(err, sdk) {
		t.Fatalf("the chain of %v lost an error", err)
	}
	if text := fmt.Sprint(provider, inURL, inSDK, inSDK.Message, inSDK.Request.Header); strings.Contains(text, "hush") {
		t.Errorf("errors.As gives %s", text)
	}
	if original.Error() != before || req.Header.Get("X-Key") != random {
		t.Errorf("the original became %v", original)
	}
	if again := Error(err); again != err { //nolint:errorlint // the very same error
		t.Errorf("a clean error became %v", again)
	}
}

func BenchmarkText(b *testing.B) {
	text := strings.Repeat(`{"url":"https://shop.example/list?sort_key=price&page=2","note":"two lines\nof text, at 5% off"}`, 1000)
	r := New()
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		r.Text(text)
	}
}

func TestASliceHoldsAllOfACredentialOrNothing(t *testing.T) {
	const key = "sk-" + random
	text := "(((" + key + ")))"
	for start := range len(text) {
		for end := start; end <= len(text); end++ {
			want := text[start:end]
			if !strings.Contains(want, key) {
				want = strings.Repeat("(", strings.Count(want, "(")) + strings.Repeat(")", strings.Count(want, ")"))
			}
			if got := Slice(text, start, end); got != want {
				t.Fatalf("%d:%d gave %q, want %q", start, end, got, want)
			}
		}
	}
}
