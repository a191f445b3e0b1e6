package render

import (
	"cmp"
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/api"
	"agentsync/internal/text"
)

// share prints how one project is shared.
func (p Page) share(share api.SharedProject, team api.Team) {
	switch waits := share.Sealed && !share.Admitted; {
	case waits && !team.Connected && share.Roster == "":
		p.Styled(Yellow, "Waiting to share %s, which is sealed: its roster needs the hub.", share.Project)
	case waits:
		p.Styled(Yellow, "Waiting to share %s, which is sealed: this host is not a member.", share.Project)
	default:
		p.Printf("Sharing %s at level %s%s%s.", share.Project, share.Level,
			when(share.Code, ", with its code"), when(share.Sealed, ", sealed"))
	}
	if share.Capped {
		p.Styled(Yellow, "  That is less than was asked for: the hub caps sharing at level %s, and allows no code.", team.MaxLevel)
	}
	if share.OwnLevel != "" {
		p.Printf("  Your own hosts get level %s: %s.", share.OwnLevel,
			cmp.Or(text.List(share.OwnHosts, 10), "none so far; `agentsync invite` here adds one"))
	}
	if share.Roster != "" {
		invites := when(share.Invites > 0, "; and "+text.Count(share.Invites, "open invite"))
		p.Printf("  Roster %s: %s%s.", share.Roster, text.List(share.Members, 20), invites)
		p.Printf("  This host's fingerprint: %s", share.Fingerprint)
	}
}

func when(condition bool, words string) string {
	if condition {
		return words
	}
	return ""
}

// RosterQuestion says what an admission or an expulsion would do.
func (p Page) RosterQuestion(change api.RosterChange) {
	if change.Expel {
		p.Printf("%s's host %s (%s) will read nothing new of %s. It keeps what it has read.",
			change.Owner, change.Host, change.Origin, rosterSubject(change))
		return
	}
	p.Printf("The host %s (%s), which says that it is %s's, will read all of %s, also its past. Its fingerprint is:",
		change.Host, change.Origin, change.Owner, change.Project)
	p.Styled(Bold, "  %s", change.Fingerprint)
	p.Printf("Compare that with what `agentsync hosts` shows there, by a way other than the hub.")
}

func rosterSubject(change api.RosterChange) string {
	if change.Own {
		return "what your own hosts get"
	}
	return change.Project
}

// RosterChange prints how an admission or an expulsion has ended.
func (p Page) RosterChange(change api.RosterChange) {
	host := change.Host + " (" + change.Origin + ")"
	switch {
	case change.Expel && change.Done:
		p.Printf("Expelled %s from %s, and started a new key.", host, rosterSubject(change))
	case change.Expel:
		p.Styled(Yellow, "The hub has yet to confirm that %s is expelled. This host sends nothing under the old key; "+
			"other members do, until it reaches the hub.", host)
	case change.Done:
		p.Printf("%s is a member of %s, with the fingerprint %s.", host, change.Project, change.Fingerprint)
	default:
		p.Styled(Yellow, "%s is admitted once the hub has confirmed it.", host)
	}
}

// Serving describes the hub that runs on this machine.
func (p Page) Serving(hub protocol.HubStatus) {
	p.Printf("This machine runs the hub at %s, with %s%s.", hub.Address, text.Count(len(hub.Invites), "open invite"),
		when(hub.MaxLevel != "", "; it caps sharing at level "+string(hub.MaxLevel)))
	if hub.Trouble != "" {
		p.Styled(Yellow, "The hub is failing: %s.", hub.Trouble)
	}
}

// Invites lists the tokens that can still be used.
func (p Page) Invites(invites []protocol.OpenInvite) {
	var rows [][]Cell
	for _, invite := range invites {
		admits := "one host"
		if invite.Reusable {
			admits = "any number; " + text.Count(invite.Hosts, "host") + " so far"
		}
		rows = append(rows, []Cell{
			{invite.ID, Dim}, {Text: invite.Owner}, {Text: cmp.Or(invite.Issuer, "the operator")},
			{Text: "in " + text.Span(time.Until(invite.Expires))}, {Text: admits},
		})
	}
	if len(rows) == 0 {
		p.Printf("No invite is open.")
		return
	}
	p.Table([]string{"ID", "OWNER", "MADE BY", "EXPIRES", "ADMITS"}, 4, rows)
}

// Cancelled prints the invite that was ended.
func (p Page) Cancelled(invite protocol.OpenInvite) {
	p.Printf("Cancelled the invite %s for %s.%s", invite.ID, invite.Owner,
		when(invite.Hosts > 0, " No host was revoked: "+text.Count(invite.Hosts, "host")+" came by it."))
}
