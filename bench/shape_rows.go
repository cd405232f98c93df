package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/go-playground/validator/v10"
	goccy "github.com/goccy/go-json"

	"github.com/structout/structout"
)

// shapeSizes are the rows of a small reply and of a large one.
var shapeSizes = []int{2, 300}

// shapeRows shows how many times as fast as goccy + validator structout is on each shape.
func shapeRows(s settings) ([][]string, error) {
	var rows [][]string
	speedups := make([][]float64, len(shapeSizes))
	for _, shape := range shapes {
		if !s.rows.MatchString(shape.name) {
			continue
		}
		row := []string{shape.name}
		for column, size := range shapeSizes {
			ours, peer, err := shape.jobs(shape.reply(rand.New(rand.NewPCG(1, 2)), size))
			if err == nil {
				err = s.measure(1, ours, peer)
			}
			if err != nil {
				return nil, fmt.Errorf("%s, %d rows: %w", shape.name, size, err)
			}
			speedups[column] = append(speedups[column], peer.micros/ours.micros)
			row = append(row, s.ratio(peer, ours))
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("no shape matches %q", s.rows)
	}
	mean, worst := []string{"**geometric mean**"}, []string{"**worst**"}
	for _, column := range speedups {
		mean, worst = append(mean, figure(geometricMean(column))), append(worst, figure(slices.Min(column)))
	}
	return append([][]string{{"shape", "small", "large"}, mean, worst}, rows...), nil
}

func geometricMean(values []float64) float64 {
	var sum float64
	for _, x := range values {
		sum += math.Log(x)
	}
	return math.Exp(sum / float64(len(values)))
}

func same[T any](reply string) (ours, peer *job, err error) { return versus[T, T](reply) }

// versus returns jobs that read the reply into a T with structout, and into a P with
// goccy + validator. It is an error if the two values differ as JSON.
func versus[T, P any](reply string, opts ...structout.BindOption) (ours, peer *job, err error) {
	b, err := structout.Bind[T](opts...)
	if err != nil {
		return nil, nil, err
	}
	data, validate := []byte(reply), validator.New(validator.WithRequiredStructEnabled())
	readWithPeer := func() (*P, error) {
		v := new(P)
		if err := goccy.Unmarshal(data, v); err != nil {
			return nil, err
		}
		return v, validate.Struct(v)
	}
	got, ourErr := b.Parse(reply)
	want, peerErr := readWithPeer()
	gotJSON, gotErr := json.Marshal(got)
	wantJSON, wantErr := json.Marshal(want)
	if err := errors.Join(ourErr, peerErr, gotErr, wantErr); err != nil {
		return nil, nil, err
	}
	if !bytes.Equal(gotJSON, wantJSON) {
		return nil, nil, fmt.Errorf("structout read %.200s, but goccy read %.200s", gotJSON, wantJSON)
	}
	return whole(b, reply), &job{run: func() error {
		_, err := readWithPeer()
		return err
	}}, nil
}
