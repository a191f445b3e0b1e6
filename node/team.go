package node

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"agentsync/bus"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/privacy"
	"agentsync/internal/repo"
	"agentsync/internal/text"
	"agentsync/internal/version"
	"agentsync/kv"
)

// hubPatience is how long a command waits for the hub.
const hubPatience = 3 * time.Second

// team is the node's membership of a hub, and the relay that follows from it.
type team struct {
	changeMu sync.Mutex // held through a change and the relay's restart

	mu        sync.Mutex
	saved     teamFileContent
	relay     *bus.Relay
	heartbeat time.Time

	links       links
	carriers    chan net.Conn // at the far end of a link: connections that ssh brought
	badVariable error
}

type teamFileContent struct {
	Membership *bus.Membership `json:"membership"`
	Shares     []model.Share   `json:"shares"`
	// ShareFirst is the level for the first project of a host that joined by its environment.
	ShareFirst model.Level      `json:"share_first,omitempty"`
	Left       bool             `json:"left,omitempty"`     // so that the environment does not join again
	NearEnd    bool             `json:"near_end,omitempty"` // the hub is inside this node, for its Links
	Links      []api.LinkTarget `json:"links,omitempty"`
}

func (t teamFileContent) isLinked() bool {
	return t.Membership != nil && strings.HasPrefix(t.Membership.URL, linkScheme)
}

// loadTeam reads the membership, and takes the owner's name from it.
func (n *node) loadTeam() error {
	n.team.carriers = make(chan net.Conn)
	content, err := os.ReadFile(n.Home.File(teamFile))
	if err == nil {
		err = json.Unmarshal(content, &n.team.saved)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read %s: %w; remove it and join again", n.Home.File(teamFile), err)
	}
	if n.joinByVariable(); n.team.saved.Membership != nil {
		n.owner = cmp.Or(n.team.saved.Membership.Owner, n.owner)
	}
	return nil
}

// isOwners reports whether a fact comes from one of this host's owner's hosts.
// Our own hub vouches for the name; on a stock server it is the writer's word.
func (n *node) isOwners(fact model.Fact) bool {
	if trusted := n.config.Team.OwnHosts; len(trusted) > 0 {
		return fact.Origin == n.bus.Origin() || slices.Contains(trusted, fact.Origin)
	}
	return fact.Owner == n.owner
}

func (n *node) filter() privacy.Filter {
	filter := privacy.Filter{Shareable: n.isShareable}
	for _, pattern := range n.config.Privacy.Redact {
		filter.Patterns = append(filter.Patterns, pattern.Regexp)
	}
	return filter
}

func (n *node) teamNow() (teamFileContent, *bus.Relay) {
	n.team.mu.Lock()
	defer n.team.mu.Unlock()
	return n.team.saved, n.team.relay
}

func (n *node) shareOf(project string) (model.Share, bool) {
	saved, _ := n.teamNow()
	if i := slices.IndexFunc(saved.Shares, func(share model.Share) bool { return share.Project == project && !share.Withdrawn }); i >= 0 {
		return saved.Shares[i], true
	}
	return model.Share{}, false
}

// changeTeam saves a change, and restarts the relay under it. The caller holds changeMu.
func (n *node) changeTeam(change func(*teamFileContent)) error {
	saved, relay := n.teamNow()
	saved.Shares = slices.Clone(saved.Shares)
	change(&saved)
	content, _ := json.MarshalIndent(saved, "", "  ")
	if err := n.guard.WriteFile(n.Home.File(teamFile), content, 0o600); err != nil {
		return err
	}
	if relay != nil {
		relay.Stop()
	}
	n.team.mu.Lock()
	n.team.saved, n.team.relay = saved, nil
	n.team.mu.Unlock()
	return n.startTeam()
}

func (n *node) startTeam() error {
	saved, _ := n.teamNow()
	if saved.Membership == nil {
		return nil
	}
	membership, err := *saved.Membership, n.announce(true)
	if saved.isLinked() {
		var failure error
		if membership.Dial, failure = n.startLinks(saved); failure != nil {
			return failure
		}
	}
	// The relay outlives the run's context, to say goodbye.
	relay := n.bus.StartRelay(context.WithoutCancel(n.ctx), bus.RelayOptions{
		Membership: membership, Shares: saved.Shares, Outbound: n.filter().Outbound, Ordered: n.noteOrder,
		Answer: n.answerPeer, Cloned: func() { n.stop(errReload) },
	})
	n.team.mu.Lock()
	n.team.relay = relay
	n.team.mu.Unlock()
	for _, share := range saved.Shares {
		if !share.Withdrawn {
			n.follow(share.Project)
		}
	}
	return err
}

