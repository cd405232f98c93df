package bedrock

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
)

var errNoClient = errors.New(provider + ": the client is nil")

// readError converts the error of an SDK call to a [*chat.ProviderError], or returns
// nil as [reader.classify] does. body is that of the response, or "" if it is not
// known.
func (r *reader) readError(err error, body string) error {
	if isCredentialsError(err) {
		return &chat.ProviderError{Err: fmt.Errorf("%s: %w", provider, err)}
	}
	e, ok := errors.AsType[*smithyhttp.ResponseError](err)
	switch {
	case !ok || e.Response == nil || e.Response.Response == nil || e.HTTPStatusCode() == 0:
		return adapter.Unanswered(provider, err)
	case e.HTTPStatusCode() < 300:
		return adapter.Broken(provider, err)
	}
	object := exception(err)
	if !object.Exists() && !adapter.Blank(body) { // a gateway's error, which the SDK does not show
		raw, _ := adapter.Parse(body)
		object, err = adapter.ErrorObject(raw), fmt.Errorf("%w: %s", err, strings.TrimSpace(body))
	}
	return r.classify(e.HTTPStatusCode(), e.Response.Header, object, err)
}

// readStreamError is [reader.readError] for an error in the middle of a stream.
func (r *reader) readStreamError(err error) error {
	if _, ok := errors.AsType[smithy.APIError](err); !ok {
		return adapter.Broken(provider, err)
	}
	return r.classify(0, nil, exception(err), fmt.Errorf("%s: %w", provider, err))
}

// classify converts an exception to a [*chat.ProviderError]. If the exception says
// that the model wrote a malformed call, it completes the reply instead and returns
// nil, so that the run re-prompts.
func (r *reader) classify(status int, header http.Header, object adapter.JSON, cause error) error {
	message := object.Get("message").Text()
	if strings.Contains(message, "invalid sequence as part of ToolUse") {
		r.stop = types.StopReasonMalformedToolUse
		return r.end()
	}
	fault := adapter.Classify(status, header, object, cause)
	if e, ok := errors.AsType[*types.ModelErrorException](cause); ok {
		fault.Transient = adapter.Classify(int(aws.ToInt32(e.OriginalStatusCode)), nil, adapter.JSON{}, nil).Transient
	}
	if strings.Contains(message, "tokens per day") { // a 429 that no short wait will end
		fault.Transient = false
	}
	return fault
}

// exception returns Bedrock's exception as an error object, with the type
// spelled as in a stream.
func exception(err error) (object adapter.JSON) {
	const unknown = "UnknownError" // the SDK's word for what the response did not say
	e, ok := errors.AsType[smithy.APIError](err)
	if !ok || (e.ErrorCode() == unknown && e.ErrorMessage() == unknown) {
		return object
	}
	code := cmp.Or(e.ErrorCode(), unknown)
	return object.WithText("type", strings.ToLower(code[:1])+code[1:]).WithText("message", e.ErrorMessage())
}

// isCredentialsError reports whether err comes from another AWS service, which the
// SDK asked for credentials. That service's client has already retried, and its
// status is not Bedrock's.
func isCredentialsError(err error) bool {
	outer, ok := errors.AsType[*smithy.OperationError](err)
	if ok {
		_, ok = errors.AsType[*smithy.OperationError](outer.Err)
	}
	return ok
}
