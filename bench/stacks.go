package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/bytedance/sonic"
	"github.com/go-playground/validator/v10"
	goccy "github.com/goccy/go-json"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/structout/structout"
	"github.com/structout/structout/internal/test/payload"
)

// standardStack starts the name of the row that depends on the version of Go.
const standardStack = "encoding/json + validator"

var stackNames = []string{
	"goccy, no checks or copies", "goccy + validator", "sonic + validator", "encoding/json + santhosh-tekuri",
	standardStack + ", " + runtime.Version(),
}

// stacks returns structout's job, and then one for each of stackNames.
func stacks[T any](reply string, fits bool) ([]*job, error) {
	data, validate := []byte(reply), validator.New(validator.WithRequiredStructEnabled())
	checked := func(unmarshal func([]byte, any) error) *job {
		return &job{run: func() error {
			var v T
			// validator runs after a decoding error too, to find the other faults.
			return expect(fits, errors.Join(unmarshal(data, &v), validate.Struct(&v)))
		}}
	}
	noCopy := goccy.DecodeNoCopyString()
	limit := &job{run: func() error {
		var v T
		return expect(fits, goccy.UnmarshalOf(data, &v, noCopy))
	}}
	compiled, err := compileSchema[T]()
	bySchema := &job{run: func() error {
		var v any
		return expect(fits, errors.Join(json.Unmarshal(data, &v), compiled.Validate(v)))
	}}
	return []*job{parse[T](reply, fits), limit, checked(goccy.Unmarshal), checked(sonic.Unmarshal), bySchema, checked(json.Unmarshal)}, err
}

func parse[T any](reply string, fits bool) *job {
	return &job{run: func() error {
		_, err := structout.Parse[T](reply)
		return expect(fits, err)
	}}
}

// compileSchema compiles the schema of T with santhosh-tekuri/jsonschema.
func compileSchema[T any]() (*jsonschema.Schema, error) {
	typed, err := structout.Bind[T]()
	if err != nil {
		return nil, err
	}
	parsed, err := jsonschema.UnmarshalJSON(strings.NewReader(typed.Schema().String()))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("mem:///schema", parsed); err != nil {
		return nil, err
	}
	return compiler.Compile("mem:///schema")
}

// stackRows shows structout's time on each payload, and how many times as fast it is as each stack.
func stackRows(s settings) ([][]string, error) {
	rows := [][]string{{"stack", "147 B", "2 KB", "100 KB", "invalid"}, {"structout, µs"}}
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
		rows[1] = append(rows[1], figure(jobs[0].micros))
		for i, j := range jobs[1:] {
			rows[i+2] = append(rows[i+2], s.ratio(j, jobs[0]))
		}
	}
	if s.toolchain == "" {
		return rows, nil
	}
	row, err := standardRowOfToolchain(s)
	return append(rows, row), err
}

// standardRowOfToolchain builds this program with another version of Go, and returns its row for encoding/json.
func standardRowOfToolchain(s settings) ([]string, error) {
	cmd := exec.CommandContext(context.Background(), "go", "run", "github.com/structout/structout/bench",
		"-tables=^Payloads", fmt.Sprint("-rounds=", s.rounds), fmt.Sprint("-batch=", s.batch), fmt.Sprint("-v=", s.verbose))
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOTOOLCHAIN="+s.toolchain), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", s.toolchain, err, &stderr)
	}
	for line := range strings.Lines(string(out)) {
		if strings.HasPrefix(line, "| "+standardStack) {
			return strings.Split(strings.Trim(line, "| \n"), " | "), nil
		}
	}
	return nil, fmt.Errorf("%s printed no row for %s", s.toolchain, standardStack)
}
