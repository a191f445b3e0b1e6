package bus

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"agentsync/bus/hub"
	"agentsync/internal/model"
	"agentsync/kv"
)

// works has one host's note, state and answer reach another.
func works(t *testing.T, membership Membership) {
	t.Helper()
	ann := newPeer(t, "ann")
	_, err := ann.Check(t.Context(), membership)
	check(t, err)
	bob := newPeer(t, "bob").join(membership)
	ann.join(membership).write("hello")
	check(t, ann.Publish(project, kv.Changes.Put(model.Change{Checkout: "c", Path: "cart.go"})))
	converge(t, 1, bob)
	eventually(t, "the state", func() bool { return len(kv.Changes.All(bob.view.View, project)) == 1 })
	bob.settle()
	_, err = bob.relay.AskIn(t.Context(), project, ann.Writer(), []byte("1"))
	check(t, err)
}

func TestStreamsFitTheAccount(t *testing.T) {
	t.Parallel()
	for limits, refusal := range map[string]string{
		"max_file: 2GB, max_bytes_required: true": "",
		"max_bytes_required: true":                "",
		"max_file: 500MB":                         "",
		"max_file: 20MB":                          "",
		"disk_max_stream_bytes: 8MB":              "",
		"max_streams: 3":                          "raise the account's max_streams",
		"max_consumers: 2":                        "raise the account's max_consumers",
	} {
		t.Run(limits, func(t *testing.T) {
			t.Parallel()
			stock := startStock(t, "accounts { T { jetstream {"+limits+"}, users: [{user: u, password: p}] } }")
			membership := Membership{URL: "nats://u:p@" + stock.Addr().String()}
			if refusal == "" {
				works(t, membership)
			} else if _, err := newPeer(t, "ann").Check(t.Context(), membership); err == nil || !strings.Contains(err.Error(), refusal) {
				t.Fatalf("got %v, want %q", err, refusal)
			}
		})
	}
}

func TestSizesAreFoundByTrialWhereTheLimitsAreSecret(t *testing.T) {
	t.Parallel()
	stock := startStock(t, `accounts { T { jetstream {max_file: 200MB, max_bytes_required: true},
		users: [{user: u, password: p, permissions: {publish: {deny: "$JS.API.INFO"}}}] } }`)
	works(t, Membership{URL: "nats://u:p@" + stock.Addr().String()})
}

func TestAClusterOfTwo(t *testing.T) {
	t.Parallel()
	routes := []string{freeAddress(t), freeAddress(t)}
	var servers []*server.Server
	for i, route := range routes {
		servers = append(servers, startStock(t, fmt.Sprintf("server_name: s%d\ncluster {name: c, listen: %q, routes: [%q]}", i, route, "nats://"+routes[1-i])))
	}
	eventually(t, "the cluster", func() bool {
		return len(servers[0].JetStreamClusterPeers())+len(servers[1].JetStreamClusterPeers()) == 2
	})
	works(t, Membership{URL: servers[0].ClientURL()})
}

func TestADomainBehindALeafNode(t *testing.T) {
	t.Parallel()
	leaves := freeAddress(t)
	startStock(t, fmt.Sprintf("jetstream {domain: office}\nleafnodes {listen: %q}", leaves))
	leaf := startStock(t, fmt.Sprintf("jetstream: false\nleafnodes {remotes: [{url: %q}]}", "nats://"+leaves))
	membership := Membership{URL: leaf.ClientURL()}
	ann := newPeer(t, "ann")
	if _, err := ann.Check(t.Context(), membership); err == nil || !strings.Contains(err.Error(), "--domain") {
		t.Fatalf("got %v", err)
	}
	membership.Domain = "office"
	eventually(t, "the leaf node's connection", func() bool { _, err := ann.Check(t.Context(), membership); return err == nil })
	works(t, membership)
}

func bulk(p *peer, count, size int) {
	var drafts []model.Draft
	for i := range count {
		drafts = append(drafts, kv.Notes.Put(model.Note{By: "person:ann", ID: fmt.Sprint(size, "-", i), Text: strings.Repeat("w", size)}))
	}
	check(p.t, p.Publish(project, drafts...))
}

func awaitStall(p *peer, reason string) {
	p.t.Helper()
	eventually(p.t, reason, func() bool { return strings.Contains(strings.Join(p.relay.Status().Stalled, ""), reason) })
}

func TestASmallMaxPayload(t *testing.T) {
	t.Parallel()
	membership := Membership{URL: startStock(t, "max_payload: 16384").ClientURL()}
	team := sealedTeam(t, func(string) Membership { return membership }, "bob")
	ann, bob := team[0], team[1]
	bulk(ann, 100, 1000)
	eventually(t, "the backlog", func() bool { return len(bob.state()) == 100 })
	_, err := bob.relay.AskIn(t.Context(), project, ann.Writer(), []byte("1"))
	check(t, err)
	bulk(ann, 1, 20000)
	awaitStall(ann, "max_payload of 16384")
}

func TestAFullStreamHoldsUpItsOwnFactsAlone(t *testing.T) {
	t.Parallel()
	server := startHub(t, hub.Options{Megabytes: 5})
	ann, bob := memberOf(t, server, "ann"), memberOf(t, server, "bob")
	ann.settle()
	since := ann.relay.Status().Since
	bulk(ann, 400, 4000)
	awaitStall(ann, "the hub is full")
	ann.write("hello")
	eventually(t, "the message", func() bool { return len(kv.Messages.All(bob.view.View, project)) == 1 })
	if status := ann.relay.Status(); !status.Connected || status.Since != since || status.Flushed {
		t.Fatalf("the status is %+v", status)
	}
}
