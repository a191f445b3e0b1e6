package sharing_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/bus/seal"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

func TestWhichCheckoutsASealCovers(t *testing.T) {
	t.Parallel()
	const origin = "https://forge.test/acme/shop.git"
	for _, row := range []struct {
		name    string
		isClone bool   // of the sealed shop, so that it has the root commit
		git     string // what is then run in it
		covered bool
	}{
		{"a clone", true, "remote set-url origin " + origin, true},
		{"a fork, or one from the same template", true, "remote set-url origin https://forge.test/ann/mine.git", true},
		{"a copy with no remote", true, "remote remove origin", true},
		{"a copy that was given another name", true, "config agentsync.project mine", true},
		{"another history with its origin", false, "remote add origin git@forge.test:acme/shop", true},
		{"or with that as a further remote", false, "remote add upstream " + origin, true},
		{"another history with its name", false, "config agentsync.project shop", true},
		{"not one with another name", false, "config agentsync.project mine", false},
		{"nor one that is only called alike", false, "remote add origin https://forge.test/bob/shop.git", false},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			ann := servicetest.New(t, "ann")
			ann.Git(ann.Dir, "remote", "add", "origin", origin)
			ann.Git(ann.Dir, "config", "agentsync.project", "shop")
			shop, dir := ann.Call().Project.ID, filepath.Join(ann.Machine.Home, "other")
			servicetest.Check(t, ann.Store.Keyring().Seal(shop))
			if row.isClone {
				ann.Git(ann.Dir, "clone", "--quiet", ann.Dir, dir)
			} else {
				repository(ann, "other")
			}
			ann.Git(dir, strings.Fields(row.git)...)

			// To have seen it is to have seen the shop, even if nobody has worked in it.
			servicetest.Want(t, ann.Sharing.OtherSeal(dir, "a plain project") == "shop", row.covered)
			servicetest.Want(t, ann.Sharing.OtherSeal(dir, shop), "")

			project := ann.ProjectOf(dir)
			share := model.Share{Project: project.ID, Kin: project.Keys}
			servicetest.Want(t, ann.Sharing.MayBeSealed(share), row.covered)
			servicetest.Check(t, ann.Sharing.PinSeal(share))
			servicetest.Want(t, ann.Sharing.IsSealed(project.ID), row.covered)
		})
	}
}

func TestWhatHoldsAPlainShareBackWithoutTheHub(t *testing.T) {
	t.Parallel()
	const sealed, unknown = "shop has just turned out to be sealed", "it is not known whether shop is sealed"
	commit := func(h *servicetest.Host) {
		writeRoster(t, h.Dir, "# The roster\n")
		h.Git(h.Dir, "add", ".")
		h.Git(h.Dir, "commit", "-m", "Seal")
	}
	for _, row := range []struct {
		name    string
		prepare func(*servicetest.Host)
		reason  string // up to its first comma
	}{
		{"nothing, in a plain repository", func(*servicetest.Host) {}, ""},
		{"the roster's file, even after a bad merge",
			func(h *servicetest.Host) { writeRoster(t, h.Dir, "<<<<<<< ours\n") }, sealed},
		{"the file in another work tree", func(h *servicetest.Host) {
			dir := h.Worktree("tax")
			h.ProjectOf(dir)
			writeRoster(t, dir, "")
		}, sealed},
		{"the file in HEAD, if the disk lacks it", func(h *servicetest.Host) {
			commit(h)
			servicetest.Check(t, os.Remove(filepath.Join(h.Dir, seal.RosterFile)))
		}, sealed},
		{"the file on main, for a branch from before it", func(h *servicetest.Host) {
			commit(h)
			h.Git(h.Dir, "switch", "-c", "old", "HEAD^")
		}, sealed},
		{"not the file on some other branch", func(h *servicetest.Host) {
			h.Git(h.Dir, "switch", "-c", "spike")
			commit(h)
			h.Git(h.Dir, "switch", "main")
		}, ""},
		{"a repository in which git cannot look", func(h *servicetest.Host) {
			servicetest.Check(t, os.WriteFile(filepath.Join(h.Dir, ".git", "config"), []byte("[damaged"), 0o600))
		}, unknown},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			ann := servicetest.New(t, "ann")
			row.prepare(ann)
			reason, _, _ := strings.Cut(ann.Sharing.Held([]model.Share{{Project: ann.Project}})[ann.Project], ",")
			servicetest.Want(t, reason, row.reason)
		})
	}
}

func TestWhichRosterACommittedFileMakesAHostTrust(t *testing.T) {
	t.Parallel()
	const id, other = "5d0c6f1e83a94b27c1e07f6a2b9d4e58", "00000000000000000000000000000bad"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(id+"\r\n", ""), "\x00") + "\x00"
	for _, row := range []struct{ name, known, file, trusted string }{
		{"the one that it names", "", "# The roster\n" + id + "\n", id},
		{"also as Notepad saves it", "", "\ufeff" + id + "\r\n", id},
		{"or PowerShell", "", utf16, id},
		{"or in capitals", "", strings.ToUpper(id), id},
		{"none in particular, if it was emptied", "", "", ""},
		{"never another than the host knows", id, other, id},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			ann := servicetest.New(t, "ann")
			keyring := ann.Store.Keyring()
			if row.known != "" {
				servicetest.Check(t, keyring.Trust(ann.Project, row.known))
			}
			writeRoster(t, ann.Dir, row.file)
			servicetest.Check(t, ann.Sharing.PinSeal(model.Share{Project: ann.Project}))
			servicetest.Want(t, keyring.Sealed(ann.Project), true)
			servicetest.Want(t, keyring.RosterOf(ann.Project), row.trusted)
		})
	}
}
