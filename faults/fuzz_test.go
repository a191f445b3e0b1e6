package faults

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/adapters/registry"
	"agentsync/bus/protocol"
	"agentsync/conflicts"
	"agentsync/internal/alerts"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/rpc"
	"agentsync/internal/self"
	"agentsync/internal/testkit/testbed"
	"agentsync/kv"
)

func received(facts []model.Fact) []model.Fact {
	for i := range facts {
		facts[i].Received = time.Now()
	}
	return facts
}

// noDrift is a repository in which all blobs are alike.
type noDrift struct{}

func (noDrift) Drift(_, _ string) ([]model.Hunk, bool)                 { return nil, true }
func (noDrift) Landed([]string, string) (blobs, marks map[string]bool) { return nil, nil }

func conflictsIn(view kv.Fold, project string) []model.Conflict {
	world := conflicts.World{Sessions: map[string]model.Session{}, Successors: map[string]string{}, Objects: noDrift{}}
	for _, session := range view.Roster(project, time.Now()) {
		world.Sessions[session.Ref] = session
	}
	for _, checkout := range kv.Checkouts.All(view.View, project) {
		known := conflicts.Checkout{Checkout: checkout.Value, Host: checkout.Fact.Host}
		for _, change := range kv.Changes.Values(view.View, project) {
			if change.Checkout == known.ID {
				known.Changes = append(known.Changes, change)
			}
		}
		world.Checkouts = append(world.Checkouts, known)
	}
	for _, claim := range kv.Claims.Values(view.View, project) {
		world.Leases = append(world.Leases, conflicts.Lease{Claim: claim})
	}
	for _, takeover := range kv.Takeovers.Values(view.View, project) {
		world.Successors[takeover.Session] = takeover.Successor
	}
	world.Breakages = kv.Breakages.Values(view.View, project)
	found := conflicts.Find(world)
	for _, session := range world.Sessions {
		reader := alerts.Reader{Session: session, Sessions: world.Sessions, Now: time.Now()}
		reader.Conflicts(found)
		reader.ForUser(found)
	}
	return found
}

// laterFacts are of the kinds and fields that format 1 lacks, from the writers of its checkouts.
func laterFacts(t testing.TB, sound []model.Fact) (bodies []string) {
	for _, fact := range sound {
		value, _ := fact.Value() // one that has none is no checkout
		checkout, isCheckout := value.(model.Checkout)
		if !isCheckout {
			continue
		}
		side := model.TargetSide{Path: "cart.go", Lines: []model.Range{{Start: 2, Count: 1}}, Excerpts: []model.Excerpt{{After: "1234567"}}}
		checkout.Target = &model.Target{Branch: "main", Name: "origin/main", History: checkout.History, Conflicts: []model.TargetConflict{{
			Kind: model.ConflictDependency, Cause: model.CauseUsed, Path: "cart.go", Symbols: []string{"Total"},
			Renamed: []model.Renaming{{Old: "Total", New: "Sum"}}, By: []string{"claude:1"}, Ours: side, Theirs: side,
		}}}
		for _, later := range []any{
			checkout,
			model.Breakage{ID: "b", Path: "cart.go", Sides: [2]model.BrokenSide{{Checkout: checkout.ID}, {Branch: "main"}}, Lines: "FAIL"},
			model.SharedSnapshot{Checkout: checkout.ID, Parts: 1, Bundle: model.Bundle{Commit: checkout.Head, Pack: []byte("PACK")}},
			model.QueueEntry{Task: "vat", Goal: "Add VAT", After: []string{"rates"}},
			model.Hold{ID: "h", Task: "vat", Holder: "claude:1", Replaces: []string{"g"}},
			model.Wait{ID: "w", Session: "claude:1", Kind: "task", Subject: "vat", Since: time.Now()},
		} {
			draft := model.NewDraft(later)
			fact.Kind, fact.Key = draft.Kind, draft.Key
			check(t, fact.SetValue(later))
			body, err := protocol.Encode(fact)
			check(t, err)
			bodies = append(bodies, string(body))
		}
	}
	return bodies
}

