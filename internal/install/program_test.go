package install_test

import (
	"os"
	"path/filepath"
	"testing"

	"agentsync/internal/install"
	"agentsync/internal/safewrite"
	"agentsync/internal/testkit/adaptertest"
)

func TestTenure(t *testing.T) {
	for want, paths := range map[install.Tenure][]string{
		install.Lasting: {"/usr/bin/agentsync", "/opt/homebrew/bin/agentsync", "/home/a/go/bin/agentsync", `C:\Tools\agentsync.exe`},
		install.Versioned: {
			"/home/a/.local/share/mise/installs/agentsync/1.0.0/bin/agentsync", "/nix/store/abc-agentsync/bin/agentsync",
			"/usr/lib/node_modules/agentsync/bin/agentsync.js", `C:\Users\a\AppData\Roaming\npm\node_modules\x\agentsync.exe`,
		},
		install.Temporary: {
			"/home/a/.npm/_npx/1f/node_modules/x/agentsync", `C:\npm-cache\_npx\1f\node_modules\x\agentsync.exe`,
			"/home/a/.cache/pnpm/dlx/1f/node_modules/x/agentsync", "/tmp/bunx-1000-x/node_modules/x/agentsync",
			"/tmp/go-build123/b001/exe/agentsync", "/home/a/.cache/go-build/1f/1f-d/agentsync",
		},
	} {
		for _, path := range paths {
			adaptertest.Equal(t, path, want, install.TenureOf(path))
		}
	}
}

func TestTheCopyFollowsUpgradesOnly(t *testing.T) {
	root, guard := t.TempDir(), &safewrite.Guard{}
	installed := func(folder, version string) install.Program {
		p := install.Program{Path: filepath.Join(root, folder, "agentsync"), Version: version, Dir: filepath.Join(root, "own")}
		adaptertest.Write(t, p.Path, version)
		return p
	}
	first := installed("1.0.0", "1.0.0")
	want := func(err error, after, version string) {
		t.Helper()
		content, _ := os.ReadFile(first.LastingPath())
		adaptertest.Equal(t, "the error of "+after, nil, err)
		adaptertest.Equal(t, "the copy after "+after, version, string(content))
	}
	want(first.Refresh(guard), "a command", "")
	want(first.Keep(guard), "install", "1.0.0")
	want(installed("1.1.0", "1.1.0").Refresh(guard), "an upgrade", "1.1.0")
	want(first.Refresh(guard), "an older one ran", "1.1.0")
	want(installed("_npx", "2.0.0").Refresh(guard), "a trial run", "1.1.0")
	want(first.Keep(guard), "the older one's install", "1.0.0")
	want(first.Remove(guard), "a purge", "")
}
