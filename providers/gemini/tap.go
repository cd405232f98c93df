package gemini

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"google.golang.org/genai"

	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/text/secret"
)

// A tap records the HTTP responses of one call while the SDK reads them, so that the
// adapter can read the original JSON. The SDK's own result will not do: it decodes
// through maps, which rounds big integers and sorts the keys of arguments, and it
// drops the headers of an error.
type tap struct {
	reply   *adapter.Reply
	framing adapter.Framing
	last    *http.Response
	bodies  []*bytes.Buffer // of the responses that succeeded
	// noResume refuses a further request. After a dropped stream the SDK resumes
	// from the last continuation token, even if it has given out what followed that.
	noResume bool
}

var errWouldRepeat = fmt.Errorf("%w, and to resume it would repeat a part", adapter.ErrEndedEarly)

type tapKey struct{}

// withTap returns a new tap, and a context that carries it to [tapTransport]. It also
// sets the size limit of reply.
func (m *Model) withTap(ctx context.Context, reply *adapter.Reply, framing adapter.Framing) (context.Context, *tap) {
	reply.SetLimit(m.maxResponseBytes, limitOption)
	t := &tap{reply: reply, framing: framing}
	return context.WithValue(ctx, tapKey{}, t), t
}

// nextEvent returns the data of the event that the SDK has just decoded.
func (t *tap) nextEvent() (adapter.JSON, error) {
	if len(t.bodies) == 0 {
		return adapter.JSON{}, errors.New("the response bypassed the client's transport")
	}
	body := t.bodies[len(t.bodies)-1]
	if _, err := body.ReadBytes(':'); err != nil { // skips "data:"
		return adapter.JSON{}, err
	}
	var data json.RawMessage
	decoder := json.NewDecoder(bytes.NewReader(body.Bytes()))
	if err := decoder.Decode(&data); err != nil {
		return adapter.JSON{}, err
	}
	body.Next(int(decoder.InputOffset()))
	return adapter.Parse(string(data))
}

// A tapTransport copies each response to the tap in its request's context, if there
// is one.
type tapTransport struct {
	next http.RoundTripper
}

func (tt tapTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	next := cmp.Or(tt.next, http.DefaultTransport)
	t, ok := req.Context().Value(tapKey{}).(*tap)
	if !ok {
		return next.RoundTrip(req)
	}
	if t.noResume {
		return nil, errors.Join(errWouldRepeat, req.Body.Close())
	}
	if n := len(t.bodies); n > 0 { // the SDK has the model continue
		t.reply.Keep(adapter.BlockOverhead + t.bodies[n-1].Len())
	}
	resp, err := next.RoundTrip(req)
	t.reply.Watch(req, resp, t.framing)
	if resp != nil && resp.Request != nil { // on Vertex AI, next has added the token
		secret.RememberRequest(resp.Request.Header, resp.Request.URL)
	}
	t.last = resp
	if err == nil && resp != nil && resp.Body != nil && resp.StatusCode < 300 {
		body := new(bytes.Buffer)
		t.bodies = append(t.bodies, body)
		resp.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(resp.Body, body), resp.Body}
	}
	return resp, err
}

// newTappedClient returns a copy of client that sends its requests through a
// [tapTransport], and does not retry. The copy shares the original's transport, so
// making it does not look up credentials again.
func newTappedClient(client *genai.Client) (*genai.Client, error) {
	if client == nil || client.ClientConfig().HTTPClient == nil {
		return nil, errors.New("the client must come from genai.NewClient")
	}
	config := client.ClientConfig()
	secret.Remember(config.APIKey)
	config.HTTPClient = new(*config.HTTPClient)
	config.HTTPClient.Transport = tapTransport{config.HTTPClient.Transport}
	config.HTTPOptions.RetryOptions = nil
	// The SDK may have filled these in from the environment, but refuses the same
	// combinations from a caller.
	if config.APIKey != "" {
		config.Credentials = nil
	}
	if config.Backend == genai.BackendGeminiAPI {
		config.Project, config.Location = "", ""
	}
	own, err := genai.NewClient(context.Background(), &config)
	if err != nil {
		return nil, errors.New("the SDK refuses a copy of the client's config") // its own text holds the key
	}
	return own, nil
}
