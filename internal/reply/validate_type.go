package reply

import (
	"reflect"
	"slices"

	"github.com/structout/structout/internal/gotype/decode"
	"github.com/structout/structout/internal/jsonschema/pattern"
	"github.com/structout/structout/internal/text/prose"
	"github.com/structout/structout/internal/text/report"
)

// This file makes a goType a validator.

func (t goType) validate(c *Contract, json string, v reflect.Value, patterns pattern.Budget) (Verdict, pattern.Budget) {
	verdict := t.decodeClean(t.decodeOptions(c.Settings, c.Mode), c.Variants, json, v, &patterns)
	return verdict, patterns
}

func (goType) decoderInput(settings Settings, json string) decoderInput {
	return decoderInput{json: json, mode: settings.Mode}
}

func (t goType) stream(settings Settings, v reflect.Value) (*decode.Stream, func(string) []report.Issue) {
	decoder := decode.NewStream(t.decodeOptions(settings, settings.Mode), t.node, v)
	return decoder, func(string) []report.Issue { return slices.Clone(decoder.Fault()) }
}

// isVariant reports whether t is one variant of a union, whose values go into an interface.
func (t goType) isVariant() bool { return t.node.Type != t.plan.Root.Type }

func (t goType) decodeOptions(settings Settings, mode report.Mode) decode.Options {
	return decode.Options{Plan: t.plan, Mode: mode, MaxDepth: settings.MaxDepth, MaxBytes: settings.MaxBytes}
}

// decode checks the value at that offset of text, stores it in v, and fills verdict, which must
// be zero. If t is a union, the verdict's Pick is the one of variants that the decoder chose.
func (t goType) decode(opts *decode.Options, variants []*Contract, text string, start int, v reflect.Value, patterns *pattern.Budget, verdict *Verdict) {
	into, isVariant := v, t.isVariant()
	if isVariant {
		into = reflect.New(t.node.Type).Elem()
	}
	var variant int
	verdict.end, variant, verdict.Err = decode.ValueInto(opts, patterns, t.node, into, text, start, &verdict.Report)
	if isVariant {
		v.Set(into)
	}
	if variant >= 0 && variants != nil {
		verdict.Pick = variants[variant]
	}
}

// decodeClean is decode for JSON that an earlier step has made. That JSON is clean, so
// the decoder can stop early only because it is nested too deeply.
func (t goType) decodeClean(opts decode.Options, variants []*Contract, json string, v reflect.Value, patterns *pattern.Budget) (verdict Verdict) {
	t.decode(&opts, variants, json, 0, v, patterns, &verdict)
	if verdict.end == 0 && verdict.Err == nil {
		verdict.Err = &decode.LimitError{Reason: prose.TooDeep(opts.MaxDepth)}
	}
	return verdict
}
