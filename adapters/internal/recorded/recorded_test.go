package recorded_test

import (
	"testing"
	"time"

	"agentsync/adapters/internal/recorded"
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

func TestTime(t *testing.T) {
	want := time.Date(2026, 1, 2, 3, 4, 5, 5e8, time.UTC)
	for _, text := range []string{"2026-01-02T03:04:05.5Z", "2026-01-02 04:04:05.5+01:00", "2026-01-02T04:04:05.5+0100"} {
		if got := recorded.Time(text); !got.Equal(want) {
			t.Errorf("Time(%q) = %v", text, got)
		}
	}
}

func TestWithoutElementsKeepsWhatWasTyped(t *testing.T) {
	got := recorded.WithoutElements("<a>x</a>fix <a>y</a>the <a> tag", "a")
	if want := "fix the <a> tag"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
