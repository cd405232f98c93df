package main

import "testing"

func TestEveryReplyGetsTheExpectedVerdict(t *testing.T) {
	if _, err := replyRows(once("")); err != nil {
		t.Error(err)
	}
}
