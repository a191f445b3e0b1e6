package demo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/internal/model"
	"agentsync/internal/render"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

const timeout = 30 * time.Second

// seat is a person at a host, in their clone of the shop.
type seat struct {
	*Host
	dir string
}

// demo keeps the first failure, and then does nothing more, so that the
// script reads as a story.
type demo struct {
	ctx      context.Context
	page     render.Page
	ann, bob seat
	err      error
}

// Run plays the demo in a temporary folder, which it then removes. If
// afterwards is set, it is called first, while the nodes still run.
func Run(ctx context.Context, page render.Page, afterwards func(host *Host, dir string) error) error {
	if _, err := exec.LookPath("git"); err != nil {
		return errors.New("the demo needs git on PATH")
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "agentsync-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	d := &demo{ctx: ctx, page: page}
	hub, ann, bob := d.seat(dir, "hub", program), d.seat(dir, "ann", program), d.seat(dir, "bob", program)
	if d.ann, d.bob = ann, bob; d.err != nil {
		return d.err
	}
	defer d.startHub(hub)()
	for _, s := range []seat{ann, bob} {
		defer func() { _ = s.Client(s.dir).StopNode(context.WithoutCancel(ctx)) }() // one that is left exits with its folder
	}
	d.setUp(hub)
	d.play()
	if afterwards != nil {
		d.leaveAConflict()
		d.do(func() error { return afterwards(bob.Host, bob.dir) })
	}
	return d.err
}

func (d *demo) do(step func() error) {
	if d.err == nil {
		d.err = step()
	}
}

func (d *demo) seat(dir, name, program string) (s seat) {
	d.do(func() (err error) {
		s.Host, err = NewHost(safewrite.Resolve(dir), name, program)
		s.dir, s.Vars["AGENTSYNC_HOOK_PATIENCE"] = filepath.Join(s.Home, "shop"), timeout.String()
		return err
	})
	return s
}

// startHub returns once the hub listens, on loopback.
func (d *demo) startHub(hub seat) (stop func()) {
	cmd := hub.Command(d.ctx, hub.Home, "agentsync", "hub", "--listen", "127.0.0.1:0")
	stop = func() {}
	d.do(func() error {
		output, err := cmd.StdoutPipe()
		if err = errors.Join(err, cmd.Start()); err != nil {
			return err
		}
		stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
		if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
			return errors.New("the hub did not start: the demo needs to listen on 127.0.0.1")
		}
		return nil
	})
	return stop
}

func (d *demo) setUp(hub seat) {
	d.do(func() error { return hub.MakeShop(d.ctx, hub.dir) })
	d.quietly(hub, "git", "checkout", "--detach") // so that main can be pushed to
	for branch, s := range map[string]seat{"quantities": d.ann, "discount": d.bob} {
		d.quietly(hub, "git", "clone", "--branch", "main", hub.dir, s.dir)
		d.quietly(s, "git", "checkout", "-b", branch)
		token := d.quietly(hub, "agentsync", "invite", s.Name, "--json")
		d.quietly(s, "agentsync", "join", gjson.Get(token, "token").Str)
		d.quietly(s, "agentsync", "share", "--code")
	}
}

func (d *demo) quietly(s seat, program string, args ...string) (output string) {
	d.do(func() (err error) {
		output, err = s.Run(d.ctx, s.dir, program, args...)
		return err
	})
	return output
}

// await runs a command until it shows what another host has sent.
func (d *demo) await(s seat, wanted string, args ...string) {
	for deadline := time.Now().Add(timeout); d.err == nil && !strings.Contains(d.quietly(s, "agentsync", args...), wanted); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.err = fmt.Errorf("`agentsync %s` on %s never showed %q", strings.Join(args, " "), s.Name, wanted)
		}
	}
}

func (d *demo) narrate(format string, args ...any) {
	if d.err == nil {
		d.page.Printf("")
		d.page.Styled(render.Bold, format, args...)
	}
}

func (d *demo) quote(style render.Style, output string) {
	if d.err == nil && output != "" {
		d.page.Styled(style, "  %s", strings.ReplaceAll(strings.TrimSpace(output), "\n", "\n  "))
	}
}

// command shows a command and its output.
func (d *demo) command(s seat, args ...string) {
	d.quote(render.Dim, s.Name+"$ agentsync "+strings.Join(model.Map(args, text.ShellWord), " "))
	d.quote(render.Normal, d.quietly(s, "agentsync", args...))
}

// act runs a session's step, and shows what its hooks told the model.
func (d *demo) act(step func() (string, error)) {
	d.do(func() error {
		told, err := step()
		d.quote(render.Yellow, told)
		return err
	})
}
