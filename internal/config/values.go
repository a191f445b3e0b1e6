package config

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// The types here check themselves as they are decoded, which is when the
// decoder can still name the line. They are structs because it assigns to a
// string type without asking.

// Policy says what a hook does about a kind of conflict.
type Policy struct{ name string }

// The policies.
var (
	Off   = Policy{"off"}   // say nothing
	Warn  = Policy{"warn"}  // add context
	Pause = Policy{"pause"} // refuse the edit once
	Block = Policy{"block"} // refuse it while the conflict stands
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Policy) UnmarshalText(text []byte) error {
	return oneOf(&p.name, text, Off.name, Warn.name, Pause.name, Block.name)
}

// Audience says whose hosts may do something.
type Audience struct{ name string }

// The audiences.
var (
	FromNobody = Audience{"nobody"}
	FromOwner  = Audience{"owner"}
	FromAnyone = Audience{"anyone"}
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Audience) UnmarshalText(text []byte) error {
	return oneOf(&a.name, text, FromNobody.name, FromOwner.name, FromAnyone.name)
}

// Occasion is a reason for a desktop notification.
type Occasion struct{ name string }

// The occasions.
var (
	OnMessage    = Occasion{"message"}    // to the person
	OnPermission = Occasion{"permission"} // a session has stopped at a question
	OnLimit      = Occasion{"limit"}
	OnBroken     = Occasion{"broken"}
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (o *Occasion) UnmarshalText(text []byte) error {
	return oneOf(&o.name, text, OnMessage.name, OnPermission.name, OnLimit.name, OnBroken.name)
}

func oneOf(target *string, text []byte, choices ...string) error {
	if *target = string(text); slices.Contains(choices, *target) {
		return nil
	}
	return fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
}

// Duration is a positive span of time.
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = ParseDuration(string(text))
	return err
}

// ParseDuration reads a positive duration such as 90s, 1h30m or 7d.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if number, ok := strings.CutSuffix(text, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		duration = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || duration <= 0 {
		return 0, fmt.Errorf("%q is not a duration such as 90s, 30m or 2d", text)
	}
	return duration, nil
}

// Loopback is an address and port on this machine alone.
type Loopback struct{ netip.AddrPort }

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Loopback) UnmarshalText(text []byte) (err error) {
	l.AddrPort, err = netip.ParseAddrPort(strings.Replace(string(text), "localhost", "127.0.0.1", 1))
	if err != nil || !l.Addr().IsLoopback() {
		return fmt.Errorf("%q is not a loopback address such as 127.0.0.1:4333", text)
	}
	return nil
}

// Glob matches paths as a line of .gitignore does.
type Glob struct{ pattern string }

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *Glob) UnmarshalText(text []byte) error {
	g.pattern = strings.TrimSuffix(string(text), "/")
	if !strings.Contains(g.pattern, "/") {
		g.pattern = "**/" + g.pattern
	}
	if g.pattern = strings.TrimPrefix(g.pattern, "/"); len(text) == 0 || !doublestar.ValidatePattern(g.pattern) {
		return fmt.Errorf("%q is not a valid pattern", text)
	}
	return nil
}

// Match reports whether the glob matches a relative path or a folder above it.
func (g Glob) Match(path string) bool {
	return doublestar.MatchUnvalidated(g.pattern, path) || doublestar.MatchUnvalidated(g.pattern+"/**", path)
}

// Pattern is a regular expression.
type Pattern struct{ *regexp.Regexp }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	p.Regexp, err = regexp.Compile(string(text))
	return err
}

// AgentName is the part of a ref before the colon.
type AgentName struct{ name string }

func (n AgentName) String() string { return n.name }

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *AgentName) UnmarshalText(text []byte) error {
	n.name = string(text)
	if n.name == "" || strings.Trim(n.name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" || n.name == "checkout" || n.name == "person" {
		return fmt.Errorf("%q cannot name an agent: use lower-case letters, digits and dashes", text)
	}
	return nil
}

// Folder is an absolute path, or one that starts with ~/.
type Folder struct{ path string }

func (f Folder) String() string { return f.path }

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *Folder) UnmarshalText(text []byte) error {
	switch f.path = string(text); {
	case !filepath.IsAbs(f.path) && f.path != "~" && !strings.HasPrefix(f.path, "~/"):
		return fmt.Errorf("the folder %q must be absolute or start with ~/", text)
	case strings.Contains(f.path, "*"):
		return fmt.Errorf("%q is a pattern: name a folder, which stands for all below it", text)
	}
	return nil
}
