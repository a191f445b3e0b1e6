package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// HistoryDepth is how many commits History looks back.
const HistoryDepth = 512

// reflogDepth is how many moves of HEAD are searched for the commits that were made here.
const reflogDepth = "4096"

// Commit is a commit that HEAD contains.
type Commit struct {
	ID   string
	Time time.Time
	// Own says that it was made in this work tree, not pulled. Root commits
	// and merges never are: their changes are nobody's new work.
	Own bool
	// Original says that `git commit` made it, and not a rebase or the like.
	Original bool
}

// History lists the latest commits, newest first; none on an unborn branch.
func (p Place) History(ctx context.Context) ([]Commit, error) {
	return p.commits(ctx, "-n", strconv.Itoa(HistoryDepth))
}

// BeyondHistory lists the commits since a time that lie too far back for History.
func (p Place) BeyondHistory(ctx context.Context, since time.Time) ([]Commit, error) {
	return p.commits(ctx, "--skip", strconv.Itoa(HistoryDepth), "--max-age", strconv.FormatInt(since.Unix(), 10))
}

func (p Place) commits(ctx context.Context, limits ...string) ([]Commit, error) {
	format := []string{"rev-list", "--ignore-missing", "--timestamp", "--parents", "--date-order"}
	log, err := p.Git(ctx, slices.Concat(format, limits, []string{"HEAD", "--"})...)
	if err != nil || log == "" {
		return nil, err
	}
	madeHere, original := map[string]bool{}, map[string]bool{}
	moves, err := p.reflog(ctx, "HEAD", "%H %gs", "-n", reflogDepth)
	if err != nil {
		return nil, err
	}
	for _, move := range moves {
		id, subject, _ := strings.Cut(move, " ")
		madeHere[id] = madeHere[id] || makesCommit(subject)
		original[id] = original[id] || strings.HasPrefix(subject, "commit: ")
	}
	var commits []Commit
	for line := range strings.Lines(log) {
		if fields := strings.Fields(line); len(fields) >= 2 {
			seconds, _ := strconv.ParseInt(fields[0], 10, 64)
			commits = append(commits, Commit{
				ID: fields[1], Time: time.Unix(seconds, 0).UTC(),
				Own: len(fields) == 3 && madeHere[fields[1]], Original: original[fields[1]],
			})
		}
	}
	return commits, nil
}

// makesCommit tells from a reflog subject whether the step wrote a commit or
// only moved to one.
func makesCommit(subject string) bool {
	action, detail, _ := strings.Cut(strings.TrimSpace(subject), ": ")
	verb, _, _ := strings.Cut(action, " ")
	if slices.Contains([]string{"commit", "cherry-pick", "revert", "am"}, verb) {
		return detail != "fast-forward"
	}
	return slices.ContainsFunc([]string{"(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)"}, func(step string) bool {
		return strings.HasSuffix(action, step)
	})
}

// Unpushed lists the latest commits that no remote branch contains.
func (p Place) Unpushed(ctx context.Context) ([]string, error) {
	output, err := p.Git(ctx, "rev-list", "-n", reflogDepth, "HEAD", "--not", "--remotes", "--")
	return strings.Fields(output), err
}

// FileChange is what a commit did to one file. A blob id is empty if there is no file.
type FileChange struct {
	Path, From    string
	Before, After string
}

// Changes returns the files that each commit changed, submodules left out.
// In a partial clone it may give ErrMissingTrees or ErrMissingBlobs.
func (p Place) Changes(ctx context.Context, commits []string) (map[string][]FileChange, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	return p.diffTree(ctx, strings.Join(commits, "\n")+"\n", "--stdin")
}

// CutRaw reads the first entry of what git prints for --raw -z, which starts with a colon.
func CutRaw(output string) (change FileChange, isSubmodule bool, rest string) {
	const submodule = "160000"
	header, rest, _ := strings.Cut(output, "\x00")
	fields := strings.Fields(header) // :mode mode blob blob status
	if len(fields) != 5 {
		return FileChange{}, false, ""
	}
	change.Before, change.After = blobOrNone(fields[2]), blobOrNone(fields[3])
	if fields[4][0] == 'R' {
		change.From, rest, _ = strings.Cut(rest, "\x00")
	}
	change.Path, rest, _ = strings.Cut(rest, "\x00")
	return change, fields[0] == ":"+submodule || fields[1] == submodule, rest
}

// parseRaw sorts entries by the commit that is named before them, and leaves submodules out.
func parseRaw(output string) map[string][]FileChange {
	changes := map[string][]FileChange{}
	for commit := ""; output != ""; {
		if output = strings.TrimPrefix(output, "\n"); !strings.HasPrefix(output, ":") {
			commit, output, _ = strings.Cut(output, "\x00")
			continue
		}
		change, isSubmodule, rest := CutRaw(output)
		if output = rest; !isSubmodule && change.Path != "" {
			changes[commit] = append(changes[commit], change)
		}
	}
	return changes
}

func blobOrNone(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return id
}
