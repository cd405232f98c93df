package otel

import (
	"cmp"

	global "go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/structout/structout"
)

const scope = "github.com/structout/structout/integrations/otel"

// Option changes what [Hooks] records, or where.
type Option struct {
	apply func(*config)
}

type config struct {
	traces  trace.TracerProvider
	metrics metric.MeterProvider
	agent   string

	content, structured bool
}

// WithTracerProvider sends spans to p, in place of the global provider.
func WithTracerProvider(p trace.TracerProvider) Option {
	return Option{func(c *config) { c.traces = p }}
}

// WithMeterProvider sends metrics to p, in place of the global provider.
func WithMeterProvider(p metric.MeterProvider) Option {
	return Option{func(c *config) { c.metrics = p }}
}

// WithAgentName names the task, such as "invoice", in the run's span and in the
// metrics that are structout's own.
func WithAgentName(name string) Option {
	return Option{func(c *config) { c.agent = name }}
}

// WithContent adds to the spans the instructions, messages, tool definitions,
// arguments, results and the text of errors. Credentials and the bytes of files
// are left out.
//
// A chat span gets gen_ai.system_instructions, gen_ai.input.messages,
// gen_ai.output.messages and gen_ai.tool.definitions as JSON, and
// structout.rejection, the text of what was wrong. An execute_tool span gets
// gen_ai.tool.call.arguments and gen_ai.tool.call.result. A span that failed gets the
// error's text as the description of its status. A file is recorded by its media type
// and any URL.
//
// Each chat span holds the whole conversation so far; the SDK's
// OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT cuts long ones. No environment variable turns
// content on, and metrics never hold any.
func WithContent() Option {
	return Option{func(c *config) { c.content = true }}
}

// WithStructuredContent is [WithContent], but with maps and lists in place of JSON
// strings, as the conventions after version 1.41 ask.
func WithStructuredContent() Option {
	return Option{func(c *config) { c.content, c.structured = true, true }}
}

// Hooks returns hooks that give a span to each run, model call and tool call.
// provider is a name such as "openai", "anthropic", "gcp.gemini" or "aws.bedrock",
// and model is the one that is asked for.
//
// Make them once, for any number of runs, and put them before other around-hooks.
// They never change how a run ends: their own faults go to OpenTelemetry's error handler.
func Hooks(provider, model string, opts ...Option) structout.Hooks {
	var c config
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&c)
		}
	}
	if c.traces == nil {
		c.traces = global.GetTracerProvider()
	}
	if c.metrics == nil {
		c.metrics = global.GetMeterProvider()
	}
	r := &recorder{
		config: c,
		model:  model,
		tracer: c.traces.Tracer(scope, trace.WithSchemaURL(semconv.SchemaURL)),
		meters: newMeters(c.metrics.Meter(scope, metric.WithSchemaURL(semconv.SchemaURL))),
		ofModel: append(ifSet(semconv.GenAIRequestModelKey, model),
			semconv.GenAIProviderNameKey.String(cmp.Or(provider, "unknown"))),
	}
	r.ofAgent = append(ifSet(semconv.GenAIAgentNameKey, c.agent), r.ofModel...)
	return structout.Hooks{AroundRun: r.aroundRun, AroundModelCall: r.aroundModelCall, AroundToolCall: r.aroundToolCall}
}

// A recorder is the state of one call of [Hooks].
type recorder struct {
	config
	model            string
	tracer           trace.Tracer
	meters           *meters
	ofModel, ofAgent attrs
}

type attrs = []attribute.KeyValue
