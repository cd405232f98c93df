package corpus

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/internal/reply"
	"github.com/structout/structout/internal/test/oracle"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/schema"
)

// The laws that hold for every type and schema. For a longer run:
//
//	go test ./internal/test/corpus -run Law -seeds 50

// A difference is a reply whose outcome by some way is not that of the plain binding.
type difference struct {
	written
	plain     *node
	losses    []schema.Loss
	want, got outcome
}

func (c difference) rootHas(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return c.plain.get(key) != nil })
}

func (c difference) differsOnlyInNulls() bool {
	return !c.want.refused() && !c.got.refused() && withoutNulls(c.want.value) == withoutNulls(c.got.value)
}

// wayExceptions are the only differences that a way in may make.
var wayExceptions = []struct {
	reason string
	covers func(c difference) bool
}{
	{"where a string is wanted, a string that holds one is itself the answer", func(c difference) bool {
		return c.inString && (c.bare || !c.wrapped) && !c.plain.isContainer()
	}},
	{"where the dialect asks for JSON in a string, a plain string is read as that JSON", func(c difference) bool {
		isUnderMisspeltKey := hasRepair(c.want.repairs, "key_case") && c.got.has("json_invalid") // which the encoder does not see
		return c.plainly && (c.sawString || isUnderMisspeltKey)
	}},
	{"where it asks for optional JSON in a string, a plain null is absent", func(c difference) bool {
		return c.plainly && c.sawNull && c.differsOnlyInNulls()
	}},
	{"the dialect writes absent as null, and lists the loss", func(c difference) bool {
		lost := slices.ContainsFunc(c.losses, func(l schema.Loss) bool { return l.Keyword == "optional" })
		return lost && !c.plainly && c.differsOnlyInNulls()
	}},
	{"a run asks whether an unknown key was meant as an absent field that its value fits", func(c difference) bool {
		return c.output != "" && !c.want.refused() && c.got.has("extra_forbidden") && strings.Contains(c.got.String(), "if this is meant as")
	}},
	{"the encoder does not know that an unknown key holds the answer, so its strings and nulls are amiss", func(c difference) bool {
		return hasRepair(c.want.repairs, "unwrapped") && (c.asksForString || c.inner.String() != c.plain.String())
	}},
	{"an unknown key that holds only a plain null, which is absent there, has nothing to lose", func(c difference) bool {
		return c.plainly && c.sawNull && c.want.has("extra_forbidden") && !c.got.refused()
	}},
	{`without its wrapper, a value with the key "response" may be taken for one`, func(c difference) bool {
		hasOtherKey := slices.ContainsFunc(c.inner.children, func(child *node) bool { return child.key != "response" })
		return c.wrapped && c.bare && c.rootHas("response") && (c.got.refused() || !hasOtherKey || c.want.refused())
	}},
	{`a wrapper with no object in it can only be a value with the key "response"`, func(c difference) bool {
		isObject := (c.want.has("dict_type") || c.want.has("model_type")) && strings.HasPrefix(c.got.value, `{"response":`)
		isAbsentField := c.plain.text == `""` && c.got.value == "{}"
		return c.wrapped && !c.enveloped && c.plain.text != "{" && (isObject || isAbsentField)
	}},
	{`without its envelope, a value with the key "kind" or "data" may be refused as a faulty one`, func(c difference) bool {
		hasFaultyKind := c.got.has("union_tag_invalid") || c.got.has("union_tag_not_found")
		hasFaultyData := c.rootHas("kind") && c.rootHas("data") && c.got.refused()
		return c.enveloped && c.bare && c.rootHas("kind", "data") && (hasFaultyKind || hasFaultyData)
	}},
}

func withoutNulls(json string) string {
	tree := jsontree.Tree(json)
	for _, v := range nodesOf(tree) {
		v.Members = slices.DeleteFunc(v.Members, func(m jsontree.Member) bool { return m.Value.Kind == jsontree.Null })
	}
	return tree.JSON()
}

func (c difference) isException() bool {
	for _, exception := range wayExceptions {
		if exception.covers(c) {
			return true
		}
	}
	return false
}

