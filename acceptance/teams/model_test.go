package teams

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// The model says which words may ever be read in plain text. It is lenient where the product
// may choose, as in which checkouts are grouped, so any other word that is seen is a leak.

type person struct {
	*testbed.Host
	joined    bool
	checkouts []*clone
	sealed    map[string]bool        // by history: it knows of a seal
	level     map[string]model.Level // by history: the highest that it has asked for
}

// clone is one repository. Those of one history could be one project.
type clone struct {
	*testbed.Host
	owner           *person
	history, origin string
	consent         []string // the origins that it has had since it was shared
}

// marker is a word that was written in some checkouts, the first of which carries it.
type marker struct {
	word    string
	level   model.Level
	in      []*clone
	allowed bool
}

func (c *clone) isOpen(level model.Level) bool {
	covers := func(other *clone) bool {
		return other == c && c.consent != nil || slices.Contains(other.consent, c.origin)
	}
	p := c.owner
	return p.joined && !p.sealed[c.history] && p.level[c.history].Covers(level) && slices.ContainsFunc(p.checkouts, covers)
}

type world struct {
	t       *testing.T
	random  *rand.Rand
	people  []*person
	markers []*marker
	story   []string

	hub    *testbed.Hub // nil for a stock server
	wire   *tap
	away   bool
	stored string // all that the hub's files have held
}

// AGENTSYNC_TEST_SEEDS asks for more seeds.
func TestOnlyWhatTheModelAllowsIsEverReadable(t *testing.T) {
	t.Parallel()
	seeds, _ := strconv.ParseUint(os.Getenv("AGENTSYNC_TEST_SEEDS"), 10, 32)
	for seed := range max(seeds, 6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newWorld(t, seed)
			w.share(w.pick(w.people[0]))
			for range 16 {
				w.step()
			}
			w.finish()
		})
	}
}

func newWorld(t *testing.T, seed uint64) *world {
	bed := newBed(t)
	w := &world{t: t, random: rand.New(rand.NewPCG(seed, 24))}
	if seed%2 == 0 {
		w.wire = newTap(t, bed.NATS())
	} else {
		w.hub = bed.Hub()
	}
	site := filepath.Join(bed.Dir, "site")
	for i, name := range []string{"ann", "bob"} {
		p := &person{Host: bed.Host(name), sealed: map[string]bool{}, level: map[string]model.Level{}}
		if i == 0 {
			p.Git("init", site)
			p.In(site).Git("commit", "--allow-empty", "-m", "Begin the site")
		}
		for _, c := range []struct{ dir, from, history, origin string }{
			{"shop", "", "shop", "shop"}, {"twin", bed.Origin, "shop", "shop"},
			{"fork", bed.Origin, "shop", name + "-fork"}, {"site", site, "site", "site"},
		} {
			if c.from != "" {
				p.In(p.Home).Git("clone", c.from, c.dir)
			}
			p.In(c.dir).Git("remote", "set-url", "origin", addressOf(c.origin))
			p.checkouts = append(p.checkouts, &clone{Host: p.In(c.dir), owner: p, history: c.history, origin: c.origin})
		}
		w.people = append(w.people, p)
	}
	return w
}

func addressOf(origin string) string { return "git@git.example:acme/" + origin + ".git" }

func (w *world) pick(p *person) *clone { return p.checkouts[w.random.IntN(len(p.checkouts))] }

func (w *world) tell(c *clone, what ...any) {
	w.story = append(w.story, fmt.Sprint(c.Name, " in ", filepath.Base(c.Dir), ": ", what))
}

// mark makes a word, which counts as written from now on.
func (w *world) mark(level model.Level, in ...*clone) string {
	made := &marker{word: fmt.Sprintf("marker%02dx", len(w.markers)), level: level, in: in}
	w.markers = append(w.markers, made)
	w.allow()
	return made.word
}

// allow notes which words may leave as things stand. A share sends what was written before it too.
func (w *world) allow() {
	for _, m := range w.markers {
		m.allowed = m.allowed || !slices.ContainsFunc(m.in, func(c *clone) bool { return !c.isOpen(m.level) })
	}
}

func (w *world) step() {
	p := w.people[w.random.IntN(2)]
	c, other := w.pick(p), w.pick(p)
	switch roll := w.random.IntN(20); {
	case roll < 4:
		w.share(c)
	case roll < 7:
		note := w.mark(model.LevelSummaries, c)
		w.tell(c, "note and task", note)
		c.Run("context", "--decision", note)
		c.Run("task", "add", w.mark(model.LevelSummaries, c))
	case roll < 12:
		w.work(c, other)
	case roll < 14:
		w.tell(c, "adds the remote", other.origin)
		c.Git("config", "remote.upstream.url", addressOf(other.origin))
	case roll == 14:
		c.origin = fmt.Sprint("moved", len(w.story))
		if w.tell(c, "moves to", c.origin); c.consent != nil {
			c.consent = append(c.consent, c.origin)
		}
		c.Git("remote", "set-url", "origin", addressOf(c.origin))
	case roll == 15:
		w.tell(c, "restarts")
		c.Run("node", "stop")
	case roll == 16 && w.hub != nil:
		w.switchHub()
	case roll == 17:
		w.tell(c, "unshares")
		c.Run("unshare")
		c.consent = nil
	case roll == 18:
		w.tell(c, "leaves")
		c.Run("leave")
		for _, each := range p.checkouts {
			p.joined, each.consent = false, nil
		}
	case c != other:
		w.tradeFolders(c, other)
	}
	w.allow()
}

