package team

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/jobs"
	"agentsync/internal/text"
)

// LinkGreeting is the far end's first line. What its shell prints before is skipped.
const LinkGreeting = "agentsync link 1\n"

// Nobody is there to answer a prompt, and a dead network must end the process.
var sshOptions = []string{
	"-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=10",
	"-o", "ServerAliveInterval=10", "-o", "ServerAliveCountMax=3", "-o", "ClearAllForwardings=yes",
}

// run starts `agentsync link FLAG` at the far end, and lets talk use its streams once it has greeted.
func run(ctx context.Context, target api.LinkTarget, flag string, talk func(io.Reader, io.WriteCloser) error) error {
	arguments := slices.Concat(target.SSH[1:], sshOptions, []string{target.Host, target.Program, "link", flag})
	cmd := exec.CommandContext(ctx, target.SSH[0], arguments...)
	if target.Agent != "" {
		cmd.Env = append(os.Environ(), "SSH_AUTH_SOCK="+target.Agent)
	}
	var complaints bytes.Buffer
	cmd.Stderr, cmd.WaitDelay = &complaints, time.Second
	input, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = output.Close() })() // a child of ssh may hold it open
	lines := bufio.NewReader(output)
	err := awaitGreeting(lines)
	if err == nil {
		err = talk(lines, input)
	}
	_ = input.Close()
	_, _ = io.Copy(io.Discard, lines)
	if failure := cmd.Wait(); failure != nil {
		return explain(target, failure, complaints.String())
	}
	return err
}

func awaitGreeting(lines *bufio.Reader) error {
	for {
		if line, err := lines.ReadString('\n'); err != nil {
			return errors.New("the other end did not answer as agentsync")
		} else if strings.HasSuffix(line, LinkGreeting) {
			return nil
		}
	}
}

func explain(target api.LinkTarget, failure error, complaints string) error {
	const notFound = 127
	if exit, ok := errors.AsType[*exec.ExitError](failure); ok && exit.ExitCode() == notFound {
		return fmt.Errorf("%s has no %s on the PATH of an ssh command; "+
			"install it there, or give its path with --program", target.Host, target.Program)
	} else if complaints = strings.TrimSpace(complaints); complaints != "" {
		return fmt.Errorf("ssh %s: %s", target.Host, text.Line(complaints[strings.LastIndexByte(complaints, '\n')+1:], 300))
	}
	return fmt.Errorf("ssh %s: %w", target.Host, failure)
}

// LinkOffer makes the far end a member, and reports whether it knows the project.
func LinkOffer(ctx context.Context, target api.LinkTarget, offer api.LinkOffer) (found bool, err error) {
	err = run(ctx, target, "--accept", func(from io.Reader, to io.WriteCloser) error {
		if err := json.NewEncoder(to).Encode(offer); err != nil {
			return err
		}
		return json.NewDecoder(from).Decode(&found)
	})
	return found, err
}

// Link keeps one far end connected.
type Link struct {
	stop context.CancelFunc
	done chan struct{}

	statusMu sync.Mutex
	status   api.LinkStatus
}

// StartLink joins the far end's node to connections from dial, again and again, until Stop.
func StartLink(ctx context.Context, target api.LinkTarget, dial func() (net.Conn, error)) *Link {
	l := &Link{done: make(chan struct{}), status: api.LinkStatus{Host: target.Host}}
	ctx, l.stop = context.WithCancel(ctx)
	go func() {
		// Servers ban those who fail to log in too often.
		const firstPause, longestPause = 100 * time.Millisecond, 30 * time.Second
		defer close(l.done)
		for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
			err := run(ctx, target, "--carry", func(from io.Reader, to io.WriteCloser) error { return l.carry(from, to, dial) })
			if l.Status().Up {
				pause = firstPause
			}
			l.set(false, err)
			_ = jobs.Sleep(ctx, pause)
		}
	}()
	return l
}

func (l *Link) carry(from io.Reader, to io.WriteCloser, dial func() (net.Conn, error)) error {
	hub, err := dial()
	if err != nil {
		return err
	}
	l.set(true, nil)
	var sending sync.WaitGroup
	sending.Go(func() {
		_, _ = io.Copy(to, hub)
		_ = to.Close()
	})
	_, _ = io.Copy(hub, from)
	_ = hub.Close()
	sending.Wait()
	return nil
}

func (l *Link) set(up bool, failure error) {
	l.statusMu.Lock()
	defer l.statusMu.Unlock()
	if l.status.Up, l.status.Failure = up, ""; failure != nil {
		l.status.Failure = failure.Error()
	}
}

// Status says whether the link is up, and why not.
func (l *Link) Status() api.LinkStatus {
	l.statusMu.Lock()
	defer l.statusMu.Unlock()
	return l.status
}

// Stop ends the link and waits for it.
func (l *Link) Stop() {
	l.stop()
	<-l.done
}