// notYetRead reports whether the reply is a string or a scalar among prose, where an
// object is expected. Only some ways find one there.
func notYetRead(sent written, plain *node) bool {
	return strings.HasPrefix(sent.around, "Here") && (sent.inString || (sent.bare && !plain.isContainer()))
}

// A tally shows that a law was tried on both kinds of reply.
type tally struct{ accepted, refused int }

func (n *tally) count(o outcome) {
	if o.refused() {
		n.refused++
	} else {
		n.accepted++
	}
}

func (n *tally) wantBoth(t *testing.T) {
	t.Logf("%d replies accepted, %d refused", n.accepted, n.refused)
	if !t.Failed() && min(n.accepted, n.refused)*10 < n.accepted+n.refused {
		t.Error("the replies are too one-sided to prove much")
	}
}

func someStrictness(d dice) (string, structout.BindOption) {
	if d.oneIn(4) {
		return "ForbidExtra", structout.ForbidExtra()
	}
	return "default", structout.BindOption{}
}

// streamExceptions are the only replies for which the last value that a stream shows
// may differ from its result.
var streamExceptions = []struct {
	reason string
	covers func(s subject, c difference) bool
}{
	{"a string that holds the whole answer is opened only at the end", func(_ subject, c difference) bool {
		return c.inString || (hasRepair(c.want.repairs, "unwrapped") && hasRepair(c.want.repairs, "stringified"))
	}},
	{"a raw schema repairs only a whole value", func(s subject, c difference) bool {
		return s.bindRaw == nil && len(c.want.repairs) > 0
	}},
	{"a number at the root may go on until the reply ends", func(_ subject, c difference) bool {
		return jsontree.KindOf(c.plain.text[0]) == jsontree.Number && (c.bare || !c.wrapped)
	}},
	{`without its envelope, a value with the key "response" is taken for the wrapper at first`, func(_ subject, c difference) bool {
		return c.enveloped && c.bare && c.rootHas("response")
	}},
	{"a first key that may hold the answer is taken to do so until the end", func(_ subject, c difference) bool {
		if c.inner.text != "{" || len(c.inner.children) == 0 {
			return false
		}
		first := c.inner.children[0]
		return first.isContainer() && slices.Contains([]string{"response", "result", "value", "data", "properties"}, strings.ToLower(first.key))
	}},
	{"a null under the exact spelling makes way for another spelling only at the end", func(_ subject, c difference) bool {
		return hasRepair(c.want.repairs, "key_case") && hasRepair(c.want.repairs, "null_as_absent")
	}},
}

func streamMayLag(s subject, c difference) bool {
	for _, exception := range streamExceptions {
		if exception.covers(s, c) {
			return true
		}
	}
	return false
}

func TestLawTheWayInChangesNothing(t *testing.T) {
	var replies tally
	streams := 0 // those whose last value was compared
	forEachSubject(t, func(t *testing.T, s subject, d dice) {
		mode, option := someStrictness(d)
		b := s.bind(t, option)
		doc := b.shown()
		for range 20 {
			reply := doc.reply(d)
			want := b.parse(t, reply.String())
			replies.count(want)
			variant := b.variantOf(t, reply)
			for range 6 {
				w := randomWay(d)
				e := b.open(t, w.route)
				if e == nil {
					continue
				}
				sent, ok := e.write(w, doc, variant, reply)
				if !ok || notYetRead(sent, reply) {
					continue
				}
				got := e.read(d, w.delivery, sent.tool, sent.text)
				if !got.same(want) && !(difference{sent, reply, e.losses, want, got}).isException() {
					t.Fatalf("%s, %v\nplain %s\nsent  %s\ngot   %v\nwant  %v", mode, w, reply, sent.text, got, want)
				}
				if w.delivery == whole || got.refused() || streamMayLag(s, difference{sent, reply, e.losses, want, got}) {
					continue
				}
				streams++
				if got.shown != got.value {
					t.Fatalf("%s, %v\nsent  %s\nshown %s\nwant  %v", mode, w, sent.text, got.shown, got)
				}
			}
		}
	})
	replies.wantBoth(t)
	if streams < 500 {
		t.Errorf("only %d streams were compared", streams)
	}
}

