package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-playground/validator/v10"
	goccy "github.com/goccy/go-json"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/test/payload"
	"github.com/structout/structout/schema"
)

// speedupRows shows how many times as fast as goccy structout is, on the same text.
func speedupRows(s settings) ([][]string, error) {
	rows := [][]string{{"payload", "`For(OpenAI)` to goccy + validator", "`Parse` to goccy + validator", "`Parse` to goccy, no checks"}}
	small, smallErr := speedups[payload.Classification](s, "small", payload.SmallJSON)
	invoice, invoiceErr := speedups[payload.Invoice](s, "invoice", payload.InvoiceJSON)
	list, listErr := speedups[payload.Entities](s, "entities", payload.EntitiesJSON)
	return append(rows, small, invoice, list), errors.Join(smallErr, invoiceErr, listErr)
}

func speedups[T any](s settings, name, reply string) ([]string, error) {
	b, err := structout.Bind[T]()
	if err != nil {
		return nil, err
	}
	adapted, err := b.For(schema.OpenAI)
	if err != nil {
		return nil, err
	}
	want, err := b.Parse(reply)
	if err != nil {
		return nil, err
	}
	written := asOpenAIWrites(reflect.ValueOf(want))
	if got, repairs, err := adapted.Inspect(written); err != nil || repairs != nil || !reflect.DeepEqual(got, want) {
		return nil, errors.Join(fmt.Errorf("%s does not read back in OpenAI's form: repairs %v", name, repairs), err)
	}
	validate := validator.New(validator.WithRequiredStructEnabled())
	checked := func(data []byte) *job {
		return &job{run: func() error {
			var v T
			return errors.Join(goccy.Unmarshal(data, &v), validate.Struct(&v))
		}}
	}
	data := []byte(reply)
	inDialect, peerInDialect := whole(adapted, written), checked([]byte(written))
	plain, peer, unchecked := whole(b, reply), checked(data), &job{run: func() error { return goccy.Unmarshal(data, new(T)) }}
	err = s.measure(1, inDialect, peerInDialect, plain, peer, unchecked)
	return []string{name, times(peerInDialect.micros / inDialect.micros), times(peer.micros / plain.micros), times(unchecked.micros / plain.micros)}, err
}

// asOpenAIWrites returns a payload as strict mode has it: compact, with every
// key in the schema's order, and with null for a field that is absent.
func asOpenAIWrites(v reflect.Value) string {
	var parts []string
	switch v.Kind() {
	case reflect.Slice:
		for _, item := range v.Seq2() {
			parts = append(parts, asOpenAIWrites(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case reflect.Struct:
		for field, member := range v.Fields() {
			key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			text := "null"
			if options != "omitempty" || !member.IsZero() {
				text = asOpenAIWrites(member)
			}
			parts = append(parts, `"`+key+`":`+text)
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v.Interface()) // a scalar that was read from JSON
	return strings.TrimSpace(text.String())
}

// prepareRows shows what each run pays before its first request, in OpenAI's dialect.
func prepareRows(s settings) ([][]string, error) {
	rows := [][]string{{"options", "`ToolOutput`", "`NativeOutput`"}}
	prepare := func(out structout.Output[payload.Invoice]) *job {
		return &job{run: func() error {
			_, err := out.Prepare(new(chat.Request), chat.Profile{Native: true, Dialect: schema.OpenAI})
			return err
		}}
	}
	var jobs []*job
	for i, name := range []string{"none", "`Optional`", "`AllowDecline`", "both"} {
		optional, decline := i&1 != 0, i&2 != 0
		rows = append(rows, []string{name})
		jobs = append(jobs,
			prepare(structout.ToolOutput[payload.Invoice]{Optional: optional, AllowDecline: decline}),
			prepare(structout.NativeOutput[payload.Invoice]{Optional: optional, AllowDecline: decline}))
	}
	err := s.measure(1, jobs...)
	for i, j := range jobs {
		rows[1+i/2] = append(rows[1+i/2], fmt.Sprintf("%s (%s), %.0f", figure(j.micros), times(j.micros/jobs[i%2].micros), j.allocs))
	}
	return rows, err
}
