package hub

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

// Why a host is refused.
var (
	errStranger  = errors.New("neither its key nor its invite is known")
	errRevoked   = errors.New("this host's key was revoked; joining again takes a new invite")
	errUsed      = errors.New("the token has already been used; ask for a new invite")
	errExpired   = errors.New("the token has expired; ask for a new invite")
	errCancelled = errors.New("the token was revoked; ask for a new invite")
)

// register is the hub's members and invites, kept in one file. The authenticator's mutex guards it.
type register struct {
	path    string
	Members map[string]member `json:"members"` // by origin
	Invites map[string]invite `json:"invites"` // by a hash of the secret
}

type member struct {
	protocol.Member
	Invite  string `json:"invite"`
	Revoked bool   `json:"revoked,omitempty"`
}

type invite struct {
	Owner     string    `json:"owner"`
	Issuer    string    `json:"issuer"` // an origin
	Expires   time.Time `json:"expires"`
	Reusable  bool      `json:"reusable,omitempty"`
	Used      bool      `json:"used,omitempty"`
	Cancelled bool      `json:"cancelled,omitempty"`
}

func (i invite) refusal(now time.Time) error {
	switch {
	case i.Cancelled:
		return errCancelled
	case i.Used && !i.Reusable:
		return errUsed
	case now.After(i.Expires):
		return errExpired
	}
	return nil
}

func openRegister(path string) (*register, error) {
	r := &register{path: path, Members: map[string]member{}, Invites: map[string]invite{}}
	if err := safewrite.ReadJSON(path, r); err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return r, nil
}

// change makes a change that holds only if it reaches the disk.
func (r *register) change(edit func()) error {
	members, invites := maps.Clone(r.Members), maps.Clone(r.Invites)
	edit()
	err := new(safewrite.Guard).WriteIndented(r.path, r)
	if err != nil {
		r.Members, r.Invites = members, invites
	}
	return err
}

// inviteID is the public name of the invite whose secret has a hash.
func inviteID(hash string) string { return hash[:min(len(hash), 16)] }

// admit lets a member in, or enrols a key that comes with a good invite.
func (r *register) admit(origin, secret string, now time.Time) error {
	former, known := r.Members[origin]
	id := text.Digest(secret)
	offered, invited := r.Invites[id]
	isMember := known && !former.Revoked
	switch {
	case isMember && (!invited || id == former.Invite):
		return nil
	case known && (!invited || id == former.Invite):
		return errRevoked
	case !invited:
		return errStranger
	case offered.refusal(now) != nil:
		return offered.refusal(now)
	}
	return r.change(func() {
		offered.Used = true
		r.Invites[id] = offered
		r.Members[origin] = member{
			Invite: id,
			Member: protocol.Member{Origin: origin, Owner: offered.Owner, LastSeen: now, Temporary: offered.Reusable},
		}
	})
}
