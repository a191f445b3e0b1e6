package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"agentsync/internal/landing/snapshot"
	"agentsync/internal/safewrite"
)

// DefaultTimeout is how long one run of a check may take.
const DefaultTimeout = 10 * time.Minute

// besideSuffix names the folder next to a scratch checkout that holds what else its check needs.
const besideSuffix = "-tools"

// scratch is the checkout in which a project's check runs. It is kept, so that little has to be written for each run.
type scratch struct {
	*trial
	options Options
	dir     string
	setup   *setup
	lock    *flock.Flock // held from the first run on, so that two trials do not mix
}

func newScratch(ctx context.Context, t *trial, options Options) (s *scratch, err error) {
	s = &scratch{trial: t, options: options, dir: safewrite.Resolve(t.plan.Scratch), lock: flock.New(t.plan.Scratch + ".lock")}
	if s.setup, err = s.newSetup(ctx); err != nil {
		return nil, fmt.Errorf("find what the check needs: %w", err)
	}
	return s, nil
}

func (s *scratch) besideDir() string { return s.dir + besideSuffix }

// steeringDir holds what the check's variables need to lead to the scratch checkout.
func (s *scratch) steeringDir() string { return filepath.Join(s.besideDir(), "environment") }

func (s *scratch) acquire(ctx context.Context) error {
	if err := os.MkdirAll(s.besideDir(), 0o700); err != nil {
		return err
	}
	if free, err := s.lock.TryLock(); free || err != nil {
		return err
	}
	if s.options.Progress != nil {
		s.options.Progress("waiting for another trial of this project")
	}
	_, err := s.lock.TryLockContext(ctx, 50*time.Millisecond)
	return err
}

// run checks a commit out, and runs the check on it.
func (s *scratch) run(ctx context.Context, commit string) (outcome, error) {
	if err := s.acquire(ctx); err != nil {
		return outcome{}, err
	}
	fresh, err := s.refresh(ctx, commit)
	if err != nil {
		return outcome{}, fmt.Errorf("prepare the scratch checkout %s: %w", s.dir, err)
	}
	found, err := s.runCommand(ctx, fresh.env)
	if repointErr := s.repoint(); repointErr != nil {
		return found, fmt.Errorf("lead a Python environment back from the scratch checkout: %w", repointErr)
	}
	if found.Lacks = fresh.lacks; err == nil && found.Passed {
		found.Doubt = s.doubt()
		err = os.WriteFile(s.installedFile(), []byte(fresh.manifests), 0o600)
	}
	return found, err
}

func (s *scratch) runCommand(ctx context.Context, env []string) (outcome, error) {
	limit := cmp.Or(s.options.Check.Timeout, DefaultTimeout)
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var output boundedOutput
	err := runShell(limited, s.moveCommands(s.options.Check.Command), s.options.Background, func(cmd *exec.Cmd) {
		cmd.Dir, cmd.Env = s.dir, slices.Concat(env, []string{"PWD=" + s.dir})
		cmd.Stdout, cmd.Stderr = &output, &output
		cmd.WaitDelay = 200 * time.Millisecond // a child that lives on may hold the output open
	})
	found := outcome{Output: s.setup.mask(output.text(s.dir)), Time: time.Now().UTC()}
	_, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return outcome{}, ctx.Err()
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		found.Passed = true
	case limited.Err() != nil:
		found.Output = strings.TrimSpace(fmt.Sprintf("%s\nThe check failed: it was stopped after %v.", found.Output, limit))
	case !exited:
		return outcome{}, fmt.Errorf("start the check: %w", err)
	}
	return found, nil
}

// EraseScratch erases a scratch checkout, and what lies beside it.
func EraseScratch(dir string) error {
	return errors.Join(snapshot.Erase(dir), snapshot.Erase(dir+besideSuffix))
}

// TrimScratch erases a scratch checkout that no trial has used for a week.
func TrimScratch(dir string, now time.Time) error {
	last, err := os.Stat(filepath.Join(dir, ".git"))
	if err != nil || now.Sub(last.ModTime()) < snapshot.MaxStoreAge {
		return nil
	}
	return EraseScratch(dir)
}
