package codex

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/internal/model"
	"agentsync/internal/proc"
	"agentsync/internal/readonly"
)

// Codex holds a conversation for a minute after its terminal has left it or quit, and runs no hook until then.
// But it makes a thread's lock anew at each start, fork and resume, so a terminal shows the latest that it opened.

const (
	// rolloutWithin is how soon a thread that needs no prompt, such as a subagent's, has its rollout.
	rolloutWithin = 1500 * time.Millisecond
	// connectsWithin is how soon a thread that the daemon has opened connects to its terminal's own MCP server.
	connectsWithin = 2 * time.Second
	// loggedWithin allows for Codex writing its log about every ten seconds.
	loggedWithin = 15 * time.Second
	// shortestRun is the least time in which a person starts and quits a terminal.
	shortestRun = 2 * time.Second
	logTimeout  = 200 * time.Millisecond
)

// opening is the loading of a conversation.
type opening struct {
	at        time.Time
	terminal  int  // its process, or 0
	isPending bool // some terminal did it, and the log will say which
	isInDoubt bool // it may be from a terminal that has quit since, so only the log can say
	isFinal   bool
}

// openingCache spares the reading of rollouts and the log at each probe.
type openingCache struct {
	mu       sync.Mutex
	byThread map[string]opening
}

// openings returns, by thread, when and where the conversations that are held were opened.
func (a adapter) openings(holders map[string]int) map[string]opening {
	a.known.mu.Lock()
	defer a.known.mu.Unlock()
	all := map[string]opening{}
	for thread := range holders {
		if lock, err := readonly.Stat(filepath.Join(a.dir, lockFolder, thread+".lock")); err == nil {
			if all[thread] = a.known.byThread[thread]; !all[thread].at.Equal(lock.ModTime()) {
				all[thread] = opening{at: lock.ModTime(), isInDoubt: time.Since(lock.ModTime()) > shortestRun}
			}
		}
	}
	clients := sync.OnceValue(func() map[int]time.Time { return a.clients(holders) })
	for thread, o := range all {
		if o.isFinal {
			continue
		}
		switch isConversation, isKnown := a.isConversation(thread, o.at); {
		case !isConversation:
			o.isFinal = isKnown
		case servesOneTerminal(holders[thread]):
			o.terminal, o.isFinal = holders[thread], true
		case slices.Contains(proc.Arguments(holders[thread]), "unix://"): // the daemon, and not an editor's own server
			o.terminal = a.openerOf(thread, all, clients())
			o.isInDoubt = o.terminal == 0
			o.isFinal = o.terminal != 0 || time.Since(o.at) > 2*loggedWithin
			o.isPending = o.terminal == 0 && time.Since(o.at) < loggedWithin && a.isFromTerminal(thread)
		default:
			o.isFinal = true
		}
		all[thread] = o
	}
	a.known.byThread = maps.Clone(all)
	for thread, o := range all {
		if o.terminal != 0 && !proc.Alive(o.terminal) {
			all[thread] = rejoined(thread, o, clients())
		}
	}
	return all
}

// isConversation is false for a thread that takes no other's place in its terminal, as a subagent's or
// a side chat's, and for one that may yet prove to be such.
func (a adapter) isConversation(thread string, opened time.Time) (is, isKnown bool) {
	for _, rollout := range a.rolloutsOf(thread) {
		if file, err := readonly.Open(rollout); err == nil {
			header, err := bufio.NewReader(file).ReadString('\n')
			_ = file.Close() // it was only read
			meta := gjson.Get(header, "payload")
			return err == nil && !isSubagent(meta) && meta.Get("thread_source").Str != "tui_side_chat", err == nil
		}
	}
	isKnown = a.isFromTerminal(thread) || time.Since(opened) > rolloutWithin
	return isKnown, isKnown
}

// isFromTerminal looks for the mark that the terminal interface leaves on each thread that it makes.
func (a adapter) isFromTerminal(thread string) bool {
	return readonly.Exists(filepath.Join(a.dir, "tui-thread-reference-capabilities", thread))
}

// clients returns when each process began that may be a terminal of the daemon. Every run of Codex locks a folder of its own.
func (a adapter) clients(holders map[string]int) map[int]time.Time {
	began, servers := map[int]time.Time{}, slices.Collect(maps.Values(holders))
	for path, pid := range proc.Locked(readonly.Glob(a.dir, "tmp/arg0*/*/.lock")) {
		if lock, err := readonly.Stat(path); err == nil && servesOneTerminal(pid) && !slices.Contains(servers, pid) {
			began[pid] = lock.ModTime()
		}
	}
	return began
}

// openerOf returns the terminal for which the daemon opened a thread, or 0 if several could have been it.
func (a adapter) openerOf(thread string, all map[string]opening, clients map[int]time.Time) int {
	at := all[thread].at
	candidates := a.loggedTerminals(at)
	isLogged := len(candidates) > 0
	for other, o := range all { // of two that were opened together, only one may be in the log yet
		isLogged = isLogged && (other == thread || o.at.Sub(at).Abs() > connectsWithin || time.Since(at) > loggedWithin)
	}
	if !isLogged {
		if !a.isFromTerminal(thread) {
			return 0
		}
		for pid, began := range clients {
			if began.After(at) {
				continue
			}
			// A terminal's first thread takes no other's place, so a wrong guess does little harm.
			isEarlier := func(o opening) bool { return !o.at.Before(began) && o.at.Before(at) }
			if all[thread].isInDoubt && slices.ContainsFunc(slices.Collect(maps.Values(all)), isEarlier) {
				return 0
			}
			candidates = model.Union(candidates, pid)
		}
	}
	if len(candidates) != 1 {
		return 0
	}
	return candidates[0]
}

// loggedTerminals returns the processes to whose MCP server a thread connected just after some time.
func (a adapter) loggedTerminals(opened time.Time) (pids []int) {
	const query = `SELECT DISTINCT process_uuid FROM logs
		WHERE ts BETWEEN ?1 / 1000000000 AND ?2 / 1000000000 AND ts * 1000000000 + ts_nanos BETWEEN ?1 AND ?2
		AND target = 'rmcp::transport::streamable_http_server::session::local' AND feedback_log_body LIKE 'create new session%'`
	ctx, cancel := context.WithTimeout(context.Background(), logTimeout)
	defer cancel()
	for _, log := range readonly.Glob(a.dir, "logs_*.sqlite") {
		rows, _ := readonly.ReadDB(ctx, log, func(db *readonly.DB) ([]readonly.Row, error) { // the next probe tries again
			return db.Rows(query, opened.UnixNano(), opened.Add(connectsWithin).UnixNano())
		})
		for _, row := range rows {
			var pid int
			if _, err := fmt.Sscanf(row.Text(0), "pid:%d:", &pid); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// rejoined follows a thread whose terminal has quit to a `codex resume` of it. One that is at work keeps its lock.
func rejoined(thread string, o opening, clients map[int]time.Time) opening {
	for pid, began := range clients {
		if strings.Contains(strings.Join(proc.Arguments(pid), " "), "resume "+thread) {
			return opening{at: began, terminal: pid}
		}
	}
	return o
}
