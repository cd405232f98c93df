package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
)

type numbers struct {
	Name string   `json:"name,omitempty"`
	List []int    `json:"list,omitempty"`
	Next *numbers `json:"next,omitempty"`
}

type wideRows struct {
	Rows []struct {
		A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, Q, R, S, T, U, V, W, X, Y, Z string
	} `json:"rows"`
}

// A repeated is a large reply: before, then item many times over, then after.
type repeated struct {
	name                string
	before, item, after string
	fits                bool
	reader              func(raw bool) (func(reply string) error, error)
}

// The first is the plain parse that the others are compared with.
var largeReplies = []repeated{
	{"a list of integers", `{"list":[`, "1,", `1]}`, true, parser[numbers]},
	{"the list under an ignored key", `{"name":"a","other":[`, "1,", `1]}`, true, parser[numbers]},
	{"the list after a repeated key", `{"name":"a","name":"a","list":[`, "1,", `1]}`, true, parser[numbers]},
	{"the list in an `Optional` envelope", `{"response":{"kind":"numbers","data":{"list":[`, "1,", `1]}}}`, true, optionalReader},
	{"`[{},{},…]` for wide structs", `{"rows":[`, "{},", `{}]}`, false, parser[wideRows]},
	{"the list under 90 keys in the wrong case", strings.Repeat(`{"NEXT":`, 90) + `{"list":[`, "1,", `1]}` + strings.Repeat("}", 90), true, parser[numbers]},
}

// reply returns a reply of about size bytes, with no garbage to add to the peak.
func (s repeated) reply(size int) string {
	var text strings.Builder
	text.Grow(len(s.before) + size + len(s.after))
	text.WriteString(s.before)
	for range size / len(s.item) {
		text.WriteString(s.item)
	}
	text.WriteString(s.after)
	return text.String()
}

// bindRaw binds the schema of T as a raw one.
func bindRaw[T any]() (*structout.Binding[any], error) {
	typed, err := structout.Bind[T]()
	if err != nil {
		return nil, err
	}
	return structout.BindSchema[any]([]byte(typed.Schema().String()), structout.WithName(typed.Name()))
}

func parser[T any](raw bool) (func(string) error, error) {
	if raw {
		b, err := bindRaw[T]()
		return func(reply string) error { return whole(b, reply).run() }, err
	}
	b, err := structout.Bind[T]()
	return func(reply string) error { return whole(b, reply).run() }, err
}

func optionalReader(raw bool) (func(string) error, error) {
	if !raw {
		return readOptional(nil, func(v numbers) bool { return v.List != nil })
	}
	b, err := bindRaw[numbers]()
	if err != nil {
		return nil, err
	}
	return readOptional(b, func(v any) bool {
		members, _ := v.(map[string]any)
		return members["list"] != nil
	})
}

func readOptional[T any](b *structout.Binding[T], hasList func(T) bool) (func(string) error, error) {
	r, err := structout.NativeOutput[T]{Binding: b, Optional: true}.Prepare(new(chat.Request), chat.Profile{Native: true})
	return func(reply string) error {
		resp := &chat.Response{Message: chat.Message{Role: chat.RoleAssistant, Text: reply}, Finish: chat.FinishStop}
		reading, err := r.Read(context.Background(), resp)
		switch {
		case err != nil:
			return err
		case reading.Retry != nil:
			return fmt.Errorf("the reply was refused: %w", reading.Retry)
		case !hasList(reading.Value):
			return errors.New("the value has no list")
		}
		return nil
	}, err
}
