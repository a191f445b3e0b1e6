// Package config reads config.toml.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"time"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"agentsync/adapters/custom"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Config is the user's settings. docs/configuration.md describes each.
type Config struct {
	Host          string        `toml:"host"`
	Owner         string        `toml:"owner"`
	Node          Node          `toml:"node"`
	Index         Index         `toml:"index"`
	Conflicts     Conflicts     `toml:"conflicts"`
	Messages      Messages      `toml:"messages"`
	Notifications Notifications `toml:"notifications"`
	Summaries     Summaries     `toml:"summaries"`
	Privacy       Privacy       `toml:"privacy"`
	Team          Team          `toml:"team"`
	Try           Try           `toml:"try"`
	Agents        []Agent       `toml:"agents"`

	path  string
	lines map[string]int // by key
}

// Node configures the background process.
type Node struct {
	IdleExit Duration `toml:"idle_exit"`
	Listen   Loopback `toml:"listen"`
	Poll     bool     `toml:"poll"`
}

// Index says what is kept of the agents' stores.
type Index struct {
	ExcludeAgents  []string `toml:"exclude_agents"`
	ExcludeFolders []Folder `toml:"exclude_folders"`
	MaxMegabytes   uint     `toml:"max_megabytes"`
}

// Conflicts says what raises a conflict, and how each kind is told.
type Conflicts struct {
	Ignore     []Glob `toml:"ignore"`
	File       Policy `toml:"file"`
	Symbol     Policy `toml:"symbol"`
	Dependency Policy `toml:"dependency"`
	Claim      Policy `toml:"claim"`
	Merge      Policy `toml:"merge"`
	Overwrite  Policy `toml:"overwrite"`
	Git        Policy `toml:"git"` // git commands that would take another session's work
	// FetchEvery is how often the node fetches the target branch; 0 for never.
	FetchEvery Duration `toml:"fetch_every"`
}

// Policy returns the setting for a kind of conflict.
func (c Conflicts) Policy(kind model.ConflictKind) Policy {
	return map[model.ConflictKind]Policy{
		model.ConflictFile: c.File, model.ConflictSymbol: c.Symbol, model.ConflictDependency: c.Dependency,
		model.ConflictClaim: c.Claim, model.ConflictMerge: c.Merge, model.ConflictOverwrite: c.Overwrite,
		model.ConflictBroken: Warn, // no edit is known beforehand to break a check, so none is refused
	}[kind]
}

// Messages says who may reach this host's sessions, and how.
type Messages struct {
	WakeFrom   Audience `toml:"wake_from"`
	HoldOthers bool     `toml:"hold_others"`
}

// Notifications says what raises one on the desktop, and with which program.
type Notifications struct {
	On      []Occasion `toml:"on"`
	Command []string   `toml:"command"` // given the title and the text; empty for the system's own
}

// Summaries configures model-written summaries.
type Summaries struct {
	Enabled     bool     `toml:"enabled"`
	Command     []string `toml:"command"`
	DailyCap    uint     `toml:"daily_cap"`
	Timeout     Duration `toml:"timeout"`
	AllowOthers bool     `toml:"allow_others"`
}

// Privacy adds to what is redacted.
type Privacy struct {
	Redact []Pattern `toml:"redact"`
}

// Patterns returns the user's own patterns of secrets.
func (p Privacy) Patterns() []*regexp.Regexp {
	return model.Map(p.Redact, func(pattern Pattern) *regexp.Regexp { return pattern.Regexp })
}

// Team says whom this host trusts beyond what a hub vouches for.
type Team struct {
	OwnHosts []string `toml:"own_hosts"` // ids, as `hosts` shows them
}

// Try configures trial merges.
type Try struct {
	AllowOwners []string `toml:"allow_owners"` // other people whose code a check may run
}

// Agent is an agent of the user's own: a known format in another place, or
// JSONL files that it describes.
type Agent struct {
	Name     AgentName      `toml:"name"`
	Format   string         `toml:"format"`
	Location string         `toml:"location"`
	JSONL    *custom.Format `toml:"jsonl"`
}

// Default returns the settings that apply without a file.
func Default() Config {
	return Config{
		Node:          Node{IdleExit: Duration{10 * time.Minute}},
		Index:         Index{MaxMegabytes: 2048},
		Conflicts:     Conflicts{File: Warn, Symbol: Warn, Dependency: Warn, Claim: Pause, Merge: Warn, Overwrite: Pause, Git: Pause},
		Messages:      Messages{WakeFrom: FromOwner},
		Notifications: Notifications{On: []Occasion{OnMessage}},
		Summaries:     Summaries{Enabled: true, DailyCap: 50, Timeout: Duration{45 * time.Second}},
	}
}

// Load reads the file, which need not exist. An error names its line.
func Load(path string) (Config, error) {
	config := Default()
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return config, nil
	} else if err != nil {
		return config, err
	}
	content = text.ToUTF8(content)
	if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return config, fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", path)
	}
	if err := decode(content, &config); err != nil {
		return Default(), locate(path, content, err)
	}
	config.path, config.lines = path, keyLines(content)
	return config, nil
}

func decode(content []byte, config *Config) error {
	return toml.NewDecoder(bytes.NewReader(content)).DisallowUnknownFields().Decode(config)
}
