package systems

import (
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// buildah keeps its images and containers in a test's own folder.
type buildah struct {
	t   *testing.T
	dir string
}

func (b buildah) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	if program == "buildah" {
		args = slices.Concat([]string{"--root", b.dir + "/storage", "--runroot", b.dir + "/run", "--storage-driver", "vfs"}, args)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir, "TMPDIR=" + b.dir, "BUILDAH_ISOLATION=chroot"}
	return cmd
}

func (b buildah) run(program string, args ...string) string {
	b.t.Helper()
	var stderr strings.Builder
	cmd := b.command(b.t.Context(), program, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		b.t.Fatalf("%s %q: %v\n%s%s", program, args, err, output, &stderr)
	}
	return strings.TrimSpace(string(output))
}

// serve starts a hub and waits until it is healthy. It returns a way to stop it with SIGTERM.
func serve(t *testing.T, cmd *exec.Cmd, health string) (stop func() error) {
	t.Helper()
	var printed strings.Builder
	var err error
	cmd.Stdout, cmd.Stderr = &printed, &printed
	must(t, cmd.Start())
	exited := make(chan struct{})
	go func() { err = cmd.Wait(); close(exited) }()
	stop = func() error {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended
		<-exited
		return err
	}
	t.Cleanup(func() { _ = stop() })
	testbed.Eventually(t, "the hub to be healthy", func() bool {
		select {
		case <-exited:
			t.Fatalf("the hub exited: %v\n%s", err, &printed)
		default:
		}
		response, err := http.Get("http://" + health + "/healthz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return stop
}

func TestTwoNodesSeeAConflictThroughTheHubsImage(t *testing.T) {
	t.Parallel()
	needs(t, "buildah")
	if os.Geteuid() != 0 {
		testbed.Require(t, errors.New("running the image as its own user takes root"))
	}
	bed, b := testbed.New(t), buildah{t, t.TempDir()}
	b.run("sh", "../../deploy/image.sh", b.dir, "1.2.3", "linux", runtime.GOARCH, testbed.Program(t))
	archive := filepath.Join(b.dir, "agentsync-hub_1.2.3_linux_"+runtime.GOARCH+".tar")
	container := b.run("buildah", "from", "--quiet", "docker-archive:"+archive)

	// Unlike Docker, `buildah run` leaves the entry point to its caller.
	hub := []string{"run", container, "--"}
	for _, word := range gjson.Get(b.run("buildah", "inspect", container), "Docker.config.Entrypoint").Array() {
		hub = append(hub, word.Str)
	}
	health := testbed.FreeAddress(t)
	hub = append(hub, "--listen", testbed.FreeAddress(t), "--health", health)
	stop := serve(t, b.command(context.Background(), "buildah", hub...), health)

	var hosts []*testbed.Host
	for _, name := range []string{"ann", "bob"} {
		host := bed.Host(name)
		host.Run("join", gjson.Get(b.run("buildah", "run", container, "--", "agentsync", "invite", name, "--json"), "token").Str)
		hosts = append(hosts, host)
	}
	// The members are in the volume, so they get back in after a restart.
	_ = stop() // buildah kills the hub, and reports that as a failure
	serve(t, b.command(context.Background(), "buildah", hub...), health)

	const line = "Price int"
	hosts[0].Session("claude", "Make prices smaller").Edit("cart.go", line, line+"32")
	hosts[1].Session("codex", "Make prices larger").Edit("cart.go", line, line+"64")
	for _, host := range hosts {
		testbed.Eventually(t, "the conflict", func() bool {
			return slices.ContainsFunc(host.Conflicts(), func(c model.Conflict) bool { return c.Kind == "merge" })
		})
	}

	keys, _ := filepath.Glob(b.dir + "/storage/vfs-containers/*/userdata/buildah-volumes/*/hub/hub.key")
	if len(keys) != 1 {
		t.Fatalf("the hub's keys in the volume: %q", keys)
	}
	key, err := os.Stat(keys[0])
	must(t, err)
	if owner := key.Sys().(*syscall.Stat_t).Uid; owner != 65532 {
		t.Errorf("the hub ran as the user %d", owner)
	}
}
