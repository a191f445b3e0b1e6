package bus

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/model"
)

// channel is one way by which a project's facts cross the hub: to the team, or
// to the person's own hosts alone. Every stored message is encoded and decoded
// here, so a kind of fact needs nothing of its own to be sealed.
type channel struct {
	share model.Share
	own   bool
}

// Why a message is passed over, beside the reasons of protocol and seal.
var (
	errPlain    = errors.New("in plain text, though the project is sealed")
	errNoRoster = errors.New("sealed, though the hub shows no roster")
	// errNotOurs is no fault: the message is for others, or was blanked.
	errNotOurs = errors.New("not for this host")
)

// ownLanes are the lanes in which the person's own hosts can get more than the team.
var ownLanes = model.Filter(protocol.Lanes(), func(lane model.Lane) bool {
	return slices.ContainsFunc(model.Kinds(), func(kind model.Kind) bool {
		return kind.Lane() == lane && kind.Spec().Level.Rank() > model.LevelEdits.Rank()
	})
})

func (c channel) lanes() []model.Lane {
	if c.own {
		return ownLanes
	}
	return protocol.Lanes()
}

// token is what stands for a project in the channel's subjects.
func (c channel) token(project string) string {
	if c.own {
		return protocol.OwnProject(project)
	}
	return project
}

// audience is whom this host writes for.
func (c channel) audience(view *seal.View) seal.Audience {
	if c.own {
		return view.Within(view.Own, c.share.Project)
	}
	return view.Team(c.share.Project)
}

// channelsOf lists the channels on which a share is sent, as far as the hub's ceiling allows.
func channelsOf(share model.Share, ceiling model.Level) []channel {
	team := channel{share: share.Capped(ceiling)}
	if share.OwnLevel == "" {
		return []channel{team}
	}
	return []channel{team, {share: team.share, own: true}}
}

// outbound returns the form in which a fact may leave, and whether it may.
func (r *Relay) outbound(fact model.Fact, c channel, view *seal.View) (model.Fact, bool) {
	form, leaves := r.options.Outbound(fact, c.share)
	if c.own {
		fuller, fullerLeaves := r.options.Outbound(fact, c.share.Widest())
		teamHasIt := leaves && bytes.Equal(form.Data, fuller.Data)
		form, leaves = fuller, fullerLeaves && !teamHasIt
	}
	form.Owner = cmp.Or(r.options.Membership.Owner, form.Owner)
	if c.share.Withdrawn || !c.audience(view).Writable() {
		return form, form.Kind == model.KindWithdrawal && !c.own
	}
	_, err := protocol.Encode(form) // redaction can lengthen a fact beyond the limit
	if leaves && err != nil {
		r.local.options.Log.Warn("a fact stays here", "reason", err)
	}
	return form, leaves && err == nil
}

// subjectOf is where this node's fact goes on the hub. A sealed subject names neither the
// kind nor the key, but for the one kind by which hosts find each other's ids for the project.
func (e *exchange) subjectOf(c channel, lane model.Lane, fact model.Fact) string {
	fact.Project = c.token(fact.Project)
	if lane != model.LaneState || len(c.audience(e.view)) == 0 {
		return protocol.Subject(lane, fact)
	}
	kind := "sealed"
	if fact.Kind == model.KindProject {
		kind = string(fact.Kind)
	}
	name := e.local.keyring.Identity().Blind(fact.Project + " " + string(fact.Kind) + " " + fact.Key)
	return protocol.StateSubjects(fact.Project, fact.Writer(), kind+"."+name)
}

