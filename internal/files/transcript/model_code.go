package transcript

import (
	"crypto/sha256"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/text/lazyregexp"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/internal/text/secret"
)

// code is what reflection shows of a model and stays the same from one run of a program to
// the next. It lacks the variables that a function uses, which reflection cannot see.
type code struct {
	names    []string // of types and functions
	lines    []string // the same, but with the file and line of each function literal
	settings []string // the string fields, which may say which model is asked
}

// ByCode returns m, which has no name, with its code and the label as its identity.
func ByCode(m chat.Model, label string) Labelled {
	c := &code{}
	c.addModel(reflect.ValueOf(m), maxModelDepth)
	if label != "" {
		c.settings = append(c.settings, label)
	}
	return Labelled{Model: m, Identity: c.identity()}
}

func (c *code) identity() Identity {
	const maxCodeBytes = 300
	text := report.Shorten(strings.Join(c.names, " "), maxCodeBytes)
	if len(c.settings) > 0 {
		text += " #" + shortDigest(c.settings)
	}
	return Identity{Model: text, CodeLines: shortDigest(slices.Concat(c.lines, c.settings))}
}

func shortDigest(texts []string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", texts))
	return fmt.Sprintf("%x", sum[:6])
}

// maxModelDepth ends the walk of a model that holds itself.
const maxModelDepth = 12

var (
	modelType = reflect.TypeFor[chat.Model]()
	// wrapperPackages have the wrappers that pass on a model's name, and so leave it the same model.
	wrapperPackages = []string{modelType.PkgPath(), path.Join(modelType.PkgPath(), "../retry"), path.Join(modelType.PkgPath(), "../fake")}
)

// addModel adds the model v and those that it wraps, to the given depth.
func (c *code) addModel(v reflect.Value, depth int) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if v = reflect.Indirect(v); !v.IsValid() || depth == 0 {
		return
	}
	if v.Kind() == reflect.Func {
		c.addFunc(v)
		return
	}
	wrapped := modelsIn(v)
	isOurWrapper := len(wrapped) > 0 && slices.Contains(wrapperPackages, v.Type().PkgPath())
	if !isOurWrapper {
		c.names, c.lines = append(c.names, v.Type().String()), append(c.lines, v.Type().String())
		c.addSettings("", v)
	}
	for _, inner := range wrapped {
		c.addModel(inner, depth-1)
	}
}

// modelsIn returns the fields of v that are a chat.Model, and the items of those that are a list of them.
func modelsIn(v reflect.Value) (models []reflect.Value) {
	switch {
	case v.Kind() == reflect.Interface && v.Type().Implements(modelType):
		return []reflect.Value{v}
	case v.Kind() == reflect.Slice && v.Type().Elem() == modelType:
		for i := range v.Len() {
			models = append(models, v.Index(i))
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			models = append(models, modelsIn(v.Field(i))...)
		}
	}
	return models
}

// addSettings adds the strings and functions in v, which is in the field of that name. It leaves
// out keys and addresses, which change while the model stays the same, and numbers, which are
// often counters.
func (c *code) addSettings(name string, v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if text := v.String(); text != "" && !strings.Contains(text, "://") && !secret.IsCredential(name, text) {
			c.settings = append(c.settings, text)
		}
	case reflect.Func:
		c.addFunc(v)
	case reflect.Struct:
		for i := range v.NumField() {
			c.addSettings(v.Type().Field(i).Name, v.Field(i))
		}
	}
}

// literalName matches the name that the compiler gives to a function literal.
var literalName = lazyregexp.New(`\.func\d+(?:\.\d+)*$`)

func (c *code) addFunc(v reflect.Value) {
	f := runtime.FuncForPC(v.Pointer())
	if f == nil {
		return
	}
	name := path.Base(f.Name())
	position := name
	if literalName().MatchString(name) {
		file, line := f.FileLine(f.Entry())
		position = fmt.Sprintf("%s:%d", path.Base(file), line)
	}
	c.names, c.lines = append(c.names, name), append(c.lines, position)
}
