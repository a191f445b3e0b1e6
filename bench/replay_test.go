package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// score counts a rule's verdicts against the truth.
type score struct{ right, alerts, actual int }

func (s *score) add(alert, actual bool) {
	for counter, counts := range map[*int]bool{&s.right: alert && actual, &s.alerts: alert, &s.actual: actual} {
		if counts {
			*counter++
		}
	}
}

func (s *score) report(b *testing.B, rule string) {
	b.ReportMetric(100*float64(s.right)/float64(max(s.alerts, 1)), rule+"-precision-%")
	b.ReportMetric(100*float64(s.right)/float64(max(s.actual, 1)), rule+"-recall-%")
}

func names(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// BenchmarkReplayMerges redoes a repository's latest merges in which both
// sides changed a file. Each of two hosts commits one side on the merge base,
// and they share at level edits. A case is a text file that both changed, and the
// truth is whether `git merge-tree` stops on it.
func BenchmarkReplayMerges(b *testing.B) {
	source := repository(b)
	bed := testbed.New(b)
	hub := bed.NATS()
	var hosts []*testbed.Host
	for _, name := range []string{"ann", "bob"} {
		host := bed.Host(name)
		host.Git("clone", "--quiet", source, "../replay")
		hosts = append(hosts, host.In("replay"))
		host.In("replay").Run("join", hub, "--level", "edits")
	}
	hosts[0].Git("clone", "--quiet", source, "../oracle")
	scoreMerges(b, hosts[0].In("oracle"), func(base string, parents []string) []model.Conflict { return replay(b, hosts, base, parents) })
}

// scoreMerges holds the conflicts found for each of a repository's merges to git's own verdict.
func scoreMerges(b *testing.B, oracle *testbed.Host, find func(base string, parents []string) []model.Conflict) {
	const mergesWanted = 150
	var merge, symbol, file score
	merges := 0
	for line := range strings.Lines(oracle.Git("log", "--all", "--min-parents=2", "--max-parents=2", "--format=%P")) {
		parents := strings.Fields(line)
		base, both, stopped := examine(b, oracle, parents)
		if len(both) == 0 {
			continue
		}
		found := find(base, parents)
		for _, c := range found {
			if c.Kind == model.ConflictMerge { // a false one counts wherever it is
				both = model.Union(both, c.Path)
			}
		}
		for _, path := range both {
			onPath := slices.DeleteFunc(slices.Clone(found), func(c model.Conflict) bool {
				return c.Path != path && c.Sides[0].Path != path && c.Sides[1].Path != path
			})
			actual := slices.Contains(stopped, path) || slices.ContainsFunc(onPath, func(c model.Conflict) bool {
				return slices.Contains(stopped, c.Sides[0].Path) || slices.Contains(stopped, c.Sides[1].Path)
			})
			predicted := slices.ContainsFunc(onPath, func(c model.Conflict) bool { return c.Kind == model.ConflictMerge })
			if merge.add(predicted, actual); predicted != actual {
				fmt.Printf("%s of %.10s and %.10s: git stops %v, predicted %v\n", path, parents[0], parents[1], actual, predicted)
			}
			symbol.add(slices.ContainsFunc(onPath, func(c model.Conflict) bool { return len(c.Symbols) > 0 && c.Kind != model.ConflictDependency }), actual)
			file.add(true, actual)
		}
		if merges++; merges == mergesWanted {
			break
		}
	}
	b.ReportMetric(float64(merges), "merges")
	b.ReportMetric(float64(file.alerts), "cases")
	b.ReportMetric(float64(file.actual), "conflicts")
	merge.report(b, "merge")
	symbol.report(b, "symbol")
	file.report(b, "file")
}

// examine returns a merge's one base, the text files that both sides changed or
// that git stops on, and the latter.
func examine(b *testing.B, h *testbed.Host, parents []string) (base string, both, stopped []string) {
	base, _ = h.Host.Run(b.Context(), h.Dir, "git", "merge-base", "--all", parents[0], parents[1])
	if base = strings.TrimSpace(base); len(strings.Fields(base)) != 1 {
		return "", nil, nil
	}
	theirs := names(h.Git("diff", "--name-only", "--no-renames", "-z", base, parents[1]))
	both = slices.DeleteFunc(names(h.Git("diff", "--name-only", "--no-renames", "-z", base, parents[0])), func(path string) bool { return !slices.Contains(theirs, path) })
	if len(both) == 0 {
		return "", nil, nil
	}
	h.Git("checkout", "--quiet", "--force", "--detach", parents[0]) // a merge goes by its .gitattributes
	output, _ := h.Host.Run(b.Context(), h.Dir, "git", "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", parents[0], parents[1])
	stopped = names(output)[1:]
	both = model.Union(both, stopped...)
	for _, parent := range parents {
		for _, counted := range names(h.Git("diff", "--numstat", "--no-renames", "-z", base, parent)) {
			if binary, isBinary := strings.CutPrefix(counted, "-\t-\t"); isBinary {
				both = slices.DeleteFunc(both, func(path string) bool { return path == binary })
			}
		}
	}
	return base, both, stopped
}

func replay(b *testing.B, hosts []*testbed.Host, base string, parents []string) []model.Conflict {
	for i, host := range hosts {
		host.Git("checkout", "--quiet", "--force", "--detach", base)
		host.Git("branch", "--force", "replay-target", base) // so that only the two sides collide
		host.Git("config", "agentsync.target", "replay-target")
		host.Git("read-tree", "-u", "--reset", parents[i])
		host.Git("commit", "--quiet", "--allow-empty", "-m", "One side")
		call(b, host, api.Conflicts, api.ConflictArgs{})
	}
	testbed.Eventually(b, "both nodes to hold the same records", func() bool {
		var seen [2][]string
		for i, host := range hosts {
			changes, err := host.Client(host.Dir).Changes(b.Context(), false)
			if err != nil {
				b.Fatal(err)
			}
			for _, change := range changes.Changes {
				seen[i] = append(seen[i], fmt.Sprint(change))
			}
			slices.Sort(seen[i])
		}
		return slices.Equal(seen[0], seen[1])
	})
	return call(b, hosts[0], api.Conflicts, api.ConflictArgs{}).Conflicts
}
