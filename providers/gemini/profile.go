package gemini

import (
	"path"
	"strings"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/schema"
)

var textOnly = chat.Profile{NoTools: true, NoForcedTool: true}

var (
	gemini2 = chat.Profile{Native: true, Dialect: schema.Gemini}
	gemini3 = chat.Profile{Native: true, NativeWithTools: true, Dialect: schema.Gemini}
)

// profiles is looked up by the longest prefix of a model's name. A version that is
// not listed gets no forced call, and no format beside tools.
var profiles = map[string]chat.Profile{
	"":           {Native: true, NoForcedTool: true, Dialect: schema.Gemini},
	"gemini-2.0": gemini2,
	"gemini-2.5": gemini2,
	"gemini-3":   gemini3,
	"gemini-3.1": gemini3,
	"gemini-3.5": gemini3,
	"gemini-3.6": gemini3,
	"gemini-3.7": gemini3,
	"gemini-3.8": gemini3,
	// These aliases move, but never to before Gemini 2.
	"gemini-flash-latest":      gemini2,
	"gemini-flash-lite-latest": gemini2,
	"gemini-pro-latest":        gemini2,
	"gemma-":                   textOnly,
	"gemma-4":                  {NoForcedTool: true},
}

// baseName returns the name without "models/" or a Vertex path.
func baseName(model string) string { return path.Base(strings.ToLower(model)) }

// refusesSystem reports whether a system instruction is an error, as it is before Gemma 4.
func refusesSystem(model string) bool {
	return adapter.ByVersion(map[string]bool{"gemma-": true, "gemma-4": false}, baseName(model))
}

func profileOf(model string) chat.Profile {
	name := baseName(model)
	if strings.HasPrefix(name, "gemini-2") && strings.Contains(name, "-image") {
		return textOnly
	}
	return adapter.ByVersion(profiles, name)
}
