package plan

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/structout/structout/internal/gotype/rule"
	"github.com/structout/structout/internal/text/jsontree"
)

// objectOf compiles the fields of the struct t. method is nil unless t reads its own JSON.
func (c *compiler) objectOf(t reflect.Type, method *methodShape) (*Object, error) {
	if o := c.objects[t]; o != nil {
		return o, nil
	}
	l, err := layoutOf(t)
	if err != nil {
		return nil, fmt.Errorf("field %w", err)
	}
	if len(l.members) == 0 && l.rest == nil && method == nil && slices.ContainsFunc(reflect.VisibleFields(t), isHidden) {
		return nil, fmt.Errorf("%s has no exported field to fill: export its fields, or give it an UnmarshalJSON method", t)
	}
	if err := checkEmbeddedValidate(t); err != nil {
		return nil, err
	}
	o := &Object{Label: cmp.Or(TypeName(t), "object"), Fields: []Field{}, Embedded: l.embedded, byName: map[string]int{}}
	c.objects[t], c.Objects = o, append(c.Objects, o)
	outer := c.place
	enter := func(m member) {
		c.place = outer + "." + m.Name
		if t.Name() != "" {
			c.place = o.Label + "." + m.Name
		}
	}
	isProbed := method != nil && method.Shape != nil
	o.readsOthers = isProbed && method.Open && !method.isDescribed
	if isProbed && !method.isDescribed {
		o.unproven = c.unprovenFields(t, l.members, method.Shape)
	}
	for i, m := range l.members {
		enter(m)
		var field Field
		isRead := true
		if isProbed {
			field, isRead, err = c.methodField(t, o, m, method.Forms[i], method.isDescribed)
		} else {
			field, err = c.declaredField(t, o, m)
		}
		if err != nil {
			return nil, err
		}
		if isRead {
			o.add(field)
		}
	}
	if isProbed && !method.isDescribed {
		if err := c.addOtherKeys(t, o, method.Others); err != nil {
			return nil, err
		}
	}
	if l.rest != nil {
		enter(*l.rest)
		if o.Rest, err = c.restField(t, o, *l.rest); err != nil {
			return nil, err
		}
	}
	c.place = outer
	return o, nil
}

func isHidden(f reflect.StructField) bool { return !f.IsExported() && f.Name != "_" && !f.Anonymous }

// declaredField compiles the member m of the struct t as its type and tags have it.
func (c *compiler) declaredField(t reflect.Type, o *Object, m member) (Field, error) {
	tags, err := c.readTags(m)
	if err != nil {
		return Field{}, err
	}
	f, err := c.field(t, o, m, tags)
	if err != nil && c.engine.ReadsBindingTag(m.owner, m.StructField) && strings.HasPrefix(err.Error(), "validate tag") {
		err = fmt.Errorf(`%w (the rule is from its binding tag, which WithTagName("validate") turns off)`, err)
	}
	return f, err
}

// restField compiles the member that takes the unknown members of the struct t.
func (c *compiler) restField(t reflect.Type, o *Object, m member) (*Field, error) {
	f, err := c.declaredField(t, o, m)
	if err != nil {
		return nil, err
	}
	n := f.Node.Target()
	if n.Kind != Map && n.Kind != Raw {
		return nil, errors.New(`the json option "embed" does not go with an unmarshal method or ReadAs: remove one`)
	}
	limitsValue := n.Checked || n.MinLen > 0 || n.MaxLen < math.MaxInt
	limitsPresence := f.Default != "" || f.Presence != nil || f.tagRequired
	if limitsValue || limitsPresence {
		return nil, errors.New(`a field with the json option "embed" takes rules only for its keys and values: put them after dive, or in a Validate method of the struct`)
	}
	return &f, nil
}

// field compiles the member m of the struct t with the given tags. It does not add it to o.
func (c *compiler) field(t reflect.Type, o *Object, m member, tags tags) (f Field, err error) {
	f = Field{Name: m.name, GoName: m.Name, Token: jsontree.Quote(m.name) + ":", Index: m.Index}
	f.Prefix = jsontree.NewPrefix(f.Token)
	tags.names = func(goName string) (rule.Field, error) {
		field, err := c.operand(m.owner, goName)
		if err != nil {
			field, err = c.operand(t, goName)
		}
		o.ReadsWire = o.ReadsWire || field.Converted
		return field, err
	}
	written := m.Tag.Get("validate")
	if c.engine.ReadsBindingTag(m.owner, m.StructField) {
		written = m.Tag.Get("binding")
	}
	if rules := strings.Join(tags.validate, ","); rules != written && written+rules != "-" {
		f.Rules = &rules
	}
	tags.presence = &f.Presence
	useFieldMethods(t, m, &tags)
	defaults := tags.take("default")
	f.tagRequired = slices.ContainsFunc(tags.take("required"), func(value string) bool { return value != "false" }) || tags.required()
	oneOf, anyOf := tags.take("oneof_required"), tags.take("anyof_required")
	o.addToGroups(m.name, oneOf, anyOf)
	f.Grouped = oneOf != nil || anyOf != nil
	if f.Node, err = c.node(m.Type, tags); err != nil {
		return f, err
	}
	if f.Node.Nullable && slices.Equal(defaults, []string{"null"}) {
		f.Default = "null"
	} else if f.Default, err = f.Node.Target().defaultJSON(defaults); err != nil {
		return f, fmt.Errorf("default: %w", err)
	}
	requiredByDefault := !m.optional && f.Default == "" && !f.Grouped
	f.Required = tags.required() || (!c.Container && (f.tagRequired || requiredByDefault))
	f.Omittable = (m.optional || f.Grouped) && !f.tagRequired && f.Default == ""
	return f, nil
}

// defaultJSON returns the value of the default keywords of a tag: one, or one
// for each item of a list.
func (n *Node) defaultJSON(values []string) (json string, err error) {
	switch list := n.Kind == Slice || n.Kind == Array; {
	case values == nil:
		return "", nil
	case list && !slices.Equal(values, []string{"[]"}):
		items := make([]string, len(values))
		for i := 0; i < len(values) && err == nil; i++ {
			items[i], err = n.Elem.Target().literal(values[i])
		}
		return "[" + strings.Join(items, ",") + "]", err
	case len(values) > 1:
		return "", errors.New("it is given more than once: keep one")
	}
	json, err = n.literal(values[0])
	if n.Quoted {
		json = jsontree.Quote(json)
	}
	return json, err
}

var (
	qualifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\[\], *]*\.|·\d+`) })
	nonName   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\pL\pN_]+`) })
)

// TypeName returns the name of t, or of what it points to, with no package or
// punctuation: Page[pkg.Item] is Page_Item. It is empty for a built-in type.
func TypeName(t reflect.Type) string {
	for t.Kind() == reflect.Pointer && t.Name() == "" {
		t = t.Elem()
	}
	if _, ours := knownTypes[t]; ours || t.PkgPath() == "" {
		return ""
	}
	name := strings.ReplaceAll(qualifier().ReplaceAllString(t.Name(), ""), "[]", "List_")
	return strings.TrimRight(nonName().ReplaceAllString(name, "_"), "_")
}
