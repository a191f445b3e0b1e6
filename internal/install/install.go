package install

import (
	"cmp"
	_ "embed" // for the rules
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"agentsync/adapters"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
	"agentsync/internal/safewrite"
)

//go:embed rules.md
var rules string

// ErrUnknownAgent is wrapped when Options.Agents names no agent that can be wired.
var ErrUnknownAgent = errors.New("unknown agent")

// Installer edits the settings of one user's agents.
type Installer struct {
	Adapters []adapters.Adapter
	Binary   string // the absolute path of agentsync
	StateDir string // where the record of what was changed is kept
	// Vars is the user's environment, of which only our own variables are
	// carried into the settings.
	Vars  map[string]string
	Guard *safewrite.Guard
	GOOS  string // empty for the running system
	// Documents is the user's folder of documents; empty for the usual one.
	Documents string
}

// Options says what to install or uninstall.
type Options struct {
	// Agents picks agents by name, found or not. Empty means all that are found.
	Agents []string
	// Project is a repository's root, for settings there instead of the user's.
	Project string
	// ServerOnly leaves out all but the MCP server, and the questions about its tools in the same file.
	ServerOnly bool
	// Approve lets adapters.ApprovedTools run without asking. Uninstall ignores it.
	Approve bool
	// StatusLine sets one where the user has none. Uninstall ignores it.
	StatusLine bool
	DryRun     bool
}

// agent is an adapter's wiring for one target.
type agent struct {
	adapters.Info
	adapters.Wiring
	found  bool
	plugin adapters.Plugin
	// approval has the settings that Options.Approve adds or changes.
	approval []adapters.Setting
	// retired are approvals that an earlier install made, in a form that the adapter has given up.
	retired []adapters.Setting
}

// Install makes the settings. A file that cannot be changed is left alone and
// reported, and does not stop the others: see Report.Failed.
func (in Installer) Install(options Options) (Report, error) {
	agents, journal, err := in.prepare(options)
	if err != nil {
		return Report{}, err
	}
	report := newReport(options)
	agents = slices.DeleteFunc(agents, func(a agent) bool {
		absent := !a.found && len(options.Agents) == 0
		if absent {
			report.NotFound = append(report.NotFound, a.Name)
		}
		return absent
	})
	for _, f := range filesOf(agents) {
		report.Files = append(report.Files, in.change(f, journal, options, f.install))
	}
	if !options.ServerOnly && !options.Approve {
		report.Unapproved = in.Unapproved(options.Agents)
	}
	for _, a := range agents {
		if report.changed(a.Name) && !options.ServerOnly {
			for _, step := range a.Remaining {
				report.Remaining = append(report.Remaining, Step{Agent: a.Name, Text: step})
			}
		}
	}
	return report, nil
}

// Uninstall restores each file's bytes, or, if it was edited since, removes
// only our settings. It also finds those that another machine installed.
func (in Installer) Uninstall(options Options) (Report, error) {
	options.Approve, options.StatusLine = true, true
	agents, journal, err := in.prepare(options)
	if err != nil {
		return Report{}, err
	}
	for i, a := range agents {
		agents[i].Settings = slices.Concat(a.Settings, options.pick(journal.settingsOf(a.Name, options.Project)))
	}
	report := newReport(options)
	for _, f := range slices.Backward(filesOf(agents)) {
		if result := in.change(f, journal, options, f.uninstall); result.Action != Unchanged {
			report.Files = append(report.Files, result)
		}
	}
	slices.Reverse(report.Files)
	return report, nil
}

func (in Installer) prepare(options Options) ([]agent, *journal, error) {
	journal, err := loadJournal(in.StateDir)
	if err != nil {
		return nil, nil, err
	}
	var (
		agents []agent
		known  []string
	)
	for _, adapter := range in.Adapters {
		a, ok := in.describe(adapter, options, journal)
		if !ok {
			continue
		}
		known = append(known, a.Name)
		if len(options.Agents) == 0 || slices.Contains(options.Agents, a.Name) {
			agents = append(agents, a)
		}
	}
	for _, name := range options.Agents {
		if !slices.Contains(known, name) {
			return nil, nil, fmt.Errorf("%w %q; choose from %s", ErrUnknownAgent, name, strings.Join(known, ", "))
		}
	}
	return agents, journal, nil
}

func (in Installer) describe(adapter adapters.Adapter, options Options, j *journal) (agent, bool) {
	wirer, ok := adapter.(adapters.Wirer)
	if !ok {
		return agent{}, false
	}
	wiring := func(approve bool) adapters.Wiring {
		target := in.target(options)
		target.Approve = approve
		return wirer.Wiring(target)
	}
	a, approved := agent{Info: adapter.Info(), Wiring: wiring(false)}, wiring(true)
	a.approval = added(a.Settings, approved.Settings)
	a.retired = retiredApprovals(j.settingsOf(a.Name, options.Project), approved.Settings)
	if options.Approve || slices.ContainsFunc(a.retired, isPresent) { // the person's approval carries over
		a.Wiring = approved
	}
	a.Settings = options.pick(a.Settings)
	if pluggable, ok := adapter.(adapters.Pluggable); ok {
		a.plugin = pluggable.Plugin()
	}
	_, missing := exec.LookPath(a.Program)
	a.found = missing == nil || slices.ContainsFunc(a.Traces, readonly.Exists)
	return a, true
}

func (in Installer) target(options Options) adapters.Target {
	target := adapters.Target{
		Binary: adapters.ServerName, GOOS: cmp.Or(in.GOOS, runtime.GOOS), Vars: map[string]string{},
		Project: options.Project, Rules: rules, Documents: in.Documents,
	}
	// What a team commits can name no path of one machine.
	if options.Project == "" {
		target.Binary = in.Binary
		maps.Copy(target.Vars, in.Vars)
		maps.DeleteFunc(target.Vars, func(name, value string) bool {
			return value == "" || name != "AGENTSYNC_HOME" && name != "AGENTSYNC_HOST"
		})
	}
	return target
}

func (o Options) pick(all []adapters.Setting) []adapters.Setting {
	servers := model.Filter(all, func(s adapters.Setting) bool { return s.Purpose == adapters.PurposeServer })
	return slices.DeleteFunc(slices.Clone(all), func(s adapters.Setting) bool {
		if o.ServerOnly && s.Purpose == adapters.PurposeQuestion {
			return !slices.ContainsFunc(servers, func(server adapters.Setting) bool { return server.File == s.File })
		}
		return o.ServerOnly && s.Purpose != adapters.PurposeServer || !o.StatusLine && s.Purpose == adapters.PurposeStatusLine
	})
}
