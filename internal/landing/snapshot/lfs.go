package snapshot

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"agentsync/internal/git"
	"agentsync/internal/readonly"
)

// lfsSettings have git write files in Git LFS from what the checkout's repository holds.
// Nothing is downloaded: the address is one where nothing is, whatever a commit's .lfsconfig says.
func lfsSettings(dir string) []git.Setting {
	return []git.Setting{
		{Key: "filter.lfs.process", Value: "git-lfs filter-process"},
		{Key: "lfs.url", Value: "file://" + filepath.ToSlash(filepath.Join(dir, ".git", "nowhere"))},
		{Key: "lfs.skipDownloadErrors", Value: "true"},
		{Key: "lfs.transfer.maxRetries", Value: "1"},
	}
}

// usesLFS reports whether the checkout's repository has files of Git LFS, and the program is here to write them.
func (s Settings) usesLFS() bool {
	if !readonly.Exists(filepath.Join(s.place.CommonDir, "lfs", "objects")) {
		return false
	}
	_, err := exec.LookPath("git-lfs")
	return err == nil
}

// pointersIn lists the files of a work tree that should hold content from Git LFS, and hold only a pointer.
func pointersIn(ctx context.Context, dir string) (names []string, _ error) {
	const longestPointer = 1024
	output, err := isolated(dir).Output(ctx, "ls-files", "-z", "--", ":(attr:filter=lfs)")
	for _, name := range git.Fields(output) {
		file := filepath.Join(dir, name)
		if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > longestPointer {
			continue
		}
		content, _ := os.ReadFile(file) // a check could not read it either
		if _, isPointer := git.AsLFSPointer(string(content)); isPointer {
			names = append(names, name)
		}
	}
	return names, err
}
