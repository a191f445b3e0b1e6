package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"agentsync/internal/text"
)

// DefaultTimeout is how long a command may take unless its Runner says otherwise.
const DefaultTimeout = time.Minute

const (
	maxOutput = 256 << 20
	maxStderr = 64 << 10
)

// Environment says how much of this process's settings a command gets.
type Environment int

const (
	// User keeps the user's settings. It drops variables such as GIT_DIR, which a
	// process that was started by a git hook has for that hook's repository.
	User Environment = iota
	// Isolated also drops the user's and the system's settings.
	Isolated
	// Inherited keeps everything, for a command that runs inside a git hook.
	Inherited
)

// Runner says where and how git runs. It starts no file monitor, takes no optional lock, and asks no question.
type Runner struct {
	Dir         string
	Environment Environment
	Env         []string // more variables, as NAME=value
	Settings    []string // as key=value
	Stdin       io.Reader
	Timeout     time.Duration
	// Network lets the command reach remotes. Without it, a partial clone fails on an object that it lacks.
	Network bool
	// MaxOutput bounds what Output returns, in bytes. The default is 256 MiB.
	MaxOutput int
}

// Error is an exit status other than 0, with what git said.
type Error struct {
	Command string
	Status  int
	Stderr  string
}

func newError(command string, status int, stderr string) *Error {
	said := strings.NewReplacer("fatal: ", "", "error: ", "").Replace(stderr)
	return &Error{Command: command, Status: status, Stderr: text.Line(said, 300)}
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s: %s", e.Command, cmp.Or(e.Stderr, fmt.Sprint("exit status ", e.Status)))
}

// Exit statuses that git's commands share.
const (
	StatusNo    = 1   // a question's answer is no, or a search found nothing
	StatusUsage = 129 // this git does not know a flag
)

// Status returns the exit status behind an error, or -1 if git did not run to its end.
func Status(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Status
	}
	return -1
}

// With returns a runner whose command reads input.
func (r Runner) With(input string) Runner {
	r.Stdin = strings.NewReader(input)
	return r
}

// WithEnv returns a runner with more variables.
func (r Runner) WithEnv(env ...string) Runner {
	r.Env = slices.Concat(r.Env, env)
	return r
}

// WithSettings returns a runner with more settings.
func (r Runner) WithSettings(settings ...string) Runner {
	r.Settings = slices.Concat(r.Settings, settings)
	return r
}

// Output runs a command, and returns what it printed. With an error it returns nothing.
func (r Runner) Output(ctx context.Context, args ...string) (string, error) {
	output := limitedBuffer{limit: cmp.Or(r.MaxOutput, maxOutput)}
	err := r.Stream(ctx, &output, args...)
	switch {
	case output.overflowed:
		return "", fmt.Errorf("git %s: the result is over the limit of %d MiB", args[0], output.limit>>20)
	case err != nil:
		return "", err
	}
	return output.text.String(), nil
}

// Run runs a command for its effect.
func (r Runner) Run(ctx context.Context, args ...string) error { return r.Stream(ctx, nil, args...) }

// Test runs a command that answers yes by the status 0, and no by the status 1.
func (r Runner) Test(ctx context.Context, args ...string) (bool, error) {
	err := r.Run(ctx, args...)
	if Status(err) == StatusNo {
		return false, nil
	}
	return err == nil, err
}

// Find runs a command that exits with 1 when it finds nothing, and returns its output without the last newline.
func (r Runner) Find(ctx context.Context, args ...string) (string, error) {
	output, err := r.Output(ctx, args...)
	if Status(err) == StatusNo {
		return "", nil
	}
	return strings.TrimSuffix(output, "\n"), err
}

// Stream runs a command, and copies its output to stdout.
func (r Runner) Stream(ctx context.Context, stdout io.Writer, args ...string) error {
	timeout := cmp.Or(r.Timeout, DefaultTimeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	stderr := limitedBuffer{limit: maxStderr, lenient: true}
	cmd := r.command(limited, args)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = r.Stdin, stdout, &stderr
	err := cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return fmt.Errorf("git %s did not end within %v: %w", args[0], timeout, limited.Err())
	case !exited || !exit.Exited():
		return fmt.Errorf("git %s: %w", args[0], err)
	}
	return newError(args[0], exit.ExitCode(), stderr.text.String())
}

func (r Runner) command(ctx context.Context, args []string) *exec.Cmd {
	settings := []string{"core.fsmonitor=false", "diff.autoRefreshIndex=false", "log.showSignature=false"}
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool { return !r.passesOn(pair) })
	// The language is fixed because only git's words tell that a partial clone lacks an object.
	env = append(env, "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LANGUAGE=C")
	if !r.Network {
		settings = append(settings, "protocol.allow=never")
		env = append(env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	}
	if r.Environment == Isolated {
		env = append(env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	}
	var options []string
	for _, setting := range slices.Concat(settings, r.Settings) {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Dir, cmd.Env = r.Dir, slices.Concat(env, r.Env)
	cmd.WaitDelay = 5 * time.Second // a child of git's may hold its output open
	return cmd
}

// settingVariables start the names of the variables that hold the user's settings, and name no repository.
var settingVariables = []string{"GIT_CONFIG", "GIT_SSH", "GIT_SSL_", "GIT_PROXY_"}

func (r Runner) passesOn(pair string) bool {
	if !strings.HasPrefix(pair, "GIT_") || strings.HasPrefix(pair, "GIT_EXEC_PATH=") {
		return true
	}
	isSetting := func(prefix string) bool { return strings.HasPrefix(pair, prefix) }
	return r.Environment == Inherited || r.Environment == User && slices.ContainsFunc(settingVariables, isSetting)
}

type limitedBuffer struct {
	text  strings.Builder
	limit int
	// lenient drops what is over the limit, where otherwise the write fails and ends the command.
	lenient    bool
	overflowed bool
}

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if b.overflowed = b.overflowed || b.text.Len()+len(data) > b.limit; !b.overflowed {
		return b.text.Write(data)
	} else if b.lenient {
		return len(data), nil
	}
	return 0, io.ErrShortWrite
}
