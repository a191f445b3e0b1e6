package recorded_test

import (
	"testing"

	"agentsync/internal/recorded"
)

func TestPath(t *testing.T) {
	for _, c := range []struct{ dir, name, want string }{
		{"/repo/web", "../a.go", "/repo/a.go"},
		{"/repo", "/b//c.go", "/b/c.go"},
		{"file:///my%20repo", "a.go", "/my repo/a.go"},
		{`C:\repo`, "src/a.go", `C:\repo\src\a.go`},
		{"", "file:///c%3A/repo/a.go", `c:\repo\a.go`},
		{"", `\\?\C:\repo\..\..\a.go`, `C:\a.go`},
		{"", "file://server/share/a.go", `\\server\share\a.go`},
		{"", "a.go", ""},
		{"/repo", "", ""},
	} {
		if got := recorded.Path(c.dir, c.name); got != c.want {
			t.Errorf("Path(%q, %q) = %q, want %q", c.dir, c.name, got, c.want)
		}
	}
}

func TestWithoutElementsKeepsWhatWasTyped(t *testing.T) {
	got := recorded.WithoutElements("<a>x</a>fix <a>y</a>the <a> tag", "a")
	if want := "fix the <a> tag"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
