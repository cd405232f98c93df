package middleware

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/progress/finding"
	"github.com/structout/structout/internal/text/secret"
)

// Log returns hooks that log each run, attempt and tool call, with repairs, usage
// and each attempt's duration, to logger or else the default one. They log no
// content: no prompt, reply, argument or result. Of an error they log its kind,
// and the place and type of each fault in a reply. A place has * for a key that
// the schema does not name, such as a map's.
func Log(logger *slog.Logger) structout.Hooks { return (&logHooks{logger, false}).hooks() }

// LogContent is [Log] with the content, from which credentials are removed. The
// instructions and the prompt are logged after the first model call, since only
// then is the client's key sure to be known.
func LogContent(logger *slog.Logger) structout.Hooks {
	l := &logHooks{logger, true}
	h := l.hooks()
	h.AroundRun = func(ctx context.Context, req chat.Request, next func(context.Context) (*structout.Result[any], error)) error {
		logPrompt := sync.OnceFunc(func() {
			l.write(ctx, "prompt", nil, nil, attrs{"instructions", req.Instructions, "prompt", lastText(req.Messages)})
		})
		_, err := next(context.WithValue(ctx, promptKey{l}, logPrompt))
		return err
	}
	return h
}

// promptKey finds the function that logs the prompt of a run, once.
type promptKey struct{ owner *logHooks }

// logHooks implements [Log] and, if content is set, [LogContent].
type logHooks struct {
	logger  *slog.Logger
	content bool
}

// attrs are the keys and values of a record.
type attrs []any

func (l *logHooks) hooks() structout.Hooks {
	return structout.Hooks{
		BeforeRun: func(ctx context.Context, req chat.Request) error {
			l.write(ctx, "run started", nil, attrs{"messages", len(req.Messages), "tools", len(req.Tools)}, nil)
			return nil
		},
		AfterModelCall: func(ctx context.Context, attempt structout.Attempt) error {
			resp := cmp.Or(attempt.Response, &chat.Response{})
			return l.log(ctx, "attempt", attempt.Err, attrs{"finish", resp.Finish, usage(resp.Usage), "duration", attempt.Duration, "repairs", l.repairs(attempt.Repairs)},
				attrs{"text", resp.Message.Text, "calls", resp.Message.ToolCalls})
		},
		OnToolError: func(ctx context.Context, call structout.Call, err error) error {
			return l.log(ctx, "tool call", err, attrs{"tool", call.Name}, attrs{"args", call.Args})
		},
		AfterToolCall: func(ctx context.Context, call structout.Call, result string) (string, error) {
			return result, l.log(ctx, "tool call", nil, attrs{"tool", call.Name}, attrs{"args", call.Args, "result", result})
		},
		AfterRun: func(ctx context.Context, res *structout.Result[any], err error) error {
			facts := attrs{"mode", res.Mode, "attempts", len(res.Attempts), usage(res.Usage)}
			if res.Fallback != nil {
				facts = append(facts, "fallback", res.Fallback.Error())
			}
			return l.log(ctx, "run ended", err, facts, attrs{"value", res.Value})
		},
	}
}

// log writes a record, after the prompt if that is still due. It returns nil,
// which is what each of the hooks returns.
func (l *logHooks) log(ctx context.Context, message string, err error, facts, content attrs) error {
	if logPrompt, ok := ctx.Value(promptKey{l}).(func()); ok {
		logPrompt()
	}
	l.write(ctx, message, err, facts, content)
	return nil
}

func (l *logHooks) write(ctx context.Context, message string, err error, facts, content attrs) {
	level := slog.LevelInfo
	if err != nil {
		level, facts, content = slog.LevelWarn, append(facts, "error_kind", errorKind(err)), append(content, "error", err)
	}
	if faults := faultsIn(ctx, err); faults != nil {
		facts = append(facts, "faults", faults)
	}
	if l.content {
		secrets := secret.New()
		for _, item := range content {
			facts = append(facts, redact(secrets, item))
		}
	}
	cmp.Or(l.logger, slog.Default()).Log(ctx, level, message, facts...)
}

// redact returns item itself if it holds no credential, and otherwise its text without them.
func redact(secrets *secret.Redactor, item any) any {
	switch item := item.(type) {
	case string:
		return secrets.Text(item)
	case error:
		return secrets.ErrorText(item.Error())
	case slog.LogValuer:
		return item // the user has said what to log
	}
	// A handler may write either form, and each shows what the other can hide.
	encoded, _ := json.Marshal(item) // what has no JSON is printed
	for _, text := range []string{string(encoded), fmt.Sprintf("%+v", item)} {
		if clean := secrets.Text(text); clean != text {
			return clean
		}
	}
	return item
}

// repairs returns the kind of each repair. It adds the place only if content is
// logged, since a key can be the model's text.
func (l *logHooks) repairs(repairs []structout.Repair) []string {
	names := make([]string, len(repairs))
	for i, repair := range repairs {
		names[i] = repair.Kind
		if l.content {
			names[i] = secret.New().Text(repair.String())
		}
	}
	return names
}

func usage(u chat.Usage) slog.Attr {
	return slog.Group("usage", "input", u.InputTokens, "output", u.OutputTokens, "cached", u.CachedTokens,
		"cache_write", u.CacheWriteTokens, "reasoning", u.ReasoningTokens)
}

func lastText(messages []chat.Message) string {
	if len(messages) == 0 {
		return ""
	}
	return messages[len(messages)-1].Text
}

// faultsIn returns the first faults of the replies or calls that err is about, as
// "rows.17.qty: int_parsing".
func faultsIn(ctx context.Context, err error) (faults []string) {
	const maxListed = 20
	if !finding.HasPlaces(err) {
		return nil
	}
	found := finding.In(err, func(loc []any) string { return fieldPath(ctx, loc) })
	for _, fault := range found[:min(len(found), maxListed)] {
		faults = append(faults, cmp.Or(fault.Field, "the root")+": "+fault.Kind)
	}
	return faults
}

// errorKind names an error without its text, which may quote a reply.
func errorKind(err error) string {
	if fault, ok := errors.AsType[*chat.ProviderError](err); ok {
		return fmt.Sprintf("%T (status %d)", fault, fault.Status)
	}
	for _, sentinel := range []error{context.Canceled, context.DeadlineExceeded, structout.ErrTokenLimit, structout.ErrLimit, structout.ErrNoOutput} {
		if errors.Is(err, sentinel) {
			return sentinel.Error()
		}
	}
	return fmt.Sprintf("%T", err)
}
