package checkouts_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/internal/checkouts"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
	"agentsync/internal/testkit/gittest"
)

const (
	script = "p.py"
	base   = "def a():\n    check()\n    return 1\n\ndef b():\n    # audit()\n    return 2\n"
)

// story is a checkout in which sessions and people change one file. Each step takes a minute of its own clock.
type story struct {
	*observer
	*gittest.Repo
	now time.Time
	// proposed is what the tracker foresaw of the last step, if an edit tool made that.
	proposed *model.Change
}

func newStory(t *testing.T) *story {
	t.Parallel()
	r := gittest.New(t, script, base)
	return &story{observer: observe(t, r).mustRefresh(true), Repo: r, now: time.Now().Add(-time.Hour)}
}

// save writes the file at the next minute, and has the tracker look.
func (s *story) save(content string, tell func(before string)) {
	before := s.Read(script)
	s.now, s.proposed = s.now.Add(time.Minute), nil
	s.Write(script, content)
	if err := os.Chtimes(s.Path(script), s.now, s.now); err != nil {
		s.t.Fatal(err)
	}
	tell(before)
	s.mustRefresh(true)
}

func (s *story) replaced(old, replacement string) string {
	if !strings.Contains(s.Read(script), old) {
		s.t.Fatalf("the file does not hold %q", old)
	}
	return strings.Replace(s.Read(script), old, replacement, 1)
}

// edit is a session's edit tool.
func (s *story) edit(ref, old, replacement string) { s.rewrite(ref, s.replaced(old, replacement)) }

func (s *story) rewrite(ref, content string) {
	edit := model.Edit{Path: s.Path(script), Op: model.OpModify, After: &content}
	proposal, _, err := s.Propose(s.t.Context(), ref, edit)
	if err != nil {
		s.t.Fatal(err)
	}
	s.save(content, func(before string) {
		s.RecordEdit(ref, script, index.TraceBetween(script, before, content, s.now))
	})
	s.proposed = &proposal.Change
}

// overwrite is a tool that writes a whole file, and does not say what it replaced.
func (s *story) overwrite(ref, content string) {
	s.save(content, func(string) {
		s.RecordEdit(ref, script, index.TraceOf(model.Edit{Path: script, Op: model.OpModify, After: &content}, s.now))
	})
}

// change is a change on disk of which no transcript tells.
func (s *story) change(old, replacement string) {
	s.save(s.replaced(old, replacement), func(string) {})
}

// ran tells of a shell call that was open around the last step.
func (s *story) ran(ref, line string) {
	call := model.Command{CallID: s.now.String(), Line: line, Running: true}
	s.RecordCall(ref, call, s.now.Add(-time.Second))
	call.Running = false
	s.RecordCall(ref, call, s.now.Add(time.Second))
}

// take brings a line that a session wrote in another checkout.
func (s *story) take(ref, old, replacement string) {
	content := s.replaced(old, replacement)
	s.save(content, func(before string) {
		s.SetTaken([]checkouts.Taken{{By: ref, Trace: index.TraceBetween(script, before, content, s.now)}})
	})
}

// credits lists who is credited with which symbol, as "ann:a". A change that is nobody's is the checkout's.
func (s *story) credits() string {
	var all []string
	for _, run := range s.mustRefresh(true).changes[script].Runs {
		for _, hunk := range run.Steps[0].Hunks {
			for _, part := range hunk.Parts {
				who, _, _ := strings.Cut(part.By, ":")
				all = model.Union(all, who+":"+strings.Join(part.Symbols, ","))
			}
		}
	}
	return strings.Join(slices.Sorted(slices.Values(all)), " ")
}

