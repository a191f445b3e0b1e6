package teams

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// onDisk returns the content of every file below a folder.
func onDisk(t *testing.T, dir string) string {
	var all strings.Builder
	check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path) // a folder, or a file that has just gone
		all.Write(content)
		return nil
	}))
	return all.String()
}

func hostNamed(h *testbed.Host, name string) (found api.TeamHost) {
	for _, host := range hosts(h).Hosts {
		if host.Name == name {
			found = host
		}
	}
	return found
}

func TestASealedProjectIsReadByItsMembersAlone(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann := member(bed, hub, "ann", "--sealed", "--level", "transcripts")
	ann.Run("share", "--code")
	ann.Git("checkout", "-b", "falcon-branch")
	session := ann.Session("claude", "Build the falcon prompt")
	session.Write("falcon_path.go", "package shop\n\nfunc FalconSymbol() string { return \"falcon source\" }\n")
	session.Reply("The falcon flies")
	ann.Run("context", "--decision", "falcon note")

	bob := member(bed, hub, "bob")
	bob.Run("context", "--decision", "falcon note of bob's")
	waiting := hosts(bob).Shares[0]
	testbed.WantText(t, bob.Try("conflicts").Stderr, "ann (ann) can admit it", waiting.Fingerprint)
	wantAbsent(t, "a host that is not admitted", bob.Run("list", "--json")+strings.Join(words(t, bob), ""), session.ID, "falcon notefalcon")
	wantFailure(t, bob.Try("share", "--admit", "bob", "--yes"), "is not admitted")
	if got := hostNamed(ann, "bob").Access; got != api.AccessNone {
		t.Errorf("bob is listed as %q", got)
	}
	wantFailure(t, ann.Try("share", "--admit", "bob"), waiting.Fingerprint, "--yes")
	awaitWords(t, []string{"falcon note"}, ann)

	testbed.WantText(t, ann.Run("share", "--admit", "bob", "--yes"), waiting.Fingerprint)
	awaitWords(t, []string{"falcon note", "falcon note of bob's"}, ann, bob)
	await(t, bob, "The falcon flies", "show", session.Ref)
	await(t, bob, "falcon source", "diff", session.Ref)
	bob.Run("send", "--to", session.Ref, "falcon message")
	await(t, ann, "falcon message", "inbox")

	ann.Run("share", "--expel", "bob")
	ann.Run("context", "--decision", "falcon after bob")
	await(t, bob, "was expelled", "conflicts")

	// A newcomer of ann's own gets in while her host is off, and reads the past, also bob's note.
	token := strings.TrimSpace(ann.Run("invite", "--reusable"))
	ann.Run("node", "stop")
	box := bed.Host("box")
	box.Vars["AGENTSYNC_JOIN"] = token
	for _, note := range []string{"falcon after bob", "falcon note of bob's"} {
		await(t, box, note, "context")
	}
	await(t, box, "falcon source", "diff", session.Ref)
	wantAbsent(t, "an expelled host's disk", onDisk(t, bob.State("bus")), "falcon after bob")
	wantAbsent(t, "the hub's disk", strings.ToLower(onDisk(t, hub.State("hub"))), "falcon", session.ID, `"kind":"change"`)

	// The operator's revocation starts a new key too.
	before := hosts(ann).Shares[0]
	hub.Run("revoke", "box")
	testbed.Eventually(t, "the roster to lose the box and its token", func() bool {
		after := hosts(ann).Shares[0]
		return len(before.Members) == 2 && len(after.Members) == 1 && after.Invites == 0
	})
}

func TestSealingWithdrawsThePlainFacts(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	ann.Run("context", "--decision", "ann's")
	bob.Run("context", "--decision", "bob's")
	awaitWords(t, []string{"ann's", "bob's"}, ann, bob)

	ann.Run("share", "--sealed")
	awaitWords(t, []string{"bob's"}, bob)
	ann.Run("share", "--admit", "bob", "--yes")
	awaitWords(t, []string{"ann's", "bob's"}, ann, bob)

	// Neither unsharing nor a hub without the roster brings plain text back.
	bob.Run("unshare")
	ann.Run("node", "stop")
	hub.Wipe("streams", "rosters.jsonl")
	hub.Restart()
	bob.Run("share")
	bob.Run("context", "--decision", "falcon")
	await(t, ann, "falcon", "context")
	wantAbsent(t, "the hub's disk", onDisk(t, hub.State("hub")), "falcon")
}

