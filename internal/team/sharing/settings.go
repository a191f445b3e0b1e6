package sharing

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"agentsync/bus"
	"agentsync/bus/protocol"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/self"
	"agentsync/internal/service"
	"agentsync/internal/text"
)

// File is the name of the saved Settings in the state folder.
const File = "team.json"

// LinkScheme starts the address of a hub that is reached over ssh.
const LinkScheme = "link://"

// Variables by which a container or a CI job joins without a command.
const (
	JoinVariable   = "AGENTSYNC_JOIN"
	domainVariable = "AGENTSYNC_JOIN_DOMAIN"
	levelVariable  = "AGENTSYNC_JOIN_LEVEL"
)

// ErrDamaged says that the saved settings cannot be read.
var ErrDamaged = errors.New(File + " is damaged")

// Settings are this host's hub and what it shares there.
type Settings struct {
	Membership *bus.Membership `json:"membership"`
	Shares     []model.Share   `json:"shares"`
	// ShareFirst is the level for the first project of a host that joined by its environment.
	ShareFirst model.Level      `json:"share_first,omitempty"`
	Variable   string           `json:"variable,omitempty"` // a hash of the AGENTSYNC_JOIN that made the membership
	Left       bool             `json:"left,omitempty"`     // so that the environment does not join again
	NearEnd    bool             `json:"near_end,omitempty"` // the hub is inside this node, for its Links
	Links      []api.LinkTarget `json:"links,omitempty"`
	// Farewells are owed to hubs that were away when this host left.
	Farewells []bus.Farewell `json:"farewells,omitempty"`

	// BadVariable is why AGENTSYNC_JOIN was not followed.
	BadVariable error `json:"-"`
}

// Load reads the saved settings, if there are any, and follows AGENTSYNC_JOIN.
// With ErrDamaged the result is that of a host which had none.
func Load(home self.Home) (Settings, error) {
	var settings Settings
	err := safewrite.ReadJSON(home.File(File), &settings)
	if safewrite.IsDamaged(err) {
		settings, err = Settings{}, ErrDamaged
	}
	settings.joinByVariable(os.Getenv(JoinVariable), model.Level(os.Getenv(levelVariable)), os.Getenv(domainVariable))
	return settings, err
}

// Save writes the settings to the state folder.
func (t Settings) Save(run *service.Run) error {
	return run.Guard.WriteIndented(run.Home.File(File), t)
}

// Owner is the name that the hub gave this host's owner, or "".
func (t Settings) Owner() string {
	if t.Membership == nil {
		return ""
	}
	return t.Membership.Owner
}

// Floor is the sequence number that new facts must exceed, or they would never be sent.
func (t Settings) Floor() (floor uint64) {
	for _, share := range t.Shares {
		floor = max(floor, share.Floor(model.LaneNotes))
	}
	return floor
}

// IsLinked reports whether the hub is reached over ssh.
func (t Settings) IsLinked() bool {
	return t.Membership != nil && strings.HasPrefix(t.Membership.URL, LinkScheme)
}

// MayJoin allows a hub that has moved, or has a new key, but not another one:
// what was shared with one team must not follow the host to the next.
func (t Settings) MayJoin(next bus.Membership) error {
	now := t.Membership
	if now == nil || now.Address() == next.Address() || len(now.Pin) > 0 && bytes.Equal(now.Pin, next.Pin) {
		return nil
	}
	return fmt.Errorf("this host is a member of %s; `agentsync leave` first", now.Address())
}

// joinByVariable makes a host that has no hub a member of the one that its
// environment names, or gives one that came that way a new token. The relay
// enrols it once the hub can be reached.
func (t *Settings) joinByVariable(target string, level model.Level, domain string) {
	settled := t.Membership != nil && (t.Variable == "" || t.Variable == text.Hash(target))
	if target == "" || t.Left || settled {
		return
	}
	membership, err := MembershipOf(target, model.LoginFiles{})
	if err == nil {
		membership, err = InDomain(membership, domain)
	}
	if err = errors.Join(err, api.CheckLevel(level)); err == nil {
		err = t.MayJoin(membership)
	}
	if err != nil {
		t.BadVariable = fmt.Errorf("%s was not followed: %w", JoinVariable, err)
		return
	}
	if t.Membership == nil {
		*t = Settings{ShareFirst: cmp.Or(level, model.LevelSummaries)}
	}
	t.Membership, t.Variable = &membership, text.Hash(target)
}

// MembershipOf reads a token, or a stock server's URLs.
func MembershipOf(target string, login model.LoginFiles) (bus.Membership, error) {
	if strings.Contains(target, "://") {
		membership := bus.Membership{URL: strings.TrimSpace(target), LoginFiles: login}
		if strings.Count(membership.Address(), "://") != strings.Count(target, ",")+1 {
			return membership, api.UsageError("a URL is malformed; escape a password's special characters, such as %2F for /")
		}
		return membership, nil
	}
	token, err := protocol.ParseToken(target)
	if err == nil && login != (model.LoginFiles{}) {
		err = api.UsageError("a token needs no credentials or certificates")
	}
	return MembershipBy(token, "tls://"+token.Address), err
}

// MembershipBy returns what a token gives at a hub's URL.
func MembershipBy(token protocol.Token, url string) bus.Membership {
	return bus.Membership{URL: url, Pin: token.Pin, Invite: token.Secret, Owner: token.Owner, Grant: token.Grant}
}

// InDomain names the JetStream domain of a stock server, if one is given.
func InDomain(membership bus.Membership, domain string) (bus.Membership, error) {
	switch {
	case domain != "" && len(membership.Pin) > 0:
		return membership, api.UsageError("a token needs no JetStream domain")
	case strings.ContainsFunc(domain, func(r rune) bool { return r <= ' ' || strings.ContainsRune(".*>", r) }):
		return membership, api.Usagef("%q cannot be a JetStream domain, which is one word without dots", domain)
	}
	membership.Domain = domain
	return membership, nil
}