func TestWhoIsCreditedWithALine(t *testing.T) {
	for _, row := range []struct {
		name, want string
		tell       func(*story)
	}{
		{"the session whose edit has it", "ann:a bob:b", func(s *story) {
			s.edit("ann", "return 1", "return 10")
			s.edit("bob", "return 2", "return 20")
		}},
		{"the session that removed it", "ann:a", func(s *story) { s.edit("ann", "    check()\n", "") }},
		{"each author of a hunk's lines", "ann:a bob:a", func(s *story) {
			s.edit("ann", "check()\n", "check()\n    first()\n")
			s.edit("bob", "first()\n", "first()\n    second()\n")
		}},
		{"the later session, if it replaced the line", "bob:a", func(s *story) {
			s.edit("ann", "check()\n", "check()\n    first()\n")
			s.edit("bob", "first()", "second()")
		}},
		{"both, if it built on the line", "ann:a bob:a", func(s *story) {
			s.edit("ann", "check()\n", "check()\n    log(total)\n")
			s.edit("bob", "log(total)", "log(total, cart)")
		}},
		{"its author, after a formatter ran", "ann:a", func(s *story) {
			s.edit("ann", "check()\n", "check()\n    log(total,cart)\n")
			s.change("log(total,cart)", "log( total, cart )")
		}},
		{"its author, after another wrote the whole file", "ann:a bob:b", func(s *story) {
			s.edit("ann", "return 1", "return 10")
			s.overwrite("bob", s.replaced("return 2", "return 20"))
		}},
		{"its author, after a commit", "ann:a", func(s *story) {
			s.edit("ann", "return 1", "return 10")
			s.Commit("Ten")
		}},
		{"its author in another checkout, if it was taken", "ann:a",
			func(s *story) { s.take("ann", "return 1", "return 10") }},
		{"nobody, without evidence", "checkout:a", func(s *story) { s.change("return 1", "return 10") }},
		{"nobody, although a session edited another line", "ann:b checkout:a", func(s *story) {
			s.edit("ann", "return 2", "return 20")
			s.change("return 1", "return 10")
		}},
		{"the session whose shell call was open, though that is told later", "ann:a", func(s *story) {
			s.change("return 1", "return 10")
			s.ran("ann", "make fix")
		}},
		{"nobody, if two had calls open", "checkout:a", func(s *story) {
			s.change("return 1", "return 10")
			s.ran("ann", "make fix")
			s.ran("bob", "make fix")
		}},
		{"not a session whose call only reads", "bob:a", func(s *story) {
			s.change("return 1", "return 10")
			s.ran("ann", "cat p.py")
			s.ran("bob", "make fix")
		}},
		{"not one whose call had ended", "checkout:a", func(s *story) {
			s.ran("ann", "make fix")
			s.change("return 1", "return 10")
		}},
		{"not one whose call waits for permission", "checkout:a", func(s *story) {
			s.RecordCall("ann", model.Command{CallID: "1", Line: "make fix", Running: true}, s.now)
			s.NoteWaits(func(string) bool { return true })
			s.change("return 1", "return 10")
		}},
		{"not one whose turn ended with the call refused", "checkout:a", func(s *story) {
			s.RecordCall("ann", model.Command{CallID: "1", Line: "make fix", Running: true}, s.now)
			s.EndCalls("ann", s.now.Add(time.Second))
			s.change("return 1", "return 10")
		}},
		{"an edit counts before another's open call", "ann:a", func(s *story) {
			s.edit("ann", "return 1", "return 10")
			s.ran("bob", "make fix")
		}},
		{"nobody, once its session is forgotten", "checkout:a", func(s *story) {
			s.edit("ann", "return 1", "return 10")
			s.Forget("ann")
		}},
		{"nobody, once the edit is old", "checkout:a", func(s *story) {
			s.edit("ann", "return 1", "return 10")
			s.Expire(s.now.Add(model.Recent + time.Minute))
		}},
		{"there is no credit for an edit that was undone", "", func(s *story) {
			s.edit("ann", "return 1", "return 10")
			s.edit("ann", "return 10", "return 1")
		}},
	} {
		t.Run(row.name, func(t *testing.T) {
			s := newStory(t)
			row.tell(s)
			adaptertest.Equal(t, "the credits", row.want, s.credits())
		})
	}
}

func lossesOf(change model.Change) (all string) {
	for _, loss := range change.Lost {
		all += fmt.Sprintf("%s to %s: %s", loss.Of, loss.By, strings.Join(loss.Text, ", "))
	}
	return all
}