// wrapUp publishes the turns that have ended since the last tick, for a node that is about to stop.
func (n *node) wrapUp() {
	saved, _ := n.teamNow()
	if len(saved.Shares) > 0 {
		n.within(time.Second, func() { n.report(n.stores.Settle(n.ctx)) })
	}
	for _, share := range saved.Shares {
		n.prepareShare(share)
	}
}

func (n *node) sayGoodbye() {
	if _, relay := n.teamNow(); relay != nil {
		_ = n.announce(false) // if it fails, the host turns offline by its silence
		relay.Await(context.Background(), time.Second, func(status bus.RelayStatus) bool { return status.Flushed || !status.Connected })
	}
}

func (n *node) stopTeam() {
	n.sayGoodbye()
	if _, relay := n.teamNow(); relay != nil {
		relay.Stop()
	}
	n.team.links.close()
}

// isShareable keeps local the sessions that had ended before the project was shared.
func (n *node) isShareable(ref string, share model.Share) bool {
	session, published := kv.Sessions.Get(n.view, share.Project, ref)
	return published && (session.Value.Live() || session.Value.Updated.After(share.Shared) || slices.Contains(share.Live, ref))
}

// announce writes this host's presence in each shared project.
func (n *node) announce(online bool) (failures error) {
	n.team.mu.Lock()
	shares := n.team.saved.Shares
	n.team.heartbeat = time.Now()
	n.team.mu.Unlock()
	for _, share := range shares {
		if !share.Withdrawn {
			failures = errors.Join(failures, n.bus.Publish(share.Project, presence(share, online)...))
		}
	}
	return failures
}

func presence(share model.Share, online bool) []model.Draft {
	return []model.Draft{kv.ProjectKeys.Put(share.Keys), kv.Hosts.Put(model.Host{Version: version.Current, Online: online, Level: share.Level})}
}

func (n *node) tendTeam() {
	if saved, _ := n.teamNow(); saved.ShareFirst != "" {
		for _, session := range n.localSessions(func(s model.Session) bool { return s.Live() && s.Cwd != "" }) {
			n.shareFirst(&call{ctx: n.ctx}, repo.Locate(session.Cwd))
		}
	}
	if !n.team.changeMu.TryLock() {
		return
	}
	defer n.team.changeMu.Unlock()
	saved, relay := n.teamNow()
	if relay == nil {
		return
	}
	if time.Since(n.team.heartbeat) >= kv.Heartbeat {
		n.report(n.announce(true))
	}
	for _, share := range saved.Shares {
		n.publishRounds(share)
	}
	withdrawn := func(share model.Share) bool { return share.Withdrawn }
	if slices.ContainsFunc(saved.Shares, withdrawn) && relay.Status().Flushed {
		n.report(n.changeTeam(func(t *teamFileContent) { t.Shares = slices.DeleteFunc(t.Shares, withdrawn) }))
	}
}

func (n *node) isSending() bool {
	_, relay := n.teamNow()
	return relay != nil && relay.Status().Connected && !relay.Status().Flushed
}

// awaitHub lets a new connection catch up, and says so if the hub is away.
func (n *node) awaitHub(c *call, project string) {
	_, relay := n.teamNow()
	if n.team.badVariable != nil && relay == nil {
		c.notice("%v", n.team.badVariable)
	}
	if _, shared := n.shareOf(project); !shared || relay == nil {
		return
	}
	relay.Await(c.ctx, hubPatience, func(status bus.RelayStatus) bool { return status.Current || status.Failure != "" })
	for _, link := range n.team.links.status() {
		if link.Failure != "" {
			c.notice("the link to %s is down, so its data is stale (`agentsync hosts`)", link.Host)
		}
	}
	switch status := relay.Status(); {
	case !status.Connected:
		c.notice("the hub has been away for %s, so other hosts' data is stale; what is new here waits on disk (%s)",
			text.Span(time.Since(status.Since)), cmp.Or(status.Failure, "no answer yet"))
	case !status.Current:
		c.notice("still catching up with the hub, so other hosts' data may be stale")
	}
}

// flush waits a moment until the hub has all that this node has written.
func (n *node) flush(c *call) bool {
	_, relay := n.teamNow()
	return relay != nil && relay.Await(c.ctx, hubPatience, func(status bus.RelayStatus) bool {
		return status.Flushed && status.Current || status.Failure != ""
	}) && relay.Status().Connected
}