// nearEnvelopes are outer forms that are almost right. K is the kind, and V the value.
var nearEnvelopes = []string{
	`{"kind":K,"data":V}`, `{"response":V}`, `{"Response":{"Kind":K,"Data":V}}`, `{"response":{"data":V,"kind":K}}`,
	`{"response":{"kind":K,"data":V},"note":"Done."}`, `{"response":{"note":"Done.","kind":K,"data":V}}`,
	`{"response":{"kind":"no_answer","data":V}}`, `{"response":{"kind":"something_else","data":V}}`,
	`{"response":{"data":V}}`, `{"response":{"kind":K,"answer":V}}`, `{"response":{"type":K,"data":V}}`, `{"response":{K:V}}`,
	`{"kind":K,"response":V}`, `{"response":{"response":{"kind":K,"data":V}}}`, `{"answer":{"kind":K,"data":V}}`,
}

func TestLawANearEnvelopeGivesTheValueOrARefusal(t *testing.T) {
	var replies tally
	forEachSubject(t, func(t *testing.T, s subject, d dice) {
		b := s.bind(t)
		doc := b.shown()
		for range 30 {
			reply, w := doc.invent(d, doc.root, 4), randomWay(d)
			w.output, w.optional, w.plainly = "text", true, false
			want, e := b.parse(t, reply.String()), b.open(t, w.route)
			if e == nil || want.refused() || isBlank(reply) {
				continue
			}
			sent, ok := e.write(w, doc, b.variantOf(t, reply), reply)
			if !ok {
				continue
			}
			text := strings.NewReplacer("Kind", "Kind", "K", toJSON(sent.kind), "V", sent.inner.String()).Replace(choose(d, nearEnvelopes...))
			got := e.read(d, w.delivery, "", text)
			replies.count(got)
			if !got.refused() && withoutNulls(got.value) != withoutNulls(want.value) && !mayBeBare(doc, text) {
				t.Fatalf("%v\nsent %s\ngot  %v\nwant %v, or a refusal", w, text, got, want)
			}
		}
	})
	replies.wantBoth(t)
}

// isBlank reports whether n has nothing in it that could be lost.
func isBlank(n *node) bool {
	return !slices.ContainsFunc(n.all(), func(n *node) bool { return !n.isContainer() && n.text != "null" && n.text != `""` })
}

// mayBeBare reports whether the reply, or what is in its wrapper, has a key that
// the schema has a use for. It is then a value in its own right.
func mayBeBare(doc shownSchema, reply string) bool {
	tree := jsontree.Tree(reply)
	for _, b := range doc.branches(doc.root) {
		others := b.Get("additionalProperties")
		for _, m := range slices.Concat(tree.Members, membersOf(tree.Get("response"))) {
			if b.property(m.Key) != nil || (others != nil && others.JSON() != "false") {
				return true
			}
		}
	}
	return false
}

func TestLawTheFastPathChangesNothing(t *testing.T) {
	var replies tally
	forEachSubject(t, func(t *testing.T, s subject, d dice) {
		if s.bindRaw == nil {
			return // a raw schema has no fast path
		}
		for i, option := range []structout.BindOption{{}, structout.ForbidExtra(), structout.NoRepair(), structout.Strict()} {
			b := s.bind(t, option)
			doc := b.shown()
			for range 30 {
				w := randomWay(d)
				w.route = route{dialect: w.dialect}
				e := b.open(t, w.route)
				if e == nil {
					continue
				}
				sent, _ := e.write(w, doc, "", doc.reply(d))
				var slow outcome
				reply.WithoutFastPath(func() { slow = e.read(d, whole, "", sent.text) })
				fast := e.read(d, whole, "", sent.text)
				replies.count(fast)
				if fast.String() != slow.String() || !reflect.DeepEqual(fast.repairs, slow.repairs) {
					t.Fatalf("option %d, %v\n%s\nfast %v %v\nslow %v %v", i, w, sent.text, fast, fast.repairs, slow, slow.repairs)
				}
			}
		}
	})
	replies.wantBoth(t)
}

// A finding is the type of an error or the kind of a repair, with its place.
type finding struct{ what, at string }

