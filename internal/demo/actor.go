package demo

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/registry"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Actor is a scripted session. Each of its steps returns what its hooks told the model.
type Actor struct {
	Ref, ID, Agent string
	Host           *Host
	Cwd            string
	Transcript     string
	// Hooked says whether it calls hooks, as an agent does after `install`.
	Hooked bool

	scribe adapters.Scribe
}

// Refusal is the error of a step that a hook stopped.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Cast lists the agents that can be played.
func Cast() []adapters.Info {
	return model.FilterMap(registry.All(adapters.Env{}), func(adapter adapters.Adapter) (adapters.Info, bool) {
		_, isScribe := adapter.(adapters.Scribe)
		return adapter.Info(), isScribe
	})
}

// Actor begins a session of an agent in a folder.
func (h *Host) Actor(agent, cwd string) (*Actor, error) {
	all := registry.All(registry.EnvOf(h.Vars))
	i := slices.IndexFunc(all, func(adapter adapters.Adapter) bool { return adapter.Info().Name == agent })
	scribe, ok := all[max(i, 0)].(adapters.Scribe)
	if i < 0 || !ok {
		return nil, fmt.Errorf("agent %q cannot be played", agent)
	}
	hex := text.NewID() + text.NewID()
	id := strings.Join([]string{hex[:8], hex[8:12], hex[12:16], hex[16:20], hex[20:]}, "-")
	a := &Actor{Ref: model.Ref(agent, id), ID: id, Agent: agent, Host: h, Cwd: cwd, Hooked: true, scribe: scribe}
	var opening []any
	a.Transcript, opening = scribe.Transcript(id, cwd)
	return a, errors.Join(os.MkdirAll(filepath.Dir(a.Transcript), 0o700), a.append(opening))
}

func (a *Actor) append(records []any) error {
	var lines bytes.Buffer
	for _, record := range records {
		if err := json.NewEncoder(&lines).Encode(record); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(a.Transcript, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = lines.WriteTo(file)
	return errors.Join(err, file.Close())
}

// Record appends entries to the transcript, and calls no hook.
func (a *Actor) Record(entries ...model.Entry) error {
	var records []any
	for _, entry := range entries {
		entry.Time = cmp.Or(entry.Time, time.Now().UTC())
		records = append(records, a.scribe.Records(a.ID, a.Cwd, entry)...)
	}
	return a.append(records)
}

// HookCall gives the arguments and input with which the agent would run a hook.
func (a *Actor) HookCall(event adapters.HookEvent) (args []string, input []byte) {
	event.Thread.Session, event.Transcript, event.Cwd = a.ID, a.Transcript, a.Cwd
	name, payload := a.scribe.Hook(event)
	input, _ = json.Marshal(payload) // maps of strings
	return []string{"hook", a.Agent, name}, input
}

// Hook runs a hook, and records what it adds to the conversation.
func (a *Actor) Hook(ctx context.Context, event adapters.HookEvent) (string, error) {
	if !a.Hooked {
		return "", nil
	}
	args, input := a.HookCall(event)
	cmd := a.Host.Command(ctx, a.Cwd, "agentsync", args...)
	cmd.Stdin = bytes.NewReader(input)
	printed, err := output(cmd)
	if err != nil || printed == "" {
		return "", err
	}
	if reason := gjson.Get(printed, "hookSpecificOutput.permissionDecisionReason").Str; reason != "" {
		return "", Refusal(reason)
	}
	told := cmp.Or(gjson.Get(printed, "hookSpecificOutput.additionalContext").Str, gjson.Get(printed, "reason").Str, printed)
	return told, a.Record(model.Entry{Kind: model.EntryInjected, Text: told})
}

// Prompt is the person typing.
func (a *Actor) Prompt(ctx context.Context, words string) (string, error) {
	if err := a.Record(model.Entry{Kind: model.EntryPrompt, Text: words}); err != nil {
		return "", err
	}
	return a.Hook(ctx, adapters.HookEvent{Phase: adapters.PhasePrompt, Prompt: words})
}

// Reply is the agent ending its turn.
func (a *Actor) Reply(ctx context.Context, words string) (string, error) {
	if err := a.Record(model.Entry{Kind: model.EntryReply, Text: words}, model.Entry{Kind: model.EntryTurnEnd}); err != nil {
		return "", err
	}
	return a.Hook(ctx, adapters.HookEvent{Phase: adapters.PhaseStop})
}

// Edit replaces the first old in a file.
func (a *Actor) Edit(ctx context.Context, name, old, replacement string) (string, error) {
	content, err := os.ReadFile(filepath.Join(a.Cwd, name))
	if err != nil || !bytes.Contains(content, []byte(old)) {
		return "", errors.Join(fmt.Errorf("%s does not hold %q", name, old), err)
	}
	return a.change(ctx, name, strings.Replace(string(content), old, replacement, 1), model.Patch{Old: old, New: replacement})
}

// Write makes or replaces a whole file.
func (a *Actor) Write(ctx context.Context, name, content string) (string, error) {
	return a.change(ctx, name, content)
}

func (a *Actor) change(ctx context.Context, name, after string, patches ...model.Patch) (string, error) {
	edit := model.Edit{Path: filepath.Join(a.Cwd, name), Op: model.OpModify, CallID: text.NewID(), Patches: patches, After: &after}
	before, err := os.ReadFile(edit.Path)
	if edit.Before = new(string(before)); err != nil {
		edit.Op = model.OpCreate
	}
	return a.tool(ctx, adapters.HookEvent{CallID: edit.CallID, Edits: []model.Edit{edit}}, func() error {
		return errors.Join(os.MkdirAll(filepath.Dir(edit.Path), 0o755), os.WriteFile(edit.Path, []byte(after), 0o644),
			a.Record(model.Entry{Kind: model.EntryEdit, Edit: &edit}))
	})
}

// Shell runs a command line with sh, as the agent's shell tool would.
func (a *Actor) Shell(ctx context.Context, line string) (string, error) {
	call := model.Command{CallID: text.NewID(), Line: line, Running: true, Began: time.Now()}
	return a.tool(ctx, adapters.HookEvent{CallID: call.CallID, Command: line}, func() error {
		if err := a.Record(model.Entry{Kind: model.EntryCommand, Command: &call}); err != nil {
			return err
		}
		printed, err := a.Host.Command(ctx, a.Cwd, "sh", "-c", line).CombinedOutput()
		call.Running, call.Failed, call.Output = false, err != nil, string(printed)
		return a.Record(model.Entry{Kind: model.EntryCommand, Command: &call})
	})
}

func (a *Actor) tool(ctx context.Context, event adapters.HookEvent, run func() error) (string, error) {
	event.Phase = adapters.PhaseBeforeTool
	before, err := a.Hook(ctx, event)
	if err == nil {
		err = run()
	}
	if err != nil {
		return "", err
	}
	event.Phase = adapters.PhaseAfterTool
	after, err := a.Hook(ctx, event)
	return strings.TrimSpace(before + "\n" + after), err
}