func TestWhenALineIsLost(t *testing.T) {
	logs := func(s *story) { s.edit("ann", "check()\n", "check()\n    log(total)\n") }
	copies := func(s *story) { s.edit("ann", "    return 2", "    check()\n    return 2") }
	const stale = base + "\nc = 3\n"
	for _, row := range []struct {
		name, want string
		first      func(*story)
		then       func(*story)
	}{
		{"another session removes it", "ann to bob: log(total)", logs,
			func(s *story) { s.edit("bob", "    log(total)\n", "") }},
		{"another writes from a stale copy", "ann to bob: log(total)", logs,
			func(s *story) { s.overwrite("bob", stale) }},
		{"another's shell call removes it", "ann to bob: log(total)", logs, func(s *story) {
			s.change("    log(total)\n", "")
			s.ran("bob", "git checkout .")
		}},
		{"someone unknown does", "ann to : log(total)", logs, func(s *story) { s.change("    log(total)\n", "") }},
		{"not if its own session removes it", "", logs, func(s *story) { s.edit("ann", "    log(total)\n", "") }},
		{"not if its own shell call does, though that is told later", "", logs, func(s *story) {
			s.change("    log(total)\n", "")
			s.ran("ann", "git checkout .")
		}},
		{"not if another builds on it", "", logs, func(s *story) { s.edit("bob", "log(total)", "log(total, cart)") }},
		{"not if it is only formatted", "", logs, func(s *story) { s.edit("bob", "log(total)", "log( total )") }},
		{"not if it is moved", "", logs, func(s *story) { s.rewrite("bob", base+"    log(total)\n") }},
		{"not if it is put back", "", logs, func(s *story) {
			s.edit("bob", "    log(total)\n", "")
			s.edit("bob", "check()\n", "check()\n    log(total)\n")
		}},
		{"not after two hours", "", func(s *story) { s.now = s.now.Add(-2 * time.Hour); logs(s) }, func(s *story) {
			s.now = s.now.Add(2 * time.Hour)
			s.edit("bob", "    log(total)\n", "")
		}},
		{"not if it was taken from another checkout", "",
			func(s *story) { s.take("ann", "check()\n", "check()\n    log(total)\n") },
			func(s *story) { s.edit("bob", "    log(total)\n", "") }},
		{"although the file has a like line elsewhere", "ann to bob: check()", copies,
			func(s *story) { s.rewrite("bob", stale) }},
		{"although the file has it in a comment", "ann to bob: audit()",
			func(s *story) { s.edit("ann", "# audit()", "audit()") },
			func(s *story) { s.rewrite("bob", stale) }},
		{"not if it is the like line that goes", "", copies, func(s *story) { s.edit("bob", "    check()\n", "") }},
	} {
		t.Run(row.name, func(t *testing.T) {
			s := newStory(t)
			row.first(s)
			row.then(s)
			adaptertest.Equal(t, "the losses", row.want, lossesOf(s.mustRefresh(true).changes[script]))
			if s.proposed != nil {
				adaptertest.Equal(t, "the losses that were foreseen", row.want, lossesOf(*s.proposed))
			}
		})
	}
}

