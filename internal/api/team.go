package api

import (
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

// Operations on the hub and on sharing.
var (
	Join      = Op[JoinArgs, Team]{"join"}
	Leave     = Op[None, Team]{"leave"}
	Share     = Op[ShareArgs, Team]{"share"}
	Preview   = Op[ShareArgs, Outgoing]{"share.preview"}
	Unshare   = Op[None, Team]{"unshare"}
	Hosts     = Op[None, Team]{"hosts"}
	Invite    = Op[InviteArgs, protocol.Invitation]{"invite"}
	Admit     = Op[RosterArgs, RosterChange]{"share.admit"}
	Expel     = Op[RosterArgs, RosterChange]{"share.expel"}
	HubStatus = Op[struct{}, protocol.HubStatus]{"hub.status"}
	Revoke    = Op[protocol.RevokeRequest, protocol.Revoked]{"revoke"}

	CancelInvite = Op[protocol.CancelRequest, protocol.OpenInvite]{"invite.cancel"}

	Link   = Op[LinkArgs, Team]{"link"}
	Unlink = Op[LinkArgs, Team]{"unlink"}
	// AcceptLink is the far end of Link. It reports whether it found the project.
	AcceptLink = Op[LinkOffer, bool]{"link.accept"}
)

// OpCarry takes over its connection, as rpc.OpNATS does. The node then
// speaks NATS on it as a client, to the hub at the other end of a link.
const OpCarry = "link.carry"

// InviteArgs ask for a token for this person's own hosts.
type InviteArgs struct {
	protocol.InviteRequest
	// AllProjects lets a reusable token open every sealed project, and not only the caller's.
	AllProjects bool `json:"all_projects,omitempty"`
}

// JoinArgs name a hub, by a token or by URLs. Inside a repository, its project is shared at Level.
type JoinArgs struct {
	Target string           `json:"target"`
	Login  model.LoginFiles `json:"login"`
	Domain string           `json:"domain,omitempty"` // of JetStream, behind a leaf node
	Sealed bool             `json:"sealed,omitempty"`
	Level  model.Level      `json:"level,omitempty"`
}

// ShareArgs say how much to share.
type ShareArgs struct {
	Level    model.Level `json:"level,omitempty"`
	Code     *bool       `json:"code,omitempty"` // nil leaves it as it is
	OwnLevel model.Level `json:"own_level,omitempty"`
	Sealed   bool        `json:"sealed,omitempty"`
	// Roster is the id of the only roster that counts for the project, or NewRoster.
	Roster string `json:"roster,omitempty"`
}

// NewRoster asks for a roster of this host alone, in place of the project's.
const NewRoster = "new"

// RosterArgs name a host. Without its Fingerprint nothing is changed, and the result gives that.
type RosterArgs struct {
	Host        string `json:"host"`
	Fingerprint string `json:"fingerprint,omitempty"`
}

// RosterChange is an admission or an expulsion.
type RosterChange struct {
	Project     string `json:"project"`
	Host        string `json:"host"`
	Owner       string `json:"owner"`
	Origin      string `json:"origin"`
	Fingerprint string `json:"fingerprint"`
	Expel       bool   `json:"expel"`
	Own         bool   `json:"own,omitempty"` // the roster is that of the person's own hosts
	Done        bool   `json:"done"`          // the hub has confirmed it
}

// BlindSpot is a reason why other hosts' work is not seen.
type BlindSpot struct {
	Kind BlindKind `json:"kind"`
	Text string    `json:"text"`
}

// BlindKind tells blind spots apart.
type BlindKind string

// The kinds of blind spot.
const (
	BlindUnshared BlindKind = "unshared" // the host has joined, and the project is not shared
	BlindAway     BlindKind = "away"     // the hub has been away for minutes
	BlindRefused  BlindKind = "refused"  // the token has expired, or the host was revoked
	BlindLocked   BlindKind = "locked"   // the project is sealed, and the host is not a member
	BlindStalled  BlindKind = "stalled"  // the hub has no room
)

// Outgoing is what would leave if a project were shared now.
type Outgoing struct {
	Project  string       `json:"project"`
	InGit    bool         `json:"in_git"`
	Level    model.Level  `json:"level"`
	Facts    []model.Fact `json:"facts"`
	Code     bool         `json:"code"`
	Sealed   bool         `json:"sealed"`
	OwnLevel model.Level  `json:"own_level,omitempty"`
	// Checkouts lists, where Code is set, the work that would leave.
	Checkouts []OutgoingCode `json:"checkouts,omitempty"`
}

// OutgoingCode is what a checkout's snapshot would hold.
type OutgoingCode struct {
	Dir     string              `json:"dir"`
	Branch  string              `json:"branch"`
	Commits int                 `json:"commits"`
	Files   []model.ChangedFile `json:"files"`
	LeftOut []model.LeftOut     `json:"left_out,omitempty"`
}

// LinkTarget is a machine that ssh reaches.
type LinkTarget struct {
	Host    string   `json:"host"`
	SSH     []string `json:"ssh"`     // the command, with its options
	Program string   `json:"program"` // agentsync there, as its shell finds it
	// Agent is the socket of the ssh agent, which the node may not have inherited.
	Agent string `json:"agent,omitempty"`
}

// LinkArgs are the arguments of Link.
type LinkArgs struct {
	LinkTarget
	Level model.Level `json:"level,omitempty"`
}

// LinkOffer is what the near end of a link sends to the far one.
type LinkOffer struct {
	Token   string            `json:"token"`
	Host    string            `json:"host"`
	Keys    model.ProjectKeys `json:"keys"` // of the project to share, if any
	Origins []string          `json:"origins,omitempty"`
	Level   model.Level       `json:"level,omitempty"`
}

// Team is this host's place among others.
type Team struct {
	Hub        string          `json:"hub"` // empty if this host has joined none
	Connected  bool            `json:"connected"`
	Failure    string          `json:"failure,omitempty"`
	Skipped    map[string]int  `json:"skipped,omitempty"` // messages that failed a check, by reason
	Waiting    int             `json:"waiting"`           // facts that the hub has not confirmed
	Links      []LinkStatus    `json:"links,omitempty"`
	Shares     []SharedProject `json:"shares"`
	Hosts      []TeamHost      `json:"hosts"`
	MaxLevel   model.Level     `json:"max_level,omitempty"`   // the hub's ceiling
	BlindSpots []BlindSpot     `json:"blind_spots,omitempty"` // in the caller's project
	// Unheard says that a hub elsewhere has yet to hear that this host has left.
	Unheard bool `json:"unheard,omitempty"`
	// Serving describes the hub that runs on this machine, if one does.
	Serving *protocol.HubStatus `json:"serving,omitempty"`
}

// LinkStatus says how a link is doing.
type LinkStatus struct {
	Host    string `json:"host"`
	Up      bool   `json:"up"`
	Failure string `json:"failure,omitempty"`
}

// SharedProject is a project that leaves this machine.
type SharedProject struct {
	Project  string      `json:"project"`
	Level    model.Level `json:"level"`
	Code     bool        `json:"code"`
	Here     bool        `json:"here,omitempty"` // it is the caller's
	OwnLevel model.Level `json:"own_level,omitempty"`
	OwnHosts []string    `json:"own_hosts,omitempty"` // those that get OwnLevel
	Capped   bool        `json:"capped,omitempty"`    // the person has asked for more than the hub allows

	Sealed      bool     `json:"sealed"`
	Admitted    bool     `json:"admitted,omitempty"`
	Roster      string   `json:"roster,omitempty"` // its id
	Members     []string `json:"members,omitempty"`
	Invites     int      `json:"invites,omitempty"`     // open ones, whose holders can get in
	Fingerprint string   `json:"fingerprint,omitempty"` // this host's
}

// TeamHost is a member of the hub, or a host that shares a project with this one.
type TeamHost struct {
	Name     string    `json:"name"`
	Owner    string    `json:"owner"`
	Origin   string    `json:"origin"`
	Version  string    `json:"version"`
	Online   bool      `json:"online"`
	Self     bool      `json:"self"`
	LastSeen time.Time `json:"last_seen"`
	Projects []string  `json:"projects"`
	// The rest is about the caller's project.
	Level  model.Level `json:"level,omitempty"`
	Code   bool        `json:"code,omitempty"`
	Access Access      `json:"access,omitempty"`
}

// Access is a host's standing in a sealed project.
type Access string

// The standings.
const (
	AccessMember   Access = "member"
	AccessNone     Access = "not admitted"
	AccessExpelled Access = "expelled"
)

// HostOf describes a member of the hub.
func HostOf(member protocol.Member) TeamHost {
	return TeamHost{
		Name: member.Host, Owner: member.Owner, Origin: member.Origin, Version: member.Version,
		Online: member.Online, LastSeen: member.LastSeen, Projects: []string{},
	}
}
