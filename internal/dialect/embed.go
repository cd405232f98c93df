package dialect

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/structout/structout/internal/syntax"
)

// wrapperKey holds a root that is no object.
const wrapperKey = "response"

// definitions are the $defs of a schema that others are embedded in.
type definitions struct {
	names   set
	members []syntax.Member
}

// embed returns a copy of doc that works at the pointer home of another
// schema. Its definitions move to defs, and its references become pointers.
func (defs *definitions) embed(doc *syntax.Value, home string) (*syntax.Value, *document) {
	d := newDocument(doc.Clone())
	moved := map[[2]string]string{}
	for _, keyword := range defsKeywords {
		for _, m := range membersOf(d.root.Get(keyword)) {
			name := defs.names.claim(LegalName(m.Key))
			moved[[2]string{keyword, m.Key}] = "/$defs/" + name
			defs.members = append(defs.members, member(name, m.Value))
		}
	}
	for i := 0; i < len(d.schemas); i++ { // resolving may find more
		for _, keyword := range refKeywords {
			ref := d.schemas[i].Get(keyword)
			if !is(ref, syntax.String) {
				continue
			}
			if target := d.resolve(d.schemas[i], keyword); target != nil {
				ref.Text = movedRef(d.steps(target), home, moved)
			}
		}
	}
	for _, v := range d.schemas {
		v.Members = slices.DeleteFunc(v.Members, func(m syntax.Member) bool {
			isName := slices.Contains([]string{d.idKey, "$schema", "$anchor", "$dynamicAnchor", "$recursiveAnchor"}, m.Key)
			return isName && m.Value.Kind != syntax.Object || v == d.root && slices.Contains(defsKeywords, m.Key)
		})
		for _, keyword := range refKeywords[1:] {
			if v.Get("$ref") == nil {
				rename(v, keyword, "$ref")
			}
		}
	}
	if isTrue(d.root) {
		return object(), d
	}
	return d.root, d
}

func movedRef(steps []string, home string, moved map[[2]string]string) string {
	if len(steps) >= 2 {
		if def, ok := moved[[2]string(steps)]; ok {
			home, steps = def, steps[2:]
		}
	}
	var ref strings.Builder
	ref.WriteString("#" + home)
	for _, step := range steps {
		ref.WriteString("/" + url.PathEscape(escapeStep.Replace(step)))
	}
	return ref.String()
}

func (defs *definitions) addTo(root *syntax.Value) *syntax.Value {
	if len(defs.members) > 0 {
		root.Set("$defs", object(defs.members...))
	}
	return root
}

func rename(v *syntax.Value, from, to string) {
	for i, m := range v.Members {
		if m.Key == from {
			v.Members[i].Key = to
		}
	}
}

// withObjectRoot returns doc with a root that any tool takes as its
// parameters, and whether it had to wrap doc for that.
func withObjectRoot(doc *syntax.Value) (root *syntax.Value, wrapped bool) {
	if isPlainObject(doc) {
		return typedAsObject(doc.Clone()), false
	}
	defs := definitions{names: set{}}
	if target := soleTarget(newDocument(doc)); isPlainObject(target) {
		outer, _ := defs.embed(doc, "")
		root = typedAsObject(soleTarget(newDocument(defs.addTo(outer))).Clone())
		for _, m := range outer.Members {
			if m.Key != "$ref" && !bearsRule(m) {
				root.Set(m.Key, m.Value)
			}
		}
	} else {
		var inner *syntax.Value
		inner, _ = defs.embed(doc, "/properties/"+wrapperKey)
		root, wrapped = defs.addTo(record(member(wrapperKey, inner))), true
	}
	if draft := doc.Get("$schema"); draft != nil {
		insert(root, 0, "$schema", draft.Clone())
	}
	return root, wrapped
}

// soleTarget returns the schema that the root stands for, if it is only a reference.
func soleTarget(d *document) *syntax.Value {
	const mostHops = 32
	v := d.root
	for range mostHops {
		if !is(v.Get("$ref"), syntax.String) {
			break
		}
		if !d.refAlone && slices.ContainsFunc(v.Members, func(m syntax.Member) bool {
			return m.Key != "$ref" && (bearsRule(m) || slices.Contains(combinators, m.Key)) && textOf(m.Value) != "object"
		}) {
			return nil
		}
		v = d.resolve(v, "$ref")
	}
	return v
}

// combinators are refused at the root of a tool, strict or not.
var combinators = []string{"$ref", "$dynamicRef", "$recursiveRef", "allOf", "anyOf", "oneOf", "not", "enum", "const"}

func isPlainObject(v *syntax.Value) bool {
	if slices.ContainsFunc(combinators, func(keyword string) bool { return v.Get(keyword) != nil }) {
		return false
	}
	if names := v.Get("type"); names != nil {
		kinds, _ := kindsNamed(names)
		return kinds == syntax.Object
	}
	return v.Get("properties") != nil
}

func typedAsObject(v *syntax.Value) *syntax.Value {
	if v.Get("type") == nil {
		insert(v, 0, "type", nil)
	}
	v.Set("type", str("object"))
	return v
}

// Choice returns a schema for one of docs: a union of objects that hold a name
// under "kind", and a value for the doc of that name under "data".
func Choice(names []string, docs []*syntax.Value) *syntax.Value {
	defs := definitions{names: set{}}
	options := array()
	for i, doc := range docs {
		data, d := defs.embed(doc, "/anyOf/"+strconv.Itoa(i)+"/properties/data")
		d.upgrade()
		kind := typed("string")
		kind.Set("const", str(names[i]))
		options.Items = append(options.Items, record(member("kind", kind), member("data", data)))
	}
	return defs.addTo(object(member("anyOf", options)))
}

// upgrade respells what means something else in draft 2020-12, so that schemas
// of several drafts can share a document.
func (d *document) upgrade() {
	for _, v := range d.schemas {
		if d.hidesSiblings(v) {
			v.Members = slices.DeleteFunc(v.Members, bearsRule)
		}
		if is(v.Get("items"), syntax.Array) {
			rename(v, "items", "prefixItems")
			rename(v, "additionalItems", "items")
		}
		for bound, exclusive := range exclusiveOf {
			if flag := v.Get(exclusive); is(flag, syntax.Bool) {
				if v.Delete(exclusive); isTrue(flag) {
					rename(v, bound, exclusive)
				}
			}
		}
	}
}