func TestOwnHostsGetMoreThanTheTeam(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	laptop, server, namesake, listed := member(bed, hub, "ann", "--level", "edits"), bed.Host("server"), bed.Host("namesake"), member(bed, hub, "cy")
	server.Run("join", strings.TrimSpace(laptop.Run("invite")))
	namesake.Run("join", hub.Invite("ann"))
	laptop.Configure("[team]\nown_hosts = [\"" + hosts(listed).Hosts[0].Origin + "\"]\n")
	session := laptop.Session("claude", "Build the falcon")
	session.Reply("The falcon flies")
	laptop.Run("context", "--decision", "falcon note")
	laptop.Run("share", "--own-level", "transcripts")

	for _, own := range []*testbed.Host{server, listed} {
		await(t, own, "The falcon flies", "show", session.Ref)
		await(t, own, "falcon note", "context")
	}
	await(t, namesake, "needs level transcripts", "show", session.Ref)
	if team, own := hostNamed(namesake, "ann").Level, hostNamed(server, "ann").Level; team != model.LevelEdits || own != model.LevelTranscripts {
		t.Errorf("the team sees level %q, and an own host %q", team, own)
	}
	laptop.Run("node", "stop")
	testbed.WantText(t, await(t, server, "is offline", "show", session.Ref), "The falcon flies")
	wantAbsent(t, "the hub and a host of the same name", onDisk(t, hub.State("hub"))+onDisk(t, namesake.State("bus")), "falcon")

	laptop.Run("share", "--own-level", "edits")
	await(t, server, "needs level transcripts", "show", session.Ref)
	testbed.WantText(t, server.Run("list", "--json"), session.ID)
}

func TestTheOperatorCapsAndSees(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub("--max-level", "edits")
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	session := ann.Session("claude", "Build the falcon")
	session.Write("tax.go", "package shop // falcon\n")
	session.Reply("Done")
	ann.Run("context", "--decision", "falcon note")
	shared := ann.Try("share", "--level", "transcripts", "--code")
	testbed.WantText(t, shared.Stdout, "at level edits.", "the hub caps sharing at level edits")
	testbed.WantText(t, shared.Stderr, "every member can read this of shop")
	await(t, bob, "tax.go", "changes")
	wantFailure(t, bob.Try("diff", session.Ref), "at level edits, without code")
	wantAbsent(t, "the hub's disk", onDisk(t, hub.State("hub")), "falcon", `"kind":"snapshot"`)

	hub.Invite("ci", "--reusable")
	ann.Run("invite")
	testbed.WantText(t, hub.Run("invite", "--list"), "ci", "the operator", "any number", "ann")
	wantAbsent(t, "a member's list", ann.Run("invite", "--list"), "the operator")
	testbed.WantText(t, hub.Run("hosts"), "This machine runs the hub at "+hub.Address, "2 open invites", "bob")
	testbed.WantText(t, hub.Try("doctor").Stdout, "runs on this machine: 2 hosts", "caps sharing at level edits")
}

func TestWhatCannotBeSeenIsSaid(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	expired := hub.Invite("ci", "--reusable", "--expires", "1s")
	ann, box := member(bed, hub, "ann"), bed.Host("box")
	ann.Run("unshare")
	testbed.Eventually(t, "the token to expire", func() bool { return strings.Contains(hub.Run("invite", "--list"), "No invite") })
	box.Vars["AGENTSYNC_JOIN"] = expired
	for h, reason := range map[*testbed.Host]string{ann: "is not shared", box: "the token has expired"} {
		await(t, h, reason, "conflicts")
		testbed.WantText(t, h.Try("doctor").Stdout, reason)
		session := h.Unhooked("claude", "Add VAT")
		hook := func() string {
			args, payload := session.HookCall(adapters.HookEvent{Phase: adapters.PhasePrompt})
			return h.Pipe(string(payload), args...).Stdout
		}
		testbed.WantText(t, hook(), reason)
		wantAbsent(t, "the second hook", hook(), reason)
	}
}

func TestRestoringTheMembersDoesNotUndoARevocation(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	revoked := member(bed, hub, "max")
	members := filepath.Join(hub.State("hub"), "members.json")
	backup := hub.Read(members)
	hub.Run("revoke", "max")
	revoked.Run("node", "stop")
	hub.Kill()
	hub.Write(members, backup)
	hub.Restart()
	await(t, revoked, "was revoked", "hosts")
}
