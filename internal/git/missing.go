package git

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"regexp"
	"strings"

	"agentsync/internal/model"
)

// A partial clone, made with --filter, gets trees and blobs only when a command needs
// them. No command here may fetch, so one that needs what has not come ends in these errors.
var (
	// ErrMissingTrees comes with no result.
	ErrMissingTrees = errors.New("this partial clone has not downloaded the folders to compare")
	// ErrMissingBlobs comes with a result in which a file that was renamed and edited is a deletion and an addition.
	ErrMissingBlobs = errors.New("this partial clone has not downloaded the files to compare")
)

var missingObject = regexp.MustCompile(`from promisor remote|unable to read|bad tree object`)

// DownloadStamp is "" unless the repository is a partial clone. Then it changes whenever that gets more objects.
func (p Place) DownloadStamp(ctx context.Context) (string, error) {
	if !p.InGit() {
		return "", nil
	}
	promisors, err := p.setting(ctx, "--get-regexp", `^(remote\..*\.promisor|extensions\.partialclone)$`)
	if promisors == "" {
		return "", err
	}
	return p.CommonDir + " " + p.packStamp(), nil
}

// explainMissing gives ErrMissingTrees for a failure that a partial clone's missing objects caused.
func (p Place) explainMissing(ctx context.Context, err error) error {
	if Status(err) == statusFatal && missingObject.MatchString(err.Error()) {
		if stamp, _ := p.DownloadStamp(ctx); stamp != "" { // if that fails too, the first failure stands
			return ErrMissingTrees
		}
	}
	return err
}

// diffTree lists changed files by commit, with renames found as a merge finds them.
func (p Place) diffTree(ctx context.Context, input string, args ...string) (map[string][]FileChange, error) {
	run := func(renames string) (map[string][]FileChange, error) {
		raw := []string{"diff-tree", "-r", "-z", "--raw", "--no-abbrev", renames}
		output, err := p.Runner().With(input).Output(ctx, append(raw, args...)...)
		return parseRaw(output), p.explainMissing(ctx, err)
	}
	changes, err := run("-M")
	if errors.Is(err, ErrMissingTrees) {
		changes, err = run("-M100%") // equal ids show these without any blob
		err = cmp.Or(err, ErrMissingBlobs)
	}
	return changes, err
}

// Span is two commits that are compared. Without From it stands for all the files of To.
type Span struct{ From, To string }

// diff returns the arguments of a command that needs all that differs, and so has a partial clone fetch that.
func (s Span) diff(spell func(id string) string) []string {
	from := spell(s.From)
	if s.From == "" {
		from = hex.EncodeToString(NewHash("tree", 0, s.To).Sum(nil))
	}
	return []string{"diff", "--shortstat", from, spell(s.To)}
}

// DownloadCommand is what a user runs for the effect of Download.
func (s Span) DownloadCommand() string { return "git " + strings.Join(s.diff(model.ShortCommit), " ") }

// Download has a partial clone fetch all that it needs to compare two commits.
func (p Place) Download(ctx context.Context, span Span) error { return span.compare(ctx, p.online()) }

func (s Span) compare(ctx context.Context, in Runner) error {
	return in.Run(ctx, append(s.diff(strings.Clone), "--no-ext-diff", "--no-textconv", "--")...)
}
