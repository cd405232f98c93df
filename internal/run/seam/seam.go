// Package seam declares what the root shares with the other packages of this
// module, such as batch and eval, and does not export to programs.
//
// There is one way in: the method Internal of structout.Reader, which takes a
// [Token]. The root's seam.go lists what that method gives.
package seam

import (
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/reply"
)

// Token is the argument of Reader.Internal. No other module can make one.
type Token struct{ _ struct{} }

// Output describes what a Reader reads.
type Output struct {
	// Contract is that of the output's binding, in no dialect.
	Contract     *reply.Contract
	Optional     bool
	AllowDecline bool
}

// Answer is an output that a run accepted, in the form in which it is stored.
type Answer struct {
	// JSON has every repair and correction applied, and is in no dialect.
	JSON string
	// Name is the variant that the model chose.
	Name   string
	Absent bool
}

// PreparedRun describes a run as it stands before its first hook or model call.
type PreparedRun struct {
	// Request is as the output's Prepare left it: the run's tools are not yet in
	// the model's dialect, and the tool for corrections is not yet added.
	Request chat.Request
	Profile chat.Profile
	// Mode is a structout.Mode.
	Mode   string
	Output Output
	// OutputContracts and ToolContracts are those of the schemas that the run sends.
	OutputContracts, ToolContracts []*reply.Contract
	Fields                         Fields
}

// Counts are what a run's limits are held against. Journals store them.
type Counts struct {
	// Reprompts counts the re-prompts of the output.
	Reprompts int `json:"reprompts,omitempty"`
	// ToolReprompts counts, for each tool by name, the steps in a row in which it failed.
	ToolReprompts map[string]int `json:"tool_reprompts,omitempty"`
	// ModelCalls counts the calls that did not fail.
	ModelCalls  int `json:"model_calls,omitempty"`
	SpentTokens int `json:"spent_tokens,omitempty"`
}

// A Watcher follows the model calls of one run. It costs less than a hook.
type Watcher interface {
	// BeforeCall is called when the run needs a reply to messages, before it checks its limits.
	BeforeCall(messages []chat.Message)
	// AfterCall is called once a call is counted, and before its reply is read. reply is nil if
	// the call failed, even if a part of one came. cost is the tokens that were counted.
	AfterCall(reply *chat.Response, cost int)
}

// RunState is the state of a run that its hooks and its result do not show. The
// run writes it, so use it only in a Watcher, or before or after the run.
type RunState struct {
	// To go on with an earlier run, set Counts to that run's.
	Counts
	// Watcher may be nil.
	Watcher Watcher
	// AnswerJSON is the [Answer.JSON] of the run's value, once it has one.
	AnswerJSON string
	// Fields is set before the first hook runs.
	Fields Fields
}
