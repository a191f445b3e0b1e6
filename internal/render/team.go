package render

import (
	"maps"
	"slices"
	"strings"
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Membership prints the hub, and what is shared with it.
func (p Page) Membership(team api.Team) {
	switch {
	case team.Hub == "":
		p.Printf("No hub: nothing leaves this machine.")
		for _, spot := range team.BlindSpots {
			p.Styled(Yellow, "Note: %s.", spot.Text)
		}
		return
	case team.Connected:
		p.Printf("Connected to %s.", team.Hub)
	default:
		p.Styled(Yellow, "Not connected to %s%s", team.Hub, prefixed(": ", team.Failure))
	}
	for _, link := range team.Links {
		if link.Up {
			p.Printf("The link to %s is up.", link.Host)
		} else {
			p.Styled(Yellow, "The link to %s is down%s", link.Host, prefixed(": ", link.Failure))
		}
	}
	if team.Waiting > 0 {
		p.Styled(Yellow, "Waiting to be sent: %s.", text.Count(team.Waiting, "fact"))
	}
	for _, share := range team.Shares {
		p.share(share, team)
	}
	for _, spot := range team.BlindSpots {
		said := spot.Kind == api.BlindAway || spot.Kind == api.BlindUnshared && len(team.Shares) == 0 ||
			spot.Kind == api.BlindRefused && strings.Contains(spot.Text, team.Failure) && team.Failure != ""
		if !said {
			p.Styled(Yellow, "Note: %s.", spot.Text)
		}
	}
	if len(team.Shares) == 0 {
		p.Printf("No project is shared; `agentsync share` shares this one.")
	}
}

// Team prints the membership and the hosts.
func (p Page) Team(team api.Team) {
	if team.Serving != nil {
		p.Serving(*team.Serving)
	}
	if team.Serving == nil || team.Hub != "" {
		p.Membership(team)
	}
	p.Hosts(team)
	for _, reason := range slices.Sorted(maps.Keys(team.Skipped)) {
		p.Styled(Yellow, "Skipped %s from the hub: %s.", text.Count(team.Skipped[reason], "message"), reason)
	}
}

// Hosts prints the hosts alone.
func (p Page) Hosts(team api.Team) {
	var rows [][]Cell
	for _, host := range team.Hosts {
		state := Cell{"offline for " + text.Span(time.Since(host.LastSeen)), Dim}
		if host.Self {
			state = Cell{"this host", Green}
		} else if host.Online {
			state = Cell{"online", Green}
		}
		level := Cell{Text: string(host.Level) + when(host.Code, "+code")}
		if host.Access != "" && host.Access != api.AccessMember {
			level = Cell{string(host.Access), Yellow}
		}
		version, id, projects := Cell{Text: host.Version}, Cell{host.Origin, Dim}, strings.Join(host.Projects, ", ")
		rows = append(rows, append(Cells(host.Name, host.Owner), state, version, id, level, Cell{Text: projects}))
	}
	if len(rows) == 0 {
		p.Printf("No host has joined; `agentsync invite NAME` makes a token.")
		return
	}
	p.Table([]string{"HOST", "OWNER", "STATE", "VERSION", "ID", "LEVEL", "PROJECTS"}, 6, rows)
}

var levelCovers = map[model.Level]string{
	model.LevelEdits:       "presence, branches, paths, symbol names, changed line ranges, claims and messages. No source text, prompt or title",
	model.LevelSummaries:   "presence, branches, paths, symbol names, changed line ranges, claims, messages, titles, one-line goals, to-dos, summaries, notes and tasks. No source text, and no other word of a conversation",
	model.LevelTranscripts: "all of level summaries, the latest rounds of each session, and on request all rounds, images and the work of its checkout",
}

// Leaving says what now leaves of a project.
func (p Page) Leaving(share api.SharedProject) {
	if share.Sealed && !share.Admitted {
		p.Printf("Nothing of %s leaves until this host is admitted. From then on:", share.Project)
	}
	p.terms(share)
	p.Printf("`agentsync share --dry-run` lists it all, and `agentsync unshare` withdraws it.")
}

func (p Page) terms(share api.SharedProject) {
	readers := "every member"
	if share.Sealed {
		readers = "the hosts on its roster, and not the hub,"
	}
	p.Printf("At level %s, %s can read this of %s: %s. Secrets are redacted.",
		share.Level, readers, share.Project, levelCovers[share.Level])
	if share.Code {
		p.Printf("Beyond that level, --code lets them read the source and commits of all work that has not landed. " +
			"Files that git ignores or that seem to hold a secret stay here.")
	}
	if share.OwnLevel != "" {
		p.Printf("Your own hosts alone get level %s, encrypted: %s.", share.OwnLevel, levelCovers[share.OwnLevel])
	}
}

// Terms says what sharing a project means, and counts what would leave at once.
func (p Page) Terms(outgoing api.Outgoing) {
	counts := map[model.Kind]int{}
	for _, fact := range outgoing.Facts {
		counts[fact.Kind]++
	}
	p.terms(api.SharedProject{
		Project: outgoing.Project, Level: outgoing.Level, Code: outgoing.Code, OwnLevel: outgoing.OwnLevel, Sealed: outgoing.Sealed,
	})
	count := func(kind model.Kind, noun string) string { return text.Count(counts[kind], noun) }
	p.Printf("At once that is %s, %s, %s and %s.", count(model.KindSession, "session"),
		count(model.KindChange, "changed file"), count(model.KindNote, "note"), count(model.KindTask, "task"))
}

// Outgoing prints every fact that would leave.
func (p Page) Outgoing(outgoing api.Outgoing) {
	p.Terms(outgoing)
	for _, fact := range outgoing.Facts {
		p.Printf("%-9s %s", fact.Kind, string(fact.Data))
	}
	for _, code := range outgoing.Checkouts {
		p.Styled(Bold, "From %s%s: %s and %s", code.Dir, prefixed(", branch ", code.Branch),
			text.Count(code.Commits, "commit"), text.Count(len(code.Files), "file"))
		p.ChangedFiles(code.Files)
		for _, left := range code.LeftOut {
			p.Printf("Stays here: %s", left)
		}
	}
	p.Printf("Nothing was sent.")
}

// Revoked prints what a revocation ended.
func (p Page) Revoked(revoked protocol.Revoked) {
	for _, host := range revoked.Hosts {
		p.Printf("Revoked %s's host %s (%s).", host.Owner, host.Host, host.Origin)
	}
	if revoked.Invites > 0 {
		p.Printf("Cancelled %s.", text.Count(revoked.Invites, "open invite"))
	}
}