// Git is the oracle: the tracker must list what `git diff` would, once all is added.
func TestWhatCountsAsAChange(t *testing.T) {
	const ten = "l0\nl1\nl2\nl3\nl4\nl5\nl6\nl7\nl8\nl9\n"
	remove := func(r *gittest.Repo, name string) { _ = os.Remove(r.Path(name)) }
	for _, row := range []struct {
		name, want string
		do         func(*gittest.Repo)
	}{
		{"an edit", "modify a", func(r *gittest.Repo) { r.Write("a", "new\n") }},
		{"an edit that is committed here", "modify a", func(r *gittest.Repo) { r.Commit("New", "a", "new\n") }},
		{"an untracked file", "create dir/b", func(r *gittest.Repo) { r.Write("dir/b", "new\n") }},
		{"an empty one", "create b", func(r *gittest.Repo) { r.Write("b", "") }},
		{"a binary one", "create b", func(r *gittest.Repo) { r.Write("b", "\x00") }},
		{"a deletion", "delete a", func(r *gittest.Repo) { remove(r, "a") }},
		{"not an ignored file", "", func(r *gittest.Repo) { r.Write("b.log", "new\n") }},
		{"not a write of the same bytes", "", func(r *gittest.Repo) { r.Write("a", ten) }},
		{"not line ends that git converts", "",
			func(r *gittest.Repo) { r.Write("a", strings.ReplaceAll(ten, "\n", "\r\n")) }},
		{"a move is a rename", "rename a b", func(r *gittest.Repo) { remove(r, "a"); r.Write("b", ten) }},
		{"so is a committed one", "rename a b", func(r *gittest.Repo) { r.Git("mv", "a", "b"); r.Commit("Move") }},
		{"so is one that keeps half the file", "rename a b", func(r *gittest.Repo) {
			remove(r, "a")
			r.Write("b", ten[:15]+"x0\nx1\nx2\nx3\nx4\n")
		}},
		{"not one that keeps less", "create b, delete a", func(r *gittest.Repo) {
			remove(r, "a")
			r.Write("b", ten[:12]+"x0\nx1\nx2\nx3\nx4\nx5\n")
		}},
		{"the closest of two new files has the rename", "create b, rename a c", func(r *gittest.Repo) {
			remove(r, "a")
			r.Write("b", ten[:21], "c", ten[:27])
		}},
		{"a copy is a new file", "create b", func(r *gittest.Repo) { r.Write("b", ten) }},
		{"a move into an ignored file is a deletion", "delete a",
			func(r *gittest.Repo) { remove(r, "a"); r.Write("a.log", ten) }},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			r := gittest.New(t, "a", ten, ".gitignore", "*.log\n", ".gitattributes", "a text\n")
			start, o := r.Git("rev-parse", "HEAD"), observe(t, r).mustRefresh(true)
			row.do(r)
			var tracked, diffed []string
			for change := range maps.Values(o.mustRefresh(true).changes) {
				tracked = append(tracked, string(change.Op)+" "+strings.TrimSpace(change.From+" "+change.Path))
			}
			r.Git("add", "-A")
			ops := map[byte]string{'M': "modify", 'A': "create", 'D': "delete", 'R': "rename"}
			for line := range strings.Lines(r.Git("diff", "--cached", "--name-status", "-M", start)) {
				diffed = append(diffed, ops[line[0]]+" "+strings.Join(strings.Fields(line)[1:], " "))
			}
			for who, got := range map[string][]string{"the tracker": tracked, "git": diffed} {
				adaptertest.Equal(t, who, row.want, strings.Join(slices.Sorted(slices.Values(got)), ", "))
			}
		})
	}
}

func TestWhichFilesAreGenerated(t *testing.T) {
	rows := []struct {
		name, path, content string
		generated           bool
	}{
		{"a lock file", "ui/package-lock.json", "{}\n", true},
		{"a list of checksums", "go.sum", "a\n", true},
		{"minified code", "app.min.js", "a\n", true},
		{"a file with Go's heading", "kinds.go", "// Code generated by stringer. DO NOT EDIT.\n", true},
		{"a file with the tag", "schema.ts", "// @generated\n", true},
		{"a file that the attributes name", "api.json", "{}\n", true},
		{"not a file that only forbids edits", "LICENSE", "DO NOT EDIT\n", false},
		{"not one with the tag far down", "notes.md", strings.Repeat("words\n", 200) + "@generated\n", false},
		{"not source that is about locks", "lock.go", "package lock\n", false},
	}
	r := gittest.New(t, ".gitattributes", "api.json linguist-generated\n")
	for _, row := range rows {
		r.Write(row.path, row.content)
	}
	changes := observe(t, r).mustRefresh(true).changes
	for _, row := range rows {
		if change, found := changes[row.path]; !found || change.Quiet != row.generated {
			t.Errorf("%s: got %+v", row.name, change)
		}
	}
}
