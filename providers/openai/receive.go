package openai

import (
	"context"
	"errors"
	"net/http"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/adapter/completions"
	"github.com/structout/structout/internal/text/secret"
)

// receive reads the results of an SDK call into reply. The SDK may return a response,
// an error or both.
func receive(ctx context.Context, resp *http.Response, err error, r completions.Reader, reply *adapter.Reply) error {
	if _, ok := errors.AsType[*sdk.Error](err); !ok && resp != nil && resp.StatusCode >= 300 {
		err = nil // it says only that the SDK could not decode the body
	}
	return completions.Receive(ctx, resp, err, r, reply)
}

// convert is [adapter.Convert] for an SDK call that the user made. It adds advice to
// an error about an unsupported feature.
func convert(err error, read func(*adapter.Reply) error) (*chat.Response, error) {
	resp, err := adapter.Convert(err, read)
	return resp, completions.Advise(err, nil)
}

// readSDKError converts the error of an SDK call that the user made. If the error
// reports a refusal or a malformed tool call, it fills in reply and returns nil.
func readSDKError(err error, reply *adapter.Reply) error {
	if e, ok := errors.AsType[*ssestream.StreamError](err); ok {
		data, _ := adapter.Parse(string(e.Event.Data))
		return completions.ReadError(0, nil, adapter.ErrorObject(data), err, reply)
	}
	e, ok := errors.AsType[*sdk.Error](err)
	if !ok {
		return adapter.Unanswered(provider, err)
	}
	if e.Request != nil {
		secret.RememberRequest(e.Request.Header, e.Request.URL)
	}
	var header http.Header
	if e.Response != nil {
		header = e.Response.Header
	}
	return completions.ReadFailure(e.StatusCode, header, e.RawJSON(), err, reply)
}
