package faults

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

// lost lists what a later JSON value lacks of an earlier one, or has otherwise. Added fields are no loss.
func lost(path string, earlier, later any) (losses []string) {
	switch earlier := earlier.(type) {
	case map[string]any:
		fields, _ := later.(map[string]any)
		for name, value := range earlier {
			losses = append(losses, lost(path+"."+name, value, fields[name])...)
		}
	case []any:
		items, isList := later.([]any)
		if !isList || len(items) != len(earlier) {
			return []string{fmt.Sprintf("%s was %v and is %v", path, earlier, later)}
		}
		for i := range earlier {
			losses = append(losses, lost(fmt.Sprint(path, ".", i), earlier[i], items[i])...)
		}
	default:
		if earlier != later {
			losses = append(losses, fmt.Sprintf("%s was %v and is %v", path, earlier, later))
		}
	}
	return losses
}

func TestAnUpgradedTeamKeepsAllThatTheReleaseWrote(t *testing.T) {
	released := testbed.Released(t)
	bed := newBed(t)
	bed.Program = released
	hub, ann, bob := bed.Hub(), bed.Host("ann"), bed.Host("bob")
	ann.Configure("[conflicts]\nignore = [\"*.snap\"]\n")
	ann.Run("join", hub.Invite("ann"))
	bob.Run("join", hub.Invite("bob"))

	// The release writes something of every sort.
	written := newLedger(t)
	written.write(ann)
	written.write(bob)
	forgotten := ann.Unhooked("claude", "A private errand")
	ann.Run("forget", forgotten.Ref)
	anns, bobs := ann.Session("claude", "Add tax"), bob.Session("codex", "Round it")
	anns.Edit("cart.go", "return sum", "return sum * 2")
	bobs.Edit("cart.go", "return sum", "return sum / 2")
	testbed.Eventually(t, "the conflict", func() bool { return len(ann.Conflicts()) > 0 && len(bob.Conflicts()) > 0 })
	anns.Prompt("Go on") // by now it has been told of the conflict
	anns.Reply("Done")
	ann.Run("claim", "billing/**", "--for", "1h")
	ann.Run("mute", ann.Unhooked("claude", "An experiment").Ref)
	ann.Run("send", "--to", anns.Ref, "unread at the upgrade")
	written.settle(ann, bob)
	testbed.Eventually(t, "the hub to have the claim", func() bool {
		return !testbed.JSON[api.ClaimList](ann, "claim").Claims[0].Provisional
	})

	queries := []string{"show " + anns.Ref, "search tax", "conflicts", "changes", "context", "task list", "inbox", "mute"}
	answers := func() map[string]any {
		all := map[string]any{}
		for _, query := range queries {
			var answer any
			check(t, json.Unmarshal([]byte(ann.Run(append(strings.Fields(query), "--json")...)), &answer))
			all[query] = answer
		}
		return all
	}
	before := answers()
	ann.Run("node", "stop")

	// This version opens the folders, and has all of them.
	bob.Run("node", "stop")
	hub.Kill()
	hub.Program, ann.Program, bob.Program = testbed.Program(t), testbed.Program(t), testbed.Program(t)
	hub.Restart()
	written.settle(bob, ann)
	for _, loss := range lost("", before, answers()) {
		t.Error(loss)
	}
	testbed.WantText(t, ann.Run("claim"), "billing/**")
	if listed := ann.Run("list", "--json"); strings.Contains(listed, forgotten.ID) {
		t.Errorf("a forgotten session is back: %s", listed)
	}
	told := anns.Prompt("And now?")
	if !strings.Contains(told, "unread at the upgrade") || strings.Contains(told, "Conflict") {
		t.Errorf("want the unread message, and no conflict told twice; got:\n%s", told)
	}
}

func TestAnOlderHostOrHubIsRefusedUntilItIsUpgraded(t *testing.T) {
	released := testbed.Released(t)
	for _, older := range []string{"this host", "the hub"} {
		t.Run(older, func(t *testing.T) {
			bed := newBed(t)
			hub, ann := &testbed.Hub{Host: bed.Host("hub"), Address: "127.0.0.1:0"}, bed.Host("ann")
			map[string]*testbed.Host{"this host": ann, "the hub": hub.Host}[older].Program = released
			hub.Restart()
			token := hub.Invite("ann")
			for range 2 {
				testbed.WantText(t, ann.Try("join", token).Stderr, "upgrade agentsync on "+older)
			}
			if count := strings.Count(hub.Log(), "upgrade agentsync"); count > 1 {
				t.Errorf("the hub has logged it %d times", count)
			}

			ann.Run("node", "stop")
			hub.Kill()
			hub.Program, ann.Program = testbed.Program(t), testbed.Program(t)
			hub.Restart()
			testbed.WantText(t, ann.Run("join", token), "Connected")
		})
	}
}