func (w *world) tradeFolders(a, b *clone) {
	w.tell(a, "trades folders with", filepath.Base(b.Dir))
	for _, move := range [][2]string{{a.Dir, a.Dir + ".aside"}, {b.Dir, a.Dir}, {a.Dir + ".aside", b.Dir}} {
		check(w.t, os.Rename(move[0], move[1]))
	}
	a.Host, b.Host = b.Host, a.Host
}

// work has a session begin in one checkout, reach into another, and be written about from there.
func (w *world) work(home, other *clone) {
	w.tell(home, "works from", len(w.markers), "and reaches into", filepath.Base(other.Dir))
	session := home.Session("claude", w.mark(model.LevelSummaries, home))
	session.Write(w.mark(model.LevelEdits, home)+".go", "package p\n")
	session.Write(filepath.Join("..", filepath.Base(other.Dir), w.mark(model.LevelEdits, other)+".go"), "package p\n")
	other.Run("conflicts") // so that the node has read that edit
	session.Reply(w.mark(model.LevelTranscripts, home, other))
	other.Run("context", "--session", session.Ref, "--decision", w.mark(model.LevelSummaries, home, other))
	other.Run("send", "--to", session.Ref, w.mark(model.LevelEdits, home, other))
}

func (w *world) switchHub() {
	w.story = append(w.story, fmt.Sprint("the hub is back: ", w.away))
	if w.away = !w.away; w.away {
		w.hub.Kill()
		w.stored += testbed.OnDisk(w.hub.State("hub"))
	} else {
		w.hub.Restart()
	}
}

func (w *world) share(c *clone) {
	p, sealed := c.owner, w.random.IntN(4) == 0
	level := []model.Level{model.LevelEdits, model.LevelSummaries, model.LevelTranscripts}[w.random.IntN(3)]
	if !p.joined && w.away {
		return
	}
	args := []string{"share", "--level", string(level)}
	if !p.joined && w.hub != nil {
		args = []string{"join", w.hub.Invite(p.Name), "--level", string(level)}
	} else if !p.joined {
		args = []string{"join", w.wire.URL, "--level", string(level)}
	}
	w.tell(c, args[0], level, "sealed:", sealed)
	bound := []*person{p}
	if sealed && !w.away {
		bound = w.people
	}
	if sealed {
		args = append(args, "--sealed")
		for _, each := range bound {
			if each != p { // a running node would send on for the moment until it hears of the seal
				each.Run("node", "stop")
			}
			each.sealed[c.history] = true
		}
	}
	if result := c.Try(args...); result.Exit != 0 && !strings.Contains(result.Stderr, "sealed it first") {
		w.t.Fatalf("%s: %s", args[0], result.Stderr)
	}
	c.noteShared(level)
	w.allow()
}

func (c *clone) noteShared(level model.Level) {
	c.owner.joined, c.consent = true, append(c.consent, c.origin)
	if level.Rank() > c.owner.level[c.history].Rank() {
		c.owner.level[c.history] = level
	}
}

func (w *world) readable() string {
	if w.hub == nil {
		return w.wire.String()
	}
	return w.stored + testbed.OnDisk(w.hub.State("hub"))
}

// finish lets all that waits be sent, and compares. It also shows that the test can see what does leave.
func (w *world) finish() {
	if w.away {
		w.switchHub()
	}
	for _, p := range w.people {
		if p.joined {
			p.Run("node", "stop") // it connects at once when it starts
			testbed.Eventually(w.t, p.Name+" to have sent all", func() bool {
				team := hosts(p.Host)
				return team.Connected && (team.Waiting == 0 || slices.ContainsFunc(team.Shares, isLockedOut))
			})
		}
	}
	// A seal can reach the other history too, through a remote that the two have in common.
	if c := w.pick(w.people[0]); c.owner.joined && len(c.owner.sealed)+len(w.people[1].sealed) == 0 {
		c.Run("share", "--level", "summaries")
		c.noteShared(model.LevelSummaries)
		word := w.mark(model.LevelSummaries, c)
		c.Run("context", "--decision", word)
		testbed.Eventually(w.t, "a shared note to be readable", func() bool { return strings.Contains(w.readable(), word) })
	}
	for _, p := range w.people {
		p.Run("node", "stop")
	}
	readable := w.readable()
	for _, m := range w.markers {
		if at := strings.Index(readable, m.word); at >= 0 && !m.allowed {
			w.t.Errorf("%s is readable: %q\n%s", m.word, readable[max(at-400, 0):at], strings.Join(w.story, "\n"))
		}
	}
}

func isLockedOut(share api.SharedProject) bool { return share.Sealed && !share.Admitted }
