package team_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/bus/hub"
	"agentsync/bus/protocol"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/testkit/servicetest"
	"agentsync/internal/testkit/testbed"
)

const (
	edits       = model.LevelEdits
	summaries   = model.LevelSummaries
	transcripts = model.LevelTranscripts
)

// startHub runs a hub on loopback.
func startHub(t *testing.T, ceiling model.Level) *hub.Hub {
	options := hub.Options{Dir: t.TempDir(), Listen: "127.0.0.1:0", MaxLevel: ceiling}
	running := servicetest.Must(hub.Start(t.Context(), options))
	t.Cleanup(running.Close)
	return running
}

func tokenFor(running *hub.Hub, owner string) string {
	return servicetest.Must(running.Invite(protocol.InviteRequest{Owner: owner})).Token
}

// newcomer is ann's host, with a token for a hub.
func newcomer(t *testing.T, ceiling model.Level) (ann *servicetest.Host, token string) {
	t.Parallel()
	token = tokenFor(startHub(t, ceiling), "ann")
	return servicetest.NewOnNATS(t, "ann"), token
}

// member is a newcomer that has joined, and shares nothing.
func member(t *testing.T, ceiling model.Level) *servicetest.Host {
	ann, token := newcomer(t, ceiling)
	servicetest.Must(ann.Team.Join(outside(ann), api.JoinArgs{Target: token}))
	return ann
}

// outside is a call from a folder that is in no repository.
func outside(h *servicetest.Host) *service.Call { return h.CallFrom(h.Machine.Home, "") }

// termsOf words what a host shares, as "summaries code own=transcripts sealed".
func termsOf(team api.Team) string {
	var words []string
	for _, share := range team.Shares {
		words = append(words, string(share.Level))
		if share.Code {
			words = append(words, "code")
		}
		if share.OwnLevel != "" {
			words = append(words, "own="+string(share.OwnLevel))
		}
		if share.Sealed {
			words = append(words, "sealed")
		}
		if share.Capped {
			words = append(words, "capped")
		}
	}
	return strings.Join(words, " ")
}

func TestTheFlagsOfShare(t *testing.T) {
	t.Parallel()
	type shares = []api.ShareArgs
	for _, row := range []struct {
		name    string
		ceiling model.Level
		shares  shares // in turn
		want    string // the terms, or the last share's error
	}{
		{"without any, summaries leave and no code", "", shares{{}}, "summaries"},
		{"a level stays until another is named", "", shares{{Level: edits}, {}}, "edits"},
		{"so does code", "", shares{{Code: new(true)}, {Level: edits}}, "edits code"},
		{"code can be taken back", "", shares{{Code: new(true)}, {Code: new(false)}}, "summaries"},
		{"own hosts can get more", "", shares{{Level: edits, OwnLevel: transcripts}}, "edits own=transcripts"},
		{"and keep it when the team's level changes", "", shares{{OwnLevel: transcripts}, {Level: edits}},
			"edits own=transcripts"},
		{"those that got no more follow the team down", "", shares{{OwnLevel: summaries}, {Level: edits}}, "edits"},
		{"they cannot get less", "", shares{{OwnLevel: edits}},
			"your own hosts cannot get less than the team, which gets level summaries"},
		{"a seal stays", "", shares{{Sealed: true}, {Level: edits}}, "edits sealed"},
		{"a plain share can be sealed", "", shares{{}, {Sealed: true}}, "summaries sealed"},
		{"the hub's ceiling lowers a level", edits, shares{{Level: transcripts}}, "edits capped"},
		{"and that of own hosts", summaries, shares{{OwnLevel: transcripts}}, "summaries capped"},
		{"code counts as transcripts for it", summaries, shares{{Code: new(true)}}, "summaries capped"},
		{"what is below it is untouched", summaries, shares{{Level: edits}}, "edits"},
	} {
		t.Run(row.name, func(t *testing.T) {
			ann, got := member(t, row.ceiling), ""
			for _, args := range row.shares {
				if _, err := ann.Team.Share(ann.Call(), args); err != nil {
					got = err.Error()
				} else {
					got = awaitTerms(t, ann)
				}
			}
			servicetest.Want(t, got, row.want)
		})
	}
}

// awaitTerms is termsOf once the hub has been heard, since a command does not wait long for that.
func awaitTerms(t *testing.T, h *servicetest.Host) string {
	testbed.Eventually(t, "the hub", func() bool { return h.Team.Relay().Status().Current })
	return termsOf(servicetest.Must(h.Team.Hosts(h.Call(), api.None{})))
}

