package install

import (
	"slices"
	"strings"

	"agentsync/adapters/registry"
	"agentsync/internal/api"
	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// problemsShown is for each agent.
const problemsShown = 10

func (e *examination) checkStores(all []api.Agent) {
	all = slices.DeleteFunc(all, func(a api.Agent) bool { return !a.Found && a.Sessions == 0 || a.Excluded })
	if len(all) == 0 {
		e.add(Check{
			Area:    "stores",
			Status:  Note,
			Summary: "no agent's store was found",
			Remedy:  "`agentsync agents --json` shows where each was looked for",
		})
	}
	for _, agent := range all {
		check := Check{
			Area:    agent.Name,
			Status:  Healthy,
			Summary: text.Count(agent.Sessions, "session") + " read",
			Detail:  text.List(agent.Locations, 3),
		}
		if agent.Sessions == 0 && len(agent.Problems) == 0 {
			check.Status, check.Remedy = Note, "if it has conversations that you have not excluded, its format may have changed: report a bug with `agentsync doctor --report`"
		}
		e.add(check)
		for _, problem := range agent.Problems[:min(len(agent.Problems), problemsShown)] {
			e.add(storeProblem(problem))
		}
		if more := len(agent.Problems) - problemsShown; more > 0 {
			e.add(Check{
				Area:    agent.Name,
				Status:  Faulty,
				Summary: text.Count(more, "more problem"),
				Remedy:  "`agentsync agents --json` has them all",
			})
		}
	}
}

func storeProblem(problem model.Problem) Check {
	check := Check{
		Area:    problem.Agent,
		Status:  Faulty,
		Summary: "part of the store was not read",
		Detail:  problem.Path + ": " + problem.Reason,
		reason:  problem.Reason,
		Remedy:  "the rest is unaffected; if the agent itself can open it, report a bug with `agentsync doctor --report`",
	}
	switch {
	case strings.Contains(problem.Reason, "encrypted"):
		check.Status, check.Remedy = Note, "with `agentsync install`, hooks tell of new work"
	case strings.Contains(problem.Reason, "denied"):
		check.Remedy = "give your user the right to read it"
	}
	return check
}

func (e *examination) checkWiring(installer func() (Installer, error)) {
	in, err := installer()
	var statuses []Status
	if err == nil {
		statuses, err = in.Check()
	}
	if err != nil {
		e.add(Check{
			Area:    "wiring",
			Status:  Faulty,
			Summary: "the agents' settings were not checked",
			Detail:  err.Error(),
			reason:  err.Error(),
			Remedy:  "correct or delete that file, then run `agentsync install`",
		})
	}
	for _, status := range statuses {
		if (status.Installed || status.Plugin) && len(status.Problems) == 0 {
			e.prove(in, status)
			e.checkApproval(status)
		}
		wired := false
		for _, problem := range status.Problems {
			if status.Installed || !strings.HasSuffix(problem.Reason, "not installed") {
				wired = true
				e.add(Check{
					Area:    status.Agent,
					Status:  Faulty,
					Summary: "its wiring is broken",
					Detail:  problem.Path + ": " + problem.Reason,
					reason:  problem.Reason,
					Remedy:  problem.Remedy,
				})
			}
		}
		if !wired && len(status.Problems) > 0 {
			e.add(e.unwiredCheck(in, status))
		}
	}
}

// unwiredCheck is for an agent that has none of our settings among the user's own.
func (e *examination) unwiredCheck(in Installer, status Status) Check {
	check := Check{Area: status.Agent, Status: Note, Remedy: status.Problems[0].Remedy}
	switch here, err := in.WiredIn(git.Locate(e.client.Cwd).Root, status.Agent); {
	case err != nil:
		check.Summary, check.Detail = "it is not wired for you, and this repository's settings for it were not checked", err.Error()
	case here:
		check.Summary = "wired by this repository's settings, so it gets alerts and messages here, and nowhere else"
	default:
		check.Summary = "hooks and MCP server are not installed, so it gets no alerts or messages"
	}
	return check
}

// checkApproval gives only a note: the person may want the questions, or have rules of their own.
func (e *examination) checkApproval(status Status) {
	if status.Unapproved != "" {
		e.add(Check{
			Area:    status.Agent,
			Status:  Note,
			Summary: "unless a rule of yours allows it, it asks before " + status.Unapproved + ", and a headless run is denied",
			Remedy:  "run `agentsync install --approve --agent " + status.Agent + "`",
		})
	}
}

func (e *examination) checkReadOnly(all []registry.Agent) {
	const area = "read-only"
	audit, err := index.AuditStores(e.ctx, all)
	if err != nil {
		e.add(Check{Area: area, Status: Undetermined, Summary: "the full read was interrupted"})
		return
	}
	if len(audit.Changed) > 0 {
		e.add(Check{
			Area:    area,
			Status:  Faulty,
			Summary: "reading changed " + text.Count(len(audit.Changed), "source"),
			Detail:  text.List(audit.Changed, 10),
			Remedy:  "add the agent to index.exclude_agents, and report a bug with `agentsync doctor --report`",
		})
	} else {
		read := text.Count(audit.Sources-len(audit.Undetermined), "source")
		e.add(Check{Area: area, Status: Healthy, Summary: "this run changed none of " + read + ", each read in full"})
	}
	if len(audit.Undetermined) > 0 {
		e.add(Check{
			Area:    area,
			Status:  Undetermined,
			Summary: "an agent is still writing " + text.Count(len(audit.Undetermined), "source"),
			Detail:  text.List(audit.Undetermined, 10),
			Remedy:  "run this again while the agent is idle",
		})
	}
}
