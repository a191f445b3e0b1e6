package git

import (
	"context"
	"path/filepath"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

// statusFatal is how git exits when it gives up.
const statusFatal = 128

// Runner runs git in the work tree, with the user's settings.
func (p Place) Runner() Runner {
	runner := Runner{Dir: p.Root}
	if p.Root == p.GitDir { // safe.bareRepository may forbid git to find it by itself
		return runner.WithEnv("GIT_DIR=" + p.GitDir)
	}
	return runner
}

// Git runs a git command that only reads, and returns its output.
func (p Place) Git(ctx context.Context, args ...string) (string, error) {
	return p.Runner().Output(ctx, args...)
}

// Repository is the place of what all work trees share, which outlasts any one of them.
func (p Place) Repository() Place {
	return Place{Root: p.CommonDir, GitDir: p.CommonDir, CommonDir: p.CommonDir}
}

// question is something that git was asked, with the stamp of the files that decide the answer.
type question struct{ gitDir, subject, stamp string }

var answers, _ = lru.New[question, string](1024)

// remembered calls ask only if the stamp has changed, so that a hook starts no process. It keeps no failure.
func (p Place) remembered(subject, stamp string, ask func() (string, error)) (string, error) {
	key := question{p.GitDir, subject, stamp}
	if answer, known := answers.Get(key); known {
		return answer, nil
	}
	answer, err := ask()
	if err == nil {
		answers.Add(key, answer)
	}
	return answer, err
}

// setting returns the value of one of the repository's own settings, or "". Flags come before its key.
func (p Place) setting(ctx context.Context, args ...string) (string, error) {
	repository := p.Repository()
	stamp := p.ConfigStamp() + stamp(filepath.Join(p.CommonDir, "config.worktree"))
	return repository.remembered(strings.Join(args, " "), stamp, func() (string, error) {
		return repository.Runner().Find(ctx, append([]string{"config"}, args...)...)
	})
}