// FuzzFacts lays a message over a project that has a conflict. Changed bytes
// seldom leave JSON whole, so it also puts a value in place of one of the message's.
func FuzzFacts(f *testing.F) {
	var sound []model.Fact
	for _, message := range keptMessages(f) {
		facts, err := protocol.Decode([]byte(message.Body))
		check(f, err)
		sound = append(sound, received(facts)...)
		for i, value := range []string{"", "null", "[]", "[{}]", "{}", "-1", "9223372036854775807", `""`} {
			f.Add(message.Body, uint8(20+5*i), value)
		}
	}
	for _, body := range laterFacts(f, sound) {
		f.Add(body, uint8(0), "")
		f.Add(body, uint8(18), "null")
	}
	f.Fuzz(func(t *testing.T, body string, place uint8, value string) {
		facts, err := protocol.Decode([]byte(replaceValue(body, int(place), value)))
		if err != nil {
			return
		}
		view := kv.NewFold("")
		view.Apply(sound)
		for i := range facts {
			facts[i].Seq++ // or the sound one would stay
		}
		view.Apply(received(facts))
		for _, project := range view.Projects() {
			for _, conflict := range conflictsIn(view, project) {
				if len(conflict.Sessions) == 0 {
					t.Errorf("a conflict has no session: %+v", conflict)
				}
			}
		}
		view.Expire(time.Now().Add(2 * model.RecordsKept))
	})
}

// replaceValue replaces the value of a document's nth field, counting round.
func replaceValue(document string, n int, value string) string {
	fields := strings.SplitAfter(document, `":`)
	if len(fields) < 2 || value == "" {
		return document
	}
	start := len(strings.Join(fields[:1+n%(len(fields)-1)], ""))
	old := json.NewDecoder(strings.NewReader(document[start:]))
	if old.Decode(new(json.RawMessage)) != nil {
		return document
	}
	return document[:start] + value + document[start+int(old.InputOffset()):]
}

// FuzzRequests sends a real node hook payloads in every agent's dialect, and
// the same bytes as the arguments of operations that stay on the machine.
func FuzzRequests(f *testing.F) {
	ann := testbed.New(f).Host("ann")
	ops := []string{rpc.OpHook, api.AddNotes.Name, api.CloseNotes.Name, api.AddTask.Name, api.Send.Name, api.List.Name}
	agents := registry.All(adapters.Env{})
	edit := model.Edit{Path: ann.Dir + "/cart.go", Op: model.OpModify, Patches: []model.Patch{{Old: "sum", New: "total"}}}
	edit.Before, edit.After = new("sum\n"), new("total\n")
	for _, session := range []*testbed.Session{ann.Session("claude", "Add tax"), ann.Session("codex", "Round it")} {
		for _, event := range []adapters.HookEvent{
			{Phase: adapters.PhasePrompt, Prompt: "Go on"}, {Phase: adapters.PhaseStop},
			{Phase: adapters.PhaseBeforeTool, Command: "git stash"}, {Phase: adapters.PhaseBeforeTool, Edits: []model.Edit{edit}},
			{Phase: adapters.PhaseAfterTool, Edits: []model.Edit{edit}},
		} {
			args, payload := session.HookCall(event)
			for agent := range agents {
				f.Add(uint8(agent), args[2], string(payload), uint8(0), "")
			}
		}
	}
	f.Add(uint8(0), "", `{"text":"a","to":"person:b","name":"c","refs":["1"],"ids":["d"],"notes":[{"kind":"todo","text":"e"}]}`, uint8(0), "null")
	home := ann.Client("").Home
	f.Fuzz(func(t *testing.T, agent uint8, event, payload string, place uint8, value string) {
		payload = replaceValue(payload, int(place), value)
		for _, op := range ops {
			request := rpc.Request{Op: op, Version: self.Version, Cwd: ann.Dir, Vars: ann.Vars, Args: []byte(payload)}
			if op == rpc.OpHook {
				name := agents[int(agent)%len(agents)].Info().Name
				request.Args, _ = json.Marshal(rpc.HookArgs{Agent: name, Event: event, Payload: []byte(payload), Deadline: time.Now().Add(time.Second)})
			} else if event != "" || !json.Valid(request.Args) {
				break
			}
			conn, err := rpc.Dial(home)
			check(t, err)
			check(t, json.NewEncoder(conn).Encode(request))
			response := rpc.Response{Working: true}
			for responses := json.NewDecoder(conn); response.Working; {
				response = rpc.Response{}
				check(t, responses.Decode(&response))
			}
			check(t, conn.Close())
			if op == rpc.OpHook && response.Error != "" || strings.Contains(response.Error, "a fault in agentsync") {
				t.Fatalf("%s: %s", op, response.Error)
			}
		}
	})
}
