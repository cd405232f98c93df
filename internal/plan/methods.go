package plan

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/structout/structout/internal/rawschema"
	"github.com/structout/structout/internal/syntax"
)

// Validator is a type that checks itself.
type Validator interface{ Validate() error }

// The schema methods of invopop/jsonschema.
type (
	schemaStater    interface{ JSONSchema() *jsonschema.Schema }
	schemaExtender  interface{ JSONSchemaExtend(*jsonschema.Schema) }
	schemaAliaser   interface{ JSONSchemaAlias() any }
	propertyAliaser interface{ JSONSchemaProperty(name string) any }
	fieldDescriber  interface{ GetFieldDocString(goName string) string }
)

// method returns a new t as an I, if t has I's methods on a value or a pointer.
func method[I any](t reflect.Type) (I, bool) {
	m, ok := reflect.TypeAssert[I](reflect.New(t))
	return m, ok
}

func (c *compiler) useMethods(n *Node, t tags) (err error) {
	_, n.Validates = method[Validator](n.Type)
	if n.Kind == JSON || n.Kind == Text {
		if n.Fields, err = c.engine.CompileStruct(n.Type); err != nil {
			return fmt.Errorf("a validate tag in %s: %w", n.Type, err)
		}
	}
	if m, ok := method[schemaAliaser](n.Type); ok && t.alias == nil {
		t.alias = reflect.TypeOf(m.JSONSchemaAlias())
	}
	if t.alias != nil {
		n.alias, err = c.node(t.alias, tags{})
		return err
	}
	m, ok := method[schemaStater](n.Type)
	if !ok {
		return c.aliasOwnFields(n)
	}
	if n.own = m.JSONSchema(); n.own == nil || !n.isScalar() {
		return nil
	}
	// Known to the plan, an enum can serve as the tag of a union.
	var values []string
	for _, value := range append(slices.Clone(n.own.Enum), n.own.Const) {
		if json, err := json.Marshal(value); err == nil && value != nil {
			values = append(values, syntax.Tree(string(json)).Text)
		}
	}
	if values != nil {
		if err := n.restrict(values); err != nil {
			return fmt.Errorf("the enum from %s.JSONSchema: %w", n.Type, err)
		}
	}
	return nil
}

// aliasOwnFields takes a jsonschema tag in a struct with UnmarshalJSON to say that
// its fields do describe its JSON.
func (c *compiler) aliasOwnFields(n *Node) (err error) {
	if n.Kind != JSON || n.Type.Kind() != reflect.Struct || !slices.ContainsFunc(reflect.VisibleFields(n.Type), func(f reflect.StructField) bool {
		return f.Tag.Get("jsonschema")+f.Tag.Get("jsonschema_description") != ""
	}) {
		return nil
	}
	n.alias = &Node{Kind: Struct, Type: n.Type, Limits: Limits{MaxLen: math.MaxInt}}
	n.alias.Object, err = c.object(n.Type)
	return err
}

func useFieldMethods(t reflect.Type, m member, tags *tags) {
	if aliaser, ok := method[propertyAliaser](t); ok {
		tags.alias = reflect.TypeOf(aliaser.JSONSchemaProperty(m.name))
	}
	if describer, ok := method[fieldDescriber](t); ok {
		if text := describer.GetFieldDocString(m.Name); text != "" {
			tags.schema = append(tags.schema, keyword{name: "description", value: text})
		}
	}
}

// state gives n a Stated schema if its methods or tags add a rule to its schema
// that the plan does not check.
func (c *compiler) state(n *Node) error {
	_, extends := method[schemaExtender](n.Type)
	states := n.own != nil || n.alias != nil || n.Object != nil && len(n.Object.groups.OneOf)+len(n.Object.groups.AnyOf) > 0
	for name := range n.notes.Extras {
		states = states || !strings.HasPrefix(name, "x-")
	}
	if !states && !extends {
		return nil
	}
	doc, err := c.document(n, nil)
	if err != nil {
		return err
	}
	if !states {
		plain, err := c.document(n, n)
		if err != nil || withoutAnnotations(doc.Clone()).Equal(withoutAnnotations(plain)) {
			return err
		}
	}
	if n.Stated, err = rawschema.Compile(doc, rawschema.Options{}); err != nil {
		return fmt.Errorf("its schema methods or tags give an invalid schema: %w", err)
	}
	n.Checked = true
	n.Nullable = n.Nullable || n.Kind == JSON && n.own != nil && n.Stated.Kinds()&syntax.Null != 0
	return nil
}

// withoutAnnotations strips from a schema the keywords that limit nothing.
func withoutAnnotations(v *syntax.Value) *syntax.Value {
	v.Members = slices.DeleteFunc(v.Members, func(m syntax.Member) bool {
		// A property of one of these names has a schema for its value.
		return m.Value.Kind != syntax.Object && slices.Contains([]string{"title", "description", "examples", "$comment"}, m.Key)
	})
	for _, m := range v.Members {
		withoutAnnotations(m.Value)
	}
	for _, item := range v.Items {
		withoutAnnotations(item)
	}
	return v
}
