package ollama_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	at "github.com/structout/structout/internal/test/adaptertest"
	"github.com/structout/structout/providers/ollama"
)

// asLines turns the server-sent events that the shared suite writes into lines of JSON.
type asLines struct{}

func (asLines) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	events := resp.Body
	lines, w := io.Pipe()
	go func() {
		reader := bufio.NewReader(events)
		for {
			if prefix, _ := reader.Peek(len("data: ")); string(prefix) == "data: " {
				_, _ = reader.Discard(len(prefix))
			}
			line, readErr := reader.ReadSlice('\n')
			if _, err := w.Write(line); err != nil || (readErr != nil && !errors.Is(readErr, bufio.ErrBufferFull)) {
				w.CloseWithError(errors.Join(readErr, err, events.Close()))
				return
			}
		}
	}()
	resp.Body = lines
	return resp, nil
}

func newModel(_ testing.TB, url string) chat.Model { return ollama.New(url, "qwen3") }

func message(text string, calls ...chat.ToolCall) string {
	var items []string
	for _, c := range calls {
		items = append(items, fmt.Sprintf(`{"id":%q,"function":{"name":%q,"arguments":%s}}`, c.ID, c.Name, c.Args))
	}
	return fmt.Sprintf(`"message":{"role":"assistant","content":%s,"tool_calls":[%s]}`, at.Quote(text), strings.Join(items, ","))
}

func ending(r chat.Response) string {
	return fmt.Sprintf(`"done":true,"done_reason":%q,"prompt_eval_count":%d,"prompt_eval_cached_count":%d,"eval_count":%d`,
		r.Finish, r.Usage.InputTokens, r.Usage.CachedTokens, r.Usage.OutputTokens)
}

var api = at.API{
	New: func(t testing.TB, url string) chat.Model {
		if strings.Contains(t.Name(), "exact_JSON") {
			t.Skip("the server rounds large integers in a call, so TestReplies has them refused")
		}
		return ollama.New(url, "qwen3", ollama.WithHTTPClient(&http.Client{Transport: asLines{}}))
	},
	NewWith: func(_ testing.TB, url string, s at.Settings) chat.Model {
		return ollama.New(url, "qwen3", ollama.WithHTTPClient(&http.Client{Transport: asLines{}}),
			ollama.WithAPIKey(s.Key), ollama.WithMaxResponseBytes(s.MaxResponseBytes))
	},
	Turns:   "messages",
	Answers: `"tool_call_id":"call_0"`,
	Whole: func(r chat.Response) string {
		return "{" + message(r.Message.Text, r.Message.ToolCalls...) + "," + ending(r) + "}"
	},
	Events: func(r chat.Response) (events []string) {
		for _, text := range at.Halves(r.Message.Text) {
			events = append(events, "{"+message(text)+`,"done":false}`)
		}
		for _, call := range r.Message.ToolCalls {
			events = append(events, "{"+message("", call)+`,"done":false}`)
		}
		return append(events, "{"+message("")+","+ending(r)+"}")
	},
}

func TestSuite(t *testing.T) { api.Run(t) }

const done = `{"done":true,"done_reason":"stop"}`

