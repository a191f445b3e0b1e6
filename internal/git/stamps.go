package git

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A stamp is a string that changes when some of git's files do. Stamps start no process,
// so each hook can afford them. They only say when to ask git again, never what it would answer.

// HeadStamp changes whenever HEAD may have moved.
func (p Place) HeadStamp() string {
	if tables := refTables(p.GitDir); tables != "" {
		return tables + refTables(p.CommonDir) // a linked work tree's own tables lack its branch
	}
	head, _ := os.ReadFile(filepath.Join(p.GitDir, "HEAD"))
	branch := strings.TrimSpace(strings.TrimPrefix(string(head), "ref:"))
	return string(head) + stamp(filepath.Join(p.GitDir, "logs", "HEAD"), filepath.Join(p.CommonDir, branch))
}

// WorkTreesStamp changes whenever a work tree is added or removed.
func (p Place) WorkTreesStamp() string { return stamp(filepath.Join(p.CommonDir, "worktrees")) }

// FetchStamp changes whenever a fetch may have brought new objects.
func (p Place) FetchStamp() string {
	return stamp(filepath.Join(p.GitDir, "FETCH_HEAD"), filepath.Join(p.CommonDir, "FETCH_HEAD")) + p.packStamp()
}

// packStamp changes whenever a partial clone gets objects, which always come as a pack.
func (p Place) packStamp() string { return stamp(filepath.Join(p.CommonDir, "objects", "pack")) }

// ConfigStamp changes whenever the repository's settings do.
func (p Place) ConfigStamp() string {
	if !p.InGit() {
		return ""
	}
	return stamp(filepath.Join(p.CommonDir, "config"))
}

// refTables changes with every update of a ref that a git directory keeps in a reftable. It is "" if refs are files.
func refTables(gitDir string) string {
	list, err := os.ReadFile(filepath.Join(gitDir, "reftable", "tables.list"))
	if err != nil || gitDir == "" {
		return ""
	}
	return "reftable " + string(list)
}

// looseRefs reads refs whole, since two quick updates can leave the same size and time.
func (p Place) looseRefs(refs ...string) string {
	var all strings.Builder
	for _, ref := range refs {
		content, _ := os.ReadFile(filepath.Join(p.CommonDir, ref))
		all.WriteString(ref + string(content))
	}
	return all.String()
}

// storeStamp covers the settings, and the refs that are not files of their own.
func (p Place) storeStamp() string {
	return stamp(filepath.Join(p.CommonDir, "packed-refs")) + refTables(p.CommonDir) + p.ConfigStamp()
}

func stamp(paths ...string) string {
	var all []byte
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			all = fmt.Append(all, info.Size(), info.ModTime().UnixNano())
		}
		all = append(all, ';')
	}
	return string(all)
}
