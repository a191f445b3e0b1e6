package index

import (
	"context"
	"database/sql"
	"path/filepath"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// remotePrefix starts the key under which a session whose folder is gone waits for a clone of its remote.
const remotePrefix = "remote "

// RemoteKey is the key by which Place names a clone of a remote.
func RemoteKey(remote string) string { return remotePrefix + remote }

// AwaitingClones lists the agents with a session that only its remote can place.
func (x *Index) AwaitingClones(ctx context.Context) ([]string, error) {
	return collect(ctx, x.reads, scanValue[string], `SELECT DISTINCT agent FROM sessions INDEXED BY sessions_unplaced
		WHERE cwd_key != '' AND cwd_key GLOB ?`, remotePrefix+"*")
}

// place sets a session's roots, with that of its folder first. Once that folder is deleted, only the
// last answer knows which work tree it was in. With no such answer, the session goes to its repository.
func (w *writer) place(session *Session, remote string, edited []string) error {
	if !filepath.IsAbs(session.Cwd) {
		session.Roots = edited
		return nil
	}
	here := git.Locate(session.Cwd)
	session.Roots = model.Union([]string{here.Root}, edited...)
	if readonly.Exists(session.Cwd) {
		session.FolderSeen = true
		return nil
	}
	former, err := collect(w.ctx, w.tx, scanJSON[Session], "SELECT data FROM sessions WHERE ref = ?", session.Ref)
	if err != nil {
		return err
	}
	if len(former) == 1 && former[0].Cwd == session.Cwd {
		session.Roots, session.FolderSeen = model.Union(former[0].Roots, edited...), former[0].FolderSeen
	}
	if session.FolderSeen || here.InGit() {
		return nil
	}
	var homes []string
	if remote != "" {
		session.cwdKey = RemoteKey(remote)
		homes, err = collect(w.ctx, w.tx, scanValue[string],
			"SELECT dir FROM folders WHERE agent = ? AND key = ?", session.Agent, session.cwdKey)
	}
	if homes = append(homes, repositoryBeside(here.Root, session.Branch)); homes[0] != "" {
		session.Roots, session.cwdKey = model.Union(homes[:1], edited...), ""
	}
	return err
}

// repositoryBeside finds the repository of a deleted work tree by the usual ways of naming one:
// shop.worktrees/tax, or shop-tax for the branch tax. It returns "" if there is none.
func repositoryBeside(dir, branch string) string {
	suffixes := []string{"worktrees", "wt", "trees"}
	if branch != "" {
		suffixes = append(suffixes, strings.ReplaceAll(branch, "/", "-"), filepath.Base(branch))
	}
	for ; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		for _, suffix := range suffixes {
			stem, named := strings.CutSuffix(dir, suffix)
			if !named || stem == "" || !slices.Contains([]byte(".-_"), stem[len(stem)-1]) {
				continue
			}
			if root := stem[:len(stem)-1]; git.Locate(root).InGit() {
				return git.Locate(root).Root
			}
		}
	}
	return ""
}

// forkSources lists the sources that hold forks of any of the sessions.
func (x *Index) forkSources(ctx context.Context, parents []string) ([]sourceKey, error) {
	scanKey := func(rows *sql.Rows, key *sourceKey) error { return rows.Scan(&key.agent, &key.path) }
	return collect(ctx, x.reads, scanKey, `SELECT DISTINCT sources.agent, path FROM sessions
		JOIN threads USING (ref) JOIN sources ON sources.id = source
		WHERE subagent = '' AND sessions.data ->> 'forked_from' IN (SELECT value FROM json_each(?))`, toJSON(parents))
}
