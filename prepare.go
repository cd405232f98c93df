package structout

import (
	"errors"
	"fmt"
	"slices"

	"github.com/structout/structout/chat"
)

// An offeredTool is a tool within one run.
type offeredTool struct {
	Tool
	readArgs  argsReader
	reprompts int // the steps in a row that failed
}

// prepare builds the request that every attempt sends.
func (r *run[T]) prepare(out Output[T]) (err error) {
	switch {
	case r.model == nil:
		return errors.New("structout: the model is nil")
	case out == nil:
		return errors.New("structout: the output is nil")
	case len(r.request.Messages) > 0 || len(r.request.Tools) > 0 || r.request.Format != nil:
		return errors.New("structout: WithRequest takes no Messages, Tools or Format: give them as the messages, by WithTools and as the output")
	}
	profile := chat.ProfileOf(r.model)
	if err := r.addTools(profile); err != nil {
		return err
	}
	if r.reader, err = out.Prepare(&r.req, profile); err != nil {
		return err
	}
	if r.reader == nil || r.reader.text == nil {
		return errors.New("structout: the output's Prepare returned no Reader")
	}
	r.req.Messages, r.req.Tools = slices.Clone(r.req.Messages), slices.Clone(r.req.Tools)
	r.result.Mode, r.result.Fallback = r.mode(), r.reader.fallback
	r.callIDs = map[string]bool{}
	for _, message := range r.req.Messages {
		for _, call := range message.ToolCalls {
			r.callIDs[call.ID] = true
		}
	}
	return r.adaptTools(profile)
}

// addTools offers the tools outside any dialect, so that the output has the
// first claim on a provider's caps.
func (r *run[T]) addTools(profile chat.Profile) error {
	if profile.NoTools && len(r.tools) > 0 {
		return errors.New("structout: the run has tools, but the model's profile says that it cannot call any")
	}
	r.toolbox = map[string]*offeredTool{}
	for i, tool := range r.tools {
		switch {
		case tool.run == nil:
			return fmt.Errorf("structout: tool %d of the run is the zero Tool: make it with NewTool", i+1)
		case r.toolbox[tool.name] != nil:
			return fmt.Errorf("structout: two tools are named %q: rename one", tool.name)
		}
		offered, readArgs, err := tool.offer(&strictSet{})
		if err != nil {
			return fmt.Errorf("tool %q: %w", tool.name, err)
		}
		offered.strict = false
		r.req.Tools = append(r.req.Tools, offered.spec(offered.description))
		r.toolbox[tool.name] = &offeredTool{Tool: tool, readArgs: readArgs}
	}
	return nil
}

// adaptTools puts each tool in the dialect, while the provider's caps allow.
func (r *run[T]) adaptTools(profile chat.Profile) error {
	if len(r.toolbox) == 0 {
		return nil
	}
	strict := strictSetOf(&r.req, profile.Dialect)
	for i, spec := range r.req.Tools {
		tool := r.toolbox[spec.Name]
		if tool == nil {
			continue
		}
		offered, readArgs, err := tool.offer(strict)
		if err != nil {
			return fmt.Errorf("tool %q: %w", spec.Name, err)
		}
		if offered.fallback != nil {
			r.result.Fallback = errors.Join(r.result.Fallback, fmt.Errorf("tool %q: %w", spec.Name, offered.fallback))
		}
		r.req.Tools[i], tool.readArgs = offered.spec(spec.Description), readArgs
	}
	return nil
}

// mode goes by the request, since an Output may change what a basic one prepared.
func (r *run[T]) mode() Mode {
	switch {
	case r.reader.byTool:
		return ModeTool
	case r.req.Format != nil:
		return ModeNative
	}
	return ModePrompted
}