// findingsOf returns the errors of o, or else the repairs that gave its value. They are sorted,
// since the decoder finds them in the order of the text, and a raw schema in that of its keywords.
func findingsOf(o outcome) (findings []finding) {
	if invalid, ok := errors.AsType[*structout.ValidationError](o.refusal); ok {
		for _, e := range invalid.Errors {
			findings = append(findings, finding{e.Type, report.FormatLoc(e.Loc)})
		}
	} else {
		for _, r := range o.repairs {
			findings = append(findings, finding{r.Kind, report.FormatLoc(r.Loc)})
		}
	}
	slices.SortFunc(findings, func(a, b finding) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.what, b.what)) })
	if o.refused() {
		return slices.Compact(findings) // the decoder reports an invalid key each time that it comes
	}
	return findings
}

// findingExceptions are the only errors of a type that its own schema reports otherwise,
// or, where bySchema is empty, not at all.
var findingExceptions = []struct{ reason, byType, bySchema string }{
	{"the schema of an integer key is a pattern", "int_parsing", "string_pattern_mismatch"},
	{"the schema of a time is a string with a format", "datetime_type", "string_type"},
	{"a number is no time to the schema, and to the type none in a likely range", "datetime_parsing", "string_type"},
	{"the type tries a date too", "datetime_from_date_parsing", "datetime_parsing"},
	{"the schema of a union has no one model to name", "model_type", "dict_type"},
	{"a Validate method runs only on a value that the raw schema has passed", "value_error", ""},
}

// sameFindings reports whether a type and its schema found the same, but for findingExceptions.
func sameFindings(byType, bySchema []finding) bool {
	left := slices.Clone(bySchema)
	remove := func(f finding) bool {
		i := slices.Index(left, f)
		if i >= 0 {
			left = slices.Delete(left, i, i+1)
		}
		return i >= 0
	}
	for _, f := range byType {
		matched := remove(f)
		for _, e := range findingExceptions {
			if !matched && e.byType == f.what {
				matched = e.bySchema == "" || remove(finding{e.bySchema, f.at})
			}
		}
		if !matched {
			return false
		}
	}
	return len(left) == 0
}

func TestLawATypeAndItsOwnSchemaAgree(t *testing.T) {
	var replies tally
	forEachSubject(t, func(t *testing.T, s subject, d dice) {
		if s.bindRaw == nil {
			return
		}
		mode, option := someStrictness(d)
		b := s.bind(t, option)
		doc, exact := b.shown(), s.bind(t, structout.NoRepair())
		intoType, intoAny := s.bindRaw(t, b.schema, option), schemaSubject(b.schema).bind(t, option)
		for range 60 {
			tree := doc.reply(d)
			reply := tree.String()
			want := b.parse(t, reply)
			replies.count(want)
			got := intoType.parse(t, reply)
			if !got.same(want) {
				t.Fatalf("%s, into the type\n%s\ngot  %v\nwant %v", mode, reply, got, want)
			}
			if byType, bySchema := findingsOf(want), findingsOf(got); !sameFindings(byType, bySchema) {
				t.Fatalf("%s\n%s\nthe schema found %v\nthe type found   %v", mode, reply, bySchema, byType)
			}
			got = intoAny.parse(t, reply)
			if !got.refused() {
				if stored := exact.parse(t, got.value); !stored.refused() || s.unstated {
					got = stored // without the unknown keys, which an any keeps
				}
			}
			if !got.same(want) {
				t.Fatalf("%s, into any\n%s\ngot  %v\nwant %v", mode, reply, got, want)
			}
		}
	})
	replies.wantBoth(t)
}

