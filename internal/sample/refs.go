package sample

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"github.com/structout/structout/internal/syntax"
)

// rootURL names a schema that has no $id. Nothing is ever loaded from it.
var rootURL = &url.URL{Scheme: "https", Host: "sample.invalid", Path: "/schema"}

// A site is where in the document a value is.
type site struct {
	pointer string
	base    *url.URL
}

func (s *Schema) index(v *syntax.Value, at site) {
	for _, id := range (rules{v}).all("$id", "id") {
		if address, err := at.base.Parse(id.Text); err == nil && id.Text != "" {
			s.named[address.String()] = v
			at.base, address.Fragment = address, ""
		}
	}
	for _, anchor := range (rules{v}).all("$anchor", "$dynamicAnchor") {
		s.named[at.base.String()+"#"+anchor.Text] = v
	}
	s.sites[v] = at
	for i, item := range v.Items {
		s.index(item, site{at.pointer + "/" + strconv.Itoa(i), at.base})
	}
	for _, m := range v.Members {
		s.index(m.Value, site{at.pointer + "/" + url.PathEscape(syntax.EscapeStep(m.Key)), at.base})
	}
}

// refOf takes a $dynamicRef for a plain one, and leaves the rest to the check.
func refOf(schema *syntax.Value) *syntax.Value {
	return cmp.Or(schema.Get("$ref"), schema.Get("$dynamicRef"))
}

// target returns what the reference in schema means, or nil.
func (s *Schema) target(schema *syntax.Value) *syntax.Value {
	ref := refOf(schema)
	if ref == nil {
		return nil
	}
	address, err := cmp.Or(s.sites[schema].base, rootURL).Parse(ref.Text)
	if err != nil {
		return nil
	}
	if !strings.HasPrefix(address.Fragment, "/") {
		return s.named[address.String()]
	}
	steps := strings.Split(address.Fragment, "/")[1:]
	address.Fragment = ""
	at := s.named[address.String()]
	for _, step := range steps {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(at.AsArray()) {
			at = at.Items[i]
		} else {
			at = at.Get(syntax.UnescapeStep(step))
		}
	}
	return at
}
