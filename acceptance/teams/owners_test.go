package teams

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

const holdOthers = "[messages]\nhold_others = true\n"

func loggedInAs(bed *testbed.Bed, server, name, login string) (h *testbed.Host, origin string) {
	h = bed.Host(name)
	h.Vars["USER"] = login
	h.Configure(holdOthers)
	h.Run("join", server)
	return h, hostNamed(h, name).Origin
}

func TestANamesakeOnAStockServerIsAnotherPerson(t *testing.T) {
	bed := newBed(t)
	server := bed.NATS()
	ann, annsID := loggedInAs(bed, server, "ann", "ubuntu")
	bob, bobsID := loggedInAs(bed, server, "bob", "ubuntu")
	annToBob, bobToAnn := "ubuntu@"+annsID[:6], "ubuntu@"+bobsID[:6]
	session := ann.Session("claude", "Add VAT")
	session.Reply("Added")
	await(t, bob, session.Ref, "list", "--json")

	bob.Run("send", "--to", "user", "a note to myself")
	bob.Run("send", "--to", session.Ref, "from a stranger")
	await(t, ann, "from a stranger", "inbox")
	wantAbsent(t, "the agent's news", session.Prompt("Go on"), "from a stranger")
	wantAbsent(t, "the first screen", ann.Run(), "a note to myself")
	testbed.WantText(t, ann.Run("tail", "--json", "--no-follow", "--since", "1h"), model.Person(bobToAnn))

	ann.Run("send", "--to", model.Person(bobToAnn), "hello neighbour")
	await(t, bob, "hello neighbour")

	testbed.WantText(t, bob.Run("summary", session.Ref, "--json"), "only for its owner")
	wantFailure(t, bob.Try("send", "--from", session.Ref, "--to", "user", "forged"), annToBob, "cannot speak for it")

	bob.Run("task", "add", "tidy", "--goal", "Tidy up")
	await(t, ann, "tidy", "task", "list")
	if owner := testbed.JSON[api.TaskList](ann, "task", "list").Tasks[0].Owner; owner != bobToAnn {
		t.Errorf("the task is %s's", owner)
	}
}

func TestAListedHostIsOwnWhateverItsLoginUntilItIsExpelled(t *testing.T) {
	bed := newBed(t)
	server := bed.NATS()
	laptop, _ := loggedInAs(bed, server, "laptop", "ann")
	box, boxID := loggedInAs(bed, server, "box", "ubuntu")
	session := laptop.Session("claude", "Add VAT")
	await(t, box, session.Ref, "list", "--json")
	box.Run("send", "--to", session.Ref, "sent before the listing")
	await(t, laptop, "held", "inbox")

	laptop.Configure(holdOthers + fmt.Sprintf("[team]\nown_hosts = [%q]\n", boxID))
	laptop.Run("share", "--own-level", "transcripts")
	testbed.WantText(t, session.Prompt("Go on"), "sent before the listing")
	box.Run("send", "--to", "user", "for my person")
	await(t, laptop, "for my person")

	testbed.Eventually(t, "the box on the roster", func() bool { return len(hosts(laptop).Shares[0].OwnHosts) == 1 })
	laptop.Run("share", "--expel", boxID, "--yes")
	testbed.Eventually(t, "the box to be another's", func() bool { return hostNamed(laptop, "box").Owner == "ubuntu" })
}

func TestOnTheHubANameCountsUntilThereIsAList(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	laptop, namesake, invited := member(bed, hub, "ann"), bed.Host("namesake"), bed.Host("invited")
	namesake.Run("join", hub.Invite("ann"))
	awaitOwner := func(h *testbed.Host, owner func(string) bool) {
		t.Helper()
		ref := h.Session("claude", "Add VAT").Ref
		testbed.Eventually(t, "the owner of "+h.Name+"'s session", func() bool {
			for _, row := range gjson.Get(laptop.Run("list", "--json"), "sessions").Array() {
				if row.Get("ref").Str == ref {
					return owner(row.Get("owner").Str)
				}
			}
			return false
		})
	}
	isAnn := func(owner string) bool { return owner == "ann" }
	awaitOwner(namesake, isAnn)

	laptop.Configure("[team]\nown_hosts = [\"0123456789abcdef\"]\n")
	awaitOwner(namesake, func(owner string) bool { return strings.HasPrefix(owner, "ann@") })
	invited.Run("join", strings.TrimSpace(laptop.Run("invite")))
	awaitOwner(invited, isAnn)
}

func TestARequestForAVisitorsSummaryIsAnsweredWithoutItsWords(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	ann.Git("init", ann.Home+"/private")
	visitor := ann.In("private").Session("claude", "Build the falcon")
	visitor.Write("../shop/visited.go", "package shop\n")
	visitor.Reply("The falcon flies")

	answer := await(t, bob, "reaches in from another project", "summary", visitor.Ref, "--json")
	wantAbsent(t, "the summary", answer, "falcon")
}
