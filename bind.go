package structout

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/structout/structout/internal/plan"
	"github.com/structout/structout/internal/rawschema"
	"github.com/structout/structout/internal/reply"
	"github.com/structout/structout/internal/syntax"
)

// Bind returns the binding whose schema and checks come from T and its tags.
// A bad tag or an unsupported type is an error that names the field.
//
// Each type is compiled once and kept for the life of the program, unless the
// options include [WithRule].
func Bind[T any](opts ...BindOption) (*Binding[T], error) {
	c, err := bindType(reflect.TypeFor[T](), opts)
	if err != nil {
		return nil, err
	}
	return &Binding[T]{c}, nil
}

// BindSchema returns the binding for a JSON Schema of any draft from 4 to
// 2020-12. The schema judges a reply, and T only holds it: T is any, a map,
// json.RawMessage or a struct. Numbers in an any are json.Number.
func BindSchema[T any](doc []byte, opts ...BindOption) (*Binding[T], error) {
	c, err := bindSchema(reflect.TypeFor[T](), doc, opts)
	if err != nil {
		return nil, fmt.Errorf("structout: %w", err)
	}
	return &Binding[T]{c}, nil
}

func bindSchema(t reflect.Type, doc []byte, opts []BindOption) (*contract, error) {
	config, err := newBindConfig(opts)
	if err != nil {
		return nil, err
	}
	parsed, err := syntax.ParseDocument(doc)
	if err != nil {
		return nil, fmt.Errorf("the schema is %w", err)
	}
	raw, err := rawschema.Compile(parsed, rawschema.Options{Documents: config.documents, ForbidExtra: config.ForbidExtra})
	if err != nil {
		return nil, err
	}
	container, err := plan.Compile(t, plan.Options{Unions: config.unions, Rules: config.rules, Container: true})
	if err != nil {
		return nil, err
	}
	if container.Root.Takes()&raw.Kinds()&^syntax.Null == 0 && raw.Kinds()&^syntax.Null != 0 {
		return nil, fmt.Errorf("%s cannot hold any value of this schema: bind it to any, or to a type of the same shape", t)
	}
	return config.named(reply.ForSchema(raw, container, config.Settings)), nil
}

func (c *bindConfig) named(base *contract) *contract {
	if c.name == "" && c.description == "" {
		return base
	}
	return base.Named(c.name, c.description)
}

// Compiled types: by reflect.Type where there are no options, else by typeKey.
var compiled sync.Map

type typeKey struct {
	t        reflect.Type
	settings reply.Settings
	unions   string
}

func bindType(t reflect.Type, opts []BindOption) (*contract, error) {
	if len(opts) == 0 {
		if c, ok := compiled.Load(t); ok {
			return c.(*contract), nil
		}
	}
	config, err := newBindConfig(opts)
	if err != nil {
		return nil, fmt.Errorf("structout: %w", err)
	}
	c, err := config.compile(t)
	if err != nil {
		return nil, fmt.Errorf("structout: %w", err)
	}
	if len(opts) == 0 {
		compiled.Store(t, c)
	}
	return config.named(c), nil
}

func (c *bindConfig) compile(t reflect.Type) (*contract, error) {
	if c.documents != nil {
		return nil, errors.New("WithDocument is for BindSchema")
	}
	key := typeKey{t, c.Settings, c.unionsKey()}
	cacheable := c.rules == nil // functions cannot be compared
	if known, ok := compiled.Load(key); ok && cacheable {
		return known.(*contract), nil
	}
	p, err := plan.Compile(t, plan.Options{Unions: c.unions, Rules: c.rules, ForbidExtra: c.ForbidExtra})
	if err != nil {
		return nil, err
	}
	made, err := reply.ForType(p, c.Settings)
	if err == nil && cacheable {
		compiled.Store(key, made)
	}
	return made, err
}

// unionsKey spells the unions by the addresses of their types, since names are not unique.
func (c *bindConfig) unionsKey() string {
	if c.unions == nil {
		return ""
	}
	var entries []string
	for union, variants := range c.unions {
		entry := fmt.Sprintf("%p", union)
		for _, variant := range variants {
			entry += fmt.Sprintf(",%p", variant)
		}
		entries = append(entries, entry)
	}
	slices.Sort(entries)
	return fmt.Sprint(entries)
}