func TestReplies(t *testing.T) {
	call := func(args string) string {
		return "{" + message("", chat.ToolCall{ID: "c", Name: "a", Args: args}) + "}\n"
	}
	for name, c := range map[string]struct {
		status     int
		body, want string
	}{
		"exact arguments": {0, call(`{"z":9007199254740991,"a":1.50}`) + done, `stop | c:a {"z":9007199254740991,"a":1.50} | 0+0`},
		"rounded integer": {0, call(`{"z":9007199254740992}`) + done, "permanent 0 0s: ollama: the number 9007199254740992 … may have been rounded…"},
		"null arguments":  {0, call("null") + done, "stop | c:a {} | 0+0"},
		"split pair":      {0, `{"message":{"content":"\ud83c"}}` + "\n" + `{"message":{"content":"\udf89"}}` + "\n" + done, "stop | 🎉 | 0+0"},
		"aborted":         {0, `{"message":{"content":"{}"},"done":false}`, "transient 0 0s: …ended before…"},
		"no reason":       {0, `{"message":{"content":"{}"},"done":true}`, "unknown | {} | 0+0"},
		"late error":      {0, `{"message":{"content":"{"}}` + "\n" + `{"error":"out of memory"}`, "transient 500 0s: ollama: out of memory"},
		"unreadable call": {500, `{"error":"error parsing tool call: raw='{', err=unexpected end"}`, "bad_call | 0+0"},
		"bad schema":      {500, `{"error":"invalid JSON schema in format"}`, "permanent 400 0s: …"},
		"no tools":        {400, `{"error":"qwen3 does not support tools"}`, "permanent 400 0s: …(try ollama.WithProfile with NoTools set)"},
		"too long":        {400, `{"error":"the input length exceeds the context length"}`, "permanent 400 0s: …(try ollama.WithContextSize)"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newModel(t, at.Serve(t, at.Answer{Status: c.status, Body: c.body}).URL)
			for _, stream := range []bool{false, true} {
				resp, err := at.Ask(t, m, &chat.Request{Messages: chat.Prompt("Hi"), Tools: []chat.Tool{{Name: "a"}}}, stream)
				at.WantSummary(t, resp, err, c.want)
			}
		})
	}
}

func TestRequest(t *testing.T) {
	server := at.Serve(t,
		at.Answer{Body: `{"message":{"thinking":"Hm, "}}` + "\n" + `{"message":{"thinking":"yes.","tool_calls":[{"id":"c","function":{"name":"a","arguments":{"z":1}}}]}}` + done},
		at.Answer{Body: `{"capabilities":["completion","vision"]}`},
		at.Answer{Body: done})
	m := ollama.New(server.URL, "qwen3", ollama.WithContextSize(8192), ollama.WithThinkingLevel("low"),
		ollama.WithOptions(map[string]any{"seed": 1, "temperature": 1}))
	req := at.SecondTurn(t, at.Must(t, m, at.Hi(), true).Message)
	req.Instructions, req.MaxTokens, req.Temperature, req.Cache = "Be brief.", 100, new(0.0), chat.CacheConversation
	req.Messages[0].Files = []chat.File{{MediaType: "image/png", Data: []byte("png")}}
	req.Tools = []chat.Tool{{Name: "a", Description: "Does a.", Schema: json.RawMessage(
		`{"type":"object","properties":{"z":{"$ref":"#/$defs/n"},"any":true},"$defs":{"n":{"type":"integer"}}}`)}}
	at.Must(t, m, req, false)
	at.Must(t, m, req, false)
	at.WantJSON(t, server.Last(t), `{"model":"qwen3","stream":false,"truncate":false,"shift":false,"think":"low",
		"options":{"num_ctx":8192,"num_predict":100,"seed":1,"temperature":0},
		"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"Hi","images":["cG5n"]},
			{"role":"assistant","content":"","thinking":"Hm, yes.","tool_calls":[{"id":"c","function":{"index":0,"name":"a","arguments":{"z":1}}}]},
			{"role":"tool","content":"Fix it.","tool_name":"a","tool_call_id":"c"}],
		"tools":[{"type":"function","function":{"name":"a","description":"Does a.",
			"parameters":{"type":"object","properties":{"z":{"type":"integer"},"any":{}}}}}]}`)
	if n := len(server.Bodies()); n != 4 {
		t.Errorf("the server got %d requests, want three chats and one question about the model", n)
	}
}

func TestOnlyAMissingModelIsToBePulled(t *testing.T) {
	for body, want := range map[string]bool{`{"error":"model 'qwen3' not found"}`: true, "404 page not found": false} {
		server := at.Serve(t, at.Answer{Status: 404, Body: body})
		_, err := ollama.New(server.URL, "qwen3").Complete(t.Context(), at.Hi())
		if err == nil || strings.Contains(err.Error(), "ollama pull") != want {
			t.Errorf("%s: got %v", body, err)
		}
	}
}

