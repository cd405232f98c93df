package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/jsonschema/schemadoc"
	"github.com/structout/structout/internal/run/finish"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/prose"
)

// An ending is the finish reason that a record gives for its reply, if that is not a
// normal stop.
type ending struct {
	key, reason string // the first that is no ordinary end
	meaning     chat.Finish
}

// reasonPaths lead to a finish reason from an object around the reply.
var reasonPaths = [][]string{
	{"finish_reason"}, {"finishReason"}, {"stop_reason"}, {"stopReason"}, {"done_reason"}, {"finish"},
	{"incomplete_details", "reason"},
	{"response_metadata", "finish_reason"}, {"response_metadata", "stop_reason"}, {"response_metadata", "stopReason"},
	{"response_metadata", "done_reason"}, {"generation_info", "finish_reason"}, {"details", "finish_reason"},
}

// note looks for a finish reason among the members of an object that holds the reply.
func (e *ending) note(members map[string]string) {
	for _, path := range reasonPaths {
		member := members[path[0]]
		if member == "" || e.reason != "" {
			continue
		}
		reason := follow(jsontree.Tree(member), path[1:]).AsString()
		// An unknown word may be a stop sequence, which some hosts put here.
		if meaning := finish.Meaning(chat.Finish(reason)); meaning != chat.FinishStop && meaning != finish.Unknown {
			*e = ending{strings.Join(path, "."), reason, meaning}
		}
	}
}

// check returns an error if a run would not take a value from a reply that ended so.
func (e *ending) check(reply string) error {
	switch {
	case e.reason == "":
		return nil
	case e.meaning == chat.FinishLength && prose.EndsInEndlessSpace(reply):
		return nil // only white space was cut off
	case e.meaning == chat.FinishLength:
		return fmt.Errorf("a token limit cut the reply off (%s is %.64q)", e.key, e.reason)
	}
	return fmt.Errorf("the model did not finish its reply (%s is %.64q)", e.key, e.reason)
}

// responseForms are the shapes by which a provider's response, or a message in one, is
// told from a reply. In a path, * is the first item that has the rest of the path.
var responseForms = []struct {
	sign    string   // a path that such a response has
	replies []string // where its reply may be
}{
	{"choices.*.message.role", []string{"choices.*.message.tool_calls.*.function.arguments", "choices.*.message.content"}},
	{"choices.*.message.content", []string{"choices.*.message.content"}},
	{"choices.*.finish_reason", []string{"choices.*.delta.content", "choices.*.text"}},
	{"candidates.*.content.parts", []string{"candidates.*.content.parts.*.functionCall.args", "candidates.*.content.parts.*.text"}},
	{"candidates.*.finishReason", []string{"candidates.*.content.parts.*.text"}},
	{"output.message.role", []string{"output.message.content.*.toolUse.input", "output.message.content.*.text"}},
	{"output.*.call_id", []string{"output.*.arguments"}},
	{"output.*.role", []string{"output.*.content.*.text"}},
	{"message.role", []string{"message.tool_calls.*.function.arguments", "message.content"}},
	{"done_reason", []string{"response"}},
	{"stop_reason", []string{"content.*.input", "content.*.text"}},
	{"role", []string{"tool_calls.*.function.arguments", "content.*.input", "content.*.text", "content"}},
}

// responseHolders are where the lines of batch APIs, and logs, keep a response.
var responseHolders = []string{"", "response.body.", "result.message.", "response.", "body.", "modelOutput."}

// replyPath returns the path of the reply if text is a provider's response, and
// otherwise "". A key that the schema declares does not count as evidence of a
// response.
func replyPath(text string, schema *schemadoc.Outline) string {
	if !mayBeResponse(text, schema) {
		return ""
	}
	tree := jsontree.Tree(text)
	for _, holder := range responseHolders {
		for _, form := range responseForms {
			first, _, _ := strings.Cut(holder+form.sign, ".")
			_, sign := find(tree, holder+form.sign)
			isRole := strings.HasSuffix(form.sign, "role")
			if sign == nil || schema.Has(first) || (isRole && sign.AsString() != "assistant") {
				continue
			}
			for _, pattern := range form.replies {
				if path, reply := find(tree, holder+pattern); reply != nil {
					return path
				}
			}
			if strings.Contains(form.sign, ".") { // a response with no reply, such as a refusal
				return strings.ReplaceAll(holder+form.replies[len(form.replies)-1], "*", "0")
			}
		}
	}
	return ""
}

// mayBeResponse is a quick test that nearly every reply fails. A schema with no
// rule but a type may be meant for whole responses.
func mayBeResponse(text string, schema *schemadoc.Outline) bool {
	hasWord := func(word string) bool { return strings.Contains(text, word) }
	constrains := func(s *jsontree.Value) bool {
		return slices.ContainsFunc(s.Members, func(m jsontree.Member) bool { return m.Key != "type" && schemadoc.Constrains(m.Key) })
	}
	return slices.ContainsFunc([]string{`"assistant"`, `"choices"`, `"candidates"`, `_reason"`, `"call_id"`}, hasWord) &&
		slices.ContainsFunc(schema.Schemas(), constrains) && isShallowJSON(text)
}

// isShallowJSON reports whether text is valid JSON that is no deeper than a response.
func isShallowJSON(text string) bool {
	const maxDepth = 200
	end, clean := jsontree.Skip(text, jsontree.SkipSpace(text, 0), maxDepth)
	return clean && jsontree.SkipSpace(text, end) == len(text)
}

// find returns the value at a dotted pattern, or nil, and its path with an index for each *.
func find(v *jsontree.Value, pattern string) (path string, found *jsontree.Value) {
	before, after, isList := strings.Cut(pattern, ".*.")
	v = follow(v, strings.Split(before, "."))
	if !isList {
		return pattern, v
	}
	for i, item := range v.AsArray() {
		if path, found := find(item, after); found != nil {
			return before + "." + strconv.Itoa(i) + "." + path, found
		}
	}
	return "", nil
}

func follow(v *jsontree.Value, keys []string) *jsontree.Value {
	for _, key := range keys {
		v = v.Get(key)
	}
	return v
}
