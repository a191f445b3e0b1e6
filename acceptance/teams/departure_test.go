package teams

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentsync/bus/protocol"
	"agentsync/internal/testkit/testbed"
)

// awaitRoster waits until a host's roster of the project that it is in has just those hosts.
func awaitRoster(t *testing.T, h *testbed.Host, names ...string) {
	t.Helper()
	testbed.Eventually(t, "the roster on "+h.Name+" to be "+strings.Join(names, ", "), func() bool {
		var members []string
		for _, share := range hosts(h).Shares {
			for _, member := range share.Members {
				if share.Here {
					members = append(members, strings.Fields(member)[0])
				}
			}
		}
		return slices.Equal(members, names)
	})
}

// wantShutOut has a member write a note, and checks that a host which has caught up with the hub lacks it.
func wantShutOut(t *testing.T, writer, outsider *testbed.Host) {
	t.Helper()
	writer.Run("context", "--decision", "falcon")
	testbed.Eventually(t, "the note to be sent", func() bool {
		team := hosts(writer)
		return team.Connected && team.Waiting == 0
	})
	outsider.Run("node", "stop") // a new connection reads all before it answers
	await(t, outsider, "Connected", "hosts")
	await(t, outsider, "is sealed and this host", "conflicts")
	wantAbsent(t, "the notes of "+outsider.Name, outsider.Run("context"), "falcon")
}

func admit(t *testing.T, by *testbed.Host, name string) {
	t.Helper()
	await(t, by, "is a member", "share", "--admit", name, "--yes")
}

// otherProject gives a host a second repository, which is the same project on every host.
func otherProject(h *testbed.Host) *testbed.Host {
	dir := filepath.Join(h.Home, "vault")
	h.Git("init", dir)
	other := h.In(dir)
	other.Git("config", "agentsync.project", "vault")
	other.Git("commit", "--allow-empty", "-m", "Start on "+h.Name)
	return other
}

func TestADepartureHoldsThoughTheHostIsBackBeforeAnyMember(t *testing.T) {
	for name, depart := range map[string]func(hub *testbed.Hub, server *testbed.Host){
		"leave":  func(_ *testbed.Hub, server *testbed.Host) { server.Run("leave") },
		"revoke": func(hub *testbed.Hub, _ *testbed.Host) { hub.Run("revoke", "server") },
		"leave while the hub is away": func(hub *testbed.Hub, server *testbed.Host) {
			hub.Kill()
			server.Run("leave")
			server.Run("node", "stop")
			hub.Restart()
		},
		"leave before the hub loses its streams": func(hub *testbed.Hub, server *testbed.Host) {
			server.Run("leave")
			hub.Wipe("streams", "rosters.jsonl")
			hub.Restart()
		},
	} {
		t.Run(name, func(t *testing.T) {
			bed := newBed(t)
			hub := bed.Hub()
			ann, server := member(bed, hub, "ann", "--sealed"), bed.Host("server")
			server.Run("join", strings.TrimSpace(ann.Run("invite")))
			ann.Run("share", "--own-level", "transcripts")
			awaitRoster(t, ann, "ann", "server")
			ann.Run("node", "stop")

			depart(hub, server)
			server.Run("join", hub.Invite("carl"))
			wantShutOut(t, ann, server)
			if share := hosts(ann).Shares[0]; len(share.Members) != 1 || len(share.OwnHosts) != 0 {
				t.Errorf("ann has %+v", share)
			}
			admit(t, ann, "server")
			await(t, server, "falcon", "context")
		})
	}
}

func TestLeavingEndsAPlaceOnAStockServer(t *testing.T) {
	bed := newBed(t)
	url, ann, bob := bed.NATS(), bed.Host("ann"), bed.Host("bob")
	ann.Run("join", url, "--sealed")
	bob.Run("join", url)
	admit(t, ann, "bob")
	ann.Run("node", "stop")
	bob.Run("leave")
	bob.Run("join", url)
	wantShutOut(t, ann, bob)

	ann.Run("leave")
	ann.Run("join", url)
	await(t, ann, "all its members have left", "conflicts")
	ann.Run("share", "--roster", "new")
	awaitRoster(t, ann, "ann")
}

func TestAHostThatLeftReturnsByANewInviteAndItsOwnInvitesEnd(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, server := member(bed, hub, "ann", "--sealed"), bed.Host("server")
	server.Run("join", strings.TrimSpace(ann.Run("invite")))
	awaitRoster(t, server, "ann", "server")
	made, again := strings.TrimSpace(server.Run("invite")), strings.TrimSpace(ann.Run("invite"))
	ann.Run("context", "--decision", "falcon")
	hosts(ann)
	ann.Run("node", "stop")
	server.Run("leave")
	wantFailure(t, server.Try("join", made), "token was revoked")
	server.Run("join", again)
	await(t, server, "falcon", "context")
	testbed.Eventually(t, "both invites to end", func() bool { return hosts(ann).Shares[0].Invites == 0 })
	awaitRoster(t, ann, "ann", "server")
}

