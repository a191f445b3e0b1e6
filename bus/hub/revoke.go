package hub

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// revoke shuts out a person or one host, and cancels the invites by which
// they could come back: the person's, or those that the host made or came by.
func (h *Hub) revoke(who asker, request protocol.RevokeRequest) (protocol.Revoked, error) {
	hosts, err := h.named(request.Name)
	if err != nil {
		return protocol.Revoked{}, err
	}
	var invites []string
	owners := map[string]bool{}
	for _, host := range hosts {
		owners[host.Owner] = true
	}
	for id, invite := range h.members.Invites {
		linked := func(host protocol.Member) bool {
			return host.Origin == invite.Issuer || h.members.Members[host.Origin].Invite == id
		}
		if invite.refusal(time.Now()) == nil && (invite.Owner == request.Name || slices.ContainsFunc(hosts, linked)) {
			invites, owners[invite.Owner] = append(invites, id), true
		}
	}
	if len(owners) == 0 {
		return protocol.Revoked{}, fmt.Errorf("no member or open invite is named %q; `agentsync hosts` lists the members", request.Name)
	}
	for owner := range owners {
		if !who.manages(owner) {
			return protocol.Revoked{}, fmt.Errorf("this host may not revoke what is %s's; that is done on the hub's own machine", owner)
		}
	}
	return protocol.Revoked{Hosts: hosts, Invites: len(invites)}, h.shutOut(hosts, invites)
}

// named finds all of an owner's hosts, or else one host by its name or the start of its origin.
func (h *Hub) named(name string) ([]protocol.Member, error) {
	const shortestID = 6
	if owned := slices.DeleteFunc(h.admitted(), func(m protocol.Member) bool { return m.Owner != name }); len(owned) > 0 {
		return owned, nil
	}
	hosts := slices.DeleteFunc(h.admitted(), func(m protocol.Member) bool {
		return m.Host != name && (len(name) < shortestID || !strings.HasPrefix(m.Origin, name))
	})
	if len(hosts) <= 1 {
		return hosts, nil
	}
	var candidates []string
	for _, host := range hosts {
		candidates = append(candidates, fmt.Sprintf("%s (%s's)", host.Origin, host.Owner))
	}
	return nil, fmt.Errorf("several hosts are named %q; give an id: %s", name, text.List(candidates, 20))
}

func (h *Hub) shutOut(hosts []protocol.Member, invites []string) error {
	origins := model.Map(hosts, func(host protocol.Member) string { return host.Origin })
	err := h.end(ending{hosts: origins, revoked: true, invites: invites})
	for _, host := range hosts {
		if h.members.Members[host.Origin].Revoked {
			h.auth.cut(host.Origin)
			h.options.Log.Info("revoked a host", "host", host.Host, "owner", host.Owner, "origin", host.Origin)
			h.report("drop a revoked host's state", h.dropState(host.Origin))
		}
	}
	return err
}
