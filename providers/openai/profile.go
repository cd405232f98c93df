package openai

import (
	"path"
	"regexp"
	"strings"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/schema"
)

// traits is what a model's name tells.
type traits struct {
	profile chat.Profile
	// own marks OpenAI's models, which take max_completion_tokens. Many other
	// servers know only max_tokens.
	own bool
	// toolsNeedResponses marks models that refuse tools on Chat Completions
	// while they reason, as they do by default.
	toolsNeedResponses bool
	// oneCall marks open models. A server forces a call on them by a grammar,
	// and if that allows several, a weak model repeats it until it is cut off.
	oneCall bool
}

var (
	toolsOnly = chat.Profile{Dialect: schema.OpenAI}
	full      = chat.Profile{Native: true, NativeWithTools: true, Dialect: schema.OpenAI}
	unforced  = chat.Profile{Native: true, NativeWithTools: true, NoForcedTool: true, Dialect: schema.OpenAI}
	// compatible suits llama.cpp, Ollama and vLLM: they enforce a format, but
	// it shuts out tools, and they obey or ignore a forced call.
	compatible = chat.Profile{Native: true, Dialect: schema.OpenAI}
)

var traitsByPrefix = map[string]traits{
	"":                  {profile: compatible, oneCall: true},
	"gpt-":              {profile: unforced, own: true},
	"gpt-3.5":           {profile: toolsOnly, own: true},
	"gpt-4":             {profile: toolsOnly, own: true},
	"gpt-4o":            {profile: full, own: true},
	"gpt-4o-2024-05-13": {profile: toolsOnly, own: true},
	"gpt-4.1":           {profile: full, own: true},
	"gpt-5":             {profile: full, own: true},
	"gpt-5.6":           {profile: full, own: true, toolsNeedResponses: true},
	"gpt-6":             {profile: full, own: true, toolsNeedResponses: true},
	"gpt-oss":           {profile: compatible, oneCall: true},
	"chatgpt-":          {profile: unforced, own: true},
	"codex-":            {profile: unforced, own: true},
	"o1":                {profile: full, own: true},
	"o3":                {profile: full, own: true},
	"o4":                {profile: full, own: true},
	"claude-":           {profile: chat.Profile{NoForcedTool: true}},
	"gemini-":           {profile: compatible},
	"deepseek-":         {profile: chat.Profile{NoForcedTool: true}},
}

// baseName drops a gateway's "vendor/" and a fine-tuned model's "ft:".
func baseName(model string) string {
	return strings.TrimPrefix(path.Base(strings.ToLower(model)), "ft:")
}

// familyOf returns the first word of a model's name, such as "deepseek".
func familyOf(model string) string {
	name := baseName(model)
	if end := strings.IndexFunc(name, func(r rune) bool { return r < 'a' || r > 'z' }); end >= 0 {
		return name[:end]
	}
	return name
}

var oSeries = regexp.MustCompile(`^o\d`)

func traitsOf(model string) traits {
	name := baseName(model)
	t := adapter.ByPrefix(traitsByPrefix, name)
	if !t.own && oSeries.MatchString(name) {
		return traitsByPrefix["gpt-"]
	}
	return t
}

func profileOf(model string, onResponses bool) chat.Profile {
	t := traitsOf(model)
	if t.toolsNeedResponses && !onResponses {
		t.profile.NoTools, t.profile.NativeWithTools, t.profile.NoForcedTool = true, false, true
	}
	return t.profile
}