// encode makes a message of the leading facts, and says how many it took.
// A withdrawal goes alone and in plain text, since the hub must act on it.
func (e *exchange) encode(c channel, subject string, facts []model.Fact) (*nats.Msg, int, error) {
	audience := c.audience(e.view)
	if isWithdrawal(facts[0]) {
		audience = nil
	}
	room := e.hub.room()
	if len(audience) > 0 {
		room = seal.Room(room)
	}
	body, count, err := protocol.PackWithin(facts, min(room, protocol.MaxBatch))
	if err != nil || count == 0 {
		return nil, 0, cmp.Or(err, nats.ErrMaxPayload)
	}
	message, err := e.local.key.Sign(subject, body)
	if err != nil {
		return nil, 0, err
	}
	last := facts[count-1]
	setAge(message, last.Time)
	if !e.hub.isStock() {
		message.Header.Set(protocol.HeaderVoucher, e.hub.welcome.Voucher)
	}
	return message, count, e.enclose(audience, message, facts[:count])
}

// enclose is the last step before a message is sent. Once the keys have changed, it lets none through.
func (e *exchange) enclose(audience seal.Audience, message *nats.Msg, facts []model.Fact) error {
	if e.ctx.Err() != nil || len(audience) == 0 {
		return e.ctx.Err()
	}
	if protocol.IsOneNote(facts) {
		message.Header.Set(protocol.HeaderNote, protocol.NoteTag(message.Header.Get(protocol.HeaderSignature)))
	}
	return audience.Enclose(message, protocol.Last(facts).Seq)
}

func isWithdrawal(fact model.Fact) bool { return fact.Kind == model.KindWithdrawal }

func setAge(message *nats.Msg, since time.Time) {
	message.Header.Set(protocol.HeaderAge, strconv.FormatInt(max(time.Since(since), 0).Milliseconds(), 10))
}

// opened is a message from the hub that has passed every check, as its writer signed it.
type opened struct {
	protocol.Stored
	facts    []model.Fact
	personal string // on the channel of own hosts, the id of the roster that it was sealed for
}

// decode checks a message from the hub. With errPlain the facts are returned
// too, and are soundly signed.
func (e *exchange) decode(c channel, lane model.Lane, message protocol.Stored) (opened, error) {
	result, err := decodeUnder(e.Rosters(), c, lane, message)
	if !errors.Is(err, seal.ErrUnknownKey) && !errors.Is(err, errNoRoster) {
		return result, err
	}
	// Rosters come by another stream, and a message can overtake the entry that brings its key.
	if err := e.rosters.refresh(e.ctx); err != nil {
		e.fail(err)
	}
	return decodeUnder(e.Rosters(), c, lane, message)
}

func decodeUnder(view *seal.View, c channel, lane model.Lane, message protocol.Stored) (opened, error) {
	team := view.Team(c.share.Project)
	switch isSealed := seal.IsEnvelope(message.Body); {
	case len(message.Body) == 0:
		return opened{}, errNotOurs
	case !isSealed:
		facts, err := protocol.Verify(lane, message)
		if err == nil && (c.own || len(team) > 0 && (len(facts) > 1 || !isWithdrawal(facts[0]))) {
			err = errPlain
		}
		return opened{Stored: message, facts: facts}, err
	case !c.own && len(team) == 0:
		return opened{}, errNoRoster
	case len(team) > 0 && !team[0].Admitted():
		return opened{}, errNotOurs
	}
	return unseal(view, c, lane, message)
}

func unseal(view *seal.View, c channel, lane model.Lane, message protocol.Stored) (result opened, err error) {
	forOthers := false
	result.Stored, err = seal.Disclose(message, func(box seal.Box) seal.Audience {
		if !c.own || len(box.Keys) == 0 {
			return view.Team(c.share.Project)
		}
		result.personal = box.Rosters()[0]
		audience := view.Within(view.Personal[result.personal], c.share.Project)
		forOthers = audience[0] == nil || len(box.Keys) != len(audience) // another person's, or from before the seal
		return audience
	})
	if forOthers {
		return opened{}, errNotOurs
	} else if err != nil {
		return opened{}, err
	}
	result.facts, err = protocol.VerifyAt(lane, result.Stored, func(fact model.Fact) bool {
		fact.Project = c.token(fact.Project)
		if lane == model.LaneState {
			return strings.HasPrefix(message.Subject, protocol.StateSubjects(fact.Project, fact.Writer(), ""))
		}
		return protocol.Belongs(fact, lane, message.Subject)
	})
	return result, err
}
