package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/structout/structout"
	"github.com/structout/structout/internal/test/payload"
	"github.com/structout/structout/schema"
)

// An order is the Go type of the replies that try each keyword of a raw schema.
type order struct {
	Kind, Email, At, Code string
	Price                 float64
	Note                  *string
}

// orderSchema returns a schema of an order, in which changed has the schemas of some properties.
func orderSchema(changed map[string]string) string {
	var properties []string
	for _, p := range [][2]string{
		{"Kind", `"string"`}, {"Email", `"string"`}, {"At", `"string"`}, {"Code", `"string"`},
		{"Price", `"number"`}, {"Note", `["string","null"]`},
	} {
		property, ok := changed[p[0]]
		if !ok {
			property = `{"type":` + p[1] + `}`
		}
		properties = append(properties, fmt.Sprintf("%q:%s", p[0], property))
	}
	return `{"type":"object","additionalProperties":false,"required":["Kind"],"properties":{` + strings.Join(properties, ",") + `}}`
}

// rawRows shows what a raw schema costs, for each kind of Go value that may store a reply.
func rawRows(s settings) ([][]string, error) {
	rows := [][]string{{"reply and schema", "`any`", "`json.RawMessage`", "a struct"}}
	var errs []error
	add := func(row []string, err error) {
		if errs = append(errs, err); row != nil {
			rows = append(rows, row)
		}
	}
	add(rawRow[payload.Classification](s, "147 bytes", "", payload.SmallJSON))
	add(rawRow[payload.Invoice](s, "2 KB", "", payload.InvoiceJSON))
	add(rawRow[payload.Entities](s, "100 KB", "", payload.EntitiesJSON))

	var orders []string
	for i := range 300 {
		const format = `{"Kind":"%c","Email":"user%d@example.com","At":"2025-03-14T09:%02d:00Z","Code":"AB-%04[2]d","Price":%[2]d.75,"Note":null}`
		orders = append(orders, fmt.Sprintf(format, 'a'+i%3, i, i%60))
	}
	with := func(name, property string) string { return orderSchema(map[string]string{name: property}) }
	branches := with("Kind", `{"const":"a"}`) + "," + with("Kind", `{"const":"b"}`) + "," + with("Kind", `{"const":"c"}`)
	for _, c := range [][2]string{
		{"`$ref`", `{"$ref":"#/$defs/order"}`},
		{"`enum`", with("Kind", `{"enum":["a","b","c"]}`)},
		{"`pattern`", with("Code", `{"pattern":"^[A-Z]{2}-\\d{4}$"}`)},
		{"`format`", orderSchema(map[string]string{"Email": `{"format":"email"}`, "At": `{"format":"date-time"}`})},
		{"`multipleOf`", with("Price", `{"minimum":0,"multipleOf":0.25}`)},
		{"`anyOf` with null", with("Note", `{"anyOf":[{"type":"string"},{"type":"null"}]}`)},
		{"`oneOf` of three objects", `{"oneOf":[` + branches + `]}`},
		{"`additionalProperties`", `{"type":"object","additionalProperties":{"type":["string","number","null"]}}`},
	} {
		doc := `{"type":"array","items":` + c[1] + `,"$defs":{"order":` + orderSchema(nil) + `}}`
		add(rawRow[[]order](s, "300 rows, "+c[0], doc, "["+strings.Join(orders, ",")+"]"))
	}
	return rows, errors.Join(errs...)
}

// rawRow times doc against a plain parse into a T. If doc is empty, it is the schema of T.
func rawRow[T any](s settings, name, doc, reply string) ([]string, error) {
	if !s.rows.MatchString(name) {
		return nil, nil
	}
	typed, err := structout.Bind[T]()
	if err != nil {
		return nil, err
	}
	if doc == "" {
		doc = typed.Schema().String()
	}
	untyped, anyErr := structout.BindSchema[any]([]byte(doc))
	text, textErr := structout.BindSchema[json.RawMessage]([]byte(doc))
	stored, storedErr := structout.BindSchema[T]([]byte(doc))
	if err := errors.Join(anyErr, textErr, storedErr); err != nil {
		return nil, err
	}
	plain, intoAny, intoText, intoT := whole(typed, reply), whole(untyped, reply), whole(text, reply), whole(stored, reply)
	err = s.measure(1, plain, intoAny, intoText, intoT)
	return []string{name, s.ratio(intoAny, plain), s.ratio(intoText, plain), s.ratio(intoT, plain)}, err
}

// definitions returns count schemas of orders that stand under the pointer at, and the
// properties of an object that uses the first of them.
func definitions(at string, count, used int) (schemas, properties string) {
	var defs, refs []string
	for i := range count {
		defs = append(defs, fmt.Sprintf(`"d%d":%s`, i, orderSchema(nil)))
		refs = append(refs, fmt.Sprintf(`"p%d":{"$ref":"%s/d%[1]d"}`, i, at))
	}
	return "{" + strings.Join(defs, ",") + "}", "{" + strings.Join(refs[:used], ",") + "}"
}

// bindRows shows what it costs to compile a raw schema, and to adapt it to a dialect.
func bindRows(s settings) ([][]string, error) {
	defs, properties := definitions("#/$defs", 300, 300)
	components, uses := definitions("api.json#/components/schemas", 2000, 20)
	api := structout.WithDocument("api.json", []byte(`{"openapi":"3.1.0","components":{"schemas":`+components+`}}`))
	rows := [][]string{{"schema", "`BindSchema`", "`BindSchema` and `For(OpenAI)`"}}
	for _, c := range []struct {
		name, doc string
		opts      []structout.BindOption
	}{
		{"6 properties", orderSchema(nil), nil},
		{"300 definitions", `{"type":"object","properties":` + properties + `,"$defs":` + defs + `}`, nil},
		{"20 of 2,000 in an OpenAPI document", `{"type":"object","properties":` + uses + `}`, []structout.BindOption{api}},
	} {
		bindFor := func(dialect schema.Dialect) *job {
			return &job{run: func() error {
				b, err := structout.BindSchema[any]([]byte(c.doc), c.opts...)
				if err == nil {
					_, err = b.For(dialect)
				}
				return err
			}}
		}
		plain, adapted := bindFor(schema.Dialect{}), bindFor(schema.OpenAI)
		if err := s.measure(1, plain, adapted); err != nil {
			return nil, err
		}
		rows = append(rows, []string{c.name, figure(plain.micros / 1000), figure(adapted.micros / 1000)})
	}
	return rows, nil
}
