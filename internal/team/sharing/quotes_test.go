package sharing_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentsync/internal/safewrite"
	"agentsync/internal/team/sharing"
	"agentsync/internal/testkit/servicetest"
)

func TestWhatCountsAsAPassageOfASealedProject(t *testing.T) {
	t.Parallel()
	const (
		first  = "The merger with Falcon closes in May at forty dollars"
		second = "Nobody tells the staff of Heron before the board has met"
		line   = first + "\n"
	)
	type files = map[string]string
	for _, row := range []struct {
		name         string
		sealed, own  files // tracked, unless the name starts with "?"
		text, masked string
	}{
		{"a line", files{"a": line}, nil, "Before\n" + line + "After", "Before\n[redacted]\nAfter"},
		{"in a log", files{"a": line}, nil, "2027-01-02T12:00:01Z INFO " + line, "[redacted]\n"},
		{"in colour", files{"a": line}, nil, "\x1b[32m" + first + "\x1b[0m", "[redacted]"},
		{"in HTML", files{"a": line}, nil, "<li>" + first + "</li>", "[redacted]"},
		{"escaped", files{"a": line}, nil, `"x\n` + first + `\n"`, "[redacted]"},
		{"wrapped", files{"a": line}, nil, strings.Replace(first, " in ", "\nin ", 1), "[redacted]"},
		{"a string, printed alone", files{"a.py": "plan = '" + first + "'\n"}, nil, first, "[redacted]"},
		{"JSON, indented anew", files{"a": `{"one":"` + first + `","two":"` + second + `"}`}, nil,
			"{\n \"two\": \"" + second + "\"\n}", "{\n[redacted]\n}"},
		{"the start of a long line", files{"a": first + ". " + second + ". " + first}, nil, first + ". " + second, "[redacted]"},
		{"two, far apart", files{"a": line + second}, nil,
			line + strings.Repeat("other words\n", 9) + second, "[redacted]\n" + strings.Repeat("other words\n", 9) + "[redacted]"},
		{"an untracked file", files{"?notes/a": line}, nil, first, "[redacted]"},
		{"with untracked copies", files{"a": line, "?b": line, "?c": line}, nil, first, "[redacted]"},
		{"that the session has saved", files{"a": line}, files{"?out.txt": line}, first, "[redacted]"},

		{"not if the project tracks it too", files{"a": line}, files{"b": line}, first, first},
		{"not if three files have it", files{"a": line, "b": line, "c": line}, nil, first, first},
		{"not in a licence, a log or a dependency",
			files{"LICENSE": line, "?test.log": line, "?node_modules/a/b.js": line}, nil, first, first},
		{"not in a licence at a file's head", files{"a.go": "// MIT License\n// " + line}, nil, first, first},
		{"not a few words", files{"a": "closes in May at forty\n"}, nil, first, first},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			ann := servicetest.New(t, "ann")
			vault := repository(ann, "vault")
			servicetest.Check(t, ann.Store.Keyring().Seal(ann.ProjectOf(vault).ID))
			writeFiles(t, ann, vault, row.sealed)
			writeFiles(t, ann, ann.Dir, row.own)
			servicetest.Want(t, ann.Sharing.Unquoting(ann.Project, false)(row.text), row.masked)
		})
	}
}

func TestASealedProjectIsFoundAfterItsFolderIsRenamed(t *testing.T) {
	t.Parallel()
	ann := servicetest.New(t, "ann")
	vault := repository(ann, "vault")
	writeFiles(t, ann, vault, map[string]string{"plan.md": plan})
	servicetest.Check(t, ann.Store.Keyring().Seal(ann.ProjectOf(vault).ID))
	servicetest.Check(t, os.Rename(vault, vault+"-old"))
	servicetest.Want(t, ann.Sharing.Unquoting(ann.Project, false)(plan), "[redacted]")
}

const plan = "We will buy Northwind for 54 dollars a share and close the Leeds plant"

func TestWhatWasMaskedStaysMaskedWhenTheSealedProjectHasMovedOn(t *testing.T) {
	t.Parallel()
	ann := servicetest.New(t, "ann")
	vault := repository(ann, "vault")
	writeFiles(t, ann, vault, map[string]string{"plan.md": "The board has met. " + plan + ", unless it objects."})
	servicetest.Check(t, ann.Store.Keyring().Seal(ann.ProjectOf(vault).ID))
	servicetest.Want(t, ann.Sharing.Unquoting(ann.Project, false)("I read: "+plan), "[redacted]")

	writeFiles(t, ann, vault, map[string]string{"plan.md": ""})
	restarted := sharing.New(ann.Run, sharing.Settings{}, ann.Store.Keyring())
	for _, isCode := range []bool{false, true} {
		servicetest.Want(t, restarted.Unquoting(ann.Project, isCode)("I read: "+plan), "[redacted]")
	}
}

func TestADamagedListOfMaskedPassagesIsSetAsideAndMaskingGoesOn(t *testing.T) {
	t.Parallel()
	for content, copies := range map[string]int{`{"cut": [1,`: 1, "null": 0} {
		ann := servicetest.New(t, "ann")
		vault := repository(ann, "vault")
		writeFiles(t, ann, vault, map[string]string{"plan.md": plan})
		servicetest.Check(t, ann.Store.Keyring().Seal(ann.ProjectOf(vault).ID))
		servicetest.Check(t, os.WriteFile(ann.Home.File("masked.json"), []byte(content), 0o600))
		servicetest.Want(t, ann.Sharing.Unquoting(ann.Project, false)(plan), "[redacted]")
		servicetest.Want(t, len(safewrite.FindDamage(ann.Home.State)), copies)
	}
}

func TestAFileThatWasRenamedTwiceIsStillOneFile(t *testing.T) {
	t.Parallel()
	ann := servicetest.New(t, "ann")
	vault := repository(ann, "vault")
	writeFiles(t, ann, vault, map[string]string{"a": plan})
	servicetest.Check(t, ann.Store.Keyring().Seal(ann.ProjectOf(vault).ID))
	for name := "a"; len(name) <= 3; name += "a" {
		servicetest.Want(t, len(ann.Sharing.NewQuoteFinder(ann.Project, time.Now()).Find(plan, 40)), 1)
		ann.Git(vault, "mv", name, name+"a")
	}
}

func TestAForkUnderTheSameSealIsNoOtherProject(t *testing.T) {
	t.Parallel()
	ann := servicetest.New(t, "ann")
	vault := repository(ann, "vault")
	writeFiles(t, ann, vault, map[string]string{"plan.md": plan})
	ann.Git(vault, "commit", "-m", "Plan")
	ann.Git(vault, "remote", "add", "origin", "https://forge.test/acme/vault")
	ann.Git(vault, "clone", vault, vault+"-fork")
	ann.Git(vault+"-fork", "remote", "set-url", "origin", "https://forge.test/ann/vault")
	original, fork := ann.ProjectOf(vault).ID, ann.ProjectOf(vault+"-fork").ID
	servicetest.Check(t, errors.Join(ann.Store.Keyring().Seal(original), ann.Store.Keyring().Seal(fork)))
	servicetest.Want(t, original != fork, true)
	servicetest.Want(t, ann.Sharing.Unquoting(original, true)(plan), plan)
}

func writeFiles(t *testing.T, h *servicetest.Host, root string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		name, isUntracked := strings.CutPrefix(name, "?")
		servicetest.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		servicetest.Check(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
		if !isUntracked {
			h.Git(root, "add", name)
		}
	}
}
