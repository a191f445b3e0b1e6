package install

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"agentsync/adapters/registry"
	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/config"
	"agentsync/internal/self"
)

// Health is how a check came out.
type Health string

// The statuses. Only a problem fails the command.
const (
	Healthy      Health = "ok"
	Note         Health = "note"
	Undetermined Health = "undetermined"
	Faulty       Health = "problem"
)

// Check is one finding. Summary and Remedy are the product's own words; only
// Detail may hold anything of the user's.
type Check struct {
	Area    string `json:"area"`
	Status  Health `json:"status"`
	Summary string `json:"summary"`
	Detail  string `json:"detail,omitempty"`
	Remedy  string `json:"remedy,omitempty"`

	// reason is what a shared report keeps of Detail, once its names are removed.
	reason string
}

// Diagnosis is the outcome of all checks.
type Diagnosis struct {
	Version  string  `json:"version"`
	Platform string  `json:"platform"`
	Checks   []Check `json:"checks"`

	// private are words that a shared report must not hold.
	private []string
}

// Problems counts the checks that failed.
func (r Diagnosis) Problems() int {
	return len(slices.DeleteFunc(slices.Clone(r.Checks), func(c Check) bool { return c.Status != Faulty }))
}

type examination struct {
	Diagnosis
	ctx    context.Context
	client client.Client
}

func (e *examination) add(check Check) { e.Checks = append(e.Checks, check) }

// Diagnose makes every check that it can: a node that does not start leaves the others standing.
func Diagnose(ctx context.Context, c client.Client, installer func() (Installer, error)) Diagnosis {
	e := &examination{ctx: ctx, client: c, Diagnosis: Diagnosis{Version: self.Version, Platform: runtime.GOOS + "/" + runtime.GOARCH}}
	e.checkGit()
	settings, err := config.Load(c.Home.Config)
	var all []registry.Agent
	if err == nil {
		all, err = registry.For(registry.EnvOf(c.Vars), settings)
	}
	if err != nil {
		e.add(Check{
			Area:    "config",
			Status:  Faulty,
			Summary: "config.toml does not load, so nothing more was checked",
			Detail:  err.Error(),
			Remedy:  "correct that line",
		})
		return e.Diagnosis
	}
	e.add(Check{Area: "config", Status: Healthy, Summary: "the settings are valid", Detail: c.Home.Config})
	e.notePrivate(settings)
	if status, running := ask(e, "node", api.Status); running {
		e.checkNode(status)
	}
	e.checkDamage()
	e.checkWiring(installer)
	e.checkReadOnly(all)
	return e.Diagnosis
}

// ask puts a question to the node. A failure becomes a finding.
func ask[R any](e *examination, area string, op api.Op[api.None, R]) (R, bool) {
	result, err := client.Call(e.ctx, e.client, op, api.None{})
	if err != nil {
		e.add(Check{
			Area:    area,
			Status:  Faulty,
			Summary: "the node did not answer",
			Detail:  fmt.Sprintf("%v (log: %s)", err, e.client.Home.Log()),
			reason:  err.Error(),
			Remedy:  "run `agentsync node stop`, then `agentsync node run` to see why",
		})
	}
	return result, err == nil
}
