package bedrock

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	documentjson "github.com/aws/smithy-go/document/json"

	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/text/secret"
)

// rawDocument is JSON that the SDK sends byte for byte. The SDK's own
// documents go through maps, which lose the order of keys.
type rawDocument struct {
	document.Interface // for its unexported method
	text               []byte
}

func newRawDocument(text []byte) document.Interface {
	return rawDocument{document.NewLazyDocument(nil), text}
}

func (d rawDocument) MarshalSmithyDocument() ([]byte, error) { return d.text, nil }

// UnmarshalSmithyDocument lets the function of WithParams read the document.
func (d rawDocument) UnmarshalSmithyDocument(v any) error {
	decoder := json.NewDecoder(bytes.NewReader(d.text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	return documentjson.NewDecoder().DecodeJSONInterface(value, v)
}

// A tap is an HTTP client that records the response body of one call while the SDK
// reads it. The SDK's own result will not do: it decodes arguments into a map, which
// loses their order and hides a repeated key, and it drops the body of an error that
// is not Bedrock's own.
type tap struct {
	reply  *adapter.Reply
	frames *frameTap // gets the body of a stream, instead of body
	next   sdk.HTTPClient
	body   bytes.Buffer
}

// install is an SDK option that puts t in front of the HTTP client.
func (t *tap) install(o *sdk.Options) { t.next, o.HTTPClient = o.HTTPClient, t }

func (t *tap) Do(req *http.Request) (*http.Response, error) {
	if _, scope, isSigned := strings.Cut(req.Header.Get("Authorization"), " Credential="); isSigned {
		accessKey, _, _ := strings.Cut(scope, "/")
		secret.Remember(accessKey)
	}
	resp, err := t.next.Do(req)
	framing, keep := adapter.WholeBody, io.Writer(&t.body)
	if err == nil && t.frames != nil && resp.StatusCode < 300 {
		framing, keep = adapter.Binary, t.frames
	}
	t.reply.Watch(req, resp, framing)
	if err == nil {
		resp.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(resp.Body, keep), resp.Body}
	}
	return resp, err
}
