package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/bytedance/sonic"
	"github.com/go-playground/validator/v10"
	goccy "github.com/goccy/go-json"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/structout/structout"
	"github.com/structout/structout/internal/test/payload"
)

var stackNames = []string{
	"structout", "goccy + validator", "sonic + validator", "encoding/json + validator", "goccy, no checks",
	"structout, raw schema", "encoding/json + santhosh-tekuri",
}

// stacks returns a job for each of stackNames.
func stacks[T any](reply string, fits bool) ([]*job, error) {
	data, validate := []byte(reply), validator.New(validator.WithRequiredStructEnabled())
	checked := func(unmarshal func([]byte, any) error) *job {
		return &job{run: func() error {
			var v T
			// validator runs after a decoding error too, to find the other faults.
			return expect(fits, errors.Join(unmarshal(data, &v), validate.Struct(&v)))
		}}
	}
	raw, peer, err := rawStacks[T]()
	return []*job{
		parse[T](reply, fits), checked(goccy.Unmarshal), checked(sonic.Unmarshal), checked(json.Unmarshal),
		{run: func() error { return expect(fits, goccy.Unmarshal(data, new(T))) }},
		{run: func() error {
			_, err := raw.Parse(reply)
			return expect(fits, err)
		}},
		{run: func() error {
			var v any
			return expect(fits, errors.Join(json.Unmarshal(data, &v), peer.Validate(v)))
		}},
	}, err
}

func parse[T any](reply string, fits bool) *job {
	return &job{run: func() error {
		_, err := structout.Parse[T](reply)
		return expect(fits, err)
	}}
}

// rawStacks compiles the schema of T for both validators of raw schemas.
func rawStacks[T any]() (*structout.Binding[any], *jsonschema.Schema, error) {
	typed, err := structout.Bind[T]()
	if err != nil {
		return nil, nil, err
	}
	doc := []byte(typed.Schema().String())
	raw, err := structout.BindSchema[any](doc)
	if err != nil {
		return nil, nil, err
	}
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(doc))
	if err != nil {
		return nil, nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("mem:///schema", parsed); err != nil {
		return nil, nil, err
	}
	peer, err := compiler.Compile("mem:///schema")
	return raw, peer, err
}

func stackRows(s settings) ([][]string, error) {
	rows := [][]string{{"stack", "small", "invoice", "entities", "invoice_bad"}}
	for _, name := range stackNames {
		rows = append(rows, []string{name})
	}
	for _, column := range []func() ([]*job, error){
		func() ([]*job, error) { return stacks[payload.Classification](payload.SmallJSON, true) },
		func() ([]*job, error) { return stacks[payload.Invoice](payload.InvoiceJSON, true) },
		func() ([]*job, error) { return stacks[payload.Entities](payload.EntitiesJSON, true) },
		func() ([]*job, error) { return stacks[payload.Invoice](payload.InvoiceBadJSON, false) },
	} {
		jobs, err := column()
		if err == nil {
			err = s.measure(1, jobs...)
		}
		if err != nil {
			return nil, err
		}
		for i, j := range jobs {
			rows[i+1] = append(rows[i+1], fmt.Sprintf("%s (%s), %.0f", figure(j.micros), times(j.micros/jobs[0].micros), j.allocs))
		}
	}
	return rows, nil
}
