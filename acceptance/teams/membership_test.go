package teams

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

func TestEachRefusalNamesItsCause(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, eve := bed.Host("ann"), bed.Host("eve")
	used := hub.Invite("ann")
	ann.Run("join", used)
	fresh := hub.Invite("eve")
	altered := func(change func(*protocol.Token)) string {
		token, err := protocol.ParseToken(fresh)
		check(t, err)
		change(&token)
		return token.Encode()
	}
	for cause, target := range map[string]string{
		"has already been used":       used,
		"mistyped":                    fresh[:20] + fresh[21:],
		"not a token":                 "hunter2",
		"certificate is not the one":  altered(func(token *protocol.Token) { token.Pin[0]++ }),
		"neither this host's key nor": altered(func(token *protocol.Token) { token.Secret = "guess" }),
		"takes a token":               "nats://" + hub.Address,
	} {
		wantFailure(t, eve.Try("join", target), cause)
	}
	eve.Run("join", fresh) // none of that has spent it

	testbed.WantText(t, hub.Run("revoke", "eve"), "Revoked eve's host eve")
	await(t, eve, "key was revoked", "hosts")
	wantFailure(t, eve.Try("join", fresh), "key was revoked")
	wantAbsent(t, "the list of hosts", ann.Run("hosts"), hosts(eve).Hosts[0].Origin)
	eve.Run("join", hub.Invite("eve"))

	token, _ := protocol.ParseToken(fresh)
	wantAbsent(t, "a log", hub.Log()+eve.Read(eve.State("node.log")), token.Secret, fresh, eve.Read(eve.State("host.key")))
	wantAbsent(t, "the hub's folder", testbed.OnDisk(hub.State("hub")), token.Secret)
	for _, path := range []string{eve.State("host.key"), eve.State("team.json"), hub.State("hub/hub.key"), hub.State("hub/operator.key"), hub.State("hub/members.json")} {
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s is not private: %v", path, err)
		}
	}
}

func TestAPersonAddsOnlyTheirOwnHosts(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob, box := member(bed, hub, "ann"), member(bed, hub, "bob"), bed.Host("box")
	box.Run("join", strings.TrimSpace(ann.Run("invite")))
	if self := hosts(box).Hosts[0]; self.Owner != "ann" {
		t.Fatalf("the further host belongs to %q", self.Owner)
	}

	// Calling oneself ann gains nothing.
	bob.Configure("owner = 'ann'")
	ann.Configure("[messages]\nhold_others = true")
	session := ann.Session("claude", "Add tax")
	await(t, bob, session.Ref, "list", "--json")
	await(t, box, session.Ref, "list", "--json")
	bob.Run("send", "--to", session.Ref, "from bob")
	box.Run("send", "--to", session.Ref, "from the box")
	awaitWords(t, []string{"from bob", "from the box"}, ann)
	told := session.Prompt("Go on")
	testbed.WantText(t, told, "from the box")
	wantAbsent(t, "the hook's output", told, "from bob")
	wantFailure(t, bob.Try("send", "--from", session.Ref, "--to", "person:ann", "hello"), "cannot speak for it")

	testbed.WantText(t, ann.Run("revoke", "box"), "Revoked ann's host box")
	ann.Run("leave")
	testbed.Eventually(t, "bob to be the only member", func() bool { return len(hosts(hub.Host).Hosts) == 1 })
}

func TestContainersJoinByTheirEnvironmentAndAgeOut(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub("--age-out", "200ms")
	token := hub.Invite("ann", "--reusable", "--expires", "7d")
	container := func(dir string) *testbed.Host {
		h := bed.Host(dir)
		h.Vars["AGENTSYNC_JOIN"], h.Vars["AGENTSYNC_HOST"] = token, "container"
		return h
	}
	first := container("first")
	first.Run("context", "--decision", "keep cents as integers")
	first.Run("task", "add", "checkout")
	first.Run("node", "stop")
	testbed.Eventually(t, "the container to age out", func() bool { return len(hosts(hub.Host).Hosts) == 0 })

	rebuilt, twin := container("rebuilt"), container("twin")
	testbed.WantText(t, rebuilt.Run("context"), "keep cents as integers")
	testbed.WantText(t, twin.Run("task", "list"), "checkout")
	wantFailure(t, hub.Try("revoke", "container"), "several hosts are named", hosts(twin).Hosts[0].Origin)
	testbed.WantText(t, hub.Run("revoke", hosts(twin).Hosts[0].Origin[:8]), "Cancelled 1 open invite")
	await(t, container("late"), "token was revoked", "hosts")
}

func TestAHubThatNeverStartedIsNone(t *testing.T) {
	ann := newBed(t).Host("ann")
	wantFailure(t, ann.Try("hub", "--listen", "nope"), "nope")
	if team := hosts(ann); len(team.Hosts) != 1 || !team.Hosts[0].Self {
		t.Fatalf("got %+v", team)
	}
}

func TestInviteGivesTokenAndExpiry(t *testing.T) {
	hub := newBed(t).Hub("--advertise", "hub.example:443")
	invitation := testbed.JSON[protocol.Invitation](hub.Host, "invite", "ann", "--expires", "2h")
	token, err := protocol.ParseToken(invitation.Token)
	if left := time.Until(invitation.Expires); err != nil || token.Address != "hub.example:443" || left < time.Hour || left > 2*time.Hour {
		t.Fatalf("got address %q, %v left, %v", token.Address, left, err)
	}
	wantFailure(t, hub.Try("hub", "--listen", "127.0.0.1:0"), "another hub is running")
	if team := testbed.JSON[api.Team](hub.Host, "hosts"); len(team.Hosts) != 0 {
		t.Fatalf("an invite alone made members: %v", team.Hosts)
	}
}

func TestANewTokenInTheEnvironmentReplacesAnExpiredOne(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	box := bed.Host("box")
	box.Vars["AGENTSYNC_JOIN"] = hub.Invite("ann", "--reusable", "--expires", "1ns")
	await(t, box, "has expired", "hosts")
	box.Run("node", "stop")
	box.Vars["AGENTSYNC_JOIN"] = hub.Invite("ann", "--reusable")
	awaitWords(t, write(box, "with a new token"), member(bed, hub, "bob"))
}

func TestADamagedKeyOrMembershipStopsOnlyTheSharing(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	all := write(ann, "at first")
	for _, name := range []string{"team.json", "host.key"} {
		awaitWords(t, all, bob)
		ann.Run("node", "stop")
		ann.Write(ann.State(name), "\x00\x00")
		result := ann.Try("context")
		testbed.WantText(t, result.Stdout+result.Stderr, all[0], name+".damaged", "agentsync join")
		ann.Run("join", hub.Invite("ann"))
		all = append(all, write(ann, "after "+name)...)
	}
	awaitWords(t, all, ann, bob)
}
