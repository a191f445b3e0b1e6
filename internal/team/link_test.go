package team_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/team"
	"agentsync/internal/testkit/servicetest"
)

// scripted is a far end whose ssh is a shell script.
func scripted(t *testing.T, script string) api.LinkTarget {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for ssh needs sh")
	}
	return api.LinkTarget{Host: "devbox", Program: "agentsync", SSH: []string{"sh", "-c", script, "ssh"}}
}

const greet = `printf '` + team.LinkGreeting + `'; read -r offer; `

// accepting is a far end that takes any offer, and a function that returns the last.
func accepting(t *testing.T) (api.LinkTarget, func() api.LinkOffer) {
	path := filepath.Join(t.TempDir(), "offer")
	script := `case "$*" in *--carry) exit 1;; esac; ` + greet + `printf %s "$offer" >'` + path + `'; echo false`
	return scripted(t, script), func() (offer api.LinkOffer) {
		servicetest.Check(t, json.Unmarshal(servicetest.Must(os.ReadFile(path)), &offer))
		return offer
	}
}

func TestWhatLinkMakesOfSSH(t *testing.T) {
	t.Parallel()
	for _, row := range []struct{ name, ssh, refusal string }{
		{"a far end that greets and answers is linked", greet + "echo false", ""},
		{"whatever its shell prints first", "echo Welcome; printf 'no newline'; " + greet + "echo false", ""},
		{"ssh is told not to prompt", `case "$*" in *BatchMode=yes*) ` + greet + "echo false;; esac", ""},
		{"a missing program is named, with the remedy", "exit 127", "give its path with --program"},
		{"a failure is given in ssh's last line", "echo Warning >&2; echo Permission denied >&2; exit 255",
			"ssh devbox: Permission denied"},
		{"or else by its status", "exit 3", "ssh devbox: exit status 3"},
		{"another program is no far end", "echo usage", "did not answer as agentsync"},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			ann := servicetest.NewOnNATS(t, "ann")
			_, err := ann.Team.Link(ann.Call(), api.LinkArgs{LinkTarget: scripted(t, row.ssh)})
			wantRefusal(t, err, row.refusal)
			servicetest.Want(t, ann.Sharing.Settings().IsLinked(), row.refusal == "")
			servicetest.Want(t, ann.Sharing.IsShared(ann.Project), row.refusal == "")
		})
	}
}

func TestWhatALinkSharesAtItsFarEnd(t *testing.T) {
	t.Parallel()
	const (
		origin   = "remote add origin https://forge.test/acme/shop"
		fork     = "remote add origin https://forge.test/ann/mine"
		upstream = "remote add upstream https://forge.test/acme/shop"
		named    = "config agentsync.project shop"
	)
	for _, row := range []struct {
		name      string
		near, far []string // what git is told in two clones that have no remote
		shared    bool
	}{
		{"a clone of the same origin", []string{origin}, []string{origin}, true},
		{"a copy, if neither has a remote", nil, nil, true},
		{"a repository that was given the same name", []string{origin, named}, []string{fork, named}, true},
		{"not a fork, although it is the same project", []string{origin}, []string{fork, upstream}, false},
		{"nor a copy of one that has an origin", []string{origin}, nil, false},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			near := servicetest.NewOnNATS(t, "ann")
			far := near.CloneOnNATS("ann")
			for h, commands := range map[*servicetest.Host][]string{near: row.near, far: row.far} {
				for _, command := range commands {
					h.Git(h.Dir, strings.Fields(command)...)
				}
			}
			target, offer := accepting(t)
			servicetest.Must(near.Team.Link(near.Call(), api.LinkArgs{LinkTarget: target, Level: edits}))
			servicetest.WantError(t, far.Team.CheckFarEnd(), "run `agentsync link` again")

			project := far.Call().Project.ID
			servicetest.Want(t, servicetest.Must(far.Team.AcceptLink(outside(far), offer())), row.shared)
			servicetest.Check(t, far.Team.CheckFarEnd())
			share, shared := far.Sharing.ShareOf(project)
			if shared != row.shared || shared && share.Level != edits {
				t.Errorf("the far end shares at level %q", share.Level)
			}
		})
	}
}

func TestAHostHasLinksOrAHubAndNotBoth(t *testing.T) {
	ann, token := newcomer(t, "")
	near := ann.CloneOnNATS("ann")
	target, offer := accepting(t)
	link, join := api.LinkArgs{LinkTarget: target}, api.JoinArgs{Target: token}
	servicetest.Must(near.Team.Link(near.Call(), link))
	servicetest.WantError(t, errorOf(near.Team.Join(near.Call(), join)), "`agentsync leave` first")
	servicetest.WantError(t, errorOf(near.Team.Invite(near.Call(), api.InviteArgs{})), "`agentsync link` adds")

	servicetest.Must(ann.Team.Join(ann.Call(), join))
	servicetest.WantError(t, errorOf(ann.Team.Link(ann.Call(), link)), "have devbox join that too")
	servicetest.WantError(t, errorOf(ann.Team.AcceptLink(outside(ann), offer())), "`agentsync leave` first")
}

func TestALinkIsKeptOnceForEachMachineUntilItIsRemoved(t *testing.T) {
	t.Parallel()
	ann := servicetest.NewOnNATS(t, "ann")
	target, _ := accepting(t)
	for _, step := range []struct {
		remove bool
		host   string
		links  []string // afterwards
	}{
		{false, "devbox", []string{"devbox"}},
		{false, "server", []string{"devbox", "server"}},
		{false, "server", []string{"devbox", "server"}},
		{true, "devbox", []string{"server"}},
		{true, "devbox", []string{"server"}},
	} {
		command := ann.Team.Link
		if target.Host = step.host; step.remove {
			command = ann.Team.Unlink
		}
		var running, saved []string
		for _, link := range servicetest.Must(command(ann.Call(), api.LinkArgs{LinkTarget: target})).Links {
			running = append(running, link.Host)
		}
		for _, link := range ann.Sharing.Settings().Links {
			saved = append(saved, link.Host)
		}
		servicetest.Want(t, running, step.links)
		servicetest.Want(t, saved, step.links)
	}
}
