package adapter

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"testing"
	"testing/synctest"
	"time"
)

func TestClassify(t *testing.T) {
	tests := []struct {
		status    int
		retry     string // the X-Should-Retry header
		object    string
		want      int
		transient bool
	}{
		{408, "", `{}`, 408, true},
		{409, "", `{}`, 409, true},
		{402, "", `{}`, 402, false},
		{400, "true", `{}`, 400, true},
		{400, "", `{"message":"429 rate limit"}`, 400, false},
		{429, "true", `{"code":"credit_balance_exhausted"}`, 429, false},
		{429, "", `{"details":{"error_code":"contract_spend_limit_reached"}}`, 429, false},
		{200, "", `{"code":"503"}`, 503, true},
		{200, "", `{"code":"new_code","type":"server_error"}`, 500, true},
		{200, "", `{"code":1234}`, 0, false},
	}
	for _, tt := range tests {
		object, _ := Parse(tt.object)
		if got := Classify(tt.status, http.Header{"X-Should-Retry": {tt.retry}}, object, nil); got.Status != tt.want || got.Transient != tt.transient {
			t.Errorf("%+v: got status %d, transient %t", tt, got.Status, got.Transient)
		}
	}
}

func TestWaitInHeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		date := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
		for values, want := range map[[2]string]time.Duration{
			{"250", "9"}:            250 * time.Millisecond,
			{"soon", "1.5"}:         1500 * time.Millisecond,
			{"", date(time.Minute)}: time.Minute,
			{"", date(-time.Hour)}:  0,
			{"-1", "NaN"}:           0,
			{"", "1e300"}:           math.MaxInt64,
		} {
			if got := waitInHeader(http.Header{"Retry-After-Ms": {values[0]}, "Retry-After": {values[1]}}); got != want {
				t.Errorf("%q: got %v, want %v", values, got, want)
			}
		}
	})
}

func TestUnanswered(t *testing.T) {
	post := func(address string, err error) error { return &url.Error{Op: "Post", URL: address, Err: err} }
	for err, want := range map[error]bool{
		post("https://h", io.EOF):                              true,
		post("https://h", &net.DNSError{IsTimeout: true}):      true,
		context.DeadlineExceeded:                               true, // the client's own time-out
		post("https://h", &net.DNSError{IsNotFound: true}):     false,
		post("https://h", &tls.CertificateVerificationError{}): false,
		post("h:8080/v1", errors.New("unsupported scheme")):    false,
		errors.New("no key"):                                   false,
	} {
		if got := Unanswered("p", err); got.Transient != want || !errors.Is(got, err) {
			t.Errorf("%#v: got transient %t, want %t with the cause", err, got.Transient, want)
		}
	}
}
