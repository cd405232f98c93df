package fake

import (
	"context"
	"errors"
	"sync"

	"github.com/structout/structout/chat"
)

// requestLog keeps what a model was asked.
type requestLog struct {
	mu       sync.Mutex
	requests []chat.Request
}

// admit notes req, unless no model should answer it.
func (l *requestLog) admit(ctx context.Context, req *chat.Request) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if req == nil {
		return errors.New("fake: the request is nil")
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests = append(l.requests, cloneRequest(*req))
	return nil
}

func (l *requestLog) all() []chat.Request {
	l.mu.Lock()
	defer l.mu.Unlock()
	var requests []chat.Request
	for _, req := range l.requests {
		requests = append(requests, cloneRequest(req))
	}
	return requests
}