func TestLawARuleThatIsMetChangesNothing(t *testing.T) {
	var replies tally
	forEachSubject(t, func(t *testing.T, s subject, d dice) {
		compare := func(change string, without, with *bound) {
			doc := without.shown()
			for range 20 {
				reply, w := doc.reply(d), way{route: route{dialect: choose(d, dialects...)}, around: "%s"}
				before, after := without.open(t, w.route), with.open(t, w.route)
				if before == nil || after == nil {
					continue
				}
				sent, _ := before.write(w, doc, "", reply)
				want, got := before.read(d, whole, "", sent.text), after.read(d, whole, "", sent.text)
				replies.count(want)
				if !got.same(want) {
					t.Fatalf("%v, with %s\n%s\ngot  %v\nwant %v", w.dialect, change, sent.text, got, want)
				}
			}
		}
		compare("limits and a name", s.bind(t), s.bind(t, structout.MaxBytes(1<<16), structout.MaxDepth(30), structout.WithName("other"), structout.WithDescription("Other.")))
		for _, twins := range s.twins {
			compare(twins[1].name, twins[0].bind(t), twins[1].bind(t))
		}
	})
	replies.wantBoth(t)
}

func TestLawAStricterOptionOnlyRefusesMore(t *testing.T) {
	var replies tally
	forEachSubject(t, func(t *testing.T, s subject, d dice) {
		b := s.bind(t)
		doc := b.shown()
		// Without ForbidExtra, the other two would ignore a key that is otherwise matched or weighed.
		for i, option := range []structout.BindOption{{}, structout.NoRepair(), structout.Strict()} {
			stricter := s.bind(t, structout.ForbidExtra(), option)
			for range 20 {
				reply := doc.reply(d).String()
				want := stricter.parse(t, reply)
				replies.count(want)
				if got := b.parse(t, reply); !want.refused() && !got.same(want) {
					t.Fatalf("option %d\n%s\ngot  %v\nwant %v", i, reply, got, want)
				}
			}
		}
	})
	replies.wantBoth(t)
}

func TestLawAReplyThatObeysTheShownSchemaIsAccepted(t *testing.T) {
	obeyed := 0
	forEachSubject(t, func(t *testing.T, s subject, d dice) {
		b := s.bind(t)
		for _, dialect := range dialects {
			r := route{dialect: dialect, output: choose(d, "", "text")}
			r.optional = r.output != "" && d.oneIn(2)
			e := b.open(t, r)
			if e == nil {
				continue
			}
			doc := e.schemas[""]
			obeys := oracle.Referee(t, doc.root.JSON())
			for range 20 {
				reply := doc.invent(d, doc.root, 6).String()
				if !obeys(reply) {
					continue
				}
				obeyed++
				if got := e.read(d, whole, "", reply); got.refused() && !breaksOnlyUnstatedRules(got, s, e.losses) {
					t.Fatalf("%+v\n%s\n%v", r, reply, got)
				}
			}
		}
	})
	if obeyed < 1000 {
		t.Errorf("only %d replies obeyed their schema", obeyed)
	}
}

// lossOf has the keywords whose loss explains each type of error.
var lossOf = map[string]string{
	"string_too_long": "maxLength", "too_long": "maxProperties", "too_short": "minItems",
	"greater_than": "exclusiveMinimum", "greater_than_equal": "minimum", "less_than_equal": "maximum",
	"int_parsing": "propertyNames pattern", "datetime_from_date_parsing": "format", "datetime_parsing": "format",
}

func breaksOnlyUnstatedRules(got outcome, s subject, losses []schema.Loss) bool {
	invalid, ok := errors.AsType[*structout.ValidationError](got.refusal)
	return ok && !slices.ContainsFunc(invalid.Errors, func(e structout.ErrorDetail) bool {
		isListed := slices.ContainsFunc(losses, func(l schema.Loss) bool { return slices.Contains(strings.Fields(lossOf[e.Type]), l.Keyword) })
		// No schema can say that pairs have no key twice.
		return !isListed && e.Type != "duplicate_key" && (e.Type != "value_error" || !s.unstated)
	})
}

func TestLawWhatWasAcceptedIsAcceptedAgain(t *testing.T) {
	var replies tally
	forEachSubject(t, func(t *testing.T, s subject, d dice) {
		mode, option := someStrictness(d)
		b := s.bind(t, option)
		doc := b.shown()
		for range 60 {
			reply := doc.reply(d).String()
			first := b.parse(t, reply)
			replies.count(first)
			if first.refused() {
				continue
			}
			if again := b.parse(t, first.value); !again.same(first) {
				t.Fatalf("%s\n%s\ngave %v\nthen %v", mode, reply, first, again)
			}
		}
	})
	replies.wantBoth(t)
}
