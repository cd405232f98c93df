package eval_test

import (
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/eval"
	"github.com/structout/structout/eval/internal/evaltest"
)

// BenchmarkRun reports the time for each case of an eval in which a third are wrong.
func BenchmarkRun(b *testing.B) {
	const count = 3000
	var cases []eval.Case[Order]
	for i := range count {
		reply := []string{rightTea, rightTea, wrongTea}[i%3]
		cases = append(cases, evaltest.CaseOf("", Order{Customer: "Ann", Lines: []Line{{"tea", 2}}}, reply))
	}
	for b.Loop() {
		if r, err := eval.Run(b.Context(), evaltest.Echo, structout.NativeOutput[Order]{}, cases); err != nil || r.Exact != count*2/3 {
			b.Fatal(r, err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/case")
}
