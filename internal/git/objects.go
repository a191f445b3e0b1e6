package git

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// MaxText is the largest file that is compared line by line.
const MaxText = 4 << 20

// Object is a git object. The zero value is none, and Content is nil above MaxText.
type Object struct {
	ID, Type string
	Content  []byte
}

// Objects reads objects through one git process, which ends when idle.
type Objects struct {
	runner   Runner
	lifetime context.Context
	// running is also read without mu, so that Close can end a read that hangs.
	running atomic.Pointer[batch]
	// closing counts the calls of Close that wait for mu. A process that starts meanwhile is ended too.
	closing atomic.Int32

	mu sync.Mutex
	// recent spares a round trip: describing one edit asks for the same few objects many times.
	recent     map[string]Object
	recentSize int
}

// batch is a running `git cat-file --batch`.
type batch struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	pipe   io.Closer
	output *bufio.Reader
	stderr limitedBuffer
	idle   *time.Timer
	// unwatch stops following the lifetime of its Objects.
	unwatch func() bool
	killed  atomic.Bool
}

const (
	objectsIdle   = 30 * time.Second
	maxRecentSize = 4 << 20
)

// Objects returns a reader of the repository's objects. Each read has the runner's timeout. Close it after use.
func (r Runner) Objects() *Objects { return r.ObjectsUntil(context.Background()) }

// ObjectsUntil is Objects, but when the context ends, so does the process, and every read fails.
func (r Runner) ObjectsUntil(ctx context.Context) *Objects { return &Objects{runner: r, lifetime: ctx} }

// Read returns the object that a name such as HEAD:main.go stands for, or the
// zero Object if git says that there is none. Its content must not be changed.
func (o *Objects) Read(name string) (Object, error) {
	if name == "" || strings.ContainsAny(name, "\n\x00") {
		return Object{}, nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if object, known := o.recent[name]; known {
		return object, nil
	}
	wasRunning := o.running.Load() != nil
	object, err := o.ask(name)
	if wasRunning && err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		object, err = o.ask(name) // the process may have died since the last call
	}
	if err != nil {
		return Object{}, fmt.Errorf("read %s: %w", name, err)
	}
	o.remember(name, object)
	return object, nil
}

// remember keeps what cannot change: an object that was found, by a name that starts from an id.
func (o *Objects) remember(name string, object Object) {
	start, _, _ := strings.Cut(name, ":")
	size := len(name) + len(object.Content) + 100
	if object.ID == "" || len(start) != len(object.ID) || !IsID(start) || size > maxRecentSize {
		return
	}
	if o.recent == nil || o.recentSize+size > maxRecentSize {
		o.recent, o.recentSize = map[string]Object{}, 0
	}
	o.recent[name], o.recent[object.ID] = object, object
	o.recentSize += size
}

func (o *Objects) ask(name string) (Object, error) {
	if err := o.lifetime.Err(); err != nil {
		return Object{}, err
	}
	b := o.running.Load()
	if b == nil {
		var err error
		if b, err = o.start(); err != nil {
			return Object{}, fmt.Errorf("git cat-file: %w", err)
		}
		if o.running.Store(b); o.closing.Load() > 0 {
			b.kill()
		}
	}
	b.idle.Stop()
	deadline := time.AfterFunc(cmp.Or(o.runner.Timeout, DefaultTimeout), b.kill)
	object, err := b.read(name)
	if deadline.Stop(); err == nil {
		b.idle.Reset(objectsIdle)
		return object, nil
	}
	timedOut := b.killed.Load()
	o.stop()
	switch {
	case o.lifetime.Err() != nil:
		return Object{}, o.lifetime.Err()
	case timedOut:
		return Object{}, fmt.Errorf("git cat-file did not answer: %w", os.ErrDeadlineExceeded)
	case strings.Contains(b.stderr.text.String(), "from promisor remote"):
		return Object{}, nil // git 2.39 exits on an object that a partial clone lacks, where later ones say "missing"
	}
	return Object{}, newError("cat-file", b.cmd.ProcessState.ExitCode(), cmp.Or(b.stderr.text.String(), err.Error()))
}

func (o *Objects) start() (*batch, error) {
	b := &batch{cmd: o.runner.command(context.Background(), []string{"cat-file", "--batch"})}
	b.stderr = limitedBuffer{limit: maxStderr, lenient: true}
	b.cmd.Stderr, b.cmd.WaitDelay = &b.stderr, 100*time.Millisecond
	input, err := b.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := b.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := b.cmd.Start(); err != nil {
		return nil, err
	}
	b.input, b.pipe, b.output = input, output, bufio.NewReader(output)
	b.unwatch = context.AfterFunc(o.lifetime, o.Close)
	b.idle = time.AfterFunc(objectsIdle, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.stop()
	})
	return b, nil
}

func (b *batch) read(name string) (Object, error) {
	if _, err := io.WriteString(b.input, name+"\n"); err != nil {
		return Object{}, err
	}
	line, err := b.output.ReadString('\n')
	if err != nil {
		return Object{}, err
	}
	// Newer gits answer "<id> submodule" for a commit that belongs to one.
	for _, none := range []string{" missing\n", " ambiguous\n", " submodule\n"} {
		if strings.HasSuffix(line, none) {
			return Object{}, nil
		}
	}
	header := strings.Fields(line) // id, type, size
	if len(header) != 3 {
		return Object{}, fmt.Errorf("it answered %q", line)
	}
	size, err := strconv.Atoi(header[2])
	if err != nil {
		return Object{}, err
	}
	object := Object{ID: header[0], Type: header[1]}
	if size <= MaxText {
		object.Content = make([]byte, size)
		if _, err := io.ReadFull(b.output, object.Content); err != nil {
			return Object{}, err
		}
	}
	_, err = b.output.Discard(size - len(object.Content) + 1)
	return object, err
}

// kill also closes the pipes, since a wrapper around git may leave a child that holds them.
func (b *batch) kill() {
	b.killed.Store(true)
	_ = b.cmd.Process.Kill()
	_ = b.input.Close()
	_ = b.pipe.Close()
}

// Close ends the git process, and fails a Read that is under way. A later Read starts another.
func (o *Objects) Close() {
	o.closing.Add(1)
	defer o.closing.Add(-1)
	if b := o.running.Load(); b != nil {
		b.kill()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stop()
}

func (o *Objects) stop() {
	if b := o.running.Swap(nil); b != nil {
		b.idle.Stop()
		b.unwatch()
		b.kill()
		_ = b.cmd.Wait()
		o.recent = nil
	}
}

// NewHash starts the id of an object, in the format of the id like. Its content is written next.
func NewHash(kind string, size int64, like string) hash.Hash {
	sum := sha1.New()
	if len(like) == 2*sha256.Size {
		sum = sha256.New()
	}
	_, _ = fmt.Fprintf(sum, "%s %d\x00", kind, size)
	return sum
}

// BlobID is the id that git would give content, in the format of the id like.
func BlobID(content []byte, like string) string {
	sum := NewHash("blob", int64(len(content)), like)
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil))
}

// IsID reports whether name is an object's id, whole or shortened.
func IsID(name string) bool { return len(name) >= 7 && strings.Trim(name, "0123456789abcdef") == "" }
