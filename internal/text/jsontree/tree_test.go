package jsontree

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestParseDocument(t *testing.T) {
	v, err := ParseDocument([]byte("\ufeff{\"a\": 1, \"b\": \"\\ud800\", \"a\": 2}"))
	if err != nil || v.JSON() != "{\"a\":2,\"b\":\"\ufffd\"}" {
		t.Errorf("got %v, %v", v, err)
	}
	if _, err := ParseDocument([]byte("{\n \"a\": x}")); err == nil || !strings.Contains(err.Error(), "line 2 column 7") {
		t.Errorf("got %v, want the place of x", err)
	}
}

func TestValueKeepsTheCodeOfAControlCharacter(t *testing.T) {
	const text = `{"a":"a\u0009imes"}`
	if got := Tree(text).JSON(); got != text {
		t.Errorf("got %s, want %s", got, text)
	}
}

func TestEqual(t *testing.T) {
	for _, test := range []struct {
		a, b string
		want bool
	}{
		{`{"a":1,"b":[2]}`, `{ "b": [2.0], "a": 1e0 }`, true},
		{`"é"`, `"\u00e9"`, true},
		{`[1,2]`, `[2,1]`, false},
		{`{"a":1,"b":2}`, `{"a":2,"b":1}`, false},
		{`"true"`, `true`, false},
		{`[]`, `{}`, false},
		{`9007199254740993`, `9007199254740992`, false},
	} {
		a, b := Tree(test.a), Tree(test.b)
		got := []bool{Equal(test.a, test.b), a.Equal(b), a.Canonical() == b.Canonical()}
		if slices.Contains(got, !test.want) {
			t.Errorf("%s and %s: as text, trees and canonical JSON got %v, want %t", test.a, test.b, got, test.want)
		}
	}
}

func TestEditsLeaveACloneAlone(t *testing.T) {
	const text = `{"a":1.50,"b":{"c":[1],"d":2},"e":3}`
	v := Tree(text)
	clone := v.Clone()
	v.Set("a", NewBool(true))
	v.Set("z", NewArray(NewString("x")))
	v.Insert(0, "first", NewObject())
	v.Delete("e")
	v.Prune(map[*Value]bool{v.Get("b").Get("d"): true})
	const want = `{"first":{},"a":true,"b":{"c":[1]},"z":["x"]}`
	if v.JSON() != want || clone.JSON() != text {
		t.Errorf("got %s and the clone %s", v.JSON(), clone.JSON())
	}
}

func TestSharedTreeSharesOnlyEqualItems(t *testing.T) {
	text := "[" + strings.Repeat(`{"a":1},12,1,`, 30_000) + "123]"
	v := SharedTree(text)
	if v.JSON() != text || v.Items[60_000] != v.Items[60_003] {
		t.Errorf("same JSON: %t; equal items shared: %t", v.JSON() == text, v.Items[60_000] == v.Items[60_003])
	}
}

func TestReadingInPlace(t *testing.T) {
	const text = `{"a": [1, {"b": "c"}], "\u0064": "e:"}`
	members := maps.Collect(Members(text))
	got := fmt.Sprintf("%q %q %q %s", members, slices.Collect(Items(members["a"])), slices.Collect(Keys(text)), FirstKey("["+text+"]"))
	const want = `map["a":"[1, {\"b\": \"c\"}]" "d":"\"e:\""] ["1" "{\"b\": \"c\"}"] ["a" "b" "d"] a`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDropRepeats(t *testing.T) {
	var dropped []string
	got := DropRepeats(`[{"a": 1, "b": 2, "a": 1.0, "b": 3}]`, func(r Repeat) {
		dropped = append(dropped, fmt.Sprintf("%v %s %t", r.Loc(), r.JSON, r.Equal))
	})
	if want := []string{"[0 a] 1.0 true", "[0 b] 3 false"}; got != `[{"a":1,"b":2}]` || !slices.Equal(dropped, want) {
		t.Errorf("got %s, without %q", got, dropped)
	}
}
