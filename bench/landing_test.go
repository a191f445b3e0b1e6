package bench

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

func sourceFile(i int) string { return fmt.Sprintf("pkg%d/sub%d/file%d.txt", i/1000, i/50%20, i) }

// filled returns a host whose main branch has so many files.
func filled(b *testing.B, files int) *testbed.Host { return fill(testbed.New(b).Host("ann"), files) }

func fill(ann *testbed.Host, files int) *testbed.Host {
	for i := range files {
		ann.Write(sourceFile(i), fmt.Sprintf("file %d\n%s", i, strings.Repeat("a line of text\n", 40)))
	}
	ann.Git("add", "-A")
	ann.Git("-c", "gc.auto=0", "commit", "-qm", "Fill")
	ann.Git("repack", "-adq")
	return ann
}

// settle keeps git from reading every file, as it does while they are as new as the index.
func settle(checkouts ...*testbed.Host) {
	time.Sleep(time.Second)
	for _, checkout := range checkouts {
		checkout.Git("status")
	}
}

// BenchmarkDiff runs `diff` on work that has just changed, turn about with `git status` in the same checkout.
func BenchmarkDiff(b *testing.B) {
	for _, files := range []int{2000, 100_000} {
		b.Run(fmt.Sprint(files, "-files"), func(b *testing.B) {
			ann := filled(b, files)
			tax := ann.Worktree("tax")
			tax.Write(sourceFile(0), "committed\n")
			tax.Git("-c", "gc.auto=0", "commit", "-qam", "Work")
			settle(ann, tax)
			ann.Run("diff", "tax")
			var diffs, statuses []time.Duration
			for round := range 15 {
				for i := range 10 {
					tax.Write(sourceFile(1+i*files/10), fmt.Sprintln("round", round))
				}
				statuses = append(statuses, timed(func() { tax.Git("--no-optional-locks", "status") }))
				diffs = append(diffs, timed(func() {
					if count := strings.Count(ann.Run("diff", "tax"), fmt.Sprintln("+round", round)); count != 10 {
						b.Fatalf("the diff has %d of 10 changes", count)
					}
				}))
			}
			b.ReportMetric(percentile(diffs, 0.5), "ms")
			b.ReportMetric(percentile(diffs, 0.5)/percentile(statuses, 0.5), "x-status")
		})
	}
}

// byHand copies each checkout's work into a scratch clone that it keeps, commits it and merges it.
const byHand = `
test -d ../scratch || git clone -q --shared . ../scratch
cd ../scratch
git checkout -qB trial origin/main
for dir in "$@"; do
	git checkout -q --detach "$(git -C "$dir" rev-parse HEAD)"
	git -C "$dir" ls-files -z -mo --exclude-standard | tar -C "$dir" --null -T - -cf - | tar -xf -
	git add -A
	git commit -qm work
	git checkout -q trial
	git merge -q --no-edit "HEAD@{1}" >/dev/null || { git merge --abort; echo "$dir"; }
done`

// BenchmarkTry runs `try` turn about with a script, after every checkout has
// changed. Each has a commit and uncommitted work, and one in five collides with its neighbour.
func BenchmarkTry(b *testing.B) {
	for _, count := range []int{20, 50} {
		b.Run(fmt.Sprint(count, "-checkouts"), func(b *testing.B) {
			ann := filled(b, 1000)
			var checkouts []*testbed.Host
			script := []string{"-ec", byHand, "sh"}
			for i := range count {
				checkout := ann.Worktree(fmt.Sprint("work", i))
				checkout.Write(sourceFile(500+i), "committed\n")
				checkout.Git("commit", "-qam", "Work")
				checkouts, script = append(checkouts, checkout), append(script, checkout.Dir)
			}
			settle(checkouts...)
			try := func() (trial model.Trial) {
				if err := json.Unmarshal([]byte(ann.Try("try", "--json").Stdout), &trial); err != nil || len(trial.Blocked) != count/5 {
					b.Fatalf("got %+v, %v", trial.Blocked, err)
				}
				return trial
			}
			var tries, repeats, scripts []time.Duration
			for round := range 7 {
				for i, checkout := range checkouts {
					contested := i
					if i%5 == 1 {
						contested--
					}
					checkout.Write(sourceFile(contested), fmt.Sprintln(round, i))
					checkout.Write(fmt.Sprint("new", i), fmt.Sprintln(round))
				}
				tries = append(tries, timed(func() { try() }))
				repeats = append(repeats, timed(func() {
					if merges := try().Merges; merges > 0 {
						b.Fatalf("a repeat ran %d merges", merges)
					}
				}))
				scripts = append(scripts, timed(func() {
					if stopped, err := ann.Host.Run(b.Context(), ann.Dir, "sh", script...); strings.Count(stopped, "\n") != count/5 {
						b.Fatalf("the script stopped at %q: %v", stopped, err)
					}
				}))
			}
			b.ReportMetric(percentile(tries, 0.5), "ms")
			b.ReportMetric(percentile(repeats, 0.5), "ms-repeat")
			b.ReportMetric(percentile(tries, 0.5)/percentile(scripts, 0.5), "x-script")
		})
	}
}
