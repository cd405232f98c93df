package gemini

import (
	"path"
	"strings"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/schema"
)

var textOnly = chat.Profile{NoTools: true, NoForcedTool: true}

// profiles goes by the longest prefix of a name.
var profiles = map[string]chat.Profile{
	"":         {Native: true, NoForcedTool: true, Dialect: schema.Gemini},
	"gemini-2": {Native: true, Dialect: schema.Gemini},
	"gemini-3": {Native: true, NativeWithTools: true, Dialect: schema.Gemini},
	"gemma-":   textOnly,
}

func profileOf(model string) chat.Profile {
	name := path.Base(strings.ToLower(model)) // without "models/" or a Vertex path
	if strings.HasPrefix(name, "gemini-2") && strings.Contains(name, "-image") {
		return textOnly
	}
	return adapter.ByPrefix(profiles, name)
}
