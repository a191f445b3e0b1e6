package install

import (
	"fmt"
	"os"
	"strings"

	"agentsync/internal/api"
	"agentsync/internal/git"
	"agentsync/internal/text"
)

func (e *examination) checkGit() {
	output, err := git.Runner{}.Output(e.ctx, "version")
	if err != nil {
		e.add(Check{
			Area:    "git",
			Status:  Faulty,
			Summary: "git does not run, so conflicts are missed",
			Detail:  err.Error(),
			Remedy:  "install git, and put it on PATH",
		})
		return
	}
	e.add(Check{Area: "git", Status: Healthy, Summary: text.Line(output, 80)})
}

func (e *examination) checkNode(status api.NodeStatus) {
	e.private = append(e.private, status.Host)
	e.add(Check{
		Area:    "node",
		Status:  Healthy,
		Summary: "running version " + status.Version,
		Detail:  fmt.Sprintf("pid %d, log %s", status.PID, status.Log),
	})
	e.checkDeadlines(status.MissedHooks)
	if list, ok := ask(e, "stores", api.Agents); ok {
		e.checkStores(list.Agents)
		e.checkIndex(list.Index)
		e.checkWatches(list, status.Polling)
	}
	if team, ok := ask(e, "hub", api.Hosts); ok {
		e.checkHub(team)
	}
	if quota, ok := ask(e, "summaries", api.SummaryUse); ok {
		e.checkSummaries(quota)
	}
}

func (e *examination) checkDeadlines(missed int) {
	check := Check{Area: "deadline", Status: Healthy, Summary: "no hook timed out in the last hour"}
	if missed > 0 {
		check.Status, check.Summary = Note, text.Count(missed, "hook")+" timed out in the last hour"
		check.Remedy = "one or two as the node starts are usual; on a machine that stays busy, give hooks longer with AGENTSYNC_HOOK_PATIENCE=1s"
	}
	e.add(check)
}

func (e *examination) checkIndex(size api.IndexSize) {
	check := Check{Area: "index", Status: Healthy, Summary: fmt.Sprintf("%.1f MB", float64(size.Bytes)/(1<<20))}
	if size.Limit > 0 {
		check.Summary += fmt.Sprintf(" of at most %d", size.Limit>>20)
	}
	if size.Trimmed > 0 || size.Limit > 0 && size.Bytes > size.Limit {
		check.Summary += "; the text of " + text.Count(size.Trimmed, "old session") + " was dropped to fit"
		check.Status, check.Remedy = Note, "raise index.max_megabytes in config.toml to keep more"
	}
	e.add(check)
}

func (e *examination) checkWatches(list api.AgentList, polling string) {
	check := Check{Area: "watch", Status: Healthy, Summary: text.Count(list.Watched, "folder") + " watched"}
	if limit, err := os.ReadFile("/proc/sys/fs/inotify/max_user_watches"); err == nil {
		check.Summary += "; the system allows " + strings.TrimSpace(string(limit))
	}
	switch {
	case polling != "":
		check.Status, check.Summary, check.Detail, check.reason = Note, "the stores are polled, so alerts may come a second or more late", polling, polling
		check.Remedy = "unset node.poll; or, if a limit was reached, raise it (on Linux, fs.inotify.max_user_watches and max_user_instances) and run `agentsync node stop`"
	case list.Unwatched > 0:
		check.Summary += fmt.Sprintf("; %d older ones are scanned each minute and before each command", list.Unwatched)
	}
	e.add(check)
}

func (e *examination) checkSummaries(quota api.SummaryQuota) {
	check := Check{Area: "summaries", Status: Healthy, Summary: fmt.Sprintf("%d of at most %d model calls made today", quota.Used, quota.Cap)}
	if !quota.Enabled {
		check.Summary = "written without a model"
	} else if quota.Used >= quota.Cap {
		check.Status, check.Remedy = Note, "raise summaries.daily_cap in config.toml, or wait until tomorrow"
	}
	e.add(check)
}