func TestImageGoesThroughAProxyThatHasOnlyChat(t *testing.T) {
	server := at.Serve(t, at.Answer{Status: 404, Body: "404 page not found"}, at.Answer{Body: done})
	req := at.Hi()
	req.Messages[0].Files = []chat.File{{MediaType: "image/png", Data: []byte("png")}}
	at.Must(t, ollama.New(server.URL, "qwen3"), req, false)
}

func TestOldServerCutsNoPromptUnnoticed(t *testing.T) {
	server := at.Serve(t, at.Answer{Body: `{"message":{"content":"No."},"done":true,"done_reason":"stop","prompt_eval_count":4096}`})
	_, err := ollama.New(server.URL, "qwen3").Complete(t.Context(), &chat.Request{Messages: chat.Prompt(at.Prose(60_000))})
	if !errors.Is(err, chat.ErrContextLength) {
		t.Errorf("got %v, want ErrContextLength", err)
	}
}

func TestRequestsThatCannotBeHonoured(t *testing.T) {
	server := at.Serve(t, at.Answer{Body: done})
	tools, format := []chat.Tool{{Name: "a"}}, &chat.Format{Schema: json.RawMessage("{}")}
	withFile := func(file chat.File) chat.Request {
		return chat.Request{Messages: []chat.Message{{Role: chat.RoleUser, Files: []chat.File{file}}}}
	}
	for want, c := range map[string]struct {
		url, model string
		req        chat.Request
	}{
		"cannot force":        {server.URL, "qwen3", chat.Request{Instructions: "Hi", Tools: tools, ToolChoice: chat.ToolChoiceRequired}},
		"calling its tools":   {server.URL, "qwen3", chat.Request{Instructions: "Hi", Tools: tools, Format: format}},
		"cloud ignores":       {server.URL, "gpt-oss:120b-cloud", chat.Request{Instructions: "Hi", Format: format}},
		"application/pdf":     {server.URL, "qwen3", withFile(chat.File{MediaType: "application/pdf", Data: []byte("pdf")})},
		"as Data":             {server.URL, "qwen3", withFile(chat.File{MediaType: "image/png", URL: server.URL})},
		"a scheme and a host": {strings.TrimPrefix(server.URL, "http://"), "qwen3", *at.Hi()},
	} {
		resp, err := ollama.New(c.url, c.model).Complete(t.Context(), &c.req)
		at.WantSummary(t, resp, err, "error: ollama: …"+want+"…")
	}
	if n := len(server.Bodies()); n != 0 {
		t.Errorf("the server got %d requests, want none", n)
	}
}

func TestKeyIsSentAndKeptOutOfErrors(t *testing.T) {
	const key = "4f1c9b7e2d6a48c3.Zq8XwLm2Rt7Vb5Nk"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.URL.Path+" refuses "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	}))
	defer server.Close()
	resp, err := ollama.New(server.URL+"/proxy/v1/", "qwen3", ollama.WithAPIKey(key)).Complete(t.Context(), at.Hi())
	at.WantSummary(t, resp, err, "permanent 401 0s: ollama: /proxy/api/chat refuses Bearer …")
	if strings.Contains(err.Error(), key) {
		t.Errorf("the error holds the key: %v", err)
	}
}

func TestLimit(t *testing.T) {
	for name, answer := range map[string]at.Answer{
		"one line": {Body: `{"message":{"content":"` + strings.Repeat("a", 2000)},
		"text":     {Body: strings.Repeat(`{"message":{"content":"`+strings.Repeat("a", 100)+`"}}`+"\n", 20)},
		"thinking": {Body: strings.Repeat(`{"message":{"thinking":"`+strings.Repeat("a", 100)+`"}}`+"\n", 20)},
		"error":    {Status: 500, Body: strings.Repeat("a", 2000)},
	} {
		answer.Stall = true
		m := ollama.New(at.Serve(t, answer).URL, "qwen3", ollama.WithMaxResponseBytes(1000))
		for _, stream := range []bool{false, true} {
			if _, err := at.Ask(t, m, at.Hi(), stream); !errors.Is(err, structout.ErrLimit) {
				t.Errorf("%s: got %v, want ErrLimit", name, err)
			}
		}
	}
}