func TestTheFlagsOfJoin(t *testing.T) {
	t.Parallel()
	for _, row := range []struct {
		name           string
		outside        bool
		args           api.JoinArgs
		terms, refusal string
	}{
		{name: "in a repository it shares that", terms: "summaries"},
		{name: "on the terms that are given", args: api.JoinArgs{Level: edits, Sealed: true}, terms: "edits sealed"},
		{name: "elsewhere it shares nothing", outside: true},
		{name: "so a level is refused there", outside: true, args: api.JoinArgs{Level: edits}, refusal: "this is none"},
		{name: "and so is a seal", outside: true, args: api.JoinArgs{Sealed: true}, refusal: "this is none"},
		{name: "a token takes no domain", args: api.JoinArgs{Domain: "hub"}, refusal: "needs no JetStream domain"},
		{name: "and no credentials", args: api.JoinArgs{Login: model.LoginFiles{Creds: "a"}},
			refusal: "needs no credentials"},
	} {
		t.Run(row.name, func(t *testing.T) {
			ann, token := newcomer(t, "")
			call := ann.Call()
			if row.args.Target = token; row.outside {
				call = outside(ann)
			}
			_, err := ann.Team.Join(call, row.args)
			if row.refusal != "" {
				servicetest.WantError(t, err, row.refusal)
				servicetest.Want(t, ann.Sharing.Settings().Membership, nil)
				return
			}
			servicetest.Check(t, err)
			servicetest.Want(t, awaitTerms(t, ann), row.terms)
		})
	}
}

func TestTheTermsOfAnInvite(t *testing.T) {
	t.Parallel()
	for _, row := range []struct {
		name             string
		outside          bool
		args             api.InviteArgs
		project, refusal string
	}{
		{name: "one for a single host opens every project", outside: true},
		{name: "a reusable one opens the caller's alone", args: api.InviteArgs{InviteRequest: reusable},
			project: "shop"},
		{name: "so it needs a repository", outside: true, args: api.InviteArgs{InviteRequest: reusable},
			refusal: "for one project"},
		{name: "unless it is for all", outside: true, args: api.InviteArgs{InviteRequest: reusable, AllProjects: true}},
		{name: "none is for another person", args: api.InviteArgs{InviteRequest: protocol.InviteRequest{Owner: "bob"}},
			refusal: "only further hosts of ann"},
	} {
		t.Run(row.name, func(t *testing.T) {
			ann := member(t, "")
			call := ann.Call()
			if row.outside {
				call = outside(ann)
			}
			invitation, err := ann.Team.Invite(call, row.args)
			if row.refusal != "" {
				servicetest.WantError(t, err, row.refusal)
				return
			}
			servicetest.Check(t, err)
			servicetest.Want(t, invitation.Project, row.project)
			token := servicetest.Must(protocol.ParseToken(invitation.Token))
			if token.Grant == "" || token.Owner != "ann" {
				t.Errorf("the token does not make its holder one of ann's hosts: it is for %q", token.Owner)
			}
		})
	}
}

func TestWhichCheckoutsAShareCovers(t *testing.T) {
	t.Parallel()
	const origin = "https://forge.test/acme/shop.git"
	clone := func(h *servicetest.Host, origin string) string {
		dir := filepath.Join(h.Machine.Home, "clone")
		h.Git(h.Dir, "clone", "--quiet", h.Dir, dir)
		h.Git(dir, "remote", "set-url", "origin", origin)
		return dir
	}
	fork := func(h *servicetest.Host) string {
		dir := clone(h, "https://forge.test/ann/private.git")
		h.Git(dir, "remote", "add", "upstream", origin)
		return dir
	}
	for _, row := range []struct {
		name     string
		checkout func(*servicetest.Host) string
		covered  bool
	}{
		{"a work tree of the repository", func(h *servicetest.Host) string { return h.Worktree("tax") }, true},
		{"another clone of its origin", func(h *servicetest.Host) string { return clone(h, origin) }, true},
		{"one that reaches the origin by ssh",
			func(h *servicetest.Host) string { return clone(h, "git@forge.test:acme/shop") }, true},
		{"not a fork, although it is the same project", fork, false},
		{"until that is shared too", func(h *servicetest.Host) string {
			dir := fork(h)
			servicetest.Must(h.Team.Share(h.CallFrom(dir, ""), api.ShareArgs{}))
			return dir
		}, true},
		{"and not once it is unshared again", func(h *servicetest.Host) string {
			dir := fork(h)
			servicetest.Must(h.Team.Share(h.CallFrom(dir, ""), api.ShareArgs{}))
			servicetest.Must(h.Team.Unshare(h.CallFrom(dir, ""), api.None{}))
			return dir
		}, false},
	} {
		t.Run(row.name, func(t *testing.T) {
			ann := member(t, "")
			ann.Git(ann.Dir, "remote", "add", "origin", origin)
			shop := ann.Call()
			servicetest.Must(ann.Team.Share(shop, api.ShareArgs{}))
			dir := row.checkout(ann)
			servicetest.Want(t, ann.CallFrom(dir, "").Project.ID, shop.Project.ID)
			share, _ := ann.Sharing.ShareOf(shop.Project.ID)
			_, tenant, _ := ann.Projects.TenantOf(ann.Ctx, dir)
			_, covered := share.ConsentFor(tenant.Repository)
			servicetest.Want(t, covered, row.covered)
			isBlindSpot := strings.Contains(fmt.Sprint(ann.Team.BlindSpots(shop.Project.ID)), dir)
			servicetest.Want(t, isBlindSpot, !row.covered)
		})
	}
}
