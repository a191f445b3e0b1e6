package bench

import (
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// BenchmarkReplayOntoTarget redoes the merges of BenchmarkReplayMerges on one
// host, with the first parent as the target and the second as the work.
func BenchmarkReplayOntoTarget(b *testing.B) {
	host := testbed.New(b).Host("ann")
	host.Git("clone", "--quiet", repository(b), "../replay")
	host.Git("clone", "--quiet", repository(b), "../oracle")
	replay, oracle := host.In("replay"), host.In("oracle")
	replay.Git("config", "agentsync.target", "replay-target")
	replay.Session("claude", "Merge it.") // without one, work that the target already has raises nothing
	scoreMerges(b, oracle, func(_ string, parents []string) []model.Conflict {
		replay.Git("checkout", "--quiet", "--force", "--detach", parents[1])
		replay.Git("branch", "--force", "replay-target", parents[0])
		return call(b, replay, api.Conflicts, api.ConflictArgs{}).Conflicts
	})
}