func TestAContainerThatAgesOutLosesItsPlaceAndNotItsNotes(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub("--age-out", "500ms")
	ann, box := member(bed, hub, "ann", "--sealed"), bed.Host("box")
	invitation := testbed.JSON[protocol.Invitation](ann, "invite", "--reusable")
	ann.Run("node", "stop")
	box.Vars["AGENTSYNC_JOIN"] = invitation.Token
	ageOut := func(note string) {
		box.Run("context", "--decision", note)
		awaitRoster(t, box, "ann", "box")
		testbed.Eventually(t, "the note to be sent", func() bool {
			team := hosts(box)
			return team.Shares[0].Admitted && team.Waiting == 0
		})
		box.Run("node", "stop")
		testbed.Eventually(t, "the box to age out", func() bool { return len(hosts(hub.Host).Hosts) == 1 })
	}
	ageOut("first")
	ageOut("second") // its token is still good
	awaitWords(t, []string{"first", "second"}, ann)
	awaitRoster(t, ann, "ann")

	ann.Run("invite", "--cancel", invitation.ID)
	delete(box.Vars, "AGENTSYNC_JOIN")
	box.Run("join", hub.Invite("carl"))
	wantShutOut(t, ann, box)
}

func TestAnExpulsionIsMadeWhateverItsHostDoesNext(t *testing.T) {
	for _, next := range []string{"unshare", "leave", "share --roster new"} {
		t.Run(next, func(t *testing.T) {
			bed := newBed(t)
			hub := bed.Hub()
			ann, bob, eve := member(bed, hub, "ann", "--sealed"), member(bed, hub, "bob"), member(bed, hub, "eve")
			admit(t, ann, "bob")
			admit(t, ann, "eve")
			bob.Run("node", "stop")
			hub.Kill()
			ann.Run("share", "--expel", "eve", "--yes")
			ann.Run(strings.Fields(next)...)
			ann.Run("node", "stop")
			hub.Restart()
			hosts(ann)
			await(t, bob, "expelled", "hosts")
			wantShutOut(t, bob, eve)
			if next == "leave" {
				awaitRoster(t, bob, "bob")
				testbed.Eventually(t, "the hub to lose ann", func() bool { return len(hosts(hub.Host).Hosts) == 2 })
			}
		})
	}
}

func TestAReusableTokenIsForOneProjectUnlessItSaysOtherwise(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, one, all := member(bed, hub, "ann"), bed.Host("one"), bed.Host("all")
	if result := ann.In(ann.Home).Try("invite", "--reusable"); result.Exit != 2 {
		t.Errorf("outside a repository: %+v", result)
	}
	one.Run("join", strings.TrimSpace(ann.Run("invite", "--reusable")))
	all.Run("join", strings.TrimSpace(ann.Run("invite", "--reusable", "--all-projects")))
	vault, onesVault, allsVault := otherProject(ann), otherProject(one), otherProject(all)
	vault.Run("share", "--sealed")
	onesVault.Run("share")
	allsVault.Run("share")
	wantShutOut(t, vault, onesVault)
	await(t, allsVault, "falcon", "context")

	// Its own project may be sealed later. What is for own hosts spans projects, so it gets none of that.
	ann.Run("share", "--sealed", "--own-level", "transcripts")
	session := ann.Session("claude", "Build it")
	session.Reply("The heron flies")
	ann.Run("context", "--decision", "for the shop")
	await(t, one, "for the shop", "context")
	await(t, all, "The heron flies", "show", session.Ref)
	await(t, one, "needs level transcripts", "show", session.Ref)

	ann.Run("share", "--expel", "all", "--yes")
	awaitRoster(t, vault, "ann")
}

func TestAnInviteIsCancelledAlone(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, box, late := member(bed, hub, "ann", "--sealed"), bed.Host("box"), bed.Host("late")
	cancelled := testbed.JSON[protocol.Invitation](ann, "invite", "--reusable")
	kept := testbed.JSON[protocol.Invitation](ann, "invite")
	box.Run("join", cancelled.Token)
	awaitRoster(t, ann, "ann", "box")
	ann.Run("node", "stop")
	box.Run("node", "stop")
	testbed.WantText(t, hub.Run("invite", "--cancel", cancelled.ID[:8]), "No host was revoked")
	listed := hub.Run("invite", "--list")
	testbed.WantText(t, listed, kept.ID)
	wantAbsent(t, "the list", listed, cancelled.ID)
	wantFailure(t, late.Try("join", cancelled.Token), "token was revoked")

	// The token's key is of no use to a host that reaches the hub in another way.
	late.Vars["AGENTSYNC_JOIN"] = cancelled.Token
	late.Run("node", "stop")
	await(t, late, "token was revoked", "hosts")
	delete(late.Vars, "AGENTSYNC_JOIN")
	late.Run("join", hub.Invite("carl"))
	wantShutOut(t, ann, late)
	await(t, box, "falcon", "context")
	if invites := hosts(ann).Shares[0].Invites; invites != 1 {
		t.Errorf("the roster has %d invites", invites)
	}
}
