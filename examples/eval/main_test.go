package main

import (
	"context"
	"log"
)

func Example() {
	if err := run(context.Background(), ""); err != nil {
		log.Fatal(err)
	}
	// Output:
	// The model is scripted: these scores show the report, and say nothing of a real model.
	//
	// short: 37 of 60 cases exact (61.7%), 60 on the first try, 0 failed
	//   field          accuracy  right  wrong  missed  invented
	//   table             84.9%     45      0       0         8
	//   lines.*.count     87.1%    108     12       4         0
	//   lines.*.item      96.8%    120      0       4         0
	//   customer         100.0%     60      0       0         0
	// not exact: "order 1", "order 2", "order 5", "order 9", "order 10", "order 15", "order 17", "order 19" and 15 more
	//
	// Better: 61.7% → 90.0% of 60 cases exact, +28.3 points (95% interval +15.0 to +41.7)
	//   field           short  careful  change   95% interval
	//   customer       100.0%   100.0%     0.0     0.0 to 0.0
	//   lines.*.item    96.8%    96.8%     0.0     0.0 to 0.0
	//   table           84.9%    93.3%    +8.4  -3.1 to +21.0
	//   lines.*.count   87.1%    96.8%    +9.7  +4.8 to +15.3
	// broken: "order 14", "order 58"
	// fixed: "order 1", "order 5", "order 9", "order 10", "order 15", "order 17", "order 20", "order 25" and 11 more
	// changed: "order 36"
}
