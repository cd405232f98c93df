package openaiwire

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"iter"
	"net/http"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/adapter/completions"
)

// limitOption is the way past the limit of the functions that take no options.
const limitOption = "openaiwire.NewModel with WithMaxResponseBytes"

// Profile returns what a model offers on its host. Pass it to an output's
// Prepare, or to [chat.WithProfile].
func Profile(model string, opts ...Option) chat.Profile {
	return configure(model, opts).target.Traits().Profile(false)
}

// EncodeRequest returns the body to post to /chat/completions, on one line.
// Schemas and arguments keep the order of their keys and the digits of their
// numbers. It does not change req.
func EncodeRequest(model string, req *chat.Request, opts ...Option) ([]byte, error) {
	return configure(model, opts).encode(req)
}

func (c config) encode(req *chat.Request) ([]byte, error) {
	request, err := completions.NewRequest(c.target, req, c.stream)
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(request); err != nil {
		return nil, err
	}
	return bytes.TrimSpace(body.Bytes()), nil
}

// DecodeResponse reads the body of a response, which may be a whole reply, all
// of a stream, or an error. A refusal or a cut-off reply is a response with its
// [chat.Finish]. A bad status, an error after a 200 and a stream that stops
// early are each a [*chat.ProviderError].
func DecodeResponse(status int, body []byte) (*chat.Response, error) {
	return ReadResponse(&http.Response{StatusCode: status, Body: io.NopCloser(bytes.NewReader(body))}, nil)
}

// ReadResponse is [DecodeResponse] for the results of [http.Client.Do]. It also
// reads Retry-After, tells which faults of the network are transient, and
// closes the body. A context's error is returned as it is.
func ReadResponse(resp *http.Response, err error) (*chat.Response, error) {
	return adapter.Convert(err, func(reply *adapter.Reply) error {
		reply.SetLimit(0, limitOption)
		ctx := context.Background()
		if resp != nil && resp.Request != nil {
			ctx = resp.Request.Context()
		}
		err := receive(ctx, resp, err, &completions.Chat{Reply: reply})
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		return err
	})
}

// DecodeStream reads the body of a response as it arrives. The sequence ends
// with an error or with a delta that holds the response, as in [chat.StreamOf].
// It can be ranged over once, and does not close body.
func DecodeStream(status int, body io.Reader) iter.Seq2[chat.Delta, error] {
	return adapter.Stream(context.Background(), nil, func(ctx context.Context, _ *chat.Request, reply *adapter.Reply) error {
		reply.SetLimit(0, limitOption)
		resp := &http.Response{StatusCode: status}
		if body != nil {
			resp.Body = io.NopCloser(untilDone{ctx, body})
		}
		return receive(ctx, resp, nil, &completions.Chat{Reply: reply})
	})
}

// untilDone stops reading once the caller has left the loop, where a further
// read might block.
type untilDone struct {
	ctx  context.Context
	body io.Reader
}

func (r untilDone) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.body.Read(p)
}

func receive(ctx context.Context, resp *http.Response, err error, r *completions.Chat) error {
	return completions.Advise(completions.Receive(ctx, resp, err, r, r.Reply), r.Request)
}
