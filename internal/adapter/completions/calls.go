package completions

import (
	"cmp"
	"strings"

	"github.com/structout/structout/internal/adapter"
)

// calls joins the pieces of tool calls. Hosts leave out or repeat indexes, ids
// and names, so no one of those decides which call a piece belongs to.
type calls struct {
	list    []*call
	byIndex map[string]*call
	byID    map[string]*call
}

// A call is a tool call that is being assembled from pieces.
type call struct {
	*adapter.OpenCall
	extra adapter.JSON
	// empty is set while the arguments are "{}", which is not passed on yet:
	// some hosts open with it and then send the real ones.
	empty bool
	// renumbered is set once a piece of the call has come with another id.
	renumbered bool
}

// piece is an item of tool_calls.
type piece struct {
	index, id, name, args string
	extra                 adapter.JSON
}

func pieceOf(item adapter.JSON) piece {
	function := item.Get("function").Or(item.Get("custom")).Or(item)
	p := piece{
		index: item.Get("index").Text(),
		id:    item.Get("id").Text(),
		name:  function.Get("name").Text(),
		args:  function.Get("arguments").Or(function.Get("input")).Arguments(),
		extra: item.Get("extra_content"),
	}
	if p.id == "null" { // Mistral's default
		p.id = ""
	}
	return p
}

// maxNameLength is where a name that comes in pieces stops growing. No tool's is as long.
const maxNameLength = 1024

func (cs *calls) add(reply *adapter.Reply, p piece, streamed bool) {
	var c *call
	if streamed {
		c = cs.continuedBy(p)
	}
	if c == nil && p.id+p.name+p.args == "" {
		return
	}
	if c == nil {
		c = &call{OpenCall: reply.AddCall(p.id, "")}
		cs.list = append(cs.list, c)
	}
	if cs.byIndex == nil {
		cs.byIndex, cs.byID = map[string]*call{}, map[string]*call{}
	}
	c.renumbered = c.renumbered || c.isRenumberedBy(p)
	c.ID = cmp.Or(c.ID, p.id)
	if cs.byIndex[p.index] == nil {
		reply.Keep(len(p.index))
	}
	cs.byIndex[p.index] = c
	if c.ID != "" {
		cs.byID[c.ID] = c
	}
	if continuesName := p.name != c.Name && c.Args() == ""; c.Name == "" || (continuesName && len(c.Name) < maxNameLength) {
		c.Name += p.name
		reply.Keep(len(p.name))
	}
	reply.Keep(p.extra.Size())
	c.extra = p.extra.Detach().Or(c.extra)
	switch {
	case p.args == "" || (c.empty && adapter.Blank(p.args)):
	case p.args == "{}" && c.Args() == "":
		c.empty = true
	default:
		c.empty = false
		c.AddArgs(p.args)
	}
}

// continuedBy returns the call that p continues, or nil if p starts a new one.
func (cs *calls) continuedBy(p piece) *call {
	c, known := cs.byIndex[p.index], cs.byID[p.id]
	if p.name != "" {
		// A gateway may announce a call under one index, and send it whole under the next.
		if c == nil && known != nil && known.Name == p.name && known.hasOnlyName() {
			return known
		}
		if c == nil || c.endsBefore(p) {
			return nil
		}
		return c
	}
	if known != nil && (c == nil || c.ID != p.id) {
		return known
	}
	if len(cs.list) > 0 && p.id == "" && p.args != "" {
		// The arguments may come under no index, or under another than the name did.
		if last := cs.list[len(cs.list)-1]; p.index == "" || (c == nil && last.Name != "" && last.hasOnlyName()) {
			return last
		}
	}
	return c
}

// endsBefore reports whether a piece with a name, at c's index, starts another call.
func (c *call) endsBefore(p piece) bool {
	opens := strings.HasPrefix(p.args, "{")
	isSameCall := p.id != "" && p.id == c.ID && p.name == c.Name
	switch {
	case c.Name == "":
		return false
	case c.isRenumberedBy(p):
		return p.name != c.Name || !c.isContinuedBy(p)
	case isSameCall && (c.empty || p.args == c.Args()):
		return false
	case isSameCall && adapter.Blank(p.args):
		return c.complete() // a gateway may be sending the finished call again
	}
	return (p.name != c.Name || opens) && c.complete()
}

// isRenumberedBy reports whether p has another id than c.
func (c *call) isRenumberedBy(p piece) bool { return p.id != "" && c.ID != "" && p.id != c.ID }

// isContinuedBy reports whether p, which has c's name and a new id, is the next piece
// of c. A few hosts give every piece the name and a new id.
func (c *call) isContinuedBy(p piece) bool {
	switch {
	case c.hasOnlyName():
		// With no index, an object may as well be a second call after one with no arguments.
		return p.args != "" && (p.index != "" || !strings.HasPrefix(p.args, "{"))
	case c.complete():
		return c.renumbered && adapter.Blank(p.args)
	}
	return true
}

// complete reports whether the arguments so far are a whole object.
func (c *call) complete() bool { return c.empty || c.Closed() }

// hasOnlyName reports whether no part of the arguments has arrived.
func (c *call) hasOnlyName() bool { return !c.empty && c.Args() == "" }

// lacksArguments reports whether the last call has only its name, though its
// tool may take arguments.
func (cs *calls) lacksArguments() bool {
	if len(cs.list) == 0 {
		return false
	}
	last := cs.list[len(cs.list)-1]
	return last.hasOnlyName() && !last.IsRepeat() && last.TakesArguments()
}

// end passes on the arguments that were held back.
func (cs *calls) end() {
	for _, c := range cs.list {
		if c.empty {
			c.AddArgs("{}")
		}
	}
}
