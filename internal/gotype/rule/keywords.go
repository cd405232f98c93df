package rule

import (
	"reflect"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/structout/structout/internal/jsonschema/rawschema"
	"github.com/structout/structout/internal/text/report"
)

// Keywords are the JSON Schema keywords that state a rule on strings.
type Keywords struct {
	Format, Pattern, ContentEncoding string
}

// keywordsOf has the keywords for validator's rules on strings. A test checks that the
// patterns agree with validator's.
var keywordsOf = map[string]Keywords{
	"email":            {Format: "email"},
	"url":              {Format: "uri"},
	"uri":              {Format: "uri-reference"},
	"http_url":         {Format: "uri", Pattern: "^[hH][tT][tT][pP][sS]?://.*$"},
	"https_url":        {Format: "uri", Pattern: "^[hH][tT][tT][pP][sS]://.*$"},
	"uuid":             {Format: "uuid"},
	"uuid_rfc4122":     {Format: "uuid"},
	"uuid4":            {Format: "uuid", Pattern: "^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$"},
	"ipv4":             {Format: "ipv4"},
	"ipv6":             {Format: "ipv6"},
	"hostname":         {Format: "hostname"},
	"hostname_rfc1123": {Format: "hostname"},
	"base64":           {ContentEncoding: "base64"},
	"alpha":            {Pattern: "^[a-zA-Z]+$"},
	"alphaspace":       {Pattern: "^[a-zA-Z ]+$"},
	"alphanum":         {Pattern: "^[a-zA-Z0-9]+$"},
	"numeric":          {Pattern: `^[-+]?[0-9]+(\.[0-9]+)?$`},
	"number":           {Pattern: "^[0-9]+$"},
	"hexadecimal":      {Pattern: "^(0[xX])?[0-9a-fA-F]+$"},
	"hexcolor":         {Pattern: "^#([0-9a-fA-F]{3,4}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})$"},
	"e164":             {Pattern: `^\+?[1-9][0-9]{7,14}$`},
	"printascii":       {Pattern: "^[ -~]*$"},
}

// specialise sets the keywords, the problem and the shortcut of a rule that has no alternatives.
func (r *Rule) specialise(name, param string, t reflect.Type) {
	if r.Presence = isPresence(name); r.Presence {
		r.Problem.Type = report.Missing.Type
	}
	if t.Kind() != reflect.String {
		return
	}
	r.Keywords, r.accepts = keywordsOf[name], acceptor(name, param)
	switch literal := regexp.QuoteMeta(param); name {
	case "email", "uuid", "uuid_rfc4122", "url", "ipv4", "ipv6":
		r.Problem = report.Format(r.Keywords.Format)
	case "startswith":
		r.Keywords.Pattern = "^" + literal
	case "endswith":
		r.Keywords.Pattern = literal + "$"
	case "contains":
		r.Keywords.Pattern = literal
	case "datetime":
		r.Keywords.Format = map[string]string{time.DateOnly: "date", time.RFC3339: "date-time"}[param]
	}
}

var isIRI = sync.OnceValue(func() func(string) bool { return rawschema.Format("iri-reference") })

// MayBeURL refuses prose that url.Parse takes, such as "note: see above". It lets
// a path or a query have the characters that RFC 3987 bars and servers take, as in ?a[]=1.
func MayBeURL(s string) bool {
	return !strings.ContainsFunc(s, unicode.IsSpace) && (strings.Contains(s, "/") || isIRI()(s))
}
